"""Geweke's conditional Granger causality by frequency, from one vector autoregression.

The model without the cause is derived from the full one through a Riccati equation, and not fitted, so
the spectrum is never negative and averages to the causality in time.

References
----------
Geweke (1984), Journal of the American Statistical Association 79(388).
Barnett & Seth (2015), Physical Review E 91, 040101, for the state-space form.
"""

import numpy as np

from causaltoolkit.numerics.least_squares import LeastSquares, cholesky

NULL_DRAWS = 4000


def causality(
    var: LeastSquares, causes: np.ndarray, effects: np.ndarray, frequencies: np.ndarray
) -> np.ndarray:
    """From the `causes` to the `effects`, given all other variables, at `frequencies` in cycles a step.

    `var` is the fit of a `LagRegression`.
    """
    loadings = var.params[:, _lag_terms(var, causes)]
    errors, reduced = _without_causes(loadings, var.sigma, causes, frequencies)
    transfer = loadings[effects] @ errors + np.eye(len(var.sigma))[effects]
    own, block = transfer @ var.sigma[:, effects], np.ix_(effects, effects)
    intrinsic = own @ np.linalg.solve(var.sigma[block], own.conj().mT)
    return np.maximum(np.linalg.slogdet(reduced[block])[1] - np.linalg.slogdet(intrinsic)[1], 0)


def threshold(
    var: LeastSquares, causes: np.ndarray, effects: np.ndarray, frequencies: np.ndarray, alpha: float
) -> float:
    """The height that the `causality` passes at any frequency with probability `alpha`, if there is no link.

    Without a link it is a quadratic form in the causes' coefficients, which are drawn from their normal law.
    """
    terms = _lag_terms(var, causes)
    loadings = var.params[:, terms]
    loadings[effects] = 0
    errors = _without_causes(loadings, var.sigma, causes, frequencies)[0]
    shared = var.sigma[:, effects]
    others = var.sigma - shared @ np.linalg.solve(shared[effects], shared.T)
    errors = cholesky(var.inverse[np.ix_(terms, terms)]).T @ errors
    draws = np.random.default_rng(0).normal(size=(len(effects), NULL_DRAWS, len(terms)))
    forms = (errors @ others @ errors.conj().mT).real
    heights = [np.vecdot(draws @ form, draws).sum(axis=0) for form in forms]
    return float(np.quantile(np.max(heights, axis=0), 1 - alpha))


def _lag_terms(var: LeastSquares, causes: np.ndarray) -> np.ndarray:
    return np.arange(var.size).reshape(-1, len(var.sigma))[:, causes].ravel()


def _without_causes(
    loadings: np.ndarray, sigma: np.ndarray, causes: np.ndarray, frequencies: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Kalman's filter for the causes' lags, seen only through the other variables.

    Returns the filter's error as a response to each innovation, (frequencies, lags of the causes, variables),
    and the covariance of the innovations that are then left.
    """
    from scipy.linalg import solve_discrete_are

    size, n_states = loadings.shape
    rest = np.delete(np.arange(size), causes)
    transition, inputs = np.eye(n_states, k=-len(causes)), np.zeros((n_states, size))
    transition[: len(causes)], inputs[np.arange(len(causes)), causes] = loadings[causes], 1
    seen, noise, cross = loadings[rest], sigma[np.ix_(rest, rest)], inputs @ sigma[:, rest]
    cov = solve_discrete_are(transition.T, seen.T, inputs @ sigma @ inputs.T, noise, s=cross)
    gain = np.linalg.solve(seen @ cov @ seen.T + noise, (transition @ cov @ seen.T + cross).T).T
    inputs[:, rest] = -gain
    shifts = np.exp(2j * np.pi * frequencies)[:, None, None] * np.eye(n_states)
    return np.linalg.solve(shifts - transition + gain @ seen, inputs), loadings @ cov @ loadings.T + sigma
