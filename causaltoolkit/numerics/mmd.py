"""The MMD between a variable's next value given a past, and given that past and a cause's."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import solve_triangular

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.numerics.embedding import Embedding, embed, target_features
from causaltoolkit.options import Options

WINDOW = 12  # the paper's W: the filter reads this many observations
ORDERS = (1, 2, 3, 6, 12, 24, 48)
DEFAULT_MAX_LAG = 12


def candidate_orders(series: TimeSeries, options: Options) -> list[int]:
    """The orders to choose from: those that the user allows and the data can afford."""
    if options.lag is not None:
        return [options.lag]
    longest = options.max_lag or DEFAULT_MAX_LAG
    depth = series.depth()
    available = np.count_nonzero(depth >= 1)

    def affordable(order: int) -> bool:
        wanted = order <= 3 or options.max_lag is not None
        rows_per_lag, share = (4, 0.5) if wanted else (15, 0.8)
        return np.count_nonzero(depth >= order) >= max(rows_per_lag * order, share * available)

    orders = [order for order in ORDERS if order < longest] + [longest]
    return [order for order in orders if order == 1 or affordable(order)]


def whiten(lags: np.ndarray) -> np.ndarray:
    """Each column less what the columns before it explain, at about unit variance.

    The lags of a slow series are nearly equal, and a kernel on them could not see its changes.
    """
    centred = lags - lags.mean(axis=0)
    covariance = centred.T @ centred / len(lags) + 1e-4 * np.eye(lags.shape[1])
    return solve_triangular(np.linalg.cholesky(covariance), centred.T, lower=True, check_finite=False).T


def innovation(present: np.ndarray, white_lags: np.ndarray) -> np.ndarray:
    """The present less its linear prediction from as many of the whitened lags as BIC wants.

    Both laws under comparison know these lags, so they differ after this shift exactly if they did
    before. It spares the kernel regression the plain memory, which would drown the rest.
    """
    n_rows = len(present)
    centred = present - present.mean()
    weights = centred @ white_lags / n_rows
    left = np.maximum(centred @ centred / n_rows - np.cumsum(np.r_[0, weights**2]), 1e-12)
    order = np.argmin(n_rows * np.log(left) + np.log(n_rows) * np.arange(len(left)))
    return centred - white_lags[:, :order] @ weights[:order]


def mmd_terms(restricted: Embedding, full: Embedding) -> np.ndarray:
    """Two estimates of MMD² at each step, as (rows, 2), in units of the restricted model's mean error.

    The plug-in ``‖μ_full - μ_own‖²`` is biased upwards. The held-out ``‖φ(y) - μ_own‖² - ‖φ(y) - μ_full‖²``
    is biased downwards.
    """
    gap = restricted.residuals - full.residuals
    plug_in = (gap * gap).sum(axis=0)
    held_out = (gap * (restricted.residuals + full.residuals)).sum(axis=0)
    return np.column_stack([plug_in, held_out]) / max(restricted.error, 1e-12)


class Conditionals:
    """The embeddings of one series. Each subset of up to `keep` variables is fitted once and kept."""

    def __init__(self, series: TimeSeries, options: Options, keep: int = 1) -> None:
        self.orders = candidate_orders(series, options)
        self.windows = series.windows(self.orders[-1])
        self.history = np.minimum(series.take(self.windows.rows).reach, WINDOW - 1)
        self._keep = keep
        self._fits: dict[frozenset[int], dict[int, Embedding]] = {}
        self._lags, self._targets = [], []
        for column in range(series.n_variables):
            lags = whiten(np.ascontiguousarray(self.windows.past[:, column]))
            self._lags.append(lags)
            self._targets.append(target_features(innovation(self.windows.present[:, column].copy(), lags)))

    def given(self, columns: Sequence[int]) -> dict[int, Embedding]:
        """The embedding of each of these variables given the past of them all."""
        subset = frozenset(columns)
        if subset in self._fits:
            return self._fits[subset]
        # Ordered by their values, so that not even the rounding depends on the order of the columns.
        ordered = sorted(subset, key=lambda column: self._lags[column][:32].tobytes())
        past = np.stack([self._lags[column] for column in ordered], axis=-1)
        targets = np.stack([self._targets[column] for column in ordered])
        fits = dict(zip(ordered, embed(past, targets, self.orders, self.history), strict=True))
        if len(subset) <= self._keep:
            self._fits[subset] = fits
        return fits

    def sequence(self, x: int, y: int, full: dict[int, Embedding]) -> np.ndarray:
        """The MMD sequence, (rows, 2 estimates, 2 directions): x -> y, then y -> x.

        `full` comes from `given`. Any variables in it besides x and y are conditioned on.
        """
        terms = [
            mmd_terms(self.given([column for column in full if column != cause])[effect], full[effect])
            for cause, effect in ((x, y), (y, x))
        ]
        return np.stack(terms, axis=-1)
