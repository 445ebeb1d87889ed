"""The paper's feature vector, the kernel mean embedding of an MMD sequence, with its `context`."""

import numpy as np

from causaltoolkit import Options, TimeSeries
from causaltoolkit.numerics.kernels import draw_frequencies, mean_embedding
from causaltoolkit_methods._embedding.mmd import Conditionals
from causaltoolkit_methods._embedding.score_test import screen
from causaltoolkit_methods._pair_classifier import context
from causaltoolkit_methods._pair_classifier.vectors import ROWS, Group, Halves, PairFeatures, fourier_names

N_FEATURES = 100  # the paper's m
GAMMAS = (0.003, 3.0)  # the range of k_D's bandwidths; the MMDs are in units of the prediction error
LONG = 1000  # rows; few training series are longer
EVIDENCE = (*context.SEQUENCE, *context.REGRESSION)
# A tree cannot subtract, so each of these also comes less its value for the other direction.
CONTRASTED = (*EVIDENCE, *context.COINCIDENCE[:1], *context.CHARACTER[:3])
CONTEXT = (*EVIDENCE, *context.COINCIDENCE, *context.CHARACTER)
CONTRASTS = tuple(f"{name}, less the reverse" for name in CONTRASTED)


class MMDFeatures(PairFeatures):
    """For each direction, 50 random Fourier features of its plug-in and held-out MMD², and their context."""

    per_sequence = N_FEATURES // 2
    names = (*fourier_names(per_sequence), *CONTEXT, *CONTRASTS, ROWS)
    _contrasted = [CONTEXT.index(name) for name in CONTRASTED]

    def __init__(self, series: TimeSeries, options: Options, frequencies: np.ndarray) -> None:
        super().__init__(series, options, frequencies)
        self.conditionals = Conditionals(series, options)
        self.context = context.Context(self.conditionals)

    @classmethod
    def draw_frequencies(cls, rng: np.random.Generator) -> np.ndarray:
        return draw_frequencies(2, np.geomspace(*GAMMAS, cls.per_sequence), rng)

    def screen(self) -> np.ndarray:
        rough = screen(self.conditionals)
        for copy in self.conditionals.long_delays(np.ones(rough.shape, dtype=bool))[0]:
            rough[copy.cause, copy.effect] = 0
        return rough

    def halves(self, group: Group) -> Halves:
        sequences, frame = self.conditionals.sequences(group), self.conditionals.frame(group)
        contexts, halves = {}, {}
        for (x, y), terms in sequences.items():
            evidence = context.sequence_summary(terms) + self.context.regression(x, y, frame)
            background = self.context.coincidence(x, y, frame) + self.context.character(x, frame)
            contexts[x, y] = np.array(evidence + background)
        for (x, y), terms in sequences.items():
            contrasts = (contexts[x, y] - contexts[y, x])[self._contrasted]
            halves[x, y] = np.concatenate([self.embed(terms), contexts[x, y], contrasts, [len(terms)]])
        return halves

    def embed(self, terms: np.ndarray) -> np.ndarray:
        """The sequence's embedding, scaled so that no link looks the same at every length.

        Without a link the MMD² shrinks as 1/rows. Past the lengths of training the scale grows more slowly,
        which keeps strong links within the range where the forest can compare them.
        """
        return min(len(terms), np.sqrt(LONG * len(terms))) * mean_embedding(terms, self.frequencies)
