"""What a nonlinear test of one pair conditions on: which lags of which variables, and in which rows.

Every lag of the effect enters linearly, and so does every lag of the other variables, or of a screened few.
The terms that predict the effect best may also bend and interact. They are chosen without the cause, so the
choice cannot make the cause look better than it is.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from causaltoolkit import TimeSeries
from causaltoolkit.numerics.lags import by_variable
from causaltoolkit.numerics.screening import LaggedCandidates, strongest_drivers
from causaltoolkit_methods._blocks import block_leaders

ROWS_PER_LINEAR_TERM, MOST_LINEAR_TERMS = 5, 100
ROWS_PER_NONLINEAR_TERM, MOST_NONLINEAR_TERMS = 30, 6
N_SHAPES = 3


class LaggedVariable(NamedTuple):
    variable: int
    lag: int


@dataclass(frozen=True, eq=False)
class Baseline:
    """The restricted model of an effect. `nonlinear` is a part of `linear`, the strongest first."""

    effect: int
    rows: np.ndarray
    linear: tuple[LaggedVariable, ...]
    nonlinear: tuple[LaggedVariable, ...]


def shapes(values: np.ndarray) -> np.ndarray:
    """Linear, bounded quadratic and bounded cubic functions of z-scores, on a new axis before the last."""
    bounded = np.tanh(0.6 * values)
    square = bounded * bounded
    stacked = np.stack([values, square, bounded * (square - 0.4)], axis=-2)
    return stacked - stacked.mean(axis=-1, keepdims=True)


class Conditioning:
    """Builds the baselines for tests of lags 1 to `order` of the wanted `pairs`.

    A cause's whole block stays out of its baseline, or two like columns would hide each other's link.
    """

    def __init__(self, series: TimeSeries, order: int, pairs: np.ndarray, conditional: bool = True) -> None:
        self.order, self._pairs = order, pairs
        self.conditional = conditional and series.n_variables > 2
        self._values = by_variable(series.values)
        self._leaders = block_leaders(series)
        self._observed = ~np.isnan(series.values.T)
        self._has_gaps = ~self._observed.all(axis=1)
        self._depths = np.array([series.depth([column]) for column in range(series.n_variables)])
        typical_rows = int(np.median((self._depths >= order).sum(axis=1)))
        room = _room_for_others(typical_rows, order)
        self.is_screened = self.conditional and series.n_variables - 2 > room
        self._drivers = strongest_drivers(series, order, room + 1) if self.is_screened else None

        # For each effect, with no block left out, and then with each one that it chose: a cause may have
        # stood in for a true driver.
        effects = np.flatnonzero(pairs.any(axis=0)).tolist()
        self._best = self._best_terms([(effect, None) for effect in effects])
        cases: list[tuple[int, int | None]] = []
        for effect in effects:
            chosen = sorted({self._leaders[term.variable] for term in self._best[effect, None]})
            cases += [(effect, leader) for leader in chosen if pairs[self._leaders == leader, effect].any()]
        self._best |= self._best_terms(cases)

    def baselines(self, effect: int) -> list[tuple[Baseline, list[int]]]:
        """The baselines of an effect, each with the causes that share it. Some may have few rows, or none."""
        is_complete = self._depths[effect] >= self.order
        best, leaders = self._best[effect, None], self._leaders
        others = self._drivers[effect] if self._drivers else self._in_neutral_order(effect)
        involved = {*leaders[others], *(leaders[term.variable] for term in best)}

        groups: dict[int | None, list[int]] = {}
        for cause in np.flatnonzero(self._pairs[:, effect]).tolist():
            needs_its_own = leaders[cause] in involved or self._has_gaps[cause]
            groups.setdefault(cause if needs_its_own else None, []).append(cause)
        baselines = []
        for sharing in groups.values():
            leader = leaders[sharing[0]]
            usable = is_complete & np.append(False, self._depths[sharing[0], :-1] >= self.order - 1)
            terms = self._best.get((effect, leader), best)
            rest = [other for other in others if leaders[other] != leader]
            baselines.append((self._baseline(effect, np.flatnonzero(usable), terms, rest), sharing))
        return baselines

    def _in_neutral_order(self, effect: int) -> list[int]:
        """The other variables, in an order that does not depend on that of the columns."""
        if not self.conditional:
            return []
        closeness = np.abs(self._values[:, :-1] @ self._values[effect, 1:])
        return [other for other in np.argsort(-closeness).tolist() if other != effect]

    def _baseline(
        self, effect: int, rows: np.ndarray, best: Sequence[LaggedVariable], others: list[int]
    ) -> Baseline:
        # A row that lacks a strong term is dropped, up to half of the rows. Otherwise the mean stands in.
        fewest = len(rows) / 2
        for variable, lag in best:
            if self._has_gaps[variable] and len(kept := rows[self._observed[variable, rows - lag]]) >= fewest:
                rows = kept
        variables = [effect, *others[: _room_for_others(len(rows), self.order)]]
        linear = [LaggedVariable(variable, lag) for variable in variables for lag in range(1, self.order + 1)]
        best = best[: max(1, len(rows) // ROWS_PER_LINEAR_TERM)]
        nonlinear = best[: min(max(1, len(rows) // ROWS_PER_NONLINEAR_TERM), MOST_NONLINEAR_TERMS)]
        return Baseline(effect, rows, tuple(dict.fromkeys([*linear, *best])), tuple(nonlinear))

    def _best_terms(
        self, cases: list[tuple[int, int | None]]
    ) -> dict[tuple[int, int | None], list[LaggedVariable]]:
        """For each effect and block to leave out, forward selection among the `shapes` of all lags.

        Unlike linear screening it sees a driver that acts through its size alone. The effect's last value
        comes first.
        """
        if not cases:
            return {}
        effects = np.array([effect for effect, _ in cases])
        usable = self._depths[effects] >= self.order
        allowed = np.array([(self._leaders != leader) & self.conditional for _, leader in cases])
        allowed[np.arange(len(cases)), effects] = True
        room, width = usable.sum(axis=1) // ROWS_PER_LINEAR_TERM, N_SHAPES * self.order
        candidates = LaggedCandidates(shapes(self._values).reshape(-1, usable.shape[1]), self.order)
        targets, last_values = np.where(usable, self._values[effects], np.nan), width * effects[:, None]
        most = np.minimum(room, N_SHAPES * MOST_NONLINEAR_TERMS) * (room > 1)
        chosen = candidates.select(
            targets, last_values, most, allowed.repeat(N_SHAPES, axis=1), constant=True
        )
        best = {}
        for case, numbers in zip(cases, chosen, strict=True):
            terms = [LaggedVariable(number // width, number % self.order + 1) for number in numbers]
            best[case] = list(dict.fromkeys([LaggedVariable(case[0], 1), *terms]))
        return best


def _room_for_others(n_rows: int, order: int) -> int:
    """How many other variables fit into a baseline, with all their lags."""
    return max(0, min(n_rows // ROWS_PER_LINEAR_TERM, MOST_LINEAR_TERMS) // order - 1)
