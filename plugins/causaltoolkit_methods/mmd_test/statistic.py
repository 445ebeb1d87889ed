"""The statistic of `mmd_test`, and its law when there is no link.

The full embedding is the restricted one plus a kernel regression of its errors ``e`` on the cause's past.
The held-out MMD² with the adjustment of Clark & West (2007) is then ``2 Σ H[s, t] <e[s], e[t]>``, over
the steps s and t in different blocks of time, where H is that regression's smoother. Without a link each
block's errors are as likely to have the other sign, and the moments under such flips are known exactly.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, logsumexp

from causaltoolkit_methods._embedding.embedding import spaces, target_features, tune
from causaltoolkit_methods._embedding.mmd import Conditionals, Frame, TooFewRows

SMOOTHING = 0.3  # the ridge on the cause's features, as a share of their largest eigenvalue
FAINTEST = 0.02  # features of less weight are dropped
LEAST_FREEDOM = 6
# For candidates as alike as ours the Cauchy rule rejects 6% of unlinked pairs at 5%. This power mends that.
TEMPERING = 0.9


class Finding(NamedTuple):
    log_p: float
    lag: int
    effect_size: float


@dataclass(frozen=True, eq=False)
class Restricted:
    """The effect given every past but the cause's.

    `basis` is an orthonormal (rows, features); `errors` are the (rows, features) of φ that it leaves.
    """

    past: np.ndarray
    basis: np.ndarray
    errors: np.ndarray
    leverage: np.ndarray

    def remove(self, features: np.ndarray) -> np.ndarray:
        return features - self.basis @ (self.basis.T @ features)


class Tester:
    """Tests the causes of one effect. Tests that condition on the same variables share a fit."""

    def __init__(self, conditionals: Conditionals, effect: int) -> None:
        self.conditionals, self.effect = conditionals, effect
        self._latest: dict[tuple, Restricted] = {}

    def test(self, cause: int, given: frozenset[int]) -> Finding:
        frame = self.conditionals.frame([cause, self.effect, *given])
        if (key := (given, frame.gappy)) not in self._latest:
            self._latest = {key: self._restrict([self.effect, *given], frame)}
        restricted = self._latest[key]
        past = self.conditionals.past([cause], frame)
        candidates = [
            (*held_out_test(restricted.remove(features), restricted), order)
            for order, features in _cause_features(past, restricted.past, frame.orders)
        ]
        _, size, order = min(candidates)
        lags = self.conditionals.series.values[frame.rows[:, None] - np.arange(1, order + 1), cause]
        lag = _likeliest_lag(lags, restricted) if order else 0
        return Finding(combine(np.array(candidates)[:, 0]), lag, size)

    def _restrict(self, columns: list[int], frame: Frame) -> Restricted:
        past, n_rows = self.conditionals.past(columns, frame), len(frame.rows)
        own_lags, target = self.conditionals.variable(self.effect, frame)
        [(space, ridge)] = tune(past, frame.orders, target[None])
        # A projection in place of the ridge: shrinkage would leave a part that the cause could pick up.
        linear_order = max(space.order, n_rows // (6 * len(columns)))
        design = [
            np.ones((n_rows, 1)),
            own_lags,
            past[:, :linear_order].reshape(n_rows, -1),
            space.features[:, space.spectrum > ridge / 4],
        ]
        basis = _orthonormal(np.hstack(design))
        if n_rows - basis.shape[1] < LEAST_FREEDOM:
            raise TooFewRows(
                f"{n_rows} complete windows are too few to test the causes of "
                f"{self.conditionals.series.names[self.effect]!r}. Use a smaller lag, or conditional=False."
            )
        present = self.conditionals.series.values[frame.rows, self.effect]
        errors = target_features(present - basis @ (present @ basis)).T
        return Restricted(past, basis, errors - basis @ (basis.T @ errors), np.vecdot(basis, basis))


def _orthonormal(design: np.ndarray) -> np.ndarray:
    design = design / np.sqrt((design * design).sum(axis=0) + 1e-9)
    spectrum, axes = np.linalg.eigh(design.T @ design)
    return design @ (axes[:, spectrum > 1e-9] / np.sqrt(spectrum[spectrum > 1e-9]))


def _cause_features(
    past: np.ndarray, others: np.ndarray, orders: list[int]
) -> Iterator[tuple[int, np.ndarray]]:
    """Each candidate's order (0 if no single lag will show), and features F whose smoother is ``F @ F.T``."""
    for space in spaces(past, orders):
        ridged = space.spectrum + SMOOTHING * space.spectrum[-1] + 1e-12
        kept = space.spectrum > FAINTEST * ridged
        yield space.order, space.kernel @ (space.axes[:, kept] / np.sqrt(ridged[kept]))
    # The leading terms that a product kernel adds: a cause may act only together with another variable.
    recent, beside = (np.tanh(lags[:, :2].reshape(len(past), -1)) for lags in (past, others))
    products = (recent[:, :, None] * beside[:, None, :]).reshape(len(past), -1)
    yield 0, products / np.sqrt((products * products).sum(axis=0) + 1e-9)


def held_out_test(features: np.ndarray, restricted: Restricted) -> tuple[float, float]:
    """The log of the p-value, and the mean held-out MMD² as a share of the restricted error."""
    errors = restricted.errors
    gain = float(((features.T @ errors) ** 2).sum())
    # A fit's own errors are too small by this factor.
    errors = errors / np.sqrt(np.maximum(1 - restricted.leverage, 0.05))[:, None]
    block = max(1, int(len(errors) ** (1 / 3) / 2))
    in_blocks = (len(errors) // block, block, -1)
    used = slice(len(errors) - len(errors) % block)
    scores = (features[used].reshape(in_blocks).mT @ errors[used].reshape(in_blocks)).reshape(
        in_blocks[0], -1
    )
    if len(errors) % block:
        scores[-1] += (features[used.stop :].T @ errors[used.stop :]).ravel()
    adjusted = gain - np.vdot(scores, scores)
    share = adjusted / max(np.vdot(restricted.errors, restricted.errors), 1e-12)
    return flip_tail(scores, float(adjusted)), float(np.clip(share, 0, 1))


def flip_tail(scores: np.ndarray, value: float) -> float:
    """log P(Σ ± ± <scores[b], scores[c]> > `value`), over b ≠ c and random signs, from three moments."""
    gram, own = scores.T @ scores, np.vecdot(scores, scores)
    variance = 2 * (np.vdot(gram, gram) - own @ own)
    if variance <= 1e-9 * (own @ own) + 1e-20:
        return 0.0
    third = 8 * (np.vdot(gram @ gram, gram) - 3 * own @ np.vecdot(scores @ gram, scores) + 2 * (own**3).sum())
    skew = max(third / variance**1.5, 0.01)
    # The normal score of a chi-squared law with this skew (Wilson & Hilferty).
    score = 6 / skew * (np.cbrt(1 + skew * value / (2 * np.sqrt(variance))) - 1) + skew / 6
    return float(log_ndtr(-score))


def combine(log_p: np.ndarray) -> float:
    """One log p-value for all candidates by the Cauchy rule (Liu & Xie 2020), so the choice is paid for."""
    if log_p.min() < -25:  # the rule's limit, where its tangents would overflow
        return TEMPERING * float(np.log(len(log_p)) - logsumexp(-log_p))
    mean = np.mean(1 / np.tan(np.pi * np.minimum(np.exp(log_p), 0.98)))
    return TEMPERING * float(np.log(np.arctan2(1, mean) / np.pi))


def _likeliest_lag(lags: np.ndarray, restricted: Restricted) -> int:
    """The lag whose value and size alone explain most."""
    features = restricted.remove(np.hstack([lags, np.abs(lags)]))
    explained = ((features.T @ restricted.errors) ** 2).sum(axis=1) / ((features**2).sum(axis=0) + 1e-6)
    return 1 + int(explained.reshape(2, -1).sum(axis=0).argmax())
