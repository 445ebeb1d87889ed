"""The state of the cleaning: the working values, their AR(p) fit, flags for each column, and the log."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from causaltoolkit.data.cleaning.stationarize import panels
from causaltoolkit.data.cleaning.stationarize.autoregression import Autoregression, order_for
from causaltoolkit.data.cleaning.stationarize.events import resid_sizes
from causaltoolkit.data.cleaning.stationarize.grid import Grid
from causaltoolkit.data.cleaning.treatment import TreatmentLog
from causaltoolkit.data.series import TimeSeries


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


class Workspace:
    """The steps change `values`, (columns, steps), in place and tell `did`. Flags are by column.

    Attributes
    ----------
    spans, n_tests
        The runs that are searched for seasons and drift one by one, and how many columns that makes in all.
    may_change, may_transform
        Whether a column may be cleaned at all, and whether it may be logged or differenced.
    settles, keeps_level
        Whether its transient is its dynamics, and whether a link acts through its level.
    seasons, responses
        The seasons that have been subtracted, and those of them that an input explains and that will return.
    shocks
        The step at which each shared shock began.
    """

    def __init__(self, series: TimeSeries, chosen: Mapping[str, str]) -> None:
        self.series, self.grid, self.record = series, Grid(series), TreatmentLog(series.names)
        self.values = self.grid.lay_out(series.values)
        self.has_runs = len(self.grid.starts) > 1
        self.order = order_for(self.values, series.n_rows // len(self.grid.starts))
        self.spans = [
            slice(start, stop)
            for start, stop in zip(self.grid.starts.tolist(), self.grid.stops.tolist(), strict=True)
            if not self.has_runs or stop - start >= panels.SHORTEST_OWN_RUN
        ]
        self.n_tests = series.n_variables * max(len(self.spans), 1)
        self.may_change = np.array([chosen.get(name) != "none" for name in series.names])
        self.may_transform = np.array([name not in chosen for name in series.names])
        self.settles = panels.settles(self.values, self.grid)
        self.is_input, self.is_logged = np.zeros((2, series.n_variables), dtype=bool)
        self.keeps_level, self.is_cointegrated_walk = np.zeros((2, series.n_variables), dtype=bool)
        self.differences = np.zeros(series.n_variables, dtype=int)
        self.seasons: np.ndarray | None = None
        self.responses = np.zeros(self.values.shape)
        self.shocks: list[int] = []
        self._fit: Autoregression | None = None
        self._sizes: np.ndarray | None = None

    @property
    def fit(self) -> Autoregression:
        if self._fit is None:
            self._fit = Autoregression(self.values, self.order)
        return self._fit

    def fit_of(self, span: slice) -> Autoregression:
        return Autoregression(self.values[:, span], self.order) if self.has_runs else self.fit

    @property
    def sizes(self) -> np.ndarray:
        """The processes' residuals in robust standard deviations, without their signs."""
        if self._sizes is None:
            self._sizes = resid_sizes(self.fit)
            self._sizes[~self.is_process] = 0
            if self.has_runs:  # a run may start anywhere
                self._sizes[:, self.grid.step_in_run < self.order] = 0
        return self._sizes

    @property
    def is_process(self) -> np.ndarray:
        return self.may_change & ~self.is_input

    def had(self, *kinds: str) -> np.ndarray:
        """Which columns have a step of any of these kinds on record."""
        names = self.record.names(*kinds)
        return np.array([name in names for name in self.series.names])

    def note(
        self, kind: str, columns: Iterable[int], detail: str = "", steps: np.ndarray | None = None
    ) -> None:
        rows = () if steps is None else self.grid.rows_at(steps).tolist()
        self.record.add(kind, [self.series.names[column] for column in columns], detail, rows)

    def did(self, kind: str, columns: np.ndarray, steps: np.ndarray | None = None) -> bool:
        """Note a step that changed these `columns`, and return whether there are any."""
        if len(columns):
            self.note(kind, columns, steps=steps)
            self.refit()
        return len(columns) > 0

    def refit(self) -> None:
        self._fit = self._sizes = None

    def difference(self, columns: np.ndarray) -> bool:
        if len(columns) == 0:
            return False
        self.values[columns] = np.diff(self.values[columns], prepend=np.nan)
        for part in (self.seasons, self.responses):
            if part is not None:
                part[columns] = np.diff(part[columns], prepend=0)
        self.differences[columns] += 1
        self.did("difference", columns[self.differences[columns] == 1])
        self.did("second difference", columns[self.differences[columns] == 2])
        return True

    def rows(self) -> np.ndarray:
        """The columns at the rows of the series."""
        return self.values if self.grid.length == self.series.n_rows else self.values[:, self.grid.positions]
