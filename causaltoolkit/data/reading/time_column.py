"""Finds the column, or columns, that say when each row was recorded."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import pandas as pd

from causaltoolkit.data.reading.dates import (
    as_duration,
    from_parts,
    holds,
    is_clock,
    is_date,
    month_number,
    read_clocks,
    read_dates,
)
from causaltoolkit.data.reading.numbers import is_missing
from causaltoolkit.data.reading.table import Column, Table, plain
from causaltoolkit.data.reading.wording import listed, option
from causaltoolkit.errors import DataError
from causaltoolkit.options import DataOptions

DAY = 86400
_DATE_NAMES = "date dates datum fecha data datetime timestamp period yearmonth yyyymm yyyymmdd ds"
_TIME_NAMES = "time times t zeit temps tiempo tempo step timestep timepoint epoch frame sample seconds sec ms"
_PART_NAMES = {  # with each part's least and greatest value
    ("year", 1000, 2500): "year years yr yyyy jahr annee an ano anno jaar",
    ("quarter", 1, 4): "quarter qtr quartal trimestre",
    ("month", 1, 12): "month months mon mo mm monat mois mes mese maand",
    ("week", 1, 53): "week weeks woche kw semaine semana",
    ("day of year", 1, 366): "doy dayofyear yday",
    ("day", 1, 31): "day days dy dd tag jour dia giorno dag",
    ("hour", 0, 24): "hour hours hh hr stunde heure hora",
    ("minute", 0, 59): "minute minutes",
    ("second", 0, 60): "second",
    ("weekday", 0, 7): "weekday dayofweek dow",
}
_PARTS = {name: part for part, names in _PART_NAMES.items() for name in names.split()}
_SECONDS = {"week": 7 * DAY, "day of year": DAY, "day": DAY, "hour": 3600, "minute": 60, "second": 1}


@dataclass
class Time:
    """Each row's stamp (None if the rows have none), and the columns that the stamps come from."""

    stamps: pd.Index | None = None
    columns: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def is_time_name(name: str) -> bool:
    return _name_kind(name) is not None


def is_calendar_part(name: str, column: Column) -> bool:
    """Whether this is a column such as "month" with values from 1 to 12."""
    part = _PARTS.get(_bare(name))
    return part is not None and isinstance(column, np.ndarray) and _whole_within(column, *part[1:])


def is_counter(column: np.ndarray) -> bool:
    """Whether the values go up or down in equal steps, but for a few jumps and fresh starts."""
    first = column[:6].tolist()
    steps = [later - earlier for earlier, later in zip(first, first[1:], strict=False)]
    if len(steps) < 4 or not any(
        abs(a) > 0 and abs(a - b) <= 1e-5 * abs(a) for a, b in zip(steps, steps[1:], strict=False)
    ):
        return False
    changes = np.diff(column)
    step = np.nanmedian(changes)
    if not np.isfinite(step) or step == 0:
        return False
    off = ~np.isclose(changes, step, rtol=1e-5, atol=0)
    back = changes * step <= 0
    return bool(off.mean() <= 0.25 and (column[1:][back] == column[0]).all())


def find_time(table: Table, options: DataOptions, group: str | None) -> Time:
    if options.time not in (None, "none"):
        return _named_time(table, options)
    columns = {name: column for name, column in table.columns.items() if name != group}
    texts = {name: column for name, column in columns.items() if isinstance(column, pd.Index)}
    dated = [name for name, column in texts.items() if column.dtype.kind in "Mm" or holds(is_date, column)]
    clocks = [name for name, column in texts.items() if name not in dated and holds(is_clock, column)]
    if len(dated) > 1:
        dated.sort(key=lambda name: (name not in table.index, -texts[name].nunique()))
    if dated and (texts[dated[0]].dtype.kind == "m" or not _is_constant(texts[dated[0]]) or clocks):
        return _with_time_of_day(_column_time(table, dated[0], options), table, clocks)
    if (time := _from_calendar_parts(table, _calendar_parts(table, columns))) or (
        time := _numeric_time(table, columns, options)
    ):
        return _with_time_of_day(time, table, clocks)
    if clocks:
        return _column_time(table, clocks[0], options)
    for name, column in texts.items():
        if _name_kind(name) == "date" and not _is_constant(column) and not holds(month_number, column):
            raise DataError(_unreadable(name, column.dropna()[0]))
    return Time()


def _named_time(table: Table, options: DataOptions) -> Time:
    given = options.time
    if isinstance(given, str) and table.match(given) is None:
        given = given.split(",")
    names = [table.require(name) for name in (given if isinstance(given, list | tuple) else [given])]
    if len(names) == 1:
        return _column_time(table, names[0], options)
    last = table.columns[names[-1]]
    clocks = [names.pop()] if isinstance(last, pd.Index) and holds(is_clock, last) else []
    if len(names) == 1:
        return _with_time_of_day(_column_time(table, names[0], options), table, clocks)
    parts = _calendar_parts(table, {name: table.columns[name] for name in names})
    if len(parts) < len(names):
        in_order = zip(("year", "month", "day", "hour", "minute", "second"), names, strict=False)
        parts = {part: (name, _part_values(table.columns[name])) for part, name in in_order}
    if (time := _from_calendar_parts(table, parts)) is None:
        raise DataError(
            f"The columns {listed(names)} make no date. Name the year's first, then the month's and the day's."
        )
    return _with_time_of_day(time, table, clocks)


def _column_time(table: Table, name: str, options: DataOptions) -> Time:
    column, notes = table.columns[name], list[str]()
    if isinstance(column, np.ndarray) and "%" in (options.date_format or ""):
        column = pd.Index([f"{value:.15g}" for value in column])
    stamps: pd.Index
    if isinstance(column, np.ndarray):
        coded = _coded_dates(column, _name_kind(name))
        stamps = pd.Index(np.where(np.isfinite(column), column, np.nan)) if coded is None else coded
    elif isinstance(column, pd.DatetimeIndex):
        stamps = column
    elif isinstance(column, pd.TimedeltaIndex):
        stamps = column.total_seconds()
    elif holds(is_clock, column):
        seconds = read_clocks(column)[0]
        stamps = pd.Index(seconds + DAY * np.cumsum(np.diff(seconds, prepend=0) < -DAY / 2))  # past midnight
    else:
        stamps, notes = read_dates(name, column, options.date_format)
    if stamps.hasnans and isinstance(column, pd.Index):
        for cell in column[stamps.isna() & column.notna()]:
            if not is_missing(str(cell).strip()):
                raise DataError(_unreadable(name, cell))
    if isinstance(stamps, pd.DatetimeIndex) and stamps.tz is not None:
        local = stamps.tz_localize(None)
        # Days and longer steps follow the local calendar; shorter ones run on through daylight saving.
        stamps = local if (local - local.normalize()).nunique() == 1 else stamps
    return Time(stamps, [name], notes)


def _with_time_of_day(time: Time, table: Table, clocks: list[str]) -> Time:
    """Add a clock or an hour column to dates that need one."""
    if not isinstance(time.stamps, pd.DatetimeIndex):
        return time
    added = {name: read_clocks(pd.Index(table.columns[name]))[0] for name in clocks[:1]}
    for name, column in table.columns.items():
        part = _PARTS.get(_bare(name), ("",))[0]
        if (
            part in ("hour", "minute")
            and not clocks
            and name not in time.columns
            and is_calendar_part(name, column)
        ):
            added[name] = np.asarray(column) * _SECONDS[part]
    if added and time.stamps.has_duplicates and time.stamps.dropna().is_normalized:
        return Time(
            time.stamps + as_duration(np.sum(list(added.values()), axis=0)),
            [*time.columns, *added],
            time.notes,
        )
    return time


def _calendar_parts(table: Table, columns: dict[str, Column]) -> dict[str, tuple[str, np.ndarray]]:
    """The year, month, day, ... columns, known by their names or, if unnamed, by their values and order."""
    parts: dict[str, tuple[str, np.ndarray]] = {}
    for place, (name, column) in enumerate(columns.items()):
        part = _PARTS.get(_bare(name))
        if isinstance(column, pd.Index) and column.dtype.kind not in "Mm" and holds(month_number, column):
            part = _PARTS["month"]
        elif part is None and name in table.unnamed and place == len(parts) < 3:
            part = _PARTS[("year", "month", "day")[place]]
        if part and part[0] not in parts and _whole_within(values := _part_values(column), *part[1:]):
            parts[part[0]] = name, values
    if "year" not in parts or not (_bare(parts["year"][0]) in _PARTS or _is_monotonic(parts["year"][1])):
        return {}
    if "month" in parts and _bare(parts["month"][0]) not in _PARTS and np.nanmax(parts["month"][1]) == 4:
        parts["quarter"] = parts.pop("month")
    return parts


def _from_calendar_parts(table: Table, parts: dict[str, tuple[str, np.ndarray]]) -> Time | None:
    if "year" not in parts or (len(parts) == 1 and _is_constant(parts["year"][1])):
        return None
    year = parts["year"][1]
    has_days = {"month", "day"} <= set(parts)
    chain = next(
        (
            chain
            for chain in (["month", "day"], ["day of year"], ["week"], ["month"], ["quarter"])
            if set(chain) <= set(parts)
        ),
        [],
    )
    if has_days or "day of year" in chain:
        chain += [part for part in ("hour", "minute", "second") if part in parts]
    if chain:  # a merged cell gives the year only once
        year = pd.Series(year).ffill().to_numpy()
    values = {part: parts[part][1] for part in chain}
    month = values.get("month", 3 * values.get("quarter", np.ones(1)) - 2)
    seconds = sum(
        ((values[part] - (_SECONDS[part] >= DAY)) * _SECONDS[part] for part in chain if part in _SECONDS),
        np.zeros(1),
    )
    stamps = from_parts(year, month, seconds)
    if chain == ["week"]:  # the first week is the one with 4 January
        stamps += as_duration(DAY * (3 - (from_parts(year).dayofweek.to_numpy(float) + 3) % 7))
    if not (np.nanmax(month) <= 12 and stamps.notna().any()):
        return None
    return Time(stamps, [parts[part][0] for part in ("year", *chain)])


def _numeric_time(table: Table, columns: dict[str, Column], options: DataOptions) -> Time | None:
    numeric = {name: column for name, column in columns.items() if isinstance(column, np.ndarray)}
    named = [name for name in numeric if is_time_name(name) and _runs_like_time(name, numeric[name])]
    if named:
        best = max(named, key=lambda name: (_name_kind(name) == "date", len(pd.unique(numeric[name]))))
        return _column_time(table, best, options)
    for name in [*list(numeric)[:1], *(name for name in table.index if name in numeric)]:
        column = numeric[name]
        if column[0] > 1e5 and (np.diff(column) > 0).all() and _coded_dates(column, None) is not None:
            return _column_time(table, name, options)
        rising = len(column) > 1 and column[1] > column[0]
        if rising and (is_counter(column) or (name in table.index and _share_of_usual_step(column) > 0.5)):
            return _column_time(table, name, options)
    return None


def _runs_like_time(name: str, column: np.ndarray) -> bool:
    """Tell a time from a variable with the same name, such as a reaction time or a temperature T."""
    known = column[np.isfinite(column)]
    if 2 * len(known) <= len(column) or _is_constant(known):
        return False
    if _is_monotonic(known) or (_name_kind(name) == "date" and _coded_dates(known, "date") is not None):
        return True
    distinct, counts = np.unique(known, return_counts=True)
    is_shuffled = counts.min() == counts.max() and _share_of_usual_step(distinct) > 0.75
    return is_shuffled or _share_of_usual_step(known) > 0.75


def _share_of_usual_step(column: np.ndarray) -> float:
    changes = np.diff(column)
    changes = changes[changes != 0]
    return float(np.isclose(changes, np.median(changes), rtol=0.1, atol=0).mean()) if len(changes) else 0.0


def _coded_dates(column: np.ndarray, name_kind: str | None) -> pd.DatetimeIndex | None:
    """Dates kept as numbers: 20240131, 202401, 2024.01, 2024, Unix time and spreadsheet days."""
    for scale, digits, pattern in (
        (1, 8, "%Y%m%d"),
        (1, 6, "%Y%m"),
        (100, 6, "%Y%m"),
        (1, 10, "%Y%m%d%H"),
        (1, 12, "%Y%m%d%H%M"),
        (1, 14, "%Y%m%d%H%M%S"),
    ):
        codes = np.round(column * scale, 4)
        if _whole_within(codes, 17 * 10 ** (digits - 2), 22 * 10 ** (digits - 2)):
            stamps = pd.to_datetime(
                pd.Index(codes).astype("Int64").astype("string"), format=pattern, errors="coerce"
            )
            if stamps.isna().sum() == np.isnan(column).sum():
                return stamps
    if name_kind in ("date", "year") and _whole_within(column, 1000, 2500):
        return from_parts(column)
    least, most = np.fmin.reduce(column), np.fmax.reduce(column)
    if name_kind == "date" and least > 10_000 and most < 80_000:
        return from_parts(np.array([1899]), 12, np.round((column + 29) * DAY))
    for per_second in (1, 1e3, 1e6, 1e9) if name_kind else ():
        if least / per_second > 3e8 and most / per_second < 4e9:
            return from_parts(np.array([1970]), 1, column / per_second).tz_localize("UTC")
    return None


def _part_values(column: Column) -> np.ndarray:
    """A calendar part as numbers, also where it is written March, Q1 or M03."""
    if isinstance(column, np.ndarray):
        return column
    codes, words = pd.factorize(column.astype("string").str.strip())
    numbers = [
        month_number(word) or (found[1] if (found := re.fullmatch(r"[QTMW]?(\d+)", word)) else "nan")
        for word in words
    ]
    return np.array([*map(float, numbers), np.nan])[codes]


def _whole_within(column: np.ndarray, least: float, most: float) -> bool:
    if not len(column) or column[0] < least or column[0] > most:
        return False
    known = column[~np.isnan(column)]
    return bool(len(known) and least <= known.min() and known.max() <= most and (known % 1 == 0).all())


def _is_monotonic(column: np.ndarray) -> bool:
    changes = np.diff(column[~np.isnan(column)])
    return bool((changes >= 0).all() or (changes <= 0).all())


def _is_constant(column: Column) -> bool:
    return bool(
        len(column) < 2
        or not (
            column[0] is not pd.NA
            and column[0] == column[0]
            and column[-1] is not pd.NA
            and column[0] != column[-1]
        )
        and pd.Index(column).nunique() < 2
    )


@lru_cache(maxsize=4096)
def _bare(name: str) -> str:
    """A name without its unit or punctuation: "Time (s)" and "time_s" are "time"."""
    return re.sub(r"[\W_]", "", re.sub(r"[(\[].*|[_ /](s|ms|sec|min|h|utc)$", "", plain(name)))


@lru_cache(maxsize=4096)
def _name_kind(name: str) -> str | None:
    bare = _bare(name)
    if bare in _DATE_NAMES.split() or re.search(r"(^|[\W_])(date|datum|timestamp)($|[\W_])", plain(name)):
        return "date"
    return _PARTS[bare][0] if bare in _PARTS else "time" if bare in _TIME_NAMES.split() else None


def _unreadable(name: str, cell: object) -> str:
    return (
        f"The time column {name!r} holds {str(cell)[:40]!r}, which cannot be read as a date like the others. "
        f"Correct it, give the format, as in {option('date_format', '%d.%m.%Y')}, "
        f"or take the rows as they come with {option('time', 'none')}."
    )
