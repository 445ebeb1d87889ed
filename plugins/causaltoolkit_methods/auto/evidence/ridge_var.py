"""Ridge vector autoregressions: linear evidence given all variables, where parents are too many to pick."""

import numpy as np

from causaltoolkit.numerics.least_squares import LeastSquares, whitener
from causaltoolkit_methods.auto.evidence.dictionary import unit
from causaltoolkit_methods.auto.evidence.timeline import Timeline


def _ridge_gram(columns: np.ndarray, n_shrunk: int) -> np.ndarray:
    """The Gram matrix of unit columns. The first ones are shrunk, and more so as the rows become few."""
    gram = columns @ columns.T
    gram[np.diag_indices(n_shrunk)] += 1e-6 + 0.5 * (n_shrunk / columns.shape[1]) ** 2
    return gram


def ridge_fit(regressors: np.ndarray, targets: np.ndarray) -> tuple[LeastSquares, np.ndarray]:
    """The ridge regression of unit columns, and its residuals."""
    count, n_rows = regressors.shape
    gram = _ridge_gram(np.vstack([regressors, targets]), count)
    fit = LeastSquares(gram, len(targets), max(n_rows - count, n_rows / 4))
    return fit, targets - fit.params @ regressors


def precision_matrix(columns: np.ndarray) -> np.ndarray:
    whitening = whitener(_ridge_gram(columns, len(columns)))
    return whitening.T @ whitening


def _regress(present: np.ndarray, lagged: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Z-scores as (effects, causes, lags), the coefficients, and the residuals."""
    n, n_rows = present.shape
    fit, resid = ridge_fit(unit(np.stack(lagged, axis=1)).reshape(-1, n_rows), unit(present))
    noise = (np.vecdot(resid, resid) + 1e-7) / fit.df_resid
    scores = fit.params / np.sqrt(noise[:, None] * np.vecdot(fit.whitening.T, fit.whitening.T))
    return scores.reshape(n, n, -1), fit.params, resid


def z_scores(timeline: Timeline, axis: np.ndarray, order: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A ridge VAR's z-scores, coefficients and residuals. Lags that the data cannot afford score 0."""
    lags = range(1, 1 + min(order, timeline.order, timeline.horizon))
    fitted, coefficients, residuals = _regress(timeline.back(axis, 0), [timeline.back(axis, k) for k in lags])
    scores = np.zeros((len(axis), len(axis), order))
    scores[..., : len(lags)] = fitted
    return scores, coefficients, residuals


def backward_scores(timeline: Timeline) -> np.ndarray:
    """A VAR's strength with time reversed, which turns a real link round but not one made by noise."""
    steps = [timeline.back(timeline.values, lag) for lag in range(min(2, timeline.order) + 1)]
    return np.linalg.norm(_regress(steps[-1], steps[:-1])[0], axis=-1)


def coarse_scores(timeline: Timeline, width: int) -> np.ndarray:
    """Z-scores of a VAR(2) on sums of `width` steps, in which a slow link stands out from fast noise."""
    n = len(timeline.values)
    ends = timeline.rows[3 * width :: width]
    if len(ends) < 12 or timeline.run_length < 4 * width or timeline.horizon < width:
        return np.zeros((n, n, 2))
    totals = np.cumsum(timeline.values, axis=1)
    sums = [totals[:, ends - k * width] - totals[:, ends - (k + 1) * width] for k in range(3)]
    return _regress(sums[0], sums[1:])[0]


def continuous_scores(transition: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Z-scores of the continuous-time drift behind a VAR(1), which drops paths taken within one step."""
    identity = np.eye(len(transition))
    # Up to a factor, the off-diagonal of this inverse is the Padé approximation of the matrix logarithm.
    inverse = np.linalg.pinv(1.05 * identity + transition)
    drift = -inverse / np.outer(np.abs(inverse.diagonal()) + 0.01, np.abs(inverse.diagonal()) + 0.01)
    return drift * (np.abs(scores) + 1e-9) / (np.abs(transition) + 1e-9)
