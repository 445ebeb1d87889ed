"""Several columns as one variable, with a joint test and without."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control
from statsmodels.tsa.api import VAR

import causaltoolkit as toolkit
from causaltoolkit.discovery.blocks import Blocks
from causaltoolkit.discovery.validation import validate
from causaltoolkit.hookspec import Evidence

NAMES = list("abcde")


def frame(rows=300, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, 5)), columns=NAMES)


@pytest.mark.parametrize("lag", [1, 3])
def test_gc_var_equals_statsmodels_test_causality(lag):
    data = frame()
    data["c"] += 0.15 * data["a"].shift(1, fill_value=0) + data["d"]
    members = {"ab": ["a", "b"], "cd": ["c", "d"], "e": ["e"]}
    result = toolkit.run("gc_var", data, lag=lag, stationarize=False, blocks=members)
    assert list(result.names) == ["ab", "cd", "e"]
    for cell in map(tuple, np.argwhere(~np.eye(3, dtype=bool))):
        causes, effects = (members[result.names[place]] for place in cell)
        theirs, ours = VAR(data).fit(lag).test_causality(effects, causes), result.description.links
        assert (ours["statistics"][cell], ours["p_values"][cell]) == pytest.approx(
            (theirs.test_statistic, theirs.pvalue)
        )
        assert (ours["df"][cell], ours["df_resid"][cell]) == tuple(theirs.df)


@pytest.mark.parametrize("method", ["gc_var", "gc_kernel", "toda_yamamoto", "transfer_entropy"])
def test_two_like_columns_do_not_hide_their_blocks_link(method):
    data = frame()[["a", "b", "c"]]
    data["b"] = data["a"] + 0.2 * data["b"]
    data["c"] += 0.3 * (data["a"] + data["b"]).shift(1, fill_value=0)
    result = toolkit.run(method, data, blocks={"twins": ["a", "b"]}, causes=["twins"])
    assert result.edges[["cause", "effect"]].to_numpy().tolist() == [["twins", "c"]]


def test_the_default_joint_test_holds_its_level():
    values = np.random.default_rng(0).standard_t(4, (400, 45))
    blocks = {f"block {k}": [f"x{3 * k + member}" for member in range(3)] for k in range(15)}
    p_values = toolkit.run("gc_var", values, blocks=blocks).p_values.to_numpy()[~np.eye(15, dtype=bool)]
    assert 0.005 < np.mean(p_values < 0.05) < 0.08


@given(st.integers(0, 1000))
def test_other_methods_get_simess_rule_and_one_test_a_pair(seed):
    series = toolkit.TimeSeries.from_array(np.zeros((3, 5)), NAMES)
    blocks = Blocks.of(series, toolkit.Options(blocks={"first": ["a", "d"], "second": ["b", "e"]}))
    p_values, lags = np.random.default_rng(seed).random((5, 5)) ** 3, np.arange(25).reshape(5, 5)
    given = Evidence(p_values=p_values, scores=-np.log10(p_values), lags=lags, statistics=np.ones((5, 5)))
    pooled = blocks.pool(
        validate(given, series.names, blocks.expand(~np.eye(3, dtype=bool)), ""), is_joint=False
    )
    cells = np.ix_([0, 3], [1, 4])
    assert pooled["p_values"][0, 1] == pytest.approx(false_discovery_control(p_values[cells].ravel()).min())
    assert pooled["lags"][0, 1] == lags[cells].flat[p_values[cells].argmin()]
    assert not pooled["statistics"][0, 1]
    links = pooled.decide(toolkit.Options(correction="bonferroni"))
    assert np.array_equal(links, pooled["p_values"] <= 0.05 / 6)


@pytest.mark.parametrize(
    ("blocks", "complaint"),
    [
        ({"block": ["a", "bb"]}, "Did you mean 'b'"),
        ({"c": ["a", "b"]}, "name of a column outside it"),
        ({"all": NAMES}, "links need two variables"),
    ],
)
def test_a_bad_block_is_named(blocks, complaint):
    with pytest.raises(toolkit.OptionError, match=complaint):
        toolkit.run("gc_var", frame(), blocks=blocks)
