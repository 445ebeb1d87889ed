"""Explains a moving level: by a smooth trend, by a few level shifts, or as a random walk.

The three compete on how well the track can be predicted afterwards. Scores are twice a log likelihood
ratio against the plain autoregression, less a penalty for each thing that was searched for.
"""

import math
from dataclasses import dataclass

import numpy as np

from causaltoolkit.data.cleaning.stationarize.autoregression import (
    Autoregression,
    centred,
    coefficients,
    polynomials,
)

HIGHEST_DEGREE, ROWS_A_DEGREE = 14, 15
MOST_SHIFTS, ROWS_A_SHIFT = 8, 25
SHORTEST_SPELL = 5  # between two shifts; a shorter one is a shock
LINE_PENALTY = 6.0
DEGREE_PENALTY = 4.0
SHIFT_PENALTY, SHIFT_SEARCH = 3.0, 1.8  # for a shift's size, and times the logarithm of the places tried
FORGIVEN = 1.2  # in shift penalties: the first of two opposite shifts may gain little by itself
# The head start of the random walk: about the 7% point of the squared Dickey-Fuller statistic.
WALK_BONUS = 7.5
WALK_BONUS_A_DEGREE = 3.0
WALK_MEMORY = 0.75  # on a short series much is consistent with a walk, but less memory than this is harmless
SLOW_MEMORY, SLOW_DOUBT = 0.9, 8.0  # a slow stationary track drifts by chance more often
FEWEST_DECAYS = 2.0  # growth that speeds up or slows down rejects a unit root, but never comes back
SHORT, LONG_DOUBT = 100, 2.0  # a longer series can afford more doubt: what makes a link in it is clear
SMOOTH_CHANGES = 0.95  # with changes this autocorrelated, any curve fits well and none is real
NEAR_WALK, UNEVEN = -15.0, 6.0  # a track with a lower walk score and a lower χ² is not searched
MOST_CREDIT = 0.8  # a drift raises the autocorrelation, so no more than this excuses an uneven track
LIKE_MARGIN = 10.0  # beside a random walk, a track is one too unless a path beats that by more than this


@dataclass(frozen=True, eq=False)
class Drift:
    """For each track, its best explanation as stationary noise around a `path`, and whether a walk beats it.

    Attributes
    ----------
    degree, shifts
        The path's polynomial degree, and the steps at which it jumps (padded with 0).
    score
        The path's score; 0 for no path.
    follows_path, wanders
        Whether the path is to be believed, and whether a random walk explains the track better.
    """

    path: np.ndarray
    degree: np.ndarray
    shifts: np.ndarray
    score: np.ndarray
    follows_path: np.ndarray
    wanders: np.ndarray


def explain_drift(fit: Autoregression, is_open: np.ndarray, n_tests: int) -> Drift | None:
    """None if every open track stays around one level. `n_tests` is how many tracks are searched in all."""
    tracks, (n_tracks, length) = fit.tracks, fit.tracks.shape
    doubt = 2 * math.log(n_tests) + (LONG_DOUBT if length > SHORT else 0)
    memory, change_memory = fit.autocorrelation, fit.change_autocorrelation
    walk_score = np.where(memory > WALK_MEMORY, WALK_BONUS + fit.gain(fit.walk_ssr), -np.inf)
    if (memory > SLOW_MEMORY).any():
        walk_score[(memory > SLOW_MEMORY) & (fit.normalized_bias > -FEWEST_DECAYS)] = WALK_BONUS
    unevenness = np.where(walk_score > NEAR_WALK, np.inf, _unevenness(fit) - doubt)
    suspects = np.flatnonzero(is_open & fit.is_noisy & (unevenness > UNEVEN))
    if len(suspects) == 0:
        return None

    drift = Drift(
        np.zeros(tracks.shape),
        np.zeros(n_tracks, dtype=int),
        np.zeros((n_tracks, MOST_SHIFTS), dtype=int),
        np.zeros(n_tracks),
        np.zeros(n_tracks, dtype=bool),
        np.zeros(n_tracks, dtype=bool),
    )
    fit = fit.of(suspects)
    _try_trends(fit, suspects, drift)
    if unevenness[suspects].max() > 2 * math.log(length):
        _try_shifts(fit, suspects, drift)
    # A walk can be mistaken for any curve, so the more a path bends, the more it must win by.
    handicap = WALK_BONUS_A_DEGREE * np.maximum(drift.degree - 1, 0) + 2 * math.log(n_tests / 2 + 0.5)
    wanders = walk_score > np.maximum(drift.score - handicap, 0)
    wanders |= (walk_score > 0) & (change_memory > SMOOTH_CHANGES)
    if wanders[suspects].any():  # like columns get like treatment
        wanders |= (walk_score > 0) & (walk_score > drift.score - handicap - LIKE_MARGIN)
    # One track must drift beyond doubt; then the same in the others is believed more readily.
    is_slow = (memory > SLOW_MEMORY) & (walk_score < 0)
    if (drift.score > doubt + SLOW_DOUBT * is_slow)[~wanders].any():
        drift.follows_path[:] = drift.score > 0
    else:
        wanders = walk_score > 0
    drift.wanders[suspects] = wanders[suspects]
    return drift


def _unevenness(fit: Autoregression) -> np.ndarray:
    """A quick χ² for the most unusual stretch of each track, given its autocorrelation."""
    values = centred(fit.tracks)
    totals = np.cumsum(values, axis=1)
    length = values.shape[1]
    before = np.arange(1, length + 1)
    split = (totals**2 * (length / (before * (length + 1 - before)))).max(axis=1)
    stretch = (totals.max(axis=1) - totals.min(axis=1)) ** 2 * (3 / length)
    memory = np.maximum(np.minimum(fit.autocorrelation, MOST_CREDIT), -0.5)
    variance = (values * values).sum(axis=1) / (fit.n_obs + fit.order) + 1e-300
    return np.maximum(split, stretch) / variance * (1 - memory) / (1 + memory / 2)


def _try_trends(fit: Autoregression, columns: np.ndarray, drift: Drift) -> None:
    length = fit.tracks.shape[1]
    basis = polynomials(length, min(HIGHEST_DEGREE, 1 + length // ROWS_A_DEGREE))
    scores = fit.nested_gains(basis[1:]) - LINE_PENALTY - DEGREE_PENALTY * np.arange(len(basis) - 1)
    wins = scores.max(axis=1) > 0
    if wins.any():
        degree = scores.argmax(axis=1)[wins] + 1
        drift.path[columns[wins]] = coefficients(fit.tracks[wins], basis, degree + 1) @ basis
        drift.degree[columns[wins]] = degree
        drift.score[columns[wins]] = scores.max(axis=1)[wins]


def _try_shifts(fit: Autoregression, columns: np.ndarray, drift: Drift) -> None:
    """Add the best shift again and again, once to a constant level and once to a straight line."""
    n_tracks, length = fit.tracks.shape
    source, degree = np.tile(np.arange(n_tracks), 2), np.repeat([0, 1], n_tracks)
    tracks, time = fit.tracks[source], np.arange(length)
    observed = ~np.isnan(tracks)
    rest = centred(tracks)
    after = np.cumsum(observed[:, ::-1], axis=1)[:, ::-1]
    # The squared length of the step that starts at each time, less what the path so far explains of it.
    room = after * (1 - after / after[:, :1])
    is_allowed = observed & (after >= SHORTEST_SPELL) & (after <= after[:, :1] - SHORTEST_SPELL)
    basis = np.zeros((len(tracks), 0, length))
    shifts = np.zeros((len(tracks), MOST_SHIFTS), dtype=int)
    direction = time * degree[:, None]
    penalty = SHIFT_PENALTY + SHIFT_SEARCH * math.log(length)
    best = np.zeros(len(tracks))

    for count in range(min(MOST_SHIFTS, 1 + length // ROWS_A_SHIFT) + 1):
        if count:
            evidence = np.cumsum(rest[:, ::-1], axis=1)[:, ::-1] ** 2 / np.maximum(room, 1e-6)
            start = (evidence * is_allowed).argmax(axis=1)
            shifts[:, count - 1] = start
            is_allowed &= abs(time - start[:, None]) >= SHORTEST_SPELL
            direction = time >= start[:, None]
        direction = centred(tracks * 0 + direction)
        direction -= ((basis @ direction[:, :, None]).mT @ basis)[:, 0]
        direction /= np.sqrt((direction * direction).sum(axis=1, keepdims=True) + 1e-12)
        basis = np.concatenate([basis, direction[:, None]], axis=1)
        rest -= direction * (direction * rest).sum(axis=1, keepdims=True)
        room -= np.cumsum(direction[:, ::-1], axis=1)[:, ::-1] ** 2
        if not count:
            continue

        refit = Autoregression(rest + tracks * 0, fit.order)
        gain = fit.df_resid[source] * np.log(fit.ssr[source] / refit.ssr)
        if (gain > penalty * count).any():  # a shift counts for less in a turbulent stretch
            leverage = (basis * basis).sum(axis=1)
            gain /= np.maximum((leverage * refit.resid**2).sum(axis=1) / (count + degree), 1)
        score = gain - penalty * count - LINE_PENALTY * degree
        for row in np.flatnonzero(score > drift.score[columns[source]]):
            if score[row] > drift.score[column := columns[source[row]]]:
                drift.path[column] = np.where(observed[row], tracks[row] - rest[row], 0)
                drift.degree[column], drift.shifts[column], drift.score[column] = (
                    degree[row],
                    shifts[row],
                    score[row],
                )
        goes_on = score > best - FORGIVEN * penalty - LINE_PENALTY * degree
        if not goes_on.any():
            return
        best = np.maximum(best, score)
        state = (source, degree, tracks, observed, rest, room, is_allowed, basis, shifts, best)
        source, degree, tracks, observed, rest, room, is_allowed, basis, shifts, best = (
            a[goes_on] for a in state
        )
