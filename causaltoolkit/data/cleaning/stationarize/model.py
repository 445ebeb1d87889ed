"""One regression for each column, with autoregressive errors, whose terms enter by forward selection."""

import math
from collections.abc import Callable, Collection, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from causaltoolkit.data.cleaning.stationarize.autoregression import Autoregression
from causaltoolkit.data.cleaning.stationarize.columns import Columns
from causaltoolkit.data.cleaning.stationarize.families import Families
from causaltoolkit.data.cleaning.stationarize.smoothing import coefficients
from causaltoolkit.data.cleaning.stationarize.terms import MARGIN, Candidate, Parts, Term

MOST_ROUNDS = 7


class Offer(NamedTuple):
    score: float
    name: str
    terms: Callable[[], list[Term]]


class ColumnModels:
    """The terms of each of the `data`'s columns.

    Attributes
    ----------
    parts, resid
        For each column, its terms with their fitted values, and what they leave.
    fit
        The autoregression of `resid`.
    families
        They know the scores of the candidates that were not taken too.
    """

    def __init__(self, data: Columns) -> None:
        self.data, self.resid, self.fit = data, data.values.copy(), data.baseline
        self.parts: list[Parts] = [{} for _ in data.names]
        self.families, self._significant = Families(data, self.parts), {"walk"}
        self._taken: list[set[str]] = [set() for _ in data.names]
        fit = self.fit.where(data.may_change & self.fit.is_noisy)
        for _ in range(MOST_ROUNDS):
            offers = self._offers(fit) if len(fit.columns) else {}
            for column, offer in offers.items():
                self._taken[column].add(offer.name)
                self._backfit(column, offer.terms())
            active = np.array(
                [column for column in sorted(offers) if offers[column].name != "walk"], dtype=int
            )
            if len(active) == 0:
                break
            fit = Autoregression(self.resid[active], data.order, active)
            fit = fit.where(fit.is_noisy)  # what a perfect term leaves is rounding error
        if any(self.parts):
            self.fit = Autoregression(self.resid, data.order)

    def took(self, name: str) -> np.ndarray:
        """Which columns took the candidate of this name, such as ``"walk"`` or ``"response"``."""
        return np.array([name in names for names in self._taken])

    def _offers(self, fit: Autoregression) -> dict[int, Offer]:
        """Each column's next terms. A curve can follow any season of a few cycles, so seasons go first."""
        seasonal, is_driven = self._best(self.families.seasons(fit)), self.took("response")
        # A response must beat both, so beside an input the levels are tried in any case.
        is_open = ~np.isin(fit.columns, list(seasonal)) | self.data.is_input.any()
        levels = self._best(self.families.levels(fit.where(is_open), is_driven)) if is_open.any() else {}
        offers = levels | seasonal
        is_rival = np.isin(fit.columns, list(offers)) & (self.data.is_process & ~is_driven)[fit.columns]
        for column, offer in self._best(self.families.responses(fit, is_rival)).items():
            if all(offer.score > rivals[column].score for rivals in (seasonal, levels) if column in rivals):
                offers[column] = offer
        return offers

    def _best(self, candidates: Iterable[Candidate]) -> dict[int, Offer]:
        """One column must show a candidate beyond doubt; then any positive score will do for the others."""
        offers = []
        for candidate in candidates:
            needed = 2 * math.log(candidate.n_tried * len(self.resid)) + MARGIN
            for place in np.flatnonzero(candidate.scores > 0).tolist():
                column, score = int(candidate.columns[place]), candidate.scores[place]
                if candidate.name not in self._taken[column]:
                    offers.append((column, Offer(score, candidate.name, partial(candidate.terms, place))))
                    self._significant |= {candidate.name} if score > needed else set()
        offers.sort(key=lambda pair: pair[1].score)  # so that each column's best comes last
        return {column: offer for column, offer in offers if offer.name in self._significant}

    def _backfit(self, column: int, terms: list[Term]) -> None:
        """Add the `terms`, and fit all again: each smoother in turn, and the regressors together."""
        values, parts = self.data.values[column], self.parts[column]
        parts |= {term: np.zeros(len(values)) for term in terms}
        bases = {term: term.shape for term in parts if isinstance(term.shape, np.ndarray)}

        def partial_resid(own: Collection[Term]) -> np.ndarray:
            return values - np.sum([part for term, part in parts.items() if term not in own], axis=0)

        for _ in range(1 if len(parts) == len(terms) else 2):
            for term in reversed(parts):
                if callable(term.shape):
                    parts[term] = term.shape(partial_resid([term]))
            if bases:
                design = np.vstack([*bases.values(), np.ones(len(values))])
                weights = coefficients(partial_resid(bases), design)
                for term, basis in bases.items():
                    parts[term], weights = weights[: len(basis)] @ basis, weights[len(basis) :]
        self.resid[column] = partial_resid([])
