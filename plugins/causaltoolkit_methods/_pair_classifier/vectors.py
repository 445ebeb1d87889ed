"""The feature vector of a pair: the part of a pair classifier that each method writes for itself."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import combinations
from typing import ClassVar

import numpy as np

from causaltoolkit import Options, TimeSeries
from causaltoolkit.numerics.kernels import mean_embedding
from causaltoolkit_methods._pair_classifier.forest import Forest

Group = tuple[int, ...]  # columns that are looked at together
Halves = dict[tuple[int, int], np.ndarray]  # features for each (cause, effect)

FORWARD, BACKWARD, UNLINKED = range(3)
MIRRORED = [BACKWARD, FORWARD, UNLINKED]  # the labels once the columns are swapped
ROWS = "rows"


class PairFeatures(ABC):
    """Describes the pairs of one series.

    A pair's feature vector is the half for x -> y followed by the half for y -> x, so that swapping the
    columns only swaps the halves.

    Attributes
    ----------
    names
        Of the numbers in a half. The last is `ROWS`, how many rows stand behind it.
    mixture
        The simulations to train on: a key of `scenarios.FOR_FORESTS`.
    null_lengths
        The lengths of the unlinked simulations that set the threshold.
    notes
        For every result.
    """

    names: ClassVar[tuple[str, ...]]
    mixture: ClassVar[str] = "pairs"
    null_lengths: ClassVar[tuple[int, ...]] = (20, 50, 150, 500, 2000)
    notes: ClassVar[tuple[str, ...]] = ()

    def __init__(self, series: TimeSeries, options: Options, frequencies: np.ndarray) -> None:
        self.series, self.options, self.frequencies = series, options, frequencies

    @classmethod
    @abstractmethod
    def draw_frequencies(cls, rng: np.random.Generator) -> np.ndarray:
        """Those of the random Fourier features, with their phases. They are kept in the model."""

    @classmethod
    def vector_names(cls) -> tuple[str, ...]:
        """The names of a pair's whole feature vector."""
        return tuple(f"{way}: {name}" for way in ("x -> y", "y -> x") for name in cls.names)

    @classmethod
    def positions(cls, read: Sequence[str]) -> list[int]:
        """Where the features that a model `read` stand in the vector. Raises KeyError for an unknown one.

        A model of format 1 names none. It read the random Fourier features and the rows.
        """
        place = {name: position for position, name in enumerate(cls.vector_names())}
        read = read or [name for name in place if "Fourier" in name or name.endswith(f": {ROWS}")]
        return [place[name] for name in read]

    def screen(self) -> np.ndarray:
        """Rough ``[cause, effect]`` p-values by which hopeless pairs may be passed over. 0 keeps a pair."""
        return np.zeros((self.series.n_variables, self.series.n_variables))

    def groups(self, pairs: np.ndarray) -> list[Group]:
        """The groups needed to answer for `pairs`. A pair in several groups gets their mean probabilities."""
        return [(x, y) for x, y in combinations(range(len(pairs)), 2) if pairs[x, y] or pairs[y, x]]

    @abstractmethod
    def halves(self, group: Group) -> Halves:
        """Both halves of each pair that this group speaks for. May raise `TooFewRows`."""

    def plain_half(self, points: np.ndarray) -> np.ndarray:
        """A half that holds only the mean embedding of these (rows, coordinates), and their number."""
        return np.append(mean_embedding(points, self.frequencies), len(points))


def fourier_names(count: int, suffix: str = "") -> tuple[str, ...]:
    return tuple(f"Fourier feature {number}{suffix}" for number in range(count))


def both_orders(halves: Halves) -> tuple[list[tuple[int, int]], np.ndarray]:
    """The pairs (x, y) with x < y, and their feature vectors in both orders, as (pairs, 2, features)."""
    pairs = [(x, y) for x, y in halves if x < y]
    both = np.array([[halves[x, y], halves[y, x]] for x, y in pairs])
    return pairs, np.concatenate([both, both[:, ::-1]], axis=2)


def directions(forest: Forest, vectors: np.ndarray) -> np.ndarray:
    """The probabilities of x -> y and of x <- y, as (pairs, 2), from `both_orders`.

    They are the mean over the two orders, so that a swap of the columns mirrors them exactly.
    """
    both = forest.probabilities(np.concatenate(vectors)).reshape(len(vectors), 2, -1)
    return (both[:, 0, [FORWARD, BACKWARD]] + both[:, 1, [BACKWARD, FORWARD]]) / 2
