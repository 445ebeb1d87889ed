"""Transformation to stationarity: removes seasons, trends, breaks, outliers and unit roots."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from causaltoolkit.data.cleaning.stationarize.autoregression import FEWEST_WINDOWS, demeaned
from causaltoolkit.data.cleaning.stationarize.cleaner import Cleaner
from causaltoolkit.data.cleaning.stationarize.pretest import is_plainly_stationary
from causaltoolkit.data.cleaning.stationarize.workspace import Policy
from causaltoolkit.data.cleaning.treatment import TreatmentLog
from causaltoolkit.data.scale import standardize_rows
from causaltoolkit.data.series import TimeSeries

__all__ = ["Policy", "stationarize"]

# Longer series are cleaned piece by piece, which bounds the memory.
PIECE_CELLS, SHORTEST_PIECE = 600_000, 20_000
STRETCHES, LEVEL_RATIO = 16, 8  # an F statistic above this has a chance of under 1%


def stationarize(series: TimeSeries, policy: Policy, record: TreatmentLog) -> TimeSeries:
    """Standardized series in, standardized series of the same shape out. The steps join the `record`.

    Cells may become NaN. If any value changes, the answer's ``original`` holds the values as they came.
    A stationary column is differenced too, if it is too short for its persistence to reject a unit root.
    """
    if series.n_rows < FEWEST_WINDOWS + 2 or is_plainly_stationary(series):
        return series
    n_pieces = math.ceil(series.n_rows / max(PIECE_CELLS // series.n_variables, SHORTEST_PIECE))
    first = Cleaner(series, policy, slice(0, series.n_rows // n_pieces)).clean()
    steps, schedules, values = first.record, first.record.names("schedule"), first.rows()
    if n_pieces > 1:
        values = _with_other_pieces(series, first, np.arange(1, n_pieces + 1) * series.n_rows // n_pieces)
        schedules -= steps.names("irregular")
        steps.withdraw("schedule", "irregular")
        steps.add("schedule", schedules)
    record.extend(steps)
    if not steps.steps:
        return series
    units = dict(series.units)
    for column, name in enumerate(series.names):
        unit = units[name]
        units[name] = replace(
            unit,
            scale=1.0 if first.is_logged[column] else unit.scale,
            is_log=unit.is_log or bool(first.is_logged[column]),
            differences=unit.differences + int(first.differences[column]),
            wanders=bool(first.is_cointegrated_walk[column]),
        )
    series = replace(
        series,
        units=units,
        inputs=frozenset(steps.names("input", "schedule")),
        exogenous=frozenset(schedules),
        notes=(*series.notes, *first.notes()),
    )
    if not steps.changes_values:
        return series
    return replace(series, original=series.values).with_values(values, standardize_rows(values))


def _with_other_pieces(series: TimeSeries, first: Cleaner, stops: np.ndarray) -> np.ndarray:
    """All cleaned rows. Later pieces take the first's logarithms and differences, and add to its record."""
    values = np.empty((series.n_variables, series.n_rows))
    values[:, : stops[0]] = first.rows()
    for start, stop in pairwise(stops.tolist()):
        piece = Cleaner(series, first.policy, slice(start, stop)).clean(like=first)
        values[:, start:stop] = piece.rows()
        piece.record.add("irregular", set(series.names) - piece.record.names("schedule"))
        first.record.extend(piece.record, start)
    # A drift can be too slow to show within any one piece. What is left of it are steps between the pieces.
    drifting = first.record.names("line", "curve", "shift")
    kept = first.record.names("input", "schedule", "cointegrated", "driven level") | set(first.policy.chosen)
    for column, name in zip(values, series.names, strict=True):
        pieces = np.split(column[None], stops[:-1], axis=1)
        if name not in kept and (name in drifting or _differ_in_level(pieces)):
            first.record.add("curve", {name} - drifting)
            for part in pieces:
                part[:] = demeaned(part)
        if name in first.record.names("line", "curve", "shift"):
            column[stops[:-1]] = np.nan
    return values


def _differ_in_level(pieces: list[np.ndarray]) -> bool:
    """Whether the pieces' means differ far more than those of the stretches within a piece suggest."""
    means = np.array(
        [[np.nansum(part) / part.size for part in np.array_split(piece[0], STRETCHES)] for piece in pieces]
    )
    return bool(STRETCHES * means.mean(axis=1).var(ddof=1) > LEVEL_RATIO * means.var(axis=1, ddof=1).mean())
