"""Size and power: unlinked series of each awkward kind, and beside them links that are there."""

from functools import partial

import numpy as np
from numpy.random import Generator

from causaltoolkit.bench import metrics, systems
from causaltoolkit.bench.data_sets import DataSet, Sample, simulated
from causaltoolkit.bench.suite import ScoreTable, across, by_metric
from causaltoolkit.learning.simulators import nuisance

LENGTHS = (60, 200, 1000)
NO_LINK, ONE_WAY = systems.pair_truth("none"), systems.pair_truth("->")


def tables() -> list[ScoreTable]:
    return [*map(_unlinked_table, LENGTHS), *_planted_tables(), _many_unlinked_table(), _hard_links_table()]


def _unlinked_table(length: int) -> ScoreTable:
    def unlinked(kind: str) -> DataSet:
        name = f"unlinked, T={length}, {kind}"
        return simulated(name, lambda rng: (nuisance.unlinked(kind, length, rng), NO_LINK), size=500)

    columns = across(metrics.any_false_link, {kind: unlinked(kind) for kind in nuisance.KINDS})
    return ScoreTable(f"unlinked_{length}", f"Unlinked pairs, T={length}: share with a link", columns)


def _planted_tables() -> list[ScoreTable]:
    def draw(kind: str, rng: Generator) -> Sample:
        values = systems.lagged_pair(200, rng)
        return values if kind == "clean" else nuisance.overlay(kind, values, rng), ONE_WAY

    kinds = ["clean", *(kind for kind in nuisance.KINDS if kind != "white_noise")]
    planted = {kind: simulated(f"planted, T=200, {kind}", partial(draw, kind), size=300) for kind in kinds}
    found, reverse = across(metrics.found, planted), across(metrics.reverse_rate, planted)
    return [
        ScoreTable("power", "A planted link, T=200, with each kind laid over it: share found", found),
        ScoreTable("reverse", "The same pairs: share with a false reverse link", reverse),
    ]


def _many_unlinked_table() -> ScoreTable:
    def draw(rng: Generator) -> Sample:
        return systems.independent(250, 20, rng), np.zeros((20, 20), dtype=bool)

    measures = {"share with any link": metrics.any_false_link, "links in a sample": metrics.false_links}
    columns = by_metric(measures, simulated("20 variables, T=250", draw, size=100, batch=2))
    return ScoreTable("many_unlinked", "20 unlinked AR(1) variables, T=250", columns)


def _hard_links_table() -> ScoreTable:
    variance = simulated("variance link", lambda rng: (systems.variance_pair(500, rng), ONE_WAY), size=300)
    delay = simulated("long delay", lambda rng: (systems.lagged_pair(1000, rng, lag=25), ONE_WAY), size=150)
    tied = simulated("cointegrated", lambda rng: (systems.cointegrated_pair(200, rng), ONE_WAY), size=300)
    links = {
        "on the variance alone, T=500": variance,
        "delay of 25, T=1000": delay,
        "cointegrated, T=200": tied,
    }
    return ScoreTable("hard_links", "Links that are easily lost: share found", across(metrics.found, links))
