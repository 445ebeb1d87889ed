"""Decides which of a table's columns are variables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from causaltoolkit.data.reading.calendar import is_calendar_part
from causaltoolkit.data.reading.counters import is_counter
from causaltoolkit.data.reading.dates import holds, is_date
from causaltoolkit.data.reading.names import is_row_number_name
from causaltoolkit.data.reading.numbers import Numbers, decimal_mark, holds_numbers, read_numbers
from causaltoolkit.data.reading.table import Table, is_text, sample, tidy
from causaltoolkit.data.reading.wording import listed
from causaltoolkit.errors import DataError, unknown_name
from causaltoolkit.options import DataOptions


def parse_numbers(table: Table, options: DataOptions) -> dict[str, Numbers]:
    """Turn the text columns that hold numbers into floats, in place."""
    texts = {
        name: column
        for name, column in table.columns.items()
        if is_text(column) and name != options.group and not holds(is_date, column) and holds_numbers(column)
    }
    first_cells = (cell for column in texts.values() for cell in column[:50].tolist())
    usual = table.decimal or decimal_mark(cell for cell in first_cells if isinstance(cell, str))
    parsed = {name: read_numbers(name, texts[name], given=options.decimal, usual=usual) for name in texts}
    table.columns |= {name: numbers.values for name, numbers in parsed.items()}
    return parsed


def requested(tables: Sequence[Table], columns: Sequence[object] | None) -> list[list[str] | None]:
    """For each table, the columns that the user named, bare or with the table's label in front."""
    if columns is None:
        return [None] * len(tables)
    pieces = [str(piece) for piece in ([columns] if isinstance(columns, str) else columns)]
    chosen: list[list[str]] = [[] for _ in tables]
    while pieces:
        # The command line cuts at commas, also at those inside a name.
        for count in range(1, min(len(pieces), 6) + 1):
            found = [_match(table, ",".join(pieces[:count])) for table in tables]
            if any(found):
                break
        else:
            if "," not in pieces[0]:
                raise DataError(
                    unknown_name(
                        "column", pieces[0], dict.fromkeys(name for table in tables for name in table.columns)
                    )
                )
            pieces[:1] = pieces[0].split(",")
            continue
        del pieces[:count]
        for names, name in zip(chosen, found, strict=True):
            if name and name not in names:
                names.append(name)
    return [*chosen]


def choose_variables(table: Table, wanted: list[str] | None, used: list[str]) -> tuple[list[str], list[str]]:
    """The variables, and notes on the columns that are left out. `used` are the time and group columns."""
    if wanted is not None:
        names = [name for name in wanted if name not in used]
        for name in names:
            if isinstance(column := table.columns[name], pd.Index):
                raise DataError(
                    f"Column {name!r} holds text or dates ({listed(sample(column)[:1])}), not numbers. "
                    "Leave it out of columns=, or code it as numbers."
                )
        return names, []
    names, texts, counters = [], [], []
    for name, column in table.columns.items():
        if name in used or name in table.index:
            continue
        if isinstance(column, pd.Index):
            texts.append(name)
        elif is_counter(column) or is_calendar_part(name, column) or _is_row_number(name, column):
            counters.append(name)
        else:
            names.append(name)
    reasons = (("text or dates, not numbers", texts), ("a count of rows or of time", counters))
    return names, [f"Left out {listed(left)}: {reason}." for reason, left in reasons if left]


def _match(table: Table, wanted: str) -> str | None:
    bare = tidy(wanted).removeprefix(f"{table.label}.")
    found = table.match(wanted) or table.match(bare)
    if found is None and "," in bare:  # spaces after the commas may have been lost
        return next((name for name in table.columns if name.replace(", ", ",") == bare), None)
    return found


def _is_row_number(name: str, column: np.ndarray) -> bool:
    return (
        is_row_number_name(name) and bool((np.round(column) == column).all()) and pd.Index(column).is_unique
    )
