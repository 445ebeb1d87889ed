"""Candidates for a panel: fixed effects and trends of single runs, and time effects that all runs share."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from causaltoolkit.data.cleaning.stationarize.autoregression import Autoregression
from causaltoolkit.data.cleaning.stationarize.cycles import Cycle
from causaltoolkit.data.cleaning.stationarize.grid import Grid
from causaltoolkit.data.cleaning.stationarize.seasons import season
from causaltoolkit.data.cleaning.stationarize.smoothing import centred, fitted_by_run
from causaltoolkit.data.cleaning.stationarize.terms import Candidate, Term, penalty, smoothed

SHORTEST_RUN = 3  # without its level, a shorter run would have no lag left
LONG_RUN = 30
RUN_PERSISTENCE = 5.0  # less than `terms.PERSISTENCE`: what chance gains averages out over the runs
# Without the mean of R runs, tests are too bold by R / (R - 1). Long runs have other terms, so need more.
FEWEST_LONG_RUNS = 8
# The kind of each run's own polynomial, its degree, and the steps that it needs.
PATHS = (("levels", 0, SHORTEST_RUN), ("slopes", 1, 5), ("curve", 3, LONG_RUN), ("curve", 6, 3 * LONG_RUN))
# Runs settle if their first fifth is this many times as scattered as their last, or that far from it.
SCATTER_RATIO, DISTANCE_RATIO = 2, 8
LEFT_HALFWAY = 0.15  # of the squared distance; a steady trend would leave a quarter


def settle(values: np.ndarray, grid: Grid) -> bool:
    """Whether runs start far from where they all end, and then calm down, in a third of the columns or more.

    That transient is the dynamics itself, and taking anything out of it would bias every lag.
    """
    if min(len(grid.starts), grid.run_length - 2) < SHORTEST_RUN:
        return False
    fifths = [values[:, (5 * grid.progress).astype(int) == fifth] for fifth in (0, 2, 4)]
    steady_state = _mean(fifths[-1])[:, None]
    early, halfway, late = (_mean((part - steady_state) ** 2) for part in fifths)
    scatter = _mean((fifths[0] - _mean(fifths[0])[:, None]) ** 2)
    converges = (scatter > SCATTER_RATIO * late) | (early > DISTANCE_RATIO * late)
    return bool(3 * np.mean(converges & (halfway - late < LEFT_HALFWAY * early)) >= 1)


def run_effects(fit: Autoregression, grid: Grid) -> Iterator[Candidate]:
    """Each run's own level, line or curve."""
    n_runs = len(grid.starts)
    for kind, degree, least in PATHS if n_runs > 1 else ():
        if grid.run_length < least:
            return
        if degree == 0 and grid.run_length < min(n_runs, LONG_RUN):
            yield _recursive_means(fit, grid)
            continue
        powers = (2 * grid.progress - 1) ** np.c_[: degree + 1]
        term = Term(kind, partial(fitted_by_run, powers, grid.starts))
        yield smoothed(fit, term, n_runs * len(powers) - 1, RUN_PERSISTENCE)


def _recursive_means(fit: Autoregression, grid: Grid) -> Candidate:
    """Each run's mean so far (So & Shin 1999).

    A whole run's mean carries its future into each value. That biases every lag by about 1 / length,
    which shows as a false reverse link once there are about as many runs as steps in each.
    """

    def so_far(values: np.ndarray) -> np.ndarray:
        sums = np.stack([np.nan_to_num(values), ~np.isnan(values)])
        totals = np.cumsum(sums, axis=-1) - sums
        total, count = totals - totals[..., grid.starts[grid.run_of_step]]
        return total / np.where(count > 0, count, np.nan)

    # What the values before the autoregression's own add to it. That test holds for the shortest runs.
    earlier = np.roll(centred(so_far(fit.values)), fit.order, axis=1)
    scores = fit.gains_of(earlier[:, None])[:, 0] * (np.vecdot(earlier, fit.resid) > 0) - penalty(1)
    return Candidate("levels", fit.columns, scores, lambda _: [Term("levels so far", so_far)])


def time_effects(fit: Autoregression, grid: Grid) -> Iterator[Candidate]:
    """The mean over the runs at each time."""
    fewest = FEWEST_LONG_RUNS if grid.run_length > LONG_RUN else SHORTEST_RUN
    if len(grid.starts) < fewest:
        return
    _, times, counts = np.unique(grid.series.steps, return_inverse=True, return_counts=True)
    if counts.max() >= fewest:
        classes = np.zeros(grid.length, dtype=int)
        classes[grid.positions] = np.where(counts[times] >= fewest, times + 1, 0)
        yield season(fit, Cycle(0, classes, len(counts) + 1, has_harmonics=False), "time effects")


def _mean(values: np.ndarray) -> np.ndarray:
    return np.nansum(values, axis=1) / np.maximum((~np.isnan(values)).sum(axis=1), 1)
