"""The answer to "which series drives which"."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.evidence import Evidence
from causaltoolkit.options import Options


@dataclass(frozen=True, eq=False)
class Result:
    method: str
    names: tuple[str, ...]
    evidence: Evidence
    links: np.ndarray
    notes: list[str]

    @classmethod
    def build(
        cls,
        *,
        method: str,
        options: Options,
        series: TimeSeries,
        prepared: TimeSeries,
        pairs: np.ndarray,
        evidence: Evidence,
        links: np.ndarray,
    ) -> Result:
        """`pairs`, `evidence` and `links` cover every column of `series`; `prepared` may have fewer."""
        return cls(method, series.names, evidence, links, [*prepared.notes, *evidence.notes])

    def _frame(self, matrix: np.ndarray | None) -> pd.DataFrame:
        return pd.DataFrame(matrix, pd.Index(self.names, name="cause"), pd.Index(self.names, name="effect"))

    @property
    def scores(self) -> pd.DataFrame:
        return self._frame(self.evidence.scores)

    @property
    def adjacency(self) -> pd.DataFrame:
        return self._frame(self.links)

    @property
    def p_values(self) -> pd.DataFrame | None:
        hidden = self.evidence.is_classifier or self.evidence.p_values is None
        return None if hidden else self._frame(self.evidence.p_values)

    def direction(self, first: str, second: str) -> str:
        a, b = self.names.index(first), self.names.index(second)
        return ("none", "->", "<-", "<->")[int(self.links[a, b]) + 2 * int(self.links[b, a])]
