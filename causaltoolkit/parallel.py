"""Spreads independent tasks over cores or a cluster, with a progress bar."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from causaltoolkit.options import Options

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Answer = TypeVar("Answer")


def spread(
    function: Callable[[Shared, Task], Answer],
    shared: Shared,
    tasks: Sequence[Task],
    options: Options,
    label: str,
) -> Iterator[Answer]:
    """Yield ``function(shared, task)`` for each task, in order. `shared` goes to each worker once."""
    if options.n_jobs == 1:
        return (function(shared, task) for task in tasks)
    from joblib import Parallel, delayed

    return Parallel(options.n_jobs, return_as="generator")(delayed(function)(shared, task) for task in tasks)
