"""Supervised training of `auto`: examples, then the network's weights, then the threshold."""

from collections.abc import Sequence

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.learning.model_file import Model
from causaltoolkit.learning.simulators import scenarios
from causaltoolkit.learning.simulators.draws import between
from causaltoolkit.learning.simulators.system import System
from causaltoolkit.learning.training_set import Sampler
from causaltoolkit.options import Options
from causaltoolkit_methods.auto import network, threshold, verdicts
from causaltoolkit_methods.auto.evidence import measure
from causaltoolkit_methods.auto.fitting import TrainingExample, descend, initial_weights
from causaltoolkit_methods.auto.stored_weights import weights_for

SYSTEMS, STEPS = 48_000, 10_000
TUNING_SYSTEMS, TUNING_STEPS, TUNING_RATE = 20_000, 300, 0.15
RAW_SHARE, MAX_LAG_SHARE = 0.03, 0.04  # as if run with stationarize=False, and with a max_lag


def from_simulations(options: Options) -> Model:
    systems, steps = options.extra["systems"] or SYSTEMS, options.extra["steps"] or STEPS
    examples = Sampler("network", simulated_example, options, RAW_SHARE).sample(scenarios.SYSTEMS, systems)
    start = initial_weights(examples, np.random.default_rng(options.seed))
    recipe = {"systems": systems, "steps": steps, "seed": options.seed}
    return _with_threshold(descend(start, examples, steps, 1.0, options), systems, options, recipe)


def from_examples(start: Model, labelled: Sequence[tuple[TimeSeries, np.ndarray]], options: Options) -> Model:
    """Go on from `start`: a user's examples are far too few to learn everything from."""
    systems, steps = options.extra["systems"] or TUNING_SYSTEMS, options.extra["steps"] or TUNING_STEPS
    examples = [
        _example(series, System(series.values, links, np.full(links.shape, np.nan)))
        for series, links in labelled
    ]
    weights = descend(weights_for(start, feature_names()), examples, steps, TUNING_RATE, options)
    recipe = {"start": dict(start.recipe), "examples": len(examples), "steps": steps, "seed": options.seed}
    return _with_threshold(weights, systems, options, recipe)


def feature_names() -> tuple[str, ...]:
    return measure(TimeSeries.from_array(np.random.default_rng(0).normal(size=(30, 2))), Options()).names


def simulated_example(series: TimeSeries, truth: System, rng: np.random.Generator) -> TrainingExample | None:
    # Each number of variables is compiled on its own, so there must not be many.
    if series.n_variables not in scenarios.ANY_SIZE or np.count_nonzero(series.depth() >= 1) < 12:
        return None
    max_lag = int(between(rng, 1, 30)) if rng.random() < MAX_LAG_SHARE else None
    return _example(series, truth, max_lag)


def _example(series: TimeSeries, truth: System, max_lag: int | None = None) -> TrainingExample:
    found, links = measure(series, Options(max_lag=max_lag, progress=False)), truth.links
    # A link is set against each of its two rivals on its own (Begg & Gray 1984).
    against_none = np.where(links | ~np.asarray(truth.shares_driver), links, np.nan)
    against_driver = np.where(links | truth.shares_driver, links, np.nan)
    labels = np.dstack([against_none, truth.within_step, against_driver])
    arrays = (found.pairs, found.pair_changes, found.variables, labels)
    pairs, changes, variables, labels = (array.astype(np.float16) for array in arrays)
    return TrainingExample(pairs, changes, variables, labels, found.n_rows)


def _with_threshold(weights: network.Weights, systems: int, options: Options, recipe: dict) -> Model:
    sampler = Sampler("threshold", simulated_example, options, RAW_SHARE)
    unlinked = sampler.sample(scenarios.UNLINKED_SYSTEMS, systems)
    outputs = (network.log_odds(weights, one.pairs, one.pair_changes, one.variables) for one in unlinked)
    odds = [verdicts.arrow_odds(against_none, against_driver) for against_none, _, against_driver in outputs]
    coefficients = threshold.fit(odds, [one.n_rows for one in unlinked])
    return Model("auto", {**weights, "threshold": coefficients}, recipe, feature_names())
