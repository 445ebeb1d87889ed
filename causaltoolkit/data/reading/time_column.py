"""Detection of the time index: the column, or columns, that say when each row was recorded."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pandas as pd

from causaltoolkit.data.reading import calendar, counters, dates
from causaltoolkit.data.reading.dates import DAY
from causaltoolkit.data.reading.names import ROW_NUMBERS, is_run_name, time_kind
from causaltoolkit.data.reading.numbers import is_missing
from causaltoolkit.data.reading.table import RawTable, folded, holds, is_text, sample, varies
from causaltoolkit.data.reading.wording import EACH_ROW_A_STEP, option, quoted
from causaltoolkit.errors import DataError
from causaltoolkit.options import ROW_ORDERS, DataOptions

_LABEL_NUMBER = re.compile(r"(?:(?:(?<=^t)|(?<=[a-z] ))-)?\d{1,15}")  # negative only as in t-3 and Day -3

Numeric = dict[str, np.ndarray]


@dataclass
class Time:
    """Each row's stamp (None if the rows have none), and the columns that the stamps come from."""

    stamps: pd.Index | None = None
    columns: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def find_time(table: RawTable, options: DataOptions, group: str | None, *, is_alone: bool = True) -> Time:
    """The time that the user named or else, in this order: dates, parts of dates, a clock, a count."""
    if options.time not in (None, [], *ROW_ORDERS):
        return _named_time(table, options)
    columns = {name: column for name, column in table.columns.items() if name != group}
    others = {name: column for name, column in columns.items() if isinstance(column, pd.Index)}
    clocks = [name for name, column in others.items() if holds(dates.is_clock, column)]
    dated = [name for name, column in others.items() if not is_text(column) or holds(dates.is_date, column)]
    if name := _finest(table, [name for name in dated if clocks or varies(others[name])]):
        return _refined(_column_time(table, name, options), table, clocks)

    parts = calendar.find_parts(columns, table.unnamed)
    if "year" in parts and len(parts) > 1:
        return _refined(Time(*calendar.assemble(parts)), table, clocks)

    numeric = {name: column for name, column in columns.items() if isinstance(column, np.ndarray)}
    ordered = {name: column for name, column in numeric.items() if counters.is_monotonic(column)}
    name = _finest(table, _numeric_times(table, numeric, ordered))
    if not name and "year" in parts and varies(parts["year"][1]):
        return Time(*calendar.assemble(parts))
    name = name or next(iter(clocks), None) or _labels(others, options, is_alone)
    name = name or _count(table, numeric, ordered)
    return Time() if name is None else _refined(_column_time(table, name, options), table, clocks)


def _finest(table: RawTable, names: list[str]) -> str | None:
    """The column with the most distinct values, and in a tie the index."""
    if len(names) < 2:
        return next(iter(names), None)
    return max(names, key=lambda name: (pd.Index(table.columns[name]).nunique(), name in table.index))


def _numeric_times(table: RawTable, numeric: Numeric, ordered: Numeric) -> list[str]:
    """The columns of coded dates, or else a day's number beside a clock, or else numbers named as time."""
    named = {name: column for name, column in numeric.items() if time_kind(name)}
    found = [name for name, column in (named | ordered).items() if is_coded_time(name, column)]
    if not found and not named.keys() & ordered:
        coarse = [name for name in named if time_kind(name) not in ("time", "count")]
        found = [name for name in coarse if any(counters.nests(named[name], fine) for fine in named.values())]
        found = sorted(found, key=lambda name: np.count_nonzero(np.diff(named[name])))[:1]
    found = found or [name for name, column in named.items() if _is_named_time(table, name, column)]
    return [name for name in found if time_kind(name) not in ("count", "countdown")] or found


def is_coded_time(name: str, column: np.ndarray) -> bool:
    """Whether numbers are dates. Without a telling name, they must be steady: a population rises too."""
    kind = time_kind(name)
    if (column[0] < 1000 and kind != "date") or kind == "year" or not varies(column):
        return False
    fits = counters.runs_like_time(column) if kind else counters.share_of_usual_step(column) > 0.75
    return (fits or kind == "date") and calendar.coded_dates(column, kind) is not None


def label_order(column: pd.Index) -> int:
    """1 or -1 if a number in labels such as "Spring 2019" keeps rising or falling, otherwise 0."""
    cells = [folded(str(cell)) for cell in column[:300].tolist()]
    rows = [_LABEL_NUMBER.findall(cell) or [dates.calendar_number(cell) or 0] for cell in cells]
    width = int(np.median([len(row) for row in rows]))
    for numbers in np.array([row for row in rows if len(row) == width], dtype=float).T:
        drift, changes = counters.drift(numbers), np.count_nonzero(np.diff(numbers))
        if changes > 2 and abs(drift) > (0.55 if changes > 30 else 0.99):  # five weekdays give 0.6
            n_spells = 1 + sum(earlier != later for earlier, later in pairwise(cells))
            return int(np.sign(drift)) if 2 * n_spells > len(cells) else 0
    return 0


def _is_named_time(table: RawTable, name: str, column: np.ndarray) -> bool:
    if (kind := time_kind(name)) == "countdown":
        return counters.is_counter(column)
    if kind == "count":  # it must tick evenly, and stand still only for the runs of a panel
        ticks = 2 * np.count_nonzero(np.diff(column)) > len(column) or any(map(is_run_name, table.columns))
        if not ticks or counters.share_of_usual_step(np.unique(column)) < counters.STEADY_SHARE:
            return False
    return counters.runs_like_time(column)


def _labels(texts: dict[str, pd.Index], options: DataOptions, is_alone: bool) -> str | None:
    """A text column that counts time, as "Day 12" does. Stop if one looks like time and cannot be read."""
    for name, column in texts.items():
        if not is_text(column) or not varies(column):
            continue
        kind, order, first = time_kind(name), label_order(column), sample(column)[0]
        is_count = (kind or time_kind(first.rstrip("0123456789"))) and not holds(dates.month_number, column)
        if is_count and order and not np.isnan(calendar.as_numbers(column)).any():
            return name
        has_digits = holds(re.compile(r"\d").search, column)
        if kind and has_digits and (options.date_format or re.match(r"\d\d?\W\d\d?$", first)):
            return name
        is_stamp = kind == "date" or (has_digits and kind not in (None, "count") and column.is_unique)
        if order < 0 or (order > 0 and kind and not is_alone) or (is_stamp and not order):
            ways = {-1: ["newest-first"], 1: ["oldest-first"]}.get(order, ["oldest-first", "newest-first"])
            falling = ", and its numbers run down" if order < 0 else ""
            raise DataError(
                f"Column {name!r} looks like time, but {first[:40]!r} cannot be read as a date{falling}. "
                "Write it like 2024-01-31, or count each row as one step and say which way they run: "
                f"{' or '.join(option('time', way) for way in ways)}."
            )
    return None


def _count(table: RawTable, numeric: Numeric, ordered: Numeric) -> str | None:
    """A column that counts rows or time under any name. Stop if one leaves the rows' order in doubt."""
    counts = [name for name in numeric if table.is_counter(name)]
    rising = [name for name in counts if numeric[name][1] > numeric[name][0]]
    for name in table.index:  # rows that were filtered out leave gaps
        is_rising = name in numeric and (np.diff(numeric[name]) > 0).all()
        if is_rising and counters.share_of_usual_step(numeric[name]) > 0.5:
            rising.append(name)
    # The numbers that a frame or a file gives its rows say nothing: they turn round when the user sorts.
    labels = {"index", "Unnamed: 0"} | (table.unnamed if len(table.unnamed) < len(numeric) else set())
    rivals = [name for name in rising if name not in labels and name.casefold() not in ROW_NUMBERS]
    first = next((name for name in numeric if name not in rising), None)
    for name in dict.fromkeys([*counts, *ordered]):
        column, is_label = numeric[name], name in labels
        if not column[1] < column[0] or (is_label and name in table.index) or time_kind(name) == "countdown":
            continue
        is_serial = (name == first or is_run_name(name) or name in table.index) and not (column % 1).any()
        if is_serial and name in counts and not rivals and not is_label:
            return name
        if is_serial or counters.share_of_usual_step(column) > counters.STEADY_SHARE:
            raise DataError(
                f"Column {name!r} runs steadily down, so the newest row may come first. If it is the time, "
                f"pass {option('time', name)}. If the rows are in order, {option('time', 'oldest-first')}."
            )
    return next(iter(rising), None)


def _named_time(table: RawTable, options: DataOptions) -> Time:
    names = table.require_all(options.time)
    clocks = [names.pop()] if len(names) > 1 and holds(dates.is_clock, table.columns[names[-1]]) else []
    columns = {name: table.columns[name] for name in names}
    for parts in (calendar.find_parts(columns, set()), calendar.parts_in_order(columns)):
        if "year" in parts and len(parts) >= len(names) > 1:
            return _refined(Time(*calendar.assemble(parts)), table, clocks)
    time = _refined(_column_time(table, names[0], options), table, clocks, names[1:])
    if not set(names) <= set(time.columns):
        raise DataError(f"The columns {quoted(names)} make no time. Name the longest unit first.")
    return time


def _column_time(table: RawTable, name: str, options: DataOptions) -> Time:
    column, notes, kind = table.columns[name], list[str](), time_kind(name)
    if isinstance(column, np.ndarray) and "%" in (options.date_format or ""):
        column = pd.Index([f"{value:.15g}" for value in column])
    elif not options.date_format and holds(re.compile(r"\D+\d+").fullmatch, column):
        column = column if holds(dates.is_date, column) else calendar.as_numbers(column)
    stamps: pd.Index | None
    if isinstance(column, np.ndarray):
        column = np.where(np.isfinite(column), -column if kind == "countdown" else column, np.nan)
        clock = calendar.clock_seconds(column) if kind in ("time", "hour") else None
        if clock is not None and counters.share_of_usual_step(clock) > counters.share_of_usual_step(column):
            stamps = _past_midnight(clock)
        elif (stamps := calendar.coded_dates(column, kind)) is None:
            stamps = pd.Index(column)
    elif not is_text(column):
        stamps = column.total_seconds() if isinstance(column, pd.TimedeltaIndex) else column
    elif holds(dates.is_clock, column):
        stamps = _past_midnight(dates.read_clocks(column)[0])
    else:
        stamps, notes = dates.read_dates(name, column, options.date_format)
    unread = column[stamps.isna()].dropna() if is_text(column) and stamps.hasnans else ()
    for text in (str(cell).strip() for cell in unread):
        if not is_missing(text):
            raise DataError(
                f"The time column {name!r} holds {text[:40]!r}, which cannot be read as a date. Correct it, "
                f"{EACH_ROW_A_STEP}, or give date_format a pattern such as %d.%m.%Y."
            )
    return Time(stamps, [name], notes)


def _past_midnight(seconds: np.ndarray) -> pd.Index:
    jumps = np.nan_to_num(np.diff(seconds, prepend=seconds[0]))
    return pd.Index(seconds - DAY * np.cumsum(np.sign(jumps) * (np.abs(jumps) > DAY / 2)))


def _refined(time: Time, table: RawTable, clocks: list[str], named: Sequence[str] = ()) -> Time:
    """Add a clock, hours and minutes, or a count within the day, to stamps that repeat without them."""
    stamps, is_dated = time.stamps, isinstance(time.stamps, pd.DatetimeIndex)
    free = {name: np.asarray(table.columns[name]) for name in table.numeric if name not in time.columns}
    free = {name: column for name, column in free.items() if time_kind(name) or name in named}
    added = {name: dates.read_clocks(pd.Index(table.columns[name]))[0] for name in clocks[:1]}
    if stamps is None or not (added or free) or added.keys() & time.columns or stamps.is_unique:
        return time
    if isinstance(stamps, pd.DatetimeIndex) and not stamps.dropna().is_normalized:
        return time
    coarse = dates.as_array(stamps).astype(float)
    fine = next((name for name, column in free.items() if counters.nests(coarse, column)), "")
    if not added and fine and (clock := calendar.clock_seconds(free[fine])) is not None:
        added = {fine: clock}
    added = added or {
        name: column * calendar.SECONDS[kind]
        for name, column in free.items()
        if (kind := time_kind(name)) in ("hour", "minute", "second")
        and (name == fine or ((fine or is_dated) and calendar.is_calendar_part(name, column)))
    }
    unit, notes = calendar.SECONDS.get(str(time_kind(time.columns[0])), DAY), time.notes
    if not added and fine:
        slots = np.unique(free[fine][np.isfinite(free[fine])])
        span = np.ptp(slots) + np.median(np.diff(slots))
        unit = np.diff(np.unique(stamps.dropna())).min() / np.timedelta64(1, "s") if is_dated else span
        added = {fine: (free[fine] - slots[0]) * unit / span}
        notes = [*notes, f"Counted on from the last {fine!r} of each {time.columns[0]!r} with no gap."]
    if not added:
        return time
    within = np.sum(list(added.values()), axis=0)
    stamps = stamps + dates.as_duration(within) if is_dated else stamps * unit + within
    return Time(stamps, [*time.columns, *added], notes)
