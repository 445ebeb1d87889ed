"""Derives the constants that correct p-values in the classical tests, from simulations without a link.

    python -m benchmarks.corrections [--draws N] [--seed S]

Two are fitted directly. The others guard against one kind of data each. For those it prints how often a
p-value is small at several values of the constant; the shipped value must keep that near the level.
"""

import argparse
from collections.abc import Callable, Mapping
from functools import partial
from types import ModuleType
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from scipy.signal import lfilter

from causaltoolkit import Options, TimeSeries
from causaltoolkit.data.cleaning.prepare import prepare
from causaltoolkit.numerics import p_values
from causaltoolkit_methods import gc_kernel, gc_var
from causaltoolkit_methods.gc_var import f_tests, heteroskedasticity

WIDTH = 8  # variables in each draw, tested pair by pair


class Guard(NamedTuple):
    """A constant, the values to try, and the p-values on the kind of data that it is for."""

    module: ModuleType
    name: str
    candidates: tuple[float, ...]
    simulate: Callable[[], np.ndarray]


def autoregression(rng: np.random.Generator, rows: int, memory: float, width: int = WIDTH) -> np.ndarray:
    return lfilter([1], [1, -memory], rng.normal(size=(rows + 200, width)), axis=0)[200:]


def prepared(draw: Callable[[], np.ndarray], count: int, *, clean: bool = False) -> list[TimeSeries]:
    return [prepare(TimeSeries.from_array(draw()), make_stationary=clean) for _ in range(count)]


def p_values_of(method: ModuleType, draws: list[TimeSeries], extra: Mapping) -> np.ndarray:
    options, found = Options(conditional=False, extra=extra), []
    for series in draws:
        pairs = ~np.eye(series.n_variables, dtype=bool)
        found.append(method.find_evidence(series, options, pairs).p_values[pairs])
    return np.concatenate(found)


def harmonic_excess(rng: np.random.Generator, count: int) -> tuple[float, float]:
    """Fits ``P(harmonic mean <= p) = 1 - (1 - p) ** (EXCESS + EXCESS_SLOPE * p)``."""
    draws = [
        one for rows in (100, 400) for one in prepared(lambda n=rows: autoregression(rng, n, 0.5), count)
    ]
    with patch.multiple(f_tests, EXCESS=1.0, EXCESS_SLOPE=0.0):
        uncorrected = p_values_of(gc_var, draws, {"variance": "classical"})
    grid = np.linspace(0.05, 0.7, 14)
    exponents = np.log1p(-(uncorrected[:, None] <= grid).mean(axis=0)) / np.log1p(-grid)
    slope, excess = np.polyfit(grid, exponents, 1)
    return excess, slope


def guards(rng: np.random.Generator, count: int) -> list[Guard]:
    def spikes_in_noise() -> np.ndarray:
        return rng.standard_t(2, (300, WIDTH))

    def trend_and_season() -> np.ndarray:
        time, phases = np.arange(60)[:, None], 2 * np.pi * rng.random(WIDTH)
        return autoregression(rng, 60, 0.4) + 0.1 * time + 3 * np.sin(time * np.pi / 3 + phases)

    def robust(draws: list[TimeSeries]) -> Callable[[], np.ndarray]:
        return partial(p_values_of, gc_var, draws, {"variance": "robust"})

    slow = prepared(lambda: autoregression(rng, 60, 0.95), count // 5 + 1)
    kernel = partial(p_values_of, gc_kernel, slow, gc_kernel.describe().options)
    cleaned = prepared(trend_and_season, count, clean=True)
    return [
        Guard(p_values, "MEMORY_FACTOR", (0, 2.5, 5, 10), kernel),
        Guard(
            heteroskedasticity,
            "SINGLE_LAG_SHRINKAGE",
            (1e9, 96, 24, 6),
            robust(prepared(spikes_in_noise, count)),
        ),
        Guard(heteroskedasticity, "ROWS_SPENT_ON_CLEANING", (0, 3.5, 7, 14), robust(cleaned)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--draws", type=int, default=150)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng, count = np.random.default_rng(arguments.seed), arguments.draws

    excess, slope = harmonic_excess(rng, count)
    print(f"EXCESS: fitted {excess:.2f}, shipped {f_tests.EXCESS}")
    print(f"EXCESS_SLOPE: fitted {slope:.2f}, shipped {f_tests.EXCESS_SLOPE}")
    for module, name, candidates, simulate in guards(rng, count):
        print(f"{name}, shipped {getattr(module, name)}: shares of p-values below 0.05 and 0.001")
        for value in candidates:
            with patch.object(module, name, value):
                found = simulate()
            print(f"  {value:>6g}  {np.mean(found < 0.05):.3f}  {np.mean(found < 0.001):.4f}")


if __name__ == "__main__":
    main()
