"""Model selection among a polynomial trend, structural breaks in the level, and a unit root.

The three compete on how well the column can be predicted afterwards. Scores are twice a log likelihood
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
    with_gaps_of,
)

HIGHEST_DEGREE, ROWS_PER_DEGREE = 14, 15
MOST_SHIFTS, ROWS_PER_SHIFT = 8, 25
SHORTEST_SPELL = 5  # between two shifts; a shorter one is a shock
LINE_PENALTY = 6.0
DEGREE_PENALTY = 4.0
SHIFT_PENALTY, SHIFT_SEARCH = 3.0, 1.8  # for a shift's size, and times the logarithm of the places tried
SHIFT_SLACK = 1.2  # in shift penalties: the first of two opposite shifts may gain little by itself
# A random walk is preferred up to about the 7% point of the squared Dickey-Fuller statistic.
UNIT_ROOT_CRITICAL = 7.5
CRITICAL_PER_DEGREE = 3.0
LEAST_WALK_RHO = 0.75  # a short series rejects no unit root, but less autocorrelation is harmless
PERSISTENT_RHO, PERSISTENT_PENALTY = 0.9, 8.0  # a slow stationary column drifts by chance more often
FEWEST_DECAYS = 2.0  # growth that speeds up or slows down rejects a unit root, but never comes back
SHORT, LONG_PENALTY = 100, 2.0  # a longer series can afford a stricter test: a drift that matters is clear
SMOOTH_CHANGES = 0.95  # with changes this autocorrelated, any curve fits well and none is real
NEAR_WALK, CUSUM_CRITICAL = -15.0, 6.0  # a column with a lower walk score and a lower χ² is not searched
MOST_CUSUM_RHO = 0.8  # a drift raises the autocorrelation, so no more than this excuses an uneven column
FOLLOWER_MARGIN = 10.0  # beside a random walk, a column is one too unless a path beats that by more than this


@dataclass(frozen=True, eq=False)
class Drift:
    """For each column, its best explanation as stationary noise around a `path`, and whether a walk beats it.

    Attributes
    ----------
    degree, shifts
        The path's polynomial degree, and the steps at which it jumps (padded with 0).
    score
        The path's score; 0 for no path.
    follows_path, wanders
        Whether the path is to be believed, and whether a random walk explains the column better.
    """

    path: np.ndarray
    degree: np.ndarray
    shifts: np.ndarray
    score: np.ndarray
    follows_path: np.ndarray
    wanders: np.ndarray


def explain_drift(fit: Autoregression, is_eligible: np.ndarray, n_tests: int) -> Drift | None:
    """None if every eligible column stays around one level. `n_tests` columns are searched in all."""
    values, (n_columns, length) = fit.values, fit.values.shape
    search_penalty = 2 * math.log(n_tests) + (LONG_PENALTY if length > SHORT else 0)
    rho, change_rho = fit.autocorrelation, fit.change_autocorrelation
    walk_score = np.where(rho > LEAST_WALK_RHO, UNIT_ROOT_CRITICAL + fit.gain(fit.walk_ssr), -np.inf)
    if (rho > PERSISTENT_RHO).any():
        walk_score[(rho > PERSISTENT_RHO) & (fit.normalized_bias > -FEWEST_DECAYS)] = UNIT_ROOT_CRITICAL
    cusum = np.where(walk_score > NEAR_WALK, np.inf, _cusum_statistic(fit) - search_penalty)
    candidates = np.flatnonzero(is_eligible & fit.is_noisy & (cusum > CUSUM_CRITICAL))
    if len(candidates) == 0:
        return None

    drift = Drift(
        np.zeros(values.shape),
        np.zeros(n_columns, dtype=int),
        np.zeros((n_columns, MOST_SHIFTS), dtype=int),
        np.zeros(n_columns),
        np.zeros(n_columns, dtype=bool),
        np.zeros(n_columns, dtype=bool),
    )
    fit = fit.of(candidates)
    _try_trends(fit, candidates, drift)
    if cusum[candidates].max() > 2 * math.log(length):
        _try_shifts(fit, candidates, drift)
    # A walk can be mistaken for any curve, so the more a path bends, the more it must win by.
    path_penalty = CRITICAL_PER_DEGREE * np.maximum(drift.degree - 1, 0) + 2 * math.log(n_tests / 2 + 0.5)
    wanders = walk_score > np.maximum(drift.score - path_penalty, 0)
    wanders |= (walk_score > 0) & (change_rho > SMOOTH_CHANGES)
    if wanders[candidates].any():  # like columns get like treatment
        wanders |= (walk_score > 0) & (walk_score > drift.score - path_penalty - FOLLOWER_MARGIN)
    # One column must drift significantly; then less evidence will do for the others.
    is_slow = (rho > PERSISTENT_RHO) & (walk_score < 0)
    if (drift.score > search_penalty + PERSISTENT_PENALTY * is_slow)[~wanders].any():
        drift.follows_path[:] = drift.score > 0
    else:
        wanders = walk_score > 0
    drift.wanders[candidates] = wanders[candidates]
    return drift


def _cusum_statistic(fit: Autoregression) -> np.ndarray:
    """A CUSUM statistic for each column's most unusual stretch, as a χ² given its autocorrelation."""
    deviations = centred(fit.values)
    cusum = np.cumsum(deviations, axis=1)
    length = deviations.shape[1]
    before = np.arange(1, length + 1)
    split = (cusum**2 * (length / (before * (length + 1 - before)))).max(axis=1)
    stretch = (cusum.max(axis=1) - cusum.min(axis=1)) ** 2 * (3 / length)
    rho = np.maximum(np.minimum(fit.autocorrelation, MOST_CUSUM_RHO), -0.5)
    variance = (deviations * deviations).sum(axis=1) / (fit.n_obs + fit.order) + 1e-300
    return np.maximum(split, stretch) / variance * (1 - rho) / (1 + rho / 2)


def _try_trends(fit: Autoregression, columns: np.ndarray, drift: Drift) -> None:
    length = fit.values.shape[1]
    basis = polynomials(length, min(HIGHEST_DEGREE, 1 + length // ROWS_PER_DEGREE))
    scores = fit.nested_gains(basis[1:]) - LINE_PENALTY - DEGREE_PENALTY * np.arange(len(basis) - 1)
    wins = scores.max(axis=1) > 0
    if wins.any():
        degree = scores.argmax(axis=1)[wins] + 1
        drift.path[columns[wins]] = coefficients(fit.values[wins], basis, degree + 1) @ basis
        drift.degree[columns[wins]] = degree
        drift.score[columns[wins]] = scores.max(axis=1)[wins]


def _try_shifts(fit: Autoregression, columns: np.ndarray, drift: Drift) -> None:
    """Add the best shift again and again, once to a constant level and once to a straight line."""
    n_columns, length = fit.values.shape
    source, degree = np.tile(np.arange(n_columns), 2), np.repeat([0, 1], n_columns)
    values, time = fit.values[source], np.arange(length)
    observed = ~np.isnan(values)
    resid = centred(values)
    after = np.cumsum(observed[:, ::-1], axis=1)[:, ::-1]
    # The squared length of the step that starts at each time, less what the path so far explains of it.
    squared_norms = after * (1 - after / after[:, :1])
    is_allowed = observed & (after >= SHORTEST_SPELL) & (after <= after[:, :1] - SHORTEST_SPELL)
    basis = np.zeros((len(values), 0, length))
    shifts = np.zeros((len(values), MOST_SHIFTS), dtype=int)
    direction = time * degree[:, None]
    penalty = SHIFT_PENALTY + SHIFT_SEARCH * math.log(length)
    best = np.zeros(len(values))

    for count in range(min(MOST_SHIFTS, 1 + length // ROWS_PER_SHIFT) + 1):
        if count:
            evidence = np.cumsum(resid[:, ::-1], axis=1)[:, ::-1] ** 2 / np.maximum(squared_norms, 1e-6)
            start = (evidence * is_allowed).argmax(axis=1)
            shifts[:, count - 1] = start
            is_allowed &= abs(time - start[:, None]) >= SHORTEST_SPELL
            direction = time >= start[:, None]
        direction = centred(with_gaps_of(values, direction))
        direction -= ((basis @ direction[:, :, None]).mT @ basis)[:, 0]
        direction /= np.sqrt((direction * direction).sum(axis=1, keepdims=True) + 1e-12)
        basis = np.concatenate([basis, direction[:, None]], axis=1)
        resid -= direction * (direction * resid).sum(axis=1, keepdims=True)
        squared_norms -= np.cumsum(direction[:, ::-1], axis=1)[:, ::-1] ** 2
        if not count:
            continue

        refit = Autoregression(with_gaps_of(values, resid), fit.order)
        gain = fit.df_resid[source] * np.log(fit.ssr[source] / refit.ssr)
        if (gain > penalty * count).any():  # a shift counts for less in a turbulent stretch
            leverage = (basis * basis).sum(axis=1)
            gain /= np.maximum((leverage * refit.resid**2).sum(axis=1) / (count + degree), 1)
        score = gain - penalty * count - LINE_PENALTY * degree
        for row in np.flatnonzero(score > drift.score[columns[source]]):
            column = columns[source[row]]
            if score[row] > drift.score[column]:
                drift.path[column] = np.where(observed[row], values[row] - resid[row], 0)
                drift.degree[column] = degree[row]
                drift.shifts[column] = shifts[row]
                drift.score[column] = score[row]
        continues = score > best - SHIFT_SLACK * penalty - LINE_PENALTY * degree
        if not continues.any():
            return
        best = np.maximum(best, score)
        state = (source, degree, values, observed, resid, squared_norms, is_allowed, basis, shifts, best)
        source, degree, values, observed, resid, squared_norms, is_allowed, basis, shifts, best = (
            a[continues] for a in state
        )
