"""Causal direction as classification: the hooks that train a pair classifier and apply it to a series."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from causaltoolkit import DataError, Evidence, Model, Options, TimeSeries, hookimpl
from causaltoolkit.learning.model_file import shipped_model
from causaltoolkit.parallel import spread
from causaltoolkit.ranges import Choice, Whole
from causaltoolkit_methods._embedding.mmd import TooFewRows, untested_notes
from causaltoolkit_methods._pair_classifier import fit
from causaltoolkit_methods._pair_classifier.calibration import strengths, tail_areas
from causaltoolkit_methods._pair_classifier.forest import Forest
from causaltoolkit_methods._pair_classifier.vectors import Group, PairFeatures, both_orders, directions

OPTIONS = {"decision": "tail_area"}
RANGES = {"decision": Choice("tail_area", "most_probable")}
SAMPLES = Whole(40, 1_000_000)  # the range of the number of simulations
SCREENED_FROM = 20  # variables; with fewer, judging every pair takes about a second
SCREENED_SCORE = 1e-3  # a pair that the screen rules out scores below this, in the screen's order


@dataclass(frozen=True)
class PairClassifier:
    """The hooks `train` and `find_evidence` of the method `name`, whose model lies beside `plugin_file`.

    `features` picks the kind of features, given the training options or a model's recipe. `count` names the
    training option that holds the number of simulations.
    """

    name: str
    plugin_file: str
    features: Callable[[Mapping[str, Any]], type[PairFeatures]]
    count: str

    @hookimpl
    def train(self, examples: Sequence[tuple[TimeSeries, np.ndarray]] | None, options: Options) -> Model:
        return fit.train(self.name, self.features(options.extra), examples, options, self.count)

    @hookimpl
    def find_evidence(self, series: TimeSeries, options: Options, pairs: np.ndarray) -> Evidence:
        """Each link's probability, and its tail area for the core to judge by ``alpha``."""
        model = options.model or shipped_model(self.plugin_file)
        kind = self.features(model.recipe)
        try:
            forest, positions = Forest.from_arrays(model.arrays), kind.positions(model.features)
            frequencies = model.arrays["waves"]
        except (KeyError, ValueError) as error:
            raise DataError(
                f"The model for {self.name} is damaged, or of a later version ({error}). Train it again."
            ) from None
        features = kind(series, options, frequencies)
        most_probable = options.extra["decision"] == "most_probable"
        # Only a correction for many tests makes the threshold so strict that the screen can foresee it.
        is_strict = series.n_variables >= SCREENED_FROM and options.correction != "none" and not most_probable
        rough = features.screen() if is_strict else np.zeros(pairs.shape)
        ruled_out = np.minimum(rough, rough.T) > options.level
        groups = features.groups(pairs & ~ruled_out)
        answers = list(spread(_classify, (features, forest, positions), groups, options, self.name))

        # Sums for each [cause, effect]: the groups that answered, their probabilities and their rows.
        counts, scores, lengths = np.zeros((3, *pairs.shape))
        for answer in answers:
            if not isinstance(answer, TooFewRows):
                for (x, y), probabilities, n_rows in answer:
                    counts[[x, y], [y, x]] += 1
                    scores[[x, y], [y, x]] += probabilities
                    lengths[[x, y], [y, x]] += n_rows
        scores, lengths = scores / counts.clip(1), lengths / counts.clip(1)
        scores[ruled_out] = SCREENED_SCORE * (1 - rough[ruled_out])
        tested = (counts > 0) | ruled_out
        notes = [*untested_notes(series, pairs, tested, answers), *kind.notes]
        if most_probable:
            links = (scores >= scores.T) & (scores > 1 - (scores + scores.T))
            return Evidence(links=links, scores=scores, is_classifier=True, tested=tested, notes=notes)
        # The labels exclude one another: the less likely direction stands only if the other is not asked for.
        judged = tested & ~ruled_out & ((scores >= scores.T) | ~pairs.T)
        p_values = np.ones(pairs.shape)
        p_values[judged] = tail_areas(model.arrays, strengths(scores, scores.T)[judged], lengths[judged])
        return Evidence(p_values=p_values, scores=scores, is_classifier=True, tested=tested, notes=notes)


def _classify(shared: tuple[PairFeatures, Forest, list[int]], group: Group) -> list[tuple] | TooFewRows:
    """Each pair of the group, with the probabilities of its two directions and its number of rows."""
    features, forest, positions = shared
    try:
        pairs, vectors = both_orders(features.halves(group))
    except TooFewRows as refusal:
        return refusal
    return list(zip(pairs, directions(forest, vectors[..., positions]), vectors[:, 0, -1], strict=True))
