"""Measured data: the Tuebingen pairs, yeast genes and three river gauges."""

from collections.abc import Mapping
from functools import cache, partial

import numpy as np

from causaltoolkit.bench import metrics, public_data
from causaltoolkit.bench.data_sets import DataSet, Sample, recorded
from causaltoolkit.bench.suite import Column, Suite, Table, across, by_metric
from causaltoolkit.bench.systems import pair_truth
from causaltoolkit.data.examples import CATALOGUE, example
from causaltoolkit.data.series import TimeSeries

WINDOW, N_WINDOWS = 200, 30

# The paper's Table 1, for temperature, radiation, internet, sun_spots and river_runoff.
PAPER_WHOLE = {
    "SIGC": (1, 1, 1, 1, 1),
    "GC-VAR": (0, 1, 1, 0, 1),
    "GC-GAM": (1, 1, 0, 0, 1),
    "GC-KER": (1, 1, 0, 0, 0),
    "TE": (0, 1, 1, 1, 1),
}
PAPER_WINDOWS = {
    "SIGC": (0.961, 0.987, 1.0, 1.0, 0.958),
    "RCC": (0.432, 0.515, 0.478, 0.435, 0.399),
    "GC-VAR": (0.950, 0.156, 0.157, 0.908, 0.684),
    "GC-GAM": (0.848, 0.0, 0.387, 0.704, 0.406),
    "GC-KER": (0.234, 0.782, 0.261, 0.076, 0.155),
    "TE": (0.492, 0.394, 0.498, 0.522, 0.485),
}
# The paper's Table 2: macro-F1 and micro-F1.
PAPER_YEAST = {
    "SIGC-tri": (0.483, 0.637),
    "SIGC": (0.431, 0.578),
    "RCC": (0.407, 0.567),
    "GC-VAR": (0.457, 0.567),
    "GC-GAM": (0.437, 0.513),
    "GC-KER": (0.351, 0.436),
    "TE": (0.430, 0.449),
}


def build() -> Suite:
    return Suite("real_world", [*_pair_tables(), *_yeast_tables(), _river_table()])


def _pair_tables() -> list[Table]:
    five = [name for name, pair in CATALOGUE.items() if pair.in_paper]
    further = [name for name in CATALOGUE if name not in five]
    in_order = [name for name, pair in CATALOGUE.items() if pair.in_time_order]
    whole = {name: _pair(name, windowed=False) for name in CATALOGUE}
    windows = {name: _pair(name, windowed=True) for name in CATALOGUE}

    def each(data: Mapping[str, DataSet], names: list[str]) -> list[Column]:
        return across(metrics.accuracy, {name: data[name] for name in names}, mean="mean")

    def published(figures: Mapping[str, tuple[float, ...]]) -> dict[str, dict[str, float]]:
        return {
            f"paper: {method}": dict(zip(five, row, strict=True), mean=sum(row) / len(row))
            for method, row in figures.items()
        }

    def summary(names: list[str]) -> list[Column]:
        measures = {
            "accuracy": metrics.accuracy,
            "forced": metrics.forced_accuracy,
            "reverse links": metrics.reverse_rate,
        }
        return [
            Column(f"{part}: {heading}", metric, [data[name] for name in names])
            for part, data in (("whole", whole), ("windows", windows))
            for heading, metric in measures.items()
        ]

    f1 = [
        Column(f"{part}: {heading}", metric, list(data.values()), pooled=True)
        for part, data in (("whole", whole), ("windows", windows))
        for heading, metric in (("macro-F1", metrics.macro_f1), ("micro-F1", metrics.micro_f1))
    ]
    paper, cut = "The paper's five pairs", f"in windows of {WINDOW}"
    return [
        Table("five_whole", f"{paper}, whole: accuracy", each(whole, five), published(PAPER_WHOLE)),
        Table("five_windows", f"{paper} {cut}: accuracy", each(windows, five), published(PAPER_WINDOWS)),
        Table("five_summary", f"{paper}: means, also with a direction forced", summary(five)),
        Table("further_whole", "Further Tuebingen pairs, whole: accuracy", each(whole, further)),
        Table("further_windows", f"Further Tuebingen pairs {cut}: accuracy", each(windows, further)),
        Table("ordered_summary", f"All {len(in_order)} pairs in time order: means", summary(in_order)),
        Table("pairs_f1", f"All {len(CATALOGUE)} shipped pairs, pooled: macro-F1 and micro-F1", f1),
    ]


@cache
def _values(name: str) -> np.ndarray:
    return example(name).to_numpy()


def _pair(name: str, windowed: bool) -> DataSet:
    """The pair, whole or in evenly spaced windows. Each comes in both column orders."""
    n_rows = len(_values(name))
    length = min(WINDOW, n_rows) if windowed else n_rows
    starts = np.unique(np.linspace(0, n_rows - length, N_WINDOWS).round().astype(int))

    def make(rng: np.random.Generator, number: int) -> Sample:
        start, swapped = starts[number // 2], number % 2 == 1
        values = _values(name)[start : start + length]
        series = TimeSeries.from_array(values[:, ::-1] if swapped else values)
        return series, pair_truth("<-" if swapped else "->")

    part = "windows" if windowed else "whole"
    return DataSet(f"{name}, {part}", make, size=2 * len(starts), batch=20 if windowed else 1)


def _yeast_tables() -> list[Table]:
    def columns(name: str, joined: bool) -> list[Column]:
        data = recorded(name, partial(public_data.yeast, joined), (public_data.YEAST_FILE,))
        measures = {"macro-F1": metrics.macro_f1, "micro-F1": metrics.micro_f1, "AUROC": metrics.auroc}
        return by_metric(measures, [data])

    published = {
        f"paper: {method}": {"macro-F1": macro, "micro-F1": micro}
        for method, (macro, micro) in PAPER_YEAST.items()
    }
    return [
        Table(
            "yeast_joined",
            "Yeast: the paper's 57 rows, end to end",
            columns("yeast, joined", True),
            published,
        ),
        Table("yeast_runs", "Yeast: four courses as separate runs, with gaps", columns("yeast, runs", False)),
    ]


def _river_table() -> Table:
    rivers = recorded("rivers", public_data.rivers, tuple(public_data.RIVER_FILES.values()))
    measures = {
        "true link found": metrics.found,
        "false links (of 5)": metrics.false_links,
        "AUROC": metrics.auroc,
    }
    columns = by_metric(measures, [rivers])
    return Table("rivers", "Three river gauges, one link: Kempten → Dillingen", columns)
