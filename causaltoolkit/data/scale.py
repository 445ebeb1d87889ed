"""Brings every column to mean 0 and variance 1."""

import numpy as np


def standardize(values: np.ndarray) -> np.ndarray:
    """Centre and scale each column, passing over NaN. A constant column becomes zeros."""
    # One column a row: NumPy sums along a long, narrow array many times slower.
    columns = np.array(values.T, dtype=float, order="C")
    missing = np.isnan(columns)
    count = np.maximum(columns.shape[-1] - np.count_nonzero(missing, axis=-1, keepdims=True), 1)
    # To the unit range first, so that neither a large offset nor an extreme scale costs precision.
    low, high = (bound.reduce(columns, axis=-1, keepdims=True) / 2 for bound in (np.fmin, np.fmax))
    columns -= low + high
    columns /= np.where(high > low, high - low, np.inf)
    columns[missing] = 0
    columns -= columns.sum(axis=-1, keepdims=True) / count
    columns[missing] = 0
    spread = np.sqrt(np.vecdot(columns, columns)[..., None] / count)
    columns /= np.where(spread > 0, spread, 1.0)
    columns[missing] = np.nan
    return np.ascontiguousarray(columns.T)
