"""The randomized causation coefficient of Lopez-Paz et al. (2015), trained on SIGC's pairs.

It reads the scatter plot of x and y, and ignores the order of the rows.

References
----------
Lopez-Paz, D., Muandet, K., Schölkopf, B. & Tolstikhin, I. (2015). Towards a learning theory of cause-effect
inference. ICML, 1452-1461.

Examples
--------
>>> import causaltoolkit as toolkit
>>> toolkit.run("rcc", toolkit.example("river_runoff"), decision="most_probable").scores.shape
(2, 2)
"""

import numpy as np

from causaltoolkit import MethodInfo, hookimpl
from causaltoolkit.data.scale import standardize
from causaltoolkit.numerics.kernels import draw_frequencies
from causaltoolkit.text import Note
from causaltoolkit_methods._embedding.mmd import MIN_WINDOWS, TooFewRows
from causaltoolkit_methods._pair_classifier.classify import OPTIONS, RANGES, SAMPLES, PairClassifier
from causaltoolkit_methods._pair_classifier.vectors import ROWS, Group, Halves, PairFeatures, fourier_names

GAMMAS = (0.15, 1.5, 15.0)
FEATURES_PER_SCALE = 17
WARNING = Note(
    "rcc ignores the order of the rows, and on time series it is little better than chance. "
    "It is here for comparison: do not rely on its answer.",
    "ignores time",
)


class ScatterFeatures(PairFeatures):
    """For each direction, mean random features of the cause and of (cause, effect), at three scales."""

    names = (*fourier_names(2 * len(GAMMAS) * FEATURES_PER_SCALE), ROWS)
    notes = (WARNING,)

    @classmethod
    def draw_frequencies(cls, rng: np.random.Generator) -> np.ndarray:
        gammas = np.repeat(GAMMAS, FEATURES_PER_SCALE)
        marginal, joint = (draw_frequencies(2, gammas, rng) for _ in range(2))
        marginal[1] = 0
        return np.hstack([marginal, joint])

    def halves(self, group: Group) -> Halves:
        x, y = group
        points = self.series.values[:, [x, y]]
        points = points[~np.isnan(points).any(axis=1)]
        if len(points) < MIN_WINDOWS:
            names = f"{self.series.names[x]!r} and {self.series.names[y]!r}"
            raise TooFewRows(
                f"{names} share only {len(points)} rows. Leave out the columns with the most gaps."
            )
        points = standardize(points)
        return {(x, y): self.plain_half(points), (y, x): self.plain_half(points[:, ::-1])}


@hookimpl
def describe() -> MethodInfo:
    return MethodInfo(
        name="rcc",
        summary="The paper's baseline: a forest reads the scatter plot. Ignores time order; near chance.",
        options=OPTIONS,
        training_options={"pairs": 20_000},
        ranges={**RANGES, "pairs": SAMPLES},
        max_variables=300,
        manages_gaps=True,
        uses_time_order=False,
    )


_classifier = PairClassifier("rcc", __file__, lambda recipe: ScatterFeatures, "pairs")
find_evidence, train = _classifier.find_evidence, _classifier.train
