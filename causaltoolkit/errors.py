"""The errors that users are meant to read. The command line prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class ToolkitError(Exception):
    """Base class of every error that causaltoolkit raises on purpose.

    Examples
    --------
    >>> try:
    ...     toolkit.run("gc_var", "no such file.csv")
    ... except ToolkitError as error:
    ...     print(type(error).__name__)
    DataError
    """


class DataError(ToolkitError, ValueError):
    """The data cannot be analysed as they are. The message names the cause and the cure.

    Examples
    --------
    >>> toolkit.run("gc_var", weather[["rain"]])
    Traceback (most recent call last):
    causaltoolkit.errors.DataError: The data hold only one variable, 'rain', and links need two. ...
    """


class OptionError(ToolkitError, ValueError):
    """A method name or an option is unknown, or its value is out of range.

    Examples
    --------
    >>> toolkit.run("gc_var", weather, maxlag=3)
    Traceback (most recent call last):
    causaltoolkit.errors.OptionError: Unknown option 'maxlag'. Did you mean 'max_lag'? ...
    """


class PluginError(ToolkitError):
    """A method's plugin failed to load or broke the contract in `hookspec`.

    Examples
    --------
    >>> toolkit.register(object)
    Traceback (most recent call last):
    causaltoolkit.errors.PluginError: The plugin object is malformed: it has no function describe ...
    """


def unknown_name(kind: str, name: object, valid: Iterable[str]) -> str:
    """The message for a misspelt name: the nearest valid one, then the choices."""
    choices = list(valid)
    nearest = get_close_matches(str(name), choices, n=1, cutoff=0.4)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    listed = ", ".join(choices[:40]) + (f" and {len(choices) - 40:,} more" if len(choices) > 40 else "")
    return f"Unknown {kind} {name!r}.{hint} Choose from: {listed}."
