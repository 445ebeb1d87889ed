"""Evidence on the scale from 0 to 1 that colours and line widths need."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from causaltoolkit.results.result import Result

FULL_AT_DECADES = 8


@dataclass(frozen=True, eq=False)
class Strength:
    """The scaled `values`, and the title and ticks of their colour bar."""

    values: np.ndarray
    title: str
    ticks: dict[float, str]

    @classmethod
    def of(cls, scores: np.ndarray, p_values: np.ndarray | None, is_probability: bool) -> Strength:
        if is_probability:
            return cls(scores, "probability of a link", {0: "0", 0.5: "0.5", 1: "1"})
        if p_values is not None:
            decades = -np.log10(p_values.clip(10.0**-FULL_AT_DECADES))
            ticks = {0: "1", 0.25: "0.01", 0.5: "1e-4", 0.75: "1e-6", 1: "≤ 1e-8"}
            return cls(decades / FULL_AT_DECADES, "p-value", ticks)
        low, high = np.nanmin(scores), np.nanmax(scores)
        return cls((scores - low) / (high - low or 1), "score", {0: f"{low:.3g}", 1: f"{high:.3g}"})


def strength_of(result: Result) -> Strength:
    evidence = result.evidence
    assert evidence.scores is not None
    return Strength.of(evidence.scores, evidence.p_values, evidence.is_classifier)


def known_lags(result: Result) -> np.ndarray:
    """Each pair's lag; -1 where it is not known."""
    lags, within_step = result.evidence.lags, result.evidence.within_step
    known = np.full(result.links.shape, -1) if lags is None else np.where(lags > 0, lags, -1)
    return known if within_step is None else np.where(within_step, 0, known)


def prominent(result: Result, most: int) -> np.ndarray:
    """The columns to show, in their own order: all, or the `most` with the strongest links."""
    assert result.evidence.scores is not None
    scores = np.where(result.pairs, result.evidence.scores, -np.inf)
    best = np.maximum(scores.max(axis=0), scores.max(axis=1))
    is_linked = result.links.any(axis=0) | result.links.any(axis=1)
    return np.sort(np.lexsort((-best, ~is_linked))[:most])
