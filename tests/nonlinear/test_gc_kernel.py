import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st

import causaltoolkit as toolkit
from causaltoolkit.data.series import TimeSeries
from causaltoolkit_methods._nonlinear.conditioning import Conditioning
from causaltoolkit_methods._nonlinear.lag_sets import LagSets
from causaltoolkit_methods.gc_kernel import KernelTest
from causaltoolkit_methods.gc_kernel.feature_maps import Gaussian, Polynomial, product_features
from tests.oracles import exact_kernel


def all_features(kernel, points):
    return product_features(kernel, [kernel.factors(column) for column in points.T], [], 1000)


@given(st.integers(1, 4), st.integers(1, 4), st.integers(0, 100))
def test_features_give_the_polynomial_kernel(degree, coordinates, seed):
    points = np.random.default_rng(seed).standard_normal((12, coordinates))
    features = all_features(Polynomial(degree), points)
    assert 1 + features.T @ features == pytest.approx((1 + points @ points.T) ** degree, abs=1e-8)


def test_features_approach_the_gaussian_kernel():
    points = np.random.default_rng(0).standard_normal((200, 2))
    features, exact = all_features(Gaussian(1.25), points), exact_kernel.gaussian(points)
    assert np.linalg.norm(1 + features.T @ features - exact) < 0.03 * np.linalg.norm(exact - 1)


def kernel_fits(values, degree, lag):
    """The baseline of column 1, the sum of its squared residuals, and the fits of column 0's lags."""
    series = TimeSeries.from_array(values)
    [(baseline, _)] = Conditioning(series, lag, ~np.eye(2, dtype=bool)).baselines(1)
    test = KernelTest(
        series, toolkit.Options(extra={"kernel": "polynomial", "width": None, "degree": degree})
    )
    model = test.restrict(baseline)
    resid = model.resid(values[baseline.rows, 1])
    return baseline, resid @ resid, test.fits(baseline, model, resid, [0], LagSets.up_to(lag, exactly=True))


@pytest.mark.parametrize("lag", [1, 2])
def test_a_linear_kernel_gives_the_linear_regressions(driven, lag):
    values = driven(lambda cause: cause + 0.2 * np.roll(cause, 1), rows=2000)
    _, restricted, fits = kernel_fits(values, degree=1, lag=lag)
    past = np.column_stack([values[lag - k : -k, column] for column in (1, 0) for k in range(1, lag + 1)])
    own, both = (sm.OLS(values[lag:, 1], sm.add_constant(past[:, :used])).fit() for used in (lag, 2 * lag))
    assert (restricted, fits.ssr[0, -1, 0]) == pytest.approx((own.ssr, both.ssr), rel=1e-6)


def test_the_statistic_equals_that_from_gram_matrices(driven):
    values = driven(lambda cause: cause + cause**2)
    baseline, restricted, fits = kernel_fits(values, degree=2, lag=1)
    [(spectrum, squares, _)] = exact_kernel.added_directions(
        values, baseline, 0, [(1,)], exact_kernel.quadratic
    )
    assert fits.explained.item() / restricted == pytest.approx(np.sqrt(spectrum / spectrum.max()) @ squares)


def test_p_values_are_near_those_from_gram_matrices(driven):
    values = driven(lambda cause: 0.6 * np.sin(2 * cause), rows=200)
    ours = toolkit.run("gc_kernel", values, stationarize=False).p_values.to_numpy()
    assert np.log10(ours) == pytest.approx(np.log10(exact_kernel.gc_kernel(values)), rel=0.35, abs=0.3)


def test_finds_a_pure_interaction(driven):
    values = driven(lambda cause: cause * np.roll(cause, 1))
    assert toolkit.run("gc_kernel", values).direction("x0", "x1") == "->"
