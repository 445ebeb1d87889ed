"""Interaction terms: a search for products of two variables, which no test of one cause at a time can see."""

import numpy as np

from causaltoolkit_methods.auto.evidence.dictionary import PRODUCT, Candidates, Selection, unit

PARTNERS = 12


class ProductSearch:
    """Tries every factor against a few promising partners for each target.

    `factors` is (variables, kinds, rows), with variance 1. `own` is each target's last value.
    """

    def __init__(self, selection: Selection, factors: np.ndarray, own: np.ndarray) -> None:
        n, self.kinds, n_rows = factors.shape
        self.selection, self.factors = selection, factors.reshape(-1, n_rows)
        self.variable = np.repeat(np.arange(n), self.kinds)
        is_own = self.variable == selection.effects[:, None]
        # A factor of a product shows in the size of the residual even where it has no effect of its own.
        squares, residual = self.factors**2, unit(selection.resid)
        promise = (unit(np.abs(residual)) @ squares.T) ** 2 / 2 + (residual @ self.factors.T) ** 2
        count = min(PARTNERS, len(self.factors) - self.kinds)
        chosen = np.argsort(np.where(is_own, np.inf, -promise), axis=1)[:, :count]
        self.partners = np.concatenate([own[:, None], self.factors[chosen]], axis=1)
        self.partner_variable = np.column_stack([selection.effects, self.variable[chosen]])

        sums = self._against(self.partners, self.factors)
        spread = self._against(self.partners**2, squares) - sums**2 / n_rows
        allowed = (self.partner_variable[..., None] != self.variable) & ~is_own[:, None] & (spread > 1e-6)
        self.weights = allowed / np.sqrt(spread.clip(1e-6))
        self.penalty = 2 * np.log(self.weights[0].size) + 2
        self._partner_kind = np.column_stack([np.zeros_like(selection.effects), chosen % self.kinds])
        self.first_kind = np.full((len(own), n), -1)  # of each variable's factor in the first product offered

    @staticmethod
    def _against(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return (left.reshape(-1, left.shape[-1]) @ right.T).reshape(*left.shape[:2], -1)

    def _scores(self, active: np.ndarray) -> np.ndarray:
        residual = self.selection.resid[active] / np.sqrt(self.selection.scale[active, None])
        weighted = self.partners[active] * residual[:, None]
        return np.abs(self._against(weighted, self.factors)) * self.weights[active]

    def candidates(self, active: np.ndarray) -> Candidates:
        best = self._scores(active).reshape(len(active), -1).argmax(axis=1)
        partner, factor = np.divmod(best, len(self.factors))
        column = unit(self.partners[active, partner] * self.factors[factor])
        owners = np.column_stack([self.partner_variable[active, partner], self.variable[factor]])
        kinds = np.column_stack([self._partner_kind[active, partner], factor % self.kinds])
        known = self.first_kind[active[:, None], owners]
        self.first_kind[active[:, None], owners] = np.where(known < 0, kinds, known)
        return Candidates(column[:, None], owners[:, None], PRODUCT, self.penalty)

    def strongest(self) -> tuple[np.ndarray, np.ndarray]:
        """Each cause's best z-score in a product with the target, and with a third variable."""
        selection, everyone = self.selection, np.arange(len(self.selection.effects))
        scores = self._scores(everyone)
        by_cause = scores.reshape(*scores.shape[:2], -1, self.kinds).max(axis=-1)
        with_target, with_other = by_cause[:, 0], by_cause[:, 1:].max(axis=1)
        as_partner = scores[:, 1:].max(axis=2)
        np.maximum.at(with_other, (everyone[:, None], self.partner_variable[:, 1:]), as_partner)
        # A chosen product has left no trace in the residual.
        target, term = np.nonzero(selection.tags == PRODUCT)
        if len(target):
            chosen = np.abs(selection.term_scores()[target, term])
            partner, factor = selection.owners[target, term].T
            is_own = partner == selection.effects[target]
            np.maximum.at(with_target, (target, factor), chosen * is_own)
            np.maximum.at(with_other, (target, factor), chosen * ~is_own)
            np.maximum.at(with_other, (target, partner), chosen * ~is_own)
        return with_target, with_other
