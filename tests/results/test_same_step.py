import os
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import pearsonr
from statsmodels.tsa.api import VAR

import causaltoolkit as toolkit
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.inference.residuals import residuals
from causaltoolkit.inference.same_step import correlate

RIVERS = Path(
    os.environ.get("CAUSALTOOLKIT_DATA", Path(__file__).parents[3] / "shared/data/public"), "rivers"
)


def with_memory(shocks):
    return lfilter([1], [1, -0.6], shocks, axis=0)


def pairs_of(result):
    return result.same_step[["first", "second"]].to_numpy().tolist()


def warns_of_driver(result):
    return any("hidden common driver is plausible" in note for note in result.notes)


def test_residuals_are_those_of_a_var():
    values = np.random.default_rng(0).normal(size=(600, 2))
    for t in range(1, 600):
        values[t] += values[t - 1] @ [[0.4, 0.4], [-0.4, 0.4]]
    left, terms = residuals(TimeSeries.from_array(values), 3, np.zeros((2, 2), dtype=int))
    np.testing.assert_allclose(left[3:], VAR(values).fit(3).resid, atol=1e-7)
    assert list(terms) == [7, 7]


def test_the_test_is_pearsons_on_light_tails():
    values = np.random.default_rng(0).uniform(-1, 1, size=(80, 2)) @ [[1, 0.6], [0, 1]]
    correlation, p_values = correlate(values - values.mean(axis=0), np.ones(2))
    np.testing.assert_allclose([correlation[0, 1], p_values[0, 1]], pearsonr(*values.T))


def test_shared_volatility_is_no_association():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(400, 40)) * np.exp(0.8 * rng.normal(size=(400, 1)))
    p_values = correlate(values - values.mean(axis=0), np.ones(40))[1]
    assert np.mean(p_values[np.triu_indices(40, 1)] < 0.05) < 0.07


@pytest.mark.parametrize("shape", [(1, 300, 3), (30, 12, 3), (1, 100, 150)], ids=["long", "runs", "wide"])
def test_a_hidden_driver_is_found_and_named(shape):
    rng = np.random.default_rng(0)
    shocks = rng.normal(size=shape)
    shocks[..., :2] += 1.5 * rng.normal(size=(*shape[:2], 1))
    result = toolkit.run("gc_var", lfilter([1], [1, -0.6], shocks, axis=1))
    assert pairs_of(result) == [list(result.names[:2])]
    assert result.same_step["correlation"][0] == pytest.approx(2.25 / 3.25, abs=0.12)
    assert warns_of_driver(result)


def test_gaps_do_not_hide_an_association():
    rng = np.random.default_rng(0)
    values = with_memory(rng.normal(size=(600, 3)) @ [[1, 1, 0], [0, 1, 0], [0, 0, 1]])
    values[rng.random(values.shape) < 0.15] = np.nan
    assert len(pairs_of(toolkit.run("gc_var", values))) == 1


@pytest.mark.parametrize("delay", [1, 12])
def test_an_observed_driver_is_not_taken_for_a_hidden_one(delay):
    warnings = 0
    for seed in range(15):
        values = with_memory(np.random.default_rng(seed).normal(size=(400, 3)))
        values[delay:, 1:] += values[:-delay, :1]
        warnings += warns_of_driver(toolkit.run("gc_var", values, max_lag=delay))
    assert warnings <= 1


def test_a_curved_link_is_taken_out_too():
    values = np.random.default_rng(0).normal(size=(500, 3))
    values[1:, 1:] += 2 * abs(values[:-1, :1])
    series, delays = TimeSeries.from_array(values), np.array([[0, 1, 1], [0, 0, 0], [0, 0, 0]])
    assert correlate(*residuals(series, 2, 0 * delays))[0][1, 2] > 0.5
    assert abs(correlate(*residuals(series, 2, delays))[0][1, 2]) < 0.1


def test_many_unlinked_variables_give_no_association():
    result = toolkit.run("gc_var", with_memory(np.random.default_rng(0).normal(size=(200, 40))))
    assert result.same_step.empty
    assert not warns_of_driver(result)


def test_pairs_ruled_out_are_not_tested(weather):
    weather["wind"] += weather["rain"]
    assert pairs_of(toolkit.run("gc_var", weather, causes=["rain"], effects=["river"])) == []


@pytest.mark.skipif(not RIVERS.is_dir(), reason="needs the public data")
def test_the_weather_behind_the_three_rivers_is_suspected():
    result = toolkit.run("gc_var", sorted(RIVERS.glob("*.csv")), columns=["Mittelwert"])
    assert len(result.same_step) == 3
    assert warns_of_driver(result)
