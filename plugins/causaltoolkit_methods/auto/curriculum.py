"""The families of simulated systems that `auto` learns from, and how many of each."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.random import Generator

from causaltoolkit.data.scale import standardize
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.learning.simulators import driven, nuisance, world
from causaltoolkit.learning.simulators.draws import around, between, pick, random_graph, remember
from causaltoolkit.learning.simulators.driven import sensors
from causaltoolkit.learning.simulators.system import System

Family = Callable[[Generator], System]

# The weight of each number of variables. A large system costs more, and teaches more pairs.
ANY_SIZE = {2: 330, 3: 140, 4: 100, 5: 130, 6: 70, 8: 70, 10: 85, 14: 40, 20: 22, 30: 8, 50: 4, 100: 1.5}
SMALL = {2: 44.0, 3: 22, 4: 16, 5: 8, 6: 5, 8: 4, 10: 1}
MEDIUM = {2: 8.0, 3: 16, 4: 16, 5: 22, 6: 18, 8: 8, 10: 8, 14: 4}


def _length(rng: Generator, n: int, typical: float | None = None) -> int:
    if n < 20 and rng.random() < 0.02:
        return int(between(rng, 2500, 20_000))
    typical = typical or (200 if n == 2 else 300 if n < 20 else 400)
    return int(np.clip(rng.lognormal(np.log(typical), 1.05), 20, 5000))


def _is_empty(rng: Generator, n: int) -> bool:
    return rng.random() < 0.06 + 0.5 / n


def _graph(rng: Generator, n: int) -> np.ndarray:
    """Often acyclic, and at times without a link."""
    return random_graph(rng, n, "acyclic" if rng.random() < 0.6 else None) & (not _is_empty(rng, n))


def _awkward(rng: Generator, n: int, length: int) -> System:
    """Unlinked series of a kind that fools textbook tests."""
    kind = pick(rng, dict.fromkeys(nuisance.KINDS, 1) | {"season": 3, "trend": 2, "shared_volatility": 2})
    return System.of(nuisance.unlinked(kind, length, rng, n))


def _noise_driven(rng: Generator, family: str, n: int, length: int) -> System:
    if not _is_empty(rng, n):
        return world.linked_system(rng, family, n, length)
    return _awkward(rng, n, length) if rng.random() < 0.3 else world.unlinked_system(rng, family, n, length)


def any_system(rng: Generator) -> System:
    n = pick(rng, ANY_SIZE)
    return _noise_driven(rng, world.any_family(rng), n, _length(rng, n))


def short_pair(rng: Generator) -> System:
    """They are cheap, users bring many, and each teaches only two links."""
    return _noise_driven(rng, world.any_family(rng), 2, _length(rng, 2, 100))


def awkward_pair(rng: Generator) -> System:
    """Linked or not, under a trend, a season, a shift or the like."""
    length = _length(rng, 2, 120)
    if rng.random() < 0.5:
        return _awkward(rng, 2, length)
    links = random_graph(rng, 2)
    values = world.simulate(rng, pick(rng, {"stepwise": 2, "textbook": 1}), links, length)[0]
    return System.of(
        nuisance.overlay(pick(rng, dict.fromkeys(nuisance.KINDS, 1) | {"season": 3}), values, rng), links
    )


def textbook(rng: Generator) -> System:
    """Short and linear: few rows leave little to spend on doubting the commonest form."""
    n = pick(rng, {2: 75, 3: 10, 5: 10, 8: 5})
    links = _graph(rng, n)
    return System.of(world.simulate(rng, "textbook", links, int(between(rng, 6 + 7 * n, 100 * n)))[0], links)


def curved_pair(rng: Generator) -> System:
    """Short and nonlinear, or the textbook systems would teach it to doubt every curve."""
    links = np.array([[False, not _is_empty(rng, 2)], [False, False]])
    return System.of(world.simulate(rng, "curved", links, int(between(rng, 20, 120)))[0], links)


def structural(rng: Generator) -> System:
    """Links within one step, whose direction shows in the noise's shape and in the paths through them."""
    n = pick(rng, MEDIUM)
    if rng.random() < 0.4:
        return _noise_driven(rng, "structural", n, _length(rng, n))
    links = _graph(rng, n)
    values, within_step = world.simulate(rng, "structural", links, _length(rng, n, 450))
    return System.of(values, links, within_step)


def slow_sensors(rng: Generator) -> System:
    """Networks much faster than their sensors, so that every link acts within the step."""
    n = pick(rng, MEDIUM)
    return world.linked_system(rng, "sensed", n, _length(rng, n))


def confounded(rng: Generator) -> System:
    """Hidden drivers on up to half of all pairs, sensor noise as large as the signal, or both."""
    n = pick(rng, MEDIUM | {14: 12})
    has_drivers, has_noise = pick(rng, {(True, False): 4, (False, True): 4, (True, True): 2})
    confounders = has_drivers * int(between(rng, max(n / 4, 1), n * (n - 1) / 4 + 1.5))
    family = pick(rng, {"stepwise": 4, "textbook": 3, "continuous": 1, "structural": 2})
    system = world.linked_system(rng, family, n, _length(rng, n, 500), confounders)
    values = standardize(system.series.values)
    values = values + has_noise * around(rng, rng.uniform(0.4, 1.2), n, 0.4) * rng.standard_normal(
        values.shape
    )
    return replace(system, series=replace(system.series, values=values))


def driven_system(rng: Generator) -> System:
    n = pick(rng, SMALL)
    return driven.driven_system(rng, n, _length(rng, n, 550))


def unrelated(rng: Generator) -> System:
    """Columns of separate driven systems, often on one calendar."""
    n = pick(rng, SMALL | {2: 200})
    return driven.unrelated_system(rng, n, _length(rng, n, 350))


def control_loop(rng: Generator) -> System:
    n = pick(rng, {2: 4, 3: 4, 4: 2, 5: 0.5})
    return driven.controlled_system(rng, n, max(_length(rng, n, 600), 50))


def twin_sensors(rng: Generator) -> System:
    n = pick(rng, {2: 5, 3: 3, 4: 2})
    length = _length(rng, n, 400)
    is_driven = rng.random() < 0.5
    system = driven.driven_system(rng, n, length) if is_driven else _noise_driven(rng, "textbook", n, length)
    return driven.with_twin(rng, system)


def rare_events(rng: Generator) -> System:
    """Flags and amounts that are mostly zero. Most meet by chance alone; some set others off."""
    n = pick(rng, SMALL)
    length = max(_length(rng, n, 500), 60)
    links = np.triu(_graph(rng, n)) & (rng.random() < 0.5)
    pressure = remember(rng.standard_normal((length, n)), pick(rng, {0.0: 3, rng.uniform(0.3, 0.95): 1}))
    rates = around(rng, between(rng, 4 / length, 0.12), n).clip(3 / length, 0.3)
    events = pressure.argsort(axis=0).argsort(axis=0) < rates * length
    for cause, effect in np.argwhere(links):
        lag = pick(rng, {1: 5, 2: 2, 3: 1, 6: 1})
        events[lag:, effect] |= events[:-lag, cause] & (rng.random(length - lag) < rng.uniform(0.3, 1.2))
    amounts = rng.gamma(between(rng, 0.5, 5), size=events.shape) ** (
        rng.random(n) < pick(rng, {0: 1, 1: 1, 0.5: 1})
    )
    return System.of(events * amounts, links)


def _plain(rng: Generator, n: int, length: int) -> tuple[np.ndarray, np.ndarray]:
    """Values and their links. Half have no memory, so that what is done to them shows in full."""
    links = _graph(rng, n)
    if rng.random() < 0.5:
        return world.simulate(rng, pick(rng, {"stepwise": 1, "textbook": 1}), links, length)[0], links
    links, values = np.triu(links), rng.standard_normal((length, n))
    for cause, effect in np.argwhere(links):
        values[:, effect] += (
            rng.choice([-1, 1]) * between(rng, 0.4, 3) * np.roll(values[:, cause], rng.integers(1, 6))
        )
    return values, links


def published(rng: Generator) -> System:
    """Plain systems that were filtered, averaged or held before anyone saw them."""
    n = pick(rng, SMALL | {2: 100})
    values, links = _plain(rng, n, max(_length(rng, n, 550), 80))
    values = np.cumsum(values, axis=0) if rng.random() < 0.1 else values
    return System.of(sensors.processed(rng, values), links, np.nan)


def moving_average(rng: Generator) -> System:
    """One column is the mean of its last few values. If it is a cause, its effect then predicts it."""
    n, width = pick(rng, {2: 8, 3: 2}), int(between(rng, 2, 15))
    values, links = _plain(rng, n, max(_length(rng, n, 400), 80) + width)
    column = rng.choice(n, p=(weights := 1 + links.any(axis=1)) / weights.sum())
    values[:, column] = np.convolve(values[:, column], np.ones(width))[: len(values)]
    return System.of(values[width:], links, np.nan)


def calendar(rng: Generator) -> System:
    """Dated series, linked or not, that each stand out at certain hours or on certain days."""
    n, step = pick(rng, SMALL | {2: 150}), pick(rng, {"D": 5, "B": 2, "h": 2})
    times = pd.date_range("2001-01-01", periods=400 + int(between(rng, 200, 3000)), freq=step)[
        rng.integers(400) :
    ]
    values, links = _plain(rng, n, len(times))
    if rng.random() < 0.5:
        values, links = remember(rng.standard_normal(values.shape), rng.uniform(-0.2, 0.7)), links & False
    cycle = pick(rng, {"hour": 1} if step == "h" else {"day_of_week": 2, "day": 4, "month": 1})
    position = np.asarray(getattr(times, cycle))[:, None]
    count = position.max() + 1 - position.min()
    since = (position - rng.integers(count) - rng.integers(0, 4, n)) % count
    pattern = since < (rng.integers(1, 12, n) if cycle == "hour" else rng.choice([1, 1, 1, 2, 3], n))
    values = standardize(values) + around(rng, between(rng, 1.5, 10), n) * pattern
    return System.of(replace(TimeSeries.from_array(values), times=times), links)


def panel(rng: Generator) -> System:
    """Many units with a few waves each, which differ in level and at times in size."""
    n, waves = pick(rng, {2: 6, 3: 3, 4: 1}), pick(rng, {3: 3, 4: 2, 5: 1, int(between(rng, 6, 50)): 4})
    links, units = _graph(rng, n) & (rng.random() < 0.7), max(int(between(rng, 200, 2500)) // waves, 5)
    values = world.simulate(rng, pick(rng, {"stepwise": 1, "textbook": 2}), links, units * waves)[0]
    levels = rng.standard_normal((units, 1, n)) + rng.random() * 2 * rng.standard_normal((units, 1, 1))
    values = standardize(values).reshape(units, waves, n) + between(rng, 0.2, 3) * levels
    if rng.random() < 0.4:
        values = (values + between(rng, 5, 40)) * np.exp(rng.normal(0, rng.uniform(0.3, 2), (units, 1, 1)))
    return System.of(values, links)


def long_delay(rng: Generator) -> System:
    n = pick(rng, SMALL)
    length = int(between(rng, 400, 5000))
    delay = int(between(rng, 30, length / 5))
    links = np.triu(random_graph(rng, n, "acyclic"))
    values = world.simulate(rng, "textbook", links, length + delay)[0]
    first_late = rng.choice(np.nonzero(links)[1])
    return System.of(np.hstack([values[delay:, :first_late], values[:-delay, first_late:]]), links)


def independent(rng: Generator) -> System:
    """Series with no link. Many share a calendar, a trend or their volatility, and a few a hidden driver."""
    n = pick(rng, ANY_SIZE)
    if n <= 14 and rng.random() < 0.45:
        return driven.unrelated_system(rng, n, _length(rng, n, 300))
    if rng.random() < 0.75:
        return _awkward(rng, n, _length(rng, n))
    return world.unlinked_system(rng, world.any_family(rng), n, _length(rng, n))


# The number of each, as a share of the training option `systems`.
SHARES: dict[Family, float] = {
    any_system: 0.6,
    short_pair: 0.3,
    awkward_pair: 0.25,
    textbook: 0.25,
    curved_pair: 0.22,
    structural: 0.17,
    slow_sensors: 0.1,
    confounded: 0.07,
    driven_system: 0.8,
    unrelated: 0.25,
    control_loop: 0.04,
    twin_sensors: 0.02,
    rare_events: 0.05,
    published: 0.075,
    moving_average: 0.06,
    calendar: 0.04,
    panel: 0.05,
    long_delay: 0.015,
}
INDEPENDENT_SHARE = 0.1  # these only set the threshold
