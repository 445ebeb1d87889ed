"""Builds `auto`'s model: lessons, then weights, then the threshold."""

from collections.abc import Sequence

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.learning.model_file import Model
from causaltoolkit.learning.simulators.system import System
from causaltoolkit.options import Options
from causaltoolkit.parallel import track
from causaltoolkit_methods.auto import curriculum, fitting, lessons, network, threshold
from causaltoolkit_methods.auto.stored_weights import weights_for

SYSTEMS, STEPS = 48_000, 8000
TUNING_SYSTEMS, TUNING_STEPS, TUNING_PACE = 20_000, 300, 0.15


def from_simulations(options: Options) -> Model:
    systems, steps = options.extra["systems"] or SYSTEMS, options.extra["steps"] or STEPS
    course: list[lessons.Lesson] = []
    for family, share in curriculum.SHARES.items():
        course += lessons.simulate(family, round(share * systems), options)
    start = fitting.initial_weights(course, np.random.default_rng(options.seed))
    weights = _descend(start, course, steps, 1.0, options)
    return _with_threshold(
        weights, systems, options, {"systems": systems, "steps": steps, "seed": options.seed}
    )


def from_examples(start: Model, examples: Sequence[tuple[TimeSeries, np.ndarray]], options: Options) -> Model:
    """Go on from `start`: a user's examples are far too few to learn everything from."""
    systems, steps = options.extra["systems"] or TUNING_SYSTEMS, options.extra["steps"] or TUNING_STEPS
    course = [lessons.lesson(System.of(series, links, np.nan)) for series, links in examples]
    weights = _descend(weights_for(start, lessons.feature_names()), course, steps, TUNING_PACE, options)
    recipe = {"start": dict(start.recipe), "examples": len(course), "steps": steps, "seed": options.seed}
    return _with_threshold(weights, systems, options, recipe)


def _descend(
    start: network.Weights, course: Sequence[lessons.Lesson], steps: int, pace: float, options: Options
) -> network.Weights:
    descent = fitting.Descent(start, course, steps, pace, options.seed)
    for number in track(range(steps), steps, options, "auto: fitting"):
        descent.step(number)
    return descent.weights


def _with_threshold(weights: network.Weights, systems: int, options: Options, recipe: dict) -> Model:
    unlinked = lessons.simulate(
        curriculum.independent, round(curriculum.INDEPENDENT_SHARE * systems), options
    )
    odds = [network.log_odds(weights, one.pairs, one.pair_changes, one.variables)[0] for one in unlinked]
    coefficients = threshold.fit(odds, [one.n_rows for one in unlinked])
    return Model("auto", {**weights, "threshold": coefficients}, recipe, lessons.feature_names())
