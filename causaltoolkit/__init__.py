"""Find out which time series drives which.

>>> import causaltoolkit as toolkit
>>> result = toolkit.run("auto", toolkit.example("radiation"))  # or a DataFrame, or a file's path
>>> result.adjacency.loc["solar_radiation", "temperature"].item()
True
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from causaltoolkit.analyses.compare import compare as compare
    from causaltoolkit.analyses.rolling import rolling as rolling
    from causaltoolkit.analyses.run import run as run
    from causaltoolkit.data.examples import example as example
    from causaltoolkit.data.reading.load import read as read
    from causaltoolkit.data.series import TimeSeries as TimeSeries
    from causaltoolkit.errors import DataError as DataError
    from causaltoolkit.errors import OptionError as OptionError
    from causaltoolkit.errors import PluginError as PluginError
    from causaltoolkit.errors import ToolkitError as ToolkitError
    from causaltoolkit.hookspec import CausalMethod as CausalMethod
    from causaltoolkit.hookspec import Evidence as Evidence
    from causaltoolkit.hookspec import MethodInfo as MethodInfo
    from causaltoolkit.hookspec import hookimpl as hookimpl
    from causaltoolkit.learning.model_file import Model as Model
    from causaltoolkit.learning.train import train as train
    from causaltoolkit.options import DataOptions as DataOptions
    from causaltoolkit.options import Options as Options
    from causaltoolkit.registry import methods as methods
    from causaltoolkit.registry import register as register
    from causaltoolkit.report.result_file import load_result as load_result
    from causaltoolkit.results.comparison import Comparison as Comparison
    from causaltoolkit.results.result import Result as Result
    from causaltoolkit.results.rolling_windows import Rolling as Rolling

__version__ = "0.2.0"

# Names load on first use, so that `causaltoolkit --help` imports no numerical library.
_HOMES = {
    "CausalMethod": "hookspec",
    "Comparison": "results.comparison",
    "DataError": "errors",
    "DataOptions": "options",
    "Evidence": "hookspec",
    "MethodInfo": "hookspec",
    "Model": "learning.model_file",
    "OptionError": "errors",
    "Options": "options",
    "PluginError": "errors",
    "Result": "results.result",
    "Rolling": "results.rolling_windows",
    "TimeSeries": "data.series",
    "ToolkitError": "errors",
    "compare": "analyses.compare",
    "example": "data.examples",
    "hookimpl": "hookspec",
    "load_result": "report.result_file",
    "methods": "registry",
    "read": "data.reading.load",
    "register": "registry",
    "rolling": "analyses.rolling",
    "run": "analyses.run",
    "train": "learning.train",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'causaltoolkit' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"causaltoolkit.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
