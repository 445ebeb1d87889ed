"""Lays the series on one time axis, so that looking back is the same for gaps, runs and plain data."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.numerics.delays import longest_delay
from causaltoolkit.numerics.lags import (
    affordable_order,
    at_lag,
    axis_positions,
    by_variable,
    lag_windows,
    on_axis,
    window_counts,
)
from causaltoolkit.numerics.ranks import ranks

NEAR = 6  # lags up to here are modelled together; longer ones are scanned one by one
LONGEST_HORIZON = 60
# The share of the rows that each order must keep: a further lag is worth a tenth, the second a fifth.
KEPT_BY_ORDER = np.array([0, 0.8, 0.9, 0.9, 0.9, 0.9])
MOST_PLACES_A_ROW = 3  # long gaps shorten the scan before they lengthen the axis beyond this


class Timeline:
    """Arrays of shape (variables, axis) that hold 0 where there is no value.

    Attributes
    ----------
    order
        The `rows` to be predicted have complete windows of this many lags. A longer lag pairs two values
        exactly that far apart in the same run, and counts as 0 where the earlier one is absent.
    horizon, longest_delay
        The longest lag at which weak links are looked for, and at which plain ones are.
    values, ranks, observed
        The values, their ranks scaled to lie within -1 and 1, and 1 where there is a value.
    """

    def __init__(self, series: TimeSeries, max_lag: int | None) -> None:
        depth = series.depth()
        counts = window_counts(depth, NEAR)
        self.order = affordable_order(counts, share=KEPT_BY_ORDER)
        self.run_length = series.n_rows / series.n_runs
        natural = max(NEAR, int(min(LONGEST_HORIZON, counts[1] / 6, self.run_length / 3)))
        self.horizon = natural if max_lag is None else min(max_lag, LONGEST_HORIZON)
        self._margin = max(self.horizon, NEAR)

        longest = max_lag or longest_delay(int(counts[1]), series.n_runs, series.n_variables**2)
        while True:
            places = axis_positions(series.runs, series.steps, max(longest, self._margin))
            if max_lag or longest <= self._margin or places[-1] < MOST_PLACES_A_ROW * series.n_rows:
                break
            longest //= 2
        self.longest_delay = max(longest, self.horizon)
        self._places = self._margin + places
        self.rows = self._places[depth >= self.order]

        observed = ~np.isnan(series.values.T)
        rank = ranks(series.values.T)
        self.ranks = on_axis(by_variable(2 * rank.T / (observed.sum(axis=1) + 1) - 1), self._places)
        self.values = on_axis(by_variable(series.values), self._places)
        self.observed = on_axis(1.0 * observed, self._places)

    def back(self, axis: np.ndarray, lag: int) -> np.ndarray:
        """What `axis` held `lag` steps before each row."""
        return at_lag(axis, lag, self.rows)

    def cause(self, axis: np.ndarray, lag: int) -> np.ndarray:
        """The same for a possible cause, which may not act from beyond the horizon."""
        return self.back(axis, lag) if lag <= self.horizon else np.zeros((len(axis), len(self.rows)))

    def past(self, axis: np.ndarray, order: int) -> np.ndarray:
        """Lags 1 to `order`, as (variables, order, rows)."""
        return lag_windows(axis, range(1, order + 1), self.rows)

    @cached_property
    def harmonics(self) -> dict[int, np.ndarray]:
        """Cosine functions of the ranks by their number of half periods: 1 rises, 2 is a bump, and so on."""
        rise = np.sin(np.pi / 2 * self.ranks)
        bump = (1 - 2 * rise**2) * self.observed
        return {1: rise, 2: bump, 3: rise * (2 * bump + 1), 4: (2 * bump**2 - 1) * self.observed}

    def spread(self, by_row: np.ndarray) -> np.ndarray:
        """Put one value for each row back on the axis."""
        axis = np.zeros((*by_row.shape[:-1], self.values.shape[1]), by_row.dtype)
        axis[..., self.rows] = by_row
        return axis

    def cross_products(self, causes: np.ndarray, effects: np.ndarray, first: int, last: int) -> np.ndarray:
        """Sums of ``effects`` (by row) times ``causes`` (on the axis), as (lags, effects, causes).

        Up to the horizon, matrix products in single precision are faster than the Fourier transform.
        """
        length = causes.shape[1] - self._margin
        shifts = sliding_window_view(causes.astype(np.float32, copy=False), length, axis=1)
        shifts = shifts[:, self._margin - last : self._margin - first + 1][:, ::-1]
        return self.spread(effects.astype(np.float32))[:, self._margin :] @ shifts.transpose(1, 2, 0)
