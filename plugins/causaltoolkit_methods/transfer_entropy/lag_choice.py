"""A quick measure of dependence that picks the lags on which the costly one is spent."""

import numpy as np

from causaltoolkit_methods._nonlinear.conditioning import shapes
from causaltoolkit_methods._nonlinear.pair_tests import LagSets


class LagChooser:
    """Correlates a line, a bowl and a wave of each lag in `past` with the effect and with its size."""

    def __init__(self, past: np.ndarray, effect: np.ndarray, lags: LagSets) -> None:
        self._past = _orthonormal(shapes(past)).reshape(-1, len(effect))
        self._effect = _orthonormal(shapes(effect)[:2]) * np.sqrt(len(effect))
        self._order = lags.order
        self._sets = [
            np.array(chosen) - 1 for chosen, weight in zip(lags.sets, lags.weights, strict=True) if weight
        ]
        self._members = np.array(
            [np.isin(np.arange(lags.order), chosen) for chosen in self._sets], dtype=float
        )
        self._freedoms = self._members.sum(axis=1) * len(self._past) * len(self._effect) / lags.order
        self._log_weights = np.log(lags.weights[lags.weights > 0])

    def strengths(self, order: np.ndarray) -> np.ndarray:
        """A chi-square for each lag, with the past's rows taken in this `order`."""
        inverse = np.empty_like(order)
        inverse[order] = np.arange(len(order))
        correlations = self._past @ self._effect.take(inverse, axis=1).T
        return (correlations * correlations).reshape(self._order, -1).sum(axis=1)

    def best_set(self, order: np.ndarray) -> np.ndarray:
        """The rows of `past` that make up the most promising set of lags."""
        if len(self._sets) == 1:
            return self._sets[0]
        ratio = np.maximum(self._members @ self.strengths(order) / self._freedoms, 1.0)
        surprise = self._freedoms / 2 * (ratio - 1 - np.log(ratio))  # Chernoff's bound on -log p
        return self._sets[np.argmax(surprise + self._log_weights)]


def _orthonormal(features: np.ndarray) -> np.ndarray:
    """Along the axis before the last. Features that are 0 stay 0."""
    gram = features @ features.mT + 1e-9 * np.eye(features.shape[-2])
    return np.linalg.inv(np.linalg.cholesky(gram)) @ features
