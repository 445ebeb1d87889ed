import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from causaltoolkit import Options, TimeSeries
from causaltoolkit.data.cleaning.prepare import prepare
from causaltoolkit_methods.auto.evidence import measure, moments
from causaltoolkit_methods.auto.evidence.dictionary import Dictionary, Selection, unit
from causaltoolkit_methods.auto.evidence.timeline import Timeline


@pytest.fixture
def fitted():
    """Variable 0's response, made of its own term, a term of variable 1 and a term of variable 2."""
    rng = np.random.default_rng(0)
    dictionary = Dictionary(list(rng.standard_normal((3, 4, 300))))
    columns = dictionary.columns
    response = unit(columns[0, 0] + columns[1, 1] + columns[2, 2] + 0.05 * rng.standard_normal(300))
    search = Selection(dictionary, np.array([0]), response[None], columns[None, 0, :1], room=5)
    search.grow(np.full((1, 12), 15.0))
    return search, columns, response


def test_selection_picks_the_true_terms_and_fits_them_by_least_squares(fitted):
    search, columns, response = fitted
    oracle = sm.OLS(response, np.array([columns[0, 0], columns[1, 1], columns[2, 2]]).T).fit()
    assert sorted(search.owners[0, 1 : search.sizes[0], 0]) == [1, 2]
    np.testing.assert_allclose(search.resid[0], oracle.resid, atol=1e-10)


@pytest.mark.parametrize(("cause", "others"), [(1, [(2, 2)]), (2, [(1, 1)]), (3, [(1, 1), (2, 2)])])
def test_block_test_is_the_likelihood_ratio_given_the_other_causes(fitted, cause, others):
    search, columns, response = fitted
    given_terms = [columns[0, 0], *(columns[term] for term in others)]
    small = sm.OLS(response, np.array(given_terms).T).fit()
    large = sm.OLS(response, np.array([*given_terms, *columns[cause]]).T).fit()
    statistic = search.test().cumulative[0, cause, 0, -1]
    assert statistic == pytest.approx((small.df_resid - 1) * np.log(small.ssr / large.ssr), rel=1e-4)


def test_no_lag_reaches_across_a_run_or_a_missing_step():
    steps = np.r_[np.arange(60), np.arange(70, 130), np.arange(80)]
    runs = np.repeat([0, 1], [120, 80])
    stamps = 1.0 + steps + 1000 * runs
    timeline = Timeline(TimeSeries(np.column_stack([stamps, -stamps]), ("a", "b"), runs, steps), None)
    now = timeline.back(timeline.values, 0)[0]
    for lag in (1, 6, 15, timeline.horizon):
        expected = np.where(np.isin(now - lag, stamps), now - lag, 0)
        np.testing.assert_array_equal(timeline.back(timeline.values, lag)[0], expected)


@given(st.integers(0, 10_000), st.integers(2, 5), st.integers(40, 150))
def test_features_follow_the_variables_whatever_their_order_and_sign(seed, n, length):
    rng = np.random.default_rng(seed)
    values = rng.standard_normal((length, n))
    values[1:, 1] += values[:-1, 0] ** 2
    order = rng.permutation(n)
    plain, turned = (
        measure(prepare(TimeSeries.from_array(table), make_stationary=False), Options())
        for table in (values, values[:, order] * rng.choice([-1, 1], n))
    )
    np.testing.assert_allclose(turned.pairs, plain.pairs[np.ix_(order, order)], atol=1e-4)
    np.testing.assert_allclose(turned.variables, plain.variables[order], atol=1e-4)


def test_splitting_the_targets_changes_nothing(monkeypatch):
    series = prepare(TimeSeries.from_array(np.random.default_rng(1).standard_normal((200, 6)).cumsum(axis=0)))
    whole = measure(series, Options())
    monkeypatch.setattr("causaltoolkit_methods.auto.evidence.dictionary.CELLS_IN_CHUNK", 1)
    split = measure(series, Options())
    np.testing.assert_allclose(split.pairs, whole.pairs, atol=1e-4)
    np.testing.assert_allclose(split.pair_changes, whole.pair_changes, atol=1e-4)


def test_cross_products_are_the_plain_sums():
    values = np.random.default_rng(0).standard_normal((80, 12))
    timeline = Timeline(TimeSeries.from_array(values), None)
    effects = timeline.back(timeline.values, 0)
    plain = np.array([effects @ timeline.back(timeline.values, lag).T for lag in (2, 3, 4)])
    np.testing.assert_allclose(timeline.cross_products(timeline.values, effects, 2, 4), plain, atol=1e-4)


def feature(found, name):
    """On its own scale, as [cause, effect]."""
    return 3 * np.sinh(found.pairs[..., found.names.index(f"pair: {name}")])


@pytest.fixture
def slow_response():
    values = np.random.default_rng(0).standard_normal((600, 2))
    values[:, 1] += np.convolve(values[:, 0], np.r_[0, np.full(9, 0.2)])[:600]
    return prepare(TimeSeries.from_array(values), make_stationary=False)


def test_distributed_lags_give_the_likelihood_ratio_of_window_means(slow_response):
    frame = pd.DataFrame(slow_response.values)
    windows = [(1, 1), (2, 2), (3, 4), (5, 9), (10, 24), (25, 80)]
    means = [frame.shift(first).rolling(last - first + 1, min_periods=1).mean() for first, last in windows]
    cause, effect = (
        np.array(pd.concat([mean[k] for mean in means], axis=1).ffill(axis=1))[6:] for k in (0, 1)
    )
    small, large = (sm.OLS(frame[1][6:], sm.add_constant(np.c_[effect, cause[:, :k]])).fit() for k in (2, 4))
    statistic = feature(measure(slow_response, Options()), "distributed lags, values, lags 3-9")[0, 1] ** 2
    assert statistic == pytest.approx((594 - 12) * np.log(small.ssr / large.ssr), rel=1e-3)


def test_the_correlogram_is_that_of_the_prewhitened_series(slow_response):
    cause, effect = (sm.tsa.AutoReg(column, 6).fit().resid for column in slow_response.values.T)
    oracle = sm.tsa.ccf(effect, cause, adjusted=True)[2] * np.sqrt(len(cause) - 2)
    found = feature(measure(slow_response, Options()), "correlogram, sum at lag 2")[0, 1]
    assert abs(found) == pytest.approx(abs(oracle), rel=1e-3)


def test_the_residuals_skew_is_that_of_a_fitted_line():
    cause, noise = np.random.default_rng(0).beta(1, 2, (2, 500))  # too bounded to be winsorized
    skew = moments.residual_shapes(np.array([cause, cause + noise]))[
        ..., moments.RESIDUAL_SHAPES.index("skew")
    ]
    resid = sm.OLS(cause + noise, sm.add_constant(cause)).fit().resid
    assert skew[1, 0] == pytest.approx(abs(stats.skew(resid)) * np.sqrt(500 / 2))


def test_every_feature_has_a_name_of_its_own(slow_response):
    found = measure(slow_response, Options())
    assert len(set(found.names)) == len(found.names) == found.pairs.shape[-1] + found.variables.shape[-1]
