"""Simulated systems for testing only. No model may be trained or tuned on them.

Values have time in the rows; a truth is a ``[cause, effect]`` matrix with an empty diagonal.
"""

import numpy as np

from causaltoolkit.bench.metrics import LINK, LINK_AT_LAG_0
from causaltoolkit.data.scale import standardize

LABELS = ("->", "<-", "none")
TRIPLES = ("chain", "common cause")
BURN_IN = 50


def pair_truth(label: str) -> np.ndarray:
    """The truth of a pair with one of `LABELS`."""
    return np.array([[False, label == "->"], [label == "<-", False]])


def linear_test_pair(length: int, label: str, rng: np.random.Generator) -> np.ndarray:
    """The paper's linear test: its training system, with the noise variance drawn from four values."""
    from causaltoolkit.learning.simulators.paper import linear_pair

    return linear_pair(length, label, rng, noise_variance=rng.choice([0.5, 1.0, 1.5, 2.0]))


def nonlinear_test_pair(length: int, label: str, rng: np.random.Generator) -> np.ndarray:
    """The paper's nonlinear test, in which cause and effect are uncorrelated at every lag."""
    noise = rng.standard_normal((2, BURN_IN + length))
    cause = _remember(0.9 * noise[0], 0.2)
    drive = np.exp(-((_delay(cause, 1) + _delay(cause, 2)) ** 2)) if label != "none" else 0.0
    effect = -0.5 + drive + 0.3 * noise[1]
    for step in range(1, len(effect)):
        effect[step] += 0.7 * np.cos(effect[step - 1] ** 2)
    values = standardize(np.column_stack([cause, effect])[BURN_IN:])
    return values[:, ::-1] if label == "<-" else values


def triple(length: int, shape: str, linear: bool, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Three variables in random order, as one of `TRIPLES`, and their truth.

    In both shapes the second variable helps to predict the third. Looking at pairs alone then finds
    a link that is not there: first -> third in a chain, second -> third under a common cause.
    """

    def driven_by(cause: np.ndarray, lag: int) -> np.ndarray:
        push = _delay(cause, lag) if linear else 1.5 * np.tanh(2 * _delay(cause, lag))
        push = push * rng.choice([-1, 1]) * rng.uniform(0.6, 1.0)
        return _remember(push + rng.standard_normal(len(cause)), rng.uniform(-0.5, 0.5))

    first = _remember(rng.standard_normal(BURN_IN + length), rng.uniform(-0.5, 0.5))
    second = driven_by(first, 1)
    third = driven_by(second, 1) if shape == "chain" else driven_by(first, 2)
    truth = np.zeros((3, 3), dtype=bool)
    truth[0, 1] = truth[1 if shape == "chain" else 0, 2] = True
    order = rng.permutation(3)
    return standardize(np.column_stack([first, second, third])[BURN_IN:, order]), truth[np.ix_(order, order)]


def lagged_pair(length: int, rng: np.random.Generator, strength: float = 0.3, lag: int = 1) -> np.ndarray:
    """Two AR(0.5) series; the first drives the second `lag` steps later."""
    noise = rng.standard_normal((2, BURN_IN + length))
    cause = _remember(noise[0], 0.5)
    effect = _remember(strength * _delay(cause, lag) + noise[1], 0.5)
    return standardize(np.column_stack([cause, effect])[BURN_IN:])


def variance_pair(length: int, rng: np.random.Generator) -> np.ndarray:
    """Two AR(0.5) series; the second's noise is twice as large after a step where the first was positive."""
    noise = rng.standard_normal((2, BURN_IN + length))
    cause = _remember(noise[0], 0.5)
    effect = _remember(np.where(_delay(cause, 1) > 0, 2.0, 1.0) * noise[1], 0.5)
    return standardize(np.column_stack([cause, effect])[BURN_IN:])


def cointegrated_pair(length: int, rng: np.random.Generator) -> np.ndarray:
    """A random walk, and a series that closes 30% of its distance from the walk at each step."""
    noise = rng.standard_normal((2, BURN_IN + length))
    cause = noise[0].cumsum()
    effect = _remember(0.3 * _delay(cause, 1) + noise[1], 0.7)
    return standardize(np.column_stack([cause, effect])[BURN_IN:])


def independent(length: int, n_variables: int, rng: np.random.Generator) -> np.ndarray:
    """Unlinked AR(1) series, each with a memory of its own from -0.5 to 0.9."""
    noise = rng.standard_normal((n_variables, BURN_IN + length))
    return np.column_stack([_remember(shocks, rng.uniform(-0.5, 0.9)) for shocks in noise])[BURN_IN:]


def lorenz96(
    rng: np.random.Generator,
    n_variables: int = 10,
    length: int = 500,
    forcing: float = 40.0,
    step: float = 0.1,
    noise: float = 0.1,
) -> tuple[np.ndarray, np.ndarray]:
    """Lorenz's (1996) ring, ``dx[i]/dt = (x[i+1] - x[i-2]) x[i-1] - x[i] + forcing``, and its truth.

    It is sampled every `step` time units, with Gaussian observation noise of standard deviation `noise`.
    """
    ring = np.arange(n_variables)
    ahead, behind, two_behind = ((ring + shift) % n_variables for shift in (1, -1, -2))

    def slope(x: np.ndarray) -> np.ndarray:
        return (x[ahead] - x[two_behind]) * x[behind] - x + forcing

    substeps = int(np.ceil(step / 0.01))  # Runge-Kutta steps short enough for a forcing of 40
    dt = step / substeps
    state = rng.standard_normal(n_variables)
    values = np.empty((BURN_IN + length, n_variables))
    for row in range(len(values)):
        for _ in range(substeps):
            k1 = slope(state)
            k2 = slope(state + dt / 2 * k1)
            k3 = slope(state + dt / 2 * k2)
            state = state + dt / 6 * (k1 + 2 * k2 + 2 * k3 + slope(state + dt * k3))
        values[row] = state
    truth = np.zeros((n_variables, n_variables), dtype=bool)
    truth[ahead, ring] = truth[behind, ring] = truth[two_behind, ring] = True
    return values[BURN_IN:] + noise * rng.standard_normal((length, n_variables)), truth


def structural_var(length: int, gaussian: bool, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Six variables with four acyclic links within the step and four at lag 1 or 2, and their truth."""
    n, pairs = 6, rng.permutation(np.column_stack(np.triu_indices(6, 1)))
    same_step, lagged = pairs[:4], rng.permuted(pairs[4:8], axis=1)
    truth = np.zeros((n, n), dtype=np.int8)
    truth[*same_step.T], truth[*lagged.T] = LINK_AT_LAG_0, LINK
    mixing = np.linalg.inv(np.eye(n) - (truth == LINK_AT_LAG_0) * _weights(rng, 0.4, 0.8, n, n))
    shape = (BURN_IN + length, n)
    shocks = rng.standard_normal(shape)
    if not gaussian:
        shocks = standardize(np.where(rng.random(n) < 0.5, rng.exponential(size=shape), rng.random(shape)))
    values = _stable_var(truth == LINK, mixing, shocks * rng.uniform(0.7, 1.4, n), rng)
    order = rng.permutation(n)
    return values[:, order], truth[np.ix_(order, order)]


def obscured_var(
    length: int, sensor_noise: float, confounded: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """15 variables with 30 links at lag 1 or 2, and their truth.

    `sensor_noise` is in standard deviations of the signal. Three hidden AR(0.8) drivers reach variables after
    one to three steps, so many that the share `confounded` of all pairs have one in common.
    """
    n = 15
    links = np.zeros((n, n), dtype=bool)
    links.flat[rng.choice(np.flatnonzero(~np.eye(n, dtype=bool)), 2 * n, replace=False)] = True
    shocks = rng.standard_normal((BURN_IN + length, n))
    reach = np.sqrt(1 - (1 - confounded) ** (1 / 3))
    for reached in rng.random((3, n)) < reach:
        driver = _remember(rng.standard_normal(len(shocks)), 0.8)
        for column in np.flatnonzero(reached):
            shocks[:, column] += _weights(rng, 0.5, 1.5) * _delay(driver, int(rng.integers(1, 4)))
    values = _stable_var(links, np.eye(n), shocks, rng)
    return values + sensor_noise * rng.standard_normal(values.shape), links


def _weights(rng: np.random.Generator, low: float, high: float, *shape: int) -> np.ndarray:
    return rng.uniform(low, high, shape) * rng.choice([-1, 1], shape)


def _stable_var(
    links: np.ndarray, mixing: np.ndarray, shocks: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """A standardized VAR(2) with these lagged links. `mixing` spreads each step's impulses within it."""
    n = len(links)
    weights, is_late = links * _weights(rng, 0.25, 0.5, n, n), rng.random((n, n)) < 0.5
    lags = np.vstack([weights * ~is_late + np.diag(rng.uniform(0.2, 0.7, n)), weights * is_late]) @ mixing
    while np.abs(np.linalg.eigvals(np.hstack([lags, np.eye(2 * n, n)]))).max() > 0.95:
        lags *= 0.95
    values = shocks @ mixing
    for step in range(2, len(values)):
        values[step] += np.r_[values[step - 1], values[step - 2]] @ lags
    return standardize(values[BURN_IN:])


def _delay(values: np.ndarray, lag: int) -> np.ndarray:
    return np.r_[np.zeros(lag), values[:-lag]]


def _remember(shocks: np.ndarray, memory: float) -> np.ndarray:
    """The AR(1) series that these shocks drive."""
    from scipy.signal import lfilter

    return lfilter([1.0], [1.0, -memory], shocks)
