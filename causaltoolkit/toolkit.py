"""The front door. `from causaltoolkit import toolkit` offers the same names as the package."""

from typing import Any

import causaltoolkit
from causaltoolkit.analyses.run import run as run


def __getattr__(name: str) -> Any:
    if name not in (*causaltoolkit.__all__, "__all__", "__version__"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(causaltoolkit, name)


def __dir__() -> list[str]:
    return causaltoolkit.__all__
