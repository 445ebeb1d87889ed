"""The columns as the regressions see them: on a grid, transformed, and with the part that each plays."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from causaltoolkit.data.cleaning.stationarize import input_detection, panels
from causaltoolkit.data.cleaning.stationarize.autoregression import Autoregression, order_for
from causaltoolkit.data.cleaning.stationarize.cycles import Calendar, is_customary
from causaltoolkit.data.cleaning.stationarize.grid import Grid
from causaltoolkit.data.cleaning.stationarize.smoothing import lagged
from causaltoolkit.data.cleaning.treatment import WORDINGS, TreatmentLog
from causaltoolkit.data.series import Drift, TimeSeries


@dataclass(frozen=True, eq=False)
class Policy:
    """What the caller knows and wants.

    Attributes
    ----------
    raw
        The same rows in the user's units, for logarithms.
    chosen
        The user's transformation for some columns. They get no other, and ``"none"`` gets no cleaning at all.
    keep_levels
        Remove only seasons.
    """

    raw: TimeSeries
    chosen: Mapping[str, str] = field(default_factory=dict)
    keep_levels: bool = False


class Columns:
    """The `values`, (columns, steps), and the `record` of what is done to them. Flags are by column.

    Attributes
    ----------
    may_change, may_difference
        Whether a column may be cleaned at all, and whether it may be logged or differenced.
    is_input, is_schedule
        Whether its changes are the experiment, and whether they are exactly predictable too.
    scales
        What each cell has been divided by.
    drifts
        By column, the trend and the level shifts that it has lost, in its unit before any `scales`.
    """

    def __init__(self, series: TimeSeries, policy: Policy) -> None:
        self.names, self.keeps_levels = series.names, policy.keep_levels
        self.grid, self.record = Grid(series), TreatmentLog(series.names)
        self.calendar, self.values = Calendar(self.grid), self.grid.lay_out(series.values)
        self.order = order_for(self.values, int(self.grid.run_length))
        self.scales, self.differences = np.ones((len(self.names), 1)), np.zeros(len(self.names), dtype=int)
        self.drifts: dict[int, Drift] = {}
        self.is_input, self.is_schedule, self.is_logged, self.is_tied_walk = np.zeros(
            (4, len(self.names)), bool
        )

        kinds = input_detection.input_kinds(self.values)
        periods = input_detection.schedules(self.baseline, self.calendar.cycles)
        self.is_schedule[list(periods)] = True
        # A period that no clock keeps is the schedule's own, and so is every other line in the spectrum.
        self.has_programme = not all(map(is_customary, periods.values()))
        self.is_input[list(kinds)] = self.is_input[self.is_schedule] = True
        self.may_change = (
            np.array([policy.chosen.get(name) != "none" for name in self.names]) & ~self.is_schedule
        )
        for column, kind in kinds.items():
            if self.may_change[column]:
                self.note("input", [column], kind)
        self.may_change &= not panels.settle(self.values, self.grid)
        self.may_difference = self.is_process & [name not in policy.chosen for name in self.names]
        self.may_difference &= self.grid.run_length >= panels.SHORTEST_RUN

    @property
    def is_process(self) -> np.ndarray:
        return self.may_change & ~self.is_input

    @cached_property
    def baseline(self) -> Autoregression:
        """The fit of the `values`, until `note` is told of a change."""
        return Autoregression(self.values, self.order)

    def note(self, kind: str, columns: Iterable[int], detail: str = "", steps: Iterable[int] = ()) -> None:
        rows = self.grid.rows_at(np.fromiter(steps, int)).tolist()
        names = [self.names[column] for column in columns]
        self.record.add(kind, names, detail, rows)
        if names and WORDINGS[kind].changes_values:
            vars(self).pop("baseline", None)

    def replace(self, kind: str, cells: np.ndarray, values: np.ndarray | float = np.nan) -> bool:
        """Put `values` in these `cells`, and return whether there are any."""
        for column in np.flatnonzero(cells.any(axis=1)).tolist():
            self.note(kind, [column], steps=np.flatnonzero(cells[column]))
        np.copyto(self.values, values, where=cells)
        return bool(cells.any())

    def difference(self, is_chosen: np.ndarray) -> bool:
        self.values[is_chosen] -= lagged(self.values[is_chosen])
        self.differences += is_chosen
        self.may_difference &= self.differences < 2
        self.note("difference", np.flatnonzero(is_chosen & (self.differences == 1)))
        self.note("second difference", np.flatnonzero(is_chosen & (self.differences == 2)))
        return bool(is_chosen.any())

    def rescale(self, kind: str, is_chosen: np.ndarray, scales: np.ndarray) -> None:
        """Divide these columns by their `scales`, which are 1 where nothing is to change."""
        if (scales != 1).any():
            self.scales = self.scales * np.ones(self.grid.length)
            self.scales[is_chosen] *= scales
            self.values[is_chosen] /= scales
            self.note(kind, np.flatnonzero(is_chosen)[(scales != 1).any(axis=1)])
