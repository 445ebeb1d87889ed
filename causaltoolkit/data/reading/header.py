"""Detection of a file's header and footer: finds the data among titles, units, totals and footnotes."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
import pandas as pd

from causaltoolkit.data.reading.dates import is_clock, is_date
from causaltoolkit.data.reading.layouts import are_stamps
from causaltoolkit.data.reading.limits import check_shape
from causaltoolkit.data.reading.names import time_kind
from causaltoolkit.data.reading.numbers import is_missing, is_number
from causaltoolkit.data.reading.table import Column, RawTable, as_column, is_text
from causaltoolkit.data.reading.wording import counted, quoted
from causaltoolkit.errors import DataError

Row = Sequence[str]
HEAD_ROWS = 300  # the header must lie within these
COLUMNS_SEEN = 60  # are enough to tell a row of data from any other
_HEADER_ROWS = 4  # groups, names, units and the like
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[°%].{0,2}|[a-zA-Zµ]{1,3}[²³23]?/.{1,4}|[mck]m|kg|h?Pa|kWh?|USD|EUR|units?"
)
_PLAIN_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?")
_SUMMARY = re.compile(r"(grand )?totals?|sum(me)?|mean|average|gesamt|insgesamt", re.IGNORECASE)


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
    has_index_name = first - line > 1 and filled[first - 1][0] and not any(filled[first - 1][1:])
    if has_index_name and len(set(names)) < len(names):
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
    group, distinct = "", []
    for name, above in zip_longest(names, other[: len(names)], fillvalue=""):
        group = above or group
        distinct.append(f"{group} {name}" if name and names.count(name) > 1 else name)
    return distinct


def _skipped(count: int) -> list[str]:
    return [f"Skipped {counted(count, 'row')} of titles or units above the data."] if count else []


def trimmed_table(header: Header, cells: Iterable[pd.Series]) -> RawTable:
    columns = [as_column(column) for column in cells]
    table = RawTable(notes=list(header.notes))
    if not columns or not len(columns[0]):
        return table
    check_shape(len(columns[0]), len(header.names))
    if end := _second_header(columns[:COLUMNS_SEEN]):
        is_same = [_text(column[end]) for column in columns[: len(header.names)]] == header.names
        columns = [column[:end] for column in columns]
        if is_same and not any(_footer(columns[:COLUMNS_SEEN])):
            raise DataError(f"The header comes again in data row {end + 1:,}. Keep one table in each file.")
        table.notes.append(f"Read only the first table: another starts in data row {end + 1:,}.")
    footer = _footer(columns[:COLUMNS_SEEN])
    if remarks := [remark[:40] for remark in footer if remark]:
        table.notes.append(f"Skipped {counted(len(remarks), 'row')} below the data: {quoted(remarks, 3)}.")
    for place, column in enumerate(columns):
        column = column[: len(column) - len(footer)]
        if place < len(header.names):
            if header.names[place] or pd.notna(column).any():
                table.add(header.names[place], column)
        elif pd.notna(column).any():
            raise DataError(
                f"Data row {np.argmax(pd.notna(column)) + 1:,} has more cells than the table has columns. "
                "Correct it, and put cells that contain the separator in quotes."
            )
    return table


def _second_header(columns: list[Column]) -> int | None:
    """The first row with distinct words in the columns of numbers, if more numbers follow it."""
    numeric = [column for column in columns if any(is_number(_text(cell)) for cell in column[:3])][-2:]
    if not numeric or not all(map(is_text, numeric)):
        return None
    texts = [pd.Index(column).astype("string").fillna("") for column in numeric]
    for row in np.flatnonzero(texts[-1][:-1].str.contains(r"^\s*[A-Za-z]"))[:HEAD_ROWS].tolist():
        words = {cell for column in texts if is_word(cell := column[row].strip())}
        is_header = len(words) == len(texts) and (len(texts) > 1 or not is_value(_text(columns[0][row])))
        if is_header and len(columns) > 1 and is_number(texts[-1][row + 1].strip()):
            return row
    return None


def _footer(columns: list[Column]) -> list[str]:
    """The first filled cell of each row under the data ("" for an empty row)."""
    holds_words = [np.mean([is_word(_text(cell)) for cell in column[:3]]) > 0.5 for column in columns]
    footer: list[str] = []
    while len(footer) < min(HEAD_ROWS, len(columns[0]) - 1):
        row = [_text(column[-1 - len(footer)]) for column in columns]
        place = next((place for place, cell in enumerate(row) if cell), 0)
        is_remark = not holds_words[place] or not any(row[place + 1 :]) or _SUMMARY.fullmatch(row[place])
        is_code = len(row) > 3 and row[0].startswith("-9") and not any(row[1:])  # the code for missing
        if any(row) and not (is_word(row[place]) and is_remark) and not is_code:
            break
        footer.append(row[place])
    return footer[::-1]


def _text(cell: object) -> str:
    return "" if cell is None or cell != cell else str(cell).strip()
