import numpy as np
import pytest
from scipy.signal import lfilter
from statsmodels.tsa.api import VAR

import causaltoolkit as toolkit
from benchmarks.effects import passes_threshold

RESONANCE = [1, -2 * 0.9 * np.cos(2 * np.pi * 40 / 250), 0.81]


def rhythm(shape, seed=0):
    """x rings at 40 of 250 steps a second, and drives y, which drives z."""
    x, y, z = np.random.default_rng(seed).normal(size=(3, *shape))
    x = lfilter([1], RESONANCE, x)
    y = lfilter([1], [1, -0.5], y + lfilter([0, 0.3], [1], x))
    return np.stack([x, y, z + lfilter([0, 0.5], [1], y)], axis=-1)


def test_two_variables_have_gewekes_closed_form():
    values = rhythm([800])[:, :2] @ [[1, 0.4], [0, 1]]
    spectrum, fit = (
        toolkit.run("gc_var", values, lag=3, stationarize=False).spectrum(0, 1),
        VAR(values).fit(3),
    )
    shifts = np.exp(-2j * np.pi * np.outer(spectrum.index, [1, 2, 3]))
    transfer, sigma = np.linalg.inv(np.eye(2) - np.tensordot(shifts, fit.coefs, 1)), fit.sigma_u
    power = (transfer @ sigma @ transfer.conj().mT)[:, 1, 1].real
    caused = (sigma[0, 0] - sigma[0, 1] ** 2 / sigma[1, 1]) * abs(transfer[:, 1, 0]) ** 2
    np.testing.assert_allclose(spectrum["causality"], np.log(power / (power - caused)), atol=1e-7)


@pytest.mark.parametrize("shape", [[20_000], [200, 100]], ids=["one run", "trials"])
def test_a_rhythm_shows_at_its_frequency_and_a_chain_is_screened_off(shape):
    result = toolkit.run("gc_var", rhythm(shape), sampling_rate=250, stationarize=False)
    spectrum, indirect = result.spectrum("x0", "x1"), result.spectrum("x0", "x2")
    gain = abs(np.polyval(RESONANCE, np.exp(2j * np.pi * spectrum.index.to_numpy() / 250))) ** -2
    np.testing.assert_allclose(spectrum["causality"], np.log1p(0.09 * gain), atol=0.03, rtol=0.08)
    assert spectrum["causality"].idxmax() == pytest.approx(40, abs=1) and spectrum.attrs["unit"] == "Hz"
    assert indirect["causality"].max() < 0.005


def test_the_mean_is_pymvgcs_conditional_causality():
    mvgc = pytest.importorskip("pyMVGC")
    values = rhythm([1000])
    values = (values - values.mean(axis=0)) / values.std(axis=0)
    result = toolkit.run("gc_var", values, lag=2, stationarize=False)
    for cause, effect in [(0, 1), (1, 2), (0, 2), (2, 1)]:
        causality = result.spectrum(cause, effect)["causality"]
        expected = mvgc.ts_to_MVGC(values, [effect], [cause], 2)
        assert np.trapezoid(causality, dx=1 / 256) == pytest.approx(expected, abs=1e-4, rel=1e-3)


def test_unlinked_pairs_seldom_pass_the_threshold():
    rng = np.random.default_rng(0)
    assert sum(passes_threshold(rng) for _ in range(40)) <= 5


def test_the_plot_shows_each_link_with_its_threshold():
    result = toolkit.run("gc_var", rhythm([600]), sampling_rate=250, stationarize=False)
    assert len(result.plot("spectrum").axes) == len(result.edges)
    (axes,) = result.plot("spectrum", "x2", "x0").axes
    assert (axes.get_title(), axes.get_xlabel(), len(axes.lines)) == ("x2 → x0", "frequency (Hz)", 2)


def test_what_has_no_spectrum_says_why(result, tmp_path):
    with pytest.raises(toolkit.OptionError, match="two different"):
        result.spectrum("rain", "rain")
    with pytest.raises(toolkit.DataError, match="does not hold the series"):
        toolkit.load_result(result.save(tmp_path / "result.json")).spectrum("rain", "river")
