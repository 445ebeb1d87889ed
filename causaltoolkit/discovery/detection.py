"""Causal discovery with one method on one series: check, prepare, gather evidence, test again, decide."""

import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from causaltoolkit import registry
from causaltoolkit.data.cleaning.prepare import prepare, reasons_for_setting_aside
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.discovery.blocks import Blocks
from causaltoolkit.discovery.bootstrap import stability
from causaltoolkit.discovery.gathering import gather, merge
from causaltoolkit.discovery.links import LinkTable
from causaltoolkit.discovery.near_copies import with_hidden_links
from causaltoolkit.discovery.prior import control_columns, named_variables, transformed_columns, wanted_pairs
from causaltoolkit.discovery.rates import in_rows, slow_options, slow_pairs
from causaltoolkit.discovery.retest import Part, Retest
from causaltoolkit.errors import DataError, OptionError
from causaltoolkit.hookspec import MethodInfo
from causaltoolkit.learning.model_file import Model
from causaltoolkit.options import Options
from causaltoolkit.parallel import blas_threads_for
from causaltoolkit.registry import Method
from causaltoolkit.text import Note, counted, listed


def detect(method: Method, series: TimeSeries, options: Options) -> tuple[LinkTable, TimeSeries]:
    """The decided links among the variables, of which a block is one, and the data as `method` saw them."""
    _check_size(method.info, series, options)
    series, options = _within_reach(series, options)
    if options.model is not None:
        options = replace(options, model=_model(method, options.model))
    blocks = Blocks.of(series, options)
    rate = options.sampling_rate and options.sampling_rate / series.rows_per_step
    series = replace(series, blocks=blocks.members, sampling_rate=rate)
    wanted = blocks.expand(wanted_pairs(blocks.names, options))

    with blas_threads_for(series.values.size):
        links, prepared = _at_true_rates(method, series, wanted, blocks, options)
        links = blocks.pool(links, method.info.tests_blocks)
        if options.bootstrap:
            tested = blocks.expand(links["tested"])
            find_links = partial(_links_in_resample, method, series.names, blocks, tested)
            links = links.with_matrices(stability=stability(find_links, prepared, options))
    return links.with_matrices(adjacency=links.decide(options)), prepared


def _at_true_rates(
    method: Method, series: TimeSeries, wanted: np.ndarray, blocks: Blocks, options: Options
) -> tuple[LinkTable, TimeSeries]:
    """`_examine`, with the pairs of held or interpolated columns answered on the rows that were measured."""
    parts = []
    for clock, pairs in slow_pairs(series, wanted) if _is_guarded(method, options) else ():
        if len(clock.rows) >= method.info.min_rows:
            with suppress(DataError):  # then all rows will have to do
                in_steps = slow_options(options, clock.interval)
                slow, _ = _examine(method, clock.sample(series), pairs, blocks, in_steps)
                parts.append(in_rows(slow, clock, pairs))
                wanted = wanted & ~pairs
    links, prepared = _examine(method, series, wanted, blocks, options)
    if parts:
        links = merge([links, *parts] if links["tested"].any() else parts, series.names, options)
    return links, prepared


def _examine(
    method: Method, series: TimeSeries, wanted: np.ndarray, blocks: Blocks, options: Options
) -> tuple[LinkTable, TimeSeries]:
    """The evidence over all columns as they came, and the prepared series."""
    named = named_variables(blocks.names, options)
    favoured = {column for name in named for column in blocks.members.get(name, (name,))}
    transform, controls = transformed_columns(series, options), control_columns(series, options)

    def prepare_part(names: Collection[str], rows: slice | np.ndarray) -> TimeSeries:
        part = _part(series, {*names, *controls}, rows)
        return prepare(
            part,
            make_stationary=options.stationarize,
            favoured=favoured,
            transform={name: how for name, how in transform.items() if name in part.names},
            controls=controls,
            keep_levels=method.info.models_levels,
        )

    prepared = prepare_part(series.names, slice(None))
    try:
        return _evidence(method, series.names, wanted, prepared, options, prepare_part), prepared
    except DataError:
        if prepared.original is None or not options.stationarize:
            raise
    # Differences and masks cost rows, and the method had none to spare.
    note = Note("Tested the data as they came: cleaning them would have left too few rows.", "not cleaned")
    return _examine(method, series.with_notes(note), wanted, blocks, replace(options, stationarize=False))


def _part(series: TimeSeries, names: Collection[str], rows: slice | np.ndarray) -> TimeSeries:
    return series.select([at for at, name in enumerate(series.names) if name in names]).take(rows)


def _is_guarded(method: Method, options: Options) -> bool:
    """Whether the core guards against held values and chance meetings, or the textbook answer is wanted."""
    is_textbook = not options.stationarize or (method.info.models_levels and options.lag)
    return method.info.uses_time_order and not is_textbook


def _within_reach(series: TimeSeries, options: Options) -> tuple[TimeSeries, Options]:
    """A `max_lag` beyond the data sets no limit, so the method chooses as if there were none."""
    longest = int(series.reach.max())
    if options.max_lag is None or options.max_lag <= longest:
        return series, options
    text = (
        f"max_lag={options.max_lag} is longer than the data, which hold at most {longest + 1:,} steps in a "
        "row. The method chose its own lags."
    )
    return series.with_notes(Note(text, "max_lag")), replace(options, max_lag=None)


def _check_size(info: MethodInfo, series: TimeSeries, options: Options) -> None:
    if objection := _objection(info, series):
        others = [other.info for other in registry.survey()[0] if other.info.uses_time_order]
        fitting = [other.name for other in others if not _objection(other, series)]
        cure = f"These methods will do: {', '.join(fitting)}." if fitting else "No installed method will do."
        raise DataError(f"{info.name} {objection}. {cure}")
    longest = int(series.reach.max(initial=0)) + 1
    if longest == 1:
        raise DataError(
            "No two rows are consecutive time steps of one run. Check the time and group columns."
        )
    if options.lag is not None and options.lag >= longest:
        raise DataError(f"lag={options.lag} is too long: the data hold at most {longest:,} steps in a row.")


def _objection(info: MethodInfo, series: TimeSeries) -> str | None:
    if series.n_rows < info.min_rows:
        return f"needs at least {info.min_rows:,} rows, and the data have {series.n_rows:,}"
    if info.max_rows is not None and series.n_rows > info.max_rows:
        return f"takes at most {info.max_rows:,} rows, and the data have {series.n_rows:,}"
    if info.max_variables is not None and series.n_variables > info.max_variables:
        most = counted(info.max_variables, "variable")
        return f"takes at most {most}, and the data have {series.n_variables:,} (columns= picks some)"
    return None


def _model(method: Method, given: object) -> Model:
    name = method.info.name
    if not method.learns:
        raise OptionError(f"{name} is not a learned method, so it takes no model.")
    model = Model.load(given) if isinstance(given, str | os.PathLike) else given
    if not isinstance(model, Model):
        raise OptionError(f"model must be the path of a file that `train` saved, not {type(given).__name__}.")
    if model.method != name:
        raise OptionError(f"That model was trained for {model.method!r}, not for {name!r}.")
    return model


def _evidence(
    method: Method,
    names: tuple[str, ...],
    wanted: np.ndarray,
    prepared: TimeSeries,
    options: Options,
    prepare_part: Part,
) -> LinkTable:
    """The evidence over all `names`, of which `prepared` may lack some."""
    kept = prepared.positions_in(names)
    pairs = wanted if len(kept) == len(names) else wanted[np.ix_(kept, kept)]
    if wanted.any() and not pairs.any():
        lost = listed([repr(name) for name in names if name not in prepared.names])
        reasons = reasons_for_setting_aside(prepared)
        raise DataError(" ".join([f"Without {lost}, no pair that you asked for is left.", *reasons]))
    pairs = pairs & [name not in prepared.exogenous for name in prepared.names]
    for note in prepared.notes:
        if isinstance(note, Note) and note.kind in ("shares", "tied"):
            is_member = np.isin(prepared.names, note.columns)
            pairs &= ~np.outer(is_member, is_member)
    if not pairs.any():
        return LinkTable.blank(names)

    def search(series: TimeSeries, pairs: np.ndarray) -> LinkTable:
        return Retest(gather(method, series, pairs, options), method, series, options, prepare_part).links

    if not _is_guarded(method, options):
        links = gather(method, prepared, pairs, options)
    else:
        links = search(prepared, pairs)
        with suppress(DataError):  # too few rows for a second search
            links = with_hidden_links(links, prepared, search, options) if options.conditional else links
    return links if len(kept) == len(names) else LinkTable.joined([links], names)


def _links_in_resample(
    method: Method,
    names: tuple[str, ...],
    blocks: Blocks,
    pairs: np.ndarray,
    resample: TimeSeries,
    options: Options,
) -> np.ndarray:
    prepared = prepare(resample, make_stationary=False)  # fewer rows can leave a column constant
    links = _evidence(method, names, pairs, prepared, options, partial(_part, prepared))
    return blocks.pool(links, method.info.tests_blocks).decide(options)
