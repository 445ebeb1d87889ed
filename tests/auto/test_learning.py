from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causaltoolkit as toolkit
from causaltoolkit.learning.model_file import Model, shipped_model
from causaltoolkit.learning.simulators import driven, world
from causaltoolkit.learning.simulators.world.compiled import compiled
from causaltoolkit_methods import auto
from causaltoolkit_methods.auto import curriculum, lessons, network, threshold
from causaltoolkit_methods.auto.stored_weights import weights_for

RELEASED = Path(__file__).parents[3] / "shared" / "released" / "a346868"


@given(
    st.integers(0, 10**6),
    st.sampled_from([*world.SHARES, "structural"]),
    st.integers(2, 7),
    st.integers(20, 200),
)
def test_every_family_gives_a_recording_and_its_links(seed, family, n, length):
    system, again = (world.linked_system(np.random.default_rng(seed), family, n, length) for _ in range(2))
    series, links = system.series, system.links
    np.testing.assert_array_equal(series.values, again.series.values)
    assert links.shape == (series.n_variables,) * 2 == (n, n)
    assert not links.diagonal().any()
    assert not np.isinf(series.values).any()


@pytest.mark.parametrize(
    "family", ["stepwise", "continuous", "following", "maps", "routed", "structural", "driven"]
)
def test_the_labels_point_the_way_that_a_textbook_test_does(family):
    rng, votes = np.random.default_rng(0), []
    for _ in range(40):
        system = (
            driven.driven_system(rng, 2, 600)
            if family == "driven"
            else world.linked_system(rng, family, 2, 600)
        )
        series, links = system.series, system.links
        scores = toolkit.run("gc_var", series, lag=4).scores.to_numpy()
        if links.sum() == 1:
            votes.append(scores[links] > scores[links.T])
    assert np.mean(votes) > 0.65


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
    monkeypatch.setattr(curriculum, "ANY_SIZE", {2: 1})  # each size is compiled on its own
    monkeypatch.setattr(curriculum, "SHARES", {curriculum.short_pair: 1.0, curriculum.textbook: 1.0})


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


@pytest.mark.parametrize("family", [*curriculum.SHARES, curriculum.independent], ids=lambda one: one.__name__)
def test_every_family_of_lessons_gives_finite_features_and_labels(family):
    for number in range(3):
        lesson = lessons.simulated_lesson(family, 1, number)
        assert all(
            np.isfinite(array).all() for array in (lesson.pairs, lesson.pair_changes, lesson.variables)
        )
        links, within_step = lesson.labels.transpose(2, 0, 1)
        assert set(np.unique(links)) <= {0, 1}
        assert np.isnan(within_step[links == 0]).all()


def test_cached_lessons_are_reused_until_the_world_changes(tmp_path, monkeypatch):
    def simulate():
        made.clear()
        return lessons.simulate(curriculum.curved_pair, 10, toolkit.Options(extra={"cache": tmp_path}))

    made, make = [], lessons.lesson
    monkeypatch.setattr(lessons, "lesson", lambda *given: made.append(1) or make(*given))
    fresh, cached = simulate(), simulate()
    assert len(made) == lessons.CHECKED_IN_BATCH
    for one, other in zip(fresh, cached, strict=True):
        np.testing.assert_array_equal(one.pairs, other.pairs)
        np.testing.assert_array_equal(one.labels, other.labels)
    monkeypatch.setattr(curriculum, "between", lambda *_: 77)
    assert simulate()[-1].n_rows != fresh[-1].n_rows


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
    assert model.features == lessons.feature_names()
    np.testing.assert_array_equal(weights_for(model, model.features)["pair"], model.arrays["pair"])


def test_training_needs_no_writable_folder(monkeypatch):
    def refuse(*_):
        raise RuntimeError("cannot cache function: no locator available")

    monkeypatch.setattr("numba.core.dispatcher.Dispatcher.enable_caching", refuse)
    assert compiled(lambda value: 2 * value)(4) == 8


def test_a_model_of_format_1_gives_its_stored_scores():
    """A small network with random weights on every feature, saved and scored by release a346868."""
    values = np.random.default_rng(1).gamma(3, size=(300, 3))
    values[2:, 1] += 0.4 * values[:-2, 0]
    result = toolkit.run("auto", values, model=Path(__file__).with_name("format_1.npz"), stationarize=False)
    stored = [[0.0, 0.6778, 0.7304], [0.8, 0.0, 0.8226], [0.6814, 0.9008, 0.0]]
    np.testing.assert_allclose(result.scores, stored, atol=1e-3)


@pytest.mark.skipif(not RELEASED.is_dir(), reason="the released files are not beside the checkout")
def test_the_released_model_gives_its_stored_scores():
    stored = pd.read_csv(RELEASED / "scores.csv", index_col=["cause", "effect"])["auto"]
    result = toolkit.run("auto", RELEASED / "data.csv", model=RELEASED / "auto.npz")
    np.testing.assert_allclose([result.scores.loc[link] for link in stored.index], stored, atol=0.02)
