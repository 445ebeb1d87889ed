"""Keeps a record of the steps taken, and words it as one sentence for each."""

from collections.abc import Iterable, Sequence

import numpy as np

from causaltoolkit.data.stationarize.grid import Grid
from causaltoolkit.data.stationarize.seasons import MOST_HARMONICS

MOST_LISTED = 6
SENTENCES = {
    "logarithm": "Put {names} on a logarithmic scale: the swings grow with the level.",
    "levels": "Subtracted each run's own mean from {names}: the runs differ in level.",
    "levels so far": "Subtracted each run's own mean so far from {names}: the runs differ in level.",
    "slopes": "Subtracted each run's own straight line from {names}: the runs differ in slope.",
    "course": "Subtracted the course that all runs share from {names}.",
    "season": "Removed a season of {details} steps from {names}.",
    "changing season": "Subtracted what earlier cycles predict from {names}: the season changes over time.",
    "line": "Removed a linear trend from {names}.",
    "curve": "Removed a curved trend from {names}.",
    "shift": "Removed level shifts from {names}, at {details}.",
    "walk": "Took the step-to-step changes of {names}, which could not be told from a random walk.",
    "second walk": "Took the changes of {names} a second time: the first changes still wandered.",
    "tied": "Kept the levels of {names}: a link acts through a wandering level, as in cointegration.",
    "shock": "Left out a shock shared by several columns, at {details}.",
    "outlier": "Left out outliers in {names}, at {details}.",
    "patched": "Replaced outliers in {names} by the value before them, at {details}.",
    "volatility": "Evened out the slowly changing volatility of {names}.",
}


class Record:
    """For each kind of step in `SENTENCES`, the columns that it changed and its details."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._steps: dict[str, tuple[set[int], set[float]]] = {}

    def __bool__(self) -> bool:
        return bool(self._steps)

    def add(self, kind: str, columns: np.ndarray, details: Iterable[float] = ()) -> bool:
        """Note a step, with its periods or its steps on the grid. Return whether it touched any column."""
        if len(columns):
            known_columns, known_details = self._steps.setdefault(kind, (set(), set()))
            known_columns.update(columns.tolist())
            known_details.update(details)
        return len(columns) > 0

    def withdraw(self, kind: str) -> None:
        self._steps.pop(kind, None)

    def sentences(self) -> list[str]:
        names = self._grid.series.names
        return [
            SENTENCES[kind].format(
                names=_listed([names[column] for column in sorted(columns)]),
                details=_listed(_periods(details) if kind == "season" else self._spells(details)),
            )
            for kind, (columns, details) in self._steps.items()
        ]

    def _spells(self, steps: set[float]) -> list[str]:
        """Neighbouring steps as one span of time stamps or row numbers."""
        spells: list[list[int]] = []
        for row in sorted({self._grid.row_at(int(step)) for step in steps}):
            if spells and row == spells[-1][1] + 1:
                spells[-1][1] = row
            else:
                spells.append([row, row])
        worded = [" to ".join(map(self._when, sorted(set(spell)))) for spell in spells[:MOST_LISTED]]
        return worded + [""] * (len(spells) - len(worded))

    def _when(self, row: int) -> str:
        times = self._grid.series.times
        return f"row {row + 1}" if times is None else str(times[row]).removesuffix(" 00:00:00")


def _periods(periods: set[float]) -> list[str]:
    """The periods, longest first, without near repeats and harmonics."""
    kept: list[float] = []
    for period in sorted(periods, reverse=True):
        # A whole period is worth naming even as part of a longer one, like the day in the week.
        most = 1 if abs(period - round(period)) < 1e-6 else MOST_HARMONICS
        if not any(abs(longer / period / min(round(longer / period), most) - 1) < 0.01 for longer in kept):
            kept.append(period)
    return [f"{period:.4g}" if period < 1000 else f"{period:.0f}" for period in kept]


def _listed(items: Sequence[str]) -> str:
    if len(items) > MOST_LISTED:
        items = [*items[: MOST_LISTED - 1], f"{len(items) - MOST_LISTED + 1} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
