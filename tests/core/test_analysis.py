"""What the core does around a method: options, limits, prior knowledge, models and the decision."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests

import causaltoolkit as toolkit
from causaltoolkit import DataError, Evidence, Model, OptionError, PluginError
from causaltoolkit.numerics.p_values import adjust
from causaltoolkit.options import CORRECTIONS
from causaltoolkit.testing import linked_frame

FRAME = linked_frame(bystanders=2)
SQUARE = np.full((4, 4), 0.5)


def pairs_tested(**options):
    tested = toolkit.run("gc_var", FRAME, **options).tested.stack()
    return set(tested.index[tested])


def test_both_imports_offer_the_same_names():
    from causaltoolkit import toolkit as module

    assert {"run", "methods", "compare", "rolling", "train", "register", "read", "DataError"} < set(
        dir(module)
    )
    assert all(getattr(module, name) is getattr(toolkit, name) for name in toolkit.__all__)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"maxlag": 3}, "Did you mean 'max_lag'"),
        ({"lag": 0}, "lag must be"),
        ({"lag": 2, "max_lag": 3}, "not both"),
        ({"alpha": 5}, "between 0 and 1"),
        ({"correction": "bonferoni"}, "Did you mean 'bonferroni'"),
        ({"stationarize": "no"}, "True or False"),
        ({"causes": ["xx"]}, "Unknown cause 'xx'. Did you mean 'x'"),
        ({"forbidden": [("x", "y", "z0")]}, "takes pairs"),
        ({"causes": "x", "effects": "x"}, "no pair"),
        ({"model": "model.npz"}, "not a learned method"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(OptionError, match=message):
        toolkit.run("gc_var", FRAME, **options)


def test_data_in_place_of_the_method_is_explained():
    with pytest.raises(OptionError, match="before the data"):
        toolkit.run(FRAME, "gc_var")


def test_prior_knowledge_picks_the_pairs():
    assert pairs_tested(causes="x") == {("x", "y"), ("x", "z0"), ("x", "z1")}
    assert pairs_tested(causes=["x", "y"], effects=[1]) == {("x", "y")}
    for spelling in ([("x", "y")], ("x", "y"), "x -> y", ["x->y"]):
        assert pairs_tested() - pairs_tested(forbidden=spelling) == {("x", "y")}


def test_prior_knowledge_narrows_the_correction(method):
    method(answer=lambda *_: Evidence(p_values=np.where(np.eye(4, k=1), [0, 0.02, 1, 1], 1)))
    assert toolkit.run("probe", FRAME).edges.empty
    assert toolkit.run("probe", FRAME, causes="x", effects="y").direction("x", "y") == "->"


def test_a_named_cause_outlives_its_copy():
    assert toolkit.run("gc_var", FRAME.assign(twin=2 * FRAME.x), causes="twin").direction("twin", "y") == "->"


def test_asking_only_about_a_constant_names_it():
    with pytest.raises(DataError, match="'flat'.*constant"):
        toolkit.run("gc_var", FRAME.assign(flat=1.0), causes="flat")


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ({"max_variables": 3}, "at most 3 variables"),
        ({"max_rows": 99}, "at most 99 rows"),
        ({"min_rows": 999}, "at least 999"),
    ],
)
def test_a_size_limit_names_a_method_that_will_do(method, limit, message):
    calls = method(**limit)
    with pytest.raises(DataError, match=f"probe .*{message}.*will do: .*gc_var"):
        toolkit.run("probe", FRAME)
    assert not calls


def test_a_lag_longer_than_the_data_is_refused():
    with pytest.raises(DataError, match="at most 240 steps"):
        toolkit.run("gc_var", FRAME, lag=10**9)


def test_an_unexpected_error_is_named_as_the_methods(method):
    method(answer=lambda *_: 1 / 0)
    with pytest.raises(PluginError, match="'probe' failed: ZeroDivisionError") as caught:
        toolkit.run("probe", FRAME)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        (None, "expected an Evidence"),
        (Evidence(scores=SQUARE), "needs p_values or links"),
        (Evidence(p_values=SQUARE[:2]), "shape"),
        (Evidence(p_values=SQUARE * np.nan), "NaN"),
        (Evidence(p_values=SQUARE * 3), "between 0 and 1"),
        (Evidence(p_values="small"), "not an array of numbers"),
        (Evidence(links=SQUARE), "True or False"),
        (Evidence(p_values=SQUARE, lags=-np.ones((4, 4))), "lags"),
        (Evidence(p_values=SQUARE, is_classifier=True), "probabilities"),
        (Evidence(p_values=SQUARE, notes="one"), "list of sentences"),
    ],
)
def test_malformed_evidence_is_named(method, answer, fault):
    method(answer=lambda *_: answer)
    with pytest.raises(PluginError, match=f"'probe' returned malformed evidence.*{fault}"):
        toolkit.run("probe", FRAME)


def test_a_model_arrives_loaded_and_must_be_the_methods_own(tmp_path):
    @toolkit.register
    class Learner:
        @toolkit.hookimpl
        def describe(self):
            return toolkit.MethodInfo("learner", "Repeats its model.")

        @toolkit.hookimpl
        def find_evidence(self, options):
            return Evidence(links=options.model.arrays["links"])

        @toolkit.hookimpl
        def train(self):
            return Model("learner", {"links": np.eye(4, k=3, dtype=bool)}, {})

    model = toolkit.train("learner", out=tmp_path / "model.npz")
    for given_model in (model, tmp_path / "model.npz", str(tmp_path / "model.npz")):
        assert list(toolkit.run("learner", FRAME, model=given_model).graph.edges) == [("x", "z1")]
    with pytest.raises(OptionError, match="trained for 'other'"):
        toolkit.run("learner", FRAME, model=Model("other", {}, {}))
    with pytest.raises(OptionError, match="not int"):
        toolkit.run("learner", FRAME, model=3)


def test_bootstrap_covers_columns_that_are_set_aside_or_turn_constant():
    frame = FRAME.assign(rare=1.0 * FRAME.index.isin([100, 103, 105]))
    frame.insert(0, "flat", 1.0)
    stability = toolkit.run("gc_var", frame, bootstrap=10, stationarize=False).stability
    assert stability.loc["x", "y"] == 1 and stability.loc["flat"].sum() == 0


@given(st.lists(st.floats(0, 1), min_size=16, max_size=16), st.sampled_from(CORRECTIONS[:2]))
def test_corrections_match_statsmodels(p_values, correction):
    p_values, pairs = np.reshape(p_values, (4, 4)), ~np.tri(4, dtype=bool)
    adjusted = adjust(p_values, pairs, correction)
    expected = multipletests(p_values[pairs], method={"fdr": "fdr_bh"}.get(correction, correction))[1]
    np.testing.assert_allclose(adjusted[pairs], expected, atol=1e-300)
    assert (adjusted[~pairs] == 1).all()


@pytest.mark.parametrize(("correction", "found"), [(None, 2), ("fdr", 2), ("holm", 2), ("bonferroni", 1)])
def test_the_correction_decides(method, correction, found):
    method(answer=lambda *_: Evidence(p_values=np.tile([1, 0.001, 0.02, 0.06], (4, 1))))
    assert len(toolkit.run("probe", FRAME, causes="x", correction=correction).edges) == found
