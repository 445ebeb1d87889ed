"""A folder of measured recordings, with the catalogue of their links. docs/harness.md gives its layout."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from causaltoolkit.bench.data_sets import DataSet, Sample
from causaltoolkit.bench.truth import known_links, read_json
from causaltoolkit.data.reading.load import load
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import DataError
from causaltoolkit.options import DataOptions

CATALOGUE = "recordings.json"
LONG = 5000  # the first rows of each recording that are read


def read_catalogue(folder: Path) -> dict[str, dict]:
    """By name, each recording's ``name``, ``family``, ``links`` and ``absent`` pairs."""
    if not (folder / CATALOGUE).is_file():
        raise DataError(
            f"This suite needs a folder with {CATALOGUE}, and there is none at or beside {folder}. "
            "Name one in CAUSALTOOLKIT_DATA: the recordings are neither shipped nor downloaded."
        )
    entries = read_json(folder / CATALOGUE)
    if not isinstance(entries, list) or not all(
        isinstance(entry, dict) and entry.keys() >= {"name", "links"} for entry in entries
    ):
        raise DataError(f"{folder / CATALOGUE} must be a list of entries, each with a name and links.")
    return {entry["name"]: {"family": entry["name"], "absent": [], **entry} for entry in entries}


def first_rows(folder: Path, entry: dict, rows: int) -> DataSet:
    """A recording as a data set of one sample."""

    def make(*_: object) -> Sample:
        series = as_series(read_recording(folder, entry, rows))
        return series, known_links(entry, series.names)

    return DataSet(f"{entry['name']}, first {rows}", make, family=entry["family"], refusal_finds_nothing=True)


def read_recording(folder: Path, entry: dict, rows: int) -> pd.DataFrame:
    """Its first `rows`. The columns are shuffled, since most files have the cause first."""
    frame = read_table(folder / "recordings" / f"{entry['name']}.csv", rows)
    if "time" in frame:
        frame = frame.set_index(pd.to_datetime(frame.pop("time")))
    return frame[np.random.default_rng(0).permutation(frame.columns)]


def read_table(path: Path, rows: int | None = None) -> pd.DataFrame:
    try:
        return pd.read_csv(path, nrows=rows)
    except (OSError, ValueError) as error:
        raise DataError(f"Cannot read the recording {path}: {error}") from error


def as_series(frame: pd.DataFrame) -> TimeSeries:
    """The frame as `run` reads it. A column that it leaves out stays as an empty one, to be scored."""
    names = [name for name in frame.columns if name != "run"]
    try:
        series = load(frame, DataOptions(group="run" if "run" in frame else "none"))
    except DataError:
        return TimeSeries.from_array(np.full((len(frame), len(names)), np.nan), names)
    lost = tuple(name for name in names if name not in series.names)
    values = np.column_stack([series.values, np.full((series.n_rows, len(lost)), np.nan)])
    return replace(series, values=values, names=series.names + lost)
