"""Several inputs to one Recording: side by side on their time stamps, or one after another as runs."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from causaltoolkit.data.limits import check_shape
from causaltoolkit.data.reading.dates import DAY
from causaltoolkit.data.reading.recording import Recording
from causaltoolkit.data.reading.steps import count_steps, resampled, step_name, usual_step, working_week
from causaltoolkit.data.reading.wording import EACH_ROW_A_STEP, counted, listed, option
from causaltoolkit.errors import DataError

Parts = dict[str, Recording]
_AS_RUNS = f"If they are separate runs of the same variables, pass {option('combine', 'runs')}."


def default_way(parts: Parts, *, are_files: bool) -> str:
    """Files are joined. Frames and arrays are runs if they have the same variables."""
    first, *others = parts.values()
    alike = all(set(part.names) == set(first.names) for part in others)
    if are_files and alike and len(first.names) > 1 and all(part.times is None for part in parts.values()):
        raise DataError(
            f"The files have the same columns and no time stamps to join on. {_AS_RUNS} "
            f"To set them side by side, row by row, pass {option('combine', 'join')}."
        )
    return "runs" if alike and len(first.names) > 1 and not are_files else "join"


def stack(parts: Parts) -> Recording:
    (first_label, first), *_ = parts.items()
    for label, part in parts.items():
        if odd := sorted(set(part.names) ^ set(first.names)):
            raise DataError(
                f"Runs need the same variables, but only one of {first_label!r} and {label!r} has "
                f"{listed(odd)}. Choose the shared ones with columns=."
            )
    check_shape(sum(len(part.values) for part in parts.values()), len(first.names))
    times = None
    if any(part.times is not None for part in parts.values()):
        # A frame that lost rows is timed by its index, while a whole one is not.
        parts = {label: _numbered(part) for label, part in parts.items()}
        _common_step(parts)
        stamps = _comparable_times(parts)
        times = stamps[0].append(stamps[1:])
    labels: list[str] = []
    runs = []
    for label, part in parts.items():
        runs.append(part.runs + len(labels))
        labels += [label] if part.run_labels is None else [f"{label} {run}" for run in part.run_labels]
    columns = [{name: place for place, name in enumerate(part.names)} for part in parts.values()]
    values = np.vstack(
        [
            part.values[:, [places[name] for name in first.names]]
            for part, places in zip(parts.values(), columns, strict=True)
        ]
    )
    notes = (*_notes(parts), f"Took the {len(parts):,} inputs as {len(labels):,} separate runs.")
    return Recording(values, first.names, times, np.concatenate(runs), pd.Index(labels), notes)


def join(parts: Parts, clashing: set[str]) -> Recording:
    """Set the parts side by side. The `clashing` names get their part's label in front."""
    notes = _notes(parts)
    names = [
        f"{label}.{name}" if name in clashing else name
        for label, part in parts.items()
        for name in part.names
    ]
    if len({part.run_labels is None for part in parts.values()}) > 1:
        raise DataError(
            "Only some of the inputs hold several runs, so they cannot be joined. Give each a group column."
        )
    if all(part.times is None for part in parts.values()):
        if len({len(part.values) for part in parts.values()}) > 1:
            lengths = ", ".join(f"{label!r} has {len(part.values):,}" for label, part in parts.items())
            raise DataError(
                f"Inputs without time stamps need as many rows to be joined, but {lengths}. {_AS_RUNS}"
            )
        wide = pd.concat([part.to_frame() for part in parts.values()], axis=1)
        note = f"Joined the {len(parts):,} inputs row by row, as they have no time stamps."
        return _from_frame(wide, names, (*notes, note), timed=False)

    parts = {
        label: replace(part, times=times)
        for (label, part), times in zip(parts.items(), _comparable_times(parts), strict=True)
    }
    step = _common_step(parts)
    on_working_days = any(working_week(part, step) for part in parts.values())
    if _are_dated(parts) and step > 0.9 * DAY and not _share_stamps(parts):
        # One source stamps a month with its first day, another with its last.
        parts = {label: resampled(part, step_name(step)) for label, part in parts.items()}
        notes += (f"Matched the inputs by {step_name(step)}, as their stamps lie at different points of it.",)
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
    if not _are_dated(parts) and all(set(part.names) <= clashing for part in parts.values()):
        note += f" {_AS_RUNS}"
    return _from_frame(
        pd.concat([frame.reindex(rows) for frame in frames], axis=1), names, (*notes, note), timed=True
    )


def _numbered(part: Recording) -> Recording:
    return replace(part, times=pd.Index(count_steps(part)[1], dtype=float)) if part.times is None else part


def _from_frame(frame: pd.DataFrame, names: list[str], notes: tuple[str, ...], *, timed: bool) -> Recording:
    runs, labels = np.zeros(len(frame), dtype=int), None
    if frame.index.nlevels > 1:
        frame = frame.sort_index()
        runs, labels = pd.factorize(frame.index.get_level_values(0))
    times = frame.index.get_level_values(-1).rename(None) if timed else None
    return Recording(np.ascontiguousarray(frame.to_numpy()), names, times, runs, labels, notes)


def _notes(parts: Parts) -> tuple[str, ...]:
    """The parts' notes. Those that not all of them share say whose they are."""
    counts = Counter(note for part in parts.values() for note in part.notes)
    told = (
        note if counts[note] == len(parts) else f"{label}: {note}"
        for label, part in parts.items()
        for note in part.notes
    )
    return tuple(dict.fromkeys(told))


def _are_dated(parts: Parts) -> bool:
    return all(isinstance(part.times, pd.DatetimeIndex) for part in parts.values())


def _share_stamps(parts: Parts) -> bool:
    """Whether, where the first part overlaps each other part, they mostly use the same stamps."""
    first, *others = (part.times for part in parts.values() if part.times is not None)
    inside = (times[(times >= first.min()) & (times <= first.max())] for times in others)
    return all(len(times) == 0 or times.isin(first).mean() > 0.8 for times in inside)


def _comparable_times(parts: Parts) -> list[pd.Index]:
    def kind(times: pd.Index | None) -> str:
        if isinstance(times, pd.DatetimeIndex):
            return "dates without a time zone" if times.tz is None else "dates with a time zone"
        return "no time stamps" if times is None else "plain numbers as time"

    kinds = {kind(part.times): label for label, part in parts.items()}
    if len(kinds) > 1:
        told = ", but ".join(f"{label!r} has {kind}" for kind, label in kinds.items())
        raise DataError(
            f"The inputs need the same kind of time stamps: {told}. Make them alike, or {EACH_ROW_A_STEP}."
        )
    stamps = [part.times for part in parts.values() if part.times is not None]
    if "dates with a time zone" in kinds:
        return [pd.DatetimeIndex(times).tz_convert("UTC") for times in stamps]
    if "plain numbers as time" in kinds:  # 0.1 + 0.2 must meet 0.3
        return [pd.Index(np.round(times.to_numpy(), 12)) for times in stamps]
    return stamps


def _common_step(parts: Parts) -> float:
    steps = {
        label: usual_step(part)
        for label, part in parts.items()
        if part.times is not None and len(part.values) > 1
    }
    if not steps:
        return np.nan
    fine, coarse = min(steps, key=steps.__getitem__), max(steps, key=steps.__getitem__)
    if steps[coarse] > 1.2 * steps[fine]:
        named = {
            label: step_name(step) if _are_dated(parts) else f"{step:g}" for label, step in steps.items()
        }
        raise DataError(
            f"The inputs differ in frequency: {fine!r} has a row every {named[fine]}, {coarse!r} every "
            f"{named[coarse]}. Pass {option('resample', named[coarse])} to average all over the longer step."
        )
    return steps[coarse]
