"""Standardization (z-scores): every column to mean 0 and variance 1."""

import numpy as np


def standardize(values: np.ndarray) -> np.ndarray:
    """Centre and scale each column, passing over NaN. A constant column becomes zeros.

    Examples
    --------
    >>> standardize(np.array([[1.0, 5], [3, 5]])).tolist()
    [[-1.0, 0.0], [1.0, 0.0]]
    """
    # One column a row: NumPy sums along a long, narrow array many times slower.
    rows = np.array(values.T, dtype=float, order="C")
    standardize_rows(rows)
    return np.ascontiguousarray(rows.T)


def standardize_rows(rows: np.ndarray) -> np.ndarray:
    """Standardize each row in place, and return the standard deviations that the rows had."""
    missing = np.isnan(rows)
    gaps = np.nonzero(missing) if missing.any() else None
    count = rows.shape[-1] if gaps is None else (~missing).sum(axis=-1, keepdims=True).clip(1)
    # To the unit range first, so that neither a large offset nor an extreme scale costs precision.
    low, high = (bound.reduce(rows, axis=-1, keepdims=True) / 2 for bound in (np.fmin, np.fmax))
    rows -= low + high
    rows /= np.where(high > low, high - low, np.inf)
    if gaps:
        rows[gaps] = 0
    rows -= rows.sum(axis=-1, keepdims=True) / count
    if gaps:
        rows[gaps] = 0
    deviation = np.sqrt(np.vecdot(rows, rows)[..., None] / count)
    rows /= np.where(deviation > 0, deviation, 1.0)
    if gaps:
        rows[gaps] = np.nan
    return (deviation * (high - low))[..., 0]
