"""The AR(p) baseline in augmented Dickey-Fuller form, against which every nuisance term is tested.

A trend, a season or a shift counts only if it predicts better than the column's own lags do. That is
what tells it from a slow swing or a stochastic oscillation. Throughout this package, `values` has the shape
(columns, time steps), with NaN at each gap and between runs, and a *gain* is a likelihood ratio statistic.
"""

from functools import cached_property

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from causaltoolkit.numerics.least_squares import cholesky, solve

FEWEST_WINDOWS = 12
ADF_CRITICAL = -2.9  # a random walk has a Dickey-Fuller statistic below this in 5% of samples
ROWS_FOR_ORDER = (8, 80, 300)  # the run lengths from which a second, third and fourth lag is fitted
EXACT = 1e-8  # the share of its changes' variance below which a column has no noise
ROWS_PER_TERM = 2.5  # no more terms are weighed than this leaves room for


def order_for(values: np.ndarray, run_length: int) -> int:
    """More lags for longer runs, but few enough that gaps leave half of the windows complete."""
    order = 1 + sum(run_length >= least for least in ROWS_FOR_ORDER)
    observed = ~np.isnan(values)
    if observed.all():
        return order
    continuity = np.count_nonzero(observed[:, 1:] & observed[:, :-1]) / max(int(observed.sum()), 1)
    while order > 1 and continuity**order < 0.5:
        order -= 1
    return order


class Autoregression:
    """Each column's next change, regressed on a constant, its last changes and its last level.

    Attributes
    ----------
    n_obs
        The number of complete windows in each column.
    ssr
        The residual sum of squares.
    adf
        The augmented Dickey-Fuller statistic: well below 0 if the column returns to its mean.
    """

    def __init__(self, values: np.ndarray, order: int) -> None:
        self.values, self.order = values, order
        length = values.shape[1] - order
        changes = values[:, 1:] - values[:, :-1]
        terms = np.empty((len(values), order + 2, length))
        terms[:, 0] = 1
        for lag in range(1, order):
            terms[:, lag] = changes[:, order - 1 - lag : -lag]
        terms[:, -2] = values[:, order - 1 : -1]
        terms[:, -1] = changes[:, order - 1 :]
        self.has_gaps = bool(np.isnan(values).any())
        if self.has_gaps:
            np.copyto(terms, 0, where=np.isnan(terms.sum(axis=1, keepdims=True)))
        self.terms = terms
        self.gram = terms @ terms.mT
        self.n_obs = self.gram[:, 0, 0]
        self.df_resid = np.maximum(self.n_obs - order - 1, 1)
        self.factor = cholesky(self.gram)
        self.ssr = self.factor[:, -1, -1] ** 2
        self.adf = self.factor[:, -1, -2] * np.sqrt(self.df_resid / self.ssr)

    @cached_property
    def is_noisy(self) -> np.ndarray:
        """False for a column that is too short to judge, or that its own past predicts exactly."""
        return (self.n_obs >= FEWEST_WINDOWS) & (self.ssr > EXACT * self.gram[:, -1, -1] + 1e-24)

    @property
    def walk_ssr(self) -> np.ndarray:
        """The ssr without the last level, as a random walk."""
        return self.ssr + self.factor[:, -1, -2] ** 2

    @cached_property
    def whitener(self) -> np.ndarray:
        """``whitener @ terms`` has orthonormal rows."""
        return np.linalg.inv(self.factor)

    @cached_property
    def resid(self) -> np.ndarray:
        """The residuals in the columns' shape, scaled to variance 1; 0 where no window ends."""
        resid = np.zeros(self.values.shape)
        weights = self.whitener[:, -1:] * np.sqrt(self.n_obs)[:, None, None]
        resid[:, self.order :] = (weights @ self.terms)[:, 0]
        return resid

    @cached_property
    def autocorrelation(self) -> np.ndarray:
        """The correlation of each column with itself one step earlier."""
        level, change = self.factor[:, -2, 1:], self.factor[:, -1, 1:]
        spread = (
            (level * level).sum(axis=1) + (level * change).sum(axis=1) + (change * change).sum(axis=1) / 2
        )
        return 1 - (change * change).sum(axis=1) / (2 * spread)

    @property
    def change_autocorrelation(self) -> np.ndarray:
        """The correlation of each column's change with the change before it; 0 at order 1."""
        change = self.factor[:, -1, 1:]
        correlation = change[:, 0] / np.sqrt(np.vecdot(change, change))
        return correlation if self.order > 1 else np.zeros(len(change))

    @property
    def normalized_bias(self) -> np.ndarray:
        """Dickey and Fuller's other statistic: minus the number of the column's decay times in its length."""
        params = -self.whitener[:, -1, :-1] / self.whitener[:, -1, -1:]
        return self.n_obs * params[:, -1] / np.maximum(1 - params[:, 1:-1].sum(axis=1), 1e-9)

    def gain(self, ssr: np.ndarray) -> np.ndarray:
        """Twice the log likelihood ratio of a model with this ssr against the autoregression."""
        return self.df_resid * np.log(self.ssr / ssr)

    def nested_gains(self, basis: np.ndarray) -> np.ndarray:
        """The `gain` from the first 1, 2, ... rows of `basis` as further regressors, (columns, rows)."""
        basis = basis[:, self.order :]
        gram = gram_of(basis, self.terms[:, 0] if self.has_gaps else None)
        return self.gains_from_products(self.terms @ basis.T, gram)

    def gains_from_products(self, products: np.ndarray, gram: np.ndarray) -> np.ndarray:
        """`nested_gains`, from the basis' `products` with the terms and its own Gram matrix."""
        overlaps = self.whitener @ products
        size = gram.shape[-1]
        joint = np.empty((len(overlaps), size + 1, size + 1))
        # The basis may hold what the lags hold already, so the floor goes by its own size.
        floor = 1e-7 * self.terms.shape[-1] * np.eye(size)
        joint[:, :-1, :-1] = gram + floor - overlaps[:, :-1].mT @ overlaps[:, :-1]
        joint[:, -1, :-1] = joint[:, :-1, -1] = overlaps[:, -1]
        joint[:, -1, -1] = 2  # any value above 1 leaves the rest of the last row as it is
        explained = np.cumsum(cholesky(joint)[:, -1, :-1] ** 2, axis=1)
        df = np.maximum(self.df_resid[:, None] - np.arange(1, size + 1) / 2, 0)
        gains = -df * np.log(np.maximum(1 - explained, 1e-12))
        return np.where(np.arange(size) < self.df_resid[:, None] / ROWS_PER_TERM, gains, 0)

    def of(self, columns: np.ndarray) -> "Autoregression":
        """The fit of these columns only, in ascending order."""
        return self if len(columns) == len(self.values) else Autoregression(self.values[columns], self.order)


def coefficients(values: np.ndarray, basis: np.ndarray, sizes: np.ndarray | None = None) -> np.ndarray:
    """Each column's least-squares weights on the rows of `basis`, or on its own number of the first rows."""
    observed = ~np.isnan(values)
    gram = gram_of(basis, None if observed.all() else observed)
    moments = np.where(observed, values, 0) @ basis.T
    if sizes is not None:
        used = np.arange(len(basis)) < sizes[:, None]
        gram, moments = gram * used[:, None] * used[:, :, None], moments * used
    return solve(gram + 1e-11 * basis.shape[1] * np.eye(len(basis)), moments)


def polynomials(length: int, degree: int) -> np.ndarray:
    """Chebyshev polynomials of time, (degree + 1, length)."""
    return chebvander(np.arange(length) * (2 / (length - 1)) - 1, degree).T


def centred(values: np.ndarray) -> np.ndarray:
    """Each column less its mean, with 0 in the gaps."""
    means = values.sum(axis=1, keepdims=True) / values.shape[1]
    if not np.isnan(means).any():
        return values - means
    observed = ~np.isnan(values)
    filled = np.where(observed, values, 0)
    return filled - observed * (filled.sum(axis=1) / np.maximum(observed.sum(axis=1), 1))[:, None]


def with_gaps_of(values: np.ndarray, array: np.ndarray) -> np.ndarray:
    """`array`, with NaN wherever `values` is missing."""
    return np.where(np.isnan(values), np.nan, array)


def demeaned(values: np.ndarray) -> np.ndarray:
    """Each column less its mean, with NaN in the gaps."""
    return with_gaps_of(values, centred(values))


def sum_of_squares(values: np.ndarray) -> np.ndarray:
    """Each column's sum of squares about its mean."""
    return (centred(values) ** 2).sum(axis=1)


def moving_sum(values: np.ndarray, half_width: int) -> np.ndarray:
    """The sum over `half_width` steps to either side, as far as there are any."""
    length = values.shape[-1]
    totals = np.zeros((*values.shape[:-1], length + 2 * half_width + 1))
    totals[..., half_width + 1 : half_width + 1 + length] = values
    np.cumsum(totals, axis=-1, out=totals)
    return totals[..., 2 * half_width + 1 :] - totals[..., :length]


def moving_mean(values: np.ndarray, half_width: int) -> np.ndarray:
    """The mean of the observed values within `half_width` steps to either side."""
    missing = np.isnan(values)
    if not missing.any():
        return moving_sum(values, half_width) / moving_sum(np.ones(values.shape[-1]), half_width)
    counts = np.maximum(moving_sum(~missing, half_width), 1)
    return moving_sum(np.where(missing, 0, values), half_width) / counts


def gram_of(basis: np.ndarray, observed: np.ndarray | None) -> np.ndarray:
    """The Gram matrix of `basis` over each column's observed steps."""
    whole = basis @ basis.T
    if observed is None:
        return whole
    return np.stack([whole - (gaps := basis[:, row == 0]) @ gaps.T for row in observed])
