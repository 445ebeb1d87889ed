import numpy as np
import pandas as pd
import pytest

import causaltoolkit as toolkit
from causaltoolkit.bench.held_out import FAMILIES
from causaltoolkit.learning.simulators import nuisance
from causaltoolkit_methods.auto.evidence import timeline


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
    monkeypatch.setattr(timeline, "MAX_CELLS", 1000)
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
