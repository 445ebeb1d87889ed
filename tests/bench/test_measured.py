"""The `measured` suite on a small folder of the test's own, with figures that can be counted."""

import json

import numpy as np
import pandas as pd
import pytest

import causaltoolkit as toolkit
from causaltoolkit import bench
from causaltoolkit.bench import downloads
from causaltoolkit.bench.suite import load_suite


class Alphabetical:
    """Links each column to those later in the alphabet, and refuses data with a column ``z``."""

    @toolkit.hookimpl
    def describe(self):
        return toolkit.MethodInfo("alphabetical", "For tests")

    @toolkit.hookimpl
    def find_evidence(self, series):
        if "z" in series.names:
            raise toolkit.DataError("No z.")
        names = np.array(series.names)
        return toolkit.Evidence(links=names[:, None] < names)


ENTRIES = [
    {"name": "right", "family": "twins", "links": [["a", "b"]], "absent": [["b", "a"]]},
    {"name": "wrong", "family": "twins", "links": [["b", "a"]], "absent": [["a", "b"], ["c", "a"]]},
    {"name": "no_absent", "family": "alone", "links": [["a", "c"]], "absent": []},
    {"name": "refused", "links": [["a", "z"]], "absent": [["z", "a"]]},
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    folder = tmp_path / "measured"
    (folder / "recordings").mkdir(parents=True)
    (folder / "recordings.json").write_text(json.dumps(ENTRIES))
    for seed, entry in enumerate(ENTRIES):
        columns = ["a", "b", "z" if entry["name"] == "refused" else "c"]
        frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(120, 3)), columns=columns)
        frame.assign(time=pd.date_range("2020-01-01", periods=120)).to_csv(
            folder / "recordings" / f"{entry['name']}.csv", index=False
        )
    monkeypatch.setenv("CAUSALTOOLKIT_DATA", str(folder))
    return folder


def figures(results, table):
    return results.to_frame().query("method == 'alphabetical' and table == @table").set_index("column")


def test_families_count_once_and_a_refusal_finds_nothing(folder):
    values = figures(bench.run("measured", Alphabetical, only="first 300"), "first_300")["value"]
    missed, false = (0.5 + 0 + 1) / 3, (0.25 + 0) / 2
    assert values.to_dict() == pytest.approx(
        {"errors": missed + false, "missed": missed, "false": false, "direction": 0.5}
    )


def test_unrelated_pairs_can_be_cut_short_and_need_tables_long_enough(folder):
    table = figures(bench.run("measured", Alphabetical, only="T=100", samples=4), "unrelated")
    assert table.loc["T=100", ["value", "samples"]].tolist() == [1, 4]
    with pytest.raises(toolkit.DataError, match="too few tables of 500 rows"):
        bench.run("measured", Alphabetical, only="T=500")


@pytest.mark.parametrize("named", ["measured", "public", "."])
def test_both_folders_are_found_from_either_or_from_their_parent(folder, monkeypatch, named):
    public = folder.with_name("public")
    (public / "yeast").mkdir(parents=True)
    (public / "yeast" / "yeastCC.rda").touch()
    monkeypatch.setenv("CAUSALTOOLKIT_DATA", str(folder.parent / named))
    assert downloads.find_folder("measured", ["recordings.json"]).resolve() == folder.resolve()
    assert downloads.data_folder().resolve() == public.resolve()
    assert load_suite("measured").tables[0].title.startswith("4 recordings")


def test_a_missing_folder_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("CAUSALTOOLKIT_DATA", str(tmp_path / "nothing"))
    with pytest.raises(toolkit.DataError, match="CAUSALTOOLKIT_DATA"):
        bench.run("measured")


def test_in_a_network_an_indirect_pair_is_false_and_among_followers_any_arrow_is(folder):
    network = {"kind": "network", "links": [["a", "b"], ["b", "c"]], "indirect": [["a", "c"]], "absent": []}
    entries = [{"name": "right", **network}, {"name": "wrong", "kind": "hidden_driver", "links": []}]
    (folder / "recordings.json").write_text(json.dumps(entries))
    results = bench.run("measured_networks", Alphabetical)
    assert len(bench.run("measured_networks", "gc_var", n_jobs=2).to_frame())
    assert figures(results, "overall")["value"]["link F1"] == pytest.approx(2 * 2 / (2 + 3))
    assert figures(results, "shared_driver")["value"]["mean"] == 1


def test_a_folder_of_other_recordings_is_not_taken_for_the_networks(folder):
    with pytest.raises(toolkit.DataError, match="no entry of the kind 'network'"):
        load_suite("measured_networks")
