"""The front door. `from causaltoolkit import toolkit` offers the same names as the package."""

from typing import Any

import causaltoolkit
from causaltoolkit import registry
from causaltoolkit.data.load import load
from causaltoolkit.inference.pipeline import analyse
from causaltoolkit.options import split_options
from causaltoolkit.result import Result


def run(method: str, data: Any, **options: Any) -> Result:
    """Find which series in `data` drives which.

    Parameters
    ----------
    method
        One of `methods()`. ``"auto"`` suits most data.
    data
        A DataFrame, an array whose rows are time steps, a file's path, or a list of these.
    **options
        Those of `Options`, those of `DataOptions`, and the method's own.

    Raises
    ------
    DataError, OptionError, PluginError
        Each with a message that names the cause and the cure.

    Examples
    --------
    >>> result = run("gc_var", causaltoolkit.example("radiation"), max_lag=4)
    >>> result.adjacency.loc["solar_radiation", "temperature"].item()
    True
    """
    found = registry.get(method)
    data_options, settings = split_options(options, found.info.options, found.info.ranges)
    return analyse(found, load(data, data_options), settings, data_options)


def __getattr__(name: str) -> Any:
    if name not in (*causaltoolkit.__all__, "__all__", "__version__"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(causaltoolkit, name)


def __dir__() -> list[str]:
    return causaltoolkit.__all__
