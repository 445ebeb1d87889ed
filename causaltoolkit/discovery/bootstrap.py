"""Block subsampling: how often each link survives resampling that respects time order."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import DataError
from causaltoolkit.options import Options
from causaltoolkit.parallel import spread

FindLinks = Callable[[TimeSeries, Options], np.ndarray]

MIN_BLOCK_ROWS, MAX_BLOCKS = 50, 30
ENOUGH_RUNS = 9


def stability(find_links: FindLinks, prepared: TimeSeries, options: Options) -> np.ndarray:
    """``[cause, effect]``: the share of ``options.bootstrap`` resamples in which `find_links` finds the link.

    A resample that is too thin to analyse is left out, unless most are.
    """
    alone = replace(options, bootstrap=0, n_jobs=1, progress=False)
    shared = (find_links, prepared, alone)
    found, failures = np.zeros(()), []
    for answer in spread(_find_in_resample, shared, range(options.bootstrap), options, "Resampling"):
        if isinstance(answer, DataError):
            failures.append(answer)
        else:
            found = found + answer
    if 2 * len(failures) > options.bootstrap:
        raise DataError(
            f"The data are too few for bootstrap, which leaves a third of them out. {failures[0]}"
        )
    return found / (options.bootstrap - len(failures))


def resample(series: TimeSeries, rng: np.random.Generator) -> TimeSeries:
    """Two thirds of the rows, in blocks, each row in its own place: what is left out becomes a gap.

    A classical bootstrap holds about as many distinct rows, but repeats some. Repeats would be their own
    nearest neighbours, and would leak into the held-out errors that several methods rely on.
    """
    if series.n_runs >= ENOUGH_RUNS:
        block = np.r_[0, np.cumsum(np.diff(series.runs) != 0)]
    else:
        count = 3 * int(np.clip(series.n_rows // (3 * MIN_BLOCK_ROWS), 1, MAX_BLOCKS // 3))
        block = np.roll(np.arange(series.n_rows) * count // series.n_rows, rng.integers(series.n_rows))
    count = block.max() + 1
    is_kept = rng.permutation(count) >= round(count / 3)
    return series.take(np.flatnonzero(is_kept[block]))


def _find_in_resample(shared: tuple[FindLinks, TimeSeries, Options], number: int) -> np.ndarray | DataError:
    find_links, series, options = shared
    try:
        return find_links(resample(series, np.random.default_rng([options.seed, number])), options)
    except DataError as error:
        return error
