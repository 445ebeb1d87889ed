"""What stationarize removes, what it keeps, and what it says."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.signal import lfilter

import causaltoolkit as toolkit
from causaltoolkit.bench import systems
from causaltoolkit.data.cleaning import stationarize
from causaltoolkit.data.cleaning.prepare import prepare
from causaltoolkit.data.cleaning.unusable import unusable_columns
from causaltoolkit.data.scale import standardize
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.learning.simulators.nuisance import KINDS, overlay, unlinked

TIME = np.arange(400)[:, None]


def cleaned(values):
    return prepare(TimeSeries.from_array(values))


def remembered(noise, *memory):
    return lfilter([1], [1, *-np.array(memory)], noise, axis=-2)


def noise(seed=0, shape=(400, 2), memory=0.4):
    return remembered(np.random.default_rng(seed).normal(size=shape), memory)


def likeness(series, truth):
    """The lowest correlation of a cleaned column with the noise that was put in."""
    truth = pd.DataFrame(truth.reshape(series.values.shape))
    return pd.DataFrame(series.values).corrwith(truth).min()


def share(holds, count=40):
    return np.mean([bool(holds(np.random.default_rng(seed))) for seed in range(count)])


ADDED = {
    "line": (0.03 * TIME, "linear trend"),
    "curve": (12 / (1 + np.exp((200 - TIME) / 40)), "curved trend"),
    "week": (4.0 * (TIME % 7 == 5), "season of 7 steps"),
    "alternation": (2.0 * (-1) ** TIME, "season of 2 steps"),
    "fractional period": (5 * np.sin(2 * np.pi * TIME / 11.3), "season of 11.3 steps"),
    "saw": (0.3 * (TIME % 30), "season of 30 steps"),
    "two seasons": (
        3 * np.sin(2 * np.pi * TIME / 12) + 3 * np.cos(2 * np.pi * TIME / 50),
        "season of 50 steps",
    ),
    "season on a trend": (0.05 * TIME + 3 * np.sin(2 * np.pi * TIME / 12), "season of 12 steps"),
    "swelling season": (3 * (2 + np.sin(TIME / 60)) * np.sin(2 * np.pi * TIME / 12), "season of 12 steps"),
    "shift": (3.0 * (TIME >= 250), "level shifts from x0 and x1"),
    "spell": (3.0 * ((TIME >= 100) & (TIME < 220)), "level shifts"),
    "shift on a trend": (0.1 * TIME + 6.0 * (TIME >= 250), "level shifts from x0 and x1, at row 251"),
    "shock": (12.0 * np.isin(TIME, [150, 151]), "outliers in x0 and x1, at row 151 to row 152."),
    "typing error": (9999.0 * (TIME == 77) * [0, 1], "outliers in x1, at row 78."),
}


@pytest.mark.parametrize("name", ADDED)
@pytest.mark.parametrize("missing", [0, 0.03])
def test_the_noise_comes_back_and_a_note_says_how(name, missing):
    added, words = ADDED[name]
    values = noise() + added
    is_missing = np.random.default_rng(1).random(values.shape) < missing
    is_missing[[77, 150, 151]] = False
    series = cleaned(np.where(is_missing, np.nan, values))
    assert likeness(series, noise()) > 0.93
    assert words in " ".join(series.notes)
    assert np.isnan(series.values[is_missing]).all()
    np.testing.assert_allclose(series.original[~is_missing[:, 0], 0].std(), 1)


@pytest.mark.parametrize("times", [1, 2])
def test_random_walks_are_differenced(times):
    steps = noise(seed=1, memory=0)
    series = cleaned(remembered(steps, 1) if times == 1 else remembered(steps, 2, -1))
    assert likeness(series, steps) > 0.999
    assert np.isnan(series.values).sum() == 2 * times
    assert len(series.notes) == times


def test_growth_with_a_proportional_season_is_put_on_a_log_scale():
    sales = np.exp(TIME / 200 + 0.2 * np.sin(2 * np.pi * TIME / 12) + 0.03 * noise())
    series = cleaned(1000 * sales)
    assert likeness(series, noise()) > 0.9
    assert series.notes[0].startswith("Put x0 and x1 on a logarithmic scale")
    assert series.units["x0"].is_log
    assert series.units["x0"].scale == pytest.approx(0.03 * noise()[:, 0].std(), rel=0.1)


def test_one_of_two_growing_columns_is_not_logged_alone():
    sales = np.exp(TIME / 200 + 0.03 * noise())
    assert not any(unit.is_log for unit in cleaned(sales - [0, 2]).units.values())


def test_a_skewed_but_steady_column_keeps_its_scale():
    assert share(lambda rng: "logarithmic" in str(cleaned(np.exp(noise(rng, memory=0.7))).notes)) == 0


def test_a_season_that_changes_from_cycle_to_cycle_is_followed():
    steps = noise(memory=0)
    series = cleaned(remembered(steps, *[0] * 6, 0.8) + 3 * np.sin(2 * np.pi * TIME / 7))
    assert likeness(series, steps) > 0.9
    assert "the season changes over time" in " ".join(series.notes)


def test_a_late_start_is_no_shock():
    walks = remembered(noise(seed=1, memory=0), 2, -1)
    walks[:20] = np.nan
    assert "shock" not in " ".join(cleaned(walks).notes)


def test_a_season_keeps_its_phase_across_missing_time_steps():
    values = noise() + 4 * np.sin(2 * np.pi * TIME / 12)
    rows = np.r_[:130, 171:400]
    series = prepare(TimeSeries.from_array(values).take(rows))
    assert likeness(series, noise()[rows]) > 0.97


def test_notes_give_dates():
    frame = pd.DataFrame(
        noise(shape=(120, 2)), pd.date_range("2012-01-01", periods=120, freq="MS"), ["a", "b"]
    )
    frame.loc["2020-04-01":"2020-05-01"] -= 15
    assert "at 2020-04-01 to 2020-0" in " ".join(toolkit.run("gc_var", frame).notes)


def test_shared_volatility_is_evened_out():
    series = cleaned(noise() * np.where(TIME < 200, 1, 5))
    assert series.values[220:].std() / series.values[:180].std() == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize(
    "schedule",
    [
        TIME % 12,
        TIME % 37 < 5,
        np.sin(TIME / 7),
        np.sin(TIME / 7) + np.sin(TIME / 3.1) + np.sin(TIME / 17),
        TIME**2,
    ],
)
def test_a_schedule_is_kept_as_it_is_and_is_never_an_effect(schedule):
    values = np.c_[schedule, noise()]
    result = toolkit.run("gc_var", TimeSeries.from_array(values))
    assert result.provenance.prepared.exogenous == {"x0"}
    np.testing.assert_allclose(result.provenance.prepared.values[:, 0], standardize(values)[:, 0], atol=1e-9)
    assert not np.asarray(result.tested)[:, 0].any() and np.asarray(result.tested)[0, 1:].all()


def test_a_column_that_the_calendar_empties_comes_back_as_a_schedule():
    days = pd.bdate_range("2020-01-01", periods=430).delete(slice(7, 400, 13))[:399]
    frame = pd.DataFrame({"load": days.day_of_week**2, "a": noise()[1:, 0], "b": noise()[1:, 1]}, days)
    prepared = toolkit.run("gc_var", frame).provenance.prepared
    assert prepared.exogenous == {"load"} and len(np.unique(prepared.values[:, 0].round(6))) == 5


@pytest.mark.parametrize(
    "column",
    [(TIME // 47 * 7) % 5, np.isin(TIME, [30, 90, 260, 300]), np.maximum(noise(5)[:, :1] - 1, 0)],
    ids=["steps", "flags", "rain"],
)
def test_an_input_is_left_as_it_is_beside_columns_that_are_cleaned(column):
    values = np.c_[column, noise() + 0.03 * TIME]
    series = cleaned(values)
    assert series.inputs == {"x0"} and series.treatment["x1"] == ("linear trend removed",)
    np.testing.assert_allclose(series.values[:, 0], standardize(values)[:, 0], atol=1e-9)


def test_a_slow_process_behind_a_coarse_sensor_is_no_input():
    assert not cleaned((0.2 * noise(shape=(2000, 2), memory=1)).round()).inputs


def test_outliers_in_many_columns_do_not_wipe_out_the_rows():
    truth = noise(shape=(400, 100))
    values = truth.copy()
    values[np.random.default_rng(1).integers(400, size=100), np.arange(100)] = 500
    series = cleaned(values)
    assert np.isnan(series.values).any(axis=1).mean() < 0.1
    assert np.nanmax(abs(series.values)) < 6


def logistic_maps(rng):
    values = np.full((400, 2), rng.uniform(0.1, 0.9, 2))
    for step in range(1, 400):
        values[step] = 3.97 * values[step - 1] * (1 - values[step - 1])
    return values


def settling_runs(rng):
    start = 3 * rng.normal(size=(46, 1, 3)) * 0.8 ** np.arange(21)[:, None]
    return start + remembered(0.3 * rng.normal(size=(46, 21, 3)), 0.8)


STATIONARY = {
    "white noise": lambda rng: rng.normal(size=(400, 2)),
    "twenty variables": lambda rng: remembered(rng.normal(size=(400, 20)), 0.5),
    "memory": lambda rng: remembered(rng.normal(size=(400, 2)), 0.8),
    "oscillation": lambda rng: remembered(rng.normal(size=(600, 2)), 1.66, -0.92)[200:],
    "chaos": logistic_maps,
    "heavy tails": lambda rng: remembered(rng.standard_t(3, size=(400, 2)), 0.4),
    "counts": lambda rng: rng.poisson(2, size=(400, 2)),
    "spikes": lambda rng: rng.random((400, 2)) < 0.04,
    "link on the variance": lambda rng: systems.variance_pair(400, rng),
    "short runs": lambda rng: remembered(rng.normal(size=(46, 41, 2)), 0.6)[:, 20:],
    "settling runs": settling_runs,
}


@pytest.mark.parametrize("name", STATIONARY)
def test_stationary_data_are_left_alone(name):
    assert share(lambda rng: cleaned(STATIONARY[name](rng)).original is None) >= 0.85


@pytest.mark.parametrize(
    ("rows", "autocorrelation", "least", "most"),
    [(100, 0.5, 0, 0.15), (100, 0.9, 0.85, 1), (500, 0.9, 0, 0.1), (500, 0.99, 0.85, 1)],
)
def test_short_persistent_series_are_changed_as_the_manual_says(rows, autocorrelation, least, most):
    def is_changed(rng):
        return cleaned(noise(rng, (1000 + rows, 2), autocorrelation)[1000:]).original is not None

    assert least <= share(is_changed, 100) <= most


def test_an_untouched_series_is_only_standardized():
    series = cleaned(noise())
    np.testing.assert_array_equal(series.values, standardize(noise()))
    assert series.original is None and series.treatment == {"x0": (), "x1": ()}


LONG = np.arange(12_000)[:, None]


@pytest.mark.parametrize(
    ("added", "kind"),
    [
        (0.15 * np.sin(LONG / 5), "season"),
        (LONG / 20_000, "line"),
        (40.0 * (LONG == 999) * [1, 0], "outlier"),
    ],
)
def test_the_quick_look_at_a_long_series_misses_nothing(added, kind):
    assert cleaned(noise(shape=(12_000, 2))).original is None
    assert kind in [note.kind for note in cleaned(noise(shape=(12_000, 2)) + added).notes]


def test_a_long_series_is_cleaned_in_pieces_that_fit_together(monkeypatch):
    monkeypatch.setattr(stationarize, "PIECE_CELLS", 6000)
    monkeypatch.setattr(stationarize, "SHORTEST_PIECE", 3000)
    truth = noise(shape=(12_000, 3))
    values = truth + 2 * np.sin(2 * np.pi * LONG / 24) + LONG / 500
    values[:, 2] = truth[:, 2].cumsum()
    values[10_000, 0] = 500
    series = cleaned(values)
    assert likeness(series, truth) > 0.98
    assert series.units["x2"].differences == 1 and "outliers left out, at row 10001" in series.treatment["x0"]


def test_cointegrated_series_keep_their_levels_and_their_link():
    results = [
        toolkit.run("gc_var", systems.cointegrated_pair(200, np.random.default_rng(s))) for s in range(30)
    ]
    assert np.mean([result.adjacency.to_numpy()[0, 1] for result in results]) >= 0.95
    assert (
        np.mean(["Kept the levels" in " ".join(result.description.data_notes) for result in results]) >= 0.8
    )


@pytest.mark.parametrize(("lag", "size"), [(1, 1.5), (3, 0.5)])
def test_a_short_run_link_between_two_walks_is_no_cointegration(lag, size):
    def keeps_levels(rng):
        changes = rng.normal(size=(600, 2))
        changes[lag:, 1] += size * changes[:-lag, 0]
        return cleaned(changes.cumsum(axis=0)).units["x1"].wanders

    assert share(keeps_levels) <= 0.2


def test_a_series_that_follows_the_sum_of_two_walks_keeps_its_level():
    shocks = noise(shape=(400, 3), memory=0)
    walks = shocks[:, :2].cumsum(axis=0)
    follower = lfilter([1], [1, -0.8], 0.2 * np.r_[0, walks.sum(axis=1)[:-1]] + shocks[:, 2])
    assert "Kept the levels of x0, x1 and x2" in " ".join(cleaned(np.c_[walks, follower]).notes)


BETWEEN_RUNS = {
    "levels": lambda rng, n_runs, time: 2 * rng.normal(size=(n_runs, 1, 1)),
    "slopes": lambda rng, n_runs, time: 5 * rng.normal(size=(n_runs, 1, 1)) * time / len(time),
    "season": lambda rng, n_runs, time: 2 * np.sin(time),
    "walks": lambda rng, n_runs, time: 3 * rng.normal(size=(n_runs, len(time), 2)).cumsum(axis=1),
}


@pytest.mark.parametrize("name", BETWEEN_RUNS)
@pytest.mark.parametrize(("n_runs", "length"), [(40, 15), (4, 120)])
def test_differences_between_runs_make_no_link(name, n_runs, length):
    def is_linked(rng):
        values = remembered(rng.normal(size=(n_runs, length, 2)), 0.4)
        return (
            toolkit.run("gc_var", values + BETWEEN_RUNS[name](rng, n_runs, TIME[:length]))
            .adjacency.to_numpy()
            .any()
        )

    assert share(is_linked, 20) <= 0.2


def test_two_waves_of_a_panel_keep_their_lag():
    values = noise(shape=(200, 2, 2), memory=0)
    values[:, 1, 1] += values[:, 0, 0]
    assert toolkit.run("gc_var", values).adjacency.to_numpy()[0, 1]


@given(
    kinds=st.tuples(st.sampled_from(KINDS), st.sampled_from(KINDS)),
    shape=st.sampled_from([(1, 14), (1, 60), (1, 300), (3, 50), (12, 15)]),
    missing=st.sampled_from([0, 0.02, 0.5]),
    seed=st.integers(0, 1000),
)
def test_column_order_signs_and_units_do_not_matter(kinds, shape, missing, seed):
    rng = np.random.default_rng(seed)
    values = np.stack([overlay(kinds[0], unlinked(kinds[1], shape[1], rng, 3), rng) for _ in range(shape[0])])
    values[rng.random(values.shape) < missing] = np.nan
    assume(not unusable_columns(TimeSeries.from_array(values)))
    order, factors = [2, 0, 1], np.array([-1e-6, 250, 3])
    plain, changed = cleaned(values), cleaned(values[:, :, order] * factors + 5 * factors)
    # A logarithm needs the column's zero.
    assume(not any(unit.is_log for series in (plain, changed) for unit in series.units.values()))
    np.testing.assert_allclose(changed.values, plain.values[:, order] * np.sign(factors), atol=1e-4)
    assert plain.original is None or plain.notes


@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (1e9, 1), (0, 1e-200), (0, 1e200)])
def test_standardize_holds_at_any_offset_and_scale(offset, scale):
    values = noise()
    values[5, 0] = np.nan
    expected = (values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0)
    np.testing.assert_allclose(standardize(values * scale + offset), expected, atol=1e-6)


def test_standardize_turns_a_constant_into_zeros():
    assert not standardize(np.full((7, 1), 0.1)).any()


def test_a_period_is_a_time_where_the_rate_is_known():
    values = noise() + 4 * np.sin(2 * np.pi * TIME / 5)
    notes = toolkit.run("gc_var", values, sampling_rate=250).notes
    assert "Removed a cycle of 20 ms (50 Hz) from x0 and x1." in notes


@pytest.mark.parametrize("form", ["square", "size of the noise"])
def test_a_walk_keeps_its_level_if_it_acts_through_it_in_a_curved_way(form):
    def keeps_level(rng):
        steps, shocks = rng.normal(size=(2, 400))
        level = np.r_[0, steps.cumsum()[:-1]]
        effect = (
            shocks + 2 * standardize(level[:, None])[:, 0] ** 2
            if form == "square"
            else shocks * (level - level.min() + 1)
        )
        return cleaned(np.c_[steps.cumsum(), effect]).units["x0"].differences == 0

    assert share(keeps_level) >= 0.7


def test_shifts_that_another_column_repeats_much_later_are_kept():
    level = (
        8.0 * np.array([0, 1, 3, 1, 2, 0, 2])[np.searchsorted([90, 250, 370, 560, 690, 850], np.arange(1000))]
    )
    series = cleaned(noise(shape=(1000, 2)) + np.c_[level, np.roll(level, 60)])
    assert all("level kept: a link acts through it" in steps for steps in series.treatment.values())


def test_a_column_that_its_terms_would_empty_is_a_schedule():
    values = np.c_[np.sin((TIME % 31) ** 2) + 1e-3 * TIME, noise()]
    series = cleaned(values)
    assert series.exogenous == {"x0"}
    np.testing.assert_allclose(series.values[:, 0], standardize(values)[:, 0], atol=1e-9)


def test_a_column_that_its_season_explains_to_the_last_digit_is_searched_no_further():
    for seed in range(120, 320):
        rng = np.random.default_rng(seed)
        rows, period = int(rng.integers(24, 60)), int(rng.integers(4, 13))
        time = np.arange(rows)
        timer = (time % period == rng.integers(period)) * rng.uniform(0.5, 3) + rng.normal()
        timer[rng.integers(rows, size=2)] += rng.normal(0, 9, 2)
        values = np.c_[rng.normal(size=rows) + 3 * np.sin(2 * np.pi * time / period), timer]
        assert np.isfinite(toolkit.run("gc_var", values).scores).all(axis=None)
