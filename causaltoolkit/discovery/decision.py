"""From evidence to links: the correction for multiple tests, done once for every method."""

import numpy as np

from causaltoolkit.evidence import Evidence
from causaltoolkit.numerics.p_values import adjust
from causaltoolkit.options import Options

CLEAR_LEAD = 1.5  # in log-odds


def decide(evidence: Evidence, pairs: np.ndarray, options: Options) -> np.ndarray:
    """The boolean ``[cause, effect]`` matrix of links."""
    if evidence.links is not None:
        return evidence.links & pairs
    assert evidence.p_values is not None
    is_significant = adjust(evidence.p_values, pairs, options.correction) <= options.level
    return is_significant & ~_lacks_clear_lead(evidence, pairs)


def _lacks_clear_lead(evidence: Evidence, pairs: np.ndarray) -> np.ndarray:
    """Of a classifier's two arrows within one step, those that are not clearly likelier than their reverse.

    Two sensors of one quantity make both arrows likely, and only move together.
    """
    if not evidence.is_classifier or evidence.within_step is None or evidence.scores is None:
        return np.zeros_like(pairs)
    arrows = evidence.within_step & pairs
    # The odds are multiplied out, so that a probability of 1 divides nothing by 0.
    only_forward = evidence.scores * (1 - evidence.scores.T)
    return arrows & arrows.T & (only_forward <= np.exp(CLEAR_LEAD) * only_forward.T)
