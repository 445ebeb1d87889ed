"""The user's own series, with its true links."""

import os
from pathlib import Path
from typing import Any

from causaltoolkit.bench import metrics
from causaltoolkit.bench.data_sets import DataSet
from causaltoolkit.bench.suite import ScoreTable, Suite, by_metric
from causaltoolkit.bench.truth import read_truth
from causaltoolkit.data.reading.load import load
from causaltoolkit.discovery.blocks import Blocks
from causaltoolkit.options import DataOptions, Options

MEASURES = {
    **metrics.WHOLE_GRAPH,
    **metrics.LABEL_F1,
    "true links found": metrics.found,
    "false links": metrics.false_links,
    "absent pairs reported": metrics.false_rate,
    "reverse links": metrics.reverse_rate,
    "forced direction": metrics.forced_accuracy,
}


def build(data: Any, truth: Any, reading: DataOptions) -> Suite:
    series = load(data, reading)
    known = read_truth(truth, Blocks.of(series, Options()).names)  # a column of categories is one variable
    name = ", ".join(source.name for source in series.sources) or "your series"
    truth_files = [Path(truth).expanduser()] if isinstance(truth, str | os.PathLike) else []
    title = " against ".join([name, *(file.name for file in truth_files)])
    columns = by_metric(MEASURES, DataSet(name, lambda *_: (series, known)))
    return Suite("own", [ScoreTable("own", title, columns)], (*series.sources, *truth_files))
