"""The AR(p) baseline in augmented Dickey-Fuller form, against which every term is tested.

A trend, a season or a shift counts only if it predicts better than the column's own lags do. That is
what tells it from a slow swing or a stochastic oscillation. Throughout this package, `values` has the shape
(columns, time steps), with NaN at each gap and between runs, and a *gain* is a likelihood ratio statistic.
"""

from functools import cached_property

import numpy as np

from causaltoolkit.numerics.least_squares import cholesky

FEWEST_WINDOWS = 12
ROWS_FOR_ORDER = (8, 80, 300)  # the run lengths from which a second, third and fourth lag is fitted
EXACT = 1e-8  # the share of its changes' variance below which a column has no noise


def order_for(values: np.ndarray, run_length: int) -> int:
    """More lags for longer runs, but few enough that gaps leave most of the windows complete."""
    order = 1 + sum(run_length >= least for least in ROWS_FOR_ORDER)
    observed = ~np.isnan(values)
    continuity = np.count_nonzero(observed[:, 1:] & observed[:, :-1]) / max(int(observed.sum()), 1)
    while order > 1 and order * (1 - continuity) > 1 / 3:
        order -= 1
    return order


class Autoregression:
    """Each column's next change, regressed on a constant, its last changes and its last level.

    Attributes
    ----------
    columns
        Which of the data's columns these are.
    terms
        (columns, those regressors and last the change, windows), with 0 in the incomplete windows.
    n_obs, ssr
        The number of complete windows, and the residual sum of squares.
    adf
        The augmented Dickey-Fuller statistic: well below 0 if the column returns to its mean.
    is_noisy
        False for a column that is too short to judge, or that its own past predicts exactly.
    """

    def __init__(self, values: np.ndarray, order: int, columns: np.ndarray | None = None) -> None:
        self.values, self.order = values, order
        self.columns = np.arange(len(values)) if columns is None else columns
        changes = values[:, 1:] - values[:, :-1]
        terms = np.empty((len(values), order + 2, values.shape[1] - order))
        terms[:, 0] = 1
        for lag in range(1, order):
            terms[:, lag] = changes[:, order - 1 - lag : -lag]
        terms[:, -2] = values[:, order - 1 : -1]
        terms[:, -1] = changes[:, order - 1 :]
        if np.isnan(changes).any():
            columns, windows = np.nonzero(np.isnan(terms.sum(axis=1)))
            terms[columns, :, windows] = 0
        self.terms = terms
        self.gram = terms @ terms.mT
        self.n_obs = self.gram[:, 0, 0]
        self.df_resid = np.maximum(self.n_obs - order - 1, 1)
        self.factor = cholesky(self.gram)
        self.ssr = self.factor[:, -1, -1] ** 2
        self.adf = self.factor[:, -1, -2] * np.sqrt(self.df_resid / self.ssr)
        self.is_noisy = (self.n_obs >= FEWEST_WINDOWS) & (self.ssr > EXACT * self.gram[:, -1, -1] + 1e-24)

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
    def squares(self) -> np.ndarray:
        """Each window's part of `ssr`."""
        return self.resid[:, self.order :] ** 2 * (self.ssr / self.n_obs.clip(1))[:, None]

    @cached_property
    def autocorrelation(self) -> np.ndarray:
        """The correlation of each column with itself one step earlier."""
        level, change = self.factor[:, -2, 1:], self.factor[:, -1, 1:]
        variances = np.vecdot(level, level) + np.vecdot(level + change, level + change)
        return 1 - np.vecdot(change, change) / variances

    @property
    def decays(self) -> np.ndarray:
        """How many times each column forgets its past within its length."""
        return self.n_obs * (1 - self.autocorrelation) + 1e-9

    def gain(self, left: np.ndarray, df: np.ndarray | float) -> np.ndarray:
        """Of `df` more parameters that leave this share of the ssr, with Bartlett's correction."""
        df_resid = self.df_resid.reshape(-1, *[1] * (left.ndim - 1))
        return np.where(df < df_resid / 2, (df / 2 - df_resid) * np.log(np.maximum(left, 1e-12)), 0)

    def nested_gains(self, products: np.ndarray, gram: np.ndarray) -> np.ndarray:
        """The `gain` from the first 1, 2, ... of some regressors, as (columns, regressors).

        They are given by their `products` with the terms and by their own Gram matrix.
        """
        overlaps, size = self.whitener @ products, gram.shape[-1]
        joint = np.empty((len(overlaps), size + 1, size + 1))
        # They may hold what the lags hold already, so the floor goes by their own size.
        floor = 1e-7 * self.terms.shape[-1] * np.eye(size)
        joint[:, :-1, :-1] = gram + floor - overlaps[:, :-1].mT @ overlaps[:, :-1]
        joint[:, -1, :-1] = joint[:, :-1, -1] = overlaps[:, -1]
        joint[:, -1, -1] = 2  # any value above 1 leaves the rest of the last row as it is
        return self.gain(1 - np.cumsum(cholesky(joint)[:, -1, :-1] ** 2, axis=1), np.arange(1, size + 1))

    def gains_of(self, basis: np.ndarray) -> np.ndarray:
        """The `nested_gains` of the rows of `basis`: one for all columns, or one for each."""
        basis = basis[..., self.order :]
        each = np.broadcast_to(basis, (len(self.terms), *basis.shape[-2:]))
        gaps = [own[:, is_window == 0] for own, is_window in zip(each, self.terms[:, 0], strict=True)]
        gram = basis @ basis.mT - np.array([gap @ gap.T for gap in gaps])
        return self.nested_gains(self.terms @ basis.mT, gram)

    def where(self, is_chosen: np.ndarray) -> "Autoregression":
        """The fit of these columns only."""
        if is_chosen.all():
            return self
        return Autoregression(self.values[is_chosen], self.order, self.columns[is_chosen])
