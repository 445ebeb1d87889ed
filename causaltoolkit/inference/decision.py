"""From evidence to links: the correction for multiple tests, done once for every method."""

import numpy as np

from causaltoolkit.evidence import Evidence
from causaltoolkit.numerics.p_values import adjust
from causaltoolkit.options import Options


def decide(evidence: Evidence, pairs: np.ndarray, options: Options) -> np.ndarray:
    """The boolean ``[cause, effect]`` matrix of links."""
    if evidence.links is not None:
        return evidence.links & pairs
    assert evidence.p_values is not None
    return adjust(evidence.p_values, pairs, options.correction) <= options.level
