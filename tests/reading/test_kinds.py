"""Kinds of file that were once read backwards, shifted or not at all. Each must read like the clean table."""

import io
import json
import re
import zipfile

import numpy as np
import pandas as pd
import pytest

import causaltoolkit as toolkit
from causaltoolkit.data.reading.load import load, read
from causaltoolkit.errors import DataError
from causaltoolkit.options import DataOptions

N = 96
ROWS = np.arange(N)
VALUES = np.random.default_rng(0).normal(size=(N, 2)).round(3)
DAYS = pd.date_range("2023-12-10", periods=N)
HOURS = pd.date_range("2024-03-29 07:00", periods=N, freq="h")
MONTHS = pd.date_range("1994-01-01", periods=N, freq="MS")
WEEKS = pd.date_range("2017-01-02", periods=N, freq="W-MON")


def table(**columns):
    return pd.DataFrame({**columns, "x": VALUES[:, 0], "y": VALUES[:, 1]})


def advised(data, then=load):
    """With no option or, after a message, with the first one that it names."""
    try:
        return then(data, DataOptions())
    except DataError as error:
        name, value = re.search(r'(\w+)="(.+?)" \(--', str(error)).groups()
        return then(data, DataOptions(**{name: value}))


def assert_clean(found):
    np.testing.assert_allclose(found.values, VALUES)
    np.testing.assert_array_equal(found.steps, ROWS)


TIMES = {
    "Unix seconds, any name": {"k": DAYS.as_unit("s").asi8},
    "Unix milliseconds, twice": {
        "openTime": DAYS.as_unit("ms").asi8,
        "closeTime": DAYS.as_unit("ms").asi8 + 9,
    },
    "Unix time with jitter": {"ts": HOURS.as_unit("s").asi8 + ROWS * 7 % 60},
    "coded days, any name": {"k": DAYS.strftime("%Y%m%d").astype(int)},
    "laps": {"Lap": ROWS + 1},
    "a count, any name": {"heat": ROWS + 11},
    "a countdown": {"days_remaining": N - ROWS},
    "fiscal quarters": {"k": [f"Q{row % 4 + 1} FY{row // 4:02}" for row in ROWS]},
    "fiscal years": {"k": [f"FY{1900 + row}" for row in ROWS]},
    "half years": {"k": [f"{1950 + row // 2}-H{row % 2 + 1}" for row in ROWS]},
    "worded weeks": {"k": WEEKS.strftime("%G Wk %V")},
    "worded counts": {"k": [f"Day {row}" for row in ROWS]},
    "month and day": {"k": DAYS.strftime("%b %d")},
    "day and month in numbers": {"Datum": DAYS.strftime("%d/%m")},
    "month and day in columns": {"month": DAYS.month, "day": DAYS.day},
    "months alone": {"month": MONTHS.month},
    "mid-month decimal years": {"k": (1994 + (ROWS + 0.5) / 12).round(3)},
    "decimal quarters": {"k": 1950 + ROWS / 4},
    "a clock past midnight": {"k": HOURS.strftime("%H:%M")},
    "a day and hhmm": {"doy": HOURS.day_of_year, "hhmm": 100 * HOURS.hour + 30},
    "a day and a clock": {"Day": HOURS.day_of_year, "at": HOURS.strftime("%H:%M")},
    "a date and hhmm": {"date": HOURS.strftime("%Y-%m-%d"), "time": 100 * HOURS.hour},
    "a date and its periods": {"date": DAYS[ROWS // 48], "period": ROWS % 48 + 1},
    "a week and its prompts": {"week": ROWS // 6, "prompt": ROWS % 6},
    "quarter hours": {"yr": [2001] * N, "jday": 40 + (ROWS + 9) // N, "hr": (ROWS + 9) % N / 4},
    "offsets": {"k": pd.date_range("2024-03-08", periods=N, freq="h", tz="America/Denver").astype(str)},
    **{pattern: {"k": DAYS.strftime(pattern)} for pattern in ("%F", "%d.%m.%y", "%b %d, %Y", "%m/%d/%Y")},
    **{pattern: {"k": MONTHS.strftime(pattern)} for pattern in ("%b-%y", "%y-%b", "%Y%m", "%YM%m")},
}


@pytest.mark.parametrize("kind", TIMES)
def test_a_time_column_is_found_whichever_way_it_runs(kind, write):
    for rows in (table(**TIMES[kind]), table(**TIMES[kind])[::-1]):
        assert_clean(load(write(rows.to_csv(index=False)), DataOptions()))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", TIMES)
def test_reversing_the_rows_never_changes_the_series(kind, seed):
    rng = np.random.default_rng(seed)
    rows = table(**TIMES[kind])[rng.integers(12) : N - rng.integers(12)]
    rows = rows.assign(x=rng.normal(size=len(rows)).cumsum())
    forward, backward = (load(r.reset_index(drop=True), DataOptions()) for r in (rows, rows[::-1]))
    np.testing.assert_array_equal(forward.values, rows[["x", "y"]])
    np.testing.assert_array_equal(backward.values, forward.values)
    np.testing.assert_array_equal(backward.steps, forward.steps)


@pytest.mark.parametrize(
    "labels",
    [
        [f"{('Spring', 'Summer', 'Autumn')[row % 3]} {1980 + row // 3}" for row in ROWS],
        [f"S{row // 12 + 1}E{row % 12 + 1}" for row in ROWS],
        DAYS.strftime("%A"),
        [*DAYS.strftime("%F")[:50], "soon", *DAYS.strftime("%F")[51:]],
        0.25 * ROWS + 3,
    ],
    ids=lambda labels: str(labels[0]),
)
def test_doubtful_time_that_runs_down_stops_and_the_advice_is_right(labels, write):
    path = write(table(k=labels)[::-1].reset_index(drop=True).to_csv())
    with pytest.raises(DataError, match="'k'"):
        read(path)
    assert_clean(advised(path))


def test_falling_measurements_and_a_turned_index_keep_their_order():
    level = 100 - np.random.default_rng(1).exponential(size=N).cumsum()
    assert read(table(level=level))["level"].tolist() == level.tolist()
    assert_clean(load(table().set_axis(ROWS[::-1]), DataOptions()))
    assert_clean(load(table(ramp=-0.5 * ROWS), DataOptions(time="oldest-first")))


def pair(x_times, y_times, x_name="date"):
    x = pd.DataFrame({x_name: x_times, "x": VALUES[:, 0]})
    return [x, pd.DataFrame({"date": y_times, "y": VALUES[:, 1]})]


@pytest.mark.parametrize(("x_day", "y_day"), [(-1, 5), (-1, 0), (6, 0), (-1, 4), (0, 4), (6, 5)])
def test_the_same_weeks_meet_whichever_days_stamp_them(x_day, y_day):
    stamps = [WEEKS + pd.Timedelta(days=day) for day in (x_day, y_day)]
    np.testing.assert_array_equal(read(pair(*stamps)), VALUES)
    x, y = pair(*stamps, "week_start" if x_day < 1 else "WeekEnding")
    np.testing.assert_array_equal(read([x[3:], y[:-9]]), VALUES[3:-9])


def test_a_sunday_that_may_start_or_end_its_week_is_asked_about():
    x, y = pair(WEEKS - pd.Timedelta(days=1), WEEKS)
    with pytest.raises(DataError, match="Sunday.*W-SAT.*W-SUN"):
        read([x[3:], y])
    np.testing.assert_array_equal(advised([x[3:], y]).values, VALUES[3:])
    daily = pd.DataFrame({"date": pd.date_range(x["date"][0], periods=7 * N), "y": VALUES[:, 1].repeat(7)})
    np.testing.assert_allclose(advised([x, daily]).values, VALUES)


@pytest.mark.parametrize("zone", ["UTC", "America/Chicago", "Asia/Kolkata"])
def test_the_same_daily_instants_meet_in_any_zone(zone, write):
    days = pd.date_range("2024-02-01", periods=N, tz="Australia/Sydney")
    x, y = pair(days, days.tz_convert(zone))
    paths = [write(y[5:].to_csv(index=False), "a.csv"), write(x.to_csv(index=False), "b.csv")]
    found = read(paths)
    np.testing.assert_array_equal(found[["x", "y"]], VALUES[5:])
    assert found.index[0] == pd.Timestamp("2024-02-06")


def test_local_days_meet_and_an_unnamed_zone_is_not_guessed():
    np.testing.assert_array_equal(read(pair(DAYS.tz_localize("Asia/Tokyo"), DAYS.tz_localize("EST"))), VALUES)
    x, y = pair(DAYS.tz_localize("Europe/Rome").tz_convert("UTC"), DAYS)
    np.testing.assert_array_equal(read([x, y]), VALUES)
    with pytest.raises(DataError, match="midnight of the next day"):
        read([x[4:], y])


def test_times_keep_the_local_clock(write):
    hours = pd.date_range("2024-03-29", periods=N, freq="h", tz="Europe/Madrid")
    for data in (table(at=hours), write(table(at=hours).to_csv(index=False))):
        assert list(load(data, DataOptions()).times.hour) == list(hours.hour)


@pytest.mark.parametrize("code", [-1, -50, -888, 999, 32767, -1e30, 9.96921e36])
def test_codes_for_missing(code):
    clean = 20 + VALUES[:, 0]
    found = read({"a": np.where(ROWS % 20 == 7, code, clean)})["a"]
    np.testing.assert_array_equal(found, np.where(ROWS % 20 == 7, np.nan, clean))


def test_spikes_and_set_points_are_no_codes():
    rare = ROWS % 20 == 7
    data = pd.DataFrame({"a": np.where(rare, 500, VALUES[:, 0]), "b": np.where(rare, -200.0, ROWS // 30)})
    data = data.assign(c=np.where(rare, -10, VALUES[:, 0]), d=np.where(rare, 0, 900 + VALUES[:, 1]))
    np.testing.assert_array_equal(read(data), data)


GRID = pd.DataFrame(VALUES[:, 0].reshape(-1, 12), index=range(1994, 2002))
FOLDED = {
    "named, with a total": GRID.set_axis(MONTHS[:12].strftime("%B"), axis=1).assign(Ann=1.5).to_csv(sep=";"),
    "numbered, newest first": GRID.set_axis(range(1, 13), axis=1)[::-1].to_csv(index_label="YR"),
    "span and footer": f"1994 2001\n{GRID.to_csv(sep=' ', header=False)}-999.0\nIndex 3 of a kind\nSee us\n",
}


@pytest.mark.parametrize("kind", FOLDED)
def test_years_by_months(kind, write):
    found = read(write(FOLDED[kind], "soi.txt"))
    assert found["soi"].tolist() == VALUES[:, 0].tolist() and list(found.index) == list(MONTHS)


BARE, DATED = table().to_csv(sep=" ", header=False, index=False), table(date=MONTHS).to_csv(index=False)
LEVELS = pd.MultiIndex.from_tuples([("a", "cpu", "max"), ("b", "cpu", "max")], names=["host", "of", "how"])


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("# sensor dump\n" + BARE, ("x0", "x1")),
        ("# Greenhouse north\n" + BARE, ("x0", "x1")),
        ("# made on the bench\n# rain flow\n" + BARE, ("rain", "flow")),
        (DATED.replace("\n", "\nfactors,1,0\ntcode,5,2\n", 1), ("x", "y")),
        (DATED.replace("\n1999-01", "\n# checked, by hand\n1999-01"), ("x", "y")),
        (DATED + "\nYearly means\nyear,mean x,mean y\n1994,1,2\n1995,4,3\n", ("x", "y")),
        (pd.DataFrame(VALUES, DAYS.rename("when"), LEVELS).to_csv(), ("a", "b")),
    ],
    ids=range(7),
)
def test_what_surrounds_a_table(text, names, write):
    found = load(write(text), DataOptions())
    assert_clean(found)
    assert found.names == names


@pytest.mark.parametrize(("start", "apart"), [(0, 2), (55, 10), (0, 30)])
def test_a_log_of_sensors_in_turn(start, apart):
    seconds = start + 59.9 * ROWS[:, None] + [0, apart] + np.random.default_rng(0).uniform(0, 0.5, (N, 2))
    stamps = DAYS[0] + pd.to_timedelta(seconds.ravel(), unit="s")
    log = pd.DataFrame({"at": stamps, "what": ["a", "b"] * N, "level": VALUES.ravel()})
    assert_clean(advised(log))
    found = advised(log.drop(20))
    assert found.n_rows == N and np.argwhere(np.isnan(found.values)).tolist() == [[10, 0]]


def test_a_diary_is_runs_of_days_and_occasions():
    found = load(table(person=ROWS // 24, tag=ROWS // 3 % 8, occasion=ROWS % 3), DataOptions())
    assert (found.names, found.run_names) == (("x", "y"), ("0", "1", "2", "3"))
    np.testing.assert_array_equal(found.steps, ROWS % 24)


def zipped(frame, path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("about.txt", "Made up")
        archive.writestr("in/data.csv", frame.to_csv(index=False))


WRITERS = {
    "a.dta": lambda f, path: f.to_stata(path, write_index=False, convert_dates={"date": "td"}),
    "a.sav": lambda f, path: pytest.importorskip("pyreadstat").write_sav(f, str(path)),
    "a.feather": lambda f, path: f.to_feather(path),
    "a.zip": zipped,
    "a.jsonl.gz": lambda f, path: f.to_json(path, orient="records", lines=True, date_format="iso"),
    "wrapped.json": lambda f, path: path.write_text(
        json.dumps({"n": 1, "rows": f.to_dict("list")}, default=str)
    ),
    **{
        f"{orient}.json": lambda f, path: f.to_json(path, orient=path.stem, date_format="iso")
        for orient in ("records", "columns", "index", "split", "table")
    },
    "a.mat": lambda f, path: pytest.importorskip("scipy.io").savemat(
        path, {"fs": 1, "rec": {"t": ROWS[::-1], "x": f.x.to_numpy(), "y": f.y.to_numpy()}}
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_formats(name, tmp_path):
    WRITERS[name](table(date=DAYS)[::-1].reset_index(drop=True), tmp_path / name)
    assert_clean(load(tmp_path / name, DataOptions()))
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:150])
    with pytest.raises(DataError, match=name):
        read(tmp_path / name)


def test_standard_input_and_an_unsupported_format(monkeypatch, write):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(DATED.encode())))
    assert_clean(load(["-"], DataOptions()))
    with pytest.raises(DataError, match="Cannot read a .sas7bdat file"):
        read(write(b"\0\xff", "a.sas7bdat"))


def test_a_hidden_sheet_is_read_only_by_name(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        table()[:30].to_excel(book, sheet_name="shown", index=False)
        table().to_excel(book, sheet_name="old", index=False)
        book.sheets["old"].sheet_state = "hidden"
    assert (len(read(tmp_path / "a.xlsx")), len(read(tmp_path / "a.xlsx", sheet="old"))) == (30, N)


@pytest.mark.parametrize(
    ("step", "rule"), [("2min", "2min"), ("1H", "h"), ("30 s", "30s"), ("500ms", "500ms"), ("1D", "D")]
)
def test_steps_as_pandas_writes_them(step, rule):
    data = table(date=DAYS[0] + ROWS * pd.Timedelta(f"1{rule}" if rule.isalpha() else rule) / 4)
    np.testing.assert_allclose(read(data, resample=step), data.resample(rule, on="date").mean())


MODES = np.random.default_rng(2).choice(["none", "rain", "snow"], N)


def test_categories_become_indicators_and_outlast_read(write):
    valve = np.where(VALUES[:, 0] > 0, "Open ", "closed")
    path = write(table(date=DAYS, sky=np.where(ROWS == 5, "", MODES), valve=valve).to_csv(index=False))
    for found in (load(path, DataOptions()), load(read(path), DataOptions())):
        assert found.names == ("sky=rain", "sky=snow", "valve", "x", "y")
        assert found.blocks == {"sky": ("sky=rain", "sky=snow")}
        np.testing.assert_array_equal(found.values[:, 1], np.where(ROWS == 5, np.nan, MODES == "snow"))
        np.testing.assert_array_equal(found.values[:, 2], VALUES[:, 0] > 0)
    assert any("'valve' as 1 for 'open'" in note for note in read(path).attrs["notes"])
    assert list(read(read(path), columns=["sky", "y"])) == ["sky=rain", "sky=snow", "y"]
    assert load([table(sky=MODES), table(sky=["rain"] * N)], DataOptions()).values[N:, 0].all()


def test_ids_remarks_phases_and_weekdays_are_no_categories():
    ids = [f"u{row * 37 % 101}" for row in ROWS]
    texts = {"key": ids, "comment": MODES, "phase": np.repeat(["a", "b", "c"], 32), "k": DAYS.day_name()}
    assert list(read(table(date=DAYS, **texts))) == ["x", "y"]


def test_swapped_axes_and_named_dimensions():
    trials = np.random.default_rng(0).normal(size=(5, 3, 200))
    with pytest.raises(DataError, match="axes look swapped"):
        read(trials)
    expected = trials.swapaxes(1, 2).reshape(-1, 3)
    np.testing.assert_array_equal(advised(trials).values, expected)
    assert load(np.random.default_rng(0).normal(size=(4, 21, 100)), DataOptions()).n_variables == 100
    named = pytest.importorskip("xarray").DataArray(trials, {"ch": list("abc")}, ("epoch", "ch", "time"))
    for data in (named, named.transpose("ch", "time", "epoch"), named.to_dataset("ch")):
        found = load(data, DataOptions())
        assert (found.names, found.n_runs) == (("a", "b", "c"), 5)
        np.testing.assert_array_equal(found.values, expected)


STEPS = np.arange(240)
X, NOISE, UNRELATED = np.random.default_rng(3).normal(size=(3, len(STEPS))).round(2)
Y = (0.8 * np.roll(X, 1) + 0.6 * NOISE).round(2)
STATES = np.random.default_rng(4).choice(["cool", "off", "heat"], len(STEPS))


def every(step, start="2000-01-01"):
    return pd.date_range(start, periods=len(STEPS), freq=step)


def linked(**columns):
    """A table in which x drives y at lag 1."""
    return pd.DataFrame({**columns, "x": columns.get("x", X), "y": columns.get("y", Y)})


def as_csv(frame, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options)


def as_stata(frame):
    file = io.BytesIO()
    frame.to_stata(file, write_index=False, convert_dates={"date": "tm"})
    return file.getvalue()


def two_files(suffix, text_of):
    return {f"x{suffix}": text_of(X), f"y{suffix}": text_of(Y)}


def by_year(values):
    return pd.DataFrame(values.reshape(-1, 12), range(1960, 1980), MONTHS[:12].strftime("%b"))


def aligned(frame):
    return frame.to_string(header=False) + "\n"


LOG = {
    "time": every("min").repeat(2) + pd.to_timedelta([0, 20] * len(STEPS), unit="s"),
    "sensor": ["x", "y"] * len(STEPS),
    "value": np.c_[X, Y].ravel(),
    "rssi": np.random.default_rng(5).integers(-90, -70, 2 * len(STEPS)),
}
TRADING = pd.Timestamp("2000-01-01 09:30") + pd.to_timedelta(STEPS % 40 * 10, unit="min")
LINKED_FILES = {
    "a comment and no header": {"a.txt": "# logger output\n" + as_csv(linked(), sep=" ", header=False)},
    "a day and hhmm": {
        "a.csv": as_csv(linked(day=307 + STEPS // 40, time=100 * TRADING.hour + TRADING.minute))
    },
    "days without a year": {"a.csv": as_csv(linked(Date=every("D", "2001-01-02").strftime("%d-%b")))},
    "decimal years": two_files(".txt", lambda v: "# an index\n" + aligned(pd.Series(v, 1990 + STEPS / 12))),
    "a diary": {"a.csv": as_csv(linked(id=STEPS // 60 + 1, day=STEPS // 6 % 10 + 1, beep=STEPS % 6 + 1))},
    "a row of codes": {
        "a.csv": as_csv(linked(sasdate=every("MS").strftime("%m/%d/%Y"))).replace(
            "\n", "\nTransform:,5,2\n", 1
        )
    },
    "a log with unequal stamps": {"a.csv": as_csv(pd.DataFrame(LOG))},
    "-200 for missing": {
        "a.csv": as_csv(
            linked(time=every("h"), x=15 + X, y=50 + Y).mask(np.outer(STEPS % 9 == 4, [0, 1, 1]) > 0, -200)
        )
    },
    "months and then years": {
        "a.csv": "Made-up factors\n\n"
        + as_csv(linked(k=every("MS").strftime("%Y%m")), header=["", "x", "y"])
        + "\n Annual Factors: January-December\n,x,y\n  2000,   -2.19,   -2.54\n  2001,    0.22,    0.96\n"
    },
    "fiscal quarters, newest first": {
        "a.csv": as_csv(linked(Quarter=every("QS", "1960").to_period().strftime("FY%Y Q%q"))[::-1])
    },
    "Unix time, newest first": {"a.csv": as_csv(linked(unix=every("D").as_unit("s").asi8)[::-1])},
    "years by months": two_files(".csv", lambda v: by_year(v).to_csv(index_label="Year")),
    "years by months, no header": two_files(".dat", lambda v: aligned(by_year(v))),
    "years by months, span and footer": two_files(
        ".data", lambda v: f" 1960 1979\n{aligned(by_year(v))}  -99.99\n  Made-up index\n"
    ),
    "Stata": {"a.dta": as_stata(linked(date=every("MS")))},
    "states in words": {
        "a.csv": as_csv(linked(time=every("min"), x=STATES, y=NOISE + 2 * np.roll(STATES == "heat", 1)))
    },
    "three header rows": {
        "a.csv": "service,x,x,y\nmetric,latency,latency,latency\n"
        + "statistic,Average,p99,Average\nunix_timestamp,,,\n"
        + as_csv(linked(t=1693922400.0 + 300 * STEPS, x=X, p99=UNRELATED), header=False)
    },
    "weeks by their Sunday and their Saturday": {
        "week_starting_x.csv": as_csv(pd.DataFrame({"week": every("W-SUN", "2021-01-03"), "x": X})),
        "week_ending_y.csv": as_csv(pd.DataFrame({"week": every("W-SAT", "2021-01-09"), "y": Y})),
    },
    "year, day and half hour, with units": {
        "a.txt": "Year\tDoY\tHour\tx\ty\n-\t-\t-\tWm-2\tdegC\n"
        + as_csv(linked(a=1998, b=(STEPS + 1) // 48 + 1, c=(STEPS + 1) % 48 / 2), sep="\t", header=False)
    },
}


@pytest.mark.parametrize("kind", LINKED_FILES)
def test_awkward_files_give_their_link(kind, write):
    series = advised([write(content, name) for name, content in LINKED_FILES[kind].items()])
    edges = toolkit.run("gc_var", series).edges
    first = ("x" if series.blocks else series.names[0], series.names[-1], 1)
    assert first in zip(edges["cause"], edges["effect"], edges["lag"], strict=True)
    assert series.names[-1] not in set(edges["cause"])


def test_row_order_options_cope_with_a_missing_first_stamp():
    assert_clean(load(table(date=DAYS.where(ROWS > 0))[::-1], DataOptions(time="none")))
    assert_clean(load(table(date=DAYS.where(ROWS > 0)), DataOptions(time="oldest-first")))
