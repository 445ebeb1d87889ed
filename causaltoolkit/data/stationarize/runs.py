"""What sets runs apart, or what they all share: levels, slopes and a common course.

Runs that start apart and settle to one state are left alone. Their course is the dynamics itself, and
taking each short run's mean out of it would bias every lag.
"""

import math

import numpy as np

from causaltoolkit.data.stationarize.autoregression import Autoregression, centred
from causaltoolkit.data.stationarize.grid import Grid

# Taking out the mean of R runs makes tests too bold by R / (R - 1).
FEWEST_RUNS_FOR_COURSE = 8


def settles(tracks: np.ndarray, grid: Grid) -> np.ndarray:
    """Which tracks start far from where all runs end, and then calm down."""
    if len(grid.starts) < 3:
        return np.zeros(len(tracks), dtype=bool)
    progress = (np.arange(grid.length) - grid.starts[grid.run_of_step]) / (grid.stops - grid.starts)[
        grid.run_of_step
    ]
    start, middle, end = (tracks[:, (progress >= low) & (progress < low + 0.2)] for low in (0, 0.4, 0.8))
    rest = _mean(end)[:, None]
    early, halfway, late = (_mean((part - rest) ** 2) for part in (start, middle, end))
    converges = (_mean((start - _mean(start)[:, None]) ** 2) > 2 * late) | (early > 8 * late)
    # Along a steady trend, a quarter of the squared distance would be left halfway.
    is_settling = converges & (halfway - late < 0.15 * early)
    # They are one system, so where many variables settle, the others do too.
    return is_settling | (is_settling.mean() >= 1 / 3)


def run_paths(tracks: np.ndarray, grid: Grid, with_slopes: bool) -> np.ndarray:
    """Each run's mean, or its straight line."""
    observed = ~np.isnan(tracks)

    def run_means(values: np.ndarray) -> np.ndarray:
        totals = np.add.reduceat(np.where(observed, values, 0), grid.starts, axis=1)
        counts = np.add.reduceat(observed, grid.starts, axis=1, dtype=float)
        return (totals / np.maximum(counts, 1))[:, grid.run_of_step]

    if not with_slopes:
        return run_means(tracks)
    time = np.arange(grid.length) - run_means(np.arange(grid.length))
    return run_means(tracks) + time * run_means(time * tracks) / (run_means(time * time) + 1e-9)


def remove_run_paths(fit: Autoregression, grid: Grid, is_open: np.ndarray, with_slopes: bool) -> np.ndarray:
    """Subtract each run's mean or line from the open tracks where runs differ, and return their numbers."""
    paths = run_paths(fit.tracks, grid, with_slopes)
    after = Autoregression(fit.tracks - paths, fit.order)
    before = (
        Autoregression(fit.tracks - run_paths(fit.tracks, grid, False), fit.order) if with_slopes else fit
    )
    freedom = len(grid.starts) - 1 + with_slopes
    # In a slow series the runs differ by chance, and fitting them shortens its memory as well.
    turnover = np.maximum(fit.count / len(grid.starts) * (1 - before.memory), 0.1)
    by_chance = 1 + np.minimum(3 / turnover, 2.0 if with_slopes else 1.5)
    columns = _beyond_chance(before, after, freedom * by_chance, freedom, is_open)
    fit.tracks[columns] -= paths[columns]
    return columns


def remove_common_course(fit: Autoregression, grid: Grid, is_open: np.ndarray) -> np.ndarray:
    """Subtract the mean over the runs at each time from the open tracks that follow one."""
    if len(grid.starts) < FEWEST_RUNS_FOR_COURSE:
        return np.zeros(0, dtype=int)
    times = np.unique(grid.series.steps, return_inverse=True)[1]
    values = centred(fit.tracks)[:, grid.positions]
    observed = ~np.isnan(fit.tracks[:, grid.positions])
    counts = np.array([np.bincount(times, row) for row in observed])
    is_crowded = counts >= FEWEST_RUNS_FOR_COURSE
    means = np.array([np.bincount(times, row) for row in values]) / np.maximum(counts, 1) * is_crowded
    course = np.zeros(fit.tracks.shape)
    course[:, grid.positions] = means[:, times]
    freedom = max(is_crowded.sum(axis=1).max(), 1)
    after = Autoregression(fit.tracks - course, fit.order)
    columns = _beyond_chance(fit, after, np.full(len(course), 1.1 * freedom), freedom, is_open)
    fit.tracks[columns] -= course[columns]
    return columns


def _beyond_chance(
    fit: Autoregression, after: Autoregression, expected: np.ndarray, freedom: int, is_open: np.ndarray
) -> np.ndarray:
    """The tracks that gain more than `expected`: one of them beyond doubt, the others clearly."""
    ratio = np.maximum(fit.gain(after.misfit), 0) / expected
    z = (np.cbrt(ratio) - 1 + 2 / (9 * freedom)) * math.sqrt(4.5 * freedom) * (is_open & fit.is_noisy)
    return np.flatnonzero((z > 1.3) & (z.max() > math.sqrt(2 * math.log(len(z)) + 4)))


def _mean(tracks: np.ndarray) -> np.ndarray:
    return np.nansum(tracks, axis=1) / np.maximum((~np.isnan(tracks)).sum(axis=1), 1)
