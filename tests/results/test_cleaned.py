import numpy as np
import pandas as pd
import pytest
from statsmodels.tsa.api import VAR

import causaltoolkit as toolkit


@pytest.mark.filterwarnings("error")
def test_the_var_is_statsmodels_own_on_the_users_numbers(weather):
    frame = weather * [3, 0.01, 500] + [10, -2, 0]
    var = toolkit.run("gc_var", frame, lag=3, stationarize=False).to_statsmodels()
    np.testing.assert_allclose(var.params, VAR(frame).fit(3).params, rtol=1e-6)
    assert var.names == list(frame) and var.fevd(4).decomp.shape == (3, 4, 3)
    assert var.test_whiteness(8).pvalue > 0.01 and var.forecast(var.endog[-3:], 2).shape == (2, 3)


def test_cleaned_data_keep_their_units_and_lose_their_nuisance(weather):
    frame = weather.assign(rain=50 + 4 * weather["rain"] + np.linspace(-20, 20, 400), flat=1.0)
    frame["wind"] = np.exp(weather["wind"].cumsum() / 50)
    result = toolkit.run("gc_var", frame, transform={"wind": "log_diff"})
    cleaned = result.cleaned
    assert list(cleaned) == list(weather) and cleaned.index.equals(weather.index)
    np.testing.assert_allclose(cleaned["rain"], 50 + 4 * weather["rain"], atol=0.8)
    np.testing.assert_allclose(cleaned["wind"][1:], weather["wind"][1:] / 50, atol=1e-12)
    assert result.to_statsmodels().nobs == 399 - 2


def test_runs_are_in_the_index_and_forbid_a_var(weather):
    result = toolkit.run("gc_var", {"north": weather[:200], "south": weather[200:]})
    assert result.cleaned.loc["south"].shape == (200, 3)
    with pytest.raises(toolkit.DataError, match="have 2 runs"):
        result.to_statsmodels()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda frame: frame.drop(frame.index[9]),
        lambda frame: frame.mask(frame.index.to_series() == "2020-01-10", axis=0),
    ],
)
def test_a_gap_forbids_a_var(weather, spoil):
    with pytest.raises(toolkit.DataError, match="the data have a gap after 2020-01-09"):
        toolkit.run("gc_var", spoil(weather)).to_statsmodels()


def test_a_gap_that_the_cleaning_made_has_a_cure(weather):
    weather.iloc[100, 2] = 1000
    with pytest.raises(toolkit.DataError, match="stationarize=False"):
        toolkit.run("gc_var", weather).to_statsmodels()
    assert toolkit.run("gc_var", weather, stationarize=False).to_statsmodels().k_ar == 2


def test_a_saved_result_has_no_data(result, tmp_path):
    with pytest.raises(toolkit.DataError, match="does not hold the series"):
        toolkit.load_result(result.save(tmp_path / "result.json")).to_statsmodels()


@pytest.mark.parametrize(
    ("clock", "step"), [(np.arange(16_000), 4), ((np.arange(16_000) / 256).round(3), 1 / 64)]
)
def test_after_resampling_delays_and_spectra_use_the_new_rate(clock, step):
    from scipy.signal import lfilter

    noise = np.random.default_rng(0).normal(size=(2, 16_000))
    x = lfilter([1], [1, -2 * 0.97 * np.cos(2 * np.pi * 10 / 256), 0.97**2], noise[0])
    frame = pd.DataFrame({"time": clock, "x": x, "y": 0.1 * np.roll(x, 8) + 3 * noise[1]})
    result = toolkit.run("gc_var", frame, sampling_rate=256, resample=step, causes="x", min_lag=1)
    spectrum, (link,) = result.spectrum("x", "y"), result.edges.itertuples()
    assert spectrum["causality"].idxmax() == pytest.approx(10, abs=1) and spectrum.index[-1] == pytest.approx(
        32, rel=1e-3
    )
    assert link.delay.total_seconds() == pytest.approx(link.lag / 64, rel=1e-3)
