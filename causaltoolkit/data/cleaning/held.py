"""Detection of mixed frequencies: columns measured less often than the rows, then held or interpolated."""

from dataclasses import dataclass, replace

import numpy as np

from causaltoolkit.data.series import TimeSeries

PRETEST_ROWS = 64
FEWEST_UPDATES = 15
REGULAR_SHARE, JITTER = 0.8, 0.15  # this share of the intervals lie within that share of the usual one
DISTINCT_SHARE = 0.25  # of the updates bring a new value; a switch that is thrown on a clock is an input
LEAST_FLAT_SHARE = 0.4  # at an interval of 2, half of the rows lie on a line
BEND = 0.02  # in root mean squares of the second differences: less is the rounding of a straight line


@dataclass(frozen=True, eq=False)
class Clock:
    """The `rows` at which a column gets a new measurement, `interval` steps apart."""

    rows: np.ndarray
    interval: int
    is_interpolated: bool

    def sample(self, series: TimeSeries) -> TimeSeries:
        """One row for each measurement: the last before the next, or the one that a line passes through.

        So for held values, lag 1 is everything that was known before the column's next value.
        """
        rows = self.rows if self.is_interpolated else self.rows - 1
        steps = np.rint(np.diff(series.steps[rows], prepend=0) / self.interval).clip(1).cumsum()
        return replace(series.take(rows), steps=steps.astype(int), notes=())


def clocks(series: TimeSeries) -> dict[int, Clock]:
    """The clock of each column that is held or linearly interpolated at a regular rate."""
    if series.n_rows < 2 * FEWEST_UPDATES:
        return {}
    middle = series.values[max(series.n_rows - PRETEST_ROWS, 0) // 2 :][:PRETEST_ROWS]
    with np.errstate(all="ignore"):
        changes = middle[1:] - middle[:-1]
        bends = abs(changes[1:] - changes[:-1])
        is_flat = (changes[1:] == 0) | (bends <= BEND / 4 * np.fmax.reduce(bends, axis=0))
        found = {
            column: _clock(series.values[:, column], series.reach)
            for column in np.flatnonzero(is_flat.mean(axis=0) > LEAST_FLAT_SHARE).tolist()
        }
    return {column: clock for column, clock in found.items() if clock}


def _clock(values: np.ndarray, reach: np.ndarray) -> Clock | None:
    changes = np.nan_to_num(np.diff(values, prepend=np.nan)) * (reach > 0)
    rows = np.flatnonzero(changes)
    is_interpolated = len(rows) > REGULAR_SHARE * np.count_nonzero(~np.isnan(values) & (reach > 0))
    if is_interpolated:
        bends = abs(np.nan_to_num(np.diff(values, 2))) * (reach[2:] > 1)
        rows = 1 + np.flatnonzero(bends > BEND * np.sqrt(np.mean(bends**2)))
    if len(rows) < FEWEST_UPDATES:
        return None
    intervals = np.diff(rows)
    usual = int(np.median(intervals))
    is_regular = usual > 1 and np.mean(abs(intervals - usual) <= JITTER * usual) >= REGULAR_SHARE
    is_measured = len(np.unique(values[rows])) > max(DISTINCT_SHARE * min(len(rows), 100), 3)
    return Clock(rows, usual, bool(is_interpolated)) if is_regular and is_measured else None
