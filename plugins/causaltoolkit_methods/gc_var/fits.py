"""Fits the models, and splits what each cause adds to each effect into one share for each lag."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from causaltoolkit.numerics.least_squares import JITTER, NEGLIGIBLE, LagRegression, cholesky, whitener
from causaltoolkit.options import Options
from causaltoolkit.parallel import spread

PAIRS_A_TASK = 50_000


@dataclass(frozen=True, eq=False)
class Fits:
    """Arrays over ``[cause, effect]``.

    Attributes
    ----------
    sequential
        ``sequential[cause, effect, k] ** 2`` is the sequential sum of squares of the cause's lag k + 1, given
        its lags before. Without a link these are independent, with the noise's variance.
    cov_root
        ``[cause, effect, lag, k]``, an upper triangular root of the coefficients' unscaled covariance. The
        coefficients are ``cov_root @ sequential``.
    ssr, df_resid
        The residual sum of squares with all of the cause's lags, and its degrees of freedom.
    params
        ``[effect, regressor]``: the coefficients of each effect's own model.
    """

    sequential: np.ndarray
    cov_root: np.ndarray
    ssr: np.ndarray
    df_resid: np.ndarray
    params: np.ndarray


def fit_full(regression: LagRegression) -> Fits:
    """Every effect on all regressors. One inverse Gram matrix gives the test of every pair."""
    size, n_variables = regression.n_regressors, regression.n_variables
    factor = cholesky(regression.gram)
    params, sequential, cov_root = _leave_each_out(
        factor[:size, :size], factor[size:, :size], regression.lag_terms
    )
    ssr = (factor[size:, size:] ** 2).sum(axis=1)
    df_resid = np.full((1, n_variables), len(regression.rows) - size - 1)
    return Fits(sequential, cov_root[:, None], ssr[None], df_resid, params)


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
    sequential, cov_root, ssr, df_resid, params = (
        np.stack(parts, axis=1) for parts in zip(*answers, strict=True)
    )
    return Fits(sequential, cov_root, ssr, df_resid, params.T)


def _fit_effects(
    shared: tuple[np.ndarray, np.ndarray, int], models: Sequence[tuple[int, list[int], np.ndarray]]
) -> list[tuple[np.ndarray, ...]]:
    gram, lag_terms, n_rows = shared
    n_variables, order = lag_terms.shape
    n_regressors = len(gram) - n_variables
    cause_grams = gram[lag_terms[:, :, None], lag_terms[:, None]] + NEGLIGIBLE * n_rows * np.eye(order)
    answers: list[tuple[np.ndarray, ...]] = []
    for effect, members, delay_terms in models:
        terms = np.concatenate([lag_terms[members].ravel(), delay_terms, [n_regressors + effect]])
        factor = cholesky(gram[np.ix_(terms, terms)])
        ssr = factor[-1, -1] ** 2

        # A cause outside the model: what its lags add, once the model's terms are taken out of them.
        overlaps = (np.linalg.inv(factor) @ gram[terms])[:, lag_terms].transpose(1, 2, 0)
        rest = cause_grams - overlaps[:, :, :-1] @ overlaps[:, :, :-1].mT
        rest[members] = np.eye(order)
        cov_root = whitener(rest).mT
        sequential = np.vecmat(overlaps[:, :, -1], cov_root) * factor[-1, -1]
        ssrs = np.maximum(ssr - (sequential * sequential).sum(axis=1), JITTER * ssr)
        df_resid = np.full(n_variables, n_rows - len(terms) - order)

        blocks = np.arange(len(members) * order).reshape(-1, order)
        own_params, own_sequential, cov_root[members] = _leave_each_out(
            factor[:-1, :-1], factor[-1:, :-1], blocks
        )
        sequential[members], ssrs[members], df_resid[members] = own_sequential[:, 0], ssr, n_rows - len(terms)
        params = np.zeros(n_regressors)
        params[terms[:-1]] = own_params[0]
        answers.append((sequential, cov_root, ssrs, df_resid, params))
    return answers


def _leave_each_out(
    factor: np.ndarray, targets: np.ndarray, blocks: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A model's coefficients, and `sequential` and `cov_root` for each block of its terms given the rest.

    `factor` is the Cholesky factor of the terms' Gram matrix, and `targets` the rows that would follow it.
    """
    inverse = np.linalg.inv(factor)
    params = targets @ inverse
    columns = inverse.T[blocks]
    # A block of the inverse Gram matrix is the covariance of its coefficients. Factor it from the last lag.
    cov_root = cholesky((columns @ columns.mT)[:, ::-1, ::-1])[:, ::-1, ::-1]
    return params, np.linalg.solve(cov_root, params.T[blocks]).mT, cov_root
