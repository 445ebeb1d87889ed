"""Linear systems in which some links act within the step, as in a structural vector autoregression."""

import numpy as np
from numpy.random import Generator

from causaltoolkit.learning.simulators.draws import around, between, pick, shocks, signs

SETTLING = 100


def structural(rng: Generator, links: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
    """The values, and the links that act within the step. These form no cycle; the others have lags."""
    n, order = len(links), pick(rng, {1: 6, 2: 2, 3: 2})
    rank = rng.permutation(n) if rng.random() < 0.5 else np.arange(n)
    is_instant = links & (rank[:, None] < rank) & (rng.random((n, n)) < rng.uniform(0.3, 1.1))
    strength = between(rng, np.clip(4 / np.sqrt(length), 0.2, 0.6), 1)
    weights = around(rng, strength, (n, n), 0.4).clip(max=1.2) * signs(rng, (n, n))
    mixing = np.linalg.inv(np.eye(n) - weights * is_instant)

    lags = rng.integers(order, size=(n, n))
    lagged = np.array([weights * (links & ~is_instant & (lags == lag)) for lag in range(order)])
    memory = rng.uniform(0, 0.95, n) * (rng.random(n) < pick(rng, {1.0: 6, 0.5: 4}))
    if wanders := rng.random() < 0.25:
        memory[np.argmin(links.sum(axis=0))] = 1
    lagged[0] += np.diag(memory)
    lagged = lagged @ mixing
    companion = np.hstack([np.vstack(lagged), np.eye(n * order, n * (order - 1))])
    excess = np.abs(np.linalg.eigvals(companion)).max() / (1 if wanders else 0.96)
    lagged /= max(excess, 1) ** np.arange(1, order + 1)[:, None, None]

    values = (shocks(rng, SETTLING + length, n) * around(rng, 1, n, 0.9)) @ mixing
    oldest_first = np.vstack(lagged[::-1])
    for step in range(order, len(values)):
        values[step] += values[step - order : step].ravel() @ oldest_first
    return values[SETTLING:], is_instant
