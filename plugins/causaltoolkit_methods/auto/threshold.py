"""How high the best log-odds of a system climb when it has no link at all, by the system's size."""

from collections.abc import Sequence

import numpy as np

from causaltoolkit_methods.auto.evidence.features import MOST_ROWS, MOST_VARIABLES

TAILS = (0.05, 0.01)  # the two fitted points of a tail that is taken to be exponential
# A link also needs odds of this much divided by alpha, so that one found among many is still likely.
LEAST_ODDS = 0.04


def _size(n_variables: int, n_rows: int) -> np.ndarray:
    n, rows = min(n_variables, MOST_VARIABLES), min(n_rows, MOST_ROWS)
    return np.array([1, np.log(n), 1 / n, np.log(rows), 1 / np.sqrt(rows)])


def fit(odds: Sequence[np.ndarray], n_rows: Sequence[int]) -> np.ndarray:
    """Coefficients for each of `TAILS`, from the log-odds of unlinked systems."""
    from statsmodels.regression.quantile_regression import QuantReg

    best = [matrix[~np.eye(len(matrix), dtype=bool)].max() for matrix in odds]
    sizes = np.array([_size(len(matrix), rows) for matrix, rows in zip(odds, n_rows, strict=True)])
    return np.array(
        [QuantReg(best, sizes).fit(1 - tail, max_iter=20_000, p_tol=1e-4).params for tail in TAILS]
    )


def tail_areas(coefficients: np.ndarray, odds: np.ndarray, n_rows: int, alpha: float) -> np.ndarray:
    """For each pair, the chance that one pair of an unlinked system of this size scores as high."""
    n = len(odds)
    usual, rare = coefficients @ _size(n, n_rows)
    slope = np.log(TAILS[0] / TAILS[1]) / np.clip(rare - usual, 0.8, 3.0)
    areas = TAILS[0] * np.exp(np.minimum(slope * (usual - odds), 50)) / (n * (n - 1))
    return np.where(odds > np.log(LEAST_ODDS / alpha), areas.clip(max=1), 1.0)
