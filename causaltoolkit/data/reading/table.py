"""One input as named columns, before any of them has a role."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeGuard

import numpy as np
import pandas as pd

from causaltoolkit.data.reading.counters import is_counter
from causaltoolkit.errors import DataError, unknown_name

# Numbers are a float array. Dates, text and mixed cells are an Index.
Column = np.ndarray | pd.Index


@dataclass
class RawTable:
    """Columns of equal length, and what is known about their origin.

    Attributes
    ----------
    unnamed, repeated
        The columns whose name was made up, and those whose name occurs more than once.
    index
        The columns that were a DataFrame's index. They are never variables.
    runs
        Each row's run, if the shape of the input tells it.
    decimal
        The decimal mark of the file, if its first rows settle it.
    remarks, problems
        For a column, what to tell the user if it is analysed, and why it cannot be.
    """

    columns: dict[str, Column] = field(default_factory=dict)
    unnamed: set[str] = field(default_factory=set)
    repeated: set[str] = field(default_factory=set)
    index: list[str] = field(default_factory=list)
    runs: np.ndarray | None = None
    decimal: str | None = None
    label: str = ""
    sources: tuple[Path, ...] = ()
    notes: list[str] = field(default_factory=list)
    remarks: dict[str, list[str]] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)
    _counters: dict[str, bool] = field(default_factory=dict)

    @classmethod
    def of(cls, names: Iterable[object], columns: Iterable[Column]) -> "RawTable":
        table = cls()
        for name, column in zip(names, columns, strict=True):
            table.add(name, column)
        return table

    @property
    def n_rows(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    @property
    def numeric(self) -> list[str]:
        columns = self.columns.items()
        return [name for name, column in columns if isinstance(column, np.ndarray) and name not in self.index]

    def is_counter(self, name: str) -> bool:
        if name not in self._counters:
            self._counters[name] = is_counter(np.asarray(self.columns[name]))
        return self._counters[name]

    def notes_on(self, names: Sequence[str]) -> list[str]:
        """The remarks on columns that are about to be used. A problem with one of them is an error."""
        if faulty := [name for name in names if name in self.problems]:
            raise DataError(self.problems[faulty[0]])
        return [note for name in names for note in self.remarks.get(name, ())]

    def replacing(self, other: "RawTable", notes: list[str]) -> "RawTable":
        return replace(self, label=other.label, sources=other.sources, notes=notes)

    def add(self, given: object, column: Column) -> str:
        """Add a column under a tidy name that no other has, and return that name."""
        name = tidy(given)
        unnamed = not name or name.startswith("Unnamed: ")
        name = name or f"x{len(self.columns)}"
        if name in self.columns:
            twin, name = name, f"{name} ({len(self.columns) + 1})"
            if not unnamed:
                self.repeated |= {twin, name}
        if unnamed:
            self.unnamed.add(name)
        self.columns[name] = column
        return name

    def match(self, wanted: object) -> str | None:
        """The column that the user means: the one of that name, or else of that name in another case."""
        name = tidy(wanted)
        if name in self.columns:
            return name
        if f"x{name}" in self.unnamed:  # a column of an array, by its number
            return f"x{name}"
        return next((known for known in self.columns if known.casefold() == name.casefold()), None)

    def require(self, wanted: object) -> str:
        if (name := self.match(wanted)) is None:
            raise DataError(unknown_name("column", wanted, self.columns))
        return name

    def require_all(self, wanted: object) -> list[str]:
        """One column or several, given as a list or with commas."""
        if isinstance(wanted, str) and self.match(wanted) is None:
            wanted = wanted.split(",")
        names = wanted if isinstance(wanted, list | tuple) else [wanted]
        return list(dict.fromkeys(map(self.require, names)))


def tidy(name: object) -> str:
    """A name with single spaces and composed accents. The levels of a MultiIndex are joined."""
    text = " ".join(map(str, name)) if isinstance(name, tuple) else str(name)
    return unicodedata.normalize("NFC", " ".join(text.split()))


def folded(text: str) -> str:
    """Lower case without accents, for looking words up."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return letters if letters.isascii() else "".join(c for c in letters if not unicodedata.combining(c))


def as_column(cells: pd.Series | pd.Index) -> Column:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = pd.Index(np.asarray(cells))
    if isinstance(cells.dtype, pd.PeriodDtype):
        return pd.PeriodIndex(cells).to_timestamp()
    if cells.dtype.kind == "c":
        raise DataError(f"Column {cells.name!r} holds complex numbers. Pass their real part or their size.")
    if cells.dtype.kind in "fiub":
        return cells.to_numpy(dtype=float, na_value=np.nan)
    if cells.dtype.kind == "m":
        return pd.TimedeltaIndex(cells)
    if cells.dtype.kind == "M" and not isinstance(cells, pd.DatetimeIndex):
        return pd.DatetimeIndex(cells)
    return cells if isinstance(cells, pd.Index) else pd.Index(cells, dtype=cells.dtype)


def is_text(column: Column | None) -> TypeGuard[pd.Index]:
    return isinstance(column, pd.Index) and column.dtype.kind not in "Mm"


def varies(column: Column) -> bool:
    first, last = column[0], column[-1]
    return (pd.notna(first) and pd.notna(last) and first != last) or pd.Index(column).nunique() > 1


def sample(column: pd.Index, size: int = 40) -> list[str]:
    """Some filled cells from all parts of a column, as text."""
    cells = column[:: max(1, len(column) // size)]
    if cells.hasnans:
        filled = column.dropna()
        cells = filled[:: max(1, len(filled) // size)]
    return [str(cell).strip() for cell in cells.tolist()]


def holds(test: Callable[[str], object], column: Column) -> bool:
    """Whether a column is text, and most of its cells pass a test such as `is_date`."""
    if not is_text(column):
        return False
    cells = sample(column, 10)
    return 2 * sum(bool(test(cell)) for cell in cells) > len(cells)


def joined(columns: Sequence[Column]) -> list[str]:
    """For each row, its cells in these columns as one label."""
    cells = ([f"{c:.15g}" if isinstance(c, float) else str(c) for c in column.tolist()] for column in columns)
    return [" ".join(row) for row in zip(*cells, strict=True)]
