import numpy as np
import pandas as pd
import pytest
from scipy.signal import butter, lfilter, sosfiltfilt

import causaltoolkit as toolkit
from causaltoolkit.bench.suites.held_out import FAMILIES
from causaltoolkit.learning.simulators import nuisance
from causaltoolkit_methods import auto


def noise(names, length=600, seed=0):
    values = np.random.default_rng(seed).standard_normal((length, len(names)))
    return pd.DataFrame(values, columns=list(names))


def before(column, lag):
    return column.shift(lag, fill_value=0.0)


def links(result):
    return set(zip(result.edges["cause"], result.edges["effect"], strict=True))


@pytest.mark.parametrize(
    ("effect", "lag", "form", "sign"),
    [
        (lambda x, e: 0.5 * before(x, 2) + e, 2, "linear", 1),
        (lambda x, e: -0.5 * before(x, 1) + e, 1, "linear", -1),
        (lambda x, e: 0.4 * before(x, 25) + e, 25, "linear", 1),
        (lambda x, e: 0.5 * before(x, 3) ** 2 + e, 3, "nonlinear", 0),
        (lambda x, e: np.cos(2 * before(x, 1)) + e, 1, "nonlinear", 0),
        (lambda x, e: np.where(before(x, 1) > 0, 2.5, 1) * e, 1, "variance", 0),
    ],
)
def test_reports_the_delay_form_and_sign_of_a_link(effect, lag, form, sign):
    data = noise("xy")
    data["y"] = effect(data["x"], data["y"])
    edges = toolkit.run("auto", data).edges
    assert edges[["cause", "effect", "lag", "form", "sign"]].to_numpy().tolist() == [
        ["x", "y", lag, form, sign]
    ]


def test_finds_both_factors_of_a_product():
    data = noise("abcd")
    data["c"] += before(data["a"], 1) * before(data["b"], 2)
    edges = toolkit.run("auto", data).edges.sort_values("cause")
    assert edges[["cause", "effect", "lag"]].to_numpy().tolist() == [["a", "c", 1], ["b", "c", 2]]


def test_finds_links_in_both_directions():
    values = noise("xy").to_numpy().copy()
    for t in range(2, len(values)):
        values[t] += 0.4 * values[t - 1, 1], -0.4 * values[t - 2, 0]
    assert toolkit.run("auto", values).direction("x0", "x1") == "<->"


def test_allows_for_a_common_cause_unless_told_not_to():
    data = noise("zxy")
    data["x"] += before(data["z"], 1)
    data["y"] += before(data["z"], 2)
    assert links(toolkit.run("auto", data)) == {("z", "x"), ("z", "y")}
    assert ("x", "y") in links(toolkit.run("auto", data, conditional=False))


def test_max_lag_bounds_the_search():
    data = noise("xy")
    data["y"] += 0.6 * before(data["x"], 70)
    assert not links(toolkit.run("auto", data, max_lag=10))
    assert toolkit.run("auto", data, max_lag=80).edges["lag"].tolist() == [70]


def test_pools_many_short_runs():
    runs = np.random.default_rng(0).standard_normal((60, 8, 3))
    runs[:, 1:, 2] += 0.6 * runs[:, :-1, 0]
    assert links(toolkit.run("auto", runs)) == {("x0", "x2")}


def test_more_variables_than_in_training():
    values = np.random.default_rng(0).standard_normal((300, 110))
    values[1:, 1::2] += 0.7 * values[:-1, ::2]
    found = toolkit.run("auto", values).adjacency.to_numpy()
    assert found[np.arange(0, 110, 2), np.arange(1, 110, 2)].all()
    assert found.sum() <= 58


def test_very_long_data_are_sampled_with_a_note(monkeypatch):
    monkeypatch.setattr(auto, "MOST_ROWS", 1000)
    data = noise("xy", 3000)
    data["y"] += 0.5 * before(data["x"], 2)
    result = toolkit.run("auto", data)
    assert result.edges["lag"].tolist() == [2]
    assert any("even sample" in note for note in result.notes)


def test_unlinked_pairs_rarely_get_a_link():
    rng = np.random.default_rng(0)
    pairs = [nuisance.unlinked(kind, 200, rng) for kind in nuisance.KINDS for _ in range(12)]
    assert np.mean([bool(links(toolkit.run("auto", pair))) for pair in pairs]) <= 0.06


def test_a_smaller_alpha_keeps_fewer_links():
    values, _ = FAMILIES["hawkes"](np.random.default_rng(0))
    strict, usual, loose = (links(toolkit.run("auto", values, alpha=alpha)) for alpha in (1e-4, 0.05, 0.4))
    assert strict < usual < loose


def share_with_a_link(draw, draws=30):
    return np.mean([bool(links(toolkit.run("auto", draw(np.random.default_rng(k))))) for k in range(draws)])


def test_independent_rare_flags_rarely_get_a_link():
    assert share_with_a_link(lambda rng: 1.0 * (rng.random((700, 4)) < 0.02)) <= 0.1


def test_filtered_noise_rarely_gets_a_link():
    band = butter(3, [0.1, 0.2], "band", output="sos")
    assert share_with_a_link(lambda rng: sosfiltfilt(band, rng.normal(size=(900, 2)), axis=0)) <= 0.1


def test_finds_a_delay_of_hundreds_and_says_how_far_it_looked():
    data = noise("xy", 3000)
    data["y"] += 0.4 * before(data["x"], 350)
    result = toolkit.run("auto", data)
    assert result.edges[["cause", "effect", "lag"]].to_numpy().tolist() == [["x", "y", 350]]
    assert "auto looked for delays of up to 979 steps." in result.notes


def test_a_slow_response_to_a_switch_points_one_way():
    rng = np.random.default_rng(0)
    switch = np.repeat(rng.integers(2, size=20), 40) * 1.0
    level = lfilter([0, 0.04], [1, -0.96], switch) + 0.02 * rng.normal(size=800)
    assert links(toolkit.run("auto", {"switch": switch, "level": level})) == {("switch", "level")}


def test_a_link_within_the_step_has_a_direction_and_lag_0():
    values = np.random.default_rng(0).exponential(size=(800, 3))
    for t in range(1, len(values)):
        values[t] += 0.5 * values[t - 1]
        values[t, 1] += 0.7 * values[t, 0]
        values[t, 2] += 0.5 * values[t - 1, 1]
    edges = toolkit.run("auto", values).edges.sort_values("cause")
    assert edges[["cause", "effect", "lag"]].to_numpy().tolist() == [["x0", "x1", 0], ["x1", "x2", 1]]


def test_a_wide_table_keeps_curved_variance_and_delayed_links():
    data = noise([f"x{k}" for k in range(130)], 800)
    data["x1"] += 0.5 * before(data["x0"], 2) ** 2
    data["x3"] *= np.where(before(data["x2"], 1) > 0, 2.5, 1)
    data["x5"] += 0.5 * before(data["x4"], 30)
    data["x8"] += before(data["x6"], 1) * before(data["x7"], 1)
    planted = {("x0", "x1"), ("x2", "x3"), ("x4", "x5"), ("x6", "x8"), ("x7", "x8")}
    found = links(toolkit.run("auto", data))
    assert planted <= found
    assert len(found) <= len(planted) + 1


def test_a_wide_table_of_noise_has_no_link():
    assert not links(toolkit.run("auto", noise(range(150), 300).add_prefix("x")))


def test_a_link_that_moves_both_mean_and_spread_gets_its_estimate():
    data = noise("xy", 2000)
    data["y"] = 0.4 * before(data["x"], 1) + np.exp(0.7 * before(data["x"], 1)) * data["y"]
    (edge,) = toolkit.run("auto", data).edges.itertuples()
    assert edge.low < 0.4 < edge.high
