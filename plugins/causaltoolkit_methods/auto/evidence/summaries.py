"""Turns block tests into a few numbers for each pair. None of them changes when a variable's sign does."""

from collections.abc import Sequence

import numpy as np

from causaltoolkit_methods.auto.evidence.pursuit import BlockTest

# Named measurements as [effect, cause] matrices, or with a third axis for several of a kind.
Measures = dict[str, np.ndarray]


def spans(test: BlockTest, response: int, bounds: Sequence[tuple[int, int]]) -> np.ndarray:
    """The root of the statistic that each range of columns adds to the columns before it."""
    cumulative = np.concatenate(
        [np.zeros_like(test.cumulative[..., response, :1]), test.cumulative[..., response, :]], -1
    )
    starts, stops = np.array(bounds).T
    return np.sqrt((cumulative[..., stops] - cumulative[..., starts]).clip(0))


def gather(parts: list[Measures]) -> Measures:
    """Join the measures of several groups of targets."""
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
