"""Readers of data in memory: frames, Series, dicts, arrays and xarray's objects."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causaltoolkit.data.reading.limits import MAX_VARIABLES, check_shape
from causaltoolkit.data.reading.names import has_word, time_kind
from causaltoolkit.data.reading.table import RawTable, as_column
from causaltoolkit.data.reading.wording import option
from causaltoolkit.errors import DataError
from causaltoolkit.options import DataOptions


def object_table(data: Any, options: DataOptions) -> RawTable:
    if hasattr(type(data), "coords"):
        data = _by_dimension_names(data)
    if hasattr(type(data), "to_pandas"):  # polars, pyarrow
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
        return _array_table(np.asanyarray(data), options)
    except DataError:
        raise
    except (TypeError, ValueError) as error:
        raise DataError(f"The data do not form a table with columns of equal length: {error}.") from error


def frame_table(frame: pd.DataFrame) -> RawTable:
    check_shape(*frame.shape)
    if all(dtype == np.float64 for dtype in frame.dtypes.tolist()):
        table = RawTable.of(frame.columns.tolist(), frame.to_numpy().T)
    else:
        table = RawTable.of(frame.columns.tolist(), (as_column(cells) for _, cells in frame.items()))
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


def _by_dimension_names(data: Any) -> Any:
    """xarray's data as a frame indexed by run and time, or as an array if no dimension is time."""
    dims = [dim for dim in data.dims if data[dim].dtype.kind in "Mm" or time_kind(str(dim))]
    if not dims:
        return data.to_dataframe() if hasattr(data, "data_vars") else data.to_numpy()
    time = min(dims, key=lambda dim: (data[dim].dtype.kind not in "Mm", not has_word(str(dim), "times?")))
    others = [dim for dim in data.dims if dim != time]
    if not isinstance(data, Mapping) and others:
        runs, variables = "(trial|epoch|run|subject|member|session)s?", "(chan(nel)?|var(iable)?|feature)s?"
        others.sort(key=lambda dim: has_word(str(dim), variables) - has_word(str(dim), runs))
        data = data.to_dataset(dim=others.pop())
    data = data if isinstance(data, Mapping) else data.to_dataset(name=data.name or "x0")
    frame = data.reset_coords(drop=True).to_dataframe(dim_order=[*others, time])
    return frame.rename_axis([*(f"{dim} id" for dim in others), "time"])


def _refuse_swapped(array: np.ndarray) -> None:
    """Time is the axis along which values change least, or one far longer than the rows."""
    rows, columns = array.shape[-2:]
    if columns <= max(rows, 20) or rows < 2:
        return
    part = array[:20, :100, :1000] if array.ndim == 3 else array[:100, :1000]
    down, across = (np.nan_to_num(np.abs(np.diff(part.astype(float), axis=a))).mean() for a in (-2, -1))
    if across < 0.8 * down or columns >= max(50, rows * (10 if array.ndim == 3 else 30)):
        raise DataError(
            f"The array's axes look swapped (transposed): its shape {array.shape} would mean {rows:,} time "
            f"steps of {columns:,} variables. If time comes last, pass {option('layout', 'transposed')}. "
            f"If the shape is right, pass DataFrames, within the limit of {MAX_VARIABLES:,} variables."
        )


def _array_table(array: np.ndarray, options: DataOptions) -> RawTable:
    if array.ndim > 3:
        raise DataError(f"The array has {array.ndim} dimensions. Pass ([runs,] rows, variables).")
    if array.size == 0:
        return RawTable()
    if options.layout == "transposed" and array.ndim == 3:
        array = array.swapaxes(1, 2)
    if options.layout is None and array.ndim > 1 and array.dtype.kind in "fiub":
        _refuse_swapped(array)
    n_columns = array.shape[-1] if array.ndim > 1 else 1
    check_shape(array.size // n_columns, n_columns)
    rows = array.reshape(-1, n_columns)
    if rows.dtype.kind in "fiub":
        unmasked = np.ma.filled(rows.astype(float, copy=False), np.nan)
        table = RawTable.of([""] * n_columns, np.asarray(unmasked).T)
    else:
        table = frame_table(pd.DataFrame(rows, columns=[""] * n_columns).infer_objects())
    if array.ndim == 3:
        table.runs = np.repeat(np.arange(len(array)), array.shape[1])
    return table
