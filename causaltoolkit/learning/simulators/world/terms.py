"""Noisy systems in which each variable is its own past plus a sum of terms in the others.

Run in fine steps and then sampled, the same equations stand for systems in continuous time.
"""

import numpy as np
from numpy.random import Generator

from causaltoolkit.learning.simulators.draws import around, between, curves, pick, shocks, signs
from causaltoolkit.learning.simulators.world.compiled import compiled

# How a term uses its partner: inside the curve, as a factor, or not at all because it scales the noise.
BLEND, PRODUCT, VARIANCE = range(3)
LINEAR = -1  # in place of a curve's number
BOUND = 12.0  # inputs are held within this many standard deviations
SETTLING = 200
TERM = np.dtype(
    [(name, int) for name in ("cause", "effect", "lag", "partner", "partner_lag", "mode", "curve")]
    + [("weight", float), ("blend", float)]
)


@compiled
def _iterate(terms, table, own, noise, rates, scale, adapt_until, pace, rng):  # type: ignore[no-untyped-def]
    """Terms read standardized values, whose mean and `scale` are learned until step `adapt_until`."""
    length, n = noise.shape
    values, standard = np.zeros((length, n)), np.zeros((length, n))
    mean, variance = np.zeros(n), scale**2
    push, volume = np.zeros(n), np.zeros(n)
    for t in range(max(own.shape[1], 1), length):
        push[:], volume[:] = 0.0, 0.0
        for term in terms:
            partner = standard[max(t - term.partner_lag, 0), term.partner]
            value = standard[max(t - term.lag, 0), term.cause] + term.blend * partner
            if term.curve != LINEAR:
                place = min(max(10 * (value + 4), 0.0), 79.999)
                left = int(place)
                value = table[term.curve, left] * (left + 1 - place) + table[term.curve, left + 1] * (
                    place - left
                )
            if term.mode == VARIANCE:
                volume[term.effect] += term.weight * value
            else:
                push[term.effect] += (
                    term.weight * value * (min(max(partner, -3), 3) if term.mode == PRODUCT else 1)
                )
        for j in range(n):
            if rates[j] > 0:
                drive = push[j] + own[j, 0] * standard[t - 1, j] + 0.2 * noise[t, j]
                value = rng.poisson(rates[j] * np.exp(2 * np.tanh(drive / (2 + 2 * np.sqrt(rates[j])))))
            else:
                value = push[j] + noise[t, j] * (np.exp(min(volume[j], 2.0)) if volume[j] else 1.0)
                for k in range(own.shape[1]):
                    value += own[j, k] * values[t - 1 - k, j]
            values[t, j] = value
            if t < adapt_until:
                rate = 1 / min(t + 5 * pace, 60 * pace)
                mean[j] += rate * (value - mean[j])
                variance[j] += rate * ((value - mean[j]) ** 2 - variance[j])
            standard[t, j] = min(max((value - mean[j]) / np.sqrt(variance[j] + 1e-9), -BOUND), BOUND)
    return values, (np.abs(standard[length // 2 :]) == BOUND).mean()


def _settle(
    rng: Generator, terms: np.ndarray, own: np.ndarray, noise: np.ndarray, rates: np.ndarray, pace: int
) -> np.ndarray:
    """Run the system, weakening its terms until it stays within bounds."""
    adapt_until = SETTLING * pace if rng.random() < 0.7 or rates.any() else 0
    scale = 1 / np.sqrt(1 - _memory(own) ** 2)
    while True:
        values, saturated = _iterate(terms, curves(), own, noise, rates, scale, adapt_until, pace, rng)
        if saturated < 0.01:
            return values[SETTLING * pace :]
        terms["weight"] *= 0.75
        scale *= 1.15
        adapt_until = adapt_until and len(noise)


def _memory(own: np.ndarray) -> np.ndarray:
    """The first autocorrelation that each variable has by itself, roughly."""
    return (own[:, 0] / (1 - own[:, 1])).clip(-0.999, 0.999)


def _own_dynamics(rng: Generator, n: int) -> np.ndarray:
    """Stable autoregressions, built from their partial autocorrelations."""
    styles = {"none": 1, "mild": 4, "either sign": 2, "strong": 2, "swinging": 1, "deep": 2}
    style = pick(rng, styles)
    partial = np.zeros((n, 5))
    for row in partial:
        kind = style if rng.random() < 0.8 else pick(rng, styles)
        if kind == "mild":
            row[0] = rng.uniform(0.05, 0.8)
        elif kind == "either sign":
            row[0] = rng.uniform(-0.9, 0.9)
        elif kind == "strong":
            row[0] = 1 - between(rng, 0.01, 0.3)
        elif kind == "swinging":
            row[:2] = np.cos(between(rng, 0.15, 2.2)), -rng.uniform(0.3, 0.95)
        elif kind == "deep":
            order = rng.integers(2, 6)
            row[:order] = rng.uniform(-1, 1, order) * rng.uniform(0.3, 0.8) / np.sqrt(1 + np.arange(order))
    for k in range(1, 5):
        partial[:, :k] -= partial[:, k : k + 1] * partial[:, k - 1 :: -1]
    return partial[np.zeros(n, int)] if rng.random() < 0.15 else partial


def _link_terms(
    rng: Generator, links: np.ndarray, lags: np.ndarray, weights: np.ndarray, smooth: bool
) -> list:
    """The terms of every link. A joint term draws on another parent of the same effect, or on the effect."""
    forms = {"linear": 4.0, "rising": 1.5, "curved": 2.5, "product": 1.0, "blend": 0.6}
    if not smooth:
        forms |= {"spread": 1.8, "curve of a sum": 0.6, "variance": 0.7}
    usual = pick(rng, forms | {"linear": 7})
    loyalty = pick(rng, {1.0: 5, 0.6: 3, 0.0: 2})
    terms: list[tuple] = []
    count, absorbed = len(curves()), set()
    for cause, effect in zip(*np.nonzero(links), strict=True):
        if (cause, effect) in absorbed:
            continue
        form = usual if rng.random() < loyalty else pick(rng, forms)
        lag, weight = lags[cause, effect], weights[cause, effect]
        curve = (
            LINEAR
            if form in ("linear", "spread")
            else rng.integers(count // 3 if form == "rising" else count)
        )
        partner, partner_lag, mode, blend = effect, 1, BLEND, 0.0
        if form in ("product", "blend"):
            others = [other for other in np.flatnonzero(links[:, effect]) if other != cause]
            if others and rng.random() < 0.75:
                partner = others[rng.integers(len(others))]
                partner_lag = lags[partner, effect]
                absorbed.add((partner, effect))
            if form == "blend":
                blend = rng.choice([-1, 1]) * rng.uniform(0.5, 1)
            else:
                mode, curve = PRODUCT, LINEAR if rng.random() < 0.7 else curve
                weight *= 0.6 if partner == effect else 1
        elif form == "curve of a sum":
            partner, partner_lag, blend = cause, lag + rng.integers(1, 3), rng.uniform(-1, 1.2)
        elif form == "variance":
            mode, weight = VARIANCE, np.sign(weight) * rng.uniform(0.2, 0.7)
        elif form == "spread":
            width = pick(rng, {2: 4, 3: 4, 5: 2, 10: 1})
            decay = rng.uniform(0.5, 1) ** np.arange(width)
            profile = decay * (rng.choice([-1, 1], width) if rng.random() < 0.5 else 1)
            profile *= weight / np.linalg.norm(profile)
            terms += [
                (cause, effect, lag + k, effect, 1, BLEND, LINEAR, profile[k], 0) for k in range(1, width)
            ]
            weight = profile[0]
        terms.append((cause, effect, lag, partner, partner_lag, mode, curve, weight, blend))
    return terms


def _weights(rng: Generator, links: np.ndarray, length: int) -> np.ndarray:
    """Link strengths against the effect's own noise: mostly within reach of a sample of this length."""
    weakest = np.clip(3.8 / np.sqrt(length), 0.07, 0.55)
    typical = between(rng, weakest, 1.3) if rng.random() < 0.85 else between(rng, 1.3, 8)
    return around(rng, typical, links.shape, 0.5) * signs(rng, links.shape)


def _damping(own: np.ndarray) -> np.ndarray:
    """The factor that gives a link the same reach whatever the memory of its two ends."""
    both = np.outer(_memory(own), _memory(own)).clip(0)
    return np.sqrt((1 - both) / (1 + both))


def stepwise(rng: Generator, links: np.ndarray, length: int) -> np.ndarray:
    """A system that moves one sample at a time."""
    n = len(links)
    own = _own_dynamics(rng, n)
    longest = pick(rng, {1: 38, 2: 16, 3: 18, 5: 13, 10: 7, 25: 5, 55: 3})
    lags = rng.integers(1, 1 + min(longest, max(3, length // 8)), (n, n))
    weights = _weights(rng, links, length) * _damping(own) ** rng.random()
    terms = _link_terms(rng, links, lags, weights, smooth=False)
    for mode, chance, low, high in ((BLEND, 0.25, 0.3, 2.0), (VARIANCE, 0.06, 0.1, 0.4)):
        for j in np.flatnonzero((rng.random() < chance) & (rng.random(n) < 0.7)):
            weight, curve = rng.choice([-1, 1]) * between(rng, low, high), rng.integers(len(curves()))
            terms.append((j, j, pick(rng, {1: 8, 2: 2}), j, 1, mode, curve, weight, 0))
            own[j] *= rng.random() < 0.5
    is_count = rng.random(n) < pick(rng, {0.0: 93, 0.4: 2, 1.0: 5})
    rates = is_count * around(rng, between(rng, max(0.03, 15 / length), 20), n)
    return _settle(rng, np.array(terms, TERM), own, shocks(rng, SETTLING + length, n), rates, 1)


def continuous(rng: Generator, links: np.ndarray, length: int) -> np.ndarray:
    """A system of decaying or swinging variables that moves between the samples."""
    n = len(links)
    decay = between(rng, min(max(0.01, 12 / length), 0.5), 2.5)  # in one sample
    pace = int(np.clip(np.ceil(6 * decay), 2, 8))
    keep = np.exp(-around(rng, decay, n, 0.9) / pace)
    own = np.column_stack([keep, np.zeros(n)])
    swings = rng.random(n) < pick(rng, {0.0: 7, 0.4: 1.5, 1.0: 1.5})
    turn = around(rng, between(rng, 0.1, 1.5), n, 0.4) / pace
    own[swings] = np.column_stack([2 * keep**0.3 * np.cos(turn), -(keep**0.6)])[swings]

    lags = rng.integers(1, 2 + pace * pick(rng, {0: 7, 1: 1, 3: 1, min(12, length // 10): 1}), (n, n))
    weights = _weights(rng, links, int(length * min(decay, 0.5)) + 1) * _damping(own)
    terms = _link_terms(rng, links, lags, weights, smooth=True)
    if rng.random() < 0.15:  # two resting levels
        terms += [
            (j, j, 1, j, 1, BLEND, rng.integers(80), np.sqrt(1 - keep[j]), 0) for j in np.flatnonzero(~swings)
        ]
    noise = shocks(rng, (SETTLING + length) * pace, n, pace)
    fine = _settle(rng, np.array(terms, TERM), own, noise, np.zeros(n), pace).reshape(length, pace, n)
    return fine.mean(axis=1) if rng.random() < 0.35 else fine[:, -1]


def following(rng: Generator, links: np.ndarray, length: int) -> np.ndarray:
    """Random walks, and variables that close part of their distance from their causes, as prices do."""
    n, has_causes = len(links), links.any(axis=0)
    pull = around(rng, between(rng, min(max(0.03, 12 / length), 0.5), 1), n).clip(max=1) * has_causes
    shares = links * rng.uniform(0.3, 1, (n, n))
    weights = pull * shares / shares.sum(axis=0).clip(1e-9)
    lags = rng.integers(1, 1 + pick(rng, {1: 7, 3: 2, 8: 1}), (n, n))
    momentum = rng.uniform(-0.2, 0.8, n) * ~has_causes * (rng.random() < 0.5)
    own = np.column_stack([1 - pull + momentum, -momentum])
    wide = 1e6  # a scale on which no walk reaches the bound
    terms = [
        (cause, effect, lags[cause, effect], effect, 1, BLEND, LINEAR, wide * weights[cause, effect], 0)
        for cause, effect in zip(*np.nonzero(links), strict=True)
    ]
    noise = shocks(rng, SETTLING + length, n) * around(rng, 1, n, 1.2)
    noise += rng.normal(0, 0.3) * ~has_causes * (rng.random() < 0.4)
    scale = np.full(n, wide)
    values, _ = _iterate(np.array(terms, TERM), curves(), own, noise, np.zeros(n), scale, 0, 1, rng)
    values = values[SETTLING:] / values[SETTLING:].std(axis=0).max()
    return np.exp(rng.uniform(0.2, 1) * (values - values.mean(axis=0))) if rng.random() < 0.25 else values


def textbook(rng: Generator, links: np.ndarray, length: int) -> np.ndarray:
    """A plain Gaussian vector autoregression, in which a link acts at several lags."""
    n, order = len(links), pick(rng, {1: 3, 2: 3, 3: 3, 4: 1})
    own = np.zeros((n, 5))
    own[:, :order] = rng.uniform(-0.95, 0.95, (n, order)) / order
    weights = around(rng, between(rng, min(3 / np.sqrt(length), 0.5), 1.1), (n, n, order), 0.5) / np.sqrt(
        order
    )
    weights *= rng.choice([-1, 1], weights.shape)
    terms = [
        (cause, effect, 1 + lag, effect, 1, BLEND, LINEAR, weights[cause, effect, lag], 0)
        for cause, effect in zip(*np.nonzero(links), strict=True)
        for lag in range(order)
    ]
    noise = rng.standard_normal((SETTLING + length, n))
    return _settle(rng, np.array(terms, TERM), own, noise, np.zeros(n), 1)


def curved_pair(rng: Generator, links: np.ndarray, length: int) -> np.ndarray:
    """Two Gaussian autoregressions, of which one feels a strong curve of the other's last values."""
    own = np.column_stack([rng.uniform(-0.3, 0.7, 2), np.zeros(2)])
    terms, count = [], len(curves())
    for cause, effect in zip(*np.nonzero(links), strict=True):
        lag, blend = pick(rng, {1: 8, 2: 2}), rng.uniform(-1, 1.2) * (rng.random() < 0.5)
        weight = rng.choice([-1, 1]) * between(rng, min(5 / np.sqrt(length), 0.8), 2)
        terms.append(
            (cause, effect, lag, cause, lag + 1, BLEND, rng.integers(count // 3, count), weight, blend)
        )
    for j in np.flatnonzero(rng.random(2) < 0.3):
        terms.append((j, j, 1, j, 1, BLEND, rng.integers(count), rng.uniform(-1, 1), 0))
    noise = rng.standard_normal((SETTLING + length, 2))
    return _settle(rng, np.array(terms, TERM), own, noise, np.zeros(2), 1)
