"""Readers of files, archives and standard input. Each format is left to its library."""

import bz2
import gzip
import io
import json
import lzma
import sys
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from causaltoolkit.data.reading import limits
from causaltoolkit.data.reading.delimited import text_table
from causaltoolkit.data.reading.header import HEAD_ROWS, find_header, trimmed_table
from causaltoolkit.data.reading.objects import object_table
from causaltoolkit.data.reading.table import RawTable
from causaltoolkit.data.reading.wording import option, quoted
from causaltoolkit.errors import DataError, ToolkitError, unknown_name
from causaltoolkit.options import DataOptions

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_UNREAD = (
    "xml html htm pdf doc docx numbers h5 hdf5 hdf nc nc4 grib grb2 pkl pickle joblib npz rds rdata rda "
    "sas7bdat xpt db sqlite duckdb orc avro edf bdf fif tdms wav png jpg tar tgz 7z rar zst"
)


def file_table(path: Path, options: DataOptions) -> RawTable:
    if path.is_dir():
        raise DataError("Cannot read a folder. Name the files in it.")
    try:
        if str(path) == "-":
            return _table(_unpacked(sys.stdin.buffer), "", options)
        limits.check_bytes(path.stat().st_size)
        if (suffix := path.suffix.lower()) == ".zip":
            with zipfile.ZipFile(path) as archive:
                parts = (part for part in archive.infolist() if "__MACOSX" not in part.filename)
                name, notes = _chosen("file", {part.filename: part.file_size for part in parts}, options)
                table = _table(_unpacked(archive.open(name)), Path(name).suffix.lower(), options)
            table.notes[:0] = notes
        else:
            with _OPENERS.get(suffix, open)(path, "rb") as file:
                inner = Path(path.stem).suffix.lower() if suffix in _OPENERS else suffix
                table = _table(_unpacked(file) if suffix in _OPENERS else file, inner, options)
    except (ToolkitError, MemoryError):
        raise
    except UnicodeError as error:
        raise DataError(
            f"The file is not {options.encoding or 'UTF-8'} text. Save it as UTF-8 CSV or name its encoding, "
            f"such as {option('encoding', 'cp1252')} for Windows in Western languages, or utf-16."
        ) from error
    except json.JSONDecodeError as error:
        raise DataError(f"The file is no valid JSON ({error}). Name JSON Lines files .jsonl.") from error
    except Exception as error:  # each library has errors of its own for a damaged file
        reason = str(getattr(error, "strerror", None) or error).strip().rstrip(".")
        raise DataError(f"Cannot read the file: {reason}.") from error
    table.sources = (path.absolute(),)
    return table


def _unpacked(file: IO[bytes]) -> IO[bytes]:
    """Read in pieces, so that an archive of a huge file cannot fill the memory."""
    content = io.BytesIO()
    while piece := file.read(1 << 20):
        content.write(piece)
        limits.check_bytes(content.tell())
    return io.BytesIO(content.getvalue())


def _table(file: IO[bytes], suffix: str, options: DataOptions) -> RawTable:
    data: Any
    if suffix[1:] in _UNREAD.split():
        raise DataError(f"Cannot read a {suffix} file. Save it as CSV or Parquet, or pass a DataFrame.")
    if suffix in _WORKBOOKS:
        return _workbook_table(file, options)
    if suffix in (".parquet", ".pq"):
        from pyarrow.parquet import ParquetFile

        data = ParquetFile(file)
        limits.check_shape(data.metadata.num_rows, data.metadata.num_columns)
        data = data.read()
    elif suffix in (".feather", ".arrow"):
        data = pd.read_feather(file)
    elif suffix == ".dta":
        data = pd.read_stata(file, convert_categoricals=False)
    elif suffix in (".sav", ".zsav"):
        try:
            from pyreadstat import read_sav
        except ImportError:
            raise DataError("SPSS files need pyreadstat: pip install pyreadstat") from None
        source: Any = getattr(file, "name", file)
        data = read_sav(source)[0]
    elif suffix == ".npy":
        data = np.load(file, allow_pickle=False)
    elif suffix == ".mat":
        data = _matlab(file, options)
    else:
        text = file.read().decode(options.encoding or "utf-8").removeprefix("\ufeff")
        if suffix not in (".json", ".jsonl", ".ndjson"):
            return text_table(text.encode(), options)
        lines = (line for line in text.split("\n") if line.strip())
        data = _json(json.loads(text) if suffix == ".json" else list(map(json.loads, lines)))
    return object_table(data, options)


def _chosen(what: str, sizes: Mapping[str, int], options: DataOptions) -> tuple[str, list[str]]:
    """The part that `sheet` names or else the fullest, and a note on the others."""
    if options.sheet is not None and options.sheet not in sizes:
        raise DataError(unknown_name(what, options.sheet, sizes))
    if not sizes:
        raise DataError("The file is empty.")
    name = options.sheet or max(sizes, key=sizes.__getitem__)
    others = [] if options.sheet else [other for other, size in sizes.items() if size and other != name]
    note = f"Read the fullest {what}, {name!r}, and not {quoted(others)}; sheet= chooses."
    return name, [note] if others else []


def _workbook_table(file: IO[bytes], options: DataOptions) -> RawTable:
    from python_calamine import CalamineError, SheetVisibleEnum, load_workbook

    if zipfile.is_zipfile(file):
        limits.check_bytes(sum(part.file_size for part in zipfile.ZipFile(file).infolist()))
    file.seek(0)
    try:
        with load_workbook(file) as book:
            shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            titles = [title for title in book.sheet_names if title == options.sheet] or shown
            sheets = {t: book.get_sheet_by_name(t, load_merged_cells=False).to_python() for t in titles}
    except CalamineError as error:
        raise DataError(f"The file is empty, damaged or no workbook ({error}). Save it again.") from error
    title, notes = _chosen("sheet", {title: _fullness(rows) for title, rows in sheets.items()}, options)
    rows = sheets[title]
    header = find_header([[_shown(cell) for cell in row] for row in rows[:HEAD_ROWS]])
    columns = zip(*rows[header.start :], strict=True)
    table = trimmed_table(header, (pd.Series([None if c == "" else c for c in column]) for column in columns))
    table.notes[:0] = notes
    return table


def _fullness(rows: list[list[Any]]) -> int:
    return len(rows) + sum(not isinstance(cell, str) for row in rows for cell in row)


def _shown(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()


def _json(data: Any) -> Any:
    """The table in records, columns, one of pandas' layouts, or an object that wraps one of these."""
    if isinstance(data, list) and data and isinstance(data[0], dict):
        return pd.json_normalize(data).map(lambda cell: str(cell) if isinstance(cell, list) else cell)
    if not isinstance(data, dict):
        return data
    if {"columns", "data"} <= data.keys():
        return pd.DataFrame(data["data"], data.get("index"), data["columns"])
    parts = {name: part for name, part in data.items() if isinstance(part, list | dict) and part}
    inner = max(parts.values(), key=lambda part: len(str(part)), default=[])
    cells = list(inner.values() if isinstance(inner, dict) else inner)
    if any(isinstance(cell, list | dict) for cell in cells):
        return _json(inner)
    frame = pd.DataFrame(parts)
    return frame.T if isinstance(inner, dict) and len(parts) > len(inner) else frame


def _matlab(file: IO[bytes], options: DataOptions) -> Any:
    """The longest arrays, also those in a struct, side by side; or the one that `sheet` names."""
    from scipy.io import loadmat

    try:
        saved = loadmat(file, simplify_cells=True)
    except NotImplementedError:
        raise DataError("MATLAB's format 7.3 is not supported. Save the file again with '-v7'.") from None
    if options.sheet is not None:
        saved = {options.sheet: saved[_chosen("variable", dict.fromkeys(saved, 0), options)[0]]}
    fields = (item for k, v in saved.items() for item in (v.items() if isinstance(v, dict) else [(k, v)]))
    arrays = {k: v for k, v in fields if k[0] != "_" and isinstance(v, np.ndarray) and v.dtype.kind in "fiub"}
    if not arrays:
        raise DataError("The file holds no array of numbers. Save a table with writetable, as CSV.")
    largest = max(arrays.values(), key=np.size)
    alike = {name: array for name, array in arrays.items() if len(array) == len(largest) and array.ndim < 3}
    if largest.ndim > 2 or (largest.ndim == 2 and len(alike) == 1):
        return largest
    frames = (pd.DataFrame(a).add_prefix(k) if a.ndim > 1 else pd.DataFrame({k: a}) for k, a in alike.items())
    return pd.concat(frames, axis=1)
