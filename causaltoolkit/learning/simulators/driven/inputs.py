"""What moves a driven system from outside: an operator, the weather, a market, a pacemaker.

Each input is a function of a random generator and a `Clock`, and returns one value for each tick.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from causaltoolkit.learning.simulators.draws import between, pick, remember, white_noise


@dataclass(frozen=True)
class Clock:
    """The time axis of one system, in ticks.

    Attributes
    ----------
    length, pace
        The number of ticks, and the ticks in one sampled step.
    scale
        The time over which the inputs typically change.
    periods
        The cycles that everything in the system may share, such as the day and the year.
    """

    length: int
    pace: int
    scale: float
    periods: tuple[float, ...]

    @property
    def ticks(self) -> np.ndarray:
        return np.arange(self.length)


def scaled(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() + 1e-12)


def smooth(values: np.ndarray, time_constant: float) -> np.ndarray:
    """A first-order lag that starts at rest."""
    keep = np.exp(-1 / time_constant)
    return values[0] + lfilter([1 - keep], [1, -keep], values - values[0])


def red_noise(rng: Generator, clock: Clock, time_constant: float) -> np.ndarray:
    """Noise with variance 1 and this memory; at times smooth, and at times of changing volatility."""
    shocks = white_noise(rng, clock.length, 1)[:, 0]
    if rng.random() < 0.25:
        mood = remember(rng.standard_normal(clock.length), np.exp(-1 / (clock.pace * between(rng, 3, 200))))
        shocks = shocks * np.exp(rng.uniform(0.2, 0.9) * mood)
    values = remember(shocks, np.exp(-1 / time_constant))
    return scaled(smooth(values, time_constant * between(rng, 0.03, 0.7)) if rng.random() < 0.4 else values)


def cycles(rng: Generator, clock: Clock) -> np.ndarray:
    """The clock's cycles with a shape and timing of their own, and variance 1; 0 if there are none."""
    total = np.zeros(clock.length)
    for period in clock.periods:
        angle = 2 * np.pi * clock.ticks / period + rng.normal(0, pick(rng, {0.3: 1, 1.5: 1}))
        roughness = pick(rng, {0.1: 2, 0.4: 2, 1.0: 1})
        overtones = sum(rng.normal() / k * np.sin(k * angle + rng.uniform(0, 7)) for k in range(2, 5))
        total += between(rng, 0.3, 1) * (np.sin(angle) + roughness * overtones)
    return scaled(total)


def _spells(rng: Generator, clock: Clock) -> np.ndarray:
    """The number of the spell that each tick is in. Spells begin at sampled steps."""
    steps, usual = clock.length // clock.pace + 1, max(clock.scale / clock.pace * between(rng, 0.5, 3), 1)
    regularity = pick(rng, {1: 3, 4: 2, 10**6: 3})
    usual = min(round(usual), steps // 5)
    lengths = np.rint(rng.gamma(regularity, usual / regularity, steps)).clip(1)
    return np.searchsorted(np.cumsum(lengths) - rng.integers(lengths[0]), clock.ticks // clock.pace, "right")


def binary_sequence(rng: Generator, clock: Clock) -> np.ndarray:
    """A switch that is thrown at random, or by turns: a square wave where the spells are equal."""
    spell = _spells(rng, clock)
    return 1.0 * (spell % 2 if rng.random() < 0.35 else rng.integers(2, size=spell[-1] + 1)[spell])


def steps(rng: Generator, clock: Clock) -> np.ndarray:
    """A setting that is held and then changed, at once or along a ramp."""
    spell = _spells(rng, clock)
    levels = rng.standard_normal(spell[-1] + 1)
    match pick(rng, {"any": 5, "few": 2, "drifting": 2, "often off": 2}):
        case "few":
            levels = levels.round()
        case "drifting":
            levels = remember(levels, 0.9)
        case "often off":
            levels = levels.clip(0)
    if rng.random() < 0.2:
        width = int(clock.scale * between(rng, 0.1, 1.5)) + 1
        return lfilter(np.ones(width), [width], levels[spell])
    return levels[spell]


def sines(rng: Generator, clock: Clock) -> np.ndarray:
    """A sum of sines, or a sweep."""
    base = clock.ticks / max(clock.scale, 0.6 * clock.pace)
    if rng.random() < 0.3:
        return np.sin(base * (0.1 + clock.ticks / clock.length))
    count = pick(rng, {2: 1, 4: 2, 12: 2})
    return np.sin(np.outer(base, rng.uniform(0.1, 1.5, count)) + rng.uniform(0, 7, count)).sum(axis=1)


def impulses(rng: Generator, clock: Clock) -> np.ndarray:
    """Rare events: flags or amounts that last a step or a few, alone or above a noisy floor."""
    count = clock.length // clock.pace + 1
    events = 1.0 * (rng.random(count) < between(rng, min(4 / count, 0.1), 0.2))
    if rng.random() < 0.5:
        events *= rng.gamma(between(rng, 0.7, 20), size=count)
    events = lfilter(np.ones(pick(rng, {1: 7, 2: 1, 3: 1, 8: 1})), [1], events)
    floor = events.max() * between(rng, 0.01, 0.1) * (rng.random() < 0.25)
    return (events + floor * rng.standard_normal(count))[clock.ticks // clock.pace]


def noise(rng: Generator, clock: Clock) -> np.ndarray:
    return red_noise(rng, clock, clock.scale * between(rng, 0.1, 2))


def weather(rng: Generator, clock: Clock) -> np.ndarray:
    """Cycles whose size comes and goes, and noise on several time scales."""
    total = red_noise(rng, clock, clock.scale * between(rng, 0.5, 4))
    total += between(rng, 0.02, 0.7) * red_noise(rng, clock, clock.scale * between(rng, 0.03, 0.5))
    total += between(rng, 0.1, 1.5) * red_noise(rng, clock, clock.scale * between(rng, 4, 60))
    if clock.periods and rng.random() < 0.85:
        size = np.exp(rng.uniform(0, 0.5) * red_noise(rng, clock, min(clock.periods) * between(rng, 0.5, 4)))
        total += between(rng, 0.2, 4) * size * cycles(rng, clock)
    return scaled(total)


def wind(rng: Generator, clock: Clock) -> np.ndarray:
    """A positive, skewed amount, such as a speed or a concentration."""
    latent = weather(rng, clock)
    if rng.random() < 0.5:
        return np.hypot(latent + rng.uniform(0, 2), weather(rng, clock))
    return np.exp(rng.uniform(0.2, 0.9) * latent.clip(-4, 4))


def rain(rng: Generator, clock: Clock) -> np.ndarray:
    """Mostly nothing, with showers in wet spells."""
    wetness = red_noise(rng, clock, clock.pace * between(rng, 0.2, 8))
    wetness = scaled(wetness + between(rng, 0.1, 0.8) * weather(rng, clock))
    showers = rng.gamma(shape := between(rng, 0.5, 10), 1 / shape, clock.length)
    return (wetness - rng.uniform(0.2, 1.6)).clip(0) ** rng.uniform(1, 2) * showers


def sunlight(rng: Generator, clock: Clock) -> np.ndarray:
    """A cycle, dark at night if it is the day, dimmed by cloud."""
    period = min(clock.periods, default=8 * clock.scale)
    height = (np.sin(2 * np.pi * clock.ticks / period) + pick(rng, {rng.uniform(-0.4, 0.4): 2, 1.5: 1})).clip(
        0
    )
    cloud = noise(rng, clock) + rng.random() * red_noise(rng, clock, clock.pace)
    return height * (1.2 + np.tanh(rng.uniform(0.3, 1.5) * cloud))


def schedule(rng: Generator, clock: Clock) -> np.ndarray:
    """On for part of each cycle: like a timer, or with lapses and latecomers like an office."""
    period = min(clock.periods, default=clock.pace * round(4 + 4 * clock.scale / clock.pace))
    is_on = np.sin(2 * np.pi * clock.ticks / period + rng.uniform(0, 7)) - rng.uniform(-0.3, 0.9)
    if rng.random() < 0.7:
        is_on += between(rng, 0.05, 0.6) * red_noise(rng, clock, period * between(rng, 0.02, 0.5))
        is_on -= 9 * (clock.ticks // period % 7 > 4) * rng.integers(2)
    return 1.0 * (is_on > 0)


def price(rng: Generator, clock: Clock) -> np.ndarray:
    """A random walk with momentum and drift, often in proportion to its level."""
    changes = red_noise(rng, clock, clock.pace * between(rng, 0.1, 3)) + rng.normal(0, 0.1) / clock.pace
    level = scaled(np.cumsum(changes)) + pick(rng, {0: 3, 0.1: 1}) * cycles(rng, clock)
    return np.exp(rng.uniform(0.1, 0.9) * level) if rng.random() < 0.6 else level


def waves(rng: Generator, clock: Clock) -> np.ndarray:
    """Smooth booms and busts on a logarithmic scale, as in epidemics and populations."""
    time_constant = min(clock.scale * between(rng, 1, 6), clock.length / 12)
    log_size = scaled(smooth(smooth(red_noise(rng, clock, time_constant), time_constant), time_constant / 2))
    return np.exp(rng.uniform(0.3, 1.4) * log_size.clip(-3, 3))


def rhythm(rng: Generator, clock: Clock) -> np.ndarray:
    """A beat, a breath or a swell: a repeating shape whose rate and size wander."""
    period = max(clock.scale * between(rng, 1, 8), 3.5 * clock.pace)
    rate = np.exp(between(rng, 0.02, 0.35) * red_noise(rng, clock, period * between(rng, 0.3, 10)))
    angle = 2 * np.pi * np.cumsum(rate) / period
    shape = np.exp(between(rng, 0.1, 25) * (np.cos(angle) - 1))
    shape = scaled(shape) + rng.random() * pick(rng, {0: 1, 0.5: 1}) * np.sin(2 * angle + rng.uniform(0, 7))
    return shape * np.exp(between(rng, 0.03, 0.6) * red_noise(rng, clock, period * between(rng, 1, 10)))


Input = Callable[[Generator, Clock], np.ndarray]
