"""The cleaning of one stretch of rows: transform, fit the regressions, and keep what a link may rest on."""

import numpy as np

from causaltoolkit.data.cleaning.stationarize import volatility
from causaltoolkit.data.cleaning.stationarize.autoregression import EXACT, Autoregression
from causaltoolkit.data.cleaning.stationarize.cointegration import cointegrated
from causaltoolkit.data.cleaning.stationarize.columns import Columns
from causaltoolkit.data.cleaning.stationarize.growth import growing_columns
from causaltoolkit.data.cleaning.stationarize.model import ColumnModels
from causaltoolkit.data.cleaning.stationarize.noise_floor import add_noise_floor
from causaltoolkit.data.cleaning.stationarize.outliers import mask_outages, mask_outliers, recurs
from causaltoolkit.data.cleaning.stationarize.smoothing import centred, fitted_by_run, lagged
from causaltoolkit.data.cleaning.stationarize.terms import Parts
from causaltoolkit.data.series import Drift

MOST_FITS = 5
WANDERING = ("curve", "shift")  # the terms that a level keeps if a link acts through it
SLOW = ("line", *WANDERING)
MOST_AUTOCORRELATION = 0.85  # a level that is built from many innovations does not follow their present size


def clean(data: Columns, raw: np.ndarray, like: Columns | None = None) -> None:
    """Take every step, in place. With `like`, the logarithms and differences are those of that stretch.

    `raw` holds the same rows in the user's units.
    """
    if not data.grid.series.has_stated_gaps:
        mask_outages(data)
    is_tied = np.zeros(len(data.names), dtype=bool)
    if data.keeps_levels:
        _subtract(ColumnModels(data), is_tied)
        return
    _transform(data, raw, like)
    model = ColumnModels(data)
    # An outlier or a unit root can hide any term, so the search starts again without it.
    for _ in range(MOST_FITS):
        if not mask_outliers(data, model.fit):
            is_tied = _tied_levels(model)
            if not data.difference(model.took("walk") & ~is_tied):
                break
        model = ColumnModels(data)
    data.is_tied_walk = is_tied & model.took("walk")
    _subtract(model, is_tied)
    filtered = add_noise_floor(data.baseline, data.is_process)
    data.note("noise floor", filtered)
    # A scale of its own would bend a column's response to another, and a filtered column's is its envelope.
    is_free = data.is_process & ~is_tied & ~model.took("response")
    is_free[filtered] = False
    _even_out(model, is_free)


def _transform(data: Columns, raw: np.ndarray, like: Columns | None) -> None:
    raw = np.where(np.isnan(data.values), np.nan, data.grid.lay_out(raw))
    logged = np.flatnonzero(like.is_logged) if like else growing_columns(data, raw)
    if len(logged) and not like and data.is_input.any() and ColumnModels(data).took("response")[logged].any():
        logged = logged[:0]  # a response to an input is no growth
    data.values[logged], data.is_logged[logged] = np.log(np.where(raw[logged] > 0, raw[logged], np.nan)), True
    data.note("logarithm", logged)
    if len(data.grid.starts) > 1 and data.is_process.any():
        changes = data.values[data.is_process] - lagged(data.values[data.is_process])
        data.rescale("scales", data.is_process, volatility.scales_by_class(changes, data.grid.run_of_step))
    if like:
        for times in range(like.differences.max()):
            data.difference(like.differences > times)
        data.may_difference[:] = False


def _tied_levels(model: ColumnModels) -> np.ndarray:
    """Which columns have a level through which a link acts."""
    data, walks = model.data, np.flatnonzero(model.took("walk"))
    is_tied, levels = np.zeros(len(data.names), dtype=bool), model.resid.copy()
    for column, parts in enumerate(model.parts):
        for term, part in parts.items():
            is_tied[list(term.causes)] = True
            if len(term.steps) > 1:
                is_tied[column] |= recurs(data, column, np.diff(part, prepend=part[0]), data.baseline.resid)
            if term.kind in WANDERING:
                levels[column] += part
    if len(walks):
        if len(data.grid.starts) > 1:  # the runs' own lines would pass for a common wandering level
            levels -= fitted_by_run(data.grid.progress ** np.c_[:2], data.grid.starts, levels)
        rival_scores = np.where(data.is_process, model.families.slow_scores, np.inf)
        is_tied |= cointegrated(Autoregression(levels, data.order), walks, rival_scores)
    return is_tied & data.is_process


def _subtract(model: ColumnModels, is_tied: np.ndarray) -> None:
    """Take the terms out of the data, but for responses and tied levels."""
    data = model.data
    data.note("level kept", np.flatnonzero(is_tied))
    for column, parts in enumerate(model.parts):
        kept = [term for term in parts if term.causes or (is_tied[column] and term.kind in WANDERING)]
        rest = model.resid[column] + sum(parts[term] for term in kept)
        if parts and centred(rest).var() < EXACT * centred(np.diff(data.values[column])).var():
            data.is_schedule[column], data.may_change[column] = True, False  # nothing would be left of it
        elif parts:
            data.values[column] = rest
            for term in parts:
                if term.causes or term not in kept:
                    data.note(term.kind, [column], term.detail, term.steps)
            removed = [term for term in parts if term not in kept and not callable(term.shape)]
            if slow := {term: parts[term] for term in removed if term.kind in SLOW}:
                data.drifts[column] = _drift(data, column, slow)


def _drift(data: Columns, column: int, slow: Parts) -> Drift:
    degree = max((len(np.asarray(term.shape)) for term in slow if term.kind != "shift"), default=0)
    shifts = data.grid.rows_at(np.array([step for term in slow for step in term.steps], int))
    values = data.grid.at_rows(data.scales[[column]] * np.sum([*slow.values()], axis=0))[0]
    return Drift(degree, tuple(shifts.tolist()), values)


def _even_out(model: ColumnModels, is_free: np.ndarray) -> None:
    """Divide by the noise's scale, where that follows a season or changes over time in several columns."""
    data = model.data
    is_free = is_free & model.fit.is_noisy & (model.fit.autocorrelation < MOST_AUTOCORRELATION)
    if np.count_nonzero(is_free) < 2:
        return
    if data.record.changes_values:
        data.values[is_free] -= np.nanmean(data.values[is_free], axis=1, keepdims=True)
    repeating = {id(term.classes): term.classes for parts in model.parts for term in parts}
    for classes in repeating.values():
        if classes is not None:
            data.rescale(
                "seasonal volatility", is_free, volatility.scales_by_class(data.values[is_free], classes)
            )
    data.rescale("volatility", is_free, volatility.scales_over_time(data.baseline.resid[is_free]))
