import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import causaltoolkit as toolkit
from causaltoolkit.cli import main

METHODS = ["auto", "gc_var"]


def promotion(seed):
    """Sales jump by 50 on the day, and dip by 15 on the next."""
    rng = np.random.default_rng(seed)
    x = 1.0 * (rng.random(700) < 0.1)
    return pd.DataFrame(
        {"x": x, "y": lfilter([50, -15], [1], x) + lfilter([10], [1, -0.4], rng.normal(size=700))}
    )


def pill(seed):
    """It is taken when the reading is high, and lowers the next one by 5."""
    rng = np.random.default_rng(seed)
    x, y, drift = np.zeros(600), np.zeros(600), lfilter([1], [1, -0.9], rng.normal(size=600))
    for t in range(1, 600):
        y[t] = drift[t] - 5 * x[t - 1] + 4 * rng.normal()
        x[t] = y[t] + 2 * rng.normal() > 3
    return pd.DataFrame({"x": x, "y": y})


def shop(seed, rows=1000):
    """Displays come with price cuts, and do nothing themselves."""
    price, display, units = np.random.default_rng(seed).normal(size=(3, rows))
    return pd.DataFrame({"price": price, "display": display - price, "units": units - 3 * price})


def links(result):
    return result.edges.set_index(["cause", "effect"])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("draw", "sign"), [(promotion, 1), (pill, -1)])
def test_no_link_has_the_opposite_sign(method, draw, sign):
    for seed in range(8):
        edges = toolkit.run(method, draw(seed)).edges.query("cause == 'x'")
        assert (edges["sign"] != -sign).all()
        assert not ((sign * edges["total_low"] < 0) & (sign * edges["total_high"] < 0)).any()


def test_two_readings_of_opposite_sign_are_both_given_and_their_advice_settles_it():
    text = str(toolkit.run("gc_var", promotion(0)))
    assert "leave the sign open" in text and "about +" in text and "required='x->y'" in text
    link = links(toolkit.run("gc_var", promotion(0), required="x->y")).loc[("x", "y")]
    assert link["total_low"] < 35 < link["total_high"] and (link["sign"], link["lag"]) == (1, 0)
    for knowledge in ({"min_lag": 1}, {"required": "y->x"}):
        assert links(toolkit.run("gc_var", pill(0), **knowledge)).loc[("x", "y"), "sign"] == -1


def test_the_interval_spans_two_readings_of_one_sign():
    x, noise = np.random.default_rng(0).normal(size=(2, 2000))
    link = links(toolkit.run("gc_var", {"x": x, "y": lfilter([0.5, 1], [1], x) + noise})).loc[("x", "y")]
    assert link["total_low"] < 1 and link["total_high"] > 1.5 and link["sign"] == 1


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "knowledge",
    [
        {"required": [("price", "units")]},
        {"forbidden": "units->price"},
        {"causes": "price"},
        {"effects": "units"},
    ],
)
def test_knowledge_orients_a_same_step_pair(method, knowledge, tmp_path):
    result = toolkit.run(method, shop(0)[["price", "units"]], **knowledge)
    (link,) = result.edges.itertuples()
    assert (link.cause, link.lag, link.possibly_confounded) == ("price", 0, "required" not in knowledge)
    assert link.low < -3 < link.high and result.adjacency.loc["price", "units"] and result.same_step.empty
    assert str(toolkit.load_result(result.save(tmp_path / "result.json"))) == str(result)
    assert "Prior knowledge gives 1 link" in str(result) or result.scores.loc["price", "units"] > 0.3


def test_min_lag_keeps_a_pair_unoriented():
    result = toolkit.run("gc_var", shop(0)[["price", "units"]], causes="price", min_lag=1)
    assert result.edges.empty and len(result.same_step) == 1


@pytest.mark.parametrize("method", METHODS)
def test_a_partner_that_could_be_a_cause_is_held_fixed(method):
    link = links(toolkit.run(method, shop(0), required="display->units")).loc[("display", "units")]
    assert link["total_low"] < 0 < link["total_high"] < 0.4 and link["sign"] == 0


def test_a_mere_follower_of_the_effect_is_not_held_fixed():
    frame = shop(0).drop(columns="display")
    frame["till"] = frame["units"] + 0.7 * np.random.default_rng(1).normal(size=len(frame))
    link = links(toolkit.run("gc_var", frame, required="price->units")).loc[("price", "units")]
    assert link["estimate"] == pytest.approx(-3, abs=0.1)


def test_a_whole_graph_gives_direct_and_total_effects():
    a, b, c = np.random.default_rng(0).normal(size=(3, 3000))
    b += 0.8 * a
    frame = pd.DataFrame({"a": a, "b": b, "c": c + 0.5 * b - 0.4 * a})  # the two paths cancel
    result = toolkit.run("auto", frame, required=nx.DiGraph([("a", "b"), ("b", "c"), ("a", "c")]))
    assert links(result)["estimate"].sort_index().tolist() == pytest.approx([0.8, -0.4, 0.5], abs=0.06)
    low, high = result.response("a", "c", 0).loc[0, ["low", "high"]]
    assert -0.1 < low < 0 < high < 0.1 and result.edges["required"].all()


def test_a_required_link_that_does_not_show_has_an_interval_and_no_lag(weather):
    result = toolkit.run("gc_var", weather, required="wind->rain", causes="rain")
    link = links(result).loc[("wind", "rain")]
    assert link["total_low"] < 0 < link["total_high"] and pd.isna(link["lag"]) and link["sign"] == 0
    assert "wind -> rain (required)" in str(result) and "in wind changes rain by" in str(result)
    assert "gives 1 link among 3 variables (400 rows), and gc_var found 1 more." in str(result)


def test_the_command_line_takes_required(tmp_path, capsys):
    shop(0).to_csv(tmp_path / "shop.csv", index=False)
    assert main(["run", str(tmp_path / "shop.csv"), "--required", "price->units"]) == 0
    assert "price -> units (lag 0, required)" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"required": "rain->rivr"}, "Did you mean 'river'"),
        ({"required": "rain->river", "forbidden": "rain->river"}, "both required and forbidden"),
        ({"required": nx.Graph([("rain", "river")])}, "DiGraph"),
        ({"required": "flat->river"}, "'flat' is a control or was set aside"),
        ({"required": "wind->river", "controls": "wind"}, "'wind' is a control"),
    ],
)
def test_knowledge_that_cannot_hold_gets_a_plain_error(weather, options, message):
    with pytest.raises(toolkit.ToolkitError, match=message):
        toolkit.run("gc_var", weather.assign(flat=1.0), **options)


def test_rolling_refuses_required(weather):
    with pytest.raises(toolkit.OptionError, match="does not take required"):
        toolkit.rolling("gc_var", weather, window=100, required="rain->river")
