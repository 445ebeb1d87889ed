"""Causality in mean: does the cause's past improve the effect's forecast, in any form and at any lag?"""

from collections.abc import Callable

import numpy as np

from causaltoolkit_methods.auto.evidence.dictionary import (
    FAR,
    BlockTest,
    Candidates,
    Dictionary,
    Selection,
    unit,
)
from causaltoolkit_methods.auto.evidence.naming import Measures
from causaltoolkit_methods.auto.evidence.products import ProductSearch
from causaltoolkit_methods.auto.evidence.timeline import NEAR, Timeline

# The dictionary: a function of each cause, and its lag. The first NEAR columns are linear.
TERMS = (
    *(("value", lag) for lag in range(1, NEAR + 1)),
    *(
        (shape, lag)
        for lag in (1, 2)
        for shape in ("bump", "square", "rise", "third harmonic", "fourth harmonic")
    ),
    *((shape, 3) for shape in ("bump", "rise", "third harmonic")),
    *(("bump", lag) for lag in (4, 5, 6)),
    *((shape, 1) for shape in ("size of sum", "wave of sum", "size of change", "change", "product")),
    ("size of sum", 2),
)
COLUMNS = tuple(f"{shape} at lag {lag}" for shape, lag in TERMS)
LAGS, WIDTH = np.array([lag for _, lag in TERMS]), len(TERMS)
# Ranges of columns that are tested together, given the columns before them.
BRIEF = {
    "lag 1": (0, 1),
    "lag 2": (1, 2),
    "lag 3": (2, 3),
    "lags 1-3": (0, 3),
    "lines": (0, NEAR),
    "curves at lag 1": (NEAR, 11),
    "curves": (NEAR, WIDTH),
}
SPANS = BRIEF | {
    "lags 1-2": (0, 2),
    "lags 4-6": (3, NEAR),
    "folds at lag 1": (6, 8),
    "rises at lag 1": (8, 10),
    "folds at lag 2": (11, 13),
    "other curves at lag 2": (13, 16),
    "curves at lag 3": (16, 19),
    "bumps at lags 4-6": (19, 22),
    "curves of two lags": (22, WIDTH),
    "all": (0, WIDTH),
}
PEAKS = ("best line", "best curve")
FAR_KINDS = ("value", "innovation", "bump")


class MeanModel:
    """What the groups of targets share: the dictionary of lagged functions, and the far lags."""

    def __init__(self, timeline: Timeline, distant: tuple[np.ndarray, np.ndarray]) -> None:
        self.timeline, self.distant = timeline, distant
        values, harmonics, cause = timeline.values, timeline.harmonics, timeline.cause
        bounded = values.clip(-4, 4)
        shapes = {"value": values, "square": bounded**2, "rise": harmonics[1], "bump": harmonics[2]}
        shapes |= {"third harmonic": harmonics[3], "fourth harmonic": harmonics[4]}
        columns = {(shape, lag): cause(shapes[shape], lag) for shape, lag in TERMS if shape in shapes}
        # A cause may act through the amount that it has built up, or through its change.
        recent = [cause(timeline.ranks, lag) for lag in (1, 2, 3)]
        scale = np.sqrt(len(timeline.rows))
        amount, change, earlier = (
            np.tanh(0.8 * scale * unit(mix))
            for mix in (recent[0] + recent[1], recent[0] - recent[1], recent[1] + recent[2])
        )
        columns |= {
            ("size of sum", 1): np.abs(amount),
            ("wave of sum", 1): (2 * amount**2 - 1) ** 2,
            ("size of change", 1): np.abs(change),
            ("change", 1): change,
            ("product", 1): cause(bounded, 1) * cause(bounded, 2),
            ("size of sum", 2): np.abs(earlier),
        }
        self.dictionary = Dictionary([columns[term] for term in TERMS])
        self.factors = scale * unit(np.stack([cause(bounded, lag) for lag in (1, 2, 3)], axis=1))
        self.response = unit(timeline.back(values, 0))
        own_order = timeline.order if len(timeline.rows) > 150 else min(2, timeline.order)
        self.own = unit(timeline.past(values, own_order))
        # A pre-whitened cause shows a long delay even where the effect's own past mimics the cause's level.
        innovation = self.response - np.vecdot(self.response, self.own[:, 0])[:, None] * self.own[:, 0]
        prewhitened = timeline.spread(scale * unit(innovation))
        self.far_sources = np.concatenate([values, prewhitened, np.sqrt(2) * harmonics[2]])

    def scan(self, selection: Selection) -> tuple[np.ndarray, np.ndarray]:
        """The best z-score and its lag past the near ones, as (targets, 3 kinds of source, causes)."""
        shape = (len(selection.effects), 3, self.dictionary.n_variables)
        if self.timeline.horizon <= NEAR:
            return np.zeros(shape), np.zeros(shape, int)
        residual = selection.resid / np.sqrt(selection.scale[:, None] * self.dictionary.n_rows)
        scores = self.timeline.cross_products(self.far_sources, residual, NEAR + 1, self.timeline.horizon)
        best = np.abs(scores).argmax(axis=0)
        return np.take_along_axis(scores, best[None], axis=0).reshape(shape), (NEAR + 1 + best).reshape(shape)

    def far_offer(self, scores: np.ndarray, lags: np.ndarray) -> Callable[[np.ndarray], Candidates]:
        """The three most promising far terms of each target."""
        n, target = self.dictionary.n_variables, np.arange(len(scores))[:, None]
        cause = np.argsort(-np.abs(scores).max(axis=1), axis=1)[:, :3]
        kind = np.abs(scores).argmax(axis=1)[target, cause]
        source = np.where(kind == 2, 2 * n + cause, cause)
        times = (self.timeline.rows - lags[target, kind, cause][..., None]).clip(0)
        columns, owners = unit(self.far_sources[source[..., None], times]), np.dstack([cause, cause])
        penalty = 2 * np.log(n * self.timeline.horizon) + 4
        return lambda active: Candidates(columns[active], owners[active], FAR, penalty)

    def measure(self, targets: np.ndarray) -> Measures:
        dictionary, n = self.dictionary, self.dictionary.n_variables
        room = int(np.clip(dictionary.n_rows // 8, 2, 18))
        selection = Selection(dictionary, targets, self.response[targets], self.own[targets], room)
        linear_noise = selection.scale
        is_plain = np.tile(np.arange(WIDTH) < 3, n)
        own_penalties = np.where(is_plain, 4.0, 9.0)
        other_penalties = np.where(is_plain, 2 * np.log(3 * n) + 1, 2 * np.log(WIDTH * n) + 2)

        selection.grow(np.where(selection.is_own, own_penalties, np.inf), most=room // 3 + 1)
        innovations, own_noise, own_terms = selection.resid.copy(), selection.scale, selection.sizes.copy()
        pairwise = selection.test()
        far_scores, far_lags = self.scan(selection)
        distant_scores, distant_lags = (matrix[targets] for matrix in self.distant)
        is_distant = np.abs(distant_scores) > np.abs(far_scores).max(axis=1)
        far_scores[:, 1][is_distant] = distant_scores[is_distant]
        far_lags[:, 1][is_distant] = distant_lags[is_distant]

        products = ProductSearch(selection, self.factors, self.factors[targets, 0])
        far = [self.far_offer(far_scores, far_lags)] if np.square(far_scores).max() > 10 else []
        selection.grow(
            np.where(selection.is_own, own_penalties + 2, other_penalties), products.candidates, *far
        )

        # The second response has its wild residuals pulled in, so that no single row can carry a test.
        residual = selection.resid
        bound = 2 * np.abs(residual).mean(axis=1, keepdims=True)
        winsorized = selection.targets - residual + residual.clip(-bound, bound)
        given = selection.test(winsorized - winsorized.mean(axis=1, keepdims=True))
        far_given = np.abs(self.scan(selection)[0])
        target, term = np.nonzero(selection.tags == FAR)
        far_chosen = np.zeros((len(targets), n))
        far_chosen[target, selection.owners[target, term, 0]] = np.abs(selection.term_scores()[target, term])

        single, signs = given.single[..., 0, :], given.stepwise[..., 0, :]
        keeps_sign = signs[..., 1:3] * signs[..., :2]
        far_kind = np.abs(far_scores).argmax(axis=1)[:, None]
        return {
            "single": single,
            "given": given.spans(SPANS.values()),
            "turns": keeps_sign * given.spans([BRIEF["lag 2"], BRIEF["lag 3"]]),
            "chosen": np.sqrt(given.chosen),
            "winsorized": _in_brief(given, 1),
            "pairwise": _in_brief(pairwise, 0),
            "products": np.stack(products.strongest(), axis=-1),
            "product_lag": 1 + products.first_kind.clip(0),
            "far": np.dstack([np.abs(far_scores).mT, far_given.mT, far_chosen]),
            "far_kind": far_kind[:, 0],
            "far_lag": np.take_along_axis(far_lags, far_kind, axis=1)[:, 0],
            "innovations": innovations,
            "residuals": residual,
            "noise": np.column_stack([linear_noise, own_noise, selection.scale]) * dictionary.n_rows,
            "terms": np.column_stack([own_terms - self.own.shape[1], selection.sizes - own_terms]),
        }


def _in_brief(test: BlockTest, response: int) -> np.ndarray:
    return np.dstack([test.spans(BRIEF.values(), response), peaks(test.single[..., response, :])])


def peaks(single: np.ndarray) -> np.ndarray:
    """The strongest linear column and the strongest nonlinear one."""
    return np.maximum.reduceat(np.abs(single), [0, NEAR], axis=-1)
