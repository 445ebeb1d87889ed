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

FORMAT_VERSION = 3  # 1 had no names of features, and in 2 `auto` had no output for shared drivers
MAX_BYTES = 2**30  # unpacked; a hundred times the largest model that ships


@dataclass(frozen=True, eq=False)
class Model:
    """What a method learned. `train` makes one, and `run` takes it as ``model=``.

    Attributes
    ----------
    method
        The name of the method that it belongs to.
    arrays
        The learned numbers, by name.
    recipe
        JSON values that say how to learn it again.
    features
        The names of the inputs that it reads, in order. Empty in a file of format 1.

    Examples
    --------
    >>> Model("mine", {"weights": np.ones(2)}, {"seed": 0}, ("lag 1", "lag 2")).features
    ('lag 1', 'lag 2')
    """

    method: str
    arrays: Mapping[str, np.ndarray]
    recipe: Mapping[str, Any]
    features: tuple[str, ...] = ()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to `path`, by custom an ``.npz`` file."""
        header = {
            "format_version": FORMAT_VERSION,
            "method": self.method,
            "recipe": dict(self.recipe),
            "features": self.features,
        }
        with whole_file(path) as draft, draft.open("wb") as file:
            np.savez_compressed(file, header=json.dumps(header), allow_pickle=False, **self.arrays)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Model:
        """Read a model that this release or an earlier one saved. Anything else raises `DataError`."""
        try:
            with np.load(Path(path).expanduser(), allow_pickle=False) as file:
                if sum(member.file_size for member in file.zip.infolist()) > MAX_BYTES:
                    raise ValueError("too large")
                arrays = dict(file)
            header = json.loads(str(arrays.pop("header")))
            version = int(header["format_version"])
            if version <= FORMAT_VERSION:
                return cls(
                    header["method"], arrays, dict(header["recipe"]), tuple(header.get("features", ()))
                )
        except OSError as error:
            raise DataError(f"Cannot open the model {path}: {error.strerror or error}.") from error
        except (ValueError, KeyError, TypeError, EOFError, MemoryError, BadZipFile, zlib.error) as error:
            raise DataError(
                f"{path} is not a causaltoolkit model. `causaltoolkit train` makes one."
            ) from error
        raise DataError(f"{path} has model format {version}. Upgrade causaltoolkit to open it.")


@cache
def shipped_model(plugin_file: str) -> Model:
    """The model that lies beside a plugin's ``__file__``."""
    return Model.load(Path(plugin_file).with_name("model.npz"))
