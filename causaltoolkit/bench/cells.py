"""Checkpoints. A cell is a file of one method's answers on one data set, so that runs can resume."""

import json
import re
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.lib.recfunctions import require_fields

from causaltoolkit.bench.metrics import PAIR
from causaltoolkit.errors import DataError
from causaltoolkit.output import whole_file

FORMAT_VERSION = 2  # the records of version 1 lack the last three fields, which are then False


@dataclass
class Answers:
    """The answers to consecutive samples.

    Attributes
    ----------
    pairs
        The records that the metrics read.
    seconds
        The processor time that each sample took.
    failures
        The reason for each sample that got no answer.
    n_skipped
        How many of those were past a size limit that the method states.
    """

    pairs: np.ndarray = field(default_factory=lambda: np.zeros(0, PAIR))
    seconds: list[float] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    n_skipped: int = 0
    is_classifier: bool = False

    def __len__(self) -> int:
        return len(self.seconds)

    def extend(self, more: "Answers") -> None:
        self.pairs = np.concatenate([self.pairs, more.pairs])
        self.seconds += more.seconds
        self.failures += more.failures
        self.n_skipped += more.n_skipped
        self.is_classifier |= more.is_classifier


@dataclass
class Cell:
    """`Answers`, who gave them, to what, and with which options and versions."""

    label: str
    replica: int
    data_set: str
    method_fingerprint: str
    data_fingerprint: str
    n_seeds: int
    settings: dict[str, Any]
    answers: Answers = field(default_factory=Answers)

    def path(self, folder: Path) -> Path:
        return folder / file_name(self.label, self.replica, self.data_set)

    def resumed(self, folder: Path) -> "Cell":
        """The saved cell, if there is one of the very same method and data; otherwise this one."""
        saved = load_cell(self.path(folder)) if self.path(folder).exists() else self
        same_method = saved.method_fingerprint == self.method_fingerprint
        return saved if same_method and saved.data_fingerprint == self.data_fingerprint else self

    def save(self, folder: Path) -> None:
        cell, answers = vars(self).copy(), vars(self.answers).copy()
        del cell["answers"], answers["pairs"]
        header = {"format_version": FORMAT_VERSION, "cell": cell, "answers": answers}
        with whole_file(self.path(folder)) as draft:
            np.savez_compressed(draft, header=json.dumps(header).encode(), pairs=self.answers.pairs)


def load_cell(path: Path) -> Cell:
    try:
        with path.open("rb") as stream, np.load(stream, allow_pickle=False) as file:
            header, pairs = json.loads(file["header"].item()), file["pairs"]
        if header["format_version"] <= FORMAT_VERSION:
            return Cell(**header["cell"], answers=Answers(require_fields(pairs, PAIR), **header["answers"]))
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise DataError(f"{path} is not a benchmark cell. Remove it and run again.") from error
    raise DataError(f"{path} was saved by a later causaltoolkit. Upgrade, or choose another --out.")


def file_name(*parts: object) -> str:
    """A readable name for an .npz file, which differs whenever the parts do."""
    readable = re.sub(r"[^A-Za-z0-9]+", "_", " ".join(map(str, parts)))[:100]
    return f"{readable}-{sha256(repr(parts).encode()).hexdigest()[:8]}.npz"
