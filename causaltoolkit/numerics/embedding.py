"""Conditional mean embeddings: the law of a variable's next value given a past, as a point in feature space.

Order, bandwidth, ridge and the filter's r/q are all chosen by leave-one-out error.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from causaltoolkit.numerics.kalman import filter_states
from causaltoolkit.numerics.kernels import (
    choose_landmarks,
    median_heuristic,
    principal_features,
    squared_distances,
)

# Multiples of the median heuristic's γ. The first is nearly linear, and the only one for long orders.
BANDWIDTHS = (0.15, 1.2)
LONGEST_FLEXIBLE_ORDER = 3
# Multiples of the bandwidth, which makes each about the noise-to-signal ratio that it suits.
RIDGES = np.array([0.01, 0.1, 0.5, 2.0, 8.0, 40.0, 400.0])
NOISE_RATIOS = (0.25, 1.0, 4.0)

TARGET_BANDWIDTH = 0.2
TARGET_LANDMARKS = np.array([0.01, 0.12, 0.37, 0.63, 0.88, 0.99])  # quantiles
TARGET_RANK = 4


@dataclass(frozen=True, eq=False)
class Embedding:
    """The held-out errors ``φ(y) - μ``, as (features, rows), and the settings that gave them."""

    residuals: np.ndarray
    error: float
    order: int
    bandwidth: float
    ridge: float
    noise_ratio: float = 0.0


@dataclass(frozen=True, eq=False)
class _Space:
    """The feature space of a past under one kernel."""

    order: int
    bandwidth: float
    features: np.ndarray
    spectrum: np.ndarray


def target_features(values: np.ndarray) -> np.ndarray:
    """φ(y) for each value of one variable, centred, as (features, rows)."""
    points = values[:, None]
    landmarks = np.quantile(values, TARGET_LANDMARKS)[:, None]
    # Like the median heuristic for normal data, but safe when most values are tied.
    gamma = TARGET_BANDWIDTH / max(values.var(), 1e-12)
    kernel, gram = (np.exp(-gamma * (rows - landmarks.T) ** 2) for rows in (points, landmarks))
    return np.ascontiguousarray(principal_features(kernel, gram)[0][:, -TARGET_RANK:].T)


def embed(
    past: np.ndarray, targets: np.ndarray, orders: Sequence[int], history: np.ndarray | None = None
) -> list[Embedding]:
    """The best embedding of each target given one past. The targets share the costly decompositions.

    Parameters
    ----------
    past
        (rows, lags, variables), the nearest lag first. The kernel is a product of Gaussian kernels.
    targets
        (targets, features, rows), from `target_features`.
    orders
        The numbers of lags to choose from.
    history
        For each row, how many rows before it the Kalman filter may read. None fixes r = 0.
    """
    best: dict[int, tuple[Embedding, _Space]] = {}
    for space in _spaces(past, orders):
        for target, fit in enumerate(_regress(space, targets)):
            # The margin lets the simpler of two equal fits win, whatever the rounding.
            if target not in best or fit.error < best[target][0].error * (1 - 1e-7):
                best[target] = fit, space
    if history is None:
        return [fit for fit, _ in best.values()]
    return [_with_filter(fit, space, targets[target], history) for target, (fit, space) in best.items()]


def _spaces(past: np.ndarray, orders: Sequence[int]) -> Iterator[_Space]:
    for order in orders:
        points = past[:, :order].reshape(len(past), -1)
        dimension = points.shape[1]
        # Enough for the quadratic terms of a short past, and for the linear terms of any.
        rank = max(min(6 + 6 * dimension, 36), dimension + 12)
        landmarks = choose_landmarks(points, rank)
        distances = squared_distances(points, points[landmarks])
        distances *= -median_heuristic(distances[landmarks])
        for bandwidth in BANDWIDTHS if order <= LONGEST_FLEXIBLE_ORDER else BANDWIDTHS[:1]:
            kernel = np.exp(bandwidth * distances)
            yield _Space(order, bandwidth, *principal_features(kernel, kernel[landmarks]))


def _regress(space: _Space, targets: np.ndarray) -> Iterator[Embedding]:
    """Each target's best ridge regression, which is the filter at r = 0."""
    features, n_rows = space.features, len(space.features)
    shrinkage = 1 / (space.spectrum + space.bandwidth * RIDGES[:, None])
    inflation = 1 / (1 - 1 / n_rows - shrinkage @ (features * features).T)
    for target in targets:
        weights = shrinkage[:, None, :] * (target @ features)
        misfit = (weights.reshape(-1, features.shape[1]) @ features.T).reshape(len(RIDGES), -1, n_rows)
        misfit -= target
        misfit *= inflation[:, None, :]
        errors = np.einsum("rkt,rkt->r", misfit, misfit) / n_rows
        best = errors.argmin()
        yield Embedding(-misfit[best], errors[best], space.order, space.bandwidth, RIDGES[best])


def _with_filter(fit: Embedding, space: _Space, target: np.ndarray, history: np.ndarray) -> Embedding:
    """Raise r/q from 0 for as long as the error falls by more than one row's worth."""
    if fit.ridge == RIDGES[-1]:  # nothing is predictable, so the state does not matter
        return fit
    features = space.features
    weighted = features / (space.spectrum + space.bandwidth * fit.ridge)
    follows = np.flatnonzero(history)
    transition = weighted[follows - 1].T @ features[follows]
    readout = target @ weighted
    held_out = fit.residuals
    for ratio in NOISE_RATIOS:
        states = filter_states(features, transition, ratio, history)
        # The last term takes each row's own target out of the readout (Sherman-Morrison).
        influence = 1 / len(features) + np.einsum("ij,ij->i", states, weighted)
        residuals = target - readout @ states.T + influence * held_out
        error = np.vdot(residuals, residuals) / len(features)
        if error >= fit.error * (1 - 1 / len(features)):
            break
        fit = replace(fit, residuals=residuals, error=float(error), noise_ratio=ratio)
    return fit
