"""Derives the constants that correct p-values in the classical tests, from simulations without a link.

    python -m benchmarks.corrections [--draws N] [--seed S]

Two are fitted directly. For the others, which guard gc_var, it prints the share of p-values below 0.05
at several values: the shipped one should be the least that holds this near 0.05.
"""

import argparse
from collections.abc import Callable
from unittest.mock import patch

import numpy as np
from scipy import stats
from scipy.signal import lfilter

from causaltoolkit import Options, TimeSeries
from causaltoolkit.data.prepare import prepare
from causaltoolkit.numerics import p_values
from causaltoolkit.numerics.least_squares import cholesky
from causaltoolkit_methods import gc_var
from causaltoolkit_methods.gc_var import f_tests, variance

LEVEL = 0.05
WIDTH = 8  # variables in each draw, tested pair by pair


def autoregression(rng: np.random.Generator, rows: int, memory: float, width: int = WIDTH) -> np.ndarray:
    return lfilter([1], [1, -memory], rng.normal(size=(rows + 200, width)), axis=0)[200:]


def prepared(draw: Callable[[], np.ndarray], count: int, *, clean: bool = False) -> list[TimeSeries]:
    return [prepare(TimeSeries.from_array(draw()), make_stationary=clean) for _ in range(count)]


def gc_var_p_values(draws: list[TimeSeries], estimate: str) -> np.ndarray:
    options, found = Options(conditional=False, extra={"variance": estimate}), []
    for series in draws:
        pairs = ~np.eye(series.n_variables, dtype=bool)
        found.append(gc_var.find_evidence(series, options, pairs).p_values[pairs])
    return np.concatenate(found)


def harmonic_excess(rng: np.random.Generator, count: int) -> tuple[float, float]:
    """Fits ``P(harmonic mean <= p) = 1 - (1 - p) ** (EXCESS + EXCESS_SLOPE * p)``."""
    draws = [
        one for rows in (100, 400) for one in prepared(lambda n=rows: autoregression(rng, n, 0.5), count)
    ]
    with patch.multiple(f_tests, EXCESS=1.0, EXCESS_SLOPE=0.0):
        uncorrected = gc_var_p_values(draws, "classical")
    grid = np.linspace(0.05, 0.7, 14)
    exponents = np.log1p(-(uncorrected[:, None] <= grid).mean(axis=0)) / np.log1p(-grid)
    slope, excess = np.polyfit(grid, exponents, 1)
    return excess, slope


def memory_factor(rng: np.random.Generator, count: int) -> float:
    """Fits c in ``1 + c r / (1 - r) / rows`` to the 95% point of the one-lag F statistic, over its own."""
    excesses, sizes = [], []
    for rows in (30, 60, 150):
        for memory in (0.6, 0.8, 0.9, 0.95):
            pairs = autoregression(rng, rows + 1, memory, 200 * count).T.reshape(-1, 2, rows + 1)
            terms = np.concatenate([pairs[..., :-1], pairs[:, :1, 1:]], axis=1)
            terms -= terms.mean(axis=-1, keepdims=True)
            _, explained, ssr = cholesky(terms @ terms.mT)[:, -1].T ** 2
            ratio = np.quantile(explained / ssr * (rows - 3), 1 - LEVEL) / stats.f.isf(LEVEL, 1, rows - 3)
            centred = pairs - pairs.mean(axis=-1, keepdims=True)
            earlier, later = centred[..., :-1], centred[..., 1:]
            r = np.median((np.vecdot(earlier, later) / np.vecdot(earlier, earlier)).prod(axis=1))
            excesses.append(ratio - 1)
            sizes.append(r / (1 - r) / rows)
    return np.dot(excesses, sizes) / np.dot(sizes, sizes)


def guards(rng: np.random.Generator, count: int) -> dict[str, tuple[list[TimeSeries], tuple[float, ...]]]:
    """For each constant of the robust variance, the data that it is for, and the values to try."""

    def shared_volatility() -> np.ndarray:
        return np.exp(0.25 * autoregression(rng, 100, 0.95, 1)) * rng.normal(size=(100, WIDTH))

    def spikes() -> np.ndarray:
        return 1.0 * (rng.random((300, WIDTH)) < 0.03)

    def trend_and_season() -> np.ndarray:
        time = np.arange(60)[:, None]
        return (
            autoregression(rng, 60, 0.4) + 0.1 * time + 3 * np.sin(time * np.pi / 3 + 6 * rng.random(WIDTH))
        )

    return {
        "HALF_SEEN_ROWS": (prepared(shared_volatility, count), (0, 80, 160, 320)),
        "SINGLE_LAG_DOUBT": (prepared(spikes, count), (1e9, 96, 24, 6)),
        "ROWS_SPENT_ON_CLEANING": (prepared(trend_and_season, count, clean=True), (0, 3.5, 7, 14)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--draws", type=int, default=150)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng, count = np.random.default_rng(arguments.seed), arguments.draws

    excess, slope = harmonic_excess(rng, count)
    print(f"EXCESS: fitted {excess:.2f}, shipped {f_tests.EXCESS}")
    print(f"EXCESS_SLOPE: fitted {slope:.2f}, shipped {f_tests.EXCESS_SLOPE}")
    print(f"MEMORY_FACTOR: fitted {memory_factor(rng, count):.1f}, shipped {p_values.MEMORY_FACTOR}")
    for name, (draws, candidates) in guards(rng, count).items():
        shares = []
        for value in candidates:
            with patch.object(variance, name, value):
                shares.append(f"{value:g} gives {np.mean(gc_var_p_values(draws, 'robust') < LEVEL):.3f}")
        print(f"{name}: {', '.join(shares)}; shipped {getattr(variance, name)}")


if __name__ == "__main__":
    main()
