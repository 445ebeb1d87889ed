import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from statsmodels.tsa.api import VAR

import causaltoolkit as toolkit
from benchmarks import effects as benchmark
from causaltoolkit.data.series import Unit
from causaltoolkit.effects import description as effects
from causaltoolkit.report.sentences import Quantity

ALL_SIX = [(cause, effect) for cause in range(3) for effect in range(3) if cause != effect]


def driven(response, rows=2000, memory=0.0, seed=0):
    """White x, and a y whose direct response has these coefficients from lag 0 on."""
    x, noise = np.random.default_rng(seed).normal(size=(2, rows))
    return pd.DataFrame({"x": x, "y": lfilter([1], [1, -memory], lfilter(response, [1], x) + noise)})


def only_link(result):
    (link,) = result.edges.itertuples()
    return link


@pytest.fixture
def var():
    values = np.random.default_rng(0).normal(size=(1500, 3))
    for t in range(2, 1500):
        values[t] += (
            values[t - 1] @ [[0.4, 0.3, -0.2], [-0.3, 0.3, 0.3], [0.2, -0.3, 0.2]] - 0.2 * values[t - 2]
        )
    return values * [1e-3, 5, 200] + [1, -40, 1e4]


@pytest.mark.parametrize("cumulative", [False, True])
def test_the_response_is_statsmodels_impulse_response(var, cumulative):
    result, irf = toolkit.run("gc_var", var, lag=2, stationarize=False), VAR(var).fit(2).irf(10)
    expected, errors = (irf.cum_effects, irf.cum_effect_stderr()) if cumulative else (irf.irfs, irf.stderr())
    assert result.adjacency.to_numpy().sum() == 6
    for cause, effect in [*ALL_SIX, (0, 0)]:
        response = result.response(cause, effect, 10, cumulative=cumulative)
        np.testing.assert_allclose(response["estimate"], expected[:, effect, cause], rtol=1e-6)
        half = (response["high"] - response["low"]) / 2
        np.testing.assert_allclose(half, 1.96 * errors[:, effect, cause], rtol=0.15)


def test_the_direct_response_is_the_ratio_of_the_lag_polynomials(var):
    result, params = toolkit.run("gc_var", var, lag=2, stationarize=False), VAR(var).fit(2).coefs
    for link in result.edges.itertuples():
        cause, effect = int(link.cause[1]), int(link.effect[1])
        expected = lfilter(
            np.r_[0, params[:, effect, cause]], np.r_[1, -params[:, effect, effect]], np.eye(9)[0]
        )
        response = result.response(cause, effect, 8, direct=True)
        np.testing.assert_allclose(response["estimate"], expected, rtol=1e-6)
        np.testing.assert_allclose(response.loc[link.peak_lag], [link.estimate, link.low, link.high])
        assert (link.peak_lag, link.sign) == (abs(expected).argmax(), np.sign(link.estimate))


@pytest.mark.parametrize("cumulative", [False, True])
def test_the_two_responses_agree_where_there_is_one_path_and_no_memory_in_the_cause(declared, cumulative):
    result = declared(driven([0, 0.5, 0.3], memory=0.6), [(0, 1)])
    fitted = result.description.effects.equations
    total = fitted.through_paths(0, 1, 15, int(cumulative), fitted.effects == 1)
    direct = fitted.direct(np.array([0]), np.array([1]), 15, np.array([int(cumulative)]))
    np.testing.assert_allclose(total, np.squeeze(direct), atol=1e-12)


@pytest.mark.parametrize("kind", ["plain", "seasons", "trends", "unit roots", "heavy tails (t, 3 df)"])
def test_intervals_signs_and_lags_are_right_on_random_systems(kind):
    rng = np.random.default_rng(0)
    shares = pd.DataFrame([link for _ in range(25) for link in benchmark.judge("gc_var", kind, rng)]).mean()
    assert shares[["total", "estimate", "at the lag", "next 4 lags"]].min() > 0.85
    assert shares[["sign", "lag"]].min() > 0.93


@pytest.mark.parametrize("late", [5, 30])
@pytest.mark.parametrize("method", ["gc_var", "auto"])
def test_a_link_with_two_signs_shows_both(method, late):
    result = toolkit.run(method, driven(np.r_[0, 0.5, np.zeros(late - 2), -0.6], rows=5000))
    link, response = only_link(result), result.response("x", "y")["estimate"]
    assert (link.lag, link.peak_lag, link.sign) == (1, late, -1)
    assert response[[1, late]].tolist() == pytest.approx([0.5, -0.6], abs=0.05)
    assert re.search("(lowers y by|fall of) 0.+after 1 step, goes the other way", str(result))


def test_the_sign_is_the_responses_and_not_the_largest_coefficients(declared):
    link = only_link(declared(driven([0, 1, -1.1], memory=0.9), [(0, 1)]))
    assert (link.sign, link.peak_lag) == (1, 1)


def test_a_hint_leads_to_a_long_delay(declared):
    link = only_link(declared(driven(np.r_[np.zeros(200), 0.5]), [(0, 1)], hint=201))
    assert link.lag == link.peak_lag == 200
    assert link.low < 0.5 < link.high


def test_the_lag_of_a_smooth_cause_is_not_spread_over_its_neighbours(declared):
    noise = np.random.default_rng(0).normal(size=(2, 1000))
    x = lfilter([1], [1, -1.6, 0.7], noise[0])
    assert only_link(declared(np.c_[x, 0.1 * np.roll(x, 4) + noise[1]], [(0, 1)])).lag == 4


def test_the_response_follows_a_chain_and_direct_does_not(declared):
    frame = driven([0, 0.8])
    frame["z"] = 0.5 * frame["y"].shift(2) + np.random.default_rng(1).normal(size=2000)
    result = declared(frame, [(0, 1), (1, 2)])
    low, high = result.response("x", "z").loc[3, ["low", "high"]]
    assert 0.3 < low < 0.4 < high < 0.5
    for unlinked in (result.response("x", "z", 6, direct=True), result.response("z", "x", 6)):
        assert unlinked["estimate"].abs().max() < 0.1 < (unlinked["high"] - unlinked["low"]).sum()


def test_a_link_within_the_step_has_lag_0_and_its_response_starts_there(declared):
    frame = driven([0.7], memory=0.5).set_axis(pd.date_range("2020", periods=2000, freq="h"))
    result = declared(frame, [(0, 1)], within_step=True, hint=1)
    assert (only_link(result).lag, only_link(result).delay) == (0, pd.Timedelta(0))
    assert result.response("x", "y", 1)["estimate"].tolist() == pytest.approx([0.7, 0.35], abs=0.06)
    assert "within the same step" in str(result) and result.same_step.empty
    assert "lag 0" in [text.get_text() for text in result.plot("graph").axes[0].texts]


def test_a_loop_within_the_step_has_a_finite_response(declared):
    result = declared(driven([0.7]), [(0, 1), (1, 0)], within_step=True)
    assert result.edges["lag"].tolist() == [0, 0]
    assert np.isfinite(result.response("x", "y").to_numpy()).all()


def test_a_logarithm_makes_the_unit_a_percent():
    frame = np.exp(driven([0, 0.5]) / 100) * [3, 700]
    result = toolkit.run("gc_var", frame, transform={"x": "log", "y": "log"})
    assert only_link(result).estimate == pytest.approx(0.5, abs=0.05)
    assert "A lasting rise of 1% in x raises y by 0." in str(result)
    one_sided = toolkit.run("gc_var", frame, transform={"x": "log", "y": "none"})
    assert only_link(one_sided).estimate == pytest.approx(3.5, rel=0.1)


@pytest.mark.parametrize(
    ("summed", "expected", "words"),
    [
        (["x", "y"], [0.5, 0, 0], "A lasting rise of 1 in x raises y by 0.5"),
        (["y"], [0.5, 0.5, 0.5], "every step, and the data show no end"),
        (["x"], [0.5, -0.5, 0], "A rise of 1 in x for one step raises y"),
    ],
)
def test_differences_are_undone(summed, expected, words):
    frame = driven([0, 0.5], rows=5000)
    frame[summed] = frame[summed].cumsum()
    result = toolkit.run("gc_var", frame, transform=dict.fromkeys(summed, "diff"))
    assert result.response("x", "y", 3, direct=True)["estimate"][1:].tolist() == pytest.approx(
        expected, abs=0.07
    )
    assert only_link(result).sign == 1 and words in str(result)


@pytest.mark.parametrize("options", [{"controls": "z"}, {"causes": "x"}])
def test_a_control_or_an_untested_driver_is_held_fixed(options):
    frame, z = driven([0, 0.5]), np.random.default_rng(1).normal(size=2000)
    frame = frame.assign(x=frame["x"] + z, y=frame["y"] + 2.5 * np.roll(z, 1), z=z)
    edges = toolkit.run("gc_var", frame, **options).edges.set_index(["cause", "effect"])
    assert edges.loc[("x", "y"), "estimate"] == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("form", ["nonlinear", None])
def test_a_curved_link_gets_its_curve_and_no_slope(declared, form):
    frame = driven([0])
    frame["y"] += frame["x"].shift(3) ** 2
    result = declared(frame * [10, 2] + [50, 0], [(0, 1)], form=form)
    link, (line,) = only_link(result), result.plot("response").axes[0].lines
    assert (link.form, link.lag, link.sign, np.isnan(link.estimate)) == ("nonlinear", 3, 0, True)
    assert link.effect_size == pytest.approx(2 / 3, abs=0.07)
    np.testing.assert_allclose(line.get_ydata(), 2 * ((line.get_xdata() - 50) ** 2 / 100 - 1), atol=1)


def test_a_slight_bend_keeps_its_average_slope(declared):
    frame = driven([0])
    frame["y"] += 2 * np.tanh(frame["x"].shift(1))
    result = declared(frame, [(0, 1)], form="nonlinear")
    assert only_link(result).sign == 1 and "on average" in str(result)


def test_a_link_on_the_variance_gets_the_curve_of_the_spread(declared):
    frame = driven([0], rows=4000)
    frame["y"] *= np.exp(0.5 * frame["x"].shift(2))
    result = declared(frame, [(0, 1)], form="variance")
    link, (line,) = only_link(result), result.plot("response").axes[0].lines
    assert (link.lag, link.sign, np.isnan(link.estimate)) == (2, 0, True)
    np.testing.assert_allclose(line.get_ydata(), np.exp(0.5 * line.get_xdata()), rtol=0.25)


def test_a_plugins_own_values_stand(chain):
    link = only_link(chain(["a", "b"]))
    assert (link.lag, link.sign, link.effect_size) == (3, -1, 0.25)


def test_lag_sign_and_size_mean_the_same_for_every_method():
    frame = driven([0, 0, -0.7], rows=400, memory=0.4)
    methods = ["auto", "gc_var", "gc_kernel", "sigc", "transfer_entropy"]
    links = pd.concat(toolkit.run(name, frame, causes="x").edges for name in methods)
    assert len(links) == 5 and set(links["lag"]) == {2} and set(links["sign"]) == {-1}
    assert np.ptp(links["estimate"]) < 0.01 and np.ptp(links["effect_size"]) < 0.01


def test_a_block_is_one_variable_and_its_columns_have_responses():
    frame = driven([0, 0.5]).assign(w=np.random.default_rng(1).normal(size=2000))
    result = toolkit.run("gc_var", frame, blocks={"pair": ["w", "x"]}, causes="pair")
    link = only_link(result)
    assert (link.cause, link.effect, link.lag, np.isnan(link.estimate)) == ("pair", "y", 1, True)
    assert result.names == ("pair", "y") and len(result.tests) == 1
    assert result.response("x", "y").loc[1, "estimate"] == pytest.approx(0.5, abs=0.06)
    assert result.spectrum("pair", "y")["causality"].mean() == pytest.approx(np.log(1.25), abs=0.04)
    with pytest.raises(toolkit.OptionError, match="Name one of 'w' and 'x'"):
        result.response("pair", "y")


def test_no_window_spans_two_runs_or_a_gap(declared):
    runs = [driven([0, 0, 0.5], rows=12, memory=0.5, seed=seed) for seed in range(300)]
    for run in runs[::3]:
        run.iloc[7, 0] = np.nan
    link = only_link(declared(runs, [(0, 1)]))
    assert link.lag == 2 and link.low < 0.5 < link.high < 0.6


@pytest.mark.parametrize(
    ("frequency", "options", "delay", "words"),
    [
        ("5min", {}, "10min", "after 10 minutes"),
        ("W", {}, "14D", "after 2 weeks"),
        ("QS", {}, "182.625D", "after 2 quarters"),
        ("MS", {}, "60.875D", "after 2 months"),
        ("5470s", {}, "10940s", "after 3 hours"),
        (None, {"sampling_rate": 250}, "8ms", "after 8 ms"),
        (None, {}, None, "after 2 steps"),
    ],
)
def test_the_delay_is_a_time(declared, frequency, options, delay, words):
    frame = driven([0, 0, 1], rows=200)
    if frequency:
        frame.index = pd.date_range("1950", periods=200, freq=frequency)
    result = declared(frame, [(0, 1)], **options)
    assert only_link(result).delay == pd.Timedelta(delay) if delay else pd.isna(only_link(result).delay)
    assert words in str(result)


@pytest.mark.parametrize(
    ("column", "name", "symbol"),
    [
        ("rain (mm)", "rain", "mm"),
        ("flow [m³/s]", "flow", "m³/s"),
        ("GDP (real)", "GDP (real)", ""),
        ("a[2]", "a[2]", ""),
        ("flu (États-Unis)", "flu (États-Unis)", ""),
        ("rate (year-1)", "rate", "year-1"),
    ],
)
def test_a_unit_is_read_from_the_name(column, name, symbol):
    assert Quantity.of(SimpleNamespace(columns=[column], units=[Unit()]), 0) == Quantity(name, symbol, Unit())


def test_long_data_are_sampled_unless_a_link_is_faint(declared, monkeypatch):
    monkeypatch.setattr(effects, "USUAL_ROWS", 1000)
    assert "on 1,000 evenly spread rows" in declared(driven([0, 1], rows=9000), [(0, 1)]).notes[-1]
    assert not declared(driven([0, 0.1], rows=9000), [(0, 1)]).notes


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (("rain", "rivr"), toolkit.OptionError, "Did you mean 'river'"),
        (("rain", "river", -1), toolkit.OptionError, "steps must be"),
        (("rain", "river", 10**9), toolkit.OptionError, "steps must be"),
        (("flat", "river"), toolkit.DataError, "set aside"),
    ],
)
def test_a_wrong_request_gets_a_plain_error(weather, arguments, error, message):
    with pytest.raises(error, match=message):
        toolkit.run("gc_var", weather.assign(flat=1.0)).response(*arguments)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [10, 14, 40])
@pytest.mark.parametrize("kind", ["noise", "copy", "sine", "flag", "patchy"])
def test_degenerate_data_give_a_result_that_prints_and_saves(declared, tmp_path, kind, rows):
    values = np.random.default_rng(rows).normal(size=(rows, 3))
    first = {"noise": values[:, 0], "copy": np.roll(values[:, 1], -1), "sine": np.sin(np.arange(rows))}
    first |= {
        "flag": np.arange(rows) % 3 == 0,
        "patchy": np.where(np.arange(rows) % 13 == 12, np.nan, values[:, 0]),
    }
    values[:, 0] = first[kind]
    for form in (None, "nonlinear", "variance"):
        result = declared(values, [slice(None)], form=form)
        assert str(toolkit.load_result(result.save(tmp_path / "result.json"))) == str(result)


@pytest.mark.filterwarnings("error")
def test_a_category_has_an_estimate_and_days_stay_days_in_a_time_zone():
    frame = driven([0], rows=600).set_axis(pd.date_range("2020", periods=600, tz="Europe/Paris"))
    frame["y"] += 2 * (frame["x"].shift(1) > 0)
    frame["x"] = np.where(frame["x"] > 0, "on", "off")
    result = toolkit.run("gc_var", frame, causes="x")
    assert only_link(result).estimate == pytest.approx(2, abs=0.3)
    assert "A lasting rise of 1 in x raises y by 2" in str(result) and "after 1 day" in str(result)


def test_a_walk_that_is_left_in_levels_rises_for_one_step_only():
    shocks = np.random.default_rng(0).normal(size=(2, 600))
    walk = shocks[0].cumsum()
    data = {"x": walk, "y": np.r_[0, walk[:-1]] + shocks[1]}
    response = toolkit.run("gc_var", data, transform={"x": "none", "y": "none"}).response("x", "y", steps=5)
    np.testing.assert_allclose(response["estimate"], [0, 1, 0, 0, 0, 0], atol=0.2)
