"""One Table to one Recording: which columns are the time, the runs and the variables."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from causaltoolkit.data.reading import layouts
from causaltoolkit.data.reading.numbers import Numbers, blank_non_values
from causaltoolkit.data.reading.order import in_order
from causaltoolkit.data.reading.recording import Recording
from causaltoolkit.data.reading.runs import find_group, merge_group, run_labels
from causaltoolkit.data.reading.table import Table
from causaltoolkit.data.reading.time_column import Time, find_time
from causaltoolkit.data.reading.variables import choose_variables, parse_numbers
from causaltoolkit.data.reading.wording import counted, listed
from causaltoolkit.errors import DataError
from causaltoolkit.options import DataOptions


@dataclass(frozen=True)
class Input:
    """A table in the usual layout, with its numbers parsed."""

    table: Table
    parsed: dict[str, Numbers]
    options: DataOptions


def in_usual_layout(table: Table, options: DataOptions) -> Input:
    if table.n_rows == 0:
        raise DataError("The data are empty: there are no rows.")
    if options.group not in (None, "none"):
        options = replace(options, group=merge_group(table, table.require_all(options.group)))
    parsed = parse_numbers(table, options)
    if options.layout is None:
        layouts.refuse_transposed(table)
        return Input(table, parsed, options)
    _report(parsed, list(parsed), table.notes)
    if options.layout == "transposed":
        table = layouts.transposed(table)
    else:
        group = _given_group(table, options)
        time = find_time(table, options, group)
        table.notes += time.notes
        table = layouts.widened(table, time, group)
        options = replace(options, time=time.columns[0], date_format=None)
    return Input(table, {}, options)


def record(given: Input, wanted: list[str] | None, *, is_alone: bool) -> Recording:
    """The `wanted` columns, or all variables. An input that `is_alone` needs more than one."""
    table, options = given.table, given.options
    group = _given_group(table, options)
    time = _time(table, options, group, wanted)
    if options.group is None and table.runs is None:
        group = merge_group(table, find_group(table, time.stamps, [*time.columns, *(wanted or ())]))
    names, left_out = choose_variables(table, wanted, [*time.columns, group or ""])
    if is_alone and len(names) == 1 and options.group is None and group is not None:
        layouts.refuse_stacked(table, time, None)
    if not names:
        raise DataError(f"There is no column of numbers to analyse among {listed(table.columns)}.")
    if twins := [name for name in (*time.columns, *names) if name in table.repeated]:
        raise DataError(f"Two columns are named {twins[0]!r}. Rename or remove one.")

    notes = [*table.notes, *time.notes, *left_out]
    if shown := [name for name in time.columns if name not in table.index]:
        notes.append(f"Took {listed(shown)} as the time, not as a variable.")
    _report(given.parsed, [*time.columns, *names], notes)
    values = np.array([table.columns[name] for name in names]).T
    notes += blank_non_values(values, names)
    runs, labels = np.zeros(table.n_rows, dtype=int), None
    if group is not None:
        runs, labels = pd.factorize(run_labels(group, table.columns[group]))
        notes.append(f"Took each {group!r} as a separate run: {counted(len(labels), 'run')}.")
    elif table.runs is not None:
        runs, labels = table.runs, pd.RangeIndex(table.runs[-1] + 1)
    recording = Recording(np.ascontiguousarray(values), names, time.stamps, runs, labels, tuple(notes))
    return in_order(recording, table, time, group, use_times=options.time != "none")


def _given_group(table: Table, options: DataOptions) -> str | None:
    return None if options.group in (None, "none") else table.require(options.group)


def _time(table: Table, options: DataOptions, group: str | None, wanted: list[str] | None) -> Time:
    if options.time != "none":
        return find_time(table, options, group)
    try:
        found = find_time(table, options, group)
    except DataError:
        return Time()  # dates that cannot be read are text, and so no variable either
    return Time() if set(found.columns) & set(wanted or ()) else found


def _report(parsed: dict[str, Numbers], names: list[str], notes: list[str]) -> None:
    for numbers in (parsed[name] for name in names if name in parsed):
        if numbers.problem:
            raise DataError(numbers.problem)
        notes += numbers.notes
