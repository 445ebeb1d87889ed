"""The table of links. It starts as a method's evidence, gains the decision and the effects, and is saved."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from causaltoolkit.numerics.p_values import adjust
from causaltoolkit.options import Options

Pair = tuple[str, str]  # a cause and an effect
Cells = tuple[np.ndarray, ...]  # the causes and the effects of some pairs

# Each matrix, and what it holds for a pair that was not tested. These come from `Evidence`.
EVIDENCE = {
    "tested": False,
    "p_values": 1.0,
    "links": False,
    "scores": 0.0,
    "lags": 0,
    "signs": 0,
    "effect_sizes": 0.0,
    "forms": "",
    "within_step": False,
    "possibly_confounded": False,
    "statistics": 0.0,
    "df": 0.0,
    "df_resid": 0.0,
    "n_obs": 0,
    "orders": 0,
}
# The core adds these. The two columns are the prepared ones that describe a link between blocks, and
# `opposite` is a large response of the other sign than `estimate`.
DECISION = {"adjacency": False, "stability": 0.0, "required": False, "oriented": False}
COLUMNS = {"cause_column": 0, "effect_column": 0}
ESTIMATES = dict.fromkeys(["peak_lag", "opposite_lag", "estimate", "low", "high", "opposite"], np.nan)
# See `effects.totals`. `other_total` is the second reading of a link that may or may not act within the step.
TOTALS = dict.fromkeys(
    ["total", "total_low", "total_high", "other_total", "rate", "rate_low", "rate_high"], np.nan
)
TOTALS |= dict.fromkeys(["settles_after", "horizon", "is_undecided"], np.nan)
BLANKS = EVIDENCE | DECISION | COLUMNS | ESTIMATES | TOTALS

CLEAR_LEAD = 1.5  # in log-odds


@dataclass(frozen=True, eq=False)
class LinkTable:
    """``[cause, effect]`` matrices over the variables `names`. One that the table lacks reads as blank.

    `notes`, `is_classifier` and `threshold` are as in `Evidence`.

    Examples
    --------
    >>> links = LinkTable.blank(("x", "y")).with_cells(([0], [1]), {"tested": True, "p_values": 0.01})
    >>> links.decide(Options()).tolist(), "lags" in links, links["lags"].tolist()
    ([[False, True], [False, False]], False, [[0, 0], [0, 0]])
    """

    names: tuple[str, ...]
    matrices: Mapping[str, np.ndarray]
    notes: tuple[str, ...] = ()
    is_classifier: bool = False
    threshold: float | None = None

    @classmethod
    def blank(cls, names: tuple[str, ...]) -> LinkTable:
        """With no pair tested."""
        return cls(names, {name: _blank(name, len(names)) for name in ("tested", "p_values", "scores")})

    @classmethod
    def joined(cls, parts: Sequence[LinkTable], names: tuple[str, ...]) -> LinkTable:
        """The pairs that each part tested, in one table over all `names`. All else comes from the first."""
        matrices: dict[str, np.ndarray] = {}
        for part in parts:
            cells = part.tested_among(names)
            for name, matrix in part.matrices.items():
                if name not in matrices:
                    matrices[name] = _blank(name, len(names))
                matrices[name][cells] = matrix[part["tested"]]
        return replace(parts[0], names=names, matrices=matrices)

    def __contains__(self, name: str) -> bool:
        return name in self.matrices

    def __getitem__(self, name: str) -> np.ndarray:
        return self.matrices[name] if name in self else _blank(name, len(self.names))

    @property
    def has_p_values(self) -> bool:
        """For users to see. Those of a classifier only set its threshold."""
        return "p_values" in self and not self.is_classifier

    def tested_among(self, names: tuple[str, ...]) -> Cells:
        """Where the tested pairs lie in a table over these `names`."""
        places = {name: place for place, name in enumerate(names)}
        positions = np.array([places[name] for name in self.names])
        return tuple(positions[ends] for ends in np.nonzero(self["tested"]))

    def take(self, positions: np.ndarray, names: tuple[str, ...]) -> LinkTable:
        """The table over other `names`, each of which stands for the variable at one of the `positions`."""
        if names == self.names:
            return self
        grid = np.ix_(positions, positions)
        return replace(self, names=names, matrices={name: self[name][grid] for name in self.matrices})

    def with_matrices(self, **matrices: np.ndarray) -> LinkTable:
        return replace(self, matrices={**self.matrices, **matrices})

    def with_cells(self, cells: Cells, values: Mapping[str, Any]) -> LinkTable:
        """With these `values` in the `cells` of the matrices that they name."""
        changed = {name: self[name].copy() for name in values}
        for name, matrix in changed.items():
            matrix[cells] = values[name]
        return self.with_matrices(**changed)

    def with_links(self, added: np.ndarray, **flags: bool) -> LinkTable:
        """With links that the method did not find, so that what it said of their lag and form is void."""
        void = {name: EVIDENCE[name] for name in ("lags", "forms", "within_step") if name in self}
        return self.with_cells(np.nonzero(added), void | {"adjacency": True, "tested": True} | flags)

    def with_notes(self, *notes: str) -> LinkTable:
        return replace(self, notes=(*self.notes, *notes))

    def decide(self, options: Options) -> np.ndarray:
        """The links: the method's own, or those that pass the correction for multiple tests."""
        if "links" in self:
            found = self["links"]
        else:
            found = adjust(self["p_values"], self["tested"], options.correction) <= options.level
            if "within_step" in self:
                found &= ~self._lacks_clear_lead(found)
        return found & ~self["within_step"] if options.min_lag else found

    def _lacks_clear_lead(self, found: np.ndarray) -> np.ndarray:
        """Of two arrows within one step, those that are not clearly likelier than their reverse.

        Two sensors of one quantity make both arrows likely, and only move together.
        """
        arrows, probabilities = self["within_step"], self["scores"]
        if not self.is_classifier:  # two p-values say nothing of which is likelier
            return arrows & arrows.T & found.T
        # The odds are multiplied out, so that a probability of 1 divides nothing by 0.
        only_forward = probabilities * (1 - probabilities.T)
        return arrows & arrows.T & (only_forward <= np.exp(CLEAR_LEAD) * only_forward.T)


def _blank(name: str, size: int) -> np.ndarray:
    return np.full((size, size), BLANKS[name], object if name == "forms" else None)
