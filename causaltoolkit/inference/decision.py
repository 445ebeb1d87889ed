"""From evidence to links: the correction for multiple tests, done once for every method."""

import numpy as np

from causaltoolkit.evidence import Evidence
from causaltoolkit.options import Options


def decide(evidence: Evidence, pairs: np.ndarray, options: Options) -> np.ndarray:
    """The boolean ``[cause, effect]`` matrix of links."""
    if evidence.links is not None:
        return evidence.links & pairs
    assert evidence.p_values is not None
    return adjust(evidence.p_values, pairs, options.correction) <= options.level


def adjust(p_values: np.ndarray, pairs: np.ndarray, correction: str) -> np.ndarray:
    """P-values corrected for the number of `pairs` tested; 1 for the others."""
    adjusted = np.where(pairs, p_values, 1.0)
    if correction == "fdr":
        adjusted[pairs] = _benjamini_hochberg(p_values[pairs])
    elif correction != "none" and pairs.any():
        from statsmodels.stats.multitest import multipletests

        adjusted[pairs] = multipletests(p_values[pairs], method=correction)[1]
    return adjusted


def _benjamini_hochberg(p_values: np.ndarray) -> np.ndarray:
    # Written out because it is the default, and importing statsmodels takes longer than most analyses.
    descending = np.argsort(p_values)[::-1]
    ranks = np.arange(len(p_values), 0, -1)
    adjusted = np.empty(len(p_values))
    adjusted[descending] = np.minimum.accumulate(p_values[descending] * (len(p_values) / ranks))
    return adjusted
