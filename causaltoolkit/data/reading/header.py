"""Finds the table among the rows of a file: past the titles, under its header, above its footnotes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from causaltoolkit.data.reading.dates import is_clock, is_date
from causaltoolkit.data.reading.layouts import are_stamps
from causaltoolkit.data.reading.names import time_kind
from causaltoolkit.data.reading.numbers import is_missing, is_number
from causaltoolkit.data.reading.wording import counted
from causaltoolkit.errors import DataError

Row = Sequence[str]
HEAD_ROWS = 300  # the header must lie within these
COLUMNS_SEEN = 60  # are enough to tell a row of data from any other
_HEADER_ROWS = 4  # groups, names, units and the like
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[°%].{0,2}|[a-zA-Zµ]{1,3}[²³23]?/.{1,4}|[mck]m|kg|h?Pa|kWh?|USD|EUR|units?"
)
_PLAIN_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?")


@dataclass(frozen=True)
class Header:
    """The column names ("" where there is none), and the first row of data."""

    names: list[str]
    start: int
    notes: list[str]

    @classmethod
    def absent(cls, width: int, start: int, notes: list[str]) -> "Header":
        return cls([""] * width, start, [*notes, "The file has no header: its columns are x0, x1, ..."])


def is_value(cell: str) -> bool:
    return bool(_PLAIN_NUMBER.fullmatch(cell)) or is_number(cell) or is_date(cell) or is_clock(cell)


def is_word(cell: str) -> bool:
    return not is_missing(cell) and not is_value(cell)


def count_values(row: Row) -> int:
    return sum(not is_missing(cell) and is_value(cell) for cell in row[:COLUMNS_SEEN])


def find_header(rows: Sequence[Row]) -> Header:
    numbers = [number for number, row in enumerate(rows) if any(row)]
    if not numbers:
        raise DataError("The file is empty.")
    filled = [rows[number] for number in numbers]
    places, width = _value_columns(filled)

    def cells(at: int) -> list[str]:
        """The cells of a filled row that, in a row of data, are numbers or dates."""
        return [filled[at][place] if place < len(filled[at]) else "" for place in places]

    def starts_data(at: int) -> bool:
        known = [[cell for cell in cells(n) if not is_missing(cell)] for n in range(at, len(filled))[:3]]
        is_wide = len(filled[at]) > width / 2
        return is_wide and bool(known[0]) and all(is_value(row[0]) for row in known if row)

    def could_be_header(at: int) -> bool:
        is_wide = sum(map(bool, filled[at])) >= min(2, len(places))
        return is_wide and 2 * sum(map(bool, cells(at))) >= len(places)

    first = next(filter(starts_data, range(len(filled))), None)
    if first is None:
        raise DataError("The file has no rows of numbers. It needs a column for each variable.")
    above = list(filter(could_be_header, range(first)[-_HEADER_ROWS:]))
    if are_stamps(cells(first)) or (not above and _names_by_number(cells(first))):
        above, first = [first], first + 1
    if not above:
        return Header.absent(len(filled[first]), numbers[first], _skipped(first))

    line = max(above, key=lambda at: (*_merit(filled[at], width), at))
    names = list(filled[line])
    # Rows of values under the header are data even with a stray word, unless it stands above dates.
    if not (is_date(filled[first][0]) or time_kind(names[0])):
        rest = (at for at in range(line + 1, first) if not filled[at][0].endswith(":"))
        first = next((at for at in rest if 2 * count_values(cells(at)) >= len(places)), first)
    near = [at for at in range(first)[-_HEADER_ROWS:] if numbers[at] - numbers[line] == at - line]
    if (
        first - line > 1
        and filled[first - 1][0]
        and not any(filled[first - 1][1:])
        and len(set(names)) < len(names)
    ):
        # As pandas writes them: a row for each level of the names, and then the name of the index.
        levels = [filled[at] for at in near[:-1] if len(set(filled[at][1:])) > 1]
        names = [" ".join(cells) for cells in zip(*levels, strict=False)]
        names[:1] = filled[first - 1][:1]
    for other in sorted(near, key=lambda at: (abs(at - line), -at))[1:]:
        names = _told_apart(names, filled[other]) if sum(map(bool, filled[other])) > 1 else names
    return Header(names, [*numbers, len(rows)][first], _skipped(first - 1))


def _value_columns(rows: list[Row]) -> tuple[list[int], int]:
    """The columns that hold numbers or dates in typical rows of data, and the length of such rows."""
    spread = rows[:: -max(1, len(rows) // 20)]
    counts = [count_values(row) for row in spread]
    typical = [row for row, count in zip(spread, counts, strict=True) if 2 * count > max(counts)]
    width = min(map(len, typical), default=0)
    columns = enumerate(zip(*(row[:COLUMNS_SEEN] for row in typical), strict=False))
    return [place for place, cells in columns if count_values(cells) > sum(map(is_word, cells))], width


def _names_by_number(cells: list[str]) -> bool:
    """Whether a first row that starts with a value is a header all the same, as pandas' 0, 1, 2 is."""
    named = [cell for cell in cells if cell]
    counts_up = any(named == [str(number + base) for number in range(len(named))] for base in (0, 1))
    return any(map(is_word, named)) or (counts_up and len(named) > 1)


def _merit(row: Row, width: int) -> tuple[bool, int, bool]:
    """Names are distinct and span the table, unlike titles, units and the names of groups of columns."""
    distinct = {c for c in row if c and not _UNIT.fullmatch(c) and not _PLAIN_NUMBER.fullmatch(c)}
    return width - 1 <= len(row) <= width + 1, len(distinct), any(map(time_kind, row[:COLUMNS_SEEN]))


def _told_apart(names: list[str], other: Row) -> list[str]:
    """Where names repeat, put the header's other row in front. A merged cell fills its first place only."""
    if len(set(filter(None, names))) == sum(map(bool, names)):
        return names
    groups = [""]
    for place in range(len(names)):
        groups.append(other[place] if place < len(other) and other[place] else groups[-1])
    return [
        f"{group} {name}" if name and names.count(name) > 1 else name
        for group, name in zip(groups[1:], names, strict=True)
    ]


def _skipped(count: int) -> list[str]:
    return [f"Skipped {counted(count, 'row')} of titles or units above the data."] if count else []
