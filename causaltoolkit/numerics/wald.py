"""Wald tests in a regression of several targets on the same regressors."""

import numpy as np

from causaltoolkit.numerics.least_squares import NEGLIGIBLE, cholesky, solve


class Equations:
    """Least squares from a Gram matrix of the regressors and then the targets, or from a batch of them.

    Attributes
    ----------
    params
        The coefficients, (..., regressors, targets).
    inverse
        The inverse Gram matrix of the regressors.
    sigma
        The covariance of the residuals. It is never less than rounding error would make it.

    Examples
    --------
    >>> columns = np.array([[1.0, 1, -1, -1], [3, 1, -1, -3]])
    >>> Equations(columns @ columns.T, n_regressors=1, df_resid=3).wald(np.array([[0]])).round(6).tolist()
    [[12.0]]
    """

    def __init__(self, gram: np.ndarray, n_regressors: int, df_resid: int) -> None:
        self.df_resid = df_resid
        factor = cholesky(gram)
        whitener = np.linalg.inv(factor[..., :n_regressors, :n_regressors])
        self.params = (factor[..., n_regressors:, :n_regressors] @ whitener).mT
        self.inverse = whitener.mT @ whitener
        rest = factor[..., n_regressors:, n_regressors:]
        rounding = NEGLIGIBLE * gram[..., n_regressors:, n_regressors:] * np.eye(rest.shape[-1])
        self.sigma = (rest @ rest.mT + rounding) / df_resid

    def wald(self, groups: np.ndarray) -> np.ndarray:
        """For (groups, terms) of regressors, the statistic of each group in each equation by itself."""
        params = self.params[..., groups, :].mT
        weighted = solve(self.inverse[..., groups[:, None, :, None], groups[:, None, None]], params)
        return np.vecdot(params, weighted) / self.sigma.diagonal(axis1=-2, axis2=-1)[..., None, :]

    def joint_wald(self, terms: np.ndarray, targets: np.ndarray) -> float:
        """The statistic of these regressors in all these equations together. A batch must hold one."""
        params = self.params[..., terms[:, None], targets]
        by_terms = solve(self.inverse[..., terms[:, None], terms], params.mT)
        return float(np.vdot(by_terms.mT, solve(self.sigma[..., targets[:, None], targets], params)))
