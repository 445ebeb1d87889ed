"""The option `missing`: the user's codes replace every guess."""

import numpy as np
import pandas as pd
import pytest

import causaltoolkit as toolkit
from causaltoolkit.cli import main
from causaltoolkit.data.reading.load import load, read
from causaltoolkit.testing import linked_frame


@pytest.fixture
def coded():
    """-77 in five cells, 0 in two and -999 in one."""
    frame = linked_frame().set_axis(["a", "b"], axis=1).reset_index(drop=True)
    frame.loc[[3, 50, 51], "a"] = frame.loc[[7, 90], "b"] = -77
    frame.loc[[20, 21], "a"], frame.loc[30, "b"] = 0, -999
    return frame


FORMS = {
    "frame": lambda frame, write: frame,
    "array": lambda frame, write: frame.to_numpy(),
    "runs": lambda frame, write: [frame[:60], frame[60:]],
    "series": lambda frame, write: toolkit.TimeSeries.from_array(frame.to_numpy()),
    "file": lambda frame, write: write(frame.to_csv(index=False)),
    "decimal commas": lambda frame, write: write(frame.to_csv(index=False, sep=";", decimal=",")),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("codes", "count"), [(-77, 5), ([-77, 0], 7), (np.array(0), 2), ([], 0)])
def test_the_codes_given_are_missing_and_no_others(coded, write, form, codes, count):
    before = coded.copy()
    series = load(FORMS[form](coded, write), toolkit.DataOptions(missing=codes))
    assert np.isnan(series.values).sum() == count and (series.values == -999).sum() == 1
    assert series.has_stated_gaps and coded.equals(before)


def test_a_guess_says_how_to_keep_the_code(coded):
    series = load(coded.replace(-77, -999), toolkit.DataOptions())
    assert not series.has_stated_gaps
    assert series.notes == (
        "Treated -999 as missing in 6 cells of 'a' and 'b': it lies far from all else. "
        "missing=[] (--missing none) keeps it.",
    )


def test_the_notes_count_each_code(coded):
    assert read(coded, missing=[-77, 88]).attrs["notes"] == [
        "Treated -77 as missing in 5 cells of 'a' and 'b'.",
        "No value is 88, the code given for missing.",
    ]
    assert read(coded, missing=[]).attrs["notes"] == []


@pytest.mark.parametrize("codes", [None, [], [np.nan], [1e300]])
def test_infinities_are_always_missing(codes):
    assert read({"a": [1.5, np.inf, 2.5, -np.inf, 2]}, missing=codes)["a"].isna().sum() == 2


def test_a_code_is_found_in_single_precision():
    assert read(np.float32([[1], [-99.9], [2.5]]), missing=-99.9)["x0"].isna().sum() == 1


def test_time_runs_and_categories_keep_their_zeros():
    frame = pd.DataFrame({"run": np.repeat([0, 1], 20), "time": np.tile(np.arange(20), 2)})
    frame["valve"], frame["flow"] = ["open", "closed"] * 20, np.tile([0, 4.5, 1.2, 7, 2.4], 8)
    found = read(frame, missing=0)
    assert len(found) == 40 and found.isna().sum().to_dict() == {"valve": 0, "flow": 8}


def test_codes_go_before_resampling():
    frame = pd.DataFrame({"a": [1.0, 0, 3, 5, 0, 2]}, pd.date_range("2020-01-01", periods=6, freq="12h"))
    assert read(frame, missing=0, resample="day")["a"].tolist() == [1, 4, 2]


@pytest.mark.parametrize("codes", [True, "NA", "", [-77, None], [[-77]], {"a": -77}, {0: 1}, ["none", 0], 1j])
def test_other_values_are_refused(coded, codes):
    with pytest.raises(toolkit.OptionError, match="missing takes the numbers that mean missing"):
        toolkit.run("gc_var", coded, missing=codes)


@pytest.mark.parametrize("codes", [[], [-77.0, 0.0]])
def test_every_analysis_takes_and_records_it(coded, codes, tmp_path):
    result = toolkit.run("gc_var", coded, missing=codes)
    others = (
        toolkit.compare(coded, ["gc_var"], missing=codes),
        toolkit.rolling("gc_var", coded, 100, missing=codes),
    )
    result.save(tmp_path / "result.json")
    for answer in (result, *others, toolkit.load_result(tmp_path / "result.json")):
        assert answer.provenance.settings["missing"] == codes
    assert result.provenance.prepared.has_stated_gaps
    result.save(tmp_path / "result.html")
    assert f"<td>missing</td><td>{codes}</td>" in (tmp_path / "result.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("words", "codes"),
    [
        ("-77 0", [-77, 0]),
        ("-77,-99.9", [-77, -99.9]),
        ("-1e30 --missing -.5", [-1e30, -0.5]),
        ("none", []),
    ],
)
def test_the_command_takes_negative_codes_and_none(coded, write, tmp_path, words, codes):
    path, out = write(coded.to_csv(index=False)), tmp_path / "result.json"
    assert main(["run", "-m", "gc_var", "-o", str(out), "--missing", *words.split(), str(path)]) == 0
    assert toolkit.load_result(out).settings["missing"] == codes
