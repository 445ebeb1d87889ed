"""Least squares from Gram matrices, in batches."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from causaltoolkit.data.series import TimeSeries

# Added to the diagonal, as a share of it, so that exactly dependent columns leave a matrix invertible.
JITTER = 1e-12
CELLS_AT_ONCE = 250_000  # about what the cache holds


def cholesky(gram: np.ndarray) -> np.ndarray:
    """The lower Cholesky factors of Gram matrices, also of singular ones.

    With the target as the last column, the factor's last row holds a whole nested sequence of fits: the
    square of entry k is what column k explains beyond the columns before it, and the square of the last
    entry is the residual sum of squares.
    """
    jitter = np.eye(gram.shape[-1]) * (JITTER * gram + 1e-100)
    try:
        return np.linalg.cholesky(gram + jitter)
    except np.linalg.LinAlgError:  # rounding in a large singular matrix can exceed the jitter
        return np.linalg.cholesky(gram + 1e4 * jitter)


class LagRegression:
    """Every variable's present value and its regressors, over the complete windows of a series.

    The terms are all variables at lag 1, then at lag 2, up to `order`, then the single `delays`, and last
    the present values. They are built a block of rows at a time, so memory does not grow with the order.

    Parameters
    ----------
    delays
        Further (variable, lag) regressors. Where one is missing it counts as 0, so it costs no rows.
    """

    def __init__(self, series: TimeSeries, order: int, delays: Sequence[tuple[int, int]] = ()) -> None:
        self.series, self.order, self.delays = series, order, delays
        self.rows = np.flatnonzero(series.depth() >= order)
        self.n_regressors = series.n_variables * order + len(delays)

    @property
    def lag_terms(self) -> np.ndarray:
        """``lag_terms[variable, k]`` is the position of that variable's lag k + 1 among the terms."""
        return np.arange(self.order * self.series.n_variables).reshape(self.order, -1).T

    @cached_property
    def gram(self) -> np.ndarray:
        """Of the centred terms, which amounts to fitting a constant as well."""
        size = self.n_regressors + self.series.n_variables
        gram, totals = np.zeros((size, size)), np.zeros(size)
        for _, terms in self._blocks():
            gram += terms @ terms.T
            totals += terms.sum(axis=1)
        gram -= np.outer(totals, totals / len(self.rows))
        # The subtraction may round a term that is constant over these rows to just below 0.
        gram[np.diag_indices(size)] += JITTER / 10 * len(self.rows)
        return gram

    def residuals(self, weights: np.ndarray) -> np.ndarray:
        """For (variables, regressors) weights, as (variables, rows of the series); 0 outside the windows."""
        residuals = np.zeros((self.series.n_variables, self.series.n_rows))
        for rows, terms in self._blocks():
            residuals[:, rows] = terms[self.n_regressors :] - weights @ terms[: self.n_regressors]
        residuals -= (self.series.depth() >= self.order) * (residuals.sum(axis=1) / len(self.rows))[:, None]
        return residuals

    def _blocks(self) -> Iterator[tuple[np.ndarray | slice, np.ndarray]]:
        n_variables, tracks = self.series.n_variables, np.ascontiguousarray(self.series.values.T)
        size = self.n_regressors + n_variables
        step = max(CELLS_AT_ONCE // size, 2000)
        for start in range(0, len(self.rows), step):
            rows = self.rows[start : start + step]
            terms = np.empty((size, len(rows)))
            for lag, block in enumerate(range(0, self.order * n_variables, n_variables), start=1):
                terms[block : block + n_variables] = tracks[:, _as_slice(rows - lag)]
            for term, (variable, lag) in enumerate(self.delays, start=self.order * n_variables):
                earlier = np.nan_to_num(tracks[variable, np.maximum(rows - lag, 0)])
                terms[term] = earlier * (self.series.reach[rows] >= lag)
            terms[self.n_regressors :] = tracks[:, _as_slice(rows)]
            yield _as_slice(rows), terms


def _as_slice(rows: np.ndarray) -> np.ndarray | slice:
    """Unbroken rows as a slice, which copies several times faster."""
    return slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] + 1 == len(rows) else rows
