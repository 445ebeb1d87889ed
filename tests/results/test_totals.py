import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from statsmodels.tsa.ardl import ARDL, UECM

import causaltoolkit as toolkit
from benchmarks import effects as benchmark
from causaltoolkit.effects.equations import Equations


def plant(seed, numerator, denominator, rows=2000, memory=0.8, noise=0.7):
    """y is a filter of x, behind a noisy sensor."""
    shocks = np.random.default_rng(seed).normal(size=(2, rows))
    x = lfilter([1], [1, -memory], shocks[0])
    return pd.DataFrame({"x": x, "y": lfilter(numerator, denominator, x) + noise * shocks[1]})


def link_of(result):
    return result.edges.set_index(["cause", "effect"]).loc[("x", "y")]


def test_the_total_is_statsmodels_long_run_multiplier():
    frame = plant(0, [0, 0.5, 0.2], [1, -0.5])
    link = link_of(toolkit.run("gc_var", frame, lag=3, stationarize=False))
    fit = UECM.from_ardl(ARDL(frame["y"], 3, frame[["x"]], {"x": [1, 2, 3]}, causal=True)).fit()
    params = ARDL(frame["y"], 3, frame[["x"]], {"x": [1, 2, 3]}).fit().params
    assert link["total"] == pytest.approx(
        params.filter(like="x.").sum() / (1 - params.filter(like="y.").sum())
    )
    assert (link["total_high"] - link["total_low"]) / 2 == pytest.approx(1.96 * fit.ci_bse["x"], rel=0.15)


def test_a_bin_is_so_many_single_lags_with_one_coefficient():
    root = np.random.default_rng(0).normal(size=(4, 4)) / 100
    variables, lags, widths = np.array([[0, 0, 1, 1], [1, 3, 1, 2], [1, 4, 1, 3]])
    params, df = np.array([0.5, 0.1, 0.4, 0.1]), np.array([0, 99])
    binned = Equations(np.ones(4, int), variables, lags, widths, params, (root @ root.T).ravel(), df)
    each = np.repeat(np.arange(4), widths)
    single_lags = np.concatenate(
        [np.arange(lag, lag + width) for lag, width in zip(lags, widths, strict=True)]
    )
    cov = (root @ root.T)[np.ix_(each, each)].ravel()
    single = Equations(np.ones(9, int), variables[each], single_lags, np.ones(9, int), params[each], cov, df)
    ends = np.array([0]), np.array([1])
    expected = single.direct(*ends, 30, np.array([1]))
    np.testing.assert_allclose(binned.direct(*ends, 30, np.array([1])), expected)
    np.testing.assert_allclose(binned.through_paths(0, 1, 30, 1, np.ones(4, bool)), np.squeeze(expected))
    steps = lfilter([0, 0.5, 0, 0.1, 0.1, 0.1, 0.1], [1, -0.4, -0.1, -0.1, -0.1], np.ones(31))
    np.testing.assert_allclose(expected[0][0], steps)


@pytest.mark.parametrize("kind", benchmark.LONG_KINDS)
def test_long_responses_have_the_right_size_and_time(kind):
    rng = np.random.default_rng(0)
    links = pd.DataFrame([link for _ in range(30) for link in benchmark.judge_long("gc_var", kind, rng)])
    links = links.astype(float)
    assert (
        links["total"].mean() > 0.8 and links["has total"].mean() > 0.85 and not links["opposite sign"].any()
    )
    assert links[["size", "time"]].median().tolist() == pytest.approx([1, 1], abs=0.15)


def test_a_slow_response_that_was_taken_for_a_trend_keeps_its_size():
    results = [
        toolkit.run("gc_var", plant(seed, [0, 0.03], [1, -0.97], 1000, noise=0.4)) for seed in range(30)
    ]
    totals = [link_of(one)["total"] for one in results if "curved" in one.treatment.loc["y", "steps"]]
    assert len(totals) >= 3 and np.nanmedian(totals) == pytest.approx(1, abs=0.15)


def test_the_total_is_where_the_response_ends_and_the_plot_shows_it():
    result = toolkit.run("gc_var", plant(0, [0, 0.1], [1, -0.95]))
    link, steps = link_of(result), result.response("x", "y", 2000, direct=True, cumulative=True)
    np.testing.assert_allclose(steps.iloc[-1], link[["total", "total_low", "total_high"]].astype(float))
    assert steps["estimate"][link["settles_after"]] == pytest.approx(0.9 * link["total"], rel=0.02)
    *_, curve, total = result.plot("response", cumulative=True).axes[0].lines
    assert curve.get_xdata()[-1] > link["settles_after"] and total.get_ydata()[0] == link["total"]
    assert result.plot("response").axes[0].lines[1].get_ydata().argmax() == link["peak_lag"]


@pytest.mark.parametrize("options", [{}, {"stationarize": False}])
def test_a_tank_has_a_rate_and_no_total(options):
    inflow, leaks = np.random.default_rng(0).normal(size=(2, 1500))
    frame = pd.DataFrame({"x": inflow, "y": lfilter([0, 0.5], [1, -1], inflow + 0.5 * leaks)})
    result = toolkit.run("gc_var", frame.set_axis(pd.date_range("2020", periods=1500, freq="h")), **options)
    link = link_of(result)
    assert np.isnan(link["total"]) and pd.isna(link["settles_after"]) and link["sign"] == 1
    assert link["rate"] == pytest.approx(0.5, abs=0.07) and "every hour" in str(result)


@pytest.mark.parametrize(
    ("cause", "words"),
    [
        (lambda x: 0.01 + 0.0004 * x, "rise of 0.0005 in x raises y by 0.6"),
        (lambda x: 30_000 * x, "rise of 20,000 in x raises y by 0.3"),
        (lambda x: 80.0 * (x > 1), "rise of 80 in x"),
    ],
)
def test_the_sentence_takes_a_round_change_of_the_causes_usual_size(cause, words):
    frame = plant(0, [0, 0.5], [1], rows=5000, memory=0, noise=0.1)
    assert words in str(toolkit.run("gc_var", frame.assign(x=cause(frame["x"]))))


def test_a_change_of_a_logarithm_is_said_as_a_true_percentage():
    frame = plant(0, [0, -9], [1], memory=0, noise=0.05) * 0.1
    result = toolkit.run("gc_var", np.exp(frame), transform={"x": "log", "y": "log"})
    assert f"rise of 10% in x lowers y by {100 * (1 - 1.1**-9):.0f}"[:-1] in str(result)


def test_an_imposed_rise_adds_up_all_paths(declared):
    frame = plant(0, [0, 0.5], [1], rows=5000)
    frame["z"] = (
        0.4 * frame["y"].shift(1) + 0.3 * frame["x"].shift(1) + np.random.default_rng(1).normal(size=5000)
    )
    result = declared(frame, [(0, 1), (1, 2), (0, 2)])
    end = result.response("x", "z", 50, cumulative=True, imposed=True).iloc[-1]
    assert 0.4 < end["low"] < 0.3 + 0.5 * 0.4 < end["high"] < 0.6 and "x directly raises z by 0." in str(
        result
    )


def test_a_pair_without_a_link_gets_the_estimate_of_a_var(weather, tmp_path):
    result = toolkit.run("gc_var", weather, lag=2, stationarize=False)
    response = result.response("wind", "river", 3)
    assert response.loc[1, "estimate"] == pytest.approx(result.to_statsmodels().coefs[0, 1, 2])
    assert (response["low"] < response["high"])[1:].all()
    loaded = toolkit.load_result(result.save(tmp_path / "result.json"))
    pd.testing.assert_frame_equal(loaded.response("wind", "river", 3), response)


def test_a_wide_saved_result_does_not_know_an_unlinked_pair(chain, tmp_path):
    loaded = toolkit.load_result(chain(list("abcdefghi")).save(tmp_path / "result.json"))
    assert loaded.response("c", "a").isna().all(axis=None) and loaded.response("a", "b").notna().all(
        axis=None
    )
