"""Finds the table among the rows of a file: past the titles, under its header, above its footnotes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from causaltoolkit.data.reading.dates import is_clock, is_date
from causaltoolkit.data.reading.layouts import are_stamps
from causaltoolkit.data.reading.names import time_kind
from causaltoolkit.data.reading.numbers import is_missing, is_number
from causaltoolkit.data.reading.table import Table
from causaltoolkit.data.reading.wording import counted, listed
from causaltoolkit.errors import DataError

Row = Sequence[str]
HEAD_ROWS = 300  # the header must lie within these
_COLUMNS_SEEN = 60
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[°%].{0,2}|[a-zA-Zµ]{1,3}[²³23]?/.{1,4}|[mck]m|kg|h?Pa|kWh?|USD|EUR|units?"
)
_SUMMARY = re.compile(r"(grand )?totals?|sum(me)?|mean|average|gesamt|insgesamt", re.IGNORECASE)
_PLAIN_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?")


@dataclass(frozen=True)
class Header:
    """The column names (None if the file has none), and the first row of data."""

    names: list[str] | None
    start: int
    notes: list[str]


def is_value(cell: str) -> bool:
    return bool(_PLAIN_NUMBER.fullmatch(cell)) or is_number(cell) or is_date(cell) or is_clock(cell)


def is_word(cell: str) -> bool:
    return not is_missing(cell) and not is_value(cell)


def count_values(row: Row) -> int:
    return sum(not is_missing(cell) and is_value(cell) for cell in row[:_COLUMNS_SEEN])


def find_header(rows: Sequence[Row]) -> Header:
    filled = [number for number, row in enumerate(rows) if any(row)]
    if not filled:
        raise DataError("The file is empty.")
    places, width = _value_columns([rows[number] for number in filled])

    def cells(number: int) -> list[str]:
        return [rows[number][place] if place < len(rows[number]) else "" for place in places]

    def is_data(number: int) -> bool:
        known = [cell for cell in cells(number) if not is_missing(cell)]
        return bool(known) and is_value(known[0])

    def is_start(place: int) -> bool:
        following = (number for number in filled[place + 1 : place + 3] if any(map(is_word, cells(number))))
        return (
            is_data(filled[place]) and len(rows[filled[place]]) > width / 2 and all(map(is_data, following))
        )

    first = next(filter(is_start, range(len(filled))), None)
    if first is None:
        raise DataError(
            "The file has no rows of numbers. It needs a column for each variable, a row for each step."
        )
    above = [number for number in filled[:first][-4:] if 2 * sum(map(bool, cells(number))) >= len(places)]
    above = [number for number in above if sum(map(bool, rows[number])) > 1 or len(places) == 1]
    if are_stamps(cells(filled[first])) or (not above and _names_by_number(cells(filled[first]))):
        above, first = [filled[first]], first + 1
    start = filled[first] if first < len(filled) else len(rows)
    if not above:
        return Header(None, start, [*_skipped(first), "The file has no header: its columns are x0, x1, ..."])

    line = max(above, key=lambda number: (*_merit(rows[number], width), number))
    # Rows under the header that hold mostly values are data, even if a word has strayed into them.
    start = next((n for n in filled if line < n < start and 2 * count_values(cells(n)) >= len(places)), start)
    names = list(rows[line])
    for other in sorted(set(filled[:first][-4:]) - {line}, key=lambda number: abs(number - line)):
        if other < start and abs(other - line) == 1:
            names = _told_apart(names, rows[other])
    return Header(names, start, _skipped(sum(number < start for number in filled) - 1))


def cut_footer(table: Table) -> None:
    """Drop the totals, footnotes and empty rows under the data."""
    tails = [column[-HEAD_ROWS:] for column in list(table.columns.values())[:_COLUMNS_SEEN]]
    if not table.n_rows:
        return
    starts_with_word = [is_word(_text(column[0])) for column in list(table.columns.values())[:_COLUMNS_SEEN]]
    footer, remarks = 0, []
    while footer < len(tails[0]) - 1:
        row = [_text(tail[-1 - footer]) for tail in tails]
        place = next((place for place, cell in enumerate(row) if cell), None)
        if place is not None:
            stray = not starts_with_word[place] or not any(row[place + 1 :]) or _SUMMARY.fullmatch(row[place])
            if not (is_word(row[place]) and stray):
                break
            remarks.append(row[place][:40])
        footer += 1
    if footer:
        table.columns = {name: column[:-footer] for name, column in table.columns.items()}
    if remarks:
        table.notes.append(
            f"Skipped {counted(len(remarks), 'row')} below the data: {listed(remarks[::-1], 2)}."
        )


def _text(cell: object) -> str:
    return "" if cell is None or cell != cell else str(cell).strip()


def _value_columns(rows: list[Row]) -> tuple[list[int], int]:
    """The columns that hold numbers or dates in typical rows of data, and the length of such rows."""
    spread = rows[:: -max(1, len(rows) // 20)]
    counts = [count_values(row) for row in spread]
    typical = [row for row, count in zip(spread, counts, strict=True) if 2 * count > max(counts)]
    width = min(map(len, typical), default=0)
    columns = enumerate(zip(*(row[:_COLUMNS_SEEN] for row in typical), strict=False))
    return [place for place, cells in columns if count_values(cells) > sum(map(is_word, cells))], width


def _names_by_number(cells: list[str]) -> bool:
    """Whether a first row that starts with a value is a header all the same, as pandas' 0, 1, 2 is."""
    named = [cell for cell in cells if cell]
    counts_up = any(named == [str(number + base) for number in range(len(named))] for base in (0, 1))
    return any(map(is_word, named)) or (counts_up and len(named) > 1)


def _merit(row: Row, width: int) -> tuple[bool, int, bool]:
    """Names are distinct and span the table, unlike titles, units and the names of groups of columns."""
    distinct = {
        cell for cell in row if cell and not _UNIT.fullmatch(cell) and not _PLAIN_NUMBER.fullmatch(cell)
    }
    return width - 1 <= len(row) <= width + 1, len(distinct), any(map(time_kind, row[:_COLUMNS_SEEN]))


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
