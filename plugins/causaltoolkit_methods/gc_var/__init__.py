"""Linear Granger causality: does a cause's past improve a vector autoregression of the effect?"""

from dataclasses import replace

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.evidence import Evidence
from causaltoolkit.hookspec import MethodInfo, hookimpl
from causaltoolkit.numerics.lags import by_variable
from causaltoolkit.numerics.least_squares import LagRegression
from causaltoolkit.options import Options
from causaltoolkit_methods.gc_var.delays import Scan, scan_delays
from causaltoolkit_methods.gc_var.fits import Fits, fit_full, fit_screened
from causaltoolkit_methods.gc_var.plan import Plan, make_plan
from causaltoolkit_methods.gc_var.verdict import credible_inflation, delay_evidence, lag_priors, weigh

MOST_DELAYS, MOST_DELAYS_AT_ONCE = 4, 500  # that join one effect's model, and all models in one round
DELAY_LEVEL = 0.05  # over all pairs
MOST_VARIABLES = 3000
# Fitted trends and seasons use up degrees of freedom, which matters on a short series.
ROWS_SPENT_ON_STATIONARITY = 7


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
    regression = LagRegression(
        by_variable(series.values), np.flatnonzero(series.depth() >= plan.order), plan.order, terms
    )
    if plan.drivers is None:
        return regression, fit_full(regression)
    is_used = np.zeros((series.n_variables, len(terms)), dtype=bool)
    for cause, effect, lag in delays:
        is_used[effect, terms.index((cause, lag))] = True
    return regression, fit_screened(regression, plan.drivers, is_used, options)


def _fit_with_delays(
    series: TimeSeries, plan: Plan, priors: np.ndarray, options: Options
) -> tuple[Fits, Scan]:
    """Fit and scan. A clear delay joins the model, or whatever echoes its cause would look linked too."""
    n_variables = series.n_variables
    effects = np.arange(n_variables)
    regression, fits = _fit(series, plan, [], options)
    scan = scan_delays(regression, regression.resid(fits.weights), series.reach, effects, priors, options)
    if not options.conditional:
        return fits, scan

    delays: list[tuple[int, int, int]] = []
    is_settled = np.zeros((n_variables, n_variables), dtype=bool)
    latest = scan
    for _ in range(MOST_DELAYS):
        is_clear = delay_evidence(latest, priors) > n_variables**2 / DELAY_LEVEL
        strengths = abs(latest.correlations) * is_clear
        room = (
            min(fits.freedom.min() // 8, MOST_DELAYS_AT_ONCE) if plan.drivers is None else MOST_DELAYS_AT_ONCE
        )
        count = min(np.count_nonzero(is_clear.any(axis=0)), room)
        if count == 0 or fits.freedom.min() < 10:
            break
        columns = np.argsort(-strengths.max(axis=0))[:count]
        causes, effects = strengths.argmax(axis=0)[columns], effects[columns]
        lags = latest.lags[causes, columns]
        # The effect's own memory passes a delay on to the next lag.
        for lag in (lags, np.minimum(lags + 1, plan.longest)):
            delays += zip(causes.tolist(), effects.tolist(), lag.tolist(), strict=True)
        is_settled[causes, effects] = True  # the model has it now, so a new scan would not find it
        regression, fits = _fit(series, plan, delays, options)
        latest = scan_delays(
            regression, regression.resid(fits.weights), series.reach, effects, priors, options
        )
        for name in ("lags", "correlations", "z"):
            known = getattr(scan, name)
            known[:, effects] = np.where(is_settled[:, effects], known[:, effects], getattr(latest, name))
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
