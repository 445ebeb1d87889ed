"""Lag selection: which of a cause's recent lags a nonlinear test tries, alone and together."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from causaltoolkit import Options, TimeSeries
from causaltoolkit.numerics.lags import affordable_order, batches, window_counts

HIGHEST_DEFAULT_ORDER = 8
HIGHEST_JOINT_ORDER = 3
SPARE_ROWS = 4
# Memory grows with rows times lags, and with the square of the lags.
HIGHEST_ORDER, MOST_LAGGED_VALUES = 400, 20_000_000


class LagSets(NamedTuple):
    """The sets of a cause's lags that are tried, with weights that sum to 1.

    The first `order` sets are the single lags. They name a link's delay, even where they have no weight.
    """

    order: int
    sets: tuple[tuple[int, ...], ...]
    weights: np.ndarray

    @classmethod
    def up_to(cls, order: int, *, exactly: bool = False) -> "LagSets":
        """Each lag alone and the first few together, short ones weighing more; or `exactly` all together."""
        every = tuple(range(1, order + 1))
        lengths = {order} if exactly else range(1, min(order, HIGHEST_JOINT_ORDER) + 1)
        sets = tuple((lag,) for lag in every) + tuple(every[:length] for length in lengths if length > 1)
        weights = np.array([float(lags == every) if exactly else 1 / lags[-1] for lags in sets])
        return cls(order, sets, weights / weights.sum())

    def stacks(self, most: int) -> list[np.ndarray]:
        """The sets in their order, as (sets, lags) arrays of up to `most` sets of one size."""
        alike = [np.array(list(sets)) for _, sets in groupby(self.sets, len)]
        return [sets[batch] for sets in alike for batch in batches(len(sets), most)]


def highest_order(n_rows: int) -> int:
    return min(HIGHEST_ORDER, MOST_LAGGED_VALUES // n_rows)


def choose_lags(series: TimeSeries, options: Options) -> LagSets:
    """The user's order, or the highest that a typical column's complete windows can carry.

    A `max_lag` that memory cannot hold is left to the scan for long delays.
    """
    if options.lag is not None:
        return LagSets.up_to(min(options.lag, series.n_rows), exactly=True)
    asked = options.max_lag if (options.max_lag or 0) <= highest_order(series.n_rows) else None
    depths = (series.depth([column]) for column in range(series.n_variables))
    counts = np.median([window_counts(depth, asked or HIGHEST_DEFAULT_ORDER) for depth in depths], axis=0)
    if asked:
        return LagSets.up_to(affordable_order(counts, rows_per_lag=4, spare_rows=SPARE_ROWS))
    by_cube_root = np.count_nonzero(counts >= np.arange(len(counts)) ** 3)
    return LagSets.up_to(affordable_order(counts[: max(by_cube_root, 2)], share=0.7, rows_per_lag=12))
