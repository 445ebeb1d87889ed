"""The harness: ``python -m causaltoolkit.bench --suite NAME``, or `run` in Python.

Data sets (`data_sets`), methods (`entrants`) and `metrics` know nothing of each other. The `runner` saves
each method's answers on each data set as one of the `cells`. A `suite` says which metric of which cells
stands in which table.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from causaltoolkit.bench.harness import run

__all__ = ["run"]


def __getattr__(name: str) -> Any:
    if name != "run":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from causaltoolkit.bench.harness import run  # late, so that --help loads no numerical library

    return run
