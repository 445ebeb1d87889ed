"""Sure independence screening: splits a wide table into small systems, each of some effects and suspects.

Cheap scans of all pairs name the suspects (Fan & Lv 2008). Most pairs of a wide
table show nothing in any of them, and so never cost the full evidence or the network.
"""

from itertools import islice

import numpy as np

from causaltoolkit import TimeSeries
from causaltoolkit.numerics.delays import scan_delays
from causaltoolkit.numerics.lags import by_variable
from causaltoolkit.numerics.p_values import SMALLEST_P
from causaltoolkit.numerics.screening import strongest_drivers
from causaltoolkit_methods.auto.evidence.correlogram import prewhiten
from causaltoolkit_methods.auto.evidence.dictionary import unit
from causaltoolkit_methods.auto.evidence.timeline import NEAR, Timeline

GROUP_SIZE = 20
# Each effect's suspects: those that forward selection picks, the best others by the scans, and slow ones.
MOST_DRIVERS, MOST_OTHERS, MOST_SLOW = 6, 3, 2
SLOW_LAGS, LEAST_LIKENESS, CHANCE_Z = np.array([0, 4, 16, 48]), 0.2, 4.5
CHANCE_SUSPECTS = 0.1  # for each effect that has no cause
HIGHEST_SCORE = 0.2  # of a pair that was only scanned


def screen(series: TimeSeries, max_lag: int | None) -> tuple[np.ndarray, int]:
    """``[cause, effect]`` p-values against any simple link, and the longest lag that was scanned."""
    from scipy.special import ndtr

    timeline = Timeline(series, max_lag)
    scale, near = np.sqrt(len(timeline.rows)), min(timeline.horizon, NEAR)
    innovations = prewhiten(timeline).astype(np.float32)
    sizes = unit(np.minimum(np.abs(innovations), 3 / scale))
    shocks, sizes = (timeline.spread(scale * rows) for rows in (innovations, sizes))
    is_row = timeline.spread(np.ones(len(timeline.rows), dtype=bool))
    rise, bump = timeline.harmonics[1], timeline.harmonics[2]
    evidence = scan_delays(shocks, shocks, 1, timeline.longest_delay, is_row).evidence
    nonlinear = (bump, shocks), (rise, sizes), (bump, sizes)
    evidence += sum(scan_delays(causes, effects, 1, near, is_row).evidence for causes, effects in nonlinear)
    same_step = scale * np.abs(innovations @ innovations.T).astype(float)
    evidence = evidence + 1 / np.maximum(2 * ndtr(-same_step), SMALLEST_P)
    p_values = np.minimum((len(nonlinear) + 2) / evidence, 1)
    np.fill_diagonal(p_values, 1)
    return p_values, timeline.longest_delay


def screening_scores(p_values: np.ndarray) -> np.ndarray:
    """Probabilities that rank the pairs which no group holds, from a prior of one cause an effect."""
    return HIGHEST_SCORE / (1 + HIGHEST_SCORE * len(p_values) * p_values**0.7)


def slow_suspects(series: TimeSeries) -> np.ndarray:
    """A slow response hardly shows from step to step. So the best matches of the raw levels are suspects."""
    levels = by_variable(series.values if series.original is None else series.original).astype(np.float32)
    likeness = np.zeros((len(levels), len(levels)), np.float32)
    for lag in SLOW_LAGS[series.n_rows > 4 * SLOW_LAGS]:
        np.maximum(
            likeness, abs(unit(levels[:, : series.n_rows - lag]) @ unit(levels[:, lag:]).T), out=likeness
        )
    np.fill_diagonal(likeness, 0)
    is_best = likeness >= np.sort(likeness, axis=0)[-MOST_SLOW]
    return is_best & (likeness > max(LEAST_LIKENESS, CHANCE_Z / np.sqrt(series.n_rows)))


def groups(
    series: TimeSeries, p_values: np.ndarray, is_slow: np.ndarray, effects: np.ndarray, order: int
) -> list[tuple[list[int], list[int]]]:
    """The columns of each group, and the `effects` among them whose suspects it holds."""
    from scipy.sparse.csgraph import connected_components

    n = len(p_values)
    is_suspect = is_slow.copy()
    for effect, drivers in enumerate(strongest_drivers(series, order, MOST_DRIVERS)):
        is_suspect[drivers, effect] = True
    rest = np.where(is_suspect, 1, p_values)
    is_suspect |= (rest < CHANCE_SUSPECTS / n) & (rest.argsort(axis=0).argsort(axis=0) < MOST_OTHERS)

    # Neighbours come together and so share suspects. The data set the order, not the columns' positions.
    strength = np.log(p_values).sum(axis=0)
    component = connected_components(is_suspect, directed=False)[1]
    packed: list[tuple[list[int], list[int]]] = []
    ranking = np.lexsort([strength, np.bincount(component, strength)[component]]).tolist()
    for effect in ranking:
        if not (effect in effects and is_suspect[:, effect].any()):
            continue
        needed = {effect, *np.flatnonzero(is_suspect[:, effect]).tolist()}
        fitting = [group for group in packed if len(needed.union(group[0])) <= GROUP_SIZE]
        if fitting:
            columns, answered = min(fitting, key=lambda group: len(needed.difference(group[0])))
        else:
            columns, answered = [], []
            packed.append((columns, answered))
        columns += needed.difference(columns)
        answered.append(effect)
    # The threshold of a small system does not reach the far tail that so many tests call for.
    for columns, _ in packed:
        columns += islice((other for other in ranking if other not in columns), GROUP_SIZE - len(columns))
    return packed
