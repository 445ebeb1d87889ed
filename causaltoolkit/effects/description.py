"""From decided links to described ones: fills in the table of links, and converts to the user's units."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from causaltoolkit.data.series import TimeSeries, Unit
from causaltoolkit.discovery.blocks import Blocks
from causaltoolkit.discovery.links import LinkTable
from causaltoolkit.discovery.prior import position
from causaltoolkit.effects.ardl import ArdlSystem
from causaltoolkit.effects.lag_selection import Refit
from causaltoolkit.effects.link_fit import LinkFit
from causaltoolkit.effects.responses import Curve, Effects, user_scale, usual_change
from causaltoolkit.effects.same_step import find_same_step, possibly_confounded
from causaltoolkit.effects.simultaneity import Correlations, innovations
from causaltoolkit.errors import DataError, OptionError
from causaltoolkit.hookspec import MethodInfo
from causaltoolkit.numerics.least_squares import NEGLIGIBLE
from causaltoolkit.options import Options
from causaltoolkit.parallel import blas_threads_for
from causaltoolkit.text import listed

# The first size gives a coefficient to about 0.01 standard deviations. The second is for fainter links.
USUAL_ROWS, MOST_ROWS, MOST_CELLS, STRETCHES = 50_000, 500_000, 5_000_000, 10
PRECISE_Z = 8.0
# Dickey and Fuller's rows × (1 - autocorrelation) at the 1% level, and the least autocorrelation of a walk.
WALK_STATISTIC, WALK_MEMORY = 20.7, 0.9


@dataclass(frozen=True, eq=False)
class Description:
    """The table of links with its estimates, and the rest of what the fit gives.

    Attributes
    ----------
    effects
        None in a result that was saved in format 1.
    same_step, warnings
        The two parts of `find_same_step`'s answer.
    data_notes
        What was done to the data.
    """

    links: LinkTable
    effects: Effects | None
    same_step: list[tuple]
    warnings: list[str]
    data_notes: list[str]

    def fitted(self) -> Effects:
        if self.effects is None:
            raise DataError(
                "This result was saved in format 1, which holds no responses. Run the analysis again."
            )
        return self.effects

    def columns_of(self, variable: str | int) -> list[int]:
        """The prepared columns of a variable, of a block, or of one of a block's columns."""
        effects, names = self.fitted(), self.links.names
        is_column = variable in effects.columns and variable not in names
        name = str(variable) if is_column else names[position(names, variable)]
        members = effects.members.get(name, [name])
        if columns := [effects.columns.index(member) for member in members if member in effects.columns]:
            return columns
        raise DataError(f"{name!r} is a control or was set aside, so it has no effects.")

    def column_of(self, variable: str | int) -> int:
        columns = self.columns_of(variable)
        if len(columns) > 1:
            members = listed([repr(self.fitted().columns[column]) for column in columns])
            raise OptionError(f"{variable!r} is a block, which has no single unit. Name one of {members}.")
        return columns[0]

    def link(self, cause: str, effect: str) -> dict[str, Any]:
        """All that the table holds on one pair."""
        cell = self.links.names.index(cause), self.links.names.index(effect)
        return {name: matrix[cell] for name, matrix in self.links.matrices.items()}


def describe(
    info: MethodInfo, links: LinkTable, series: TimeSeries, prepared: TimeSeries, options: Options
) -> Description:
    """The description of the `links` that a method found in the `prepared` form of `series`."""
    blocks = Blocks.of(series, options)
    owners = blocks.owners[prepared.positions_in(series.names)]
    with blas_threads_for(prepared.values.size):
        described, fit = estimate(info, links, owners, prepared, options)
        resid, names = innovations(fit.system), [links.names[one] for one in owners]
        described = _marked(described, resid, fit.system.is_used)
        same_step = find_same_step(fit.system, resid, described.take(owners, prepared.names), names, options)
    notes = list(prepared.notes)
    if (rows := fit.system.series.n_rows) < prepared.n_rows:
        notes.append(f"Effects and same-step associations were estimated on {rows:,} evenly spread rows.")

    units, curves = _units(fit.system, options.stationarize), {}
    for (cause, effect), curve in fit.curves.items():
        raw, unit = series.values[:, series.names.index(prepared.names[cause])], units[cause]
        centre = 0 if unit.is_rate or unit.is_log or unit.differences else raw[np.isfinite(raw)].mean()
        middle, low, high = user_scale(units[effect]) * np.array([curve.estimate, curve.low, curve.high])
        values = centre + user_scale(unit) * curve.values
        curves[cause, effect] = Curve(curve.lag, values, middle, low, high, curve.is_spread)
    equations = fit.system.equations()[0]
    terms = owners[equations.variables], owners[equations.effects]
    is_path = links["adjacency"][terms] | (terms[0] == terms[1])
    raw = series.values[:USUAL_ROWS, prepared.positions_in(series.names)]
    changes = tuple(map(usual_change, raw.T, units))
    refit = Refit.of(fit.system)
    effects = Effects(prepared.names, units, dict(blocks.members), equations, is_path, curves, changes, refit)
    return Description(described, effects, *same_step, notes)


def _marked(links: LinkTable, resid: np.ndarray, is_used: np.ndarray) -> LinkTable:
    """With `possibly_confounded`, by the method's rule or else the core's. The user's word stands."""
    cells = np.nonzero(links["adjacency"])
    if "possibly_confounded" in links:
        marks = links["possibly_confounded"][cells]
    else:
        columns = links["cause_column"][cells], links["effect_column"][cells]
        has_trace = possibly_confounded(Correlations(resid, is_used), columns, links["effect_sizes"][cells])
        marks = links["within_step"][cells] | has_trace
    marks = (marks | links["oriented"][cells]) & ~links["required"][cells]
    return links.with_cells(cells, {"possibly_confounded": marks})


def estimate(
    info: MethodInfo,
    links: LinkTable,
    owners: np.ndarray,
    prepared: TimeSeries,
    options: Options,
    all_equations: bool = True,
) -> tuple[LinkTable, LinkFit]:
    """The `links` with their estimates, and the fit. Each prepared column belongs to one of the `owners`."""
    if info.models_levels and prepared.n_runs > 1:  # the runs' own means were left to the method
        means = pd.DataFrame(prepared.unscaled).groupby(prepared.runs).transform("mean").to_numpy()
        scales = 1 if prepared.scales is None else prepared.scales
        prepared = replace(prepared, values=prepared.values - means / scales)
    among_columns, is_joined = links.take(owners, prepared.names), owners[:, None] == owners
    longest = among_columns["lags"][among_columns["adjacency"]].max(initial=0)
    most = max(min(MOST_ROWS, MOST_CELLS // prepared.n_variables), USUAL_ROWS)
    for rows in [most] if options.lag else [USUAL_ROWS, most]:
        count = int(np.clip(rows // (8 * longest + 1), 1, STRETCHES))  # each long beside any delay
        sample = prepared.stretches(rows, count)
        fit = LinkFit(sample, among_columns, is_joined, options, all_equations)
        faint = np.column_stack([fit.causes, fit.effects])[~(fit.peaks["z"] >= PRECISE_Z)]
        if rows >= min(prepared.n_rows, most) or all(tuple(pair) in fit.curves for pair in faint):
            break
    return _filled_in(links, fit, owners, info.lags_are_hints), fit


def _filled_in(links: LinkTable, fit: LinkFit, owners: np.ndarray, lags_are_hints: bool) -> LinkTable:
    """What the method gave stands. Two blocks are described by their columns that explain most."""
    pairs = owners[fit.causes] * len(links.names) + owners[fit.effects]
    by_share = np.argsort(-np.nan_to_num(fit.shares), kind="stable")
    shown = by_share[np.unique(pairs[by_share], return_index=True)[1]]
    causes, effects = fit.causes[shown], fit.effects[shown]
    cells = owners[causes], owners[effects]
    peaks = {name: column[shown] for name, column in fit.peaks.items()}

    lags = links["lags"][cells]
    is_measured = ~np.isnan(peaks["lag"]) & ((lags == 0) | lags_are_hints)
    within_step = links["within_step"][cells] | (is_measured & (peaks["lag"] == 0))
    values = {"lags": np.where(within_step, 0, np.where(is_measured, peaks["lag"], lags))}
    if "signs" not in links:
        values["signs"] = fit.signs[shown]
    if "effect_sizes" not in links:
        values["effect_sizes"] = np.nan_to_num(fit.shares[shown])
    if fit.forms[shown].any():
        values["forms"] = fit.forms[shown]
    if within_step.any():
        values["within_step"] = within_step

    series = fit.system.series
    scales = np.array([user_scale(series.units.get(name, Unit())) for name in series.names])
    factor = scales[effects] / scales[causes]
    size, half = factor * peaks["estimate"], factor * peaks["half"]
    values |= {"cause_column": causes, "effect_column": effects}
    values |= {"estimate": size, "low": size - half, "high": size + half, "peak_lag": peaks["peak_lag"]}
    values |= {"opposite": factor * peaks["opposite"], "opposite_lag": peaks["opposite_lag"]}
    steps = {
        "settles_after": np.maximum(fit.totals.settles_after, np.nan_to_num(fit.peaks["lag"])),
        "horizon": fit.totals.horizon,
    }
    values |= {name: column[shown] for name, column in (steps | {"is_undecided": fit.is_undecided}).items()}
    values |= {name: factor * column[shown] for name, column in _sizes(fit).items()}
    return links.with_cells(cells, values)


def _sizes(fit: LinkFit) -> dict[str, np.ndarray]:
    """As the table of links names them. A total's interval spans both of its readings."""
    own = fit.totals
    other = np.where(np.isnan(own.total), np.nan, fit.other_total)
    return {
        "total": own.total,
        "total_low": np.fmin(own.total - own.half, other - fit.other_half),
        "total_high": np.fmax(own.total + own.half, other + fit.other_half),
        "other_total": other,
        "rate": own.rate,
        "rate_low": own.rate - own.rate_half,
        "rate_high": own.rate + own.rate_half,
    }


def _units(system: ArdlSystem, is_cleaned: bool) -> tuple[Unit, ...]:
    """The way back for each column. One that cleaning left all but a random walk counts as one."""
    series, everything = system.series, np.arange(system.size)
    units = [series.units.get(name, Unit()) for name in series.names]
    if is_cleaned:
        now, before = system.at(everything, 0), system.at(everything, 1)
        memory = np.vecdot(now, before) / (np.vecdot(before * (now != 0), before) + NEGLIGIBLE)
        for column in np.flatnonzero(1 - memory < min(WALK_STATISTIC / series.n_rows, 1 - WALK_MEMORY)):
            units[column] = replace(units[column], wanders=not units[column].differences)
    return tuple(units)
