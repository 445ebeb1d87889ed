"""Seasonal designs: the dummies and Fourier terms of calendar cycles and of any fixed period."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from causaltoolkit.data.cleaning.stationarize.grid import Grid

MINUTE, HOUR, DAY, WEEK, YEAR = 60, 3600, 86_400, 604_800, 31_556_952
DAILY = "a daily cycle"
HIGHEST_OVERTONE, OVERTONE_TOLERANCE = 60, 0.02
MOST_PHASES = 4096  # a period that is no whole number of steps is resolved to this many


@dataclass(frozen=True, eq=False)
class Cycle:
    """Sorts the steps of a grid into classes, such as the hours of the day.

    Attributes
    ----------
    period
        Its length in steps.
    classes, phases
        Each step's class, and each class's place in the cycle, from 0 to 1.
    name
        For a cycle of the calendar, what the notes call it.
    has_dummies, has_harmonics
        Whether a season may take any value in each class, and whether it may be a sum of sines.
    """

    period: float
    classes: np.ndarray
    phases: np.ndarray
    name: str = ""
    has_dummies: bool = True
    has_harmonics: bool = True

    @property
    def is_customary(self) -> bool:
        """Whether clocks and calendars keep this period, so that unrelated things may share it."""
        return bool(self.name) or WEEK % self.period == 0 or self.period in (52, 365)

    @classmethod
    def of_period(cls, period: float, length: int) -> Cycle:
        steps = np.arange(length)
        if period == round(period):
            return cls(period, steps % round(period), np.arange(period) / period)
        if length <= MOST_PHASES:
            return cls(period, steps, steps / period, has_dummies=False)
        classes = (steps * (MOST_PHASES / period) + 0.5).astype(int) % MOST_PHASES
        return cls(period, classes, np.arange(MOST_PHASES) / MOST_PHASES, has_dummies=False)

    def within(self, span: slice) -> Cycle:
        return replace(self, classes=self.classes[span])

    def totals(self, array: np.ndarray) -> np.ndarray:
        """The sums within each class, for an `array` whose last axis holds the last steps of the grid."""
        classes, size = self.classes[-array.shape[-1] :], len(self.phases)
        rows = array.reshape(-1, len(classes))
        return np.array([np.bincount(classes, row, size) for row in rows]).reshape(*array.shape[:-1], size)

    def harmonics(self, count: int) -> np.ndarray:
        """A cosine and a sine for each of the first `count` harmonics, (2 * count, classes)."""
        waves = np.cumprod(np.broadcast_to(self._fundamental, (count, len(self.phases))), axis=0)
        return np.stack([waves.real, waves.imag], axis=1).reshape(2 * count, -1)

    @cached_property
    def _fundamental(self) -> np.ndarray:
        return np.exp(2j * np.pi * self.phases)


class Calendar:
    """What a grid's dates tell: the length of a step in `seconds` (0 without dates), and the `cycles`."""

    def __init__(self, grid: Grid) -> None:
        self._grid, self.seconds = grid, 0.0
        self.cycles: list[Cycle] = []
        times = grid.series.times
        if isinstance(times, pd.PeriodIndex):
            times = times.to_timestamp()
        if not isinstance(times, pd.DatetimeIndex) or times.hasnans:
            return
        local = times.tz_localize(None).to_numpy()  # the wall clock, which daylight saving moves
        strides = np.diff(local)[grid.series.reach[1:] > 0] / np.timedelta64(1, "s")
        if len(strides) and (usual := float(np.median(strides))) > 0:
            self.seconds = float(strides[strides < 5 * usual].mean()) if usual >= DAY else usual
            self._add_cycles(local, usual)

    def name(self, cycle: Cycle, found: list[Cycle]) -> str:
        """The cycle in words, with dates as a duration. A harmonic goes by the cycle `found` above it."""
        for other in found if not cycle.name and not cycle.has_dummies else ():
            ratio = other.period / cycle.period
            if 1.5 < ratio < HIGHEST_OVERTONE and abs(ratio - round(ratio)) < OVERTONE_TOLERANCE:
                return self.name(other, [])
        if cycle.name or not self.seconds:
            return cycle.name or f"a season of {cycle.period:.{4 if cycle.period < 1e4 else 9}g} steps"
        seconds = cycle.period * self.seconds
        for length, name in ((HOUR, "an hourly"), (DAY, "a daily"), (WEEK, "a weekly"), (YEAR, "a yearly")):
            if abs(seconds / length - 1) < 0.005:
                return f"{name} cycle"
        units = {"years": YEAR, "days": DAY, "hours": HOUR, "minutes": MINUTE}
        unit = next((unit for unit, length in units.items() if seconds >= 2 * length), "seconds")
        return f"a cycle of {seconds / units.get(unit, 1):.4g} {unit}"

    def _add_cycles(self, local: np.ndarray, step: float) -> None:
        days, months, years = (local.astype(f"datetime64[{unit}]") for unit in "DMY")
        weekday, month = days.astype(int) % 7, months.astype(int) % 12
        day_of_month = (days - months).astype(int)
        if step <= DAY / 2:
            clock = (local - days) / np.timedelta64(1, "s")
            n_day, n_week = (round(DAY / max(step, finest)) for finest in (MINUTE, 5 * MINUTE))
            self._add(DAILY, DAY, clock * n_day // DAY, n_day)
            self._add("a weekly cycle", WEEK, weekday * n_week + clock * n_week // DAY, 7 * n_week)
        if step < WEEK / 2:
            self._add("a weekly cycle", WEEK, weekday, 7)
            following = (months + 1).astype(days.dtype)
            counts = [day_of_month, (following - days).astype(int) - 1]
            if np.is_busday(days).all():
                counts += [
                    np.busday_count(months.astype(days.dtype), days),
                    np.busday_count(days, following) - 1,
                ]
            for count in counts:
                self._add(
                    "a day-of-the-month pattern", YEAR / 12, count, 31, has_harmonics=count is counts[0]
                )
        if step < YEAR / 13.5:
            day_of_year = (days - years).astype(int)
            self._add("a yearly cycle", YEAR, day_of_year.clip(max=364), 365, has_dummies=False)
            if step < WEEK / 2:
                self._add(
                    "a pattern of fixed dates", YEAR, month * 31 + day_of_month, 372, has_harmonics=False
                )
            else:
                self._add("a yearly cycle", YEAR, (day_of_year // 7).clip(max=51), 52, has_harmonics=False)
                self._add("a day-of-the-month pattern", YEAR / 12, day_of_month // 7, 5)
        elif step < YEAR / 1.5:
            per_year = min(round(YEAR / step), 12)
            self._add("a yearly cycle", YEAR, month * per_year // 12, per_year)

    def _add(self, name: str, seconds: float, of_rows: np.ndarray, size: int, **forms: bool) -> None:
        classes = np.zeros(self._grid.length, dtype=int)
        classes[self._grid.positions] = of_rows
        self.cycles.append(Cycle(seconds / self.seconds, classes, np.arange(size) / size, name, **forms))
