"""Numbers as people write them: 1,229.80, 5,2, 0.81%, 199.65K, (12), < 1."""

import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from itertools import islice

import numpy as np
import pandas as pd

from causaltoolkit.data.reading.table import RawTable, sample, tidy
from causaltoolkit.data.reading.wording import counted, option, quoted
from causaltoolkit.options import KEEP_EVERY_VALUE

MISSING = frozenset(
    {"", ".", "..", "...", "…", "-", "--", "---", "–", "—", ":", "?", "*", "/"}
    | {"na", "n/a", "n.a.", "nan", "nat", "<na>", "nd", "n.d.", "null", "none", "missing"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#nv"}
)
_WORDS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_WORDS |= {sign + word: np.inf for sign in ("", "+", "-") for word in ("inf", "infinity", "∞")}
_MAGNITUDES = {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9, "bn": 1e9, "T": 1e12}
# The sizes of the usual codes for "missing": rows of nines, and the ends of the integer types.
_CODES = {round(10**digits - 10**-places, 2) for digits in range(2, 6) for places in range(3)}
_CODES |= {9.99, 999_999, 9_999_999, 888, 8888, 7777, 6999, 32767, 32768, 65535, 2**31 - 1, 2**31, 2**32 - 1}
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


def is_missing(text: str) -> bool:
    return text.casefold() in MISSING


def is_number(text: str) -> bool:
    parts = _split(text)
    return bool(_marks(parts["digits"])) if parts else text.casefold() in _WORDS


def holds_numbers(column: pd.Index) -> bool:
    cells = [cell for cell in sample(column) if not is_missing(cell)]
    numbers = [cell for cell in cells if is_number(cell)]
    are_answers = all(cell.casefold() in _WORDS for cell in numbers)  # yes, no and maybe are categories
    return len(numbers) >= (1 - _TOLERATED_SHARE if are_answers else 0.5) * len(cells)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that the cells prove, as 5,2 and 1,229.80 do and 1,234 does not."""
    return _proven_mark(map(_split, cells))


def _proven_mark(cells: Iterable[re.Match[str] | None]) -> str | None:
    proofs = (_marks(parts["digits"]) for parts in cells if parts)
    counts = Counter(islice((marks for marks in proofs if len(marks) == 1), 200))
    return "." if counts["."] > 20 * counts[","] else "," if counts[","] > 20 * counts["."] else None


def read_numbers(table: RawTable, name: str, *, given: str | None, usual: str | None) -> None:
    """Parse a column with the `given` decimal mark, or the one that it proves, or the file's `usual` one."""
    codes, distinct = pd.factorize(table.columns[name])
    cells = distinct.tolist()
    texts = {place: cell.strip() for place, cell in enumerate(cells) if isinstance(cell, str)}
    parts = {place: _split(text) for place, text in texts.items()}
    mark = given or _proven_mark(parts.values()) or usual
    if mark is None:
        marked = [text for text in texts.values() if ("." in text or "," in text) and is_number(text)]
        # Thousands points would be absent from the smaller numbers; a fixed three decimals are on all.
        if marked and not all("." in text for text in texts.values() if is_number(text)):
            table.problems[name] = (
                f"In column {name!r}, it is not clear whether {marked[0]!r} has a decimal or a thousands "
                f"mark. Name the decimal mark: {option('decimal', '.')} or {option('decimal', ',')}."
            )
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

    table.columns[name], notes = values[codes], table.remarks.setdefault(name, [])
    if limits:
        count = counted(np.isin(codes, limits).sum(), "cell")
        notes.append(f"In {name!r}, {count} such as {tidy(texts[limits[0]])!r} were read as half that limit.")
    if unreadable:
        rows = np.flatnonzero(np.isin(codes, unreadable))
        shown = quoted((cells[place] for place in unreadable), 3)
        what = f"{name!r} holds no number in {counted(len(rows), 'cell')} ({shown}; data row {rows[0] + 1:,})"
        if len(rows) > max(1, _TOLERATED_SHARE * len(codes)):
            cure = "Correct or empty those cells, or choose other variables with columns= (--columns)."
            table.problems.setdefault(name, f"Column {what}. {cure}")
        notes.append(f"{what}: treated as missing.")


def blank_non_values(
    values: np.ndarray, names: Sequence[str], stated: Sequence[float] | None, indicators: Container[str] = ()
) -> list[str]:
    """Turn infinities and the `stated` codes, or else likely ones, into NaN, in place, and say so.

    The 0 and 1 of `indicators` stand for labels, and are no codes.
    """
    if stated is None:
        codes = _likely_codes(values)
    else:
        codes = {at: [*stated, np.inf, -np.inf] for at, name in enumerate(names) if name not in indicators}
    counts: dict[float, Counter[str]] = {code: Counter() for code in stated or ()}
    for at, found in codes.items():
        column = values[:, at]
        for code in found:
            with np.errstate(over="ignore"):  # -99.9 is another number once it was stored in single precision
                is_code = (column == code) | (column == np.float32(code))
            if is_code.any():
                counts.setdefault(code, Counter())[names[at]] = int(is_code.sum())
                column[is_code] = np.nan
    return [_code_note(code, cells, is_guess=stated is None) for code, cells in counts.items()]


def _code_note(code: float, cells: Counter[str], *, is_guess: bool) -> str:
    if not cells:
        return f"No value is {code:.10g}, the code given for missing."
    done = f"Treated {code:.10g} as missing in {counted(cells.total(), 'cell')} of {quoted(cells)}"
    if is_guess and np.isfinite(code):
        return f"{done}: it lies far from all else. {KEEP_EVERY_VALUE} keeps it."
    return f"{done}."


def _likely_codes(values: np.ndarray) -> dict[int, list[float]]:
    """For some of the columns, their infinities and codes such as -999."""
    # NumPy reduces slowly down the rows of a narrow table: turn a small one, and take a tall one by columns.
    is_tall = len(values) > 100 * values.shape[1]
    whole = np.asfortranarray(values) if values.size < 50_000 else values
    parts = values.T[..., None] if is_tall and whole is values else [whole]
    lows, highs = (np.concatenate([end.reduce(p) for p in parts]).tolist() for end in (np.fmin, np.fmax))
    suspects = [at for at in range(len(lows)) if _may_be_code(lows[at]) or _may_be_code(highs[at])]
    codes = {at: _codes(values[:, at]) for at in suspects}
    proven = {code for found in codes.values() for code in found if code <= -99}
    for at, found in codes.items():
        column = values[:, at]
        if lows[at] in proven - set(found) and not (column[column != lows[at]] < 0).any():
            found.append(lows[at])  # the table's code, as the one value below zero
    return codes


def _is_usual_code(value: float) -> bool:
    return abs(value) >= 1e20 or round(abs(value), 2) in _CODES


def _may_be_code(value: float) -> bool:
    return (value < 0 and value.is_integer()) or (abs(value) > 9 and _is_usual_code(value))


def _codes(column: np.ndarray) -> list[float]:
    """The outermost values that are infinite, or look like codes and lie far from all others."""
    distinct, counts = np.unique(column[np.isfinite(column)], return_counts=True)
    ends = [*zip(distinct[:3], counts[:3], strict=True), *zip(distinct[-3:], counts[-3:], strict=True)]
    outer = {value: n for value, n in ends if _may_be_code(value) and (n > 2 or _is_usual_code(value))}
    rest, found = np.setdiff1d(distinct, list(outer)), np.unique(column[np.isinf(column)]).tolist()
    if len(rest) < 2:
        return found
    for value, count in outer.items():
        gap = np.abs(rest - value).min() / np.ptp(rest)
        if _is_usual_code(value) and (count > 1 or value < 0 or value > 999):
            is_code = gap > 1 or (value <= -99 and rest[0] >= 0 and count > 1)
        else:  # any other negative number must recur among measurements: a set-point has few values
            is_code = value < 0 and count > 2 and len(rest) > 10
            is_code &= gap > 0.25 if rest[0] >= 0 else gap > 1 and value <= -99
        if is_code:
            found.append(value)
    return found


def _split(text: str) -> re.Match[str] | None:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-")
    return _NUMBER.fullmatch(text)


def _marks(digits: str) -> str:
    """The decimal marks under which these digits are a number."""
    return "".join(mark for mark, pattern in _DIGITS.items() if pattern.fullmatch(digits))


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
