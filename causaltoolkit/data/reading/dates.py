"""Dates as people write them: 2024-01-31, 31.01.2024, Jan 31, 2024, 2024Q1, 1/31/24 5:00 PM."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa

from causaltoolkit.data.reading.table import plain, sample
from causaltoolkit.data.reading.wording import option
from causaltoolkit.errors import DataError

DAY = 86400
ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_MONTHS = (
    "january januar janner janvier enero gennaio janeiro januari",
    "february februar fevrier febrero febbraio fevereiro februari",
    "march marz maerz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
_FILLERS = re.compile(
    r"\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|of|de|at)\b"
    r"|(?<=\d)(?:st|nd|rd|th|er)\b|[年月日년월일]"
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?(?P<utc>Z)?")
_CLOCK = r"(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*([AaPp])?(?:\.?[Mm]\.?)?"
_ZONE = r"(?:Z|UTC|GMT)?(?:([-+])(\d\d):?(\d\d)?)?"
_TIME_OF_DAY = re.compile(rf"{_CLOCK}\s*({_ZONE})(?:\s*[A-Z]{{3,4}})?")
_FROM_CLOCK_ON = r"[T\s,_]*\d{1,2}:\d\d.*$"
_MONTHS_IN = {"m": 1, "q": 3, "t": 3, "k": 3, "h": 6, "s": 6}


def is_date(text: str) -> bool:
    if _ISO.match(text):
        return True
    day = re.sub(_FROM_CLOCK_ON, "", text)
    if len(day) > 40 or (day == text and re.fullmatch(r"[-+]?[\d.,]*", day) and day.count(".") != 2):
        return False
    tokens = _tokens(day)
    return any(_day(tokens, order) for order in (*ORDERS, "span"))


def is_clock(text: str) -> bool:
    return bool(_TIME_OF_DAY.fullmatch(text))


def holds(test: Callable[[str], object], column: pd.Index) -> bool:
    """Whether most of a column's cells pass a test such as `is_date`."""
    cells = sample(column, 10)
    return 2 * sum(bool(test(cell)) for cell in cells) > len(cells)


def month_number(word: str) -> int | None:
    return _month_numbers().get(plain(word).rstrip("."))


def read_dates(name: str, column: pd.Index, date_format: str | None) -> tuple[pd.DatetimeIndex, list[str]]:
    """The stamps in a column of text (NaT where there is none), and notes."""
    texts = column.astype("string")
    if date_format and date_format not in ORDERS:
        try:
            stamps = pd.to_datetime(texts, format=date_format, errors="coerce", utc="%z" in date_format)
        except ValueError as error:
            raise DataError(f"date_format={date_format!r} is no date format: {error}.") from error
        return stamps, []
    if iso := _ISO.fullmatch(next(iter(sample(column, 1)), "")):
        with suppress(pa.ArrowInvalid):  # if some cell is written otherwise, each is looked at below
            zone = "UTC" if iso["utc"] else None
            instants = pa.array(texts).cast(pa.timestamp("us", zone))  # ten times as fast as pandas
            return pd.DatetimeIndex(instants.to_numpy(zero_copy_only=False), tz=zone), []

    # Days and times of day repeat, so each distinct one is parsed once.
    texts = texts.str.strip()
    day_codes, days = pd.factorize(texts.str.replace(_FROM_CLOCK_ON, "", regex=True))
    clocks = texts.str.replace(r"^.*?(\d{1,2}:\d\d.*)?$", r"\1", regex=True)
    seconds, offsets = read_clocks(clocks)
    tokens = [_tokens(day) for day in days.tolist()]
    readings = {}
    for order in [date_format] if date_format else [*ORDERS, "span"]:
        ordinals = np.array([*(_day(day, order) for day in tokens), None], dtype=float)
        readings[order] = (
            np.datetime64("0000-12-31") + ordinals[day_codes].astype("timedelta64[D]") + as_duration(seconds)
        )
        if not np.isnan(ordinals[:-1]).any() and all(map(_has_one_reading, tokens)):
            break
    local, notes = _best_reading(name, texts, readings)
    if np.isnan(offsets).all() or np.nanmin(seconds) == np.nanmax(seconds):
        return pd.DatetimeIndex(local), notes
    return pd.DatetimeIndex(local - as_duration(offsets), tz="UTC"), notes


def read_clocks(column: pd.Index) -> tuple[np.ndarray, np.ndarray]:
    """Seconds since midnight, and the offset from UTC in seconds (NaN where none is given)."""
    codes, clocks = pd.factorize(column)
    parsed = np.array([*(_clock(str(clock).strip()) for clock in clocks.tolist()), (np.nan, np.nan)])
    return parsed[codes, 0], parsed[codes, 1]


def as_array(times: pd.Index) -> np.ndarray:
    """Stamps as a NumPy array; in UTC if they have a time zone."""
    return (times.tz_convert(None) if isinstance(times, pd.DatetimeIndex) and times.tz else times).to_numpy()


def as_duration(seconds: np.ndarray) -> np.ndarray:
    return np.round(seconds * 1e6).astype("timedelta64[us]")


def _best_reading(
    name: str, texts: pd.Index, readings: dict[str, np.ndarray]
) -> tuple[np.ndarray, list[str]]:
    """The order of day, month and year that reads the most cells or, in a tie, spaces them evenly."""
    failures = {order: np.isnat(stamps).sum() for order, stamps in readings.items()}
    rivals: dict[str, np.ndarray] = {}
    for order, stamps in readings.items():
        is_new = not any(np.array_equal(stamps, other, equal_nan=True) for other in rivals.values())
        if failures[order] == min(failures.values()) and is_new:
            rivals[order] = stamps
    if len(rivals) == 1 or "span" in rivals:
        return rivals.popitem()[1], []
    unevenness = {order: _unevenness(stamps) for order, stamps in rivals.items()}
    best, second = sorted(rivals, key=unevenness.__getitem__)[:2]
    if 5 * unevenness[best] < unevenness[second]:
        return rivals[best], [
            f"The dates in {name!r} were read {ORDERS[best]}: only so are they evenly spaced."
        ]
    example = texts[(rivals[best] != rivals[second]) & ~np.isnat(rivals[best])][0]
    choices = " or ".join(f"{option('date_format', order)} for {ORDERS[order]}" for order in rivals)
    raise DataError(
        f"In column {name!r}, the date {example!r} can be read in more than one way. Pass {choices}."
    )


def _unevenness(stamps: np.ndarray) -> float:
    gaps = np.diff(np.unique(stamps[~np.isnat(stamps)])).astype(float)
    return float(gaps.max() / np.median(gaps)) if len(gaps) else 1.0


def _tokens(text: str) -> list[str]:
    """The numbers and words of a date, without weekdays and the like."""
    return re.findall(r"\d+|[^\W\d_]+", _FILLERS.sub(" ", plain(text)))


def _has_one_reading(tokens: list[str]) -> bool:
    return len(tokens) == 3 and (
        len(tokens[0]) == 4 or (len(tokens[2]) == 4 and not "".join(tokens).isdigit())
    )


def _day(tokens: list[str], order: str) -> int | None:
    """The ordinal of the first day that the tokens name. The order "span" reads 2019/20 as a year."""
    numbers = [token for token in tokens if token.isdigit()]
    words = [token for token in tokens if not token.isdigit()]
    try:
        if words == ["w"]:
            week, year = sorted(numbers, key=len)
            return date.fromisocalendar(_full_year(year), int(week), 1).toordinal()
        fields = _worded_fields(numbers, words, order) if words else _numeric_fields(numbers, order)
        return date(_full_year(fields["y"]), int(fields.get("m", 1)), int(fields.get("d", 1))).toordinal()
    except (KeyError, ValueError, OverflowError):
        return None


def _worded_fields(numbers: list[str], words: list[str], order: str) -> dict[str, str]:
    (word,) = words
    if word in _MONTHS_IN:  # 2024Q1, Q1 2024, 2024M01
        count, year = sorted(numbers, key=len)
        return {"y": year, "m": str((int(count) - 1) * _MONTHS_IN[word] + 1)}
    first, *rest = numbers
    year_first = not rest or len(first) == 4 or (order == "ymd" and len(rest[0]) == 2)
    roles = "yd"[: len(numbers)] if year_first else "dy"
    return dict(zip(roles, numbers, strict=True), m=str(_month_numbers()[word]))


def _numeric_fields(numbers: list[str], order: str) -> dict[str, str]:
    lengths = [len(number) for number in numbers]
    if order == "span":
        first, last = numbers
        return {"y": first} if lengths in ([4, 2], [4, 4]) and str(int(first) + 1).endswith(last) else {}
    if lengths == [8]:
        return {"y": numbers[0][:4], "m": numbers[0][4:6], "d": numbers[0][6:]}
    if lengths[:1] == [4]:
        return dict(zip("ymd", numbers, strict=len(numbers) > 3))
    return dict(zip("my" if lengths[1:] == [4] else order, numbers, strict=True))


def _full_year(digits: str) -> int:
    if len(digits) == 2:  # at most ten years from now
        return int(digits) + (2000 if int(digits) <= date.today().year - 1990 else 1900)
    if len(digits) != 4:
        raise ValueError(digits)
    return int(digits)


def _clock(text: str) -> tuple[float, float]:
    if not (found := _TIME_OF_DAY.fullmatch(text)):
        return (np.nan if text else 0.0), np.nan
    hour, minute, second, half, zone, sign, zone_hours, zone_minutes = found.groups()
    hours = int(hour) % 12 + 12 * (half in "Pp") if half else int(hour)
    offset = (3600 * int(zone_hours or 0) + 60 * int(zone_minutes or 0)) * (-1 if sign == "-" else 1)
    return 3600 * hours + 60 * int(minute) + float(
        (second or "0").replace(",", ".")
    ), offset if zone else np.nan


@cache
def _month_numbers() -> dict[str, int]:
    """Month names in seven languages, and their abbreviations."""
    return {
        word[:length]: number
        for number, words in enumerate(_MONTHS, start=1)
        for word in words.split()
        for length in range(3, len(word) + 1)
        if word[:length] != "jui"  # juin or juillet
    }
