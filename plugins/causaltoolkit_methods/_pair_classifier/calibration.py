"""Monte Carlo calibration: a probability's tail area among unlinked simulations of like length."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import logit

from causaltoolkit.numerics.p_values import exponential_tail

# The tail areas at which quantiles are kept. Past the last, the log-odds have an exponential tail.
AREAS = np.array([1.0, 0.8, 0.6, 0.45, 0.3, 0.2, 0.12, 0.07, 0.04, 0.02])
SUREST = 1e-5


def strengths(forward: np.ndarray, backward: np.ndarray) -> np.ndarray:
    """What the threshold applies to. The likelier direction gets the probability of any link at all.

    Otherwise feedback, which splits the probability in two, would hide both of its links.
    """
    return np.where(forward >= backward, forward + backward, forward)


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    return logit(np.clip(probabilities, SUREST, 1 - SUREST))


def calibrate(lengths: Sequence[int], probabilities: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    """The arrays for `tail_areas`, from the probabilities given to false links at each of `lengths`."""
    odds = [_log_odds(sample) for sample in probabilities]
    quantiles = np.array([np.quantile(sample, 1 - AREAS) for sample in odds])
    excess = np.concatenate([sample - top for sample, top in zip(odds, quantiles[:, -1], strict=True)])
    excess = excess[excess >= 0]
    # Two standard errors up: a thin tail would let false links through where there are many pairs.
    scale = max(excess.mean() * (1 + 2 / np.sqrt(len(excess))), 0.05)
    return {"null_lengths": np.array(lengths), "null_quantiles": quantiles, "null_scale": np.array(scale)}


def tail_areas(null: Mapping[str, np.ndarray], probabilities: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """For each probability, the share of unlinked pairs of its length that get at least as much."""
    areas, known = np.ones(len(lengths)), np.log(null["null_lengths"])
    for length in np.unique(lengths):
        quantiles = np.array([np.interp(np.log(length), known, level) for level in null["null_quantiles"].T])
        quantiles += 1e-9 * np.arange(1, len(AREAS) + 1)  # among tied quantiles, the largest area counts
        odds = _log_odds(probabilities[lengths == length])
        tabulated = np.exp(np.interp(odds, quantiles, np.log(AREAS)))
        excess = np.maximum(odds - quantiles[-1], 0)
        areas[lengths == length] = exponential_tail(excess, tabulated, float(null["null_scale"]))
    return areas
