"""Linear evidence given all other variables at once, for systems with too many parents to pick one by one."""

import numpy as np
from scipy.linalg import lapack

from causaltoolkit_methods.auto.evidence.pursuit import unit
from causaltoolkit_methods.auto.evidence.timeline import Timeline


def ridge_inverse(columns: np.ndarray) -> np.ndarray:
    """The inverse Gram matrix of unit columns, shrunk more as the rows become few."""
    count, n_rows = columns.shape
    gram = columns @ columns.T
    gram.flat[:: count + 1] += 1e-6 + 0.5 * (count / n_rows) ** 2
    lower = lapack.dpotri(lapack.dpotrf(gram, lower=True)[0], lower=True)[0]
    return lower + np.tril(lower, -1).T


def partial_correlations(columns: np.ndarray) -> np.ndarray:
    precision = ridge_inverse(columns)
    scale = np.sqrt(precision.diagonal())
    return -precision / scale / scale[:, None]


def ridge_var(timeline: Timeline, axis: np.ndarray, order: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A ridge VAR's z-scores as (effects, causes, lags), its coefficients, and its residuals."""
    n, n_rows, fitted_order = len(axis), len(timeline.rows), min(order, timeline.order, timeline.horizon)
    past, present = unit(timeline.past(axis, fitted_order)).reshape(-1, n_rows), unit(timeline.back(axis, 0))
    inverse = ridge_inverse(past)
    coefficients = present @ past.T @ inverse
    residuals = present - coefficients @ past
    noise = (np.vecdot(residuals, residuals) + 1e-7) / max(n_rows - len(past), n_rows / 4)
    scores = np.zeros((n, n, order))
    scores[..., :fitted_order] = (coefficients / np.sqrt(noise[:, None] * inverse.diagonal())).reshape(n, n, -1)
    return scores, coefficients, residuals


def continuous_scores(transition: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Z-scores of the continuous-time drift behind a VAR(1), which drops paths taken within one step."""
    identity = np.eye(len(transition))
    # Up to a factor, the off-diagonal of this inverse is the Padé approximation of the matrix logarithm.
    inverse = np.linalg.pinv(1.05 * identity + transition)
    drift = -inverse / np.outer(np.abs(inverse.diagonal()) + 0.01, np.abs(inverse.diagonal()) + 0.01)
    return drift * (np.abs(scores) + 1e-9) / (np.abs(transition) + 1e-9)
