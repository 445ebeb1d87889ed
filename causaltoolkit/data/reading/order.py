"""Sorting and deduplication: rows in order of run and time, with each stamp once in each run."""

from dataclasses import replace

import numpy as np
import pandas as pd

from causaltoolkit.data.reading.calendar import comes_round
from causaltoolkit.data.reading.counters import drift
from causaltoolkit.data.reading.dates import as_array
from causaltoolkit.data.reading.layouts import refuse_stacked
from causaltoolkit.data.reading.runs import in_repeated_hour, repeats, restarts
from causaltoolkit.data.reading.steps import Recording
from causaltoolkit.data.reading.table import RawTable
from causaltoolkit.data.reading.time_column import Time
from causaltoolkit.data.reading.wording import EACH_ROW_A_STEP, counted, moment, quoted
from causaltoolkit.errors import DataError


def in_order(
    recording: Recording, table: RawTable, time: Time, group: str | None, way: str | None
) -> Recording:
    """`way` is one of `ROW_ORDERS`, if each row is to count as one step."""
    if (stamps := recording.times) is not None and way and recording.run_labels is None:
        recording = _as_runs(recording, restarts(stamps))
    if way:
        recording = _without_times(recording, way)
    elif stamps is not None and not (stamps.is_monotonic_increasing and stamps.is_unique):
        recording = _settle_repeats(_without_unstamped(recording), table, time, group)
    return _sorted(recording)


def _without_times(recording: Recording, way: str = "none") -> Recording:
    """Unless the user says so, the stamps show whether the newest row comes first."""
    if recording.times is not None:
        way = "newest-first" if way == "none" and drift(as_array(recording.times)) < 0 else way
        recording = replace(recording, times=None)
    if way != "newest-first":
        return recording
    return recording.take(np.arange(len(recording.runs))[::-1], "Reversed the rows, to put the oldest first.")


def _without_unstamped(recording: Recording) -> Recording:
    unstamped = np.asarray(recording.stamps.isna())
    if not unstamped.any():
        return recording
    lost = np.count_nonzero(~np.isnan(recording.values[unstamped]).all(axis=1))
    if unstamped.all() or lost > len(unstamped) / 2:
        raise DataError(f"Most rows have no time stamp. Fill them in, or {EACH_ROW_A_STEP}.")
    return recording.take(~unstamped, f"Dropped {counted(lost, 'row')} without a time stamp." if lost else "")


def _settle_repeats(recording: Recording, table: RawTable, time: Time, group: str | None) -> Recording:
    """Give every run each time stamp once, or say why that cannot be done."""
    times, runs = recording.stamps, recording.runs
    if times.is_unique or not (repeated := repeats(times, runs)).any():
        return recording
    refuse_stacked(table, time, group)
    contents = pd.util.hash_pandas_object(pd.DataFrame(recording.values), index=False).to_numpy()
    copies = repeats(times, runs, contents)
    if (clashes := times[repeated & ~copies]).empty:
        note = f"Dropped {counted(copies.sum(), 'row')} that repeated an earlier row."
        return recording.take(~copies, note)
    if in_repeated_hour(clashes):
        note = f"Left a gap at the hour that the end of daylight saving repeats ({moment(clashes[0])})."
        return recording.take(~copies & ~times.isin(clashes), note)
    name = time.columns[0]
    if not isinstance(times, pd.DatetimeIndex) and comes_round(name, table.columns[name]):
        return _without_times(recording)
    if recording.run_labels is None and (runs_found := restarts(times)) is not None:
        return _as_runs(recording, runs_found)
    raise DataError(
        f"Duplicate time stamps in {quoted(time.columns)}: {moment(clashes[0])} occurs more than once, with "
        f"different values ({counted(len(clashes), 'such row')}). Remove or average those rows, name the "
        f"runs' column with group= or a finer time with time=, or {EACH_ROW_A_STEP}."
    )


def _as_runs(recording: Recording, runs: np.ndarray | None) -> Recording:
    if runs is None or runs[-1] == 0:
        return recording
    note = f"Time starts again {counted(runs[-1], 'time')}: took the rows as {runs[-1] + 1:,} separate runs."
    return replace(recording, runs=runs, run_labels=pd.RangeIndex(runs[-1] + 1)).with_note(note)


def _sorted(recording: Recording) -> Recording:
    times, runs = recording.times, recording.runs
    if recording.run_labels is None and (times is None or times.is_monotonic_increasing):
        return recording
    by_run = np.argsort(runs, kind="stable")
    order = by_run if times is None else np.lexsort((as_array(times), runs))
    return recording.take(order, "" if (order == by_run).all() else "Sorted the rows by time, oldest first.")
