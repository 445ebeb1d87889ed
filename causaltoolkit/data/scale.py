"""Brings every column to mean 0 and variance 1."""

import numpy as np


def standardize(values: np.ndarray) -> np.ndarray:
    """Centre and scale each column, passing over NaN. A constant column becomes zeros."""
    has_gaps = np.isnan(values).any()
    mean = np.nanmean if has_gaps else np.mean
    centred = values - mean(values, axis=0)
    spread = np.sqrt(mean(centred * centred, axis=0))
    return centred / np.where(spread > 0, spread, 1.0)
