"""From a trained pair classifier and a series to the evidence."""

from dataclasses import dataclass

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import DataError
from causaltoolkit.evidence import Evidence
from causaltoolkit.learning.model_file import Model
from causaltoolkit.options import Options
from causaltoolkit.parallel import spread
from causaltoolkit_methods._embedding.mmd import TooFewRows, untested_notes
from causaltoolkit_methods._pair_classifier.calibration import tail_areas
from causaltoolkit_methods._pair_classifier.features import (
    BACKWARD,
    FORWARD,
    MIRRORED,
    Group,
    PairFeatures,
    both_orders,
)
from causaltoolkit_methods._pair_classifier.forest import Forest

DECISIONS = ("tail_area", "most_probable")
SCREENED_FROM = 20  # variables; with fewer, judging every pair takes about a second
SCREENED_SCORE = 1e-3  # a pair that the screen rules out scores below this, in the screen's order


@dataclass(frozen=True, eq=False)
class Classifier:
    """A forest, and the `positions` of the features that it reads."""

    forest: Forest
    positions: list[int]

    def probabilities(self, vectors: np.ndarray) -> np.ndarray:
        """(pairs, labels) from `both_orders`. The mean over the orders makes a swap mirror it exactly."""
        rows = vectors.reshape(-1, vectors.shape[-1])[:, self.positions]
        both = self.forest.probabilities(rows).reshape(len(vectors), 2, -1)
        return (both[:, 0] + both[:, 1, MIRRORED]) / 2


def strengths(forward: np.ndarray, backward: np.ndarray) -> np.ndarray:
    """What the threshold applies to. The likelier direction gets the probability of any link at all.

    Otherwise feedback, which splits the probability in two, would hide both of its links.
    """
    return np.where(forward >= backward, forward + backward, forward)


def classify(
    kind: type[PairFeatures], model: Model, series: TimeSeries, options: Options, pairs: np.ndarray
) -> Evidence:
    """Each link's probability, and its tail area for the core to judge by ``alpha``."""
    try:
        classifier = Classifier(Forest.from_arrays(model.arrays), kind.positions(model.features))
        features = kind(series, options, model.arrays["waves"])
    except (KeyError, ValueError) as error:
        raise DataError(
            f"The model for {model.method} is damaged, or of a later version ({error}). Train it again."
        ) from None
    is_most_probable = options.extra["decision"] == "most_probable"
    # Sums for each [cause, effect]: the groups that answered, their probabilities and their rows.
    counts, scores, lengths = np.zeros((3, *pairs.shape))
    ruled_out, refusals = np.zeros_like(pairs), []
    # Only a correction for many tests makes the threshold so strict that the screen can foresee it.
    is_strict = series.n_variables >= SCREENED_FROM and options.correction != "none" and not is_most_probable
    if is_strict and (rough := features.screen()) is not None:
        ruled_out = np.minimum(rough, rough.T) > options.level
        scores[ruled_out] = SCREENED_SCORE * (1 - rough[ruled_out])
    groups = features.groups(pairs & ~ruled_out)
    for answer in spread(_judge, (features, classifier), groups, options, model.method):
        if isinstance(answer, TooFewRows):
            refusals.append(answer)
            continue
        for (x, y), probabilities, n_rows in answer:
            if not ruled_out[x, y]:
                both_ways = [x, y], [y, x]
                counts[both_ways] += 1
                scores[both_ways] += probabilities[[FORWARD, BACKWARD]]
                lengths[both_ways] += n_rows
    scores, lengths = (total / np.maximum(counts, 1) for total in (scores, lengths))
    tested = (counts > 0) | ruled_out
    notes = untested_notes(series, pairs, tested, refusals)

    if is_most_probable:
        links = (scores >= scores.T) & (scores > 1 - (scores + scores.T))
        return Evidence(links=links, scores=scores, is_classifier=True, tested=tested, notes=notes)
    p_values, strength = np.ones(pairs.shape), strengths(scores, scores.T)
    # The labels exclude one another, so the less likely direction stands only if the other is not asked for.
    judged = (counts > 0) & ((scores >= scores.T) | ~pairs.T)
    p_values[judged] = tail_areas(model.arrays, strength[judged], lengths[judged])
    return Evidence(p_values=p_values, scores=scores, is_classifier=True, tested=tested, notes=notes)


def _judge(
    shared: tuple[PairFeatures, Classifier], group: Group
) -> list[tuple[tuple[int, int], np.ndarray, float]] | TooFewRows:
    features, classifier = shared
    try:
        pairs, vectors = both_orders(features.halves(group))
    except TooFewRows as refusal:
        return refusal
    return list(zip(pairs, classifier.probabilities(vectors), vectors[:, 0, -1], strict=True))
