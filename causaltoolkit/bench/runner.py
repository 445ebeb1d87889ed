"""Runs the methods on the samples that a folder of cells still lacks."""

import platform
import time
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import numpy as np

from causaltoolkit.bench import downloads, metrics
from causaltoolkit.bench.cells import Answers, Cell, file_name
from causaltoolkit.bench.data_sets import DataSet
from causaltoolkit.bench.entrants import BASELINE, Entrant, with_model
from causaltoolkit.discovery.detection import detect
from causaltoolkit.errors import DataError, ToolkitError
from causaltoolkit.options import Options, split_options
from causaltoolkit.parallel import spread

LIBRARIES = ("causaltoolkit", "numpy", "scipy", "pandas", "scikit-learn", "statsmodels")


def run_cells(
    entrants: Sequence[Entrant], data_sets: Sequence[DataSet], folder: Path, options: Options, fresh: bool
) -> None:
    """Fill a cell in `folder` for each entrant and the baseline, on each data set whose files are at hand.

    Cells are saved after every batch. Saved answers are kept if the method and the data are unchanged, unless
    `fresh`.
    """
    at_hand = [(data, data.fingerprint()) for data in data_sets if not downloads.absent(data.files)]
    versions = {"python": platform.python_version(), **{name: version(name) for name in LIBRARIES}}
    cells: list[Cell] = []
    jobs, batches = [], []
    for entrant in [*entrants, Entrant(BASELINE)]:
        label, replica, method_hash = entrant.label, entrant.replica, entrant.fingerprint()
        settings = {**entrant.described(), "seed": options.seed, "versions": versions}
        model_path = folder / "models" / file_name(label, replica, options.seed, method_hash)
        trained = with_model(entrant, model_path, options)
        for data, data_hash in at_hand:
            cell = Cell(label, replica, data.name, method_hash, data_hash, len(data.seeds), settings)
            cell = cell if fresh else cell.resumed(folder)
            for start in range(len(cell.answers), data.size, data.batch):
                batches.append((len(cells), range(start, min(start + data.batch, data.size))))
            cells.append(cell)
            jobs.append((trained, data))

    finished = spread(_run_batch, jobs, batches, options, "Scoring")
    for answers, (position, _) in zip(finished, batches, strict=True):
        cells[position].answers.extend(answers)
        cells[position].save(folder)


def _run_batch(jobs: Sequence[tuple[Entrant, DataSet]], batch: tuple[int, range]) -> Answers:
    position, indices = batch
    answers = Answers()
    for index in indices:
        answers.extend(_answer(*jobs[position], index))
    return answers


def _answer(entrant: Entrant, data: DataSet, index: int) -> Answers:
    series, truth = data.sample(index)
    no_links = metrics.answered(index, truth, np.zeros(truth.shape), np.zeros(truth.shape))
    if entrant.fault:
        return Answers(metrics.failed(index, truth), [0.0], [entrant.fault])
    if entrant.method is None:
        return Answers(no_links, [0.0])
    info = entrant.method.info
    limits = (("variables", series.n_variables, info.max_variables), ("rows", series.n_rows, info.max_rows))
    for what, size, most in limits:
        if most and size > most:
            reason = f"Past its limit of {most:,} {what}."
            return Answers(metrics.failed(index, truth), [0.0], [reason], n_skipped=1)

    seed = data.seeds[index % len(data.seeds)]
    _, options = split_options({"seed": seed, **entrant.options}, info.options, info.ranges)
    start = time.process_time()
    try:
        links, _ = detect(entrant.method, series, options)
    except Exception as error:  # whatever one method does, the others are still scored
        seconds = [time.process_time() - start]
        if isinstance(error, DataError) and data.refusal_finds_nothing:
            return Answers(no_links, seconds)
        reason = str(error) if isinstance(error, ToolkitError) else f"{type(error).__name__}: {error}"
        return Answers(metrics.failed(index, truth), seconds, [reason])
    seconds = [time.process_time() - start]
    within_step = links.matrices.get("within_step")
    pairs = metrics.answered(index, truth, links["adjacency"], links["scores"], within_step)
    return Answers(pairs, seconds, is_classifier=links.is_classifier)
