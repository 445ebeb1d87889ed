"""Candidates for a season: dummies or Fourier terms for a cycle, and the ways in which a season changes."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from causaltoolkit.data.cleaning.stationarize import smoothing
from causaltoolkit.data.cleaning.stationarize.autoregression import Autoregression
from causaltoolkit.data.cleaning.stationarize.cycles import Cycle
from causaltoolkit.data.cleaning.stationarize.grid import Grid
from causaltoolkit.data.cleaning.stationarize.terms import (
    MARGIN,
    PERSISTENCE,
    Candidate,
    Term,
    penalty,
    smoothed,
)
from causaltoolkit.numerics.least_squares import cholesky, solve

MOST_HARMONICS = 26
FEW_CYCLES = 6  # with fewer, a season is as slow as a curve
MOST_BENDS = 8  # of the polynomial that modulates a season
WEEKDAYS = 7


def season(fit: Autoregression, cycle: Cycle, kind: str = "season", n_tried: float = 1) -> Candidate:
    """A mean for each class of the `cycle`, or as many of its harmonics as pay."""
    totals = cycle.totals(fit.terms)
    counts, scores = totals[:, 0], np.full((len(totals), 1), -np.inf)
    if cycle.has_dummies:
        between = (totals / np.maximum(counts, 1)[:, None]) @ totals.mT
        within = (fit.gram * (1 + 1e-9 * np.eye(fit.order + 2)) - between)[:, 1:, 1:]
        df = np.maximum(np.count_nonzero(counts, axis=1) - 1, 1)
        noise = 4 * df * df / fit.n_obs.clip(1)  # few cycles make a noisy profile
        scores[:, 0] = fit.gain(cholesky(within)[:, -1, -1] ** 2 / fit.ssr, df) - penalty(df) - noise
    if cycle.has_harmonics:
        basis = cycle.harmonics(max(min(MOST_HARMONICS, int(min(cycle.period, cycle.size) / 2 + 0.01)), 1))
        counts = counts[:1] if (counts == counts[0]).all() else counts
        gains = fit.nested_gains(totals @ basis.T, (basis * counts[:, None]) @ basis.T)
        slowness = PERSISTENCE / fit.decays[:, None] if fit.values.shape[1] < FEW_CYCLES * cycle.period else 0
        scores = np.hstack([scores, (gains - penalty(np.arange(1, len(basis) + 1), slowness))[:, 1::2]])

    def terms(place: int) -> list[Term]:
        # A harmonic too many takes signal out of one column and not the other, so each costs more here.
        strict = scores[place, 1:] - penalty(1) * np.arange(scores.shape[1] - 1)
        harmonics = 1 + int(strict.argmax()) if scores[place].argmax() else 0
        return [Term(kind, partial(_profile, cycle, harmonics), cycle.name, (), cycle.classes, cycle.period)]

    # A whole period is likelier than its neighbours.
    best = scores.max(axis=1) - (MARGIN if n_tried > 1 and not cycle.has_dummies else 0)
    return Candidate(f"{kind} {cycle.name} {cycle.size}", fit.columns, best, terms, n_tried)


def _profile(cycle: Cycle, harmonics: int, column: np.ndarray) -> np.ndarray:
    """Classical decomposition around a moving mean, which keeps a trend out. No `harmonics` means dummies."""
    counts, wave = cycle.totals(~np.isnan(column)), np.zeros(len(column))
    basis = np.vstack([np.ones(cycle.size), cycle.harmonics(max(harmonics, 1))])
    gram = (basis * counts) @ basis.T + 1e-9 * len(column) * np.eye(len(basis))
    for sweep in range(3 if cycle.period else 1):
        level = smoothing.moving_mean(column - wave, max(round(cycle.period), 10)) if sweep else 0
        totals = cycle.totals(smoothing.centred(column - level))
        wave = (solve(gram, basis @ totals) @ basis if harmonics else totals / counts.clip(1))[cycle.classes]
    return wave


def season_by_run(fit: Autoregression, cycle: Cycle, grid: Grid, n_tried: float) -> Candidate:
    """A season whose size and phase are each run's own."""
    basis = cycle.harmonics(2)[:, cycle.classes]
    term = Term("season", partial(smoothing.fitted_by_run, basis, grid.starts), cycle.name)
    return smoothed(fit, term, len(basis) * len(grid.starts), n_tried=n_tried)


def changes(fit: Autoregression, term: Term, wave: np.ndarray, grid: Grid) -> Iterator[Candidate]:
    """How the `wave` of one column's `term` may change.

    Its size and timing may differ by run or by weekday or drift, and what it leaves may repeat a cycle later.
    """
    length, period, wave = len(wave), round(term.period), wave / (wave.std() + 1e-100)
    shapes = np.stack([np.ones(length), wave, np.gradient(wave)])
    if len(grid.starts) > 1:
        by_run = Term("varying size", partial(smoothing.fitted_by_run, shapes, grid.starts))
        yield smoothed(fit, by_run, len(shapes) * len(grid.starts))
    if not period:
        return
    degree = int(np.clip(2 * length / period / FEW_CYCLES, 1, MOST_BENDS))
    basis = (smoothing.polynomials(length, degree)[1:, None] * shapes[1:]).reshape(-1, length)
    scores = fit.gains_of(basis) - 2 * penalty(np.arange(1, len(basis) + 1))
    drifting = Term(term.kind, basis[: scores.argmax() + 1], term.detail)
    yield Candidate(f"drift of {term.detail}", fit.columns, scores.max(axis=1), lambda _: [drifting])

    if 2 * WEEKDAYS < period <= length / (2 * WEEKDAYS):
        night = np.argmin(wave[:period] * np.mean(wave**3))  # the extreme on the quieter side
        days = (np.arange(length) - night) // period % WEEKDAYS == np.c_[:WEEKDAYS]
        by_day = np.vstack([days, days * wave])
        weekly = Term("weekdays", lambda values: smoothing.coefficients(values.ravel(), by_day) @ by_day)
        yield smoothed(fit, weekly, len(by_day))
    weight = fit.resid[0, period:] @ fit.resid[0, :-period] / fit.n_obs[0]
    if weight > 0 and fit.order < period < 2 * length / FEW_CYCLES:
        forecast = Term(
            "changing season", lambda values: weight * smoothing.lagged(smoothing.held(values), period)
        )
        yield smoothed(fit, forecast, 1)
