"""The user's own series, with a file of its true links."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from causaltoolkit.bench import metrics
from causaltoolkit.bench.data_sets import recorded
from causaltoolkit.bench.suite import Suite, Table, measured
from causaltoolkit.data.load import load
from causaltoolkit.errors import DataError
from causaltoolkit.learning.labelled import read_columns, truth_matrix
from causaltoolkit.options import DataOptions

LAYOUT = "It needs a header line `cause,effect`, and then the names of two variables on each line."


def build(files: Sequence[Path], truth_file: Path, reading: Mapping[str, Any]) -> Suite:
    series = load(files[0] if len(files) == 1 else list(files), DataOptions(**reading))
    truth = read_truth(truth_file, series.names)
    name = ", ".join(file.name for file in files)
    measures = {
        "AUROC": metrics.auroc,
        "link F1": metrics.link_f1,
        "macro-F1": metrics.macro_f1,
        "micro-F1": metrics.micro_f1,
        "true links found": metrics.found,
        "false links": metrics.false_links,
        "reverse links": metrics.reverse_rate,
        "forced direction": metrics.forced_accuracy,
    }
    columns = measured(measures, [recorded(name, lambda: (series, truth))])
    return Suite("own", [Table("own", f"{name} against {truth_file.name}", columns)], (*files, truth_file))


def read_truth(path: Path, names: Sequence[str]) -> np.ndarray:
    """The ``[cause, effect]`` matrix of a list of links. Other columns, and self-links, are ignored."""
    links = read_columns(path, ["cause", "effect"], "truth file", LAYOUT)
    try:
        return truth_matrix(links, names)
    except DataError as error:
        raise DataError(f"In the truth file {path}: {error}") from error
