"""F-tests: nested ones and the delay scan merged for each pair, and the joint Wald test for blocks.

Each order and each single delay is a test of its own. The smallest of their p-values would flag far too
many pairs, so they are merged by a weighted harmonic mean (Wilson 2019), with weights fixed beforehand.
"""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy.special import fdtrc

from causaltoolkit import Evidence
from causaltoolkit.numerics.delays import delay_priors
from causaltoolkit.numerics.least_squares import NEGLIGIBLE, LeastSquares, aic
from causaltoolkit.numerics.p_values import SMALLEST_P, cauchy_combination
from causaltoolkit_methods.gc_var.delay_search import FittedVar
from causaltoolkit_methods.gc_var.fits import SequentialFits
from causaltoolkit_methods.gc_var.plan import FEWEST_SPARE_ROWS

# Without a link the harmonic mean p is a little too small: like the least of EXCESS + EXCESS_SLOPE * p
# independent p-values. ``python -m benchmarks.corrections`` derives both numbers from simulated noise.
EXCESS, EXCESS_SLOPE = 1.1, 0.3
# If the rest of the model leaves less than this share of an effect's variance, it predicts it exactly.
EXACT = 1e-9
TINY_P = 1e-280  # too near the end of the floats to tell two p-values apart


def merged_f_tests(model: FittedVar, longest: int | None, inflation: np.ndarray | float) -> Evidence:
    """With no `longest` delay, the one F-test of all the model's lags. `inflation` divides each lag's sum."""
    fits, delays, order = model.fits, model.delays, model.regression.order
    orders = np.arange(1, order + 1)
    explained = np.cumsum(fits.sequential**2, axis=-1)
    restricted = fits.ssr[..., None] + explained[..., -1:]
    ssr = fits.ssr[..., None] + (explained[..., -1:] - explained)
    df_resid = np.broadcast_to(fits.df_resid[..., None] + order - orders, ssr.shape)
    f_values = np.cumsum(fits.sequential**2 / inflation, axis=-1) / orders / (ssr / df_resid)
    f_values *= restricted > EXACT * df_resid

    if longest is None:
        p_values = fdtrc(order, df_resid[..., -1], f_values[..., -1])
        chosen, is_delayed = np.full(p_values.shape, order), np.zeros(p_values.shape, dtype=bool)
    else:
        evidence = delay_priors(longest)[:order] / np.maximum(fdtrc(orders, df_resid, f_values), SMALLEST_P)
        chosen, nested = evidence.argmax(axis=-1) + 1, evidence.sum(axis=-1)
        if (is_tied := nested > 1e250).any():  # p-values too small to compare
            bic = aic(np.log(ssr), df_resid[..., :1], orders, penalty=np.log(df_resid[..., :1]))
            chosen[is_tied] = bic[is_tied].argmin(axis=-1) + 1
        is_delayed = delays.evidence > nested
        p_values = 1 / np.maximum(nested + delays.evidence, 1 + 1e-12)
        if longest > 1:
            p_values = -np.expm1((EXCESS + EXCESS_SLOPE * p_values) * np.log1p(-p_values))

    at_chosen = (*np.indices(chosen.shape, sparse=True), chosen - 1)
    # Past the smallest p-value that a float holds, the partial R² keeps the ranking.
    shares = np.where(is_delayed, delays.correlations**2, explained[at_chosen] / restricted[..., 0])
    return Evidence(
        p_values=p_values,
        scores=abs(np.log10(np.maximum(p_values, TINY_P))) * (1 + shares * (p_values < TINY_P)),
        lags=np.where(is_delayed, delays.lags, _strongest_lag(fits, chosen)),
        statistics=np.where(is_delayed, delays.z**2, f_values[at_chosen]),
        df=np.where(is_delayed, 1, chosen),
        df_resid=np.where(is_delayed, 0, df_resid[at_chosen]),
        n_obs=np.full(chosen.shape, model.regression.n_obs),
        orders=np.where(is_delayed, delays.lags, chosen),
    )


def _strongest_lag(fits: SequentialFits, chosen: np.ndarray) -> np.ndarray:
    """The lag with the largest t statistic at the `chosen` order."""
    is_used = np.arange(fits.sequential.shape[-1]) < chosen[..., None]
    params = np.matvec(fits.cov_root, fits.sequential * is_used)
    variances = np.matvec(fits.cov_root**2, 1.0 * is_used)
    return (params**2 / (variances + 1e-300)).argmax(axis=-1) + 1


def with_joint_tests(
    evidence: Evidence,
    block_pairs: list[tuple[np.ndarray, np.ndarray]],
    model: FittedVar,
    inflation: np.ndarray | float,
    is_order_fixed: bool,
) -> Evidence:
    """The `evidence`, with one test in all cells of each of the (causes, effects) `block_pairs`.

    Where the rows are too few for that, the cells keep their own p-values for the core to merge.
    """
    regression, drivers = model.regression, model.plan.drivers
    n_variables, order = regression.lag_terms.shape
    delay_terms = np.arange(n_variables * order, regression.n_regressors)

    @lru_cache(1)
    def fit(members: tuple[int, ...]) -> LeastSquares | None:
        terms = regression.lag_terms[list(members)].ravel()
        if drivers is None:
            terms = np.append(terms, delay_terms)
        return regression.fit(terms, np.array(members)) if len(terms) + 1 < regression.n_obs else None

    names = ("p_values", "scores", "statistics", "df", "df_resid", "orders")
    arrays: dict = {name: getattr(evidence, name).astype(float) for name in names}
    explained = model.fits.sequential**2 + NEGLIGIBLE
    deflated = explained / inflation
    for causes, effects in block_pairs:
        cells = np.ix_(causes, effects)
        given = range(n_variables) if drivers is None else [one for each in effects for one in drivers[each]]
        members = sorted({*causes, *effects, *given})
        equations = fit(tuple(members))
        if equations is None or equations.df_resid < len(effects) + FEWEST_SPARE_ROWS - 1:
            arrays["statistics"][cells] = arrays["df"][cells] = arrays["df_resid"][cells] = 0
            continue
        terms = (np.searchsorted(members, causes)[:, None] * order + np.arange(order)).ravel()
        df = len(terms) * len(effects)
        # Each lag's inflation counts as far as that lag carries the evidence.
        deflation = deflated[cells].sum() / explained[cells].sum()
        f_value = deflation * equations.joint_wald(terms, np.searchsorted(members, effects)) / df
        if is_order_fixed:  # Lütkepohl's degrees of freedom, as in statsmodels
            df_resid = len(members) * equations.df_resid
            p_value = fdtrc(df, df_resid, f_value)
        else:  # Hotelling's, which hold in small samples; the pairs' own tests add shorter orders and delays
            df_resid = equations.df_resid - len(effects) + 1
            f_value *= df_resid / equations.df_resid
            tests = np.append(arrays["p_values"][cells], fdtrc(df, df_resid, f_value))
            p_value = cauchy_combination(tests, np.append(np.ones(len(tests) - 1), len(tests) - 1))
        answers = (p_value, -np.log10(max(p_value, SMALLEST_P)), f_value, df, df_resid, order)
        for name, answer in zip(names, answers, strict=True):
            arrays[name][cells] = answer
    return replace(evidence, **arrays)
