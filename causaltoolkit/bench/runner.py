"""Runs the samples that a folder of cells still lacks."""

import platform
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np

from causaltoolkit.bench import metrics
from causaltoolkit.bench.cells import Answers, Cell, file_stem
from causaltoolkit.bench.data_sets import DataSet, Sampling
from causaltoolkit.bench.entrants import Entrant, with_model
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.discovery.blocks import Blocks
from causaltoolkit.discovery.detection import detect
from causaltoolkit.errors import DataError, ToolkitError
from causaltoolkit.hookspec import MethodInfo
from causaltoolkit.options import Options, split_options
from causaltoolkit.parallel import spread

LIBRARIES = ("causaltoolkit", "numpy", "scipy", "pandas", "scikit-learn", "statsmodels")


@dataclass(frozen=True)
class Job:
    """What every worker needs: the entrant and data set of each cell."""

    cells: Sequence[tuple[Entrant, DataSet]]
    sampling: Sampling


def run_cells(
    entrants: Sequence[Entrant],
    data_sets: Sequence[DataSet],
    sampling: Sampling,
    folder: Path,
    options: Options,
    fresh: bool = False,
) -> None:
    """Fill a cell in `folder` for each entrant and data set, saving after every batch.

    Saved answers are kept if the method and the data are unchanged, unless `fresh`.
    """
    data_prints = [data.fingerprint(sampling) for data in data_sets]
    cells: list[Cell] = []
    sources: list[tuple[Entrant, DataSet]] = []
    for entrant in entrants:
        method_print = entrant.fingerprint()
        settings = _settings(entrant, sampling)
        model = file_stem(entrant.label, entrant.replica, sampling.seed, method_print)
        ready = with_model(entrant, folder / "models" / f"{model}.npz", options)
        for data, data_print in zip(data_sets, data_prints, strict=True):
            n_seeds = data.n_seeds(sampling)
            cell = Cell(
                entrant.label, entrant.replica, data.name, method_print, data_print, n_seeds, settings
            )
            cells.append(cell if fresh else _resumed(cell, folder))
            sources.append((ready, data))

    batches = [
        (position, range(start, min(start + data.batch, data.n_samples(sampling))))
        for position, (_, data) in enumerate(sources)
        for start in range(len(cells[position].answers), data.n_samples(sampling), data.batch)
    ]
    finished = spread(_run_batch, Job(sources, sampling), batches, options, "Scoring")
    for answers, (position, _) in zip(finished, batches, strict=True):
        cells[position].answers.extend(answers)
        cells[position].save(folder)


@cache
def versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in LIBRARIES}}


def _settings(entrant: Entrant, sampling: Sampling) -> dict[str, object]:
    options = {**(entrant.training or {}), **entrant.options}
    return {
        "method": entrant.method.info.name if entrant.method else None,
        "summary": entrant.method.info.summary if entrant.method else "",
        "options": {name: repr(value) for name, value in options.items()},
        "seed": sampling.seed,
        "versions": versions(),
    }


def _resumed(cell: Cell, folder: Path) -> Cell:
    if not (folder / cell.file_name).exists():
        return cell
    saved = Cell.load(folder / cell.file_name)
    same_method = saved.method_fingerprint == cell.method_fingerprint
    return saved if same_method and saved.data_fingerprint == cell.data_fingerprint else cell


def _run_batch(job: Job, batch: tuple[int, range]) -> Answers:
    position, indices = batch
    entrant, data = job.cells[position]
    answers = Answers()
    for index in indices:
        answers.extend(_answer(entrant, data, index, job.sampling))
    return answers


def _answer(entrant: Entrant, data: DataSet, index: int, sampling: Sampling) -> Answers:
    series, truth = data.sample(index, sampling)
    no_links = metrics.answered(index, truth, np.zeros(truth.shape), np.zeros(truth.shape))
    if entrant.fault:
        return Answers(metrics.failed(index, truth), [0.0], [entrant.fault])
    if entrant.method is None:
        return Answers(no_links, [0.0])
    if limit := _limit_passed(entrant.method.info, series):
        return Answers(metrics.failed(index, truth), [0.0], [limit], n_skipped=1)

    seed = sampling.seed + index % data.n_seeds(sampling)
    info = entrant.method.info
    _, options = split_options({"seed": seed, **entrant.options}, info.options, info.ranges)
    start = time.process_time()
    try:
        found = detect(entrant.method, series, options)
    except Exception as error:  # whatever one method does, the others are still scored
        seconds = [time.process_time() - start]
        if isinstance(error, DataError) and data.refusal_finds_nothing:
            return Answers(no_links, seconds)
        reason = str(error) if isinstance(error, ToolkitError) else f"{type(error).__name__}: {error}"
        return Answers(metrics.failed(index, truth), seconds, [reason])
    seconds, blocks = [time.process_time() - start], Blocks.of(series, options)
    evidence = blocks.collapse_evidence(found.evidence)
    assert evidence.scores is not None
    pairs = metrics.answered(
        index, truth, blocks.collapse(found.links), evidence.scores, evidence.within_step
    )
    return Answers(pairs, seconds, is_classifier=evidence.is_classifier)


def _limit_passed(info: MethodInfo, series: TimeSeries) -> str:
    sizes = (("variables", series.n_variables, info.max_variables), ("rows", series.n_rows, info.max_rows))
    passed = (f"Past its limit of {most:,} {what}." for what, size, most in sizes if most and size > most)
    return next(passed, "")
