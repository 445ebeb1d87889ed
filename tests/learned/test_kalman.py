import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from causaltoolkit_methods._embedding.kalman import filter_states, filter_weights
from tests.oracles.exact_mmd import kalman_states

seeds = st.integers(0, 2**32 - 1)
ratios = st.floats(0.01, 10)


@given(seeds, ratios, st.floats(0.01, 1))
def test_the_kernel_form_is_a_kalman_filter_on_explicit_features(seed, ratio, ridge):
    points = np.random.default_rng(seed).uniform(-1, 1, 12)
    features = np.column_stack([np.ones(12), np.sqrt(2) * points, points**2])  # of the kernel (1 + xy)²
    before, after = features[:-1], features[1:]
    transition = after.T @ before @ np.linalg.inv(before.T @ before + ridge * 11 * np.eye(3))
    expected = transition @ kalman_states(features, transition, q=0.3, r=0.3 * ratio)[-1]

    weights = filter_weights((1 + np.outer(points, points)) ** 2, ridge, ratio)
    np.testing.assert_allclose(weights @ after, expected, rtol=0, atol=1e-10)


@given(seeds, ratios)
def test_the_feature_form_restarts_a_kalman_filter_for_every_row(seed, ratio):
    rng = np.random.default_rng(seed)
    features, transition = rng.normal(size=(30, 4)), rng.normal(0, 0.4, (4, 4))
    history = np.minimum(np.r_[np.arange(18), np.arange(12)], 11)  # with a gap before row 18
    expected = [
        kalman_states(features[row - span : row + 1], transition.T, q=2.0, r=2.0 * ratio)[-1]
        for row, span in enumerate(history)
    ]
    np.testing.assert_allclose(
        filter_states(features, transition, ratio, history), expected, rtol=0, atol=1e-10
    )


@pytest.mark.parametrize("ratio", [0, 1e-12])
def test_without_observation_noise_it_is_kernel_ridge_regression(ratio):
    from sklearn.kernel_ridge import KernelRidge

    points = np.random.default_rng(0).normal(size=(12, 1))
    ridge = KernelRidge(alpha=0.1 * 11, kernel="rbf", gamma=1).fit(points[:-1], points[1:])
    weights = filter_weights(np.exp(-((points - points.T) ** 2)), 0.1, ratio)
    np.testing.assert_allclose(weights @ points[1:], ridge.predict(points[-1:])[0], atol=1e-10)
