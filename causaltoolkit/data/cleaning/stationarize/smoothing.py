"""Means, moving averages and least-squares curves that pass over gaps. Time is the last axis."""

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from causaltoolkit.numerics.least_squares import solve


def centred(values: np.ndarray) -> np.ndarray:
    """Each column less its mean, with 0 in the gaps."""
    means = values.sum(axis=-1, keepdims=True) / values.shape[-1]
    if not np.isnan(means).any():
        return values - means
    observed = ~np.isnan(values)
    filled = np.where(observed, values, 0)
    return filled - observed * (filled.sum(axis=-1) / np.maximum(observed.sum(axis=-1), 1))[..., None]


def held(values: np.ndarray) -> np.ndarray:
    """Each column less its mean. A gap holds the last value, or at the start the first."""
    observed = ~np.isnan(values)
    steps = np.where(observed, np.arange(values.shape[-1]), observed.argmax(axis=-1)[..., None])
    return centred(np.take_along_axis(values, np.maximum.accumulate(steps, axis=-1), axis=-1))


def lagged(values: np.ndarray, lag: int = 1) -> np.ndarray:
    earlier = np.full(values.shape, np.nan)
    earlier[..., lag:] = values[..., :-lag]
    return earlier


def class_totals(array: np.ndarray, classes: np.ndarray, size: int = 0) -> np.ndarray:
    """The sums within each of at least `size` classes, for an `array` that holds the last steps."""
    classes = classes[-array.shape[-1] :]
    totals = [np.bincount(classes, row, size) for row in array.reshape(-1, len(classes))]
    return np.reshape(totals, (*array.shape[:-1], -1))


def moving_sum(values: np.ndarray, half_width: int) -> np.ndarray:
    """The sum over `half_width` steps to either side, as far as there are any."""
    length = values.shape[-1]
    totals = np.zeros((*values.shape[:-1], length + 2 * half_width + 1))
    totals[..., half_width + 1 : half_width + 1 + length] = values
    np.cumsum(totals, axis=-1, out=totals)
    return totals[..., 2 * half_width + 1 :] - totals[..., :length]


def moving_mean(values: np.ndarray, half_width: int) -> np.ndarray:
    """The mean of the observed values within `half_width` steps to either side."""
    observed = ~np.isnan(values)
    counts = np.maximum(moving_sum(observed, half_width), 1)
    return moving_sum(np.where(observed, values, 0), half_width) / counts


def polynomials(length: int, degree: int) -> np.ndarray:
    """Chebyshev polynomials of time, (degree + 1, length)."""
    return chebvander(np.arange(length) * (2 / (length - 1)) - 1, degree).T


def coefficients(column: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """One column's least-squares weights on the rows of `basis`."""
    missing = np.isnan(column)
    gram = basis @ basis.T - basis[:, missing] @ basis[:, missing].T
    return solve(gram + 1e-11 * len(column) * np.eye(len(basis)), basis @ np.where(missing, 0, column))


def left_by(basis: np.ndarray, column: np.ndarray) -> np.ndarray:
    """One column's residuals on the rows of `basis`."""
    return column - coefficients(column, basis) @ basis


def fitted_by_run(basis: np.ndarray, starts: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The least-squares fit of `basis`, with weights of its own in each run: Gram-Schmidt, run by run."""
    observed, lengths = ~np.isnan(values), np.diff(starts, append=values.shape[-1])

    def projected(target: np.ndarray, row: np.ndarray) -> np.ndarray:
        products, norms = (np.add.reduceat(row * observed * other, starts, -1) for other in (target, row))
        return row * np.repeat(products / (norms + 1e-9), lengths, axis=-1)

    directions: list[np.ndarray] = []
    for row in basis:
        directions.append(row - sum(projected(row, direction) for direction in directions))
    return np.sum([projected(np.where(observed, values, 0), direction) for direction in directions], axis=0)
