"""Whatever the user passes as data, to one TimeSeries."""

from typing import Any

import numpy as np
import pandas as pd

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.options import DataOptions


def load(data: Any, options: DataOptions) -> TimeSeries:
    if isinstance(data, TimeSeries):
        return data
    if isinstance(data, pd.DataFrame):
        return TimeSeries.from_array(data.to_numpy(float), [str(name) for name in data.columns])
    return TimeSeries.from_array(np.asarray(data))
