"""Lag order selection: the order of the VAR, how far back to scan, and what to condition on."""

import math
from dataclasses import dataclass

import numpy as np

from causaltoolkit import DataError, Options, TimeSeries
from causaltoolkit.numerics.delays import delay_axis, longest_delay
from causaltoolkit.numerics.lag_regression import LagRegression
from causaltoolkit.numerics.lags import affordable_order, by_variable, window_counts
from causaltoolkit.numerics.least_squares import LeastSquares, aic
from causaltoolkit.numerics.screening import strongest_drivers

HIGHEST_ORDER = 12  # unless max_lag is given
# Fitted even where the data do not ask for it, as long as it costs few rows: the lags of a weak link may
# count together though none would alone.
USUAL_ORDER = 3
ROWS_A_REGRESSOR = 3
FEWEST_SPARE_ROWS = 3
# Limits on the cost: of a full model, of the default search for its order, and of all screened models.
MOST_REGRESSORS, MOST_REGRESSORS_TRIED, MOST_SCREENED_TERMS = 2000, 600, 6000
MOST_DRIVERS = 8
# AIC's own is 2. The system's order is only a ceiling for the nested tests, so overfitting gains nothing.
AIC_PENALTY = 2.5
SSR_FLOOR = 1e-9  # as a share of the variance: beyond it, further lags only fit rounding error


@dataclass(frozen=True, eq=False)
class Plan:
    """Lags 1 to `order` are in the model, and single lags beyond it are scanned up to `longest`.

    Each effect is conditioned on its `drivers`, or on all variables if that is None. `values` holds the
    variables on one time axis, and `rows` the places on it where a complete window ends.
    """

    order: int
    longest: int
    drivers: list[list[int]] | None
    values: np.ndarray
    rows: np.ndarray


def make_plan(series: TimeSeries, options: Options) -> Plan:
    n_variables, depth, least = series.n_variables, series.depth(), options.lag or 1
    counts = window_counts(depth, max(least, min(options.max_lag or HIGHEST_ORDER, MOST_SCREENED_TERMS)))
    if counts[least] < 2 * least + 1 + FEWEST_SPARE_ROWS:
        raise DataError(
            f"gc_var needs {2 * least + 1 + FEWEST_SPARE_ROWS} complete stretches of {least + 1} time steps, "
            f"and the data hold {counts[least]}. Use a smaller lag, or leave out the columns with most gaps."
        )

    if options.lag:
        has_room = counts[least] >= n_variables * least + 1 + FEWEST_SPARE_ROWS
    else:
        has_room = n_variables <= min((counts[1] - 1) / (ROWS_A_REGRESSOR - 0.5), MOST_REGRESSORS / 2)
    is_full = n_variables == 2 or (options.conditional and has_room)
    values = by_variable(series.values)
    order = options.lag or _choose_order(values, depth, counts, options, is_full)
    by_default = max(longest_delay(int(counts[order]), series.n_runs, n_variables**2), USUAL_ORDER)
    axis = delay_axis(series, options.lag or options.max_lag or by_default, order)
    drivers = None
    if not is_full:
        size = min(MOST_DRIVERS, counts[order] // (ROWS_A_REGRESSOR * order) - 2)
        is_screened = options.conditional and size > 0
        drivers = strongest_drivers(series, order, size) if is_screened else [[] for _ in range(n_variables)]
    return Plan(order, axis.longest, drivers, axis.place(values), axis.positions[depth >= order])


def _choose_order(
    values: np.ndarray, depth: np.ndarray, counts: np.ndarray, options: Options, is_full: bool
) -> int:
    """The highest of what the system asks for, what a variable's own past asks for, and the usual order."""
    n_variables = len(values)
    width = n_variables if is_full else 4 if options.conditional else 2  # variables in a typical equation
    if options.max_lag:
        limit = min(options.max_lag, (MOST_REGRESSORS if is_full else MOST_SCREENED_TERMS) // n_variables)
    else:
        by_cost = max(MOST_REGRESSORS_TRIED // n_variables, 2 if is_full or n_variables > 2000 else 3)
        limit = min(round(counts[1] ** (1 / 3)), HIGHEST_ORDER, by_cost)
    highest = affordable_order(counts[: limit + 1], share=0.5, rows_per_lag=ROWS_A_REGRESSOR * width)
    generous = (6 if width == 2 else 12) * width
    usual = affordable_order(counts[: min(USUAL_ORDER, highest) + 1], share=0.8, rows_per_lag=generous)
    if usual == highest:
        return usual

    regression = LagRegression(values, np.flatnonzero(depth >= highest), highest)
    n_obs, orders = regression.n_obs, np.arange(1, highest + 1)
    own_past = regression.fit(regression.lag_terms, np.arange(n_variables)[:, None])
    penalty = 2 + 2 * math.log(n_variables)  # AIC's, raised since the largest of many choices counts
    by_own_past = aic(_log_ssr(own_past, orders)[:, 0], n_obs, orders, penalty).argmin(axis=1).max() + 1
    if not is_full:
        return max(usual, int(by_own_past))

    sizes = n_variables * orders
    log_ssr = _log_ssr(regression.fit(), sizes).mean(axis=0)
    by_system = aic(log_ssr, n_obs, sizes + 1, AIC_PENALTY, n_obs - sizes - 2).argmin() + 1
    return int(max(usual, by_own_past, by_system))


def _log_ssr(fit: LeastSquares, sizes: np.ndarray) -> np.ndarray:
    return np.log(fit.nested_ssr[..., sizes] + SSR_FLOOR * fit.nested_ssr[..., :1])
