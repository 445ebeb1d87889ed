"""Brings every column to mean 0 and variance 1."""

import numpy as np


def standardize(values: np.ndarray) -> np.ndarray:
    """Centre and scale each column, passing over NaN. A constant column becomes zeros.

    Examples
    --------
    >>> standardize(np.array([[1.0, 5], [3, 5]])).tolist()
    [[-1.0, 0.0], [1.0, 0.0]]
    """
    # One column a row: NumPy sums along a long, narrow array many times slower.
    tracks = np.array(values.T, dtype=float, order="C")
    standardize_rows(tracks)
    return np.ascontiguousarray(tracks.T)


def standardize_rows(tracks: np.ndarray) -> np.ndarray:
    """Standardize each row in place, and return the standard deviations that the rows had."""
    missing = np.isnan(tracks)
    gaps = np.nonzero(missing) if missing.any() else None
    count = tracks.shape[-1] if gaps is None else (~missing).sum(axis=-1, keepdims=True).clip(1)
    # To the unit range first, so that neither a large offset nor an extreme scale costs precision.
    low, high = (bound.reduce(tracks, axis=-1, keepdims=True) / 2 for bound in (np.fmin, np.fmax))
    tracks -= low + high
    tracks /= np.where(high > low, high - low, np.inf)
    if gaps:
        tracks[gaps] = 0
    tracks -= tracks.sum(axis=-1, keepdims=True) / count
    if gaps:
        tracks[gaps] = 0
    deviation = np.sqrt(np.vecdot(tracks, tracks)[..., None] / count)
    tracks /= np.where(deviation > 0, deviation, 1.0)
    if gaps:
        tracks[gaps] = np.nan
    return (deviation * (high - low))[..., 0]
