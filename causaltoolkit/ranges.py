"""How an option is declared: its default, the values that it allows, and one sentence on what it does.

The checks, the command line's flags and ``help()`` all come from that one declaration.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import Field, dataclass, field, fields
from math import inf, isfinite
from numbers import Integral, Real
from textwrap import fill
from typing import Any, TypeVar

from causaltoolkit.errors import OptionError, unknown_name

# Takes an option's name and value. Returns the value in its normal form, or raises OptionError.
Range = Callable[[str, Any], Any]
Documented = TypeVar("Documented")


@dataclass(frozen=True)
class Whole:
    """The whole numbers from `least` to `most`.

    Examples
    --------
    >>> Whole(1, 5)("degree", 3)
    3
    >>> Whole(1, 5)("degree", 2.5)
    Traceback (most recent call last):
    causaltoolkit.errors.OptionError: degree must be a whole number from 1 to 5, not 2.5.
    """

    least: int
    most: float = inf

    def __call__(self, name: str, value: Any) -> int:
        if (
            isinstance(value, Integral)
            and not isinstance(value, bool)
            and self.least <= int(value) <= self.most
        ):
            return int(value)
        raise OptionError(
            f"{name} must be a whole number {_span(self.least, self.most, ',')}, not {value!r}."
        )


@dataclass(frozen=True)
class Number:
    """The finite numbers from `least` to `most`; with `is_open`, without those two.

    Examples
    --------
    >>> Number(0, 1, is_open=True)("alpha", 1)
    Traceback (most recent call last):
    causaltoolkit.errors.OptionError: alpha must be a number between 0 and 1, not 1.
    """

    least: float
    most: float = inf
    is_open: bool = False

    def __call__(self, name: str, value: Any) -> float:
        if isinstance(value, Real) and not isinstance(value, bool) and isfinite(number := float(value)):
            is_left_out = self.is_open and number in (self.least, self.most)
            if self.least <= number <= self.most and not is_left_out:
                return number
        span = _span(self.least, self.most, "g", self.is_open)
        raise OptionError(f"{name} must be a number {span}, not {value!r}.")


def _span(least: float, most: float, style: str, is_open: bool = False) -> str:
    low, high = format(least, style), format(most, style)
    if most == inf:
        return f"above {low}" if is_open else f"of at least {low}"
    return f"between {low} and {high}" if is_open else f"from {low} to {high}"


@dataclass(frozen=True, init=False)
class Choice:
    """One of a few words.

    Examples
    --------
    >>> Choice("rbf", "polynomial")("kernel", "rfb")
    Traceback (most recent call last):
    causaltoolkit.errors.OptionError: Unknown kernel 'rfb'. Did you mean 'rbf'? Choose from: rbf, polynomial.
    """

    words: tuple[str, ...]

    def __init__(self, *words: str) -> None:
        object.__setattr__(self, "words", words)

    def __call__(self, name: str, value: Any) -> str:
        if isinstance(value, str) and value in self.words:
            return value
        if len(self.words) == 2 and not all(map(str.isalpha, self.words)):  # marks need their quotes
            raise OptionError(f"{name} must be {' or '.join(map(repr, self.words))}, not {value!r}.")
        raise OptionError(unknown_name(name, value, self.words))


def switch(name: str, value: Any) -> bool:
    """The range of an option that is True or False."""
    if is_list(value) or value not in (True, False):
        raise OptionError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def option(default: Any, allowed: Range | None, meaning: str, **flag: Any) -> Any:
    """A dataclass field for an option. `flag` holds any `argparse` settings that the range does not imply."""
    return field(default=default, metadata={"allowed": allowed, "meaning": meaning, "flag": flag})


def check_fields(options: Any) -> None:
    """Check each field of a frozen dataclass that `option` declared, and store its normal form."""
    for declared in fields(options):
        value, allowed = getattr(options, declared.name), declared.metadata.get("allowed")
        if allowed is not None and value is not declared.default:
            object.__setattr__(options, declared.name, allowed(declared.name, value))


def check_values(
    values: Mapping[str, Any], defaults: Mapping[str, Any], ranges: Mapping[str, Range]
) -> dict[str, Any]:
    """The `defaults`, overridden by those of the `values` that have their names, each within its range."""
    chosen = {name: values.get(name, default) for name, default in defaults.items()}
    return {
        name: ranges[name](name, value) if name in ranges and value is not defaults[name] else value
        for name, value in chosen.items()
    }


def documented(*kinds: Any) -> Callable[[Documented], Documented]:
    """A decorator that puts the options of these dataclasses, or of the decorated one, at ``{options}``."""

    def decorate(target: Any) -> Any:
        if target.__doc__:  # None under ``python -OO``
            before, after = target.__doc__.split("{options}")
            indent = before.rpartition("\n")[2]
            declared = [one for kind in kinds or [target] for one in fields(kind) if one.metadata]
            target.__doc__ = before + "\n".join(map(_entry, declared)).replace("\n", f"\n{indent}") + after
        return target

    return decorate


def _entry(declared: Field) -> str:
    default = "optional" if declared.default is None else f"default {declared.default!r}"
    meaning = fill(declared.metadata["meaning"], 100, initial_indent=" " * 4, subsequent_indent=" " * 4)
    return f"{declared.name} : {str(declared.type).removesuffix(' | None')}, {default}\n{meaning}"
