"""The part of a pair classifier that each method writes for itself."""

from abc import ABC, abstractmethod
from itertools import combinations
from typing import ClassVar

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.options import Options

Group = tuple[int, ...]  # columns that are looked at together
Halves = dict[tuple[int, int], np.ndarray]  # features for each (cause, effect)

FORWARD, BACKWARD, UNLINKED = range(3)


class PairFeatures(ABC):
    """Describes the pairs of one series.

    A pair's feature vector is the half for x -> y followed by the half for y -> x, so that swapping the
    columns only swaps the halves. The last number in a half is how many rows stand behind it.
    """

    # The lengths of the unlinked simulations that set the threshold.
    null_lengths: ClassVar[tuple[int, ...]] = (20, 50, 150, 500)

    def __init__(self, series: TimeSeries, options: Options, waves: np.ndarray) -> None:
        self.series, self.options, self.waves = series, options, waves

    @classmethod
    @abstractmethod
    def draw_waves(cls, rng: np.random.Generator) -> np.ndarray:
        """The random Fourier features. They are drawn once, and kept in the model."""

    @staticmethod
    def simulate(number: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The training sample of this number: its values, and its links as ``[cause, effect]``."""
        from causaltoolkit.learning.simulators import curriculum

        return curriculum.pair(number, rng)

    def groups(self, pairs: np.ndarray) -> list[Group]:
        """The groups needed to answer for `pairs`. A pair in several groups gets their mean probabilities."""
        return [(x, y) for x, y in combinations(range(len(pairs)), 2) if pairs[x, y] or pairs[y, x]]

    @abstractmethod
    def halves(self, group: Group) -> Halves:
        """Both halves of each pair that this group speaks for. May raise `TooFewRows`."""


def both_orders(halves: Halves) -> tuple[list[tuple[int, int]], np.ndarray]:
    """The pairs (x, y) with x < y, and their feature vectors in both orders, as (pairs, 2, features)."""
    pairs = [(x, y) for x, y in halves if x < y]
    both = np.array([[halves[x, y], halves[y, x]] for x, y in pairs])
    return pairs, np.concatenate([both, both[:, ::-1]], axis=2)
