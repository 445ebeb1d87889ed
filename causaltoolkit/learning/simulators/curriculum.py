"""The pairs and triples that the paper's classifiers are trained on.

Part are the paper's linear and sigmoid systems. In those, cause and effect are always correlated, and a
variable's own memory is always short and linear; the rest are drawn from a wider family of
noise-driven systems, and from the `driven` ones.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import expit

from causaltoolkit.data.scale import standardize
from causaltoolkit.learning.simulators import driven, nuisance
from causaltoolkit.learning.simulators.draws import between
from causaltoolkit.learning.simulators.paper import BURN_IN, autoregress, delayed_sum, paper_system
from causaltoolkit.learning.simulators.system import System

PAPER_LENGTH = 42
LINEAR_SHARE, SIGMOID_SHARE, EVENTS_SHARE = 0.25, 0.1, 0.06
OVERLAID_SHARE = 0.15
FEEDBACK_SHARE = 0.06
LONG_DELAY_SHARE = 0.15
WEAKEST_Z = 4.0  # standard errors; the forest must see links near the threshold to rank them
# In a long series, volatility that lines up by chance looks like a weak link on the variance.
TURBULENT_SHARE = 0.12
DRIVEN_SHARE, SHORTEST_DRIVEN, LONGEST_DRIVEN = 0.45, 50, 4000
CONTROLLED_SHARE = 0.06  # of the linked driven systems
CONFOUNDED_SHARE = 0.5  # of the unlinked ones; about half of these draws have a common cause to hide
UNRELATED_SHARE = 0.4  # of the `unlinked` samples, which also set the threshold

SHAPES: tuple[Callable[[np.ndarray], np.ndarray], ...] = (
    lambda x: x,
    lambda x: x,
    lambda x: np.tanh(2 * x),
    np.abs,
    np.square,
    np.sign,
    lambda x: np.maximum(x, 0),
    lambda x: np.sin(1.5 * x),
    lambda x: np.minimum(np.abs(x), 1.2),
)
MEMORY_SHAPES: tuple[Callable[[float], float], ...] = (
    abs,
    lambda y: 2 * math.tanh(y),
    lambda y: 2 * math.sin(y),
    lambda y: max(y, 0.0),
    lambda y: min(y * y, 3.0),
)


def paper_pair(number: int, rng: np.random.Generator) -> System:
    """The paper's own training set: 42 steps, linear or sigmoid, with the three labels in turn."""
    links = np.array([[False, number % 3 == 0], [number % 3 == 1, False]])
    shape = expit if number % 2 else SHAPES[0]
    order = [1, 0] if links[1, 0] else [0, 1]
    return System.of(paper_system(shape, links[np.ix_(order, order)], PAPER_LENGTH, rng)[:, order], links)


def pair(number: int, rng: np.random.Generator) -> System:
    """In turn two linked pairs, an unlinked pair, and a second unlinked pair that is never short.

    Short series so have the paper's equal shares, since each pair is learned in both orders. Longer ones,
    which can afford it, lean towards no link.
    """
    if rng.random() < DRIVEN_SHARE:
        return _driven(2, number % 4 < 2, rng)
    length = draw_length(rng, shortest=100 if number % 4 == 3 else 20)
    links = np.array([[False, number % 4 < 2], [False, False]])
    if number % 4 == 3 and rng.random() < TURBULENT_SHARE:
        return System.of(_turbulent(round(between(rng, 200, 2000)), 2, rng))
    if not links.any():
        return unlinked(length, 2, rng)
    is_loop = rng.random() < FEEDBACK_SHARE
    return System.of(_feedback(length, rng) if is_loop else _system(links, length, rng), links)


def triple(number: int, rng: np.random.Generator) -> System:
    """In turn a chain, a common cause, any graph without a cycle, and any of these or no links."""
    if rng.random() < DRIVEN_SHARE:
        return _driven(3, number % 8 != 3, rng)
    length, links = draw_length(rng), np.zeros((3, 3), dtype=bool)
    if number % 8 == 3:
        return unlinked(length, 3, rng)
    links[np.triu_indices(3, 1)] = (
        ((1, 0, 1), (1, 1, 0))[number % 4] if number % 4 < 2 else rng.random(3) < 0.5
    )
    return System.of(_system(links, length, rng), links)


def unlinked(length: int, n_variables: int, rng: np.random.Generator) -> System:
    """Variables of which none drives another, often with a trend, a season or the like."""
    if length >= SHORTEST_DRIVEN and rng.random() < UNRELATED_SHARE:
        return driven.unrelated_system(rng, n_variables, length)
    if length >= 100 and rng.random() < TURBULENT_SHARE:
        return System.of(_turbulent(length, n_variables, rng))
    if rng.random() < (0.2 if length < 100 else 0.5):
        return System.of(nuisance.unlinked(rng.choice(nuisance.KINDS), length, rng, n_variables))
    return System.of(_system(np.zeros((n_variables, n_variables), dtype=bool), length, rng))


def draw_length(rng: np.random.Generator, shortest: int = 20) -> int:
    """Mostly short, where the decision is hard and a sample is cheap."""
    shortest, longest = (shortest, 320) if rng.random() < 0.92 else (320, 1500)
    return round(shortest * (longest / shortest) ** rng.random())


def _driven(n_variables: int, is_linked: bool, rng: np.random.Generator) -> System:
    """A recording with outside inputs, or a control loop. Unlinked variables may share a hidden cause."""
    length = round(between(rng, SHORTEST_DRIVEN, LONGEST_DRIVEN))
    if is_linked:
        draw = driven.controlled_system if rng.random() < CONTROLLED_SHARE else driven.driven_system
        return draw(rng, n_variables, length)
    if n_variables == 2 and rng.random() < CONFOUNDED_SHARE:
        system = driven.driven_system(rng, 3, length)
        for cause in np.flatnonzero(system.links.sum(axis=1) == 2):
            effects = np.flatnonzero(system.links[cause])
            return System.of(system.series.select(effects), system.links[np.ix_(effects, effects)])
    return driven.unrelated_system(rng, n_variables, length)


def _turbulent(length: int, n_variables: int, rng: np.random.Generator) -> np.ndarray:
    """Unlinked series of changing volatility: one that they share, or GARCH(1, 1) with heavy tails."""
    if rng.random() < 0.25:
        return nuisance.unlinked("shared_volatility", length, rng, n_variables)
    columns = []
    for _ in range(n_variables):
        reaction, persistence, variance = rng.uniform(0.05, 0.3), rng.uniform(0.85, 0.995), 1.0
        shocks = _scaled(rng.standard_t(between(rng, 2.5, 20), BURN_IN + length)).tolist()
        for step, shock in enumerate(shocks):
            shocks[step] *= math.sqrt(variance)
            variance = 1 - persistence + variance * (persistence + reaction * (shock * shock - 1))
        columns.append(autoregress(np.array(shocks), rng.uniform(-0.2, 0.6, 1))[BURN_IN:])
    return np.column_stack(columns)


def _system(links: np.ndarray, length: int, rng: np.random.Generator) -> np.ndarray:
    """`links` must run from earlier columns to later ones."""
    family = rng.random()
    if family > 1 - EVENTS_SHARE and length >= 60:
        return _events(links, length, rng)
    if family < LINEAR_SHARE + SIGMOID_SHARE:
        values = paper_system(SHAPES[0] if family < LINEAR_SHARE else expit, links, length, rng)
    else:
        values = np.zeros((BURN_IN + length, len(links)))
        for effect in range(len(links)):
            drive = _noise(len(values), rng)
            for cause in np.flatnonzero(links[:, effect]):
                drive = _drive(drive, values[:, cause], length, rng)
            values[:, effect] = _scaled(_remember(_scaled(drive), rng))
        values = values[BURN_IN:]
    if rng.random() < OVERLAID_SHARE:
        values = nuisance.overlay(rng.choice(nuisance.KINDS), values, rng)
    return values


def _events(links: np.ndarray, length: int, rng: np.random.Generator) -> np.ndarray:
    """Rare spikes, each of which may set off another. All the evidence lies in a few steps."""
    rates = 0.2 * (min(40 / length, 1) ** rng.random(len(links)))
    values = 1.0 * (rng.random((length, len(links))) < rates)
    for cause, effect in np.argwhere(links):
        lag = rng.integers(1, 4)
        values[lag:, effect] += values[:-lag, cause] * (rng.random(length - lag) < rng.uniform(0.5, 1))
    return np.minimum(values, 1) + rng.choice([0, 0.1]) * rng.standard_normal(values.shape)


def _noise(length: int, rng: np.random.Generator) -> np.ndarray:
    match rng.integers(10):
        case 0:
            return _scaled(rng.standard_t(4, length))
        case 1:
            return _scaled(rng.exponential(size=length))
        case 2:
            return _scaled(rng.random(length))
    return rng.standard_normal(length)


def _drive(drive: np.ndarray, cause: np.ndarray, length: int, rng: np.random.Generator) -> np.ndarray:
    """Add a link. The longer the series, the weaker the link may be, and the longer its delay."""
    weights = rng.standard_normal(rng.integers(1, 4))
    if rng.random() < 0.15:
        weights = np.append(np.zeros(rng.integers(1, 3 if length < 150 else 10)), 1.0)
    elif length >= 200 and rng.random() < LONG_DELAY_SHARE:
        weights = np.append(np.zeros(round(between(rng, 12, length / 5))), 1.0)
        return drive + rng.choice([-1, 1]) * between(rng, 6 / math.sqrt(length), 3) * delayed_sum(
            cause, weights
        )
    index = _scaled(delayed_sum(cause, weights))
    if length > 120 and rng.random() < 0.06:
        return drive * np.exp(rng.choice([-1, 1]) * rng.uniform(0.5, 0.9) * np.tanh(2 * index))
    weakest = min(WEAKEST_Z / math.sqrt(length), 0.9)
    strength = weakest * (1.6 / weakest) ** rng.random() * (3 if rng.random() < 0.08 else 1)
    shape = SHAPES[rng.integers(len(SHAPES))]
    return drive + rng.choice([-1, 1]) * strength * _scaled(shape(index + rng.normal(0, 0.25)))


def _remember(drive: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Give a variable a memory of its own: short, long, oscillating, blurred by noise, or nonlinear."""
    match rng.integers(10):
        case 0:
            return autoregress(drive, rng.uniform(0.8, 0.98, 1))
        case 1:
            radius, angle = rng.uniform(0.6, 0.95), rng.uniform(0.2, 2.0)
            return autoregress(drive, np.array([2 * radius * math.cos(angle), -radius * radius]))
        case 2:
            return np.convolve(drive, [1, rng.uniform(-0.8, 0.8)])[:-1]
        case 3 | 4 | 5:
            shape, weight = MEMORY_SHAPES[rng.integers(len(MEMORY_SHAPES))], rng.uniform(-0.9, 0.9)
            values = drive.tolist()
            for step in range(1, len(values)):
                values[step] += weight * shape(values[step - 1])
            return np.array(values)
    return autoregress(drive, rng.uniform(-0.5, 0.8, 1))


def _feedback(length: int, rng: np.random.Generator) -> np.ndarray:
    """x -> y with a weaker link back. With three labels, the stronger direction is the best answer."""
    memory_x, memory_y = rng.uniform(-0.3, 0.4, 2)
    forward = rng.choice([-1, 1]) * rng.uniform(0.4, 0.9)
    backward = forward * rng.uniform(-1, 1) * 0.7
    backward = np.clip(backward, -0.3 / abs(forward), 0.3 / abs(forward))  # keeps the loop stable
    transition = np.array([[memory_x, forward], [backward, memory_y]])
    values = rng.standard_normal((BURN_IN + length, 2))
    for step in range(1, len(values)):
        values[step] += values[step - 1] @ transition
    return standardize(values[BURN_IN:])


def _scaled(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean()
    return centred / (math.sqrt(centred @ centred / len(centred)) + 1e-12)
