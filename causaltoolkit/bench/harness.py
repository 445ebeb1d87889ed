"""One suite from start to finish: run what is missing, then score all that the folder holds."""

import os
import re
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from causaltoolkit import registry
from causaltoolkit.bench import downloads, suites
from causaltoolkit.bench.cells import load_cells
from causaltoolkit.bench.data_sets import DataSet, Sampling
from causaltoolkit.bench.entrants import BASELINE, Entrant, Presets, enter
from causaltoolkit.bench.plugin_files import register_from
from causaltoolkit.bench.results import Results, files
from causaltoolkit.bench.runner import run_cells
from causaltoolkit.bench.suite import Suite
from causaltoolkit.bench.suites import own
from causaltoolkit.errors import DataError, OptionError, unknown_name
from causaltoolkit.options import DataOptions, Options, split_options
from causaltoolkit.output import AnyPath, check_target
from causaltoolkit.ranges import Whole


def run(
    suite: str | None = None,
    methods: Any = None,
    *,
    data: Any = None,
    truth: Any = None,
    plugins: AnyPath | Sequence[AnyPath] = (),
    only: str | Sequence[str] = (),
    samples: int | None = None,
    seed: int = 0,
    seeds: int = 3,
    retrain: int = 0,
    out: AnyPath | None = None,
    fresh: bool = False,
    download: bool = False,
    n_jobs: int = 1,
    presets: Presets | None = None,
    **reading: Any,
) -> Results:
    """Score methods on series whose links are known.

    Parameters
    ----------
    suite
        ``"measured"``, ``"real_world"``, ``"synthetic"``, ``"false_links"``, ``"held_out"``,
        ``"structural"`` or ``"networks"``.
    methods
        Names, with options as in ``"gc_var:max_lag=3"``, or plugins as `causaltoolkit.register` takes them.
        The default is every registered method. An empty list only scores what `out` holds.
    data, truth
        In place of a suite: anything that `causaltoolkit.run` reads, and its links. They are a truth file, a
        list of ``(cause, effect)``, or a dict of such lists under ``"links"`` and ``"absent"``.
    plugins
        Files or modules whose methods are registered first.
    only
        Run only the data sets with one of these phrases in their name.
    samples, seed, seeds
        The number of simulated series in a cell, the first seed, and how many seeds share them.
    retrain
        Also score this many newly trained models of each learned method.
    out, fresh
        The folder that keeps answers and tables, and whether to run again what it holds. By default
        nothing is kept.
    download
        Fetch the public files that the suite lacks.
    n_jobs
        The number of workers; -1 for all cores.
    presets
        Default options, by the method's name.
    **reading
        The options for reading `data`.

    Returns
    -------
    Results
        It prints as the tables, and ``to_frame()`` has a row for each figure.

    Examples
    --------
    >>> results = run("false_links", ["gc_var"], only="cointegrated", samples=3)
    >>> results.to_frame().set_index("method")["value"].to_dict()
    {'gc_var': 1.0, 'always no causation': 0.0}
    """
    chosen, options = choose_suite(suite, data, truth, reading), Options(seed=seed, n_jobs=n_jobs)
    sampling, data_sets = Sampling(seed, seeds, samples), select(chosen, _listed(only))
    Whole(0)("retrain", retrain)
    for source in _listed(plugins):
        register_from(source)
    entrants = enter(registry.methods() if methods is None else _listed(methods), presets or {}, retrain)
    if download:
        downloads.download(name for data_set in data_sets for name in data_set.files)
    with TemporaryDirectory() if out is None else nullcontext(os.fspath(out)) as name:
        folder = Path(name).expanduser()
        if entrants:
            measure(chosen, entrants, data_sets, sampling, folder, options, fresh)
        results = collect(chosen, sampling, folder)
    if out is not None:
        results.save(folder)
        if chosen.name == "synthetic":
            from causaltoolkit.bench import figures  # Matplotlib is slow to load

            figures.draw_all(results, folder)
    return results


def choose_suite(name: str | None, data: Any, truth: Any, reading: dict[str, Any]) -> Suite:
    """The suite of this name, or one made of the user's data."""
    how_to_read, others = split_options(reading, {})
    if others != Options():
        raise OptionError("A method's options follow its name, as in 'gc_var:max_lag=3'.")
    if name and data is None and truth is None and how_to_read == DataOptions():
        return suites.get(name)
    if data is not None and truth is not None and not name:
        return own.build(data, truth, how_to_read)
    raise OptionError(f"Give either --suite ({', '.join(suites.NAMES)}), or --data and --truth.")


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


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
