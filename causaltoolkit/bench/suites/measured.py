"""Measured recordings whose links are known, and pairs of measured series that are unrelated."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from causaltoolkit.bench import metrics, recordings
from causaltoolkit.bench.data_sets import DataSet, recorded
from causaltoolkit.bench.suite import Column, Suite, Table, by_metric

LONG, SHORT = 5000, 300  # the first rows of each recording that are read
UNRELATED_LENGTHS, UNRELATED_PAIRS = (100, 500, 3000), 300
RECORDINGS_IN_A_TABLE = 6


def build() -> Suite:
    folder = recordings.find_folder()
    entries = recordings.catalogue(folder)
    long, short = ({e["name"]: _recording(folder, e, rows) for e in entries} for rows in (LONG, SHORT))
    parts = {"missed": metrics.missed, "false": metrics.false_rate, "direction": metrics.forced_accuracy}
    title = f"{len(entries)} recordings in {len({entry['family'] for entry in entries})} families"
    tables = [
        Table(
            f"first_{rows}",
            f"{title}, first {rows:,} rows",
            [_errors("errors", *data.values()), *by_metric(parts, list(data.values()))],
        )
        for rows, data in ((LONG, long), (SHORT, short))
    ]
    unrelated = [
        Column(f"T={rows}", metrics.any_false_link, [_unrelated(folder, rows)]) for rows in UNRELATED_LENGTHS
    ]
    tables.append(Table("unrelated", "Unrelated measured pairs: share with a link", unrelated))
    each = [_errors(name, data) for name, data in long.items()]
    for number, start in enumerate(range(0, len(each), RECORDINGS_IN_A_TABLE), 1):
        columns = each[start : start + RECORDINGS_IN_A_TABLE]
        tables.append(Table(f"each_{number}", f"Errors in each recording, first {LONG:,} rows", columns))
    return Suite("measured", tables)


def _errors(heading: str, *data_sets: DataSet) -> Column:
    return Column(heading, metrics.missed, data_sets, plus=metrics.false_rate)


def _recording(folder: Path, entry: dict, rows: int) -> DataSet:
    data = recorded(f"{entry['name']}, first {rows}", partial(recordings.recording, folder, entry, rows))
    return replace(data, family=entry["family"], refusal_finds_nothing=True)


def _unrelated(folder: Path, rows: int) -> DataSet:
    return DataSet(
        f"unrelated, T={rows}",
        lambda _, number: recordings.unrelated_pair(folder, rows, number, UNRELATED_PAIRS),
        UNRELATED_PAIRS,
        batch=30,
        can_shorten=True,
        refusal_finds_nothing=True,
    )
