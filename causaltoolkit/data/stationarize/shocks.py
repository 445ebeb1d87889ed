"""Finds shocks that hit several columns at once, and single wild values.

Heavy tails are left alone: their large values are the best evidence of a link that there is.
"""

import math

import numpy as np

from causaltoolkit.data.stationarize.autoregression import Autoregression, centred, moving_sum

WILD = 7.0  # in robust standard deviations
WILD_GAP = 2.8  # wild values are this many times larger than the largest ordinary one


def surprise_sizes(fit: Autoregression) -> np.ndarray:
    """The size of each surprise in robust standard deviations; 0 for a track that mostly stands still."""
    sizes = abs(fit.surprises)
    length = sizes.shape[1]
    rank = (length - 1 - 0.2 * fit.count).astype(int)
    scale = np.sort(sizes, axis=1)[np.arange(len(sizes)), rank] / 1.2816
    _judge_without_window(fit, sizes)
    moves = np.count_nonzero(fit.terms[:, -1], axis=1)
    return sizes * ((fit.is_noisy & (moves > 0.5 * fit.count)) / np.maximum(scale, 1e-9))[:, None]


def _judge_without_window(fit: Autoregression, sizes: np.ndarray) -> None:
    """Fill in the sizes at the start and after gaps, by what the last observed value predicts."""
    values = centred(fit.tracks)
    values /= np.sqrt(np.vecdot(values, values) / np.count_nonzero(values, axis=1).clip(1) + 1e-100)[:, None]
    if not fit.has_gaps:
        sizes[:, : fit.order] = abs(values[:, : fit.order]) * (1 - fit.memory**2)[:, None].clip(0)
        return
    observed = ~np.isnan(fit.tracks)
    last = np.maximum.accumulate(np.where(observed, np.arange(values.shape[1]), 0), axis=1)
    rows, steps = np.nonzero(observed & (sizes == 0))
    before = last[rows, np.maximum(steps - 1, 0)]
    has_past = (steps > before) & observed[rows, before]
    memory = fit.memory[rows].clip(-0.999999, 0.999999) ** (steps - before) * has_past
    sizes[rows, steps] = abs(values[rows, steps] - memory * values[rows, before]) / np.sqrt(1 - memory**2)


def shared_shocks(fit: Autoregression, sizes: np.ndarray, most: int) -> np.ndarray:
    """Up to about `most` time steps in which more tracks leap than their own tails can account for."""
    n_tracks, length = sizes.shape
    none = np.zeros(0, dtype=int)
    by_chance = math.log(length * n_tracks * max(n_tracks - 1, 1) / 2) + 2.5
    # In a long series, only a large shock has the weight to make a link.
    bar = max(math.sqrt(by_chance), 0.7 * length**0.25)
    if most <= 0 or (sizes > bar).sum(axis=0).max() < 2:
        return none

    # Tracks that move together are often large together.
    tame = fit.surprises * (sizes < bar)
    tame /= np.sqrt((tame * tame).sum(axis=1, keepdims=True)) + 1e-300
    likeness = abs(tame @ tame.T - np.eye(n_tracks)).max(axis=1) - 2 / math.sqrt(length)
    bars = np.maximum(bar, np.sqrt(by_chance * (1 + 1.3 * likeness.clip(0))))
    is_shared = (sizes > bars[:, None]).sum(axis=0) >= 2
    # Heavy tails are too: a leap must be among the largest that the track takes alone.
    alone = sizes * (moving_sum(is_shared, 2) == 0)
    leaps = sizes > np.maximum(bars, np.partition(alone, -2, axis=1)[:, -2])[:, None]
    rate = min(n_tracks, (leaps & (alone > 0)).sum()) / length
    enough = 2
    while n_tracks > 4 and length * rate**enough / math.factorial(enough) > 0.05:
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
        hit[start : stop if stop - start <= 5 else start + 2] = True
    steps = np.flatnonzero(hit)
    spell = np.cumsum(np.diff(steps, prepend=steps[0]) > 1)
    ranking = np.argsort(-np.bincount(spell, (sizes[:, steps] ** 2).sum(axis=0)), kind="stable")
    costs = np.bincount(spell)[ranking]
    return steps[np.isin(spell, ranking[np.cumsum(costs) - costs / 2 <= most])]


def wild_values(fit: Autoregression, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (tracks, steps) of values far beyond a track's tail, from which it comes straight back."""
    length = sizes.shape[1]
    bar = max(WILD, 0.7 * length**0.25)
    columns = np.flatnonzero(sizes.max(axis=1) > bar)
    if len(columns) == 0:
        return columns, columns
    sizes, tracks = sizes[columns], fit.tracks[columns]
    # A wild value spoils the next predictions too. Those echoes are no part of the tail.
    is_echo = np.zeros(sizes.shape, dtype=bool)
    is_echo[:, 1:] = sizes[:, :-1] > bar
    is_echo[:, 2:] |= sizes[:, :-2] > bar
    sizes = sizes * ~is_echo
    largest = -np.sort(-sizes, axis=1)[:, : 3 + length // 30]
    above_gap = (largest[:, :-1] > bar) & (largest[:, :-1] > WILD_GAP * largest[:, 1:])
    least = np.where(above_gap, largest[:, :-1], np.inf).min(axis=1)
    rows, steps = np.nonzero(sizes >= least[:, None])
    before, after = tracks[rows, steps - 1], tracks[rows, np.minimum(steps + 1, length - 1)]
    before = np.where((steps == 0) | np.isnan(before), 0, before)
    stays = (abs(after - before) > 0.3 * abs(tracks[rows, steps] - before)) & (steps < length - 1)
    return columns[rows[~stays]], steps[~stays]
