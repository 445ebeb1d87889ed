"""Systems that move by themselves, with little or no noise: oscillators, stirred flows and maps."""

import numpy as np
from numpy.random import Generator

from causaltoolkit.data.scale import standardize
from causaltoolkit.learning.simulators.draws import around, between, pick, signs
from causaltoolkit.learning.simulators.world.compiled import compiled

SETTLING = 100
ONE = -1  # in a monomial, the state that is always 1
# A monomial adds coefficient * state[a] * state[b] * state[c] to the slope of state[target].
Monomial = tuple[int, float, int, int, int]


@compiled
def _integrate(places, coefficients, start, length, pace, dt, jitter, rng):  # type: ignore[no-untyped-def]
    """Fourth-order Runge-Kutta with `pace` steps to a sample, and random kicks of size `jitter`."""
    n = len(start)
    state, trial, slopes = start.copy(), np.ones(n + 1), np.zeros((4, n))
    values = np.empty((length, n))
    for row in range(length):
        for _ in range(pace):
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
    return values


def _solve(
    rng: Generator, field: list[Monomial], n_states: int, length: int, step: float, dt: float, jitter: float
) -> np.ndarray:
    table, pace = np.array(field), int(np.ceil(step / dt))
    places, start = table[:, [0, 2, 3, 4]].astype(int), rng.uniform(0.1, 1, n_states)
    return _integrate(places, table[:, 1].copy(), start, SETTLING + length, pace, step / pace, jitter, rng)[
        SETTLING:
    ]


def _oscillator(kind: str, x: int, rng: Generator) -> list[tuple]:
    """One node's equations in the states x, y and z, scaled to a size and a frequency near 1."""
    y, z, u = x + 1, x + 2, rng.uniform(0.8, 1.25)
    equations: dict[str, list[tuple]] = {
        "van der Pol": [(x, 1, y), (y, -1, x), (y, u, y), (y, -u, x, x, y)],
        "circle": [(x, -1, y), (y, 1, x), (x, u / 3, x), (y, u / 3, y),
                   *((s, -u / 3, s, t, t) for s in (x, y) for t in (x, y))],
        "excitable": [(x, 3, x), (x, -1, x, x, x), (x, -3, y), (x, 1.3 * u),
                      (y, 0.4, x), (y, -0.3, y), (y, 0.25)],
        "spiral": [(x, -1, y), (x, -1, z), (y, 1, x), (y, 0.17 * u, y), (z, 0.04), (z, 5, x, z), (z, -6, z)],
        "convection": [(x, 1.25, y), (x, -1.25, x), (y, 4 * u, x), (y, -0.125, y), (y, -1, x, z),
                       (z, 1, x, y), (z, -0.33, z)],
    }  # fmt: skip
    return [(*monomial, ONE, ONE, ONE)[:5] for monomial in equations[kind]]


def oscillators(rng: Generator, links: np.ndarray, length: int) -> np.ndarray:
    """Self-sustained oscillators, regular or chaotic, of which one coordinate each is seen."""
    n = len(links)
    kinds = {"van der Pol": 2.0, "circle": 2.0, "excitable": 2.0, "spiral": 2.0, "convection": 2.0}
    usual, is_mixed = pick(rng, kinds), rng.random() < 0.2
    speeds = rng.uniform(1 - (detuning := rng.uniform(0.05, 0.55)), 1 + detuning, n)
    field: list[Monomial] = []
    for j in range(n):
        equations = _oscillator(pick(rng, kinds) if is_mixed else usual, 3 * j, rng)
        field += [(target, speeds[j] * weight, a, b, c) for target, weight, a, b, c in equations]
    style = pick(rng, {"difference": 6, "level": 3, "square": 1})
    weights = around(rng, between(rng, 0.04, 0.4), (n, n), 0.4) / np.sqrt(links.sum(axis=0).clip(1))
    for cause, effect in zip(*np.nonzero(links), strict=True):
        weight = weights[cause, effect] / (3 if style == "square" else 1)
        field.append((3 * effect, weight, 3 * cause, 3 * cause if style == "square" else ONE, ONE))
        if style == "difference":
            field.append((3 * effect, -weight, 3 * effect, ONE, ONE))
    jitter = between(rng, 0.03, 0.5) if usual not in ("spiral", "convection") else between(rng, 1e-4, 0.015)
    step = between(rng, np.clip(80 / length, 0.08, 1), 1.6)
    return _solve(rng, field, 3 * n, length, step, 0.15, jitter)[:, ::3]


def stirred(rng: Generator, n: int, length: int) -> tuple[np.ndarray, np.ndarray]:
    """Forced, damped modes in random triads that exchange energy, as in a fluid; and their links."""
    links = np.zeros((n, n), dtype=bool)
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
    field += [(j, -damping[j], j, ONE, ONE) for j in range(n)] + [
        (j, forcing[j], ONE, ONE, ONE) for j in range(n)
    ]
    jitter = np.sqrt(2 * damping.mean()) * between(rng, 0.1, 1)
    return _solve(rng, field, n, length, between(rng, 0.1, 1.2), 0.12, jitter), links


@compiled
def _iterate(kinds, growth, weights, lags, style, noise, values):  # type: ignore[no-untyped-def]
    for t in range(lags.max(), len(values)):
        for j in range(len(kinds)):
            own, total, pull = values[t - 1, j], 0.0, 0.0
            for i in np.flatnonzero(weights[:, j]):
                other = values[t - lags[i, j], i]
                total += weights[i, j]
                pull += weights[i, j] * (4 * other * (1 - other) if style == 3 else other)
            x = (1 - total) * own + pull if style == 0 else own
            if kinds[j] == 0:
                x = growth[j] * 4 * x * (1 - x)
            elif kinds[j] == 1:
                x = growth[j] * (1 - abs(2 * x - 1))
            else:
                x = growth[j] * 9 * x * np.exp(1 - 9 * x)
            x = x * (1 - pull) if style == 1 else (1 - total) * x + pull if style > 1 else x
            values[t, j] = 1 - abs(1 - abs(x + noise[t, j]))
    return values


def maps(rng: Generator, links: np.ndarray, length: int) -> np.ndarray:
    """Chaotic maps of the unit interval: mixed before or after the map, or competing for growth."""
    n = len(links)
    kinds = np.full(n, pick(rng, {0: 6, 1: 2, 2: 2}))
    weights = links * around(rng, between(rng, 0.02, 0.35), (n, n), 0.5)
    weights /= (weights.sum(axis=0) / 0.6).clip(1)
    lags = rng.integers(1, 1 + pick(rng, {1: 7, 3: 2, 6: 1}), (n, n))
    noise = between(rng, 1e-4, 0.03) * rng.standard_normal((SETTLING + length, n))
    growth, start = rng.uniform(rng.uniform(0.89, 0.99), 1, n), rng.uniform(0.1, 0.9, noise.shape)
    return standardize(_iterate(kinds, growth, weights, lags, rng.integers(4), noise, start)[SETTLING:])
