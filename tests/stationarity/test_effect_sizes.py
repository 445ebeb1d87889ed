"""A constant effect keeps its size, whatever the cleaning does about a changing noise."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import causaltoolkit as toolkit

ROWS, DRAWS, EFFECT = 1200, 60, 0.5
TIME = np.arange(ROWS)


def opposite_waves(rng):
    wave = np.sin(2 * np.pi * (TIME / 400 + rng.random()))
    return np.exp(wave), np.exp(-wave)


def the_cause_calms_down(rng):
    return np.where(TIME < ROWS // 3, 5.0, 1), np.where(TIME < 2 * ROWS // 3, 1, 4.0)


def shared_volatility(rng):
    scale = np.exp(lfilter([0.1], [1, -0.99], rng.normal(size=ROWS)))
    return scale, scale


def office_hours(rng):
    return np.where(TIME % 24 < 9, 4.0, 1), np.where((TIME - 6) % 24 < 9, 4.0, 1)


def unequal_runs(rng):
    return np.exp(rng.normal(size=(2, 12))).repeat(ROWS // 12, axis=1)


KINDS = [opposite_waves, the_cause_calms_down, shared_volatility, office_hours, unequal_runs]


def table(kind, seed, effect=EFFECT, control=0.0):
    rng = np.random.default_rng(seed)
    x, noise = rng.normal(size=(2, ROWS)) * kind(rng)
    z = lfilter([1], [1, -0.5], rng.normal(size=ROWS))
    x = lfilter([1], [1, -0.3], x + control * z)
    y = lfilter([1], [1, -0.4], effect * np.r_[0, x[:-1]] + control * np.r_[0, 0, z[:-2]] + noise)
    frame = pd.DataFrame({"x": x, "y": y} | ({"z": z} if control else {}))
    return frame.assign(run=TIME * 12 // ROWS) if kind is unequal_runs else frame


def responses(kind, seeds, control=0.0):
    options = {"controls": "z"} if control else {}
    results = [toolkit.run("gc_var", table(kind, seed, control=control), **options) for seed in seeds]
    return pd.DataFrame([result.response("x", "y", 1, direct=True).loc[1] for result in results])


@pytest.mark.parametrize("control", [0.0, 1.0])
@pytest.mark.parametrize("kind", KINDS)
def test_a_constant_effect_keeps_its_size_under_a_changing_noise(kind, control):
    found = responses(kind, range(DRAWS), control)
    assert found["estimate"].mean() == pytest.approx(EFFECT, abs=0.02)
    assert ((found["low"] < EFFECT) & (found["high"] > EFFECT)).mean() >= 0.85
