"""Nonlinear additive autoregressions: each variable is its own past plus a sum of terms in the others.

Run in substeps and then sampled, the same equations stand for systems in continuous time.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from causaltoolkit.learning.simulators import draws
from causaltoolkit.learning.simulators.draws import ANY_CURVE, around, between, curves, pick, signs
from causaltoolkit.learning.simulators.dynamics.compiled import compiled
from causaltoolkit.learning.simulators.dynamics.linear import ar_coefficients
from causaltoolkit.learning.simulators.inputs import innovations
from causaltoolkit.learning.simulators.system import System

# A term adds to the mean, does so times its partner, or adds to the logarithm of the noise's size.
MEAN, PRODUCT, VARIANCE = range(3)
LINEAR = -1  # in place of a curve's number
BOUND = 12.0  # inputs are held within this many standard deviations
WARM_UP = 200  # samples, in which each variable's mean and variance are learned
SMOOTH_FORMS = {"linear": 4.0, "monotone": 1.5, "curved": 2.5, "product": 1.0, "blend": 0.6}
ALL_FORMS = SMOOTH_FORMS | {"distributed lag": 1.8, "curve of a sum": 0.6, "variance": 0.7}


class Summand(NamedTuple):
    """``weight * curve(cause[t - lag] + blend * partner[t - partner_lag])``, on standardized values."""

    cause: int
    effect: int
    lag: int
    weight: float
    curve: int | np.integer = LINEAR
    mode: int = MEAN
    partner: int = 0
    partner_lag: int = 1
    blend: float = 0.0


TERM_DTYPE = np.dtype([(name, float if name in ("weight", "blend") else int) for name in Summand._fields])


def _iterate(terms, table, own, noise, rates, scale, adapt_until, substeps, rng):  # type: ignore[no-untyped-def]
    """The values, and the share of them at the bound. A variable with a rate above 0 is a Poisson count."""
    length, n = noise.shape
    values, standard = np.zeros((length, n)), np.zeros((length, n))
    mean, variance = np.zeros(n), scale**2
    drive, log_scale = np.zeros(n), np.zeros(n)
    for t in range(own.shape[1], length):
        drive[:], log_scale[:] = 0.0, 0.0
        for term in terms:
            partner = standard[max(t - term.partner_lag, 0), term.partner]
            value = standard[max(t - term.lag, 0), term.cause] + term.blend * partner
            if term.curve != LINEAR:
                place = min(max(10 * (value + 4), 0.0), 79.999)  # on `CURVE_GRID`
                left, right = table[term.curve, int(place)], table[term.curve, int(place) + 1]
                value = left + (right - left) * (place - int(place))
            if term.mode == PRODUCT:
                value *= min(max(partner, -3), 3)
            if term.mode == VARIANCE:
                log_scale[term.effect] += term.weight * value
            else:
                drive[term.effect] += term.weight * value
        for j in range(n):
            if rates[j] > 0:
                index = drive[j] + own[j, 0] * standard[t - 1, j] + 0.2 * noise[t, j]
                value = rng.poisson(rates[j] * np.exp(2 * np.tanh(index / (2 + 2 * np.sqrt(rates[j])))))
            else:
                value = drive[j] + noise[t, j] * (np.exp(min(log_scale[j], 2.0)) if log_scale[j] else 1.0)
                for k in range(own.shape[1]):
                    value += own[j, k] * values[t - 1 - k, j]
            values[t, j] = value
            if t < adapt_until:
                rate = 1 / min(t + 5 * substeps, 60 * substeps)
                mean[j] += rate * (value - mean[j])
                variance[j] += rate * ((value - mean[j]) ** 2 - variance[j])
            standard[t, j] = min(max((value - mean[j]) / np.sqrt(variance[j] + 1e-9), -BOUND), BOUND)
    return values, (np.abs(standard[length // 2 :]) == BOUND).mean()


def _simulate(
    rng: Generator, terms: list[Summand], own: np.ndarray, noise: np.ndarray, rates: np.ndarray, substeps: int
) -> np.ndarray:
    """Run the system, weakening its terms until it stays within bounds."""
    adapt_until = WARM_UP * substeps if rng.random() < 0.7 or rates.any() else 0
    iterate, packed = compiled(_iterate), np.array(terms, TERM_DTYPE)
    scale = 1 / np.sqrt(1 - _memory(own) ** 2)
    while True:
        values, at_bound = iterate(packed, curves(), own, noise, rates, scale, adapt_until, substeps, rng)
        if at_bound < 0.01:
            return values[WARM_UP * substeps :]
        packed["weight"] *= 0.75
        scale *= 1.15
        adapt_until = len(noise) if adapt_until else 0


def _memory(own: np.ndarray) -> np.ndarray:
    """The first autocorrelation that each variable has by itself, roughly."""
    return (own[:, 0] / (1 - own[:, 1])).clip(-0.999, 0.999)


def _link_terms(
    rng: Generator, lags: np.ndarray, weights: np.ndarray, forms: dict[str, float]
) -> list[Summand]:
    """The terms of every weight but 0. A joint term draws on another cause, or on the effect itself."""
    usual, homogeneity = pick(rng, forms | {"linear": 7}), pick(rng, {1.0: 5, 0.6: 3, 0.0: 2})
    terms, absorbed = [], set()
    for cause, effect in np.argwhere(weights).tolist():
        if (cause, effect) in absorbed:
            continue
        form = usual if rng.random() < homogeneity else pick(rng, forms)
        curve = rng.integers(*draws.MONOTONE if form == "monotone" else ANY_CURVE)
        term = Summand(cause, effect, lags[cause, effect], weights[cause, effect], curve, partner=effect)
        if form in ("product", "blend"):
            others = [other for other in np.flatnonzero(weights[:, effect]) if other != cause]
            if others and rng.random() < 0.75:
                partner = rng.choice(others)
                term = term._replace(partner=partner, partner_lag=lags[partner, effect])
                absorbed.add((partner, effect))
        terms += _in_form(rng, term, form)
    return terms


def _in_form(rng: Generator, term: Summand, form: str) -> list[Summand]:
    match form:
        case "linear":
            term = term._replace(curve=LINEAR)
        case "blend":
            term = term._replace(blend=rng.choice([-1, 1]) * rng.uniform(0.5, 1))
        case "product":
            weight = term.weight * (0.6 if term.partner == term.effect else 1)
            term = term._replace(weight=weight, curve=pick(rng, {LINEAR: 7, term.curve: 3}), mode=PRODUCT)
        case "curve of a sum":
            lag = term.lag + pick(rng, {1: 1, 2: 1})
            term = term._replace(partner=term.cause, partner_lag=lag, blend=rng.uniform(-1, 1.2))
        case "variance":
            term = term._replace(weight=np.sign(term.weight) * rng.uniform(0.2, 0.7), mode=VARIANCE)
        case "distributed lag":
            profile = rng.uniform(0.5, 1) ** np.arange(pick(rng, {2: 4, 3: 4, 5: 2, 10: 1}))
            profile *= rng.choice([-1, 1], len(profile)) if rng.random() < 0.5 else 1
            profile *= term.weight / np.linalg.norm(profile)
            linear = term._replace(curve=LINEAR)
            return [linear._replace(lag=term.lag + k, weight=weight) for k, weight in enumerate(profile)]
    return [term]


def _weights(rng: Generator, links: np.ndarray, length: float, own: np.ndarray, power: float) -> np.ndarray:
    """Link strengths against the effect's own noise: mostly within reach of a sample of this length.

    At `power` 1, a link has the same reach whatever the memory of its two ends.
    """
    weakest = np.clip(3.8 / np.sqrt(length), 0.07, 0.55)
    typical = between(rng, weakest, 1.3) if rng.random() < 0.85 else between(rng, 1.3, 8)
    both = np.outer(_memory(own), _memory(own)).clip(0)
    damping = np.sqrt((1 - both) / (1 + both)) ** power
    return links * around(rng, typical, links.shape, 0.5) * signs(rng, links.shape) * damping


def stepwise(rng: Generator, links: np.ndarray, length: int) -> System:
    """A system that moves one sample at a time."""
    n, own = len(links), ar_coefficients(rng, len(links))
    longest = pick(rng, {1: 38, 2: 16, 3: 18, 5: 13, 10: 7, 25: 5, 55: 3})
    lags = rng.integers(1, 1 + min(longest, max(3, length // 8)), (n, n))
    terms = _link_terms(rng, lags, _weights(rng, links, length, own, rng.random()), ALL_FORMS)
    # A variable's own past, through a curve.
    for mode, chance, low, high in ((MEAN, 0.25, 0.3, 2.0), (VARIANCE, 0.06, 0.1, 0.4)):
        for j in np.flatnonzero((rng.random() < chance) & (rng.random(n) < 0.7)).tolist():
            weight = rng.choice([-1, 1]) * between(rng, low, high)
            terms.append(Summand(j, j, pick(rng, {1: 8, 2: 2}), weight, rng.integers(*ANY_CURVE), mode))
            own[j] *= rng.integers(2)
    is_count = rng.random(n) < pick(rng, {0.0: 93, 0.4: 2, 1.0: 5})
    rates = is_count * around(rng, between(rng, max(0.03, 15 / length), 20), n)
    return System(_simulate(rng, terms, own, innovations(rng, WARM_UP + length, n), rates, 1), links)


def continuous(rng: Generator, links: np.ndarray, length: int) -> System:
    """A system of decaying or oscillating variables that moves between the samples."""
    n, decay = len(links), between(rng, np.clip(12 / length, 0.01, 0.5), 2.5)  # the decay in one sample
    substeps = int(np.clip(np.ceil(6 * decay), 2, 8))
    memory = np.exp(-around(rng, decay, n, 0.9) / substeps)
    own = np.column_stack([memory, np.zeros(n)])
    oscillates = rng.random(n) < pick(rng, {0.0: 7, 0.4: 1.5, 1.0: 1.5})
    angle = around(rng, between(rng, 0.1, 1.5), n, 0.4) / substeps
    own[oscillates] = np.column_stack([2 * memory**0.3 * np.cos(angle), -(memory**0.6)])[oscillates]

    lags = rng.integers(1, 2 + substeps * pick(rng, {0: 7, 1: 1, 3: 1, min(12, length // 10): 1}), (n, n))
    terms = _link_terms(rng, lags, _weights(rng, links, length * min(decay, 0.5), own, 1), SMOOTH_FORMS)
    if rng.random() < 0.15:  # two resting levels
        for j in np.flatnonzero(~oscillates).tolist():
            terms.append(Summand(j, j, 1, np.sqrt(1 - memory[j]), rng.integers(*draws.SIGMOID)))
    noise = innovations(rng, (WARM_UP + length) * substeps, n, substeps)
    fine = _simulate(rng, terms, own, noise, np.zeros(n), substeps).reshape(length, substeps, n)
    return System(fine.mean(axis=1) if rng.random() < 0.35 else fine[:, -1], links, np.nan)


def gaussian_var(rng: Generator, links: np.ndarray, length: int) -> System:
    """A plain Gaussian vector autoregression, in which a link acts at several lags."""
    n, order = len(links), pick(rng, {1: 3, 2: 3, 3: 3, 4: 1})
    own = np.pad(rng.uniform(-0.95, 0.95, (n, order)) / order, ((0, 0), (0, 1)))
    weights = around(rng, between(rng, min(3 / np.sqrt(length), 0.5), 1.1), (n, n, order), 0.5)
    weights *= links[..., None] * rng.choice([-1, 1], weights.shape) / np.sqrt(order)
    terms = [Summand(i, j, 1 + k, weights[i, j, k]) for i, j, k in np.argwhere(weights)]
    noise = rng.standard_normal((WARM_UP + length, n))
    return System(_simulate(rng, terms, own, noise, np.zeros(n), 1), links)


def curved(rng: Generator, links: np.ndarray, length: int) -> System:
    """Gaussian autoregressions, of which an effect feels a strong curve of its cause's last values."""
    n, terms = len(links), []
    for cause, effect in np.argwhere(links):
        lag, blend = pick(rng, {1: 8, 2: 2}), rng.uniform(-1, 1.2) * rng.integers(2)
        weight = rng.choice([-1, 1]) * between(rng, min(5 / np.sqrt(length), 0.8), 2)
        curve = rng.integers(*draws.NON_MONOTONE)
        term = Summand(cause, effect, lag, weight, curve)
        terms.append(term._replace(partner=cause, partner_lag=lag + 1, blend=blend))
    for j in np.flatnonzero(rng.random(n) < 0.3).tolist():
        terms.append(Summand(j, j, 1, rng.uniform(-1, 1), rng.integers(*ANY_CURVE)))
    own = np.column_stack([rng.uniform(-0.3, 0.7, n), np.zeros(n)])
    noise = rng.standard_normal((WARM_UP + length, n))
    return System(_simulate(rng, terms, own, noise, np.zeros(n), 1), links)
