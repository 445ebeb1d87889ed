"""Finds events: shocks that hit several columns at once, and outliers. Those that recur together are kept.

Heavy tails are left alone: their large values are the best evidence of a link that there is.
"""

import math

import numpy as np

from causaltoolkit.data.cleaning.stationarize.autoregression import Autoregression, centred, moving_sum
from causaltoolkit.numerics.coincidences import by_chance, meetings, onsets

# Sizes are residuals in robust standard deviations.
ROBUST_TAIL, ROBUST_QUANTILE = 0.2, 1.2816  # a fifth of normal residuals are larger than this
EVENT, OUTLIER = 4.5, 7.0
OUTLIER_GAP = 2.8  # outliers are this many times larger than the largest ordinary value
WEIGHT = 0.7  # two values of this many times the fourth root of the length move a z-score by 0.5
RETURN = 0.3  # a column comes straight back if the next value keeps less than this share of the leap
SHOCK_MARGIN = 2.5  # beyond the logarithm of the number of rows and pairs, which chance reaches
LIKENESS_WEIGHT = 1.3  # how much a correlation between two tracks raises that bar
LONGEST_LULL = 5
LONGEST_DELAY, DELAY_SHARE = 250, 0.1  # of a recurring pair of events: in steps, and of the length
LEVEL = 0.05


def recurring(starts: np.ndarray, signs: np.ndarray, is_input: np.ndarray) -> np.ndarray:
    """Which of the events that begin at `starts` are followed or preceded by another track's again and again.

    The delay and the product of the `signs` must be the same each time, more often than chance allows. A
    delay of 0 counts only beside an input: otherwise it is the mark of a shock from outside.
    """
    counts = np.count_nonzero(starts, axis=1)
    found = np.zeros(starts.shape, dtype=bool)
    if (n_tracks := np.count_nonzero(counts > 1)) < 2:
        return found
    length = starts.shape[1]
    steps, tracks = np.nonzero((starts & (counts > 1)[:, None]).T)
    first, second, longest = meetings(steps, min(LONGEST_DELAY, int(DELAY_SHARE * length)))
    causes, effects, delays = tracks[first], tracks[second], steps[second] - steps[first]
    is_alike = signs[causes, steps[first]] == signs[effects, steps[second]]
    keys = ((causes * len(starts) + effects) * (longest + 1) + delays) * 2 + is_alike
    _, kind, repeats = np.unique(keys, return_inverse=True, return_counts=True)
    is_pair = (causes != effects) & ((delays > 0) | is_input[causes] | is_input[effects])
    at = np.flatnonzero(is_pair & (repeats[kind] > 1))
    # Short delays are likelier, so they get more of the level.
    levels = LEVEL / (n_tracks * (n_tracks - 1) * (delays[at] + 1) * math.log(longest + 3))
    at = at[repeats[kind[at]] > by_chance(counts[causes[at]] * counts[effects[at]] / length, levels)]
    found[causes[at], steps[first[at]]] = found[effects[at], steps[second[at]]] = True
    return found


def recurring_leaps(fit: Autoregression, sizes: np.ndarray, is_input: np.ndarray) -> np.ndarray:
    """The steps of the `recurring` events among the large residuals, each to its end."""
    is_large = sizes > EVENT
    if is_input.any():
        is_large[is_input] = input_events(fit.tracks[is_input])
    starts = onsets(is_large)
    found = recurring(starts, fit.resid > 0, is_input)
    if not found.any():
        return found
    event = np.cumsum(starts).reshape(starts.shape)
    return is_large & np.isin(event, event[found])


def input_events(tracks: np.ndarray) -> np.ndarray:
    """Where a track changes by more than its standard step. For an input, that is each rare change."""
    changes = np.nan_to_num(np.diff(tracks, prepend=np.nan)) ** 2
    return changes > changes.mean(axis=1, keepdims=True)


def resid_sizes(fit: Autoregression) -> np.ndarray:
    """The size of each residual in robust standard deviations; 0 for a track that mostly stands still."""
    sizes = abs(fit.resid)
    length = sizes.shape[1]
    rank = (length - 1 - ROBUST_TAIL * fit.n_obs).astype(int)
    scale = np.sort(sizes, axis=1)[np.arange(len(sizes)), rank] / ROBUST_QUANTILE
    _judge_without_window(fit, sizes)
    moves = (fit.terms[:, -1] != 0).sum(axis=1)
    return sizes * ((fit.is_noisy & (moves > 0.5 * fit.n_obs)) / np.maximum(scale, 1e-9))[:, None]


def _judge_without_window(fit: Autoregression, sizes: np.ndarray) -> None:
    """Fill in the sizes at the start and after gaps, by what the last observed value predicts."""
    values = centred(fit.tracks)
    values /= np.sqrt(np.vecdot(values, values) / np.maximum((values != 0).sum(axis=1), 1) + 1e-100)[:, None]
    if not fit.has_gaps:
        sizes[:, : fit.order] = (
            abs(values[:, : fit.order]) * np.maximum(1 - fit.autocorrelation**2, 0)[:, None]
        )
        return
    observed = ~np.isnan(fit.tracks)
    last = np.maximum.accumulate(np.where(observed, np.arange(values.shape[1]), 0), axis=1)
    rows, steps = np.nonzero(observed & (sizes == 0))
    before = last[rows, np.maximum(steps - 1, 0)]
    has_past = (steps > before) & observed[rows, before]
    memory = fit.autocorrelation[rows].clip(-0.999999, 0.999999) ** (steps - before) * has_past
    sizes[rows, steps] = abs(values[rows, steps] - memory * values[rows, before]) / np.sqrt(1 - memory**2)


def shared_shocks(fit: Autoregression, sizes: np.ndarray, most: int) -> np.ndarray:
    """Up to about `most` time steps in which more tracks leap than their own tails can account for."""
    n_tracks, length = sizes.shape
    none = np.zeros(0, dtype=int)
    chance = math.log(length * n_tracks * max(n_tracks - 1, 1) / 2) + SHOCK_MARGIN
    # In a long series, only a large shock has the weight to make a link.
    bar = max(math.sqrt(chance), WEIGHT * length**0.25)
    if most <= 0 or (sizes > bar).sum(axis=0).max() < 2:
        return none

    # Tracks that move together are often large together.
    tame = fit.resid * (sizes < bar)
    tame /= np.sqrt((tame * tame).sum(axis=1, keepdims=True)) + 1e-300
    likeness = abs(tame @ tame.T - np.eye(n_tracks)).max(axis=1) - 2 / math.sqrt(length)
    bars = np.maximum(bar, np.sqrt(chance * (1 + LIKENESS_WEIGHT * likeness.clip(0))))
    is_shared = (sizes > bars[:, None]).sum(axis=0) >= 2
    # Heavy tails are too: a leap must be among the largest that the track takes alone.
    alone = sizes * (moving_sum(is_shared, 2) == 0)
    leaps = sizes > np.maximum(bars, np.partition(alone, -2, axis=1)[:, -2])[:, None]
    rate = min(n_tracks, (leaps & (alone > 0)).sum()) / length
    enough = 2
    while n_tracks > 4 and length * rate**enough / math.factorial(enough) > LEVEL:
        enough += 1
    steps = np.flatnonzero(leaps.sum(axis=0) >= enough)
    if len(steps) == 0:
        return none

    hit = np.zeros(length, dtype=bool)
    hit[steps] = True
    # Take in the shock's flanks, the step after it, and the lull between a fall and its rebound.
    hit |= (moving_sum(hit, 2) > 0) & (sizes[leaps[:, hit].any(axis=1)] > bar).any(axis=0)
    steps = np.flatnonzero(hit)
    for start, stop in zip(steps, np.r_[steps[1:], 2 * length], strict=True):
        hit[start : stop if stop - start <= LONGEST_LULL else start + 2] = True
    steps = np.flatnonzero(hit)
    spell = np.cumsum(np.diff(steps, prepend=steps[0]) > 1)
    ranking = np.argsort(-np.bincount(spell, (sizes[:, steps] ** 2).sum(axis=0)), kind="stable")
    costs = np.bincount(spell)[ranking]
    return steps[np.isin(spell, ranking[np.cumsum(costs) - costs / 2 <= most])]


def outliers(fit: Autoregression, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (tracks, steps) of values far beyond a track's tail, from which it comes straight back."""
    length = sizes.shape[1]
    bar = max(OUTLIER, WEIGHT * length**0.25)
    columns = np.flatnonzero(sizes.max(axis=1) > bar)
    if len(columns) == 0:
        return columns, columns
    sizes, tracks = sizes[columns], fit.tracks[columns]
    # An outlier spoils the next predictions too. Those echoes are no part of the tail.
    is_echo = np.zeros(sizes.shape, dtype=bool)
    is_echo[:, 1:] = sizes[:, :-1] > bar
    is_echo[:, 2:] |= sizes[:, :-2] > bar
    sizes = sizes * ~is_echo
    largest = -np.sort(-sizes, axis=1)[:, : 3 + length // 30]
    above_gap = (largest[:, :-1] > bar) & (largest[:, :-1] > OUTLIER_GAP * largest[:, 1:])
    least = np.where(above_gap, largest[:, :-1], np.inf).min(axis=1)
    rows, steps = np.nonzero(sizes >= least[:, None])
    before, after = tracks[rows, steps - 1], tracks[rows, np.minimum(steps + 1, length - 1)]
    before = np.where((steps == 0) | np.isnan(before), 0, before)
    stays = (abs(after - before) > RETURN * abs(tracks[rows, steps] - before)) & (steps < length - 1)
    return columns[rows[~stays]], steps[~stays]
