import sys

import numpy as np
import pytest
from statsmodels.tsa.stattools import grangercausalitytests

import causaltoolkit as toolkit
from causaltoolkit.data.series import TimeSeries
from causaltoolkit_methods._nonlinear.conditioning import Baseline, Conditioning, LaggedVariable
from causaltoolkit_methods._nonlinear.lag_sets import LagSets
from causaltoolkit_methods.gc_gam import AdditiveTest, default_splines

pygam_models = pytest.importorskip("tests.oracles.pygam_models", reason="pygam is not installed")


def fitted(values, baseline, lags, splines, smoothing):
    options = toolkit.Options(extra={"splines": splines, "smoothing": smoothing})
    test = AdditiveTest(TimeSeries.from_array(values), options)
    model = test.restrict(baseline)
    resid = model.resid(values[baseline.rows, 1])
    return resid, test.fits(baseline, model, resid, [0], lags)


@pytest.mark.parametrize(("rows", "smoothing"), [(70, 0.6), (300, 0.6), (300, 20.0)])
def test_fits_equal_those_of_pygam(driven, rows, smoothing):
    values = driven(np.cos, rows)
    lags = LagSets.up_to(2)
    [(baseline, _)] = Conditioning(TimeSeries.from_array(values), 2, ~np.eye(2, dtype=bool)).baselines(1)
    resid, fits = fitted(values, baseline, lags, default_splines(rows), smoothing)

    without, _, used = pygam_models.fit(values, baseline)
    sets = [[(0, lag) for lag in chosen] for chosen in lags.sets]
    left, penalized, spent = np.transpose(
        [
            pygam_models.fit(values, baseline, smoothing=smoothing, **{form: terms})
            for terms in sets
            for form in ("smooths", "lines")
        ]
    )
    assert resid @ resid == pytest.approx(without, rel=1e-5)
    assert fits.ssr.ravel() == pytest.approx(left, rel=1e-5)
    assert fits.explained.ravel() == pytest.approx(without - penalized, abs=1e-3)
    assert fits.trace.ravel() == pytest.approx(spent - used, abs=1e-2)


def test_p_values_are_near_those_of_the_textbook_test(driven):
    values = driven(lambda cause: 0.6 * np.sin(2 * cause), rows=150)
    ours = toolkit.run("gc_gam", values, stationarize=False).p_values.to_numpy()
    assert np.log10(ours) == pytest.approx(np.log10(pygam_models.gc_gam(values)), rel=0.35, abs=0.3)


def test_its_straight_lines_are_the_linear_granger_test(driven):
    values = driven(lambda cause: 0.2 * cause)
    lags = LagSets.up_to(2, exactly=True)
    rows = np.arange(2, len(values))
    baseline = Baseline(1, rows, (LaggedVariable(1, 1), LaggedVariable(1, 2)), ())
    _, fits = fitted(values, baseline, lags, 6, 0.6)
    _, _, p_values = fits._replace(robust_trace=fits.trace).f_test()
    expected = grangercausalitytests(values[:, ::-1], [2])[2][0]["ssr_ftest"][1]
    assert p_values[0, -1, -1] == pytest.approx(expected, rel=1e-5)


def test_says_why_it_cannot_run_without_pygam(driven, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygam", None)
    with pytest.raises(toolkit.ToolkitError, match="needs the package pygam.*Python 3.15"):
        toolkit.run("gc_gam", driven(np.cos))
