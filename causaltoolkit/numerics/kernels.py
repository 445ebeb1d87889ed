"""Gaussian kernels and their finite feature maps: Nyström's, and random Fourier features."""

import numpy as np
from scipy.linalg.lapack import dsygv

# Added to the landmarks' Gram matrix, which is singular when the kernel is wide or landmarks repeat.
JITTER = 1e-6


def squared_distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Between the rows of two arrays."""
    distances = points @ (-2 * others.T)
    distances += (points * points).sum(axis=1)[:, None]
    distances += (others * others).sum(axis=1)
    return distances


def median_heuristic(distances: np.ndarray) -> float:
    """The γ of ``exp(-γ d²)`` from squared distances. Ties are left out, or the median could be 0."""
    apart = distances[distances > 1e-9 * distances.max() + 1e-12]
    if apart.size == 0:
        return 1.0
    return 1.0 / np.partition(apart, apart.size // 2)[apart.size // 2]


def choose_landmarks(points: np.ndarray, count: int) -> np.ndarray:
    """The row numbers of up to `count` landmarks, spread over the rows.

    Rows far from the origin weigh more, so that rare spikes get landmarks. The choice takes no random
    numbers, and does not depend on the order or the signs of the columns.
    """
    if len(points) <= count:
        return np.arange(len(points))
    weights = np.cumsum(np.einsum("ij,ij->i", points, points) + points.shape[1])
    return np.searchsorted(weights, (np.arange(count) + 0.5) * (weights[-1] / count))


def centre(kernel: np.ndarray) -> np.ndarray:
    """Subtract each column's mean, in place."""
    kernel -= np.full(len(kernel), 1 / len(kernel)) @ kernel
    return kernel


def principal_axes(centred: np.ndarray, gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The axes of the Nyström features ``centred @ axes``, and the features' squared norms in rising order.

    `centred` is the kernel between the points and the landmarks, less its column means; `gram` is the
    kernel among the landmarks. Inner products of the features approximate the centred kernel. Their
    columns are orthogonal, so a ridge regression on them takes no further solve, whatever its penalty.
    """
    # At these sizes the checks in scipy.linalg.eigh take a third as long as the work.
    spectrum, axes, failed = dsygv(centred.T @ centred, gram + JITTER * np.eye(len(gram)))
    if failed:
        raise np.linalg.LinAlgError("The kernel's eigenvalues did not converge.")
    return axes, np.maximum(spectrum, 0.0)


def draw_frequencies(dimension: int, gammas: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A random Fourier feature of ``exp(-γ d²)`` for each γ: a column of frequencies, and then a phase."""
    frequencies = np.sqrt(2 * gammas) * rng.standard_normal((dimension, len(gammas)))
    return np.vstack([frequencies, rng.uniform(0, 2 * np.pi, len(gammas))])


def mean_embedding(points: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """The mean over `points` of the random Fourier features of `draw_frequencies`, less the origin's."""
    # NumPy's sine is many times faster in single precision, which is all that a forest reads.
    total, phases = np.zeros(frequencies.shape[1]), frequencies[-1].astype(np.float32)
    for start in range(0, len(points), 2048):
        half = (points[start : start + 2048] @ (frequencies[:-1] / 2)).astype(np.float32)
        # This is cos(2 half + phase) - cos(phase), without the cancellation near the origin.
        total -= 2 * (np.sin(half) * np.sin(half + phases)).sum(axis=0, dtype=float)
    return total / len(points)
