"""Supervised training of a pair classifier: labelled pairs' features, then the forest and its threshold."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import DataError
from causaltoolkit.learning.model_file import Model
from causaltoolkit.options import Options
from causaltoolkit.parallel import spread
from causaltoolkit_methods._embedding.mmd import TooFewRows
from causaltoolkit_methods._pair_classifier.calibration import calibrate, strengths
from causaltoolkit_methods._pair_classifier.forest import FOLDS, grow
from causaltoolkit_methods._pair_classifier.vectors import (
    BACKWARD,
    FORWARD,
    MIRRORED,
    UNLINKED,
    PairFeatures,
    both_orders,
    directions,
)

Example = tuple[TimeSeries, np.ndarray]
LabelledPair = tuple[np.ndarray, int]  # a pair's features in both orders, and its label

SAMPLES_PER_NULL_TRIPLE = 50  # at each length
MOST_SAMPLES_WITH_EXAMPLES = 4000  # they then only set the threshold
FREQUENCIES = 7001  # their random stream, apart from any that a benchmark draws from a plain seed


def train(
    method: str, kind: type[PairFeatures], examples: Sequence[Example] | None, options: Options, count: str
) -> Model:
    """Fit to the `examples` or, without any, to as many simulations as the option named `count` says."""
    from causaltoolkit.learning.simulators import scenarios  # slow to import, and only training needs them
    from causaltoolkit.learning.training_set import Sampler

    n_samples = options.extra[count]
    frequencies = kind.draw_frequencies(np.random.default_rng([options.seed, FREQUENCIES]))
    describe = partial(kind, options=replace(options, n_jobs=1, progress=False), frequencies=frequencies)
    sampler = Sampler("forest", lambda series, truth, _: _labelled(describe, (series, truth.links)), options)
    if examples is None:
        samples = sampler.sample(scenarios.FOR_FORESTS[kind.mixture], n_samples)
    else:
        samples = list(spread(_labelled, describe, examples, options, f"{method}: reading the examples"))
        n_samples = min(n_samples, MOST_SAMPLES_WITH_EXAMPLES)
    forest, scores = grow(*_table(samples), options)

    null_strengths, n_triples = [], 10 + n_samples // SAMPLES_PER_NULL_TRIPLE
    for length in kind.null_lengths:
        sampler = replace(sampler, purpose=f"threshold at {length} rows")
        triples = sampler.sample([scenarios.unlinked_triples(length)], n_triples)
        found = np.vstack([directions(forest, np.array([both for both, _ in one])) for one in triples if one])
        null_strengths.append(strengths(found, found[:, ::-1]).ravel())
    arrays = {"waves": frequencies, **forest._asdict(), **calibrate(kind.null_lengths, null_strengths)}
    recipe = {
        **options.extra,
        count: n_samples if examples is None else None,
        "examples": None if examples is None else len(examples),
        "labelled_pairs": sum(map(len, samples)),
        "seed": int(options.seed),
        "stationarize": bool(options.stationarize),
    }
    return Model(method, arrays, recipe | scores, kind.vector_names())


def _labelled(describe: Callable[[TimeSeries], PairFeatures], example: Example) -> list[LabelledPair]:
    """A pair with links both ways teaches both labels."""
    series, links = example
    features = describe(series)
    labelled = []
    for group in features.groups(~np.eye(len(links), dtype=bool)):
        try:
            pairs, vectors = both_orders(features.halves(group))
        except TooFewRows:
            continue
        for (x, y), both in zip(pairs, vectors.astype(np.float32), strict=True):
            labels = [label for label, link in ((FORWARD, links[x, y]), (BACKWARD, links[y, x])) if link]
            labelled += [(both, label) for label in labels or [UNLINKED]]
    return labelled


def _table(samples: Sequence[Sequence[LabelledPair]]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows of features, labels and groups for the forest, with each pair in both orders."""
    pairs = [pair for sample in samples for pair in sample]
    labels = np.array([label for _, label in pairs], dtype=int)
    n_unlinked = np.count_nonzero(labels == UNLINKED)
    if min(n_unlinked, len(labels) - n_unlinked) < FOLDS:
        raise DataError(
            f"Training needs at least {FOLDS} linked and {FOLDS} unlinked pairs with enough rows, and "
            f"hundreds to be of use. The examples have {len(labels) - n_unlinked} and {n_unlinked}."
        )
    sizes = [len(sample) for sample in samples if sample]
    groups = np.repeat(np.arange(len(sizes)), sizes) if len(sizes) >= FOLDS else np.arange(len(labels))
    rows = np.concatenate([both for both, _ in pairs])
    return rows, np.column_stack([labels, np.take(MIRRORED, labels)]).ravel(), groups.repeat(2)
