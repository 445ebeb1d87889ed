"""From a trained pair classifier and a series to the evidence."""

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import DataError
from causaltoolkit.evidence import Evidence
from causaltoolkit.learning.model_file import Model
from causaltoolkit.options import Options
from causaltoolkit.parallel import spread
from causaltoolkit_methods._embedding.mmd import TooFewRows, untested_notes
from causaltoolkit_methods._pair_classifier.calibration import tail_area
from causaltoolkit_methods._pair_classifier.features import (
    BACKWARD,
    FORWARD,
    UNLINKED,
    Group,
    PairFeatures,
    both_orders,
)
from causaltoolkit_methods._pair_classifier.forest import Forest


def label_probabilities(forest: Forest, vectors: np.ndarray) -> np.ndarray:
    """(pairs, labels) from `both_orders`. The mean over the orders makes a swap mirror the answer exactly."""
    both = forest.probabilities(vectors.reshape(-1, vectors.shape[-1])).reshape(len(vectors), 2, -1)
    return (both[:, 0] + both[:, 1, [BACKWARD, FORWARD, UNLINKED]]) / 2


def strengths(forward: np.ndarray, backward: np.ndarray) -> np.ndarray:
    """What the threshold applies to. The likelier direction gets the probability of any link at all.

    Otherwise feedback, which splits the probability in two, would hide both of its links.
    """
    return np.where(forward >= backward, forward + backward, forward)


def classify(
    kind: type[PairFeatures],
    model: Model,
    series: TimeSeries,
    options: Options,
    pairs: np.ndarray,
    *,
    most_probable: bool,
) -> Evidence:
    """Each link's probability, and its tail area for the core to judge by ``alpha``.

    With `most_probable`, two variables and no ``alpha``, the paper's rule decides instead.
    """
    try:
        forest, waves = Forest.from_arrays(model.arrays), model.arrays["waves"]
    except (KeyError, ValueError) as error:
        raise DataError(f"The model for {model.method} is damaged ({error}). Train it again.") from None
    features = kind(series, options, waves)
    # Sums for each [cause, effect]: the groups that answered, their probabilities and their rows.
    counts, scores, lengths = np.zeros((3, *pairs.shape))
    groups, refusals = features.groups(pairs), []
    for answer in spread(_judge, (features, forest), groups, options, model.method):
        if isinstance(answer, TooFewRows):
            refusals.append(answer)
            continue
        for (x, y), probabilities, n_rows in answer:
            both_ways = [x, y], [y, x]
            counts[both_ways] += 1
            scores[both_ways] += probabilities[[FORWARD, BACKWARD]]
            lengths[both_ways] += n_rows
    scores, lengths = (total / np.maximum(counts, 1) for total in (scores, lengths))
    notes = untested_notes(series, pairs, counts > 0, refusals)

    if most_probable and series.n_variables == 2 and options.alpha is None:
        links = (scores >= scores.T) & (scores > 1 - (scores + scores.T))
        return Evidence(links=links, scores=scores, is_classifier=True)
    p_values, strength = np.ones(pairs.shape), strengths(scores, scores.T)
    for cell in zip(*np.nonzero(counts), strict=True):
        p_values[cell] = tail_area(model.arrays, strength[cell], lengths[cell])
    return Evidence(p_values=p_values, scores=scores, is_classifier=True, notes=notes)


def _judge(
    shared: tuple[PairFeatures, Forest], group: Group
) -> list[tuple[tuple[int, int], np.ndarray, float]] | TooFewRows:
    features, forest = shared
    try:
        pairs, vectors = both_orders(features.halves(group))
    except TooFewRows as refusal:
        return refusal
    return list(zip(pairs, label_probabilities(forest, vectors), vectors[:, 0, -1], strict=True))
