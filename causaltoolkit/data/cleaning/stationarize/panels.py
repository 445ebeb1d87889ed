"""Panel transformations: fixed effects, trends and scales of single runs, and common time effects.

Runs that start apart and settle to one state are left alone. Their transient is the dynamics itself, and
taking each short run's mean out of it would bias every lag.
"""

import math

import numpy as np

from causaltoolkit.data.cleaning.stationarize.autoregression import (
    ADF_CRITICAL,
    Autoregression,
    centred,
    demeaned,
    sum_of_squares,
)
from causaltoolkit.data.cleaning.stationarize.grid import Grid
from causaltoolkit.numerics.p_values import wilson_hilferty

SHORTEST_OWN_RUN = 30  # shorter runs are judged together, not one by one
SHORTEST_RUN = 3  # without its level, a shorter run would have no lag left
SHORTEST_TREND_RUN = 5  # a shorter run has no start, middle and end, and its line would leave next to nothing
ROWS_PER_SCALE = 6  # a shorter run does not show its scale
UNEQUAL_SCALES = 0.4  # the standard deviation of the runs' log scales; less hardly affects a test
# Runs settle if their first fifth is this many times as scattered as their last, or that far from it.
SCATTER_RATIO, DISTANCE_RATIO = 2, 8
LEFT_HALFWAY = 0.15  # of the squared distance; a steady trend would leave a quarter
SETTLING_SHARE = 1 / 3  # they are one system, so where this share of the variables settle, the others do too
# A term for each run gains more by chance in a slow column: the weight of its slowness, and the most it adds.
LEVEL_BIAS, SLOPE_BIAS = (3, 1.5), (4.5, 2.5)
RECURSIVE_MEAN_PENALTY = 0.3  # off the z-score of the second of two tests for levels
BETWEEN_SHARE = 0.68  # of the variance lies between short runs that differ in level
QUICK, WALK_DECAYS = 0.5, 11  # around its line, a walk seems to decay about this many times in a run
# Without the mean of R runs, tests are too bold by R / (R - 1). Long runs have their own cure, so need more.
FEWEST_SHORT_RUNS, FEWEST_LONG_RUNS = 3, 8
TIME_EFFECT_BIAS = 1.1
DRIFT_Z = 5.0
# One column needs this squared z-score beyond the search's, or two a sum that is so many times as large.
SEARCH_MARGIN, PAIR_RATIO, FOLLOWER_Z = 4.0, 1.6, 1.0


def settles(values: np.ndarray, grid: Grid) -> np.ndarray:
    """Which columns start far from where all runs end, and then calm down."""
    if len(grid.starts) < 3 or grid.series.n_rows < SHORTEST_TREND_RUN * len(grid.starts):
        return np.zeros(len(values), dtype=bool)
    progress = grid.step_in_run / (grid.stops - grid.starts)[grid.run_of_step]
    start, middle, end = (values[:, (progress >= low) & (progress < low + 0.2)] for low in (0, 0.4, 0.8))
    steady_state = _mean(end)[:, None]
    early, halfway, late = (_mean((part - steady_state) ** 2) for part in (start, middle, end))
    scatter = _mean((start - _mean(start)[:, None]) ** 2)
    converges = (scatter > SCATTER_RATIO * late) | (early > DISTANCE_RATIO * late)
    is_settling = converges & (halfway - late < LEFT_HALFWAY * early)
    return is_settling | (is_settling.mean() >= SETTLING_SHARE)


def run_paths(values: np.ndarray, grid: Grid, with_slopes: bool) -> np.ndarray:
    """Each run's mean, or its straight line."""
    observed = ~np.isnan(values)

    def run_means(array: np.ndarray) -> np.ndarray:
        totals = np.add.reduceat(np.where(observed, array, 0), grid.starts, axis=1)
        counts = np.add.reduceat(observed, grid.starts, axis=1, dtype=float)
        return (totals / np.maximum(counts, 1))[:, grid.run_of_step]

    if not with_slopes:
        return run_means(values)
    time = np.arange(grid.length) - run_means(np.arange(grid.length))
    return run_means(values) + time * run_means(time * values) / (run_means(time * time) + 1e-9)


def remove_levels(fit: Autoregression, grid: Grid, is_eligible: np.ndarray) -> np.ndarray:
    """Subtract each run's level from the eligible columns where runs differ in it, and return those."""
    n_runs = len(grid.starts)
    if grid.series.n_rows < SHORTEST_RUN * n_runs:
        return np.zeros(0, dtype=int)
    means = run_paths(fit.values, grid, with_slopes=False)
    total, count = _so_far(fit.values, grid)
    after = Autoregression(fit.values - means, fit.order)
    by_chance = (n_runs - 1) * _persistence_bias(fit, n_runs, *LEVEL_BIAS)
    evidence = np.maximum(
        _beyond_chance(fit, after, by_chance, n_runs - 1),
        _predicts(total / (count + 2), fit) - RECURSIVE_MEAN_PENALTY,
    )
    if has_short_runs(grid):
        # Levels can hardly be told from persistence here, and to miss them is the greater harm.
        variance = _mean(demeaned(fit.values) ** 2)
        between = 1 - _mean((fit.values - means) ** 2) / (variance + 1e-100)
        evidence[(between > BETWEEN_SHARE) & (fit.adf < ADF_CRITICAL)] = 10
        means = total / np.where(count > 0, count, np.nan)
    columns = _significant(evidence * (is_eligible & fit.is_noisy))
    fit.values[columns] -= means[columns]
    return columns


def has_short_runs(grid: Grid) -> bool:
    """Whether a run's level must come from its past alone.

    A whole run's mean carries its future into each value. That biases every lag by about 1 / length,
    which shows as a false reverse link once there are about as many runs as steps in each.
    """
    return grid.length / len(grid.starts) < min(len(grid.starts), SHORTEST_OWN_RUN)


def remove_slopes(fit: Autoregression, grid: Grid, is_eligible: np.ndarray) -> np.ndarray:
    """Subtract each run's line from the eligible columns where runs have a slope, and return those."""
    n_runs = len(grid.starts)
    if grid.series.n_rows < SHORTEST_TREND_RUN * n_runs:
        return np.zeros(0, dtype=int)
    lines = run_paths(fit.values, grid, with_slopes=True)
    before = Autoregression(fit.values - run_paths(fit.values, grid, with_slopes=False), fit.order)
    after = Autoregression(fit.values - lines, fit.order)
    evidence = _beyond_chance(before, after, n_runs * _persistence_bias(before, n_runs, *SLOPE_BIAS), n_runs)
    # What stays this slow around its line is a random walk, and is left to be differenced.
    is_quick = after.autocorrelation < max(QUICK, 1 - WALK_DECAYS * n_runs / grid.length)
    columns = _significant(evidence * (is_eligible & fit.is_noisy & is_quick))
    fit.values[columns] -= lines[columns]
    return columns


def equalize_scales(fit: Autoregression, grid: Grid, is_eligible: np.ndarray) -> np.ndarray:
    """Divide each run by its own scale, if runs differ much in it in two eligible columns; return those."""
    if grid.series.n_rows < ROWS_PER_SCALE * len(grid.starts):
        return np.zeros(0, dtype=int)
    changes = abs(np.diff(fit.values, prepend=np.nan))
    scales = run_paths(changes, grid, with_slopes=False)[:, grid.starts]
    scales = np.where(scales > 0, scales, scales.max(axis=1, keepdims=True) + 1e-100)
    by_chance = len(grid.starts) / grid.series.n_rows
    is_unequal = np.log(scales).var(axis=1) > UNEQUAL_SCALES**2 + 3 * by_chance
    columns = np.flatnonzero(is_unequal & is_eligible & fit.is_noisy)
    if len(columns) < 2:
        return columns[:0]
    scales = scales[columns] / scales[columns].mean(axis=1, keepdims=True)
    fit.values[columns] /= scales[:, grid.run_of_step]
    return columns


def remove_time_effects(fit: Autoregression, grid: Grid, is_eligible: np.ndarray) -> np.ndarray:
    """Subtract the mean over the runs at each time from the eligible columns where it is significant."""
    fewest = FEWEST_LONG_RUNS if grid.length / len(grid.starts) > SHORTEST_OWN_RUN else FEWEST_SHORT_RUNS
    if len(grid.starts) < fewest:
        return np.zeros(0, dtype=int)
    times = np.unique(grid.series.steps, return_inverse=True)[1]
    deviations = centred(fit.values)[:, grid.positions]
    observed = ~np.isnan(fit.values[:, grid.positions])
    counts = np.array([np.bincount(times, row) for row in observed])
    has_enough_runs = counts >= fewest
    totals = np.array([np.bincount(times, row) for row in deviations])
    means = totals / np.maximum(counts, 1) * has_enough_runs
    effects = np.zeros(fit.values.shape)
    effects[:, grid.positions] = means[:, times]
    df = max(has_enough_runs.sum(axis=1).max(), 1)
    after = Autoregression(fit.values - effects, fit.order)
    evidence = _beyond_chance(fit, after, TIME_EFFECT_BIAS * df * (1 + 1 / len(grid.starts)), df)
    columns = _significant(evidence * (is_eligible & fit.is_noisy))
    fit.values[columns] -= effects[columns]
    return columns


def have_drift(changes: np.ndarray, grid: Grid, count: np.ndarray) -> np.ndarray:
    """Which columns, given as `count` step-to-step changes each, move steadily one way within their runs."""
    n_runs = len(grid.starts)
    drift_per_run = np.nansum(changes * run_paths(changes, grid, with_slopes=False), axis=1) / n_runs
    return drift_per_run > (1 + DRIFT_Z / np.sqrt(n_runs)) * sum_of_squares(changes) / count


def _beyond_chance(
    before: Autoregression, after: Autoregression, expected: np.ndarray | float, df: int
) -> np.ndarray:
    """A z-score for gaining more than `expected`."""
    return wilson_hilferty(np.maximum(before.gain(after.ssr), 0) / expected, df)


def _persistence_bias(fit: Autoregression, n_runs: int, weight: float, most: float) -> np.ndarray:
    """The gain that a term for each run brings by chance: above 1 in short, persistent runs."""
    run_length = fit.n_obs.clip(1) / n_runs
    turnover = np.maximum(run_length * (1 - fit.autocorrelation), 0.1)
    return (1 + np.minimum(weight / turnover, most)) * (1 + 2 / run_length)


def _so_far(values: np.ndarray, grid: Grid) -> np.ndarray:
    """The sum and the number of the earlier values of each step's run."""
    observed = ~np.isnan(values)
    sums = np.stack([np.where(observed, values, 0), observed])
    totals = np.cumsum(sums, axis=2) - sums
    return totals - totals[:, :, grid.starts[grid.run_of_step]]


def _predicts(mean_so_far: np.ndarray, fit: Autoregression) -> np.ndarray:
    """A z-score for what a run's mean so far adds to its last few values. It holds for the shortest runs."""
    earlier = mean_so_far[:, : -fit.order] * fit.terms[:, 0]
    overlaps = (fit.whitener @ (fit.terms @ earlier[:, :, None]))[:, :, 0]
    squared_norm = np.vecdot(earlier, earlier) - np.vecdot(overlaps[:, :-1], overlaps[:, :-1])
    return overlaps[:, -1] * np.sqrt(fit.df_resid / np.maximum(squared_norm, 1e-6))


def _significant(evidence: np.ndarray) -> np.ndarray:
    """The columns with some evidence, provided that one of them, or two together, are significant."""
    best = max(evidence.max(), np.sort(evidence)[-2:].sum() / PAIR_RATIO - math.log(len(evidence)) / 4)
    critical = math.sqrt(2 * math.log(len(evidence)) + SEARCH_MARGIN)
    return np.flatnonzero((evidence > FOLLOWER_Z) & (best > critical))


def _mean(values: np.ndarray) -> np.ndarray:
    return np.nansum(values, axis=1) / np.maximum((~np.isnan(values)).sum(axis=1), 1)
