"""Which columns `prepare` sets aside, and which it must keep."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

import causaltoolkit as toolkit
from causaltoolkit import DataError, TimeSeries
from causaltoolkit.data.cleaning.prepare import prepare

ROWS = 200
A, B, C, D = np.random.default_rng(0).normal(size=(4, ROWS))


def screened(favoured=(), **columns):
    series = TimeSeries.from_array(np.column_stack(list(columns.values())), list(columns))
    return prepare(series, make_stationary=False, favoured=favoured)


def changed(column, rows, value):
    column = np.array(column, dtype=float)
    column[rows] = value
    return column


@pytest.mark.parametrize(
    ("column", "fault"),
    [
        (np.zeros(ROWS), "is constant."),
        (np.full(ROWS, 1e9 + 0.1), "is constant."),
        (np.resize([0.3, 0.1 + 0.2], ROWS), "is constant."),
        (changed(np.ones(ROWS), slice(0, 90), np.nan), "is constant."),
        (changed(np.ones(ROWS), -1, 7), "constant except in its last row"),
        (changed(np.ones(ROWS), 0, 7), "constant except in one row"),
        (changed(np.ones(ROWS), [-2, -1], [7, 8]), "constant except in two rows"),
        (np.full(ROWS, np.nan), "has no values"),
        (np.full(ROWS, np.inf), "has no values"),
        (changed(C, slice(5, None), np.nan), "too few values"),
        (changed(C, slice(0, None, 2), np.nan), "too few values"),
        (10 * A, "copy of 'a'"),
        (32 - 1.8 * B, "copy of 'b'"),
        (A.astype(np.float32), "copy of 'a'"),
        (changed(A, slice(0, 150), np.nan), "copy of 'a'"),
        (A + B, "weighted sum of 'a' and 'b'"),
        (A - B + 5, "weighted sum of 'a' and 'b'"),
    ],
)
def test_a_useless_column_is_set_aside_with_its_reason(column, fault):
    prepared = screened(a=A, b=B, odd=column)
    assert prepared.names == ("a", "b")
    assert "'odd'" in prepared.notes[-1] and fault in prepared.notes[-1]


@pytest.mark.parametrize(
    "column",
    [
        C + 1e9,
        C * 1e-16,
        C * 1e-200,
        C * 1e200,
        changed(np.zeros(ROWS), [70, 120, 190], 1),
        1.0 * (np.arange(ROWS) > 120),
        changed(C, slice(30, None), np.nan),
        A + 0.005 * C,
        np.roll(A, 1),
    ],
)
def test_an_unusual_column_is_kept_and_standardized(column):
    prepared = screened(a=A, b=B, odd=column)
    assert prepared.names == ("a", "b", "odd") and not prepared.notes
    assert np.nanstd(prepared.values[:, 2]) == pytest.approx(1)


@pytest.mark.parametrize(
    "shared", [1e6 * np.arange(ROWS), changed(np.zeros(ROWS), 50, 1e9), 1e7 * (np.arange(ROWS) > 80)]
)
def test_a_huge_shared_trend_outlier_or_shift_makes_no_copy(shared):
    assert screened(a=A + shared, b=B + shared, c=C + shared).names == ("a", "b", "c")


def test_a_slow_wave_one_step_later_is_no_copy():
    wave = np.sin(np.arange(3001) / 200)
    assert screened(a=wave[1:], b=wave[:-1]).names == ("a", "b")


@pytest.mark.parametrize("order", list(permutations(["a", "b", "total"])))
def test_the_total_goes_in_any_order_also_when_rounded(order):
    columns = {"a": (3 * A).round(2), "b": (2 * B).round(2), "total": (3 * A + 2 * B).round(2)}
    assert set(screened(c=C, **{name: columns[name] for name in order}).names) == {"a", "b", "c"}


def test_a_sum_is_seen_beside_gaps():
    patchy = changed(D, slice(0, 185), np.nan)
    prepared = screened(a=changed(A, slice(180, 195), np.nan), b=B, total=A + B, patchy=patchy)
    assert "total" not in prepared.names and "patchy" in prepared.names


def test_of_two_copies_the_favoured_the_fuller_or_the_first_stays():
    assert screened(x=A, y=10 * A, b=B).names == ("x", "b")
    assert screened(y=10 * A, x=A, b=B).names == ("y", "b")
    assert screened(x=changed(A, 3, np.nan), y=10 * A, b=B).names == ("y", "b")
    assert screened(["y"], x=A, y=10 * A, b=B).names == ("y", "b")


def test_with_more_variables_than_rows_only_copies_go():
    values = np.random.default_rng(1).normal(size=(20, 60))
    values[:, 40] = -2 * values[:, 7]
    prepared = prepare(TimeSeries.from_array(values), make_stationary=False)
    assert prepared.n_variables == 59 and "x40" not in prepared.names


def test_a_level_that_differs_only_between_runs_is_constant():
    values = np.random.default_rng(2).normal(size=(30, 4, 3))
    values[:, :, 2] = np.arange(30)[:, None]
    assert "constant within each run" in prepare(TimeSeries.from_array(values)).notes[0]


def test_runs_of_two_steps_are_kept():
    values = np.random.default_rng(2).normal(size=(60, 2, 3))
    assert prepare(TimeSeries.from_array(values), make_stationary=False).n_variables == 3


def test_a_copy_with_a_trend_of_its_own_is_set_aside_once_that_is_removed():
    steps = np.arange(ROWS)
    prepared = prepare(TimeSeries.from_array(np.c_[A + 0.1 * steps, B, A - 0.2 * steps]))
    assert prepared.names == ("x0", "x1") and "measures the same as 'x0'" in prepared.notes[-1]


def test_fewer_than_two_usable_columns_is_an_error_that_names_them():
    with pytest.raises(DataError, match="'y'.*copy of 'x'.*only 'x' is left"):
        screened(x=A, y=10 * A)
    with pytest.raises(DataError, match="only one variable, 'x'"):
        screened(x=A)


@given(st.integers(0, 1000), st.integers(3, 12), st.integers(1, 4))
def test_what_is_left_has_full_rank_and_spans_the_data(seed, n_sources, n_sums):
    rng = np.random.default_rng(seed)
    sources = rng.normal(size=(ROWS, n_sources))
    weights = rng.integers(-2, 3, size=(n_sources, n_sums))
    values = rng.permutation(np.c_[sources, sources @ weights], axis=1)
    prepared = prepare(TimeSeries.from_array(values), make_stationary=False)
    assert prepared.n_variables == np.linalg.matrix_rank(prepared.values) == n_sources


@pytest.mark.parametrize("order", [["celsius", "fahrenheit"], ["fahrenheit", "celsius"]])
def test_of_two_rounded_copies_the_coarser_goes(order):
    columns = {"celsius": (15 + 3 * A).round(1), "fahrenheit": (59 + 5.4 * A).round()}
    assert screened(**{name: columns[name] for name in order}, b=B).names == ("celsius", "b")


def test_shares_rounded_to_100_lose_one():
    a, b = 30 + 5 * A, 30 + 5 * B
    assert screened(a=a.round(), b=b.round(), rest=(100 - a - b).round(), c=C).n_variables == 3


def test_a_switch_and_its_delayed_copy_are_no_rounding_of_each_other():
    switch = 1.0 * (np.arange(ROWS) // 90 % 2)
    assert screened(x=switch, y=np.roll(switch, 1)).n_variables == 2


def test_a_second_sensor_is_set_aside_and_a_close_follower_is_not():
    slow = lfilter([1], [1, -0.9], A)
    twins = prepare(TimeSeries.from_array(np.c_[slow + 0.1 * B, slow + 0.1 * C, D]))
    assert twins.names == ("x0", "x2")
    smooth = lfilter([1], [1, -1.8, 0.82], A)
    assert prepare(TimeSeries.from_array(np.c_[smooth, np.roll(smooth, 1) + 0.1 * C, D][1:])).n_variables == 3


def test_two_sensors_alone_are_not_refused_and_not_linked():
    result = toolkit.run("gc_var", np.c_[A + 0.1 * B, A + 0.1 * C])
    assert not result.adjacency.to_numpy().any() and "No link was tested" in " ".join(result.notes)
