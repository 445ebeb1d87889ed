"""Each awkward input gets the right answer, or a DataError that names the column, from every method."""

import numpy as np
import pandas as pd
import pytest

import causaltoolkit as toolkit
from causaltoolkit import DataError, registry
from causaltoolkit.testing import linked_frame

pytestmark = [pytest.mark.parametrize("name", toolkit.methods()), pytest.mark.filterwarnings("error")]

ROWS = 200
FRAME = linked_frame(ROWS)
NOISE = np.random.default_rng(1).normal(size=ROWS)


def answer(name, data, **options):
    result = toolkit.run(name, data, **options)
    assert np.isfinite(result.scores.to_numpy()).all()
    return result


def assert_x_drives_y(result):
    if registry.get(result.method).info.uses_time_order:
        assert result.adjacency.loc["x", "y"]
        assert result.scores.loc["x", "y"] > result.scores.loc["y", "x"]


def assert_as_clean(result, clean=FRAME):
    expected = answer(result.method, clean)
    names = list(expected.names)
    np.testing.assert_allclose(result.scores.loc[names, names], expected.scores, rtol=1e-2, atol=1e-2)
    assert set(result.graph.edges) == set(expected.graph.edges)


def test_constant_and_nearly_empty_columns_are_set_aside(name):
    last = np.r_[np.ones(ROWS - 1), 2]
    result = answer(name, FRAME.assign(flat=3.0, last=last, few=pd.Series(NOISE[:4])))
    assert_as_clean(result)
    assert all(
        any(f"Set aside '{column}'" in note for note in result.notes) for column in ("flat", "last", "few")
    )


@pytest.mark.parametrize("columns", [["x", "tenfold"], ["tenfold", "x"]])
def test_a_copy_is_no_link(name, columns):
    frame = FRAME.assign(tenfold=10 * FRAME.x)
    with pytest.raises(DataError, match=f"'{columns[1]}'.*copy of '{columns[0]}'"):
        toolkit.run(name, frame[columns])
    assert_as_clean(answer(name, frame[[*columns, "y"]]), frame[[columns[0], "y"]])


def test_a_sum_of_two_others_does_not_hide_their_links(name):
    frame = FRAME.assign(z=NOISE)
    assert_as_clean(answer(name, frame.assign(total=frame.x + frame.z)[["total", "x", "y", "z"]]), frame)


def test_an_exact_delayed_copy_is_a_link(name):
    result = answer(name, pd.DataFrame({"y": NOISE[:-1], "x": NOISE[1:]}))
    assert_x_drives_y(result)
    assert not result.adjacency.loc["y", "x"] or name == "rcc"


def test_a_huge_offset_and_a_tiny_scale_change_nothing(name):
    assert_as_clean(answer(name, FRAME.assign(x=FRAME.x + 1e9, y=FRAME.y * 1e-16)))


def test_infinities_count_as_gaps(name):
    frame = FRAME.copy()
    frame.loc[[20, 90], "x"] = [np.inf, -np.inf]
    result = answer(name, toolkit.TimeSeries.from_array(frame.to_numpy(), ["x", "y"]))
    assert_x_drives_y(result)
    assert any("Infinite values in 'x'" in note for note in result.notes)


@pytest.mark.parametrize(
    "shape", [np.arange(ROWS) ** 2.0, np.sin(np.arange(ROWS) * np.pi / 6)], ids=["curve", "wave"]
)
def test_a_column_without_noise_is_linked_to_nothing(name, shape):
    result = answer(name, FRAME.assign(exact=shape))
    assert_x_drives_y(result)
    assert result.graph.degree["exact"] == 0 or name == "rcc"


def test_sparse_spikes(name):
    rng = np.random.default_rng(2)
    x = rng.random(501) < 0.06
    y = (x & (rng.random(501) < 0.9)) | (rng.random(501) < 0.01)
    assert_x_drives_y(answer(name, pd.DataFrame({"x": x[1:], "y": y[:-1]}, dtype=float)))


def test_heavily_tied_counts(name):
    rng = np.random.default_rng(3)
    x = rng.poisson(0.5, 301)
    assert_x_drives_y(answer(name, pd.DataFrame({"x": x[1:], "y": rng.poisson(0.2 + 1.5 * x[:-1])})))


@pytest.mark.parametrize(
    ("shape", "options"), [((25, 8), {"max_lag": 5}), ((25, 8), {"max_lag": 500}), ((20, 24), {})]
)
def test_few_rows_of_noise_give_no_storm_of_links(name, shape, options):
    try:
        result = answer(name, np.random.default_rng(4).normal(size=shape), **options)
    except DataError as error:
        assert "rows" in str(error) or "lag" in str(error)
    else:
        assert len(result.edges) <= 1


def test_a_patchy_column_does_not_take_the_link_with_it(name):
    assert_x_drives_y(answer(name, FRAME.assign(patchy=pd.Series(NOISE[:14]))))


def test_one_column_or_three_rows_are_refused(name):
    with pytest.raises(DataError, match="only one variable, 'x'"):
        toolkit.run(name, FRAME[["x"]])
    with pytest.raises(DataError, match="rows"):
        toolkit.run(name, FRAME[:3])
