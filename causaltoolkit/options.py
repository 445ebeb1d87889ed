"""The options for reading data and those shared by all methods, each declared once with its range.

No numerical library is imported, since ``--help`` reads this.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from math import isfinite
from numbers import Real
from typing import Any

from causaltoolkit.errors import OptionError, unknown_name
from causaltoolkit.ranges import (
    Choice,
    Number,
    Range,
    Whole,
    check_fields,
    check_values,
    documented,
    is_list,
    option,
    switch,
)
from causaltoolkit.text import number_or_text

DEFAULT_METHOD = "auto"
DEFAULT_ALPHA = 0.05
CORRECTIONS = ("fdr", "fdr_by", "holm", "bonferroni", "none")
TRANSFORMS = ("none", "log", "diff", "log_diff", "diff2", "log_diff2", "pct_change", "rate")
ROW_ORDERS = ("none", "oldest-first", "newest-first")  # the values of `time` that count each row as one step
KEEP_EVERY_VALUE = "missing=[] (--missing none)"


def _correction(name: str, value: Any) -> str:
    return Choice(*CORRECTIONS)(name, "none" if value is None else value)


def _workers(name: str, value: Any) -> int:
    if Whole(-1)(name, value) == 0:
        raise OptionError(f"{name} must be the number of workers, or -1 for all cores, not 0.")
    return int(value)


def _names(name: str, value: Any) -> tuple[Any, ...]:
    return tuple(value) if is_list(value) else (value,)


def _pairs(name: str, given: Any) -> tuple[tuple[str, str], ...]:
    """From ``[("a", "b")]``, ``["a->b"]``, ``"a->b,c->d"``, one pair without the list, or a graph."""
    if hasattr(given, "is_directed"):
        if not given.is_directed():
            raise OptionError(f"{name} needs directions, so its graph must be a networkx.DiGraph.")
        given = list(given.edges())
    items = [] if given is None else list(_names(name, given))
    if len(items) == 1 and isinstance(items[0], str) and items[0].count("->") > 1:
        items = items[0].split(",")
    elif len(items) == 2 and not any(is_list(item) or "->" in str(item) for item in items):
        items = [items]
    pairs = []
    for item in items:
        pair = tuple(item) if is_list(item) else tuple(end.strip() for end in str(item).split("->"))
        if len(pair) != 2:
            raise OptionError(f"{name} takes pairs such as ('a', 'b') or 'a->b', not {item!r}.")
        pairs.append((pair[0], pair[1]))
    return tuple(pairs)


def _assignments(name: str, given: Any, example: str) -> dict[str, Any]:
    """From a dict, or from words such as ``"a=b"``."""
    if isinstance(given, Mapping):
        return {str(key): value for key, value in given.items()}
    words = _names(name, given)
    if not all(isinstance(word, str) and "=" in word for word in words):
        raise OptionError(f"{name} takes a dict, or words such as {example!r}, not {given!r}.")
    return {key.strip(): value.strip() for key, _, value in (word.rpartition("=") for word in words)}


def _transforms(name: str, given: Any) -> dict[str, str]:
    if not isinstance(given, Mapping):  # a comma parts two assignments, or else belongs to a column's name
        words = [str(word) for word in _names(name, given)]
        given = [part for word in words for part in (word.split(",") if word.count("=") > 1 else [word])]
    chosen = _assignments(name, given, "gdp=log_diff")
    return {
        column: Choice(*TRANSFORMS)(name, "none" if how is None else how) for column, how in chosen.items()
    }


def _blocks(name: str, given: Any) -> dict[str, tuple[str, ...]]:
    blocks: dict[str, tuple[str, ...]] = {}
    taken: set[str] = set()
    for block, members in _assignments(name, given, "monetary=m1,rate").items():
        columns = map(str.strip, members.split(",")) if isinstance(members, str) else _names(name, members)
        blocks[block] = tuple(dict.fromkeys(map(str, columns)))
        if not any(blocks[block]):
            raise OptionError(f"The block {block!r} needs at least one column.")
        if shared := taken.intersection(blocks[block]):
            raise OptionError(f"{min(shared)!r} is in two blocks. A column can be in one only.")
        taken.update(blocks[block])
    return blocks


@documented()
@dataclass(frozen=True, kw_only=True)
class Options:
    """How to analyse a TimeSeries. A method's hooks receive these.

    Parameters
    ----------
    {options}
    extra : Mapping[str, Any]
        The method's own options, with their defaults filled in.

    Examples
    --------
    >>> options = Options(max_lag=4, forbidden="river->rain")
    >>> options.forbidden, options.level
    ((('river', 'rain'),), 0.05)
    """

    lag: int | None = option(None, Whole(1), "Use exactly this many lags.")
    max_lag: int | None = option(None, Whole(1), "Choose the number of lags, up to this many.")
    min_lag: int = option(
        0, Whole(0, 1), "1 asks for delayed links only; 0 allows links within the step too."
    )
    alpha: float | None = option(
        None,
        Number(0, 1, is_open=True),
        f"The accepted rate of false links, between 0 and 1. The default is {DEFAULT_ALPHA}.",
        metavar="P",
    )
    correction: str = option(
        "fdr", _correction, f"The correction for multiple tests: {', '.join(CORRECTIONS)}."
    )
    conditional: bool = option(True, switch, "Condition on the other variables when testing a pair.")
    stationarize: bool = option(True, switch, "Remove trends, seasons, shifts and shocks first.")
    transform: Mapping[str, str] | None = option(
        None,
        _transforms,
        f"For each column named, a transformation in place of the automatic one: {', '.join(TRANSFORMS)}.",
        nargs="+",
        metavar="NAME=HOW",
    )
    controls: Sequence[str] | None = option(
        None,
        _names,
        "Columns that are conditioned on, at the same step too, and are never a cause or an effect.",
        nargs="+",
    )
    blocks: Mapping[str, Sequence[str]] | None = option(
        None,
        _blocks,
        "For each block's name, several columns that count as one variable.",
        nargs="+",
        metavar="NAME=A,B",
    )
    sampling_rate: float | None = option(
        None,
        Number(0, is_open=True),
        "The input's rows a second, where it has no dates. Delays are then times, and spectra are in Hz.",
        metavar="HZ",
    )
    causes: Sequence[str] | None = option(None, _names, "The only possible causes.", nargs="+")
    effects: Sequence[str] | None = option(None, _names, "The only possible effects.", nargs="+")
    forbidden: Sequence[tuple[str, str]] = option(
        (), _pairs, "Pairs to leave out, such as 'river->rain'.", nargs="+", metavar="PAIR"
    )
    required: Sequence[tuple[str, str]] = option(
        (),
        _pairs,
        "Links known to exist, such as 'price->units', or a graph of them.",
        nargs="+",
        metavar="PAIR",
    )
    bootstrap: int = option(0, Whole(0), "Say how often each link survives this many resamples.")
    model: Any = option(None, None, "A model from `train`, in place of the shipped one.", metavar="FILE")
    seed: int = option(0, Whole(0), "The random seed.")
    n_jobs: int = option(
        1, _workers, "The number of worker processes; -1 for all cores.", metavar="N", type=int
    )
    progress: bool | None = option(
        None, switch, "Show a bar for long work. The default is on a terminal only."
    )
    extra: Mapping[str, Any] = field(default_factory=dict)

    @property
    def level(self) -> float:
        """`alpha`, or its default."""
        return DEFAULT_ALPHA if self.alpha is None else self.alpha

    def __post_init__(self) -> None:
        check_fields(self)
        if self.lag is not None and self.max_lag is not None:
            raise OptionError("Give lag (exactly this order) or max_lag (choose up to it), not both.")


def _columns(name: str, value: Any) -> Any:
    if not (isinstance(value, Collection) and len(value)):
        raise OptionError(f"{name} must be a list of column names, not {value!r}.")
    return value


def _codes(name: str, given: Any) -> tuple[float, ...]:
    """From a number, a list of numbers, or words such as ``"-77,0"``. ``"none"`` is the empty list."""
    given = given.tolist() if hasattr(given, "tolist") else given
    items: list[Any] = []
    for item in given if is_list(given) and not isinstance(given, Mapping | bytes) else [given]:
        items += (
            [number_or_text(word.strip()) for word in item.split(",")] if isinstance(item, str) else [item]
        )
    if len(items) == 1 and str(items[0]).lower() == "none":
        return ()
    if not all(isinstance(item, Real) and not isinstance(item, bool) for item in items):
        raise OptionError(
            f"{name} takes the numbers that mean missing, such as -77 or [-77, 0], not {given!r}. "
            f"{KEEP_EVERY_VALUE} keeps every number. Text such as 'NA' is missing anyway."
        )
    return tuple(dict.fromkeys(float(item) for item in items if isfinite(item)))  # the rest always is missing


def _encoding(name: str, value: Any) -> str:
    try:
        "x".encode(value)
    except (LookupError, TypeError):
        raise OptionError(f"Unknown {name} {value!r}. Try 'cp1252' or 'utf-16'.") from None
    return value


def _date_format(name: str, value: Any) -> str:
    if value not in ("dmy", "mdy", "ymd") and "%" not in str(value):
        raise OptionError(f"{name} must be 'dmy', 'mdy', 'ymd' or like '%d.%m.%Y', not {value!r}.")
    return value


@documented()
@dataclass(frozen=True, kw_only=True)
class DataOptions:
    """How to turn the user's input into a TimeSeries.

    Parameters
    ----------
    {options}

    Examples
    --------
    >>> DataOptions(time="year,month", decimal=",").decimal
    ','
    """

    columns: Sequence[str] | None = option(
        None,
        _columns,
        "The variables to analyse. The default is every column of numbers or categories.",
        nargs="+",
    )
    time: str | Sequence[str] | None = option(
        None,
        None,
        "The column of time stamps, or several such as 'year,month'. It is found by default. "
        "'none' counts each row as a step, as do 'oldest-first' and 'newest-first', which say how they run.",
    )
    group: str | Sequence[str] | None = option(
        None,
        None,
        "The column that names each row's run, such as a subject. 'none' keeps one from being found.",
    )
    combine: str | None = option(
        None,
        Choice("join", "runs"),
        "Several inputs 'join' on time, or are 'runs' of one system.",
        metavar="HOW",
    )
    resample: str | float | None = option(
        None,
        None,
        "Average over steps of this length first: 'month', '15min', 'W-SAT', or a number if time is one.",
        metavar="STEP",
        type=number_or_text,
    )
    layout: str | None = option(
        None,
        Choice("long", "transposed"),
        "'long' if a column names each row's variable, 'transposed' if time runs across the columns.",
        metavar="KIND",
    )
    sheet: str | None = option(
        None, None, "The sheet, zipped file or MATLAB variable. The default is the fullest."
    )
    encoding: str | None = option(None, _encoding, "The encoding of a text file. The default is UTF-8.")
    decimal: str | None = option(
        None, Choice(".", ","), "The decimal mark, '.' or ',', where a file leaves it open.", metavar="MARK"
    )
    date_format: str | None = option(
        None,
        _date_format,
        "'dmy', 'mdy', 'ymd' or a pattern such as '%d.%m.%Y', where a file leaves it open.",
        metavar="FORMAT",
    )
    missing: Sequence[float] | None = option(
        None,
        _codes,
        "The numbers that mean missing, such as -77. By default, codes and outages are guessed. "
        "An empty list, or 'none', keeps every value.",
        nargs="+",
        metavar="CODE",
    )

    def __post_init__(self) -> None:
        check_fields(self)


ANALYSIS_OPTIONS = tuple(declared.name for declared in fields(Options) if declared.metadata)
DATA_OPTIONS = tuple(declared.name for declared in fields(DataOptions))
SHARED_OPTIONS = ANALYSIS_OPTIONS + DATA_OPTIONS


def split_options(
    given: Mapping[str, Any], own: Mapping[str, Any], ranges: Mapping[str, Range] | None = None
) -> tuple[DataOptions, Options]:
    """Sort keyword arguments into data options, shared options and the method's `own`, which has `ranges`."""
    valid = [*SHARED_OPTIONS, *own]
    for name in given:
        if name not in valid:
            raise OptionError(unknown_name("option", name, valid))
    data = DataOptions(**{name: given[name] for name in DATA_OPTIONS if name in given})
    extra = check_values(given, own, ranges or {})
    return data, Options(**{name: given[name] for name in ANALYSIS_OPTIONS if name in given}, extra=extra)
