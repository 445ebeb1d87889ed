"""Selection of variables: the columns that the user named, or all that hold measurements."""

from collections.abc import Container, Sequence

import numpy as np
import pandas as pd

from causaltoolkit.data.reading.calendar import is_calendar_part
from causaltoolkit.data.reading.dates import is_date
from causaltoolkit.data.reading.names import ROW_NUMBERS, time_kind
from causaltoolkit.data.reading.numbers import decimal_mark, holds_numbers, read_numbers
from causaltoolkit.data.reading.table import RawTable, holds, is_text, tidy
from causaltoolkit.data.reading.time_column import is_coded_time
from causaltoolkit.data.reading.wording import quoted
from causaltoolkit.errors import DataError, unknown_name
from causaltoolkit.options import DataOptions


def parse_numbers(table: RawTable, options: DataOptions) -> None:
    """Turn the text columns that hold numbers into floats, in place."""
    texts = {
        name: column
        for name, column in table.columns.items()
        if is_text(column) and name != options.group and not holds(is_date, column) and holds_numbers(column)
    }
    first_cells = (cell for column in texts.values() for cell in column[:50].tolist())
    usual = table.decimal or decimal_mark(cell for cell in first_cells if isinstance(cell, str))
    for name in texts:
        read_numbers(table, name, given=options.decimal, usual=usual)


def requested(tables: Sequence[RawTable], columns: Sequence[object] | None) -> list[list[str] | None]:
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
                known = dict.fromkeys(name for table in tables for name in table.columns)
                raise DataError(unknown_name("column", pieces[0], known))
            pieces[:1] = pieces[0].split(",")
            continue
        del pieces[:count]
        for names, more in zip(chosen, found, strict=True):
            names += [name for name in more if name not in names]
    return [*chosen]


def choose_variables(
    table: RawTable, wanted: list[str] | None, used: list[str], categories: Container[str]
) -> tuple[list[str], list[str]]:
    """The variables, and notes on the columns that are left out. `used` are the time and group columns."""
    names, texts, counters = list[str](), list[str](), list[str]()
    for name in [name for name in table.columns if name not in table.index] if wanted is None else wanted:
        if name in used:
            continue
        if isinstance(column := table.columns[name], pd.Index):
            (names if name in categories else texts).append(name)
        else:
            is_count = wanted is None and (table.is_counter(name) or _is_named_count(name, column))
            (counters if is_count else names).append(name)
    if wanted and texts:
        raise DataError(
            f"Column {texts[0]!r} holds text or dates, not numbers or a few categories. "
            "Leave it out of columns=, or code it as numbers."
        )
    reasons = (("text or dates, not numbers", texts), ("a count of rows or of time", counters))
    return names, [f"Left out {quoted(left)}: {reason}." for reason, left in reasons if left]


def _match(table: RawTable, wanted: str) -> list[str]:
    """The column, if need be without the spaces after its commas, or else the indicators of that name."""
    bare = tidy(wanted).removeprefix(f"{table.label}.")
    if found := table.match(wanted) or table.match(bare):
        return [found]
    return [name for name in table.columns if bare in (name.replace(", ", ","), name.partition("=")[0])]


def _is_named_count(name: str, column: np.ndarray) -> bool:
    if name.casefold() in ROW_NUMBERS and (np.round(column) == column).all() and pd.Index(column).is_unique:
        return True
    return bool(time_kind(name)) and (is_calendar_part(name, column) or is_coded_time(name, column))
