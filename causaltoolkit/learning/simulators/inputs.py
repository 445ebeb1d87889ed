"""Exogenous inputs: random innovations, and the signals of an operator, the weather, a market, a pacemaker.

Each signal is a function of a random generator and a `TickGrid`, and returns one value for each tick.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from causaltoolkit.data.scale import standardize
from causaltoolkit.learning.simulators import draws
from causaltoolkit.learning.simulators.draws import ar1, around, between, moving_sum, pick, scaled, smooth


def white_noise(rng: Generator, length: int, n: int) -> np.ndarray:
    """Columns of one of six laws, with variance near 1."""
    law = pick(rng, {"normal": 62, "uniform": 7, "laplace": 7, "student": 8, "skewed": 11, "bursts": 5})
    shape = (length, n)
    if law == "normal":
        return rng.standard_normal(shape)
    if law == "uniform":
        return rng.uniform(-1.73, 1.73, shape)
    if law == "laplace":
        return rng.laplace(0, 0.7, shape)
    if law == "student":
        return 0.75 * rng.standard_t(rng.uniform(2.5, 7), shape)
    if law == "skewed":
        return standardize(rng.gamma(between(rng, 0.4, 5), size=shape))
    bursts = rng.exponential(size=shape) * (rng.random(shape) < between(rng, 0.03, 0.4))
    return standardize(bursts + between(rng, 0.01, 0.3) * rng.standard_normal(shape))


def loadings(rng: Generator, factors: int, n: int) -> np.ndarray:
    """How strongly each hidden factor moves each variable."""
    reached = rng.random((factors, n)) < (1 if n < 4 or rng.random() < 0.6 else rng.uniform(0.2, 0.8))
    sizes = around(rng, between(rng, 0.3, 2) / np.sqrt(factors), (factors, n))
    return reached * sizes * draws.signs(rng, (factors, n))


def _stochastic_volatility(rng: Generator, shape: int | tuple[int, int], substeps: int) -> np.ndarray:
    memory = np.exp(-1 / (substeps * between(rng, 3, 200)))
    return np.exp(rng.uniform(0.2, 0.8) * ar1(rng.standard_normal(shape), memory))


def innovations(rng: Generator, length: int, n: int, substeps: int = 1) -> np.ndarray:
    """What moves each variable of a noise-driven system, with variance near 1, for each of the substeps."""
    noise = white_noise(rng, length, n)
    if rng.random() < 0.15:
        noise = np.where(rng.random(n) < 0.5, noise, white_noise(rng, length, n))
    if rng.random() < 0.12:
        coloured = ar1(noise, rng.uniform(0.2, 0.95) ** (1 / substeps)) / np.sqrt(substeps)
        noise = np.where(rng.random(n) < 0.7, coloured, noise)
    elif rng.random() < 0.04:
        noise = draws.long_memory(noise, rng.uniform(0.3, 1.4))
    if rng.random() < 0.05:  # settings that are held for a while
        changes = np.cumsum(rng.random((length, n)) < between(rng, 0.03, 0.5) / substeps, axis=0)
        held = np.take_along_axis(noise[::-1], changes.clip(max=length - 1), axis=0) / np.sqrt(substeps)
        noise = np.where(rng.random(n) < 0.4, held + 0.02 * noise, noise)
    if rng.random() < 0.2:
        factors = white_noise(rng, length, pick(rng, {1: 6, 2: 2, 3 + n // 4: 2}))
        if rng.random() < 0.45:
            factors = ar1(factors, rng.uniform(0.2, 0.97) ** (1 / substeps)) / np.sqrt(substeps)
        weights = loadings(rng, factors.shape[1], n)
        noise = (noise + factors @ weights) / np.sqrt(1 + np.square(weights).sum(axis=0))
    if rng.random() < 0.12:
        noise *= _stochastic_volatility(rng, (length, pick(rng, {1: 1, n: 1})), substeps)
    if rng.random() < 0.05:
        angle = 2 * np.pi * np.arange(length)[:, None] / (substeps * between(rng, 4, 400))
        forcing = np.sin(angle + rng.uniform(0, 6.3, n)) * (rng.random(n) < 0.7)
        noise += forcing * around(rng, between(rng, 0.3, 3), n) / np.sqrt(substeps)
    return noise


@dataclass(frozen=True)
class TickGrid:
    """The time axis of one driven system, in ticks.

    Attributes
    ----------
    length, substeps
        The number of ticks, and the ticks in one sampled step.
    scale
        The time over which the inputs typically change.
    periods
        The cycles that everything in the system may share, such as the day and the year.
    """

    length: int
    substeps: int
    scale: float
    periods: tuple[float, ...]

    @property
    def ticks(self) -> np.ndarray:
        return np.arange(self.length)


def red_noise(rng: Generator, grid: TickGrid, time_constant: float) -> np.ndarray:
    """Noise with variance 1 and this memory; at times smooth, and at times of changing volatility."""
    shocks = white_noise(rng, grid.length, 1)[:, 0]
    if rng.random() < 0.25:
        shocks *= _stochastic_volatility(rng, grid.length, grid.substeps)
    values = ar1(shocks, np.exp(-1 / time_constant))
    return scaled(smooth(values, time_constant * between(rng, 0.03, 0.7)) if rng.random() < 0.4 else values)


def cycles(rng: Generator, grid: TickGrid) -> np.ndarray:
    """The grid's cycles with a shape and timing of their own, and variance 1; 0 if there are none."""
    total = np.zeros(grid.length)
    for period in grid.periods:
        angle = 2 * np.pi * grid.ticks / period + rng.normal(0, pick(rng, {0.3: 1, 1.5: 1}))
        roughness = pick(rng, {0.1: 2, 0.4: 2, 1.0: 1})
        overtones = sum(rng.normal() / k * np.sin(k * angle + rng.uniform(0, 7)) for k in range(2, 5))
        total += between(rng, 0.3, 1) * (np.sin(angle) + roughness * overtones)
    return scaled(total)


def _spells(rng: Generator, grid: TickGrid) -> np.ndarray:
    """The number of the spell that each tick is in. Spells begin at sampled steps."""
    steps, usual = grid.length // grid.substeps + 1, max(grid.scale / grid.substeps * between(rng, 0.5, 3), 1)
    regularity = pick(rng, {1: 3, 4: 2, 10**6: 3})
    usual = min(round(usual), steps // 5)
    lengths = np.rint(rng.gamma(regularity, usual / regularity, steps)).clip(1)
    ends = np.cumsum(lengths) - rng.integers(lengths[0])
    return np.searchsorted(ends, grid.ticks // grid.substeps, "right")


def binary_sequence(rng: Generator, grid: TickGrid) -> np.ndarray:
    """A switch that is thrown at random, or by turns: a square wave where the spells are equal."""
    spell = _spells(rng, grid)
    return 1.0 * (spell % 2 if rng.random() < 0.35 else rng.integers(2, size=spell[-1] + 1)[spell])


def steps(rng: Generator, grid: TickGrid) -> np.ndarray:
    """A setting that is held and then changed, at once or along a ramp."""
    spell = _spells(rng, grid)
    levels = rng.standard_normal(spell[-1] + 1)
    match pick(rng, {"any": 5, "few": 2, "drifting": 2, "often off": 2}):
        case "few":
            levels = levels.round()
        case "drifting":
            levels = ar1(levels, 0.9)
        case "often off":
            levels = levels.clip(0)
    ramp = int(grid.scale * between(rng, 0.1, 1.5)) if rng.random() < 0.2 else 0
    return moving_sum(levels[spell], 1 + ramp)


def sines(rng: Generator, grid: TickGrid) -> np.ndarray:
    """A sum of sines, or a sweep."""
    base = grid.ticks / max(grid.scale, 0.6 * grid.substeps)
    if rng.random() < 0.3:
        return np.sin(base * (0.1 + grid.ticks / grid.length))
    count = pick(rng, {2: 1, 4: 2, 12: 2})
    return np.sin(np.outer(base, rng.uniform(0.1, 1.5, count)) + rng.uniform(0, 7, count)).sum(axis=1)


def impulses(rng: Generator, grid: TickGrid) -> np.ndarray:
    """Rare events: flags or amounts that last a step or a few, alone or above a noisy floor."""
    count = grid.length // grid.substeps + 1
    events = 1.0 * (rng.random(count) < between(rng, min(4 / count, 0.1), 0.2))
    if rng.random() < 0.5:
        events *= rng.gamma(between(rng, 0.7, 20), size=count)
    events = moving_sum(events, pick(rng, {1: 7, 2: 1, 3: 1, 8: 1}))
    floor = events.max() * between(rng, 0.01, 0.1) * (rng.random() < 0.25)
    return (events + floor * rng.standard_normal(count))[grid.ticks // grid.substeps]


def noise(rng: Generator, grid: TickGrid) -> np.ndarray:
    return red_noise(rng, grid, grid.scale * between(rng, 0.1, 2))


def weather(rng: Generator, grid: TickGrid) -> np.ndarray:
    """Cycles whose size comes and goes, and noise on several time scales."""
    total = red_noise(rng, grid, grid.scale * between(rng, 0.5, 4))
    total += between(rng, 0.02, 0.7) * red_noise(rng, grid, grid.scale * between(rng, 0.03, 0.5))
    total += between(rng, 0.1, 1.5) * red_noise(rng, grid, grid.scale * between(rng, 4, 60))
    if grid.periods and rng.random() < 0.85:
        size = np.exp(rng.uniform(0, 0.5) * red_noise(rng, grid, min(grid.periods) * between(rng, 0.5, 4)))
        total += between(rng, 0.2, 4) * size * cycles(rng, grid)
    return scaled(total)


def wind(rng: Generator, grid: TickGrid) -> np.ndarray:
    """A positive, skewed amount, such as a speed or a concentration."""
    latent = weather(rng, grid)
    if rng.random() < 0.5:
        return np.hypot(latent + rng.uniform(0, 2), weather(rng, grid))
    return np.exp(rng.uniform(0.2, 0.9) * latent.clip(-4, 4))


def rain(rng: Generator, grid: TickGrid) -> np.ndarray:
    """Mostly nothing, with showers in wet spells."""
    wetness = red_noise(rng, grid, grid.substeps * between(rng, 0.2, 8))
    wetness = scaled(wetness + between(rng, 0.1, 0.8) * weather(rng, grid))
    showers = rng.gamma(between(rng, 0.5, 10), size=grid.length)
    return (wetness - rng.uniform(0.2, 1.6)).clip(0) ** rng.uniform(1, 2) * showers


def sunlight(rng: Generator, grid: TickGrid) -> np.ndarray:
    """A cycle, dark at night if it is the day, dimmed by cloud."""
    period = min(grid.periods, default=8 * grid.scale)
    height = np.sin(2 * np.pi * grid.ticks / period) + pick(rng, {rng.uniform(-0.4, 0.4): 2, 1.5: 1})
    cloud = noise(rng, grid) + rng.random() * red_noise(rng, grid, grid.substeps)
    return height.clip(0) * (1.2 + np.tanh(rng.uniform(0.3, 1.5) * cloud))


def schedule(rng: Generator, grid: TickGrid) -> np.ndarray:
    """On for part of each cycle: like a timer, or with lapses and latecomers like an office."""
    period = min(grid.periods, default=grid.substeps * round(4 + 4 * grid.scale / grid.substeps))
    is_on = np.sin(2 * np.pi * grid.ticks / period + rng.uniform(0, 7)) - rng.uniform(-0.3, 0.9)
    if rng.random() < 0.7:
        is_on += between(rng, 0.05, 0.6) * red_noise(rng, grid, period * between(rng, 0.02, 0.5))
        is_on -= 9 * (grid.ticks // period % 7 > 4) * rng.integers(2)
    return 1.0 * (is_on > 0)


def price(rng: Generator, grid: TickGrid) -> np.ndarray:
    """A random walk with momentum and drift, often in proportion to its level."""
    changes = red_noise(rng, grid, grid.substeps * between(rng, 0.1, 3)) + rng.normal(0, 0.1) / grid.substeps
    level = scaled(np.cumsum(changes)) + pick(rng, {0: 3, 0.1: 1}) * cycles(rng, grid)
    return np.exp(rng.uniform(0.1, 0.9) * level) if rng.random() < 0.6 else level


def waves(rng: Generator, grid: TickGrid) -> np.ndarray:
    """Smooth booms and busts on a logarithmic scale, as in epidemics and populations."""
    time_constant = min(grid.scale * between(rng, 1, 6), grid.length / 12)
    log_size = scaled(smooth(smooth(red_noise(rng, grid, time_constant), time_constant), time_constant / 2))
    return np.exp(rng.uniform(0.3, 1.4) * log_size.clip(-3, 3))


def rhythm(rng: Generator, grid: TickGrid) -> np.ndarray:
    """A heartbeat, a breath or a sea wave: a repeating shape whose rate and size wander."""
    period = max(grid.scale * between(rng, 1, 8), 3.5 * grid.substeps)
    rate = np.exp(between(rng, 0.02, 0.35) * red_noise(rng, grid, period * between(rng, 0.3, 10)))
    angle = 2 * np.pi * np.cumsum(rate) / period
    shape = np.exp(between(rng, 0.1, 25) * (np.cos(angle) - 1))
    shape = scaled(shape) + rng.random() * pick(rng, {0: 1, 0.5: 1}) * np.sin(2 * angle + rng.uniform(0, 7))
    return shape * np.exp(between(rng, 0.03, 0.6) * red_noise(rng, grid, period * between(rng, 1, 10)))


Input = Callable[[Generator, TickGrid], np.ndarray]
