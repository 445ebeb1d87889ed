"""Ranks and normal scores, along the last axis."""

import numpy as np

# Standardized values closer than this count as tied, so that ties survive arithmetic on them.
TIE_DISTANCE = 1e-9


def ranks(values: np.ndarray, tie_breaker: np.ndarray | float = 0.5) -> np.ndarray:
    """Ranks from 1 upwards; NaN where a value is missing.

    Tied values share a span of ranks. `tie_breaker`, between 0 and 1 for each value or for all, says where
    in that span it falls. The default gives the average rank.

    Examples
    --------
    >>> ranks(np.array([0.3, -1.0, np.nan, 0.3])).tolist()
    [2.5, 1.0, nan, 2.5]
    """
    order = np.argsort(values, axis=-1)
    is_tied = np.diff(np.take_along_axis(values, order, axis=-1), axis=-1) <= TIE_DISTANCE
    ordered = np.broadcast_to(np.arange(1.0, values.shape[-1] + 1), values.shape)
    if is_tied.any():
        edge = np.zeros((*values.shape[:-1], 1), dtype=bool)
        lowest = np.maximum.accumulate(np.where(np.concatenate([edge, is_tied], -1), 0, ordered), -1)
        ends = np.where(np.concatenate([is_tied, edge], -1), np.inf, ordered)
        highest = np.minimum.accumulate(ends[..., ::-1], -1)[..., ::-1]
        within = np.take_along_axis(np.broadcast_to(tie_breaker, values.shape), order, axis=-1)
        ordered = lowest + within * (highest - lowest)
    result = np.empty(values.shape)
    np.put_along_axis(result, order, ordered, axis=-1)
    result[np.isnan(values)] = np.nan
    return result


def normal_scores(values: np.ndarray, tie_breaker: np.ndarray | float = 0.5) -> np.ndarray:
    """The normal quantiles of the `ranks`; 0 where a value is missing.

    Examples
    --------
    >>> normal_scores(np.array([5.0, 100.0, np.nan, 1.0])).round(2).tolist()
    [0.0, 0.97, 0.0, -0.97]
    """
    from scipy.special import ndtri

    observed = ~np.isnan(values)
    count = np.maximum(observed.sum(axis=-1, keepdims=True), 1)
    return np.where(observed, ndtri((ranks(values, tie_breaker) - 0.5) / count), 0.0)
