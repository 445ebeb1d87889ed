"""Time-varying seasonality: modulation of amplitude and phase, and seasonal exponential smoothing."""

import math

import numpy as np

from causaltoolkit.data.cleaning.stationarize.autoregression import (
    Autoregression,
    centred,
    demeaned,
    polynomials,
)
from causaltoolkit.numerics.least_squares import whitener

HIGHEST_DEGREE, TERM_PENALTY = 8, 4.0  # of the polynomial that modulates a season, and for each of its terms
CYCLES_PER_DEGREE = 3
MOST_CELLS = 2_000_000
FEWEST_CYCLES = 4
# Residuals must repeat a cycle later: by this squared z-score beyond the search's in one column, and by that
# z-score in any other.
SEARCH_MARGIN, FOLLOWER_Z = 7.0, 2.0
# The damping factors and smoothing parameters that are tried.
SMOOTHERS = (
    (1, 0.15),
    (1, 0.35),
    (1, 0.65),
    (1, 1),
    (0.85, 0.3),
    (0.85, 0.65),
    (0.8, 1),
    (0.55, 1),
    (0.3, 1),
)


def modulation(resid: np.ndarray, wave: np.ndarray, cycles: float) -> np.ndarray:
    """The part of `resid` that is a slow change in the `wave`'s size or timing, as far as that is clear."""
    n_columns, length = resid.shape
    degree = max(1, min(HIGHEST_DEGREE, int(cycles / CYCLES_PER_DEGREE), MOST_CELLS // (2 * resid.size)))
    shapes = np.stack([wave, np.gradient(wave, axis=1)], axis=1)
    terms = (polynomials(length, degree)[1:, None] * shapes[:, None]).reshape(n_columns, -1, length)
    # In changes, so that a drift does not count as noise.
    changes = np.diff(resid)
    term_changes, changes = np.diff(terms) * ~np.isnan(changes)[:, None], centred(changes)
    gram = term_changes @ term_changes.mT
    root = whitener(gram + 1e-6 * gram[:, :1, :1] * np.eye(2 * degree))
    overlaps = np.matvec(root, np.matvec(term_changes, changes))
    explained = np.cumsum(overlaps**2, axis=1) / (np.vecdot(changes, changes)[:, None] + 1e-300)
    gains = -length * np.log1p(-explained.clip(max=1 - 1e-12)) - TERM_PENALTY * np.arange(3, 2 * degree + 3)
    is_used = (np.arange(2 * degree) <= gains.argmax(axis=1)[:, None]) & (gains.max(axis=1) > 0)[:, None]
    return ((overlaps * is_used)[:, None] @ root @ terms)[:, 0]


def subtract_seasonal_forecast(fit: Autoregression, period: int, is_eligible: np.ndarray) -> np.ndarray:
    """Subtract from each value what the earlier cycles predict, in place. Return the columns changed.

    This is the seasonal part of Holt-Winters smoothing. It looks only back, so it turns no link round.
    """
    length = fit.values.shape[1]
    if period <= fit.order or length < FEWEST_CYCLES * period:
        return np.zeros(0, dtype=int)
    resid = fit.resid.clip(-3, 3)
    products = resid[:, period:] * resid[:, :-period]
    seasonal_z = products.sum(axis=1) / np.sqrt(np.vecdot(products, products) + 1e-300) * is_eligible
    if seasonal_z.max() < math.sqrt(2 * math.log(len(seasonal_z)) + SEARCH_MARGIN):
        return np.zeros(0, dtype=int)

    columns = np.flatnonzero(seasonal_z > FOLLOWER_Z)
    values = demeaned(fit.values[columns])
    # The first cycle only sets the start, so every fit leaves it out.
    plain = least = Autoregression(values[:, period:], fit.order).ssr
    for damping, smoothing in SMOOTHERS:
        errors = _forecast_errors(values, period, damping, smoothing)
        ssr = Autoregression(errors[:, period:], fit.order).ssr
        fit.values[columns[ssr < least]] = errors[ssr < least]
        least = np.minimum(least, ssr)
    return columns[least < plain]


def _forecast_errors(values: np.ndarray, period: int, damping: float, smoothing: float) -> np.ndarray:
    errors = values.copy()
    expected = np.where(np.isnan(values[:, :period]), 0, values[:, :period])
    for start in range(period, values.shape[1], period):
        cycle = errors[:, start : start + period]
        expected = damping * expected[:, : cycle.shape[1]]
        cycle -= expected
        expected += smoothing * np.where(np.isnan(cycle), 0, cycle)
    errors[:, :period] = np.nan
    return errors
