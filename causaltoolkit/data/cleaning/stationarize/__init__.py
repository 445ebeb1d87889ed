"""Transformation to stationarity: one regression for each column, whose nuisance terms are subtracted."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from causaltoolkit.data.cleaning.stationarize.autoregression import FEWEST_WINDOWS
from causaltoolkit.data.cleaning.stationarize.cleaner import clean
from causaltoolkit.data.cleaning.stationarize.columns import Columns, Policy
from causaltoolkit.data.cleaning.stationarize.pretest import is_plainly_stationary
from causaltoolkit.data.cleaning.treatment import TreatmentLog
from causaltoolkit.data.scale import standardize, standardize_rows
from causaltoolkit.data.series import TimeSeries

__all__ = ["Policy", "stationarize"]

# Longer series are cleaned piece by piece, which bounds the memory.
PIECE_CELLS, SHORTEST_PIECE = 600_000, 20_000
FAINTEST_DRIFT = 0.03  # between the pieces' means, in standard deviations


def stationarize(series: TimeSeries, policy: Policy, record: TreatmentLog) -> TimeSeries:
    """Standardized series in, standardized series of the same shape out. The steps join the `record`.

    Cells may become NaN. If any value changes, the answer's ``original`` holds the values as they came.
    A stationary column is differenced too, if it is too short for its persistence to reject a unit root.
    """
    if series.n_rows < FEWEST_WINDOWS + 2 or is_plainly_stationary(series):
        return series
    n_pieces = math.ceil(series.n_rows / max(PIECE_CELLS // series.n_variables, SHORTEST_PIECE))
    borders = (np.arange(n_pieces + 1) * series.n_rows // n_pieces).tolist()
    values, scales = np.empty(series.values.T.shape), None
    steps, places = TreatmentLog(series.names), series.positions_in(policy.raw.names)
    is_schedule, first = np.ones(series.n_variables, dtype=bool), None
    for start, stop in pairwise(borders):
        piece = Columns(series.take(slice(start, stop)) if n_pieces > 1 else series, policy)
        clean(piece, policy.raw.values[start:stop, places], like=first)
        first, values[:, start:stop] = first or piece, piece.grid.at_rows(piece.values)
        is_schedule &= piece.is_schedule
        steps.extend(piece.record, start)
        if piece.scales.shape[1] > 1:
            scales = np.ones(series.values.shape) if scales is None else scales
            scales[start:stop] = piece.grid.at_rows(piece.scales).T
    assert first is not None
    if n_pieces > 1 and not policy.keep_levels:
        _join(values, borders[1:-1], first, steps)
    steps.add("schedule", np.compress(is_schedule, series.names).tolist())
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
            wanders=bool(first.is_tied_walk[column]),
        )
    inputs, schedules = frozenset(steps.names("input", "schedule")), frozenset(steps.names("schedule"))
    series = replace(series, units=units, inputs=inputs, exogenous=schedules)
    if not steps.changes_values:
        return series
    original = series.values
    if outages := steps.steps.get(("outage", "")):  # they are gaps, in the data as they came too
        original = original.copy()
        for name, rows in outages.items():
            original[list(rows), series.names.index(name)] = np.nan
        original = standardize(original)
    drifts = {series.names[column]: drift for column, drift in first.drifts.items() if n_pieces == 1}
    series = replace(series, original=original, scales=scales, drifts=drifts)
    return series.with_values(values, standardize_rows(values))


def _join(values: np.ndarray, borders: list[int], first: Columns, steps: TreatmentLog) -> None:
    """Take out the steps between the pieces, which their own terms or a drift too slow for any one leave."""
    kept, drifting = steps.names("level kept", "response"), steps.names("line", "curve", "shift")
    for column, name, is_process in zip(values, first.names, first.is_process, strict=True):
        pieces = np.split(column, borders)
        means = [np.nansum(piece) / max(np.count_nonzero(~np.isnan(piece)), 1) for piece in pieces]
        if (
            is_process
            and name not in kept
            and (name in drifting or np.std(means) > FAINTEST_DRIFT * np.nanstd(column))
        ):
            steps.add("curve", {name} - drifting)
            column -= np.repeat(means, [len(piece) for piece in pieces])
            column[borders] = np.nan
