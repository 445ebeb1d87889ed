"""Sequential sums of squares: what each lag of each cause adds to the equation of each effect."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from causaltoolkit import Options
from causaltoolkit.numerics.lag_regression import LagRegression
from causaltoolkit.numerics.lags import batches
from causaltoolkit.numerics.least_squares import JITTER, NEGLIGIBLE, whitener
from causaltoolkit.parallel import spread

PAIRS_A_TASK = 50_000


@dataclass(frozen=True, eq=False)
class SequentialFits:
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


def fit_full(regression: LagRegression) -> SequentialFits:
    """Every effect on all regressors. One inverse Gram matrix gives the test of every pair."""
    fit = regression.fit()
    sequential, cov_root = fit.sequential(regression.lag_terms)
    df_resid = np.full((1, regression.n_variables), fit.df_resid)
    return SequentialFits(sequential, cov_root[:, None], fit.nested_ssr[None, :, -1], df_resid, fit.params)


def fit_screened(
    regression: LagRegression, drivers: Sequence[Sequence[int]], delays: np.ndarray, options: Options
) -> SequentialFits:
    """Every effect on its own past, its `drivers` and its ``delays[effect, :]``, with each cause in turn."""
    n_variables, lag_terms = regression.n_variables, regression.lag_terms
    models = [
        (effect, [effect, *drivers[effect]], lag_terms.size + np.flatnonzero(delays[effect]))
        for effect in range(n_variables)
    ]
    tasks = [models[part] for part in batches(n_variables, PAIRS_A_TASK // n_variables)]
    answers = [fit for fits in spread(_fit_effects, regression, tasks, options, "Fitting") for fit in fits]
    sequential, cov_root, ssr, df_resid, params = (np.stack(part, 1) for part in zip(*answers, strict=True))
    return SequentialFits(sequential, cov_root, ssr, df_resid, params.T)


def _fit_effects(
    regression: LagRegression, models: Sequence[tuple[int, list[int], np.ndarray]]
) -> list[tuple[np.ndarray, ...]]:
    gram, lag_terms, order = regression.gram, regression.lag_terms, regression.order
    cause_grams = gram[lag_terms[:, :, None], lag_terms[:, None]] + NEGLIGIBLE * regression.n_obs * np.eye(
        order
    )
    answers: list[tuple[np.ndarray, ...]] = []
    for effect, members, delay_terms in models:
        terms = np.append(lag_terms[members], delay_terms)
        fit = regression.fit(terms, np.array([effect]))
        ssr, params = fit.nested_ssr[0, -1], np.zeros(regression.n_regressors)
        params[terms] = fit.params[0]

        # A cause outside the model: what its lags add, once the model's terms are taken out of them.
        products = gram[terms]
        overlaps = (fit.whitening @ products)[:, lag_terms].transpose(1, 2, 0)
        rest = cause_grams - overlaps @ overlaps.mT
        rest[members] = np.eye(order)
        cov_root = whitener(rest).mT
        with_resid = gram[regression.n_regressors + effect] - fit.params[0] @ products
        sequential = np.vecmat(with_resid[lag_terms], cov_root)
        ssrs = np.maximum(ssr - (sequential * sequential).sum(axis=1), JITTER * ssr)
        df_resid = np.full(regression.n_variables, fit.df_resid - order)

        inside, cov_root[members] = fit.sequential(np.arange(len(members) * order).reshape(-1, order))
        sequential[members], ssrs[members], df_resid[members] = inside[:, 0], ssr, fit.df_resid
        answers.append((sequential, cov_root, ssrs, df_resid, params))
    return answers
