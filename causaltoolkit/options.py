"""The options that mean the same for every method, declared once."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any

from causaltoolkit.errors import OptionError, unknown_name

DEFAULT_METHOD = "auto"
DEFAULT_ALPHA = 0.05
CORRECTIONS = ("fdr", "fdr_by", "holm", "bonferroni", "none")
_DATA_CHOICES = {"combine": ("join", "runs"), "layout": ("long", "transposed"), "decimal": (".", ",")}


@dataclass(frozen=True, kw_only=True)
class DataOptions:
    """How to turn the user's input into a TimeSeries.

    Attributes
    ----------
    columns
        The variables to analyse. The default is every numeric column.
    time
        The column of time stamps, or several such as ``"year,month"``. It is found by default.
        ``"none"`` counts each row as one step.
    group
        The column, or columns, that name each row's run. ``"none"`` keeps one from being found.
    combine
        ``"join"`` or ``"runs"``: how several inputs belong together.
    resample
        Average over steps of this length first: ``"month"``, ``"15 minutes"``, or a number if time is one.
    layout
        ``"long"`` if a column names each row's variable, ``"transposed"`` if time runs across the columns.
    sheet, encoding
        The sheet of a workbook (by default the fullest) and the encoding of a text file (by default UTF-8).
    decimal, date_format
        For files that leave them open: the decimal mark, and ``"dmy"``, ``"mdy"``, ``"ymd"`` or a
        `strptime` pattern.
    """

    columns: Sequence[str] | None = None
    time: str | Sequence[str] | None = None
    group: str | Sequence[str] | None = None
    combine: str | None = None
    resample: str | float | None = None
    layout: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    date_format: str | None = None

    def __post_init__(self) -> None:
        for name, choices in _DATA_CHOICES.items():
            if getattr(self, name) not in (None, *choices):
                allowed = " or ".join(map(repr, choices))
                raise OptionError(f"{name} must be {allowed}, not {getattr(self, name)!r}.")
        if self.date_format not in (None, "dmy", "mdy", "ymd") and "%" not in str(self.date_format):
            raise OptionError(
                f"date_format must be 'dmy', 'mdy', 'ymd' or like '%d.%m.%Y', not {self.date_format!r}."
            )
        if self.columns is not None and not (isinstance(self.columns, Collection) and len(self.columns)):
            raise OptionError(f"columns must be a list of column names, not {self.columns!r}.")
        if self.encoding is not None:
            try:
                "x".encode(self.encoding)
            except (LookupError, TypeError):
                raise OptionError(f"Unknown encoding {self.encoding!r}. Try 'cp1252' or 'utf-16'.") from None


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to analyse a TimeSeries.

    Attributes
    ----------
    lag, max_lag
        Use exactly this order, or choose one up to this. With neither, the method chooses.
    alpha
        The accepted rate of false links, or None if the user gave none; `level` is always a number.
    correction
        The correction for multiple tests, one of `CORRECTIONS`.
    conditional
        Allow for the other variables when testing a pair.
    stationarize
        Remove trends, seasons, shifts and shocks first.
    transform
        For each column named, the transformation that replaces the automatic one.
    controls
        Columns that are conditioned on, at the same step too, and are never a cause or an effect.
    blocks
        For each block's name, several columns that count as one variable.
    sampling_rate
        Steps a second, where the data carry no dates.
    causes, effects, forbidden
        Prior knowledge: the only possible causes, the only possible effects, and (cause, effect) pairs to
        leave out.
    bootstrap
        The number of resamples behind each link's stability.
    model
        A learned method's model in place of the shipped one. Users give a path; methods get a `Model`.
    seed, n_jobs, progress
        The random seed, the number of workers (-1: all cores), and whether long work shows a bar
        (None: on a terminal only).
    extra
        The method's own options, with their defaults filled in.
    """

    lag: int | None = None
    max_lag: int | None = None
    alpha: float | None = None
    correction: str = "fdr"
    conditional: bool = True
    stationarize: bool = True
    transform: Mapping[str, str] | None = None
    controls: Sequence[str] | None = None
    blocks: Mapping[str, Sequence[str]] | None = None
    sampling_rate: float | None = None
    causes: Sequence[str] | None = None
    effects: Sequence[str] | None = None
    forbidden: Sequence[tuple[str, str]] = ()
    bootstrap: int = 0
    model: Any = None
    seed: int = 0
    n_jobs: int = 1
    progress: bool | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)

    @property
    def level(self) -> float:
        """`alpha`, or its default."""
        return DEFAULT_ALPHA if self.alpha is None else self.alpha

    def __post_init__(self) -> None:
        for name, least in (("lag", 1), ("max_lag", 1), ("bootstrap", 0), ("seed", 0), ("n_jobs", -1)):
            value = getattr(self, name)
            if value is None and name in ("lag", "max_lag"):
                continue
            if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
                raise OptionError(f"{name} must be a whole number of at least {least}, not {value!r}.")
        if self.n_jobs == 0:
            raise OptionError("n_jobs must be the number of workers, or -1 for all cores, not 0.")
        if self.lag is not None and self.max_lag is not None:
            raise OptionError("Give lag (exactly this order) or max_lag (choose up to it), not both.")
        if self.alpha is not None and not (isinstance(self.alpha, Real) and 0 < self.alpha < 1):
            raise OptionError(f"alpha must lie between 0 and 1, not {self.alpha!r}.")
        if self.correction is None:
            object.__setattr__(self, "correction", "none")
        if self.correction not in CORRECTIONS:
            raise OptionError(unknown_name("correction", self.correction, CORRECTIONS))
        for name in ("conditional", "stationarize", "progress"):
            value = getattr(self, name)
            if value not in (True, False) and not (name == "progress" and value is None):
                raise OptionError(f"{name} must be True or False, not {value!r}.")
        for name in ("causes", "effects"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, tuple(value) if _is_list(value) else (value,))
        object.__setattr__(self, "forbidden", _forbidden_pairs(self.forbidden))


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _forbidden_pairs(given: Any) -> tuple[tuple[str, str], ...]:
    """From ``[("a", "b")]``, ``["a->b"]``, ``"a->b,c->d"``, or one pair without the list."""
    items = [] if given is None else list(given) if _is_list(given) else [given]
    if len(items) == 1 and isinstance(items[0], str) and items[0].count("->") > 1:
        items = items[0].split(",")
    elif len(items) == 2 and not any(_is_list(item) or "->" in str(item) for item in items):
        items = [items]
    pairs = []
    for item in items:
        pair = tuple(item) if _is_list(item) else tuple(name.strip() for name in str(item).split("->"))
        if len(pair) != 2:
            raise OptionError(f"forbidden takes pairs such as ('a', 'b') or 'a->b', not {item!r}.")
        pairs.append((pair[0], pair[1]))
    return tuple(pairs)


def split_options(given: Mapping[str, Any], own: Mapping[str, Any]) -> tuple[DataOptions, Options]:
    """Sort keyword arguments into data options, shared options and the method's `own`."""
    data_names = [option.name for option in fields(DataOptions)]
    shared_names = [option.name for option in fields(Options) if option.name != "extra"]
    valid = [*shared_names, *data_names, *own]
    for name in given:
        if name not in valid:
            raise OptionError(unknown_name("option", name, valid))
    data = DataOptions(**{name: given[name] for name in data_names if name in given})
    extra = {name: given.get(name, default) for name, default in own.items()}
    return data, Options(**{name: given[name] for name in shared_names if name in given}, extra=extra)
