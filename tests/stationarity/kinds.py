"""Kinds of data in which cleaning could delete the evidence or fake it, each with its true links."""

import numpy as np
import pandas as pd
from scipy.signal import butter, lfilter, sosfiltfilt

KINDS = {}


def kind(*links):
    def register(draw):
        KINDS[draw.__name__] = draw, set(links)
        return draw

    return register


def ar(rng, rows, memory=0.5):
    return lfilter([1], [1, -memory], rng.normal(size=rows + 50))[50:]


def delayed(x, steps):
    return np.r_[np.full(steps, x[0]), x[:-steps]]


def lagging(x, time):
    return x[0] + lfilter([1 / time], [1, 1 / time - 1], x - x[0])


def steps(rng, rows, count):
    spells = 1 + rng.random(count + 1)
    ends = rows * spells.cumsum()[:-1] / spells.sum()
    jumps = rng.uniform(0.6, 1.5, count + 1) * (-1) ** np.arange(count + 1)
    return jumps.cumsum()[np.searchsorted(ends, np.arange(rows))]


def pulses(rng, rows, count):
    return 1.0 * np.isin(np.arange(rows), rng.choice(np.arange(20, rows - 20, 8), count, replace=False))


def on_dates(rng, dates, x, y):
    return pd.DataFrame({"x": x + ar(rng, len(dates), 0.3), "y": y + ar(rng, len(dates), 0.3)}, dates)


@kind("x>y")
def campaigns_on_a_trend_with_a_weekly_cycle(rng):
    x, days = pulses(rng, 600, 5), np.arange(600)
    return {"x": x, "y": 0.02 * days + 2 * (days % 7 > 4) + 14 * delayed(x, 3) + ar(rng, 600)}


@kind("x>y")
def bursts_in_two_noisy_columns(rng):
    bursts = pulses(rng, 800, 8) * rng.uniform(12, 25, 800)
    return {"x": bursts + ar(rng, 800), "y": -delayed(bursts, 5) + ar(rng, 800)}


@kind("x>y")
def a_tariff_changed_five_times(rng):
    x = steps(rng, 400, 5)
    return {"x": x, "y": -6 * delayed(x, 1) + ar(rng, 400)}


@kind("x>y")
def a_heater_and_a_slow_room(rng):
    x = steps(rng, 900, 6)
    return {"x": x, "y": (40 + 8 * lagging(lagging(x, 25), 5) + 0.05 * rng.normal(size=900)).round(1)}


@kind("x>y")
def measured_steps_in_both(rng):
    x = 8 * steps(rng, 600, 6)
    return {"x": x + 0.3 * rng.normal(size=600), "y": delayed(x, 2) + rng.normal(size=600)}


@kind("x>y", "x>z")
def a_valve_drives_two_tanks(rng):
    x, noise = steps(rng, 700, 8), 0.03 * rng.normal(size=(2, 700))
    return {"x": x, "y": lagging(delayed(x, 1), 2) + noise[0], "z": lagging(delayed(x, 3), 6) + noise[1]}


@kind("x>y")
def a_backup_every_two_hours(rng):
    x = 1.0 * (np.arange(1440) % 120 < 15)
    return {"x": x, "y": 8 * lagging(delayed(x, 2), 3) + ar(rng, 1440)}


@kind("x>y")
def a_thermostat_on_office_hours(rng):
    hours = pd.date_range("2023-03-01", periods=1500, freq="h", tz="America/New_York")
    x = 1.0 * ((hours.hour >= 8) & (hours.hour < 18) & (hours.day_of_week < 5))
    return pd.DataFrame({"x": x, "y": 6 * lagging(delayed(x, 1), 2) + ar(rng, 1500)}, hours)


@kind("x>y")
def a_meter_that_is_reset(rng):
    rate = 50 + 8 * ar(rng, 900, 0.7)
    total = np.concatenate([part.cumsum() for part in np.split(rate, [200, 310, 700])])
    return {"x": total, "y": 0.1 * delayed(rate, 2) + rng.normal(size=900)}


@kind("x>y")
def a_meter_that_is_never_reset(rng):
    rate = 50 + 8 * ar(rng, 500, 0.7)
    return {"x": rate.cumsum(), "y": 0.1 * delayed(rate, 2) + rng.normal(size=500)}


@kind("x>y")
def kilometres_beside_whole_miles(rng):
    x = ar(rng, 400)
    return {"x": 80 + 9 * x, "z": ((80 + 9 * x) / 1.609).round(), "y": delayed(x, 1) + ar(rng, 400)}


@kind("x>y")
def twin_sensors(rng):
    x, noise = ar(rng, 600, 0.8), 0.12 * rng.normal(size=(2, 600))
    return {"x": x + noise[0], "z": x + noise[1], "y": 0.6 * delayed(x, 1) + rng.normal(size=600)}


@kind("x>y")
def shares_rounded_to_100(rng):
    x, w = 30 + 4 * ar(rng, 500), 30 + 4 * ar(rng, 500)
    y = 0.2 * delayed(x, 1) + rng.normal(size=500)
    return {"x": x.round(), "w": w.round(), "rest": (100 - x - w).round(), "y": y}


@kind("x>y")
def a_link_between_held_values(rng):
    x = ar(rng, 120)
    return {"x": x.repeat(5), "y": (delayed(x, 1) + ar(rng, 120)).repeat(5)}


@kind()
def steps_beside_a_random_walk(rng):
    return np.c_[steps(rng, 500, 5), rng.normal(size=500).cumsum()]


@kind()
def steps_beside_a_curve(rng):
    return np.c_[steps(rng, 500, 4), 6 * np.sin(np.arange(500) / 90 + 7 * rng.random()) + ar(rng, 500)]


@kind()
def one_policy_change_and_one_shift(rng):
    after = np.arange(300) > 120
    return np.c_[after, 5 * delayed(after, 2) + ar(rng, 300)]


@kind()
def one_blow_that_fades_in_both(rng):
    blow = 15 * lfilter([1], [1, -0.6], np.arange(300) == 170)
    return np.c_[blow + ar(rng, 300), delayed(blow, 2) + ar(rng, 300)]


@kind()
def rare_alarms(rng):
    return 1.0 * (rng.random((800, 4)) < 0.01)


@kind()
def two_sparse_counts_with_a_daily_cycle(rng):
    hours = np.arange(1500)[:, None] - [0, 2]
    return rng.poisson(0.35 * (1 + np.sin(2 * np.pi * hours / 24)))


@kind()
def a_month_number_beside_two_seasons(rng):
    months = np.arange(240)
    seasons = 3 * np.sin(2 * np.pi * (months[:, None] - [1, 3]) / 12)
    return np.c_[months % 12, seasons + rng.normal(size=(240, 2))]


@kind()
def month_ends(rng):
    days = pd.date_range("2019-01-01", periods=1200)
    left = days.days_in_month - days.day
    return on_dates(rng, days, 5 * (left == 2), 5 * (left == 0))


@kind()
def first_working_days(rng):
    days = pd.bdate_range("2018-01-01", periods=1200)
    number = pd.Series(1, days).groupby([days.year, days.month]).cumcount().to_numpy()
    return on_dates(rng, days, 5 * (number == 0), 5 * (number == 2))


@kind()
def christmas_eve_and_boxing_day(rng):
    days = pd.date_range("2015-01-01", periods=2200)
    return on_dates(rng, days, *(12 * ((days.month == 12) & (days.day == day)) for day in (24, 26)))


@kind()
def shifts_on_working_days_only(rng):
    hours = pd.date_range("2022-02-01", periods=3000, freq="h", tz="Europe/London")
    works = (hours.day_of_week < 5) & (hours.hour >= 6) & (hours.hour < 14)
    return on_dates(rng, hours, 4 * works, 4 * delayed(works, 3))


@kind()
def band_passed_trials(rng):
    return sosfiltfilt(butter(4, [0.08, 0.16], "band", output="sos"), rng.normal(size=(6, 400, 2)), axis=1)


@kind()
def low_passed_noise(rng):
    return sosfiltfilt(butter(6, 0.15, output="sos"), rng.normal(size=(1200, 2)), axis=0)


@kind()
def monthly_values_on_a_daily_calendar(rng):
    months = pd.date_range("2015-01-01", periods=60, freq="MS")
    return pd.DataFrame({"x": ar(rng, 60), "y": ar(rng, 60)}, months).resample("D").ffill()


@kind()
def interpolated_years(rng):
    return np.transpose([np.interp(np.arange(480) / 12, np.arange(41), ar(rng, 41)) for _ in range(2)])


@kind()
def firms_of_unequal_size(rng):
    profits = lfilter([1], [1, -0.6], rng.normal(size=(25, 50, 2)), axis=1)[:, 20:]
    return np.exp(1.5 * rng.normal(size=(25, 1, 1))) * profits


@kind()
def a_diary_of_four_waves(rng):
    return rng.normal(size=(150, 1, 1)) + rng.normal(size=(150, 4, 2))


def shops(rng, step, days, opening):
    """Loads that are high, and noisy, for nine hours a day from Monday to Saturday."""
    times = pd.date_range("2023-09-06", periods=days * (pd.Timedelta("1D") // pd.Timedelta(step)), freq=step)
    since = (times.hour + times.minute / 60).to_numpy()[:, None] - opening
    is_open = (times.day_of_week < 6)[:, None] & (since >= 0) & (since < 9)
    busy = np.exp(0.25 * np.c_[ar(rng, len(times), 0.6), ar(rng, len(times), 0.6)])
    return pd.DataFrame(2 + 20 * is_open * busy + 0.5 * rng.normal(size=busy.shape), times, ["x", "y"])


@kind()
def shops_that_open_half_an_hour_apart(rng):
    return shops(rng, "10min", 15, [8, 8.5])


@kind()
def shops_without_dates(rng):
    return shops(rng, "30min", 35, [8, 9]).to_numpy()


@kind()
def evoked_waves_of_any_size(rng):
    since = np.arange(80)[:, None] - [25, 28]
    wave = 8 * np.sin(since / 5) * np.exp(-((since / 12) ** 2))
    return rng.normal(1, 0.5, (30, 1, 2)) * wave + rng.normal(size=(30, 80, 2))


@kind()
def summer_months_only(rng):
    months = pd.date_range("1940", periods=900, freq="MS")
    seasons = 4 * np.sin(2 * np.pi * (months.month.to_numpy() / 12 + rng.random((2, 1))))
    return on_dates(rng, months, *seasons)[months.month.isin([5, 6, 7, 8])]


@kind()
def runs_whose_season_has_any_phase(rng):
    turns = 2 * np.pi * (np.arange(100)[:, None] / 9 + rng.random((6, 1, 1)) + [0, 0.15])
    return 2 * np.sin(turns) + rng.normal(size=(6, 100, 2))


@kind()
def runs_with_curves_of_their_own(rng):
    turns = np.arange(120)[:, None] / 25 + 7 * rng.random((5, 1, 1))
    return 5 * np.sin(turns) + rng.normal(size=(5, 120, 2))


@kind()
def outages_written_as_zero(rng):
    values = [20, 50] + 4 * np.sin(np.arange(800) / 4)[:, None] + np.c_[ar(rng, 800), ar(rng, 800)] / 2
    for start in rng.integers(750, size=5):
        values[start : start + rng.integers(3, 20)] = 0
    return values


@kind("x>y")
def a_link_between_outages_with_an_odd_code(rng):
    x = ar(rng, 600)
    frame = pd.DataFrame({"x": 20 + x, "y": 50 + 0.4 * delayed(x, 1) + ar(rng, 600)})
    for start in rng.integers(560, size=4):
        frame.iloc[start : start + rng.integers(3, 20)] = 127
    return frame


@kind("x>y")
def a_machine_that_is_switched_off(rng):
    x = 50 + rng.normal(size=1000)
    for start in rng.integers(950, size=6):
        x[start : start + rng.integers(10, 30)] = 0
    return {"x": x, "y": 0.2 * lagging(delayed(x, 2), 5) + 0.5 * rng.normal(size=1000)}


@kind()
def two_waves(rng):
    since = (np.arange(400)[:, None] - rng.uniform(170, 230, 2)) / rng.uniform(5, 25, 2)
    return 30 * np.exp(-(since**2)) + np.c_[ar(rng, 400), ar(rng, 400)]


@kind()
def two_products_that_catch_on(rng):
    since = (np.arange(250)[:, None] - rng.uniform(70, 180, 2)) / rng.uniform(5, 20, 2)
    return 1000 / (1 + np.exp(-since)) + 3 * rng.normal(size=(250, 2))


@kind()
def two_cups_that_cool(rng):
    return (
        20 + 70 * np.exp(-np.arange(300)[:, None] / rng.uniform(10, 80, 2)) + 0.1 * rng.normal(size=(300, 2))
    )


@kind()
def two_ringing_blows(rng):
    since = (np.arange(500)[:, None] - rng.integers(100, 110, 2)).clip(0)
    return 20 * np.exp(-since / 30) * np.sin(since / rng.uniform(3, 4, 2)) + rng.normal(size=(500, 2))


@kind("x>y")
def a_link_under_a_wave(rng):
    x = ar(rng, 400) + 20 * np.exp(-(((np.arange(400) - 200) / 25) ** 2))
    return {"x": x, "y": 0.5 * delayed(x, 1) + ar(rng, 400)}


@kind()
def band_passed_noise(rng):
    return sosfiltfilt(butter(4, [0.05, 0.11], "band", output="sos"), rng.normal(size=(1800, 3)), axis=0)


@kind()
def steep_trends_that_stairs_would_fit(rng):
    time = np.linspace(0, 1, 1000)[:, None]
    return 25 / (1 + np.exp(-10 * (time - rng.uniform(0.3, 0.7, 2)))) + np.c_[ar(rng, 1000), ar(rng, 1000)]
