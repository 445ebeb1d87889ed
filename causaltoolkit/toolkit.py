"""The front door. `from causaltoolkit import toolkit` offers the same names as the package."""

from typing import Any

from causaltoolkit import registry
from causaltoolkit.analysis import analyse
from causaltoolkit.data.load import load
from causaltoolkit.options import split_options
from causaltoolkit.result import Result


def run(method: str, data: Any, **options: Any) -> Result:
    """Find the links in `data` with the named method."""
    plugin = registry.get(method)
    data_options, settings = split_options(options, plugin.info.options)
    return analyse(plugin, load(data, data_options), settings)
