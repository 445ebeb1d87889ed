"""One suite from start to finish: run what is missing, then score all that the folder holds."""

import re
from collections.abc import Sequence
from pathlib import Path

from causaltoolkit.bench import downloads
from causaltoolkit.bench.cells import load_cells
from causaltoolkit.bench.data_sets import DataSet, Sampling
from causaltoolkit.bench.entrants import BASELINE, Entrant
from causaltoolkit.bench.results import Results, files
from causaltoolkit.bench.runner import run_cells
from causaltoolkit.bench.suite import Suite
from causaltoolkit.errors import DataError, OptionError, unknown_name
from causaltoolkit.options import Options
from causaltoolkit.output import check_target


def select(suite: Suite, phrases: Sequence[str]) -> list[DataSet]:
    """The suite's data sets whose names contain one of the phrases as whole words; all if there is none."""
    data_sets, chosen = suite.data_sets, set()
    for phrase in phrases:
        pattern = re.compile(rf"(?<!\w){re.escape(phrase)}(?!\w)", re.IGNORECASE)
        if not (matches := {data.name for data in data_sets if pattern.search(data.name)}):
            raise OptionError(unknown_name("data set", phrase, (data.name for data in data_sets)))
        chosen |= matches
    return [data for data in data_sets if data.name in chosen or not phrases]


def make_folder(suite: Suite, out: Path) -> Path:
    """Create the folder of the suite's cells, and make sure now that the results can be written later."""
    folder = out / "cells" / suite.name
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise DataError(f"Cannot write to the folder {out}: {error.strerror}.") from error
    for path in files(suite, out):
        check_target(path, suite.inputs)
    return folder


def measure(
    suite: Suite,
    entrants: Sequence[Entrant],
    data_sets: Sequence[DataSet],
    sampling: Sampling,
    out: Path,
    options: Options,
    fresh: bool = False,
) -> None:
    """Run the entrants and the baseline on those of the data sets whose files are at hand."""
    labels = [(entrant.label, entrant.replica) for entrant in entrants]
    if repeated := [label for label, replica in labels if labels.count((label, replica)) > 1]:
        raise OptionError(f"The method {repeated[0]!r} is named twice.")
    at_hand = [data for data in data_sets if not downloads.absent(data.files)]
    run_cells([*entrants, Entrant(BASELINE)], at_hand, sampling, make_folder(suite, out), options, fresh)


def collect(suite: Suite, sampling: Sampling, out: Path) -> Results:
    """The results of every method that has been run into `out` on the very same data."""
    cells = load_cells(make_folder(suite, out))
    saved = {cell.data_set for cell in cells}
    missing = [data.name for data in suite.data_sets if downloads.absent(data.files)]
    current = {
        data.name: data.fingerprint(sampling)
        for data in suite.data_sets
        if data.name in saved and data.name not in missing
    }
    same_data = [cell for cell in cells if cell.data_fingerprint == current.get(cell.data_set)]
    not_run = dict.fromkeys(name.partition(",")[0] for name in missing)  # "NetSim, 7" belongs to NetSim
    return Results(suite, sampling, same_data, list(not_run))
