"""Candidates for a level that moves: a polynomial trend, structural breaks, and a unit root."""

import math

import numpy as np

from causaltoolkit.data.cleaning.stationarize.autoregression import Autoregression
from causaltoolkit.data.cleaning.stationarize.smoothing import centred, left_by, polynomials
from causaltoolkit.data.cleaning.stationarize.terms import (
    MARGIN,
    PERSISTENCE,
    Candidate,
    Term,
    penalty,
    score,
)
from causaltoolkit.numerics.selection import ForwardSelection

HIGHEST_DEGREE, MOST_SHIFTS, ROWS_PER_TERM = 14, 8, 15
SHORTEST_SPELL = 5  # between two shifts; a shorter one is an episode
SLACK = 2.6  # in costs of the search: the first of two opposite shifts may gain little by itself
CLEAR_JUMP = 4.0  # in standard deviations. After one, the search goes on even if the rest still wanders
UNIT_ROOT_CRITICAL = 7.5  # about the 7% point of the Dickey-Fuller likelihood ratio
PERSISTENT = 0.75  # a short series rejects no unit root, but less autocorrelation than this is harmless
CUSUM_CRITICAL = 2.5  # about the 12% point of the squared range of a Brownian bridge
FEWEST_DECAYS = 40  # a drift raises the autocorrelation, so no more than this excuses an uneven column
STAIRS_LEAVE = 0.1  # of the variance of a measured input


def unit_root(fit: Autoregression, is_eligible: np.ndarray) -> Candidate:
    """A random walk is preferred until the Dickey-Fuller test rejects it, or a term clearly wins."""
    scores = UNIT_ROOT_CRITICAL - fit.df_resid * np.log1p(fit.adf.clip(max=0) ** 2 / fit.df_resid)
    is_walk = is_eligible & (scores > 0) & (fit.autocorrelation > PERSISTENT)
    return Candidate("walk", fit.columns, np.where(is_walk, scores + MARGIN, 0), lambda _: [])


def moves(fit: Autoregression, n_tests: int) -> np.ndarray:
    """A CUSUM test, which spares most stationary columns the search."""
    deviations = centred(fit.values)
    rho = np.minimum(fit.autocorrelation, 1 - FEWEST_DECAYS / fit.n_obs.clip(1)).clip(0, PERSISTENT)
    long_run = np.vecdot(deviations, deviations) * (1 + rho) / (1 - rho)
    statistics = np.ptp(np.cumsum(deviations, axis=1), axis=1) ** 2 / (long_run + 1e-300)
    return statistics > CUSUM_CRITICAL + math.log(n_tests) / 2


def trend(fit: Autoregression, is_straight: np.ndarray) -> Candidate:
    length = fit.values.shape[1]
    basis = polynomials(length, min(HIGHEST_DEGREE, 1 + length // ROWS_PER_TERM))
    degrees = 1 + (fit.gains_of(basis[1:]) - 2 * penalty(np.arange(1, len(basis)))).argmax(axis=1)
    degrees[is_straight] = 1
    bases = [basis[: degree + 1] for degree in degrees]
    resid = np.array([left_by(rows, column) for rows, column in zip(bases, fit.values, strict=True)])

    def terms(column: int) -> list[Term]:
        return [Term("line" if degrees[column] == 1 else "curve", bases[column][1:])]

    return Candidate("trend", fit.columns, score(fit.squares, resid, degrees, PERSISTENCE), terms)


def shifts(fit: Autoregression, degree: int) -> Candidate:
    """Jumps around a polynomial of degree 0 or 1, by adding the best again and again."""
    (size, length), observed = fit.values.shape, ~np.isnan(fit.values)
    time, base = np.arange(length), polynomials(length, degree)
    most = min(MOST_SHIFTS, length // ROWS_PER_TERM)
    after = _sums_from(observed)
    is_allowed = observed & (after >= SHORTEST_SPELL) & (after <= after[:, :1] - SHORTEST_SPELL)
    selection = ForwardSelection(_sums_from, after, centred(fit.values), base * observed[:, None], most)
    starts, scores = np.zeros((size, most), dtype=int), np.full((size, most + 1), -np.inf)
    scores[:, 0], search, active = 0, math.log(length), np.flatnonzero(is_allowed.any(axis=1))
    for count in range(1, most + 1):
        if len(active) == 0:
            break
        start = (selection.gains(active) * is_allowed[active]).argmax(axis=1)
        starts[active, count - 1] = start
        is_allowed[active] &= abs(time - start[:, None]) >= SHORTEST_SPELL
        selection.add(active, (time >= start[:, None]) * observed[active] * 1.0)
        resid = np.where(observed[active], selection.resid[active], np.nan)
        # The jump itself is no evidence, or every flood would be a shift: the new level has to last.
        np.put_along_axis(resid, starts[active, :count], np.nan, axis=1)
        scores[active, count] = (
            score(fit.squares[active], resid, count + degree, PERSISTENCE) - count * search
        )
        is_hopeful = scores[active, count] > scores[active].max(axis=1) - SLACK * search
        is_hopeful |= abs(fit.resid[active, start]) > CLEAR_JUMP
        active = active[is_hopeful & is_allowed[active].any(axis=1)]
    counts = scores.argmax(axis=1)

    def terms(column: int) -> list[Term]:
        steps = np.sort(starts[column, : counts[column]])
        jumps = Term("shift", 1.0 * (time >= steps[:, None]), steps=steps.tolist())
        return [jumps, Term("line", base[1:])][: degree + 1]

    return Candidate("shifts", fit.columns, scores.max(axis=1), terms)


def is_staircase(column: np.ndarray, shift: Term) -> bool:
    """Whether the column is little but its shifts, as an input is that was measured with noise."""
    design = np.vstack([np.asarray(shift.shape), np.ones(len(column))])
    return bool(np.nanvar(left_by(design, column)) < STAIRS_LEAVE * np.nanvar(column))


def _sums_from(vectors: np.ndarray) -> np.ndarray:
    """The products with the step function that starts at each time."""
    return np.cumsum(vectors[:, ::-1], axis=1, dtype=float)[:, ::-1]
