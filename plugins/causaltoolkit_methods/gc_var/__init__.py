"""Linear Granger causality: does a cause's past improve a vector autoregression of the effect?"""

from dataclasses import replace

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.evidence import Evidence
from causaltoolkit.hookspec import MethodInfo, hookimpl
from causaltoolkit.numerics.least_squares import LagRegression
from causaltoolkit.options import Options
from causaltoolkit_methods.gc_var.delays import Scan, scan_delays
from causaltoolkit_methods.gc_var.fits import Fits, fit_full, fit_screened
from causaltoolkit_methods.gc_var.plan import Plan, make_plan
from causaltoolkit_methods.gc_var.verdict import credible_inflation, delay_evidence, lag_priors, weigh

MOST_DELAYS = 3  # found delays that join one effect's model
MOST_VARIABLES = 3000
# Fitted trends and seasons use up degrees of freedom, which matters on a short series.
ROWS_SPENT_ON_STATIONARITY = 8


@hookimpl
def describe() -> MethodInfo:
    return MethodInfo(
        "gc_var",
        "Linear Granger causality: F-tests in a vector autoregression.",
        max_variables=MOST_VARIABLES,
    )


@hookimpl
def find_evidence(series: TimeSeries, options: Options) -> Evidence:
    plan = make_plan(series, options)
    priors = lag_priors(plan.longest)
    fits, scan = _fit_with_delays(series, plan, priors, options)
    inflation: np.ndarray | float = 1.0
    if options.stationarize:  # otherwise the textbook test
        n_rows = int(fits.freedom.max())
        inflation = credible_inflation(scan.inflation, n_rows)
        if series.original is not None:
            inflation *= 1 + ROWS_SPENT_ON_STATIONARITY / n_rows
    evidence = weigh(fits, scan, None if options.lag else priors, inflation)
    return replace(evidence, notes=_notes(plan, options))


def _fit(
    series: TimeSeries, plan: Plan, delays: list[tuple[int, int, int]], options: Options
) -> tuple[LagRegression, Fits]:
    """The models, with these (cause, effect, lag) `delays` as further regressors."""
    terms = sorted({(cause, lag) for cause, _, lag in delays})
    regression = LagRegression(series, plan.order, terms)
    if plan.drivers is None:
        return regression, fit_full(regression)
    is_used = np.zeros((series.n_variables, len(terms)), dtype=bool)
    for cause, effect, lag in delays:
        is_used[effect, terms.index((cause, lag))] = True
    return regression, fit_screened(regression, plan.drivers, is_used, options)


def _fit_with_delays(
    series: TimeSeries, plan: Plan, priors: np.ndarray, options: Options
) -> tuple[Fits, Scan]:
    """Fit and scan. A clear delay joins the model, or whatever else echoes its cause would look linked too."""
    n_variables = series.n_variables
    effects = np.arange(n_variables)
    regression, fits = _fit(series, plan, [], options)
    scan = scan_delays(regression, regression.residuals(fits.weights), effects, priors, options)
    if not options.conditional or n_variables == 2:
        return fits, scan

    delays: list[tuple[int, int, int]] = []
    is_open = ~np.eye(n_variables, dtype=bool)
    for _ in range(MOST_DELAYS):
        is_clear = is_open & (delay_evidence(scan, priors) > 20 * n_variables**2)
        strengths = abs(scan.correlations) * is_clear
        room = (
            min(fits.freedom.min() // 4, 1000) if plan.drivers is None else 1000 * (fits.freedom.min() > 10)
        )
        effects = np.argsort(-strengths.max(axis=0))[: min(np.count_nonzero(is_clear.any(axis=0)), room)]
        if len(effects) == 0:
            break
        causes = strengths.argmax(axis=0)[effects]
        delays += zip(causes.tolist(), effects.tolist(), scan.lags[causes, effects].tolist(), strict=True)
        is_open[causes, effects] = False
        regression, fits = _fit(series, plan, delays, options)
        again = scan_delays(regression, regression.residuals(fits.weights), effects, priors, options)
        for name in ("lags", "correlations", "z"):
            known = getattr(scan, name)
            known[:, effects] = np.where(is_open[:, effects], getattr(again, name), known[:, effects])
    return fits, scan


def _notes(plan: Plan, options: Options) -> list[str]:
    notes = []
    if not options.lag:
        scanned = f", and single delays up to {plan.longest} steps" if plan.longest > plan.order else ""
        notes.append(f"gc_var tested lags up to order {plan.order}{scanned}.")
    if plan.drivers is not None and options.conditional:
        notes.append(
            "There are too many variables to condition on all, so gc_var conditioned each effect on its own "
            f"past and its strongest drivers (at most {max(map(len, plan.drivers))})."
        )
    return notes
