"""The benchmark harness: ``python -m causaltoolkit.bench --suite NAME``, or `run` in Python.

Each module of `suites` holds one suite's `data_sets` and its tables of `metrics`. The `runner` saves the
answers of each of the `entrants` on each data set as one of the `cells`. `scoring` turns cells into figures,
which a `scoreboard` prints and saves.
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
