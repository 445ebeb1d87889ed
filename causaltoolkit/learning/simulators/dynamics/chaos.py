"""Nearly deterministic dynamical systems: coupled oscillators, triads of modes, and chaotic maps."""

import numpy as np
from numpy.random import Generator

from causaltoolkit.learning.simulators.draws import BURN_IN, around, between, pick, signs
from causaltoolkit.learning.simulators.dynamics.compiled import compiled
from causaltoolkit.learning.simulators.system import System, no_links

ONE = -1  # in a monomial, the state that is always 1
# A monomial adds coefficient * state[a] * state[b] * state[c] to the slope of state[target].
Monomial = tuple[int, float, int, int, int]
OSCILLATORS = ("van der Pol", "Hopf", "excitable", "Rössler", "Lorenz")
LOGISTIC, TENT, RICKER = range(3)
# Couplings: mixed before the map, competing for growth, mixed after it with the cause or with its image.
BEFORE, COMPETING, AFTER, AFTER_MAPPED = range(4)


def _integrate(places, coefficients, start, length, substeps, dt, jitter, rng):  # type: ignore[no-untyped-def]
    """Fourth-order Runge-Kutta with `substeps` steps to a sample, and random kicks of size `jitter`."""
    n = len(start)
    state, trial, slopes = start.copy(), np.ones(n + 1), np.zeros((4, n))
    values = np.empty((BURN_IN + length, n))
    for row in range(len(values)):
        for _ in range(substeps):
            for stage in range(4):
                for j in range(n):
                    trial[j] = state[j] + (0.0, 0.5, 0.5, 1.0)[stage] * dt * slopes[stage - 1, j]
                slopes[stage] = 0.0
                for k in range(len(places)):
                    product = trial[places[k, 1]] * trial[places[k, 2]] * trial[places[k, 3]]
                    slopes[stage, places[k, 0]] += coefficients[k] * product
            for j in range(n):
                state[j] += dt / 6 * (slopes[0, j] + 2 * slopes[1, j] + 2 * slopes[2, j] + slopes[3, j])
                state[j] += jitter * np.sqrt(dt) * rng.standard_normal()
        values[row] = state
    return values[BURN_IN:]


def _solve(
    rng: Generator, field: list[Monomial], n_states: int, length: int, step: float, dt: float, jitter: float
) -> np.ndarray:
    table, substeps = np.array(field), int(np.ceil(step / dt))
    places, coefficients = table[:, [0, 2, 3, 4]].astype(int), table[:, 1].copy()
    start = rng.uniform(0.1, 1, n_states)
    return compiled(_integrate)(places, coefficients, start, length, substeps, step / substeps, jitter, rng)


def _oscillator(kind: str, x: int, rng: Generator) -> list[tuple]:
    """One node's equations in the states x, y and z, scaled to a size and a frequency near 1."""
    y, z, u = x + 1, x + 2, rng.uniform(0.8, 1.25)
    equations: dict[str, list[tuple]] = {
        "van der Pol": [(x, 1, y), (y, -1, x), (y, u, y), (y, -u, x, x, y)],
        "Hopf": [(x, -1, y), (y, 1, x), (x, u / 3, x), (y, u / 3, y),
                 *((s, -u / 3, s, t, t) for s in (x, y) for t in (x, y))],
        "excitable": [(x, 3, x), (x, -1, x, x, x), (x, -3, y), (x, 1.3 * u),
                      (y, 0.4, x), (y, -0.3, y), (y, 0.25)],
        "Rössler": [(x, -1, y), (x, -1, z), (y, 1, x), (y, 0.17 * u, y), (z, 0.04), (z, 5, x, z), (z, -6, z)],
        "Lorenz": [(x, 1.25, y), (x, -1.25, x), (y, 4 * u, x), (y, -0.125, y), (y, -1, x, z),
                   (z, 1, x, y), (z, -0.33, z)],
    }  # fmt: skip
    return [(*monomial, ONE, ONE, ONE)[:5] for monomial in equations[kind]]


def oscillators(rng: Generator, links: np.ndarray, length: int) -> System:
    """Self-sustained oscillators, regular or chaotic, of which one coordinate each is seen."""
    n, detuning = len(links), rng.uniform(0.05, 0.55)
    kinds = rng.choice(OSCILLATORS, n if rng.random() < 0.2 else 1)
    field: list[Monomial] = []
    for j in range(n):
        speed, equations = 1 + detuning * rng.uniform(-1, 1), _oscillator(rng.choice(kinds), 3 * j, rng)
        field += [(target, speed * weight, a, b, c) for target, weight, a, b, c in equations]
    style = pick(rng, {"difference": 6, "level": 3, "square": 1})
    weights = around(rng, between(rng, 0.04, 0.4), (n, n), 0.4) / np.sqrt(links.sum(axis=0).clip(1))
    for cause, effect in np.argwhere(links):
        weight = weights[cause, effect] / (3 if style == "square" else 1)
        field.append((3 * effect, weight, 3 * cause, 3 * cause if style == "square" else ONE, ONE))
        if style == "difference":
            field.append((3 * effect, -weight, 3 * effect, ONE, ONE))
    jitter = between(rng, 1e-4, 0.015) if kinds[0] in ("Rössler", "Lorenz") else between(rng, 0.03, 0.5)
    step = between(rng, np.clip(80 / length, 0.08, 1), 1.6)
    return System(_solve(rng, field, 3 * n, length, step, 0.15, jitter)[:, ::3], links, np.nan)


def triads(rng: Generator, links: np.ndarray, length: int) -> System:
    """Forced, damped modes in random triads that exchange energy, as in a fluid.

    The triads make a graph of their own, of at least three variables. `links` gives only its size.
    """
    n = max(len(links), 3)
    links = no_links(n)
    field: list[Monomial] = []
    count = max(1, int(n * rng.uniform(0.5, 1.3)) - 1)
    reach = n if rng.random() < 0.5 else min(n, int(rng.integers(4, 8)))
    for triad in range(count):
        first = np.clip(triad * n // count - reach // 2, 0, n - reach)
        a, b, c = first + rng.choice(reach, 3, replace=False)
        gains = around(rng, 1, 2, 0.4) * rng.choice([-1, 1], 2) * [1, rng.random() < 0.25]
        for target, gain, left, right in ((a, gains[0], b, c), (c, gains[1], a, b), (b, -gains.sum(), a, c)):
            if gain:
                field.append((target, gain, left, right, ONE))
                links[[left, right], target] = True
    damping = around(rng, between(rng, 0.03, 0.5), n, 0.4)
    forcing = damping * around(rng, between(rng, 0.5, 6), n) * signs(rng, n)
    for j in range(n):
        field += [(j, -damping[j], j, ONE, ONE), (j, forcing[j], ONE, ONE, ONE)]
    jitter = np.sqrt(2 * damping.mean()) * between(rng, 0.1, 1)
    return System(_solve(rng, field, n, length, between(rng, 0.1, 1.2), 0.12, jitter), links, np.nan)


def _iterate(kind, growth, weights, lags, coupling, noise, values):  # type: ignore[no-untyped-def]
    totals = weights.sum(axis=0)
    for t in range(lags.max(), len(values)):
        for j in range(len(growth)):
            pull = 0.0
            for i in np.flatnonzero(weights[:, j]):
                other = values[t - lags[i, j], i]
                pull += weights[i, j] * (4 * other * (1 - other) if coupling == AFTER_MAPPED else other)
            x = (1 - totals[j]) * values[t - 1, j] + pull if coupling == BEFORE else values[t - 1, j]
            if kind == LOGISTIC:
                x = growth[j] * 4 * x * (1 - x)
            elif kind == TENT:
                x = growth[j] * (1 - abs(2 * x - 1))
            else:
                x = growth[j] * 9 * x * np.exp(1 - 9 * x)
            if coupling == COMPETING:
                x *= 1 - pull
            elif coupling != BEFORE:
                x = (1 - totals[j]) * x + pull
            values[t, j] = 1 - abs(1 - abs(x + noise[t, j]))  # reflected into the unit interval
    return values[BURN_IN:]


def maps(rng: Generator, links: np.ndarray, length: int) -> System:
    """Coupled chaotic maps of the unit interval."""
    n, kind = len(links), pick(rng, {LOGISTIC: 6, TENT: 2, RICKER: 2})
    weights = links * around(rng, between(rng, 0.02, 0.35), (n, n), 0.5)
    weights /= (weights.sum(axis=0) / 0.6).clip(1)
    lags = rng.integers(1, 1 + pick(rng, {1: 7, 3: 2, 6: 1}), (n, n))
    noise = between(rng, 1e-4, 0.03) * rng.standard_normal((BURN_IN + length, n))
    growth, start = rng.uniform(rng.uniform(0.89, 0.99), 1, n), rng.uniform(0.1, 0.9, noise.shape)
    return System(compiled(_iterate)(kind, growth, weights, lags, rng.integers(4), noise, start), links)
