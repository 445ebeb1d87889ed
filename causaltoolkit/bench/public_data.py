"""Readers for the public data sets. Each returns a series and its ``[cause, effect]`` truth."""

import warnings

import numpy as np
import pandas as pd

from causaltoolkit.bench.downloads import public_file
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.learning.labelled import truth_matrix

NETSIM = [number for number in range(1, 29) if number != 21]  # 21 is published as a copy of 1
DREAM3 = ("ecoli1", "ecoli2", "yeast1", "yeast2", "yeast3")
RIVER_FILES = {gauge: f"rivers/data_{gauge.lower()}.csv" for gauge in ("Kempten", "Dillingen", "Lenggries")}
YEAST_FILE = "yeast/yeastCC.rda"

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


def netsim_files(number: int) -> tuple[str, str]:
    return f"netsim/timeseries{number}.csv", f"netsim/sim{number}_gt_processed.csv"


def netsim(number: int) -> tuple[TimeSeries, np.ndarray]:
    """One of the simulated fMRI recordings (Smith et al. 2011, as extracted by Nauta et al. 2019)."""
    recording, network = map(public_file, netsim_files(number))
    series = TimeSeries.from_array(pd.read_csv(recording).to_numpy())
    # Their publisher reads these rows as cause first, but skewness and Granger tests both say effect first.
    links = pd.read_csv(network, names=["effect", "cause", "lag"])
    return series, truth_matrix(np.take(series.names, links[["cause", "effect"]]), series.names)


def dream3_files(name: str) -> tuple[str, str]:
    return f"dream3/{name}.tsv", f"dream3/{name}_gt.txt"


def dream3(name: str) -> tuple[TimeSeries, np.ndarray]:
    """A simulated network of 100 genes in 46 runs of 21 steps (Marbach et al. 2009, Prill et al. 2010)."""
    recording, network = map(public_file, dream3_files(name))
    genes = pd.read_csv(recording, sep="\t", index_col="Time")
    series = TimeSeries.from_array(genes.to_numpy().reshape(46, 21, -1), list(genes.columns))
    pairs = pd.read_csv(network, sep="\t", names=["cause", "effect", "linked"])
    return series, truth_matrix(pairs.loc[pairs["linked"] == 1, ["cause", "effect"]].to_numpy(), series.names)


def rivers() -> tuple[TimeSeries, np.ndarray]:
    """Daily mean discharge at three gauges, 2017-2019 (Bayerisches Landesamt für Umwelt).

    Only Kempten lies upstream of another, Dillingen. The weather drives all three.
    """
    means = pd.DataFrame(
        {
            gauge: pd.read_csv(public_file(name), sep=";", decimal=",", skiprows=10, index_col=0)[
                "Mittelwert"
            ]
            for gauge, name in RIVER_FILES.items()
        }
    )
    series = TimeSeries.from_array(means.to_numpy(), list(means.columns))
    return series, truth_matrix([("Kempten", "Dillingen")], series.names)


def yeast(joined: bool) -> tuple[TimeSeries, np.ndarray]:
    """Cell-cycle genes in four time courses (Spellman et al. 1998, from S. Dudoit's yeastCC).

    `joined` gives the paper's protocol, the 57 complete rows end to end. Otherwise each course is a run
    and keeps its gaps.
    """
    values = _yeast_arrays().loc[list(YEAST_GENES.values())].to_numpy().T[4:]  # the first four are no course
    names = tuple(YEAST_GENES)
    if joined:
        series = TimeSeries.from_array(values[~np.isnan(values).any(axis=1)], names)
    else:
        lengths = list(YEAST_COURSES.values())
        runs = np.repeat(np.arange(len(lengths)), lengths)
        series = TimeSeries(values, names, runs, np.concatenate([np.arange(length) for length in lengths]))
    links = [(cause, effect) for cause, effects in YEAST_EFFECTS.items() for effect in effects.split()]
    return series, truth_matrix(links, names)


def _yeast_arrays() -> pd.DataFrame:
    import rdata

    # rdata cannot convert the whole ExpressionSet, so go straight to its matrix; the hash fixes the layout.
    expression_set = rdata.parser.parse_file(public_file(YEAST_FILE)).object.value[0]
    matrix = expression_set.attributes.value[1].value[0].value.frame.value[0]
    with warnings.catch_warnings(action="ignore"):  # the file does not state that its names are ASCII
        return rdata.conversion.convert(matrix).to_pandas()
