from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

import causaltoolkit as toolkit
import causaltoolkit_methods
from causaltoolkit.bench import systems
from causaltoolkit.learning.simulators import scenarios
from causaltoolkit_methods._embedding.kalman import filter_weights
from causaltoolkit_methods.sigc import literal
from causaltoolkit_methods.sigc_tri import triples
from tests.oracles import exact_mmd

LEARNED = ("sigc", "sigc_tri", "rcc")


def noise(length, n_variables, seed=0):
    return np.random.default_rng(seed).normal(size=(length, n_variables))


def common_cause(n_variables=3):
    values = noise(300, n_variables)
    values[1:, 1] += values[:-1, 0]
    values[2:, 2] += values[:-2, 0]
    return values


@pytest.mark.parametrize("method", LEARNED)
def test_the_shipped_model_is_small_and_fully_trained(method):
    path = Path(causaltoolkit_methods.__file__).with_name(method) / "model.npz"
    recipe = toolkit.Model.load(path).recipe
    assert path.stat().st_size <= 5_000_000
    assert recipe["labelled_pairs"] >= 15_000
    assert recipe["trees"] in (100, 200, 500, 1000, 2000)


@pytest.mark.parametrize("method", LEARNED)
@settings(max_examples=8)
@given(st.sampled_from(scenarios.PAIRS), st.integers(0, 1000))
def test_a_swap_mirrors_the_answer_exactly(method, scenario, seed):
    values = scenario.draw(np.random.default_rng(seed)).values[:300]
    try:
        plain = toolkit.run(method, values)
    except toolkit.DataError:  # a few draws are copies of one another, or constant
        reject()
    swapped = toolkit.run(method, values[:, ::-1])
    assert np.array_equal(plain.scores.to_numpy(), swapped.scores.to_numpy().T)
    assert np.array_equal(plain.adjacency.to_numpy(), swapped.adjacency.to_numpy().T)


@pytest.mark.parametrize("method", LEARNED)
def test_a_swap_mirrors_the_answer_on_columns_that_are_interpolated_on_different_clocks(method):
    rows, known = np.arange(300), noise(75, 2)
    values = np.column_stack([np.interp(rows, rows[first::4], known[:, first]) for first in (0, 1)])
    plain, swapped = (toolkit.run(method, ordered) for ordered in (values, values[:, ::-1]))
    assert np.array_equal(plain.scores.to_numpy(), swapped.scores.to_numpy().T)
    assert np.array_equal(plain.adjacency.to_numpy(), swapped.adjacency.to_numpy().T)


@pytest.mark.parametrize("system", [systems.linear_test_pair, systems.nonlinear_test_pair])
def test_sigc_labels_the_papers_test_pairs(system):
    rng, labels = np.random.default_rng(0), systems.LABELS * 12
    answers = [toolkit.run("sigc", system(250, label, rng)).direction("x0", "x1") for label in labels]
    assert np.mean(np.array(answers) == labels) > 0.9


@pytest.mark.parametrize("method", ["sigc", "sigc_tri"])
def test_probabilities_follow_those_from_exact_kernels(method):
    values = common_cause()[:150]
    ours = toolkit.run(method, values, stationarize=False).scores.to_numpy()
    np.testing.assert_allclose(ours, getattr(exact_mmd, method)(values), atol=0.1)


def test_alpha_sets_the_rate_of_false_links():
    pairs = [noise(60, 2, seed) for seed in range(60)]

    def rate(**options):
        return np.mean(
            [
                toolkit.run("sigc", pair, correction="none", **options).adjacency.to_numpy().sum() / 2
                for pair in pairs
            ]
        )

    assert rate(alpha=0.001) == 0
    assert 0.2 < rate(alpha=0.3) < 0.4


def test_a_weak_link_between_chaotic_maps_is_found():
    values = np.full((300, 2), [0.3, 0.4])
    for step in range(1, 300):
        x, y = values[step - 1]
        values[step] = 3.8 * x * (1 - x), y * (3.7 - 3.7 * y - 0.1 * x)
    assert toolkit.run("sigc", values).direction("x0", "x1") == "->"


def test_feedback_does_not_hide_a_pair():
    values = noise(400, 3)
    for step in range(1, 400):
        values[step, :2] += 0.6 * values[step - 1, [1, 0]]
    assert toolkit.run("sigc", values).direction("x0", "x1") != "none"


def test_sigc_tri_drops_the_link_that_a_common_cause_fakes():
    assert toolkit.run("sigc", common_cause()).adjacency.to_numpy()[1, 2]
    assert toolkit.run("sigc_tri", common_cause(), conditional=False).adjacency.to_numpy()[1, 2]
    assert np.argwhere(toolkit.run("sigc_tri", common_cause()).adjacency.to_numpy()).tolist() == [
        [0, 1],
        [0, 2],
    ]


def test_sigc_tri_screens_the_third_variables_where_there_are_many(monkeypatch):
    monkeypatch.setattr(triples, "EVERY_THIRD_UP_TO", 4)
    assert np.argwhere(
        toolkit.run("sigc_tri", common_cause(6), alpha=0.01).adjacency.to_numpy()
    ).tolist() == [
        [0, 1],
        [0, 2],
    ]


@pytest.mark.parametrize("method", ["sigc", "sigc_tri"])
def test_a_pair_with_too_few_windows_is_named_and_the_rest_are_answered(method):
    values = common_cause()
    values[:135, 1] = values[168:, 2] = np.nan
    result = toolkit.run(method, values, lag=12, stationarize=False)
    assert any("not tested: 'x1' with 'x2'" in note for note in result.notes)
    assert np.argwhere(~result.tested.to_numpy() & ~np.eye(3, dtype=bool)).tolist() == [[1, 2], [2, 1]]
    assert np.argwhere(result.adjacency.to_numpy()).tolist() == [[0, 1], [0, 2]]
    with pytest.raises(toolkit.DataError, match="smaller lag"):
        toolkit.run(method, values[:, 1:], lag=12)


def test_workers_give_the_serial_answer():
    serial, spread = (toolkit.run("sigc_tri", common_cause(4)[:80], n_jobs=n_jobs) for n_jobs in (1, 2))
    assert np.array_equal(serial.scores.to_numpy(), spread.scores.to_numpy())


def test_rcc_ignores_the_order_of_the_rows_and_says_so():
    values = common_cause()[:, :2]
    plain, shuffled = (
        toolkit.run("rcc", rows, stationarize=False)
        for rows in (values, np.random.default_rng(0).permutation(values))
    )
    np.testing.assert_allclose(plain.scores.to_numpy(), shuffled.scores.to_numpy(), atol=1e-3)
    assert any("ignores the order" in note for note in plain.notes)


def test_the_literal_mmd_is_the_distance_between_two_weighted_sums(monkeypatch):
    monkeypatch.setattr(literal, "median_heuristic", lambda distances: 0.5)
    monkeypatch.setattr(literal, "_tune", lambda gram: (0.03, 1.0))
    spans = noise(2, 13)[:, None]
    k_x, k_y = (np.exp(-0.5 * np.subtract.outer(span[0, :12], span[0, :12]) ** 2) for span in spans)
    own, joint = filter_weights(k_y, 0.03, 1.0), filter_weights(k_x * k_y, 0.03, 1.0)
    k = k_y[1:, 1:]
    assert literal.window_mmds(spans)[1, 0] == pytest.approx(
        own @ k @ own + joint @ k @ joint - 2 * own @ k @ joint
    )


def test_the_papers_rule_takes_the_most_probable_label_and_finds_more():
    pairs = [noise(25, 2, seed) for seed in range(40)]
    results = [toolkit.run("sigc", pair, decision="most_probable") for pair in pairs]
    for result in results:
        forward, backward = result.scores.to_numpy()[[0, 1], [1, 0]]
        assert (
            result.direction("x0", "x1")
            == systems.LABELS[np.argmax([forward, backward, 1 - forward - backward])]
        )
    by_default = sum(toolkit.run("sigc", pair).adjacency.to_numpy().any() for pair in pairs)
    assert by_default <= 4 < sum(result.adjacency.to_numpy().any() for result in results)


def heavy_tailed_garch(length, rng):
    values, variance = rng.standard_t(3, (length, 2)) / np.sqrt(3), np.ones(2)
    for row in values:
        row *= np.sqrt(variance)
        variance = 0.05 + 0.15 * row**2 + 0.8 * variance
    return values


def test_sigc_seldom_links_heavy_tailed_garch():
    rng = np.random.default_rng(0)
    assert (
        np.mean(
            [toolkit.run("sigc", heavy_tailed_garch(500, rng)).adjacency.to_numpy().any() for _ in range(40)]
        )
        <= 0.1
    )


def test_sigc_finds_a_long_delay():
    values = noise(1000, 2)
    values[80:, 1] += 0.6 * values[:-80, 0]
    assert toolkit.run("sigc", values).direction("x0", "x1") == "->"


@pytest.mark.parametrize("method", ["sigc", "sigc_tri"])
def test_too_long_a_lag_is_not_blamed_on_the_model(method):
    with pytest.raises(toolkit.DataError, match="^The kernel embeddings take up to 200 lags"):
        toolkit.run(method, np.random.default_rng(0).normal(size=(600, 3)), lag=250)
