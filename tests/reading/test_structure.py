import numpy as np
import pandas as pd
import pytest

from causaltoolkit.data.reading.load import load, read
from causaltoolkit.errors import DataError
from causaltoolkit.options import DataOptions

VALUES = np.random.default_rng(0).normal(size=(3, 20, 2))


def series(data, **options):
    return load(data, DataOptions(**options))


def panel(label="subject", time="year"):
    frames = [pd.DataFrame({label: name, time: range(2000, 2020)}) for name in "abc"]
    return pd.concat(frames, ignore_index=True).assign(x=VALUES[..., 0].ravel(), y=VALUES[..., 1].ravel())


def assert_three_runs(found):
    np.testing.assert_array_equal(found.values, VALUES.reshape(-1, 2))
    np.testing.assert_array_equal(found.runs, np.repeat(range(3), 20))
    np.testing.assert_array_equal(found.steps, np.tile(range(20), 3))


X, Y = VALUES[0].T
ONE_RUN = {
    "array": VALUES[0],
    "nested list": VALUES[0].tolist(),
    "list of rows": list(VALUES[0]),
    "list of variables": [X, Y],
    "list of Series": [pd.Series(X, name="x"), pd.Series(Y, name="y")],
    "dict": {"x": X, "y": list(Y)},
    "records": [{"x": x, "y": y} for x, y in VALUES[0]],
    "structured array": np.rec.fromarrays([X, Y]),
    "objects": VALUES[0].astype(object),
    "nullable": pd.DataFrame(VALUES[0]).astype("Float64"),
    "labelled rows": pd.DataFrame(VALUES[0], index=list("abcdefghijklmnopqrst")),
    "shuffled index": pd.DataFrame(VALUES[0], index=np.random.default_rng(0).permutation(20)),
    "list of one": [pd.DataFrame(VALUES[0])],
}


@pytest.mark.parametrize("kind", ONE_RUN)
def test_kinds_of_input(kind):
    found = series(ONE_RUN[kind])
    np.testing.assert_array_equal(found.values, VALUES[0])
    np.testing.assert_array_equal(found.steps, range(20))


def test_infinities_and_masked_values_are_missing_and_the_input_is_untouched():
    values = VALUES[0].copy()
    values[3, 0] = np.inf
    found = series(np.ma.masked_equal(values, values[5, 1]))
    assert np.argwhere(np.isnan(found.values)).tolist() == [[3, 0], [5, 1]]
    assert np.isnan(series(values).values[3, 0]) and values[3, 0] == np.inf


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (None, "type NoneType"),
        ([], "empty"),
        (pd.DataFrame({"a": []}), "empty"),
        ({"a": [1, 2], "b": [1]}, "equal length"),
        ([[1, 2], [1]], "equal length"),
        (np.ones((2, 2, 2, 2)), "4 dimensions"),
        (VALUES[0] * 1j, "complex"),
        ({"a": list("xyz")}, "no column of numbers"),
        (pd.DataFrame(VALUES[0], columns=["a", "a"]), "Two columns are named 'a'"),
        (VALUES[0].T, "transposed"),
    ],
)
def test_input_that_is_no_table(data, message):
    with pytest.raises(DataError, match=message):
        series(data)


def test_columns_are_chosen_in_the_order_given(clean):
    data = clean.assign(**{"flow, peak": X[0], "site": "Bern"})
    assert series(data, columns=["débit", "date", "rain"]).names == ("Débit", "rain")
    assert series(data, columns=["flow", "peak", "rain"]).names == ("flow, peak", "rain")
    assert series(data, columns="rain,Débit").names == ("rain", "Débit")
    assert series(series(data), columns=["Débit"]).names == ("Débit",)
    assert series(VALUES[0], columns=[1]).names == ("x1",)
    with pytest.raises(DataError, match="Did you mean 'rain'"):
        series(data, columns=["rian"])
    with pytest.raises(DataError, match="'site' holds text"):
        series(data, columns=["site", "rain"])


NESTED = panel().assign(subject=np.repeat([1, 1, 2], 20), trial=np.repeat([1, 2, 1], 20))
RUNS = {
    "3-D array": (VALUES, {}),
    "arrays": (list(VALUES), {}),
    "frames": ([pd.DataFrame(run) for run in VALUES], {}),
    "dict of frames": (dict(list(panel().groupby("subject"))), {}),
    "concatenated frames": (pd.concat(pd.DataFrame(run) for run in VALUES), {}),
    "group": (panel("who"), {"group": "who"}),
    "group, interleaved": (panel("who").sort_values(["year", "who"]), {"group": "who"}),
    "group, newest first": (
        panel("who").sort_values(["who", "year"], ascending=[True, False]),
        {"group": "who"},
    ),
    "group without time": (panel("who").drop(columns="year"), {"group": "who"}),
    "group in merged cells": (
        panel().assign(subject=lambda f: f.subject.where(f.year == 2000)),
        {"group": "subject"},
    ),
    "a run's name": (panel(), {}),
    "a run's name without time": (panel().drop(columns="year"), {}),
    "numbered trials": (panel("trial", "t").assign(trial=np.repeat([1, 2, 3], 20)), {}),
    "a stray space": (panel().assign(subject=lambda f: f.subject.mask(f.index == 5, "a ")), {}),
    "two labels": (NESTED, {}),
    "two labels without time": (NESTED.drop(columns="year"), {}),
    "two labels, named": (NESTED.rename(columns={"trial": "k"}), {"group": "subject,k"}),
    "MultiIndex": (panel("who").set_index(["who", "year"]), {}),
    "time starts again": (panel(time="t").drop(columns="subject"), {}),
    "time starts again, each row a step": (panel(time="t").drop(columns="subject"), {"time": "none"}),
}


@pytest.mark.parametrize("kind", RUNS)
def test_runs(kind):
    data, options = RUNS[kind]
    assert_three_runs(series(data, **options))
    assert_three_runs(series(read(data, **options)))


def test_runs_may_differ_in_length_gaps_and_column_order():
    first, second = (pd.DataFrame(run, columns=["x", "y"]) for run in VALUES[:2])
    found = series([first[:5], second[["y", "x"]][:9].drop(2)])
    assert found.steps.tolist() == [0, 1, 2, 3, 4, 0, 1, 3, 4, 5, 6, 7, 8]
    np.testing.assert_array_equal(found.values[5], VALUES[1, 0])


def test_a_panel_under_another_name_asks_for_the_group():
    with pytest.raises(DataError, match="--group who"):
        series(panel("who"))


def test_long_layout(clean):
    long = clean.reset_index().melt("date").assign(unit="m")
    with pytest.raises(DataError, match="long layout.*'variable'.*'value'.*--layout long"):
        series(long)
    np.testing.assert_array_equal(read(long, layout="long", columns=list(clean)), clean)
    long = panel().melt(["subject", "year"])
    with pytest.raises(DataError, match="long layout"):
        series(long, group="subject")
    assert_three_runs(series(long, layout="long", group="subject"))
    assert series(panel(), layout="long").names[:2] == ("a x", "b x")


def test_transposed_layout(clean, write):
    for wide in (clean.T, clean.set_axis(range(1960, 2020)).T):
        path = write(wide.to_csv())
        with pytest.raises(DataError, match="time runs across the columns.*--layout transposed"):
            series(path)
        found = read(path, layout="transposed")
        assert list(found) == list(clean) and isinstance(found.index, pd.DatetimeIndex)
        np.testing.assert_allclose(found, clean)
    np.testing.assert_array_equal(read(VALUES[0].T, layout="transposed"), VALUES[0])


def test_files_are_joined_on_their_stamps(clean, write):
    paths = [write(clean[:50].to_csv(), "bern.csv"), write((-clean)[:9:-1].to_csv(sep=";"), "basel.csv")]
    found = read(paths, columns=["rain"])
    assert list(found) == ["bern.rain", "basel.rain"]
    np.testing.assert_allclose(found, np.c_[clean.rain, -clean.rain][10:50])
    assert list(read(paths, columns=["bern.rain", "basel.Débit"])) == ["bern.rain", "basel.Débit"]
    assert series(paths).sources == tuple(paths)
    assert series(paths, combine="runs").n_runs == 2


def test_files_of_one_name_take_their_folders_names(clean, write):
    paths = [write(clean[["rain"]].to_csv(), f"{folder}/data.csv") for folder in ("bern", "basel")]
    assert list(read(paths)) == ["bern.rain", "basel.rain"]


def test_files_that_cannot_be_joined_point_to_runs(clean, write):
    with pytest.raises(DataError, match="no time stamp in common.*--combine runs"):
        series([write(clean[:30].to_csv(), "a.csv"), write(clean[30:].to_csv(), "b.csv")])
    with pytest.raises(DataError, match="no time stamps to join on.*--combine runs"):
        series([write(clean.to_csv(index=False), name) for name in ("a.csv", "b.csv")])


def test_frames_with_different_columns_are_joined_and_a_gap_stays_in_its_column(clean):
    found = read([clean[["rain"]].drop(clean.index[7]), clean[["Débit"]]])
    assert len(found) == 60 and found.isna().sum().tolist() == [1, 0]
    assert series([clean, clean], combine="join").names[1:3] == ("input1.Débit", "input2.rain")


def test_panels_are_joined_within_their_runs():
    assert_three_runs(series([panel().drop(columns="y"), panel().drop(columns="x")[::-1]]))


def test_differing_frequencies_need_resampling(clean):
    monthly = pd.Series([5.0, 7.0, 2.0], pd.date_range("2023-01-31", periods=3, freq="ME"), name="price")
    with pytest.raises(DataError, match="every day.*every month.*--resample month"):
        series([clean, monthly])
    found = read([clean, monthly], resample="month")
    np.testing.assert_allclose(found, np.c_[clean.resample("MS").mean(), monthly])


def test_month_starts_meet_month_ends():
    starts, ends = (pd.date_range("2020-01-01", periods=20, freq=rule) for rule in ("MS", "ME"))
    np.testing.assert_array_equal(
        read([pd.Series(X, starts, name="x"), pd.Series(Y, ends, name="y")]), VALUES[0]
    )


def test_trading_days_joined_with_calendar_days_stay_consecutive(clean):
    found = series([clean[["rain"]], clean.loc[clean.index.day_of_week < 5, ["Débit"]]])
    assert not np.isnan(found.values).any() and (np.diff(found.steps) == 1).all()


def test_time_zones_are_joined_on_the_instant():
    hours = pd.date_range("2024-01-01", periods=20, freq="h", tz="UTC")
    x, y = pd.Series(X, hours, name="x"), pd.Series(Y, hours.tz_convert("Asia/Tokyo"), name="y")
    np.testing.assert_array_equal(read([x, y]), VALUES[0])
    with pytest.raises(DataError, match="time zone"):
        read([x, y.tz_localize(None)])
