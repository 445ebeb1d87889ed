"""Fits the VAR and scans its residuals for long delays, until the clear ones are among its terms."""

import numpy as np

from causaltoolkit import Options
from causaltoolkit.numerics.delays import Delays, scan_delays
from causaltoolkit.numerics.lag_regression import LagRegression
from causaltoolkit.numerics.lags import at_lag
from causaltoolkit.numerics.time_axis import on_axis
from causaltoolkit_methods.gc_var.fits import fit_full, fit_screened
from causaltoolkit_methods.gc_var.plan import Plan

MOST_DELAYS, MOST_DELAYS_AT_ONCE = 4, 500  # that join one effect's model, and all models in one round
DELAY_LEVEL = 0.05  # over all pairs
ROWS_A_DELAY, FEWEST_DF_RESID = 8, 10  # what a model needs to take in another delay


class FittedVar:
    """A clear delay joins the model, or whatever echoes its cause would look linked too.

    Attributes
    ----------
    regression, fits, delays
        The final model, and each pair's scanned delay.
    resid, observed
        The first fit's residuals on the time axis, and the places that have one.
    """

    def __init__(self, plan: Plan, options: Options) -> None:
        self.plan, self._options, self._places = plan, options, plan.rows - plan.rows[0]
        self.observed = on_axis(np.ones(len(self._places), dtype=bool), self._places)
        self.resid = self._fit([])
        self.delays = self._scan(self.resid, slice(None))
        if options.conditional:
            self._take_in_clear_delays()

    def _take_in_clear_delays(self) -> None:
        n_variables, latest = len(self.resid), self.delays
        effects, is_settled = np.arange(n_variables), np.zeros((n_variables, n_variables), dtype=bool)
        terms: list[tuple[int, int, int]] = []
        for _ in range(MOST_DELAYS):
            is_clear = latest.evidence > n_variables**2 / DELAY_LEVEL
            strengths, df_resid = abs(latest.correlations) * is_clear, self.fits.df_resid.min()
            room = df_resid // ROWS_A_DELAY if self.plan.drivers is None else MOST_DELAYS_AT_ONCE
            count = min(np.count_nonzero(is_clear.any(axis=0)), room, MOST_DELAYS_AT_ONCE)
            if count == 0 or df_resid < FEWEST_DF_RESID:
                break
            columns = np.argsort(-strengths.max(axis=0))[:count]
            causes, effects = strengths.argmax(axis=0)[columns], effects[columns]
            lags = latest.lags[causes, columns]
            # The effect's own memory passes a delay on to the next lag.
            for lag in (lags, np.minimum(lags + 1, self.plan.longest)):
                terms += zip(causes.tolist(), effects.tolist(), lag.tolist(), strict=True)
            is_settled[causes, effects] = True  # the model has it now, so a new scan would not find it
            latest = self._scan(self._fit(terms), effects)
            for known, new in zip(vars(self.delays).values(), vars(latest).values(), strict=True):
                known[:, effects] = np.where(is_settled[:, effects], known[:, effects], new)

    def _scan(self, resid: np.ndarray, effects: np.ndarray | slice) -> Delays:
        first, last = self.plan.order + 1, self.plan.longest
        return scan_delays(resid, resid[effects], first, last, self.observed, jackknife=True)

    def _fit(self, delays: list[tuple[int, int, int]]) -> np.ndarray:
        """Fit the models with these (cause, effect, lag) `delays` as further terms. Return the residuals."""
        plan, terms = self.plan, sorted({(cause, lag) for cause, _, lag in delays})
        delayed = np.zeros(
            (len(terms), plan.values.shape[1])
        )  # 0 before the first row, so as to cost no rows
        is_used = np.zeros((len(plan.values), len(terms)), dtype=bool)
        for cause, effect, lag in delays:
            term = terms.index((cause, lag))
            delayed[term, lag:], is_used[effect, term] = plan.values[cause, :-lag], True

        def exog(times: np.ndarray) -> list[np.ndarray]:
            return [at_lag(delayed, 0, times)] if terms else []

        self.regression = LagRegression(plan.values, plan.rows, plan.order, exog)
        if plan.drivers is None:
            self.fits = fit_full(self.regression)
        else:
            self.fits = fit_screened(self.regression, plan.drivers, is_used, self._options)
        return on_axis(self.regression.resid(self.fits.params), self._places)
