import csv
import json
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import causaltoolkit as toolkit
from causaltoolkit.report.formats import SUFFIXES
from causaltoolkit.report.result_file import load_result
from causaltoolkit.text import plain, spreadsheet_text

FORMAT_1 = Path(__file__).with_name("format_1.json")
STORED = sorted(FORMAT_1.parent.glob("format_*.json"))
any_names = st.lists(
    st.text(st.characters(codec="utf-8"), min_size=1, max_size=8), min_size=2, max_size=4, unique=True
)


def assert_same(loaded, result):
    for name in (
        "edges",
        "scores",
        "adjacency",
        "tested",
        "p_values",
        "stability",
        "same_step",
        "tests",
        "treatment",
    ):
        if getattr(result, name) is None:
            assert getattr(loaded, name) is None
        else:
            pd.testing.assert_frame_equal(getattr(loaded, name), getattr(result, name), check_exact=True)
    for name in ("method", "names", "notes", "settings", "versions"):
        assert getattr(loaded, name) == getattr(result, name)
    assert str(loaded) == str(result)
    for options in ({}, {"direct": True, "cumulative": True}):
        assert loaded.response(0, 1, **options).equals(result.response(0, 1, **options))


def test_json_loads_back_whole_and_saves_the_same_bytes(weather, tmp_path):
    result = toolkit.run("gc_var", weather.assign(flat=1.0), bootstrap=3, forbidden=[("wind", "rain")])
    loaded = load_result(result.save(tmp_path / "first.json"))
    assert_same(loaded, result)
    assert loaded.save(tmp_path / "second.json").read_bytes() == (tmp_path / "first.json").read_bytes()


def test_a_classifier_loads_back(chain, tmp_path):
    forms = [["", "variance"], ["linear", ""]]
    result = chain(["a", "b"], is_classifier=True, scores=[[0, 0.9], [0.2, 0]], lags=None, forms=forms)
    assert_same(load_result(result.save(tmp_path / "result.json")), result)


@settings(max_examples=12)
@given(any_names)
def test_any_names_survive_json_and_graphml(chain, tmp_path_factory, names):
    folder, result = tmp_path_factory.mktemp("names"), chain(names, rows=30)
    assert load_result(result.save(folder / "result.json")).names == tuple(names)
    assert list(nx.read_graphml(result.save(folder / "result.graphml"))) == [plain(name) for name in names]


def test_format_1_still_opens():
    result = load_result(FORMAT_1)
    assert result.direction("rain", "river") == "->"
    assert result.edges.loc[0, ["lag", "sign", "stability"]].tolist() == [2, 1, 1.0]
    assert result.p_values.loc["rain", "river"] == json.loads(FORMAT_1.read_text())["edges"][0]["p_value"]
    assert result.same_step.loc[0, ["first", "second"]].tolist() == ["rain", "wind"]
    assert result.settings["bootstrap"] == 5
    assert "hidden common driver" in result.notes[-1]


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.name)
def test_an_old_file_keeps_its_answers_and_can_be_exported(path, tmp_path):
    stored, result = json.loads(path.read_text()), load_result(path)
    for suffix in (".html", ".csv", ".tex", ".graphml"):
        result.save(tmp_path / f"old{suffix}")
    for opened in (result, load_result(result.save(tmp_path / "new.json"))):
        edges = opened.edges.assign(delay=lambda table: table["delay"].dt.total_seconds()).astype(object)
        assert (
            edges.where(edges.notna(), None)[list(stored["edges"][0])].to_dict("records") == stored["edges"]
        )
        assert opened.scores.to_numpy().tolist() == stored["matrices"]["scores"]
        assert opened.notes == [note for notes in stored["notes"].values() for note in notes]
        assert (opened.settings, opened.versions) == (stored["settings"], stored["versions"])
    if stored["format_version"] == 1:
        with pytest.raises(toolkit.DataError, match="format 1"):
            result.response(0, 1)
    else:
        saved = json.loads((tmp_path / "new.json").read_text())
        for part in ("equations", "links"):
            assert stored["effects"][part].items() <= saved["effects"][part].items()
        for part in ("is_path", "curves"):
            assert saved["effects"][part] == stored["effects"][part]
        assert (saved["matrices"], saved["same_step"]) == (stored["matrices"], stored["same_step"])


def test_format_2_still_opens():
    result = load_result(FORMAT_1.with_name("format_2.json"))
    link = result.edges.set_index("effect").loc["river"]
    assert result.response("rain", "river", direct=True).loc[2, "high"] == pytest.approx(link["high"])
    assert link["delay"] == pd.Timedelta(days=2) and len(result.treatment) == 4
    assert len(result.plot("response").axes) == 2


@pytest.mark.parametrize("key", ["cov", "params", "variables", "peak_lag", "is_path", "df_resid"])
def test_damaged_effects_get_a_plain_error(result, tmp_path, key):
    path = result.save(tmp_path / "result.json")
    path.write_text(path.read_text().replace(f'"{key}":[', f'"{key}":[1,'))
    with pytest.raises(toolkit.DataError, match="saved result"):
        load_result(path)


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    (path := tmp_path / "new.json").write_text('{"format": "causaltoolkit result", "format_version": 99}')
    with pytest.raises(toolkit.DataError, match="format 99. Upgrade"):
        load_result(path)


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: "",
        lambda text: "[1, 2]",
        lambda text: text[: len(text) // 2],
        lambda text: text.replace("causaltoolkit result", "other"),
        lambda text: text.replace('"scores":[[', '"scores":[[1,'),
        lambda text: text.replace('"names": [', '"names": ["extra",'),
    ],
)
def test_a_damaged_file_gets_a_plain_error(tmp_path, damage):
    (path := tmp_path / "result.json").write_text(damage(FORMAT_1.read_text()))
    with pytest.raises(toolkit.DataError, match="saved result"):
        load_result(path)


def test_saved_files_hold_no_folder_and_json_no_measurement(weather, tmp_path):
    (folder := tmp_path / "private").mkdir()
    weather.to_csv(folder / "data.csv")
    result = toolkit.run("gc_var", folder / "data.csv")
    text = result.save(tmp_path / "result.json").read_text()
    assert '"data.csv"' in text
    assert "private" not in text + result.save(tmp_path / "result.html").read_text()
    assert str(weather["rain"].iloc[0])[:8] not in text


def test_csv_is_the_edges(result, tmp_path):
    saved = pd.read_csv(result.save(tmp_path / "links.CSV"))
    saved["delay"] = pd.to_timedelta(saved["delay"])
    pd.testing.assert_frame_equal(saved, result.edges, check_dtype=False)


def test_csv_holds_no_formula_and_excel_sees_utf8(chain, awkward_names, tmp_path):
    path = chain([*awkward_names, "-2+3", " @SUM(A1)", "\t+1"]).save(tmp_path / "links.csv")
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    rows = list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
    effects = {row["effect"] for row in rows}
    assert {"'=1+1", "'-2+3", "' @SUM(A1)", r"\t+1", "$a_b$", "降水量", '"a",&amp;{{7*7}}'} <= effects
    assert {row["sign"] for row in rows} == {"-1"}


@given(st.text())
def test_no_text_starts_a_formula(text):
    assert not spreadsheet_text(text).lstrip(" ").startswith(tuple("=+-@\t\r"))


def test_graphml_keeps_every_node_and_attribute(result, tmp_path):
    saved = nx.read_graphml(result.save(tmp_path / "links.graphml"))
    expected = result.graph
    expected.edges["rain", "river"]["delay"] = 2 * 86_400
    assert nx.to_dict_of_dicts(saved) == nx.to_dict_of_dicts(expected)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_no_format_is_written_over_an_input(result, tmp_path, suffix):
    (source := tmp_path / f"data{suffix}").write_text("precious")
    result.provenance = replace(result.provenance, inputs=(source,))
    with pytest.raises(toolkit.DataError, match="input"):
        result.save(source)
    assert source.read_text() == "precious"


def test_a_failed_save_keeps_the_old_file(result, tmp_path):
    (path := tmp_path / "result.json").write_text("old")
    result.provenance = replace(result.provenance, step_seconds=np.nan)
    with pytest.raises(ValueError, match="JSON"):
        result.save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_an_unknown_suffix_lists_the_known_ones(result, tmp_path):
    with pytest.raises(toolkit.OptionError, match=r"\.csv, \.json"):
        result.save(tmp_path / "links.xlsx")


def test_format_3_keeps_its_responses():
    result = load_result(FORMAT_1.with_name("format_3.json"))
    link = result.edges.iloc[0]
    assert result.response("rain", "river").loc[2].tolist() == pytest.approx(
        [0.679781, 0.581135, 0.778427], abs=1e-6
    )
    assert not result.response("wind", "river").to_numpy().any() and "total" not in link
    assert "A rise of 1 in rain for one step raises river by 0." in str(result)


def test_a_csv_gives_the_delay_in_words(weather, tmp_path):
    quarters = weather.set_axis(pd.date_range("1900", periods=len(weather), freq="QS"))
    assert pd.read_csv(toolkit.run("gc_var", quarters).save(tmp_path / "r.csv"))["delay"][0] == "2 quarters"
