"""Logarithms and differences that users ask for, and the increments of counters that restart."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from causaltoolkit.data.cleaning.treatment import TreatmentLog, moment
from causaltoolkit.data.series import TimeSeries, Unit
from causaltoolkit.errors import DataError

# Each one's way back, and its name in words. A relative change is read like a change of the logarithm.
TRANSFORMS = {
    "none": (Unit(), ""),
    "log": (Unit(is_log=True), "logarithm"),
    "diff": (Unit(differences=1), "first difference"),
    "diff2": (Unit(differences=2), "second difference"),
    "log_diff": (Unit(is_log=True, differences=1), "first difference of the logarithm"),
    "log_diff2": (Unit(is_log=True, differences=2), "second difference of the logarithm"),
    "pct_change": (Unit(is_log=True, differences=1), "relative change"),
    "rate": (Unit(is_rate=True), "increments of a running total"),
}
PRETEST_ROWS = 48
RISES_PER_FALL, FEWEST_RISES = 5, 20  # a train of peaks or a staircase of a few steps is no counter
RESTART_SHARE = 0.1  # a counter falls to within one increment of zero, or to this share of what it was


def transformed(
    series: TimeSeries, transform: Mapping[str, str], finds_counters: bool, record: TreatmentLog
) -> TimeSeries:
    """`series` after the user's `transform`, with `units`. Counters that restart become rates, if asked."""
    counters = [name for name in (_counters(series) if finds_counters else ()) if name not in transform]
    if not transform and not counters:
        return replace(series, units={}) if series.units else series
    values, units = series.values.copy(), {}
    for name, how in {**dict.fromkeys(counters, "rate"), **transform}.items():
        column = series.names.index(name)
        units[name], words = TRANSFORMS[how]
        if name in counters:
            restarts = np.flatnonzero(_changes(values[:, column], series) < 0)
            record.add("rate", [name], rows=restarts.tolist())
        else:
            record.add("transform" if words else "as asked", [name], words)
        values[:, column] = _apply(how, column, series)
    return replace(series, values=values, units=units)


def _apply(how: str, column: int, series: TimeSeries) -> np.ndarray:
    unit, values = TRANSFORMS[how][0], series.values[:, column]
    if unit.is_log and (values <= 0).any():
        row = int(np.argmax(values <= 0))
        raise DataError(
            f"The transform {how!r} needs values above zero, and {series.names[column]!r} is "
            f"{values[row]:g} at {moment(series, row)}. Use 'diff' or 'none' for it."
        )
    values = in_unit(values, unit, series)
    return np.expm1(values) if how == "pct_change" else values


def in_unit(values: np.ndarray, unit: Unit, series: TimeSeries) -> np.ndarray:
    """One column of `series` after the increments, the logarithm and the differences of its `unit`."""
    if unit.is_rate:
        increments = _changes(values, series)
        values = np.where(increments < 0, np.nan, increments)  # what was counted before a restart is lost
    if unit.is_log:
        values = np.log(np.where(values > 0, values, np.nan))
    for _ in range(unit.differences):
        values = _changes(values, series)
    return values


def _changes(values: np.ndarray, series: TimeSeries) -> np.ndarray:
    return np.where(series.reach > 0, np.diff(values, prepend=np.nan), np.nan)


def _counters(series: TimeSeries) -> list[str]:
    """The columns that only rise, except when they start again from zero."""
    head = series.values[:PRETEST_ROWS]
    suspects = np.flatnonzero(RISES_PER_FALL * (head[1:] < head[:-1]).sum(axis=0) <= len(head))
    return [series.names[column] for column in suspects if _restarts(series.values[:, column], series)]


def _restarts(values: np.ndarray, series: TimeSeries) -> bool:
    changes = _changes(values, series)
    falls, rises = np.flatnonzero(changes < 0), changes[changes > 0]
    if len(falls) == 0 or len(rises) < max(RISES_PER_FALL * len(falls), FEWEST_RISES) or (values < 0).any():
        return False
    is_clock = np.ptp(rises) < 1e-6 * rises[0]  # such as the number of the month
    near_zero = (RESTART_SHARE * values[falls - 1]).clip(rises.max())
    return not is_clock and bool((values[falls] <= near_zero).all())
