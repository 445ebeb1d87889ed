"""Numbers as people write them: 1,229.80, 5,2, 0.81%, 199.65K, (12), < 1."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from causaltoolkit.data.reading.table import sample, tidy
from causaltoolkit.data.reading.wording import counted, listed, option

MISSING = frozenset(
    {"", ".", "..", "...", "…", "-", "--", "---", "–", "—", ":", "?", "*", "/"}
    | {"na", "n/a", "n.a.", "nan", "nat", "<na>", "nd", "n.d.", "null", "none", "missing"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#nv"}
)
_WORDS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_WORDS |= {sign + word: np.inf for sign in ("", "+", "-") for word in ("inf", "infinity", "∞")}
_MAGNITUDES = {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9, "bn": 1e9, "T": 1e12}
_SENTINELS = (-99999, -9999.9, -9999, -999.99, -999.9, -999, -99.99, -99.9, -99, 999.9, 9999, 9999.9, 99999)
_TOLERATED_SHARE = 0.05  # of a column's cells may be unreadable, and then count as missing

_NUMBER = re.compile(
    r"(?P<below><=?|≤)? ?(?P<bracket>\()?(?P<sign>[-+])?(?:[A-Z]{0,2}[$€£¥₹] ?)?(?P<inner_sign>-)?"
    r"(?P<digits>[.,]?\d(?:[\d.,'’]| (?=\d{3}))*)(?P<exponent>[eE][-+]?\d+)?(?P<last_sign>-)?"
    # One letter stuck to the digits makes a label (12A), unless it is a magnitude.
    r" ?(?P<unit>[%‰$€£¥₹kKMBT]|°[CF]?|(?:(?<= )[^\W\d_]|[^\W\d_]{2,4})(?:/[^\W\d_]{1,2})?)?(?(bracket)\))"
)
_DIGITS = {
    mark: re.compile(rf"(?:\d*|[1-9]\d{{0,2}}(?:[{other} '’]\d{{2,3}})*[{other} '’]\d{{3}})(?:[{mark}]\d*)?")
    for mark, other in (".,", ",.")
}


_TO_PLAIN = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}


@dataclass(frozen=True)
class Numbers:
    """A column's values, with what to tell the user if the column is analysed."""

    values: np.ndarray
    notes: tuple[str, ...] = ()
    problem: str | None = None


def is_missing(text: str) -> bool:
    return text.casefold() in MISSING


def is_number(text: str) -> bool:
    parts = _split(text)
    return bool(_marks(parts["digits"])) if parts else text.casefold() in _WORDS


def holds_numbers(column: pd.Index) -> bool:
    cells = [cell for cell in sample(column) if not is_missing(cell)]
    return 2 * sum(map(is_number, cells)) >= len(cells)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that the cells prove, as 5,2 and 1,229.80 do and 1,234 does not."""
    return _proven_mark(map(_split, cells))


def _proven_mark(cells: Iterable[re.Match[str] | None]) -> str | None:
    proofs = (_marks(parts["digits"]) for parts in cells if parts)
    counts = Counter(islice((marks for marks in proofs if len(marks) == 1), 200))
    return "." if counts["."] > 20 * counts[","] else "," if counts[","] > 20 * counts["."] else None


def read_numbers(name: str, column: pd.Index, *, given: str | None, usual: str | None) -> Numbers:
    """Parse a column with the `given` decimal mark, or the one that it proves, or the file's `usual` one."""
    codes, distinct = pd.factorize(column)
    cells = distinct.tolist()
    texts = {place: cell.strip() for place, cell in enumerate(cells) if isinstance(cell, str)}
    parts = {place: _split(text) for place, text in texts.items()}
    mark = given or _proven_mark(parts.values()) or usual
    if mark is None:
        marked = [text for text in texts.values() if ("." in text or "," in text) and is_number(text)]
        if marked and not _all_have_points(texts.values()):
            return Numbers(np.full(len(column), np.nan), problem=_ambiguous(name, marked[0]))
        mark = "."

    units = Counter(found["unit"] for found in parts.values() if found)
    # A unit on most cells belongs to the column. On a few it is a flag, or another unit.
    unit = max(units, key=units.__getitem__, default=None)
    values = np.full(len(cells) + 1, np.nan)  # the last one stands for the empty cells
    unreadable, limits = [], []
    for place, cell in enumerate(cells):
        value = _value(texts[place], parts[place], mark, unit) if place in texts else _typed_value(cell)
        if value is None:
            unreadable.append(place)
            continue
        values[place] = value
        if (found := parts.get(place)) and found["below"]:
            limits.append(place)

    notes = []
    if limits:
        count = counted(np.isin(codes, limits).sum(), "cell")
        notes.append(f"In {name!r}, {count} such as {tidy(texts[limits[0]])!r} were read as half that limit.")
    if unreadable:
        rows = np.flatnonzero(np.isin(codes, unreadable))
        shown = listed((cells[place] for place in unreadable), 3)
        what = f"{name!r} holds no number in {counted(len(rows), 'cell')} ({shown}; data row {rows[0] + 1:,})"
        if len(rows) > max(1, _TOLERATED_SHARE * len(column)):
            cure = "Correct or empty those cells, or choose other variables with columns= (--columns)."
            return Numbers(values[codes], problem=f"Column {what}. {cure}")
        notes.append(f"{what}: treated as missing.")
    return Numbers(values[codes], tuple(notes))


def blank_non_values(values: np.ndarray, names: list[str]) -> list[str]:
    """Turn infinities and codes such as -999 into NaN, in place, and say so."""
    notes = []
    extremes = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
    suspect = np.isinf(extremes) | (extremes[..., None] == _SENTINELS).any(axis=-1)
    for place in np.flatnonzero(suspect.any(axis=0)):
        column, name = values[:, place], names[place]
        if (infinite := np.isinf(column)).any():
            column[infinite] = np.nan
            notes.append(f"{name!r} has {counted(infinite.sum(), 'infinite value')}: treated as missing.")
        for code in np.intersect1d(column, _SENTINELS):
            rest = column[~np.isin(column, _SENTINELS) & ~np.isnan(column)]
            if len(rest) and np.abs(rest - code).min() > np.ptp(rest) > 0:
                count = counted((column == code).sum(), "cell")
                column[column == code] = np.nan
                notes.append(f"{name!r} has {code:g} in {count}, far from all else: treated as missing.")
    return notes


def _split(text: str) -> re.Match[str] | None:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-")
    return _NUMBER.fullmatch(text)


def _marks(digits: str) -> str:
    """The decimal marks under which these digits are a number."""
    return "".join(mark for mark, pattern in _DIGITS.items() if pattern.fullmatch(digits))


def _all_have_points(texts: Iterable[str]) -> bool:
    """Thousands points would be absent from the smaller numbers; a fixed three decimals are on all."""
    return all("." in text for text in texts if is_number(text))


def _value(text: str, parts: re.Match[str] | None, mark: str, unit: str | None) -> float | None:
    if parts is None:
        return np.nan if is_missing(text) else _WORDS.get(text.casefold())
    if not _DIGITS[mark].fullmatch(parts["digits"]) or parts["unit"] not in (None, unit, *_MAGNITUDES):
        return None
    digits = parts["digits"].translate(_TO_PLAIN[mark])
    value = float(digits + (parts["exponent"] or "")) * _MAGNITUDES.get(parts["unit"], 1)
    negative = "-" in parts.group("sign", "inner_sign", "last_sign") or parts["bracket"]
    return (-value if negative else value) / (2 if parts["below"] else 1)


def _typed_value(cell: object) -> float | None:
    try:
        return float(cell)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None


def _ambiguous(name: str, text: str) -> str:
    return (
        f"In column {name!r}, it is not clear whether {text!r} has a decimal mark or a thousands separator. "
        f"Name the decimal mark: {option('decimal', '.')} or {option('decimal', ',')}."
    )
