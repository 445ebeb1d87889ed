"""Noise-driven systems with known links, to train on. `driven` has those that follow outside inputs.

A system is a random graph (`draws`), a family of dynamics on it (`terms`, `chaos`, `responses`,
`structural`), perhaps some variables that stay hidden, and an imperfect `recording` of the rest.
"""

import numpy as np
from numpy.random import Generator

from causaltoolkit.learning.simulators.draws import pick, random_graph
from causaltoolkit.learning.simulators.recording import record
from causaltoolkit.learning.simulators.system import System, observed_links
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
    "textbook": terms.textbook,
    "curved": terms.curved_pair,
    "continuous": terms.continuous,
    "following": terms.following,
    "oscillators": chaos.oscillators,
    "maps": chaos.maps,
    "sensed": responses.sensed,
    "routed": responses.routed,
    "recovering": responses.recovering,
}
_USUAL_GRAPH = {"sensed": "acyclic", "routed": "tree", "recovering": "hubs"}
_MOVE_BETWEEN_STEPS = {"continuous", "oscillators", "sensed", "routed", "recovering"}


def simulate(rng: Generator, family: str, links: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
    """The true values of a family on a graph, and which links act within the step (NaN: not settled)."""
    while True:
        if family == "structural":
            values, within_step = structural(rng, links, length)
        else:
            values = _ON_A_GRAPH[family](rng, links, length)
            within_step = np.full(links.shape, np.nan if family in _MOVE_BETWEEN_STEPS else 0.0)
        if _is_sound(values):
            return values, np.where(links, within_step, np.nan)


def linked_system(rng: Generator, family: str, n: int, length: int, confounders: int = 0) -> System:
    """A recording of `n` variables of one family. Each of the hidden `confounders` drives two of them."""
    hidden = int(rng.integers(1, 2 + n // 3)) if rng.random() < 0.12 else 0
    if family == "stirred":
        values, links = chaos.stirred(rng, max(n + hidden, 3), length)
        if not _is_sound(values):
            return linked_system(rng, family, n, length)
        seen, within_step = rng.permutation(len(links))[:n], np.full(links.shape, np.nan)
    else:
        links = random_graph(rng, n + hidden, _USUAL_GRAPH.get(family) if rng.random() < 0.5 else None)
        seen, links = rng.permutation(len(links))[:n], np.pad(links, (0, confounders))
        for confounder in range(n + hidden, len(links)):
            links[confounder, rng.choice(seen, 2, replace=False)] = True
        values, within_step = simulate(rng, family, links, length)
    return System.of(
        record(rng, values[..., seen]), observed_links(links, seen), within_step[np.ix_(seen, seen)]
    )


def unlinked_system(rng: Generator, family: str, n: int, length: int) -> System:
    """A recording of `n` variables of one family with no link. They may share a hidden driver."""
    family = "continuous" if family == "stirred" else family  # its variables cannot move alone
    return System.of(record(rng, simulate(rng, family, np.zeros((n, n), dtype=bool), length)[0]))


def any_family(rng: Generator) -> str:
    return pick(rng, SHARES)


def _is_sound(values: np.ndarray) -> bool:
    """Neither blown up nor at a standstill."""
    table = values.reshape(-1, values.shape[-1])
    return bool(np.abs(table).max() < 1e9 and table.std(axis=0).min() > 1e-6)
