"""Random parameters, graphs and response curves, and the linear filters that all simulators share."""

from collections.abc import Mapping
from functools import cache
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from causaltoolkit.data.scale import standardize

Key = TypeVar("Key")
BURN_IN = 100
CURVE_GRID = np.linspace(-4, 4, 81)
# Rows of `curves`, from and up to.
SIGMOID, MONOTONE, NON_MONOTONE, ANY_CURVE = (0, 80), (0, 400), (400, 1200), (0, 1200)


def pick(rng: Generator, weights: Mapping[Key, float]) -> Key:
    """One key, with a chance in proportion to its weight."""
    cumulative = np.array(list(weights.values())).cumsum()
    return list(weights)[cumulative.searchsorted(rng.random() * cumulative[-1])]


def between(rng: Generator, low: float, high: float) -> float:
    """Uniform on a log scale."""
    return float(low * (high / low) ** rng.random())


def around(rng: Generator, centre: float, shape: int | tuple[int, ...], widest: float = 0.6) -> np.ndarray:
    """Positive numbers near `centre`: nearly equal in some systems, scattered in others."""
    return centre * np.exp(rng.uniform(0, widest) * rng.standard_normal(shape).clip(-2, 2))


def signs(rng: Generator, shape: int | tuple[int, ...]) -> np.ndarray:
    """+1 or -1. In some systems most or all are +1."""
    return np.where(rng.random(shape) < pick(rng, {0.5: 5, 0.8: 2, 1.0: 3}), 1.0, -1.0)


def random_graph(rng: Generator, n: int, style: str | None = None) -> np.ndarray:
    """A ``[cause, effect]`` matrix with at least one link."""
    style = style or pick(rng, {"any": 30, "acyclic": 25, "hubs": 12, "tree": 13, "near": 12, "modules": 8})
    nodes, odds = np.arange(n), 1 - np.eye(n)
    distance = nodes - nodes[:, None]
    if style == "acyclic":
        odds *= distance > 0
    elif style == "hubs":
        odds *= rng.permutation(1.0 + nodes)[:, None] ** -rng.uniform(0.7, 1.8)
    elif style == "near":
        odds *= np.exp(-np.abs(distance) / rng.uniform(0.4, 2)) * np.where(distance > 0, 1, rng.random() ** 2)
    elif style == "modules":
        module = nodes // rng.integers(3, 9)
        odds *= 0.02 + (module == module[:, None])
    count = min(n * between(rng, 0.5, 3.5), 0.55 * n * (n - 1) * rng.uniform(0.5, 1))
    links = rng.random((n, n)) < count * odds / odds.sum()
    if style == "tree":
        links[:] = False
        links[(nodes[1:] - rng.geometric(rng.uniform(0.2, 1), n - 1)).clip(0), nodes[1:]] = True
        links = links.T if rng.random() < 0.4 else links
    elif style == "any" and n > 2 and rng.random() < 0.3:  # equally many causes for all
        draws = rng.random((n, n)) + np.eye(n)
        links = draws <= np.sort(draws, axis=0)[int(count / n)]
    if not links.any():
        links[0, 1] = True
    if style != "acyclic" and rng.random() < 0.15:
        links = links | links.T & (rng.random((n, n)) < rng.uniform(0.2, 1.5))
    return links


@cache
def curves() -> np.ndarray:
    """Response curves over `CURVE_GRID`, 80 of each shape, with variance 1 on normal input."""
    rng, z, count = np.random.default_rng(0), CURVE_GRID, 80
    bend = np.exp(rng.uniform(np.log(0.6), np.log(2.5), (count, 1)))
    shift = rng.normal(0, 0.6, (count, 1)) * (rng.random((count, 1)) < 0.6)
    u = bend * (z - shift)
    wiggles = np.sin(rng.normal(0, 1.5, (4, count, 1)) * z + rng.uniform(0, 6.3, (4, count, 1))).sum(axis=0)
    rising = [np.tanh(u), np.tanh(4 * u), np.maximum(u, 0), np.sign(u) * np.abs(u) ** bend, np.exp(u / 2.5)]
    even = [u**2, np.abs(u), np.sqrt(np.abs(u)), np.exp(-(u**2) / 2), np.cos(u)]
    wavy = [np.sin(u), u * np.exp(-(u**2) / 4), wiggles, wiggles + z * shift, z + u**2 * np.exp(-(u**2) / 8)]
    table = np.concatenate(rising + even + wavy)
    density = np.exp(-(z**2) / 2) / np.exp(-(z**2) / 2).sum()
    table -= (table @ density)[:, None]
    return table / np.sqrt(table**2 @ density)[:, None]


def scaled(column: np.ndarray) -> np.ndarray:
    """`standardize` for one complete column, at a fifth of the cost."""
    centred = column - column.mean()
    return centred / (np.sqrt(centred @ centred / len(centred)) + 1e-12)


def autoregress(innovations: np.ndarray, coefficients: np.ndarray | list[float]) -> np.ndarray:
    """The series ``s[t] = innovations[t] + Σ coefficients[k] s[t-1-k]`` along the first axis, from rest."""
    from scipy.signal import lfilter

    return lfilter([1.0], [1.0, *np.negative(coefficients)], innovations, axis=0)


def ar1(innovations: np.ndarray, memory: float) -> np.ndarray:
    """AR(1) series with the variance of their innovations."""
    return autoregress(np.sqrt(1 - memory**2) * innovations, [memory])


def smooth(values: np.ndarray, time_constant: float) -> np.ndarray:
    """A first-order lag that starts at rest."""
    memory = np.exp(-1 / time_constant)
    return values[0] + autoregress((1 - memory) * (values - values[0]), [memory])


def moving_sum(column: np.ndarray, width: int) -> np.ndarray:
    """The sum of the last `width` values."""
    return np.convolve(column, np.ones(width))[: len(column)]


def long_memory(innovations: np.ndarray, exponent: float) -> np.ndarray:
    """Columns with variance 1 whose spectrum falls as the frequency to the power `exponent`."""
    spectrum = np.fft.rfft(innovations, axis=0)
    gains = np.arange(1, len(spectrum) + 1)[:, None] ** (-exponent / 2)
    return standardize(np.fft.irfft(spectrum * gains, len(innovations), axis=0))
