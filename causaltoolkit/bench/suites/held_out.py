"""Out-of-distribution tests: families of simulated systems that no model is trained on."""

from itertools import count

import numpy as np
from numpy.random import Generator

from causaltoolkit.bench import metrics
from causaltoolkit.bench.data_sets import simulated
from causaltoolkit.bench.suite import Column, ScoreTable, across, by_metric
from causaltoolkit.bench.systems import Draw, random_links, signed_uniform, trajectory


def tables() -> list[ScoreTable]:
    families = {name: simulated(name, family, size=30, batch=3) for name, family in FAMILIES.items()}
    every = list(families.values())
    calibration = Column("calibration error", [metrics.calibration_error], every, pooled=True)
    overall = [*by_metric(metrics.WHOLE_GRAPH | metrics.FOUND_AND_FALSE, *every), calibration]
    return [
        ScoreTable("overall", f"Held-out systems: mean of {len(families)} families", overall),
        ScoreTable("auroc", "Held-out systems: AUROC", across(metrics.auroc, families)),
        ScoreTable("f1", "Held-out systems: link F1", across(metrics.link_f1, families)),
    ]


def _layout(rng: Generator) -> tuple[np.ndarray, int, int]:
    """Links with about 1.3 causes for each of 5 to 10 variables, their number, and the number of rows."""
    n = int(rng.integers(5, 11))
    return random_links(rng, n, round(1.3 * n)), n, int(rng.choice([300, 500, 1000]))


def kuramoto(rng: Generator) -> Draw:
    """Noisy phases that pull on one another, seen through their sines."""
    links, n, length = _layout(rng)
    speeds, pull, dt = rng.uniform(1, 3, n), links * rng.uniform(0.3, 0.8, (n, n)), 0.1

    def advance(phase: np.ndarray) -> np.ndarray:
        drift = speeds + (pull * np.sin(phase[:, None] - phase)).sum(axis=0)
        return phase + dt * drift + 0.25 * np.sqrt(dt) * rng.standard_normal(n)

    return np.sin(trajectory(advance, rng.uniform(0, 2 * np.pi, n), length, 3)), links


def food_web(rng: Generator) -> Draw:
    """Lotka-Volterra populations, counted with error. Half of the prey also feel their predator."""
    links, n, length = _layout(rng)
    gains = np.where(links, rng.uniform(0.3, 0.9, (n, n)), 0)
    gains = gains - gains.T * (rng.random((n, n)) < 0.5) * rng.uniform(0.7, 1.3, (n, n))
    links, dt = gains != 0, 0.1
    gains -= np.diag(rng.uniform(0.3, 0.6, n) + 0.5 * gains.clip(0).sum(axis=0))

    def advance(size: np.ndarray) -> np.ndarray:
        return size * np.exp(dt * (size - 1) @ gains + 0.25 * np.sqrt(dt) * rng.standard_normal(n))

    sizes = trajectory(advance, np.ones(n), length, 6)
    return sizes * np.exp(0.04 * rng.standard_normal(sizes.shape)), links


def henon(rng: Generator) -> Draw:
    """Hénon maps, each mixing its causes into its own last value."""
    links, n, length = _layout(rng)
    mixing = links / links.sum(axis=0).clip(1) * rng.uniform(0.1, 0.3)
    mixing += np.diag(1 - mixing.sum(axis=0))

    def advance(state: np.ndarray) -> np.ndarray:
        return np.array([(1.4 - (state[0] @ mixing) ** 2 + 0.3 * state[1]).clip(-2, 2), state[0]])

    values = trajectory(advance, rng.uniform(0, 0.5, (2, n)), length)[:, 0]
    return values + 0.1 * rng.standard_normal(values.shape), links


def regimes(rng: Generator) -> Draw:
    """A threshold autoregression: the effect's own sign two steps back picks each link's coefficient."""
    links, n, length = _layout(rng)
    low = links * signed_uniform(rng, 0.1, 0.5, n, n) + np.diag(rng.uniform(-0.5, 0.5, n))
    high = links * signed_uniform(rng, 0.1, 0.5, n, n) + np.diag(rng.uniform(-0.5, 0.5, n))

    def advance(state: np.ndarray) -> np.ndarray:
        mean = np.where(state[1] > 0, state[0] @ high, state[0] @ low)
        return np.array([mean.clip(-8, 8) + rng.standard_normal(n), state[0]])

    return trajectory(advance, np.zeros((2, n)), length)[:, 0], links


def hawkes(rng: Generator) -> Draw:
    """Events that excite further events, counted in bins."""
    links, n, length = _layout(rng)
    offspring = links * rng.uniform(0.25, 0.6, (n, n)) + 0.2 * np.eye(n)
    offspring /= max(1, np.abs(np.linalg.eigvals(offspring)).max() / 0.8)
    base, keep, thin = rng.uniform(0.1, 0.4, n), rng.uniform(0.7, 0.9), 4

    def advance(state: np.ndarray) -> np.ndarray:
        events = rng.poisson(base + state[0])
        return np.array([keep * state[0] + (1 - keep) * events @ offspring, state[1] + events])

    return np.diff(trajectory(advance, np.zeros((2, n)), length + 1, thin)[:, 1], axis=0), links


def neural(rng: Generator) -> Draw:
    """Each variable is a small random neural network of the last three values of its causes and itself."""
    links, n, length = _layout(rng)
    inputs = np.tile(links + 0.5 * np.eye(n), (3, 1))
    first = inputs * rng.standard_normal((6, 3 * n, n)) * 1.5 / np.sqrt(inputs.sum(axis=0))
    bias, second = rng.standard_normal((6, n)), rng.standard_normal((6, n)) / 2

    def advance(state: np.ndarray) -> np.ndarray:
        mean = (second * np.tanh(state.ravel() @ first + bias)).sum(axis=0)
        return np.vstack([mean + 0.5 * rng.standard_normal(n), state[:2]])

    return trajectory(advance, np.zeros((3, n)), length)[:, 0], links


def epidemic(rng: Generator) -> Draw:
    """New cases in towns with travel between them, waning immunity and a shared season."""
    links, n, length = _layout(rng)
    contact = links * rng.uniform(0.1, 0.3, (n, n)) + np.diag(rng.uniform(0.5, 0.8, n))
    people, weeks = rng.integers(2_000, 20_000, n), count()

    def advance(state: np.ndarray) -> np.ndarray:
        susceptible, ill, _ = state
        season = (1 + 0.15 * np.sin(2 * np.pi * next(weeks) / 52)) * np.exp(0.15 * rng.standard_normal(n))
        cases = rng.binomial(susceptible, -np.expm1(-season * (ill / people) @ contact - 3e-4))
        returning = rng.binomial(people - susceptible - ill, 0.05)
        return np.array([susceptible - cases + returning, rng.binomial(ill, 0.55) + cases, cases])

    start = np.array([people // 2, people // 50, np.zeros_like(people)])
    return trajectory(advance, start, length)[:, 2], links


def mackey_glass(rng: Generator) -> Draw:
    """Mackey-Glass delay equations, each fed by the delayed output of its causes."""
    links, n, length = _layout(rng)
    feed, delay = links * rng.uniform(0.03, 0.08, (n, n)) + 0.2 * np.eye(n), rng.integers(17, 26)

    def advance(history: np.ndarray) -> np.ndarray:
        now = 0.9 * history[0] + (history[-1] / (1 + history[-1] ** 10)) @ feed
        return np.vstack([now + 0.01 * rng.standard_normal(n), history[:-1]])

    values = trajectory(advance, rng.uniform(0.5, 1.3, (delay, n)), length, 5)[:, 0]
    return values + 0.02 * rng.standard_normal(values.shape), links


SIMULATORS = (kuramoto, food_web, henon, regimes, hawkes, neural, epidemic, mackey_glass)
FAMILIES = {simulate.__name__: simulate for simulate in SIMULATORS}
