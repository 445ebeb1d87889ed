"""The suites' data are what their tables say."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from statsmodels.api import OLS
from statsmodels.tsa.api import VAR

from causaltoolkit.bench import downloads, metrics, suites, systems
from causaltoolkit.bench.suite import load_suite
from causaltoolkit.data.examples import example


def data_set(suite, name):
    (data,) = load_suite(suite).data_sets(only=[name])
    return data


def public_sample(suite, name):
    data = data_set(suite, name)
    if downloads.absent(data.files):
        pytest.skip("needs the public files: download them, or name their folder in CAUSALTOOLKIT_DATA")
    return data.sample(0)


@pytest.mark.parametrize("suite", sorted(set(suites.NAMES) - {"measured", "measured_networks"}))
def test_every_data_set_repeats_and_fits_its_truth(suite):
    for data in load_suite(suite).data_sets():
        if not data.files:
            series, truth = data.sample(1)
            assert truth.shape == (series.n_variables,) * 2, data.name
            np.testing.assert_array_equal(series.values, data.sample(1)[0].values)


def test_windows_span_the_pair_and_come_in_both_orders():
    data = data_set("real_world", "radiation, windows")
    values = example("radiation").to_numpy()
    (first, forward), (last, backward) = (data.sample(index) for index in (0, data.size - 1))
    assert data.size == 60
    assert forward[0, 1] and backward[1, 0]
    np.testing.assert_array_equal(first.values, values[:200])
    np.testing.assert_array_equal(last.values, values[-200:, ::-1])


@pytest.mark.parametrize("shape", systems.TRIPLES)
def test_a_var_recovers_the_truth_of_a_long_triple(shape):
    values, truth = systems.triple(5000, shape, True, np.random.default_rng(0))
    strength = np.abs(VAR(values).fit(2).coefs).max(axis=0).T
    np.testing.assert_array_equal((strength > 0.1) & ~np.eye(3, dtype=bool), truth)


def test_lorenz96_follows_its_equation():
    values, truth = systems.lorenz96(np.random.default_rng(0), length=2, noise=0)

    def slope(_, x):
        return (np.roll(x, -1) - np.roll(x, 2)) * np.roll(x, 1) - x + 40

    np.testing.assert_allclose(
        values[1], solve_ivp(slope, (0, 0.1), values[0], rtol=1e-9).y[:, -1], atol=0.02
    )
    nudged = np.array([slope(0, values[0] + step) != slope(0, values[0]) for step in np.eye(10)])
    np.testing.assert_array_equal(nudged & ~np.eye(10, dtype=bool), truth)


def test_yeast_has_the_papers_rows_and_a_strong_baseline():
    series, truth = public_sample("real_world", "yeast, joined")
    assert (series.values.shape, truth.sum()) == ((57, 14), 27)
    nothing = np.zeros_like(truth)
    assert metrics.micro_f1(metrics.answered(0, truth, nothing, nothing)) == pytest.approx(67 / 88)
    assert np.bincount(public_sample("real_world", "yeast, runs")[0].runs).tolist() == [18, 24, 17, 14]


def test_the_other_public_data_have_their_published_shapes():
    genes, regulation = public_sample("networks", "DREAM3, ecoli1")
    assert (genes.n_runs, genes.values.shape, regulation.sum()) == (46, (966, 100), 125)
    gauges, flow = public_sample("real_world", "rivers")
    assert gauges.values.shape == (1095, 3)
    assert [gauges.names[index] for index in np.argwhere(flow)[0]] == ["Kempten", "Dillingen"]
    regions, network = public_sample("networks", "NetSim, 1")
    assert (regions.values.shape, network.sum()) == ((200, 5), 5)


def test_no_netsim_recording_counts_twice():
    netsim = load_suite("networks").data_sets(only=["NetSim"])
    hashes = [downloads.catalogue()[data.files[0]]["sha256"] for data in netsim]
    assert len(set(hashes)) == len(hashes) == 27


@pytest.mark.parametrize("gaussian", [True, False])
def test_least_squares_recovers_the_truth_of_a_structural_var(gaussian):
    values, truth = systems.structural_var(8000, gaussian, np.random.default_rng(0))
    for effect in range(6):
        same_step = values[2:, truth[:, effect] == metrics.LINK_AT_LAG_0]
        fit = OLS(values[2:, effect], np.hstack([values[1:-1], values[:-2], same_step])).fit()
        lagged = (np.abs(fit.tvalues[:12]) > 5).reshape(2, 6).any(axis=0) & (np.arange(6) != effect)
        np.testing.assert_array_equal(lagged, truth[:, effect] == metrics.LINK)
        assert (np.abs(fit.tvalues[12:]) > 5).all()
