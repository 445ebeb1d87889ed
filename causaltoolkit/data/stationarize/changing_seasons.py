"""Removes what a fixed season leaves where the season's shape changes from cycle to cycle."""

import math

import numpy as np

from causaltoolkit.data.stationarize.autoregression import Autoregression, centred

FEWEST_CYCLES = 4
# Each pair is how much of a phase's expected value lasts for a cycle, and how fast it follows the data.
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


def follow_season(fit: Autoregression, period: int) -> np.ndarray:
    """Subtract from each value what the earlier cycles predict, in place. Return the tracks changed.

    This is the seasonal part of Holt-Winters smoothing. It looks only back, so it turns no link round.
    """
    length = fit.tracks.shape[1]
    if period <= fit.order or length < FEWEST_CYCLES * period:
        return np.zeros(0, dtype=int)
    surprises = fit.surprises.clip(-3, 3)
    products = surprises[:, period:] * surprises[:, :-period]
    echo = products.sum(axis=1) / np.sqrt(np.vecdot(products, products) + 1e-300) * fit.is_noisy
    if echo.max() < math.sqrt(2 * math.log(len(echo)) + 7):
        return np.zeros(0, dtype=int)

    columns = np.flatnonzero(echo > 2)
    tracks = centred(fit.tracks[columns]) + 0 * fit.tracks[columns]
    # The first cycle only sets the start, so every fit leaves it out.
    plain = least = Autoregression(tracks[:, period:], fit.order).misfit
    for lasting, pace in SMOOTHERS:
        rest = _unpredicted(tracks, period, lasting, pace)
        misfit = Autoregression(rest[:, period:], fit.order).misfit
        fit.tracks[columns[misfit < least]] = rest[misfit < least]
        least = np.minimum(least, misfit)
    return columns[least < plain]


def _unpredicted(tracks: np.ndarray, period: int, lasting: float, pace: float) -> np.ndarray:
    rest = tracks.copy()
    expected = np.where(np.isnan(tracks[:, :period]), 0, tracks[:, :period])
    for start in range(period, tracks.shape[1], period):
        cycle = rest[:, start : start + period]
        expected = lasting * expected[:, : cycle.shape[1]]
        cycle -= expected
        expected += pace * np.where(np.isnan(cycle), 0, cycle)
    rest[:, :period] = np.nan
    return rest
