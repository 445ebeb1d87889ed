"""The values and ranks of a series on its `TimeAxis`, with the lag order and the horizon that `auto` uses."""

from functools import cached_property

import numpy as np

from causaltoolkit import TimeSeries
from causaltoolkit.numerics.delays import longest_delay
from causaltoolkit.numerics.lags import affordable_order, at_lag, by_variable, lag_windows, window_counts
from causaltoolkit.numerics.ranks import ranks
from causaltoolkit.numerics.time_axis import TimeAxis, on_axis

NEAR = 6  # lags up to here are modelled together; longer ones are scanned one by one
LONGEST_HORIZON = 60
# The share of the rows that each order must keep: a further lag is worth a tenth, the second a fifth.
KEPT_BY_ORDER = np.array([0, 0.8, 0.9, 0.9, 0.9, 0.9])
MOST_PADDING = 3  # long gaps shorten the scan before they lengthen the axis beyond this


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

        margin = max(self.horizon, NEAR)
        longest = max_lag or longest_delay(int(counts[1]), series.n_runs, series.n_variables**2)
        least = None if max_lag else margin
        self._axis = TimeAxis(series, max(longest, margin), least, margin=margin, most_padding=MOST_PADDING)
        self.longest_delay = max_lag or self._axis.longest
        self.rows = self._axis.positions[depth >= self.order]

        observed = ~np.isnan(series.values.T)
        rank = ranks(series.values.T)
        self.ranks = self._axis.place(by_variable(2 * rank.T / (observed.sum(axis=1) + 1) - 1))
        self.values = self._axis.place(by_variable(series.values))
        self.observed = self._axis.place(1.0 * observed)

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
        return on_axis(by_row, self.rows, self.values.shape[1])

    def cross_products(self, causes: np.ndarray, effects: np.ndarray, first: int, last: int) -> np.ndarray:
        """Sums of ``effects`` (by row) times ``causes`` (on the axis), as (lags, effects, causes).

        Up to the horizon, matrix products in single precision are faster than the Fourier transform.
        """
        shifts = self._axis.shifted(causes.astype(np.float32, copy=False))[:, first : last + 1]
        return self.spread(effects.astype(np.float32))[:, self._axis.margin :] @ shifts.transpose(1, 2, 0)
