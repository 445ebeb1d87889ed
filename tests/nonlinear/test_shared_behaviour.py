"""What gc_gam, gc_kernel and transfer_entropy all promise, beyond `causaltoolkit.testing`."""

from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causaltoolkit as toolkit
from causaltoolkit import registry
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import OptionError
from causaltoolkit_methods._nonlinear import f_test
from causaltoolkit_methods._nonlinear.conditioning import Conditioning

GAM = pytest.param("gc_gam", marks=pytest.mark.skipif(not find_spec("pygam"), reason="needs pygam"))
METHODS = (GAM, "gc_kernel", "transfer_entropy")
each_method = pytest.mark.parametrize("method", METHODS)


def links(result):
    return {tuple(pair) for pair in np.argwhere(result.adjacency.to_numpy()).tolist()}


def common_cause(rows, bystanders=0, seed=0):
    """Column 0 drives column 1 after one step and column 2 after two, where it is positive."""
    values = np.random.default_rng(seed).standard_normal((rows, 3 + bystanders))
    for lag in (1, 2):
        values[:, lag] += np.roll(values[:, 0] + np.abs(values[:, 0]), lag)
    return values


@each_method
def test_finds_a_link_without_correlation(method, driven):
    result = toolkit.run(method, driven(lambda cause: 2 * np.abs(cause), lag=3))
    assert links(result) == {(0, 1)}
    assert result.edges[["lag", "sign"]].to_numpy().tolist() == [[3, 0]]


@each_method
def test_reports_the_sign_and_the_share_explained(method, driven):
    link = toolkit.run(method, driven(lambda cause: -cause, rows=600, lag=2)).edges.iloc[0]
    assert (link["lag"], link["sign"]) == (2, -1)
    assert link["effect_size"] == pytest.approx(0.5, abs=0.13)


@each_method
def test_honours_lag_and_max_lag(method, driven):
    values = driven(lambda cause: 1.5 * cause, rows=500, lag=12)
    assert not links(toolkit.run(method, values, max_lag=11, alpha=0.01))
    assert toolkit.run(method, values, max_lag=15).edges["lag"].tolist() == [12]
    values = driven(lambda cause: 1.5 * cause, lag=2)
    assert not links(toolkit.run(method, values, lag=1, alpha=0.01))
    assert toolkit.run(method, values, lag=3).edges["lag"].tolist() == [2]


@each_method
def test_allows_for_a_common_cause_unless_told_not_to(method):
    values = common_cause(400)
    assert links(toolkit.run(method, values, alpha=0.01)) == {(0, 1), (0, 2)}
    assert (1, 2) in links(toolkit.run(method, values, conditional=False))


@each_method
def test_finds_the_common_cause_among_more_variables_than_fit(method):
    result = toolkit.run(method, common_cause(500, bystanders=20), effects=["x2"], alpha=0.01)
    assert links(result) == {(0, 2)}
    assert any("predict its effect best" in note for note in result.description.links.notes)


@each_method
def test_a_copy_one_step_later_is_a_link_one_way(method):
    noise = np.random.default_rng(0).standard_normal(201)
    assert links(toolkit.run(method, np.column_stack([noise[1:], noise[:-1]]))) == {(0, 1)}


@each_method
def test_copes_with_spikes_and_counts(method):
    rng = np.random.default_rng(0)
    spikes = rng.random((600, 2)) < 0.08
    counts = rng.poisson(0.5 + 4 * np.roll(spikes[:, 0], 1))
    assert links(toolkit.run(method, np.column_stack([spikes, counts]), alpha=0.01)) == {(0, 2)}


@each_method
def test_a_nearly_empty_column_costs_the_others_nothing(method, driven):
    values = driven(lambda cause: cause)
    sparse = np.full(len(values), np.nan)
    sparse[::7] = np.random.default_rng(1).standard_normal(len(sparse[::7]))
    result = toolkit.run(method, np.column_stack([values, sparse]), alpha=0.01)
    assert links(result) == {(0, 1)}


@each_method
@pytest.mark.parametrize("shape", [(25, 8), (21, 30)])
def test_few_rows_of_many_variables_give_no_links(method, shape):
    values = np.random.default_rng(0).standard_normal(shape)
    result = toolkit.run(method, values, max_lag=6, effects=["x0", "x1"])
    assert not links(result)
    assert any("every lag up to max_lag=6" in note for note in result.description.links.notes)


@each_method
def test_a_lag_that_leaves_no_rows_is_refused(method, driven):
    with pytest.raises(toolkit.DataError, match="lag"):
        toolkit.run(method, driven(np.cos, rows=40), lag=15)


def test_lags_past_the_limit_are_scanned_but_not_fitted_together(driven):
    values = driven(lambda cause: cause, rows=3000, lag=450)
    assert toolkit.run("gc_kernel", values, max_lag=500).description.links["lags"][0, 1] == 450
    with pytest.raises(toolkit.DataError, match="lags up to 400"):
        toolkit.run("gc_kernel", values, lag=500)


@each_method
@pytest.mark.parametrize("push", [np.positive, np.square])
def test_finds_a_long_delay_and_says_how_far_it_looked(method, push, driven):
    result = toolkit.run(method, driven(push, rows=900, lag=170), stationarize=False, alpha=0.01)
    assert links(result) == {(0, 1)}
    assert result.description.links["lags"][0, 1] == 170
    assert "single delays up to 280 steps" in " ".join(result.notes)


@each_method
@pytest.mark.parametrize("delays", [(60, 62), (1, 90)])
def test_a_common_cause_with_long_delays_makes_no_link(method, delays):
    values = np.random.default_rng(0).standard_normal((700, 3))
    for column, delay in enumerate(delays, start=1):
        values[delay:, column] += 1.5 * values[:-delay, 0]
    assert links(toolkit.run(method, values, alpha=0.01)) == {(0, 1), (0, 2)}


@pytest.mark.parametrize("method", [GAM, "gc_kernel"])
def test_the_quick_pass_changes_no_p_value_that_matters(method, monkeypatch):
    values = common_cause(400, bystanders=10)
    values[:, 3] = values[:, 0] + 0.01 * values[:, 3]
    options = {"effects": ["x1", "x2", "x4"], "stationarize": False}
    quick = toolkit.run(method, values, **options).p_values.to_numpy()
    monkeypatch.setattr(f_test, "MANY_VARIABLES", 100)
    exact = toolkit.run(method, values, **options).p_values.to_numpy()
    assert np.array_equal(quick < 0.05, exact < 0.05)
    assert quick[exact < 0.05] == pytest.approx(exact[exact < 0.05])
    assert 0 < np.abs(quick - exact).mean() < 0.02


@each_method
def test_a_pair_without_shared_rows_is_marked_untested(method):
    values = common_cause(200)
    values[np.arange(200) % 4 == 0, 2] = np.nan
    series = TimeSeries.from_array(values)
    plugin, pairs = registry.get(method), ~np.eye(3, dtype=bool)
    options = toolkit.Options(lag=4, extra=plugin.info.options)
    tested = plugin.hook.find_evidence(series=series, options=options, pairs=pairs).tested
    assert np.argwhere(tested).tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize(
    ("method", "option", "value"),
    [
        ("gc_gam", "splines", 2),
        ("gc_gam", "smoothing", "much"),
        ("gc_kernel", "kernel", "gausian"),
        ("gc_kernel", "width", float("nan")),
        ("gc_kernel", "degree", 2.5),
        ("transfer_entropy", "neighbours", 0),
        ("transfer_entropy", "surrogates", True),
    ],
)
def test_a_bad_option_is_named(method, option, value, driven):
    with pytest.raises(OptionError, match=option):
        toolkit.run(method, driven(np.cos), **{option: value})


@each_method
def test_p_values_are_near_uniform_on_noise(method):
    values = np.random.default_rng(0).standard_normal((120, 15))
    result = toolkit.run(method, values, conditional=False, stationarize=False)
    p_values = result.p_values.to_numpy()[result.tested.to_numpy()]
    for level, error in ((0.05, 0.04), (0.5, 0.15)):
        assert np.mean(p_values <= level) == pytest.approx(level, abs=error)


def test_workers_give_the_same_answer():
    serial, spread = (toolkit.run("transfer_entropy", common_cause(100), n_jobs=n) for n in (1, 2))
    assert np.array_equal(serial.p_values.to_numpy(), spread.p_values.to_numpy())


@given(st.integers(1, 4), st.floats(0, 0.15), st.integers(0, 1000))
def test_no_window_spans_a_gap_or_holds_the_cause(order, missing, seed):
    values = common_cause(120, seed=seed)
    values[np.random.default_rng(seed).random(values.shape) < missing] = np.nan
    series = TimeSeries.from_array(values.reshape(3, 40, 3))
    for baseline, [cause] in Conditioning(series, order, ~np.eye(3, dtype=bool)).baselines(2):
        assert cause not in {term.variable for term in baseline.linear}
        assert set(baseline.nonlinear) <= set(baseline.linear)
        assert np.isfinite(values[baseline.rows, 2]).all()
        for lag in range(1, order + 1):
            assert np.isfinite(series.shifted(lag)[baseline.rows][:, [cause, 2]]).all()


def test_a_driver_without_correlation_is_found_among_many():
    values = np.random.default_rng(0).standard_normal((300, 40))
    values[:, 1] += np.roll(values[:, 0], 2) ** 2
    pairs = np.outer(np.arange(40) == 5, np.arange(40) == 1)
    [(baseline, _)] = Conditioning(TimeSeries.from_array(values), 3, pairs).baselines(1)
    assert (0, 2) in baseline.nonlinear
