"""Data-generating processes for testing. No model is trained on them, but for the paper's linear pairs.

Values have time in the rows; a truth is a ``[cause, effect]`` matrix with an empty diagonal.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from causaltoolkit.bench.metrics import LINK, LINK_AT_LAG_0
from causaltoolkit.data.scale import standardize
from causaltoolkit.learning.simulators.dynamics.acyclic import linear_pair

LABELS = ("->", "<-", "none")
TRIPLES = ("chain", "common cause")
BURN_IN = 50
LORENZ_VARIABLES, LORENZ_FORCING = 10, 40.0
LORENZ_STEP, RUNGE_KUTTA_STEPS = 0.1, 10  # the time between two rows, and its parts

Draw = tuple[np.ndarray, np.ndarray]  # values and their truth
Step = Callable[[np.ndarray], np.ndarray]


def pair_truth(label: str) -> np.ndarray:
    """The truth of a pair with one of `LABELS`."""
    return np.array([[False, label == "->"], [label == "<-", False]])


def linear_test_pair(length: int, label: str, rng: Generator) -> np.ndarray:
    """The paper's linear test: its training system, with the noise variance drawn from four values."""
    return linear_pair(length, label, rng, noise_variance=rng.choice([0.5, 1.0, 1.5, 2.0]))


def nonlinear_test_pair(length: int, label: str, rng: Generator) -> np.ndarray:
    """The paper's nonlinear test, in which cause and effect are uncorrelated at every lag."""
    noise = rng.standard_normal((2, BURN_IN + length))
    cause = _ar1(0.9 * noise[0], 0.2)
    drive = np.exp(-((_lagged(cause, 1) + _lagged(cause, 2)) ** 2)) if label != "none" else 0.0
    effect = -0.5 + drive + 0.3 * noise[1]
    for step in range(1, len(effect)):
        effect[step] += 0.7 * np.cos(effect[step - 1] ** 2)
    values = standardize(np.column_stack([cause, effect])[BURN_IN:])
    return values[:, ::-1] if label == "<-" else values


def triple(length: int, shape: str, linear: bool, rng: Generator) -> Draw:
    """Three variables in random order, as one of `TRIPLES`, and their truth.

    In both shapes the second variable helps to predict the third. Looking at pairs alone then finds
    a link that is not there: first -> third in a chain, second -> third under a common cause.
    """

    def driven_by(cause: np.ndarray, lag: int) -> np.ndarray:
        drive = _lagged(cause, lag) if linear else 1.5 * np.tanh(2 * _lagged(cause, lag))
        drive = drive * rng.choice([-1, 1]) * rng.uniform(0.6, 1.0)
        return _ar1(drive + rng.standard_normal(len(cause)), rng.uniform(-0.5, 0.5))

    first = _ar1(rng.standard_normal(BURN_IN + length), rng.uniform(-0.5, 0.5))
    second = driven_by(first, 1)
    third = driven_by(second, 1) if shape == "chain" else driven_by(first, 2)
    truth = np.zeros((3, 3), dtype=bool)
    truth[0, 1] = truth[1 if shape == "chain" else 0, 2] = True
    order = rng.permutation(3)
    return standardize(np.column_stack([first, second, third])[BURN_IN:, order]), truth[np.ix_(order, order)]


def lagged_pair(length: int, rng: Generator, strength: float = 0.3, lag: int = 1) -> np.ndarray:
    """Two AR(0.5) series; the first drives the second `lag` steps later."""
    noise = rng.standard_normal((2, BURN_IN + length))
    cause = _ar1(noise[0], 0.5)
    effect = _ar1(strength * _lagged(cause, lag) + noise[1], 0.5)
    return standardize(np.column_stack([cause, effect])[BURN_IN:])


def variance_pair(length: int, rng: Generator) -> np.ndarray:
    """Two AR(0.5) series; the second's noise is twice as large after a step where the first was positive."""
    noise = rng.standard_normal((2, BURN_IN + length))
    cause = _ar1(noise[0], 0.5)
    effect = _ar1(np.where(_lagged(cause, 1) > 0, 2.0, 1.0) * noise[1], 0.5)
    return standardize(np.column_stack([cause, effect])[BURN_IN:])


def cointegrated_pair(length: int, rng: Generator) -> np.ndarray:
    """A random walk, and a series that closes 30% of its distance from the walk at each step."""
    noise = rng.standard_normal((2, BURN_IN + length))
    cause = noise[0].cumsum()
    effect = _ar1(0.3 * _lagged(cause, 1) + noise[1], 0.7)
    return standardize(np.column_stack([cause, effect])[BURN_IN:])


def independent(length: int, n_variables: int, rng: Generator) -> np.ndarray:
    """Unlinked AR(1) series, each with a coefficient of its own from -0.5 to 0.9."""
    noise = rng.standard_normal((n_variables, BURN_IN + length))
    return np.column_stack([_ar1(shocks, rng.uniform(-0.5, 0.9)) for shocks in noise])[BURN_IN:]


def lorenz96(rng: Generator, length: int = 500, noise: float = 0.1) -> Draw:
    """Lorenz's (1996) ring, ``dx[i]/dt = (x[i+1] - x[i-2]) x[i-1] - x[i] + forcing``, and its truth.

    It is observed with Gaussian noise of standard deviation `noise`.
    """
    ring, dt = np.arange(LORENZ_VARIABLES), LORENZ_STEP / RUNGE_KUTTA_STEPS
    ahead, behind, two_behind = (np.roll(ring, shift) for shift in (-1, 1, 2))

    def slope(x: np.ndarray) -> np.ndarray:
        return (x[ahead] - x[two_behind]) * x[behind] - x + LORENZ_FORCING

    def runge_kutta(state: np.ndarray) -> np.ndarray:
        k1 = slope(state)
        k2 = slope(state + dt / 2 * k1)
        k3 = slope(state + dt / 2 * k2)
        return state + dt / 6 * (k1 + 2 * k2 + 2 * k3 + slope(state + dt * k3))

    values = trajectory(runge_kutta, rng.standard_normal(len(ring)), length, RUNGE_KUTTA_STEPS, BURN_IN)
    truth = np.zeros((len(ring), len(ring)), dtype=bool)
    truth[ahead, ring] = truth[behind, ring] = truth[two_behind, ring] = True
    return values + noise * rng.standard_normal(values.shape), truth


def structural_var(length: int, gaussian: bool, rng: Generator) -> Draw:
    """Six variables with four acyclic links within the step and four at lag 1 or 2, and their truth."""
    n, pairs = 6, rng.permutation(np.column_stack(np.triu_indices(6, 1)))
    same_step, lagged = pairs[:4], rng.permuted(pairs[4:8], axis=1)
    truth = np.zeros((n, n), dtype=np.int8)
    truth[*same_step.T], truth[*lagged.T] = LINK_AT_LAG_0, LINK
    mixing = np.linalg.inv(np.eye(n) - (truth == LINK_AT_LAG_0) * signed_uniform(rng, 0.4, 0.8, n, n))
    shape = (BURN_IN + length, n)
    shocks = rng.standard_normal(shape)
    if not gaussian:
        shocks = standardize(np.where(rng.random(n) < 0.5, rng.exponential(size=shape), rng.random(shape)))
    values = _stable_var(truth == LINK, mixing, shocks * rng.uniform(0.7, 1.4, n), rng)
    order = rng.permutation(n)
    return values[:, order], truth[np.ix_(order, order)]


def obscured_var(length: int, sensor_noise: float, confounded: float, rng: Generator) -> Draw:
    """15 variables with 30 links at lag 1 or 2, and their truth.

    `sensor_noise` is in standard deviations of the signal. Three hidden AR(0.8) drivers reach variables after
    one to three steps, so many that the share `confounded` of all pairs have one in common.
    """
    n = 15
    links = random_links(rng, n, 2 * n)
    shocks = rng.standard_normal((BURN_IN + length, n))
    reach = np.sqrt(1 - (1 - confounded) ** (1 / 3))
    for reached in rng.random((3, n)) < reach:
        driver = _ar1(rng.standard_normal(len(shocks)), 0.8)
        for column in np.flatnonzero(reached):
            shocks[:, column] += signed_uniform(rng, 0.5, 1.5) * _lagged(driver, int(rng.integers(1, 4)))
    values = _stable_var(links, np.eye(n), shocks, rng)
    return values + sensor_noise * rng.standard_normal(values.shape), links


def random_links(rng: Generator, n: int, n_links: int) -> np.ndarray:
    """An Erdős-Rényi graph on `n` variables, with exactly `n_links` directed links."""
    links = np.zeros((n, n), dtype=bool)
    links.flat[rng.choice(np.flatnonzero(~np.eye(n, dtype=bool)), n_links, replace=False)] = True
    return links


def trajectory(step: Step, state: np.ndarray, length: int, thin: int = 1, burn_in: int = 100) -> np.ndarray:
    """`length` states, one after every `thin` steps, once `burn_in` of them have been dropped."""
    states = []
    for _ in range(burn_in + length):
        for _ in range(thin):
            state = step(state)
        states.append(state)
    return np.array(states[burn_in:])


def signed_uniform(rng: Generator, low: float, high: float, *shape: int) -> np.ndarray:
    return rng.uniform(low, high, shape) * rng.choice([-1, 1], shape)


def _stable_var(links: np.ndarray, mixing: np.ndarray, shocks: np.ndarray, rng: Generator) -> np.ndarray:
    """A standardized VAR(2) with these lagged links. `mixing` spreads each step's impulses within it."""
    n = len(links)
    weights, is_late = links * signed_uniform(rng, 0.25, 0.5, n, n), rng.random((n, n)) < 0.5
    lags = np.vstack([weights * ~is_late + np.diag(rng.uniform(0.2, 0.7, n)), weights * is_late]) @ mixing
    while np.abs(np.linalg.eigvals(np.hstack([lags, np.eye(2 * n, n)]))).max() > 0.95:
        lags *= 0.95
    values = shocks @ mixing
    for step in range(2, len(values)):
        values[step] += np.r_[values[step - 1], values[step - 2]] @ lags
    return standardize(values[BURN_IN:])


def _lagged(values: np.ndarray, lag: int) -> np.ndarray:
    return np.r_[np.zeros(lag), values[:-lag]]


def _ar1(shocks: np.ndarray, coefficient: float) -> np.ndarray:
    """The AR(1) series that these shocks drive."""
    return lfilter([1.0], [1.0, -coefficient], shocks)
