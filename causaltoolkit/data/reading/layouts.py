"""Tables that do not have a row for each time step and a column for each variable."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from causaltoolkit.data.limits import check_shape
from causaltoolkit.data.reading.dates import is_date
from causaltoolkit.data.reading.runs import label_columns, repeats
from causaltoolkit.data.reading.table import Table, joined, plain
from causaltoolkit.data.reading.time_column import Time
from causaltoolkit.data.reading.wording import counted, listed, option
from causaltoolkit.errors import DataError

_YEAR = re.compile(r"(?:X|YR?)?(1[5-9]\d\d|2[01]\d\d)(?:\.0| \[YR\d+\])?")
_VALUE_NAMES = ("value", "values", "obs_value", "wert", "valeur", "valor")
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


def refuse_transposed(table: Table) -> None:
    names = _value_columns(table)
    if are_stamps(names):
        reason = f"they are named {listed(names, 3)}"
    elif table.n_rows < _FEWEST_STEPS and len(names) >= 2 * _FEWEST_STEPS:
        reason = f"it has {counted(table.n_rows, 'row')} and {len(names):,} columns"
    else:
        return
    raise DataError(
        f"The table is transposed (wide): time runs across the columns ({reason}). Transpose it so that "
        f"each row is a time step, or pass {option('layout', 'transposed')}; columns= then picks the series."
    )


def transposed(table: Table) -> Table:
    """Each row becomes a variable, named by the first text column that tells the rows apart."""
    steps = _value_columns(table)
    if not steps:
        raise DataError("There is no column of numbers to transpose.")
    stamped = [name for name in steps if _YEAR.fullmatch(name) or is_date(name)]
    steps = stamped if 2 * len(stamped) > len(steps) else steps
    texts = [column for name, column in table.columns.items() if name not in steps]
    telling = next(([column] for column in texts if pd.Index(column).is_unique), texts)
    check_shape(len(steps), table.n_rows)
    turned = Table.of(
        joined(telling) or [""] * table.n_rows, np.column_stack([table.columns[name] for name in steps])
    )
    if steps is stamped:
        turned.add(
            "date",
            pd.Index([f"{found[1]}-01-01" if (found := _YEAR.fullmatch(name)) else name for name in steps]),
        )
    notes = [*table.notes, f"Transposed the table: its {table.n_rows:,} rows are the variables."]
    return replace(turned, label=table.label, sources=table.sources, notes=notes)


def refuse_stacked(table: Table, time: Time, group: str | None) -> None:
    """Explain repeated time stamps, if labels do: as a long table, or as runs that need `group`."""
    keys = _keys(table, time, group)
    if not keys:
        return
    value = _value_column(table, [*time.columns, *keys, group or ""])
    if value is not None:
        raise DataError(
            f"The table is in long layout: each time stamp has several rows, with the series named in "
            f"{listed(keys)} and the numbers in {value!r}. Pivot it so that each variable is a column, "
            f"or pass {option('layout', 'long')}; columns= then picks the series."
        )
    if len(keys) == 1 and group is None:
        raise DataError(
            f"Time stamps repeat, once for each {keys[0]!r}, as in a long or panel table. "
            f"If these are separate runs, pass {option('group', keys[0])}. "
            f"If they are separate variables, pass {option('layout', 'long')}."
        )


def widened(table: Table, time: Time, group: str | None) -> Table:
    """A long table with a column for each label, or for each label and value column."""
    keys = _keys(table, time, group)
    if time.stamps is None or not keys:
        raise DataError(
            'layout="long" needs a time column, and labels that give each series one row per time stamp.'
        )
    used = [*time.columns, *keys, group or ""]
    value = _value_column(table, used)
    values = [value] if value else [name for name in _value_columns(table) if name not in used]
    rows = {time.columns[0]: time.stamps} | ({group: table.columns[group]} if group else {})
    labels = pd.Index(joined([table.columns[key] for key in keys]))
    check_shape(time.stamps.nunique(), labels.nunique() * len(values))
    index = pd.MultiIndex.from_arrays([*rows.values(), labels])
    wide = pd.DataFrame({name: table.columns[name] for name in values}, index=index)[
        time.stamps.notna()
    ].unstack()
    assert isinstance(wide, pd.DataFrame)
    names = [pair[1] if value else pair[::-1] for pair in wide.columns]
    turned = Table.of(names, wide.to_numpy().T)
    for level, name in enumerate(rows):
        turned.add(name, wide.index.get_level_values(level))
    notes = [*table.notes, f"Made a variable of each {listed(keys)} in the long table."]
    return replace(turned, label=table.label, sources=table.sources, notes=notes)


def _keys(table: Table, time: Time, group: str | None) -> list[str]:
    """The fewest label columns that tell apart the rows of one time stamp."""
    if time.stamps is None:
        return []
    labels = label_columns(table, [*time.columns, group or ""])
    texts = [name for name in labels if isinstance(table.columns[name], pd.Index)]
    known = [time.stamps, table.columns[group] if group else None]
    rows_per_stamp = len(time.stamps) / np.count_nonzero(~repeats(*known))
    codes = [
        name for name in labels if name not in texts and len(set(table.columns[name])) <= 2 * rows_per_stamp
    ]
    for keys in [*([name] for name in texts + codes), texts] if rows_per_stamp > 1.2 else []:
        if keys and not (repeats(*known, *(table.columns[key] for key in keys)) & time.stamps.notna()).any():
            return keys
    return []


def _value_column(table: Table, used: list[str]) -> str | None:
    """The one column of a long table that holds the numbers."""
    names = [
        name for name in _value_columns(table) if name not in used and not np.isnan(table.columns[name]).all()
    ]
    return (
        names[0] if len(names) == 1 else next((name for name in names if plain(name) in _VALUE_NAMES), None)
    )


def _value_columns(table: Table) -> list[str]:
    numeric = (name for name, column in table.columns.items() if isinstance(column, np.ndarray))
    return [name for name in numeric if name not in table.index]
