"""Parser of delimited text (CSV, TSV, ...), with detection of the separator and the decimal mark."""

import csv
import io
import re
import warnings
from itertools import islice

import pandas as pd

from causaltoolkit.data.reading import limits
from causaltoolkit.data.reading.header import (
    HEAD_ROWS,
    Header,
    count_values,
    find_header,
    is_word,
    trimmed_table,
)
from causaltoolkit.data.reading.names import has_word, time_kind
from causaltoolkit.data.reading.numbers import MISSING, decimal_mark
from causaltoolkit.data.reading.table import RawTable
from causaltoolkit.errors import DataError
from causaltoolkit.options import DataOptions

_SEPARATORS = "\t;|, "  # in a tie the first wins, since commas and spaces also occur inside numbers
_NO_DECIMAL_MARK = "\x01"  # keeps 1.234 as text until its whole column has been seen
_MISSING = sorted(MISSING - {"none"} | {"NA", "NaN", "NULL", "N/A"})
_LOSES_TINY_DIGITS = pd.__version__.startswith(("2.", "3.0."))  # counts leading zeros among its 17 digits
_RAGGED = "Correct it, and put cells that contain the separator (such as 1,5) in quotes."
_PROSE = (  # words that mark a comment as a description, and not as the columns' names
    "data|file|log|logger|dump|export(ed)?|record(ed|ings?)|measurements|readings|results|raw|test|experiment"
    "|generated|created|saved|version|sample|example|by|of|the|from|for|with|my|and|at|no|is"
)


def text_table(content: bytes, options: DataOptions) -> RawTable:
    """Study the first lines cell by cell, then let pandas read the whole at its own speed."""
    lines = list(islice(io.TextIOWrapper(io.BytesIO(content), "utf-8", newline=""), HEAD_ROWS))
    separator = _separator(lines)
    rows, line_starts = _split_lines(lines, separator)
    usual = len(rows[len(rows) * 2 // 3]) if rows else 0
    for at, row in enumerate(rows):
        if lines[line_starts[at]].startswith("#") and _is_comment(row, usual):
            rows[at] = []
    header = find_header(rows)
    body = {start + 1: row for start, row in zip(line_starts, rows, strict=False) if any(row)}
    skipped = line_starts[header.start]
    body = {line: row for line, row in body.items() if line > skipped}
    header = _fitted(header, body, separator)
    limits.check_shape(content.count(b"\n") - skipped, len(header.names))

    proven = decimal_mark(cell for row in list(body.values())[:: len(body) // 20 + 1] for cell in row[:60])
    # Commas that separate cells leave the point as the only decimal mark outside quotes.
    mark = options.decimal or proven or ("." if separator in ", " else _NO_DECIMAL_MARK)
    has_tiny = _LOSES_TINY_DIGITS and f"0{mark}00000".encode() in content
    mark = _NO_DECIMAL_MARK if has_tiny and mark == "," else mark
    footnotes = (line.count(separator.encode()) + 1 for line in content[-2000:].splitlines()[1:])
    width = max(len(header.names), *map(len, body.values()), *footnotes, 0)
    content = content[len("".join(lines[:skipped]).encode()) :]
    content = re.sub(rb"\n# [^\r\n]*", b"\n", content) if b"\n# " in content else content
    frame = _parse(content, separator, width, mark, skipped, is_exact=has_tiny and mark == ".")
    table = trimmed_table(header, (cells for _, cells in frame.items()))
    table.decimal = proven
    return table


def _is_comment(row: list[str], width: int) -> bool:
    """Whether a line that starts with # is prose. NumPy and gnuplot put the columns' names there."""
    if not row or row[0].casefold() in MISSING - {""} or has_word(row[0], "t|time(stamp)?|date|year"):
        return False
    text = " ".join(row)
    is_sentence = re.search(r"[.:!]( |$)| \d+$", text) or re.fullmatch(r"[A-Z][a-z]+( [a-z]{2,})+", text)
    return (width < 4 and (has_word(text, _PROSE) or bool(is_sentence))) or len(row) < width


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
    last_full = max((at for at, row in body.items() if len(row) == width and not is_word(row[0])), default=0)
    for line, row in body.items():
        is_short = separator == " " and len(row) < width and line < last_full  # which cell is empty?
        if (is_short or any(row[width:])) and not is_word(row[0]) and (line < last_full or separator != " "):
            raise DataError(f"Line {line:,} has {len(row)} cells, but the table {width} columns. {_RAGGED}")
    return header


def _start_with_row_names(rows: list[list[str]], names: list[str], separator: str) -> bool:
    """R writes a name or number in front of each row, and nothing above them."""
    if all(row[0] == str(number) for number, row in enumerate(rows, start=1)):
        return True
    return separator != "," and not time_kind(names[0]) and not rows[0][0].lstrip("-").isdigit()


def _parse(text: bytes, separator: str, width: int, mark: str, skipped: int, is_exact: bool) -> pd.DataFrame:
    exact: dict = {"float_precision": "round_trip"} if is_exact else {}
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                io.BytesIO(text),
                sep=r"\s+" if separator == " " else separator,
                names=range(width),
                decimal=mark,
                na_values=_MISSING,
                keep_default_na=False,
                skipinitialspace=True,
                comment="#" if separator == " " else None,
                **exact,
            )
    except pd.errors.ParserError as error:
        if found := re.search(r"in line (\d+), saw (\d+)", str(error)):
            line = int(found[1]) + skipped
            raise DataError(f"Line {line:,} has {found[2]} cells, more than the table. {_RAGGED}") from error
        raise DataError("A quotation mark is opened and never closed. Remove or close it.") from error
