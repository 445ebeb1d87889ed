"""From a driven system's true values to what its logger stores."""

import numpy as np
from numpy.random import Generator
from scipy.signal import butter, lfilter, sosfiltfilt

from causaltoolkit.learning.simulators.draws import between, pick, white_noise
from causaltoolkit.learning.simulators.driven.inputs import scaled, smooth


def sense(rng: Generator, values: np.ndarray, noise: float, week: int) -> np.ndarray:
    """One standardized column through a sensor whose noise has about the size `noise`.

    If `week` is not 0, the column may be reported unevenly over that many steps.
    """
    length = len(values)
    if rng.random() < 0.08:  # slow enough, at times, to trail the column's own effects
        values = scaled(smooth(values, between(rng, 0.3, 4)))
    height = values - values.min() + between(rng, 0.01, 1)
    if week and rng.random() < 0.7:
        values = scaled(
            height * np.exp(between(rng, 0.03, 0.4) * rng.standard_normal(week))[np.arange(length) % week]
        )
    if rng.random() < 0.1:  # a gain or a coverage that drifts
        drift = scaled(smooth(np.cumsum(rng.standard_normal(length)), length * between(rng, 0.005, 0.1)))
        values = scaled((values - values.min() + 0.1) * np.exp(between(rng, 0.05, 0.6) * drift))
    errors = noise * white_noise(rng, length, 1)[:, 0]
    match pick(rng, {"added": 72, "proportional": 18, "counted": 10}):
        case "added":
            values = values + errors
        case "proportional":
            values = values + errors * height / height.mean()
        case _:
            values = scaled(
                1.0 * rng.poisson(height / height.mean() * between(rng, max(0.05, 30 / length), 300))
            )
    if rng.random() < 0.06:
        values = values.clip(max=np.quantile(values, rng.uniform(0.75, 0.99)))
    if rng.random() < 0.3:
        values = scaled(np.round(values / between(rng, 0.01, 0.5)))
    if rng.random() < 0.05:
        values = values + rng.normal(0, 6, length) * (rng.random(length) < between(rng, 0.001, 0.02))
    return values


def processed(rng: Generator, table: np.ndarray) -> np.ndarray:
    """The (rows, variables) table as someone published it: filtered, averaged, held or interpolated."""
    length, n = table.shape
    rows, width = np.arange(length), int(between(rng, 2, min(12, length / 20) + 1))
    kind = pick(rng, {"low-pass": 3, "band-pass": 1.5, "moving average": 3, "held": 2, "interpolated": 1})
    if kind.endswith("pass"):
        high = between(rng, 0.1, 0.6)
        band = high if kind == "low-pass" else [high * rng.uniform(0.2, 0.7), high]
        sections = butter(pick(rng, {2: 1, 4: 2}), band, kind.replace("-", ""), output="sos")
        return sosfiltfilt(sections, table, axis=0, padlen=min(27, length - 1))
    table = table.copy()
    shared_start = rng.random() < 0.5
    for column in np.flatnonzero(rng.random(n) < pick(rng, {1.0: 1, 0.5: 1})):
        is_kept = (rows + (0 if shared_start else rng.integers(width))) % width == 0
        if kind == "moving average":
            table[:, column] = lfilter(np.ones(width), [width], table[:, column] - table[0, column])
        elif kind == "held":
            table[:, column] = table[np.maximum.accumulate(rows * is_kept), column]
        else:
            table[:, column] = np.interp(rows, rows[is_kept], table[is_kept, column])
    return table


def with_gaps(rng: Generator, table: np.ndarray) -> np.ndarray:
    """The table after its sensors have dropped out now and then."""
    table = table.copy()
    for column in table.T:
        for start in rng.integers(len(table), size=rng.poisson(between(rng, 0.3, 1 + len(table) / 150))):
            column[start : start + int(between(rng, 1, 1 + len(table) / 40))] = np.nan
    return table
