import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st

from causaltoolkit import Options, TimeSeries
from causaltoolkit.data.prepare import prepare
from causaltoolkit_methods.auto.evidence import examine, pursuit
from causaltoolkit_methods.auto.evidence.pursuit import Dictionary, Pursuit, unit
from causaltoolkit_methods.auto.evidence.timeline import Timeline


@pytest.fixture
def fitted():
    """Variable 0's response, made of its own term, a term of variable 1 and a term of variable 2."""
    rng = np.random.default_rng(0)
    dictionary = Dictionary(list(rng.standard_normal((3, 4, 300))))
    columns = dictionary.columns
    response = unit(columns[0, 0] + columns[1, 1] + columns[2, 2] + 0.05 * rng.standard_normal(300))
    search = Pursuit(dictionary, np.array([0]), response[None], columns[None, 0, :1], room=5)
    active = np.array([0])
    while len(active):
        active = search.accept_best(active, [search.best_column(active, np.full((1, 12), 15.0), 0)])
    return search, columns, response


def test_pursuit_picks_the_true_terms_and_fits_them_by_least_squares(fitted):
    search, columns, response = fitted
    oracle = sm.OLS(response, np.array([columns[0, 0], columns[1, 1], columns[2, 2]]).T).fit()
    assert sorted(search.owners[0, 1 : search.sizes[0], 0]) == [1, 2]
    np.testing.assert_allclose(search.residual[0], oracle.resid, atol=1e-10)


@pytest.mark.parametrize(("cause", "others"), [(1, [(2, 2)]), (2, [(1, 1)]), (3, [(1, 1), (2, 2)])])
def test_block_test_is_the_likelihood_ratio_given_the_other_causes(fitted, cause, others):
    search, columns, response = fitted
    given_terms = [columns[0, 0], *(columns[term] for term in others)]
    small = sm.OLS(response, np.array(given_terms).T).fit()
    large = sm.OLS(response, np.array([*given_terms, *columns[cause]]).T).fit()
    statistic = search.test(response[None, None]).cumulative[0, cause, 0, -1]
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
        examine(prepare(TimeSeries.from_array(table), make_stationary=False), Options())
        for table in (values, values[:, order] * rng.choice([-1, 1], n))
    )
    np.testing.assert_allclose(turned.pairs, plain.pairs[np.ix_(order, order)], atol=1e-4)
    np.testing.assert_allclose(turned.variables, plain.variables[order], atol=1e-4)


def test_splitting_the_targets_changes_nothing(monkeypatch):
    series = prepare(TimeSeries.from_array(np.random.default_rng(1).standard_normal((200, 6)).cumsum(axis=0)))
    whole = examine(series, Options())
    monkeypatch.setattr(pursuit, "CELLS_IN_CHUNK", 1)
    split = examine(series, Options())
    np.testing.assert_allclose(split.pairs, whole.pairs, atol=1e-4)
    np.testing.assert_allclose(split.pair_changes, whole.pair_changes, atol=1e-4)


def test_cross_products_are_the_same_for_few_effects_and_for_many():
    values = np.random.default_rng(0).standard_normal((80, 12))
    timeline = Timeline(TimeSeries.from_array(values), None)
    effects = timeline.back(timeline.values, 0)
    plain = np.array([effects @ timeline.back(timeline.values, lag).T for lag in (2, 3, 4)])
    np.testing.assert_allclose(timeline.cross_products(timeline.values, effects, 2, 4), plain)
    np.testing.assert_allclose(timeline.cross_products(timeline.values, effects[:2], 2, 4), plain[:, :2])
