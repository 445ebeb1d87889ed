"""Unbroken stretches of windows that hold a link, and which of them are more than chance."""

import numpy as np


def stretches(links: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each stretch's cause, effect, first window and the window after it. `links` has windows first."""
    change = np.diff(links.astype(np.int8), axis=0, prepend=0, append=0).transpose(1, 2, 0)
    return *np.nonzero(change == 1), np.nonzero(change == -1)[2]


def beyond_chance(links: np.ndarray, p_values: np.ndarray, is_disjoint: np.ndarray, bar: float) -> np.ndarray:
    """The `links` of the stretches whose evidence reaches `bar`, in one window or added up.

    Adding up, by Fisher's method over windows that share no rows, keeps a weak but lasting link, and that of
    a classifier, which is never very sure of one window. A false discovery rate over all windows would not
    do: the many windows of one true link would buy the right to stray false ones, each read as a finding.
    """
    from scipy.special import gammaincc

    kept = np.zeros_like(links)
    for cause, effect, first, after in zip(*stretches(links), strict=True):
        along = p_values[first:after, cause, effect]
        apart = along[is_disjoint[first:after]].clip(1e-300)
        together = gammaincc(len(apart), -np.log(apart).sum()) if len(apart) > 1 else 1.0
        kept[first:after, cause, effect] = min(along.min(), together) <= bar
    return kept
