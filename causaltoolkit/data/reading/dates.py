"""Dates as people write them: 2024-01-31, 31.01.2024, Jan 31, 2024, FY2024 Q1, 05-Jan, 1/31/24 5:00 PM."""

import re
from contextlib import suppress
from datetime import date, timedelta, timezone

import numpy as np
import pandas as pd
import pyarrow as pa

from causaltoolkit.data.reading.counters import drift
from causaltoolkit.data.reading.table import folded, sample
from causaltoolkit.data.reading.wording import option
from causaltoolkit.errors import DataError

DAY = 86400
ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_MONTH_NAMES = (
    "january januar janner janvier enero gennaio janeiro januari, february februar fevrier febrero febbraio "
    "fevereiro februari, march marz maerz mrz mars marzo marco maart mrt, april avril abril aprile, may mai "
    "mayo maggio maio mei, june juni juin junio giugno junho, july juli juillet julio luglio julho, august "
    "aout agosto augustus, september septembre septiembre settembre setembro, october oktober octobre "
    "octubre ottobre outubro, november novembre noviembre novembro, december dezember decembre diciembre "
    "dicembre dezembro"
)
_MONTHS = {
    word[:length]: number
    for number, words in enumerate(_MONTH_NAMES.split(","), start=1)
    for word in words.split()
    for length in range(3, len(word) + 1)
    if word[:length] != "jui"  # juin or juillet
}
_MONTHS_IN = {"m": 1, "month": 1, "h": 6, "s": 6} | dict.fromkeys(("q", "t", "k", "qtr", "quarter"), 3)
_WEEKS = ("w", "wk", "week", "kw", "cw", "woche", "semaine", "semana")
_WEEKDAY = r"(mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?"
_FILLERS = re.compile(
    rf"\b(?:{_WEEKDAY}|of|de|at|year|(?:week )?(?:ending|starting))\b|\b[fc]y(?![a-z])"
    r"|(?<=\d)(?:st|nd|rd|th|er)\b|[年月日년월일]"
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?(?P<utc>Z)?")
_CLOCK = r"(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*([AaPp])?(?:\.?[Mm]\.?)?"
_HALF_DAYS = {"A": 0, "P": 12}  # the hours before a.m. and p.m.
_TIME_OF_DAY = re.compile(rf"{_CLOCK}\s*((?:Z|UTC|GMT)?(?:([-+])(\d\d):?(\d\d)?)?)(?:\s*[A-Z]{{3,4}})?")
_FROM_CLOCK_ON = r"[T\s,_]*\d{1,2}:\d\d.*$"
# One zone for each common rule of daylight saving: offsets in a file name none.
_ZONES = (
    "Europe/London Europe/Berlin Europe/Athens America/New_York America/Chicago America/Denver America/"
    "Los_Angeles America/Halifax America/Santiago Australia/Sydney Australia/Adelaide Pacific/Auckland"
)


def is_date(text: str) -> bool:
    """Whether `text` is a date by its looks alone. 1/5 is not, as it may be a fraction or a score."""
    if _ISO.match(text):
        return True
    day = re.sub(_FROM_CLOCK_ON, "", text)
    is_number = re.fullmatch(r"[-+]?[\d.,]*|\d\d?\W\d\d?", day) and day.count(".") != 2
    if len(day) > 40 or (day == text and is_number):
        return False
    tokens = _tokens(day)
    are_known = all(t.isdigit() or t in _MONTHS or t in _MONTHS_IN or t in _WEEKS for t in tokens)
    return are_known and any(_day(tokens, order) for order in (*ORDERS, "span"))


def is_clock(text: str) -> bool:
    return bool(_TIME_OF_DAY.fullmatch(text))


def month_number(word: str) -> int | None:
    return _MONTHS.get(folded(word).rstrip("."))


def calendar_number(word: str) -> int | None:
    """The number of a month or a weekday."""
    is_weekday = re.fullmatch(_WEEKDAY, word.lower())
    return "montuewedthufrisatsun".index(word[:3].lower()) // 3 + 1 if is_weekday else month_number(word)


def read_dates(name: str, column: pd.Index, date_format: str | None) -> tuple[pd.DatetimeIndex, list[str]]:
    """The stamps in a column of text (NaT where there is none), and notes."""
    texts = column.astype("string")
    if date_format and date_format not in ORDERS:
        try:
            return pd.to_datetime(texts, format=date_format, errors="coerce", utc="%z" in date_format), []
        except ValueError as error:
            raise DataError(f"date_format={date_format!r} is no date format: {error}.") from error
    if iso := _ISO.fullmatch(next(iter(sample(column, 1)), "")):
        with suppress(pa.ArrowInvalid):  # if some cell is written otherwise, each is looked at below
            zone = "UTC" if iso["utc"] else None
            instants = pa.array(texts).cast(pa.timestamp("us", zone))  # ten times as fast as pandas
            return pd.DatetimeIndex(instants.to_numpy(zero_copy_only=False), tz=zone), []

    # Days and times of day repeat, so each distinct one is parsed once.
    texts = texts.str.strip()
    codes, days = pd.factorize(texts.str.replace(_FROM_CLOCK_ON, "", regex=True))
    seconds, offsets = read_clocks(texts.str.replace(r"^.*?(\d{1,2}:\d\d.*)?$", r"\1", regex=True))
    tokens = [_tokens(day) for day in days.tolist()]
    readings = {}
    for order in [date_format] if date_format else [*ORDERS, "span"]:
        fields = np.array([*(_day(day, order) or (None,) * 3 for day in tokens), (None,) * 3], dtype=float)
        year, month, day = fields[codes].T
        notes = []
        if (year == 0).any():
            year = stand_in_years(month, day)
            if not date_format and 2 * np.count_nonzero(np.diff(day)) <= np.count_nonzero(np.diff(month)):
                continue  # Jan-24, Feb-24: a number that outlasts the months is a year
            notes = [f"The dates in {name!r} have no year: one was made up, so their weekdays mean nothing."]
        readings[order] = stamps_of(year, month, (day - 1) * DAY + seconds), notes
        if not np.isnan(fields[:-1]).any() and all(len(day) == 3 and len(day[0]) == 4 for day in tokens):
            break
    local, notes = _best_reading(name, texts, readings)
    return (local if np.isnan(offsets).all() else _in_zone(local, offsets)), notes


def read_clocks(column: pd.Index) -> tuple[np.ndarray, np.ndarray]:
    """Seconds since midnight, and the offset from UTC in seconds (NaN where none is given)."""
    codes, clocks = pd.factorize(column)
    parsed = np.array([*(_clock(str(clock).strip()) for clock in clocks.tolist()), (np.nan, np.nan)])
    return parsed[codes, 0], parsed[codes, 1]


def stamps_of(
    year: np.ndarray, month: np.ndarray | int = 1, seconds: np.ndarray | int = 0
) -> pd.DatetimeIndex:
    months = ((year - 1970) * 12 + month - 1).astype("timedelta64[M]")
    return pd.DatetimeIndex(np.datetime64("1970-01") + months + as_duration(np.asarray(seconds, dtype=float)))


def stand_in_years(month: np.ndarray, day: np.ndarray) -> np.ndarray:
    """Years that change between December and January, with a leap year where there is a 29 February."""
    years = np.cumsum(-np.trunc(pd.Series(month).ffill().diff().fillna(0).to_numpy() / 7))
    leap = years[(month == 2) & (day == 29)]
    return years + (2000 - leap[0] if len(leap) else 2001 - years.min())


def as_array(times: pd.Index) -> np.ndarray:
    """Stamps as a NumPy array; in UTC if they have a time zone."""
    return (times.tz_convert(None) if isinstance(times, pd.DatetimeIndex) and times.tz else times).to_numpy()


def as_duration(seconds: np.ndarray) -> np.ndarray:
    return np.round(seconds * 1e6).astype("timedelta64[us]")


def _in_zone(local: pd.DatetimeIndex, offsets: np.ndarray) -> pd.DatetimeIndex:
    """The instants, in a zone whose clock shows the times as written. Failing that, at the usual offset."""
    instants = (local - as_duration(offsets)).tz_localize("UTC")
    zones = _ZONES.split() if np.nanmin(offsets) < np.nanmax(offsets) else []
    fitting = (zone for zone in zones if instants.tz_convert(zone).tz_localize(None).equals(local))
    return instants.tz_convert(next(fitting, timezone(timedelta(seconds=pd.Series(offsets).mode()[0]))))


def _best_reading(
    name: str, texts: pd.Index, readings: dict[str, tuple[pd.DatetimeIndex, list[str]]]
) -> tuple[pd.DatetimeIndex, list[str]]:
    """The order of day, month and year that reads the most cells or, in a tie, spaces them evenly."""
    fewest = min(np.sum(stamps.isna()) for stamps, _ in readings.values())
    rivals: dict[str, pd.DatetimeIndex] = {}
    for order, (stamps, _) in readings.items():
        if np.sum(stamps.isna()) == fewest and not any(map(stamps.equals, rivals.values())):
            rivals[order] = stamps
    if "span" in rivals or len(rivals) == 1:
        return readings[rivals.popitem()[0]]
    if any(readings[order][1] for order in rivals):  # 02-Jan, 03-Jan: read as years, they would jump about
        rivals = {order: at for order, at in rivals.items() if abs(drift(at.to_numpy())) == 1} or rivals
    unevenness = {order: _unevenness(stamps) for order, stamps in rivals.items()}
    best, *others = sorted(rivals, key=unevenness.__getitem__)
    if not others or 5 * unevenness[best] < unevenness[others[0]]:
        note = f"The dates in {name!r} were read {ORDERS[best]}: only so are they evenly spaced."
        return rivals[best], readings[best][1] or [note]
    example = texts[(rivals[best] != rivals[others[0]]) & rivals[best].notna()][0]
    choices = " or ".join(f"{option('date_format', order)} for {ORDERS[order]}" for order in rivals)
    raise DataError(f"In column {name!r}, the date {example!r} can be read in several ways. Pass {choices}.")


def _unevenness(stamps: pd.DatetimeIndex) -> float:
    gaps = np.diff(np.unique(stamps.dropna())).astype(float)
    return float(gaps.max() / np.median(gaps)) if len(gaps) else 1.0


def _tokens(text: str) -> list[str]:
    """The numbers and words of a date, without weekdays and the like."""
    return re.findall(r"\d+|[^\W\d_]+", _FILLERS.sub(" ", folded(text)))


def _day(tokens: list[str], order: str) -> tuple[int, int, int] | None:
    """Year (0 if there is none), month and day. The order "span" reads 2019/20 as a year."""
    with suppress(KeyError, ValueError, IndexError, OverflowError):
        if marks := [token for token in tokens if token in _MONTHS_IN or token in _WEEKS]:  # 2024Q1, Week 5
            numbers = [token for token in tokens if token != marks[0]]
            count, year = sorted(numbers if tokens[0] in marks else numbers[::-1], key=len)
            if marks[0] in _WEEKS:
                return date.fromisocalendar(_full_year(year), int(count), 1).timetuple()[:3]
            return date(_full_year(year), (int(count) - 1) * _MONTHS_IN[marks[0]] + 1, 1).timetuple()[:3]
        if [len(token) for token in tokens] == [8]:
            return date.fromisoformat(tokens[0]).timetuple()[:3]
        fields = dict(zip(_roles(tokens, order), tokens, strict=True))
        month = _MONTHS.get(fields.get("m", "")) or int(fields.get("m", 1))
        day = date(_full_year(fields.get("y", "2000")), month, int(fields.get("d", 1)))
        return day.year if "y" in fields else 0, day.month, day.day
    return None


def _roles(tokens: list[str], order: str) -> str:
    """Which token is the year, the month and the day. `order` settles what their shapes leave open."""
    shape = "".join("b" if not token.isdigit() else "Y" if len(token) == 4 else "n" for token in tokens)
    if shape in ("", "n"):
        return "ymd"
    if order == "span":
        return "y-" if shape in ("Yn", "YY") and str(int(tokens[0]) + 1).endswith(tokens[1]) else ""
    if shape[0] == "Y" or shape[1:] == "Y":
        return "ymd"[: len(shape)] if shape[0] == "Y" else "my"
    if "b" in shape and len(shape) == 2:
        return shape.replace("b", "m").replace("n", "y" if order == "ymd" else "d")
    if "b" in shape:
        return "mdy" if shape[0] == "b" else "ymd" if order == "ymd" and shape[-1] == "n" else "dmy"
    return order[: len(shape)]


def _full_year(digits: str) -> int:
    if len(digits) == 2:  # at most ten years from now
        return int(digits) + (2000 if int(digits) <= date.today().year - 1990 else 1900)
    return int(digits) if len(digits) == 4 else 0


def _clock(text: str) -> tuple[float, float]:
    if not (found := _TIME_OF_DAY.fullmatch(text)):
        return (np.nan if text else 0.0), np.nan
    hour, minute, second, half, zone, sign, zone_hours, zone_minutes = found.groups()
    hours = int(hour) % 12 + _HALF_DAYS[half.upper()] if half else int(hour)
    seconds = 3600 * hours + 60 * int(minute) + float((second or "0").replace(",", "."))
    offset = (3600 * int(zone_hours or 0) + 60 * int(zone_minutes or 0)) * (-1 if sign == "-" else 1)
    return seconds, offset if zone else np.nan
