"""The shared numerics, each against SciPy, NumPy or a plain slow version."""

from unittest.mock import patch

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.numerics import lag_regression
from causaltoolkit.numerics.delays import cross_products, scan_delays
from causaltoolkit.numerics.lag_regression import LagRegression
from causaltoolkit.numerics.lags import by_variable, lag_windows, window_counts
from causaltoolkit.numerics.least_squares import LeastSquares, Projection, RobustFit, aic, cholesky, solve
from causaltoolkit.numerics.p_values import cauchy_combination, exponential_tail, log_cauchy_combination
from causaltoolkit.numerics.ranks import normal_scores, ranks
from causaltoolkit.numerics.screening import LaggedCandidates
from causaltoolkit.numerics.time_axis import TimeAxis

seeds = st.integers(0, 1000)


def gappy_runs(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(3, 40, 2))
    values[rng.random(values.shape) < 0.03] = np.nan
    return TimeSeries.from_array(values).take(np.flatnonzero(rng.random(120) > 0.05))


@given(seeds, st.integers(1, 4))
def test_lag_windows_are_those_of_the_series(seed, order):
    series = gappy_runs(seed)
    windows = series.windows(order)
    past = lag_windows(series.values.T, range(1, order + 1), windows.rows)
    assert np.array_equal(past, windows.past.transpose(1, 2, 0))
    assert window_counts(series.depth(), 6)[order] == len(windows)


@given(seeds, st.integers(1, 50))
def test_a_shift_along_the_axis_is_a_lag_within_the_run(seed, lag):
    series = gappy_runs(seed)
    axis = TimeAxis(series, 50, margin=50)
    earlier = axis.shifted(axis.place(np.arange(1, series.n_rows + 1)))[lag, axis.positions - 50]
    row_at = {place: row for row, place in enumerate(zip(series.runs, series.steps, strict=True), start=1)}
    assert earlier.tolist() == [row_at.get((run, step - lag), 0) for run, step in row_at]


@given(seeds, st.integers(1, 5), st.booleans())
def test_an_autoregression_equals_that_on_copied_lags(seed, order, has_gaps):
    rng = np.random.default_rng(seed)
    series = gappy_runs(seed) if has_gaps else TimeSeries.from_array(rng.normal(size=(60, 2)))
    windows, values = series.windows(order), by_variable(series.values)
    delayed = np.r_[np.zeros(9), values[1]][windows.rows]
    terms = np.c_[windows.past.mT.reshape(len(windows), -1), delayed, windows.present]
    terms -= terms.mean(axis=0)
    exog, params = np.r_[np.zeros(9), values[1]][None], rng.random((2, 2 * order + 1))
    with patch.object(lag_regression, "ROWS_AT_ONCE", 25):
        regression = LagRegression(values, windows.rows, order, lambda times: [exog[:, times]])
    np.testing.assert_allclose(regression.gram, terms.T @ terms, atol=1e-9)
    np.testing.assert_allclose(
        regression.resid(params).T, terms[:, -2:] - terms[:, :-2] @ params.T, atol=1e-9
    )


@given(seeds)
def test_a_vector_autoregression_and_its_order_are_statsmodels(seed):
    values = np.random.default_rng(seed).normal(size=(150, 3))
    values[2:, 1] += 0.4 * values[:-2, 0]
    regression, model = LagRegression(values.T, np.arange(4, 150), 4), sm.tsa.VAR(values)
    fit, expected, sizes = regression.fit(), model.fit(4), 3 * np.arange(1, 5)
    np.testing.assert_allclose(fit.params, expected.params[1:].T, atol=1e-9)
    np.testing.assert_allclose(fit.sigma, expected.sigma_u, atol=1e-9)
    single, joint = (expected.test_causality(effects, 0, kind="wald") for effects in ([1], [1, 2]))
    assert fit.wald(regression.lag_terms)[0, 1] == pytest.approx(single.test_statistic)
    assert fit.joint_wald(regression.lag_terms[0], np.array([1, 2])) == pytest.approx(joint.test_statistic)
    criteria = aic(fit.log_dets(sizes), 146, 3 * sizes) / 146
    np.testing.assert_allclose(np.diff(criteria), np.diff(model.select_order(4).ics["aic"][1:]), atol=1e-9)


def test_sequential_sums_of_squares_are_those_of_nested_fits():
    design = np.random.default_rng(0).normal(size=(5, 40)).cumsum(axis=0)
    ssr = [sm.OLS(design[-1], design[terms].T).fit().ssr for terms in ([0, 3], [0, 3, 1], [0, 3, 1, 2])]
    sequential, _ = LeastSquares(design @ design.T).sequential(np.array([[1, 2]]))
    np.testing.assert_allclose(sequential[0, 0] ** 2, -np.diff(ssr), rtol=1e-6)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("is_clustered", [False, True])
def test_robust_errors_are_statsmodels(is_weighted, is_clustered):
    rng = np.random.default_rng(0)
    design, clusters = sm.add_constant(rng.normal(size=(3000, 3))), np.arange(3000) // 100
    target = design @ [1, 2, 0, -1] + design[:, 1] * (rng.normal(size=3000) + rng.normal(size=30)[clusters])
    weights = rng.choice([0, 0.5, 2], 3000) if is_weighted else np.ones(3000)
    fit, used = RobustFit(np.c_[design, target].T.copy(), weights), weights > 0
    model = sm.WLS(target[used], design[used], weights[used])
    if is_clustered:
        expected, cov = model.fit(cov_type="cluster", cov_kwds={"groups": clusters[used]}), fit.cov(clusters)
    else:
        expected, cov = model.fit(cov_type="HC2"), fit.cov()
    np.testing.assert_allclose(fit.params[0], expected.params, atol=1e-9)
    np.testing.assert_allclose(np.sqrt(np.diag(cov)), expected.bse, rtol=1e-3)


def test_cholesky_takes_a_singular_matrix():
    gram = np.ones((3, 3))
    np.testing.assert_allclose(cholesky(gram) @ cholesky(gram).T, gram, atol=1e-9)


@given(st.integers(1, 8), st.integers(0, 3), seeds)
def test_least_squares_equal_numpys_with_repeated_columns(size, repeats, seed):
    target, *regressors = np.random.default_rng(seed).standard_normal((size + 1, 30))
    regressors = np.array(regressors + [sum(regressors) + 1] * repeats)
    design = np.vstack([np.ones(30), regressors])
    fitted = np.linalg.lstsq(design.T, target)[0] @ design
    model = Projection(regressors)
    assert model.resid(target) == pytest.approx(target - fitted)
    assert model.basis @ target @ model.basis == pytest.approx(fitted)
    assert solve(design @ design.T, design @ target) @ design == pytest.approx(fitted, abs=1e-8)
    assert model.df_resid == 29 - size


@given(seeds)
def test_forward_selection_takes_the_terms_that_refitting_would(seed):
    rng = np.random.default_rng(seed)
    features, rows = rng.normal(size=(5, 200)) + rng.normal(size=200), np.arange(3, 200)
    terms = lag_windows(features, [1, 2, 3], rows).reshape(15, -1)
    target = np.r_[np.full(3, np.nan), [3, -2, 1.5] @ terms[rng.choice(range(1, 15), 3, replace=False)]]
    target += rng.normal(size=200)
    [chosen] = LaggedCandidates(features, 3).select(
        target[None], np.array([[0]]), np.array([8]), np.ones((1, 5), bool), constant=True
    )
    assert 3 <= len(chosen) < 8
    for step, term in enumerate(chosen):
        resid = [Projection(terms[[0, *chosen[:step], other]]).resid(target[rows]) for other in range(15)]
        assert term == np.vecdot(resid, resid).argmin()


@given(seeds, st.sampled_from([0, 1, 9]))
def test_ranks_equal_scipys(seed, decimals):
    values = gappy_runs(seed).values.T.round(decimals)
    np.testing.assert_array_equal(ranks(values), stats.rankdata(values, axis=1, nan_policy="omit"))


def test_ties_are_spread_over_their_own_ranks():
    column = np.array([2.0, 0, np.nan, 0, 1, 0, 1])
    even, broken = normal_scores(column), normal_scores(column, np.linspace(0, 1, 7))
    assert even[1] == even[3] == even[5] < even[4] == even[6] < even[0]
    assert broken[1] < broken[3] < broken[5] < broken[4] < broken[6] < broken[0]
    assert even[2] == broken[2] == 0


@given(st.floats(1e-200, 0.99))
def test_repeating_one_test_changes_nothing(p_value):
    combined = cauchy_combination(np.array([p_value, p_value, 0.4]), np.array([0.5, 0.2, 0]))
    assert combined == pytest.approx(p_value, rel=1e-6, abs=0)
    assert log_cauchy_combination(np.log([p_value] * 3)) == pytest.approx(np.log(p_value))


def test_the_cauchy_rule_keeps_independent_p_values_uniform():
    combined = cauchy_combination(np.random.default_rng(0).random((20_000, 5)))
    assert np.mean(combined < 0.05) == pytest.approx(0.05, abs=0.006)


def test_the_tails_are_the_exponential_and_the_lomax():
    excess = np.array([0.0, 1, 30])
    assert exponential_tail(excess, 0.1, 2.0) == pytest.approx(0.1 * stats.expon.sf(excess, scale=2))
    assert exponential_tail(excess, 0.1, 2.0, 9) == pytest.approx(0.1 * stats.lomax.sf(excess, 9, scale=18))
    assert exponential_tail(-1e6, 0.1, 2.0) == 1


@given(st.integers(1, 12), st.integers(5, 700), st.integers(0, 90))
def test_cross_products_equal_plain_sums(n_series, length, last):
    causes, effects = np.random.default_rng(length).normal(size=(2, n_series, length))
    padded = np.pad(causes, ((0, 0), (last, 0)))
    plain = [padded[:, last - lag : last - lag + length] @ effects[:3].T for lag in range(last + 1)]
    np.testing.assert_allclose(cross_products(causes, effects[:3], last), np.dstack(plain), atol=1e-3)


@pytest.mark.parametrize(("count", "is_found"), [(1, False), (6, True)])
def test_several_events_in_proportion_are_evidence_and_one_is_not(count, is_found):
    rng = np.random.default_rng(0)
    events = 1.0 * np.isin(np.arange(800), rng.choice(700, count, replace=False))[None]
    echoes = np.roll(events, 40) + 0.05 * rng.normal(size=800)
    found = scan_delays(events - events.mean(), echoes - echoes.mean(), 1, 200, jackknife=True)
    assert (found.evidence.item() > 1000) == is_found


@pytest.mark.parametrize("jackknife", [False, True])
@pytest.mark.parametrize("df", [1.5, 30])
def test_the_scan_pays_for_every_lag_that_it_tries(df, jackknife):
    noise = np.random.default_rng(0).standard_t(df, (60, 1000))
    evidence = scan_delays(noise[:30], noise[30:], 1, 300, jackknife=jackknife).evidence
    assert np.mean(evidence > 1 / 0.05) < 0.065
