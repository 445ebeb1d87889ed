"""A wide world of simulated systems with known links, to train on.

A system is a random graph (`draws`), a family of dynamics on it (`terms`, `chaos`, `responses`,
`structural`), perhaps some variables that stay hidden, and an imperfect `recording` of the rest.
"""

import numpy as np
from numpy.random import Generator

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.learning.simulators import nuisance
from causaltoolkit.learning.simulators.draws import pick, random_graph
from causaltoolkit.learning.simulators.recording import record
from causaltoolkit.learning.simulators.world import chaos, responses, terms
from causaltoolkit.learning.simulators.world.structural import structural

SHARES = {
    "stepwise": 46.0,
    "continuous": 17.0,
    "following": 4.0,
    "oscillators": 6.0,
    "stirred": 5.0,
    "maps": 4.0,
    "sensed": 6.0,
    "routed": 5.0,
    "recovering": 7.0,
}
_ON_A_GRAPH = {
    "stepwise": terms.stepwise,
    "continuous": terms.continuous,
    "following": terms.following,
    "oscillators": chaos.oscillators,
    "maps": chaos.maps,
    "sensed": responses.sensed,
    "routed": responses.routed,
    "recovering": responses.recovering,
    "structural": structural,
}
_USUAL_GRAPH = {"sensed": "acyclic", "routed": "tree", "recovering": "hubs"}


def linked_system(rng: Generator, family: str, n: int, length: int) -> tuple[TimeSeries, np.ndarray]:
    """A recording of `n` variables of one family, and its ``[cause, effect]`` links.

    A path through hidden variables alone counts as a link; a hidden common cause does not.
    """
    hidden = int(rng.integers(1, 2 + n // 3)) if rng.random() < 0.12 else 0
    if family == "stirred":
        values, links = chaos.stirred(rng, max(n + hidden, 3), length)
    else:
        links = random_graph(rng, n + hidden, _USUAL_GRAPH.get(family) if rng.random() < 0.5 else None)
        values = _ON_A_GRAPH[family](rng, links, length)
    if not _is_sound(values):
        return linked_system(rng, family, n, length)
    order = rng.permutation(len(links))
    for unseen in order[n:]:
        links = links | np.outer(links[:, unseen], links[unseen])
    return record(rng, values[..., order[:n]]), links[np.ix_(order[:n], order[:n])] & ~np.eye(n, dtype=bool)


def unlinked_system(rng: Generator, family: str, n: int, length: int) -> TimeSeries:
    """A recording of `n` variables with no link: from a family, or of a kind that fools textbook tests."""
    if family == "stirred" or rng.random() < 0.3:
        kind = list(nuisance.KINDS)[rng.integers(len(nuisance.KINDS))]
        return TimeSeries.from_array(nuisance.unlinked(kind, length, rng, n))
    values = _ON_A_GRAPH[family](rng, np.zeros((n, n), dtype=bool), length)
    return record(rng, values) if _is_sound(values) else unlinked_system(rng, family, n, length)


def awkward_pair(rng: Generator, length: int) -> tuple[TimeSeries, np.ndarray]:
    """Two variables, linked or not, under one of the kinds that fool textbook tests; and their links."""
    kind = pick(rng, dict.fromkeys(nuisance.KINDS, 1) | {"season": 4, "trend": 2})
    if rng.random() < 0.65:
        return TimeSeries.from_array(nuisance.unlinked(kind, length, rng)), np.zeros((2, 2), dtype=bool)
    links = random_graph(rng, 2)
    values = terms.stepwise(rng, links, length)
    if not _is_sound(values):
        return awkward_pair(rng, length)
    return TimeSeries.from_array(nuisance.overlay(kind, values, rng)), links


def textbook_system(rng: Generator, n: int, length: int, is_empty: bool) -> tuple[TimeSeries, np.ndarray]:
    """A linear system, recorded without fault; and its links."""
    links = random_graph(rng, n, "acyclic" if rng.random() < 0.6 else None) & (not is_empty)
    return TimeSeries.from_array(terms.textbook(rng, links, length)), links


def curved_system(rng: Generator, length: int, is_empty: bool) -> tuple[TimeSeries, np.ndarray]:
    """A pair with a curved link or none, recorded without fault; and its links."""
    links = np.array([[False, not is_empty], [False, False]])
    return TimeSeries.from_array(terms.curved_pair(rng, links, length)), links


def any_family(rng: Generator) -> str:
    return pick(rng, SHARES)


def _is_sound(values: np.ndarray) -> bool:
    """Neither blown up nor at a standstill."""
    table = values.reshape(-1, values.shape[-1])
    return bool(np.abs(table).max() < 1e9 and table.std(axis=0).min() > 1e-6)
