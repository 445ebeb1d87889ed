"""``transform=``, ``controls=``, the treatment and the way back to the user's units."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import causaltoolkit as toolkit
from causaltoolkit import DataError, OptionError, TimeSeries, options
from causaltoolkit.data.cleaning import transforms
from causaltoolkit.data.cleaning.prepare import prepare
from tests.stationarity.kinds import KINDS, ar, delayed

RNG = np.random.default_rng(0)
PRICES = pd.DataFrame(100 * np.exp(0.02 * RNG.normal(size=(300, 2)).cumsum(axis=0)), columns=["a", "b"])
BY_PANDAS = {
    "none": lambda a: a,
    "log": np.log,
    "diff": lambda a: a.diff(),
    "diff2": lambda a: a.diff().diff(),
    "log_diff": lambda a: np.log(a).diff(),
    "log_diff2": lambda a: np.log(a).diff().diff(),
    "pct_change": lambda a: a.pct_change(),
    "rate": lambda a: a.diff().where(a.diff() >= 0),
}


def test_the_option_offers_every_transformation():
    assert set(options.TRANSFORMS) == set(transforms.TRANSFORMS) == set(BY_PANDAS)


@pytest.mark.parametrize("how", BY_PANDAS)
def test_a_transform_is_that_of_pandas_and_its_units_lead_back(how):
    prepared = toolkit.run("gc_var", PRICES, transform={"a": how}, stationarize=False).provenance.prepared
    expected = BY_PANDAS[how](PRICES.a)
    np.testing.assert_allclose(prepared.values[:, 0] * prepared.units["a"].scale, expected - expected.mean())
    assert prepared.original is None and prepared.units["b"].scale == pytest.approx(PRICES.b.std(ddof=0))


def test_the_columns_that_are_not_named_are_still_cleaned():
    prepared = toolkit.run("gc_var", PRICES, transform={"a": "none"}).provenance.prepared
    assert prepared.treatment == {"a": ("left as it is, as asked",), "b": ("differenced",)}
    changes = PRICES.b.diff()
    np.testing.assert_allclose(prepared.values[:, 1] * prepared.units["b"].scale, changes - changes.mean())


def test_no_difference_spans_two_runs():
    runs = TimeSeries.from_array(PRICES.to_numpy().reshape(3, 100, 2))
    prepared = prepare(runs, make_stationary=False, transform={"x0": "diff"})
    assert np.flatnonzero(np.isnan(prepared.values[:, 0])).tolist() == [0, 100, 200]


def test_a_counter_becomes_a_rate_in_both_views():
    frame = pd.DataFrame(KINDS["a_meter_that_is_reset"][0](np.random.default_rng(0)))
    prepared = toolkit.run("gc_var", frame.assign(y=frame.y + np.arange(900) / 50)).provenance.prepared
    assert prepared.units["x"].is_rate and "at row 201, row 311 and row 701" in prepared.treatment["x"][0]
    np.testing.assert_allclose(prepared.original[:, 0], prepared.values[:, 0], atol=1e-9)


@pytest.mark.parametrize(
    ("given", "error", "words"),
    [
        ({"transform": {"c": "log"}}, OptionError, "column to transform"),
        ({"transform": {"z": "log"}}, DataError, "above zero, and 'z' is -1 at row 1"),
        ({"controls": ["c"]}, OptionError, "control"),
        ({"controls": ["z"], "causes": ["z"]}, OptionError, "'z' is a control"),
        ({"controls": ["z", "b"]}, DataError, "only 'a' is left"),
    ],
)
def test_a_mistake_is_named(given, error, words):
    with pytest.raises(error, match=words):
        toolkit.run("gc_var", PRICES.assign(z=np.r_[-1, RNG.normal(size=299)]), **given)


def confounded(rng, shape=lambda c: c, link=0.0):
    control = rng.normal(size=500)
    x = lfilter([1], [1, -0.5], 2 * shape(control) + rng.normal(size=500))
    y = lfilter([1], [1, -0.6], 2 * delayed(shape(control), 2) + link * delayed(x, 1) + rng.normal(size=500))
    return pd.DataFrame({"x": x, "y": y, "c": control})


def collider(rng):
    x, y = ar(rng, 500, 0.8), ar(rng, 500, 0.8)
    return pd.DataFrame({"x": x, "y": y, "c": delayed(x + y, 1) + 0.3 * rng.normal(size=500)})


def mediated(rng):
    x = ar(rng, 500)
    control = delayed(x, 1) + 0.5 * rng.normal(size=500)
    return pd.DataFrame({"x": x, "y": delayed(control, 1) + ar(rng, 500), "c": control})


def seasonal(rng):
    control = 4 * np.sin(2 * np.pi * np.arange(500) / 25) + ar(rng, 500)
    return pd.DataFrame({"x": control + ar(rng, 500), "y": delayed(control, 1) + ar(rng, 500), "c": control})


@pytest.mark.parametrize(
    "draw", [confounded, lambda rng: confounded(rng, np.square), collider, mediated, seasonal]
)
def test_a_control_leaves_no_false_link(draw):
    frames = [draw(np.random.default_rng(seed)) for seed in range(15)]
    assert (
        sum(toolkit.run("gc_var", frame, controls=["c"]).adjacency.to_numpy().any() for frame in frames) <= 3
    )


@pytest.mark.parametrize("method", ["gc_var", "auto"])
@pytest.mark.parametrize("stationarize", [True, False])
def test_a_control_leaves_the_true_link_and_is_never_tested(method, stationarize):
    frame = confounded(np.random.default_rng(0), link=0.4)
    result = toolkit.run(method, frame, controls="c", stationarize=stationarize, bootstrap=2)
    assert result.adjacency.loc["x", "y"] and result.scores.loc["x", "y"] > result.scores.loc["y", "x"]
    assert np.count_nonzero(np.asarray(result.tested)) == 2


def test_a_category_can_be_a_control():
    rng = np.random.default_rng(0)
    mode = rng.integers(3, size=400)
    effect = np.array([0, 4, -3])[mode]
    frame = pd.DataFrame({"x": effect + ar(rng, 400), "y": delayed(effect, 1) + ar(rng, 400)})
    assert toolkit.run("gc_var", frame).adjacency.to_numpy().any()
    frame["mode"] = np.array(["idle", "heat", "cool"])[mode]
    assert not toolkit.run("gc_var", frame, controls=["mode"]).adjacency.to_numpy().any()


def test_the_treatment_lists_every_column_and_every_date():
    values = RNG.normal(size=(2000, 9))
    values[100:2000:200, 0] = 50
    values[:, 8] = 1
    frame = pd.DataFrame(values, pd.date_range("2020-01-01", periods=2000), list("abcdefghi"))
    prepared = toolkit.run("gc_var", frame).provenance.prepared
    assert list(prepared.treatment) == list(frame) and prepared.treatment["i"] == ("set aside: is constant",)
    dates = frame.index[100:2000:200].strftime("%Y-%m-%d")
    assert all(date in " ".join(prepared.treatment["a"]) for date in dates)


def test_notes_name_the_run():
    frame = pd.DataFrame(RNG.normal(size=(300, 2)), columns=["a", "b"]).assign(
        site=np.repeat(list("PQR"), 100)
    )
    frame.loc[130, "a"] = 90
    assert "at row 31 of run 'Q'" in " ".join(toolkit.run("gc_var", frame, group="site").notes)


@pytest.mark.parametrize(
    ("step", "period", "words"),
    [
        ("h", 24, "a daily cycle"),
        ("D", 7, "a weekly cycle"),
        ("MS", 12, "a yearly cycle"),
        ("min", 60, "an hourly cycle"),
        ("h", 12.42, "a cycle of 12.42 hours"),
    ],
)
def test_notes_give_seasons_as_durations(step, period, words):
    values = (
        np.random.default_rng(1).normal(size=(720, 2))
        + 4 * np.sin(2 * np.pi * np.arange(720) / period)[:, None]
    )
    frame = pd.DataFrame(values, pd.date_range("1960-01-01", periods=720, freq=step), ["a", "b"])
    assert toolkit.run("gc_var", frame).provenance.prepared.notes == (f"Removed {words} from a and b.",)


def test_a_max_lag_beyond_the_data_sets_no_limit():
    result = toolkit.run("gc_var", PRICES, max_lag=1_000_000)
    assert "max_lag=1000000 is longer than the data" in " ".join(result.notes)
    pd.testing.assert_frame_equal(result.p_values, toolkit.run("gc_var", PRICES).p_values)
