"""One Table to one Recording: its variables as floats, with the rows in order of run and time."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from causaltoolkit.data.reading import layouts
from causaltoolkit.data.reading.calendar import is_calendar_part
from causaltoolkit.data.reading.numbers import Numbers, blank_non_values
from causaltoolkit.data.reading.runs import find_group, in_repeated_hour, repeats, restarts, run_labels
from causaltoolkit.data.reading.table import Table
from causaltoolkit.data.reading.time_column import Time, find_time
from causaltoolkit.data.reading.variables import choose_variables, parse_numbers
from causaltoolkit.data.reading.wording import EACH_ROW_A_STEP, counted, listed, moment
from causaltoolkit.errors import DataError
from causaltoolkit.options import DataOptions


@dataclass(frozen=True)
class Recording:
    """Like a TimeSeries, but time is not yet counted in steps. `runs` indexes `run_labels`."""

    values: np.ndarray
    names: list[str]
    times: pd.Index | None
    runs: np.ndarray
    run_labels: pd.Index | None = None
    notes: tuple[str, ...] = ()

    def take(self, rows: np.ndarray, *notes: str) -> "Recording":
        times = None if self.times is None else self.times[rows]
        return replace(
            self, values=self.values[rows], times=times, runs=self.runs[rows], notes=self.notes + notes
        )

    def to_frame(self) -> pd.DataFrame:
        index = None if self.times is None else self.times.rename("time")
        if self.run_labels is not None:
            within = pd.Series(self.runs).groupby(self.runs).cumcount() if index is None else index
            index = pd.MultiIndex.from_arrays([self.run_labels[self.runs], within], names=["run", "time"])
        return pd.DataFrame(self.values, index=index, columns=self.names)


@dataclass(frozen=True)
class Input:
    """A table in the usual layout, with its numbers parsed."""

    table: Table
    parsed: dict[str, Numbers]
    options: DataOptions


def in_usual_layout(table: Table, options: DataOptions) -> Input:
    if table.n_rows == 0:
        raise DataError("The data are empty: there are no rows.")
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


def record(given: Input, wanted: list[str] | None) -> Recording:
    table, options = given.table, given.options
    group = _given_group(table, options)
    time = _time(table, options, group, wanted)
    if options.group is None and table.runs is None:
        group = find_group(table, time.stamps, [*time.columns, *(wanted or ())])
    names, left_out = choose_variables(table, wanted, [*time.columns, group or ""])
    if options.group is None and group is not None and len(names) == 1:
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
    if time.stamps is not None and options.time == "none":
        recording = _without_times(recording)
    elif time.stamps is not None and not (time.stamps.is_monotonic_increasing and time.stamps.is_unique):
        recording = _settle_repeats(_without_unstamped(recording), table, time, group)
    return _sorted(recording)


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


def _without_times(recording: Recording) -> Recording:
    """For time="none". The stamps still show the borders of runs, and whether the newest row comes first."""
    assert recording.times is not None
    stamps = recording.times.values
    if recording.run_labels is None and (runs := restarts(recording.times)) is not None:
        recording = _as_runs(recording, runs)
    recording = replace(recording, times=None, notes=(*recording.notes, "Counted each row as one step."))
    if np.count_nonzero(stamps[1:] < stamps[:-1]) > np.count_nonzero(stamps[1:] > stamps[:-1]):
        return recording.take(np.arange(len(stamps))[::-1], "Reversed the rows, to put the oldest first.")
    return recording


def _as_runs(recording: Recording, runs: np.ndarray) -> Recording:
    if runs[-1] == 0:
        return recording
    note = f"Time starts again {counted(runs[-1], 'time')}: took the rows as {runs[-1] + 1:,} separate runs."
    return replace(
        recording, runs=runs, run_labels=pd.RangeIndex(runs[-1] + 1), notes=(*recording.notes, note)
    )


def _report(parsed: dict[str, Numbers], names: list[str], notes: list[str]) -> None:
    for numbers in (parsed[name] for name in names if name in parsed):
        if numbers.problem:
            raise DataError(numbers.problem)
        notes += numbers.notes


def _without_unstamped(recording: Recording) -> Recording:
    assert recording.times is not None
    if not recording.times.hasnans:
        return recording
    unstamped = recording.times.isna()
    lost = np.count_nonzero(~np.isnan(recording.values[unstamped]).all(axis=1))
    if unstamped.all() or lost > len(unstamped) / 2:
        raise DataError(f"Most rows have no time stamp. Fill them in, or {EACH_ROW_A_STEP}.")
    return recording.take(
        ~unstamped, *([f"Dropped {counted(lost, 'row')} without a time stamp."] if lost else [])
    )


def _settle_repeats(recording: Recording, table: Table, time: Time, group: str | None) -> Recording:
    """Give every run each time stamp once, or say why that cannot be done."""
    times, runs = recording.times, recording.runs
    assert times is not None
    if times.is_unique or not (repeated := repeats(times, runs)).any():
        return recording
    layouts.refuse_stacked(table, time, group)
    copies = repeats(
        times, runs, pd.util.hash_pandas_object(pd.DataFrame(recording.values), index=False).to_numpy()
    )
    clashes = times[repeated & ~copies]
    if clashes.empty:
        return recording.take(
            ~copies, f"Dropped {counted(copies.sum(), 'row')} that repeated an earlier row."
        )
    if in_repeated_hour(clashes):
        note = f"Left a gap at the hour that the end of daylight saving repeats ({moment(clashes[0])})."
        return recording.take(~copies & ~times.isin(clashes), note)
    name = time.columns[0]
    if not isinstance(times, pd.DatetimeIndex) and is_calendar_part(name, table.columns[name]):
        return replace(recording, times=None)  # hours or months that come round again
    if recording.run_labels is None and (runs_found := restarts(times)) is not None:
        return _as_runs(recording, runs_found)
    raise DataError(
        f"Duplicate time stamps in {listed(time.columns)}: {moment(clashes[0])} occurs more than once, with "
        f"different values ({counted(len(clashes), 'such row')}). Remove or average those rows, name the "
        f"runs' column with group= or a finer time with time=, or {EACH_ROW_A_STEP}."
    )


def _sorted(recording: Recording) -> Recording:
    times, runs = recording.times, recording.runs
    if recording.run_labels is None and (times is None or times.is_monotonic_increasing):
        return recording
    by_run = np.argsort(runs, kind="stable")
    order = by_run if times is None else np.lexsort((times.values, runs))
    return recording.take(
        order, *([] if (order == by_run).all() else ["Sorted the rows by time, oldest first."])
    )
