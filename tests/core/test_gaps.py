"""A gap in one column costs the other pairs few rows, whatever the method."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causaltoolkit as toolkit
from causaltoolkit.discovery.gaps import SHARES, groups_with_like_gaps
from causaltoolkit.testing import linked_frame
from causaltoolkit.text import Note


def test_a_few_gaps_need_one_call(method):
    calls, frame = method(), linked_frame(500, bystanders=2)
    frame.iloc[[10, 200], 2] = np.nan
    toolkit.run("probe", frame)
    assert [series.n_variables for series, *_ in calls] == [4]


def test_a_patchy_column_leaves_the_other_pairs_as_they_are_without_it():
    frame = linked_frame(500, bystanders=2)
    frame.loc[40:, "z1"] = np.nan
    result = toolkit.run("gc_var", frame, stationarize=False)
    without = toolkit.run("gc_var", frame.drop(columns="z1"), stationarize=False)
    pd.testing.assert_frame_equal(result.scores.iloc[:3, :3], without.scores)
    assert result.tested.sum().sum() == 12
    assert any("Gaps in 'z1'" in note for note in result.notes)


def test_a_patchy_common_cause_is_still_allowed_for():
    rng = np.random.default_rng(0)
    z = rng.normal(size=1002)
    frame = pd.DataFrame({"z": z[2:], "x": z[1:-1], "y": z[:-2]}) + rng.normal(size=(1000, 3)) * [0, 0.5, 0.5]
    frame.loc[400:, "z"] = np.nan
    assert set(toolkit.run("gc_var", frame, alpha=0.01).graph.edges) == {("z", "x"), ("z", "y")}


def test_scattered_gaps_in_many_columns_do_not_hide_a_link():
    frame = linked_frame(300, bystanders=18)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.1)
    assert list(toolkit.run("gc_var", frame, alpha=0.01).graph.edges) == [("x", "y")]


def test_columns_that_never_overlap_are_not_tested_against_each_other(method):
    method()
    frame = linked_frame(300, bystanders=2)
    frame.loc[:150, "z0"] = frame.loc[150:, "z1"] = np.nan
    result = toolkit.run("probe", frame)
    assert result.tested.sum().sum() == 10 and not result.tested.loc["z0", "z1"]
    assert any("'z0' -> 'z1'" in note for note in result.notes)
    with pytest.raises(toolkit.DataError, match="'z0' -> 'z1'"):
        toolkit.run("probe", frame, causes="z0", effects="z1")


def test_a_method_that_manages_gaps_is_called_once(method):
    calls, frame = method(manages_gaps=True), linked_frame(500, bystanders=1)
    frame.loc[100:, "z0"] = np.nan
    toolkit.run("probe", frame)
    assert len(calls) == 1


def test_the_groups_notes_are_not_repeated(method):
    def answer(series, _, pairs):
        return toolkit.Evidence(links=pairs, notes=["Same.", Note(f"Saw {series.n_variables}.", "size")])

    method(answer=answer)
    frame = linked_frame(500, bystanders=2)
    frame.loc[60:, "z0"] = np.nan
    assert toolkit.run("probe", frame).description.links.notes[1:] == ("Same.", "For some pairs: Saw 3.")


def test_a_group_that_the_method_refuses_does_not_take_the_rest(method):
    def answer(series, options, pairs):
        if len(series.windows(1)) < 100:
            raise toolkit.DataError("Too few windows.")
        return toolkit.Evidence(links=pairs)

    method(answer=answer)
    frame = linked_frame(500, bystanders=1)
    frame.loc[30:, "z0"] = np.nan
    assert set(toolkit.run("probe", frame).graph.edges) == {("x", "y"), ("y", "x")}


@given(st.integers(0, 1000), st.integers(3, 7), st.integers(1, 3))
def test_each_pair_is_answered_once_and_keeps_its_share_of_windows(seed, n, lag):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(200, n))
    for column in values.T:
        column[: rng.choice([0, 0, 50, 120])] = np.nan
        column[rng.random(200) < rng.choice([0, 0.02, 0.1])] = np.nan
    series, pairs = toolkit.TimeSeries.from_array(values), ~np.eye(n, dtype=bool)
    answered = np.zeros((n, n), dtype=int)
    for group in groups_with_like_gaps(series, pairs, toolkit.Options(lag=lag, conditional=False)):
        for pair in group.columns[np.argwhere(group.pairs)]:
            answered[tuple(pair)] += 1
            assert len(series.windows(lag, group.columns)) >= SHARES[0] * len(series.windows(lag, pair))
    assert np.array_equal(answered, pairs)


def test_data_that_cleaning_would_leave_too_short_are_tested_as_they_came():
    walks = np.random.default_rng(0).normal(size=(20, 2)).cumsum(axis=0).cumsum(axis=0)
    result = toolkit.run("mmd_test", walks)
    assert (
        result.provenance.prepared.original is None and "as they came" in result.provenance.prepared.notes[0]
    )
