"""Trims the totals, footnotes and empty columns around the data in a file."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from causaltoolkit.data.reading.header import COLUMNS_SEEN, HEAD_ROWS, Header, is_value, is_word
from causaltoolkit.data.reading.limits import check_shape
from causaltoolkit.data.reading.numbers import is_number
from causaltoolkit.data.reading.table import Column, RawTable, as_column, is_text
from causaltoolkit.data.reading.wording import counted, listed
from causaltoolkit.errors import DataError

_SUMMARY = re.compile(r"(grand )?totals?|sum(me)?|mean|average|gesamt|insgesamt", re.IGNORECASE)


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
        table.notes.append(f"Skipped {counted(len(remarks), 'row')} below the data: {listed(remarks, 3)}.")
    for place, column in enumerate(columns):
        column = column[: len(column) - len(footer)]
        name = header.names[place] if place < len(header.names) else None
        if name or (filled := ~pd.isna(column)).any():
            if name is None:
                raise DataError(
                    f"Data row {np.argmax(filled) + 1:,} has more cells than the table has columns. "
                    "Correct it, and put cells that contain the separator in quotes."
                )
            table.add(name, column)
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
