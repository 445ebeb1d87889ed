"""Whatever the user passes as data, to one TimeSeries."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causaltoolkit.data.reading import combine
from causaltoolkit.data.reading.files import file_table
from causaltoolkit.data.reading.objects import object_table
from causaltoolkit.data.reading.recording import Recording
from causaltoolkit.data.reading.roles import in_usual_layout, record
from causaltoolkit.data.reading.steps import count_steps, resampled
from causaltoolkit.data.reading.table import Table
from causaltoolkit.data.reading.variables import requested
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import DataError, OptionError, unknown_name
from causaltoolkit.options import DataOptions


def load(data: Any, options: DataOptions) -> TimeSeries:
    """One TimeSeries from a DataFrame, Series, dict, array or path, or from a list of these."""
    if isinstance(data, TimeSeries):
        return data if options.columns is None else _selected(data, options.columns)
    recording, sources = _recording(data, options)
    recording, steps = count_steps(recording)
    names = tuple(recording.names)
    return TimeSeries(
        recording.values, names, recording.runs, steps, recording.times, None, recording.notes, sources
    )


def read(data: Any, **options: Any) -> pd.DataFrame:
    """The data as every method will get them, before they are stationarized.

    Parameters
    ----------
    data
        A path, DataFrame, Series, dict or array, or a list of these.
    **options
        The options about data: see `DataOptions`.

    Returns
    -------
    DataFrame
        A column of floats for each variable, indexed by time, or by run and time. ``attrs["notes"]`` lists
        what was done. It can be edited and passed to `run`.

    Examples
    --------
    >>> read({"year": [2021, 2020], "rain": ["1,5", "2,5"]})["rain"].tolist()
    [2.5, 1.5]
    """
    valid = [option.name for option in fields(DataOptions)]
    for name in options.keys() - valid:
        raise OptionError(unknown_name("option", name, valid))
    recording, sources = _recording(data, DataOptions(**options))
    recording, _ = count_steps(recording)
    frame = recording.to_frame()
    frame.attrs = {"notes": list(recording.notes), "sources": [str(source) for source in sources]}
    return frame


def _selected(series: TimeSeries, columns: Sequence[str]) -> TimeSeries:
    table = Table.of(series.names, series.values.T)
    (wanted,) = requested([table], columns)
    return series.select([list(table.columns).index(name) for name in wanted or ()])


def _recording(data: Any, options: DataOptions) -> tuple[Recording, tuple[Path, ...]]:
    items = _labelled(data)
    inputs = []
    for label, item in items.items():
        with _blamed(item, label, len(items)):
            table = file_table(Path(item).expanduser(), options) if _is_path(item) else object_table(item)
            table.label = label
            inputs.append(in_usual_layout(table, options))
    tables = [given.table for given in inputs]
    parts = {}
    for given, wanted in zip(inputs, requested(tables, options.columns), strict=True):
        label = given.table.label
        if wanted != [] or len(inputs) == 1:
            with _blamed(items[label], label, len(items)):
                part = record(given, wanted, is_alone=len(inputs) == 1)
                parts[label] = part if options.resample is None else resampled(part, options.resample)

    are_files = all(map(_is_path, items.values()))
    if len(parts) == 1:
        (recording,) = parts.values()
    elif (options.combine or combine.default_way(parts, are_files=are_files)) == "runs":
        recording = combine.stack(parts)
    else:
        counts = Counter(name for table in tables for name in table.columns)
        recording = combine.join(parts, {name for name, count in counts.items() if count > 1})
    if options.resample is not None:
        note = f"Resampled: each row is the mean over one step ({options.resample})."
        recording = replace(recording, notes=(*recording.notes, note))
    return recording, tuple(source for table in tables for source in table.sources)


def _labelled(data: Any) -> dict[str, Any]:
    """Each input under the label that messages and clashing column names give it."""
    if (
        isinstance(data, Mapping)
        and data
        and all(_is_path(item) or _dimensions(item) > 1 for item in data.values())
    ):
        return {str(label): item for label, item in data.items()}
    if not isinstance(data, list | tuple) or not data or not all(map(_is_input, data)):
        return {"data": data}
    if (
        all(isinstance(item, np.ndarray) and item.ndim == 1 for item in data)
        and len({len(item) for item in data}) == 1
    ):
        array = np.array(data)  # the variables or, if there are more of them than values in each, the rows
        return {"data": array.T if len(array) < array.shape[1] else array}
    labels = [f"input{number}" for number in range(1, len(data) + 1)]
    if all(map(_is_path, data)):
        paths = [Path(item).absolute() for item in data]
        if twice := [path for path, count in Counter(paths).items() if count > 1]:
            raise DataError(f"{twice[0]} is given twice. Name each file once.")
        stems = [Path(path.name.removesuffix(".gz")).stem for path in paths]
        choices = (stems, [path.parent.name for path in paths], [path.name for path in paths], labels)
        labels = next(names for names in choices if len(set(names)) == len(names))
    return dict(zip(labels, data, strict=True))


def _is_path(item: Any) -> bool:
    return isinstance(item, str | os.PathLike)


def _is_input(item: Any) -> bool:
    """Whether a list's item is data in itself, and not one row of a nested list."""
    if isinstance(item, Mapping):
        return any(map(_dimensions, item.values()))
    return _is_path(item) or _dimensions(item) > isinstance(item, list | tuple)


def _dimensions(item: Any) -> int:
    if isinstance(item, list | tuple):
        return 1 + (_dimensions(item[0]) if item else 0)
    return len(getattr(item, "shape", ()))


@contextmanager
def _blamed(item: Any, label: str, n_inputs: int) -> Iterator[None]:
    """Say in a message which input it is about."""
    try:
        yield
    except DataError as error:
        if not _is_path(item) and n_inputs == 1:
            raise
        raise DataError(f"{item if _is_path(item) else label}: {error}") from error.__cause__
