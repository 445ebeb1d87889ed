"""`rolling`: one method on a window that slides along the data, for links that change over time."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from causaltoolkit import registry
from causaltoolkit.data.reading.load import load
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.discovery.blocks import Blocks
from causaltoolkit.discovery.detection import detect
from causaltoolkit.discovery.links import LinkTable
from causaltoolkit.effects.description import estimate
from causaltoolkit.errors import DataError, OptionError
from causaltoolkit.options import Options, split_options
from causaltoolkit.parallel import spread
from causaltoolkit.ranges import Whole
from causaltoolkit.results.provenance import Provenance
from causaltoolkit.results.rolling_windows import Rolling, stretches
from causaltoolkit.text import counted

USUAL_WINDOWS = 400  # past this many, the default step grows, up to a whole window
MAX_CELLS = 20_000_000  # windows times pairs
MATRICES = ("tested", "adjacency", "scores", "lags", "signs", "effect_sizes")

# A window's links and whether its data were changed, or why it could not be analysed.
Outcome = tuple[LinkTable, bool] | DataError


def rolling(method: str, data: Any, window: int, *, step: int | None = None, **options: Any) -> Rolling:
    """Find the links in a window that slides along the data.

    Each window is prepared and analysed on its own. With several runs, it takes those time steps from each.
    A stretch of windows with a link is kept if its evidence passes a correction for all windows and pairs;
    ``correction="none"`` keeps every one.

    Parameters
    ----------
    method : str
        As for `run`.
    data : DataFrame, array, path, or a list of these
        As for `run`.
    window : int
        The time steps in each window.
    step : int, optional
        The time steps from one window to the next. The default is a quarter of a window.
    **options
        Those of `run`, but for `bootstrap`.

    Returns
    -------
    Rolling

    Examples
    --------
    >>> rolling("gc_var", weather, window=200, step=100).spans[["cause", "effect"]]
      cause effect
    0  rain  river
    """
    plugin = registry.get(method)
    data_options, settings = split_options(options, plugin.info.options, plugin.info.ranges)
    if settings.bootstrap:
        raise OptionError("rolling does not take bootstrap: the windows already show how stable a link is.")
    if settings.required:
        raise OptionError("rolling does not take required: it asks in which windows a link shows.")
    series = load(data, data_options)
    # Each row's place among the distinct times, which several runs share.
    clock = pd.Index(series.steps) if series.times is None else series.times
    place, times = clock.factorize(sort=True) if series.n_runs > 1 else (np.arange(series.n_rows), clock)
    names = Blocks.of(series, settings).names
    starts, step = _starts(len(times), window, step, len(names))

    by_time = np.argsort(place, kind="stable")
    cuts = np.searchsorted(place[by_time], [starts, starts + window]).T.tolist()

    def slide(**changes: Any) -> list[Outcome]:
        each = replace(settings, n_jobs=1, progress=False, **changes)
        return list(spread(_analyse_window, (plugin, series, by_time, each), cuts, settings, "Windows"))

    outcomes = slide()
    failures = [outcome for outcome in outcomes if isinstance(outcome, DataError)]
    if len(failures) == len(starts):
        raise DataError(f"No window of {window} steps could be analysed. {failures[0]}")
    links = _stacked(outcomes, names)
    if settings.correction != "none" and len(starts) > 1 and links["adjacency"].any():
        if "p_values" in links:
            p_values = links["p_values"]
        else:  # all that such a method can tell is whether a link passes at a stricter level
            strict = slide(alpha=settings.level / len(starts), correction="bonferroni")
            p_values = 1.0 - _stacked(strict, names)["adjacency"]
        is_disjoint = starts % (step * -(-window // step)) == 0
        bar = settings.level / links["tested"].sum()
        links = links.with_matrices(adjacency=_beyond_chance(links["adjacency"], p_values, is_disjoint, bar))

    edges = {"start": starts, "middle": starts + window // 2, "end": starts + window - 1}
    return Rolling(
        method=plugin.info.name,
        window=int(window),
        step=step,
        windows=pd.DataFrame({name: times[places] for name, places in edges.items()}),
        borders=pd.Index(times.take(np.r_[0, (starts[:-1] + starts[1:] + window) // 2, len(times) - 1])),
        links=links,
        notes=[*series.notes, *_window_notes(outcomes, failures)],
        provenance=Provenance.of(series, settings, data_options, plugin.info.name),
    )


def _starts(length: int, window: int, step: int | None, n_variables: int) -> tuple[np.ndarray, int]:
    """Where each window starts, and the step. The last window ends with the data."""
    window, step = Whole(1)("window", window), None if step is None else Whole(1)("step", step)
    if window > length:
        raise DataError(
            f"window={window} is longer than the data's {length:,} time steps. Use a shorter one."
        )
    step = int(step or np.clip(length // USUAL_WINDOWS, max(window // 4, 1), window))
    starts = np.r_[np.arange(0, length - window, step), length - window]
    if len(starts) * n_variables**2 > MAX_CELLS:
        raise DataError(
            f"{len(starts):,} windows of {n_variables:,} variables are more than {MAX_CELLS:,} answers. "
            "Use a larger step, or fewer columns."
        )
    return starts, step


def _analyse_window(
    shared: tuple[registry.Method, TimeSeries, np.ndarray, Options], cut: list[int]
) -> Outcome:
    method, series, by_time, options = shared
    try:
        links, prepared = detect(method, series.take(np.sort(by_time[slice(*cut)])), options)
    except DataError as error:
        return error
    if links["adjacency"].any():
        owners = Blocks.of(series, options).owners[prepared.positions_in(series.names)]
        links, _ = estimate(method.info, links, owners, prepared, options, all_equations=False)
    kept = {name: links[name] for name in (*MATRICES, "p_values") if name in links}
    return replace(links, matrices=kept), prepared.notes != series.notes


def _stacked(outcomes: list[Outcome], names: tuple[str, ...]) -> LinkTable:
    """The windows' matrices along a first axis. A failed window has tested nothing."""
    tables = [LinkTable(names, {}) if isinstance(outcome, DataError) else outcome[0] for outcome in outcomes]
    wanted = (*MATRICES, "p_values") if any("p_values" in links for links in tables) else MATRICES
    matrices = {name: np.stack([links[name] for links in tables]) for name in wanted}
    return LinkTable(names, matrices, is_classifier=any(links.is_classifier for links in tables))


def _beyond_chance(
    links: np.ndarray, p_values: np.ndarray, is_disjoint: np.ndarray, bar: float
) -> np.ndarray:
    """The `links` of the stretches whose evidence reaches `bar`, in one window or added up.

    Adding up, by Fisher's method over windows that share no rows, keeps a weak but lasting link, and that of
    a classifier, which is never very sure of one window. A false discovery rate over all windows would not
    do: the many windows of one true link would buy the right to stray false ones, each read as a finding.
    """
    from scipy.special import gammaincc

    kept = np.zeros_like(links)
    for cause, effect, first, after in zip(*stretches(links), strict=True):
        along = p_values[first:after, cause, effect]
        apart = along[is_disjoint[first:after]].clip(1e-300)
        together = gammaincc(len(apart), -np.log(apart).sum()) if len(apart) > 1 else 1.0
        kept[first:after, cause, effect] = min(along.min(), together) <= bar
    return kept


def _window_notes(outcomes: list[Outcome], failures: list[DataError]) -> list[str]:
    tables, is_changed = zip(*(one for one in outcomes if not isinstance(one, DataError)), strict=True)
    notes = [note for note in tables[0].notes if all(note in links.notes for links in tables)]
    if changed := sum(is_changed):
        notes.append(
            f"In {changed:,} of {counted(len(outcomes), 'window')} the data were stationarized, or a column "
            "was set aside. `run` on a window's rows says how."
        )
    if failures:
        notes.append(f"{counted(len(failures), 'window')} could not be analysed. The first: {failures[0]}")
    return notes
