"""Measured recordings whose links are known, and unrelated pairs."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from causaltoolkit.bench import metrics
from causaltoolkit.bench.data_sets import DataSet, Sample
from causaltoolkit.bench.downloads import find_folder
from causaltoolkit.bench.recordings import CATALOGUE, LONG, as_series, first_rows, read_catalogue, read_table
from causaltoolkit.bench.suite import Column, ScoreTable, across, by_metric
from causaltoolkit.errors import DataError

SHORT = 300  # rows
UNRELATED_LENGTHS, UNRELATED_PAIRS = (100, 500, 3000), 300
RECORDINGS_IN_A_TABLE = 6
# A stretch with more gaps or fewer values than this says little about false links.
MOST_MISSING, FEWEST_VALUES = 0.1, 3
DRAWS_PER_PAIR = 20  # past this many, the tables hold too few usable stretches
ERRORS = (metrics.missed, metrics.false_rate)
MEASURES = {"missed": metrics.missed, "false": metrics.false_rate, "direction": metrics.forced_accuracy}


def tables() -> list[ScoreTable]:
    folder = find_folder("measured", [CATALOGUE])
    entries, shown = read_catalogue(folder), []
    title = f"{len(entries)} recordings in {len({entry['family'] for entry in entries.values()})} families"
    for rows in (LONG, SHORT):
        recordings = [first_rows(folder, entry, rows) for entry in entries.values()]
        columns = [Column("errors", ERRORS, recordings), *by_metric(MEASURES, *recordings)]
        shown.append(ScoreTable(f"first_{rows}", f"{title}, first {rows:,} rows", columns))
    unrelated = across(metrics.any_false_link, {f"T={n}": _unrelated(folder, n) for n in UNRELATED_LENGTHS})
    shown.append(ScoreTable("unrelated", "Unrelated measured pairs: share with a link", unrelated))
    each = [Column(name, ERRORS, [first_rows(folder, entry, LONG)]) for name, entry in entries.items()]
    for number, start in enumerate(range(0, len(each), RECORDINGS_IN_A_TABLE), 1):
        columns = each[start : start + RECORDINGS_IN_A_TABLE]
        shown.append(ScoreTable(f"each_{number}", f"Errors in each recording, first {LONG:,} rows", columns))
    return shown


def _unrelated(folder: Path, rows: int) -> DataSet:
    """Pairs that are each made of random stretches of `rows` from two different tables."""

    def make(rng: np.random.Generator, number: int) -> Sample:
        return as_series(_unrelated_frames(folder, rows)[number]), np.zeros((2, 2), dtype=bool)

    name = f"unrelated, T={rows}"
    return DataSet(name, make, UNRELATED_PAIRS, batch=30, can_shorten=True, refusal_finds_nothing=True)


@cache
def _unrelated_frames(folder: Path, rows: int) -> list[pd.DataFrame]:
    paths = sorted([*folder.glob("unrelated/*.csv"), *folder.glob("recordings/*.csv")])
    tables = [read_table(path).drop(columns="time", errors="ignore") for path in paths]
    arrays = [table.to_numpy(float) for table in tables if len(table) >= rows and "run" not in table]
    rng, frames = np.random.default_rng(rows), []

    def stretch(values: np.ndarray) -> np.ndarray:
        start = rng.integers(len(values) - rows + 1)
        return values[start : start + rows, rng.integers(values.shape[1])]

    for _ in range(DRAWS_PER_PAIR * UNRELATED_PAIRS if len(arrays) > 1 else 0):
        first, second = rng.permutation(len(arrays))[:2]
        frame = pd.DataFrame({"x": stretch(arrays[first]), "y": stretch(arrays[second])})
        if frame.isna().mean().max() < MOST_MISSING and frame.nunique().min() >= FEWEST_VALUES:
            frames.append(frame)
        if len(frames) == UNRELATED_PAIRS:
            return frames
    raise DataError(f"{folder} holds too few tables of {rows:,} rows to pair. Choose data sets with --only.")
