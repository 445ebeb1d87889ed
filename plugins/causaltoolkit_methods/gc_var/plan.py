"""Chooses the order of the model, how far back to scan, and what to condition on."""

import math
from dataclasses import dataclass

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import DataError
from causaltoolkit.numerics.lags import by_variable
from causaltoolkit.numerics.least_squares import LagRegression, cholesky
from causaltoolkit.numerics.screening import strongest_drivers
from causaltoolkit.options import Options

HIGHEST_ORDER, LONGEST_DELAY = 12, 50  # unless max_lag is given
# Fitted even where the data do not ask for it, as long as it costs few rows: the lags of a weak link may
# count together though none would alone.
USUAL_ORDER = 3
ROWS_A_REGRESSOR = 3
FEWEST_SPARE_ROWS = 3
MOST_REGRESSORS, MOST_REGRESSORS_TRIED, MOST_SCREENED_TERMS = 2000, 600, 6000
MOST_DRIVERS = 8


@dataclass(frozen=True)
class Plan:
    """Lags 1 to `order` are in the model, and single lags beyond it are scanned up to `longest`.

    Each effect is conditioned on its `drivers`, or on all variables if that is None.
    """

    order: int
    longest: int
    drivers: list[list[int]] | None


def make_plan(series: TimeSeries, options: Options) -> Plan:
    n_variables = series.n_variables
    # windows[k] is the number of complete windows of k lags.
    windows = np.cumsum(np.bincount(series.depth() + 1, minlength=(options.lag or 1) + 2)[:0:-1])[::-1]
    least = options.lag or 1
    if windows[least] < 2 * least + 1 + FEWEST_SPARE_ROWS:
        raise DataError(
            f"gc_var needs {2 * least + 1 + FEWEST_SPARE_ROWS} complete stretches of {least + 1} time steps, "
            f"and the data hold {windows[least]}. Use a smaller lag, or leave out the columns with most gaps."
        )

    if options.lag:
        has_room = windows[least] >= n_variables * least + 1 + FEWEST_SPARE_ROWS
    else:
        has_room = n_variables <= min((windows[1] - 1) / (ROWS_A_REGRESSOR - 0.5), MOST_REGRESSORS / 2)
    is_full = n_variables == 2 or (options.conditional and has_room)
    order = options.lag or _choose_order(series, options, windows, is_full)
    by_default = min(max(windows[order] // 10, USUAL_ORDER), LONGEST_DELAY)
    longest = max(order, min(options.lag or options.max_lag or by_default, series.reach.max() - order))
    if is_full:
        return Plan(order, int(longest), None)
    size = min(MOST_DRIVERS, windows[order] // (ROWS_A_REGRESSOR * order) - 2) if options.conditional else 0
    drivers = strongest_drivers(series, order, size) if size > 0 else [[] for _ in range(n_variables)]
    return Plan(order, int(longest), drivers)


def _choose_order(series: TimeSeries, options: Options, windows: np.ndarray, is_full: bool) -> int:
    """The highest of what the system asks for, what a variable's own past asks for, and the usual order."""
    n_variables = series.n_variables
    width = n_variables if is_full else 4 if options.conditional else 2

    def highest_within(limit: int, rows_a_regressor: float, share_of_windows: float) -> int:
        orders = np.arange(1, min(limit + 1, len(windows)))
        needed = np.maximum(rows_a_regressor * width * orders, share_of_windows * windows[1])
        return max(int((windows[orders] >= needed).sum()), 1)

    if options.max_lag:
        limit = min(options.max_lag, (MOST_REGRESSORS if is_full else MOST_SCREENED_TERMS) // n_variables)
    else:
        by_cost = max(MOST_REGRESSORS_TRIED // n_variables, 2 if is_full or n_variables > 2000 else 3)
        limit = min(round(windows[1] ** (1 / 3)), HIGHEST_ORDER, by_cost)
    highest = highest_within(limit, ROWS_A_REGRESSOR, 0.5)
    usual = highest_within(min(USUAL_ORDER, highest), 6 if width == 2 else 12, 0.8)
    if usual == highest:
        return usual

    regression = LagRegression(by_variable(series.values), np.flatnonzero(series.depth() >= highest), highest)
    gram, n_rows, orders = regression.gram, len(regression.rows), np.arange(1, highest + 1)
    own = np.column_stack([regression.lag_terms, regression.n_regressors + np.arange(n_variables)])
    misfits = _misfits_by_order(cholesky(gram[own[:, :, None], own[:, None]])[:, -1] ** 2, 1)
    penalty = 2 + 2 * math.log(n_variables)
    by_own_past = (n_rows * np.log(misfits) + penalty * orders).argmin(axis=1).max() + 1
    if not is_full:
        return max(usual, int(by_own_past))

    explained = cholesky(gram)[regression.n_regressors :] ** 2
    misfits = _misfits_by_order(explained, n_variables)
    # AIC with its correction for few rows, over the equations one by one.
    size = n_variables * orders + 1
    costs = n_rows * np.log(misfits).mean(axis=0) + 2.5 * size * n_rows / (n_rows - size - 1)
    return int(max(usual, by_own_past, costs.argmin() + 1))


def _misfits_by_order(explained: np.ndarray, width: int) -> np.ndarray:
    """From the squared last rows of a Cholesky factor, with `width` terms a lag: the misfit at each order."""
    left = np.cumsum(explained[:, ::-1], axis=1)[:, ::-1]
    return left[:, width::width] + 1e-9 * left[:, :1]
