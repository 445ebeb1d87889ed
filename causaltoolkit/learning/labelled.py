"""Reads the user's labelled series for training."""

import os
from collections.abc import Iterable, Sequence, Set
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causaltoolkit.data.cleaning.prepare import prepare
from causaltoolkit.data.reading.load import load
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import DataError, unknown_name
from causaltoolkit.options import DataOptions

Example = tuple[TimeSeries, np.ndarray]

ARROWS = {"->": (True, False), "<-": (False, True), "<->": (True, True), "none": (False, False)}
PAPER_LABELS = {1: "->", -1: "<-", 0: "none"}
LIST_LAYOUT = (
    "It needs the columns file, cause and effect, with a line for each link. "
    "For a file without links, leave cause and effect empty."
)


def read_columns(path: Path, columns: Sequence[str], what: str, layout: str) -> np.ndarray:
    """These columns of a small CSV file as stripped text, without the lines that are empty in all of them.

    `what` names the file in an error, and `layout` says there what it should look like.
    """
    try:
        table = pd.read_csv(path, sep=None, engine="python", dtype=str, na_filter=False, encoding="utf-8-sig")
        table = table.rename(columns=lambda heading: heading.strip().lower())[list(columns)]
    except OSError as error:
        raise DataError(f"Cannot open the {what} {path}: {error.strerror}.") from error
    except Exception as error:  # pandas and the csv module each have errors of their own
        raise DataError(f"Cannot read the {what} {path} as UTF-8 CSV. {layout}") from error
    cells = table.fillna("").map(str.strip).to_numpy(dtype=object)
    return cells[(cells != "").any(axis=1)]


def read_list(path: str | os.PathLike[str]) -> list[tuple[Path, list[tuple[str, str]]]]:
    """The files that a CSV of ``file,cause,effect`` names, relative to its folder, and the links in each."""
    path = Path(path).expanduser()
    links: dict[Path, list[tuple[str, str]]] = {}
    for file, cause, effect in read_columns(
        path, ("file", "cause", "effect"), "list of examples", LIST_LAYOUT
    ):
        links.setdefault(path.parent / file, []).extend([(cause, effect)] if cause or effect else [])
    return list(links.items())


def prepare_examples(examples: Any, reading: DataOptions, make_stationary: bool) -> list[Example]:
    """Each ``(data, truth)`` as a method sees it, with a ``[cause, effect]`` matrix of its links."""
    if not isinstance(examples, Iterable):
        raise DataError("examples must be a list of (data, truth) pairs, or the path of a CSV list of them.")
    prepared = []
    for number, example in enumerate(examples, start=1):
        if not isinstance(example, tuple | list) or len(example) != 2:
            raise DataError(f"Example {number} is not a (data, truth) pair, such as (frame, '->').")
        data, truth = example
        try:
            series = load(data, reading)
            links = truth_matrix(truth, series.names)
            usable = prepare(series, make_stationary=make_stationary)
        except DataError as error:
            raise DataError(f"Example {data if isinstance(data, Path) else number}: {error}") from error
        kept = usable.positions_in(series.names)
        prepared.append((usable, links[np.ix_(kept, kept)]))
    if not prepared:
        raise DataError("There are no examples. Leave `examples` out to train on simulations.")
    return prepared


def truth_matrix(truth: Any, names: Sequence[str]) -> np.ndarray:
    """From an arrow, the paper's +1, -1 or 0, a list of ``(cause, effect)`` names, or a matrix."""
    if np.isscalar(truth):
        arrow = PAPER_LABELS.get(truth, truth)  # type: ignore[call-overload]
        if arrow not in ARROWS:
            raise DataError(unknown_name("label", truth, ARROWS))
        if len(names) != 2:
            raise DataError(f"The label {truth!r} needs two variables, not {len(names)}. List the links.")
        forward, backward = ARROWS[arrow]
        return np.array([[False, forward], [backward, False]])

    if isinstance(truth, pd.DataFrame):
        if {"cause", "effect"} <= set(truth.columns):
            truth = truth[["cause", "effect"]]
        elif set(truth.index) == set(truth.columns) >= set(names):
            truth = truth.loc[list(names), list(names)]
    cells = np.asarray(list(truth) if isinstance(truth, Set) else truth, dtype=object)
    if all(isinstance(cell, str) for cell in cells.flat) and (cells.size == 0 or cells.shape[-1] == 2):
        links = np.zeros((len(names), len(names)), dtype=bool)
        for cause, effect in cells.reshape(-1, 2):
            for name in (cause, effect):
                if name not in names:
                    raise DataError(unknown_name("variable", name, names))
            links[names.index(cause), names.index(effect)] = True
    elif cells.shape == (len(names), len(names)) and all(cell in (0, 1) for cell in cells.flat):
        links = cells.astype(bool)
    else:
        raise DataError(
            "The truth must be '->', '<-', '<->', 'none', a list of (cause, effect) names, "
            f"or a {len(names)} x {len(names)} matrix of True and False with the causes in its rows."
        )
    np.fill_diagonal(links, False)
    return links
