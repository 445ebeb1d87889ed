"""From evidence to links: the correction for multiple tests, done once for every method."""

import numpy as np

from causaltoolkit.evidence import Evidence
from causaltoolkit.options import Options


def adjust(p_values: np.ndarray, pairs: np.ndarray, correction: str) -> np.ndarray:
    """P-values corrected for the number of `pairs` tested; 1 for the others."""
    from statsmodels.stats.multitest import multipletests

    adjusted = np.where(pairs, p_values, 1.0)
    if correction != "none":
        name = "fdr_bh" if correction == "fdr" else correction
        adjusted[pairs] = multipletests(p_values[pairs], method=name)[1]
    return adjusted


def decide(evidence: Evidence, pairs: np.ndarray, options: Options) -> np.ndarray:
    """The boolean ``[cause, effect]`` matrix of links."""
    if evidence.links is not None:
        return evidence.links
    assert evidence.p_values is not None
    return adjust(evidence.p_values, pairs, options.correction) <= options.level
