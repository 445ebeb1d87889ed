"""Unlinked series of each awkward kind, and beside them the power to find a link that is there."""

import numpy as np

from causaltoolkit.bench import metrics, systems
from causaltoolkit.bench.data_sets import DataSet, simulated
from causaltoolkit.bench.suite import Column, Suite, Table, across
from causaltoolkit.learning.simulators import nuisance

LENGTHS = (60, 200, 1000)
NO_LINK, ONE_WAY = systems.pair_truth("none"), systems.pair_truth("->")


def build() -> Suite:
    tables = [
        Table(
            f"unlinked_{length}",
            f"Unlinked pairs, T={length}: share with a link",
            across(metrics.any_false_link, {kind: _unlinked(kind, length) for kind in nuisance.KINDS}),
        )
        for length in LENGTHS
    ]
    overlays = ["clean", *(kind for kind in nuisance.KINDS if kind != "white_noise")]
    planted = {kind: _planted(kind) for kind in overlays}
    tables += [
        Table(
            "power",
            "A planted link, T=200, with each kind laid over it: share found",
            across(metrics.found, planted),
        ),
        Table(
            "reverse",
            "The same pairs: share with a false reverse link",
            across(metrics.reverse_rate, planted),
        ),
        _many_unlinked(),
        _hard_links(),
    ]
    return Suite("false_links", tables)


def _unlinked(kind: str, length: int) -> DataSet:
    return simulated(
        f"unlinked, T={length}, {kind}",
        lambda rng, _: (nuisance.unlinked(kind, length, rng), NO_LINK),
        size=500,
    )


def _planted(kind: str) -> DataSet:
    def simulate(rng: np.random.Generator, _: int) -> tuple[np.ndarray, np.ndarray]:
        values = systems.lagged_pair(200, rng)
        return values if kind == "clean" else nuisance.overlay(kind, values, rng), ONE_WAY

    return simulated(f"planted, T=200, {kind}", simulate, size=300)


def _many_unlinked() -> Table:
    empty = np.zeros((20, 20), dtype=bool)
    data = simulated(
        "20 variables, T=250", lambda rng, _: (systems.independent(250, 20, rng), empty), size=100, batch=2
    )
    columns = [
        Column("share with any link", metrics.any_false_link, [data]),
        Column("links in a sample", metrics.false_links, [data]),
    ]
    return Table("many_unlinked", "20 unlinked AR(1) variables, T=250", columns)


def _hard_links() -> Table:
    variance = simulated("variance link", lambda rng, _: (systems.variance_pair(500, rng), ONE_WAY), size=300)
    delay = simulated(
        "long delay", lambda rng, _: (systems.lagged_pair(1000, rng, lag=25), ONE_WAY), size=150
    )
    tied = simulated("cointegrated", lambda rng, _: (systems.cointegrated_pair(200, rng), ONE_WAY), size=300)
    links = {
        "on the variance alone, T=500": variance,
        "delay of 25, T=1000": delay,
        "cointegrated, T=200": tied,
    }
    return Table("hard_links", "Links that are easily lost: share found", across(metrics.found, links))
