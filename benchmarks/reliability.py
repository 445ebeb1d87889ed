"""Whether a probability means what it says, and whether the mark falls on the right links.

Run ``python -m benchmarks.reliability [METHOD [SAMPLES [SEED]]]``. docs/benchmarks.md holds the tables.
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

import causaltoolkit as toolkit
from causaltoolkit.bench import systems
from causaltoolkit.bench.markdown import grid
from causaltoolkit.bench.suite import load_suite
from causaltoolkit.bench.suites.held_out import SIMULATORS
from causaltoolkit.errors import DataError
from causaltoolkit.learning.simulators.system import observed_links

BINS = [0, 0.6, 0.9, 1]
SAME_STEP = [partial(systems.structural_var, 500, is_gaussian) for is_gaussian in (True, False)]


def judged(result: toolkit.Result, truth: np.ndarray) -> pd.DataFrame:
    """The links found, and whether each `is_true`."""
    edges, names = result.edges, pd.Index(result.names)
    return edges.assign(
        is_true=truth[names.get_indexer(edges["cause"]), names.get_indexer(edges["effect"])] > 0
    )


def simulated_links(method: str, samples: int, seed: int) -> Iterator[pd.DataFrame]:
    """In every other system, the cause with the most effects is hidden."""
    for place, simulate in enumerate([*SIMULATORS, *SAME_STEP * 2]):
        for number in range(samples):
            values, links = simulate(np.random.default_rng([seed, place, number]))
            seen = np.argsort(np.count_nonzero(links, axis=1))[: len(links) - number % 2]
            yield judged(toolkit.run(method, values[:, seen]), observed_links(links > 0, seen))


def reliability(edges: pd.DataFrame) -> str:
    groups = {
        f"{low} to {high}": (edges["score"] > low) & (edges["score"] <= high) for low, high in pairwise(BINS)
    }
    groups |= {"any, unmarked": ~edges["possibly_confounded"], "any, marked": edges["possibly_confounded"]}
    rows = [["probability", "delayed: mean", "true", "links", "lag 0: mean", "true", "links"]]
    for name, is_member in groups.items():
        rows.append([name])
        for part in (edges[is_member & (edges["lag"] > 0)], edges[is_member & (edges["lag"] == 0)]):
            rows[-1] += [f"{part['score'].mean():.2f}", f"{part['is_true'].mean():.2f}", f"{len(part):,}"]
    return grid(rows)


def on_recordings(method: str, suite: str, only: str, figure: Callable[[pd.DataFrame], float]) -> float:
    """The mean of a `figure` of the links found. Each family of recordings counts once."""
    by_family = defaultdict(list)
    for data in load_suite(suite).data_sets([only]):
        for series, truth in map(data.sample, range(data.size)):
            with suppress(DataError):
                by_family[data.family].append(figure(judged(toolkit.run(method, series), truth)))
    return pd.Series([pd.Series(values, dtype=float).mean() for values in by_family.values()]).mean()


def main(method: str = "auto", samples: str = "60", seed: str = "5") -> None:
    print(
        reliability(pd.concat(simulated_links(method, int(samples), int(seed)), ignore_index=True)),
        flush=True,
    )
    false = on_recordings(
        method, "measured_networks", "pairs", lambda edges: not edges["possibly_confounded"].all()
    )
    marked = on_recordings(
        method, "measured", "first 5000", lambda edges: edges["possibly_confounded"][edges["is_true"]].mean()
    )
    print(f"Shared-driver pairs with an unmarked arrow: {false:.2f}")
    print(f"True links found that are unmarked: {1 - marked:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
