"""What is read from one or more inputs, before time is counted in steps."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Recording:
    """The fields are those of a TimeSeries. `runs` indexes `run_labels`."""

    values: np.ndarray
    names: list[str]
    times: pd.Index | None
    runs: np.ndarray
    run_labels: pd.Index | None = None
    notes: tuple[str, ...] = ()

    def take(self, rows: np.ndarray, *notes: str) -> "Recording":
        times = None if self.times is None else self.times[rows]
        return replace(
            self, values=self.values[rows], times=times, runs=self.runs[rows], notes=self.notes + notes
        )

    def to_frame(self) -> pd.DataFrame:
        index = None if self.times is None else self.times.rename("time")
        if self.run_labels is not None:
            within = pd.Series(self.runs).groupby(self.runs).cumcount() if index is None else index
            index = pd.MultiIndex.from_arrays([self.run_labels[self.runs], within], names=["run", "time"])
        return pd.DataFrame(self.values, index=index, columns=self.names)
