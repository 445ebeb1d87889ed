"""Find out which time series drives which.

>>> import causaltoolkit as toolkit
>>> print(toolkit.run("auto", "measurements.csv"))  # doctest: +SKIP
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from causaltoolkit.data.series import TimeSeries as TimeSeries
    from causaltoolkit.errors import DataError as DataError
    from causaltoolkit.errors import OptionError as OptionError
    from causaltoolkit.errors import PluginError as PluginError
    from causaltoolkit.errors import ToolkitError as ToolkitError
    from causaltoolkit.evidence import Evidence as Evidence
    from causaltoolkit.hookspec import CausalMethod as CausalMethod
    from causaltoolkit.hookspec import MethodInfo as MethodInfo
    from causaltoolkit.hookspec import hookimpl as hookimpl
    from causaltoolkit.options import Options as Options
    from causaltoolkit.registry import methods as methods
    from causaltoolkit.registry import register as register
    from causaltoolkit.result import Result as Result
    from causaltoolkit.toolkit import run as run

# Names load on first use, so that `causaltoolkit --help` imports no numerical library.
_HOMES = {
    "CausalMethod": "hookspec",
    "DataError": "errors",
    "Evidence": "evidence",
    "MethodInfo": "hookspec",
    "OptionError": "errors",
    "Options": "options",
    "PluginError": "errors",
    "Result": "result",
    "TimeSeries": "data.series",
    "ToolkitError": "errors",
    "hookimpl": "hookspec",
    "methods": "registry",
    "register": "registry",
    "run": "toolkit",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'causaltoolkit' has no attribute {name!r}")
    return getattr(import_module(f"causaltoolkit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
