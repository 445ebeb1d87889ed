"""Sources of spurious causality: trends, seasons, shifts, shocks and changing volatility.

The benchmarks and the preparation's fingerprint rest on the exact draws of `unlinked` and `overlay`.
"""

import math

import numpy as np

from causaltoolkit.data.scale import standardize
from causaltoolkit.learning.simulators.draws import BURN_IN, around, autoregress, between, pick

KINDS = (
    "white_noise",
    "ar95",
    "random_walk",
    "trend",
    "season",
    "level_shift",
    "shock",
    "garch",
    "counts",
    "shared_volatility",
)
INFLUENCES = {"kind": 10, "summed": 2, "drift": 2, "growth": 2, "cycle": 2, "seasonal AR": 1, "pulse": 1.5}


def unlinked(kind: str, length: int, rng: np.random.Generator, n_variables: int = 2) -> np.ndarray:
    """Series of one of `KINDS`, as (length, n_variables), of which none drives another."""
    if kind == "counts":
        return _thinned_counts(length, n_variables, rng)
    noise = rng.standard_normal((BURN_IN + length, n_variables))
    if kind == "ar95":
        return _ar1_filter(noise, 0.95)[BURN_IN:]
    if kind not in ("white_noise", "random_walk") and rng.random() < 0.7:
        noise = _ar1_filter(noise, rng.uniform(0, 0.7, n_variables))
    return overlay(kind, noise[BURN_IN:], rng)


def overlay(kind: str, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """`values`, as (rows, variables), with one of `KINDS` laid over them. Their links stay as they are.

    Trends, seasons, shifts and shocks are added, and volatility multiplies. ``ar95`` and ``random_walk``
    accumulate the values, ``counts`` maps them onto Poisson quantiles, and ``white_noise`` changes nothing.
    """
    length, n_variables = values.shape
    centred = values - values.mean(axis=0)
    match kind:
        case "white_noise":
            return values.copy()
        case "ar95":
            return _ar1_filter(centred, 0.95)
        case "random_walk":
            drift = rng.normal(0, 0.2, n_variables) * (rng.random() < 0.3)
            return np.cumsum(values + drift * values.std(axis=0), axis=0)
        case "trend" | "season" | "level_shift" | "shock":
            draw = {"trend": _trends, "season": _seasons, "level_shift": _shifts, "shock": _shock}[kind]
            return values + values.std(axis=0) * draw(length, n_variables, rng)
        case "garch":
            reaction = rng.uniform(0.05, 0.2, (n_variables,))
            persistence = rng.uniform(0.9, 0.99, (n_variables,))
            shocks = rng.standard_normal((BURN_IN + length, n_variables))
            return centred * _garch_scales(shocks, reaction, persistence)[BURN_IN:]
        case "shared_volatility":
            return centred * _shared_scale(length, rng)
        case "counts":
            return np.column_stack([_as_counts(column, rng.uniform(2, 20)) for column in values.T])
    raise ValueError(f"Unknown kind {kind!r}. The kinds are {', '.join(KINDS)}.")


def outside_influence(rng: np.random.Generator, values: np.ndarray) -> np.ndarray:
    """Standardized `values` under one of `KINDS`, or under a further influence that only training sees."""
    length, n = values.shape
    time = np.linspace(-1, 1, length)[:, None]
    sizes = around(rng, between(rng, 0.5, 8), n) * rng.choice([-1, 1], n)
    match pick(rng, INFLUENCES):
        case "summed":
            return np.where(rng.random(n) < 0.85, np.cumsum(values + rng.normal(0, 0.15, n), axis=0), values)
        case "drift":
            walks = np.cumsum(rng.standard_normal((length, pick(rng, {1: 1, n: 1}))), axis=0)
            return values + sizes * standardize(np.cumsum(walks, axis=0) if rng.random() < 0.4 else walks)
        case "growth":
            values = overlay("random_walk", values, rng) / 4 if rng.random() < 0.4 else values
            values = overlay("season", values, rng) if rng.random() < 0.4 else values
            return np.exp(time * rng.uniform(0.2, 2, n) + (values * between(rng, 0.02, 0.3)).clip(-5, 5))
        case "seasonal AR":
            period = pick(rng, {4: 1, 7: 2, 12: 2, 24: 1})
            return autoregress(values, np.append(np.zeros(period - 1), rng.uniform(0.4, 1)))
        case "cycle":  # which may scale the noise too
            angle = np.pi * time * between(rng, 1.5, length / 4) + rng.uniform(0, 6.3, n) * rng.random()
            wave = np.exp(rng.uniform(0.1, 2) * np.sin(angle))
            return values * wave ** rng.choice([0, 0.5]) + sizes * standardize(wave)
        case "pulse":
            since = np.arange(length)[:, None] - rng.integers(length) - rng.integers(0, 3, n)
            decay = np.exp(-since.clip(0) / around(rng, between(rng, 1, length), n))
            return values + np.where(since >= 0, 2 * sizes * decay, 0)
    return overlay(rng.choice(KINDS), values, rng)


def heavy_tailed_garch(rng: np.random.Generator, length: int, n: int) -> np.ndarray:
    """Independent AR(1) series with GARCH(1, 1) errors from Student's t."""
    shocks = standardize(rng.standard_t([between(rng, 2.5, 20) for _ in range(n)], (BURN_IN + length + 1, n)))
    scales = _garch_scales(shocks, rng.uniform(0.05, 0.3, n), rng.uniform(0.85, 0.995, n))
    return _ar1_filter(shocks[1:] * scales[:-1], rng.uniform(-0.2, 0.6, n))[BURN_IN:]


def _ar1_filter(values: np.ndarray, memory: float | np.ndarray) -> np.ndarray:
    """The AR(1) filter, by doubling the span that each row has summed."""
    filtered, span = values.astype(float), 1
    while span < len(values):
        filtered[span:] += memory**span * filtered[:-span]
        span *= 2
    return filtered


def _sizes(low: float, high: float, n_variables: int, rng: np.random.Generator) -> np.ndarray:
    """Like sizes for all variables, in standard deviations; mostly of one sign."""
    size = math.exp(rng.uniform(math.log(low), math.log(high)))
    return size * rng.uniform(0.7, 1.3, n_variables) * rng.choice([1, -1], n_variables, p=[0.8, 0.2])


def _trends(length: int, n_variables: int, rng: np.random.Generator) -> np.ndarray:
    time = np.linspace(0, 1, length)[:, None]
    bend = rng.uniform(0.3, 0.7, n_variables)
    shapes = (
        time,
        time,
        time ** rng.uniform(1.5, 3, n_variables),
        np.expm1(5 * bend * time) / np.expm1(5 * bend),
        np.log1p(20 * bend * time) / np.log1p(20 * bend),
        1 / (1 + np.exp(-rng.uniform(6, 14) * (time - bend))),
        np.abs(time - bend) / bend,
    )
    return shapes[rng.integers(len(shapes))] * _sizes(2, 30, n_variables, rng)


def _seasons(length: int, n_variables: int, rng: np.random.Generator) -> np.ndarray:
    longest = max(length / 4, 4)
    calendar = [period for period in (4, 7, 12, 24, 52.18, 365.25) if period <= longest]
    total = np.zeros((length, n_variables))
    for _ in range(1 + (rng.random() < 0.2)):
        period = rng.choice(calendar) if rng.random() < 0.6 else 3 * (longest / 3) ** rng.random()
        phases = rng.random() + rng.random(n_variables) * rng.choice([0, 0.25, 1])
        angle = 2 * np.pi * (np.arange(length)[:, None] / period + phases)
        match rng.integers(6):
            case 0:  # a peak
                wave = np.exp(rng.uniform(1, 4) * np.cos(angle))
            case 1:  # on and off
                wave = np.tanh(4 * np.sin(angle))
            case 2:  # any profile
                wave = sum(rng.normal() / k * np.sin(k * angle + rng.uniform(0, 7)) for k in range(1, 6))
            case _:
                wave = np.sin(angle)
        total += (wave - wave.mean(axis=0)) / (wave.std(axis=0) + 1e-9) * _sizes(0.7, 5, n_variables, rng)
    return total


def _shifts(length: int, n_variables: int, rng: np.random.Generator) -> np.ndarray:
    time = np.arange(length)[:, None]
    starts = rng.uniform(0.15, 0.85, 1 + (rng.random() < 0.25)) * length
    return np.sum([(time >= start) * _sizes(1.5, 8, n_variables, rng) for start in starts], axis=0)


def _shock(length: int, n_variables: int, rng: np.random.Generator) -> np.ndarray:
    """Two steps far from the rest: a plateau, a fall and a rebound, or a blow that fades."""
    shock = np.zeros((length, n_variables))
    start = int(rng.uniform(0.1, 0.9) * (length - 2))
    second = np.choose(rng.integers(3), [1, -rng.uniform(0.5, 1), rng.uniform(0.2, 1.5, n_variables)])
    shock[start] = _sizes(4, 20, n_variables, rng)
    shock[start + 1] = second * shock[start]
    return shock


def _garch_scales(shocks: np.ndarray, reaction: np.ndarray, persistence: np.ndarray) -> np.ndarray:
    """For each column, the standard deviation of a GARCH(1, 1) just after each of its shocks."""
    growth = (reaction * shocks**2 + persistence - reaction).T.tolist()
    variances = np.ones_like(growth).tolist()  # a loop over plain floats is faster
    for variance, factors, floor in zip(variances, growth, (1 - persistence).tolist(), strict=True):
        for step in range(1, len(factors)):
            variance[step] = floor + factors[step] * variance[step - 1]
    return np.sqrt(np.column_stack(variances))


def _shared_scale(length: int, rng: np.random.Generator) -> np.ndarray:
    """One scale for all variables: a turbulent spell, steady growth, or a wandering level."""
    time = np.linspace(0, 1, length)[:, None]
    match rng.integers(3):
        case 0:
            start = rng.uniform(0.1, 0.8)
            return np.where((time > start) & (time < start + rng.uniform(0.15, 0.6)), rng.uniform(2, 5), 1)
        case 1:
            return rng.uniform(3, 10) ** time
    memory = rng.uniform(0.9, 0.99)
    path = _ar1_filter(rng.standard_normal((BURN_IN + length, 1)), memory)[BURN_IN:]
    return np.exp(rng.uniform(0.4, 0.8) * math.sqrt(1 - memory**2) * path)


def _thinned_counts(length: int, n_variables: int, rng: np.random.Generator) -> np.ndarray:
    """INAR(1): each item survives a step with a fixed chance, and new ones arrive."""
    survival = rng.uniform(0.3, 0.85, n_variables)
    mean = np.exp(rng.uniform(math.log(0.7), math.log(20), n_variables))
    counts = rng.poisson(mean * (1 - survival), (length, n_variables))
    counts[0] = rng.poisson(mean)
    for step in range(1, length):
        counts[step] += rng.binomial(counts[step - 1], survival)
    return counts.astype(float)


def _as_counts(column: np.ndarray, mean: float) -> np.ndarray:
    shares = (column.argsort().argsort() + 0.5) / len(column)
    chances = math.exp(-mean) * np.cumprod(np.r_[1, mean / np.arange(1, 100)])
    return np.searchsorted(np.cumsum(chances), shares).astype(float)
