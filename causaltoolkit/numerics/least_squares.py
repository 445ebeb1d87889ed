"""Least squares from Gram matrices, with Wald tests, AIC and robust covariances.

Regressors are (columns, rows), and may be collinear. Leading axes hold a batch of regressions.
"""

from functools import cached_property

import numpy as np

# A mean square below this is rounding error, in data of about unit variance.
NEGLIGIBLE = 1e-10
# Added to a Gram matrix's diagonal, as a share of it. It leaves a dependent column less than `NEGLIGIBLE`.
JITTER = NEGLIGIBLE / 100


def cholesky(gram: np.ndarray) -> np.ndarray:
    """The lower Cholesky factors of a batch of Gram matrices, also of singular ones.

    With the target as the last column, the factor's last row holds a whole nested sequence of fits: the
    square of entry k is what column k explains beyond the columns before it, and the square of the last
    entry is the sum of squared residuals.

    Examples
    --------
    >>> columns = np.array([[1.0, 1, 1], [1, 2, 3]])
    >>> (cholesky(columns @ columns.T)[-1] ** 2).round(6).tolist()
    [12.0, 2.0]
    """
    try:
        return np.linalg.cholesky(_jittered(gram, JITTER))
    except np.linalg.LinAlgError:  # rounding in a large singular matrix can exceed the jitter
        return np.linalg.cholesky(_jittered(gram, 1e4 * JITTER))


def nested_ssr(gram: np.ndarray, n_targets: int = 1) -> np.ndarray:
    """``[..., target, k]``: the sum of squared residuals on the first k columns. The targets come last.

    Examples
    --------
    >>> columns = np.array([[1.0, 1, 1], [1, 2, 3]])
    >>> nested_ssr(columns @ columns.T).round(6).tolist()
    [[14.0, 2.0]]
    """
    return LeastSquares(gram, n_targets).nested_ssr


def unit_variance(resid: np.ndarray, n_obs: np.ndarray | int) -> np.ndarray:
    """Rows of `n_obs` residuals each, scaled, in single precision. Mere rounding error becomes 0.

    Examples
    --------
    >>> unit_variance(np.array([[3.0, -3], [1e-9, 0]]), 2).tolist()
    [[1.0, -1.0], [0.0, 0.0]]
    """
    variances = (np.vecdot(resid, resid) / n_obs)[:, None]
    return np.multiply(resid, np.where(variances > NEGLIGIBLE, variances, np.inf) ** -0.5, dtype=np.float32)


def whitener(gram: np.ndarray) -> np.ndarray:
    """The inverse W of the `cholesky` factor: ``W @ columns`` is orthonormal, ``W.mT @ W`` inverts `gram`.

    Examples
    --------
    >>> whitener(np.diag([4.0, 25.0])).round(6).tolist()
    [[0.5, 0.0], [0.0, 0.2]]
    """
    return np.linalg.inv(cholesky(gram))


def solve(gram: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """The coefficients, (..., columns), from Gram matrices and the columns' products with the target.

    Examples
    --------
    >>> columns, target = np.array([[1.0, 1, 1], [0, 1, 2]]), np.array([3.0, 5, 7])
    >>> solve(columns @ columns.T, columns @ target).round(6).tolist()
    [3.0, 2.0]
    """
    return np.linalg.solve(_jittered(gram, JITTER), moments[..., None])[..., 0]


def _jittered(gram: np.ndarray, share: float) -> np.ndarray:
    gram = gram.astype(float)
    diagonal = np.einsum("...ii->...i", gram)
    diagonal += share * (diagonal + 1e-88)  # a column of zeros needs something too
    return gram


def aic(
    log_det: np.ndarray,
    n_obs: np.ndarray | int,
    n_params: np.ndarray,
    penalty: np.ndarray | float = 2,
    df_resid: np.ndarray | None = None,
) -> np.ndarray:
    """Akaike's criterion, from the log of the residuals' sum of squares, or of their matrix's determinant.

    With `df_resid` it is corrected for small samples (Hurvich & Tsai 1993). A `penalty` of
    ``log(n_obs)`` makes it BIC.

    Examples
    --------
    >>> int(aic(np.log([9.0, 5.0, 4.9]), n_obs=50, n_params=np.arange(3)).argmin())
    1
    """
    correction = 1 if df_resid is None else n_obs / df_resid
    return n_obs * log_det + penalty * n_params * correction


class LeastSquares:
    """The regressions of several targets on the same regressors, from the Gram matrix with the targets last.

    Attributes
    ----------
    size
        The number of regressors.
    factor
        The `cholesky` factor of `gram`.

    Examples
    --------
    >>> columns = np.array([[1.0, 1, -1, -1], [3, 1, -1, -3]])
    >>> fit = LeastSquares(columns @ columns.T, df_resid=3)
    >>> fit.params.round(6).tolist(), fit.wald(np.array([[0]])).round(6).tolist()
    ([[2.0]], [[12.0]])
    """

    def __init__(self, gram: np.ndarray, n_targets: int = 1, df_resid: float = 1) -> None:
        self.gram, self.df_resid = gram, df_resid
        self.size = gram.shape[-1] - n_targets
        self.factor = cholesky(gram)

    @cached_property
    def whitening(self) -> np.ndarray:
        """The `whitener` of the regressors."""
        return np.linalg.inv(self.factor[..., : self.size, : self.size])

    @cached_property
    def params(self) -> np.ndarray:
        """The coefficients, as ``[..., target, regressor]``."""
        return self.factor[..., self.size :, : self.size] @ self.whitening

    @cached_property
    def inverse(self) -> np.ndarray:
        """The inverse Gram matrix of the regressors."""
        return self.whitening.mT @ self.whitening

    @cached_property
    def nested_ssr(self) -> np.ndarray:
        """``[..., target, k]``: the sum of squared residuals on the first k regressors."""
        squares = self.factor[..., self.size :, ::-1] ** 2
        return np.cumsum(squares, axis=-1)[..., ::-1][..., : self.size + 1]

    def resid_products(self, n_regressors: int, floor: float = NEGLIGIBLE) -> np.ndarray:
        """The residuals' Gram matrix on the first regressors. Each target keeps `floor` of its own."""
        left = self.factor[..., self.size :, n_regressors:]
        return left @ left.mT + floor * self.gram[..., self.size :, self.size :] * np.eye(left.shape[-2])

    def log_dets(self, n_regressors: np.ndarray, floor: float = 0) -> np.ndarray:
        """The log determinants of several `resid_products`, along the last axis."""
        products = np.stack([self.resid_products(count, floor) for count in n_regressors], axis=-3)
        return np.linalg.slogdet(products)[1]

    @cached_property
    def sigma(self) -> np.ndarray:
        """The covariance of the residuals. It is never less than rounding error would make it."""
        return self.resid_products(self.size) / self.df_resid

    def sequential(self, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For (groups, terms) of regressors, the roots of each group's sequential sums of squares.

        The square of ``[..., group, target, k]`` is what term k explains, given the group's earlier terms and
        all other regressors. Also returns the upper triangular root of each group's block of `inverse`.
        """
        columns = self.whitening.mT[..., groups, :]
        root = cholesky((columns @ columns.mT)[..., ::-1, ::-1])[..., ::-1, ::-1]
        return np.linalg.solve(root, self.params.mT[..., groups, :]).mT, root

    def wald(self, groups: np.ndarray) -> np.ndarray:
        """``[..., group, target]``: the statistic of each group of regressors in each equation by itself."""
        explained = np.square(self.sequential(groups)[0]).sum(axis=-1)
        return explained / self.sigma.diagonal(axis1=-2, axis2=-1)[..., None, :]

    def joint_wald(self, terms: np.ndarray, targets: np.ndarray) -> float:
        """The statistic of these regressors in all these equations together. A batch must hold one."""
        explained = self.sequential(terms[None])[0][..., 0, targets, :]
        return float(np.square(whitener(self.sigma[..., targets[:, None], targets]) @ explained).sum())


class RobustFit(LeastSquares):
    """Weighted least squares of the last row of `design` on the others, with a sandwich covariance.

    Parameters
    ----------
    design
        (..., terms, rows). It is multiplied in place by the roots of the weights.
    weights
        (..., rows). A row of weight 0 does not count.

    Examples
    --------
    >>> RobustFit(np.array([[1.0, 1, 1, 1], [0, 1, 2, 3], [1, 3, 5, 7]])).params.round(6).tolist()
    [[1.0, 2.0]]
    """

    def __init__(self, design: np.ndarray, weights: np.ndarray | None = None) -> None:
        self.design, self.n_obs = design, np.array(design.shape[-1])
        if weights is not None:
            self.n_obs = np.count_nonzero(weights, axis=-1)
            # Most often only the first rows, which lack their lags, are left out.
            end = np.flatnonzero(np.atleast_2d(weights != 1).any(axis=0)).max(initial=0) + 1
            design[..., :end] *= np.sqrt(weights[..., None, :end], dtype=float)
        # The diagonal is for a regressor that is 0 on all of these rows.
        super().__init__(design @ design.mT + NEGLIGIBLE * np.eye(design.shape[-2]))
        self.resid = design[..., -1, :] - (self.params @ design[..., :-1, :])[..., 0, :]
        self.ssr = np.vecdot(self.resid, self.resid)

    def cov(self, clusters: np.ndarray | None = None) -> np.ndarray:
        """The coefficients' covariance HC2 (MacKinnon & White 1985), or CR1 for rows sorted into `clusters`.

        The fit passes through a row of high leverage whatever its noise, so in HC2 such a row counts at least
        its leverage times the usual variance.
        """
        # Single precision is plenty for standard errors, which are most of the work.
        scores = self.whitening.astype(np.float32) @ self.design[..., :-1, :].astype(np.float32)
        df_resid = np.maximum(self.n_obs - self.size, 1)
        if clusters is None:
            leverage, usual = np.einsum("...kt,...kt->...t", scores, scores), self.ssr / df_resid
            variances = np.maximum(
                self.resid**2 / np.maximum(1 - leverage, 0.01), leverage * usual[..., None]
            )
            scores *= np.sqrt(variances, dtype=np.float32)[..., None, :]
        else:
            starts = np.unique(clusters, return_index=True)[1]
            correction = len(starts) / (len(starts) - 1) * (self.n_obs - 1) / df_resid
            scores = np.add.reduceat(scores * self.resid[..., None, :], starts, axis=-1)
            scores *= np.sqrt(correction)[..., None, None]
        return self.whitening.mT @ (scores @ scores.mT) @ self.whitening


class Projection:
    """Least squares on a constant and `regressors` of about unit variance. Dependent ones are dropped.

    Attributes
    ----------
    df_resid
        The rows less the rank.

    Examples
    --------
    >>> model = Projection(np.array([[0.0, 1, 2, 3], [0, 2, 4, 6]]))
    >>> model.df_resid, model.resid(np.array([1.0, 0, 1, 4])).round(6).tolist()
    (2, [1.0, -1.0, -1.0, 1.0])
    """

    def __init__(self, *regressors: np.ndarray) -> None:
        from scipy.linalg.lapack import dpstrf, dtrtri

        n_rows = regressors[0].shape[-1]
        design = np.vstack([np.ones(n_rows), *regressors])
        factor, pivots, rank, _ = dpstrf(design @ design.T, tol=NEGLIGIBLE * n_rows)
        self._design = design
        self._whitener = np.zeros((rank, len(design)))
        self._whitener[:, pivots[:rank] - 1] = np.triu(dtrtri(factor[:rank, :rank])[0]).T
        self.df_resid = n_rows - rank

    @cached_property
    def basis(self) -> np.ndarray:
        """Orthonormal (rank, rows) that span the constant and the regressors."""
        return self._whitener @ self._design

    def params(self, values: np.ndarray) -> np.ndarray:
        """The coefficients of one series, or of each in an array: the constant's first, 0 if dropped."""
        return (values @ self._design.T) @ self._whitener.T @ self._whitener

    def resid(self, values: np.ndarray) -> np.ndarray:
        """The residuals of one series, or of each in an array."""
        fitted = self.params(values) @ self._design
        return np.subtract(values, fitted, out=fitted)
