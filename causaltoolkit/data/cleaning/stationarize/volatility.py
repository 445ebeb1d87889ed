"""Heteroskedasticity: a scale for the noise that differs by run, by season or over time.

One such column alone makes no false link, and may be the effect of a true link on the variance. A link
that acts on the variance within a few steps is faster than these scales, and stays.
"""

import math
from collections.abc import Callable

import numpy as np

from causaltoolkit.data.cleaning.stationarize.smoothing import centred, class_totals, moving_sum
from causaltoolkit.data.cleaning.stationarize.terms import penalty

LARGEST_SIZE = 6.0  # in mean sizes. A larger value is an event, and says no more about the volatility
SMALLEST_CHANGE = 0.2  # the scale's standard deviation, as a share of its mean; less hardly affects a test
PRIOR = 0.5  # the weight of the mean size in each scale, in cells
WIDEST = 15  # the half-width of the two moving sums that give a scale over time


def scales_by_class(noise: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """For each cell, the mean size of the `noise` in its class, in the columns where that varies."""
    sizes = _sizes(noise)
    return _scales(
        sizes, _is_uneven(sizes, classes), lambda cells: class_totals(cells, classes)[..., classes]
    )


def scales_over_time(resid: np.ndarray) -> np.ndarray:
    """For each cell, the smoothed size of the `resid` around it, in the columns where that varies."""
    length = resid.shape[1]
    reach = min(round(math.sqrt(length) / 2), WIDEST)
    totals = np.add.reduceat(abs(resid), np.arange(0, length, 3 * reach), axis=1)[:, :-1]
    if np.count_nonzero(totals.std(axis=1) > SMALLEST_CHANGE * totals.mean(axis=1)) < 2:
        return np.ones((len(resid), 1))  # a quick look clears most data
    sizes = _sizes(np.where(resid == 0, np.nan, resid)).clip(max=LARGEST_SIZE)
    quarters, stretches = np.arange(length) * 4 // length, np.arange(length) // (3 * reach)
    is_uneven = _is_uneven(sizes, quarters) | _is_uneven(sizes, stretches)
    return _scales(
        sizes, is_uneven, lambda cells: moving_sum(moving_sum(cells, reach), reach) / (2 * reach + 1)
    )


def _sizes(noise: np.ndarray) -> np.ndarray:
    means = np.nansum(abs(noise), axis=1) / np.count_nonzero(~np.isnan(noise), axis=1).clip(1)
    return abs(noise) / (means[:, None] + 1e-100)


def _is_uneven(sizes: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """An analysis of variance of the sizes between the classes."""
    deviations, counts = centred(sizes.clip(max=LARGEST_SIZE)), class_totals(~np.isnan(sizes), classes)
    means = class_totals(deviations, classes) / counts.clip(1)
    n_obs, df = counts.sum(axis=1), np.count_nonzero(counts, axis=1).clip(2) - 1
    between = np.vecdot(counts, means**2)
    within = np.vecdot(deviations, deviations) - between + 1e-100
    variance = within / (n_obs - df - 1).clip(1)
    # Sizes that only resemble their neighbours, as in skewed or chaotic data, are no change of scale.
    products = deviations[:, 1:] * deviations[:, :-1]
    adjacent = np.count_nonzero(products, axis=1) / n_obs.clip(1)
    rho = ((products.sum(axis=1) - adjacent * between) / within + df / n_obs.clip(1)).clip(0, 1)
    is_significant = between / variance * (1 - rho) / (1 + rho) > penalty(df) + 2 * math.log(len(sizes))
    return is_significant & (between - df * variance > n_obs * SMALLEST_CHANGE**2)


def _scales(
    sizes: np.ndarray, is_uneven: np.ndarray, pooled: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """The mean of the other sizes that are `pooled` with each cell. A weight must not depend on its cell."""
    if np.count_nonzero(is_uneven) < 2:
        return np.ones((len(sizes), 1))
    cells = np.stack([np.nan_to_num(sizes), ~np.isnan(sizes)])
    totals, counts = (pooled(cells) - cells).clip(0)
    return np.where(is_uneven[:, None], (totals + PRIOR) / (counts + PRIOR), 1)
