"""The statistic of `mmd_test`, and its null law under block sign flips (a wild bootstrap, in closed form).

The full embedding is the restricted one plus a kernel regression of its errors ``e`` on the cause's past.
The held-out MMD² with the adjustment of Clark & West (2007) is then ``2 Σ H[s, t] <e[s], e[t]>``, over
the steps s and t in different blocks of time, where H is that regression's smoother. Without a link each
block's errors are as likely to have the other sign, and the moments under such flips are known exactly.
"""

from math import cbrt, sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from causaltoolkit.numerics.lags import lag_windows
from causaltoolkit.numerics.least_squares import Projection
from causaltoolkit.numerics.p_values import log_cauchy_combination
from causaltoolkit_methods._embedding.embedding import target_features, tune
from causaltoolkit_methods._embedding.mmd import Conditionals, Frame, TooFewRows
from causaltoolkit_methods._nonlinear.pair_tests import Finding

LEAST_DF_RESID = 6  # fewer leave the sign flips too coarse for three moments to describe
ROWS_PER_LINEAR_TERM = 6
LEAST_RESID_SHARE = 0.05  # of 1 - leverage, so that an error fitted almost exactly is not blown up
CAUCHY_CEILING = 0.98
# For candidates as alike as ours the Cauchy rule rejects up to 6% at 5%. `python -m benchmarks.mmd_level`
# derives the power that mends that on normal series, 0.95 to 1. The rest is a margin for awkward ones.
TEMPERING = 0.9


class Restricted(NamedTuple):
    """The effect given every past but the cause's. All are (rows, features), in single precision.

    Attributes
    ----------
    recent
        The last two lags of these pasts.
    basis
        Orthonormal regressors.
    resid, inflated
        What the regressors leave of φ, and that divided by the root of 1 - leverage.
    """

    recent: np.ndarray
    basis: np.ndarray
    resid: np.ndarray
    inflated: np.ndarray

    def partial_out(self, features: np.ndarray) -> np.ndarray:
        return features - self.basis @ (self.basis.T @ features)


class Tester:
    """Tests the causes of one effect. Tests that condition on the same variables share a fit."""

    def __init__(self, conditionals: Conditionals, effect: int) -> None:
        self.conditionals, self.effect = conditionals, effect
        self._latest: dict[tuple, Restricted] = {}

    def test(self, cause: int, given: frozenset[int]) -> Finding:
        """The statistic, in standard deviations, and the order are those of the strongest candidate."""
        frame = self.conditionals.frame([cause, self.effect, *given])
        key = given, frame.gappy
        if key not in self._latest:
            self._latest = {key: self._restrict([self.effect, *given], frame)}
        restricted, recent = self._latest[key], self.conditionals.recent([cause], frame)
        smoothers, parts = self.conditionals.smoothers(cause, frame)
        # The leading terms that a product kernel adds: a cause may act only together with another variable.
        products = np.hstack([lag[:, None] * restricted.recent for lag in recent.T])
        products /= np.sqrt(np.einsum("ij,ij->j", products, products) + 1e-9)
        parts = [*parts, (recent.shape[1], slice(-products.shape[1], None))]
        features = restricted.partial_out(np.hstack([smoothers, products]))
        gains = ((features.T @ restricted.resid).astype(float) ** 2).sum(axis=1)
        scores = _block_sums(features, restricted.inflated)
        tests = [flip_test(scores[:, part].reshape(len(scores), -1), gains[part].sum()) for _, part in parts]
        statistics, log_p = np.array(tests).T
        best = log_p.argmin()
        order, part = parts[best]
        if best == len(parts) - 1:
            lag = 1 + int(gains[part].reshape(order, -1).sum(axis=1).argmax())
        else:
            lag = self._likeliest_lag(cause, order, frame, restricted)
        combined = TEMPERING * float(log_cauchy_combination(log_p, CAUCHY_CEILING))
        p_value, score = np.exp(combined), abs(combined) / np.log(10)
        return Finding(p_value, score, lag, statistics[best], n_obs=len(features), orders=order)

    def _restrict(self, columns: list[int], frame: Frame) -> Restricted:
        series, n_rows = self.conditionals.series, len(frame.rows)
        past, own = self.conditionals.past(columns, frame), self.conditionals.variable(self.effect, frame)
        [(space, ridge)] = tune(past, frame.orders, own.target[None])
        # A projection in place of the ridge: shrinkage would leave a part that the cause could pick up.
        linear_order = max(space.order, n_rows // (ROWS_PER_LINEAR_TERM * len(columns)))
        strong = space.spectrum > ridge / 4
        curves = (space.kernel @ space.axes)[:, strong] * np.sqrt(n_rows / space.spectrum[strong])
        model = Projection(own.lags.T, past[:, :linear_order].reshape(n_rows, -1).T, curves.T)
        if model.df_resid < LEAST_DF_RESID:
            raise TooFewRows(
                f"{n_rows} complete windows are too few to test the causes of "
                f"{series.names[self.effect]!r}. Use a smaller lag, or conditional=False."
            )
        resid = model.resid(target_features(model.resid(series.values[frame.rows, self.effect])))
        inflated = resid / np.sqrt(np.maximum(1 - (model.basis**2).sum(axis=0), LEAST_RESID_SHARE))
        single = (np.ascontiguousarray(array.T, np.float32) for array in (model.basis, resid, inflated))
        return Restricted(self.conditionals.recent(columns, frame), *single)

    def _likeliest_lag(self, cause: int, order: int, frame: Frame, restricted: Restricted) -> int:
        """The lag, up to `order`, whose value and size alone explain most."""
        if order == 1:
            return 1
        values = self.conditionals.series.values[:, cause].astype(np.float32)
        lags = lag_windows(values, range(1, order + 1), frame.rows)
        features = restricted.partial_out(np.vstack([lags, np.abs(lags)]).T)
        norms = np.einsum("ij,ij->j", features, features)
        explained = ((features.T @ restricted.resid) ** 2).sum(axis=1) / (norms + 1e-6)
        return 1 + int(explained.reshape(2, -1).sum(axis=0).argmax())


def _block_sums(features: np.ndarray, resid: np.ndarray) -> np.ndarray:
    """``features.T @ resid`` over each block of rows. A short remainder joins the last block."""
    length = max(1, int(len(resid) ** (1 / 3) / 2))
    used, in_blocks = len(resid) - len(resid) % length, (len(resid) // length, length, -1)
    sums = features[:used].reshape(in_blocks).mT @ resid[:used].reshape(in_blocks)
    sums[-1] += features[used:].T @ resid[used:]
    return sums.astype(float)


def flip_test(scores: np.ndarray, gain: float) -> tuple[float, float]:
    """`gain` less the blocks' own squares, in standard deviations, and the log of its upper tail area.

    The law is that of ``Σ ± ± <scores[b], scores[c]>`` over b ≠ c with random signs, from three moments.
    """
    gram, own = scores.T @ scores, np.vecdot(scores, scores)
    own_squares = float(own @ own)
    variance = 2 * (float(np.vdot(gram, gram)) - own_squares)
    if variance <= 1e-9 * own_squares + 1e-20:  # one block holds everything, or nothing is left to explain
        return 0.0, 0.0
    weighted = np.vdot((scores.T * own) @ scores, gram)
    third = 8 * float(np.vdot(gram @ gram, gram) - 3 * weighted + 2 * (own * own) @ own)
    skew, statistic = max(third / variance**1.5, 0.01), float(gain - own.sum()) / sqrt(variance)
    # The normal score of a chi-squared law with this skew (Wilson & Hilferty).
    normal_score = 6 / skew * (cbrt(1 + skew * statistic / 2) - 1) + skew / 6
    return statistic, float(log_ndtr(-normal_score))
