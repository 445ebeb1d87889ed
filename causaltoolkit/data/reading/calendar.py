"""Dates kept as numbers: split over columns (year, month, day) or coded in one (20240131, Unix time)."""

import re

import numpy as np
import pandas as pd

from causaltoolkit.data.reading.counters import share_of_usual_step
from causaltoolkit.data.reading.dates import DAY, month_number, stamps_of, stand_in_years
from causaltoolkit.data.reading.names import time_kind
from causaltoolkit.data.reading.table import Column, holds

SECONDS = {"week": 7 * DAY, "day of year": DAY, "day": DAY, "hour": 3600, "minute": 60, "second": 1}
_RANGES = {"year": (1000, 2500), "quarter": (1, 4), "month": (1, 12), "week": (1, 53), "day": (1, 31)}
_RANGES |= {"day of year": (1, 366), "weekday": (0, 7), "hour": (0, 24), "minute": (0, 59), "second": (0, 60)}
_WITHIN_YEAR = (["month", "day"], ["day of year"], ["week"], ["month"], ["quarter"])
_IN_ORDER = ("year", "month", "day", "hour", "minute", "second")
_CODES = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}

# For "year", "month", ...: the column's name and its values.
Parts = dict[str, tuple[str, np.ndarray]]


def is_calendar_part(name: str, column: Column) -> bool:
    """Whether this is a column such as "month" with values from 1 to 12."""
    kind = time_kind(name)
    return kind in _RANGES and isinstance(column, np.ndarray) and whole_within(column, *_RANGES[kind])


def comes_round(name: str, column: Column) -> bool:
    """Whether such a column goes through its whole cycle, so that starting again marks no new run."""
    return is_calendar_part(name, column) and np.nanmax(column) >= 0.9 * _RANGES[str(time_kind(name))][1]


def find_parts(columns: dict[str, Column], unnamed: set[str]) -> Parts:
    """The parts of a date, known by their names or, if they have none, by their order and values."""
    parts: Parts = {}
    for place, (name, column) in enumerate(columns.items()):
        kind = "month" if holds(month_number, column) else time_kind(name)
        if kind is None and name in unnamed and place == len(parts) < 3:
            kind = _IN_ORDER[place]
        if kind in _RANGES and kind not in parts:
            values = as_numbers(column)
            if kind == "day" and "month" not in parts and np.fmax.reduce(values) > 31:
                kind = "day of year"
            fits = whole_within(values, *_RANGES[kind])
            if fits and (name not in unnamed or share_of_usual_step(values) > 0.7):
                parts[kind] = name, values
    if "month" in parts and parts["month"][0] in unnamed and np.nanmax(parts["month"][1]) == 4:
        parts["quarter"] = parts.pop("month")
    if "year" not in parts and {"month", "day"} <= parts.keys():
        parts["year"] = parts["month"][0], stand_in_years(parts["month"][1], parts["day"][1])
    return parts


def parts_in_order(columns: dict[str, Column]) -> Parts:
    """The columns as year, month, day, ..., as far as their values fit."""
    parts = {kind: (name, as_numbers(columns[name])) for kind, name in zip(_IN_ORDER, columns, strict=False)}
    return {kind: part for kind, part in parts.items() if whole_within(part[1], *_RANGES[kind])}


def assemble(parts: Parts) -> tuple[pd.DatetimeIndex, list[str]]:
    """The stamps that the parts make, and the columns that were needed. A year must be among them."""
    kinds = next((kinds for kinds in _WITHIN_YEAR if set(kinds) <= set(parts)), [])
    if {"day", "day of year"} & set(kinds):
        kinds = kinds + [kind for kind in ("hour", "minute", "second") if kind in parts]
    values = {kind: parts[kind][1] for kind in kinds}
    year = pd.Series(parts["year"][1]).ffill().to_numpy() if kinds else parts["year"][1]  # merged cells
    seconds = sum((values[kind] - _RANGES[kind][0]) * SECONDS[kind] for kind in values.keys() & SECONDS)
    if "week" in values:  # the first week is the one with 4 January
        seconds += DAY * (3 - (stamps_of(year).day_of_week.to_numpy(float) + 3) % 7)
    month = 3 * values["quarter"] - 2 if "quarter" in values else values.get("month", 1)
    return stamps_of(year, month, seconds), list(dict.fromkeys(parts[kind][0] for kind in ("year", *kinds)))


def coded_dates(column: np.ndarray, kind: str | None) -> pd.DatetimeIndex | None:
    """The dates in 20240131, 202401, 2024.01, 2024.083, years, Unix time or, if the name fits, Excel days."""
    least, most = np.fmin.reduce(column), np.fmax.reduce(column)
    codes = np.round(100 * column, 4) if most < 2500 else column
    if kind in ("date", "month") and 1 < least <= most < 13:  # 01.2024
        codes = 100 * np.round(10_000 * (column % 1), 4) + column // 1
    for digits, pattern in _CODES.items():
        if whole_within(codes, 17 * 10 ** (digits - 2), 22 * 10 ** (digits - 2)):
            texts = pd.Index(codes).astype("Int64").astype("string")
            stamps = pd.to_datetime(texts, format=pattern, errors="coerce")
            if stamps.isna().sum() == np.isnan(column).sum():
                return stamps
    first, last = _RANGES["year"] if kind in ("date", "year") else (1600, 2200)
    if whole_within(column, first, last):
        return stamps_of(column) if kind in ("date", "year") or (kind is None and most > 1900) else None
    if first < least < most < last:  # decimal years, stamped with the start or the middle of a month
        months = np.floor(12 * column + 0.25)
        off = (12 * column - months)[np.isfinite(column)]
        if np.ptp(off) < 0.2 and np.ptp(months[np.isfinite(column)]) >= 12:
            return stamps_of(months // 12, months % 12 + 1)
    if kind in ("date", "quarter", "month", "week") and least > 10_000 and most < 80_000:
        return stamps_of(np.array([1899]), 12, np.round((column + 29) * DAY))
    for per_second in (1, 1e3, 1e6, 1e9):
        if least > 3e8 * per_second and most < 4e9 * per_second:
            return stamps_of(np.array([1970]), 1, column / per_second).tz_localize("UTC")
    return None


def clock_seconds(column: np.ndarray) -> np.ndarray | None:
    """Seconds since midnight, if the numbers are times of day such as 930 or 93000."""
    for scale, hhmmss in ((100, 100 * column), (10_000, column)):
        hours, minutes, seconds = hhmmss // 10_000, hhmmss // 100 % 100, hhmmss % 100
        if whole_within(column, 0, 24 * scale) and hours.max() > 0 and max(minutes.max(), seconds.max()) < 60:
            return 3600 * hours + 60 * minutes + seconds
    return None


def as_numbers(column: Column) -> np.ndarray:
    """A part as numbers, also where it is written March, Q1 or Day 3."""
    if isinstance(column, np.ndarray):
        return column
    codes, words = pd.factorize(column.astype("string").str.strip())
    found = {word: re.fullmatch(r"[^\W\d]*[ .#]*(\d{1,15})", word) for word in words}
    numbers = [int(digits[1]) if digits else month_number(word) for word, digits in found.items()]
    return np.array([*numbers, None], dtype=float)[codes]


def whole_within(column: np.ndarray, least: float, most: float) -> bool:
    if column[0] < least or column[0] > most:
        return False
    known = column[~np.isnan(column)]
    return bool(len(known) and least <= known.min() and known.max() <= most and (known % 1 == 0).all())
