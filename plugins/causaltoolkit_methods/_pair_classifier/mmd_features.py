"""The paper's feature vector: the kernel mean embedding of an MMD sequence."""

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.numerics.kernels import draw_waves, mean_embedding
from causaltoolkit.options import Options
from causaltoolkit_methods._embedding.mmd import Conditionals
from causaltoolkit_methods._pair_classifier.features import Group, Halves, PairFeatures

N_FEATURES = 100  # the paper's m
GAMMAS = (0.003, 3.0)  # the range of k_D's bandwidths; the MMDs are in units of the prediction error
LONG = 1000  # rows; few training series are longer


class MMDFeatures(PairFeatures):
    """For each direction, 50 random Fourier features of its plug-in and held-out MMD² over time."""

    per_sequence = N_FEATURES // 2

    def __init__(self, series: TimeSeries, options: Options, waves: np.ndarray) -> None:
        super().__init__(series, options, waves)
        self.conditionals = Conditionals(series, options)

    @classmethod
    def draw_waves(cls, rng: np.random.Generator) -> np.ndarray:
        return draw_waves(2, cls.per_sequence, np.geomspace(*GAMMAS, cls.per_sequence), rng)

    def halves(self, group: Group) -> Halves:
        return {link: self.embed(terms) for link, terms in self.conditionals.sequences(group).items()}

    def embed(self, terms: np.ndarray) -> np.ndarray:
        """The sequence's embedding, scaled so that no link looks the same at every length, then that length.

        Without a link the MMD² shrinks as 1/rows. Past the lengths of training the scale grows more slowly,
        which keeps strong links within the range where the forest can compare them.
        """
        n_rows = len(terms)
        return np.append(min(n_rows, np.sqrt(LONG * n_rows)) * mean_embedding(terms, self.waves), n_rows)
