"""The options for reading data. No numerical library is imported, since ``--help`` reads this."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from causaltoolkit.errors import OptionError
from causaltoolkit.ranges import Choice, check_fields, documented, option
from causaltoolkit.text import number_or_text

ROW_ORDERS = ("none", "oldest-first", "newest-first")  # the values of `time` that count each row as one step


def _columns(name: str, value: Any) -> Any:
    if not (isinstance(value, Collection) and len(value)):
        raise OptionError(f"{name} must be a list of column names, not {value!r}.")
    return value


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

    def __post_init__(self) -> None:
        check_fields(self)
