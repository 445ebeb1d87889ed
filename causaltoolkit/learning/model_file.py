"""A trained model on disk: plain arrays and a JSON header in one ``.npz`` file, never a pickle."""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from causaltoolkit.errors import DataError
from causaltoolkit.output import whole_file

FORMAT_VERSION = 1
MAX_BYTES = 2**30  # unpacked; a hundred times the largest model that ships


@dataclass(frozen=True, eq=False)
class Model:
    """What `method` learned, and the `recipe` (JSON values) that says how to learn it again."""

    method: str
    arrays: Mapping[str, np.ndarray]
    recipe: Mapping[str, Any]

    def save(self, path: str | os.PathLike[str]) -> None:
        header = {"format_version": FORMAT_VERSION, "method": self.method, "recipe": dict(self.recipe)}
        with whole_file(path) as draft, draft.open("wb") as file:
            np.savez_compressed(file, header=json.dumps(header), allow_pickle=False, **self.arrays)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Model:
        try:
            with np.load(Path(path).expanduser(), allow_pickle=False) as file:
                if sum(member.file_size for member in file.zip.infolist()) > MAX_BYTES:
                    raise ValueError("too large")
                arrays = dict(file)
            header = json.loads(str(arrays.pop("header")))
            version = int(header["format_version"])
            model = (
                None if version > FORMAT_VERSION else cls(header["method"], arrays, dict(header["recipe"]))
            )
        except OSError as error:
            raise DataError(f"Cannot open the model {path}: {error.strerror or error}.") from error
        except (ValueError, KeyError, TypeError, EOFError, MemoryError, BadZipFile, zlib.error) as error:
            raise DataError(
                f"{path} is not a causaltoolkit model. `causaltoolkit train` makes one."
            ) from error
        if model is None:
            raise DataError(f"{path} has model format {version}. Upgrade causaltoolkit to open it.")
        return model


@cache
def shipped_model(plugin_file: str) -> Model:
    """The model that lies beside a plugin's ``__file__``."""
    return Model.load(Path(plugin_file).with_name("model.npz"))
