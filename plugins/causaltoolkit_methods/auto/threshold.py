"""The null distribution of a system's highest log-odds, by quantile regression on the system's size."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from causaltoolkit.numerics.p_values import exponential_tail
from causaltoolkit_methods.auto.evidence.features import MOST_ROWS, MOST_VARIABLES

TAILS = (0.05, 0.01)  # the two fitted points of a tail that is taken to be exponential
# Short measured series are stranger than simulated ones, so a tail area counts as this much larger.
SAFETY_FACTOR = 1.3
# A link also needs odds of this much divided by alpha, so that one found among many is still likely.
LEAST_ODDS = 0.032
# The less likely direction of a pair needs this many times those odds.
REVERSE_MARGIN = 1.5


def _size(n_variables: int, n_rows: int) -> np.ndarray:
    n, rows = min(n_variables, MOST_VARIABLES), min(n_rows, MOST_ROWS)
    return np.array([1, np.log(n), 1 / n, np.log(rows), 1 / np.sqrt(rows)])


def fit(odds: Sequence[np.ndarray], n_rows: Sequence[int]) -> np.ndarray:
    """Quantile-regression coefficients for each of `TAILS`, from the log-odds of unlinked systems."""
    from statsmodels.regression.quantile_regression import QuantReg

    best = [matrix[~np.eye(len(matrix), dtype=bool)].max() for matrix in odds]
    sizes = np.array([_size(len(matrix), rows) for matrix, rows in zip(odds, n_rows, strict=True)])
    return np.array(
        [QuantReg(best, sizes).fit(1 - tail, max_iter=20_000, p_tol=1e-4).params for tail in TAILS]
    )


@dataclass(frozen=True)
class NullTail:
    """The log-odds of one unlinked pair exceed `start` with the chance `area`, by `scale` on average."""

    start: float
    area: float
    scale: float

    @classmethod
    def of(cls, coefficients: np.ndarray, n_variables: int, n_rows: int) -> "NullTail":
        usual, rare = coefficients @ _size(n_variables, n_rows)
        scale = np.clip(rare - usual, 0.8, 3.0) / np.log(TAILS[0] / TAILS[1])
        return cls(usual, SAFETY_FACTOR * TAILS[0] / (n_variables * (n_variables - 1)), scale)

    def areas(self, odds: np.ndarray, alpha: float) -> np.ndarray:
        """For each pair, the chance that an unlinked one scores as high; 1 if it is unlikely all the same."""
        needed = np.log(LEAST_ODDS / alpha) + np.log(REVERSE_MARGIN) * (odds < odds.T)
        return np.where(odds > needed, exponential_tail(odds - self.start, self.area, self.scale), 1.0)
