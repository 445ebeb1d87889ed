"""What went into an analysis: all that is needed to repeat it."""

from __future__ import annotations

import os
import platform
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.options import DataOptions, Options
from causaltoolkit.registry import GROUP
from causaltoolkit.text import counted

LIBRARIES = ("causaltoolkit", "numpy", "scipy", "pandas")
NO_EFFECT_ON_ANSWER = ("n_jobs", "progress", "scheduler")


@dataclass(frozen=True, eq=False)
class Record:
    """The settings and the size of the data. `files` holds names only: folders say too much about a user."""

    settings: Mapping[str, Any]
    files: tuple[str, ...]
    n_rows: int
    n_runs: int

    @classmethod
    def of(cls, series: TimeSeries, options: Options, data_options: DataOptions | None = None) -> Record:
        given = vars(options) | vars(data_options or DataOptions())
        given |= given.pop("extra")
        settings = {name: _as_json(value) for name, value in given.items() if name not in NO_EFFECT_ON_ANSWER}
        if isinstance(options.model, str):
            settings["model"] = Path(options.model).name
        return cls(settings, tuple(source.name for source in series.sources), series.n_rows, series.n_runs)

    @property
    def size(self) -> str:
        """Such as ``966 rows in 46 runs``."""
        return counted(self.n_rows, "row") + (f" in {self.n_runs:,} runs" if self.n_runs > 1 else "")

    @property
    def changed_settings(self) -> dict[str, Any]:
        """The shared settings that differ from their defaults, and all of the method's own."""
        defaults = vars(Options()) | vars(DataOptions())
        return {name: value for name, value in self.settings.items() if value != _as_json(defaults.get(name))}

    def call(self, function: str, *before_data: object, **keywords: object) -> str:
        """The line of Python that repeats the analysis."""
        data = "data" if not self.files else repr(self.files[0] if len(self.files) == 1 else list(self.files))
        named = [f"{name}={value!r}" for name, value in (keywords | self.changed_settings).items()]
        return f"toolkit.{function}({', '.join([*map(repr, before_data), data, *named])})"


def input_files(series: TimeSeries, options: Options) -> tuple[Path, ...]:
    """The files that an analysis read, and that no output may replace."""
    is_file = isinstance(options.model, str | os.PathLike)
    return (*series.sources, Path(options.model).expanduser().absolute()) if is_file else series.sources


def installed_versions(*methods: str) -> dict[str, str]:
    """The versions of Python, of the libraries that shape the answer, and of the `methods`' own packages."""
    versions = {"python": platform.python_version()} | {name: metadata.version(name) for name in LIBRARIES}
    plugins = (point.dist for point in metadata.entry_points(group=GROUP) if point.name in methods)
    return versions | {plugin.name: plugin.version for plugin in plugins if plugin}


def _as_json(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if np.isfinite(value) else str(value)
    if isinstance(value, os.PathLike):
        return Path(value).name
    if isinstance(value, Mapping):
        return {str(key): _as_json(item) for key, item in value.items()}
    if hasattr(value, "__len__"):
        return [_as_json(item) for item in value]
    return f"<{type(value).__name__}>"
