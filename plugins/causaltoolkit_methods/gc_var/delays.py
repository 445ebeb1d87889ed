"""Scans single delays: does a cause's surprise show in an effect's residual some steps later?

An information criterion misses one long delay, since it would have to pay for all the empty lags before it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from causaltoolkit.numerics.least_squares import LagRegression
from causaltoolkit.options import Options
from causaltoolkit.parallel import spread

CELLS_A_TASK = 4_000_000
ROWS_AT_ONCE = 4096  # so that all lags read a block while it is in the cache


@dataclass(frozen=True, eq=False)
class Scan:
    """Arrays over ``[cause, effect]``.

    Attributes
    ----------
    lags, correlations, z
        The likeliest delay beyond the model's order (0 if none was scanned), and its evidence. `z` is
        normalized by the products' own spread, so that heavy tails and shared volatility do not inflate it.
    inflation
        ``[cause, effect, k]``: how much more the products at lag k + 1 of the model vary than they would if
        cause and effect were turbulent at unrelated times.
    """

    lags: np.ndarray
    correlations: np.ndarray
    z: np.ndarray
    inflation: np.ndarray


def scan_delays(
    regression: LagRegression,
    residuals: np.ndarray,
    reach: np.ndarray,
    effects: np.ndarray,
    priors: np.ndarray,
    options: Options,
) -> Scan:
    """Scan lags 1 to ``len(priors)`` from every variable to these `effects`."""
    order, longest, (n_variables, n_rows) = regression.order, len(priors), regression.tracks.shape
    spreads = np.sqrt(np.vecdot(residuals, residuals) / len(regression.rows))
    # What is left of an exactly predicted variable is rounding error. The last track counts the windows.
    padded = np.zeros((n_variables + 1, longest + n_rows), dtype=np.float32)
    padded[:-1, longest + regression.rows] = residuals / np.where(spreads > 1e-5, spreads, np.inf)[:, None]
    padded[-1, longest + regression.rows] = 1
    shared = (padded, effects, reach)
    batch = max(CELLS_A_TASK // (n_variables * max(min(n_rows, ROWS_AT_ONCE), len(effects))), 1)
    tasks = [np.arange(start, min(start + batch, longest)) + 1 for start in range(0, longest, batch)]

    shape = (n_variables, len(effects))
    scan = Scan(np.zeros(shape, dtype=int), np.zeros(shape), np.zeros(shape), np.ones((*shape, order)))
    best = np.full(shape, -np.inf)
    answers = spread(_products, shared, tasks, options, "Scanning delays")
    for lags, (sums, squares, counts) in zip(tasks, answers, strict=True):
        inside = np.count_nonzero(lags <= order)
        scan.inflation[:, :, lags[:inside] - 1] = (squares[:inside] / counts[:inside]).transpose(1, 2, 0)
        if inside == len(lags):
            continue
        lags, sums, squares, counts = lags[inside:], sums[inside:], squares[inside:], counts[inside:]
        merits = sums * sums / counts + 2 * np.log(priors[lags - 1], dtype=np.float32)[:, None, None]
        causes, columns = np.nonzero((top := merits.max(axis=0)) > best)
        np.maximum(best, top, out=best)
        winners = merits[:, causes, columns].argmax(axis=0)
        total, count = sums[winners, causes, columns], counts[winners, 0, 0]
        scan.lags[causes, columns] = lags[winners]
        scan.correlations[causes, columns] = (total / count).clip(-1, 1)
        scan.z[causes, columns] = total / np.sqrt(np.maximum(squares[winners, causes, columns], count / 2))
    return scan


def _products(
    shared: tuple[np.ndarray, np.ndarray, np.ndarray], lags: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each lag, the sums of the products of cause and effect, of their squares, and their number."""
    padded, effects, reach = shared
    longest, is_unbroken = padded.shape[1] - len(reach), reach[-1] == len(reach) - 1
    effects = np.append(effects, -1)
    totals = np.zeros((2, len(lags), len(padded), len(effects)), dtype=np.float32)
    for start in range(0, len(reach), ROWS_AT_ONCE):
        block = padded[:, start : start + longest + ROWS_AT_ONCE]
        for total, tracks in zip(totals, (block, block * block), strict=True):
            present = tracks[effects, longest:]
            earlier = sliding_window_view(tracks, present.shape[1], axis=1).transpose(1, 0, 2)
            if not is_unbroken:
                present = present * (reach[start : start + ROWS_AT_ONCE] >= lags[:, None, None])
            total += earlier[longest - lags[-1] : longest - lags[0] + 1][::-1] @ present.mT
    return totals[0, :, :-1, :-1], totals[1, :, :-1, :-1], np.maximum(totals[0, :, -1:, -1:], 1)
