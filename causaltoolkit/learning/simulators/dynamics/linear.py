"""Linear vector autoregressions: structural, error-correcting, and with feedback."""

import numpy as np
from numpy.random import Generator

from causaltoolkit.learning.simulators.draws import BURN_IN, around, between, pick, signs
from causaltoolkit.learning.simulators.dynamics.compiled import compiled
from causaltoolkit.learning.simulators.inputs import innovations
from causaltoolkit.learning.simulators.system import System

AR_STYLES = {"none": 1, "mild": 4, "either sign": 2, "strong": 2, "oscillating": 1, "high order": 2}
MAX_ORDER = 5


def ar_coefficients(rng: Generator, n: int) -> np.ndarray:
    """Of `n` stable autoregressions, from random partial autocorrelations by the Levinson recursion."""
    usual, partial = pick(rng, AR_STYLES), np.zeros((n, MAX_ORDER))
    for row in partial:
        style = usual if rng.random() < 0.8 else pick(rng, AR_STYLES)
        if style == "mild":
            row[0] = rng.uniform(0.05, 0.8)
        elif style == "either sign":
            row[0] = rng.uniform(-0.9, 0.9)
        elif style == "strong":
            row[0] = 1 - between(rng, 0.01, 0.3)
        elif style == "oscillating":
            row[:2] = np.cos(between(rng, 0.15, 2.2)), -rng.uniform(0.3, 0.95)
        elif style == "high order":
            order = rng.integers(2, MAX_ORDER + 1)
            row[:order] = rng.uniform(-1, 1, order) * rng.uniform(0.3, 0.8) / np.sqrt(1 + np.arange(order))
    for k in range(1, MAX_ORDER):
        partial[:, :k] -= partial[:, k : k + 1] * partial[:, k - 1 :: -1]
    return np.tile(partial[0], (n, 1)) if rng.random() < 0.15 else partial


def _var(coefficients: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The VAR with these ``[lag - 1, cause, effect]`` coefficients, after the burn-in."""
    values = noise.copy()
    for step in range(len(coefficients), len(values)):
        for lag in range(len(coefficients)):
            values[step] += values[step - 1 - lag] @ coefficients[lag]
    return values[BURN_IN:]


def _at_random_lags(rng: Generator, weights: np.ndarray, order: int) -> np.ndarray:
    """VAR coefficients in which each link acts at one lag."""
    lags = rng.integers(order, size=weights.shape)
    return np.array([weights * (lags == lag) for lag in range(order)])


def structural(rng: Generator, links: np.ndarray, length: int) -> System:
    """Some links act within the step. These form no cycle; the others have lags."""
    n, order = len(links), pick(rng, {1: 6, 2: 2, 3: 2})
    rank = rng.permutation(n) if rng.random() < 0.5 else np.arange(n)
    is_instant = links & (rank[:, None] < rank) & (rng.random((n, n)) < rng.uniform(0.3, 1.1))
    strength = between(rng, np.clip(4 / np.sqrt(length), 0.2, 0.6), 1)
    weights = links * around(rng, strength, (n, n), 0.4).clip(max=1.2) * signs(rng, (n, n))
    memory = rng.uniform(0, 0.95, n) * (rng.random(n) < pick(rng, {1.0: 6, 0.5: 4}))
    return _structural_var(rng, weights, is_instant, memory, order, length)


def regulated(rng: Generator, links: np.ndarray, length: int) -> System:
    """A policy rule: x1 answers x0, mostly within the step, and later pushes x0 back."""
    n = len(links)
    weights, is_instant = links * around(rng, 0.3, (n, n), 0.4) * signs(rng, (n, n)), np.zeros((n, n), bool)
    weights[0, 1], weights[1, 0] = (
        between(rng, 0.25, 1.5),
        -between(rng, min(2.5 / np.sqrt(length), 0.3), 0.6),
    )
    is_instant[0, 1] = rng.random() < 0.75
    return _structural_var(
        rng, weights, is_instant, rng.uniform(0.2, 0.95, n), int(rng.integers(1, 5)), length
    )


def _structural_var(
    rng: Generator, weights: np.ndarray, is_instant: np.ndarray, memory: np.ndarray, order: int, length: int
) -> System:
    """With each delayed link at a lag up to `order`, and damped until it is stable."""
    n, links = len(weights), weights != 0
    mixing = np.linalg.inv(np.eye(n) - weights * is_instant)
    if has_unit_root := rng.random() < 0.25:
        memory[np.argmin(links.sum(axis=0))] = 1
    lagged = _at_random_lags(rng, weights * ~is_instant, order)
    lagged[0] += np.diag(memory)
    lagged = lagged @ mixing
    companion = np.hstack([np.vstack(lagged), np.eye(n * order, n * (order - 1))])
    excess = np.abs(np.linalg.eigvals(companion)).max() / (1 if has_unit_root else 0.96)
    lagged /= max(excess, 1) ** np.arange(1, order + 1)[:, None, None]
    noise = innovations(rng, BURN_IN + length, n) * around(rng, 1, n, 0.9)
    return System(compiled(_var)(lagged, noise @ mixing), links, is_instant)


def error_correction(rng: Generator, links: np.ndarray, length: int) -> System:
    """Random walks, and variables that close part of their distance from their causes, as prices do."""
    n, has_causes = len(links), links.any(axis=0)
    speed = around(rng, between(rng, np.clip(12 / length, 0.03, 0.5), 1), n).clip(max=1) * has_causes
    shares = links * rng.uniform(0.3, 1, (n, n))
    weights = speed * shares / shares.sum(axis=0).clip(1e-9)
    momentum = rng.uniform(-0.2, 0.8, n) * ~has_causes * rng.integers(2)
    lagged = np.vstack([_at_random_lags(rng, weights, pick(rng, {1: 7, 3: 2, 8: 1})), np.zeros((1, n, n))])
    lagged[:2] += [np.diag(1 - speed + momentum), np.diag(-momentum)]
    drift = rng.normal(0, 0.3) * ~has_causes * (rng.random() < 0.4)
    values = compiled(_var)(lagged, drift + innovations(rng, BURN_IN + length, n) * around(rng, 1, n, 1.2))
    values = (values - values.mean(axis=0)) / values.std(axis=0).max()
    return System(np.exp(rng.uniform(0.2, 1) * values) if rng.random() < 0.25 else values, links)


def feedback(rng: Generator, n: int, length: int) -> System:
    """x0 -> x1 with a weaker link back. Only the stronger is labelled, as a pair classifier needs."""
    forward = rng.choice([-1, 1]) * rng.uniform(0.4, 0.9)
    limit = 0.3 / abs(forward)  # keeps the loop stable
    transition = np.diag(rng.uniform(-0.3, 0.4, n))
    transition[0, 1], transition[1, 0] = forward, np.clip(forward * rng.uniform(-0.7, 0.7), -limit, limit)
    values = _var(transition[None], rng.standard_normal((BURN_IN + length, n)))
    return System(values, np.triu(transition, 1) != 0)
