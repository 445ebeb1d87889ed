"""Does the cause's past change the size of the effect's noise?"""

import numpy as np

from causaltoolkit_methods.auto.evidence.pursuit import Dictionary, Pursuit, unit
from causaltoolkit_methods.auto.evidence.summaries import Measures, spans
from causaltoolkit_methods.auto.evidence.timeline import Timeline

# The lag of each column of the dictionary.
LAGS = np.array([1, 1, 1, 2, 2, 3, 3, 4, 5, 6, 1, 2, 1])
SPANS = [(0, 3), (0, 7), (7, 10), (10, 13)]
SLOW = 6


class VarianceModel:
    """Regresses the size of each residual on the levels and the residual sizes of all variables."""

    def __init__(self, timeline: Timeline, residuals: np.ndarray) -> None:
        sizes = np.abs(residuals)
        self.response = unit(np.minimum(sizes, 3.5 * sizes.mean(axis=1, keepdims=True)))
        sizes, waves, cause = timeline.spread(self.response), timeline.waves, timeline.cause
        columns = [
            cause(waves[k], lag) for lag, count in ((1, 3), (2, 2), (3, 2)) for k in range(1, count + 1)
        ]
        columns += [cause(waves[1], lag) for lag in (4, 5, 6)]
        slow = timeline.past(sizes, SLOW).sum(axis=1)
        self.dictionary = Dictionary([*columns, cause(sizes, 1), cause(sizes, 2), slow])
        self.own = self.dictionary.columns[:, [0, 1, -1]]

    def measure(self, targets: np.ndarray) -> Measures:
        n, width = self.dictionary.n_variables, self.dictionary.width
        room = int(np.clip(self.dictionary.n_rows // 20, 1, 5))
        pursuit = Pursuit(self.dictionary, targets, self.response[targets], self.own[targets], room)
        clustering = 1 - pursuit.noise * self.dictionary.n_rows
        is_own = np.repeat(np.arange(n), width) == targets[:, None]
        prices = np.where(is_own, 7.0, 2 * np.log(width * n) + 2)
        active = np.arange(len(targets))
        while len(active):
            active = pursuit.accept_best(active, [pursuit.best_column(active, prices, 0)])
        test = pursuit.test(pursuit.response[:, None])
        return {"single": test.single[..., 0, :], "spans": spans(test, 0, SPANS), "clustering": clustering}
