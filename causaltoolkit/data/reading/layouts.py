"""Reshaping to one column for each variable: from long, transposed and year-by-month tables."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from causaltoolkit.data.reading.calendar import as_numbers, whole_within
from causaltoolkit.data.reading.counters import share_of_usual_step
from causaltoolkit.data.reading.dates import DAY, as_array, calendar_number, is_date, month_number, stamps_of
from causaltoolkit.data.reading.limits import check_shape
from causaltoolkit.data.reading.names import has_word, is_run_name, time_kind
from causaltoolkit.data.reading.runs import are_labels, repeats
from causaltoolkit.data.reading.table import RawTable, folded, is_text, joined, varies
from causaltoolkit.data.reading.time_column import Time
from causaltoolkit.data.reading.wording import counted, option, quoted
from causaltoolkit.errors import DataError

_YEAR = re.compile(r"(?:X|YR?)?(1[5-9]\d\d|2[01]\d\d)(?:\.0| \[YR\d+\])?")
_FEWEST_STEPS = 10
_VALUE_NAMES = ("value", "values", "val", "_value", "obs_value", "reading", "wert", "valeur", "valor")
_SERIES_WORDS = "sensor|variable|metric|tag|channel|series|signal|topic|parameter|entity|device|probe|field"


def are_stamps(names: Sequence[str]) -> bool:
    """Whether a row of cells is a run of dates or of years, as heads a transposed table."""
    cells = [name for name in names if name]
    if len(cells) < 5:
        return False
    years = [int(found[1]) for found in map(_YEAR.fullmatch, cells) if found]
    if len(years) >= 0.8 * len(cells):
        return bool(np.median(np.diff(years)) in (1, -1, 5, 10) and len(set(np.sign(np.diff(years)))) == 1)
    return is_date(cells[len(cells) // 2]) and sum(map(is_date, cells)) >= 0.8 * len(cells)


def refuse_transposed(table: RawTable) -> None:
    if are_stamps(names := table.numeric):
        reason = f"they are named {quoted(names, 3)}"
    elif table.n_rows < _FEWEST_STEPS and len(names) >= 2 * _FEWEST_STEPS:
        reason = f"it has {counted(table.n_rows, 'row')} and {len(names):,} columns"
    else:
        return
    raise DataError(
        f"The table is transposed (wide): time runs across the columns ({reason}). Transpose it so that "
        f"each row is a time step, or pass {option('layout', 'transposed')}; columns= then picks the series."
    )


def transposed(table: RawTable) -> RawTable:
    """Each row becomes a variable, named by the first text column that tells the rows apart."""
    if not (steps := table.numeric):
        raise DataError("There is no column of numbers to transpose.")
    stamped = [name for name in steps if _YEAR.fullmatch(name) or is_date(name)]
    steps = stamped if 2 * len(stamped) > len(steps) else steps
    labels = table.columns.keys() - steps
    texts = [column for name, column in table.columns.items() if name in labels]
    names = joined(next(([column] for column in texts if pd.Index(column).is_unique), texts))
    check_shape(len(steps), table.n_rows)
    rows = np.column_stack([table.columns[name] for name in steps])
    turned = RawTable.of(names or [""] * table.n_rows, rows)
    if steps is stamped:
        turned.add("date", pd.Index([re.sub(rf"^{_YEAR.pattern}$", r"\1-01-01", step) for step in steps]))
    note = f"Transposed the table: its {table.n_rows:,} rows are the variables."
    return turned.replacing(table, [*table.notes, *table.notes_on(steps), note])


def unfolded(table: RawTable) -> RawTable:
    """One series from a row for each year and a column for each month or quarter. Other tables stay."""
    columns = table.columns.items()
    years = (n for n, c in columns if isinstance(c, np.ndarray) and whole_within(c, 1500, 2200))
    if not 4 < len(columns) < 25 or (year := next(years, None)) is None:
        return table
    rest = [name for name in table.numeric if name != year]
    quarters = [name for name in rest if re.fullmatch(r"[QT][1-4]", name)]
    periods = [name for name in rest if month_number(name)] or quarters
    if not periods and len(rest) in (12, 13) and (np.abs(np.diff(table.columns[year])) == 1).all():
        is_bare = year in table.unnamed and table.sources and table.unnamed.issuperset(rest)
        numbered = all(re.fullmatch(rf"M?0?{n}", name) for n, name in enumerate(rest[:12], start=1))
        periods = rest[:12] if is_bare or numbered else []  # a 13th is the annual mean
    places = np.arange(1, 13) if table.unnamed.issuperset(periods) else as_numbers(pd.Index(periods))
    if len(periods) not in (4, 12) or set(places) != set(range(1, len(periods) + 1)):
        return table
    months = np.tile((places - 1) * 12 // len(periods) + 1, table.n_rows)
    labels = {name: column for name, column in columns if is_text(column) and varies(column)}
    turned = RawTable.of(labels, (column.repeat(len(periods)) for column in labels.values()))
    turned.add("date", stamps_of(np.repeat(table.columns[year], len(periods)), months))
    turned.add(table.label, np.column_stack([table.columns[name] for name in periods]).ravel())
    note = f"Read the table of years by {'months' if len(periods) == 12 else 'quarters'} as one series."
    return turned.replacing(table, [*table.notes, *table.notes_on(periods), note])


def refuse_stacked(table: RawTable, time: Time, group: str | None) -> None:
    """Explain repeated time stamps, if labels do: as a long table, or as runs that need `group`."""
    keys = _keys(table, time, group)
    if keys and (value := _value_column(table, [*time.columns, *keys, group])):
        raise _long_layout(keys, value)
    if len(keys) == 1 and group is None:
        raise DataError(
            f"Time stamps repeat, once for each {keys[0]!r}, as in a long or panel table. "
            f"If these are separate runs, pass {option('group', keys[0])}. "
            f"If they are separate variables, pass {option('layout', 'long')}."
        )


def refuse_log(table: RawTable, time: Time, group: str | None) -> None:
    """Refuse a log in which several series take turns: as one column, they would be interleaved."""
    if keys := _log_keys(table, time, group):
        raise _long_layout(keys, _value_column(table, [*time.columns, *keys, group]))


def widened(table: RawTable, time: Time, group: str | None, *, by_rounds: bool) -> RawTable:
    """A long table with a column for each label, or for each label and value column."""
    keys = _keys(table, time, group) or _log_keys(table, time, group, is_sure=True)
    if time.stamps is None or time.stamps.isna().all() or not keys:
        raise DataError('layout="long" needs a time column, and a column of labels that name the series.')
    used = [*time.columns, *keys, group]
    value = _value_column(table, used)
    values = [value] if value else [name for name in table.numeric if name not in used]
    if not values:
        raise DataError("The long table has no column of numbers.")
    notes = [*table.notes, *time.notes, *table.notes_on(values)]
    notes.append(f"Made a variable of each {quoted(keys)} in the long table, from {quoted(values)}.")
    labels = pd.Index(joined([table.columns[key] for key in keys]))
    stamps = _rounds(time.stamps, labels) if by_rounds else time.stamps
    if stamps is not time.stamps:
        notes.append("The series are logged in turn: each round of readings counts as one time step.")
    rows = {time.columns[0]: stamps} | ({group: table.columns[group]} if group else {})
    check_shape(stamps.nunique(), labels.nunique() * len(values))
    frame = pd.DataFrame({name: table.columns[name] for name in values})
    wide = pd.DataFrame(frame.groupby([*rows.values(), labels]).mean().unstack())
    turned = RawTable.of([pair[1] if value else pair[::-1] for pair in wide.columns], wide.to_numpy().T)
    for level, name in enumerate(rows):
        turned.add(name, wide.index.get_level_values(level))
    return turned.replacing(table, notes)


def _long_layout(keys: list[str], value: str | None) -> DataError:
    return DataError(
        f"The table is in long layout: its rows belong to several series, named in {quoted(keys)}"
        f"{f', with the numbers in {value!r}' if value else ''}. Pivot it so that each variable is a column, "
        f"or pass {option('layout', 'long')}; columns= then picks the series."
    )


def _keys(table: RawTable, time: Time, group: str | None) -> list[str]:
    """The fewest label columns that tell apart the rows of one time stamp."""
    if time.stamps is None:
        return []
    labels = {n: c for n, c in table.columns.items() if n not in (*time.columns, group) and are_labels(c)}
    texts = [name for name, column in labels.items() if isinstance(column, pd.Index)]
    known = [time.stamps, table.columns[group] if group else None]
    rows_per_stamp = len(time.stamps) / np.count_nonzero(~repeats(*known))
    if rows_per_stamp <= 1.2:
        return []
    codes = [name for name in labels if name not in texts and len(set(labels[name])) <= 2 * rows_per_stamp]
    for keys in [*([name] for name in texts + codes), texts]:
        if keys and not (repeats(*known, *(labels[key] for key in keys)) & time.stamps.notna()).any():
            return keys
    return []


def _log_keys(table: RawTable, time: Time, group: str | None, *, is_sure: bool = False) -> list[str]:
    """The column whose labels take turns by rote, or that is named like "sensor" beside a "value"."""
    for name, column in table.columns.items():
        if time.stamps is None or name in (*time.columns, group) or time_kind(name):
            continue
        is_named = has_word(name, _SERIES_WORDS) or is_run_name(name)
        if not (is_named or is_text(column)) or not are_labels(column) or calendar_number(str(column[0])):
            continue
        stamps = as_array(time.stamps).astype(float)
        order = np.argsort(stamps, kind="stable")
        codes, n = pd.factorize(column)[0][order], pd.Index(column).nunique()
        in_turn = np.mean(codes[n:] == codes[:-n]) > 0.6 and np.mean(codes[1:] == codes[:-1]) < 0.2
        value = _value_column(table, [*time.columns, name, group])
        is_log = in_turn and (is_named or value or share_of_usual_step(stamps[order]) < 0.75)
        is_log = is_log or (has_word(name, _SERIES_WORDS) and folded(value or "") in _VALUE_NAMES)
        if is_sure or (is_log and time.stamps.nunique() > 0.8 * len(column)):
            return [name]
    return []


def _rounds(stamps: pd.Index, labels: pd.Index) -> pd.Index:
    """For each row, the start of its round. A round opens with the series that ends the longest pause."""
    origin = stamps.min()
    unit = pd.Timedelta(seconds=1) if isinstance(stamps, pd.DatetimeIndex) else 1
    rows = pd.DataFrame({"at": (stamps - origin) / unit, "label": labels}).dropna().sort_values("at")
    rows = rows.drop_duplicates()
    rows = rows.assign(pause=rows["at"].diff(), step=rows.groupby("label")["at"].diff())
    usual = rows.groupby("label", sort=False)[["pause", "step"]].median().dropna()
    if usual.empty or (usual["pause"] == 0).sum() >= len(usual) - 1 or usual["step"].max() > 27 * DAY:
        return stamps  # the series share their stamps, or are too far apart to be a log
    slowest = usual[usual["step"] > 0.8 * usual["step"].max()]
    leader = slowest.index[slowest["pause"] >= 0.9 * slowest["pause"].max()][0]
    pause, step = slowest.loc[leader]
    starts = rows["at"][rows["label"] == leader].to_numpy()
    at = ((stamps - origin) / unit).to_numpy() + pause / 2
    latest = starts[np.maximum(0, np.searchsorted(starts, at, side="right") - 1)]
    # A round that lacks its leader starts a whole number of steps after the last that had it.
    return origin + pd.Index(latest + step * np.floor((at - latest) / step)) * unit


def _value_column(table: RawTable, used: list[str | None]) -> str | None:
    """The one column of a long table that holds the numbers."""
    names = [name for name in table.numeric if name not in used and not np.isnan(table.columns[name]).all()]
    return names[0] if len(names) == 1 else next((n for n in names if folded(n) in _VALUE_NAMES), None)
