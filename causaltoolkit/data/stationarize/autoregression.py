"""The yardstick of every step: how well a column's own recent past predicts it.

A trend, a season or a shift counts only if it predicts better than memory alone does. That is what
tells it from a slow swing or a stochastic oscillation. Arrays here are *tracks*: (columns, time steps),
with NaN at each gap and between runs. Adding ``tracks * 0`` to an array gives it the same gaps.
"""

from functools import cached_property

import numpy as np

from causaltoolkit.numerics.least_squares import cholesky

FEWEST_WINDOWS = 12
WALK_PULL = -2.9  # a random walk has a `pull` below this in 5% of samples


def order_for(tracks: np.ndarray, run_length: int) -> int:
    """More lags for longer runs, but few enough that gaps leave half of the windows complete."""
    order = 1 + sum(run_length >= least for least in (8, 80, 300))
    observed = ~np.isnan(tracks)
    continuity = np.count_nonzero(observed[:, 1:] & observed[:, :-1]) / max(int(observed.sum()), 1)
    while order > 1 and continuity**order < 0.5:
        order -= 1
    return order


class Autoregression:
    """Each track's next change, regressed on a constant, its last changes and its last level.

    Attributes
    ----------
    count
        The number of complete windows in each track.
    misfit
        The residual sum of squares.
    pull
        The Dickey-Fuller t statistic of the last level: well below 0 if the track returns to its mean.
    """

    def __init__(self, tracks: np.ndarray, order: int) -> None:
        self.tracks, self.order = tracks, order
        length = tracks.shape[1] - order
        changes = tracks[:, 1:] - tracks[:, :-1]
        terms = np.empty((len(tracks), order + 2, length))
        terms[:, 0] = 1
        for lag in range(1, order):
            terms[:, lag] = changes[:, order - 1 - lag : -lag]
        terms[:, -2] = tracks[:, order - 1 : -1]
        terms[:, -1] = changes[:, order - 1 :]
        self.has_gaps = bool(np.isnan(tracks).any())
        if self.has_gaps:
            np.copyto(terms, 0, where=np.isnan(terms.sum(axis=1, keepdims=True)))
        self.terms = terms
        self.gram = terms @ terms.mT
        self.count = self.gram[:, 0, 0]
        self.freedom = np.maximum(self.count - order - 1, 1)
        self.factor = cholesky(self.gram)
        self.misfit = self.factor[:, -1, -1] ** 2
        self.pull = self.factor[:, -1, -2] * np.sqrt(self.freedom / self.misfit)

    @property
    def is_noisy(self) -> np.ndarray:
        """False for a track that is too short to judge, or that its own past predicts exactly."""
        return (self.count >= FEWEST_WINDOWS) & (self.misfit > 1e-8 * self.gram[:, -1, -1] + 1e-24)

    @property
    def walk_misfit(self) -> np.ndarray:
        """The misfit without the last level, as a random walk."""
        return self.misfit + self.factor[:, -1, -2] ** 2

    @cached_property
    def whitener(self) -> np.ndarray:
        """``whitener @ terms`` has orthonormal rows."""
        return np.linalg.inv(self.factor)

    @cached_property
    def surprises(self) -> np.ndarray:
        """The residuals in the tracks' shape, scaled to variance 1; 0 where no window ends."""
        surprises = np.zeros(self.tracks.shape)
        weights = self.whitener[:, -1:] * np.sqrt(self.count)[:, None, None]
        surprises[:, self.order :] = (weights @ self.terms)[:, 0]
        return surprises

    @cached_property
    def memory(self) -> np.ndarray:
        """The correlation of each track with itself one step earlier."""
        level, change = self.factor[:, -2, 1:], self.factor[:, -1, 1:]
        spread = (
            (level * level).sum(axis=1) + (level * change).sum(axis=1) + (change * change).sum(axis=1) / 2
        )
        return 1 - (change * change).sum(axis=1) / (2 * spread)

    @property
    def momentum(self) -> np.ndarray:
        """The correlation of each track's change with the change before it; 0 at order 1."""
        change = self.factor[:, -1, 1:]
        return (self.order > 1) * change[:, 0] / np.sqrt(np.vecdot(change, change))

    def gain(self, misfit: np.ndarray) -> np.ndarray:
        """Twice the log likelihood ratio of a model with this misfit against the autoregression."""
        return self.freedom * np.log(self.misfit / misfit)

    def nested_gains(self, basis: np.ndarray) -> np.ndarray:
        """The `gain` from the first 1, 2, ... rows of `basis` as further regressors, (tracks, rows)."""
        basis = basis[:, self.order :]
        overlaps = self.whitener @ (self.terms @ basis.T)
        gram = _gram(basis, self.terms[:, 0] if self.has_gaps else None)
        size = len(basis)
        joint = np.ones((len(overlaps), size + 1, size + 1))
        joint[:, :-1, :-1] = gram - overlaps[:, :-1].mT @ overlaps[:, :-1]
        joint[:, -1, :-1] = joint[:, :-1, -1] = overlaps[:, -1]
        # The basis may hold what the lags hold already, so the floor goes by its own size.
        joint[:, :-1, :-1] += 1e-7 * basis.shape[1] * np.eye(size)
        joint[:, -1, -1] = 2  # any value above 1 leaves the rest of the last row as it is
        explained = np.cumsum(cholesky(joint)[:, -1, :-1] ** 2, axis=1)
        freedom = np.maximum(self.freedom[:, None] - np.arange(1, size + 1) / 2, 0)
        gains = -freedom * np.log(np.maximum(1 - explained, 1e-12))
        return np.where(np.arange(size) < self.freedom[:, None] / 2.5, gains, 0)


def coefficients(tracks: np.ndarray, basis: np.ndarray, sizes: np.ndarray | None = None) -> np.ndarray:
    """Each track's least-squares weights on the rows of `basis`, or on its own number of the first rows."""
    observed = ~np.isnan(tracks)
    gram = _gram(basis, None if observed.all() else observed)
    moments = np.where(observed, tracks, 0) @ basis.T
    if sizes is not None:
        used = np.arange(len(basis)) < sizes[:, None]
        gram, moments = gram * used[:, None] * used[:, :, None], moments * used
    floor = 1e-11 * basis.shape[1] * np.eye(len(basis))
    return np.linalg.solve(gram + floor, moments[:, :, None])[:, :, 0]


def polynomials(length: int, degree: int) -> np.ndarray:
    """Chebyshev polynomials of time, (degree + 1, length)."""
    basis = np.ones((degree + 1, length))
    basis[1] = np.arange(length) * (2 / (length - 1)) - 1
    for row in range(2, degree + 1):
        basis[row] = 2 * basis[1] * basis[row - 1] - basis[row - 2]
    return basis


def centred(tracks: np.ndarray) -> np.ndarray:
    """Each track less its mean, with 0 in the gaps."""
    means = tracks.mean(axis=1, keepdims=True)
    if not np.isnan(means).any():
        return tracks - means
    observed = ~np.isnan(tracks)
    filled = np.where(observed, tracks, 0)
    return filled - observed * (filled.sum(axis=1) / np.maximum(observed.sum(axis=1), 1))[:, None]


def energy(tracks: np.ndarray) -> np.ndarray:
    """Each track's sum of squares about its mean."""
    return (centred(tracks) ** 2).sum(axis=1)


def moving_sum(tracks: np.ndarray, reach: int) -> np.ndarray:
    """The sum over `reach` steps to either side, as far as there are any."""
    length = tracks.shape[-1]
    totals = np.zeros((*tracks.shape[:-1], length + 2 * reach + 1))
    totals[..., reach + 1 : reach + 1 + length] = tracks
    np.cumsum(totals, axis=-1, out=totals)
    return totals[..., 2 * reach + 1 :] - totals[..., :length]


def z_score(ratio: np.ndarray, freedom: np.ndarray | int) -> np.ndarray:
    """Of a χ² divided by its degrees of freedom, by Wilson and Hilferty's approximation."""
    return (np.cbrt(ratio) - 1 + 2 / (9 * freedom)) * np.sqrt(4.5 * freedom)


def _gram(basis: np.ndarray, observed: np.ndarray | None) -> np.ndarray:
    """The Gram matrix of `basis` over each track's observed steps."""
    whole = basis @ basis.T
    if observed is None:
        return whole
    return np.stack([whole - (gaps := basis[:, row == 0]) @ gaps.T for row in observed])
