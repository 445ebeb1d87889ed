"""Variograms and cross-correlations of changes over 1, 3, 9, ... steps, and the texture of each series."""

import numpy as np

from causaltoolkit_methods.auto.evidence.dictionary import unit
from causaltoolkit_methods.auto.evidence.naming import Features, named
from causaltoolkit_methods.auto.evidence.timeline import Timeline

SPANS = np.array([1, 3, 9, 27, 81])
OVER = tuple(f"over {span}" for span in SPANS)


def by_scale(timeline: Timeline, orientation: np.ndarray) -> tuple[Features, Features]:
    """The features of the pairs as ``[effect, cause]``, and those of the variables."""
    n, n_rows = len(timeline.values), len(timeline.rows)
    correlations, leads = np.zeros((2, n, n, len(SPANS)))
    variogram = np.zeros((n, len(SPANS)))
    values, observed = timeline.values.astype(np.float32), timeline.observed.astype(np.float32)
    for place, span in enumerate(SPANS.tolist()):
        if place and span > min(timeline.longest_delay, n_rows // 4):
            variogram[:, place] = variogram[:, place - 1]
            continue
        both = observed[:, span:] * observed[:, :-span]
        changes = (values[:, span:] - values[:, :-span]) * both
        counts = both.sum(axis=1).clip(1)
        changes -= both * (changes.sum(axis=1) / counts)[:, None]
        squares = np.vecdot(changes, changes)
        variogram[:, place] = np.log(squares / counts + 1e-6)
        changes /= np.sqrt(squares + 1e-9)[:, None]
        shift = (span + 1) // 2
        correlations[..., place] = changes @ changes.T
        leads[..., place] = changes[:, shift:] @ changes[:, :-shift].T
    independent_rows = np.sqrt(n_rows / SPANS)
    leads = (leads - leads.swapaxes(0, 1)) * orientation
    pairs = {
        named("correlation of changes", OVER): 8 * np.arctanh(correlations.clip(-0.999, 0.999)) * orientation,
        named("lead of changes", OVER): leads * independent_rows / np.sqrt(1.02 - correlations**2),
    }
    return pairs, {named("variogram slope", OVER[1:]): np.diff(variogram), **_texture(timeline)}


def _texture(timeline: Timeline) -> Features:
    """What tells a setting, a schedule or a shower from the response to one."""
    now, before = timeline.back(timeline.values, 0), timeline.back(timeline.values, 1)
    n_rows = now.shape[1]
    stands_still = np.abs(now - before) < 1e-9
    levels, changes = np.sqrt(n_rows) * unit(now), np.sqrt(n_rows) * unit(now - before)
    sizes = np.abs(changes)
    skew, skew_of_changes = (np.vecdot(rows, np.abs(rows)) / n_rows for rows in (levels, changes))
    ordered = np.sort(now, axis=1)
    power = np.abs(np.fft.rfft(timeline.spread(changes.astype(np.float32)))) ** 2 + 1e-9
    peak = power.max(axis=1) / power.mean(axis=1)
    memory = np.vecdot(levels, np.sqrt(n_rows) * unit(before))[:, None] / n_rows
    # Sparse shocks leave sparse residuals only when time runs the right way.
    forward, backward = (
        np.abs(unit(a - memory * b)).mean(axis=1) + 1e-9 for a, b in ((now, before), (before, now))
    )
    at_ends = [(np.abs(ordered - ordered[:, [end]]) < 1e-9).mean(axis=1) for end in (0, -1)]
    return {
        ("share of steps without change",): stands_still.mean(axis=1),
        ("log of distinct values",): np.log((1 + (np.diff(ordered) > 1e-9).sum(axis=1)) / n_rows),
        ("share at the fuller end",): np.maximum(*at_ends),
        ("skew of changes",): np.abs(skew_of_changes),
        ("skew of changes times skew of levels",): skew_of_changes * np.tanh(5 * skew),
        ("mean size of changes",): sizes.mean(axis=1),
        ("size of changes against level",): np.vecdot(unit(sizes), unit(now + before)) * np.tanh(5 * skew),
        ("clustering of changes",): np.vecdot(unit(sizes[:, 1:]), unit(sizes[:, :-1])),
        ("log share of the highest spectral line",): np.log(peak / np.log(n_rows)),
        ("time asymmetry",): np.arcsinh(20 * np.log(backward / forward)),
    }
