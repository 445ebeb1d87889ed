"""What is left of a series once the conditions have explained what they can, and tests on it."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrs, dpstrf
from scipy.special import fdtrc

# A mean square below this is rounding error: the data come with variance 1.
NEGLIGIBLE = 1e-10
MEMORY_FACTOR = 5.0


class Projection:
    """Least squares on a constant and `regressors`, which are each (columns, rows) and may be collinear."""

    def __init__(self, *regressors: np.ndarray) -> None:
        n_rows = regressors[0].shape[-1]
        design = np.vstack([np.ones(n_rows), *regressors])
        factor, pivots, rank, _ = dpstrf(design @ design.T, tol=NEGLIGIBLE * n_rows)
        self._design = design[pivots[:rank] - 1]
        self._factor = factor[:rank, :rank]
        self.freedom = n_rows - rank

    def residuals(self, values: np.ndarray) -> np.ndarray:
        """Of one series, or of each row of an array."""
        weights, _ = dpotrs(self._factor, (values @ self._design.T).T)
        fitted = weights.T @ self._design
        return np.subtract(values, fitted, out=fitted)


class Fits(NamedTuple):
    """Models that each add some terms to one baseline, as an entry in each array.

    Attributes
    ----------
    gains
        Weighted sums of the squares that the added directions explain.
    weights, square_weights, cube_weights
        The sum of those weights, of their squares and of their cubes.
    noise_weights
        The sum of the weights, each times the noise variance where its direction lies over the mean one.
    residuals, freedoms
        The sum of squares and the degrees of freedom that are left.
    """

    gains: np.ndarray
    weights: np.ndarray
    square_weights: np.ndarray
    cube_weights: np.ndarray
    noise_weights: np.ndarray
    residuals: np.ndarray
    freedoms: np.ndarray

    def p_values(self, inflation: float = 1.0) -> np.ndarray:
        """Of the F-test on effective degrees of freedom; 1 where the terms add nothing or leave nothing.

        By chance a gain is a weighted sum of chi-squares. One shifted chi-square with the same first three
        moments stands in for it. The noise weights keep a spike or a turbulent spell in both series from
        passing for a link. They are estimates, so they are never allowed to strengthen the evidence.
        """
        is_testable = (self.weights > 0.01) & (self.freedoms >= 1)
        gains, weights, squares, cubes, noise_weights, residuals, freedoms = np.where(is_testable, self, 1.0)
        noise = inflation * np.maximum(noise_weights / weights, 1) * residuals.clip(NEGLIGIBLE) / freedoms
        ratio = 1 + (gains / noise - weights) * cubes / squares**2
        p_values = fdtrc(squares**3 / cubes**2, freedoms, ratio.clip(0))
        return np.where(is_testable, p_values.clip(max=1 - 1e-9), 1.0)


def memory_inflation(values: np.ndarray, cause: int, effect: int, rows: np.ndarray) -> float:
    """How much larger than an F-test expects the chance gain is, when both series have a long memory.

    A short sample understates the effect's memory, and leaves slow swings in its residuals that any slow
    series can fit. The excess goes with ``r / (1 - r) / rows``, where r is the product of the two lag-one
    autocorrelations. Its factor was measured on unlinked AR(1) pairs.
    """
    product = _autocorrelation(values[cause], rows) * _autocorrelation(values[effect], rows)
    shared = min(max(product, 0.0), 1 - 2 / len(rows))
    return 1 + MEMORY_FACTOR * shared / (1 - shared) / len(rows)


def _autocorrelation(values: np.ndarray, rows: np.ndarray) -> float:
    earlier = values[rows - 1]
    return float(values[rows] @ earlier / (earlier @ earlier + NEGLIGIBLE))


def sign_of(residual: np.ndarray, cause: np.ndarray, share: float) -> int:
    """The sign of a link that explains this `share`; 0 unless a straight line explains a fair part of it."""
    correlation = residual @ cause / np.sqrt((residual @ residual) * (cause @ cause) + NEGLIGIBLE)
    return int(np.sign(correlation)) if correlation**2 > share / 4 else 0
