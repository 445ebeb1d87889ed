"""Devolatilization: a correction for slowly changing variance that several columns share.

One such column alone makes no false link, and may be the effect of a true link on the variance. A link
that acts on the variance within a few steps is faster than the scale that is divided out, and stays.
"""

import math

import numpy as np

from causaltoolkit.data.cleaning.stationarize.autoregression import Autoregression, demeaned, moving_sum
from causaltoolkit.numerics.p_values import wilson_hilferty

SMALLEST_CHANGE = 0.2  # the scale's standard deviation over time, as a share of its mean
MOST_AUTOCORRELATION = 0.85  # a level that is built from many innovations does not follow their present size
# Two columns need this squared z-score beyond the search's; any other then needs that z-score.
SEARCH_MARGIN, FOLLOWER_Z = 6.5, 2.5
LARGEST_SIZE = 5.0  # a larger residual is an event, and says no more about the volatility
STRETCHES, SHORTEST_STRETCH, LONGEST_STRETCH = 12, 5, 25  # that are compared; then joined to so many:
LONG_STRETCHES = 4
CLUSTERING = 3.0  # what the sizes' first autocorrelation adds to the variance of a stretch's mean
NARROWEST, WIDEST = 4, 15  # half-widths of the two moving means that give the scale


def devolatilize(fit: Autoregression, sizes: np.ndarray, is_eligible: np.ndarray) -> np.ndarray:
    """Divide the columns whose volatility changes by their local scale, in place, and return them."""
    n_columns, length = sizes.shape
    counted = sizes > 0
    is_eligible = is_eligible & fit.is_noisy & (fit.autocorrelation < MOST_AUTOCORRELATION)
    if np.count_nonzero(is_eligible) < 2:
        return np.zeros(0, dtype=int)
    evidence = _evidence(np.minimum(sizes, LARGEST_SIZE), counted) * is_eligible
    if np.count_nonzero(evidence > math.sqrt(2 * math.log(n_columns) + SEARCH_MARGIN)) < 2:
        return np.zeros(0, dtype=int)

    columns = np.flatnonzero(evidence > FOLLOWER_Z)
    half_width = min(max(round(math.sqrt(length) / 2), NARROWEST), WIDEST)
    sizes, counted = sizes[columns], counted[columns]
    typical = sizes.sum(axis=1, keepdims=True) / counted.sum(axis=1, keepdims=True)
    total, weight = moving_sum(moving_sum(np.stack([sizes, counted]), half_width), half_width)
    scale = (total + half_width * typical) / (weight + half_width) / typical
    fit.values[columns] = demeaned(fit.values[columns]) / scale
    return columns


def _evidence(sizes: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """A z-score for the differences in size between stretches of each column, short ones or long ones."""
    length = sizes.shape[1]
    starts = np.arange(0, length, min(max(length // STRETCHES, SHORTEST_STRETCH), LONGEST_STRETCH))
    totals = np.add.reduceat(sizes, starts, axis=1)
    counts = np.add.reduceat(counted, starts, axis=1, dtype=float)
    count = counts.sum(axis=1) + 1e-9
    mean = totals.sum(axis=1) / count
    variance = (sizes * sizes).sum(axis=1) / count - mean**2 + 1e-9
    totals -= counts * mean[:, None]
    # Sizes that resemble only their neighbours, as in skewed or chaotic data, are no slow change.
    near, far = (np.vecdot(sizes[:, lag:], sizes[:, :-lag]) / (length - lag) for lag in (1, SHORTEST_STRETCH))
    clustering = 1 + CLUSTERING * np.maximum((near - far) / variance, 0)
    evidence = np.zeros(len(sizes))
    for _ in range(2):
        between = (totals**2 / np.maximum(counts, 1)).sum(axis=1)
        df = np.maximum((counts > 0).sum(axis=1) - 1, 1)
        ratio = between / df / np.maximum(variance - between / count, 1e-9) * np.maximum(1 - df / count, 0)
        z = wilson_hilferty(ratio / clustering, df)
        matters = between - df * variance > count * (SMALLEST_CHANGE * mean) ** 2
        evidence = np.maximum(evidence, z * matters)
        starts = np.arange(0, totals.shape[1], max(totals.shape[1] // LONG_STRETCHES, 1))
        totals, counts = np.add.reduceat(totals, starts, axis=1), np.add.reduceat(counts, starts, axis=1)
    return evidence
