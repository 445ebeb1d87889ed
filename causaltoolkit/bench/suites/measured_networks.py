"""Measured networks whose direct links are known, and measured series that only share a hidden driver."""

from pathlib import Path

import numpy as np

from causaltoolkit.bench import metrics
from causaltoolkit.bench.data_sets import DataSet, Sample
from causaltoolkit.bench.downloads import find_folder
from causaltoolkit.bench.recordings import (
    CATALOGUE,
    LONG,
    as_series,
    first_rows,
    read_catalogue,
    read_recording,
)
from causaltoolkit.bench.suite import ScoreTable, across, by_metric
from causaltoolkit.errors import DataError

PAIRS, PAIR_LENGTHS = 20, (500, 2000)  # from each table of followers


def tables() -> list[ScoreTable]:
    folder = find_folder("networks", [CATALOGUE])
    networks = {
        entry["name"]: first_rows(
            folder, entry | {"absent": entry["absent"] + entry.get("indirect", [])}, LONG
        )
        for entry in _of_kind(folder, "network")
    }
    followers = {entry["name"]: _pairs(folder, entry) for entry in _of_kind(folder, "hidden_driver")}
    arrows = across(metrics.any_false_link, followers, mean=True)
    return [
        ScoreTable(
            "overall", f"{len(networks)} networks", by_metric(metrics.WHOLE_GRAPH, *networks.values())
        ),
        ScoreTable("auroc", "Each network: AUROC", across(metrics.auroc, networks)),
        ScoreTable("f1", "Each network: link F1", across(metrics.link_f1, networks)),
        ScoreTable("shared_driver", "Pairs that only share a driver: share with an arrow", arrows),
    ]


def _of_kind(folder: Path, kind: str) -> list[dict]:
    if entries := [entry for entry in read_catalogue(folder).values() if entry.get("kind") == kind]:
        return entries
    raise DataError(f"{folder / CATALOGUE} has no entry of the kind {kind!r}.")


def _pairs(folder: Path, entry: dict) -> DataSet:
    """Random stretches of two random columns."""

    def make(rng: np.random.Generator, number: int) -> Sample:
        table = read_recording(folder, entry, LONG)
        rows = min(len(table), PAIR_LENGTHS[number % len(PAIR_LENGTHS)])
        start = rng.integers(len(table) - rows + 1)
        pair = table.iloc[start : start + rows, rng.permutation(table.shape[1])[:2]]
        return as_series(pair), np.zeros((2, 2), dtype=bool)

    name = f"{entry['name']}, pairs"
    return DataSet(
        name, make, PAIRS, 10, family=entry["family"], can_shorten=True, refusal_finds_nothing=True
    )
