"""Detection of panel structure: the run (subject, trial, country) that each row belongs to."""

import numpy as np
import pandas as pd

from causaltoolkit.data.reading.names import is_run_name
from causaltoolkit.data.reading.table import Column, RawTable, is_text, joined, tidy
from causaltoolkit.errors import DataError

_SHORTEST_RUN = 3


def run_labels(name: str, column: Column) -> pd.Index:
    """The labels in a group column. A label given only in its run's first row holds for the rest."""
    labels = pd.Index(_tidied(column))
    if labels.hasnans:
        if pd.isna(labels[0]) or labels.dropna().has_duplicates:
            row = np.argmax(labels.isna()) + 1
            raise DataError(f"The group column {name!r} is empty in data row {row:,}. Fill or remove it.")
        labels = pd.Index(pd.Series(labels).ffill())
    return labels


def repeats(*keys: Column | None) -> np.ndarray:
    """For each row, whether an earlier row has the same keys."""
    return pd.DataFrame(dict(enumerate(key for key in keys if key is not None))).duplicated().to_numpy()


def find_group(table: RawTable, stamps: pd.Index | None, used: list[str]) -> list[str]:
    """The columns that by their names and their values can only be the labels of runs."""
    names = [name for name in table.columns if name in table.index or is_run_name(name)]
    names = [name for name in names if name not in used and are_labels(_tidied(table.columns[name]))]
    choices = [[name] for name in names] + ([names] if len(names) > 1 else [])
    if stamps is not None and stamps.has_duplicates:
        return next((keys for keys in choices if repeats(stamps, _codes(table, keys)).mean() < 0.01), [])
    return next((keys for keys in reversed(choices) if _lie_in_blocks(_codes(table, keys))), [])


def merge_group(table: RawTable, names: list[str]) -> str | None:
    """The one group column. Several, such as subject and trial, are replaced by their combination."""
    if len(names) < 2:
        return names[0] if names else None
    labels = [run_labels(name, table.columns.pop(name)) for name in names]
    return table.add(" and ".join(names), pd.Index(joined(labels)))


def _tidied(labels: Column) -> Column:
    """A stray space must not start a run."""
    if not is_text(labels):
        return labels
    codes, distinct = pd.factorize(labels)
    return pd.Index([*map(tidy, distinct), None])[codes]


def _codes(table: RawTable, names: list[str]) -> np.ndarray:
    labels = pd.DataFrame({name: _tidied(table.columns[name]) for name in names})
    return labels.groupby(names, dropna=False).ngroup().to_numpy()


def restarts(stamps: pd.Index) -> np.ndarray | None:
    """Each row's run, if time starts from the same stamp again and again."""
    starts = np.flatnonzero(stamps == stamps[0])
    lengths = np.diff(starts, append=len(stamps))
    runs = np.repeat(np.arange(len(starts)), lengths)
    return None if min(lengths, default=0) < _SHORTEST_RUN or repeats(stamps, runs).any() else runs


def in_repeated_hour(stamps: pd.Index) -> bool:
    """Whether all these stamps fall on a Sunday night on which clocks may have been put back."""
    if not isinstance(stamps, pd.DatetimeIndex) or stamps.tz is not None:
        return False
    on_the_night = (stamps.day_of_week == 6) & stamps.month.isin((3, 4, 9, 10, 11))
    return bool((on_the_night & stamps.hour.isin((1, 2, 3))).all())


def are_labels(column: Column) -> bool:
    """Whether these are text or whole numbers that recur, as the labels of runs or variables do."""
    if isinstance(column, np.ndarray) and not (np.round(column) == column).all():
        return False
    return 1 < pd.Index(column).nunique() <= len(column) / _SHORTEST_RUN


def _lie_in_blocks(codes: np.ndarray) -> bool:
    lengths = np.diff(np.flatnonzero(np.diff(codes, prepend=-1, append=-1)))
    return bool(len(lengths) == codes.max() + 1 and lengths.min() >= _SHORTEST_RUN)
