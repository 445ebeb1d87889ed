"""The outside tools are wired up fairly: the right way round, and with their own p-values."""

import numpy as np
import pytest
from statsmodels.tsa.api import VAR

import causaltoolkit as toolkit
from benchmarks.peers import PEERS, PRESET, register_peers
from causaltoolkit.bench.systems import lagged_pair, triple


@pytest.fixture(autouse=True)
def with_peers():
    register_peers()


@pytest.mark.parametrize("peer", PEERS, ids=lambda peer: type(peer).__name__)
def test_a_peer_finds_an_obvious_link_in_several_runs(peer):
    pytest.importorskip(peer.library)
    runs = lagged_pair(600, np.random.default_rng(1), strength=0.8, lag=2).reshape(2, 300, 2)
    result = toolkit.run(peer.describe().name, runs, **PRESET)
    assert result.adjacency.iloc[0, 1]
    assert result.scores.iloc[0, 1] > 3 * result.scores.iloc[1, 0]


def test_the_var_peer_gives_the_p_values_of_test_causality():
    values, _ = triple(150, "chain", True, np.random.default_rng(0))
    p_values = toolkit.run("statsmodels_var", values, lag=2, **PRESET).p_values.to_numpy()
    fit = VAR(values).fit(2)
    for cause, effect in np.argwhere(~np.eye(3, dtype=bool)).tolist():
        assert p_values[cause, effect] == pytest.approx(fit.test_causality(effect, cause).pvalue, rel=1e-6)


@pytest.mark.parametrize(("name", "library"), [("pcmci_plus", "tigramite"), ("varlingam", "lingam")])
def test_a_peer_places_a_same_step_link_within_the_step(name, library):
    pytest.importorskip(library)
    values = np.random.default_rng(0).random((600, 2)) - 0.5
    for step in range(1, 600):
        values[step, 0] += 0.6 * values[step - 1, 0]
        values[step, 1] += 0.8 * values[step, 0]
    assert toolkit.run(name, values, **PRESET).description.links["within_step"].tolist() == [
        [False, True],
        [False, False],
    ]
