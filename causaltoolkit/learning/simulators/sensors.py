"""Measurement error: imperfect sensors, and the filters, fills and gaps of a stored table."""

import numpy as np
from numpy.random import Generator
from scipy.signal import butter, sosfiltfilt

from causaltoolkit.data.scale import standardize
from causaltoolkit.learning.simulators import draws, inputs, nuisance
from causaltoolkit.learning.simulators.draws import between, pick, scaled, smooth

WEEK = 7


def sense(rng: Generator, values: np.ndarray, noise: float, weekly: bool = False) -> np.ndarray:
    """One standardized column through a sensor whose noise has about the size `noise`.

    If `weekly`, the column may be reported unevenly over the week.
    """
    length = len(values)
    if rng.random() < 0.08:  # slow enough, at times, to trail the column's own effects
        values = scaled(smooth(values, between(rng, 0.3, 6)))
    height = values - values.min() + between(rng, 0.01, 1)
    if weekly and rng.random() < 0.7:
        reported = np.exp(between(rng, 0.03, 0.4) * rng.standard_normal(WEEK))
        values = scaled(height * np.resize(reported, length))
    if rng.random() < 0.1:  # a gain or a coverage that drifts
        drift = scaled(smooth(np.cumsum(rng.standard_normal(length)), length * between(rng, 0.005, 0.1)))
        values = scaled((values - values.min() + 0.1) * np.exp(between(rng, 0.05, 0.6) * drift))
    errors = noise * inputs.white_noise(rng, length, 1)[:, 0]
    match pick(rng, {"added": 72, "proportional": 18, "counted": 10}):
        case "added":
            values = values + errors
        case "proportional":
            values = values + errors * height / height.mean()
        case _:
            values = scaled(rng.poisson(height / height.mean() * between(rng, max(0.05, 30 / length), 300)))
    if rng.random() < 0.06:
        values = values.clip(max=np.quantile(values, rng.uniform(0.75, 0.99)))
    if rng.random() < 0.3:
        values = scaled(np.round(values / between(rng, 0.01, 0.5)))
    if rng.random() < 0.06:
        values = values + rng.normal(0, 7, length) * (rng.random(length) < between(rng, 0.001, 0.03))
    return values


def _some_columns(rng: Generator, n: int) -> np.ndarray:
    """All, or about half."""
    return np.flatnonzero(rng.random(n) < pick(rng, {1.0: 1, 0.5: 1}))


def _distorted(rng: Generator, values: np.ndarray) -> np.ndarray:
    """Standardized columns on a bent or a coarse scale."""
    match pick(rng, {"exponential": 7, "saturating": 3, "censored": 1.5, "binary": 1.5, "coarse": 2}):
        case "exponential":
            return np.exp(rng.uniform(0.3, 1.1) * values.clip(-5, 5))
        case "saturating":
            return np.tanh(rng.uniform(0.3, 1.1) * values)
        case "censored":
            return values.clip(rng.uniform(-1, 1.3))
        case "binary":
            return values > rng.uniform(-1, 1.3)
    return np.round(values / between(rng, 0.4, 1.2))


def _filled_in(rng: Generator, table: np.ndarray, pattern: np.ndarray, stagger: int = 1) -> np.ndarray:
    """As if only the rows in `pattern` were known, and someone had repeated the last value or drawn a line.

    Each column's pattern is shifted by less than `stagger` rows.
    """
    table, rows, is_held = table.copy(), np.arange(len(table)), rng.random() < 0.6
    for column in _some_columns(rng, table.shape[1]):
        is_kept = np.roll(pattern, rng.integers(stagger))
        if is_held:
            table[:, column] = table[np.maximum.accumulate(np.where(is_kept, rows, 0)), column]
        else:
            table[:, column] = np.interp(rows, rows[is_kept], table[is_kept, column])
    return table


def processed(rng: Generator, table: np.ndarray) -> np.ndarray:
    """The (rows, variables) table as someone published it: filtered, averaged, held or interpolated."""
    width = int(between(rng, 2, min(12, len(table) / 20) + 1))
    kind = pick(rng, {"lowpass": 3, "bandpass": 1.5, "moving average": 3, "filled in": 3})
    if kind == "filled in":
        return _filled_in(rng, table, np.arange(len(table)) % width == 0, pick(rng, {1: 1, width: 1}))
    if kind == "moving average":
        table = table - table[0]
        for column in _some_columns(rng, table.shape[1]):
            table[:, column] = draws.moving_sum(table[:, column], width)
        return table
    high = between(rng, 0.1, 0.6)
    band = high if kind == "lowpass" else [high * rng.uniform(0.2, 0.7), high]
    sections = butter(pick(rng, {2: 1, 4: 2}), band, kind, output="sos")
    return sosfiltfilt(sections, table, axis=0, padlen=min(27, len(table) - 1))


def stored(rng: Generator, table: np.ndarray) -> np.ndarray:
    """A logger's table: at times `processed`, and at times with spells in which a sensor dropped out."""
    table = processed(rng, table) if rng.random() < 0.07 else table.copy()
    if rng.random() < 0.12:
        for column in table.T:
            for start in rng.integers(len(table), size=rng.poisson(between(rng, 0.3, 1 + len(table) / 150))):
                column[start : start + int(between(rng, 1, 1 + len(table) / 40))] = np.nan
    return table


def record(rng: Generator, values: np.ndarray) -> np.ndarray:
    """A noise-driven system as someone might have recorded it. Values in several runs stay as they are."""
    if values.ndim == 3:
        return values
    length, n = values.shape
    values = standardize(values)
    if rng.random() < 0.06:  # interference that reaches several sensors
        values += draws.ar1(rng.standard_normal((length, 1)), rng.random()) @ inputs.loadings(rng, 1, n) / 2
    if rng.random() < 0.025:  # sensors that pick up one another
        leaks = rng.uniform(0, between(rng, 0.1, 0.6), (n, n)) * (rng.random((n, n)) < 2 / n)
        values += values @ (leaks + leaks.T) / 2
    if rng.random() < 0.025:  # zero points that drift
        drift = draws.long_memory(rng.standard_normal((length, n)), rng.uniform(0.7, 2))
        values += between(rng, 0.2, 1.5) * drift
    if rng.random() < 0.3:
        noise = draws.around(rng, between(rng, 0.02, 0.7), n)
        for column in _some_columns(rng, n):
            values[:, column] = sense(rng, scaled(values[:, column]), noise[column])
    if rng.random() < 0.15:
        columns = _some_columns(rng, n)
        values[:, columns] = standardize(_distorted(rng, values[:, columns]))
    if rng.random() < 0.2:
        values = standardize(nuisance.outside_influence(rng, standardize(values)))
    if length >= 100 and rng.random() < 0.025:
        at_random = rng.random((length,)) < rng.uniform(0.4, 0.95)
        values = _filled_in(rng, values, np.arange(length) % WEEK < 5 if rng.random() < 0.3 else at_random)
    if length >= 60 and rng.random() < 0.05:
        width = pick(rng, {1: 1, n: 1})  # whole rows are missing, or single values
        values = np.where(rng.random((length, width)) < between(rng, 0.01, 0.2) / width, np.nan, values)
    if length >= 60 and rng.random() < 0.06:  # runs, perhaps each at a level of its own
        steps = int(between(rng, 6, length / 2))
        values = values[: length // steps * steps].reshape(-1, steps, n)
        values = values + rng.normal(0, pick(rng, {0: 1, 2: 1}), (len(values), 1, n))
    return values
