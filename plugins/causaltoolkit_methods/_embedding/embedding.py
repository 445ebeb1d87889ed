"""Conditional mean embeddings: the law of a variable's next value given a past, as a point in feature space.

Order, bandwidth and ridge are chosen by generalized cross-validation, the filter's r/q by leave-one-out
error. Every prediction that leaves this module was made without the row that it predicts.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from causaltoolkit.numerics import kernels
from causaltoolkit_methods._embedding.kalman import filter_states

# Multiples of the median heuristic's γ. The first is nearly linear, and the only one for long orders.
BANDWIDTHS = (0.15, 1.0)
LONGEST_FLEXIBLE_ORDER = 3
# Multiples of the bandwidth, which makes each about the noise-to-signal ratio that it suits.
RIDGES = np.array([0.01, 0.04, 0.15, 0.5, 1.5, 4.0, 12.0, 40.0, 120.0])
# Fits with more degrees of freedom than this share of the rows win by luck too often.
MOST_DF_SHARE = 0.4
ORDER_ROWS = 10_000  # enough to choose the order on; the rest is always tuned on all rows
NOISE_RATIOS = (0.3, 1.0, 3.0)
# The share of the target that the past must explain before it is worth filtering.
WORTH_FILTERING = 0.1

# For the smoothers of the tests, which are fixed in advance and not tuned.
SMOOTHING = 0.3  # the ridge, as a share of the largest eigenvalue
FAINTEST = 0.02  # features of less weight are dropped

TARGET_BANDWIDTH = 0.15
TARGET_LANDMARKS = np.array([0.01, 0.12, 0.37, 0.63, 0.88, 0.99])  # quantiles
TARGET_RANK = 4


class Space(NamedTuple):
    """The feature space of a past under one kernel. See `principal_axes`."""

    order: int
    bandwidth: float
    kernel: np.ndarray
    axes: np.ndarray
    spectrum: np.ndarray


def mean_squared_error(resid: np.ndarray) -> float:
    """Of the errors ``φ(y) - μ`` of an embedding, which are (features, rows)."""
    return float(np.vdot(resid, resid)) / resid.shape[1]


def target_features(values: np.ndarray) -> np.ndarray:
    """φ(y) for each value of one variable, centred, as (features, rows)."""
    landmarks = np.sort(values)[np.rint(TARGET_LANDMARKS * (len(values) - 1)).astype(int)]
    # Like the median heuristic for normal data, but safe when most values are tied.
    gamma = TARGET_BANDWIDTH / max(values.var(), 1e-12)
    kernel, gram = (np.exp(-gamma * (points[:, None] - landmarks) ** 2) for points in (values, landmarks))
    axes, _ = kernels.principal_axes(kernels.centre(kernel), gram)
    return axes[:, -TARGET_RANK:].T @ kernel.T


def spaces(past: np.ndarray, orders: Sequence[int]) -> Iterator[Space]:
    """The candidate spaces of a past of (rows, lags, variables), under a product of Gaussian kernels."""
    for order in orders:
        points = past[:, :order].reshape(len(past), -1)
        dimension, is_flexible = points.shape[1], order <= LONGEST_FLEXIBLE_ORDER
        # Enough for the quadratic terms of a short past, and for the linear terms of any.
        rank = max(min(3 + 6 * dimension, 33), dimension + 6) if is_flexible else dimension + 6
        landmarks = kernels.choose_landmarks(points, rank)
        distances = kernels.squared_distances(points, points[landmarks])
        gamma = kernels.median_heuristic(distances[landmarks])
        for bandwidth in BANDWIDTHS if is_flexible else BANDWIDTHS[:1]:
            kernel = np.exp(-gamma * bandwidth * distances)
            gram = kernel[landmarks]
            yield Space(order, bandwidth, kernel, *kernels.principal_axes(kernels.centre(kernel), gram))


def smoothers(past: np.ndarray, orders: Sequence[int]) -> tuple[np.ndarray, list[tuple[int, slice]]]:
    """A kernel regression on each of the `spaces`: the features of all, and each one's order and columns.

    A regression's smoother is ``F @ F.T``, where F is its columns of the single-precision (rows, features).
    """
    blocks, parts, start = [], [], 0
    for space in spaces(past, orders):
        ridged = space.spectrum + SMOOTHING * space.spectrum[-1] + 1e-12
        kept = space.spectrum > FAINTEST * ridged
        blocks.append(space.kernel @ (space.axes[:, kept] / np.sqrt(ridged[kept])))
        parts.append((space.order, slice(start, start + kept.sum())))
        start += kept.sum()
    return np.hstack(blocks, dtype=np.float32), parts


def tune(past: np.ndarray, orders: Sequence[int], targets: np.ndarray) -> list[tuple[Space, float]]:
    """For each of the (targets, features, rows), the space of the past and the ridge that predict it best."""
    n_targets, n_features, n_rows = targets.shape
    if n_rows > 2 * ORDER_ROWS:
        # Steps of the golden ratio cover the rows evenly, and fall in with no season.
        sample = np.sort((np.arange(ORDER_ROWS) * (np.sqrt(5) - 1) / 2 % 1 * n_rows).astype(int))
        orders = sorted({space.order for space, _ in tune(past[sample], orders, targets[..., sample])})
    stacked, totals = targets.reshape(-1, n_rows), (targets * targets).sum(axis=(1, 2))[:, None]
    lowest = [np.inf] * n_targets
    best: dict[int, tuple[Space, float]] = {}
    for space in spaces(past, orders):
        ridges = space.bandwidth * RIDGES
        shrinkage = 1 / (space.spectrum[:, None] + ridges)
        energy = ((stacked @ space.kernel @ space.axes) ** 2).reshape(n_targets, n_features, -1).sum(axis=1)
        ssr = totals - energy @ (shrinkage * (1 + ridges * shrinkage))
        df_model = space.spectrum @ shrinkage
        errors = ssr / (n_rows - 1 - df_model) ** 2
        errors[:, 1 + df_model > MOST_DF_SHARE * n_rows] = np.inf
        for target, choice in enumerate(errors.argmin(axis=1)):
            # The margin lets the simpler of two equal fits win, whatever the rounding.
            if errors[target, choice] < lowest[target] * (1 - 1e-7):
                lowest[target], best[target] = errors[target, choice], (space, ridges[choice])
    return [best[target] for target in range(n_targets)]


def embed(space: Space, ridge: float, target: np.ndarray, history: np.ndarray) -> np.ndarray:
    """The held-out errors ``φ(y) - μ`` of a kernel Kalman filter that may read ``history[row]`` earlier rows.

    r/q rises from 0, which is ridge regression, while the error falls by more than one row's worth.
    """
    features, n_rows = space.kernel @ space.axes, len(history)
    weighted = features / (space.spectrum + ridge)
    readout = target @ weighted
    leverage = 1 / n_rows + np.einsum("ij,ij->i", features, weighted)
    best = held_out = (target - readout @ features.T) / (1 - leverage)
    if mean_squared_error(best) >= (1 - WORTH_FILTERING) * mean_squared_error(target):
        return best
    follows = np.flatnonzero(history)
    transition = weighted[follows - 1].T @ features[follows]
    for ratio in NOISE_RATIOS:
        states = filter_states(features, transition, ratio, history)
        # The last term takes each row's own target out of the readout (Sherman-Morrison).
        influence = 1 / n_rows + np.einsum("ij,ij->i", states, weighted)
        filtered = target - readout @ states.T + influence * held_out
        if mean_squared_error(filtered) >= mean_squared_error(best) * (1 - 1 / n_rows):
            break
        best = filtered
    return best
