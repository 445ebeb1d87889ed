"""Chooses the order of the model, how far back to scan, and what to condition on."""

import math
from dataclasses import dataclass

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import DataError
from causaltoolkit.numerics.delays import delay_axis, longest_delay
from causaltoolkit.numerics.lags import affordable_order, by_variable, on_axis, window_counts
from causaltoolkit.numerics.least_squares import LagRegression, cholesky
from causaltoolkit.numerics.screening import strongest_drivers
from causaltoolkit.options import Options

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

    Each effect is conditioned on its `drivers`, or on all variables if that is None. `tracks` holds the
    variables on one time axis, and `rows` the places on it where a complete window ends.
    """

    order: int
    longest: int
    drivers: list[list[int]] | None
    tracks: np.ndarray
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
    tracks = by_variable(series.values)
    order = options.lag or _choose_order(tracks, depth, counts, options, is_full)
    by_default = max(longest_delay(int(counts[order]), series.n_runs, n_variables**2), USUAL_ORDER)
    positions, longest = delay_axis(
        series.runs, series.steps, options.lag or options.max_lag or by_default, order
    )
    drivers = None
    if not is_full:
        size = min(MOST_DRIVERS, counts[order] // (ROWS_A_REGRESSOR * order) - 2) * options.conditional
        drivers = strongest_drivers(series, order, size) if size > 0 else [[] for _ in range(n_variables)]
    return Plan(order, longest, drivers, on_axis(tracks, positions), positions[depth >= order])


def _choose_order(
    tracks: np.ndarray, depth: np.ndarray, counts: np.ndarray, options: Options, is_full: bool
) -> int:
    """The highest of what the system asks for, what a variable's own past asks for, and the usual order."""
    n_variables = len(tracks)
    width = n_variables if is_full else 4 if options.conditional else 2  # variables in a typical equation
    if options.max_lag:
        limit = min(options.max_lag, (MOST_REGRESSORS if is_full else MOST_SCREENED_TERMS) // n_variables)
    else:
        by_cost = max(MOST_REGRESSORS_TRIED // n_variables, 2 if is_full or n_variables > 2000 else 3)
        limit = min(round(counts[1] ** (1 / 3)), HIGHEST_ORDER, by_cost)
    highest = affordable_order(counts[: limit + 1], share=0.5, rows_per_lag=ROWS_A_REGRESSOR * width)
    usual = affordable_order(
        counts[: min(USUAL_ORDER, highest) + 1], share=0.8, rows_per_lag=(6 if width == 2 else 12) * width
    )
    if usual == highest:
        return usual

    regression = LagRegression(tracks, np.flatnonzero(depth >= highest), highest)
    gram, n_obs, orders = regression.gram, len(regression.rows), np.arange(1, highest + 1)
    own = np.column_stack([regression.lag_terms, regression.n_regressors + np.arange(n_variables)])
    ssr = _ssr_by_order(cholesky(gram[own[:, :, None], own[:, None]])[:, -1] ** 2, 1)
    penalty = 2 + 2 * math.log(n_variables)  # AIC's, raised since the largest of many choices counts
    by_own_past = (n_obs * np.log(ssr) + penalty * orders).argmin(axis=1).max() + 1
    if not is_full:
        return max(usual, int(by_own_past))

    ssr = _ssr_by_order(cholesky(gram)[regression.n_regressors :] ** 2, n_variables)
    size = n_variables * orders + 1
    aicc = n_obs * np.log(ssr).mean(axis=0) + AIC_PENALTY * size * n_obs / (n_obs - size - 1)
    return int(max(usual, by_own_past, aicc.argmin() + 1))


def _ssr_by_order(explained: np.ndarray, width: int) -> np.ndarray:
    """From the squared last rows of a Cholesky factor, with `width` terms a lag."""
    left = np.cumsum(explained[:, ::-1], axis=1)[:, ::-1]
    return left[:, width::width] + SSR_FLOOR * left[:, :1]
