"""Random ingredients that the families share: numbers, graphs, noise and curves."""

from collections.abc import Mapping
from functools import cache
from typing import TypeVar

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from causaltoolkit.data.scale import standardize

Choice = TypeVar("Choice")
CURVE_GRID = np.linspace(-4, 4, 81)


def pick(rng: Generator, weights: Mapping[Choice, float]) -> Choice:
    """One key, with a chance in proportion to its weight."""
    cumulative = np.cumsum(list(weights.values()))
    return list(weights)[int(np.searchsorted(cumulative, rng.random() * cumulative[-1]))]


def between(rng: Generator, low: float, high: float) -> float:
    """Uniform on a log scale."""
    return float(low * (high / low) ** rng.random())


def around(rng: Generator, centre: float, shape: int | tuple[int, ...], widest: float = 0.6) -> np.ndarray:
    """Positive numbers near `centre`: nearly equal in some systems, scattered in others."""
    return centre * np.exp(rng.uniform(0, widest) * rng.standard_normal(shape).clip(-2, 2))


def signs(rng: Generator, shape: int | tuple[int, ...]) -> np.ndarray:
    return np.where(rng.random(shape) < pick(rng, {0.5: 5, 0.8: 2, 1.0: 3}), 1.0, -1.0)


def random_graph(rng: Generator, n: int, style: str | None = None) -> np.ndarray:
    """A ``[cause, effect]`` matrix with at least one link."""
    style = style or pick(rng, {"any": 30, "acyclic": 25, "hubs": 12, "tree": 13, "near": 12, "modules": 8})
    nodes = np.arange(n)
    distance = nodes - nodes[:, None]
    odds = {
        "acyclic": distance > 0,
        "hubs": rng.permutation(1.0 + nodes)[:, None] ** -rng.uniform(0.7, 1.8) * np.ones(n),
        "near": np.exp(-np.abs(distance) / rng.uniform(0.4, 2))
        * np.where(distance > 0, 1, rng.random() ** 2),
        "modules": 0.02 + (nodes // (size := rng.integers(3, 9)) == nodes[:, None] // size),
    }.get(style, np.ones((n, n))) * (distance != 0)
    count = min(n * between(rng, 0.5, 3.5), 0.55 * n * (n - 1) * rng.uniform(0.5, 1))
    links = rng.random((n, n)) < count * odds / odds.sum()
    if style == "tree":
        links[:] = False
        links[(nodes[1:] - rng.geometric(rng.uniform(0.2, 1), n - 1)).clip(0), nodes[1:]] = True
        links = links.T if rng.random() < 0.4 else links
    elif style == "any" and rng.random() < 0.3:  # equally many causes for all
        draws = rng.random((n, n)) + np.eye(n)
        links = draws <= np.sort(draws, axis=0)[int(count / n)] if n > 2 else links
    if not links.any():
        links[0, 1] = True
    if style != "acyclic" and rng.random() < 0.15:
        links = links | links.T & (rng.random((n, n)) < rng.uniform(0.2, 1.5))
    return links


def remember(shocks: np.ndarray, memory: float) -> np.ndarray:
    """AR(1) series along the first axis, with the variance of their shocks."""
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], shocks, axis=0)


def remember_long(shocks: np.ndarray, exponent: float) -> np.ndarray:
    """Series with variance 1 whose spectrum falls as the frequency to the power `exponent`."""
    spectrum = np.fft.rfft(shocks, axis=0)
    gains = np.arange(1, len(spectrum) + 1)[:, None] ** (-exponent / 2)
    return standardize(np.fft.irfft(spectrum * gains, len(shocks), axis=0))


def white_noise(rng: Generator, length: int, n: int) -> np.ndarray:
    law = pick(rng, {"normal": 62, "flat": 7, "laplace": 7, "student": 8, "skewed": 11, "bursts": 5})
    shape = (length, n)
    if law == "normal":
        return rng.standard_normal(shape)
    if law == "flat":
        return rng.uniform(-1.73, 1.73, shape)
    if law == "laplace":
        return rng.laplace(0, 0.7, shape)
    if law == "student":
        return 0.75 * rng.standard_t(rng.uniform(2.5, 7), shape)
    if law == "skewed":
        return standardize(rng.gamma(between(rng, 0.4, 5), size=shape))
    bursts = rng.exponential(size=shape) * (rng.random(shape) < between(rng, 0.03, 0.4))
    return standardize(bursts + between(rng, 0.01, 0.3) * rng.standard_normal(shape))


def loadings(rng: Generator, factors: int, n: int) -> np.ndarray:
    """How strongly each hidden factor moves each variable."""
    reached = rng.random((factors, n)) < (1 if n < 4 or rng.random() < 0.6 else rng.uniform(0.2, 0.8))
    return (
        around(rng, between(rng, 0.3, 2) / np.sqrt(factors), (factors, n))
        * signs(rng, (factors, n))
        * reached
    )


def shocks(rng: Generator, length: int, n: int, pace: int = 1) -> np.ndarray:
    """What drives each variable from outside, with variance near 1. `pace` rows make one sample."""
    noise = white_noise(rng, length, n)
    if rng.random() < 0.15:
        noise = np.where(rng.random(n) < 0.5, noise, white_noise(rng, length, n))
    if rng.random() < 0.12:
        coloured = remember(noise, rng.uniform(0.2, 0.95) ** (1 / pace)) / np.sqrt(pace)
        noise = np.where(rng.random(n) < 0.7, coloured, noise)
    elif rng.random() < 0.04:
        noise = remember_long(noise, rng.uniform(0.3, 1.4))
    if rng.random() < 0.05:  # settings that are held for a while
        changes = np.cumsum(rng.random((length, n)) < between(rng, 0.03, 0.5) / pace, axis=0)
        held = np.take_along_axis(noise[::-1], changes.clip(max=length - 1), axis=0) / np.sqrt(pace)
        noise = np.where(rng.random(n) < 0.4, held + 0.02 * noise, noise)
    if rng.random() < 0.2:
        factors = white_noise(rng, length, pick(rng, {1: 6, 2: 2, 3 + n // 4: 2}))
        if rng.random() < 0.45:
            factors = remember(factors, rng.uniform(0.2, 0.97) ** (1 / pace)) / np.sqrt(pace)
        weights = loadings(rng, factors.shape[1], n)
        noise = (noise + factors @ weights) / np.sqrt(1 + np.square(weights).sum(axis=0))
    if rng.random() < 0.12:
        moods = rng.standard_normal((length, pick(rng, {1: 1, n: 1})))
        noise *= np.exp(rng.uniform(0.2, 0.7) * remember(moods, (1 - between(rng, 0.005, 0.2)) ** (1 / pace)))
    if rng.random() < 0.05:
        angle = 2 * np.pi * np.arange(length)[:, None] / (pace * between(rng, 4, 400))
        forcing = np.sin(angle + rng.uniform(0, 6.3, n)) * (rng.random(n) < 0.7)
        noise += forcing * around(rng, between(rng, 0.3, 3), n) / np.sqrt(pace)
    return noise


@cache
def curves() -> np.ndarray:
    """Response curves over `CURVE_GRID`, with variance 1 on normal input. The first third only rise."""
    rng, z, count = np.random.default_rng(0), CURVE_GRID, 80
    bend = np.exp(rng.uniform(np.log(0.6), np.log(2.5), (count, 1)))
    shift = rng.normal(0, 0.6, (count, 1)) * (rng.random((count, 1)) < 0.6)
    u = bend * (z - shift)
    wiggles = np.sin(rng.normal(0, 1.5, (4, count, 1)) * z + rng.uniform(0, 6.3, (4, count, 1))).sum(axis=0)
    rising = [np.tanh(u), np.tanh(4 * u), np.maximum(u, 0), np.sign(u) * np.abs(u) ** bend, np.exp(u / 2.5)]
    folded = [
        u**2,
        np.abs(u),
        np.sqrt(np.abs(u)),
        np.exp(-(u**2) / 2),
        np.cos(u),
        np.sin(u),
        u * np.exp(-(u**2) / 4),
    ]
    table = np.concatenate([*rising, *folded, wiggles, wiggles + z * shift, z + u**2 * np.exp(-(u**2) / 8)])
    density = np.exp(-(z**2) / 2) / np.exp(-(z**2) / 2).sum()
    table -= (table @ density)[:, None]
    return table / np.sqrt(table**2 @ density)[:, None]
