"""The series themselves, as read and as analysed."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.report.canvas import BLUE, MUTED, wrapped

MAX_POINTS = 1200
MAX_RUN_BORDERS = 60


def draw_series(
    figure: Figure, series: TimeSeries, prepared: TimeSeries, shown: np.ndarray, labels: list[str]
) -> None:
    """A row of panels for each `shown` column; a second panel if stationarizing changed the data."""
    sides = {"As read": series} | ({} if prepared.original is None else {"As analysed": prepared})
    panels = figure.subplots(len(shown), len(sides), sharex=True, squeeze=False)
    for column, (title, data) in zip(panels.T, sides.items(), strict=True):
        for axes, variable in zip(column, shown, strict=True):
            axes.spines[["top", "right"]].set_visible(False)
            axes.tick_params(labelsize=8)
            if (name := series.names[variable]) in data.names:
                _draw_line(axes, data, data.names.index(name), BLUE if data is series else MUTED)
            else:
                axes.set_yticks([])
                axes.text(0.5, 0.5, "set aside", transform=axes.transAxes, ha="center", color=MUTED)
        column[0].set_title(title if len(sides) > 1 else "")
        if not _has_one_clock(series):
            column[-1].set_xlabel("row" if series.n_runs == 1 else "row (runs end to end)")
    for axes, label in zip(panels[:, 0], wrapped(labels, 20), strict=True):
        axes.set_ylabel(label, rotation=0, ha="right", va="center", size=9)


def plottable(times: pd.Index) -> np.ndarray:
    """Time stamps as matplotlib takes them, in the data's own time zone."""
    return (times.tz_localize(None) if isinstance(times, pd.DatetimeIndex) else times).to_numpy()


def outline(values: np.ndarray) -> np.ndarray:
    """The rows that draw the same line at a page's width: each stretch's lowest and highest."""
    if len(values) <= MAX_POINTS:
        return np.arange(len(values))
    length = -(-2 * len(values) // MAX_POINTS)
    stretches = np.r_[values, np.full(-len(values) % length, np.nan)].reshape(-1, length)
    gaps = np.isnan(stretches)
    low = np.where(gaps, np.inf, stretches).argmin(axis=1)
    high = np.where(gaps, -np.inf, stretches).argmax(axis=1)
    return np.unique(np.arange(len(stretches)) * length + np.array([low, high]))


def _has_one_clock(series: TimeSeries) -> bool:
    return series.times is not None and series.n_runs == 1


def _draw_line(axes: Axes, series: TimeSeries, column: int, colour: str) -> None:
    rows = outline(series.values[:, column])
    x = plottable(series.times[rows]) if series.times is not None and _has_one_clock(series) else rows
    y = series.values[rows, column]
    # Lift the pen at a new run, and at a gap in time that is wide enough to see.
    skipped = np.diff(series.steps[rows]) - np.diff(rows)
    breaks = 1 + np.flatnonzero((np.diff(series.runs[rows]) != 0) | (skipped * MAX_POINTS > series.n_rows))
    axes.plot(np.insert(x, breaks, x[breaks]), np.insert(y, breaks, np.nan), color=colour, linewidth=0.7)
    if series.n_runs <= MAX_RUN_BORDERS:
        for border in np.flatnonzero(np.diff(series.runs)):
            axes.axvline(border + 0.5, color=MUTED, linewidth=0.3)
    axes.margins(x=0.005)
