"""Whatever the user passes as data, to one TimeSeries."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.options import DataOptions


def load(data: Any, options: DataOptions) -> TimeSeries:
    if isinstance(data, TimeSeries):
        return data
    if isinstance(data, str | os.PathLike):
        return replace(load(pd.read_csv(data), options), sources=(Path(data),))
    if isinstance(data, list | tuple):
        runs = [load(run, options) for run in data]
        return TimeSeries(
            np.vstack([run.values for run in runs]),
            runs[0].names,
            np.repeat(np.arange(len(runs)), [run.n_rows for run in runs]),
            np.concatenate([run.steps for run in runs]),
        )
    if isinstance(data, pd.DataFrame | dict):
        frame = pd.DataFrame(data)
        frame = frame[list(options.columns)] if options.columns else frame.select_dtypes("number")
        return TimeSeries.from_array(frame.to_numpy(float), [str(name) for name in frame.columns])
    return TimeSeries.from_array(np.asarray(data))


def read(path: Any, **options: Any) -> pd.DataFrame:
    series = load(path, DataOptions(**options))
    return pd.DataFrame(series.values, columns=list(series.names))
