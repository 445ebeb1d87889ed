"""Frames, Series, dicts and arrays to a Table."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causaltoolkit.data.limits import check_shape
from causaltoolkit.data.reading.table import Table, as_column
from causaltoolkit.errors import DataError


def object_table(data: Any) -> Table:
    if hasattr(data, "to_pandas"):  # polars, pyarrow, xarray
        data = data.to_pandas()
    if isinstance(data, pd.Series):
        data = data.to_frame("" if data.name is None else data.name)
    if isinstance(data, pd.DataFrame):
        return frame_table(data)
    if not isinstance(data, Mapping | list | tuple) and np.ndim(data) == 0:
        raise DataError(
            f"Cannot read data of type {type(data).__name__}. "
            "Pass a DataFrame, a dict of columns, an array, a path, or a list of these."
        )
    try:
        if _has_named_columns(data):
            return frame_table(pd.DataFrame(data))
        return _array_table(np.asanyarray(data))
    except DataError:
        raise
    except (TypeError, ValueError) as error:
        raise DataError(f"The data do not form a table with columns of equal length: {error}.") from error


def frame_table(frame: pd.DataFrame) -> Table:
    check_shape(*frame.shape)
    if all(dtype == np.float64 for dtype in frame.dtypes.tolist()):
        table = Table.of(frame.columns.tolist(), frame.to_numpy().T)
    else:
        table = Table.of(frame.columns.tolist(), (as_column(cells) for _, cells in frame.items()))
    index = frame.index
    if not isinstance(index, pd.RangeIndex) or index.name is not None:
        for level, name in enumerate(index.names):
            if name is None or str(name) not in table.columns:
                shown = name or ("index" if index.nlevels == 1 else f"index {level}")
                shown = f"{shown} of the frame" if shown in table.columns else shown
                table.index.append(table.add(shown, as_column(index.get_level_values(level))))
    table.sources = tuple(map(Path, frame.attrs.get("sources", ())))
    return table


def _has_named_columns(data: Any) -> bool:
    """Whether these are a dict of columns, a list of dicts or a structured array."""
    if isinstance(data, list | tuple):
        return bool(data) and isinstance(data[0], Mapping)
    return isinstance(data, Mapping) or bool(np.asarray(data).dtype.names)


def _array_table(array: np.ndarray) -> Table:
    if array.ndim > 3:
        raise DataError(
            f"The array has {array.ndim} dimensions. Pass (rows, variables) or (runs, rows, variables)."
        )
    if array.size == 0:
        return Table()
    n_columns = array.shape[-1] if array.ndim > 1 else 1
    check_shape(array.size // n_columns, n_columns)
    rows = array.reshape(-1, n_columns)
    if rows.dtype.kind in "fiub":
        table = Table.of([""] * n_columns, np.asarray(np.ma.filled(rows.astype(float, copy=False), np.nan)).T)
    else:
        table = frame_table(pd.DataFrame(rows, columns=[""] * n_columns).infer_objects())
    if array.ndim == 3:
        table.runs = np.repeat(np.arange(len(array)), array.shape[1])
    return table
