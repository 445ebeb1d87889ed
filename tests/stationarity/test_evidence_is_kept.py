"""Cleaning neither deletes the evidence for a link nor fakes it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels
from scipy.signal import lfilter
from statsmodels.datasets import macrodata

import causaltoolkit as toolkit
from tests.reading.real_data import real_data
from tests.stationarity.kinds import (
    KINDS,
    ar,
    delayed,
    lagging,
    one_blow_that_fades_in_both,
    one_policy_change_and_one_shift,
    pulses,
)

DRAWS = 20


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("method", ["gc_var", "auto"])
def test_the_true_links_are_found_and_no_others(method, name):
    draw, truth = KINDS[name]
    complete = false = 0
    for seed in range(DRAWS):
        edges = toolkit.run(method, draw(np.random.default_rng(seed))).edges
        found = {f"{cause}>{effect}" for cause, effect in zip(edges.cause, edges.effect, strict=True)}
        complete, false = complete + (truth <= found), false + bool(found - truth)
    assert complete >= 0.85 * DRAWS and false <= 0.2 * DRAWS


@pytest.mark.parametrize("draw", [one_blow_that_fades_in_both, one_policy_change_and_one_shift])
def test_one_shared_event_is_no_link_and_a_note_says_which_moved_first(draw):
    frame = pd.DataFrame(draw(np.random.default_rng(0)), pd.date_range("2021-01-01", periods=300), ["a", "b"])
    result = toolkit.run("gc_var", frame, lag=2)
    (note,) = (note for note in result.notes if getattr(note, "kind", "") == "one event")
    assert not result.adjacency.to_numpy().any()
    assert note.times[0] in ("2021-05-02", "2021-06-20") and "a moved first and b 2 days later" in note


@pytest.mark.parametrize("method", ["gc_kernel", "auto"])
def test_a_chance_meeting_does_not_take_a_curved_link_with_it(method):
    rng = np.random.default_rng(0)
    x = ar(rng, 400)
    y = abs(delayed(x, 1)) + 0.5 * rng.normal(size=400)
    x[200:203] += [9, 5, 3]
    y[203:206] += [7, 5, 3]
    assert toolkit.run(method, {"x": x, "y": y}).adjacency.loc["x", "y"]


def test_an_outlier_goes_while_the_peaks_that_an_input_predicts_stay():
    rng = np.random.default_rng(0)
    x = pulses(rng, 500, 5)
    y = 20 * delayed(x, 2) + rng.normal(size=500)
    y[3] = 9999
    cleaned = toolkit.run("gc_var", {"x": x, "y": y}).provenance.prepared.values[:, 1]
    assert np.flatnonzero(np.isnan(cleaned)).tolist() == [3]


def test_held_values_give_their_lag_in_rows():
    result = toolkit.run("gc_var", KINDS["a_link_between_held_values"][0](np.random.default_rng(0)))
    assert result.description.links["lags"][0, 1] == 5 and "on one row in 5" in " ".join(result.notes)


@pytest.mark.parametrize("rows", [76, 92])
def test_income_drives_consumption_in_lutkepohls_data(rows):
    path = Path(statsmodels.__file__).parent / "tsa/vector_ar/tests/results/e1.dat"
    if not path.exists():
        pytest.skip("this statsmodels comes without its test data")
    frame = pd.DataFrame(np.loadtxt(path, skiprows=7)[:rows], columns=["investment", "income", "consumption"])
    result = toolkit.run("gc_var", frame, lag=2)
    assert list(result.graph.edges) == [("income", "consumption")]
    assert all(unit.is_log for unit in result.provenance.prepared.units.values())


def test_the_egg_came_first():
    path = real_data("measured/recordings/chickens_eggs.csv")
    assert list(toolkit.run("gc_var", path).graph.edges) == [("egg", "chicken")]


def test_the_business_cycle_is_no_season():
    frame = np.log(macrodata.load_pandas().data[["realgdp", "realcons", "realinv", "unemp"]])
    assert "season" not in [note.kind for note in toolkit.run("gc_var", frame).provenance.prepared.notes]


@pytest.mark.parametrize("method", ["gc_var", "auto"])
@pytest.mark.parametrize("name", ["two_waves", "two_ringing_blows", "one_policy_change_and_one_shift"])
def test_no_note_contradicts_the_verdict(method, name):
    for seed in range(10):
        result = toolkit.run(method, KINDS[name][0](np.random.default_rng(seed)))
        for note in result.notes:
            if getattr(note, "kind", "") == "one event":
                assert result.direction(*note.columns) == "none"
            if getattr(note, "kind", "") == "not counted":
                assert not any(f"{cause} → {effect}" in note for cause, effect in result.graph.edges)


def test_a_link_that_stands_without_a_wave_is_estimated_with_it():
    result = toolkit.run("gc_var", KINDS["a_link_under_a_wave"][0](np.random.default_rng(0)))
    assert result.direction("x", "y") == "->" and not np.isnan(result.provenance.prepared.values[2:]).any()


def test_the_largest_floods_stay_in_the_data():
    rng = np.random.default_rng(0)
    rain = rng.gamma(0.6, 5, 2000) * rng.lognormal(0, 0.6, 2000)
    flow = lagging(rain, 4) + 0.2 * rng.normal(size=2000)
    assert not np.isnan(toolkit.run("gc_var", {"rain": rain, "flow": flow}).provenance.prepared.values).any()


def test_a_rhythm_in_many_trials_is_no_season():
    noise = np.random.default_rng(0).normal(size=(40, 456, 3))
    trials = sum(lfilter([1], [1, -1.96 * np.cos(turn), 0.96], noise, axis=1) for turn in (0.25, 0.6, 1.0))
    assert "season" not in [
        note.kind for note in toolkit.run("gc_var", trials[:, 200:]).provenance.prepared.notes
    ]


def test_a_pass_band_is_seldom_taken_for_a_season_and_its_envelope_never_for_volatility():
    draws = (KINDS["band_passed_noise"][0](np.random.default_rng(seed)) for seed in range(20))
    kinds = [note.kind for draw in draws for note in toolkit.run("gc_var", draw).provenance.prepared.notes]
    assert kinds.count("noise floor") == 20
    assert kinds.count("season") <= 2
    assert "volatility" not in kinds


@pytest.mark.parametrize(("missing", "gaps"), [(None, True), ([], False), ([0], True), ([-77], False)])
def test_missing_overrides_the_guess_of_an_outage(missing, gaps):
    values = KINDS["outages_written_as_zero"][0](np.random.default_rng(0))
    prepared = toolkit.run("gc_var", values, missing=missing).provenance.prepared
    seen = prepared.values if prepared.original is None else prepared.original
    np.testing.assert_array_equal(np.isnan(seen), (values == 0) & gaps)
