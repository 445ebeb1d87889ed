"""Methods see values divided by their local noise scale. Effects keep their meaning all the same."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

from causaltoolkit.data.cleaning.controls import without_controls
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.discovery.bootstrap import resample
from causaltoolkit.numerics.lag_regression import LagRegression

ROWS, RUNS = 1200, 12
TIME = np.arange(ROWS)


def opposite_waves(rng):
    wave = np.sin(2 * np.pi * (TIME / 400 + rng.random()))
    return np.exp([wave, -wave])


def shared_volatility(rng):
    return np.exp([lfilter([0.1], [1, -0.99], rng.normal(size=ROWS))] * 2)


def office_hours(rng):
    return np.where([TIME % 24 < 9, (TIME - 6) % 24 < 9], 4.0, 1)


def unequal_runs(rng):
    return np.exp(rng.normal(size=(2, RUNS))).repeat(ROWS // RUNS, axis=1)


KINDS = [opposite_waves, shared_volatility, office_hours, unequal_runs]


def rescaled(kind, seed, link=lambda x: 0.5 * x, lag=1):
    """x -> y, each with a changing noise that it has been divided by."""
    rng = np.random.default_rng(seed)
    scales = kind(rng)
    x, noise = rng.normal(size=(2, ROWS)) * scales
    y = lfilter([1], [1, -0.4], link(np.roll(x, lag)) + noise)
    values = np.column_stack([x - x.mean(), y - y.mean()]) / scales.T
    series = TimeSeries.from_array(values.reshape(RUNS if kind is unequal_runs else 1, -1, 2), ["x", "y"])
    return replace(series, scales=scales.T)


def test_scales_follow_their_values():
    series = rescaled(opposite_waves, 0)
    np.testing.assert_array_equal(series.select([1]).unscaled, series.unscaled[:, [1]])
    part = resample(series, np.random.default_rng(0))
    np.testing.assert_array_equal(part.unscaled, series.unscaled[part.steps])


def test_a_weighted_lag_regression_is_weighted_least_squares():
    rng = np.random.default_rng(0)
    values, weights = rng.normal(size=(2, 100)), rng.random(100)
    rows = np.delete(np.arange(1, 100), [20, 21, 60])
    design, roots = np.vstack([values[:, rows - 1], np.ones(len(rows))]), np.sqrt(weights[rows])
    expected = np.linalg.lstsq((design * roots).T, (values[:, rows] * roots).T)[0][:-1].T
    np.testing.assert_allclose(LagRegression(values, rows, 1).weighted_fit(weights).params, expected)


@pytest.mark.parametrize("kind", KINDS)
def test_a_constant_effect_keeps_its_size_and_its_interval_covers_it(declared, kind):
    edges = [declared(rescaled(kind, seed), [(0, 1)]).edges.loc[0] for seed in range(100)]
    assert np.mean([edge["estimate"] for edge in edges]) == pytest.approx(0.5, abs=0.01)
    assert np.mean([edge["low"] < 0.5 < edge["high"] for edge in edges]) >= 0.89


@pytest.mark.parametrize("lag", [0, 1, 15])
def test_the_response_is_that_of_the_unscaled_values(declared, lag):
    result = declared(rescaled(opposite_waves, 0, lag=lag), [(0, 1)], within_step=lag == 0)
    response = result.response("x", "y", lag + 2, direct=True)["estimate"]
    np.testing.assert_allclose(response.loc[lag:], [0.5, 0.2, 0.08], atol=0.04)
    assert result.same_step.empty


def test_a_curve_is_that_of_the_unscaled_values(declared):
    result = declared(rescaled(opposite_waves, 0, link=abs), [(0, 1)])
    curve = result.description.effects.curves[0, 1]
    assert curve.lag == 1
    assert np.std(curve.estimate - abs(curve.values)) < 0.1


@pytest.mark.parametrize("kind", KINDS)
def test_a_line_does_not_become_a_curve(declared, kind):
    assert not any(declared(rescaled(kind, seed), [(0, 1)]).description.effects.curves for seed in range(20))


@pytest.mark.parametrize("kind", [opposite_waves, office_hours])
def test_the_spectrum_is_that_of_the_unscaled_values(declared, kind):
    series = rescaled(kind, 0)
    variances = np.square(series.scales).mean(axis=0)
    causality = declared(series, [(0, 1)]).spectrum("x", "y")["causality"]
    assert causality.mean() == pytest.approx(np.log1p(0.25 * variances[0] / variances[1]), rel=0.25)


@pytest.mark.parametrize("kind", KINDS)
def test_the_spectrum_of_an_unlinked_pair_seldom_passes_its_threshold(declared, kind):
    spectra = [declared(rescaled(kind, seed, np.zeros_like), []).spectrum("x", "y") for seed in range(60)]
    assert sum((one["causality"] > one["threshold"]).any() for one in spectra) <= 7


@pytest.mark.parametrize("are_inputs", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_a_control_leaves_no_trace_where_the_noise_is_small(kind, are_inputs):
    rng = np.random.default_rng(0)
    scales, control = kind(rng).T ** 2, rng.normal(size=(ROWS, 1))
    noise = rng.normal(size=(ROWS, 2))
    series = replace(TimeSeries.from_array(noise + control / scales), scales=scales)
    left = without_controls(series, control, are_inputs=are_inputs) - noise
    assert left.std(axis=0).max() < 0.25


def test_an_effect_keeps_its_size_given_a_control(declared):
    series, control = rescaled(opposite_waves, 0), np.random.default_rng(1).normal(size=(ROWS, 1))
    scales = np.hstack([series.scales, np.ones((ROWS, 1))])
    values = np.hstack([series.unscaled + 2 * control, control]) / scales
    series = replace(TimeSeries.from_array(values, ["x", "y", "z"]), scales=scales)
    result = declared(series, [(0, 1)], controls="z")
    assert result.edges.loc[0, "estimate"] == pytest.approx(0.5, abs=0.03)
