import os
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import pearsonr
from statsmodels.tsa.api import VAR

import causaltoolkit as toolkit
from causaltoolkit.effects.same_step import LINE_SHARE, correlation_test

RIVERS = Path(os.environ.get("CAUSALTOOLKIT_DATA", "unset"), "rivers")


def with_memory(shocks):
    return lfilter([1], [1, -0.6], shocks, axis=0)


def pairs_of(result):
    return result.same_step[["first", "second"]].to_numpy().tolist()


def warns_of_driver(result):
    return any("hidden common driver is plausible" in note for note in result.notes)


def test_the_correlation_is_that_of_a_vars_residuals():
    values = np.random.default_rng(0).uniform(-1, 1, size=(600, 2)) @ [[1, 0.3], [0, 1]]
    for t in range(1, 600):
        values[t] += values[t - 1] @ [[0.4, 0.4], [-0.4, 0.4]]
    (pair,) = toolkit.run("gc_var", values, lag=3, stationarize=False).same_step.itertuples()
    correlation = VAR(values).fit(3).resid_corr[0, 1]
    assert pair.correlation == pytest.approx(correlation, abs=1e-5)
    assert pair.p_value == pytest.approx(correlation_test(correlation, 597 - 7 - 1) / LINE_SHARE, rel=1e-2)


def test_the_test_is_pearsons():
    expected = pearsonr(*np.random.default_rng(0).normal(size=(2, 80)))
    assert correlation_test(expected.statistic, 78) == pytest.approx(expected.pvalue)


def test_shared_volatility_is_no_association(declared):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(400, 40)) * np.exp(0.8 * rng.normal(size=(400, 1)))
    assert len(declared(values, [], correction="none").same_step) < 0.07 * 780


@pytest.mark.parametrize("middle", [lambda a: a, lambda a: a * a], ids=["linear", "curved"])
@pytest.mark.parametrize("rows", [400, 5000])
def test_a_chain_lists_only_its_neighbours(declared, middle, rows):
    a, b, c = np.random.default_rng(rows).normal(size=(3, rows))
    b += middle(a)
    result = declared(with_memory(np.c_[a, b, b + c]), [])
    assert sorted(pairs_of(result)) == [["x0", "x1"], ["x1", "x2"]]
    assert set(result.same_step["form"]) == {"linear", "linear" if middle(-1) < 0 else "nonlinear"}


def test_two_causes_of_one_effect_are_not_listed(declared):
    a, b, c = np.random.default_rng(0).normal(size=(3, 1000))
    assert sorted(pairs_of(declared(np.c_[a, b, a + b + c], []))) == [["x0", "x2"], ["x1", "x2"]]


def test_a_directed_link_leaves_the_table_and_still_screens_off(declared):
    values = with_memory(np.random.default_rng(0).normal(size=(1000, 3)).cumsum(axis=1))
    assert pairs_of(declared(values, [(0, 1)], within_step=True)) == [["x1", "x2"]]


def test_a_link_explains_the_association_of_its_pair(declared):
    values = with_memory(np.random.default_rng(0).normal(size=(500, 2)).cumsum(axis=1))
    values[1:, 1] += 0.5 * values[:-1, 0]
    assert warns_of_driver(declared(values, []))
    linked = declared(values, [(0, 1)])
    assert len(linked.same_step) == 1 and not warns_of_driver(linked)


def test_a_common_cause_that_the_method_missed_is_no_association(declared):
    values = np.random.default_rng(0).normal(size=(1000, 3))
    values[2:, 1:] += values[:-2, :1]
    assert declared(values, []).same_step.empty


def test_a_driver_of_many_is_named(declared):
    rng = np.random.default_rng(0)
    assert warns_of_driver(declared(rng.normal(size=(300, 40)) + rng.normal(size=(300, 1)), []))


def test_a_slight_correlation_is_in_the_table_but_is_no_finding(declared):
    result = declared(np.random.default_rng(0).normal(size=(30_000, 2)) @ [[1, 0.04], [0, 1]], [])
    assert len(result.same_step) == 1
    assert "Same step" not in str(result) + result._repr_html_()


@pytest.mark.parametrize("shape", [(1, 300, 3), (30, 12, 3), (1, 100, 150)], ids=["long", "runs", "wide"])
def test_a_hidden_driver_is_found_and_named(shape):
    rng = np.random.default_rng(0)
    shocks = rng.normal(size=shape)
    shocks[..., :2] += 1.5 * rng.normal(size=(*shape[:2], 1))
    result = toolkit.run("gc_var", lfilter([1], [1, -0.6], shocks, axis=1))
    assert pairs_of(result) == [list(result.names[:2])]
    assert result.same_step["correlation"][0] == pytest.approx(2.25 / 3.25, abs=0.12)
    assert warns_of_driver(result)


def test_gaps_do_not_hide_an_association():
    rng = np.random.default_rng(0)
    values = with_memory(rng.normal(size=(600, 3)) @ [[1, 1, 0], [0, 1, 0], [0, 0, 1]])
    values[rng.random(values.shape) < 0.15] = np.nan
    assert len(pairs_of(toolkit.run("gc_var", values))) == 1


@pytest.mark.parametrize("delay", [1, 12])
def test_an_observed_driver_is_not_taken_for_a_hidden_one(delay):
    warnings = 0
    for seed in range(15):
        values = with_memory(np.random.default_rng(seed).normal(size=(400, 3)))
        values[delay:, 1:] += values[:-delay, :1]
        warnings += warns_of_driver(toolkit.run("gc_var", values, max_lag=delay))
    assert warnings <= 1


def test_a_curved_link_is_taken_out_too(declared):
    values = np.random.default_rng(0).normal(size=(500, 3))
    values[1:, 1:] += 2 * abs(values[:-1, :1])
    assert pairs_of(declared(values, [])) == [["x1", "x2"]]
    assert pairs_of(declared(values, [(0, 1), (0, 2)])) == []


def test_many_unlinked_variables_give_no_association():
    result = toolkit.run("gc_var", with_memory(np.random.default_rng(0).normal(size=(200, 40))))
    assert result.same_step.empty
    assert not warns_of_driver(result)


def test_pairs_ruled_out_are_not_tested(weather):
    weather["wind"] += weather["rain"]
    assert pairs_of(toolkit.run("gc_var", weather, causes=["rain"], effects=["river"])) == []


@pytest.mark.skipif(not RIVERS.is_dir(), reason="needs the public data")
def test_the_weather_behind_the_three_rivers_is_suspected():
    result = toolkit.run("gc_var", sorted(RIVERS.glob("*.csv")), columns=["Mittelwert"])
    assert len(result.same_step) >= 2
    assert warns_of_driver(result)


def test_a_link_within_the_step_does_not_silence_the_note(declared):
    values = with_memory(np.random.default_rng(0).normal(size=(500, 2)).cumsum(axis=1))
    result = declared(values, [(0, 1)], within_step=True)
    assert result.same_step.empty and warns_of_driver(result)


@pytest.mark.parametrize(
    ("forward", "backward", "options", "direction"),
    [
        (0.95, 0.9, {}, "none"),
        (1.0, 1.0, {}, "none"),
        (0.99, 0.9, {}, "->"),
        (0.9, 0.95, {"forbidden": "x1->x0"}, "->"),
    ],
)
def test_of_two_arrows_within_the_step_one_must_clearly_lead(forward, backward, options, direction):
    @toolkit.register
    class Torn:
        @toolkit.hookimpl
        def describe(self):
            return toolkit.MethodInfo("torn", "Believes in both directions.")

        @toolkit.hookimpl
        def find_evidence(self, pairs):
            scores = np.array([[0, forward], [backward, 0]])
            return toolkit.Evidence(
                np.full((2, 2), 1e-6), scores=scores, is_classifier=True, within_step=pairs
            )

    result = toolkit.run("torn", np.random.default_rng(0).normal(size=(300, 2)).cumsum(axis=1), **options)
    assert result.direction("x0", "x1") == direction
    assert len(result.same_step) == (direction == "none")
