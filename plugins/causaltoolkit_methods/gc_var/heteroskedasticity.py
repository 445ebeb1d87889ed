"""The robust variance: by how much heteroskedasticity inflates each lag's sum of squares.

Without it a turbulent spell that two variables share, or two spikes that happen to be a step apart, would
make the F-test too bold. ``python -m benchmarks.corrections`` tries other values of the last two constants.
"""

import numpy as np

from causaltoolkit.numerics.lags import lagged_products
from causaltoolkit.numerics.least_squares import NEGLIGIBLE

# Rows times the sampling variance of one ratio in Gaussian noise: the variance of a product of two χ²(1).
RATIO_VARIANCE = 8
# One lag's own ratio counts half where it stands this many standard errors above 1, squared.
SINGLE_LAG_SHRINKAGE = 6
# Fitted trends and seasons use up degrees of freedom, which matters on a short series.
ROWS_SPENT_ON_CLEANING = 7


def variance_inflation(
    resid: np.ndarray, observed: np.ndarray, order: int, df_resid: int, is_cleaned: bool
) -> np.ndarray:
    """``[cause, effect, k]``: the factor for lag k + 1, at least 1.

    It is the mean squared product of the two residuals over the product of their mean squares, which is
    White's variance over the classical one, shrunk towards 1 as far as chance could explain it.
    """
    squares = np.square(np.vstack([resid, observed], dtype=np.float32))
    means = squares.sum(axis=1, keepdims=True) / np.count_nonzero(observed)
    squares /= np.where(means > NEGLIGIBLE, means, np.inf)
    sums = lagged_products(squares, squares, order).swapaxes(0, 1)
    ratios = sums[:-1, :-1] / np.maximum(sums[-1, -1], 1)

    def excess(ratio: np.ndarray, shrinkage: float) -> np.ndarray:
        above = np.maximum(ratio - 1, 0)
        return above * above * above / (above * above + shrinkage / df_resid)

    # Volatility inflates all lags and both directions alike.
    mean = ratios.mean(axis=-1, keepdims=True)
    shared = excess((mean + mean.swapaxes(0, 1)) / 2, RATIO_VARIANCE / order)
    single = excess(ratios, SINGLE_LAG_SHRINKAGE * RATIO_VARIANCE)
    inflation = 1 + np.maximum(shared, single)
    return inflation * (1 + ROWS_SPENT_ON_CLEANING / df_resid) if is_cleaned else inflation
