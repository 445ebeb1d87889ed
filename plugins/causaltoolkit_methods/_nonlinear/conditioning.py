"""What a nonlinear test of one pair allows for: which lags of which variables, and in which rows.

Every lag of the effect enters as a straight line, and so does every lag of the other variables, or of a
screened few. The terms that predict the effect best may also bend and interact. They are chosen without
the cause, so the choice cannot make the cause look better than it is.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.numerics.screening import strongest_drivers

ROWS_PER_LINE = 5
MOST_LINES = 100
ROWS_PER_CURVE = 30
MOST_CURVES = 6


class Term(NamedTuple):
    variable: int
    lag: int


@dataclass(frozen=True, eq=False)
class Baseline:
    """The model of an effect without the cause. `curved` is a part of `straight`, the most telling first."""

    effect: int
    rows: np.ndarray
    straight: tuple[Term, ...]
    curved: tuple[Term, ...]


def lagged(features: np.ndarray, terms: Iterable[tuple[int, int]], rows: np.ndarray) -> np.ndarray:
    """From `features` as (variables, ..., all rows), each (variable, lag), as (terms, ..., `rows`)."""
    first, end = rows[0], rows[-1] + 1
    if end - first == len(rows):
        return np.array([features[variable, ..., first - lag : end - lag] for variable, lag in terms])
    return np.array([features[variable].take(rows - lag, axis=-1) for variable, lag in terms])


def by_variable(values: np.ndarray) -> np.ndarray:
    """(rows, variables) as (variables, rows), with the mean, 0, in place of a missing value."""
    return np.ascontiguousarray(np.where(np.isnan(values), 0.0, values).T)


def shapes(values: np.ndarray) -> np.ndarray:
    """A line, a bounded bowl and a bounded wave of standardized values, on a new axis before the last."""
    bounded = np.tanh(0.6 * values)
    square = bounded * bounded
    stacked = np.stack([values, square, bounded * (square - 0.4)], axis=-2)
    return stacked - stacked.mean(axis=-1, keepdims=True)


class Conditioning:
    """Builds the baselines for tests of lags 1 to `order`."""

    def __init__(self, series: TimeSeries, order: int, conditional: bool) -> None:
        self.order = order
        self.conditional = conditional and series.n_variables > 2
        self._values = by_variable(series.values)
        self._shapes = shapes(self._values)
        self._observed = ~np.isnan(series.values.T)
        self._has_gaps = ~self._observed.all(axis=1)
        self._depths = np.array([series.depth([column]) for column in range(series.n_variables)])
        typical_rows = int(np.median((self._depths >= order).sum(axis=1)))
        room = _room_for_others(typical_rows, order)
        self.is_screened = self.conditional and series.n_variables - 2 > room
        self._drivers = strongest_drivers(series, order, room + 1) if self.is_screened else None

    def baselines(self, effect: int, causes: Iterable[int]) -> list[tuple[Baseline, list[int]]]:
        """The baselines of an effect, each with the causes that share it. Some may have few rows, or none."""
        is_complete = self._depths[effect] >= self.order
        everyone = np.arange(len(self._values))
        allowed = everyone if self.conditional else np.array([effect])
        best = self._best_terms(effect, allowed, is_complete)
        others = self._drivers[effect] if self._drivers else self._in_neutral_order(allowed, effect)
        involved = {*others, *(term.variable for term in best)}

        groups: dict[int | None, list[int]] = {}
        for cause in causes:
            groups.setdefault(cause if cause in involved or self._has_gaps[cause] else None, []).append(cause)
        baselines = []
        for own, sharing in groups.items():
            cause = sharing[0]
            usable = is_complete & np.r_[False, self._depths[cause, :-1] >= self.order - 1]
            terms = best
            if any(term.variable == own for term in best):  # the cause may have stood in for a true driver
                terms = self._best_terms(effect, allowed[allowed != own], is_complete)
            rest = [other for other in others if other != own]
            baselines.append((self._baseline(effect, np.flatnonzero(usable), terms, rest), sharing))
        return baselines

    def _in_neutral_order(self, allowed: np.ndarray, effect: int) -> list[int]:
        """The other variables, in an order that does not depend on that of the columns."""
        others = allowed[allowed != effect]
        closeness = np.abs(self._values[others, :-1] @ self._values[effect, 1:])
        return others[np.argsort(-closeness)].tolist()

    def _baseline(self, effect: int, rows: np.ndarray, best: Sequence[Term], others: list[int]) -> Baseline:
        # A row that lacks a telling term is dropped, up to half of the rows. Otherwise the mean stands in.
        fewest = len(rows) / 2
        for variable, lag in best:
            if self._has_gaps[variable] and len(kept := rows[self._observed[variable, rows - lag]]) >= fewest:
                rows = kept
        variables = [effect, *others[: _room_for_others(len(rows), self.order)]]
        straight = [Term(variable, lag) for variable in variables for lag in range(1, self.order + 1)]
        best = best[: max(1, len(rows) // ROWS_PER_LINE)]
        curved = best[: min(max(1, len(rows) // ROWS_PER_CURVE), MOST_CURVES)]
        return Baseline(effect, rows, tuple(dict.fromkeys([*straight, *best])), tuple(curved))

    def _best_terms(self, effect: int, allowed: np.ndarray, usable: np.ndarray) -> list[Term]:
        """Forward selection among the `shapes` of all lags, for as long as the best beats chance.

        Unlike linear screening it sees a driver that acts through its size alone. The effect's last value
        comes first.
        """
        terms = [Term(effect, 1)]
        rows = np.flatnonzero(usable)
        if len(rows) < 2 * ROWS_PER_LINE:
            return terms
        pool = self._shapes if len(allowed) == len(self._shapes) else self._shapes[allowed]
        n_shapes = pool.shape[1]
        pool = pool.reshape(-1, pool.shape[-1])

        def products(columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
            """Of `weights` with each column at each lag. Shifting the weights spares copies of the pool."""
            shifted = np.zeros((self.order, len(usable)))
            for lag in range(1, self.order + 1):
                shifted[lag - 1, rows - lag] = weights
            return columns @ shifted.T

        basis = np.full((1, len(rows)), len(rows) ** -0.5)
        residual = self._values[effect, rows] - self._values[effect, rows].mean()
        lengths = products(pool * pool, np.ones(len(rows))) - products(pool, basis[0]) ** 2
        floor = 1e-6 * np.abs(lengths) + 1e-9
        covariances = products(pool, residual)
        by_chance = 2 * np.log(lengths.size) + 1
        column, lag = n_shapes * int(np.searchsorted(allowed, effect)), 1
        for step in range(min(3 * MOST_CURVES, len(rows) // ROWS_PER_LINE)):
            direction = pool[column, rows - lag]
            direction = direction - (basis @ direction) @ basis
            direction /= np.sqrt(direction @ direction + 1e-9)
            basis = np.vstack([basis, direction])
            overlaps, weight = products(pool, direction), direction @ residual
            residual = residual - weight * direction
            covariances -= weight * overlaps
            lengths -= overlaps * overlaps
            gains = np.where(lengths > floor, covariances**2 / np.maximum(lengths, floor), 0.0)
            share = min(gains.max() / (residual @ residual + 1e-6), 1 - 1e-12)
            if -(len(rows) - step - 3) * np.log1p(-share) < by_chance:
                break
            column, earlier = divmod(int(gains.argmax()), self.order)
            lag = earlier + 1
            terms.append(Term(int(allowed[column // n_shapes]), lag))
        return list(dict.fromkeys(terms))


def _room_for_others(n_rows: int, order: int) -> int:
    """How many other variables fit into a baseline, with all their lags."""
    return max(0, min(n_rows // ROWS_PER_LINE, MOST_LINES) // order - 1)
