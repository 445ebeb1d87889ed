"""Trains a pair classifier: features of labelled pairs, then the forest, then the threshold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from causaltoolkit.data.cleaning.prepare import prepare
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import DataError
from causaltoolkit.learning.model_file import Model
from causaltoolkit.learning.simulators.system import System
from causaltoolkit.options import Options
from causaltoolkit.parallel import spread
from causaltoolkit_methods._embedding.mmd import TooFewRows
from causaltoolkit_methods._pair_classifier.calibration import calibrate, strengths
from causaltoolkit_methods._pair_classifier.forest import FOLDS, Forest, grow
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

SAMPLES_PER_TASK = 20
SAMPLES_PER_NULL_TRIPLE = 50  # at each length
MOST_SAMPLES_WITH_EXAMPLES = 4000  # they then only set the threshold
# Each purpose has a random stream of its own, apart from any that a benchmark draws from a plain seed.
FREQUENCIES, TRAINING, THRESHOLD = 7001, 7002, 7003


@dataclass(frozen=True, eq=False)
class _Job:
    kind: type[PairFeatures]
    frequencies: np.ndarray
    options: Options


def train(
    method: str, kind: type[PairFeatures], examples: Sequence[Example] | None, options: Options, count: str
) -> Model:
    """Fit to the `examples` or, without any, to as many simulations as the option named `count` says."""
    n_samples = options.extra[count]
    frequencies = kind.draw_frequencies(np.random.default_rng([options.seed, FREQUENCIES]))
    job = _Job(kind, frequencies, replace(options, n_jobs=1, progress=False))
    if examples is None:
        batches = spread(_simulated_pairs, job, _in_tasks(n_samples), options, f"{method}: simulating")
        samples = [sample for batch in batches for sample in batch]
    else:
        samples = list(spread(_labelled_pairs, job, examples, options, f"{method}: reading the examples"))
        n_samples = min(n_samples, MOST_SAMPLES_WITH_EXAMPLES)
    forest, scores = grow(*_table(samples), options)
    names = kind.vector_names()
    threshold = _threshold(job, forest, n_samples, options)
    recipe = {
        **options.extra,
        count: n_samples if examples is None else None,
        "examples": None if examples is None else len(examples),
        "labelled_pairs": sum(map(len, samples)),
        "seed": int(options.seed),
        "stationarize": bool(options.stationarize),
    }
    return Model(method, {"waves": frequencies, **forest._asdict(), **threshold}, recipe | scores, names)


def _in_tasks(count: int) -> list[range]:
    return [range(count)[start : start + SAMPLES_PER_TASK] for start in range(0, count, SAMPLES_PER_TASK)]


def _labelled_pairs(job: _Job, example: Example) -> list[LabelledPair]:
    """A pair with links both ways teaches both labels."""
    series, links = example
    features = job.kind(series, job.options, job.frequencies)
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


def _prepared_pairs(job: _Job, system: System) -> list[LabelledPair]:
    """Simulations take the path of the user's data. The rare one that would be cut or refused is dropped."""
    try:
        series = prepare(system.series, make_stationary=job.options.stationarize)
    except DataError:
        return []
    return _labelled_pairs(job, (series, system.links)) if series.names == system.series.names else []


def _simulated_pairs(job: _Job, numbers: range) -> list[list[LabelledPair]]:
    streams = (np.random.default_rng([job.options.seed, TRAINING, number]) for number in numbers)
    return [_prepared_pairs(job, system) for system in map(job.kind.simulate, numbers, streams)]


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


def _threshold(job: _Job, forest: Forest, n_samples: int, options: Options) -> dict[str, np.ndarray]:
    lengths, n_triples = job.kind.null_lengths, 10 + n_samples // SAMPLES_PER_NULL_TRIPLE
    tasks = [(length, numbers) for length in lengths for numbers in _in_tasks(n_triples)]
    answers = spread(_null_strengths, (job, forest), tasks, options, "setting the threshold")
    found: dict[int, list[float]] = {length: [] for length in lengths}
    for (length, _), answer in zip(tasks, answers, strict=True):
        found[length] += answer
    return calibrate(lengths, [np.array(found[length]) for length in lengths])


def _null_strengths(shared: tuple[_Job, Forest], task: tuple[int, range]) -> list[float]:
    """What the forest makes of unlinked triples."""
    from causaltoolkit.learning.simulators.curriculum import unlinked

    (job, forest), (length, numbers) = shared, task
    streams = (np.random.default_rng([job.options.seed, THRESHOLD, length, number]) for number in numbers)
    vectors = [both for rng in streams for both, _ in _prepared_pairs(job, unlinked(length, 3, rng))]
    if not vectors:
        return []
    probabilities = directions(forest, np.array(vectors))
    return strengths(probabilities, probabilities[:, ::-1]).ravel().tolist()
