"""Each link's lag and functional form, from the term with the largest penalized chi-square."""

import numpy as np

from causaltoolkit_methods.auto.evidence import mean, variance
from causaltoolkit_methods.auto.evidence.survey import Survey
from causaltoolkit_methods.auto.evidence.timeline import NEAR

FORMS = np.array(["linear", "nonlinear", "variance"], dtype=object)
LINEAR, NONLINEAR, VARIANCE = range(3)
CLEAR, PLAIN = 6, 25  # squared z-scores, beyond what their search finds by chance


def _best(scores: np.ndarray, lags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The z-score that is largest in size, and its lag."""
    column = np.abs(scores).argmax(axis=-1)
    return np.take_along_axis(scores, column[..., None], axis=-1)[..., 0], lags[column]


def characterize(found: Survey) -> dict[str, np.ndarray]:
    """``[cause, effect]`` matrices named as in `Evidence`, and the strongest single signs of each link."""
    measures = found.mean
    far_score = measures["far"][..., 3:].max(axis=-1)
    # Each candidate: its z-score, its lag, the chi-square that so wide a search finds by chance, its form.
    candidates = [
        (*_best(measures["single"][..., :NEAR], mean.LAGS), 3, LINEAR),
        (*_best(measures["single"][..., NEAR:], mean.LAGS[NEAR:]), 7, NONLINEAR),
        (measures["products"].max(axis=-1), measures["product_lag"], 12, NONLINEAR),
        (far_score, measures["far_lag"], 11, np.where(measures["far_kind"] == 2, NONLINEAR, LINEAR)),
        (*_best(found.variance["single"], variance.LAGS), 7, VARIANCE),
    ]
    scores, lags, penalties, forms = (
        np.array(np.broadcast_arrays(*part, far_score)[:-1]) for part in zip(*candidates, strict=True)
    )
    penalized = scores**2 - penalties
    # Larger values often scatter more. A link that plainly moves the mean is described by that.
    moves_mean = penalized[:-1].max(axis=0) > PLAIN
    best = np.where(moves_mean, penalized[:-1].argmax(axis=0), penalized.argmax(axis=0))[None]
    lag, form = (np.take_along_axis(part, best, axis=0)[0] for part in (lags, forms))

    # A curve may fit a straight link a little better by chance, and a line may fit a bent one best of all.
    straight, bend = (measures["given"][..., span] ** 2 for span in (4, 6))
    is_bent = bend - 2.3 * (mean.WIDTH - NEAR) > 0.1 * straight
    is_straight = (best[0] == 1) & ~is_bent & (penalized[0] > 0.7 * penalized[1])
    lag = np.where(is_straight, lags[0], lag)
    form = np.where(is_straight, LINEAR, np.where((best[0] == 0) & is_bent, NONLINEAR, form))

    slope = found.flow["slope"]
    within_step = (penalized.max(axis=0) <= CLEAR) & (slope**2 > 16)
    form = np.where(within_step, LINEAR, form)
    return {
        "lags": lag.clip(1, found.timeline.longest_delay).T,
        "forms": FORMS[form.T],
        "lagged_chi2": penalized.max(axis=0).T,
        "same_step_chi2": slope.T**2,
        "within_step": within_step.T,
    }
