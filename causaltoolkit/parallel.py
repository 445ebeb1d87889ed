"""Spreads independent tasks over cores or a Dask cluster, with a progress bar."""

from __future__ import annotations

import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from threadpoolctl import ThreadpoolController

from causaltoolkit.errors import OptionError, ToolkitError
from causaltoolkit.options import Options

if TYPE_CHECKING:
    from distributed import Client

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Answer = TypeVar("Answer")

BAR_DELAY = 1.0  # seconds of work before a bar appears
BAR_FORMAT = "{desc} {percentage:3.0f}% |{bar}| {n_fmt}/{total_fmt}, {remaining} left"
SMALL_CELLS = 50_000  # on fewer values than this, waking BLAS threads costs more than they give
BATCHES_PER_THREAD = 32
CONNECT_SECONDS = 10

_in_worker = ContextVar("in_worker", default=False)
_under_bar = ContextVar("under_bar", default=False)


def spread(
    function: Callable[[Shared, Task], Answer],
    shared: Shared,
    tasks: Sequence[Task],
    options: Options,
    label: str,
) -> Iterator[Answer]:
    """Yield ``function(shared, task)`` for each task, in order.

    The tasks go to the active Dask client if there is one, else to ``options.n_jobs`` processes. So
    `function` must not change `shared`, and must take its random numbers from the task and the seed alone.
    A task may call `spread` itself: that starts no second pool and shows no second bar.

    Parameters
    ----------
    function, shared, tasks
        The work, what all of it needs (sent to each worker once), and what differs from call to call.
    options
        The run's `Options`.
    label
        The words in front of the progress bar.

    Raises
    ------
    ToolkitError
        If a worker process is killed, as for lack of memory.

    Examples
    --------
    >>> from causaltoolkit import Options
    >>> list(spread(pow, 2, range(4), Options(), "Doubling"))
    [1, 2, 4, 8]
    """
    if len(tasks) < 2 or _in_worker.get() or _in_dask_task():
        return (function(shared, task) for task in tasks)
    answers: Iterator[Answer]
    if client := _active_client():
        answers = _on_cluster(client, function, shared, tasks)
    elif options.n_jobs != 1:
        answers = _on_cores(options.n_jobs, function, shared, tasks)
    else:
        answers = (_call_with(_under_bar, function, shared, task) for task in tasks)
    return track(answers, len(tasks), options, label)


def track(steps: Iterable[Answer], total: int, options: Options, label: str) -> Iterator[Answer]:
    """Yield the `steps`, with a bar and the time left if they take long. For loops that cannot be spread.

    Examples
    --------
    >>> from causaltoolkit import Options
    >>> sum(track(range(4), 4, Options(), "Adding"))
    6
    """
    is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    is_wanted = is_watched if options.progress is None else options.progress
    if _in_worker.get() or _under_bar.get() or not is_wanted:
        return iter(steps)
    from tqdm import tqdm

    # The time left comes from the mean speed: tasks finish in bursts.
    return iter(tqdm(steps, label, total, leave=False, delay=BAR_DELAY, smoothing=0, bar_format=BAR_FORMAT))


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Within the block, `spread` uses the Dask scheduler at `address`. None changes nothing."""
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise OptionError(
            'A scheduler needs Dask. In causaltoolkit\'s folder: pip install ".[dask]"'
        ) from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise OptionError(f"Cannot reach a Dask scheduler at {address!r}: {error}") from error
    with client:
        yield


@contextmanager
def blas_threads_for(n_cells: int) -> Iterator[None]:
    """Within the block, BLAS keeps to one thread if the data are small."""
    pools = _blas_pools("scipy.linalg" in sys.modules) if n_cells < SMALL_CELLS else []
    widths = [(pool, width) for pool in pools if (width := pool.num_threads) > 1]
    for pool, _ in widths:
        pool.set_num_threads(1)
    try:
        yield
    finally:
        for pool, width in widths:
            pool.set_num_threads(width)


@cache
def _blas_pools(with_scipy: bool) -> list[Any]:
    """Finding the libraries takes milliseconds, so it is done again only once SciPy has brought its own."""
    return ThreadpoolController().select(user_api="blas").lib_controllers


def _call_with(flag: ContextVar[bool], function: Callable[..., Answer], *arguments: Any) -> Answer:
    token = flag.set(True)
    try:
        return function(*arguments)
    finally:
        flag.reset(token)


def _work(function: Callable[..., Answer], shared: Any, task: Any) -> Answer:
    return _call_with(_in_worker, function, shared, task)


def _on_cores(
    n_jobs: int, function: Callable[..., Answer], shared: Any, tasks: Sequence[Any]
) -> Iterator[Answer]:
    from joblib import Parallel, cpu_count, delayed, effective_n_jobs, parallel_config
    from joblib.externals.loky import BrokenProcessPool

    workers = effective_n_jobs(n_jobs)
    answers = None
    try:
        # Large arrays reach the workers once, as memory maps. The workers share out the cores.
        with parallel_config("loky", inner_max_num_threads=max(1, cpu_count() // workers)), _deaf_to_ctrl_c():
            pool = Parallel(workers, return_as="generator", mmap_mode="c")
            answers = pool(delayed(_work)(function, shared, task) for task in tasks)
        for answer in answers:  # noqa: UP028 (`yield from` would close it before the warning is off)
            yield answer
    except BrokenProcessPool as error:
        raise ToolkitError(
            "A worker process was killed or crashed, most often for lack of memory. "
            "Use fewer workers, as with n_jobs=1 (--n-jobs 1)."
        ) from error
    finally:
        if answers is not None:
            with warnings.catch_warnings(action="ignore"):  # that tasks were cancelled
                answers.close()


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """Processes started in the block ignore Ctrl-C. The parent ends them, so none prints a traceback."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _in_dask_task() -> bool:
    """A task that waited for further tasks would hold the thread that they need."""
    if "distributed" not in sys.modules:
        return False
    from distributed import get_worker

    try:
        return get_worker() is not None
    except ValueError:
        return False


def _active_client() -> Client | None:
    if "distributed" not in sys.modules:
        return None
    from distributed import default_client

    try:
        return default_client()
    except ValueError:
        return None


def _on_cluster(
    client: Client, function: Callable[..., Answer], shared: Any, tasks: Sequence[Any]
) -> Iterator[Answer]:
    import cloudpickle
    from distributed import KilledWorker

    # As a task rather than scattered data, the job outlives any worker: the scheduler can hand it out again.
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # that it is large
        job = client.submit(cloudpickle.loads, cloudpickle.dumps((function, shared, tasks)), pure=False)
    size = -(-len(tasks) // (BATCHES_PER_THREAD * max(1, sum(client.nthreads().values()))))
    batches = client.map(_work_on_batch, range(0, len(tasks), size), size=size, job=job, pure=False)[::-1]
    try:
        while batches:
            yield from batches.pop().result()
    except KilledWorker as error:
        raise ToolkitError("One task killed several Dask workers in turn. They may lack memory.") from error
    finally:
        if batches:
            client.cancel([*batches, job])


def _work_on_batch(
    start: int, *, size: int, job: tuple[Callable[..., Answer], Any, Sequence[Any]]
) -> list[Answer]:
    function, shared, tasks = job
    return [_work(function, shared, task) for task in tasks[start : start + size]]
