"""A regular time grid for a series, with NaN in each gap and between runs."""

from functools import cached_property

import numpy as np

from causaltoolkit.data.series import TimeSeries

MOST_STEPS_PER_ROW = 5  # longer gaps are shortened, so that memory follows the number of rows


class Grid:
    """Where each row of a series lies in its columns.

    Attributes
    ----------
    positions
        Each row's step on the grid.
    starts, stops
        Where each run begins and ends.
    """

    def __init__(self, series: TimeSeries) -> None:
        self.series = series
        self.positions, self.length = np.arange(series.n_rows), series.n_rows
        self.starts, self.stops = np.array([0]), np.array([self.length])
        if series.is_unbroken:
            return
        is_new_run = series.runs[1:] != series.runs[:-1]
        jumps = np.where(is_new_run, 2, np.maximum(series.steps[1:] - series.steps[:-1], 1))
        while jumps.sum() > MOST_STEPS_PER_ROW * series.n_rows:
            jumps = np.minimum(jumps, jumps.max() // 2)
        np.cumsum(jumps, out=self.positions[1:])
        self.length = int(self.positions[-1]) + 1
        self.starts = np.concatenate([[0], self.positions[1:][is_new_run]])
        self.stops = np.concatenate([self.starts[1:] - 1, [self.length]])

    @cached_property
    def run_of_step(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.starts)), np.diff(self.starts, append=self.length))

    @cached_property
    def step_in_run(self) -> np.ndarray:
        return np.arange(self.length) - self.starts[self.run_of_step]

    @property
    def progress(self) -> np.ndarray:
        """How much of its run has passed at each step, from 0 to 1."""
        return self.step_in_run / (self.stops - self.starts)[self.run_of_step]

    @property
    def run_length(self) -> float:
        return self.series.n_rows / len(self.starts)

    def lay_out(self, values: np.ndarray) -> np.ndarray:
        """(rows, columns) as (columns, steps of the grid)."""
        if self.length == len(values):
            return np.array(values.T, dtype=float, order="C")
        laid_out = np.full((values.shape[1], self.length), np.nan)
        laid_out[:, self.positions] = values.T
        return laid_out

    def rows_at(self, steps: np.ndarray) -> np.ndarray:
        """The first row at or after each of these steps of the grid."""
        return np.minimum(np.searchsorted(self.positions, steps), self.series.n_rows - 1)

    def at_rows(self, values: np.ndarray) -> np.ndarray:
        """(columns, steps of the grid) as (columns, rows)."""
        return values if self.length == self.series.n_rows else values[:, self.positions]
