"""Counts time in whole steps, so that a missing step shows as a jump."""

from dataclasses import replace

import numpy as np
import pandas as pd

from causaltoolkit.data.reading.dates import DAY, as_array
from causaltoolkit.data.reading.recording import Recording
from causaltoolkit.data.reading.wording import EACH_ROW_A_STEP, counted, moment, option
from causaltoolkit.errors import DataError, OptionError

MONTH = 365.25 * DAY / 12
UNITS = {"year": 12 * MONTH, "quarter": 3 * MONTH, "month": MONTH, "week": 7 * DAY, "day": DAY}
UNITS |= {"hour": 3600, "minute": 60, "second": 1}
_LONGEST_HOLIDAY = 4  # working days; a longer closure is a gap
_JITTER = 0.35  # of a step, by which the time between two rows may be off
_UNEVEN_SHARE = 0.1  # of the rows may be off by more


def count_steps(recording: Recording) -> tuple[Recording, np.ndarray]:
    """The recording without its market holidays, and each row's step."""
    times = recording.times
    if times is None or len(times) < 2:
        starts = np.flatnonzero(np.diff(recording.runs, prepend=-1))
        return recording, np.arange(len(recording.runs)) - starts[recording.runs]
    step, notes = usual_step(recording), []
    if week := working_week(recording, step):
        recording = _without_holidays(recording)
        assert recording.times is not None
        days = as_array(recording.times).astype("datetime64[D]")
        jumps = np.busday_count(days[:-1], days[1:], weekmask=week)
        jumps[jumps <= _LONGEST_HOLIDAY + 1] = 1
        notes.append("The rows are trading days: weekends and holidays do not count as steps.")
    else:
        jumps = _jumps(recording, step)
    within = np.diff(recording.runs) == 0
    if len(gaps := np.flatnonzero(within & (jumps > 1))):
        assert recording.times is not None
        missing = counted(int((jumps[gaps] - 1).sum()), "missing step")
        notes.append(
            f"Time has {counted(len(gaps), 'gap')} ({missing}), the first after "
            f"{moment(recording.times[gaps[0]])}. No lag reaches across a gap."
        )
    steps = np.concatenate(([0], np.cumsum(np.where(within, jumps, 0)))).astype(int)
    if not within.all():
        steps -= steps[np.searchsorted(recording.runs, recording.runs)]
    return replace(recording, notes=(*recording.notes, *notes)), steps


def usual_step(recording: Recording) -> float:
    """The usual time between rows: in seconds for dates, otherwise in the time column's unit."""
    waits = _waits(recording)[np.diff(recording.runs) == 0]
    if not len(waits):
        return np.nan
    places = [len(waits) // 10, (len(waits) - 1) // 2]
    short, middle = np.partition(waits, places)[places]
    # Where most steps are missing, the middle wait is several steps long.
    return float(short if short < (1 - _JITTER) * middle and _is_off(waits / short).mean() < 0.01 else middle)


def working_week(recording: Recording, step: float) -> list[bool] | None:
    """Which days of the week have rows, if the data are daily and skip the weekend."""
    times = recording.times
    if not isinstance(times, pd.DatetimeIndex) or not 0.9 * DAY < step < 1.1 * DAY or len(times) < 10:
        return None
    weekdays = (as_array(times).astype("datetime64[D]").astype(int) + 3) % 7
    counts = np.bincount(weekdays, minlength=7)
    is_open = counts > 0.1 * counts.max()
    return is_open.tolist() if 5 <= is_open.sum() < 7 else None


def step_name(step: float) -> str:
    """A step in seconds as `resample` takes it: "month", "15 minutes"."""
    unit = next((unit for unit, seconds in UNITS.items() if step > 0.9 * seconds), "second")
    count = round(step / UNITS[unit]) if step >= 1 else step
    return unit if count == 1 else f"{count:g} {unit}s"


def resampled(recording: Recording, step: str | float) -> Recording:
    """The mean of each variable over each `step`, stamped with the step's start."""
    times = recording.times
    if times is None:
        raise DataError("resample= needs time stamps, and the data have none. Name their column with time=.")
    starts, length = _step_starts(times, step)
    if usual_step(recording) > 1.2 * length:
        raise DataError(f"resample={step!r} is finer than the data's own step. Choose a longer one.")
    means = pd.DataFrame(recording.values).groupby([recording.runs, starts]).mean()
    runs, times = means.index.get_level_values(0).to_numpy(), means.index.get_level_values(1).rename(None)
    return replace(recording, values=means.to_numpy(), runs=runs, times=times)


def _step_starts(times: pd.Index, step: str | float) -> tuple[pd.Index, float]:
    words = str(step).lower().split()
    unit = words.pop().removesuffix("s") if words and words[-1].isalpha() else None
    try:
        (count,) = map(float, words or ["1"])
    except ValueError:
        count = np.nan
    if not isinstance(times, pd.DatetimeIndex):
        if unit is not None or not count > 0:
            raise OptionError(
                f"Time is a plain number here, so resample must be a positive number too, not {step!r}."
            )
        return pd.Index(np.floor(times.to_numpy() / count + 1e-9) * count), count
    if unit not in UNITS or not count > 0:
        raise OptionError(f'resample must be one of {", ".join(UNITS)}, or like "15 minutes", not {step!r}.')
    length = count * UNITS[unit]
    if length >= DAY:
        times = times.tz_localize(None)
    if UNITS[unit] >= MONTH:
        months = as_array(times).astype("datetime64[M]").astype(int)
        months -= (months + 1970 * 12) % max(1, round(length / MONTH))
        return pd.DatetimeIndex(months.astype("datetime64[M]").astype("datetime64[s]")), length
    monday = pd.Timestamp("1970-01-05", tz=times.tz)
    return monday + (times - monday).floor(pd.Timedelta(seconds=length)), length


def _waits(recording: Recording) -> np.ndarray:
    assert recording.times is not None
    waits = np.diff(as_array(recording.times))
    return waits / np.timedelta64(1, "s") if waits.dtype.kind == "m" else waits


def _is_off(in_steps: np.ndarray) -> np.ndarray:
    return np.abs(in_steps - np.maximum(1, np.rint(in_steps))) > _JITTER


def _jumps(recording: Recording, step: float) -> np.ndarray:
    """The steps from each row to the next. Months vary in length by less than the jitter allowed."""
    within = np.diff(recording.runs) == 0
    is_dated = isinstance(recording.times, pd.DatetimeIndex)
    if is_dated and step > 28.5 * DAY and abs(step / MONTH - round(step / MONTH)) < 0.1:
        step = MONTH * round(step / MONTH)
    in_steps = np.where(within, _waits(recording) / step, 1)
    off = _is_off(in_steps)
    if np.count_nonzero(off & (in_steps < 3)) > max(1, _UNEVEN_SHARE * within.sum()):
        longer = step_name(1.4 * step) if is_dated else f"{1.4 * step:.2g}"
        raise DataError(
            f"The time stamps are unevenly spaced, so a lag has no one length. Average over equal steps, "
            f"as with {option('resample', longer)}, or {EACH_ROW_A_STEP}."
        )
    return np.clip(np.rint(in_steps), np.where(off, 2, 1), 1e9)


def _without_holidays(recording: Recording) -> Recording:
    empty = np.isnan(recording.values).all(axis=1)
    if not empty.any() or empty.all():
        return recording
    return recording.take(
        ~empty, f"Dropped {counted(empty.sum(), 'row')} without values, as market holidays."
    )
