"""Text, Excel, Parquet and NumPy files to a Table."""

import bz2
import csv
import gzip
import io
import lzma
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterable
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causaltoolkit.data import limits
from causaltoolkit.data.reading.header import HEAD_ROWS, Header, count_values, cut_footer, find_header
from causaltoolkit.data.reading.names import time_kind
from causaltoolkit.data.reading.numbers import MISSING, decimal_mark
from causaltoolkit.data.reading.objects import frame_table, object_table
from causaltoolkit.data.reading.table import Table, as_column
from causaltoolkit.data.reading.wording import listed, option
from causaltoolkit.errors import DataError, unknown_name
from causaltoolkit.options import DataOptions

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_UNREAD = (".json", ".xml", ".html", ".pdf", ".zip", ".mat", ".h5", ".nc", ".pkl", ".npz", ".rds", ".sav")
_SEPARATORS = "\t;|, "  # in a tie the first wins, since commas and spaces also occur inside numbers
_NO_DECIMAL_MARK = "\x01"  # keeps 1.234 as text until its whole column has been seen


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
            table = _text_table(path, options)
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


def _text_table(path: Path, options: DataOptions) -> Table:
    with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
        content = _contents(file)
    stream = io.TextIOWrapper(io.BytesIO(content), encoding=options.encoding or "utf-8-sig")
    lines = list(islice(stream, HEAD_ROWS))
    separator = _separator(lines)
    rows, line_numbers = _split_lines(lines, separator)
    header = find_header(rows)
    body = rows[header.start :]
    names = _names(header, body, line_numbers[header.start :], separator)
    limits.check_shape(content.count(b"\n") - line_numbers[header.start], len(names))

    # Commas that separate cells leave the point as the only bare decimal mark.
    proven = decimal_mark(cell for row in body[:: len(body) // 20 + 1] for cell in row[:60])
    mark = options.decimal or proven or ("." if separator in ", " else _NO_DECIMAL_MARK)
    stream.seek(0)
    for _ in range(line_numbers[header.start]):
        stream.readline()
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        try:
            frame = pd.read_csv(
                stream,
                sep=r"\s+" if separator == " " else separator,
                names=range(len(names)),
                decimal=mark,
                na_values=sorted(MISSING | {"NA", "NaN", "NULL", "N/A"}),
                keep_default_na=False,
                skipinitialspace=True,
                comment="#" if separator == " " else None,
            )
        except pd.errors.ParserError as error:
            if found := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", str(error)):
                expected, line, seen = map(int, found.groups())
                raise DataError(_ragged(line + line_numbers[header.start], seen, expected)) from error
            raise DataError("A quotation mark is opened and never closed. Remove or close it.") from error
    table = _finished(names, (cells for _, cells in frame.items()), header)
    table.decimal = proven
    return table


def _contents(file: io.BufferedIOBase) -> bytes:
    """Read in pieces, so that a small archive of a huge file is refused before it fills the memory."""
    content = io.BytesIO()
    while piece := file.read(1 << 22):
        content.write(piece)
        limits.check_bytes(content.tell())
    return content.getvalue()


def _separator(lines: list[str]) -> str:
    """The separator that cuts the most numbers and dates out of some lines."""
    spread = [line[:1000] for line in lines[:: -max(1, len(lines) // 8)]]

    def merit(separator: str) -> tuple[int, int]:
        rows = [row for row in _split_lines(spread, separator)[0] if len(row) > 1]
        return sum(map(count_values, rows)), -sum(map(len, rows))

    present = [
        separator
        for separator in _SEPARATORS
        if 2 * sum(separator in line for line in spread) >= len(spread) - 1
    ]
    return max(present, key=merit) if len(present) > 1 else (*present, ",")[0]


def _split_lines(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The cells of each row, and the line at which each row starts (and at which one more would)."""
    if separator == " ":
        lines = [" ".join(line.removeprefix("#").split()) for line in lines]
    reader = csv.reader(
        (line.removeprefix("# ") for line in lines), delimiter=separator, skipinitialspace=True
    )
    rows, starts = [], [0]
    for row in reader:
        rows.append([cell.strip() for cell in row])
        starts.append(reader.line_num)
    return rows, starts


def _names(header: Header, body: list[list[str]], line_numbers: list[int], separator: str) -> list[str]:
    """A name for every cell of a row. Rows that do not fit the header would put values in wrong columns."""
    rows = [(number + 1, row) for number, row in zip(line_numbers, body, strict=False) if any(row)]
    names = header.names or [""] * len(rows[0][1])
    if rows and all(len(row) == len(names) + 1 and row[-1] for _, row in rows[:20]):
        first = rows[0][1][0]
        if first == "1" or not (time_kind(names[0]) or first.lstrip("-").isdigit()):
            names = ["", *names]  # R writes no name above its row names
    for number, row in rows:
        too_short = separator == " " and len(row) < len(names)
        if (too_short or any(row[len(names) :])) and count_values(row[:1] if too_short else row):
            raise DataError(_ragged(number, len(row), len(names)))
    return names + [""] * (max((len(row) for _, row in rows), default=0) - len(names))


def _ragged(line: int, seen: int, expected: int) -> str:
    return (
        f"Line {line:,} has {seen} cells where the table has {expected} columns. "
        "Correct it, and put cells that contain the separator (such as 1,5) in quotes."
    )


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
    title = max(
        sheets,
        key=lambda title: (
            sum(not isinstance(cell, str) for row in sheets[title] for cell in row) + len(sheets[title])
        ),
    )
    rows = sheets.pop(title)
    header = find_header([[_shown(cell) for cell in row] for row in rows[:HEAD_ROWS]])
    limits.check_shape(len(rows), len(rows[0]))
    columns = zip_longest(*rows[header.start :])
    cells = (pd.Series([None if cell == "" else cell for cell in column]) for column in columns)
    table = _finished(header.names or [""] * len(rows[0]), cells, header)
    if others := [other for other in sheets if sheets[other]]:
        table.notes.insert(0, f"Read the fullest sheet, {title!r}, and not {listed(others)}; sheet= chooses.")
    return table


def _shown(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()


def _parquet_table(path: Path) -> Table:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        limits.check_shape(file.metadata.num_rows, file.metadata.num_columns)
        return frame_table(file.read().to_pandas())


def _finished(names: list[str], columns: Iterable[pd.Series], header: Header) -> Table:
    table = Table(notes=list(header.notes))
    for name, cells in zip(names, columns, strict=False):
        if name or cells.notna().any():
            table.add(name, as_column(cells))
    cut_footer(table)
    return table
