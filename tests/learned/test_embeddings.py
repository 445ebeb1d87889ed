import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from causaltoolkit.data.scale import standardize
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.learning.simulators.draws import autoregress
from causaltoolkit.numerics import kernels
from causaltoolkit.options import Options
from causaltoolkit_methods._embedding import embedding
from causaltoolkit_methods._embedding.embedding import embed, mean_squared_error, spaces, target_features
from causaltoolkit_methods._embedding.mmd import Conditionals, TooFewRows, candidate_orders
from tests.oracles.exact_mmd import Exact


def squared_link(length, seed=0):
    x, y = np.random.default_rng(seed).normal(size=(2, length))
    y[1:] += x[:-1] ** 2
    return standardize(np.column_stack([x, autoregress(y, np.array([0.4]))]))


def sequences(values, columns=(0, 1)):
    return Conditionals(TimeSeries.from_array(values), Options()).sequences(columns)


def test_the_sequence_follows_the_one_from_exact_kernels():
    values = squared_link(200)
    ours, exact = sequences(values)[0, 1], Exact(values).sequence(0, 1)
    np.testing.assert_allclose(ours.mean(axis=0), exact.mean(axis=0), rtol=0.1)
    assert min(np.corrcoef(ours[:, term], exact[:, term])[0, 1] for term in (0, 1)) > 0.95


def test_a_prediction_is_made_without_its_own_row():
    rng = np.random.default_rng(0)
    space = next(spaces(rng.normal(size=(25, 2, 1)), [2]))
    target = target_features(rng.normal(size=25))
    resid, features = embed(space, 0.2, target, np.zeros(25, dtype=int)), space.kernel @ space.axes
    for row in (0, 7, 24):
        others = np.arange(25) != row
        refit = Ridge(0.2).fit(features[others], target.T[others])
        expected = target[:, row] - refit.predict(features[[row]])[0]
        np.testing.assert_allclose(resid[:, row], expected, atol=1e-8)


def test_the_filter_is_chosen_when_the_cause_is_seen_through_noise():
    rng = np.random.default_rng(0)
    hidden = autoregress(rng.normal(size=600), np.array([0.97]))
    seen = standardize(hidden[:, None]) + rng.normal(size=(600, 1))
    space = next(spaces(seen[:, :, None], [1]))
    target = target_features(hidden)
    filtered = embed(space, 0.1, target, np.minimum(np.arange(600), 11))
    unfiltered = embed(space, 0.1, target, np.zeros(600, dtype=int))
    assert mean_squared_error(filtered) < 0.98 * mean_squared_error(unfiltered)


def test_a_sample_of_a_long_series_picks_the_same_order(monkeypatch):
    values = squared_link(1500)
    whole = sequences(values)[0, 1]
    monkeypatch.setattr(embedding, "ORDER_ROWS", 500)
    np.testing.assert_allclose(sequences(values)[0, 1], whole)


@given(st.integers(0, 1000), st.integers(15, 90))
def test_a_swap_mirrors_the_sequences_to_the_last_bit(seed, length):
    values = squared_link(length, seed)
    assert np.array_equal(sequences(values)[0, 1], sequences(values[:, ::-1])[1, 0])


@given(st.integers(0, 1000), st.floats(0.02, 0.5))
def test_tied_values_give_finite_sequences(seed, share):
    spikes = np.random.default_rng(seed).random((60, 2)) < share
    assert np.isfinite(sequences(standardize(1.0 * spikes))[0, 1]).all()


def test_gaps_in_another_column_cost_no_rows():
    values = np.column_stack([squared_link(120), np.where(np.arange(120) % 3, 1.0, np.nan)])
    assert np.array_equal(sequences(values)[0, 1], sequences(values[:, :2])[0, 1])
    values[1::3, 2] = np.nan
    with pytest.raises(TooFewRows, match="'x0' and 'x2' share only 0"):
        sequences(values, (0, 2))


@pytest.mark.parametrize(
    ("length", "options", "expected"),
    [
        (42, {}, [1, 2, 3]),
        (250, {}, [1, 2, 3, 6, 12]),
        (250, {"max_lag": 2}, [1, 2]),
        (250, {"max_lag": 30}, [1, 2, 3, 6, 12, 24, 30]),
        (250, {"lag": 5}, [5]),
    ],
)
def test_orders_follow_the_options_and_the_length(length, options, expected):
    assert candidate_orders(np.arange(length), Options(**options)) == expected


def test_random_fourier_features_approximate_the_gaussian_kernel():
    frequencies = kernels.draw_frequencies(2, np.full(20_000, 0.5), np.random.default_rng(0))
    a, b = (kernels.mean_embedding(np.array([point]), frequencies) for point in ([0.3, -1.0], [1.0, 0.2]))
    assert 2 * np.mean((a - b) ** 2) == pytest.approx(2 - 2 * np.exp(-0.5 * (0.7**2 + 1.2**2)), rel=0.03)
