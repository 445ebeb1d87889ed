"""A pair's Granger causality by frequency: which variables and how many lags its autoregression gets."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.effects.findings import Effects
from causaltoolkit.errors import DataError
from causaltoolkit.numerics import spectra
from causaltoolkit.numerics.lag_regression import LagRegression
from causaltoolkit.numerics.lags import affordable_order, by_variable, window_counts
from causaltoolkit.numerics.least_squares import aic
from causaltoolkit.options import DEFAULT_ALPHA

FREQUENCIES = np.linspace(0, 0.5, 257)
HIGHEST_ORDER, LONGEST_DELAY = 30, 100  # by AIC, and for the sake of a link's known delay
MOST_VARIABLES, ROWS_PER_TERM = 30, 5
USUAL_ORDER = 4  # all variables are conditioned on if the rows allow this many lags of each
KEPT_SHARE = 0.5  # of the rows, where longer windows would meet gaps or the borders of runs


def granger_spectrum(
    series: TimeSeries, found: Effects, causes: list[int], effects: list[int], settings: Mapping[str, Any]
) -> tuple[np.ndarray, float, int]:
    """The causality at the `FREQUENCIES`, its threshold, and the order of the autoregression.

    It conditions on all other columns or, if they are too many or too patchy, on the pair's `found` causes.
    """
    lag, max_lag, conditional = (settings[name] for name in ("lag", "max_lag", "conditional"))
    ends, links, alpha = [*causes, *effects], found.links, settings["alpha"] or DEFAULT_ALPHA
    drivers = found.equations.variables[np.isin(found.equations.effects, ends)].tolist()
    is_pair = np.isin(links["cause"], causes) & np.isin(links["effect"], effects)
    delay = int(np.nan_to_num(links["peak_lag"][is_pair]).max(initial=0))
    columns = list(dict.fromkeys([*ends, *drivers * conditional]))
    if conditional and series.n_variables <= MOST_VARIABLES:
        rows = np.count_nonzero(series.depth() >= (lag or 1))
        needed = series.n_variables * (2 * lag if lag else ROWS_PER_TERM * USUAL_ORDER)
        if rows >= max(needed, KEPT_SHARE * np.count_nonzero(series.depth(ends) >= (lag or 1))):
            columns += [column for column in range(series.n_variables) if column not in columns]
    values, depth = by_variable(series.values[:, columns]), series.depth(columns)
    counts = window_counts(depth, min(max_lag or max(HIGHEST_ORDER, delay + 1), LONGEST_DELAY))
    order = lag or affordable_order(counts, share=KEPT_SHARE, rows_per_lag=ROWS_PER_TERM * len(columns))
    if np.count_nonzero(depth >= order) <= len(columns) * (order + 1) + 1:
        raise DataError("The data hold too few complete time steps in a row for a spectrum.")
    if not lag:
        order = max(
            _order_by_aic(LagRegression(values, np.flatnonzero(depth >= order), order)), min(delay, order)
        )
    var = LagRegression(values, np.flatnonzero(depth >= order), order).fit()
    pair = np.arange(len(causes)), np.arange(len(causes), len(ends))
    try:
        return (
            spectra.causality(var, *pair, FREQUENCIES),
            spectra.threshold(var, *pair, FREQUENCIES, alpha),
            order,
        )
    except (np.linalg.LinAlgError, ValueError):
        raise DataError(
            "This pair has no spectrum: the past predicts one of the variables exactly, or one does not "
            "return to its mean. Leave such a column out, or pass transform= to take its changes."
        ) from None


def _order_by_aic(highest: LagRegression) -> int:
    n, sizes = highest.n_variables, highest.n_variables * np.arange(1, highest.order + 1)
    n_params, df_resid = n * (sizes + (n + 1) / 2), highest.n_obs - sizes - n - 1
    return int(aic(highest.fit().log_dets(sizes), highest.n_obs, n_params, df_resid=df_resid).argmin()) + 1
