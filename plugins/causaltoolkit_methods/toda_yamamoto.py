"""The Toda-Yamamoto test: Granger causality in levels, whatever the unit roots and the cointegration.

References
----------
Toda, H. Y. & Yamamoto, T. (1995). Statistical inference in vector autoregressions with possibly integrated
processes. Journal of Econometrics 66, 225-250.

Examples
--------
>>> import causaltoolkit as toolkit
>>> from causaltoolkit.testing import linked_frame
>>> toolkit.run("toda_yamamoto", linked_frame().cumsum(), alpha=0.01).direction("x", "y")
'->'
"""

from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from causaltoolkit import DataError, Evidence, MethodInfo, Options, TimeSeries, hookimpl
from causaltoolkit.numerics.p_values import SMALLEST_P
from causaltoolkit.text import Note, listed
from causaltoolkit_methods._blocks import block_pairs
from causaltoolkit_methods._levels.augmented_var import OPTIONS, RANGES, AugmentedVar
from causaltoolkit_methods._levels.unit_roots import persistence


@hookimpl
def describe() -> MethodInfo:
    return MethodInfo(
        "toda_yamamoto",
        "Wald test in levels, with extra lags for unit roots and cointegration",
        options=OPTIONS,
        ranges=RANGES,
        min_rows=15,
        max_rows=1_000_000,
        max_variables=100,
        tests_blocks=True,
        models_levels=True,
    )


@hookimpl
def find_evidence(series: TimeSeries, options: Options, pairs: np.ndarray) -> Evidence:
    extra, has_trend, notes = options.extra["integration"], options.extra["trend"], []
    if extra is None:
        found = [persistence(series, column) for column in range(series.n_variables)]
        extra = max(each.integration for each in found)
        has_trend = any(each.has_trend for each in found) if has_trend is None else has_trend
        orders = [f"{name!r} I({each.integration})" for name, each in zip(series.names, found, strict=True)]
        notes = [Note(f"Augmented Dickey-Fuller tests make {listed(orders)}.", "unit roots", series.names)]
    sample = np.arange(series.n_rows)
    model = AugmentedVar.specify(series, options, [sample], extra, bool(has_trend))
    if (equations := model.fit(sample)) is None:
        raise DataError(
            f"toda_yamamoto has too few complete stretches of {model.order + extra + 1} time steps. Use a "
            "smaller lag or integration, or leave out the columns with most gaps."
        )
    wald = model.by_pair(equations.wald(model.lag_terms))
    df = np.full(wald.shape, model.order)
    for causes, effects in block_pairs(series, pairs):
        cells = np.ix_(causes, effects)
        is_pairwise = len(model.systems) > 1
        system = replace(model, systems=np.union1d(causes, effects)[None]) if is_pairwise else model
        fitted = system.fit(sample) if is_pairwise else equations
        if fitted is not None and fitted.df_resid >= len(effects):  # or else the core merges the pairs' tests
            terms = system.lag_terms[np.searchsorted(system.systems[0], causes)].ravel()
            wald[cells] = fitted.joint_wald(terms, np.searchsorted(system.systems[0], effects))
            df[cells] = len(terms) * len(effects)

    p_values = chdtrc(df, wald)
    return Evidence(
        p_values=p_values,
        # Past the smallest p-value that a float holds, the statistic keeps the ranking.
        scores=np.where(p_values > SMALLEST_P, abs(np.log10(p_values.clip(SMALLEST_P))), wald / np.log(100)),
        statistics=wald,
        df=df,
        n_obs=np.full(wald.shape, len(model.rows(sample))),
        orders=np.full(wald.shape, model.order),
        notes=[*notes, *model.notes("toda_yamamoto", options)],
    )
