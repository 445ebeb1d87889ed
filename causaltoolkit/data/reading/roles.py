"""The roles of a table's columns: the time index, the panel identifier and the variables."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from causaltoolkit.data.reading import categories, layouts
from causaltoolkit.data.reading.names import is_plainly_time
from causaltoolkit.data.reading.numbers import blank_non_values
from causaltoolkit.data.reading.order import in_order
from causaltoolkit.data.reading.runs import find_group, merge_group, run_labels
from causaltoolkit.data.reading.steps import Recording
from causaltoolkit.data.reading.table import RawTable, is_text
from causaltoolkit.data.reading.time_column import Time, find_time, label_order
from causaltoolkit.data.reading.variables import choose_variables, parse_numbers
from causaltoolkit.data.reading.wording import counted, quoted
from causaltoolkit.errors import DataError
from causaltoolkit.options import ROW_ORDERS, DataOptions


@dataclass(frozen=True)
class Roles:
    """A table's time and group, the columns that the user wants, and those that hold categories."""

    table: RawTable
    time: Time
    group: str | None
    wanted: list[str] | None
    categories: list[str]
    row_order: str | None


def in_usual_layout(table: RawTable, options: DataOptions) -> tuple[RawTable, DataOptions]:
    """The table with its numbers parsed and a column for each variable, and the options that now fit it."""
    if table.n_rows == 0:
        raise DataError("The data are empty: there are no rows.")
    if options.group not in (None, "none"):
        options = replace(options, group=merge_group(table, table.require_all(options.group)))
    parse_numbers(table, options)
    if options.layout != "transposed" and options.time is None and options.columns is None:
        table = layouts.unfolded(table)
    if options.layout is None:
        layouts.refuse_transposed(table)
    elif options.layout == "long":
        group = _given_group(table, options)
        time = find_time(table, options, group)
        table = layouts.widened(table, time, group, by_rounds=options.resample is None)
        options = replace(options, time=time.columns[0], date_format=None)
    elif table.runs is None:  # a 3-D array has been turned already
        table = layouts.transposed(table)
    return table, options


def find_roles(table: RawTable, options: DataOptions, wanted: list[str] | None, *, is_alone: bool) -> Roles:
    group, row_order = _given_group(table, options), options.time if options.time in ROW_ORDERS else None
    try:
        time = find_time(table, options, group, is_alone=is_alone)
    except DataError:
        if row_order is None:
            raise
        time = Time()  # dates that cannot be read still show their order
        if row_order == "none" and any(is_text(c) and label_order(c) < 0 for c in table.columns.values()):
            row_order = "newest-first"
    if row_order and set(time.columns) & set(wanted or ()):
        time = Time()
    if options.group is None and table.runs is None:
        group = merge_group(table, find_group(table, time.stamps, [*time.columns, *(wanted or ())]))
    if options.layout is None and options.columns is None:
        layouts.refuse_log(table, time, group)
    found = categories.find(table, wanted, time, group)
    is_guessed = is_alone and options.group is None and group is not None
    if is_guessed and len(choose_variables(table, wanted, [*time.columns, group or ""], found)[0]) == 1:
        layouts.refuse_stacked(table, time, None)
    return Roles(table, time, group, wanted, found, str(row_order) if row_order else None)


def record(roles: Roles, levels: dict[str, list[str]], options: DataOptions) -> Recording:
    """The wanted columns, or all variables. Those with `levels` become indicators."""
    table, time, group = roles.table, roles.time, roles.group
    names, left_out = choose_variables(table, roles.wanted, [*time.columns, group or ""], levels)
    if not names:
        raise DataError(f"There is no column of numbers to analyse among {quoted(table.columns)}.")
    if twins := [name for name in (*time.columns, *names) if name in table.repeated]:
        raise DataError(f"Two columns are named {twins[0]!r}. Rename or remove one.")
    notes = [*table.notes, *time.notes, *left_out]
    doubtful = [name for name in table.numeric if name in time.columns and not is_plainly_time(name)]
    if doubtful and options.time in (None, *ROW_ORDERS):
        notes.append(f"Took {quoted(doubtful)} as the time, not as a variable.")
    notes += table.notes_on([*time.columns, *names])
    columns = categories.as_indicators({name: table.columns[name] for name in names}, levels, notes)
    values = np.stack(list(columns.values()), axis=1)
    indicators = {name for name in columns if not isinstance(table.columns.get(name), np.ndarray)}
    notes += blank_non_values(values, list(columns), options.missing, indicators)
    runs, labels = np.zeros(table.n_rows, dtype=int), None
    if group is not None:
        runs, labels = pd.factorize(run_labels(group, table.columns[group]))
        if options.group is None:
            notes.append(f"Took each {group!r} as a separate run: {counted(len(labels), 'run')}.")
    elif table.runs is not None:
        runs, labels = table.runs, pd.RangeIndex(table.runs[-1] + 1)
    first_cells = [str(table.columns[name][0]) for name in time.columns if is_text(table.columns[name])]
    words = " ".join([*time.columns, *first_cells])
    recording = Recording(values, list(columns), time.stamps, runs, labels, tuple(notes), words)
    return in_order(recording, table, time, group, roles.row_order)


def _given_group(table: RawTable, options: DataOptions) -> str | None:
    return None if options.group in (None, "none") else table.require(options.group)
