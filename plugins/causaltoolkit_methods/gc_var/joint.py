"""The joint Wald test of all lags of one block of columns in the equations of another."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy.special import fdtrc

from causaltoolkit.evidence import Evidence
from causaltoolkit.numerics.least_squares import NEGLIGIBLE, LeastSquares
from causaltoolkit.numerics.p_values import SMALLEST_P, cauchy_combination
from causaltoolkit_methods.gc_var.delay_search import FittedVar
from causaltoolkit_methods.gc_var.plan import FEWEST_SPARE_ROWS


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
