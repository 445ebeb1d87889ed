"""Does the cause's past improve the forecast of the effect: linearly, nonlinearly, jointly, or late?"""

from __future__ import annotations

import numpy as np

from causaltoolkit_methods.auto.evidence.products import ProductSearch
from causaltoolkit_methods.auto.evidence.pursuit import Dictionary, Offer, Pursuit, unit
from causaltoolkit_methods.auto.evidence.summaries import Measures, spans
from causaltoolkit_methods.auto.evidence.timeline import NEAR, Timeline

COLUMN, FAR = 0, 2  # tags of chosen terms
# The lag of each column of the dictionary. The first NEAR columns are linear.
LAGS = np.array([1, 2, 3, 4, 5, 6] + [1] * 5 + [2] * 5 + [3] * 3 + [4, 5, 6] + [1] * 5 + [2])
WIDTH = len(LAGS)
BRIEF = [(0, 1), (1, 2), (2, 3), (0, 3), (0, NEAR), (NEAR, 11), (NEAR, WIDTH)]
DETAIL = [(0, 2), (3, NEAR), (6, 8), (8, 10), (11, 13), (13, 16), (16, 19), (19, 22), (22, WIDTH), (0, WIDTH)]


class MeanModel:
    """What the groups of targets share: the dictionary of lagged functions, and the far lags."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        values, waves, cause = timeline.values, timeline.waves, timeline.cause
        bounded = values.clip(-4, 4)
        square = bounded**2
        columns = [cause(values, lag) for lag in range(1, NEAR + 1)]
        columns += [cause(f, lag) for lag in (1, 2) for f in (waves[2], square, waves[1], waves[3], waves[4])]
        columns += [cause(waves[k], 3) for k in (2, 1, 3)]
        columns += [cause(waves[2], lag) for lag in (4, 5, 6)]
        # A cause may act through the amount that it has built up, or through its change.
        recent = [cause(timeline.ranks, lag) for lag in (1, 2, 3)]
        scale = np.sqrt(len(timeline.rows))
        amount, change, earlier = (
            np.tanh(0.8 * scale * unit(mix))
            for mix in (recent[0] + recent[1], recent[0] - recent[1], recent[1] + recent[2])
        )
        bump = 2 * amount**2 - 1
        columns += [np.abs(amount), bump**2, np.abs(change), change, cause(bounded, 1) * cause(bounded, 2)]
        self.dictionary = Dictionary([*columns, np.abs(earlier)])
        self.factors = scale * unit(np.stack([cause(bounded, lag) for lag in (1, 2, 3)], axis=1))
        self.response = unit(timeline.back(values, 0))
        self.own = unit(
            timeline.past(values, timeline.order if len(timeline.rows) > 150 else min(2, timeline.order))
        )
        # A pre-whitened cause shows a long delay even where the effect's own past mimics the cause's level.
        surprise = self.response - np.vecdot(self.response, self.own[:, 0])[:, None] * self.own[:, 0]
        self.far_sources = np.concatenate(
            [values, timeline.spread(scale * unit(surprise)), np.sqrt(2) * waves[2]]
        )

    def scan(self, pursuit: Pursuit) -> tuple[np.ndarray, np.ndarray]:
        """The best z-score and its lag past the near ones, as (targets, 3 kinds of source, causes)."""
        shape = (len(pursuit.targets), 3, self.dictionary.n_variables)
        if self.timeline.horizon <= NEAR:
            return np.zeros(shape), np.zeros(shape, int)
        residual = pursuit.residual / np.sqrt(pursuit.noise[:, None] * self.dictionary.n_rows)
        scores = self.timeline.cross_products(self.far_sources, residual, NEAR + 1, self.timeline.horizon)
        best = np.abs(scores).argmax(axis=0)
        return np.take_along_axis(scores, best[None], axis=0).reshape(shape), (NEAR + 1 + best).reshape(shape)

    def far_offer(self, scores: np.ndarray, lags: np.ndarray) -> Offer:
        """The three most promising far terms of each target."""
        n, target = self.dictionary.n_variables, np.arange(len(scores))[:, None]
        cause = np.argsort(-np.abs(scores).max(axis=1), axis=1)[:, :3]
        kind = np.abs(scores).argmax(axis=1)[target, cause]
        source = np.where(kind == 2, 2 * n + cause, cause)
        columns = self.far_sources[
            source[..., None], self.timeline.rows - lags[target, kind, cause][..., None]
        ]
        price = 2 * np.log(n * self.timeline.horizon) + 4
        return Offer(unit(columns), np.stack([cause, cause], axis=-1), FAR, price)

    def measure(self, targets: np.ndarray) -> Measures:
        dictionary, n = self.dictionary, self.dictionary.n_variables
        room = int(np.clip(dictionary.n_rows // 8, 2, 18))
        pursuit = Pursuit(dictionary, targets, self.response[targets], self.own[targets], room)
        linear_noise = pursuit.noise
        is_own = np.repeat(np.arange(n), WIDTH) == targets[:, None]
        is_plain = np.tile(np.arange(WIDTH) < 3, n)
        own_prices = np.where(is_plain, 4.0, 9.0)

        active = np.arange(len(targets))
        only_own = np.where(is_own, own_prices, np.inf)
        for _ in range(room // 3 + 1):
            if (
                len(active := pursuit.accept_best(active, [pursuit.best_column(active, only_own, COLUMN)]))
                == 0
            ):
                break
        innovations, own_noise, own_terms = pursuit.residual.copy(), pursuit.noise, pursuit.sizes.copy()
        pairwise = pursuit.test(pursuit.response[:, None])
        far_scores, far_lags = self.scan(pursuit)

        prices = np.where(
            is_own, own_prices + 2, np.where(is_plain, 2 * np.log(3 * n) + 1, 2 * np.log(WIDTH * n) + 2)
        )
        products = ProductSearch(pursuit, self.factors, self.factors[targets, 0])
        has_far = far_scores.max() ** 2 > 10 or far_scores.min() ** 2 > 10
        far = self.far_offer(far_scores, far_lags) if has_far else None
        active = np.arange(len(targets))
        while len(active):
            offers = [pursuit.best_column(active, prices, COLUMN), products.offer(active)]
            if far:
                offers.append(Offer(far.columns[active], far.owners[active], FAR, far.price))
            active = pursuit.accept_best(active, offers)

        # The second response has its wild residuals pulled in, so that no single row can carry a test.
        residual = pursuit.residual
        bound = 2 * np.abs(residual).mean(axis=1, keepdims=True)
        calmed = pursuit.response - residual + residual.clip(-bound, bound)
        given = pursuit.test(
            np.stack([pursuit.response, calmed - calmed.mean(axis=1, keepdims=True)], axis=1)
        )
        far_given = np.abs(self.scan(pursuit)[0])
        target, term = np.nonzero(pursuit.tags == FAR)
        far_chosen = np.zeros((len(targets), n))
        far_chosen[target, pursuit.owners[target, term, 0]] = np.abs(pursuit.term_scores()[target, term])

        single, signs = given.single[..., 0, :], given.stepwise[..., 0, :]
        far_kind = np.abs(far_scores).argmax(axis=1)[:, None]
        return {
            "single": single,
            "given": spans(given, 0, BRIEF + DETAIL),
            "turns": signs[..., 1:3] * signs[..., :2] * spans(given, 0, BRIEF[1:3]),
            "chosen": np.sqrt(given.chosen),
            "calmed": np.concatenate([spans(given, 1, BRIEF), peaks(given.single[..., 1, :])], axis=-1),
            "pairwise": np.concatenate(
                [spans(pairwise, 0, BRIEF), peaks(pairwise.single[..., 0, :])], axis=-1
            ),
            "products": np.stack(products.strongest(), axis=-1),
            "product_lag": 1 + products.first_kind.clip(0),
            "far": np.dstack([np.abs(far_scores).mT, far_given.mT, far_chosen]),
            "far_kind": far_kind[:, 0],
            "far_score": np.take_along_axis(far_scores, far_kind, axis=1)[:, 0],
            "far_lag": np.take_along_axis(far_lags, far_kind, axis=1)[:, 0],
            "innovations": innovations,
            "residuals": residual,
            "noise": np.column_stack([linear_noise, own_noise, pursuit.noise]) * dictionary.n_rows,
            "terms": np.column_stack([own_terms - self.own.shape[1], pursuit.sizes - own_terms]),
        }


def peaks(single: np.ndarray) -> np.ndarray:
    """The strongest linear column and the strongest nonlinear one."""
    return np.maximum.reduceat(np.abs(single), [0, NEAR], axis=-1)
