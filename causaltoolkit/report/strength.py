"""Evidence on the scale from 0 to 1 that colours and line widths need."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from causaltoolkit.discovery.links import LinkTable

FULL_AT_DECADES = 8


@dataclass(frozen=True, eq=False)
class Strength:
    """The scaled `values`, and the title and ticks of their colour bar."""

    values: np.ndarray
    title: str
    ticks: dict[float, str]

    @classmethod
    def of(cls, links: LinkTable) -> Strength:
        scores = links["scores"]
        if links.is_classifier:
            return cls(scores, "probability of a link", {0: "0", 0.5: "0.5", 1: "1"})
        if links.has_p_values:
            decades = -np.log10(links["p_values"].clip(10.0**-FULL_AT_DECADES))
            ticks = {0: "1", 0.25: "0.01", 0.5: "1e-4", 0.75: "1e-6", 1: "≤ 1e-8"}
            return cls(decades / FULL_AT_DECADES, "p-value", ticks)
        low, high = np.nanmin(scores), np.nanmax(scores)
        return cls((scores - low) / (high - low or 1), "score", {0: f"{low:.3g}", 1: f"{high:.3g}"})
