"""Each variable's order of integration, by statsmodels' augmented Dickey-Fuller test."""

import warnings
from typing import NamedTuple

import numpy as np

from causaltoolkit import TimeSeries

LEVEL = 0.05
# A trend departs from the usual specification, so it needs stronger evidence: against a unit root, and in
# its own t statistic.
TREND_LEVEL, TREND_T = 0.01, 3.0
FEWEST_ROWS, MOST_ROWS = 10, 2000  # a longer stretch is thinned, which keeps a unit root and a trend
MOST_STRETCHES = 9
ROWS_PER_LAG, MOST_LAGS = 12, 8


class Persistence(NamedTuple):
    """How often a variable must be differenced, and whether it is stationary around a linear trend.

    `memory` is the sum of its autoregressive coefficients.
    """

    integration: int
    has_trend: bool
    memory: float


def persistence(series: TimeSeries, column: int) -> Persistence:
    """What holds in most of the column's longest stretches. With none long enough, a unit root is assumed."""
    depth = series.depth([column])
    ends = np.flatnonzero(np.append(depth[1:] <= 0, True) & (depth + 1 >= FEWEST_ROWS))
    ends = ends[np.argsort(-depth[ends], kind="stable")[:MOST_STRETCHES]]
    ends = ends[2 * depth[ends] >= depth.max()]
    values = series.values[:, column]
    stretches = [values[end - depth[end] : end + 1 : depth[end] // MOST_ROWS + 1] for end in ends]
    if not stretches:
        return Persistence(1, False, 1.0)
    p_values, trends, memories = np.transpose([_adfuller(stretch, "ct") for stretch in stretches])
    # Evidence for trends adds up over the stretches, whatever their signs.
    excess = np.sum(trends**2 - 1) / np.sqrt(len(trends))
    if np.median(p_values) ** np.sqrt(len(trends)) < TREND_LEVEL and excess > TREND_T**2 - 1:
        return Persistence(0, True, np.median(memories))
    p_value, _, memory = np.median([_adfuller(stretch, "c") for stretch in stretches], axis=0)
    if p_value < LEVEL:
        return Persistence(0, False, memory)
    p_value = np.median([_adfuller(np.diff(stretch), "c")[0] for stretch in stretches])
    return Persistence(1 if p_value < LEVEL else 2, False, memory)


def _adfuller(values: np.ndarray, regression: str) -> np.ndarray:
    """The p-value, the t statistic of the last deterministic term, and the sum of the AR coefficients."""
    from statsmodels.tsa.stattools import adfuller

    if np.ptp(values) == 0:
        return np.zeros(3)
    with warnings.catch_warnings():  # a series without noise is fitted exactly, which is an answer too
        warnings.simplefilter("ignore")
        _, p_value, _, stored = adfuller(
            (values - values.mean()) / values.std(),
            maxlag=min(len(values) // ROWS_PER_LAG, MOST_LAGS),
            regression=regression,
            autolag="BIC",
            store=True,
        )
        answers = [p_value, stored.resols.tvalues[-1], 1 + stored.resols.params[0]]
    return np.nan_to_num(answers, posinf=0, neginf=0)
