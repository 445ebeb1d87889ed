"""Columns that someone computed from others go. Links without noise, which look much the same, stay."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import causaltoolkit as toolkit
from causaltoolkit import TimeSeries
from causaltoolkit.data.cleaning.prepare import prepare

ROWS = 400


def ar(rng, memory=0.5):
    return lfilter([1], [1, -memory], rng.normal(size=ROWS))


def table():
    """x drives y, and z is unrelated."""
    rng = np.random.default_rng(0)
    x = ar(rng)
    return pd.DataFrame({"x": x, "y": 100 + 8 * (0.6 * np.roll(x, 1) + ar(rng)), "z": 50 + 4 * ar(rng)})


def screened(frame, favoured=()):
    series = TimeSeries.from_array(frame.to_numpy(float), list(frame))
    return prepare(series, make_stationary=False, favoured=favoured)


def links(frame, **options):
    edges = toolkit.run("gc_var", frame, **options).edges
    return set(edges.cause + ">" + edges.effect)


FORMULAS = {
    "flag": (lambda t: 1.0 * (t.y > 108), "is a function of 'y'."),
    "rare flag": (lambda t: 1.0 * (t.y < t.y.quantile(0.02)), "is a function of 'y'."),
    "flag of the last step": (lambda t: 1.0 * (t.y.shift() > 108), "'y' 1 step earlier"),
    "bins": (lambda t: np.digitize(t.y, [90, 100, 110]), "is a function of 'y'."),
    "logarithm": (lambda t: np.log(t.y), "is a function of 'y'."),
    "change": (lambda t: t.y.diff().fillna(0), "the change of 'y' over 1 step"),
    "percentage": (lambda t: 100 * t.y.pct_change(12), "the relative change of 'y' over 12 steps"),
    "lag": (lambda t: t.x.shift(2), "'x' 2 steps earlier"),
    "running total": (lambda t: t.y.cumsum(), "is the running total of 'y'"),
    "trailing mean": (lambda t: t.y.rolling(7, min_periods=1).mean(), "average of 'y' over 7 steps"),
    "centred mean": (lambda t: t.x.rolling(12, center=True).mean(), "average of 'x' over 12 steps"),
    "ratio": (lambda t: 100 * t.y / t.z, "is a product or ratio of"),
    "signed product": (lambda t: t.x * t.z, "is a product or ratio of"),
    "placeholder": (lambda t: (t.y + t.z).where(t.index > 0, 0), "in nearly all rows"),
}


@pytest.mark.parametrize("decimals", [3, 12])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("name", FORMULAS)
def test_the_computed_column_goes_and_the_true_link_stays(name, order, decimals):
    formula, words = FORMULAS[name]
    frame = table().assign(computed=formula).round(decimals).iloc[:, ::order]
    (note,) = screened(frame).notes
    assert note.columns == ("computed",) and words in note
    assert links(frame) == {"x>y"}


def test_a_favoured_column_stays():
    frame = table()
    assert screened(frame.assign(c=frame.y.diff()), ["c"]).names == ("x", "z", "c")
    assert screened(frame.assign(c=frame.y / frame.z), ["c"]).names[-1] == "c"
    assert "y>c" in links(frame.assign(c=frame.y.shift()), effects="c")


def test_a_change_is_taken_within_each_run():
    frame = table().assign(run=np.arange(ROWS) // 20)
    frame["change"] = frame.groupby("run").y.diff()
    assert "Set aside 'change'" in " ".join(toolkit.run("gc_var", frame, group="run").notes)


@pytest.mark.parametrize("order", [1, -1])
def test_the_identities_of_macrodata_go(order):
    from statsmodels.datasets import macrodata

    frame = macrodata.load_pandas().data.drop(columns=["year", "quarter"]).iloc[:, ::order]
    assert set(frame) - set(screened(frame).names) == {"infl", "realint"}


@pytest.mark.parametrize(("whole", "decimals"), [(1, 12), (1, 3), (100, 0)])
def test_shares_are_tested_only_against_other_columns(whole, decimals):
    rng = np.random.default_rng(1)
    amounts = np.exp(0.4 * np.column_stack([ar(rng, memory) for memory in (0.8, 0.6, 0.4, 0.2)]))
    shares = pd.DataFrame(amounts / amounts.sum(axis=1, keepdims=True), columns=list("abcd"))
    frame = (whole * shares).round(decimals).assign(y=8 * np.roll(shares.a, 1) + ar(rng))
    result = toolkit.run("gc_var", frame)
    assert not result.tested.loc[list("abcd"), list("abcd")].to_numpy().any()
    assert result.adjacency.loc["a", "y"] and "give the amounts" in " ".join(result.notes)


def test_a_column_and_its_change_alone_are_not_refused_and_not_linked():
    result = toolkit.run("gc_var", table()[["y"]].assign(change=lambda t: t.y.diff()))
    assert result.edges.empty and "one is a function of the other" in " ".join(result.notes)


def test_an_exact_delay_that_hides_nothing_is_a_link():
    frame = table()[["x", "z"]].assign(y=lambda t: t.x.shift(2))
    assert "x>y" in links(frame) and "x>y" in links(frame[["x", "y"]])
    assert screened(frame.assign(w=frame.y.shift())).n_variables == 4


def test_plants_without_noise_stay():
    frame = table()
    outputs = {f"plant {pole}": lfilter([0, 1], [1, -pole], frame.x) for pole in (0.5, 0.9)}
    assert not screened(frame.assign(**outputs)).notes


@pytest.mark.parametrize("delay", [0, 1])
def test_a_thermostat_stays(delay):
    frame = table()
    heat, switch = np.zeros((2, ROWS))
    for t, noise in enumerate(np.random.default_rng(2).normal(size=ROWS - 1), 1):
        heat[t] = 0.9 * heat[t - 1] + switch[t - 1] - 0.5 + 0.3 * noise
        switch[t] = heat[t - delay] < 0
    assert not screened(frame.assign(heat=heat, switch=switch)).notes


def test_an_input_with_a_large_effect_is_no_flag_of_it():
    switch = 1.0 * (np.arange(ROWS) // 17 % 2)
    assert not screened(table().assign(switch=switch, y=lambda t: t.y + 200 * switch)).notes


def test_two_rising_columns_are_no_functions_of_each_other():
    assert not screened(table().abs().cumsum()).notes


def test_a_level_that_starts_at_zero_is_no_running_total_of_its_rises():
    frame = table().assign(y=lambda t: t.y - t.y[0], rose=lambda t: 1.0 * (t.y.diff() > 0))
    assert screened(frame).names == ("x", "y", "z")
