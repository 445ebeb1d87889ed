import numpy as np
import pytest
from statsmodels.tsa.stattools import grangercausalitytests

import causaltoolkit as toolkit
from causaltoolkit.data.series import TimeSeries
from causaltoolkit_methods._nonlinear.conditioning import Baseline, Conditioning, Term, lagged
from causaltoolkit_methods._nonlinear.pair_tests import LagSets
from causaltoolkit_methods._nonlinear.projection import Projection
from causaltoolkit_methods.gc_gam import AdditiveTest, default_splines
from tests.oracles import pygam_models


@pytest.mark.parametrize(("rows", "smoothing"), [(70, 0.6), (300, 0.6), (300, 20.0)])
def test_fits_equal_those_of_pygam(driven, rows, smoothing):
    values = driven(np.cos, rows)
    lags = LagSets.up_to(2)
    [(baseline, _)] = Conditioning(TimeSeries.from_array(values), 2, conditional=True).baselines(1, [0])
    test = AdditiveTest(values, default_splines(rows), smoothing)
    model, residual = test.restrict(baseline)
    fits = test.fit(test.added(model, 0, lags, baseline.rows), residual, model.freedom, lags)

    without, _, used = pygam_models.fit(values, baseline)
    sets = [[(0, lag) for lag in chosen] for chosen in lags.sets]
    left, penalized, spent = np.transpose(
        [
            pygam_models.fit(values, baseline, smoothing=smoothing, **{form: terms})
            for form in ("smooths", "lines")
            for terms in sets
        ]
    )
    assert residual @ residual == pytest.approx(without, rel=1e-5)
    assert fits.residuals == pytest.approx(left, rel=1e-5)
    assert fits.gains == pytest.approx(without - penalized, abs=1e-3)
    assert fits.weights == pytest.approx(spent - used, abs=1e-2)


def test_p_values_are_near_those_of_the_textbook_test(driven):
    values = driven(lambda cause: 0.6 * np.sin(2 * cause), rows=150)
    ours = toolkit.run("gc_gam", values, stationarize=False).evidence.p_values
    assert np.log10(ours) == pytest.approx(np.log10(pygam_models.gc_gam(values)), rel=0.35, abs=0.3)


def test_its_straight_lines_are_the_linear_granger_test(driven):
    values = driven(lambda cause: 0.2 * cause)
    lags = LagSets.up_to(2, exactly=True)
    rows = np.arange(2, len(values))
    baseline = Baseline(1, rows, (Term(1, 1), Term(1, 2)), ())
    model = Projection(lagged(values.T, baseline.straight, rows))
    test = AdditiveTest(values, 6, 0.6)
    fits = test.fit(test.added(model, 0, lags, rows), model.residuals(values[rows, 1]), model.freedom, lags)
    even_noise = fits._replace(noise_weights=fits.weights)
    expected = grangercausalitytests(values[:, ::-1], [2])[2][0]["ssr_ftest"][1]
    assert even_noise.p_values()[-1] == pytest.approx(expected, rel=1e-5)
