"""The ground truth of a recording, from a file or from Python, as the matrix that the metrics read."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from causaltoolkit.bench.metrics import ABSENT, LINK, UNKNOWN
from causaltoolkit.errors import DataError
from causaltoolkit.learning.labelled import read_columns, truth_matrix

LAYOUT = "It needs a header line `cause,effect`, and then the names of two variables on each line."
YES, NO = ("yes", "true", "1", "absent"), ("", "no", "false", "0")  # the words of the column `absent`


def read_truth(truth: Any, names: Sequence[str]) -> np.ndarray:
    """The ``[cause, effect]`` matrix of a truth file, or of what `known_links` takes."""
    if not isinstance(truth, str | os.PathLike):
        return known_links(truth, names)
    path = Path(truth).expanduser()
    listed = read_json(path) if path.suffix.lower() == ".json" else _read_csv(path)
    try:
        return known_links(listed, names)
    except DataError as error:
        raise DataError(f"In the truth file {path}: {error}") from error


def known_links(truth: Any, names: Sequence[str]) -> np.ndarray:
    """From the links alone, or from a mapping of ``links`` and ``absent`` pairs.

    Where absent pairs are listed, all other pairs are unknown. Where they are not, all others are absent.
    """
    if not isinstance(truth, Mapping):
        return truth_matrix(truth, names)
    if "links" not in truth:
        raise DataError("The truth needs `links`, a list of (cause, effect) names, and may have `absent`.")
    links = truth_matrix(truth["links"], names)
    if "absent" not in truth:
        return links
    absent = truth_matrix(truth["absent"], names)
    for cause, effect in np.argwhere(links & absent):
        raise DataError(f"{names[cause]!r} -> {names[effect]!r} is listed both as a link and as absent.")
    return np.select([links, absent], [LINK, ABSENT], UNKNOWN).astype(np.int8)


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise DataError(f"Cannot open {path}: {error.strerror}.") from error
    except ValueError as error:
        raise DataError(f"Cannot read {path} as JSON: {error}.") from error


def _read_csv(path: Path) -> Any:
    try:
        rows = read_columns(path, ["cause", "effect", "absent"], "truth file", LAYOUT)
    except DataError:  # the third column is optional
        return read_columns(path, ["cause", "effect"], "truth file", LAYOUT)
    words = [word.lower() for word in rows[:, 2]]
    for word in set(words).difference(YES, NO):
        raise DataError(f"In the truth file {path}, the column `absent` takes yes or no, not {word!r}.")
    is_absent = np.array([word in YES for word in words], dtype=bool)
    return {"links": rows[~is_absent, :2], "absent": rows[is_absent, :2]}
