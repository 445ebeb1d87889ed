"""Whatever the user passes as data, to one TimeSeries."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causaltoolkit.data.reading import categories, combine
from causaltoolkit.data.reading.files import file_table
from causaltoolkit.data.reading.objects import object_table
from causaltoolkit.data.reading.roles import find_roles, in_usual_layout, record
from causaltoolkit.data.reading.steps import Recording, count_steps, resampled
from causaltoolkit.data.reading.table import RawTable, is_text, joined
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
    return TimeSeries(
        recording.values,
        tuple(recording.names),
        recording.runs,
        steps,
        recording.times,
        notes=recording.notes,
        sources=sources,
        blocks=categories.blocks(recording.names, recording.values),
        run_names=() if recording.run_labels is None else tuple(joined([recording.run_labels])),
    )


def read(data: Any, **options: Any) -> pd.DataFrame:
    """The data as every method will get them, before they are stationarized.

    Parameters
    ----------
    data
        A path (``"-"`` is standard input), DataFrame, Series, dict, array or xarray object, or a list.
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
    table = RawTable.of(series.names, series.values.T)
    (wanted,) = requested([table], columns)
    return series.select([list(table.columns).index(name) for name in wanted or ()])


def _recording(data: Any, options: DataOptions) -> tuple[Recording, tuple[Path, ...]]:
    items = _labelled(data)
    tables, settings = [], []
    for label, item in items.items():
        with _blamed(item, label, len(items)):
            is_file = _is_path(item)
            table = file_table(Path(item).expanduser(), options) if is_file else object_table(item, options)
            table.label = label
            table, fitting = in_usual_layout(table, options)
            tables.append(table)
            settings.append(fitting)
    roles = {}
    for table, fitting, wanted in zip(tables, settings, requested(tables, options.columns), strict=True):
        if wanted != [] or len(items) == 1:
            with _blamed(items[table.label], table.label, len(items)):
                roles[table.label] = find_roles(table, fitting, wanted, is_alone=len(items) == 1)
    # Every input codes a column of categories alike, even one that lacks some of its labels.
    levels = {
        name: categories.levels(
            [t.columns[name] for t in tables if is_text(t.columns.get(name, np.empty(0)))]
        )
        for name in {name for found in roles.values() for name in found.categories}
    }
    parts = {}
    are_files = all(map(_is_path, items.values()))
    for label, found in roles.items():
        with _blamed(items[label], label, len(items)):
            parts[label] = record(found, levels)

    if len(parts) > 1 and (options.combine or combine.default_way(parts, are_files=are_files)) == "join":
        counts = Counter(name for table in tables for name in table.columns)
        recording = combine.join(parts, {name for name in counts if counts[name] > 1}, options.resample)
    else:
        if options.resample is not None:
            parts = {label: resampled(part, options.resample) for label, part in parts.items()}
        recording = combine.stack(parts) if len(parts) > 1 else parts.popitem()[1]
    if options.resample is not None:
        note = f"Resampled: each row is the mean over one step ({options.resample})."
        recording = recording.with_note(note)
    return recording, tuple(source for table in tables for source in table.sources)


def _labelled(data: Any) -> dict[str, Any]:
    """Each input under the label that messages and clashing column names give it."""
    if (
        isinstance(data, Mapping)
        and data
        and not hasattr(data, "coords")  # xarray's Dataset
        and all(_is_path(item) or _dimensions(item) > 1 for item in data.values())
    ):
        return {str(label): item for label, item in data.items()}
    if not isinstance(data, list | tuple) or not data or not all(map(_is_input, data)):
        return {Path(data).stem if _is_path(data) else "data": data}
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
        stems = [Path(re.sub(r"\.(gz|bz2|xz|zip)$", "", path.name)).stem for path in paths]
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
