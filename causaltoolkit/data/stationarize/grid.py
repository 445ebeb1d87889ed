"""Lays a series out on an even time axis, with NaN in each gap and between runs."""

from functools import cached_property

import numpy as np

from causaltoolkit.data.series import TimeSeries

MOST_STEPS_A_ROW = 5  # longer gaps are shortened, so that memory follows the number of rows


class Grid:
    """Where each row of a series lies in its tracks.

    Attributes
    ----------
    positions
        Each row's step on the grid.
    starts, stops
        Where each run begins and ends.
    """

    def __init__(self, series: TimeSeries) -> None:
        self.series = series
        is_new_run = series.runs[1:] != series.runs[:-1]
        jumps = np.where(is_new_run, 2, np.maximum(series.steps[1:] - series.steps[:-1], 1))
        while jumps.sum() > MOST_STEPS_A_ROW * series.n_rows:
            jumps = np.minimum(jumps, jumps.max() // 2)
        self.positions = np.zeros(series.n_rows, dtype=int)
        np.cumsum(jumps, out=self.positions[1:])
        self.length = int(self.positions[-1]) + 1
        self.starts = np.concatenate([[0], self.positions[1:][is_new_run]])
        self.stops = np.concatenate([self.starts[1:] - 1, [self.length]])

    @cached_property
    def run_of_step(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.starts)), np.diff(self.starts, append=self.length))

    @property
    def step_in_run(self) -> np.ndarray:
        return np.arange(self.length) - self.starts[self.run_of_step]

    def tracks(self) -> np.ndarray:
        if self.length == self.series.n_rows:
            return np.array(self.series.values.T, dtype=float, order="C")
        tracks = np.full((self.series.n_variables, self.length), np.nan)
        tracks[:, self.positions] = self.series.values.T
        return tracks

    def values(self, tracks: np.ndarray) -> np.ndarray:
        return tracks.T if self.length == self.series.n_rows else tracks[:, self.positions].T

    def row_at(self, step: int) -> int:
        """The first row at or after this step of the grid."""
        return min(int(np.searchsorted(self.positions, step)), self.series.n_rows - 1)
