"""Lag selection by a quick chi-square of dependence, so that the costly estimate is made only once."""

import numpy as np

from causaltoolkit.numerics.least_squares import NEGLIGIBLE, whitener
from causaltoolkit_methods._nonlinear.conditioning import shapes
from causaltoolkit_methods._nonlinear.lag_sets import LagSets


class LagChooser:
    """Correlates the `shapes` of each lag in `past` with the effect and with its size."""

    def __init__(self, past: np.ndarray, effect: np.ndarray, lags: LagSets) -> None:
        self._past = _orthonormal(shapes(past)).reshape(-1, len(effect))
        self._effect = _orthonormal(shapes(effect)[:2]) * np.sqrt(len(effect))
        tried = np.flatnonzero(lags.weights)
        self._sets = [np.array(lags.sets[place]) - 1 for place in tried]
        self._members = np.column_stack([np.bincount(chosen, minlength=lags.order) for chosen in self._sets])
        self._df = self._members.sum(axis=0) * len(self._past) * len(self._effect) / lags.order
        self._log_weights = np.log(lags.weights[tried])

    def strengths(self, shuffles: np.ndarray) -> np.ndarray:
        """A chi-square for each lag, with the past's rows taken in the order of each of the `shuffles`."""
        inverse = np.empty_like(shuffles)
        for places, shuffle in zip(inverse, shuffles, strict=True):
            places[shuffle] = np.arange(len(shuffle))
        squares = np.square(self._effect.take(inverse, axis=1) @ self._past.T)
        return squares.reshape(len(self._effect), len(shuffles), len(self._members), -1).sum(axis=(0, 3))

    def best_sets(self, shuffles: np.ndarray) -> list[np.ndarray]:
        """For each of the `shuffles`, the rows of `past` that make up the most promising set of lags."""
        if len(self._sets) == 1:
            return self._sets * len(shuffles)
        ratio = np.maximum(self.strengths(shuffles) @ self._members / self._df, 1.0)
        chernoff = self._df / 2 * (ratio - 1 - np.log(ratio))  # a bound on -log p
        return [self._sets[best] for best in (chernoff + self._log_weights).argmax(axis=1)]


def _orthonormal(features: np.ndarray) -> np.ndarray:
    """Along the axis before the last. Features that are 0 stay 0."""
    return whitener(features @ features.mT + 10 * NEGLIGIBLE * np.eye(features.shape[-2])) @ features
