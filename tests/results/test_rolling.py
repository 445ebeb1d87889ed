import numpy as np
import pandas as pd
import pytest
from scipy.stats import combine_pvalues

import causaltoolkit as toolkit
from causaltoolkit.analyses.rolling import _beyond_chance, rolling


def flipping(shape, seed=0):
    """x0 drives x1 in the first half of the steps, and x1 drives x0 in the second."""
    values = np.random.default_rng(seed).normal(size=(*shape, 2))
    half = shape[-1] // 2
    values[..., 1:half, 1] += 0.6 * values[..., : half - 1, 0]
    values[..., half:, 0] += 0.6 * values[..., half - 1 : -1, 1]
    return values


@pytest.mark.parametrize("seed", range(3))
def test_a_flip_is_located_to_within_one_window(seed):
    found = rolling("gc_var", pd.DataFrame(flipping((1200,), seed), columns=["x", "y"]), window=200)
    before, after = found.spans.nlargest(2, "windows").sort_index().itertuples()
    assert (before.cause, before.start, after.cause, after.end) == ("x", 0, "y", 1199)
    assert abs(before.end - 600) <= 200
    assert abs(after.start - 600) <= 200


def test_runs_share_their_windows():
    found = rolling("gc_var", flipping((20, 60), seed=1), window=15, step=15)
    assert found.links["adjacency"][:, 0, 1].tolist() == [True, True, False, False]
    assert found.links["adjacency"][:, 1, 0].tolist() == [False, False, True, True]


def test_many_windows_give_no_false_links_unless_uncorrected():
    noise = np.random.default_rng(0).normal(size=(3000, 3))
    assert not rolling("gc_var", noise, window=60, step=60).links["adjacency"].any()
    assert rolling("gc_var", noise, window=60, step=60, correction="none").links["adjacency"].any()


def test_a_stretch_needs_one_sure_window_or_several_that_add_up():
    p_values = np.array([0.01, 1, 0.04, 1e-4, 0.04, 1, 0.02, 0.02, 0.02, 0.02])[:, None, None]
    fisher = combine_pvalues([0.02] * 4).pvalue

    def kept(is_disjoint, bar):
        return _beyond_chance(p_values < 0.05, p_values, np.full(10, is_disjoint), bar).ravel().tolist()

    assert kept(True, 1.01 * fisher) == [0, 0, 1, 1, 1, 0, 1, 1, 1, 1]
    assert kept(True, 0.99 * fisher) == kept(False, 1e-3) == [0, 0, 1, 1, 1, 0, 0, 0, 0, 0]


def test_a_method_that_decides_for_itself_is_asked_again_at_a_share_of_alpha(weather):
    levels = []

    @toolkit.register
    class Decides:
        @toolkit.hookimpl
        def describe(self):
            return toolkit.MethodInfo("decides", "A stand-in.")

        @toolkit.hookimpl
        def find_evidence(self, options, pairs):
            levels.append(options.alpha)
            return toolkit.Evidence(links=pairs)

    assert rolling("decides", weather, window=100, step=100, alpha=0.1).table["link"].all()
    assert levels == [0.1] * 4 + [0.025] * 4


def test_a_window_is_a_run_on_its_rows_and_the_last_ends_with_the_data(weather):
    found = rolling("gc_var", weather, window=150, step=100)
    assert found.windows["start"].tolist() == weather.index[[0, 100, 200, 250]].tolist()
    last = found.table[found.table["end"] == weather.index[-1]].set_index(["cause", "effect"])["p_value"]
    expected = toolkit.run("gc_var", weather[250:]).p_values.stack()[last.index]
    np.testing.assert_allclose(last, expected)


def test_a_window_without_data_is_noted_and_the_rest_go_on(weather):
    weather.iloc[100:200, 1:] = np.nan
    found = rolling("gc_var", weather, window=100, step=100)
    assert found.links["tested"].any(axis=(1, 2)).tolist() == [True, False, True, True]
    assert "1 window could not be analysed" in found.notes[-1]


def test_print_page_and_table(weather, tmp_path):
    found = rolling("gc_var", weather.rename(columns={"rain": "=<b>"}).tz_localize("UTC"), window=200)
    assert "=<b> -> river  2020-01-01" in str(found)
    page = found.save(tmp_path / "windows.html").read_text()
    assert page.count("=&lt;b&gt; → river") == 2  # the picture and the table
    saved = pd.read_csv(found.save(tmp_path / "windows.csv"))
    assert len(saved) == 5 * 6
    assert set(saved["cause"][saved["link"]]) == {"'=<b>"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": 401}, "longer than the data"),
        ({"window": 0.5}, "whole number"),
        ({"window": 100, "step": 0}, "step must be"),
        ({"window": 3, "step": 100}, "No window of 3 steps"),
        ({"window": 100, "bootstrap": 5}, "bootstrap"),
    ],
)
def test_bad_windows_get_a_plain_error(weather, options, message):
    with pytest.raises(toolkit.ToolkitError, match=message):
        rolling("gc_var", weather, **options)
