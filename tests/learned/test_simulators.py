"""The simulated world, and the path from it to a training set."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causaltoolkit as toolkit
from causaltoolkit.learning.simulators import driven, nuisance, scenarios, world
from causaltoolkit.learning.simulators.dynamics import acyclic, additive, chaos, linear, relays
from causaltoolkit.learning.simulators.dynamics.compiled import compiled
from causaltoolkit.learning.simulators.system import System
from causaltoolkit.learning.training_set import Sampler

WITHOUT_COMPILERS = """
import sys
sys.modules["numba"] = sys.modules["jax"] = None
import numpy as np
from causaltoolkit.learning import training_set
from causaltoolkit.learning.simulators import scenarios

rng = np.random.default_rng(0)
for mixture in (*scenarios.FOR_FORESTS.values(), [scenarios.unlinked_triples(150)]):
    for scenario in mixture:
        for _ in range(30):
            scenario.draw(rng)
"""


@given(
    st.integers(0, 10**6),
    st.sampled_from([*world.DYNAMICS, linear.structural]),
    st.integers(2, 7),
    st.integers(20, 200),
)
def test_all_dynamics_give_a_recording_and_its_links(seed, dynamics, n, length):
    system, again = (world.recorded(np.random.default_rng(seed), n, length, dynamics) for _ in range(2))
    series, links = system.series, system.links
    np.testing.assert_array_equal(series.values, again.series.values)
    assert links.shape == (series.n_variables,) * 2 == (n, n)
    assert not links.diagonal().any()
    assert not np.isinf(series.values).any()


@pytest.mark.parametrize(
    "source",
    [
        additive.stepwise,
        additive.continuous,
        linear.error_correction,
        chaos.maps,
        relays.reservoirs,
        linear.structural,
        driven.input_output,
        world.small_acyclic,
        linear.feedback,
    ],
)
def test_the_labels_point_the_way_that_a_textbook_test_does(source):
    rng, votes = np.random.default_rng(0), []
    is_family = source in (driven.input_output, world.small_acyclic, linear.feedback)
    for _ in range(40):
        system = source(rng, 2, 600) if is_family else world.recorded(rng, 2, 600, source)
        series, links = system.series, system.links
        scores = toolkit.run("gc_var", series, lag=4).scores.to_numpy()
        if links.sum() == 1:
            votes.append(scores[links] > scores[links.T])
    assert np.mean(votes) > 0.65


def test_a_path_through_hidden_variables_is_a_link_and_a_hidden_common_cause_is_not():
    links = np.zeros((5, 5), dtype=bool)
    links[[0, 1, 3, 3], [1, 2, 2, 4]] = True
    system, seen = System(np.zeros((9, 5)), links), np.array([0, 2, 4])
    assert np.argwhere(system.observe(seen).links).tolist() == [[0, 1]]
    assert np.isnan(system.observe(seen).within_step).all()
    assert not system.select(seen).links.any()


def test_heavy_tailed_garch_clusters_its_volatility_in_each_column_alone():
    rng = np.random.default_rng(0)
    sizes = [np.abs(nuisance.heavy_tailed_garch(rng, 2000, 2)) for _ in range(20)]
    correlations = np.mean([np.corrcoef(size[5:].T, size[:-5].T)[:2, 2:] for size in sizes], axis=0)
    assert correlations.diagonal().min() > 0.1
    assert np.abs(correlations[[0, 1], [1, 0]]).max() < 0.05


def test_the_draws_that_the_benchmarks_rest_on_do_not_change():
    rng = np.random.default_rng(0)
    last = [nuisance.overlay(kind, nuisance.unlinked(kind, 60, rng), rng)[-1, 0] for kind in nuisance.KINDS]
    last.append(acyclic.linear_pair(60, "<-", rng, 1.5)[-1, 0])
    stored = [-0.92, -21.1342, 39.9449, 13.7172, 2.0992, 24.1204, -0.298, -0.25, 2.0, -2.1037, 1.4975]
    np.testing.assert_allclose(last, stored, atol=1e-4)


@pytest.mark.parametrize("mixture", scenarios.FOR_FORESTS.values(), ids=scenarios.FOR_FORESTS)
def test_a_forest_gets_as_many_simulations_as_were_asked_for(mixture):
    assert sum(scenario.share for scenario in mixture) == pytest.approx(1)


def test_the_forests_simulations_need_neither_numba_nor_jax():
    done = subprocess.run([sys.executable, "-c", WITHOUT_COMPILERS], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_training_needs_no_writable_folder(monkeypatch):
    def refuse(*_):
        raise RuntimeError("cannot cache function: no locator available")

    monkeypatch.setattr("numba.core.dispatcher.Dispatcher.enable_caching", refuse)
    assert compiled(lambda value: 2 * value)(4) == 8


@pytest.mark.parametrize("stationarize", [True, False])
def test_simulations_are_prepared_as_data_are_and_the_truth_follows_the_columns(stationarize):
    def walks(rng, n, length):
        values = rng.normal(size=(length, n)).cumsum(axis=0)
        values[:, 0] = 1
        return System(values, np.eye(n, k=1, dtype=bool))

    scenario = scenarios.Scenario(walks, 0.5, {3: 1}, scenarios.log_uniform(500, 500))
    sampler = Sampler("test", lambda *given: given, toolkit.Options(stationarize=stationarize))
    ((series, truth, _),) = sampler.sample([scenario], 2)
    assert series.names == ("x1", "x2")
    assert series.units["x1"].differences == stationarize
    assert truth.links.tolist() == [[False, True], [False, False]]
