"""A checksum of the preprocessing: random projections of test data on which each of its rules acts.

A model stores the checksum of its training, which shows when the two no longer match.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from causaltoolkit.data.cleaning.prepare import prepare
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.learning.simulators import nuisance

ROWS = 480
SEED = 8  # one at which every probe is decided by the rule that it is meant for


def preparation_fingerprint() -> list[float]:
    """One number for each of the `probes`, once it is prepared.

    Examples
    --------
    >>> len(preparation_fingerprint()) == len(probes())
    True
    """
    fingerprint = []
    for series in map(prepare, probes().values()):
        weights = np.random.default_rng(0).standard_normal(series.values.shape)
        projection = float(np.nansum(series.values * weights)) / series.n_rows**0.5
        # Methods also see which columns are inputs and schedules.
        fingerprint.append(round(projection + len(series.inputs) + len(series.exogenous), 4))
    return fingerprint


def probes() -> dict[str, TimeSeries]:
    """Data for every rule, each far from the rule's threshold, so that rounding errors decide nothing."""
    rng = np.random.default_rng(SEED)
    arrays = {kind: nuisance.unlinked(kind, ROWS, rng) for kind in nuisance.KINDS}
    arrays |= {name: np.column_stack(columns) for name, columns in _single_runs(rng).items()}
    panel, effects, time = rng.normal(size=(12, 40, 2)), rng.normal(size=(12, 1, 1)), np.arange(40)[:, None]
    arrays["unlike runs"] = np.exp(effects) * (panel + 3 * np.sin(time) + effects * time / 5)
    arrays["course of runs"] = panel + 3 * rng.normal(size=(40, 1))
    arrays["curves of runs"] = panel + effects * (time / 8 - 2.5) ** 2
    arrays["seasons of runs"] = panel + 4 * np.sin(time + 9 * effects)
    arrays["evoked responses"] = panel + (2 + effects) * 9 * np.exp(-((time / 4 - 5) ** 2))
    echoes = np.fft.rfft(
        0.97 ** np.arange(200) * np.sin(np.outer([0.5, 1.2, 2, 2.7], np.arange(200))).sum(axis=0)
    )
    arrays["rhythms"] = np.fft.irfft(np.fft.rfft(rng.normal(size=(12, 2, 200))) * echoes).mT
    arrays["levels of runs"] = panel + 3 * effects
    arrays["settling runs"] = panel + 20 * effects * 0.9**time
    arrays["short runs"] = rng.normal(size=(80, 6, 2)) + 3 * rng.normal(size=(80, 1, 1))
    arrays["long and plain"] = rng.integers(2, size=(10_000, 2))
    found = {name: TimeSeries.from_array(values) for name, values in arrays.items()}
    days = pd.date_range("2001-01-01", periods=ROWS)
    monthly = np.column_stack([days.day == 1, days.day, rng.normal(size=ROWS) + 6 * (days.day == 20)])
    return found | {"calendar": replace(TimeSeries.from_array(monthly), times=days)}


def _single_runs(rng: np.random.Generator) -> dict[str, list[np.ndarray]]:
    """The columns of the probes that are one run without dates."""
    x, y, z = rng.normal(size=(3, ROWS))
    time, walk, other_walk = np.arange(ROWS), np.cumsum(x - x.mean()), np.cumsum(z - z.mean())
    pulses = np.isin(time, [30, 95, 140, 260, 330, 425])
    steps = np.array([0, 4, 1, 6, 2, 7, 3])[pulses.cumsum()]
    wave, schedule, switch = np.sin(2 * np.pi * time / 12), time % 24 < 8, np.sin(time / 6 + z / 9) > 0
    return {
        "redundant": [x, y, x + y, steps, 3 * steps],
        "degenerate": [x, np.where(time == 9, np.inf, y), np.ones(ROWS)],
        "twin sensors": [x, y, y + z / 20],
        "shares": [part / (np.exp(x) + np.exp(y) + np.exp(z)) for part in np.exp([x, y, z])] + [steps],
        "tied": [x, np.tanh(x)],
        "counter": [x, np.exp(y).reshape(4, -1).cumsum(axis=1).ravel()],
        "outage": [x, (y + 20) * (time % 160 > 9 * np.sin(time // 160 + 1))],
        "shared shock": [x + 7 * (time == 77), y + 7 * (time == 77)],
        "measured steps": [steps + x / 5, y + np.convolve(steps, 0.95**time)[:ROWS]],
        "working days": [
            (9 + x) * (time % 16 < 6) * (time // 16 % 7 < 5) + z / 9,
            (9 + y) * (time % 16 < 7) + x[::-1] / 9,
        ],
        "linked changes": [walk, np.cumsum(y + np.roll(x, 1))],
        "noise-free season": [np.sin((time % 31) ** 2) + time / 999, y],
        "inputs": [z > 0, steps, np.maximum(y - 0.6, 0), (walk / 4).round(), np.sin(time / 7)],
        "growth": [np.exp(time / 150 + x / 30), np.exp(time / 200 + y / 30)],
        "outlier": [x, y + 50 * (time == 77)],
        "many outliers": [x, y + 50 * (rng.random(ROWS) < 0.025)],
        "recurring peaks": [x + 20 * pulses, y + 20 * np.roll(pulses, 5)],
        "recurring shifts": [steps, y + 8 * np.roll(steps, 40)],
        "response to steps": [steps, y + np.convolve(steps, 0.95**time)[:ROWS]],
        "response to a schedule": [schedule, y + 6 * np.roll(schedule, 2)],
        "period of a programme": [time % 37 < 8, y + 3 * np.sin(time / 2)],
        "response to a switch": [switch, y + 3 * np.roll(switch, 2)],
        "trends": [x + time / 30, y + (time / 80 - 3) ** 2],
        "twice integrated": [walk.cumsum(), y],
        "cointegrated": [walk, y + np.roll(walk, 1)],
        "jointly cointegrated": [walk, other_walk, y + np.roll(walk + other_walk / 4, 1)],
        "walk in the variance": [walk, y * (np.roll(walk, 1) - walk.min() + 1)],
        "squared walk": [walk, y + np.roll(walk - walk.mean(), 1) ** 2 / walk.var()],
        "clearer in levels": [walk, np.convolve(y + 6 * np.roll(x, 1), 0.97**time)[:ROWS]],
        "modulated season": [x + wave * time / 50, y],
        "stochastic season": [x.reshape(-1, 12).cumsum(axis=0).ravel() + 9 * wave, y],
        "filtered": [np.convolve(x, np.blackman(15), "same"), y],
    }
