"""Text for users: notes, names made safe to show, and numbers put into words."""

from __future__ import annotations

import re
import unicodedata
from ast import literal_eval
from collections.abc import Iterable, Sequence
from math import floor, log10

# Control characters, line separators, overrides of the writing direction, and what XML or UTF-8 cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
SECONDS = {
    "year": 31_557_600,
    "quarter": 7_889_400,
    "month": 2_629_800,
    "week": 604_800,
    "day": 86_400,
    "hour": 3600,
    "minute": 60,
    "second": 1,
}
MOST_UNITS = 400  # a count of days, say, that is still easy to picture


class Note(str):
    """A sentence that knows what it is about, so that no code has to search or compare its words.

    Attributes
    ----------
    kind
        A short name for what happened, such as ``"set aside"``. Notes of one kind can stand for one another.
    columns
        The names of the variables that it concerns.
    times
        The moments that it concerns, as users would write them.
    """

    kind: str
    columns: tuple[str, ...]
    times: tuple[str, ...]

    def __new__(
        cls, text: str, kind: str = "", columns: Iterable[str] = (), times: Iterable[str] = ()
    ) -> Note:
        note = super().__new__(cls, text)
        note.kind, note.columns, note.times = kind, tuple(columns), tuple(times)
        return note


def plain(text: object) -> str:
    r"""`text` with each character that would act on a terminal or break a file spelt out, as in ``\x1b``."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def spreadsheet_text(text: object) -> str:
    """`text` as a CSV cell that no spreadsheet takes for a formula."""
    cell = plain(text)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def width(text: str) -> int:
    """The cells that `text` takes on a terminal: two for a wide character, none for an accent."""
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text if not unicodedata.combining(c))


def aligned(rows: Sequence[Sequence[str]], separator: str = "  ") -> list[str]:
    """The rows of a table as lines, with the columns lined up."""
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = [cell + " " * (full - width(cell)) for cell, full in zip(row, widths, strict=True)]
        lines.append(separator.join(cells).rstrip())
    return lines


def link_text(cause: str, effect: str, arrow: str = "→") -> str:
    """``cause → effect``. Between right-to-left names an unpinned arrow would point at the cause."""
    is_right_to_left = any(unicodedata.bidirectional(c) in ("R", "AL") for c in cause + effect)
    pin = "\N{LEFT-TO-RIGHT MARK}" if is_right_to_left else ""
    return plain(f"{pin}{cause}{pin} {arrow} {effect}{pin}")


def number_or_text(text: str) -> object:
    """The Python literal that `text` spells, or else `text` itself."""
    try:
        return literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[str], most: int = 6) -> str:
    """``a, b and c``, or ``a, b and 7 others`` past `most` items."""
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} others"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def p_text(p_value: float) -> str:
    """A p-value to the precision that matters: 0.031, 0.0003, 2e-17."""
    if p_value < 1e-300:
        return "< 1e-300"
    return f"{p_value:.2g}" if p_value >= 1e-3 else f"{p_value:.1g}"


def p_phrase(p_value: float) -> str:
    text = p_text(p_value)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def probability_text(probability: float) -> str:
    """Two decimals, but never a rounded claim of certainty."""
    return "> 0.99" if probability >= 0.995 else f"{probability:.2f}"


def percent(share: float) -> str:
    return "< 1%" if 0 < share < 0.005 else f"{share:.0%}"


def duration(seconds: float, step: float | None = None) -> str:
    """A length of time in the largest unit that it fills evenly, or else to two digits.

    Months and years are average ones. Quarters and weeks are kept for data with such a `step`: seven trading
    days are no week.

    Examples
    --------
    >>> duration(172_800), duration(5400), duration(0.012), duration(10_940)
    ('2 days', '90 minutes', '12 ms', '3 hours')
    >>> duration(3 * SECONDS["month"]), duration(3 * SECONDS["month"], step=3 * SECONDS["month"])
    ('3 months', '1 quarter')
    """
    units = {
        unit: length for unit, length in SECONDS.items() if unit not in ("quarter", "week") or length == step
    }
    for unit, length in units.items():
        count = round(seconds / length)
        if 0 < count < MOST_UNITS and abs(seconds / length - count) < 1e-9 * count:
            return counted(count, unit)
    for unit, length in units.items():
        if (size := float(f"{seconds / length:.2g}")) >= 1:
            return f"{size:,g} {unit}{'' if size == 1 else 's'}"
    return f"{1000 * seconds:.3g} ms"


def number_text(number: float, sign: str = "") -> str:
    """To three digits, without a power of ten unless it is very large or small.

    Examples
    --------
    >>> number_text(20_000.0), number_text(0.0005), number_text(34.567, "+")
    ('20,000', '0.0005', '+34.6')
    """
    return f"{float(f'{number:.3g}'):{sign},.12g}"


def with_interval(estimate: float, low: float, high: float) -> tuple[str, str, str]:
    """The three numbers, rounded alike so that the interval spans 3 to 30 of the last digit.

    Examples
    --------
    >>> with_interval(0.8123, 0.6049, 1.0197), with_interval(-12345.6, -13000.1, -11691.1)
    (('0.8', '0.6', '1.0'), ('-12,300', '-13,000', '-11,700'))
    """
    size = max(abs(estimate), abs(low), abs(high)) or 1.0
    decimals = -floor(log10(max(high - low, size / 1000) / 3))
    if not -9 <= decimals <= 7:
        return f"{estimate:.3g}", f"{low:.3g}", f"{high:.3g}"
    a, b, c = (f"{round(number, decimals) + 0.0:,.{max(decimals, 0)}f}" for number in (estimate, low, high))
    return a, b, c
