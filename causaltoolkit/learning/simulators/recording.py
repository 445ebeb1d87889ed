"""What stands between a system and its table: imperfect sensors, outside influences, gaps and runs."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from causaltoolkit.data.scale import standardize
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.learning.simulators import nuisance
from causaltoolkit.learning.simulators.draws import (
    around,
    between,
    loadings,
    pick,
    remember,
    remember_long,
)

INFLUENCES = {"standard": 10, "summed": 2, "drift": 2, "growth": 2, "cycle": 2, "habit": 1, "event": 1.5}


def _outside_influence(rng: Generator, values: np.ndarray) -> np.ndarray:
    length, n = values.shape
    time = np.linspace(-1, 1, length)[:, None]
    kind = pick(rng, INFLUENCES)
    if kind == "standard":
        return nuisance.overlay(list(nuisance.KINDS)[rng.integers(len(nuisance.KINDS))], values, rng)
    sizes = around(rng, between(rng, 0.5, 8), n) * rng.choice([-1, 1], n)
    if kind == "summed":
        return np.where(rng.random(n) < 0.85, np.cumsum(values + rng.normal(0, 0.15, n), axis=0), values)
    if kind == "drift":
        walks = np.cumsum(rng.standard_normal((length, pick(rng, {1: 1, n: 1}))), axis=0)
        return values + sizes * standardize(np.cumsum(walks, axis=0) if rng.random() < 0.4 else walks)
    if kind == "growth":
        if rng.random() < 0.4:
            values = nuisance.overlay("random_walk", values, rng) / 4
        if rng.random() < 0.4:
            values = nuisance.overlay("season", values, rng)
        return np.exp(time * rng.uniform(0.2, 2, n) + (values * between(rng, 0.02, 0.3)).clip(-5, 5))
    if kind == "habit":  # each cycle repeats part of the one before
        period = pick(rng, {4: 1, 7: 2, 12: 2, 24: 1})
        return lfilter([1], [1, *[0] * (period - 1), -rng.uniform(0.4, 1)], values, axis=0)
    if kind == "cycle":
        angle = np.pi * time * between(rng, 1.5, length / 4) + rng.uniform(0, 6.3, n) * rng.random()
        wave = np.exp(rng.uniform(0.1, 2) * np.sin(angle))
        return values * wave ** (0.5 * rng.integers(2)) + sizes * standardize(wave)
    since = np.arange(length)[:, None] - rng.integers(length) - rng.integers(0, 3, n)
    return values + 2 * sizes * (since >= 0) * np.exp(
        -since.clip(0) / around(rng, between(rng, 1, length), n)
    )


def _filled_in(rng: Generator, values: np.ndarray) -> np.ndarray:
    """As if some rows had been missing, and someone had repeated the last value or drawn a line."""
    rows = np.arange(len(values))
    is_kept = rows % 7 < 5 if rng.random() < 0.3 else rng.random(len(rows)) < rng.uniform(0.4, 0.95)
    if rng.random() < 0.5:
        return values[np.maximum.accumulate(rows * is_kept)]
    return np.column_stack([np.interp(rows, rows[is_kept], column[is_kept]) for column in values.T])


def _measure(rng: Generator, values: np.ndarray) -> np.ndarray:
    length, n = values.shape

    def some(changed: np.ndarray) -> np.ndarray:
        return standardize(np.where(rng.random(n) < pick(rng, {1.0: 1, 0.5: 1}), changed, values))

    if rng.random() < 0.04:
        values = some(remember(values, rng.uniform(0.3, 0.85)))
    if rng.random() < 0.06:
        values = standardize(
            values + remember(rng.standard_normal((length, 1)), rng.random()) @ loadings(rng, 1, n) / 2
        )
    if rng.random() < 0.025:  # sensors that pick up one another
        leaks = rng.uniform(0, between(rng, 0.1, 0.6), (n, n)) * (rng.random((n, n)) < 2 / n)
        values = standardize(values + values @ (leaks + leaks.T) / 2)
    if rng.random() < 0.03:  # sensors that drift
        drift = remember_long(rng.standard_normal((length, n)), rng.uniform(0.7, 2))
        values = some(values + between(rng, 0.2, 1.5) * drift)
    if rng.random() < 0.3:
        values = some(values + around(rng, between(rng, 0.02, 0.7), n) * rng.standard_normal((length, n)))
    if rng.random() < 0.1:
        bend = rng.uniform(0.3, 1.1)
        values = some(np.exp(bend * values.clip(-5, 5)) if rng.random() < 0.7 else np.tanh(bend * values))
    if rng.random() < 0.03:
        cut = values - rng.uniform(-1, 1.3)
        values = some(cut.clip(0) if rng.random() < 0.5 else cut > 0)
    if rng.random() < 0.2:
        values = standardize(_outside_influence(rng, values))
    if length >= 100 and rng.random() < 0.025:
        values = some(_filled_in(rng, values))
    if rng.random() < 0.06:
        values = some(np.round(values / between(rng, 0.05, 1.2)))
    if rng.random() < 0.04:
        values = some(
            values + rng.normal(0, 8, values.shape) * (rng.random(values.shape) < between(rng, 0.002, 0.03))
        )
    return values


def record(rng: Generator, values: np.ndarray) -> TimeSeries:
    """The table that someone might bring of these (rows, variables) or (runs, rows, variables) values."""
    if values.ndim == 3:
        return TimeSeries.from_array(values)
    values = _measure(rng, standardize(values))
    length, n = values.shape
    if length >= 60 and rng.random() < 0.06:
        steps = int(between(rng, 6, length / 2))
        values = values[: length // steps * steps].reshape(-1, steps, n)
        values = values + rng.normal(0, pick(rng, {0: 1, 2: 1}), (len(values), 1, n))
    series = TimeSeries.from_array(values)
    if length >= 60 and rng.random() < 0.05:
        missing = rng.random((series.n_rows, pick(rng, {1: 1, n: 1})))
        missing = missing < between(rng, 0.01, 0.2) / missing.shape[1]
        series = replace(series, values=np.where(missing, np.nan, series.values))
    return series
