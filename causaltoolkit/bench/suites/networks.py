"""Simulated networks from other fields: fMRI, gene regulation and a toy atmosphere."""

from pathlib import Path

import numpy as np
import pandas as pd

from causaltoolkit.bench import metrics, systems
from causaltoolkit.bench.data_sets import DataSet, Sample, simulated
from causaltoolkit.bench.downloads import public_data
from causaltoolkit.bench.suite import ScoreTable, across, by_metric
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.learning.labelled import truth_matrix

NETSIM = [number for number in range(1, 29) if number != 21]  # 21 is published as a copy of 1
DREAM3 = ("ecoli1", "ecoli2", "yeast1", "yeast2", "yeast3")
NAVAR = (0.715, 0.682, 0.695, 0.599, 0.597, 0.658)  # Bussmann et al. (2021): each of DREAM3, and the mean
MEASURES = {**metrics.WHOLE_GRAPH, **metrics.LABEL_F1, "reverse links": metrics.reverse_rate}


def tables() -> list[ScoreTable]:
    lorenz = by_metric(MEASURES, simulated("Lorenz-96", systems.lorenz96, size=9, batch=1))
    netsim = by_metric(MEASURES, *map(_netsim, NETSIM))
    genes = {name: _dream3(name) for name in DREAM3}
    dream3 = by_metric(MEASURES, *genes.values())
    published = {"published: NAVAR-LSTM": dict(zip([*DREAM3, "mean"], NAVAR, strict=True))}
    return [
        ScoreTable("lorenz96", "Lorenz-96: F=40, 10 variables, 500 rows at step 0.1, noise 0.1", lorenz),
        ScoreTable("netsim", f"NetSim: mean of {len(NETSIM)} recordings", netsim),
        ScoreTable("dream3", "DREAM3: mean of 5 networks of 100 genes", dream3),
        ScoreTable("dream3_auroc", "DREAM3: AUROC", across(metrics.auroc, genes, mean=True), published),
    ]


def _netsim(number: int) -> DataSet:
    files = f"netsim/timeseries{number}.csv", f"netsim/sim{number}_gt_processed.csv"
    return public_data(f"NetSim, {number}", _read_netsim, *files)


def _dream3(name: str) -> DataSet:
    return public_data(f"DREAM3, {name}", _read_dream3, f"dream3/{name}.tsv", f"dream3/{name}_gt.txt")


def _read_netsim(recording: Path, network: Path) -> Sample:
    """One of the simulated fMRI recordings (Smith et al. 2011, as extracted by Nauta et al. 2019)."""
    series = TimeSeries.from_array(pd.read_csv(recording).to_numpy())
    # Their publisher reads these rows as cause first, but skewness and Granger tests both say effect first.
    links = pd.read_csv(network, names=["effect", "cause", "lag"])
    return series, truth_matrix(np.take(series.names, links[["cause", "effect"]]), series.names)


def _read_dream3(recording: Path, network: Path) -> Sample:
    """A simulated network of 100 genes in 46 runs of 21 steps (Marbach et al. 2009, Prill et al. 2010)."""
    genes = pd.read_csv(recording, sep="\t", index_col="Time")
    series = TimeSeries.from_array(genes.to_numpy().reshape(46, 21, -1), list(genes.columns))
    pairs = pd.read_csv(network, sep="\t", names=["cause", "effect", "linked"])
    return series, truth_matrix(pairs.loc[pairs["linked"] == 1, ["cause", "effect"]].to_numpy(), series.names)
