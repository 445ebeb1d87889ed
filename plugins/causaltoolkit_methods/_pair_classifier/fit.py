"""Trains a pair classifier: features of labelled pairs, then the forest, then the threshold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from causaltoolkit.data.prepare import prepare
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import DataError, OptionError
from causaltoolkit.learning.model_file import Model
from causaltoolkit.options import Options
from causaltoolkit.parallel import spread
from causaltoolkit_methods._embedding.mmd import TooFewRows
from causaltoolkit_methods._pair_classifier.calibration import calibrate
from causaltoolkit_methods._pair_classifier.classify import label_probabilities, strengths
from causaltoolkit_methods._pair_classifier.features import (
    BACKWARD,
    FORWARD,
    UNLINKED,
    PairFeatures,
    both_orders,
)
from causaltoolkit_methods._pair_classifier.forest import FOLDS, Forest, grow

Example = tuple[TimeSeries, np.ndarray]
Lesson = tuple[np.ndarray, int]  # a pair's features in both orders, and its label

FEWEST_SAMPLES, MOST_SAMPLES = 40, 1_000_000
SAMPLES_PER_TASK = 20
# Each purpose has a random stream of its own, apart from any that a benchmark draws from a plain seed.
WAVES, TRAINING, THRESHOLD = 7001, 7002, 7003


@dataclass(frozen=True, eq=False)
class _Course:
    kind: type[PairFeatures]
    waves: np.ndarray
    options: Options


def train(
    method: str, kind: type[PairFeatures], examples: Sequence[Example] | None, options: Options, count: str
) -> Model:
    """Fit to the `examples` or, without any, to as many simulations as the option named `count` says."""
    n_samples = options.extra[count]
    if not isinstance(n_samples, Integral) or not FEWEST_SAMPLES <= int(n_samples) <= MOST_SAMPLES:
        limits = f"from {FEWEST_SAMPLES} to {MOST_SAMPLES:,}"
        raise OptionError(f"{count} must be a whole number {limits}, not {n_samples!r}.")
    n_samples = int(n_samples)
    waves = kind.draw_waves(np.random.default_rng([options.seed, WAVES]))
    course = _Course(kind, waves, replace(options, n_jobs=1, progress=False))
    if examples is None:
        batches = spread(_simulated_lessons, course, _in_tasks(n_samples), options, f"{method}: simulating")
        samples = [sample for batch in batches for sample in batch]
    else:
        samples = list(spread(_lessons, course, examples, options, f"{method}: reading the examples"))
    forest, scores = grow(*_table(samples), options)
    threshold = _threshold(course, forest, n_samples if examples is None else min(n_samples, 4000), options)
    recipe = {
        **options.extra,
        count: n_samples if examples is None else None,
        "examples": None if examples is None else len(examples),
        "labelled_pairs": sum(map(len, samples)),
        "seed": int(options.seed),
        "stationarize": bool(options.stationarize),
    }
    return Model(method, {"waves": waves, **forest.arrays, **threshold}, recipe | scores)


def _in_tasks(count: int) -> list[range]:
    return [range(count)[start : start + SAMPLES_PER_TASK] for start in range(0, count, SAMPLES_PER_TASK)]


def _lessons(course: _Course, example: Example) -> list[Lesson]:
    """A pair with links both ways teaches both labels."""
    series, links = example
    features = course.kind(series, course.options, course.waves)
    lessons = []
    for group in features.groups(~np.eye(len(links), dtype=bool)):
        try:
            pairs, vectors = both_orders(features.halves(group))
        except TooFewRows:
            continue
        for (x, y), both in zip(pairs, vectors.astype(np.float32), strict=True):
            labels = [label for label, link in ((FORWARD, links[x, y]), (BACKWARD, links[y, x])) if link]
            lessons += [(both, label) for label in labels or [UNLINKED]]
    return lessons


def _lessons_from_values(course: _Course, values: np.ndarray, links: np.ndarray) -> list[Lesson]:
    """Simulations take the path of the user's data. The rare one that would be cut or refused is dropped."""
    try:
        series = prepare(TimeSeries.from_array(values), make_stationary=course.options.stationarize)
    except DataError:
        return []
    return _lessons(course, (series, links)) if series.n_variables == len(links) else []


def _simulated_lessons(course: _Course, numbers: range) -> list[list[Lesson]]:
    streams = (np.random.default_rng([course.options.seed, TRAINING, number]) for number in numbers)
    return [_lessons_from_values(course, *sample) for sample in map(course.kind.simulate, numbers, streams)]


def _table(samples: Sequence[Sequence[Lesson]]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows of features, labels and groups for the forest, with each pair in both orders."""
    lessons = [lesson for sample in samples for lesson in sample]
    labels = np.array([label for _, label in lessons], dtype=int)
    n_unlinked = np.count_nonzero(labels == UNLINKED)
    if min(n_unlinked, len(labels) - n_unlinked) < FOLDS:
        raise DataError(
            f"Training needs at least {FOLDS} linked and {FOLDS} unlinked pairs with enough rows, and "
            f"hundreds to be of use. The examples have {len(labels) - n_unlinked} and {n_unlinked}."
        )
    sizes = [len(sample) for sample in samples if sample]
    groups = np.repeat(np.arange(len(sizes)), sizes) if len(sizes) >= FOLDS else np.arange(len(labels))
    mirrored = np.array([BACKWARD, FORWARD, UNLINKED])[labels]
    rows = np.concatenate([both for both, _ in lessons])
    return rows, np.column_stack([labels, mirrored]).ravel(), groups.repeat(2)


def _threshold(course: _Course, forest: Forest, n_samples: int, options: Options) -> dict[str, np.ndarray]:
    lengths = course.kind.null_lengths
    tasks = [(length, numbers) for length in lengths for numbers in _in_tasks(10 + n_samples // 50)]
    answers = spread(_false_strengths, (course, forest), tasks, options, "setting the threshold")
    found: dict[int, list[float]] = {length: [] for length in lengths}
    for (length, _), answer in zip(tasks, answers, strict=True):
        found[length] += answer
    return calibrate(lengths, [np.array(found[length]) for length in lengths])


def _false_strengths(shared: tuple[_Course, Forest], task: tuple[int, range]) -> list[float]:
    """What the forest makes of unlinked triples."""
    course, forest = shared
    vectors = np.array([both for both, _ in _unlinked_lessons(course, *task)])
    directions = label_probabilities(forest, vectors)[:, [FORWARD, BACKWARD]]
    return strengths(directions, directions[:, ::-1]).ravel().tolist()


def _unlinked_lessons(course: _Course, length: int, numbers: range) -> Iterator[Lesson]:
    from causaltoolkit.learning.simulators.curriculum import unlinked

    for number in numbers:
        rng = np.random.default_rng([course.options.seed, THRESHOLD, length, number])
        yield from _lessons_from_values(course, unlinked(length, 3, rng), np.zeros((3, 3), dtype=bool))
