import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causaltoolkit as toolkit
from causaltoolkit.learning.model_file import shipped_model
from causaltoolkit.learning.simulators import world
from causaltoolkit_methods import auto
from causaltoolkit_methods.auto import lessons, network, threshold
from causaltoolkit_methods.auto.second_opinion import heed_dominant_causes


@given(
    st.integers(0, 10**6),
    st.sampled_from([*world.SHARES, "structural"]),
    st.integers(2, 7),
    st.integers(20, 200),
)
def test_every_family_gives_a_recording_and_its_links(seed, family, n, length):
    series, links = world.linked_system(np.random.default_rng(seed), family, n, length)
    again, _ = world.linked_system(np.random.default_rng(seed), family, n, length)
    np.testing.assert_array_equal(series.values, again.values)
    assert links.shape == (series.n_variables,) * 2 == (n, n)
    assert not links.diagonal().any()
    assert not np.isinf(series.values).any()


@pytest.mark.parametrize("family", ["stepwise", "continuous", "following", "maps", "routed", "structural"])
def test_the_labels_point_the_way_that_a_textbook_test_does(family):
    rng, votes = np.random.default_rng(0), []
    for _ in range(40):
        series, links = world.linked_system(rng, family, 2, 600)
        scores = toolkit.run("gc_var", series, lag=4).scores.to_numpy()
        if links.sum() == 1:
            votes.append(scores[links] > scores[links.T])
    assert np.mean(votes) > 0.65


def test_the_network_ignores_the_order_of_the_variables():
    weights, rng = shipped_model(auto.__file__).arrays, np.random.default_rng(0)
    for n in (5, 2 * network.BLOCK + 5):
        pairs, changes = rng.random((2, n, n, len(weights["pair_mean"])), dtype=np.float32) / 3
        variables = rng.random((n, len(weights["variable_mean"])), dtype=np.float32)
        order = rng.permutation(n)
        cells = np.ix_(order, order)
        turned = network.log_odds(weights, pairs[cells], changes[cells], variables[order])
        np.testing.assert_allclose(
            turned, network.log_odds(weights, pairs, changes, variables)[cells], atol=1e-2
        )


def test_the_threshold_recovers_a_known_tail():
    rng = np.random.default_rng(0)
    sizes = rng.choice([2, 3, 5, 10], 3000)
    coefficients = threshold.fit([rng.exponential(size=(n, n)) for n in sizes], rng.integers(50, 900, 3000))
    areas = threshold.tail_areas(coefficients, np.full((5, 5), 6.5), 300, 0.05)
    assert areas[0, 1] == pytest.approx(np.exp(-6.5), rel=0.3)


@pytest.fixture
def small_world(monkeypatch):
    pytest.importorskip("jax")
    monkeypatch.setattr(lessons, "SIZES", {2: 1})  # each size is compiled on its own
    monkeypatch.setattr(lessons, "OWN_SIZES", {})


def delayed_pair(rng):
    values = rng.standard_normal((150, 2))
    values[1:, 1] += values[:-1, 0]
    return values


def test_training_from_simulations_learns_an_obvious_link(small_world, tmp_path):
    toolkit.train("auto", out=tmp_path / "auto.npz", systems=300, steps=80)
    scores = toolkit.run("auto", delayed_pair(np.random.default_rng(0)), model=tmp_path / "auto.npz").scores
    assert scores.loc["x0", "x1"] > 0.7 > scores.loc["x1", "x0"]


def test_training_on_examples_follows_their_labels(small_world):
    rng = np.random.default_rng(0)
    backwards = np.array([[False, False], [True, False]])
    model = toolkit.train("auto", [(delayed_pair(rng), backwards) for _ in range(20)], systems=300, steps=150)
    scores = toolkit.run("auto", delayed_pair(rng), model=model).scores
    assert scores.loc["x1", "x0"] > 0.5 > scores.loc["x0", "x1"]


def test_bad_training_options_are_named(small_world):
    with pytest.raises(toolkit.OptionError, match="steps must be"):
        toolkit.train("auto", steps=0)


def test_only_a_dominant_one_way_cause_overrules_a_doubt():
    shares = np.array([[0, 0.8, 0.3], [0, 0, 0.8], [0, 0.7, 0]])
    doubts = np.full((3, 3), -2.0)
    assert np.argwhere(heed_dominant_causes(doubts, shares, 500) > 0).tolist() == [[0, 1]]
    np.testing.assert_array_equal(heed_dominant_causes(doubts, shares, 30), doubts)
    np.testing.assert_array_equal(heed_dominant_causes(doubts + 9, shares, 500), doubts + 9)
