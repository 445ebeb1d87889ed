"""Which triples `sigc_tri` looks at, and their features."""

from functools import cached_property, partial
from itertools import combinations

import numpy as np

from causaltoolkit.numerics.screening import strongest_drivers
from causaltoolkit_methods._embedding.mmd import TooFewRows
from causaltoolkit_methods._pair_classifier import Group, Halves, MMDFeatures

EVERY_THIRD_UP_TO = 15  # variables; the number of triples grows with the cube
SCREENED_THIRDS = 2  # for each variable of a pair
# A third variable whose gaps would cost a pair more than this share of its rows is passed over.
MOST_ROWS_LOST = 0.5


class TripleFeatures(MMDFeatures):
    """For each direction, 25 features of the pair's MMD sequence and 25 of the one given the third."""

    per_sequence = MMDFeatures.per_sequence // 2

    @staticmethod
    def simulate(number: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        from causaltoolkit.learning.simulators.curriculum import triple

        return triple(number, rng)

    def groups(self, pairs: np.ndarray) -> list[Group]:
        groups: set[Group] = set()
        for pair in super().groups(pairs):
            groups.update([tuple(sorted((*pair, third))) for third in self.thirds(pair)] or [pair])
        return sorted(groups)

    def halves(self, group: Group) -> Halves:
        """A pair with no third variable is conditioned on nothing, so its two sequences are the same."""
        given_third = super().halves(group)
        if len(group) == 2:
            return {link: np.append(half[:-1], half) for link, half in given_third.items()}
        halves: Halves = {}
        for pair in combinations(group, 2):
            if {*group} - {*pair} <= {*self.thirds(pair)}:
                alone = self.conditionals.keep(("features", pair), partial(super().halves, pair))
                halves |= {link: np.append(half[:-1], given_third[link]) for link, half in alone.items()}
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
