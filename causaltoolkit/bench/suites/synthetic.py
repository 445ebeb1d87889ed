"""The paper's simulated pairs at several lengths, and three variables as a chain or with a common cause."""

from collections.abc import Callable

import numpy as np

from causaltoolkit.bench import metrics, systems
from causaltoolkit.bench.data_sets import DataSet, simulated
from causaltoolkit.bench.suite import Suite, Table, across, by_metric

LENGTHS = (20, 42, 70, 100, 250)
SYSTEMS = {"linear": systems.linear_test_pair, "nonlinear": systems.nonlinear_test_pair}
# The paper's Figure 2 is a plot. Its text gives these two values alone.
PUBLISHED = {"nonlinear": {"paper: SIGC": {"T=250": 0.966}, "paper: MMD test": {"T=250": 0.810}}}


def build() -> Suite:
    tables = []
    for kind, system in SYSTEMS.items():
        pairs = {f"T={length}": _pairs(kind, system, length) for length in LENGTHS}
        title = f"The paper's {kind} test"
        tables += [
            Table(
                kind,
                f"{title}: three-way accuracy, which is also micro-F1",
                across(metrics.accuracy, pairs),
                PUBLISHED.get(kind, {}),
            ),
            Table(f"{kind}_macro_f1", f"{title}: macro-F1", across(metrics.macro_f1, pairs)),
            Table(
                f"{kind}_reverse",
                f"{title}: share of linked pairs with a false reverse link",
                across(metrics.reverse_rate, pairs),
            ),
        ]
    return Suite("synthetic", tables + [_triple_table(shape) for shape in systems.TRIPLES])


def _pairs(kind: str, system: Callable[[int, str, np.random.Generator], np.ndarray], length: int) -> DataSet:
    def simulate(rng: np.random.Generator, number: int) -> tuple[np.ndarray, np.ndarray]:
        label = systems.LABELS[number % 3]
        return system(length, label, rng), systems.pair_truth(label)

    return simulated(f"{kind} pairs, T={length}", simulate, size=900)


def _triple_table(shape: str) -> Table:
    triples = simulated(
        f"{shape}, T=250", lambda rng, number: systems.triple(250, shape, number % 2 == 0, rng), size=300
    )
    measures = {
        "true links found": metrics.found,
        "false links in a sample": metrics.false_links,
        "macro-F1": metrics.macro_f1,
        "micro-F1": metrics.micro_f1,
        "AUROC": metrics.auroc,
    }
    return Table(
        shape.replace(" ", "_"),
        f"Three variables, {shape}, T=250; half linear, half nonlinear",
        by_metric(measures, [triples]),
    )
