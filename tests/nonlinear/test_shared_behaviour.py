"""What gc_gam, gc_kernel and transfer_entropy all promise, beyond `causaltoolkit.testing`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causaltoolkit as toolkit
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import OptionError
from causaltoolkit_methods._nonlinear.conditioning import Conditioning
from causaltoolkit_methods._nonlinear.pair_tests import combine
from causaltoolkit_methods._nonlinear.projection import Projection

METHODS = ("gc_gam", "gc_kernel", "transfer_entropy")
each_method = pytest.mark.parametrize("method", METHODS)


def links(result):
    return {tuple(pair) for pair in np.argwhere(result.links).tolist()}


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
    assert (result.evidence.lags[0, 1], result.evidence.signs[0, 1]) == (3, 0)


@each_method
def test_reports_the_sign_and_the_share_explained(method, driven):
    evidence = toolkit.run(method, driven(lambda cause: -cause, rows=600, lag=2)).evidence
    assert (evidence.lags[0, 1], evidence.signs[0, 1]) == (2, -1)
    assert evidence.effect_sizes[0, 1] == pytest.approx(0.5, abs=0.13)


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
    assert any("predict its effect best" in note for note in result.evidence.notes)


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
    assert any("too short for max_lag=6" in note for note in result.evidence.notes)


@each_method
def test_a_lag_that_leaves_no_rows_is_refused(method, driven):
    with pytest.raises(toolkit.DataError, match="lag"):
        toolkit.run(method, driven(np.cos, rows=40), lag=15)


def test_a_lag_past_the_limit_is_refused(driven):
    with pytest.raises(toolkit.DataError, match="lags up to 400"):
        toolkit.run("gc_gam", driven(np.cos, rows=3000), max_lag=500)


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
    p_values = result.evidence.p_values[result.pairs]
    for level, error in ((0.05, 0.04), (0.5, 0.15)):
        assert np.mean(p_values <= level) == pytest.approx(level, abs=error)


def test_workers_give_the_same_answer():
    serial, spread = (toolkit.run("transfer_entropy", common_cause(100), n_jobs=n) for n in (1, 2))
    assert np.array_equal(serial.evidence.p_values, spread.evidence.p_values)


@given(st.integers(1, 4), st.floats(0, 0.15), st.integers(0, 1000))
def test_no_window_spans_a_gap_or_holds_the_cause(order, missing, seed):
    values = common_cause(120, seed=seed)
    values[np.random.default_rng(seed).random(values.shape) < missing] = np.nan
    series = TimeSeries.from_array(values.reshape(3, 40, 3))
    for baseline, [cause] in Conditioning(series, order, conditional=True).baselines(2, [0, 1]):
        assert cause not in {term.variable for term in baseline.straight}
        assert set(baseline.curved) <= set(baseline.straight)
        assert np.isfinite(values[baseline.rows, 2]).all()
        for lag in range(1, order + 1):
            assert np.isfinite(series.shifted(lag)[baseline.rows][:, [cause, 2]]).all()


@given(st.integers(1, 8), st.integers(0, 3), st.integers(0, 1000))
def test_projection_equals_least_squares_with_repeated_columns(size, repeats, seed):
    target, *regressors = np.random.default_rng(seed).standard_normal((size + 1, 30))
    regressors = np.array(regressors + [sum(regressors) + 1] * repeats)
    design = np.vstack([np.ones(30), regressors]).T
    model = Projection(regressors)
    assert model.residuals(target) == pytest.approx(target - design @ np.linalg.lstsq(design, target)[0])
    assert model.freedom == 29 - size


@given(st.floats(1e-200, 0.99))
def test_repeating_one_test_changes_nothing(p_value):
    assert combine(np.array([p_value, p_value, 1.0]), np.array([0.5, 0.2, 0.3])) == pytest.approx(
        p_value, rel=1e-6, abs=0
    )


def test_a_driver_without_correlation_is_found_among_many():
    values = np.random.default_rng(0).standard_normal((300, 40))
    values[:, 1] += np.roll(values[:, 0], 2) ** 2
    [(baseline, _)] = Conditioning(TimeSeries.from_array(values), 3, conditional=True).baselines(1, [5])
    assert (0, 2) in baseline.curved
