"""Finds the column, or columns, that say when each row was recorded."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from causaltoolkit.data.reading import calendar
from causaltoolkit.data.reading.counters import is_counter, runs_like_time, share_of_usual_step
from causaltoolkit.data.reading.dates import (
    DAY,
    as_duration,
    holds,
    is_clock,
    is_date,
    month_number,
    read_clocks,
    read_dates,
)
from causaltoolkit.data.reading.names import time_kind
from causaltoolkit.data.reading.numbers import is_missing
from causaltoolkit.data.reading.table import Table, is_text, varies
from causaltoolkit.data.reading.wording import EACH_ROW_A_STEP, listed, option
from causaltoolkit.errors import DataError
from causaltoolkit.options import DataOptions


@dataclass
class Time:
    """Each row's stamp (None if the rows have none), and the columns that the stamps come from."""

    stamps: pd.Index | None = None
    columns: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def find_time(table: Table, options: DataOptions, group: str | None) -> Time:
    """The time that the user named or else, in this order: dates, parts of dates, a clock, a count."""
    if options.time not in (None, "none", []):
        return _named_time(table, options)
    columns = {name: column for name, column in table.columns.items() if name != group}
    numeric = {name: column for name, column in columns.items() if isinstance(column, np.ndarray)}
    others = {name: column for name, column in columns.items() if isinstance(column, pd.Index)}
    clocks = [name for name, column in others.items() if is_text(column) and holds(is_clock, column)]
    dated = [name for name, column in others.items() if not is_text(column) or holds(is_date, column)]
    dated = [name for name in dated if clocks or varies(others[name])]
    parts = {} if dated else calendar.find_parts(columns, table.unnamed)
    if "year" in parts and len(parts) > 1:
        return _with_time_of_day(Time(*calendar.assemble(parts)), table, clocks)

    candidates = dated or [name for name, column in numeric.items() if _is_named_time(name, column)]
    if not candidates and "year" in parts and varies(parts["year"][1]):
        return Time(*calendar.assemble(parts))
    if len(candidates) > 1:
        candidates.sort(key=lambda name: (-pd.Index(columns[name]).nunique(), name not in table.index))
    if candidates:
        return _with_time_of_day(_column_time(table, candidates[0], options), table, clocks)
    for name, column in others.items():
        if name in clocks:
            return _column_time(table, name, options)
        if time_kind(name) == "date" and varies(column) and not holds(month_number, column):
            return _column_time(table, name, options)  # in the user's format, or else refused
    for place, (name, values) in enumerate(numeric.items()):
        if _is_unnamed_time(values, is_first=place == 0, is_index=name in table.index):
            return _column_time(table, name, options)
    return Time()


def _is_named_time(name: str, column: np.ndarray) -> bool:
    kind = time_kind(name)
    if kind == "date" and varies(column) and calendar.coded_dates(column, kind) is not None:
        return True
    return kind is not None and runs_like_time(column)


def _is_unnamed_time(column: np.ndarray, *, is_first: bool, is_index: bool) -> bool:
    if len(column) < 2:
        return False
    if not column[1] > column[0]:  # without a name, only years give reason to turn the rows round
        return 1900 < column[0] < 2200 and column[1] == column[0] - 1 and is_counter(column)
    if is_first and column[0] > 1e5 and calendar.coded_dates(column, None) is not None:
        return runs_like_time(column)
    if is_index and (np.diff(column) > 0).all():  # rows that were filtered out leave gaps
        return share_of_usual_step(column) > 0.5
    return is_counter(column)


def _named_time(table: Table, options: DataOptions) -> Time:
    names = table.require_all(options.time)
    last = table.columns[names[-1]]
    clocks = [names.pop()] if len(names) > 1 and is_text(last) and holds(is_clock, last) else []
    if len(names) == 1:
        return _with_time_of_day(_column_time(table, names[0], options), table, clocks)
    columns = {name: table.columns[name] for name in names}
    for parts in (calendar.find_parts(columns, set()), calendar.parts_in_order(columns)):
        if "year" in parts and len(parts) == len(names):
            return _with_time_of_day(Time(*calendar.assemble(parts)), table, clocks)
    raise DataError(
        f"The columns {listed(names)} make no date. Name the year, the month and the day, in order."
    )


def _column_time(table: Table, name: str, options: DataOptions) -> Time:
    column, notes = table.columns[name], list[str]()
    if isinstance(column, np.ndarray) and "%" in (options.date_format or ""):
        column = pd.Index([f"{value:.15g}" for value in column])
    stamps: pd.Index
    if isinstance(column, np.ndarray):
        coded = calendar.coded_dates(column, time_kind(name))
        stamps = pd.Index(np.where(np.isfinite(column), column, np.nan)) if coded is None else coded
    elif isinstance(column, pd.TimedeltaIndex):
        stamps = column.total_seconds()
    elif isinstance(column, pd.DatetimeIndex):
        stamps = column
    elif holds(is_clock, column):
        seconds = read_clocks(column)[0]
        stamps = pd.Index(seconds + DAY * np.cumsum(np.diff(seconds, prepend=0) < -DAY / 2))  # past midnight
    else:
        stamps, notes = read_dates(name, column, options.date_format)
    if is_text(column) and stamps.hasnans:
        _refuse_unreadable(name, column[stamps.isna()].dropna())
    if isinstance(stamps, pd.DatetimeIndex) and stamps.tz is not None:
        # Days and longer steps follow the local calendar; shorter ones run on through daylight saving.
        local = stamps.tz_localize(None)
        stamps = stamps if varies(local - local.normalize()) else local
    return Time(stamps, [name], notes)


def _with_time_of_day(time: Time, table: Table, clocks: list[str]) -> Time:
    """Add a clock, or hours and minutes, to dates that repeat without them."""
    stamps = time.stamps
    if not isinstance(stamps, pd.DatetimeIndex):
        return time
    added = {name: read_clocks(pd.Index(table.columns[name]))[0] for name in clocks[:1]} or {
        name: np.asarray(column) * calendar.SECONDS[kind]
        for name, column in table.columns.items()
        if (kind := time_kind(name)) in ("hour", "minute") and calendar.is_calendar_part(name, column)
    }
    if not added or stamps.is_unique or not stamps.dropna().is_normalized or added.keys() & set(time.columns):
        return time
    return Time(
        stamps + as_duration(np.sum(list(added.values()), axis=0)), [*time.columns, *added], time.notes
    )


def _refuse_unreadable(name: str, cells: pd.Index) -> None:
    for text in (str(cell).strip() for cell in cells):
        if not is_missing(text):
            raise DataError(
                f"The time column {name!r} holds {text[:40]!r}, which cannot be read as a date. Correct it, "
                f"give the format, as in {option('date_format', '%d.%m.%Y')}, or {EACH_ROW_A_STEP}."
            )
