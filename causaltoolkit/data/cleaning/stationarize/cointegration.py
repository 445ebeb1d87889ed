"""Error-correction tests for cointegration: links through a level, which differencing would destroy."""

import math

import numpy as np

from causaltoolkit.data.cleaning.stationarize.autoregression import Autoregression, centred

# About the 1% point of the squared t statistic of error correction, for two unlinked random walks.
THRESHOLD = 12.0
SEARCH_SLOPE = 2.2  # its growth with the logarithm of the number of pairs
MOST_CHANGES, ROWS_PER_CHANGE = 8, 50
CONFIRMING_SHARE = 0.7  # of the threshold, once the causes' changes are in the model too
MANY_WALKS = 100
RIVAL_MARGIN = 6.0  # by which a level must beat a trend or shifts
# The other forms are less likely, so they need this much more.
VARIANCE_MARGIN, SQUARE_MARGIN, JOINT_MARGIN = 5.0, 10.0, 5.0
MOST_JOINT, JOINT_SHARE = 8, 9.0  # walks that are tried together, and the squared t statistic that each needs


def cointegrated(
    fit: Autoregression, walks: np.ndarray, is_effect: np.ndarray, rival_scores: np.ndarray
) -> np.ndarray:
    """Which columns must keep their level: the `walks` whose level predicts another, and those others.

    This is the error-correction test (Banerjee, Dolado & Mestre 1998). A level must also
    explain more than either column's own trend or shifts do, whose scores are `rival_scores`.
    """
    n_columns = len(fit.values)
    causes = centred(fit.values[walks])[:, fit.order - 1 : -1]
    is_other = (np.arange(n_columns)[:, None] != walks) & (is_effect & fit.is_noisy)[:, None]
    threshold = THRESHOLD + SEARCH_SLOPE * math.log(max(is_other.sum() / 2, 1))
    needed = np.maximum(threshold, rival_scores + RIVAL_MARGIN)

    gains = _gains(fit, causes)
    ties = is_other & (gains > np.maximum(needed[:, None], needed[walks]))
    if 2 <= len(walks) <= MOST_JOINT and n_columns > 2:
        ties |= is_other & _jointly_cointegrated(fit, causes, is_other, needed)
    for effect in np.flatnonzero(ties.any(axis=1)).tolist():
        strongest = np.argsort(-gains[effect] * ties[effect])[: min(ties[effect].sum(), MOST_JOINT)]
        ties[effect] &= _gain_beyond_changes(fit, effect, walks[strongest]) > CONFIRMING_SHARE * threshold
    if len(walks) <= MOST_JOINT:
        ties |= is_other & _clearer_in_levels(fit, walks, causes, np.maximum(needed[:, None], needed[walks]))
    keeps_level = ties.any(axis=1)

    # A level may also act through its square, or on the size of another column's noise.
    is_steady = ~np.isin(np.arange(n_columns), walks)
    if is_steady.any():
        sizes = centred(np.where(fit.terms[:, 0] > 0, abs(fit.resid[:, fit.order :]).clip(max=4), np.nan))
        lengths = np.outer((sizes * sizes).sum(axis=1), (causes * causes).sum(axis=1)) + 1e-300
        on_size = fit.n_obs[:, None] * (sizes @ causes.T) ** 2 / lengths
        ties |= is_other & is_steady[:, None] & (on_size > threshold + VARIANCE_MARGIN)
    squares = centred(fit.values[walks] ** 2)[:, fit.order - 1 : -1]
    curved = is_other & (_gains(fit, squares) > needed[:, None] + SQUARE_MARGIN)
    keeps_level |= curved.any(axis=1)
    keeps_level[walks] |= (ties | curved).any(axis=0)
    return keeps_level


def _gain_beyond_changes(fit: Autoregression, effect: int, causes: np.ndarray) -> float:
    """What the causes' levels add to their last changes, which alone carry a link between two walks."""
    levels = centred(fit.values[causes])
    changes = centred(np.diff(fit.values[causes], prepend=np.nan))
    n_lags = int(np.clip(fit.n_obs[effect] // (ROWS_PER_CHANGE * len(causes)), 1, MOST_CHANGES))
    basis = [np.pad(changes, ((0, 0), (lag, 0)))[:, :-lag] for lag in range(1, n_lags + 1)]
    gains = fit.of(np.array([effect])).nested_gains(np.vstack([*basis, np.roll(levels, 1, axis=1)]))[0]
    return gains[-1] - gains[-1 - len(causes)] - 2 * (len(causes) - 1)


def _clearer_in_levels(
    fit: Autoregression, walks: np.ndarray, levels: np.ndarray, needed: np.ndarray
) -> np.ndarray:
    """Where a walk's last level and change together predict a column, and BIC wants both levels kept.

    A short series rejects no unit root, and may yet return to its mean once its cause is known.
    """
    changes = centred(np.diff(fit.values[walks], prepend=np.nan))[:, fit.order - 1 : -1]
    of_change, of_level = _overlaps(fit, changes), _overlaps(fit, levels)

    def left(first: np.ndarray, second: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return fit.terms[:, 0] @ (first * second).T - (a[:, :-1] * b[:, :-1]).sum(axis=1)

    length = left(changes, changes, of_change, of_change) + 1e-12
    slope = left(changes, levels, of_change, of_level) / length
    rest = np.maximum(left(levels, levels, of_level, of_level) - slope**2 * length, 1e-9)
    share = of_change[:, -1] ** 2 / length + (of_level[:, -1] - slope * of_change[:, -1]) ** 2 / rest
    ssr = fit.ssr[:, None] * (1 - share).clip(1e-12)
    covariance = np.vecmat(fit.factor[:, -1, -2:], of_change[:, -2:])
    ssr_in_changes = fit.walk_ssr[:, None] - covariance**2 / (length + of_change[:, -2] ** 2)
    df = fit.df_resid[:, None] - 2
    is_linked = df * np.log(fit.ssr[:, None] / ssr) > needed + 2
    gain_from_levels = fit.n_obs[:, None] * np.log(ssr_in_changes.clip(1e-100) / ssr)
    return is_linked & (gain_from_levels > 2 * np.log(fit.n_obs.clip(2))[:, None])


def _overlaps(fit: Autoregression, causes: np.ndarray) -> np.ndarray:
    """Of each column's orthonormal terms with each cause, (columns, terms, causes)."""
    # Single precision is twice as fast, and enough to screen many pairs.
    kind = np.float32 if len(causes) > MANY_WALKS else float
    terms = fit.terms.reshape(-1, causes.shape[1]).astype(kind, copy=False)
    products = terms @ causes.T.astype(kind, copy=False)
    return fit.whitener @ products.reshape(len(fit.terms), -1, len(causes))


def _gains(fit: Autoregression, causes: np.ndarray) -> np.ndarray:
    """What each cause adds to each column's autoregression, (columns, causes)."""
    squares = _overlaps(fit, causes) ** 2
    lengths = fit.terms[:, 0] @ (causes * causes).T
    share = squares[:, -1] / np.maximum(lengths - squares[:, :-1].sum(axis=1), 1e-9 * lengths + 1e-300)
    return -fit.df_resid[:, None] * np.log1p(-share.clip(max=1 - 1e-12))


def _jointly_cointegrated(
    fit: Autoregression, causes: np.ndarray, is_other: np.ndarray, needed: np.ndarray
) -> np.ndarray:
    """The causes that tie a column down together, as where it follows their sum."""
    overlaps = _overlaps(fit, causes) * is_other[:, None]
    whole = causes @ causes.T
    gram = whole * is_other[:, None] * is_other[:, :, None] - overlaps[:, :-1].mT @ overlaps[:, :-1]
    inverse = np.linalg.inv(gram + np.diag(1e-7 * whole.diagonal() + 1e-100))
    weights = (inverse @ overlaps[:, -1, :, None])[:, :, 0]
    left = np.maximum(1 - (weights * overlaps[:, -1]).sum(axis=1), 1e-12)
    df = fit.df_resid - len(causes)
    together = -df * np.log(left) > needed + JOINT_MARGIN * (is_other.sum(axis=1) - 1)
    each = df[:, None] * weights**2 / (inverse.diagonal(axis1=1, axis2=2) * left[:, None])
    return together[:, None] & (each > JOINT_SHARE)
