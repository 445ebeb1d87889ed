"""Reads a folder of measured recordings whose links are known. docs/harness.md gives its layout."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from causaltoolkit.bench.data_sets import Sample
from causaltoolkit.bench.downloads import named_folder
from causaltoolkit.bench.truth import known_links, read_json
from causaltoolkit.data.reading.load import load
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import DataError
from causaltoolkit.options import DataOptions

CATALOGUE = "recordings.json"
# A stretch with more gaps or fewer values than this says little about false links.
MOST_MISSING, FEWEST_VALUES = 0.1, 3
DRAWS_PER_PAIR = 20  # past this many, the tables hold too few usable stretches


def find_folder() -> Path:
    """The folder that ``CAUSALTOOLKIT_DATA`` names, or ``measured`` in it or beside it."""
    named = named_folder()
    for folder in (named, named / "measured", named.resolve().parent / "measured"):
        if (folder / CATALOGUE).is_file():
            return folder
    raise DataError(
        f"The measured suite needs a folder with {CATALOGUE}, and there is none at or beside {named}. "
        "Name one in CAUSALTOOLKIT_DATA: the recordings are neither shipped nor downloaded."
    )


def catalogue(folder: Path) -> list[dict]:
    """An entry for each recording, with its ``name``, ``family``, ``links`` and ``absent`` pairs."""
    entries = read_json(folder / CATALOGUE)
    if not isinstance(entries, list) or not all(
        isinstance(entry, dict) and entry.keys() >= {"name", "links"} for entry in entries
    ):
        raise DataError(f"{folder / CATALOGUE} must be a list of entries, each with a name and links.")
    return [{"family": entry["name"], "absent": [], **entry} for entry in entries]


def recording(folder: Path, entry: dict, rows: int) -> Sample:
    """The first `rows` of a recording. Its columns are shuffled, since most files have the cause first."""
    frame = _table(folder / "recordings" / f"{entry['name']}.csv", rows)
    if "time" in frame:
        frame = frame.set_index(pd.to_datetime(frame.pop("time")))
    series = _series(frame[np.random.default_rng(0).permutation(frame.columns)])
    return series, known_links(entry, series.names)


def unrelated_pair(folder: Path, rows: int, number: int, n_pairs: int) -> Sample:
    """One of `n_pairs` pairs, each made of random stretches of `rows` from two different tables."""
    return _series(_unrelated_frames(folder, rows, n_pairs)[number]), np.zeros((2, 2), dtype=bool)


@cache
def _unrelated_frames(folder: Path, rows: int, n_pairs: int) -> list[pd.DataFrame]:
    paths = sorted([*folder.glob("unrelated/*.csv"), *folder.glob("recordings/*.csv")])
    tables = [_table(path).drop(columns="time", errors="ignore") for path in paths]
    arrays = [table.to_numpy(float) for table in tables if len(table) >= rows and "run" not in table]
    rng, frames = np.random.default_rng(rows), []

    def stretch(values: np.ndarray) -> np.ndarray:
        start = rng.integers(len(values) - rows + 1)
        return values[start : start + rows, rng.integers(values.shape[1])]

    for _ in range(DRAWS_PER_PAIR * n_pairs if len(arrays) > 1 else 0):
        first, second = rng.permutation(len(arrays))[:2]
        frame = pd.DataFrame({"x": stretch(arrays[first]), "y": stretch(arrays[second])})
        if frame.isna().mean().max() < MOST_MISSING and frame.nunique().min() >= FEWEST_VALUES:
            frames.append(frame)
        if len(frames) == n_pairs:
            return frames
    raise DataError(f"{folder} holds too few tables of {rows:,} rows to pair. Choose data sets with --only.")


def _table(path: Path, rows: int | None = None) -> pd.DataFrame:
    try:
        return pd.read_csv(path, nrows=rows)
    except (OSError, ValueError) as error:
        raise DataError(f"Cannot read the recording {path}: {error}") from error


def _series(frame: pd.DataFrame) -> TimeSeries:
    """The frame as `run` reads it. A column that it leaves out stays as an empty one, to be scored."""
    names = [name for name in frame.columns if name != "run"]
    try:
        series = load(frame, DataOptions(group="run" if "run" in frame else "none"))
    except DataError:
        return TimeSeries.from_array(np.full((len(frame), len(names)), np.nan), names)
    lost = tuple(name for name in names if name not in series.names)
    values = np.column_stack([series.values, np.full((series.n_rows, len(lost)), np.nan)])
    return replace(series, values=values, names=series.names + lost)
