"""Text, Excel, Parquet and NumPy files to a Table."""

import csv
import lzma
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causaltoolkit.data import limits
from causaltoolkit.data.reading.delimited import text_table
from causaltoolkit.data.reading.header import HEAD_ROWS, find_header
from causaltoolkit.data.reading.objects import frame_table, object_table
from causaltoolkit.data.reading.table import Table
from causaltoolkit.data.reading.trimming import trimmed_table
from causaltoolkit.data.reading.wording import listed, option
from causaltoolkit.errors import DataError, unknown_name
from causaltoolkit.options import DataOptions

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_UNREAD = (".json", ".xml", ".html", ".pdf", ".zip", ".mat", ".h5", ".nc", ".pkl", ".npz", ".rds", ".sav")


def file_table(path: Path, options: DataOptions) -> Table:
    suffix = path.suffix.lower()
    if suffix in _UNREAD or path.is_dir():
        kind = "a folder" if path.is_dir() else f"a {suffix} file"
        raise DataError(f"Cannot read {kind}. Pass CSV, TSV, Excel or Parquet files, or a DataFrame.")
    try:
        limits.check_bytes(path.stat().st_size)
        if suffix in _WORKBOOKS:
            table = _workbook_table(path, options)
        elif suffix in (".parquet", ".pq"):
            table = _parquet_table(path)
        elif suffix == ".npy":
            table = object_table(np.load(path, mmap_mode="r", allow_pickle=False))
        else:
            table = text_table(path, options)
    except DataError:
        raise
    except UnicodeError as error:
        raise DataError(
            f"The file is not {options.encoding or 'UTF-8'} text. Save it as UTF-8 or name its encoding, "
            f"such as {option('encoding', 'cp1252')} for Windows in Western languages, or utf-16."
        ) from error
    except (OSError, EOFError, ValueError, csv.Error, lzma.LZMAError, zlib.error) as error:
        reason = str(getattr(error, "strerror", None) or error).strip().rstrip(".")
        raise DataError(f"Cannot read the file: {reason}.") from error
    table.sources = (path.absolute(),)
    return table


def _workbook_table(path: Path, options: DataOptions) -> Table:
    from python_calamine import CalamineError, load_workbook

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            limits.check_bytes(sum(part.file_size for part in archive.infolist()))
    try:
        with path.open("rb") as file, load_workbook(file) as book:
            titles = book.sheet_names
            if options.sheet is not None and options.sheet not in titles:
                raise DataError(unknown_name("sheet", options.sheet, titles))
            wanted = titles if options.sheet is None else [options.sheet]
            sheets = {
                title: book.get_sheet_by_name(title, load_merged_cells=False).to_python() for title in wanted
            }
    except CalamineError as error:
        raise DataError(f"The file is empty, damaged or no workbook ({error}). Save it again.") from error
    title = max(sheets, key=lambda title: _fullness(sheets[title]))
    rows = sheets.pop(title)
    header = find_header([[_shown(cell) for cell in row] for row in rows[:HEAD_ROWS]])

    columns = zip(*rows[header.start :], strict=True)
    cells = (pd.Series([None if cell == "" else cell for cell in column]) for column in columns)
    table = trimmed_table(header, cells)
    if others := [other for other in sheets if sheets[other]]:
        table.notes.insert(0, f"Read the fullest sheet, {title!r}, and not {listed(others)}; sheet= chooses.")
    return table


def _fullness(rows: list[list[Any]]) -> int:
    return len(rows) + sum(not isinstance(cell, str) for row in rows for cell in row)


def _shown(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()


def _parquet_table(path: Path) -> Table:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        limits.check_shape(file.metadata.num_rows, file.metadata.num_columns)
        return frame_table(file.read().to_pandas())
