"""The user's own series, with its true links."""

import os
from pathlib import Path
from typing import Any

from causaltoolkit.bench import metrics
from causaltoolkit.bench.data_sets import recorded
from causaltoolkit.bench.suite import Suite, Table, by_metric
from causaltoolkit.bench.truth import read_truth
from causaltoolkit.data.reading.load import load
from causaltoolkit.discovery.blocks import Blocks
from causaltoolkit.options import DataOptions, Options

MEASURES = {
    "AUROC": metrics.auroc,
    "link F1": metrics.link_f1,
    "macro-F1": metrics.macro_f1,
    "micro-F1": metrics.micro_f1,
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
    columns = by_metric(MEASURES, [recorded(name, lambda: (series, known))])
    return Suite("own", [Table("own", title, columns)], (*series.sources, *truth_files))
