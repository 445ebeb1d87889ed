"""Detection of additive outliers and common shocks. Extremes that recur at one delay are kept.

Heavy tails are left alone: their large values are the best evidence of a link that there is.
"""

import math

import numpy as np

from causaltoolkit.data.cleaning.stationarize.autoregression import Autoregression, centred, moving_sum
from causaltoolkit.numerics.coincidences import by_chance, close_pairs, onsets

# Sizes are residuals in robust standard deviations.
ROBUST_TAIL, ROBUST_QUANTILE = 0.2, 1.2816  # a fifth of normal residuals are larger than this
EVENT, OUTLIER = 4.5, 7.0
OUTLIER_GAP = 2.8  # outliers are this many times larger than the largest ordinary value
WEIGHT = 0.7  # two values of this many times the fourth root of the length move a z-score by 0.5
RETURN = 0.3  # a column comes straight back if the next value keeps less than this share of the jump
SHOCK_MARGIN = 2.5  # beyond the logarithm of the number of rows and pairs, which chance reaches
CORRELATION_WEIGHT = 1.3  # how much a correlation between two columns raises that threshold
LONGEST_LULL = 5
LONGEST_DELAY, DELAY_SHARE = 250, 0.1  # of a recurring pair of events: in steps, and of the length
LEVEL = 0.05


def recurring(starts: np.ndarray, signs: np.ndarray, is_input: np.ndarray) -> np.ndarray:
    """Which events, given by their `starts`, are followed or preceded by another column's again and again.

    The delay and the product of the `signs` must be the same each time, more often than chance allows. A
    delay of 0 counts only beside an input: otherwise it is the mark of a shock from outside.
    """
    counts = np.count_nonzero(starts, axis=1)
    found = np.zeros(starts.shape, dtype=bool)
    if (n_columns := np.count_nonzero(counts > 1)) < 2:
        return found
    length = starts.shape[1]
    steps, columns = np.nonzero((starts & (counts > 1)[:, None]).T)
    first, second, longest = close_pairs(steps, min(LONGEST_DELAY, int(DELAY_SHARE * length)))
    causes, effects, delays = columns[first], columns[second], steps[second] - steps[first]
    is_alike = signs[causes, steps[first]] == signs[effects, steps[second]]
    keys = ((causes * len(starts) + effects) * (longest + 1) + delays) * 2 + is_alike
    _, kind, repeats = np.unique(keys, return_inverse=True, return_counts=True)
    is_pair = (causes != effects) & ((delays > 0) | is_input[causes] | is_input[effects])
    at = np.flatnonzero(is_pair & (repeats[kind] > 1))
    # Short delays are likelier, so they get more of the level.
    levels = LEVEL / (n_columns * (n_columns - 1) * (delays[at] + 1) * math.log(longest + 3))
    at = at[repeats[kind[at]] > by_chance(counts[causes[at]] * counts[effects[at]] / length, levels)]
    found[causes[at], steps[first[at]]] = found[effects[at], steps[second[at]]] = True
    return found


def recurring_extremes(fit: Autoregression, sizes: np.ndarray, is_input: np.ndarray) -> np.ndarray:
    """The steps of the `recurring` events among the large residuals, each to its end."""
    is_large = sizes > EVENT
    if is_input.any():
        is_large[is_input] = input_events(fit.values[is_input])
    starts = onsets(is_large)
    found = recurring(starts, fit.resid > 0, is_input)
    if not found.any():
        return found
    event = np.cumsum(starts).reshape(starts.shape)
    return is_large & np.isin(event, event[found])


def input_events(values: np.ndarray) -> np.ndarray:
    """Where a column changes by more than its standard step. For an input, that is each rare change."""
    changes = np.nan_to_num(np.diff(values, prepend=np.nan)) ** 2
    return changes > changes.mean(axis=1, keepdims=True)


def resid_sizes(fit: Autoregression) -> np.ndarray:
    """The size of each residual in robust standard deviations; 0 for a column that mostly stands still."""
    sizes = abs(fit.resid)
    length = sizes.shape[1]
    rank = (length - 1 - ROBUST_TAIL * fit.n_obs).astype(int)
    scale = np.sort(sizes, axis=1)[np.arange(len(sizes)), rank] / ROBUST_QUANTILE
    _fill_sizes_without_window(fit, sizes)
    moves = (fit.terms[:, -1] != 0).sum(axis=1)
    return sizes * ((fit.is_noisy & (moves > 0.5 * fit.n_obs)) / np.maximum(scale, 1e-9))[:, None]


def _fill_sizes_without_window(fit: Autoregression, sizes: np.ndarray) -> None:
    """Fill in the sizes at the start and after gaps, by what the last observed value predicts."""
    standardized = centred(fit.values)
    variances = np.vecdot(standardized, standardized) / np.maximum((standardized != 0).sum(axis=1), 1)
    standardized /= np.sqrt(variances + 1e-100)[:, None]
    if not fit.has_gaps:
        sizes[:, : fit.order] = (
            abs(standardized[:, : fit.order]) * np.maximum(1 - fit.autocorrelation**2, 0)[:, None]
        )
        return
    observed = ~np.isnan(fit.values)
    last = np.maximum.accumulate(np.where(observed, np.arange(standardized.shape[1]), 0), axis=1)
    rows, steps = np.nonzero(observed & (sizes == 0))
    before = last[rows, np.maximum(steps - 1, 0)]
    has_past = (steps > before) & observed[rows, before]
    decay = fit.autocorrelation[rows].clip(-0.999999, 0.999999) ** (steps - before) * has_past
    errors = standardized[rows, steps] - decay * standardized[rows, before]
    sizes[rows, steps] = abs(errors) / np.sqrt(1 - decay**2)


def shared_shocks(fit: Autoregression, sizes: np.ndarray, most: int) -> np.ndarray:
    """Up to about `most` time steps in which more columns jump than their own tails can account for."""
    n_columns, length = sizes.shape
    none = np.zeros(0, dtype=int)
    chance = math.log(length * n_columns * max(n_columns - 1, 1) / 2) + SHOCK_MARGIN
    # In a long series, only a large shock has the weight to make a link.
    threshold = max(math.sqrt(chance), WEIGHT * length**0.25)
    if most <= 0 or (sizes > threshold).sum(axis=0).max() < 2:
        return none

    # Columns that move together are often large together.
    trimmed = fit.resid * (sizes < threshold)
    trimmed /= np.sqrt((trimmed * trimmed).sum(axis=1, keepdims=True)) + 1e-300
    correlation = abs(trimmed @ trimmed.T - np.eye(n_columns)).max(axis=1) - 2 / math.sqrt(length)
    thresholds = np.maximum(threshold, np.sqrt(chance * (1 + CORRELATION_WEIGHT * correlation.clip(0))))
    is_shared = (sizes > thresholds[:, None]).sum(axis=0) >= 2
    # Heavy tails are too: a jump must be among the largest that the column takes alone.
    alone = sizes * (moving_sum(is_shared, 2) == 0)
    is_extreme = sizes > np.maximum(thresholds, np.partition(alone, -2, axis=1)[:, -2])[:, None]
    rate = min(n_columns, (is_extreme & (alone > 0)).sum()) / length
    enough = 2
    while n_columns > 4 and length * rate**enough / math.factorial(enough) > LEVEL:
        enough += 1
    steps = np.flatnonzero(is_extreme.sum(axis=0) >= enough)
    if len(steps) == 0:
        return none

    hit = np.zeros(length, dtype=bool)
    hit[steps] = True
    # Take in the shock's flanks, the step after it, and the lull between a fall and its rebound.
    hit |= (moving_sum(hit, 2) > 0) & (sizes[is_extreme[:, hit].any(axis=1)] > threshold).any(axis=0)
    steps = np.flatnonzero(hit)
    for start, stop in zip(steps, np.r_[steps[1:], 2 * length], strict=True):
        hit[start : stop if stop - start <= LONGEST_LULL else start + 2] = True
    steps = np.flatnonzero(hit)
    spell = np.cumsum(np.diff(steps, prepend=steps[0]) > 1)
    ranking = np.argsort(-np.bincount(spell, (sizes[:, steps] ** 2).sum(axis=0)), kind="stable")
    costs = np.bincount(spell)[ranking]
    return steps[np.isin(spell, ranking[np.cumsum(costs) - costs / 2 <= most])]


def outliers(fit: Autoregression, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (columns, steps) of values far beyond a column's tail, from which it comes straight back."""
    length = sizes.shape[1]
    threshold = max(OUTLIER, WEIGHT * length**0.25)
    columns = np.flatnonzero(sizes.max(axis=1) > threshold)
    if len(columns) == 0:
        return columns, columns
    sizes, values = sizes[columns], fit.values[columns]
    # An outlier spoils the next predictions too. Those residuals are no part of the tail.
    is_aftermath = np.zeros(sizes.shape, dtype=bool)
    is_aftermath[:, 1:] = sizes[:, :-1] > threshold
    is_aftermath[:, 2:] |= sizes[:, :-2] > threshold
    sizes = sizes * ~is_aftermath
    largest = -np.sort(-sizes, axis=1)[:, : 3 + length // 30]
    above_gap = (largest[:, :-1] > threshold) & (largest[:, :-1] > OUTLIER_GAP * largest[:, 1:])
    least = np.where(above_gap, largest[:, :-1], np.inf).min(axis=1)
    rows, steps = np.nonzero(sizes >= least[:, None])
    before, after = values[rows, steps - 1], values[rows, np.minimum(steps + 1, length - 1)]
    before = np.where((steps == 0) | np.isnan(before), 0, before)
    stays = (abs(after - before) > RETURN * abs(values[rows, steps] - before)) & (steps < length - 1)
    return columns[rows[~stays]], steps[~stays]
