"""Midpoint regression: does the cause's value between two samples explain the effect's change between them?

In a coarsely sampled continuous system the effect responds within one step, so lags alone miss most of it.
"""

import numpy as np

from causaltoolkit_methods.auto.evidence.dictionary import Dictionary, Selection, unit
from causaltoolkit_methods.auto.evidence.naming import Measures
from causaltoolkit_methods.auto.evidence.products import ProductSearch
from causaltoolkit_methods.auto.evidence.timeline import Timeline

SPANS = {"change": (1, 2), "lag 2": (2, 3), "curves": (3, 7)}
# What `FlowModel.measure` gives for each pair, in order.
MEASURES = (
    *(f"{term} alone" for term in ("midpoint", "change", "bump", "rise", "square")),
    *(f"adding {span}" for span in SPANS),
    *(f"adding {span}, signed" for span in ("change", "lag 2")),
    "chosen terms",
    *(f"product with {partner}, {when}" for when in ("first", "last") for partner in ("effect", "another")),
)


class FlowModel:
    """Regresses each variable on its last values and on the others halfway through the step."""

    def __init__(self, timeline: Timeline) -> None:
        values, back = timeline.values, timeline.back
        now, before = back(values, 0), back(values, 1)
        curves = [back(timeline.harmonics[k], 0) + back(timeline.harmonics[k], 1) for k in (2, 1, 3)]
        scale = np.sqrt(len(timeline.rows))
        halfway = (scale * unit(now + before)).clip(-4, 4)
        lines = [now + before, now - before, timeline.cause(values, 2)]
        self.dictionary = Dictionary([*lines, *curves, halfway**2])
        self.factors = halfway[:, None]
        self.before = before.clip(-4, 4)
        self.response = unit(now)
        self.own = unit(timeline.past(values, min(2, timeline.order)))

    def measure(self, targets: np.ndarray) -> Measures:
        room = int(np.clip(self.dictionary.n_rows // 10, 1, 12))
        selection = Selection(self.dictionary, targets, self.response[targets], self.own[targets], room)
        penalties = np.where(selection.is_own, np.inf, 2 * np.log(len(self.dictionary.flat)) + 1)
        products = ProductSearch(selection, self.factors, self.before[targets])
        first_products = products.strongest()
        selection.grow(penalties, products.candidates)
        test = selection.test()
        single, signs = test.single[..., 0, :], test.stepwise[..., 0, :]
        steps = test.spans(SPANS.values())
        pair = [
            np.abs(single[..., [0, 1, 3, 4, 6]]),
            steps,
            signs[..., :1] * signs[..., 1:3] * steps[..., :2],
            np.sqrt(test.chosen),
            *first_products,
            *products.strongest(),
        ]
        noise = selection.scale * self.dictionary.n_rows
        return {"pair": np.dstack(pair), "slope": single[..., 0], "noise": noise}
