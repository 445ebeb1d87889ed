"""Fits the models, and splits what each cause adds to each effect into one share for each lag."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from causaltoolkit.numerics.least_squares import LagRegression, cholesky
from causaltoolkit.options import Options
from causaltoolkit.parallel import spread

PAIRS_A_TASK = 50_000


@dataclass(frozen=True, eq=False)
class Fits:
    """Arrays over ``[cause, effect]``.

    Attributes
    ----------
    steps
        ``steps[cause, effect, k] ** 2`` is the fall in the effect's residual sum of squares when the cause's
        lag k + 1 joins its lags before. Without a link these are independent, with the noise's variance.
    unmixing
        ``[cause, effect, lag, k]``, upper triangular: the coefficients are ``unmixing @ steps``.
    misfit, freedom
        The residual sum of squares with all of the cause's lags, and its degrees of freedom.
    weights
        ``[effect, regressor]``: each effect's own model.
    """

    steps: np.ndarray
    unmixing: np.ndarray
    misfit: np.ndarray
    freedom: np.ndarray
    weights: np.ndarray


def fit_full(regression: LagRegression) -> Fits:
    """Every effect on all regressors. One inverse Gram matrix gives the test of every pair."""
    size, n_variables = regression.n_regressors, regression.n_variables
    factor = cholesky(regression.gram)
    weights, steps, unmixing = _leave_each_out(
        factor[:size, :size], factor[size:, :size], regression.lag_terms
    )
    misfit = (factor[size:, size:] ** 2).sum(axis=1)
    freedom = np.full((1, n_variables), len(regression.rows) - size - 1)
    return Fits(steps, unmixing[:, None], misfit[None], freedom, weights)


def fit_screened(
    regression: LagRegression, drivers: Sequence[Sequence[int]], delays: np.ndarray, options: Options
) -> Fits:
    """Every effect on its own past, its `drivers` and its ``delays[effect, :]``, with each cause in turn."""
    n_variables, lag_terms = regression.n_variables, regression.lag_terms
    models = [
        (effect, [effect, *drivers[effect]], lag_terms.size + np.flatnonzero(delays[effect]))
        for effect in range(n_variables)
    ]
    batch = max(PAIRS_A_TASK // n_variables, 1)
    tasks = [models[start : start + batch] for start in range(0, n_variables, batch)]
    shared = (regression.gram, lag_terms, len(regression.rows))
    answers = [fit for fits in spread(_fit_effects, shared, tasks, options, "Fitting") for fit in fits]
    steps, unmixing, misfit, freedom, weights = (
        np.stack(parts, axis=1) for parts in zip(*answers, strict=True)
    )
    return Fits(steps, unmixing, misfit, freedom, weights.T)


def _fit_effects(
    shared: tuple[np.ndarray, np.ndarray, int], models: Sequence[tuple[int, list[int], np.ndarray]]
) -> list[tuple[np.ndarray, ...]]:
    gram, lag_terms, n_rows = shared
    n_variables, order = lag_terms.shape
    n_regressors = len(gram) - n_variables
    cause_grams = gram[lag_terms[:, :, None], lag_terms[:, None]] + 1e-10 * n_rows * np.eye(order)
    answers: list[tuple[np.ndarray, ...]] = []
    for effect, members, delay_terms in models:
        terms = np.concatenate([lag_terms[members].ravel(), delay_terms, [n_regressors + effect]])
        factor = cholesky(gram[np.ix_(terms, terms)])
        misfit = factor[-1, -1] ** 2

        # A cause outside the model: what its lags add, once the model's terms are taken out of them.
        overlaps = (np.linalg.inv(factor) @ gram[terms])[:, lag_terms].transpose(1, 2, 0)
        rest = cause_grams - overlaps[:, :, :-1] @ overlaps[:, :, :-1].mT
        rest[members] = np.eye(order)
        whitener = np.linalg.inv(cholesky(rest))
        steps, unmixing = (whitener @ overlaps[:, :, -1:])[:, :, 0] * factor[-1, -1], whitener.mT
        misfits = np.maximum(misfit - (steps * steps).sum(axis=1), 1e-12 * misfit)
        freedom = np.full(n_variables, n_rows - len(terms) - order)

        blocks = np.arange(len(members) * order).reshape(-1, order)
        own_weights, own_steps, unmixing[members] = _leave_each_out(
            factor[:-1, :-1], factor[-1:, :-1], blocks
        )
        steps[members], misfits[members], freedom[members] = own_steps[:, 0], misfit, n_rows - len(terms)
        weights = np.zeros(n_regressors)
        weights[terms[:-1]] = own_weights[0]
        answers.append((steps, unmixing, misfits, freedom, weights))
    return answers


def _leave_each_out(
    factor: np.ndarray, targets: np.ndarray, blocks: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The weights of a model, and the steps and the unmixing of each block of its terms given all others.

    `factor` is the Cholesky factor of the terms' Gram matrix, and `targets` the rows that would follow it.
    """
    whitener = np.linalg.inv(factor)
    weights = targets @ whitener
    columns = whitener.T[blocks]
    # A block of the inverse Gram matrix is the covariance of its coefficients. Factor it from the last lag.
    unmixing = cholesky((columns @ columns.mT)[:, ::-1, ::-1])[:, ::-1, ::-1]
    return weights, np.linalg.solve(unmixing, weights.T[blocks]).mT, unmixing
