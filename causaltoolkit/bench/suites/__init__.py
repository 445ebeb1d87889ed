"""The suites. Each module's `build` declares data sets and tables, and runs nothing."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from causaltoolkit.errors import OptionError, unknown_name

if TYPE_CHECKING:
    from causaltoolkit.bench.suite import Suite

NAMES = ("measured", "real_world", "synthetic", "false_links", "held_out", "structural", "networks")


def get(name: str) -> Suite:
    module = name.lower().replace("-", "_")
    if module not in NAMES:
        raise OptionError(unknown_name("suite", name, NAMES))
    return import_module(f"{__name__}.{module}").build()
