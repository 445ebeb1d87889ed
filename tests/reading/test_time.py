import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causaltoolkit.data.reading.load import load, read
from causaltoolkit.errors import DataError
from causaltoolkit.options import DataOptions

DAYS = pd.date_range("2023-12-20", periods=90)
MONTHS = pd.date_range("1995-01-01", periods=90, freq="MS")
QUARTERS = pd.date_range("1947-01-01", periods=90, freq="QS")
YEARS = pd.date_range("1930-01-01", periods=90, freq="YS")
WEEKS = pd.date_range("2020-01-06", periods=90, freq="W-MON")
HOURS = pd.date_range("2024-01-11", periods=90, freq="h")
GERMAN = [
    "Januar",
    "Februar",
    "März",
    "April",
    "Mai",
    "Juni",
    "Juli",
    "August",
    "September",
    "Oktober",
    "November",
    "Dezember",
]


def table(**columns):
    length = len(next(iter(columns.values())))
    values = np.random.default_rng(0).normal(size=(2, length))
    return pd.DataFrame({**columns, "x": values[0], "y": values[1]})


def series(data, **options):
    return load(data, DataOptions(**options))


def assert_regular(found, stamps=None):
    assert found.names == ("x", "y")
    np.testing.assert_array_equal(found.steps, np.arange(found.n_rows))
    if stamps is not None:
        assert list(found.times) == list(stamps)


@pytest.mark.parametrize(
    ("stamps", "pattern"),
    [
        *(
            (DAYS, p)
            for p in ("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y", "%Y%m%d")
        ),
        *((DAYS, p) for p in ("%b %d, %Y", "%d-%b-%y", "%A, %d %B %Y", "%d%b%Y", "%Y年%m月%d日")),
        *((MONTHS, p) for p in ("%Y-%m", "%m/%Y", "%m.%Y", "%b %Y", "%b-%y", "%YM%m", "%Y%m", "%Y.%m")),
        *((MONTHS, p) for p in ("%d/%m/%Y", "%m/%d/%Y")),
        *((HOURS, p) for p in ("%Y-%m-%dT%H:%M:%S", "%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M:%S %p", "%Y%m%d%H")),
        (YEARS, "%Y"),
        (YEARS, "%d/%m/%Y"),
        (WEEKS, "%G-W%V"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_date_spellings(stamps, pattern, write):
    path = write(table(date=stamps.strftime(pattern)).to_csv(index=False))
    assert_regular(series(path), stamps)


@pytest.mark.parametrize(
    ("stamps", "columns"),
    [
        (QUARTERS, {"period": [f"{day.year}Q{day.quarter}" for day in QUARTERS]}),
        (QUARTERS, {"period": [f"Q{day.quarter} {day.year}" for day in QUARTERS]}),
        (QUARTERS, {"period": QUARTERS.to_period()}),
        (QUARTERS, {"year": QUARTERS.year, "quarter": QUARTERS.quarter}),
        (QUARTERS, {"year": QUARTERS.year, "quarter": [f"Q{day.quarter}" for day in QUARTERS]}),
        (YEARS, {"season": [f"{day.year}/{(day.year + 1) % 100:02}" for day in YEARS]}),
        (MONTHS, {"Monat": [f"{GERMAN[day.month - 1]} {day.year}" for day in MONTHS]}),
        (MONTHS, {"Monat": [GERMAN[day.month - 1] for day in MONTHS], "Jahr": MONTHS.year}),
        (MONTHS, {"year": MONTHS.year.where(MONTHS.month == 1), "month": MONTHS.month}),
        (MONTHS, {"Unnamed: 0": MONTHS.year, "Unnamed: 1": MONTHS.month}),
        (WEEKS, {"year": WEEKS.isocalendar().year.array, "week": WEEKS.isocalendar().week.array}),
        (DAYS, {"YEAR": DAYS.year, "DOY": DAYS.day_of_year}),
        (DAYS, {"date": DAYS.date, "year": DAYS.year, "month": DAYS.month, "id": range(90)}),
        (DAYS, {"exported": ["2024-05-01"] * 90, "when": DAYS}),
        (DAYS, {"date": (DAYS - pd.Timestamp("1899-12-30")).days}),
        (DAYS, {"timestamp": DAYS.as_unit("ms").asi8}),
        (HOURS, {"year": HOURS.year, "month": HOURS.month, "day": HOURS.day, "hour": HOURS.hour}),
        (HOURS, {"Date": HOURS.strftime("%d/%m/%Y"), "Time": HOURS.strftime("%H:%M")}),
        (HOURS, {"Date": HOURS.normalize(), "hour": HOURS.hour}),
    ],
    ids=lambda value: "+".join(value) if isinstance(value, dict) else "",
)
def test_time_columns_are_found_and_never_variables(stamps, columns):
    assert_regular(series(table(**columns)), stamps)
    if "Unnamed: 0" not in columns and not table(**columns).isna().any(axis=None):
        assert_regular(series(table(**columns)[::-1]), stamps)


@pytest.mark.parametrize(
    "columns",
    [
        {"Time (s)": np.round(np.arange(90) / 256, 3)},
        {"t": np.arange(90)[::-1] * 0.1},
        {"year": np.round(1990 + np.arange(90) / 12, 2)},
        {"vintage": np.arange(2020, 1930, -1)},
        {"anything": np.arange(90) + 1},
        {"clock": (HOURS + pd.Timedelta("30s")).strftime("%H:%M:%S")},
        {"elapsed": pd.to_timedelta(np.arange(90), unit="ms")},
    ],
    ids="+".join,
)
def test_numeric_time(columns):
    assert_regular(series(table(**columns)))


@pytest.mark.parametrize("separator", "\t;")
def test_the_space_in_a_stamp_separates_no_cells(separator, write):
    assert_regular(series(write(table(date=HOURS).to_csv(index=False, sep=separator))), HOURS)


def test_utc_stamps(write):
    path = write(table(date=HOURS.strftime("%Y-%m-%dT%H:%M:%SZ")).to_csv(index=False))
    assert_regular(series(path), HOURS.tz_localize("UTC"))


def test_named_time_columns():
    assert_regular(series(table(a=MONTHS.year, b=MONTHS.month), time="a,b"), MONTHS)
    assert_regular(series(table(a=DAYS.strftime("%Y|%j")), time="A", date_format="%Y|%j"), DAYS)
    with pytest.raises(DataError, match="Did you mean 'date'"):
        series(table(date=DAYS), time="dat")


@pytest.mark.parametrize("name", ["T", "time", "data", "days", "hours", "period", "mm", "run", "index"])
def test_a_variable_with_a_name_like_time_stays_a_variable(name):
    rng = np.random.default_rng(1)
    for values in (rng.normal(2e4, 100, 90), rng.poisson(5, 90), np.cumsum(rng.normal(size=90))):
        assert series(table(**{name: values})).names == (name, "x", "y")


def test_a_steep_trend_or_a_running_total_is_no_counter():
    rng = np.random.default_rng(1)
    data = table(trend=np.arange(90) + rng.normal(0, 0.01, 90), total=1000 + np.cumsum(rng.poisson(3, 90)))
    assert series(data).n_variables == series(data.to_numpy()).n_variables == 4


def test_ambiguous_dates_need_the_option():
    data = table(date=[f"{day:02}/02/2024" for day in range(1, 11)])
    with pytest.raises(DataError, match="'01/02/2024'.*--date-format dmy.*--date-format mdy"):
        series(data)
    assert series(data, date_format="dmy").times[-1] == pd.Timestamp("2024-02-10")
    assert series(data, date_format="mdy").times[-1] == pd.Timestamp("2024-10-02")


def test_an_unreadable_date_is_named():
    data = table(date=DAYS.strftime("%Y-%m-%d"))
    data.loc[40, "date"] = "2024-02-31"
    with pytest.raises(DataError, match="'date' holds '2024-02-31'"):
        series(data)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.sampled_from(["s", "15min", "h", "D", "W", "4W", "MS", "ME", "QE", "6MS", "YS"]),
    st.sets(st.integers(1, 58), max_size=15),
)
def test_missing_time_steps_are_gaps(frequency, missing):
    kept = np.setdiff1d(np.arange(60), list(missing))
    found = series(table(date=pd.date_range("2001-01-01", periods=60, freq=frequency)).iloc[kept])
    np.testing.assert_array_equal(found.steps, kept)


def test_rows_filtered_out_of_a_frame_leave_gaps():
    np.testing.assert_array_equal(
        series(table(z=np.ones(30)).drop([2, 20])).steps, np.delete(range(30), [2, 20])
    )


def test_trading_days_are_consecutive_but_a_long_closure_is_a_gap():
    data = table(date=pd.bdate_range("2024-01-01", periods=90)).drop([10, 11])
    data.loc[30, ["x", "y"]] = np.nan
    assert_regular(series(data))
    assert series(data).n_rows == 87
    assert np.count_nonzero(np.diff(series(data.drop(range(50, 60))).steps) > 1) == 1


@pytest.mark.parametrize("start", ["2024-03-29", "2024-10-25"])
@pytest.mark.parametrize("frequency", ["h", "D"])
def test_daylight_saving_with_a_time_zone_is_no_gap(start, frequency, write):
    data = table(date=pd.date_range(start, periods=90, freq=frequency, tz="Europe/Berlin"))
    assert_regular(series(data))
    assert_regular(series(write(data.to_csv(index=False))))


def test_the_repeated_hour_of_local_time_becomes_a_gap():
    stamps = pd.date_range("2024-10-25", periods=90, freq="h", tz="Europe/Berlin").tz_localize(None)
    found = series(table(date=stamps))
    assert found.n_rows == 88 and np.count_nonzero(np.diff(found.steps) > 1) == 1


def test_duplicate_stamps():
    data = table(date=DAYS)
    assert_regular(series(pd.concat([data[:60], data[50:]])), DAYS)
    data.loc[5, "date"] = DAYS[4]
    with pytest.raises(DataError, match="Duplicate time stamps in 'date': 2023-12-24"):
        series(data)
    assert_regular(series(data, time="none"))


def test_jitter_is_tolerated_but_uneven_stamps_need_a_decision():
    rng = np.random.default_rng(2)
    assert_regular(series(table(date=HOURS + pd.to_timedelta(rng.integers(0, 600, 90), unit="s"))))
    data = table(date=HOURS[0] + pd.to_timedelta(np.cumsum(rng.exponential(600, 90)), unit="s"))
    with pytest.raises(DataError, match="unevenly spaced.*--resample.*--time none"):
        series(data)
    np.testing.assert_allclose(read(data, resample="hour"), data.resample("h", on="date").mean().dropna())
    np.testing.assert_array_equal(read(data[::-1], time="none"), data[["x", "y"]])


@pytest.mark.parametrize(
    ("step", "rule"), [("week", "W"), ("month", "MS"), ("quarter", "QS"), ("year", "YS")]
)
def test_resampling_matches_pandas(step, rule):
    data = table(date=DAYS)
    np.testing.assert_allclose(read(data, resample=step), data.resample(rule, on="date").mean())


def test_resampling_cannot_invent_rows():
    with pytest.raises(DataError, match="finer"):
        read(table(date=MONTHS), resample="day")
