"""Builds `auto`'s model: lessons, then weights, then the threshold."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import OptionError
from causaltoolkit.learning.model_file import Model
from causaltoolkit.options import Options
from causaltoolkit.parallel import track
from causaltoolkit_methods.auto import fitting, lessons, network, threshold
from causaltoolkit_methods.auto.lessons import Subject

SYSTEMS, STEPS = 60_000, 5000
TUNING_SYSTEMS, TUNING_STEPS, TUNING_PACE = 20_000, 300, 0.15
# Both as shares of the number of systems.
COURSE = {
    Subject.SYSTEMS: 1.0,
    Subject.PAIRS: 0.5,
    Subject.TEXTBOOK: 0.25,
    Subject.STRUCTURAL: 0.1,
    Subject.CURVED: 0.15,
}
UNLINKED_SHARE = 0.1


def _count(options: Options, name: str, default: int, least: int) -> int:
    value = default if options.extra[name] is None else options.extra[name]
    if not isinstance(value, Integral) or int(value) < least:
        raise OptionError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def descend(
    start: network.Weights, course: Sequence[lessons.Lesson], steps: int, pace: float, options: Options
) -> network.Weights:
    descent = fitting.Descent(start, course, steps, pace, options.seed)
    for number in track(range(steps), steps, options, "auto: fitting"):
        descent.step(number)
    return descent.weights


def finish(weights: network.Weights, unlinked: Sequence[lessons.Lesson], recipe: dict) -> Model:
    odds = [network.log_odds(weights, one.pairs, one.pair_changes, one.variables) for one in unlinked]
    coefficients = threshold.fit(odds, [one.n_rows for one in unlinked])
    return Model("auto", {**weights, "threshold": coefficients}, recipe)


def _unlinked(systems: int, options: Options) -> Sequence[lessons.Lesson]:
    return lessons.simulate(Subject.UNLINKED, int(UNLINKED_SHARE * systems), options)


def from_simulations(options: Options) -> Model:
    systems, steps = _count(options, "systems", SYSTEMS, 200), _count(options, "steps", STEPS, 1)
    course: list[lessons.Lesson] = []
    for subject, share in COURSE.items():
        course += lessons.simulate(subject, int(share * systems), options)
    start = fitting.initial_weights(course, np.random.default_rng(options.seed))
    weights = descend(start, course, steps, 1.0, options)
    return finish(
        weights, _unlinked(systems, options), {"systems": systems, "steps": steps, "seed": options.seed}
    )


def from_examples(start: Model, examples: Sequence[tuple[TimeSeries, np.ndarray]], options: Options) -> Model:
    """Go on from `start`: a user's examples are far too few to learn everything from."""
    systems, steps = (
        _count(options, "systems", TUNING_SYSTEMS, 200),
        _count(options, "steps", TUNING_STEPS, 1),
    )
    course = [lessons.lesson(series, links) for series, links in examples]
    weights = descend(start.arrays, course, steps, TUNING_PACE, options)
    recipe = {"start": dict(start.recipe), "examples": len(course), "steps": steps, "seed": options.seed}
    return finish(weights, _unlinked(systems, options), recipe)
