"""The cells under a file's header to a Table, without the totals, footnotes and empty columns around them."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from causaltoolkit.data.limits import check_shape
from causaltoolkit.data.reading.header import COLUMNS_SEEN, HEAD_ROWS, Header, is_word
from causaltoolkit.data.reading.table import Column, Table, as_column, is_text
from causaltoolkit.data.reading.wording import counted, listed
from causaltoolkit.errors import DataError

_SUMMARY = re.compile(r"(grand )?totals?|sum(me)?|mean|average|gesamt|insgesamt", re.IGNORECASE)


def trimmed_table(header: Header, cells: Iterable[pd.Series]) -> Table:
    columns = [as_column(column) for column in cells]
    table = Table(notes=list(header.notes))
    if not columns or not len(columns[0]):
        return table
    check_shape(len(columns[0]), len(header.names))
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
    _refuse_second_header(table)
    return table


def _refuse_second_header(table: Table) -> None:
    named = [(name, column) for name, column in table.columns.items() if name not in table.unnamed][:2]
    if len(named) == 2 and all(is_text(column) for _, column in named):
        again = np.logical_and(*(pd.Index(column).isin([name]) for name, column in named))
        if again.any():
            raise DataError(
                f"The header comes again in data row {np.argmax(again) + 1:,}, where another table seems to "
                "start. Keep one table in each file."
            )


def _footer(columns: list[Column]) -> list[str]:
    """The first filled cell of each row under the data ("" for an empty row)."""
    holds_words = [np.mean([is_word(_text(cell)) for cell in column[:3]]) > 0.5 for column in columns]
    footer: list[str] = []
    while len(footer) < min(HEAD_ROWS, len(columns[0]) - 1):
        row = [_text(column[-1 - len(footer)]) for column in columns]
        place = next((place for place, cell in enumerate(row) if cell), 0)
        is_remark = not holds_words[place] or not any(row[place + 1 :]) or _SUMMARY.fullmatch(row[place])
        if any(row) and not (is_word(row[place]) and is_remark):
            break
        footer.append(row[place])
    return footer[::-1]


def _text(cell: object) -> str:
    return "" if cell is None or cell != cell else str(cell).strip()
