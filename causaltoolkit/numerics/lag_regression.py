"""A vector autoregression with exogenous terms (VARX), from a Gram matrix that needs no copy of the lags."""

from collections.abc import Callable

import numpy as np

from causaltoolkit.numerics.lags import at_lag, batches, lag_windows, row_products
from causaltoolkit.numerics.least_squares import JITTER, LeastSquares

ROWS_AT_ONCE = 8000  # bounds the memory of the exogenous terms


class LagRegression:
    """Each variable on lags 1 to `order` of all variables, and on any exogenous terms.

    The terms are numbered in this order: all variables at lag 1, then at lag 2 and so on; the exogenous
    terms; and last the present values.

    Parameters
    ----------
    values
        (variables, time), with 0 in the gaps.
    rows
        The rising times to be predicted. Each ends a complete window of `order` lags.
    exog
        Gives further regressors at some consecutive times, as a list of (terms, times) arrays.
    constant
        Centre all terms, which amounts to fitting a constant.

    Attributes
    ----------
    gram
        Of all terms.
    lag_terms
        ``lag_terms[variable, k]`` is the number of that variable's lag k + 1.

    Examples
    --------
    >>> LagRegression(np.array([[1.0, 2, 4, 8]]), np.arange(1, 4), order=1).fit().params.round(6).tolist()
    [[2.0]]
    """

    def __init__(
        self,
        values: np.ndarray,
        rows: np.ndarray,
        order: int,
        exog: Callable[[np.ndarray], list[np.ndarray]] = lambda times: [],
        *,
        constant: bool = True,
    ) -> None:
        self.values, self.rows, self.order, self.exog = values, rows, order, exog
        self.n_variables, self.n_obs, self.constant = len(values), len(rows), constant
        self.lag_terms = np.arange(order * self.n_variables).reshape(order, -1).T
        self.gram = self._gram()
        self.n_regressors = len(self.gram) - self.n_variables

    def fit(self, terms: np.ndarray | None = None, targets: np.ndarray | None = None) -> LeastSquares:
        """All equations, or those of the variables `targets` on these `terms`. Leading axes make a batch."""
        if terms is None or targets is None:
            return LeastSquares(self.gram, self.n_variables, self.n_obs - self.n_regressors - self.constant)
        used = np.concatenate([terms, self.n_regressors + targets], axis=-1)
        gram = self.gram[used[..., :, None], used[..., None, :]]
        return LeastSquares(gram, targets.shape[-1], self.n_obs - terms.shape[-1] - self.constant)

    def weighted_fit(
        self, weights: np.ndarray | None, terms: np.ndarray | None = None, targets: np.ndarray | None = None
    ) -> LeastSquares:
        """One `fit` with a weight for each time, if any. Weights need a Gram matrix of their own."""
        if weights is None:
            return self.fit(terms, targets)
        if terms is None or targets is None:
            terms, targets = np.arange(self.n_regressors), np.arange(self.n_variables)
        used = np.concatenate([terms, self.n_regressors + targets])
        gram, totals = np.zeros((len(used), len(used))), np.zeros(len(used))
        for part in batches(self.n_obs, ROWS_AT_ONCE):
            times = self.rows[part]
            design = np.vstack([*self._lags(times), *self.exog(times), at_lag(self.values, 0, times)])[used]
            gram += (design * weights[times]) @ design.T
            totals += design @ weights[times]
        if self.constant:
            gram -= np.outer(totals, totals / weights[self.rows].sum())
        return LeastSquares(gram, len(targets), self.n_obs - len(terms) - self.constant)

    def resid(self, params: np.ndarray) -> np.ndarray:
        """The centred residuals for (variables, regressors) coefficients, as (variables, `rows`)."""
        times = np.arange(self.rows[0], self.rows[-1] + 1)
        resid, used = at_lag(self.values, 0, times).copy(), 0
        for terms in (*self._lags(times), *self.exog(times)):
            resid -= params[:, used : used + len(terms)] @ terms
            used += len(terms)
        resid = at_lag(resid, times[0], self.rows)
        resid -= resid.mean(axis=1, keepdims=True)
        return resid

    def _lags(self, times: np.ndarray) -> list[np.ndarray]:
        return [at_lag(self.values, lag, times) for lag in range(1, self.order + 1)]

    def _gram(self) -> np.ndarray:
        # The products of the exogenous terms, the present values and a constant with all terms.
        products: np.ndarray = np.zeros(1)
        after = self.rows[-1] + 1
        is_row = None if after - self.rows[0] == self.n_obs else np.bincount(self.rows)
        for start in range(self.rows[0], after, ROWS_AT_ONCE):
            times = np.arange(start, min(start + ROWS_AT_ONCE, after))
            unlagged = np.vstack([*self.exog(times), at_lag(self.values, 0, times), np.ones(len(times))])
            if is_row is not None:
                unlagged *= at_lag(is_row, 0, times)
            blocks = [row_products(unlagged, terms) for terms in (*self._lags(times), unlagged)]
            products = products + np.hstack(blocks)

        n_lagged = self.lag_terms.size
        whole = np.empty((products.shape[-1],) * 2)
        whole[n_lagged:], whole[:, n_lagged:] = products, products.T
        self._fill_lag_block(whole[:n_lagged, :n_lagged], products[-1 - self.n_variables : -1, :-1])
        gram, totals = whole[:-1, :-1], whole[-1, :-1]
        if self.constant:
            gram -= np.outer(totals, totals / self.n_obs)
            # The subtraction may round a term that is constant over these rows to just below 0.
            gram[np.diag_indices(len(gram))] += JITTER / 10 * self.n_obs
        return gram

    def _fill_lag_block(self, block: np.ndarray, present: np.ndarray) -> None:
        """The products of the lags with one another, from the `present` values' rows of the Gram matrix.

        Those of lags a + 1 and b + 1 are those of lags a and b, but for one row at either end of each
        stretch of rows. So the cost grows with the order, and not with its square.
        """
        n, breaks = self.n_variables, np.flatnonzero(np.diff(self.rows) > 1)
        entering, leaving = (
            lag_windows(self.values, range(self.order), ends).swapaxes(0, 1).reshape(len(block), -1)
            for ends in (self.rows[np.append(0, breaks + 1)] - 1, self.rows[np.append(breaks, -1)])
        )
        block[:] = np.hstack([entering, leaving]) @ np.hstack([entering, -leaving]).T
        block[:n, :n] += present[:, -n:]
        block[:n, n:] += present[:, : len(block) - n]
        block[n:, :n] = block[:n, n:].T
        for start in range(n, len(block), n):
            block[start : start + n, n:] += block[start - n : start, :-n]
