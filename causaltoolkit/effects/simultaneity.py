"""The terms at lag 0: which links act within the step, which may, and what else must then be held fixed."""

import numpy as np

from causaltoolkit.effects.ardl import ROWS_PER_TERM, ArdlSystem
from causaltoolkit.effects.totals import CLEAR_Z
from causaltoolkit.numerics.least_squares import NEGLIGIBLE, unit_variance

MOST_PARTNERS = 4  # that are held fixed for one effect


def innovations(system: ArdlSystem) -> np.ndarray:
    """What the past leaves of each variable, with variance 1. The terms at lag 0 are undone."""
    equations, resid = system.equations()[0], system.resid
    if len(now := np.flatnonzero(equations.lags == 0)):
        weights = np.eye(system.size) * (1 + NEGLIGIBLE)
        weights[equations.effects[now], equations.variables[now]] = -equations.params[now]
        resid = np.linalg.solve(weights, resid * system.scales) * system.is_used / system.scales
    return standardized(resid, system.is_used)


def standardized(resid: np.ndarray, is_used: np.ndarray) -> np.ndarray:
    return unit_variance(resid, np.maximum(np.count_nonzero(is_used, axis=1), 1))


class Correlations:
    """The `correlation` of each two variables' innovations, their `n_obs`, and whether it `is_clear`."""

    def __init__(self, resid: np.ndarray, is_used: np.ndarray) -> None:
        present = is_used.astype(np.float32)
        self.n_obs = np.maximum(present @ present.T, 1)
        self.correlation = (resid @ resid.T / self.n_obs).clip(-1, 1)
        self.is_clear = abs(self.correlation) * np.sqrt(self.n_obs) > CLEAR_Z

    def z(self, first: int, given: int) -> np.ndarray:
        """Of the `first`'s partial correlation with each other variable, `given` one more."""
        r = self.correlation
        left = (1 - r[first, given] ** 2) * (1 - r[given] ** 2) + NEGLIGIBLE
        return abs(r[first] - r[first, given] * r[given]) * np.sqrt(self.n_obs[first] / left)


def acyclic(links: np.ndarray, scores: np.ndarray, given: np.ndarray) -> np.ndarray:
    """The `links`, without the weakest of each cycle that they form, with one another or with those `given`.

    A loop within one step cannot be fitted by least squares.
    """
    kept = np.zeros_like(links)
    if links.any():
        ordered = np.argwhere(links)[np.argsort(-scores[links], kind="stable")]
        reaches = np.eye(len(links), dtype=bool)
        for cause, effect in [*np.argwhere(given), *ordered]:
            if not reaches[effect, cause]:
                kept[cause, effect] = True
                reaches[reaches[:, cause]] |= reaches[effect]
    return kept & links


def partners(
    system: ArdlSystem, same_step: Correlations, at_once: np.ndarray, is_open: np.ndarray
) -> np.ndarray:
    """``[partner, effect]``: what could confound a link that acts `at_once`, of the pairs `is_open`.

    Such a variable goes with the effect given the cause, and with the cause given the effect. One that only
    follows the effect fails the second test, and holding it fixed would hide a part of the link.
    """
    strength = np.zeros(at_once.shape)
    for cause, effect in np.argwhere(at_once).tolist():
        z = np.minimum(same_step.z(effect, cause), same_step.z(cause, effect))
        strength[:, effect] = np.maximum(strength[:, effect], z * same_step.is_clear[cause])
    strength *= is_open & ~at_once
    if not (strength > CLEAR_Z).any():
        return np.zeros_like(at_once)
    room = np.minimum(system.df_resid // (2 * ROWS_PER_TERM * (system.orders + 1)), MOST_PARTNERS)
    ranks = np.argsort(np.argsort(-strength, axis=0, kind="stable"), axis=0)
    return acyclic((strength > CLEAR_Z) & (ranks < room), strength, at_once)
