"""What sets runs apart, or what they all share: levels, slopes and a common course.

Runs that start apart and settle to one state are left alone. Their course is the dynamics itself, and
taking each short run's mean out of it would bias every lag.
"""

import math

import numpy as np

from causaltoolkit.data.cleaning.stationarize.autoregression import (
    ADF_CRITICAL,
    Autoregression,
    centred,
    sum_of_squares,
)
from causaltoolkit.data.cleaning.stationarize.grid import Grid
from causaltoolkit.numerics.p_values import wilson_hilferty

SHORTEST_OWN_RUN = 30  # shorter runs are judged together, not one by one
SHORTEST_RUN = 3  # without its level, a shorter run would have no lag left
SHORTEST_COURSE = 5  # a shorter run has no start, middle and end, and its line would leave next to nothing
ROWS_A_SCALE = 6  # a shorter run does not show its scale
UNEQUAL_SCALES = 0.4  # the standard deviation of the runs' log scales; less hardly affects a test
# Runs settle if their first fifth is this many times as scattered as their last, or that far from it.
SCATTER_RATIO, DISTANCE_RATIO = 2, 8
LEFT_HALFWAY = 0.15  # of the squared distance; a steady trend would leave a quarter
SETTLING_SHARE = 1 / 3  # they are one system, so where this share of the variables settle, the others do too
# A term for each run gains more by chance in a slow track: the weight of its slowness, and the most it adds.
LEVEL_BIAS, SLOPE_BIAS = (3, 1.5), (4.5, 2.5)
MEAN_SO_FAR_HANDICAP = 0.3  # off the z-score of the second of two tests for levels
BETWEEN_SHARE = 0.68  # of the variance lies between short runs that differ in level
QUICK, WALK_DECAYS = 0.5, 11  # around its line, a walk seems to decay about this many times in a run
# Without the mean of R runs, tests are too bold by R / (R - 1). Long runs have their own cure, so need more.
FEWEST_SHORT_RUNS, FEWEST_LONG_RUNS = 3, 8
COURSE_BIAS = 1.1
DRIFT_Z = 5.0
# One track needs this squared z-score beyond the search's, or two a sum that is so many times as large.
SEARCH_MARGIN, PAIR_RATIO, FOLLOWER_Z = 4.0, 1.6, 1.0


def settles(tracks: np.ndarray, grid: Grid) -> np.ndarray:
    """Which tracks start far from where all runs end, and then calm down."""
    if len(grid.starts) < 3 or grid.series.n_rows < SHORTEST_COURSE * len(grid.starts):
        return np.zeros(len(tracks), dtype=bool)
    progress = grid.step_in_run / (grid.stops - grid.starts)[grid.run_of_step]
    start, middle, end = (tracks[:, (progress >= low) & (progress < low + 0.2)] for low in (0, 0.4, 0.8))
    rest = _mean(end)[:, None]
    early, halfway, late = (_mean((part - rest) ** 2) for part in (start, middle, end))
    converges = (_mean((start - _mean(start)[:, None]) ** 2) > SCATTER_RATIO * late) | (
        early > DISTANCE_RATIO * late
    )
    is_settling = converges & (halfway - late < LEFT_HALFWAY * early)
    return is_settling | (is_settling.mean() >= SETTLING_SHARE)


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


def remove_levels(fit: Autoregression, grid: Grid, is_open: np.ndarray) -> np.ndarray:
    """Subtract each run's level from the open tracks where runs differ in it, and return their numbers."""
    n_runs = len(grid.starts)
    if grid.series.n_rows < SHORTEST_RUN * n_runs:
        return np.zeros(0, dtype=int)
    means = run_paths(fit.tracks, grid, with_slopes=False)
    total, count = _so_far(fit.tracks, grid)
    after = Autoregression(fit.tracks - means, fit.order)
    by_chance = (n_runs - 1) * _slowness(fit, n_runs, *LEVEL_BIAS)
    evidence = np.maximum(
        _beyond_chance(fit, after, by_chance, n_runs - 1),
        _predicts(total / (count + 2), fit) - MEAN_SO_FAR_HANDICAP,
    )
    if has_short_runs(grid):
        # Levels can hardly be told from memory here, and to miss them is the greater harm.
        between = 1 - _mean((fit.tracks - means) ** 2) / (
            _mean(centred(fit.tracks) ** 2 + 0 * fit.tracks) + 1e-100
        )
        evidence[(between > BETWEEN_SHARE) & (fit.adf < ADF_CRITICAL)] = 10
        means = total / np.where(count > 0, count, np.nan)
    columns = _convincing(evidence * (is_open & fit.is_noisy))
    fit.tracks[columns] -= means[columns]
    return columns


def has_short_runs(grid: Grid) -> bool:
    """Whether a run's level must come from its past alone.

    A whole run's mean carries its future into each value. That biases every lag by about 1 / length,
    which shows as a false reverse link once there are about as many runs as steps in each.
    """
    return grid.length / len(grid.starts) < min(len(grid.starts), SHORTEST_OWN_RUN)


def remove_slopes(fit: Autoregression, grid: Grid, is_open: np.ndarray) -> np.ndarray:
    """Subtract each run's line from the open tracks where runs have a slope, and return their numbers."""
    n_runs = len(grid.starts)
    if grid.series.n_rows < SHORTEST_COURSE * n_runs:
        return np.zeros(0, dtype=int)
    lines = run_paths(fit.tracks, grid, with_slopes=True)
    before = Autoregression(fit.tracks - run_paths(fit.tracks, grid, with_slopes=False), fit.order)
    after = Autoregression(fit.tracks - lines, fit.order)
    evidence = _beyond_chance(before, after, n_runs * _slowness(before, n_runs, *SLOPE_BIAS), n_runs)
    # What stays this slow around its line is a random walk, and is left to be differenced.
    is_quick = after.autocorrelation < max(QUICK, 1 - WALK_DECAYS * n_runs / grid.length)
    columns = _convincing(evidence * (is_open & fit.is_noisy & is_quick))
    fit.tracks[columns] -= lines[columns]
    return columns


def equalize_scales(fit: Autoregression, grid: Grid, is_open: np.ndarray) -> np.ndarray:
    """Divide each run by its own scale, if runs differ much in it in two open tracks, and return those."""
    if grid.series.n_rows < ROWS_A_SCALE * len(grid.starts):
        return np.zeros(0, dtype=int)
    changes = abs(np.diff(fit.tracks, prepend=np.nan))
    scales = run_paths(changes, grid, with_slopes=False)[:, grid.starts]
    scales = np.where(scales > 0, scales, scales.max(axis=1, keepdims=True) + 1e-100)
    by_chance = len(grid.starts) / grid.series.n_rows
    is_unequal = np.log(scales).var(axis=1) > UNEQUAL_SCALES**2 + 3 * by_chance
    columns = np.flatnonzero(is_unequal & is_open & fit.is_noisy)
    if len(columns) < 2:
        return columns[:0]
    scales = scales[columns] / scales[columns].mean(axis=1, keepdims=True)
    fit.tracks[columns] /= scales[:, grid.run_of_step]
    return columns


def remove_common_course(fit: Autoregression, grid: Grid, is_open: np.ndarray) -> np.ndarray:
    """Subtract the mean over the runs at each time from the open tracks that follow one."""
    fewest = FEWEST_LONG_RUNS if grid.length / len(grid.starts) > SHORTEST_OWN_RUN else FEWEST_SHORT_RUNS
    if len(grid.starts) < fewest:
        return np.zeros(0, dtype=int)
    times = np.unique(grid.series.steps, return_inverse=True)[1]
    values = centred(fit.tracks)[:, grid.positions]
    observed = ~np.isnan(fit.tracks[:, grid.positions])
    counts = np.array([np.bincount(times, row) for row in observed])
    is_crowded = counts >= fewest
    means = np.array([np.bincount(times, row) for row in values]) / np.maximum(counts, 1) * is_crowded
    course = np.zeros(fit.tracks.shape)
    course[:, grid.positions] = means[:, times]
    df = max(is_crowded.sum(axis=1).max(), 1)
    after = Autoregression(fit.tracks - course, fit.order)
    columns = _convincing(
        _beyond_chance(fit, after, COURSE_BIAS * df * (1 + 1 / len(grid.starts)), df)
        * (is_open & fit.is_noisy)
    )
    fit.tracks[columns] -= course[columns]
    return columns


def have_drift(changes: np.ndarray, grid: Grid, count: np.ndarray) -> np.ndarray:
    """Which tracks, given as `count` step-to-step changes each, move steadily one way within their runs."""
    n_runs = len(grid.starts)
    drift_a_run = np.nansum(changes * run_paths(changes, grid, with_slopes=False), axis=1) / n_runs
    return drift_a_run > (1 + DRIFT_Z / np.sqrt(n_runs)) * sum_of_squares(changes) / count


def _beyond_chance(
    before: Autoregression, after: Autoregression, expected: np.ndarray | float, df: int
) -> np.ndarray:
    """A z-score for gaining more than `expected`."""
    return wilson_hilferty(np.maximum(before.gain(after.ssr), 0) / expected, df)


def _slowness(fit: Autoregression, n_runs: int, weight: float, most: float) -> np.ndarray:
    """The gain that a term for each run brings by chance: above 1 where runs are short beside the memory."""
    run_length = fit.n_obs.clip(1) / n_runs
    turnover = np.maximum(run_length * (1 - fit.autocorrelation), 0.1)
    return (1 + np.minimum(weight / turnover, most)) * (1 + 2 / run_length)


def _so_far(tracks: np.ndarray, grid: Grid) -> np.ndarray:
    """The sum and the number of the earlier values of each step's run."""
    observed = ~np.isnan(tracks)
    sums = np.stack([np.where(observed, tracks, 0), observed])
    totals = np.cumsum(sums, axis=2) - sums
    return totals - totals[:, :, grid.starts[grid.run_of_step]]


def _predicts(mean_so_far: np.ndarray, fit: Autoregression) -> np.ndarray:
    """A z-score for what a run's mean so far adds to its last few values. It holds for the shortest runs."""
    earlier = mean_so_far[:, : -fit.order] * fit.terms[:, 0]
    overlaps = (fit.whitener @ (fit.terms @ earlier[:, :, None]))[:, :, 0]
    room = np.vecdot(earlier, earlier) - np.vecdot(overlaps[:, :-1], overlaps[:, :-1])
    return overlaps[:, -1] * np.sqrt(fit.df_resid / np.maximum(room, 1e-6))


def _convincing(evidence: np.ndarray) -> np.ndarray:
    """The tracks with some evidence, provided that one of them, or two together, have it beyond doubt."""
    best = max(evidence.max(), np.sort(evidence)[-2:].sum() / PAIR_RATIO - math.log(len(evidence)) / 4)
    return np.flatnonzero(
        (evidence > FOLLOWER_Z) & (best > math.sqrt(2 * math.log(len(evidence)) + SEARCH_MARGIN))
    )


def _mean(tracks: np.ndarray) -> np.ndarray:
    return np.nansum(tracks, axis=1) / np.maximum((~np.isnan(tracks)).sum(axis=1), 1)
