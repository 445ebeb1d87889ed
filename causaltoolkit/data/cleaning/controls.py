"""Partials the controls out of every column, so that any method can ignore them.

The columns are regressed on their own past and on the controls' present and past: a VARX model. What the
controls contribute, at once and through that past, is subtracted. The rest follows the same VAR without them.
"""

from __future__ import annotations

import math

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import DataError
from causaltoolkit.numerics.lag_regression import LagRegression
from causaltoolkit.numerics.lags import by_variable
from causaltoolkit.numerics.least_squares import aic

HIGHEST_ORDER, LONGEST_DELAY = 4, 24
ROWS_A_REGRESSOR = 8
GLANCE_ROWS = 1000
SLOW = 0.9  # the autocorrelation from which a control is taken to have held its first value
MOST_JOINT_TERMS = 200  # with more, each column is fitted on its own past only
LINK_Z = 3.0  # standard deviations of a Wald statistic, for a column's lags to stay in another's equation
LEAST_CURVATURE = 12.0  # the likelihood ratio, beyond AIC's, that admits the controls' squares and cubes


def without_controls(series: TimeSeries, controls: np.ndarray, *, are_inputs: bool = False) -> np.ndarray:
    """The values of `series` less the contribution of the standardized `controls`, (rows, controls).

    Controls that `are_inputs` depend on no column. Each column then gets its own fit, with all their lags.
    The fit is of the unscaled values, with weights, and what it leaves is divided by the scales again.
    """
    values, inputs = by_variable(series.unscaled), by_variable(controls)
    n_variables, n_rows = values.shape
    if n_rows < 3 * len(inputs) + ROWS_A_REGRESSOR:
        raise DataError(f"{n_rows} rows are too few to condition on these controls. Name fewer.")
    budget = n_rows // ROWS_A_REGRESSOR
    run_length = n_rows // series.n_runs
    order = max(min(HIGHEST_ORDER, budget // (2 * len(inputs) + 2), run_length // 4), 1)
    is_joint = not are_inputs and n_variables * order <= min(budget, MOST_JOINT_TERMS)
    groups = [np.arange(n_variables)] if is_joint else np.arange(n_variables)[:, None]
    longest = max(min(LONGEST_DELAY, budget // len(inputs) - 1, run_length // 2), order)

    is_unknown = np.isnan(controls).any(axis=1)
    rest = np.where(is_unknown[:, None], np.nan, series.unscaled)
    for columns in groups:
        rows = np.flatnonzero((series.depth(columns) >= order) & ~is_unknown)
        if len(rows) > len(inputs) * (order + 1) + len(columns) * order:
            exog = _Controls(inputs, series.reach)
            shortest = longest if are_inputs else order
            weights = None if series.scales is None else series.scales.T[columns] ** -2
            contribution = _contribution(values[columns], weights, rows, order, exog, shortest, longest)
            rest[:, columns] -= contribution.T
    return rest if series.scales is None else rest / series.scales


class _Controls:
    """Before a run's start, a slow control counts as its first value and a quick one as its mean."""

    def __init__(self, values: np.ndarray, reach: np.ndarray) -> None:
        self.values, self.reach, head = values, reach, values[:, :GLANCE_ROWS]
        self.is_slow = np.vecdot(head[:, 1:], head[:, :-1]) > SLOW * np.vecdot(head, head)

    def at_lag(self, lag: int, rows: np.ndarray) -> np.ndarray:
        reach = self.reach[rows]
        return self.values[:, rows - np.minimum(reach, lag)] * ((reach >= lag) | self.is_slow[:, None])

    def regression(self, values: np.ndarray, rows: np.ndarray, order: int, longest: int) -> LagRegression:
        """The VARX model with lags 0 to `longest` of the controls.

        The constant is a term like any other. So of the equal fits that collinear controls allow, the one
        with the smallest constant wins, and the controls' contribution stays centred.
        """

        def exog(times: np.ndarray) -> list[np.ndarray]:
            return [np.ones((1, len(times))), *(self.at_lag(lag, times) for lag in range(longest + 1))]

        return LagRegression(values, rows, order, exog, constant=False)

    def with_powers(self) -> _Controls:
        """With the squares and cubes of those that take more than a few values."""
        continuous = self.values[[len(np.unique(one[:GLANCE_ROWS])) > 3 for one in self.values]]
        return _Controls(np.vstack([self.values, continuous**2, continuous**3]), self.reach)


def _contribution(
    values: np.ndarray,
    weights: np.ndarray | None,
    rows: np.ndarray,
    order: int,
    controls: _Controls,
    shortest: int,
    longest: int,
) -> np.ndarray:
    """Of the `controls` to each variable, with the lags and the curvature that the data ask for."""
    regression = controls.regression(values, rows, order, longest)
    n_own, n_controls = regression.lag_terms.size + 1, len(controls.values)
    ssr = regression.fit().nested_ssr[:, n_own + n_controls :: n_controls]
    # AIC and not BIC: a lag too many costs a degree of freedom, and a lag too few makes a link.
    criteria = aic(np.log(ssr), len(rows), n_controls * np.arange(longest + 1))
    delay = max(int(criteria.argmin(axis=1).max()), shortest)

    curved = controls.with_powers()
    n_added = (len(curved.values) - n_controls) * (delay + 1)
    if 0 < n_added < len(rows) // ROWS_A_REGRESSOR:
        wider = curved.regression(values, rows, order, delay)
        change = aic(np.log(wider.fit().nested_ssr[:, -1] / ssr[:, delay]), len(rows), np.array(n_added))
        if change.min() < -LEAST_CURVATURE:
            controls, regression = curved, wider

    params = _sparse_params(regression, np.arange(n_own + len(controls.values) * (delay + 1)), weights)
    by_lag, every_row = np.split(params[:, n_own:], delay + 1, axis=1), np.arange(values.shape[1])
    impulses = np.zeros(values.shape)
    for lag, coefficients in enumerate(by_lag):
        impulses += coefficients @ controls.at_lag(lag, every_row)
    before = sum(by_lag) @ controls.at_lag(len(every_row), np.flatnonzero(controls.reach == 0))
    return _propagated(impulses, before, params[:, : n_own - 1], controls.reach)


def _sparse_params(regression: LagRegression, terms: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """Each variable's coefficients on the first `terms`, with 0 for other variables that add nothing.

    A control that is itself an effect makes their coefficients noisy, and a method would take that noise
    for a link, since it no longer sees the control.
    """
    variables, order = np.arange(regression.n_variables), regression.order
    full = regression.fit(terms, variables)
    if len(variables) == 1 and weights is None:
        return full.params
    full.df_resid = max(full.df_resid, 1)
    needed = order + LINK_Z * math.sqrt(2 * order) + 2 * math.log(max(len(variables) - 1, 1))
    is_idle = (full.wald(regression.lag_terms) <= needed) & (variables[:, None] != variables)
    params = np.zeros(full.params.shape)
    for effect in variables:
        used = np.delete(terms, regression.lag_terms[is_idle[:, effect]].ravel())
        own_weights = None if weights is None else weights[effect]
        params[effect, used] = regression.weighted_fit(own_weights, used, variables[[effect]]).params
    return params


def _propagated(
    impulses: np.ndarray, before: np.ndarray, params: np.ndarray, reach: np.ndarray
) -> np.ndarray:
    """The `impulses` passed through the VAR, by doubling the span that each step has summed.

    Each unbroken stretch starts in the steady state of the impulse `before` it.
    """
    n_variables, length = impulses.shape
    transition = np.vstack([params, np.eye(params.shape[1])[:-n_variables]])
    # A root that chance has put beyond 1 must not grow without bound.
    transition /= max(abs(np.linalg.eigvals(transition)).max(), 1)
    padding = ((0, len(transition) - n_variables), (0, 0))
    states = np.pad(impulses, padding)
    steady = np.linalg.solve(np.eye(len(transition)) - (1 - 1 / length) * transition, np.pad(before, padding))
    states[:, reach == 0] += transition @ steady
    span = 1
    while span <= reach.max() and abs(transition).max() > 1e-9:
        states[:, span:] += transition @ states[:, :-span] * (reach[span:] >= span)
        transition, span = transition @ transition, 2 * span
    return states[:n_variables]
