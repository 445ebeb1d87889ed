"""One method on one loaded TimeSeries: its links, their description, and the Result."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from causaltoolkit import registry
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.discovery.blocks import Blocks
from causaltoolkit.discovery.detection import Detection, detect
from causaltoolkit.effects.description import NO_LINKS, Description, Links, Table, describe
from causaltoolkit.effects.findings import Effects, user_scale
from causaltoolkit.effects.same_step import find_same_step
from causaltoolkit.evidence import Evidence, blank_matrix
from causaltoolkit.hookspec import MethodInfo
from causaltoolkit.options import DataOptions, Options
from causaltoolkit.parallel import blas_threads_for
from causaltoolkit.registry import Method
from causaltoolkit.results.provenance import Record, input_files
from causaltoolkit.results.result import Result


@dataclass(frozen=True, eq=False)
class Decision:
    """A Detection over the variables that users see, of which a block is one, with each link described."""

    names: tuple[str, ...]
    pairs: np.ndarray
    evidence: Evidence
    links: np.ndarray


def analyse(
    method: Method, series: TimeSeries, options: Options, data_options: DataOptions | None = None
) -> Result:
    """The links that `method` finds in `series`, with their effects. `data_options` only go on record."""
    return assemble(method.info, series, detect(method, series, options), options, data_options)


def assemble(
    info: MethodInfo,
    series: TimeSeries,
    found: Detection,
    options: Options,
    data_options: DataOptions | None = None,
) -> Result:
    """Describe the links that were `found`. This is all the fitting that a Result's tables and text need."""
    prepared, blocks = found.prepared, Blocks.of(series, options)
    owners = blocks.owners[prepared.positions_in(series.names)]
    links = _among_columns(info, series, found, owners)
    with blas_threads_for(prepared.values.size):
        described = describe(_for_the_fit(info, prepared), links, options)
        names = [blocks.names[owner] for owner in owners]
        same_step = find_same_step(
            described.fits, names, links.is_tested, links.is_found, links.is_at_once, options
        )
    decision, shown = _decision(info, blocks, found, owners, described.table)
    notes = [*prepared.notes, *registry.namesakes(info.name)]
    if (rows := described.fits.series.n_rows) < prepared.n_rows:
        notes.append(f"Effects and same-step associations were estimated on {rows:,} evenly spread rows.")
    return Result(
        method=info.name,
        **vars(decision),
        survival=None if found.stability is None else blocks.collapse(found.stability),
        effects=_effects(series, prepared, blocks, links, described, shown),
        same_step_check=same_step,
        preparation={name: tuple(prepared.treatment.get(name, ())) for name in series.names},
        data_notes=tuple(notes),
        record=Record.of(series, options, data_options, info.name),
        series=series,
        prepared=prepared,
        inputs=input_files(series, options),
    )


def decide_briefly(method: Method, series: TimeSeries, options: Options) -> tuple[Decision, TimeSeries]:
    """The links with their lags, signs and sizes alone, and the prepared data. Nothing more is fitted."""
    found, blocks = detect(method, series, options), Blocks.of(series, options)
    owners, table = blocks.owners[found.prepared.positions_in(series.names)], NO_LINKS
    if found.links.any():
        links = _among_columns(method.info, series, found, owners)
        table = describe(_for_the_fit(method.info, found.prepared), links, options, all_equations=False).table
    return _decision(method.info, blocks, found, owners, table)[0], found.prepared


def _for_the_fit(info: MethodInfo, prepared: TimeSeries) -> TimeSeries:
    """Without the runs' own means, if these were left to the method."""
    if not info.models_levels or prepared.n_runs == 1:
        return prepared
    means = pd.DataFrame(prepared.values).groupby(prepared.runs).transform("mean").to_numpy()
    return replace(prepared, values=prepared.values - means)


def _among_columns(info: MethodInfo, series: TimeSeries, found: Detection, owners: np.ndarray) -> Links:
    """The decision over the prepared columns."""
    kept, evidence = found.prepared.positions_in(series.names), found.evidence

    def cells(matrix: np.ndarray | None, kind: type = bool) -> np.ndarray:
        if matrix is None:
            return np.zeros((len(kept), len(kept)), kind)
        return matrix if found.prepared.names == series.names else matrix[np.ix_(kept, kept)]

    is_found = cells(found.links)
    return Links(
        is_tested=cells(found.tested),
        is_found=is_found,
        is_at_once=cells(evidence.within_step) & is_found,
        is_joined=owners[:, None] == owners,
        hints=cells(evidence.lags, int) * is_found,
        forms=None if evidence.forms is None else cells(evidence.forms),
        scores=cells(evidence.scores),
        lags_stand=evidence.lags is not None and not info.lags_are_hints,
    )


def _decision(
    info: MethodInfo, blocks: Blocks, found: Detection, owners: np.ndarray, table: Table
) -> tuple[Decision, np.ndarray]:
    """Also each link's row of `table`: of a block's rows, the one that explains most."""
    evidence, size = blocks.collapse_evidence(found.evidence), len(blocks.names)
    cells = owners[table["cause"]] * size + owners[table["effect"]]
    shown = np.lexsort((-np.nan_to_num(table["share"]), cells))
    shown = shown[np.diff(cells[shown], prepend=-1) > 0]
    evidence = _completed(info, evidence, cells[shown], {name: table[name][shown] for name in table}, size)
    pairs, links = blocks.collapse(found.tested), blocks.collapse(found.links)
    return Decision(blocks.names, pairs, evidence, links), shown


def _completed(info: MethodInfo, evidence: Evidence, cells: np.ndarray, table: Table, size: int) -> Evidence:
    """The `evidence`, with the core's description of each link where the method has given none."""

    def given(name: str) -> np.ndarray:
        matrix = getattr(evidence, name)
        return blank_matrix(name, size) if matrix is None else matrix

    lags, within_step = given("lags").flat[cells], given("within_step").flat[cells]
    is_measured = ~np.isnan(table["lag"]) & ((lags == 0) | info.lags_are_hints)
    within_step |= is_measured & (table["lag"] == 0)
    values = {"lags": np.where(is_measured, table["lag"], lags) * ~within_step}
    if evidence.signs is None:
        values["signs"] = table["sign"]
    if evidence.effect_sizes is None:
        values["effect_sizes"] = np.nan_to_num(table["share"])
    values |= {
        name: cell for name, cell in (("forms", table["form"]), ("within_step", within_step)) if cell.any()
    }
    arrays: dict = {name: given(name).copy() for name in values}
    for name, matrix in arrays.items():
        matrix.flat[cells] = values[name]
    return replace(evidence, **arrays)


def _effects(
    series: TimeSeries,
    prepared: TimeSeries,
    blocks: Blocks,
    links: Links,
    described: Description,
    shown: np.ndarray,
) -> Effects:
    """The description of the `shown` links in the user's units."""
    units = described.units
    table = {name: column[shown] for name, column in described.table.items()}
    scales, causes, effects = np.array([user_scale(unit) for unit in units]), table["cause"], table["effect"]
    estimate, half, opposite = (
        table[name] * scales[effects] / scales[causes] for name in ("estimate", "half", "opposite")
    )
    described_links = {name: table[name] for name in ("cause", "effect", "peak_lag", "opposite_lag")}
    described_links |= {
        "estimate": estimate,
        "low": estimate - half,
        "high": estimate + half,
        "opposite": opposite,
    }
    curves = {}
    for link in np.flatnonzero(np.isin(shown, [*described.curves])).tolist() if described.curves else ():
        curve, cause = described.curves[shown[link]], causes[link]
        raw = series.values[:, series.names.index(prepared.names[cause])]
        is_transformed = units[cause].is_rate or units[cause].is_log or units[cause].differences
        centre = 0 if is_transformed else raw[np.isfinite(raw)].mean()
        heights = scales[effects[link]] * np.array([curve.estimate, curve.low, curve.high])
        curves[link] = replace(
            curve,
            values=centre + scales[cause] * curve.values,
            estimate=heights[0],
            low=heights[1],
            high=heights[2],
        )
    equations = described.fits.equations()[0]
    is_path = (links.is_found | links.is_joined)[equations.variables, equations.effects]
    return Effects(prepared.names, units, dict(blocks.members), equations, is_path, described_links, curves)
