"""A text file of separated cells (CSV, TSV, ...) to a Table."""

import bz2
import codecs
import csv
import gzip
import io
import lzma
import re
import warnings
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from causaltoolkit.data import limits
from causaltoolkit.data.reading.header import HEAD_ROWS, Header, count_values, find_header, is_word
from causaltoolkit.data.reading.names import time_kind
from causaltoolkit.data.reading.numbers import MISSING, decimal_mark
from causaltoolkit.data.reading.table import Table
from causaltoolkit.data.reading.trimming import trimmed_table
from causaltoolkit.errors import DataError
from causaltoolkit.options import DataOptions

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_SEPARATORS = "\t;|, "  # in a tie the first wins, since commas and spaces also occur inside numbers
_NO_DECIMAL_MARK = "\x01"  # keeps 1.234 as text until its whole column has been seen
_MISSING = sorted(MISSING | {"NA", "NaN", "NULL", "N/A"})
_RAGGED = "Correct it, and put cells that contain the separator (such as 1,5) in quotes."


def text_table(path: Path, options: DataOptions) -> Table:
    """Study the first lines cell by cell, then let pandas read the whole at its own speed."""
    content = _content(path, options.encoding)
    lines = list(islice(io.TextIOWrapper(io.BytesIO(content), "utf-8", newline=""), HEAD_ROWS))
    separator = _separator(lines)
    rows, line_starts = _split_lines(lines, separator)
    header = find_header(rows)
    body = {start + 1: row for start, row in zip(line_starts, rows, strict=False) if any(row)}
    skipped = line_starts[header.start]
    body = {line: row for line, row in body.items() if line > skipped}
    header = _fitted(header, body, separator)
    limits.check_shape(content.count(b"\n") - skipped, len(header.names))

    proven = decimal_mark(cell for row in list(body.values())[:: len(body) // 20 + 1] for cell in row[:60])
    # Commas that separate cells leave the point as the only decimal mark outside quotes.
    mark = options.decimal or proven or ("." if separator in ", " else _NO_DECIMAL_MARK)
    footnotes = (line.count(separator.encode()) + 1 for line in content[-2000:].splitlines()[1:])
    width = max(len(header.names), *map(len, body.values()), *footnotes, 0)
    stream = io.BytesIO(content)
    stream.seek(len("".join(lines[:skipped]).encode()))
    table = trimmed_table(
        header, (cells for _, cells in _parse(stream, separator, width, mark, skipped).items())
    )
    table.decimal = proven
    return table


def _content(path: Path, encoding: str | None) -> bytes:
    """The text as UTF-8. Read in pieces, so that an archive of a huge file cannot fill the memory."""
    content = io.BytesIO()
    with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
        while piece := file.read(1 << 20):
            content.write(piece)
            limits.check_bytes(content.tell())
    text = content.getvalue().decode(encoding).encode() if encoding else content.getvalue()
    return text.removeprefix(codecs.BOM_UTF8)


def _separator(lines: list[str]) -> str:
    """The separator that cuts the most numbers and dates out of some lines."""
    spread = [line[:1000] for line in lines[:: -max(1, len(lines) // 8)]]

    def merit(separator: str) -> tuple[int, int]:
        rows = [row for row in _split_lines(spread, separator)[0] if len(row) > 1]
        return sum(map(count_values, rows)), -sum(map(len, rows))

    usual = [mark for mark in _SEPARATORS if 3 * sum(mark in line for line in spread) >= len(spread)] or [","]
    if len(usual) == 1:
        return usual[0]
    merits = {mark: merit(mark) for mark in usual}
    if any(merits[mark][0] for mark in usual if mark not in ", "):
        merits.pop(" ", None)  # spaces would also cut a date from its time of day
    return max(merits, key=merits.__getitem__)


def _split_lines(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The cells of each row, and the line at which each row starts (and at which one more would)."""
    bare = (line.removeprefix("# ") for line in lines)
    if separator == " ":
        bare = (" ".join(line.removeprefix("#").split()) for line in lines)
    reader = csv.reader(bare, delimiter=separator, skipinitialspace=True)
    rows, starts = [], [0]
    for row in reader:
        limits.check_shape(0, len(row))
        rows.append([cell.strip() for cell in row])
        starts.append(reader.line_num)
    return rows, starts


def _fitted(header: Header, body: dict[int, list[str]], separator: str) -> Header:
    """A header with a name for each cell of a row. Rows that do not fit would put values in wrong columns."""
    first = list(body.values())[:20]
    surplus = {len(row) - len(header.names) for row in first if row[-1]}
    if surplus == {1} and _start_with_row_names(first, header.names, separator):
        header = Header(["", *header.names], header.start, header.notes)
    elif separator == " " and len(surplus) == 1 and min(surplus) < 0:
        header = Header.absent(len(first[0]), header.start, header.notes)  # it was a title
    width = len(header.names)
    for line, row in body.items():
        is_short = separator == " " and len(row) < width  # spaces cannot show which cell is empty
        if (is_short or any(row[width:])) and not is_word(row[0]):
            raise DataError(f"Line {line:,} has {len(row)} cells, but the table {width} columns. {_RAGGED}")
    return header


def _start_with_row_names(rows: list[list[str]], names: list[str], separator: str) -> bool:
    """R writes a name or number in front of each row, and nothing above them."""
    if all(row[0] == str(number) for number, row in enumerate(rows, start=1)):
        return True
    return separator != "," and not time_kind(names[0]) and not rows[0][0].lstrip("-").isdigit()


def _parse(stream: io.BytesIO, separator: str, width: int, mark: str, skipped: int) -> pd.DataFrame:
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                stream,
                sep=r"\s+" if separator == " " else separator,
                names=range(width),
                decimal=mark,
                na_values=_MISSING,
                keep_default_na=False,
                skipinitialspace=True,
                comment="#" if separator == " " else None,
            )
    except pd.errors.ParserError as error:
        if found := re.search(r"in line (\d+), saw (\d+)", str(error)):
            line = int(found[1]) + skipped
            raise DataError(f"Line {line:,} has {found[2]} cells, more than the table. {_RAGGED}") from error
        raise DataError("A quotation mark is opened and never closed. Remove or close it.") from error
