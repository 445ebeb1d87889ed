"""The errors that users are meant to read. The command line prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class ToolkitError(Exception):
    """Base class of every error that causaltoolkit raises on purpose."""


class DataError(ToolkitError, ValueError):
    """The data cannot be analysed as they are. The message names the cause and the cure."""


class OptionError(ToolkitError, ValueError):
    """A method name or an option is unknown, or its value is out of range."""


class PluginError(ToolkitError):
    """A method's plugin failed to load or broke the contract in `hookspec`."""


def unknown_name(kind: str, name: object, valid: Iterable[str]) -> str:
    """The message for a misspelt name: the nearest valid one, then the choices."""
    choices = list(valid)
    nearest = get_close_matches(str(name), choices, n=1, cutoff=0.4)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    listed = ", ".join(choices[:40]) + (f" and {len(choices) - 40:,} more" if len(choices) > 40 else "")
    return f"Unknown {kind} {name!r}.{hint} Choose from: {listed}."
