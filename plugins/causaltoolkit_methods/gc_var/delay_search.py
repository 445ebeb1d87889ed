"""Fits the VAR and scans its residuals for long delays, until the clear ones are among its terms."""

from dataclasses import dataclass, fields

import numpy as np

from causaltoolkit.numerics.delays import Delays, scan_delays
from causaltoolkit.numerics.lag_regression import LagRegression
from causaltoolkit.numerics.lags import at_lag
from causaltoolkit.numerics.time_axis import on_axis
from causaltoolkit.options import Options
from causaltoolkit_methods.gc_var.fits import SequentialFits, fit_full, fit_screened
from causaltoolkit_methods.gc_var.plan import Plan

MOST_DELAYS, MOST_DELAYS_AT_ONCE = 4, 500  # that join one effect's model, and all models in one round
DELAY_LEVEL = 0.05  # over all pairs
ROWS_A_DELAY, FEWEST_DF_RESID = 8, 10  # what a model needs to take in another delay


@dataclass(frozen=True, eq=False)
class FittedVar:
    """The final `regression` and its `fits`, and each pair's scanned delay.

    `resid` holds the first fit's residuals on the time axis, and `observed` the places that have one.
    """

    regression: LagRegression
    fits: SequentialFits
    delays: Delays
    resid: np.ndarray
    observed: np.ndarray


def fit_with_delays(plan: Plan, options: Options) -> FittedVar:
    """A clear delay joins the model, or whatever echoes its cause would look linked too."""
    n_variables, places = len(plan.values), plan.rows - plan.rows[0]
    observed = on_axis(np.ones(len(places), dtype=bool), places)

    def residuals(regression: LagRegression, fits: SequentialFits) -> np.ndarray:
        return on_axis(regression.resid(fits.params), places)

    def scan(resid: np.ndarray, effects: np.ndarray | slice) -> Delays:
        return scan_delays(resid, resid[effects], plan.order + 1, plan.longest, observed, jackknife=True)

    regression, fits = _fit(plan, [], options)
    resid = residuals(regression, fits)
    latest = found = scan(resid, slice(None))
    effects = np.arange(n_variables)
    terms: list[tuple[int, int, int]] = []
    is_settled = np.zeros((n_variables, n_variables), dtype=bool)
    for _ in range(MOST_DELAYS if options.conditional else 0):
        is_clear = latest.evidence > n_variables**2 / DELAY_LEVEL
        strengths, df_resid = abs(latest.correlations) * is_clear, fits.df_resid.min()
        room = df_resid // ROWS_A_DELAY if plan.drivers is None else MOST_DELAYS_AT_ONCE
        count = min(np.count_nonzero(is_clear.any(axis=0)), room, MOST_DELAYS_AT_ONCE)
        if count == 0 or df_resid < FEWEST_DF_RESID:
            break
        columns = np.argsort(-strengths.max(axis=0))[:count]
        causes, effects = strengths.argmax(axis=0)[columns], effects[columns]
        lags = latest.lags[causes, columns]
        # The effect's own memory passes a delay on to the next lag.
        for lag in (lags, np.minimum(lags + 1, plan.longest)):
            terms += zip(causes.tolist(), effects.tolist(), lag.tolist(), strict=True)
        is_settled[causes, effects] = True  # the model has it now, so a new scan would not find it
        regression, fits = _fit(plan, terms, options)
        latest = scan(residuals(regression, fits), effects)
        for field in fields(Delays):
            known, new = getattr(found, field.name), getattr(latest, field.name)
            known[:, effects] = np.where(is_settled[:, effects], known[:, effects], new)
    return FittedVar(regression, fits, found, resid, observed)


def _fit(
    plan: Plan, delays: list[tuple[int, int, int]], options: Options
) -> tuple[LagRegression, SequentialFits]:
    """The models, with these (cause, effect, lag) `delays` as further regressors."""
    terms = sorted({(cause, lag) for cause, _, lag in delays})
    delayed = np.zeros((len(terms), plan.values.shape[1]))  # 0 before the first row, so as to cost no rows
    for column, (cause, lag) in zip(delayed, terms, strict=True):
        column[lag:] = plan.values[cause, :-lag]

    def exog(times: np.ndarray) -> list[np.ndarray]:
        return [at_lag(delayed, 0, times)] if terms else []

    regression = LagRegression(plan.values, plan.rows, plan.order, exog)
    if plan.drivers is None:
        return regression, fit_full(regression)
    is_used = np.zeros((len(plan.values), len(terms)), dtype=bool)
    for cause, effect, lag in delays:
        is_used[effect, terms.index((cause, lag))] = True
    return regression, fit_screened(regression, plan.drivers, is_used, options)
