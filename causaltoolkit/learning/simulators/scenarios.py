"""The training distributions: for each learned method, a mixture of the families of simulated systems."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from causaltoolkit.learning.simulators import courses, driven, shared_drivers, world
from causaltoolkit.learning.simulators.draws import between, pick
from causaltoolkit.learning.simulators.dynamics import linear
from causaltoolkit.learning.simulators.system import System

Lengths = Callable[[Generator, int], int]  # draws the number of rows, given that of the variables


class Scenario(NamedTuple):
    """A family, its `share` of the systems asked for, and the weight of each number of variables."""

    family: Callable[[Generator, int, int], System]
    share: float
    sizes: Mapping[int, float]
    lengths: Lengths

    def draw(self, rng: Generator) -> System:
        n = pick(rng, self.sizes)
        return self.family(rng, n, self.lengths(rng, n))


def log_uniform(shortest: int, longest: int) -> Lengths:
    return lambda rng, n: round(between(rng, shortest, longest))


def _log_normal(median: int | None = None, shortest: int = 20) -> Lengths:
    """Now and then very long. By default, larger systems are longer."""

    def draw(rng: Generator, n: int) -> int:
        if n < 20 and rng.random() < 0.02:
            return int(between(rng, 2500, 20_000))
        centre = median or np.interp(n, [2, 3, 14, 20], [200, 300, 300, 400])
        return int(np.clip(rng.lognormal(np.log(centre), 1.05), shortest, 5000))

    return draw


def _mostly_short(shortest: int) -> Lengths:
    """There the decision is hard, and a sample is cheap."""
    return lambda rng, n: round(between(rng, *pick(rng, {(shortest, 320): 92, (320, 1500): 8})))


# A large system costs more, and teaches more pairs.
ANY_SIZE = {2: 330, 3: 140, 4: 100, 5: 130, 6: 70, 8: 70, 10: 85, 14: 40, 20: 22, 30: 8, 50: 4, 100: 1.5}
SMALL = {2: 44.0, 3: 22, 4: 16, 5: 8, 6: 5, 8: 4, 10: 1}
MEDIUM = {2: 8.0, 3: 16, 4: 16, 5: 22, 6: 18, 8: 8, 10: 8, 14: 4}
PAIR, TRIPLE = {2: 1}, {3: 1}

# For `auto`. The shares are those of its option `systems`, and add up to more than 1.
SYSTEMS = (
    Scenario(world.noise_driven, 0.6, ANY_SIZE, _log_normal()),
    Scenario(world.noise_driven, 0.3, PAIR, _log_normal(100)),  # cheap, and users bring many
    Scenario(world.spurious, 0.125, PAIR, _log_normal(120)),
    Scenario(world.overlaid, 0.125, PAIR, _log_normal(120)),
    Scenario(world.textbook, 0.19, PAIR, log_uniform(20, 200)),
    Scenario(world.textbook, 0.06, {3: 2, 5: 2, 8: 1}, lambda rng, n: int(between(rng, 6 + 7 * n, 100 * n))),
    Scenario(world.curved, 0.22, PAIR, log_uniform(20, 120)),
    Scenario(world.structural, 0.17, MEDIUM, _log_normal(380)),
    Scenario(world.slow_sensors, 0.1, MEDIUM, _log_normal()),
    Scenario(world.confounded, 0.07, MEDIUM | {14: 12}, _log_normal(500)),
    Scenario(driven.input_output, 1.15, SMALL, _log_normal(550)),
    Scenario(driven.unrelated, 0.25, SMALL | {2: 200}, _log_normal(350)),
    Scenario(driven.control_loop, 0.04, {2: 4, 3: 4, 4: 2, 5: 0.5}, _log_normal(600, shortest=50)),
    Scenario(world.twin_sensors, 0.02, {3: 5, 4: 3, 5: 2}, _log_normal(400)),
    Scenario(world.rare_events, 0.05, SMALL, _log_normal(500, shortest=60)),
    Scenario(world.published, 0.075, SMALL | {2: 100}, _log_normal(550, shortest=80)),
    Scenario(world.moving_average, 0.06, {2: 8, 3: 2}, _log_normal(400, shortest=80)),
    Scenario(world.calendar, 0.04, SMALL | {2: 150}, log_uniform(330, 3200)),
    Scenario(world.panel, 0.05, {2: 6, 3: 3, 4: 1}, log_uniform(200, 2500)),
    Scenario(world.long_delay, 0.015, SMALL, log_uniform(400, 5000)),
    Scenario(shared_drivers.like_sensors, 0.35, SMALL | {2: 150, 14: 1}, _log_normal(500)),
    Scenario(shared_drivers.hidden_cause, 0.15, SMALL, _log_normal(500)),
    Scenario(shared_drivers.beside_like_sensors, 0.03, {4: 6, 5: 3, 6: 2, 8: 1}, _log_normal(500)),
    Scenario(courses.one_episode, 0.06, SMALL | {2: 200}, _log_normal(250, shortest=50)),
    Scenario(courses.opening_hours, 0.03, SMALL | {2: 200}, log_uniform(400, 4000)),
    Scenario(courses.evoked, 0.02, SMALL | {2: 200}, log_uniform(400, 5000)),
    Scenario(world.policy_rule, 0.1, SMALL | {2: 80}, _log_normal(300, shortest=50)),
    Scenario(world.alarms, 0.025, MEDIUM | {20: 4}, _log_normal(900, shortest=100)),
    Scenario(world.nearly_exact, 0.025, MEDIUM | {20: 2}, _log_normal(700, shortest=60)),
    Scenario(world.aggregated, 0.1, {2: 9, 3: 1}, log_uniform(60, 1500)),
    # Or the hidden causes would teach that the plainest of delayed links is in doubt.
    Scenario(world.textbook, 0.15, {2: 8, 3: 1, 4: 1}, log_uniform(200, 2500)),
)
UNLINKED_SYSTEMS = (Scenario(world.independent, 0.1, ANY_SIZE, _log_normal()),)  # they set the threshold

# For the pair classifiers, and without numba. A pair is learned in both orders, so short pairs have the
# paper's equal shares of three labels. Longer ones, which can afford it, lean towards no link.
DRIVEN_LENGTHS = log_uniform(50, 4000)


def _special(sizes: Mapping[int, float]) -> list[Scenario]:
    return [
        Scenario(shared_drivers.like_sensors, 0.025, sizes, DRIVEN_LENGTHS),
        Scenario(courses.one_episode, 0.012, sizes, log_uniform(50, 1000)),
        Scenario(courses.opening_hours, 0.006, sizes, log_uniform(400, 3000)),
        Scenario(courses.evoked, 0.003, sizes, log_uniform(400, 3000)),
        Scenario(world.alarms, 0.007, sizes, log_uniform(100, 3000)),
        Scenario(world.nearly_exact, 0.007, sizes, DRIVEN_LENGTHS),
    ]


PAIRS = (
    Scenario(world.small_acyclic, 0.26, PAIR, _mostly_short(20)),
    Scenario(linear.feedback, 0.016, PAIR, _mostly_short(20)),
    Scenario(world.small_unlinked, 0.137, PAIR, _mostly_short(20)),
    Scenario(world.small_unlinked, 0.121, PAIR, _mostly_short(100)),
    Scenario(world.turbulent, 0.016, PAIR, log_uniform(200, 2000)),
    Scenario(driven.input_output, 0.2, PAIR, DRIVEN_LENGTHS),
    Scenario(driven.control_loop, 0.014, PAIR, DRIVEN_LENGTHS),
    Scenario(driven.common_cause, 0.09, PAIR, DRIVEN_LENGTHS),
    Scenario(driven.unrelated, 0.086, PAIR, DRIVEN_LENGTHS),
    *_special(PAIR),
)
TRIPLES = (
    Scenario(world.small_acyclic, 0.45, TRIPLE, _mostly_short(20)),
    Scenario(world.small_unlinked, 0.07, TRIPLE, _mostly_short(20)),
    Scenario(driven.input_output, 0.35, TRIPLE, DRIVEN_LENGTHS),
    Scenario(driven.control_loop, 0.024, TRIPLE, DRIVEN_LENGTHS),
    Scenario(driven.unrelated, 0.046, TRIPLE, DRIVEN_LENGTHS),
    *_special(TRIPLE),
)
PAPER_LENGTH = 42
PAPER_PAIRS = (Scenario(world.paper, 1, PAIR, log_uniform(PAPER_LENGTH, PAPER_LENGTH)),)
FOR_FORESTS = {"pairs": PAIRS, "triples": TRIPLES, "paper": PAPER_PAIRS}


def unlinked_triples(length: int) -> Scenario:
    """They set a pair classifier's threshold at this length."""
    return Scenario(world.small_unlinked, 1, TRIPLE, log_uniform(length, length))
