"""Screening for degenerate columns: the empty, the nearly empty and the constant."""

import numpy as np

from causaltoolkit.data.series import TimeSeries

MIN_STEPS = 9  # pairs of values one step apart
MIN_DEPARTURES = 3  # rows that differ from an otherwise constant value
ROUNDING = 4 * np.finfo(float).eps  # 0.1 + 0.2 and 0.3 are the same number
PRETEST_ROWS = 48


def unusable_columns(series: TimeSeries) -> dict[int, str]:
    """For each such column, what is wrong with it, in words that can follow its name."""
    # A glance at the first rows clears nearly every column of ordinary data.
    head = series.values[:PRETEST_ROWS]
    changes = _differ(head[1:], head[:-1]) & (series.reach[1 : len(head), None] > 1)
    changes[:-1] &= series.reach[2 : len(head), None] > 0
    suspects = np.flatnonzero(changes.sum(axis=0) <= MIN_STEPS)
    faults = {int(column): _fault(series.values[:, column], series) for column in suspects}
    return {column: fault for column, fault in faults.items() if fault}


def _fault(column: np.ndarray, series: TimeSeries) -> str | None:
    present = ~np.isnan(column)
    values, runs = column[present], series.runs[present]
    if len(values) == 0:
        return "has no values"
    follows = series.reach[1:] > 0
    steps = np.count_nonzero(present[1:] & present[:-1] & follows)
    if steps < min(MIN_STEPS, int(follows.sum())):
        count = f"{len(values):,} values in {len(column):,} rows"
        return f"has too few values in consecutive time steps ({count})"

    departures = np.count_nonzero(_differ(values, np.sort(values)[len(values) // 2]))
    if departures == 0:
        return "is constant"
    same_run = runs[1:] == runs[:-1]
    changes = _differ(values[1:], values[:-1]) & same_run
    if not changes.any():
        return "is constant within each run"
    if not (changes[:-1] & same_run[1:]).any() and (same_run.all() or np.any(same_run[1:] & same_run[:-1])):
        return f"is constant except in {'its last row' if same_run.all() else 'the last row of a run'}"
    if departures < MIN_DEPARTURES:
        return f"is constant except in {'one row' if departures == 1 else 'two rows'}"
    return None


def _differ(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """False where either is missing. Halving keeps the largest numbers from overflowing."""
    return abs(first / 2 - second / 2) > ROUNDING / 2 * abs(first)
