"""Tables in which time runs across the columns: wholly, or as the months of each row's year."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from causaltoolkit.data.reading.calendar import as_numbers, whole_within
from causaltoolkit.data.reading.dates import is_date, month_number, stamps_of
from causaltoolkit.data.reading.limits import check_shape
from causaltoolkit.data.reading.table import RawTable, is_text, joined, varies
from causaltoolkit.data.reading.wording import counted, listed, option
from causaltoolkit.errors import DataError

_YEAR = re.compile(r"(?:X|YR?)?(1[5-9]\d\d|2[01]\d\d)(?:\.0| \[YR\d+\])?")
_FEWEST_STEPS = 10


def are_stamps(names: Sequence[str]) -> bool:
    """Whether a row of cells is a run of dates or of years, as heads a transposed table."""
    cells = [name for name in names if name]
    if len(cells) < 5:
        return False
    years = [int(found[1]) for found in map(_YEAR.fullmatch, cells) if found]
    if len(years) >= 0.8 * len(cells):
        return bool(np.median(np.diff(years)) in (1, -1, 5, 10) and len(set(np.sign(np.diff(years)))) == 1)
    return is_date(cells[len(cells) // 2]) and sum(map(is_date, cells)) >= 0.8 * len(cells)


def refuse_transposed(table: RawTable) -> None:
    if are_stamps(names := table.numeric):
        reason = f"they are named {listed(names, 3)}"
    elif table.n_rows < _FEWEST_STEPS and len(names) >= 2 * _FEWEST_STEPS:
        reason = f"it has {counted(table.n_rows, 'row')} and {len(names):,} columns"
    else:
        return
    raise DataError(
        f"The table is transposed (wide): time runs across the columns ({reason}). Transpose it so that "
        f"each row is a time step, or pass {option('layout', 'transposed')}; columns= then picks the series."
    )


def transposed(table: RawTable) -> RawTable:
    """Each row becomes a variable, named by the first text column that tells the rows apart."""
    if not (steps := table.numeric):
        raise DataError("There is no column of numbers to transpose.")
    stamped = [name for name in steps if _YEAR.fullmatch(name) or is_date(name)]
    steps = stamped if 2 * len(stamped) > len(steps) else steps
    texts = [
        table.columns[name] for name in sorted(table.columns.keys() - steps, key=list(table.columns).index)
    ]
    names = joined(next(([column] for column in texts if pd.Index(column).is_unique), texts))
    check_shape(len(steps), table.n_rows)
    turned = RawTable.of(
        names or [""] * table.n_rows, np.column_stack([table.columns[name] for name in steps])
    )
    if steps is stamped:
        turned.add("date", pd.Index([f"{y[1]}-01-01" if (y := _YEAR.fullmatch(s)) else s for s in steps]))
    note = f"Transposed the table: its {table.n_rows:,} rows are the variables."
    return turned.replacing(table, [*table.notes, *table.notes_on(steps), note])


def unfolded(table: RawTable) -> RawTable:
    """One series from a row for each year and a column for each month or quarter. Other tables stay."""
    columns = table.columns.items()
    years = (n for n, c in columns if isinstance(c, np.ndarray) and whole_within(c, 1500, 2200))
    if not 4 < len(columns) < 25 or (year := next(years, None)) is None:
        return table
    rest = [name for name in table.numeric if name != year]
    periods = [name for name in rest if month_number(name)] or [
        n for n in rest if re.fullmatch(r"[QT][1-4]", n)
    ]
    if not periods and len(rest) in (12, 13) and (np.abs(np.diff(table.columns[year])) == 1).all():
        is_bare = year in table.unnamed and table.sources and table.unnamed.issuperset(rest)
        numbered = all(re.fullmatch(rf"M?0?{n}", name) for n, name in enumerate(rest[:12], start=1))
        periods = rest[:12] if is_bare or numbered else []  # a 13th is the annual mean
    places = np.arange(1, 13) if table.unnamed.issuperset(periods) else as_numbers(pd.Index(periods))
    if len(periods) not in (4, 12) or set(places) != set(range(1, len(periods) + 1)):
        return table
    months = np.tile((places - 1) * 12 // len(periods) + 1, table.n_rows)
    labels = {
        name: column.repeat(len(periods)) for name, column in columns if is_text(column) and varies(column)
    }
    turned = RawTable.of(labels, labels.values())
    turned.add("date", stamps_of(np.repeat(table.columns[year], len(periods)), months))
    turned.add(table.label, np.column_stack([table.columns[name] for name in periods]).ravel())
    note = f"Read the table of years by {'months' if len(periods) == 12 else 'quarters'} as one series."
    return turned.replacing(table, [*table.notes, *table.notes_on(periods), note])
