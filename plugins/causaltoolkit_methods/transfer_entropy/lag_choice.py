"""A quick measure of dependence that picks the lags on which the costly one is spent."""

import numpy as np

from causaltoolkit.numerics.least_squares import NEGLIGIBLE, whitener
from causaltoolkit_methods._nonlinear.conditioning import shapes
from causaltoolkit_methods._nonlinear.lag_sets import LagSets


class LagChooser:
    """Correlates the `shapes` of each lag in `past` with the effect and with its size."""

    def __init__(self, past: np.ndarray, effect: np.ndarray, lags: LagSets) -> None:
        self._past = _orthonormal(shapes(past)).reshape(-1, len(effect))
        self._effect = _orthonormal(shapes(effect)[:2]) * np.sqrt(len(effect))
        self._order = lags.order
        self._sets = [
            np.array(chosen) - 1 for chosen, weight in zip(lags.sets, lags.weights, strict=True) if weight
        ]
        self._members = np.zeros((lags.order, len(self._sets)))
        for column, chosen in zip(self._members.T, self._sets, strict=True):
            column[chosen] = 1
        self._df = self._members.sum(axis=0) * len(self._past) * len(self._effect) / lags.order
        self._log_weights = np.log(lags.weights[lags.weights > 0])

    def strengths(self, orders: np.ndarray) -> np.ndarray:
        """A chi-square for each lag, with the past's rows taken in each of the `orders`."""
        inverse = np.empty_like(orders)
        for places, order in zip(inverse, orders, strict=True):
            places[order] = np.arange(len(order))
        correlations = self._effect.take(inverse, axis=1) @ self._past.T
        return (
            np.square(correlations).reshape(len(self._effect), len(orders), self._order, -1).sum(axis=(0, 3))
        )

    def best_sets(self, orders: np.ndarray) -> list[np.ndarray]:
        """For each of the `orders`, the rows of `past` that make up the most promising set of lags."""
        if len(self._sets) == 1:
            return self._sets * len(orders)
        ratio = np.maximum(self.strengths(orders) @ self._members / self._df, 1.0)
        chernoff = self._df / 2 * (ratio - 1 - np.log(ratio))  # a bound on -log p
        return [self._sets[best] for best in (chernoff + self._log_weights).argmax(axis=1)]


def _orthonormal(features: np.ndarray) -> np.ndarray:
    """Along the axis before the last. Features that are 0 stay 0."""
    return whitener(features @ features.mT + 10 * NEGLIGIBLE * np.eye(features.shape[-2])) @ features
