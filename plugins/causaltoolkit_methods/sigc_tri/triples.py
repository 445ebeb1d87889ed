"""Conditioning on one third variable at a time: the triples that `sigc_tri` looks at, and their features."""

from functools import cached_property, partial
from itertools import combinations

import numpy as np

from causaltoolkit.numerics.least_squares import NEGLIGIBLE
from causaltoolkit.numerics.screening import strongest_drivers
from causaltoolkit_methods._embedding.mmd import TooFewRows
from causaltoolkit_methods._pair_classifier.context import sequence_summary
from causaltoolkit_methods._pair_classifier.mmd_features import CONTEXT, CONTRASTS, EVIDENCE, MMDFeatures
from causaltoolkit_methods._pair_classifier.vectors import ROWS, Group, Halves, fourier_names

EVERY_THIRD_UP_TO = 15  # variables; the number of triples grows with the cube
SCREENED_THIRDS = 2  # for each variable of a pair
# A third variable whose gaps would cost a pair more than this share of its rows is passed over.
MOST_ROWS_LOST = 0.5
GIVEN, KEPT = " given the third", ", the share that the third leaves"


class TripleFeatures(MMDFeatures):
    """For each direction, the features of `sigc` with 25 Fourier ones, and the evidence given the third."""

    mixture = "triples"
    per_sequence = MMDFeatures.per_sequence // 2
    names = (
        *fourier_names(per_sequence),
        *CONTEXT,
        *CONTRASTS,
        *fourier_names(per_sequence, GIVEN),
        *(name + GIVEN for name in EVIDENCE),
        *(name + KEPT for name in EVIDENCE),
        ROWS,
    )

    def groups(self, pairs: np.ndarray) -> list[Group]:
        groups: set[Group] = set()
        for pair in super().groups(pairs):
            groups.update([tuple(sorted((*pair, third))) for third in self.thirds(pair)] or [pair])
        return sorted(groups)

    def halves(self, group: Group) -> Halves:
        """A pair with no third variable is conditioned on nothing, so its two sequences are the same."""
        sequences, frame = self.conditionals.sequences(group), self.conditionals.frame(group)
        halves: Halves = {}
        for pair in combinations(group, 2):
            third = [column for column in group if column not in pair]
            if {*third} <= {*self.thirds(pair)}:
                alone = self.conditionals.keep(("features", pair), partial(super().halves, pair))
                for link, half in alone.items():
                    terms, before = sequences[link], half[self.per_sequence :][: len(EVIDENCE)]
                    after = np.array(sequence_summary(terms) + self.context.regression(*link, frame, third))
                    kept = after / (np.abs(before) + np.abs(after) + NEGLIGIBLE)
                    halves[link] = np.concatenate([half[:-1], self.embed(terms), after, kept, [len(terms)]])
        return halves

    def thirds(self, pair: Group) -> list[int]:
        """The third variables over which this pair's probabilities are averaged."""
        if not self.options.conditional:
            return []
        if self.series.n_variables <= EVERY_THIRD_UP_TO:
            candidates = set(range(self.series.n_variables))
        else:
            drivers = ([third for third in self._drivers[one] if third not in pair] for one in pair)
            candidates = {third for strongest in drivers for third in strongest[:SCREENED_THIRDS]}
        enough = (1 - MOST_ROWS_LOST) * self._n_rows(pair)
        return [third for third in sorted(candidates - {*pair}) if self._n_rows((*pair, third)) > enough]

    def _n_rows(self, columns: Group) -> int:
        try:
            return len(self.conditionals.frame(columns).rows)
        except TooFewRows:
            return 0

    @cached_property
    def _drivers(self) -> list[list[int]]:
        return strongest_drivers(self.series, self.options.lag or 3, SCREENED_THIRDS + 1)
