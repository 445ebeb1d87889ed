"""Removes what a fixed season leaves where the season's shape changes from cycle to cycle."""

import math

import numpy as np

from causaltoolkit.data.cleaning.stationarize.autoregression import Autoregression, centred, polynomials
from causaltoolkit.numerics.least_squares import whitener

HIGHEST_SWELL, SWELL_PENALTY = 8, 4.0  # the degree of a season's change over time, and the price of each term
CYCLES_A_DEGREE = 3
MOST_SWELL_CELLS = 2_000_000
FEWEST_CYCLES = 4
# Residuals must repeat a cycle later: by this squared z-score beyond the search's in one track, and by that
# z-score in any other.
ECHO_MARGIN, FOLLOWER_ECHO = 7.0, 2.0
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


def swell(rest: np.ndarray, wave: np.ndarray, cycles: float) -> np.ndarray:
    """The part of `rest` that is a slow change in the `wave`'s size or timing, as far as that is clear."""
    n_tracks, length = rest.shape
    degree = max(1, min(HIGHEST_SWELL, int(cycles / CYCLES_A_DEGREE), MOST_SWELL_CELLS // (2 * rest.size)))
    shapes = np.stack([wave, np.gradient(wave, axis=1)], axis=1)
    terms = (polynomials(length, degree)[1:, None] * shapes[:, None]).reshape(n_tracks, -1, length)
    # In changes, so that a drift does not count as noise.
    changes = np.diff(rest)
    term_changes, changes = np.diff(terms) * ~np.isnan(changes)[:, None], centred(changes)
    gram = term_changes @ term_changes.mT
    root = whitener(gram + 1e-6 * gram[:, :1, :1] * np.eye(2 * degree))
    overlaps = np.matvec(root, np.matvec(term_changes, changes))
    explained = np.cumsum(overlaps**2, axis=1) / (np.vecdot(changes, changes)[:, None] + 1e-300)
    gains = -length * np.log1p(-explained.clip(max=1 - 1e-12)) - SWELL_PENALTY * np.arange(3, 2 * degree + 3)
    is_used = (np.arange(2 * degree) <= gains.argmax(axis=1)[:, None]) & (gains.max(axis=1) > 0)[:, None]
    return ((overlaps * is_used)[:, None] @ root @ terms)[:, 0]


def follow_season(fit: Autoregression, period: int, is_open: np.ndarray) -> np.ndarray:
    """Subtract from each value what the earlier cycles predict, in place. Return the tracks changed.

    This is the seasonal part of Holt-Winters smoothing. It looks only back, so it turns no link round.
    """
    length = fit.tracks.shape[1]
    if period <= fit.order or length < FEWEST_CYCLES * period:
        return np.zeros(0, dtype=int)
    resid = fit.resid.clip(-3, 3)
    products = resid[:, period:] * resid[:, :-period]
    echo = products.sum(axis=1) / np.sqrt(np.vecdot(products, products) + 1e-300) * is_open
    if echo.max() < math.sqrt(2 * math.log(len(echo)) + ECHO_MARGIN):
        return np.zeros(0, dtype=int)

    columns = np.flatnonzero(echo > FOLLOWER_ECHO)
    tracks = centred(fit.tracks[columns]) + 0 * fit.tracks[columns]
    # The first cycle only sets the start, so every fit leaves it out.
    plain = least = Autoregression(tracks[:, period:], fit.order).ssr
    for lasting, pace in SMOOTHERS:
        rest = _unpredicted(tracks, period, lasting, pace)
        ssr = Autoregression(rest[:, period:], fit.order).ssr
        fit.tracks[columns[ssr < least]] = rest[ssr < least]
        least = np.minimum(least, ssr)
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
