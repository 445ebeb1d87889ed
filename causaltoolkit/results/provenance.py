"""Provenance: what went into an analysis, and all that is needed to repeat it."""

from __future__ import annotations

import os
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from causaltoolkit import registry
from causaltoolkit.data.reading.wording import moment
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import DataError
from causaltoolkit.options import DataOptions, Options
from causaltoolkit.text import SECONDS, counted, duration

LIBRARIES = ("causaltoolkit", "numpy", "scipy", "pandas")
NO_EFFECT_ON_ANSWER = ("n_jobs", "progress", "scheduler")
TIMED_ROWS = 1000  # enough to tell the length of a step


@dataclass(frozen=True, eq=False)
class Provenance:
    """The settings, the software and the size of the data.

    Attributes
    ----------
    files
        Their names only: folders say too much about a user.
    step_seconds
        The length of a time step, if the data have dates or a sampling rate.
    inputs
        The files that were read, and that no output may replace.
    period, statistic
        The first and the last time stamp, and the name that the method gives its statistic, if known.
    treatment
        For each column, the steps of its preparation.
    series, prepared
        The data as they were read and as the method saw them. Only a Result of `run` holds these.
    """

    settings: Mapping[str, Any]
    versions: Mapping[str, str]
    files: tuple[str, ...]
    n_rows: int
    n_runs: int
    step_seconds: float | None
    inputs: tuple[Path, ...]
    period: str = ""
    statistic: str = ""
    treatment: Mapping[str, Sequence[str]] | None = None
    series: TimeSeries | None = None
    prepared: TimeSeries | None = None

    @classmethod
    def of(cls, series: TimeSeries, options: Options, data_options: DataOptions, *methods: str) -> Provenance:
        given = vars(options) | vars(data_options)
        given |= given.pop("extra")
        settings = {name: _as_json(value) for name, value in given.items() if name not in NO_EFFECT_ON_ANSWER}
        inputs = series.sources
        if isinstance(options.model, str | os.PathLike):
            settings["model"] = Path(options.model).name
            inputs += (Path(options.model).expanduser().absolute(),)
        files = tuple(source.name for source in series.sources)
        step = (
            series.rows_per_step / options.sampling_rate if options.sampling_rate else _step_seconds(series)
        )
        return cls(
            settings, _versions(methods), files, series.n_rows, series.n_runs, step, inputs, _period(series)
        )

    def data(self, purpose: str) -> tuple[TimeSeries, TimeSeries]:
        """The `series` and its `prepared` form."""
        if self.series is None or self.prepared is None:
            raise DataError(f"A saved result does not hold the series. Run the analysis again for {purpose}.")
        return self.series, self.prepared

    def time(self, steps: float) -> str:
        """So many `steps` in words: as a time, if the length of one is known."""
        return duration(steps * step, step) if (step := self.step_seconds) else counted(int(steps), "step")

    @property
    def size(self) -> str:
        """Such as ``966 rows in 46 runs``."""
        return counted(self.n_rows, "row") + (f" in {self.n_runs:,} runs" if self.n_runs > 1 else "")

    def call(self, function: str, *before_data: object, **keywords: object) -> str:
        """The line of Python that repeats the analysis, with the settings that are not defaults."""
        defaults = vars(Options()) | vars(DataOptions())
        changed = {
            name: value for name, value in self.settings.items() if value != _as_json(defaults.get(name))
        }
        data = repr(self.files[0] if len(self.files) == 1 else list(self.files)) if self.files else "data"
        named = [f"{name}={value!r}" for name, value in (keywords | changed).items()]
        return f"toolkit.{function}({', '.join([*map(repr, before_data), data, *named])})"


@cache
def _versions(methods: tuple[str, ...]) -> dict[str, str]:
    """The versions of Python, of the libraries that shape the answer, and of the `methods`' own packages."""
    versions = {name: import_module(name).__version__ for name in LIBRARIES}
    return {"python": platform.python_version()} | versions | registry.packages(methods)


def _period(series: TimeSeries) -> str:
    times = series.times
    return (
        ""
        if times is None or times.dtype.kind not in "Mif"
        else f"{moment(times.min())} to {moment(times.max())}"
    )


def _step_seconds(series: TimeSeries) -> float | None:
    """The usual time between rows. A month counts as an average one, and so does a year."""
    if series.times is None or series.times.dtype.kind not in "mM":
        return None
    times = series.times[:TIMED_ROWS]
    differences = (times[1:] - times[:-1]).to_numpy()
    gaps = np.sort(differences[series.reach[1:TIMED_ROWS] > 0] / np.timedelta64(1, "s"))
    if len(gaps) == 0 or not (seconds := float(gaps[len(gaps) // 2])) > 0:
        return None
    months = round(seconds / SECONDS["month"]) * SECONDS["month"]
    varies = gaps[0] < gaps[-1] or seconds % SECONDS["week"]
    return months if months and varies and abs(seconds - months) <= 2.5 * SECONDS["day"] else seconds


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
