"""gc_var against statsmodels, and on the cases where order selection goes wrong."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter
from statsmodels.tsa.stattools import grangercausalitytests

import causaltoolkit as toolkit
from causaltoolkit.bench.systems import independent, lagged_pair
from causaltoolkit.data.scale import standardize
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.numerics.screening import strongest_drivers
from causaltoolkit_methods import gc_var


def noise(rows, variables, seed=0, memory=0.5):
    return lfilter([1], [1, -memory], np.random.default_rng(seed).normal(size=(rows, variables)), axis=0)


def found(values, **options):
    edges = toolkit.run("gc_var", values, **options).edges
    return set(zip(edges["cause"], edges["effect"], edges["lag"], strict=True))


def nested_fits(values, cause, effect, given, order):
    """statsmodels' regressions with and without the cause, over the complete windows."""
    windows = TimeSeries.from_array(values).windows(order)

    def fit(columns):
        design = sm.add_constant(windows.past[:, columns].reshape(len(windows), -1))
        return sm.OLS(windows.present[:, effect], design).fit()

    rest = sorted({effect, *given} - {cause})
    return fit([*rest, cause]), fit(rest)


@given(seed=st.integers(0, 1000), lag=st.integers(1, 5), memory=st.sampled_from([0, 0.6, 1]))
def test_matches_statsmodels_granger_test(seed, lag, memory):
    values = noise(150, 2, seed, memory)
    values[1:, 1] += 0.15 * values[:-1, 0]
    ours = toolkit.run("gc_var", values + 1e3, lag=lag, stationarize=False).p_values.to_numpy()
    for cause, effect in ((0, 1), (1, 0)):
        theirs = grangercausalitytests(values[:, [effect, cause]], [lag])[lag][0]["ssr_ftest"][1]
        assert ours[cause, effect] == pytest.approx(theirs, rel=1e-8)


@pytest.mark.parametrize("conditional", [True, False])
def test_matches_nested_regressions_with_runs_and_gaps(conditional):
    values = noise(240, 4)
    values[2:, 1] += 0.3 * values[:-2, 0]
    values[[17, 100], [0, 3]] = np.nan
    values = values.reshape(3, 80, 4)
    evidence = toolkit.run(
        "gc_var", values, lag=2, stationarize=False, conditional=conditional
    ).description.links
    for cause, effect in zip(*np.nonzero(~np.eye(4, dtype=bool)), strict=True):
        full, restricted = nested_fits(values, cause, effect, range(4) if conditional else [], 2)
        ours = (
            evidence["statistics"],
            evidence["p_values"],
            evidence["df"],
            evidence["df_resid"],
            evidence["n_obs"],
        )
        theirs = (*full.compare_f_test(restricted), full.df_resid, full.nobs)
        assert [matrix[cause, effect] for matrix in ours] == pytest.approx(theirs, rel=1e-7)
        assert evidence["lags"][cause, effect] == abs(full.tvalues[-2:]).argmax() + 1


def test_screened_tests_match_nested_regressions():
    values = noise(60, 40)
    values[1:, 1] += values[:-1, 0] + values[:-1, 2]
    drivers = strongest_drivers(TimeSeries.from_array(standardize(values)), 2, 7)[1]
    assert set(drivers) >= {0, 2}
    p_values = toolkit.run("gc_var", values, lag=2, stationarize=False).p_values.to_numpy()
    for cause in (0, 2, 9):
        full, restricted = nested_fits(values, cause, 1, drivers, 2)
        assert p_values[cause, 1] == pytest.approx(full.compare_f_test(restricted)[1], rel=1e-6)


def test_p_values_are_near_uniform_although_the_order_is_chosen():
    results = [toolkit.run("gc_var", noise(300, 6, seed)).p_values.to_numpy() for seed in range(80)]
    p_values = np.array(results)[:, ~np.eye(6, dtype=bool)]
    for level, tolerance in ((0.01, 0.007), (0.05, 0.015), (0.25, 0.04), (0.5, 0.05)):
        assert (p_values < level).mean() == pytest.approx(level, abs=tolerance)


@pytest.mark.parametrize("lag", [1, 3, 7, 25, 50, 300])
@pytest.mark.parametrize("sign", [1, -1])
def test_reports_the_delay(lag, sign):
    result = toolkit.run("gc_var", lagged_pair(1000, np.random.default_rng(lag), sign * 0.3, lag))
    assert result.adjacency.to_numpy()[0, 1]
    assert result.description.links["lags"][0, 1] == lag


def test_max_lag_bounds_the_scan():
    values = lagged_pair(2000, np.random.default_rng(0), 0.3, 80)
    assert found(values, max_lag=79) == found(values, max_lag=5) == set()
    assert found(values) == found(values, max_lag=100) == {("x0", "x1", 80)}


def test_says_how_far_it_looked():
    notes = toolkit.run("gc_var", noise(5000, 2, memory=0), stationarize=False).notes
    assert "single delays up to 1,645 steps" in " ".join(notes)


@pytest.mark.parametrize("options", [{}, {"lag": 2}, {"lag": 2, "variance": "robust"}])
def test_stationarize_does_not_switch_the_variance(options):
    series = TimeSeries.from_array(standardize(np.random.default_rng(0).standard_t(3, (200, 2))))
    given = {"lag": options.get("lag"), "extra": {"variance": options.get("variance")}}
    on, off = (
        gc_var.find_evidence(series, toolkit.Options(stationarize=cleans, **given), ~np.eye(2, dtype=bool))
        for cleans in (True, False)
    )
    assert np.array_equal(on.p_values, off.p_values)


def test_the_robust_variance_holds_the_level_under_shared_volatility():
    rng = np.random.default_rng(0)
    values = np.exp(0.25 * noise(400, 1, memory=0.95)) * rng.normal(size=(400, 24))
    options = {"lag": 1, "conditional": False, "stationarize": False}
    classical, robust = (
        np.mean(toolkit.run("gc_var", values, **options, **variance).p_values.to_numpy() < 0.05)
        for variance in ({}, {"variance": "robust"})
    )
    assert robust < 0.07 < 0.15 < classical


def test_no_delay_crosses_the_border_of_a_run():
    values = noise(1200, 2, memory=0)
    values[30:, 1] += values[:-30, 0]
    assert ("x0", "x1", 30) in found(values)
    assert found(values.reshape(40, 30, 2), max_lag=40) == set()


def test_conditioning_removes_the_shortcut_of_a_chain():
    values = noise(500, 3)
    values[1:, 1] += values[:-1, 0]
    values[1:, 2] += values[:-1, 1]
    assert found(values, alpha=0.01) == {("x0", "x1", 1), ("x1", "x2", 1)}
    assert ("x0", "x2", 2) in found(values, conditional=False)


@pytest.mark.parametrize(("rows", "variables"), [(1000, 3), (300, 150)])
def test_a_common_cause_with_long_delays_makes_no_link(rows, variables):
    values = noise(rows, variables)
    values[20:, 1] += values[:-20, 0]
    values[25:, 2] += values[:-25, 0]
    assert found(values, alpha=0.01) == {("x0", "x1", 20), ("x0", "x2", 25)}


@pytest.mark.parametrize("delay", [1, 2, 7])
@pytest.mark.parametrize("memory", [0, 0.7])
def test_an_exact_delayed_copy(delay, memory):
    values = noise(300, 2, 1, memory)
    copies = np.c_[values[delay:, 0], values[:-delay, 0], values[delay:, 1]]
    assert found(copies, alpha=0.01) == {("x0", "x1", delay)}


def test_series_without_noise_need_no_cause():
    time = np.arange(300)
    assert found(np.c_[np.sin(time / 3), np.sin(time / 3 + 1), noise(300, 1)]) == set()


def test_more_variables_than_rows():
    values = noise(40, 100, memory=0)
    values[1:, 1] += 2 * values[:-1, 0]
    assert found(values) == {("x0", "x1", 1)}
    assert "strongest drivers" in " ".join(toolkit.run("gc_var", values).notes)


@pytest.mark.parametrize(("rows", "variables", "options"), [(25, 8, {"max_lag": 5}), (250, 20, {})])
def test_many_unlinked_variables_rarely_get_a_link(rows, variables, options):
    rng = np.random.default_rng(0)
    assert np.mean([bool(found(independent(rows, variables, rng), **options)) for _ in range(50)]) <= 0.12


def test_sparse_spikes_get_their_true_link_and_no_other():
    rng = np.random.default_rng(0)
    spikes = rng.random((600, 6)) < 0.04
    spikes[2:, 1] |= spikes[:-2, 0] & (rng.random(598) < 0.7)
    assert found(spikes.astype(float)) == {("x0", "x1", 2)}


def test_an_oscillation_seen_through_noise_gets_enough_lags():
    rng = np.random.default_rng(0)

    def pair():
        return lfilter([1], [1, -1.66, 0.92], rng.normal(size=(1000, 2)), axis=0) + 2 * rng.normal(
            size=(1000, 2)
        )

    assert np.mean([bool(found(pair())) for _ in range(40)]) <= 0.15


def test_overwhelming_links_keep_their_ranking():
    values = noise(5000, 4)
    values[1:, 1] += 2 * values[:-1, 0]
    values[1:, 3] += 6 * values[:-1, 2]
    scores = toolkit.run("gc_var", values).scores.to_numpy()
    assert scores[2, 3] > scores[0, 1] > 250


def test_too_few_rows_for_the_lag_names_the_cure():
    with pytest.raises(toolkit.DataError, match="smaller lag"):
        toolkit.run("gc_var", noise(25, 2), lag=8)
