"""Sampling frequency: time counted in whole steps, so that a gap shows as a jump, and resampling."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from causaltoolkit.data.reading.dates import DAY, as_array
from causaltoolkit.data.reading.wording import EACH_ROW_A_STEP, counted, moment, option
from causaltoolkit.errors import DataError, OptionError
from causaltoolkit.text import SECONDS

MONTH = SECONDS["month"]
_ALIASES = {"year": "[YA][SE]?|y|yr", "quarter": "Q[SE]?|q", "month": "M[SE]?|mo", "week": "[Ww]|W-[A-Z]{3}"}
_ALIASES |= {"day": "[Dd]|daily", "minute": "T"}
_WEEK_ENDS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_LONGEST_HOLIDAY = 4  # working days; a longer closure is a gap
_JITTER = 0.35  # of a step, by which the time between two rows may be off
_UNEVEN_SHARE = 0.1  # of the rows may be off by more


@dataclass(frozen=True)
class Recording:
    """A TimeSeries to be. `runs` indexes `run_labels`; `time_words` are what the input calls its time."""

    values: np.ndarray
    names: list[str]
    times: pd.Index | None
    runs: np.ndarray
    run_labels: pd.Index | None = None
    notes: tuple[str, ...] = ()
    time_words: str = ""
    sources: tuple[Path, ...] = ()
    rows_per_step: float = 1

    @property
    def stamps(self) -> pd.Index:
        """The times, where there are known to be some."""
        return cast("pd.Index", self.times)

    @property
    def dates(self) -> pd.DatetimeIndex:
        return cast("pd.DatetimeIndex", self.times)

    def with_note(self, note: str) -> "Recording":
        return replace(self, notes=(*self.notes, note)) if note else self

    def take(self, rows: np.ndarray, note: str) -> "Recording":
        times = None if self.times is None else self.times[rows]
        return replace(self, values=self.values[rows], times=times, runs=self.runs[rows]).with_note(note)

    def to_frame(self) -> pd.DataFrame:
        index = None if self.times is None else self.times.rename("time")
        if self.run_labels is not None:
            within = pd.Series(self.runs).groupby(self.runs).cumcount() if index is None else index
            index = pd.MultiIndex.from_arrays([self.run_labels[self.runs], within], names=["run", "time"])
        return pd.DataFrame(self.values, index=index, columns=self.names)


def count_steps(recording: Recording) -> tuple[Recording, np.ndarray]:
    """The recording without its market holidays, and each row's step."""
    if recording.times is None or len(recording.runs) < 2:
        return recording, _from_zero(np.arange(len(recording.runs)), recording.runs)
    step = usual_step(recording)
    if step > 0.9 * DAY and getattr(recording.times, "tz", None):
        # Days and longer steps follow the local calendar; shorter ones run on through daylight saving.
        recording = replace(recording, times=recording.dates.tz_localize(None))
    if week := working_week(recording, step):
        empty = np.isnan(recording.values).all(axis=1)
        if empty.any() and not empty.all():
            note = f"Dropped {counted(empty.sum(), 'row')} without values, as market holidays."
            recording = recording.take(~empty, note)
        days = as_array(recording.stamps).astype("datetime64[D]")
        jumps = np.busday_count(days[:-1], days[1:], weekmask=week)
        jumps[jumps <= _LONGEST_HOLIDAY + 1] = 1
        note = "The rows are trading days: weekends and holidays do not count as steps."
        recording = recording.with_note(note)
    else:
        jumps = _jumps(recording, step)
    within = np.diff(recording.runs) == 0
    gaps = np.flatnonzero(within & (jumps > 1))
    if len(gaps):
        missing = counted(int((jumps[gaps] - 1).sum()), "missing step")
        recording = recording.with_note(
            f"Time has {counted(len(gaps), 'gap')} ({missing}), the first after "
            f"{moment(recording.stamps[gaps[0]])}. No lag reaches across a gap."
        )
    steps = np.concatenate(([0], np.cumsum(np.where(within, jumps, 0), dtype=int)))
    return recording, _from_zero(steps, recording.runs)


def _from_zero(steps: np.ndarray, runs: np.ndarray) -> np.ndarray:
    return steps if runs[0] == runs[-1] else steps - steps[np.searchsorted(runs, runs)]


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
    days = (times.tz_localize(None) if times.tz else times).to_numpy().astype("datetime64[D]").astype(int)
    counts = np.bincount((days + 3) % 7, minlength=7)
    is_open = counts > 0.1 * counts.max()
    return is_open.tolist() if 5 <= is_open.sum() < 7 else None


def step_name(step: float) -> str:
    """A step in seconds as `resample` takes it: "month", "15 minutes"."""
    unit = next((unit for unit, seconds in SECONDS.items() if step > 0.9 * seconds), "second")
    count = round(step / SECONDS[unit]) if step >= 1 else step
    return unit if count == 1 else f"{count:g} {unit}s"


def resampled(recording: Recording, step: str | float) -> Recording:
    """The mean of each variable over each `step`, stamped with the step's start."""
    times = recording.times
    if times is None:
        raise DataError("resample= needs time stamps, and the data have none. Name their column with time=.")
    starts, length = step_starts(times, step)
    if usual_step(recording) > 1.2 * length:
        raise DataError(f"resample={step!r} is finer than the data's own step. Choose a longer one.")
    means = pd.DataFrame(recording.values).groupby([recording.runs, starts]).mean()
    runs, times = means.index.get_level_values(0).to_numpy(), means.index.get_level_values(1).rename(None)
    return replace(recording, values=means.to_numpy(), runs=runs, times=times)


def rows_per_step(recording: Recording, step: str | float) -> float:
    """How many of the recording's own steps make one `step`. The mean wait evens out rounded time stamps."""
    waits = _waits(recording)[np.diff(recording.runs) == 0]
    single = waits[abs(waits / usual_step(recording) - 1) <= _JITTER]
    return step_starts(recording.stamps, step)[1] / float(single.mean()) if len(single) else 1.0


def step_starts(times: pd.Index, step: str | float) -> tuple[pd.Index, float]:
    """The start of the step that each stamp lies in, and the step's length."""
    number, word = re.findall(r"(?s)^\s*([\d.]*(?:e-?\d+)?)\s*(.*?)\s*$", str(step))[0]
    unit = next((unit for unit, alias in _ALIASES.items() if re.fullmatch(alias, word)), word.lower())
    unit, length, week_end = re.sub("(?<=...)(s|ly)$", "", unit), np.nan, 0
    with suppress(ValueError, OverflowError):
        week_end = _WEEK_ENDS.index(word[2:]) if word.startswith("W-") else 0
        seconds = SECONDS.get(unit) or (pd.Timedelta(f"1 {unit}").value / 1e9 if unit else 1)
        length = float(number or 1) * seconds
    if not isinstance(times, pd.DatetimeIndex):
        if unit or not length > 0:
            raise OptionError(
                f"Time is a plain number here, so resample must be a positive one, not {step!r}."
            )
        return pd.Index(np.floor(times.to_numpy() / length + 1e-9) * length), length
    if not unit or not 1e-6 <= length < 200 * SECONDS["year"]:
        raise OptionError(f'resample must be one of {", ".join(SECONDS)}, or like "15min", not {step!r}.')
    if length >= DAY:
        times = times.tz_localize(None)
    if SECONDS.get(unit, 0) >= MONTH:
        months = as_array(times).astype("datetime64[M]").astype(int)
        months -= (months + 1970 * 12) % max(1, round(length / MONTH))
        return pd.DatetimeIndex(months.astype("datetime64[M]").astype("datetime64[s]")), length
    origin = pd.Timestamp(year=1970, month=1, day=5 + week_end, tz=times.tz)  # the 5th was a Monday
    return origin + (times - origin).floor(pd.Timedelta(seconds=length)), length


def _waits(recording: Recording) -> np.ndarray:
    waits = np.diff(as_array(recording.stamps))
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
