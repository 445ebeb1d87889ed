"""The features beside the MMDs, and the screen for wide tables."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.stats import norm

import causaltoolkit as toolkit
from causaltoolkit.data.scale import standardize
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.learning.simulators import scenarios
from causaltoolkit.options import Options
from causaltoolkit_methods._embedding.mmd import Conditionals
from causaltoolkit_methods._embedding.score_test import screen
from causaltoolkit_methods._pair_classifier import classify, context
from causaltoolkit_methods._pair_classifier.mmd_features import MMDFeatures
from causaltoolkit_methods.sigc_tri.triples import TripleFeatures


def conditionals(values, **options):
    return Conditionals(TimeSeries.from_array(standardize(values)), Options(**options))


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def test_the_linear_features_match_an_f_test():
    values = noise(400, 2)
    values[2:, 1] += 0.15 * values[:-2, 0]
    fits = conditionals(values, lag=3)
    features = context.Context(fits).regression(0, 1, fits.frame([0, 1]))
    lags = np.column_stack([values[3 - lag : -lag, column] for column in (1, 0) for lag in (1, 2, 3)])
    full, own = (sm.OLS(values[3:, 1], sm.add_constant(design)).fit() for design in (lags, lags[:, :3]))
    named = dict(zip(context.REGRESSION, features, strict=True))
    assert named["all lags, z"] == pytest.approx(norm.isf(full.compare_f_test(own)[1]), abs=0.05)
    assert named["all lags and means, log variance ratio"] == pytest.approx(
        np.log(own.ssr / full.ssr), rel=1e-3
    )


def test_one_coincidence_is_worth_one_standard_deviation():
    terms = np.zeros((200, 2))
    terms[50] = 40
    named = dict(zip(context.SEQUENCE, context.sequence_summary(terms), strict=True))
    assert named["adjusted MMD, z over steps"] == pytest.approx(1)
    assert named["adjusted MMD without its best stretch"] == 0


@pytest.mark.parametrize("kind", [MMDFeatures, TripleFeatures])
@pytest.mark.parametrize("number", range(6))
def test_every_feature_has_a_name_and_a_finite_value(kind, number):
    rng, mixture = np.random.default_rng(number), scenarios.FOR_FORESTS[kind.mixture]
    values = standardize(mixture[number % len(mixture)].draw(rng).series.values[:300])
    features = kind(TimeSeries.from_array(values), Options(), kind.draw_frequencies(rng))
    for half in features.halves(tuple(range(values.shape[1]))).values():
        assert len(half) == len(kind.names)
        assert np.isfinite(half).all()


def test_the_screen_keeps_links_of_any_form_and_few_other_pairs():
    values = noise(600, 24)
    values[9:, 1] += 0.3 * values[:-9, 0]
    values[2:, 3] += 0.5 * np.abs(values[:-2, 2])
    values[1:, 5] *= np.exp(0.5 * np.tanh(values[:-1, 4]))
    for step in range(1, 600):
        values[step, 7] += 0.8 * np.tanh(values[step - 1, 6]) * np.tanh(values[step - 1, 7])
    values[:100, 8:12] = np.nan
    p_values = screen(conditionals(values))
    assert p_values[[0, 2, 4, 6], [1, 3, 5, 7]].max() < 0.01
    assert 0.01 < np.mean(p_values[8:, 8:][~np.eye(16, dtype=bool)] < 0.05) < 0.1


def test_screening_changes_no_link_and_leaves_every_pair_tested(monkeypatch):
    values = noise(200, 8)
    values[1:, 1::4] += np.abs(values[:-1, 0::4])
    thorough = toolkit.run("sigc", values)
    monkeypatch.setattr(classify, "SCREENED_FROM", 8)
    screened = toolkit.run("sigc", values)
    assert not np.array_equal(screened.scores.to_numpy(), thorough.scores.to_numpy())
    assert (
        np.argwhere(screened.adjacency.to_numpy()).tolist()
        == np.argwhere(thorough.adjacency.to_numpy()).tolist()
        == [[0, 1], [4, 5]]
    )
    assert screened.tested.to_numpy().sum() == 56
