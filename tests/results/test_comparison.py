import numpy as np
import pandas as pd
import pytest

import causaltoolkit as toolkit
from causaltoolkit.analyses import compare as module
from causaltoolkit.analyses.compare import compare


def register(name, answer, **info):
    @toolkit.register
    class Plugin:
        @toolkit.hookimpl
        def describe(self):
            return toolkit.MethodInfo(name, "A stand-in.", **info)

        @toolkit.hookimpl
        def find_evidence(self, series, options):
            return toolkit.Evidence(links=answer(series.n_variables, options), notes=["Guessed."])


@pytest.fixture(autouse=True)
def stand_ins():
    register(
        "neighbour", lambda size, options: np.eye(size, k=options.extra["offset"]), options={"offset": 1}
    )
    register("small", lambda size, options: np.ones((size, size)), max_variables=2)
    register("crashes", lambda size, options: 1 / 0)


def test_one_row_for_each_link_with_the_most_agreed_first(weather):
    comparison = compare(weather, ["GC-VAR", "neighbour", "gc_var"])
    assert comparison.table.to_dict("list") == {
        "cause": ["rain", "river"],
        "effect": ["river", "wind"],
        "found_by": [2, 1],
        "agreement": [1.0, 0.5],
        "gc_var": [True, False],
        "neighbour": [True, True],
    }
    assert comparison.results["gc_var"].scores.equals(toolkit.run("gc_var", weather).scores)
    assert "neighbour: Guessed." in comparison.notes


def test_a_method_that_fails_or_cannot_take_the_data_is_marked(weather, tmp_path):
    comparison = compare(weather, ["crashes", "small", "gc_var"])
    assert "division by zero" in comparison.failures["crashes"]
    assert "variables" in comparison.failures["small"]
    assert comparison.table[["crashes", "small"]].isna().all(axis=None)
    assert "rain -> river  1 of 1    failed   failed  yes" in str(comparison)
    assert pd.read_csv(comparison.save(tmp_path / "table.csv"))["small"].tolist() == ["failed"]


def test_if_no_method_answers_the_reason_is_raised(weather):
    with pytest.raises(toolkit.DataError):
        compare(weather[["rain"]], ["gc_var", "neighbour"])


def test_an_option_goes_to_the_methods_that_have_it(weather):
    comparison = compare(weather, ["gc_var", "neighbour"], offset=-2, lag=2)
    assert comparison.results["neighbour"].direction("wind", "rain") == "->"
    assert comparison.results["gc_var"].settings["lag"] == 2
    with pytest.raises(toolkit.OptionError, match="Did you mean 'offset'"):
        compare(weather, ["gc_var", "neighbour"], ofset=2)
    with pytest.raises(toolkit.OptionError, match="Did you mean 'gc_var'"):
        compare(weather, ["gc_vra"])


def test_every_method_by_default_and_the_data_are_read_once(weather, monkeypatch):
    reads, load = [], module.load
    monkeypatch.setattr(module, "load", lambda *arguments: reads.append(1) or load(*arguments))
    monkeypatch.setattr(module.registry, "methods", lambda: ["gc_var", "neighbour"])
    assert list(compare(weather).results) == ["gc_var", "neighbour"]
    assert reads == [1]


def test_page_and_picture_keep_names_as_text(weather, tmp_path):
    comparison = compare(weather.set_axis(["<b>x</b>", "$a_b$", "c"], axis=1), ["gc_var", "small"])
    for suffix in (".html", ".svg"):
        assert "&lt;b&gt;x&lt;/b&gt; → $a_b$" in comparison.save(tmp_path / f"table{suffix}").read_text()
    assert "<b>" not in comparison._repr_html_()


def test_no_links_at_all(weather, tmp_path):
    comparison = compare(weather[["rain", "wind"]], "gc_var")
    assert comparison.table.empty
    assert "found no links" in str(comparison)
    assert "No links found" in comparison.save(tmp_path / "table.svg").read_text()
