"""Processes on an acyclic graph, simulated one variable after another. Links run to later columns.

The training systems of Chikahara & Fujino (2018), as we reconstruct them from the paper's text, are

    X_t = (1/P) Σ a_τ X_{t-τ} + noise
    Y_t = (1/P) Σ (c_τ g(X_{t-τ}) + d_τ Y_{t-τ}) + noise

with τ = 1..P, P from {1, 2, 3}, a and d from U(-1, 1), and c from {-1, 1}. g is the identity or the
standard sigmoid.
"""

from bisect import bisect

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from causaltoolkit.data.scale import standardize
from causaltoolkit.errors import OptionError, unknown_name
from causaltoolkit.learning.simulators import draws
from causaltoolkit.learning.simulators.draws import BURN_IN, autoregress, between, pick, scaled
from causaltoolkit.learning.simulators.dynamics.linear import ar_coefficients
from causaltoolkit.learning.simulators.inputs import white_noise
from causaltoolkit.learning.simulators.system import System

LABELS = ("->", "<-", "none")
WEAKEST_Z = 4.0  # standard errors; a classifier must see links near the threshold to rank them
LONG_DELAY_SHARE = 0.15


def _delayed_sum(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The series ``Σ weights[k] values[t-1-k]``."""
    return np.convolve(values, np.r_[0.0, weights])[: len(values)]


def paper_linear(
    rng: Generator, links: np.ndarray, length: int, noise_variance: float = 1.0, is_sigmoid: bool = False
) -> System:
    """The paper's system, standardized."""
    n, order = len(links), rng.integers(1, 4)
    memories = rng.uniform(-1, 1, (n, order)) / order
    weights = np.zeros((n, n, order))
    weights[np.triu_indices(n, 1)] = rng.choice([-1.0, 1.0], (n * (n - 1) // 2, order)) / order
    values = rng.normal(scale=np.sqrt(noise_variance), size=(n, BURN_IN + length))
    for effect in range(n):
        for cause in np.flatnonzero(links[:, effect]):
            seen = expit(values[cause]) if is_sigmoid else values[cause]
            values[effect] += _delayed_sum(seen, weights[cause, effect])
        values[effect] = autoregress(values[effect], memories[effect])
    return System(standardize(values.T[BURN_IN:]), links)


def paper_sigmoid(rng: Generator, links: np.ndarray, length: int) -> System:
    return paper_linear(rng, links, length, is_sigmoid=True)


def linear_pair(length: int, label: str, rng: Generator, noise_variance: float) -> np.ndarray:
    """The values of a `paper_linear` pair with one of `LABELS`. The benchmarks rest on these exact draws."""
    if label not in LABELS:
        raise OptionError(unknown_name("label", label, LABELS))
    links = np.array([[False, label != "none"], [False, False]])
    values = paper_linear(rng, links, length, noise_variance).values
    return values[:, ::-1] if label == "<-" else values


def cascade(rng: Generator, links: np.ndarray, length: int) -> System:
    """What the paper's systems lack: uncorrelated links, long delays, odd noise, long or nonlinear memory."""
    columns: list[np.ndarray] = []
    for effect, own in enumerate(ar_coefficients(rng, len(links))):
        drive = white_noise(rng, BURN_IN + length, 1)[:, 0]
        for cause in np.flatnonzero(links[:, effect]):
            drive = _with_link(rng, drive, columns[cause], length)
        columns.append(scaled(_with_memory(rng, scaled(drive), own)))
    return System(np.column_stack(columns)[BURN_IN:], links)


def _with_link(rng: Generator, drive: np.ndarray, cause: np.ndarray, length: int) -> np.ndarray:
    """The longer the series, the weaker the link may be, and the longer its delay."""
    sign, index = pick(rng, {-1: 1, 1: 1}), _delayed_sum(cause, rng.standard_normal(rng.integers(1, 4)))
    if rng.random() < 0.15:
        index = np.roll(cause, rng.integers(2, 4 if length < 150 else 11))
    elif length >= 200 and rng.random() < LONG_DELAY_SHARE:
        delayed = np.roll(cause, round(between(rng, 13, length / 5)))
        return drive + sign * between(rng, 6 / np.sqrt(length), 3) * delayed
    index = scaled(index)
    if length > 120 and rng.random() < 0.06:  # a link on the variance
        return drive * np.exp(sign * rng.uniform(0.5, 0.9) * np.tanh(2 * index))
    strength = between(rng, min(WEAKEST_Z / np.sqrt(length), 0.9), 1.6) * pick(rng, {1: 92, 3: 8})
    if shapes := pick(rng, {None: 2, draws.MONOTONE: 3, draws.NON_MONOTONE: 4}):
        index = np.interp(index, draws.CURVE_GRID, draws.curves()[rng.integers(*shapes)])
    return drive + sign * strength * scaled(index)


def _with_memory(rng: Generator, drive: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    kind = pick(rng, {"autoregressive": 6, "moving average": 1, "nonlinear": 3})
    if kind == "autoregressive":
        return autoregress(drive, coefficients)
    if kind == "moving average":
        return drive + _delayed_sum(drive, rng.uniform(-0.8, 0.8, 1))
    shape = draws.curves()[rng.integers(*draws.ANY_CURVE)].clip(-3, 3)
    curve = (rng.uniform(-0.9, 0.9) * shape).tolist()  # a loop over plain floats is faster
    values, borders = drive.tolist(), draws.CURVE_GRID[:-1].tolist()
    for step in range(1, len(values)):
        values[step] += curve[bisect(borders, values[step - 1])]
    return np.array(values)


def delayed_noise(rng: Generator, links: np.ndarray, length: int) -> System:
    """White noise plus delayed copies of the causes. Links to earlier columns are dropped."""
    links, values = np.triu(links), rng.standard_normal((length, len(links)))
    for cause, effect in np.argwhere(links):
        weight = rng.choice([-1, 1]) * between(rng, 0.4, 3)
        values[:, effect] += weight * np.roll(values[:, cause], rng.integers(1, 6))
    return System(values, links)


def events(rng: Generator, links: np.ndarray, length: int, top_rate: float = 0.12) -> System:
    """Rare flags and amounts, each of which may set off another. All the evidence lies in a few steps."""
    n, clustering = len(links), pick(rng, {0.0: 3, rng.uniform(0.3, 0.95): 1})
    ranks = draws.ar1(rng.standard_normal((length, n)), clustering).argsort(axis=0).argsort(axis=0)
    occurs = ranks < draws.around(rng, between(rng, 4, top_rate * length), n).clip(3, 0.3 * length)
    for cause, effect in np.argwhere(links):
        lag = pick(rng, {1: 5, 2: 2, 3: 1, 6: 1})
        occurs[lag:, effect] |= occurs[:-lag, cause] & (rng.random(length - lag) < rng.uniform(0.3, 1.2))
    is_amount = rng.random(n) < pick(rng, {0: 1, 1: 1, 0.5: 1})
    return System(occurs * np.where(is_amount, rng.gamma(between(rng, 0.5, 5), size=(length, n)), 1), links)


def branching(rng: Generator, links: np.ndarray, length: int) -> System:
    """Counts of events that set off others, mostly within the step: a binned Hawkes process."""
    n, at_once = len(links), pick(rng, {rng.uniform(0.7, 1): 3, rng.uniform(0, 0.7): 1})
    bursts = draws.ar1(rng.standard_normal((length, n + 1)), rng.uniform(0, 0.95))
    activity = np.exp(rng.uniform(0, 1.2) * bursts[:, 1:] + rng.uniform(0, 0.8) * bursts[:, :1])
    rates = draws.around(rng, between(rng, max(0.01, 20 / length), 3), n, 1.2)
    counts = rng.poisson(rates * activity / activity.mean(axis=0))
    offspring = draws.around(rng, between(rng, 0.15, 1), (n, n)) / np.sqrt(links.sum(axis=0).clip(1))
    for cause, effect in np.argwhere(links):
        parents = at_once * counts[:, cause] + (1 - at_once) * np.roll(counts[:, cause], 1)
        counts[:, effect] += rng.poisson(offspring[cause, effect] * parents)
    return System(1.0 * counts, links, float(at_once > 0.3))


def signal_flow(rng: Generator, links: np.ndarray, length: int) -> System:
    """Nearly exact links, as in a controller's log: sums of the causes, their changes and their integrals."""
    n, noise = len(links), between(rng, 0.003, 0.15)
    values, is_instant = white_noise(rng, BURN_IN + length, n), rng.random((n, n)) < rng.uniform(0.3, 1.2)
    for effect in range(n):
        if not links[:, effect].any():
            slow = draws.smooth(values[:, effect], between(rng, 0.5, 60))
            values[:, effect] = scaled(draws.smooth(slow, between(rng, 0.1, 10)))
            continue
        total = np.zeros(len(values))
        for cause in np.flatnonzero(links[:, effect]):
            seen = values[:, cause] if is_instant[cause, effect] else np.roll(values[:, cause], 1)
            forms = seen, np.diff(seen, prepend=seen[0]), draws.smooth(seen, between(rng, 1, length))
            total += rng.choice([-1, 1]) * between(rng, 0.3, 1) * scaled(forms[pick(rng, {0: 6, 1: 2, 2: 2})])
        errors = scaled(draws.smooth(values[:, effect], between(rng, 0.1, 5)))
        values[:, effect] = scaled(total) + noise * between(rng, 0.5, 2) * errors
    return System(values[BURN_IN:], links, is_instant)
