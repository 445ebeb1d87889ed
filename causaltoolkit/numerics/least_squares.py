"""Least squares from Gram matrices. Regressors are (columns, rows), and may be collinear."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from causaltoolkit.numerics.lags import at_lag, lag_windows, lagged_products, row_products

# A mean square below this is rounding error, in data of about unit variance.
NEGLIGIBLE = 1e-10
# Added to a Gram matrix's diagonal, as a share of it. It leaves a dependent column less than `NEGLIGIBLE`.
JITTER = NEGLIGIBLE / 100
CELLS_AT_ONCE = 250_000  # for a Gram matrix that is summed over blocks of rows: about what the cache holds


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
    squares = cholesky(gram)[..., -n_targets:, ::-1] ** 2
    return np.cumsum(squares, axis=-1)[..., ::-1][..., : gram.shape[-1] - n_targets + 1]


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


class LagRegression:
    """A vector autoregression that never copies its lags, so that memory does not grow with the order.

    The terms are all variables at lag 1, then at lag 2, up to `order`, then the single `delays`, and last
    the present values.

    Parameters
    ----------
    tracks
        (variables, all rows), with 0 in the gaps.
    rows
        The rising rows to be predicted. Each ends a complete window of `order` lags.
    delays
        Further (variable, lag) regressors. One from before the first row counts as 0, so it costs no rows.

    Examples
    --------
    >>> LagRegression(np.array([[1.0, 2, 4, 8]]), np.arange(1, 4), order=1).gram.round(2).tolist()
    [[4.67, 9.33], [9.33, 18.67]]
    """

    def __init__(
        self, tracks: np.ndarray, rows: np.ndarray, order: int, delays: Sequence[tuple[int, int]] = ()
    ) -> None:
        self.tracks, self.rows, self.order, self.delays = tracks, rows, order, delays
        self.n_variables = len(tracks)
        self.n_regressors = self.n_variables * order + len(delays)

    @property
    def lag_terms(self) -> np.ndarray:
        """``lag_terms[variable, k]`` is the position of that variable's lag k + 1 among the terms."""
        return np.arange(self.order * self.n_variables).reshape(self.order, -1).T

    @cached_property
    def gram(self) -> np.ndarray:
        """Of the centred terms, which amounts to fitting a constant as well."""
        n_lagged, size = self.n_variables * self.order, self.n_regressors + self.n_variables
        # The present values, the delays and a constant, in the rows that count.
        unlagged = np.vstack([self.tracks, self._delayed, np.ones(self.tracks.shape[1])])
        if len(self.rows) == self.tracks.shape[1] - self.order:
            unlagged[:, : self.order] = 0
        else:
            unlagged *= np.bincount(self.rows, minlength=self.tracks.shape[1])
        with_lags = lagged_products(unlagged, self.tracks, self.order).mT.reshape(len(unlagged), n_lagged)
        places = np.r_[self.n_regressors : size, n_lagged : self.n_regressors, size]
        whole = np.empty((size + 1, size + 1))
        whole[np.ix_(places, places)] = row_products(unlagged, unlagged)
        whole[places, :n_lagged], whole[:n_lagged, places] = with_lags, with_lags.T
        self._fill_lag_block(whole[:n_lagged, :n_lagged], whole[self.n_regressors : size])
        gram, totals = whole[:size, :size], whole[size, :size]
        gram -= np.outer(totals, totals / len(self.rows))
        # The subtractions may round a term that is constant over these rows to just below 0.
        gram[np.diag_indices(size)] += JITTER / 10 * len(self.rows)
        return gram

    def resid(self, params: np.ndarray) -> np.ndarray:
        """The residuals for (variables, regressors) coefficients, as (variables, `rows`)."""
        n, span = self.n_variables, np.arange(self.rows[0], self.rows[-1] + 1)
        resid = at_lag(self.tracks, 0, span).copy()
        for lag in range(1, self.order + 1):
            resid -= params[:, (lag - 1) * n : lag * n] @ at_lag(self.tracks, lag, span)
        if self.delays:
            resid -= params[:, self.order * n :] @ at_lag(self._delayed, 0, span)
        resid = at_lag(resid, span[0], self.rows)
        resid -= resid.mean(axis=1, keepdims=True)
        return resid

    @cached_property
    def _delayed(self) -> np.ndarray:
        delayed = np.zeros((len(self.delays), self.tracks.shape[1]))
        for track, (variable, lag) in zip(delayed, self.delays, strict=True):
            track[lag:] = self.tracks[variable, :-lag]
        return delayed

    def _fill_lag_block(self, block: np.ndarray, present: np.ndarray) -> None:
        """The products of the lags with one another, from the `present` values' rows of the Gram matrix.

        Those of lags a + 1 and b + 1 are those of lags a and b, but for one row at either end of each
        stretch of rows. So the cost grows with the order, and not with its square.
        """
        n, breaks = self.n_variables, np.flatnonzero(np.diff(self.rows) > 1)
        entering, leaving = (
            lag_windows(self.tracks, range(self.order), ends).swapaxes(0, 1).reshape(len(block), -1)
            for ends in (self.rows[np.append(0, breaks + 1)] - 1, self.rows[np.append(breaks, -1)])
        )
        block[:] = np.hstack([entering, leaving]) @ np.hstack([entering, -leaving]).T
        block[:n, :n] += present[:, self.n_regressors : -1]
        block[:n, n:] += present[:, : len(block) - n]
        block[n:, :n] = block[:n, n:].T
        for start in range(n, len(block), n):
            block[start : start + n, n:] += block[start - n : start, :-n]
