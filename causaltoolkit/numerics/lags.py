"""Lagged copies of series, and how many lags the data can afford.

Given a `TimeSeries`, ``series.windows(order)`` is the short way to the same values.
"""

from collections.abc import Iterable

import numpy as np

FEW_PRODUCTS = 25  # BLAS multiplies matrices with fewer cells in the answer slowly


def by_variable(values: np.ndarray) -> np.ndarray:
    """Turn standardized (rows, variables) into (variables, rows), with the mean, 0, in each gap.

    Examples
    --------
    >>> by_variable(np.array([[1.0, np.nan], [-1.0, 2.0]])).tolist()
    [[1.0, -1.0], [0.0, 2.0]]
    """
    filled = np.array(values.T, order="C")
    filled[np.isnan(filled)] = 0
    return filled


def at_lag(values: np.ndarray, lag: int, rows: np.ndarray) -> np.ndarray:
    """What `values` held `lag` steps before each of the rising `rows`; a view if these are unbroken.

    Examples
    --------
    >>> at_lag(np.array([10, 11, 12, 13]), 2, np.array([2, 3])).tolist()
    [10, 11]
    """
    if len(rows) and rows.item(-1) - rows.item(0) + 1 == len(rows):
        start = rows.item(0) - lag
        return values[..., start : start + len(rows)]
    return values.take(rows - lag, axis=-1)


def lag_windows(values: np.ndarray, lags: Iterable[int], rows: np.ndarray) -> np.ndarray:
    """Every series at each of the `lags`, as (..., lags, rows).

    Examples
    --------
    >>> lag_windows(np.array([10, 11, 12, 13]), [1, 2], np.array([2, 3])).tolist()
    [[11, 12], [10, 11]]
    """
    return np.concatenate([at_lag(values, lag, rows)[..., None, :] for lag in lags], axis=-2)


def lagged(values: np.ndarray, terms: Iterable[tuple[int, int]], rows: np.ndarray) -> np.ndarray:
    """From `values` as (variables, ..., all rows), each (variable, lag) term, as (terms, ..., `rows`).

    Examples
    --------
    >>> lagged(np.array([[10, 11, 12], [20, 21, 22]]), [(0, 2), (1, 1)], np.array([2])).tolist()
    [[10], [21]]
    """
    return np.array([at_lag(values[variable], lag, rows) for variable, lag in terms])


def row_products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """``first @ second.T``. For a few long rows, single dot products take a third of the time.

    Examples
    --------
    >>> row_products(np.array([[1, 2]]), np.array([[3, 4], [5, 6]])).tolist()
    [[11, 17]]
    """
    return np.vecdot(first[:, None], second) if len(first) * len(second) <= FEW_PRODUCTS else first @ second.T


def lagged_products(
    weights: np.ndarray, values: np.ndarray, order: int, reach: np.ndarray | None = None
) -> np.ndarray:
    """The sums over t of ``weights[w, t] * values[v, t - lag]``, as [w, v, lag - 1] for lags 1 to `order`.

    With `reach`, a row counts only for lags up to its entry. For many lags `delays.cross_products` is faster.

    Examples
    --------
    >>> lagged_products(np.array([[1, 1, 1]]), np.array([[1, 2, 3]]), order=2).tolist()
    [[[3.0, 1.0]]]
    """
    products = np.zeros((order, len(weights), len(values)))
    for lag in range(1, min(order + 1, values.shape[1])):
        later = weights[:, lag:] if reach is None else weights[:, lag:] * (reach[lag:] >= lag)
        products[lag - 1] = row_products(later, values[:, :-lag])
    return products.transpose(1, 2, 0)


def batches(count: int, size: int) -> list[slice]:
    """Slices that cut `count` items into parts of `size`, or of one if that is 0.

    Examples
    --------
    >>> batches(5, 3)
    [slice(0, 3, None), slice(3, 6, None)]
    """
    size = max(size, 1)
    return [slice(start, start + size) for start in range(0, count, size)]


def window_counts(depth: np.ndarray, highest: int) -> np.ndarray:
    """The number of complete windows of 0, 1, ... `highest` lags, from ``series.depth()``.

    Examples
    --------
    >>> window_counts(np.array([0, 1, 2, -1, 0, 1]), 3).tolist()
    [5, 3, 1, 0]
    """
    return np.cumsum(np.bincount(np.minimum(depth, highest) + 1, minlength=highest + 2)[:0:-1])[::-1]


def affordable_order(
    counts: np.ndarray, *, share: float | np.ndarray = 0.0, rows_per_lag: float = 0.0, spare_rows: int = 0
) -> int:
    """The highest lag order that leaves enough complete windows; at least 1.

    Parameters
    ----------
    counts
        From `window_counts`. Its length bounds the order.
    share
        The order keeps this share of the windows of one lag. An array gives it for orders 1, 2, ...
    rows_per_lag, spare_rows
        The order leaves at least ``rows_per_lag * order + spare_rows`` windows.

    Examples
    --------
    >>> affordable_order(window_counts(np.arange(50), 12), rows_per_lag=10)
    4
    """
    needed = np.maximum(share * counts[1], rows_per_lag * np.arange(1, len(counts)) + spare_rows)
    return max(int(np.count_nonzero(counts[1:] >= needed)), 1)
