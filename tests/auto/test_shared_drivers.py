"""`auto` draws a firm arrow only where a shared driver would not look the same."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter
from scipy.special import softmax

import causaltoolkit as toolkit
from causaltoolkit_methods.auto import verdicts

DRAWS = 20


def ar(rng, memory, rows=1200):
    return lfilter([1], [1, -memory], rng.normal(size=rows))


def two_hygrometers(rng):
    return ar(rng, 0.85)[:, None] + rng.normal(size=(1200, 2)) * [0.3, 0.7]


def correlated_noise(rng):
    return rng.normal(size=(800, 1)) + rng.normal(size=(800, 2)) * [0.5, 0.8]


def two_counters_on_one_road(rng):
    return rng.poisson(np.exp(0.4 * ar(rng, 0.6))[:, None] * [120, 25])


def five_prices_follow_one_index(rng):
    return ar(rng, 1, 600)[:, None] * rng.uniform(0.7, 1.3, 5) + rng.normal(size=(600, 5))


def results(draw, **options):
    return [toolkit.run("auto", draw(np.random.default_rng(seed)), **options) for seed in range(DRAWS)]


@pytest.mark.parametrize(
    "draw", [two_hygrometers, correlated_noise, two_counters_on_one_road, five_prices_follow_one_index]
)
def test_followers_of_one_driver_move_together_and_seldom_get_an_arrow(draw):
    found = results(draw)
    assert sum(not result.edges["possibly_confounded"].all() for result in found) <= 1
    assert sum(not result.edges.empty for result in found) <= 0.3 * DRAWS
    for result in found:
        assert len(result.same_step) or len(result.edges) or "measures the same as" in result.notes[0]
    assert all((result.scores + result.scores.T).max(axis=None) <= 1 for result in found)


def test_a_delayed_link_beside_followers_stays_firm():
    def draw(rng):
        x = ar(rng, 0.4)
        return np.c_[x, 0.5 * np.roll(x, 2) + ar(rng, 0.4), two_hygrometers(rng)]

    marks = [
        result.graph.get_edge_data("x0", "x1", {}).get("possibly_confounded") for result in results(draw)
    ]
    assert marks.count(False) >= 0.9 * DRAWS


def test_the_effect_of_a_policy_is_found_although_the_policy_answers_its_target():
    def draw(rng):
        dose, level = np.zeros((2, 400))
        for t in range(1, 400):
            level[t] = 0.7 * level[t - 1] - 0.35 * dose[t - 1] + rng.normal()
            dose[t] = 0.5 * dose[t - 1] + 0.6 * level[t] + 0.7 * rng.normal()
        return {"dose": dose, "level": level}

    assert sum(result.adjacency.loc["dose", "level"] for result in results(draw)) >= 0.85 * DRAWS


def test_min_lag_keeps_the_delayed_links_only():
    values = np.random.default_rng(0).exponential(size=(800, 3))
    values[:, 1] += 0.8 * values[:, 0]
    values[1:, 2] += 0.5 * values[:-1, 1]
    assert sorted(toolkit.run("auto", values).edges["lag"]) == [0, 1]
    delayed = toolkit.run("auto", values, min_lag=1)
    assert list(delayed.graph.edges(data="lag")) == [("x1", "x2", 1)]
    assert delayed.same_step[["first", "second"]].to_numpy().tolist() == [["x0", "x1"]]


@given(st.lists(st.floats(-20, 20), min_size=2, max_size=2))
def test_a_probability_is_the_softmax_over_a_link_and_its_rivals(odds):
    matrices = [np.full((2, 2), value) for value in odds]
    found = verdicts.probabilities(*matrices, np.zeros((2, 2), dtype=bool))
    assert found[0, 1] == pytest.approx(softmax([0, -odds[0], -odds[1]])[0])
