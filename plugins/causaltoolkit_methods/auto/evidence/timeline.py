"""Lays the series on one time axis, so that looking back is the same for gaps, runs and plain data."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from causaltoolkit.data.series import TimeSeries

NEAR = 6  # lags up to here are modelled together; longer ones are scanned one by one
DEFAULT_HORIZON = 60
# Longer data are thinned to this many cells, which bounds memory near 2 GB.
MAX_CELLS = 3_000_000


class Timeline:
    """Arrays of shape (variables, axis) that hold 0 where there is no value.

    Attributes
    ----------
    order
        The `rows` to be predicted have complete windows of this many lags. A longer lag pairs two values
        exactly that far apart in the same run, and counts as 0 where the earlier one is absent.
    horizon
        The longest lag at which a cause is looked for.
    values, ranks
        The values, and their ranks scaled to lie within -1 and 1.
    """

    def __init__(self, series: TimeSeries, max_lag: int | None) -> None:
        depth = series.depth()
        usable = np.count_nonzero(depth >= 1)
        # A further lag is worth a tenth of the rows; the second, a fifth.
        affordable = [
            k for k in range(2, NEAR + 1) if (depth >= k).sum() >= (0.8 if k == 2 else 0.9) * usable
        ]
        self.order = max(affordable, default=1)
        self.run_length = series.n_rows / series.n_runs
        natural = int(min(DEFAULT_HORIZON, usable / 6, self.run_length / 3))
        self.horizon = max(NEAR, natural) if max_lag is None else max_lag

        self._margin = max(self.horizon, NEAR)
        jumps = np.where(np.diff(series.runs) == 0, np.diff(series.steps), self._margin + 1)
        self._places = self._margin + np.r_[0, np.cumsum(jumps.clip(1, self._margin + 1))]
        rows = series.windows(self.order).rows
        self.thinned = len(rows) * series.n_variables > MAX_CELLS
        if self.thinned:
            rows = rows[np.linspace(0, len(rows) - 1, MAX_CELLS // series.n_variables).astype(int)]
        self.rows = self._places[rows]
        self._unbroken = self.rows[-1] - self.rows[0] + 1 == len(self.rows)

        # Rounding keeps ties tied after arithmetic on them.
        ranks = pd.DataFrame(series.values.round(9)).rank().to_numpy()
        self.ranks = self._lay_out(2 * ranks / (np.isfinite(ranks).sum(axis=0) + 1) - 1)
        self.values = self._lay_out(series.values)
        self._present = self._lay_out(1.0 * np.isfinite(series.values))

    def _lay_out(self, table: np.ndarray) -> np.ndarray:
        axis = np.zeros((table.shape[1], self._places[-1] + 1))
        axis[:, self._places] = np.where(np.isnan(table), 0.0, table).T
        return axis

    def back(self, axis: np.ndarray, lag: int) -> np.ndarray:
        """What `axis` held `lag` steps before each row."""
        if self._unbroken:
            return axis[..., self.rows[0] - lag : self.rows[-1] + 1 - lag]
        return axis[..., self.rows - lag]

    def cause(self, axis: np.ndarray, lag: int) -> np.ndarray:
        """The same for a possible cause, which may not act from beyond the horizon."""
        return self.back(axis, lag) if lag <= self.horizon else np.zeros((len(axis), len(self.rows)))

    def past(self, axis: np.ndarray, order: int) -> np.ndarray:
        """Lags 1 to `order`, as (variables, order, rows)."""
        return np.stack([self.back(axis, lag) for lag in range(1, order + 1)], axis=1)

    @cached_property
    def waves(self) -> dict[int, np.ndarray]:
        """Bounded functions of the ranks by their number of half periods: 1 rises, 2 is a bump, and so on."""
        rise = np.sin(np.pi / 2 * self.ranks)
        bump = (1 - 2 * rise**2) * self._present
        return {1: rise, 2: bump, 3: rise * (2 * bump + 1), 4: (2 * bump**2 - 1) * self._present}

    def spread(self, by_row: np.ndarray) -> np.ndarray:
        """Put one value for each row back on the axis."""
        axis = np.zeros((len(by_row), self.values.shape[1]))
        axis[:, self.rows] = by_row
        return axis

    def cross_products(self, causes: np.ndarray, effects: np.ndarray, first: int, last: int) -> np.ndarray:
        """Sums of ``effects`` (by row) times ``causes`` (on the axis), as (lags, effects, causes)."""
        if (last + 1 - first) * len(effects) <= len(causes):  # few effects: read the many causes only once
            later = sliding_window_view(
                np.pad(self.spread(effects), ((0, 0), (0, last))), causes.shape[1], axis=1
            )
            sums = later[:, first:].reshape(-1, causes.shape[1]) @ causes.T
            return sums.reshape(len(effects), -1, len(causes)).swapaxes(0, 1)
        length = causes.shape[1] - self._margin
        shifts = sliding_window_view(causes, length, axis=1)[
            :, self._margin - last : self._margin - first + 1
        ]
        return self.spread(effects)[:, self._margin :] @ shifts[:, ::-1].transpose(1, 2, 0)
