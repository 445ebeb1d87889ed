from itertools import product

import numpy as np
import pytest
from scipy.stats import kstest

import causaltoolkit as toolkit
from causaltoolkit.learning.simulators.draws import autoregress
from causaltoolkit_methods import mmd_test
from causaltoolkit_methods.mmd_test.statistic import flip_test
from tests.oracles import exact_mmd


def run(values, **options):
    return toolkit.run("mmd_test", values, stationarize=False, **options)


def noise(length, n_variables, seed=0):
    return np.random.default_rng(seed).normal(size=(length, n_variables))


def test_the_three_moment_tail_is_near_that_of_all_sign_flips():
    scores = noise(14, 3)
    signs = np.array(list(product([-1, 1], repeat=14)))
    flipped = ((signs @ scores) ** 2).sum(axis=1) - np.sum(scores**2)
    for area in (0.5, 0.2, 0.05):
        value = np.quantile(flipped, 1 - area)
        statistic, log_p = flip_test(scores, value + np.sum(scores**2))
        assert np.exp(log_p) == pytest.approx(area, rel=0.15)
        assert statistic == pytest.approx(value / flipped.std())


def test_the_screen_leads_to_the_same_drivers_as_testing_every_candidate(monkeypatch):
    values = noise(250, 9)
    values[1:, 1] += values[:-1, 0] ** 2
    values[2:, 2] += values[:-2, 0] ** 2
    monkeypatch.setattr(mmd_test, "SHORTLIST", 3)
    thorough = run(values, effects=["x2"]).p_values
    monkeypatch.setattr(mmd_test, "SCREENED_FROM", 9)
    np.testing.assert_allclose(run(values, effects=["x2"]).p_values, thorough)


def test_it_reports_the_rows_and_lags_behind_each_test():
    values = noise(300, 2)
    values[2:, 1] += values[:-2, 0]
    evidence = run(values, lag=2).description.links
    assert (evidence["n_obs"][0, 1], evidence["orders"][0, 1]) == (298, 2)
    assert evidence["statistics"][0, 1] > 10 > evidence["statistics"][1, 0]


def test_p_values_follow_those_from_exact_kernels():
    values = noise(150, 3)
    values[1:, 1] += 0.6 * np.abs(values[:-1, 0])
    pairs = ~np.eye(3, dtype=bool)
    ours, exact = run(values).p_values.to_numpy(), exact_mmd.mmd_test(values)
    np.testing.assert_allclose(np.log10(ours[pairs]), np.log10(exact[pairs]), rtol=0.2, atol=0.2)


def test_p_values_are_near_uniform_without_a_link():
    p_values = []
    for seed in range(80):
        values = np.column_stack([autoregress(column, np.array([0.9])) for column in noise(100, 2, seed).T])
        p_values += list(run(values).p_values.to_numpy()[[0, 1], [1, 0]])
    assert kstest(p_values, "uniform").statistic < 0.13


@pytest.mark.parametrize(
    ("link", "lag", "reported"),
    [
        (lambda x, y, e: e + np.abs(x), 2, 2),
        (lambda x, y, e: e + 0.5 * x, 9, 9),
        (lambda x, y, e: e + 0.5 * x, 70, 70),
        (lambda x, y, e: e * np.exp(np.tanh(x)), 1, 1),
        (lambda x, y, e: e + 1.5 * np.tanh(x) * np.tanh(y), 1, 1),
    ],
    ids=["even", "late", "long delay", "variance", "interaction"],
)
def test_it_finds_links_of_any_form(link, lag, reported):
    values = noise(500, 2)
    for step in range(lag, 500):
        values[step, 1] = link(values[step - lag, 0], values[step - 1, 1], values[step, 1])
    result = run(values, alpha=0.01)
    assert result.direction("x0", "x1") == "->"
    assert result.description.links["lags"][0, 1] == reported


@pytest.mark.parametrize("n_variables", [3, 7])
def test_it_allows_for_a_common_cause_that_no_correlation_shows(n_variables):
    values = noise(400, n_variables)
    values[1:, 1] += values[:-1, 0] ** 2
    values[2:, 2] += values[:-2, 0] ** 2
    assert np.argwhere(run(values, alpha=0.01).adjacency.to_numpy()).tolist() == [[0, 1], [0, 2]]
    assert run(values, conditional=False).adjacency.to_numpy()[1, 2]


def test_an_exact_copy_one_step_later_is_a_link_one_way():
    cause = noise(201, 1)[:, 0]
    assert run(np.column_stack([cause[1:], cause[:-1]])).direction("x0", "x1") == "->"


def test_a_lag_too_long_for_the_rows_is_refused():
    with pytest.raises(toolkit.DataError, match="smaller lag"):
        run(noise(30, 2), lag=12)
