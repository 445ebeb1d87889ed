"""Families of simulated systems that no model is trained on."""

from causaltoolkit.bench import metrics
from causaltoolkit.bench.data_sets import DataSet, simulated
from causaltoolkit.bench.held_out import FAMILIES
from causaltoolkit.bench.suite import Column, Suite, Table, across


def build() -> Suite:
    families = {name: _family(name) for name in FAMILIES}
    everything = list(families.values())
    overall = [
        Column("AUROC", metrics.auroc, everything),
        Column("link F1", metrics.link_f1, everything),
        Column("true links found", metrics.found, everything),
        Column("false links in a sample", metrics.false_links, everything),
        Column(
            "calibration error", metrics.calibration_error, everything, pooled=True, needs_probabilities=True
        ),
    ]
    tables = [
        Table("overall", f"Held-out systems: mean of {len(families)} families", overall),
        Table("auroc", "Held-out systems: AUROC", across(metrics.auroc, families)),
        Table("f1", "Held-out systems: link F1", across(metrics.link_f1, families)),
    ]
    return Suite("held_out", tables)


def _family(name: str) -> DataSet:
    return simulated(name, lambda rng, _: FAMILIES[name](rng), size=30, batch=3)
