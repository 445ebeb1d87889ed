"""The forms in which evidence is passed on. None of it changes when a variable's sign does."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from causaltoolkit_methods.auto.evidence.dictionary import BlockTest

# Measurements as [effect, cause] matrices, or with a third axis for several of a kind.
Measures = dict[str, np.ndarray]
# The same for the network: the key has a name for each entry along the last axis.
Features = dict[tuple[str, ...], np.ndarray]


@cache
def named(kind: str, members: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(f"{kind} {member}" for member in members)


def span_statistics(test: BlockTest, response: int, bounds: Iterable[tuple[int, int]]) -> np.ndarray:
    """The root of the statistic that each range of columns adds to the columns before it."""
    cumulative = np.concatenate(
        [np.zeros_like(test.cumulative[..., response, :1]), test.cumulative[..., response, :]], -1
    )
    starts, stops = np.array(list(bounds)).T
    return np.sqrt(np.maximum(cumulative[..., stops] - cumulative[..., starts], 0))


def gather(parts: list[Measures]) -> Measures:
    """Join the measures of several groups of targets."""
    if len(parts) == 1:
        return parts[0]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
