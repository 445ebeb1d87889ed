"""The paper's simulated pairs at several lengths, and three variables as a chain or with a common cause."""

from numpy.random import Generator

from causaltoolkit.bench import metrics, systems
from causaltoolkit.bench.data_sets import DataSet, Sample
from causaltoolkit.bench.suite import ScoreTable, across, by_metric

LENGTHS = (20, 42, 70, 100, 250)
SYSTEMS = {"linear": systems.linear_test_pair, "nonlinear": systems.nonlinear_test_pair}
# The paper's Figure 2 is a plot. Its text gives these two values alone.
PUBLISHED = {"nonlinear": {"paper: SIGC": {"T=250": 0.966}, "paper: MMD test": {"T=250": 0.810}}}
# By the ending of the table's key.
PAIR_METRICS = {
    "": ("three-way accuracy, which is also micro-F1", metrics.accuracy),
    "_macro_f1": ("macro-F1", metrics.macro_f1),
    "_reverse": ("share of linked pairs with a false reverse link", metrics.reverse_rate),
}


def tables() -> list[ScoreTable]:
    shown = []
    for kind in SYSTEMS:
        pairs = {f"T={length}": _pairs(kind, length) for length in LENGTHS}
        for ending, (meaning, metric) in PAIR_METRICS.items():
            key, title = kind + ending, f"The paper's {kind} test: {meaning}"
            shown.append(ScoreTable(key, title, across(metric, pairs), PUBLISHED.get(key, {})))
    return shown + [_triple_table(shape) for shape in systems.TRIPLES]


def _pairs(kind: str, length: int) -> DataSet:
    def make(rng: Generator, number: int) -> Sample:
        label = systems.LABELS[number % 3]
        return SYSTEMS[kind](length, label, rng), systems.pair_truth(label)

    return DataSet(f"{kind} pairs, T={length}", make, size=900, batch=30, is_simulated=True)


def _triple_table(shape: str) -> ScoreTable:
    def make(rng: Generator, number: int) -> Sample:
        return systems.triple(250, shape, number % 2 == 0, rng)

    triples = DataSet(f"{shape}, T=250", make, size=300, batch=30, is_simulated=True)
    columns = by_metric({**metrics.FOUND_AND_FALSE, **metrics.LABEL_F1, "AUROC": metrics.auroc}, triples)
    title = f"Three variables, {shape}, T=250; half linear, half nonlinear"
    return ScoreTable(shape.replace(" ", "_"), title, columns)
