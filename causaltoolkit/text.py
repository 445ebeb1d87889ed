"""Users' names made safe to show, and numbers put into words."""

import re
import unicodedata
from ast import literal_eval
from collections.abc import Sequence

# Control characters, line separators, overrides of the writing direction, and what XML or UTF-8 cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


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


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """The rows of a table as lines, with the columns lined up."""
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    padded = (
        [cell + " " * (full - width(cell)) for cell, full in zip(row, widths, strict=True)] for row in rows
    )
    return ["  ".join(cells).rstrip() for cells in padded]


def link_text(cause: str, effect: str, arrow: str = "→") -> str:
    """``cause → effect``. Between right-to-left names an unpinned arrow would point at the cause."""
    is_right_to_left = any(unicodedata.bidirectional(c) in ("R", "AL") for c in cause + effect)
    pin = "\N{LEFT-TO-RIGHT MARK}" * is_right_to_left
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
