"""The front door. `from causaltoolkit import toolkit` offers the same names as the package."""

from typing import Any

import causaltoolkit
from causaltoolkit import registry
from causaltoolkit.analyses.run import analyse
from causaltoolkit.data.reading.load import load
from causaltoolkit.options import DataOptions, Options, split_options
from causaltoolkit.ranges import documented
from causaltoolkit.results.result import Result


@documented(Options, DataOptions)
def run(method: str, data: Any, **options: Any) -> Result:
    """Find which series in `data` drives which, by how much, and after how long.

    Parameters
    ----------
    method : str
        One of `methods()`. ``"auto"`` suits most data.
    data : DataFrame, array, path, or a list of these
        Rows are time steps. An array of three dimensions is (runs, time steps, variables).
    {options}
    **options
        The method's own, which ``causaltoolkit methods`` lists.

    Returns
    -------
    Result
        Print it, or read its `edges`.

    Raises
    ------
    DataError, OptionError, PluginError
        Each with a message that names the cause and the cure.

    See Also
    --------
    compare : Several methods on the same data.
    rolling : Links that change over time.

    Examples
    --------
    >>> import causaltoolkit as toolkit
    >>> result = toolkit.run("gc_var", toolkit.example("radiation"), max_lag=4)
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
