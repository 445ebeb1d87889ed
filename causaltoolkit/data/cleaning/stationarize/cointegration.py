"""The error-correction test (Banerjee, Dolado & Mestre 1998): links that differencing would destroy."""

import math

import numpy as np

from causaltoolkit.data.cleaning.stationarize.autoregression import Autoregression
from causaltoolkit.data.cleaning.stationarize.smoothing import centred, held, lagged
from causaltoolkit.data.cleaning.stationarize.transfer_functions import select
from causaltoolkit.numerics.least_squares import nested_ssr

CRITICAL = 12.0  # about the 1% point of the squared t statistic of a level, for two unlinked random walks
MOST_TERMS = 3  # levels and changes that tie one column down together
ROWS_PER_CHANGE, MOST_CHANGES = 50, 8


def cointegrated(fit: Autoregression, walks: np.ndarray, rival_scores: np.ndarray) -> np.ndarray:
    """Which columns must keep their level: the `walks` whose level predicts another, and those others.

    The walks must explain more than the column's own trend or shifts do, which have the `rival_scores`.
    """
    levels, search = lagged(fit.values[walks]), 2 * math.log(len(walks))
    regressors = np.vstack([held(levels), centred(levels - lagged(levels))])
    costs = CRITICAL + search + math.log(len(fit.values) / 2) + (2 + 2 * search) * np.arange(MOST_TERMS)
    chosen, scores = select(fit, regressors, np.tile(walks, 2), costs[: len(regressors)], forced=levels[:0])
    is_tied = np.zeros(len(scores), dtype=bool)
    for effect in np.flatnonzero(fit.is_noisy & (scores > rival_scores)).tolist():
        own = np.setdiff1d(walks[chosen[effect] % len(walks)], effect)
        is_better = scores[effect] > rival_scores[own].max(initial=0)
        if is_better and _prefers_levels(fit.where(fit.columns == effect), fit.values[own], effect in walks):
            is_tied[[effect, *own]] = True

    # A level may also act through its square, or on the size of another column's noise. Both are less likely.
    sizes = Autoregression(np.where(fit.resid == 0, np.nan, abs(fit.resid)), 1)
    for target, shapes, rivals in ((fit, held(held(levels) ** 2), rival_scores), (sizes, held(levels), 0)):
        chosen, scores = select(target, shapes, walks, costs[:1] + CRITICAL, forced=levels[:0])
        for effect in np.flatnonzero(
            fit.is_noisy & (scores > rivals) & ~np.isin(fit.columns, walks)
        ).tolist():
            is_tied[walks[chosen[effect]]] = True
            is_tied[effect] |= target is fit
    return is_tied


def _prefers_levels(fit: Autoregression, walks: np.ndarray, is_walk: bool) -> bool:
    """Whether BIC wants the levels beside the last changes, which alone carry a link between two walks."""
    n_lags = int(np.clip(fit.n_obs[0] // (ROWS_PER_CHANGE * len(walks)), 1, MOST_CHANGES))
    changes = [centred(lagged(walks - lagged(walks), lag)) for lag in range(1, n_lags + 1)]
    others = np.vstack([*changes, held(lagged(walks))])[:, fit.order :] * fit.terms[0, 0]
    # The column's own level comes just before the walks', and counts if it is a walk too.
    design = np.insert(np.delete(fit.terms[0], -2, axis=0), -1, others, axis=0)
    design = np.insert(design, -1 - len(walks), fit.terms[0, -2], axis=0)
    ssr, n_levels = nested_ssr(design @ design.T)[0], len(walks) + is_walk
    return bool(
        fit.n_obs[0] * math.log(ssr[-1 - n_levels] / ssr[-1]) > (len(walks) + 1) * math.log(fit.n_obs[0])
    )
