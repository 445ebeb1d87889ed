from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import causaltoolkit as toolkit
from causaltoolkit.learning import training_set
from causaltoolkit.learning.model_file import Model, shipped_model
from causaltoolkit.learning.simulators import scenarios, world
from causaltoolkit_methods import auto
from causaltoolkit_methods.auto import network, threshold, training
from causaltoolkit_methods.auto.stored_weights import weights_for

# Small networks with random weights on every feature, saved and scored by the release of each format.
STORED_SCORES = {
    "format_1.npz": [[0.0, 0.6778, 0.7304], [0.8, 0.0, 0.8226], [0.6814, 0.9008, 0.0]],
    "format_2.npz": [[0.0, 0.6233, 0.4535], [0.5092, 0.0, 0.507], [0.4775, 0.5244, 0.0]],
}


def test_the_network_ignores_the_order_of_the_variables():
    weights, rng = shipped_model(auto.__file__).arrays, np.random.default_rng(0)
    for n in (5, 30):
        pairs, changes = rng.random((2, n, n, len(weights["pair_mean"])), dtype=np.float32) / 3
        variables = rng.random((n, len(weights["variable_mean"])), dtype=np.float32)
        order = rng.permutation(n)
        cells = np.ix_(order, order)
        turned = network.log_odds(weights, pairs[cells], changes[cells], variables[order])
        np.testing.assert_allclose(
            turned, network.log_odds(weights, pairs, changes, variables)[:, *cells], atol=1e-2
        )


def test_the_threshold_recovers_a_known_tail():
    rng = np.random.default_rng(0)
    sizes = rng.choice([2, 3, 5, 10], 3000)
    coefficients = threshold.fit([rng.exponential(size=(n, n)) for n in sizes], rng.integers(50, 900, 3000))
    areas = threshold.NullTail.of(coefficients, 5, 300).areas(np.full((5, 5), 6.5), 0.05)
    assert areas[0, 1] == pytest.approx(threshold.SAFETY_FACTOR * np.exp(-6.5), rel=0.3)


@pytest.fixture
def small_world(monkeypatch):
    pytest.importorskip("jax")
    # Each size is compiled on its own.
    short_pairs, textbook_pairs = scenarios.SYSTEMS[1], scenarios.SYSTEMS[4]
    monkeypatch.setattr(
        scenarios, "SYSTEMS", [one._replace(share=1) for one in (short_pairs, textbook_pairs)]
    )
    unlinked = [one._replace(sizes=scenarios.PAIR) for one in scenarios.UNLINKED_SYSTEMS]
    monkeypatch.setattr(scenarios, "UNLINKED_SYSTEMS", unlinked)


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


@pytest.mark.parametrize(
    "scenario", [*scenarios.SYSTEMS, *scenarios.UNLINKED_SYSTEMS], ids=lambda one: one.family.__name__
)
def test_every_scenario_gives_finite_features_and_labels(scenario):
    sampler = training_set.Sampler("test", training.simulated_example, toolkit.Options(seed=1))
    examples = sampler.sample([scenario._replace(share=1)], 3)
    assert len(examples) == 3
    for one in examples:
        assert all(np.isfinite(array).all() for array in (one.pairs, one.pair_changes, one.variables))
        against_none, within_step, against_driver = one.labels.transpose(2, 0, 1)
        is_link = against_none == 1
        np.testing.assert_array_equal(against_driver == 1, is_link)
        np.testing.assert_array_equal((against_none == 0) ^ (against_driver == 0), ~is_link)  # one rival each
        assert np.isnan(within_step[~is_link]).all()


def test_cached_examples_are_reused_until_the_world_changes(tmp_path):
    def measure(*given):
        made.append(1)
        return training.simulated_example(*given)

    def simulate(longest):
        made.clear()
        scenario = scenarios.Scenario(world.curved, 1, {2: 1, 3: 1}, scenarios.log_uniform(30, longest))
        options = toolkit.Options(extra={"cache": tmp_path})
        return training_set.Sampler("test", measure, options).sample([scenario], 10)

    made, earlier_release = [], tmp_path / "curved_pair_0_0-10.npz"
    np.savez(earlier_release, sizes=[(2, 50)])
    fresh, cached = simulate(120), simulate(120)
    assert len(made) == training_set.CHECKED_IN_BATCH
    np.testing.assert_equal(cached, fresh)
    assert simulate(30)[-1].n_rows != fresh[-1].n_rows
    assert earlier_release.exists()


def test_a_model_reads_its_features_by_name():
    model, data = shipped_model(auto.__file__), delayed_pair(np.random.default_rng(0))
    count = len(model.arrays["pair"])
    turned = {name: model.arrays[name][::-1] for name in ("pair", "pair_mean", "pair_spread")}
    features = (*model.features[:count][::-1], *model.features[count:])
    scores = toolkit.run("auto", data, model=Model("auto", {**model.arrays, **turned}, {}, features)).scores
    np.testing.assert_allclose(scores, toolkit.run("auto", data).scores)
    with pytest.raises(toolkit.DataError, match="reads 'pair: of the future'"):
        toolkit.run("auto", data, model=replace(model, features=("pair: of the future", *model.features[1:])))


def test_the_shipped_model_reads_every_feature():
    model = shipped_model(auto.__file__)
    assert model.features == training.feature_names()
    np.testing.assert_array_equal(weights_for(model, model.features)["pair"], model.arrays["pair"])


@pytest.mark.parametrize("name", STORED_SCORES)
def test_a_model_of_each_format_gives_its_stored_scores(name):
    values = np.random.default_rng(1).gamma(3, size=(300, 3))
    values[2:, 1] += 0.4 * values[:-2, 0]
    result = toolkit.run("auto", values, model=Path(__file__).with_name(name), stationarize=False)
    np.testing.assert_allclose(result.scores, STORED_SCORES[name], atol=1e-3)
