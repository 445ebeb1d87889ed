"""Merging of several inputs: an outer join on their time stamps, or concatenation as runs of a panel."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from causaltoolkit.data.reading.align import Parts, aligned, common_step
from causaltoolkit.data.reading.limits import check_shape
from causaltoolkit.data.reading.steps import Recording, count_steps, resampled, usual_step, working_week
from causaltoolkit.data.reading.table import RawTable
from causaltoolkit.data.reading.wording import counted, option, quoted
from causaltoolkit.errors import DataError
from causaltoolkit.options import DataOptions

_AS_RUNS = f"If they are separate runs of the same variables, pass {option('combine', 'runs')}."


def combined(parts: Parts, tables: list[RawTable], options: DataOptions, *, are_files: bool) -> Recording:
    """The parts as one, resampled if asked. The `tables` are all the inputs, with all their columns."""
    step = options.resample
    if len(parts) > 1 and (options.combine or _default_way(parts, are_files=are_files)) == "join":
        counts = Counter(name for table in tables for name in table.columns)
        return _join(parts, {name for name in counts if counts[name] > 1}, step)
    if step is not None:
        parts = {label: resampled(part, step) for label, part in parts.items()}
    return _stack(parts) if len(parts) > 1 else parts.popitem()[1]


def _default_way(parts: Parts, *, are_files: bool) -> str:
    """Files are joined. Frames and arrays are runs if they have the same variables."""
    first, *others = parts.values()
    alike = len(first.names) > 1 and all(set(part.names) == set(first.names) for part in others)
    if are_files and alike and all(part.times is None for part in parts.values()):
        raise DataError(
            f"The files have the same columns and no time stamps to join on. {_AS_RUNS} "
            f"To set them side by side, row by row, pass {option('combine', 'join')}."
        )
    return "runs" if alike and not are_files else "join"


def _stack(parts: Parts) -> Recording:
    (first_label, first), *_ = parts.items()
    times, labels, runs, values = None, list[str](), [], []
    check_shape(sum(len(part.values) for part in parts.values()), len(first.names))
    for label, part in parts.items():
        if odd := sorted(set(part.names) ^ set(first.names)):
            raise DataError(
                f"Runs need the same variables, but only one of {first_label!r} and {label!r} has "
                f"{quoted(odd)}. Choose the shared ones with columns=."
            )
        values.append(part.values[:, pd.Index(part.names).get_indexer(pd.Index(first.names))])
        runs.append(part.runs + len(labels))
        labels += [label] if part.run_labels is None else [f"{label} {run}" for run in part.run_labels]
    if any(part.times is not None for part in parts.values()):
        # A frame that lost rows is timed by its index, while a whole one is not.
        counted_parts = {label: count_steps(part) for label, part in parts.items() if part.times is None}
        parts = parts | {k: replace(p, times=pd.Index(s, dtype=float)) for k, (p, s) in counted_parts.items()}
        parts = common_step(parts)[0]
        stamps = [part.stamps for part in parts.values()]
        times = stamps[0].append(stamps[1:])
    notes = (*_notes(parts), f"Took the {len(parts):,} inputs as {len(labels):,} separate runs.")
    return Recording(np.vstack(values), first.names, times, np.concatenate(runs), pd.Index(labels), notes)


def _join(parts: Parts, clashing: set[str], resample: str | float | None) -> Recording:
    """Set the parts side by side. The `clashing` names get their part's label in front."""
    names = [
        f"{label}.{name}" if name in clashing or name.partition("=")[0] in clashing else name
        for label, part in parts.items()
        for name in part.names
    ]
    if len({part.run_labels is None for part in parts.values()}) > 1:
        raise DataError("Only some of the inputs hold several runs. To join them, give each a group column.")
    if resample is None and all(part.times is None for part in parts.values()):
        if len({len(part.values) for part in parts.values()}) > 1:
            sizes = ", ".join(f"{label!r} has {len(part.values):,}" for label, part in parts.items())
            raise DataError(
                f"Inputs without time stamps need as many rows to be joined, but {sizes}. {_AS_RUNS}"
            )
        note = f"Joined the {len(parts):,} inputs row by row, as they have no time stamps."
        wide = pd.concat([part.to_frame() for part in parts.values()], axis=1)
        return replace(_from_frame(wide, names, (*_notes(parts), note)), times=None)

    parts = aligned(parts, resample)
    on_working_days = any(working_week(part, usual_step(part)) for part in parts.values())
    frames = [part.to_frame() for part in parts.values()]
    present = pd.concat([pd.Series(True, frame.index) for frame in frames], axis=1, sort=True).count(axis=1)
    shared = present.index[present >= (len(frames) if on_working_days else 2)]
    for label, frame in zip(parts, frames, strict=True):
        if not frame.index.isin(shared).any():
            raise DataError(
                f"{label!r} has no time stamp in common with the other inputs. {_AS_RUNS} "
                "If their clocks are a little apart, average over common steps with resample=."
            )
    times, common = present.index.get_level_values(-1), shared.get_level_values(-1)
    rows = shared if on_working_days else present.index[(times >= common.min()) & (times <= common.max())]
    check_shape(len(rows), len(names))
    note = f"Joined the {len(parts):,} inputs on their time stamps: {counted(len(rows), 'row')}"
    note += f"; {len(present) - len(rows):,} more were not shared." if len(rows) < len(present) else "."
    if not isinstance(times, pd.DatetimeIndex) and all(set(p.names) <= clashing for p in parts.values()):
        note += f" {_AS_RUNS}"
    wide = pd.concat([frame.reindex(rows) for frame in frames], axis=1)
    return _from_frame(wide, names, (*_notes(parts), note))


def _from_frame(frame: pd.DataFrame, names: list[str], notes: tuple[str, ...]) -> Recording:
    runs, labels = np.zeros(len(frame), dtype=int), None
    if frame.index.nlevels > 1:
        frame = frame.sort_index()
        runs, labels = pd.factorize(frame.index.get_level_values(0))
    times = frame.index.get_level_values(-1).rename(None)
    return Recording(np.ascontiguousarray(frame.to_numpy()), names, times, runs, labels, notes)


def _notes(parts: Parts) -> list[str]:
    """The parts' notes. Those that not all of them share say whose they are."""
    counts = Counter(note for part in parts.values() for note in part.notes)
    told = []
    for label, part in parts.items():
        told += [note if counts[note] == len(parts) else f"{label}: {note}" for note in part.notes]
    return list(dict.fromkeys(told))
