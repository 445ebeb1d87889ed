"""Spectral Granger causality of a pair: which variables and how many lags its vector autoregression gets."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.effects.description import Description
from causaltoolkit.errors import DataError
from causaltoolkit.numerics import spectra
from causaltoolkit.numerics.lag_regression import LagRegression
from causaltoolkit.numerics.lags import affordable_order, by_variable, window_counts
from causaltoolkit.numerics.least_squares import LeastSquares, aic
from causaltoolkit.options import DEFAULT_ALPHA

FREQUENCIES = np.linspace(0, 0.5, 257)
HIGHEST_ORDER, LONGEST_DELAY = 30, 100  # by AIC, and for the sake of a link's known delay
MOST_VARIABLES, ROWS_PER_TERM = 30, 5
USUAL_ORDER = 4  # all variables are conditioned on if the rows allow this many lags of each
KEPT_SHARE = 0.5  # of the rows, where longer windows would meet gaps or the borders of runs


def granger_spectrum(
    series: TimeSeries, found: Description, causes: list[int], effects: list[int], settings: Mapping[str, Any]
) -> pd.DataFrame:
    """The table of `Result.spectrum`, for these prepared columns.

    It conditions on all other columns or, if they are too many or too patchy, on the pair's `found` causes.
    """
    lag, max_lag, conditional = (settings[name] for name in ("lag", "max_lag", "conditional"))
    ends, links, equations = [*causes, *effects], found.links, found.fitted().equations
    drivers = equations.variables[np.isin(equations.effects, ends)].tolist() if conditional else []
    is_pair = np.isin(links["cause_column"], causes) & np.isin(links["effect_column"], effects)
    delay = int(np.nan_to_num(links["peak_lag"][is_pair]).max(initial=0))
    columns = list(dict.fromkeys([*ends, *drivers]))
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
        highest = LagRegression(values, np.flatnonzero(depth >= order), order)
        order = max(_order_by_aic(highest), min(delay, order))
    pair = np.arange(len(causes)), np.arange(len(causes), len(ends))
    var = _fit_var(series.select(columns), np.flatnonzero(depth >= order), order, pair[1])
    try:
        threshold = spectra.threshold(var, *pair, FREQUENCIES, settings["alpha"] or DEFAULT_ALPHA)
        causality = spectra.causality(var, *pair, FREQUENCIES)
    except (np.linalg.LinAlgError, ValueError):
        raise DataError(
            "This pair has no spectrum: the past predicts one of the variables exactly, or one does not "
            "return to its mean. Leave such a column out, or pass transform= to take its changes."
        ) from None
    rate = series.sampling_rate
    frequencies = pd.Index(FREQUENCIES * (rate or 1), name="frequency")
    table = pd.DataFrame({"causality": causality, "threshold": threshold}, frequencies)
    table.attrs = {"unit": "Hz" if rate else "cycles a step", "order": order}
    return table


def _fit_var(series: TimeSeries, rows: np.ndarray, order: int, effects: np.ndarray) -> LeastSquares:
    """Of the unscaled values. The `effects`' equations are weighted, as the threshold needs steady noise."""
    regression = LagRegression(by_variable(series.unscaled), rows, order)
    var = regression.fit()
    if series.scales is not None:
        weighted = regression.weighted_fit(1 / np.square(series.scales[:, effects]).mean(axis=1))
        var.params[effects] = weighted.params[effects]
        # So that `inverse` times the unweighted `sigma` is still the covariance of those coefficients.
        var.inverse = weighted.inverse * np.mean(
            weighted.sigma[effects, effects] / var.sigma[effects, effects]
        )
    return var


def _order_by_aic(highest: LagRegression) -> int:
    n, sizes = highest.n_variables, highest.n_variables * np.arange(1, highest.order + 1)
    n_params, df_resid = n * (sizes + (n + 1) / 2), highest.n_obs - sizes - n - 1
    return int(aic(highest.fit().log_dets(sizes), highest.n_obs, n_params, df_resid=df_resid).argmin()) + 1
