"""Dummy coding: columns of categories (on/off, heat/cool) become indicators of 0 and 1."""

import re
from collections.abc import Iterable, Sequence
from unicodedata import normalize

import numpy as np
import pandas as pd

from causaltoolkit.data.reading.dates import as_array, calendar_number, is_date
from causaltoolkit.data.reading.names import is_run_name
from causaltoolkit.data.reading.numbers import is_missing
from causaltoolkit.data.reading.table import Column, RawTable, folded, holds, is_text, tidy
from causaltoolkit.data.reading.time_column import Time
from causaltoolkit.data.reading.wording import quoted
from causaltoolkit.text import Note

MAX_LEVELS = 12  # each costs a variable; more are ids or free text
_ROWS_PER_LEVEL, _MOST_WORDS = 5, 3
_BASELINES = ("off", "none", "no", "n", "false", "closed", "inactive", "idle", "normal", "ok", "low")
_REMARKS = re.compile(r"(remark|comment|note|unit|source|quality|flag)s?|.*(qc|_cd)")


def find(table: RawTable, wanted: list[str] | None, time: Time, group: str | None) -> list[str]:
    """The text columns of a few short labels that come and go, or that the user asked for."""
    found, runs = [], table.columns.get(group or "")
    for name, column in table.columns.items():
        if not is_text(column) or name in (*time.columns, *table.index, group) or holds(is_date, column):
            continue
        labels = levels([column]) if column.nunique() <= 4 * MAX_LEVELS else []
        if not 1 < len(labels) <= MAX_LEVELS:
            continue
        if wanted is not None or _are_states(name, labels, column, time, runs):
            found.append(name)
    return found


def levels(columns: Iterable[Column | None]) -> list[str]:
    """The labels in the columns that are text, from A to Z, but with a baseline such as "off" first."""
    labels = {label for column in filter(is_text, columns) for label in _labels(column.unique()).dropna()}
    return [label for label in _BASELINES if label in labels] + sorted(labels.difference(_BASELINES))


def as_indicators(
    columns: dict[str, Column], known: dict[str, list[str]], notes: list[str]
) -> dict[str, np.ndarray]:
    """The columns, with an indicator for each label but the baseline in place of each column of text."""
    numeric: dict[str, np.ndarray] = {}
    for name, column in columns.items():
        if isinstance(column, np.ndarray):
            numeric[name] = column
            continue
        (baseline, *others), labels = known[name], _labels(column)
        names = [f"{name}={label}" for label in others] if len(others) > 1 else [name]
        for new, label in zip(names, others, strict=True):
            numeric[new] = np.where(labels.isna(), np.nan, labels == label)
        coding = f"one variable of the indicators {quoted(names)}" if names[1:] else f"1 for {others[0]!r}"
        notes.append(Note(f"Coded {name!r} as {coding}, with 0 for {baseline!r}.", "categories", names))
    return numeric


def blocks(names: Sequence[str], values: np.ndarray) -> dict[str, tuple[str, ...]]:
    """The sets of indicators. They are known by names and values alone, so they outlast edits and files."""
    places: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        if "=" in name:
            places.setdefault(name.partition("=")[0], []).append(place)
    found = {}
    for block, at in places.items():
        are_exclusive = not (values[:, at] < 0).any() and not (values[:, at].sum(axis=1) > 1 + 1e-9).any()
        if len(at) > 1 and block not in names and are_exclusive:
            found[block] = tuple(names[place] for place in at)
    return found


def _labels(column: pd.Index) -> pd.Index:
    """Each cell in lower case, or None. Here "none" is a label like any other."""
    codes, distinct = pd.factorize(column)
    labels = [normalize("NFKC", tidy(cell)).lower().rstrip(".") for cell in distinct]
    known = [None if is_missing(label) and label != "none" else label for label in labels]
    return pd.Index([*known, None], dtype=object)[codes]


def _are_states(name: str, labels: list[str], cells: pd.Index, time: Time, runs: Column | None) -> bool:
    """Tell states from ids, remarks, the calendar, and runs or phases, which never come back."""
    if is_run_name(name) or _REMARKS.fullmatch(folded(name)) or all(map(calendar_number, labels)):
        return False
    rows = pd.DataFrame({"run": 0 if runs is None else runs, "label": _labels(cells)})
    rows = rows.iloc[slice(None) if time.stamps is None else np.argsort(as_array(time.stamps))].dropna()
    changes = np.count_nonzero(rows["label"] != rows.groupby("run")["label"].shift()) - rows["run"].nunique()
    are_short = np.median([len(label.split()) for label in labels]) <= _MOST_WORDS
    return bool(are_short and len(labels) <= min(int(changes), len(cells) / _ROWS_PER_LEVEL))
