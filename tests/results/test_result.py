import pickle
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

import causaltoolkit as toolkit
from causaltoolkit.analyses import run as analysis


def test_matrices_have_causes_in_rows(result):
    assert result.adjacency.loc["rain", "river"]
    assert result.adjacency.to_numpy().sum() == 1
    assert result.scores.loc["rain", "river"] == result.scores.to_numpy().max()
    assert result.p_values.loc["rain", "river"] < 1e-10 < result.p_values.loc["river", "rain"]
    assert result.stability is None


def test_edges_and_graph_agree(result):
    (link,) = result.edges.to_dict("records")
    assert (link.pop("cause"), link.pop("effect"), link["lag"], link["sign"]) == ("rain", "river", 2, 1)
    assert list(result.graph) == ["rain", "river", "wind"]
    assert list(result.graph.edges(data=True)) == [("rain", "river", link)]


def test_edges_are_strongest_first_with_corrected_p_values(chain):
    result = chain(list("abcd"))
    assert list(result.edges["cause"]) == ["c", "b", "a"]
    corrected = multipletests(result.p_values.to_numpy()[result.tested.to_numpy()], method="fdr_bh")[1]
    np.testing.assert_allclose(result.edges["p_adjusted"], np.sort(corrected)[:3])


def test_direction(result):
    assert result.direction("rain", "river") == result.direction(0, 1) == "->"
    assert result.direction("river", "rain") == "<-"
    assert result.direction("rain", "wind") == "none"
    with pytest.raises(toolkit.OptionError, match="Did you mean 'river'"):
        result.direction("rain", "rivr")


def test_print_names_the_link_then_the_notes(chain):
    text = str(chain(["rain", "river"], notes=["A remark."]))
    assert "rain -> river (lag 3, p = 5e-05)  negative, explains 25%" in text
    assert text.index("rain -> river") < text.index("rain -- river (r = 0.") < text.index("Notes:")


def test_no_links_is_said_and_keeps_the_columns(weather, result):
    empty = toolkit.run("gc_var", weather[["rain", "wind"]])
    assert "found no links" in str(empty)
    assert empty.edges.empty
    assert empty.edges.dtypes.equals(result.edges.dtypes)


def test_a_classifier_shows_probabilities_and_no_p_values(chain):
    result = chain(["a", "b"], is_classifier=True, scores=[[0, 0.999], [0.1, 0]], lags=None, signs=None)
    assert result.p_values is None
    assert "p_value" not in result.edges
    assert "probability > 0.99)" in str(result)
    assert result.tests["p_value"].isna().all()


def test_a_column_set_aside_is_in_the_tables_but_untested(weather):
    weather.insert(0, "flat", 1.0)
    weather["wind"] += weather["rain"]
    result = toolkit.run("gc_var", weather)
    assert not result.tested["flat"].any()
    assert result.same_step[["first", "second"]].to_numpy().tolist() == [["rain", "wind"]]


def test_changing_a_table_leaves_the_result_alone(result):
    before = str(result)
    scores, adjacency, edges = result.scores, result.adjacency, result.edges
    scores.iloc[:, :], adjacency.iloc[:, :], edges["lag"] = 0.0, False, 9
    result.notes.append("mine")
    assert str(result) == before
    assert result.scores.to_numpy().max() > 0


def test_a_result_can_travel_to_another_process(result):
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


def test_a_large_result_prints_a_screenful(chain):
    text = str(chain([f"v{i}" for i in range(200)]))
    assert "... and 159 more in .edges" in text
    assert len(text.splitlines()) < 60


def test_the_terminal_gets_no_control_characters(chain, awkward_names):
    text = str(chain(awkward_names))
    assert text.replace("\n", "").isprintable()
    assert "<b>x</b> -> $a_b$" in text
    assert r"[red] -> bell\x07\x1b[31m\n" in text


def test_notebooks_get_an_escaped_table(chain, awkward_names):
    html = chain(awkward_names)._repr_html_()
    assert "<td>&lt;b&gt;x&lt;/b&gt;</td>" in html
    assert "<b>" not in html
    assert "tex2jax_ignore" in html


def test_printing_and_tables_load_no_drawing_library(tmp_path):
    script = (
        "import sys, numpy, causaltoolkit as toolkit\n"
        "result = toolkit.run('gc_var', numpy.random.default_rng(0).normal(size=(100, 2)))\n"
        "str(result), result.save('links.csv'), result.save('links.json')\n"
        "print([name for name in ('matplotlib', 'networkx', 'jinja2') if name in sys.modules])"
    )
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout == "[]\n", run.stderr


def test_effects_are_fitted_once_and_only_when_they_are_needed(weather, monkeypatch):
    calls, describe = [], analysis.describe
    monkeypatch.setattr(analysis, "describe", lambda *arguments: calls.append(1) or describe(*arguments))
    result = toolkit.run("gc_var", weather)
    assert result.adjacency.loc["rain", "river"] and len(result.tests) == 6 and not calls
    assert "raises river" in str(result) and len(result.edges) == len(calls) == 1


@pytest.mark.parametrize("kind", [np.asarray, np.asfortranarray, partial(pd.DataFrame, copy=False)])
def test_changing_the_data_after_the_run_changes_no_answer(kind):
    values = np.random.default_rng(0).normal(5, 1, size=(500, 2))
    values[1:, 1] += 2 * abs(values[:-1, 0] - 5)
    data = kind(values)
    expected = toolkit.run("gc_gam", values.copy()).description.effects.curves[0, 1]
    result = toolkit.run("gc_gam", data)
    (data.iloc if isinstance(data, pd.DataFrame) else data)[:] = 0.0
    np.testing.assert_allclose(result.description.effects.curves[0, 1].values, expected.values)


def test_a_result_travels_between_processes_before_its_effects_are_fitted(result):
    assert str(pickle.loads(pickle.dumps(result))) == str(result)
