"""A multivariate time series or panel with gaps: the one form in which methods see data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from causaltoolkit.errors import DataError

if TYPE_CHECKING:
    from pathlib import Path

    import pandas as pd

Columns = Sequence[int] | np.ndarray


@dataclass(frozen=True, eq=False)
class Windows:
    """Complete lag windows: ``past[i, j, k]`` is variable j, k + 1 steps before ``present[i]``.

    ``rows[i]`` is the row of the series that ``present[i]`` comes from.
    """

    present: np.ndarray
    past: np.ndarray
    rows: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)


@dataclass(frozen=True)
class Unit:
    """The way back from a prepared column to the user's own units.

    The column was, in this order: turned from a running total into its increments (`is_rate`), logged
    (`is_log`), differenced `differences` times, freed of additive nuisance terms, and divided by `scale`.
    It `wanders` if it is a random walk that was left in levels, as for its cointegration.
    """

    scale: float = 1.0
    is_rate: bool = False
    is_log: bool = False
    differences: int = 0
    wanders: bool = False


AS_IS = Unit()


@dataclass(frozen=True, eq=False)
class Drift:
    """A polynomial of this `degree` and level `shifts` at these rows; their sum's `values`, as `unscaled`."""

    degree: int
    shifts: tuple[int, ...]
    values: np.ndarray


@dataclass(frozen=True, eq=False)
class TimeSeries:
    """Named variables over one or more runs, with gaps. Its arrays are read-only.

    Attributes
    ----------
    values
        Rows are time steps, columns are variables, NaN is a missing value. Runs follow one another.
    names
        One for each column.
    runs, steps
        For each row, its run (0, 1, ...) and its time in whole steps. A jump in `steps` is a gap.
    times
        Each row's time stamp, if the data had any.
    original
        The standardized values before they were stationarized; None if nothing has changed them.
    notes
        What has been done to the data, as sentences.
    sources
        The files that the data came from. No output is written over them.
    blocks
        For each block's name, the columns that count as one variable under it.
    units
        For each prepared column's name, the way back to the user's units.
    treatment
        For each column's name, also of those set aside, every step of its preparation as a phrase.
    exogenous
        The names of the columns that can be causes but never effects, such as a fixed schedule.
    inputs
        The names of the columns that look set rather than measured: steps, flags, pulses and schedules.
    run_names
        What the data call each run, if they name them.
    scales
        The local noise scale that each value has been divided by, finite and positive; None if nothing was
        rescaled. A coefficient keeps its meaning only in the `unscaled` values.
    drifts
        For each column that lost a trend or level shifts, what they were.
    has_stated_gaps
        Whether the user has said which codes mean missing, so that none is to be guessed.
    sampling_rate
        Rows a second, if the user gave the input's rate.
    rows_per_step
        How many of the input's rows were averaged into one.

    Examples
    --------
    >>> series = TimeSeries.from_array(np.arange(12.0).reshape(2, 3, 2), ["x", "y"])
    >>> series.n_rows, series.n_runs, series.windows(1).rows.tolist()
    (6, 2, [1, 2, 4, 5])
    """

    values: np.ndarray
    names: tuple[str, ...]
    runs: np.ndarray
    steps: np.ndarray
    times: pd.Index | None = None
    original: np.ndarray | None = None
    notes: tuple[str, ...] = ()
    sources: tuple[Path, ...] = ()
    blocks: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    units: Mapping[str, Unit] = field(default_factory=dict)
    treatment: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    exogenous: frozenset[str] = frozenset()
    inputs: frozenset[str] = frozenset()
    run_names: tuple[str, ...] = ()
    scales: np.ndarray | None = None
    has_stated_gaps: bool = False
    sampling_rate: float | None = None
    rows_per_step: float = 1
    drifts: Mapping[str, Drift] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.values.shape != (len(self.runs), len(self.names)) or len(self.steps) != len(self.runs):
            raise DataError("A TimeSeries needs a name for each column, and a run and a step for each row.")
        if len(set(self.names)) < len(self.names):
            repeated = next(name for name in self.names if self.names.count(name) > 1)
            raise DataError(f"Two columns are named {repeated!r}. Rename or remove one.")
        for name in ("values", "runs", "steps", "original", "scales"):
            if (array := getattr(self, name)) is not None and array.flags.writeable:
                view = array.view()
                view.flags.writeable = False
                object.__setattr__(self, name, view)

    @classmethod
    def from_array(cls, values: np.ndarray, names: Sequence[str] | None = None) -> TimeSeries:
        """From a (rows, variables) array, or a (runs, rows, variables) one."""
        values = np.asarray(values, dtype=float)
        n_runs, length, n_variables = values.shape if values.ndim == 3 else (1, *values.shape)
        return cls(
            values.reshape(-1, n_variables),
            tuple(names or (f"x{column}" for column in range(n_variables))),
            np.repeat(np.arange(n_runs), length),
            np.tile(np.arange(length), n_runs),
        )

    @property
    def n_rows(self) -> int:
        return self.values.shape[0]

    @property
    def n_variables(self) -> int:
        return self.values.shape[1]

    @property
    def n_runs(self) -> int:
        return 1 if self.is_unbroken else 1 + int(np.count_nonzero(np.diff(self.runs)))

    @property
    def is_unbroken(self) -> bool:
        """Whether the rows are one run of consecutive time steps."""
        runs, steps = self.runs, self.steps
        return len(runs) == 0 or bool(runs[0] == runs[-1] and steps[-1] - steps[0] == len(steps) - 1)

    @property
    def unscaled(self) -> np.ndarray:
        """The values times their `scales`: each column on one constant scale."""
        return self.values if self.scales is None else self.values * self.scales

    @cached_property
    def reach(self) -> np.ndarray:
        """For each row, how many steps lead up to it without a missing time step or a new run."""
        if self.is_unbroken:
            return np.arange(self.n_rows)
        return _streak(np.r_[False, (np.diff(self.runs) == 0) & (np.diff(self.steps) == 1)])

    def positions_in(self, names: Sequence[str]) -> np.ndarray:
        """The place of each column among `names`, such as those of the series that it was prepared from."""
        places = {name: place for place, name in enumerate(names)}
        return np.array([places[name] for name in self.names])

    def select(self, columns: Columns) -> TimeSeries:
        """The series of these columns only, in this order."""
        return replace(
            self,
            values=self.values[:, columns],
            names=tuple(self.names[column] for column in columns),
            original=None if self.original is None else self.original[:, columns],
            scales=None if self.scales is None else self.scales[:, columns],
        )

    def take(self, rows: slice | np.ndarray) -> TimeSeries:
        """The series of these rows only. Rows left out become gaps."""
        return replace(
            self,
            values=self.values[rows],
            runs=self.runs[rows],
            steps=self.steps[rows],
            times=None if self.times is None else self.times[rows],
            original=None if self.original is None else self.original[rows],
            scales=None if self.scales is None else self.scales[rows],
            drifts={},
        )

    def stretches(self, n_rows: int, count: int) -> TimeSeries:
        """At most `n_rows` rows, in `count` evenly spread stretches; all, if there are no more."""
        if self.n_rows <= n_rows:
            return self
        starts = np.linspace(0, self.n_rows - n_rows // count, count).astype(int)
        return self.take((starts[:, None] + np.arange(n_rows // count)).ravel())

    def with_values(self, by_variable: np.ndarray, divisors: np.ndarray) -> TimeSeries:
        """With new values, given as (variables, rows), whose columns were divided by the `divisors`."""
        units, drifts = dict(self.units), {}
        for name, divisor in zip(self.names, divisors.tolist(), strict=True):
            if drift := self.drifts.get(name):
                drifts[name] = replace(drift, values=drift.values / (divisor or 1))
            unit = units.get(name, AS_IS)  # built anew, since `replace` is slow on wide data
            units[name] = Unit(
                unit.scale * divisor, unit.is_rate, unit.is_log, unit.differences, unit.wanders
            )
        return replace(self, values=np.ascontiguousarray(by_variable.T), units=units, drifts=drifts)

    def with_notes(self, *notes: str) -> TimeSeries:
        return replace(self, notes=self.notes + notes) if notes else self

    def shifted(self, lag: int) -> np.ndarray:
        """The values `lag` steps before each row; NaN across a gap in time or the border of a run."""
        earlier = np.full_like(self.values, np.nan)
        rows = np.flatnonzero(self.reach >= lag)
        earlier[rows] = self.values[rows - lag]
        return earlier

    def depth(self, columns: Columns | None = None) -> np.ndarray:
        """For each row, the longest complete window that ends in it; -1 if the row itself has a gap."""
        values = self.values if columns is None else self.values[:, columns]
        missing = np.isnan(values)
        if not missing.any():
            return self.reach
        complete = ~missing.any(axis=1)
        return np.where(complete, np.minimum(self.reach, _streak(np.r_[False, complete[:-1]])), -1)

    def windows(self, order: int, columns: Columns | None = None) -> Windows:
        """All windows of `order` lags that span no missing value, missing time step or border of a run.

        Name only the `columns` that you need, so that gaps in the others cost no rows.
        """
        values = self.values if columns is None else self.values[:, columns]
        rows = np.flatnonzero(self.depth(columns) >= order)
        if len(rows) == 0:
            raise DataError(
                f"The data hold no {order + 1} complete time steps in a row. "
                "Use a smaller lag, or leave out the columns with the most gaps."
            )
        spans = sliding_window_view(values, order + 1, axis=0)
        unbroken = rows[-1] - rows[0] + 1 == len(rows)  # then a view will do, with no copy
        spans = spans[rows[0] - order : rows[-1] - order + 1] if unbroken else spans[rows - order]
        return Windows(spans[:, :, -1], spans[:, :, -2::-1], rows)


def _streak(continues: np.ndarray) -> np.ndarray:
    """How many True values in a row end at each position. The first value must be False."""
    position = np.arange(len(continues))
    return position - np.maximum.accumulate(np.where(continues, 0, position))
