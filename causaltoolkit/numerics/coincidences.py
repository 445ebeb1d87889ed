"""Event coincidence analysis: declustering of rare events, their close pairs, and a Poisson bound."""

import numpy as np

CLUSTER_GAP = 2  # a large value within this many steps of the last one belongs to the same event
MOST_PAIRS = 2_000_000
MOST_COUNT = 400


def onsets(is_large: np.ndarray) -> np.ndarray:
    """The first step of each stretch of large values, along the last axis.

    Examples
    --------
    >>> np.flatnonzero(onsets(np.array([0, 1, 1, 0, 1, 0, 0, 1], dtype=bool))).tolist()
    [1, 7]
    """
    starts = is_large.copy()
    for lag in range(1, CLUSTER_GAP + 1):
        starts[..., lag:] &= ~is_large[..., :-lag]
    return starts


def close_pairs(steps: np.ndarray, longest: int) -> tuple[np.ndarray, np.ndarray, int]:
    """The positions in the ascending `steps` of all two that lie at most `longest` apart, the earlier first.

    Where they would be too many, `longest` is shortened. The one used is returned last.

    Examples
    --------
    >>> first, second, _ = close_pairs(np.array([3, 5, 20]), 4)
    >>> first.tolist(), second.tolist()
    ([0], [1])
    """
    positions = np.arange(len(steps))
    while (counts := np.searchsorted(steps, steps + longest, "right") - positions - 1).sum() > MOST_PAIRS:
        if longest == 0:
            return positions[:0], positions[:0], 0
        longest //= 2
    first = np.repeat(positions, counts)
    return first, first + 1 + np.arange(len(first)) - np.repeat(np.cumsum(counts) - counts, counts), longest


def by_chance(expected: np.ndarray, level: np.ndarray | float) -> np.ndarray:
    """The most coincidences that chance explains at this `level`: a Poisson quantile, and at least 1.

    Examples
    --------
    >>> by_chance(np.array([0.001, 0.2, 5]), 0.001).tolist()
    [1, 3, 13]
    """
    # Written out because importing scipy.stats takes longer than most analyses.
    most, tail = np.zeros(expected.shape, dtype=int), np.ones(expected.shape)
    log_mass = -expected
    for count in range(1, MOST_COUNT):
        tail = tail - np.exp(log_mass)
        if not (tail > level).any():
            return most.clip(1)
        most += tail > level
        log_mass = log_mass + np.log(expected / count + 1e-300)
    return np.where(tail > level, expected + 5 * np.sqrt(expected), most.clip(1)).astype(int)
