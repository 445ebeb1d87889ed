"""Measured data: the Tuebingen pairs, yeast genes and three river gauges."""

import warnings
from collections.abc import Iterable, Mapping
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from causaltoolkit.bench import metrics
from causaltoolkit.bench.data_sets import DataSet, Sample
from causaltoolkit.bench.downloads import public_data
from causaltoolkit.bench.suite import Column, ScoreTable, across, by_metric
from causaltoolkit.bench.systems import pair_truth
from causaltoolkit.data.examples import CATALOGUE, example
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.learning.labelled import truth_matrix

WINDOW, N_WINDOWS = 200, 30
SUMMARY = {
    "accuracy": metrics.accuracy,
    "forced": metrics.forced_accuracy,
    "reverse links": metrics.reverse_rate,
}
RIVER_FILES = {gauge: f"rivers/data_{gauge.lower()}.csv" for gauge in ("Kempten", "Dillingen", "Lenggries")}
YEAST_FILE = "yeast/yeastCC.rda"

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

# The paper does not list its 14 genes. These leave exactly its 57 complete time points.
YEAST_GENES = {
    "CLN1": "YMR199W", "CLN2": "YPL256C", "CLN3": "YAL040C", "CDC28": "YBR160W", "SWI4": "YER111C",
    "SWI6": "YLR182W", "MBP1": "YDL056W", "FUS3": "YBL016W", "FAR1": "YJL157C", "SIC1": "YLR079W",
    "CLB5": "YPR120C", "CLB6": "YGR109C", "CDC6": "YJL194W", "CDC20": "YGL116W",
}  # fmt: skip
# A model-labelled reading of KEGG pathway sce04111 (Kanehisa Laboratories, 2016), complexes split into genes.
YEAST_EFFECTS = {
    "FUS3": "FAR1",
    "FAR1": "CDC28 CLN1 CLN2",
    "CDC28": "SIC1 SWI6 CDC6",
    "CLN1": "SIC1 SWI6",
    "CLN2": "SIC1 SWI6",
    "CLN3": "SWI6",
    "SIC1": "CDC28 CLB5 CLB6",
    "SWI6": "CLN1 CLN2 CLB5 CLB6",
    "SWI4": "CLN1 CLN2",
    "MBP1": "CLB5 CLB6",
    "CDC20": "CLB5 CLB6",
    "CLB5": "CDC6",
    "CLB6": "CDC6",
}
YEAST_COURSES = {"alpha": 18, "cdc15": 24, "cdc28": 17, "elu": 14}


def tables() -> list[ScoreTable]:
    return [*_pair_tables(), *_yeast_tables(), _river_table()]


def _pair_tables() -> list[ScoreTable]:
    five = [name for name, pair in CATALOGUE.items() if pair.in_paper]
    further = [name for name in CATALOGUE if name not in five]
    in_order = [name for name, pair in CATALOGUE.items() if pair.in_time_order]
    paper, cut = "The paper's five pairs", f"in windows of {WINDOW}"
    whole, windows = _each("whole", five), _each("windows", five)
    ordered, f1 = _means(SUMMARY, in_order), _means(metrics.LABEL_F1, list(CATALOGUE), pooled=True)
    return [
        ScoreTable("five_whole", f"{paper}, whole: accuracy", whole, _with_means(PAPER_WHOLE, five)),
        ScoreTable("five_windows", f"{paper} {cut}: accuracy", windows, _with_means(PAPER_WINDOWS, five)),
        ScoreTable("five_summary", f"{paper}: means, also with a direction forced", _means(SUMMARY, five)),
        ScoreTable("further_whole", "Further Tuebingen pairs, whole: accuracy", _each("whole", further)),
        ScoreTable("further_windows", f"Further Tuebingen pairs {cut}: accuracy", _each("windows", further)),
        ScoreTable("ordered_summary", f"All {len(in_order)} pairs in time order: means", ordered),
        ScoreTable("pairs_f1", f"All {len(CATALOGUE)} shipped pairs, pooled: macro-F1 and micro-F1", f1),
    ]


def _each(part: str, names: list[str]) -> list[Column]:
    """The accuracy on each of the pairs, and its mean."""
    return across(metrics.accuracy, {name: _pair(name, part) for name in names}, mean=True)


def _means(measures: Mapping[str, metrics.Metric], names: list[str], pooled: bool = False) -> list[Column]:
    """Each measure over all of the pairs, whole and then in windows."""
    return [
        Column(f"{part}: {heading}", [metric], [_pair(name, part) for name in names], pooled)
        for part in ("whole", "windows")
        for heading, metric in measures.items()
    ]


def _published(figures: dict, headings: Iterable[str]) -> dict[str, dict[str, float]]:
    return {f"paper: {method}": dict(zip(headings, row, strict=True)) for method, row in figures.items()}


def _with_means(figures: dict, names: list[str]) -> dict[str, dict[str, float]]:
    with_means = {method: (*row, sum(row) / len(row)) for method, row in figures.items()}
    return _published(with_means, [*names, "mean"])


@cache
def _values(name: str) -> np.ndarray:
    return example(name).to_numpy()


def _pair(name: str, part: str) -> DataSet:
    """The pair "whole", or in evenly spaced "windows". Each comes in both column orders."""
    n_rows = len(_values(name))
    length = n_rows if part == "whole" else min(WINDOW, n_rows)
    starts = np.unique(np.linspace(0, n_rows - length, N_WINDOWS).round().astype(int))

    def make(rng: np.random.Generator, number: int) -> Sample:
        start = starts[number // 2]
        window = _values(name)[start : start + length]
        return (window[:, ::-1], pair_truth("<-")) if number % 2 else (window, pair_truth("->"))

    return DataSet(f"{name}, {part}", make, size=2 * len(starts), batch=1 if part == "whole" else 20)


def _yeast_tables() -> list[ScoreTable]:
    measures = {**metrics.LABEL_F1, "AUROC": metrics.auroc}
    joined = by_metric(measures, public_data("yeast, joined", partial(_yeast, joined=True), YEAST_FILE))
    runs = by_metric(measures, public_data("yeast, runs", partial(_yeast, joined=False), YEAST_FILE))
    published = _published(PAPER_YEAST, metrics.LABEL_F1)
    return [
        ScoreTable("yeast_joined", "Yeast: the paper's 57 rows, end to end", joined, published),
        ScoreTable("yeast_runs", "Yeast: four courses as separate runs, with gaps", runs),
    ]


def _yeast(path: Path, joined: bool) -> Sample:
    """Cell-cycle genes in four time courses (Spellman et al. 1998, from S. Dudoit's yeastCC).

    `joined` gives the paper's protocol, the 57 complete rows end to end. Otherwise each course is a run
    and keeps its gaps.
    """
    values = _yeast_arrays(path).loc[list(YEAST_GENES.values())].to_numpy().T[4:]  # four precede the courses
    names = tuple(YEAST_GENES)
    if joined:
        series = TimeSeries.from_array(values[~np.isnan(values).any(axis=1)], names)
    else:
        lengths = list(YEAST_COURSES.values())
        runs = np.repeat(np.arange(len(lengths)), lengths)
        series = TimeSeries(values, names, runs, np.concatenate([np.arange(length) for length in lengths]))
    links = [(cause, effect) for cause, effects in YEAST_EFFECTS.items() for effect in effects.split()]
    return series, truth_matrix(links, names)


def _yeast_arrays(path: Path) -> pd.DataFrame:
    import rdata

    # rdata cannot convert the whole ExpressionSet, so go straight to its matrix; the hash fixes the layout.
    expression_set = rdata.parser.parse_file(path).object.value[0]
    matrix = expression_set.attributes.value[1].value[0].value.frame.value[0]
    with warnings.catch_warnings(action="ignore"):  # the file does not state that its names are ASCII
        return rdata.conversion.convert(matrix).to_pandas()


def _river_table() -> ScoreTable:
    measures = {
        "true link found": metrics.found,
        "false links (of 5)": metrics.false_links,
        "AUROC": metrics.auroc,
    }
    columns = by_metric(measures, public_data("rivers", _rivers, *RIVER_FILES.values()))
    return ScoreTable("rivers", "Three river gauges, one link: Kempten → Dillingen", columns)


def _rivers(*paths: Path) -> Sample:
    """Daily mean discharge at three gauges, 2017-2019 (Bayerisches Landesamt für Umwelt).

    Only Kempten lies upstream of another, Dillingen. The weather drives all three.
    """
    tables = [pd.read_csv(path, sep=";", decimal=",", skiprows=10, index_col=0) for path in paths]
    series = TimeSeries.from_array(pd.concat(tables, axis=1)["Mittelwert"].to_numpy(), list(RIVER_FILES))
    return series, truth_matrix([("Kempten", "Dillingen")], series.names)
