"""Data import: whatever the user passes as data becomes one TimeSeries."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causaltoolkit.data.reading import categories
from causaltoolkit.data.reading.combine import combined
from causaltoolkit.data.reading.files import file_table
from causaltoolkit.data.reading.numbers import blank_non_values
from causaltoolkit.data.reading.objects import object_table
from causaltoolkit.data.reading.roles import find_roles, in_usual_layout, record
from causaltoolkit.data.reading.steps import Recording, count_steps, rows_per_step
from causaltoolkit.data.reading.table import RawTable, joined
from causaltoolkit.data.reading.variables import requested
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import DataError, OptionError, unknown_name
from causaltoolkit.options import DataOptions


def load(data: Any, options: DataOptions) -> TimeSeries:
    """One TimeSeries from a DataFrame, Series, dict, array or path, or from a list of these."""
    if isinstance(data, TimeSeries):
        series = data if options.columns is None else _selected(data, options.columns)
        return series if options.missing is None else _without_codes(series, options.missing)
    recording, steps = count_steps(_recording(data, options))
    return TimeSeries(
        recording.values,
        tuple(recording.names),
        recording.runs,
        steps,
        recording.times,
        notes=recording.notes,
        sources=recording.sources,
        rows_per_step=recording.rows_per_step,
        blocks=categories.blocks(recording.names, recording.values),
        run_names=() if recording.run_labels is None else tuple(joined([recording.run_labels])),
        has_stated_gaps=options.missing is not None,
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
    if unknown := options.keys() - valid:
        raise OptionError(unknown_name("option", min(unknown), valid))
    recording, _ = count_steps(_recording(data, DataOptions(**options)))
    frame = recording.to_frame()
    frame.attrs = {"notes": list(recording.notes), "sources": [str(path) for path in recording.sources]}
    return frame


def _selected(series: TimeSeries, columns: Sequence[str]) -> TimeSeries:
    table = RawTable.of(series.names, series.values.T)
    (wanted,) = requested([table], columns)
    return series.select([list(table.columns).index(name) for name in wanted or ()])


def _without_codes(series: TimeSeries, codes: Sequence[float]) -> TimeSeries:
    values = series.values.astype(float)
    notes = blank_non_values(values, series.names, codes)
    return replace(series, values=values, has_stated_gaps=True).with_notes(*notes)


def _recording(data: Any, options: DataOptions) -> Recording:
    items = _labelled(data)
    tables, settings = [], {}
    for label, item in items.items():
        with _blamed(items, label):
            is_file = _is_path(item)
            table = file_table(Path(item).expanduser(), options) if is_file else object_table(item, options)
            table.label = label
            table, settings[label] = in_usual_layout(table, options)
            tables.append(table)
    roles = {}
    for label, table, wanted in zip(items, tables, requested(tables, options.columns), strict=True):
        if wanted != [] or len(items) == 1:
            with _blamed(items, label):
                roles[label] = find_roles(table, settings[label], wanted, is_alone=len(items) == 1)
    # Every input codes a column of categories alike, even one that lacks some of its labels.
    coded = {name for found in roles.values() for name in found.categories}
    levels = {name: categories.levels(table.columns.get(name) for table in tables) for name in coded}
    parts = {}
    for label, found in roles.items():
        with _blamed(items, label):
            parts[label] = record(found, levels, settings[label])

    first = next(iter(parts.values()))
    recording = combined(parts, tables, options, are_files=all(map(_is_path, items.values())))
    if options.resample is not None:
        recording = replace(recording, rows_per_step=rows_per_step(first, options.resample))
    return replace(recording, sources=tuple(source for table in tables for source in table.sources))


def _labelled(data: Any) -> dict[str, Any]:
    """Each input under the label that messages and clashing column names give it."""
    is_dict = isinstance(data, Mapping) and not hasattr(data, "coords")  # xarray's Dataset is one input
    if is_dict and data and all(_is_path(item) or _dimensions(item) > 1 for item in data.values()):
        return {str(label): item for label, item in data.items()}
    if not isinstance(data, list | tuple) or not data or not all(map(_is_input, data)):
        return {Path(data).stem if _is_path(data) else "data": data}
    are_vectors = all(isinstance(item, np.ndarray) and item.ndim == 1 for item in data)
    if are_vectors and len(set(map(len, data))) == 1:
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
    return _is_path(item) or _dimensions(item) >= (2 if isinstance(item, list | tuple) else 1)


def _dimensions(item: Any) -> int:
    if isinstance(item, list | tuple):
        return 1 + (_dimensions(item[0]) if item else 0)
    return len(getattr(item, "shape", ()))


@contextmanager
def _blamed(items: dict[str, Any], label: str) -> Iterator[None]:
    """Say in a message which input it is about."""
    try:
        yield
    except DataError as error:
        is_file = _is_path(items[label])
        if not is_file and len(items) == 1:
            raise
        raise DataError(f"{items[label] if is_file else label}: {error}") from error.__cause__
