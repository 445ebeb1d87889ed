"""Causality in variance: does the cause's past change the size of the effect's noise?"""

import numpy as np

from causaltoolkit_methods.auto.evidence.dictionary import Dictionary, Selection, unit
from causaltoolkit_methods.auto.evidence.naming import Measures
from causaltoolkit_methods.auto.evidence.timeline import Timeline

# The dictionary: harmonics of each cause's ranks at some lags, and then the sizes of its residuals.
TERMS = ((1, 1), (2, 1), (3, 1), (1, 2), (2, 2), (1, 3), (2, 3), (1, 4), (1, 5), (1, 6))
LEVELS = tuple(f"harmonic {k} at lag {lag}" for k, lag in TERMS)
SIZES = ("size at lag 1", "size at lag 2", "size at lags 1-6")
LAGS = np.array([*(lag for _, lag in TERMS), 1, 2, 1])
SPANS = {"lag 1": (0, 3), "lags 1-3": (0, 7), "lags 4-6": (7, 10), "sizes": (10, 13)}
SLOW = 6


class VarianceModel:
    """Regresses the size of each residual on the levels and the residual sizes of all variables."""

    def __init__(self, timeline: Timeline, residuals: np.ndarray) -> None:
        sizes = np.abs(residuals)
        self.response = unit(np.minimum(sizes, 3.5 * sizes.mean(axis=1, keepdims=True)))
        sizes, harmonics, cause = timeline.spread(self.response), timeline.harmonics, timeline.cause
        columns = [cause(harmonics[k], lag) for k, lag in TERMS]
        slow = timeline.past(sizes, SLOW).sum(axis=1)
        self.dictionary = Dictionary([*columns, cause(sizes, 1), cause(sizes, 2), slow])
        self.own = self.dictionary.columns[:, [0, 1, -1]]

    def measure(self, targets: np.ndarray) -> Measures:
        room = int(np.clip(self.dictionary.n_rows // 20, 1, 5))
        selection = Selection(self.dictionary, targets, self.response[targets], self.own[targets], room)
        clustering = 1 - selection.scale * self.dictionary.n_rows
        selection.grow(np.where(selection.is_own, 7.0, 2 * np.log(len(self.dictionary.flat)) + 2))
        test = selection.test()
        return {
            "single": test.single[..., 0, :],
            "spans": test.spans(SPANS.values()),
            "clustering": clustering,
        }
