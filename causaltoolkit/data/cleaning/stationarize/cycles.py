"""Seasonal designs: the dummies and Fourier terms of calendar cycles and of any fixed period."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from causaltoolkit.data.cleaning.stationarize.grid import Grid
from causaltoolkit.data.cleaning.stationarize.smoothing import class_totals
from causaltoolkit.text import SECONDS

MINUTE, HOUR, DAY, WEEK, YEAR = (SECONDS[unit] for unit in ("minute", "hour", "day", "week", "year"))
NAMES = {HOUR: "an hourly cycle", DAY: "a daily cycle", WEEK: "a weekly cycle", YEAR: "a yearly cycle"}
FEWEST_CYCLES = 1.9  # of the calendar
MOST_CLASSES = 2048  # a period that is no whole number of steps is resolved to this many


@dataclass(frozen=True, eq=False)
class Cycle:
    """Sorts the steps of a grid into classes, such as the hours of the day.

    Attributes
    ----------
    period
        Its length in steps.
    classes, size
        Each step's class, and the number of classes.
    name
        What the notes call it.
    has_dummies, has_harmonics
        Whether a season may take any value in each class, and whether it may be a sum of sines.
    """

    period: float
    classes: np.ndarray
    size: int
    name: str = ""
    has_dummies: bool = True
    has_harmonics: bool = True

    def totals(self, array: np.ndarray) -> np.ndarray:
        return class_totals(array, self.classes, self.size)

    def harmonics(self, count: int) -> np.ndarray:
        """A cosine and a sine for each of the first `count` harmonics, (2 * count, classes)."""
        fundamental = np.exp(2j * np.pi / self.size * np.arange(self.size))
        waves = np.cumprod(np.broadcast_to(fundamental, (count, self.size)), axis=0)
        return np.stack([waves.real, waves.imag], axis=1).reshape(2 * count, -1)


def is_customary(period: int) -> bool:
    """Whether clocks and calendars keep this number of steps, so that unrelated things may share it."""
    return period in (0, 52, 365) or WEEK % period == 0


class Calendar:
    """The length of a grid's step in `seconds` (0 if unknown), and the `cycles` of its dates."""

    def __init__(self, grid: Grid) -> None:
        times, rate = grid.series.times, grid.series.sampling_rate
        self._grid, self.seconds = grid, 1 / rate if rate else 0.0
        self.cycles: list[Cycle] = []
        if isinstance(times, pd.PeriodIndex):
            times = times.to_timestamp()
        if not isinstance(times, pd.DatetimeIndex) or times.hasnans:
            return
        local = times.tz_localize(None).to_numpy()  # the wall clock, which daylight saving moves
        strides = np.diff(local)[grid.series.reach[1:] > 0] / np.timedelta64(1, "s")
        if len(strides) and (usual := float(np.median(strides))) > 0:
            self.seconds = float(strides[strides < 5 * usual].mean()) if usual >= DAY else usual
            self._span = (times.max() - times.min()).total_seconds() + usual
            self._add_cycles(local, usual)

    def of_period(self, period: float) -> Cycle:
        """The cycle of so many steps, counted from the start of each run."""
        is_whole = period == round(period)
        size = round(period) if is_whole else MOST_CLASSES
        classes = (self._grid.step_in_run * (size / period) + 0.5).astype(int) % size
        return Cycle(period, classes, size, self._name(period), has_dummies=is_whole)

    def _name(self, period: float) -> str:
        if not self.seconds:
            return f"a season of {period:.{4 if period < 1e4 else 9}g} steps"
        seconds = period * self.seconds
        for length, name in NAMES.items():
            if abs(seconds / length - 1) < 0.005:
                return name
        for unit in ("year", "day", "hour", "minute", "second"):
            if seconds >= 2 * SECONDS[unit]:
                return f"a cycle of {seconds / SECONDS[unit]:.4g} {unit}s"
        return f"a cycle of {1000 * seconds:.4g} ms ({1 / seconds:.4g} Hz)"

    def _add_cycles(self, local: np.ndarray, step: float) -> None:
        days, months, years = (local.astype(f"datetime64[{unit}]") for unit in "DMY")
        weekday, month = (days.astype(int) + 3) % 7, months.astype(int) % 12  # Monday is 0
        day_of_month, day_of_year = (days - months).astype(int), (days - years).astype(int)
        monthly, following = "a day-of-the-month pattern", (months + 1).astype(days.dtype)
        if step <= DAY / 2:
            size = round(DAY / max(step, MINUTE))
            clock = (local - days) / np.timedelta64(1, "s") * size // DAY
            self._add(DAY, clock, size)
            self._add(WEEK, weekday * size + clock, 7 * size)
            # Working days are alike, so a fortnight shows their profile.
            self._add(WEEK, (weekday - 4).clip(0) * size + clock, 3 * size, has_harmonics=False)
        if step < WEEK / 2:
            self._add(WEEK, weekday, 7)
            self._add(YEAR / 12, day_of_month, 31, monthly)
            counts = [(following - days).astype(int) - 1]
            if np.is_busday(days).all():
                counts += [
                    np.busday_count(months.astype(days.dtype), days),
                    np.busday_count(days, following) - 1,
                ]
            for count in counts:
                self._add(YEAR / 12, count, 31, monthly, has_harmonics=False)
            self._add(YEAR, month * 31 + day_of_month, 372, "a pattern of fixed dates", has_harmonics=False)
            self._add(YEAR, day_of_year.clip(max=364), 365, has_dummies=False)
        elif step < YEAR / 13.5:
            self._add(YEAR, (day_of_year // 7).clip(max=51), 52, has_harmonics=False)
            self._add(YEAR, day_of_year.clip(max=364), 365, has_dummies=False)
            self._add(YEAR / 12, day_of_month // 7, 5, monthly)
        elif step < YEAR / 1.5:
            per_year = min(round(YEAR / step), 12)
            self._add(YEAR, month * per_year // 12, per_year)

    def _add(self, seconds: float, of_rows: np.ndarray, size: int, name: str = "", **forms: bool) -> None:
        if self._span >= FEWEST_CYCLES * seconds:
            classes, period = np.zeros(self._grid.length, dtype=int), seconds / self.seconds
            classes[self._grid.positions] = of_rows
            self.cycles.append(Cycle(period, classes, size, name or self._name(period), **forms))
