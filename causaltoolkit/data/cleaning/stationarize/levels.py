"""Detrending or differencing of each non-stationary column, unless a link acts through its level."""

import numpy as np

from causaltoolkit.data.cleaning.stationarize import events, panels
from causaltoolkit.data.cleaning.stationarize.autoregression import (
    ADF_CRITICAL,
    Autoregression,
    centred,
    coefficients,
    sum_of_squares,
    with_gaps_of,
)
from causaltoolkit.data.cleaning.stationarize.cointegration import cointegrated
from causaltoolkit.data.cleaning.stationarize.drift import LINE_PENALTY, Drift, explain_drift
from causaltoolkit.data.cleaning.stationarize.transfer_functions import driven_levels
from causaltoolkit.data.cleaning.stationarize.workspace import Workspace
from causaltoolkit.numerics.coincidences import onsets

MOST_JUMPS = 8  # of the shared shocks, which the test for cointegration takes for level shifts

Drifts = list[tuple[slice, Drift]]


def remove_drift(work: Workspace) -> bool:
    """Subtract trends and shifts, or take changes. Every run of a variable is differenced, or none."""
    is_eligible = work.is_process & ~work.settles & ~work.keeps_level
    if not is_eligible.any():
        return False
    found = [(span, explain_drift(work.fit_of(span), is_eligible, work.n_tests)) for span in work.spans]
    drifts = [(span, drift) for span, drift in found if drift is not None]
    if not drifts and not work.has_runs:
        return False
    wanders = is_eligible & _wanders(work, drifts)
    scores = sum((drift.score for _, drift in drifts), np.zeros(len(work.values)))
    changed = _keep_driven_levels(work, wanders, scores, drifts)
    if (wanders := wanders & ~work.keeps_level).any():
        _keep_cointegrated_levels(work, wanders, scores)
    is_eligible &= ~work.keeps_level
    for span, drift in drifts:
        steady = np.flatnonzero(is_eligible & ~wanders & drift.follows_path)
        work.values[steady, span] -= centred(with_gaps_of(work.values[steady, span], drift.path[steady]))
        changed |= work.did("line", steady[drift.degree[steady] == 1])
        changed |= work.did("curve", steady[drift.degree[steady] > 1])
        for column in steady[drift.shifts[steady].any(axis=1)]:
            shifts = drift.shifts[column]
            changed |= work.did("shift", np.array([column]), steps=span.start + shifts[shifts > 0])
    return work.difference(np.flatnonzero(wanders & is_eligible & work.may_transform)) or changed


def _wanders(work: Workspace, drifts: Drifts) -> np.ndarray:
    """By a vote of the runs, or, where they are short, by the autocorrelation of all together."""
    voters = sum(span.stop - span.start for span in work.spans)
    if work.series.n_rows < panels.SHORTEST_RUN * len(work.grid.starts):
        return np.zeros(len(work.values), dtype=bool)
    if voters < work.grid.length / 2:
        is_slow = work.fit.autocorrelation > 1 - 2 * len(work.grid.starts) / work.grid.length
        return work.fit.is_noisy & (work.fit.adf > ADF_CRITICAL) & is_slow
    votes = np.zeros(len(work.values))
    for span, drift in drifts:
        votes += drift.wanders * (span.stop - span.start)
    # Runs that cannot reject a walk one by one may do so together.
    is_rejected = work.has_runs & (work.fit.adf <= ADF_CRITICAL * np.sqrt(len(work.spans)))
    return (votes > voters / 2) & ~is_rejected


def _keep_driven_levels(work: Workspace, wanders: np.ndarray, scores: np.ndarray, drifts: Drifts) -> bool:
    """A drift is no nuisance if an input predicts it, or its shifts recur with another column's."""
    moves, is_shift = wanders.copy(), np.zeros(work.values.shape, dtype=bool)
    for span, drift in drifts:
        moves |= drift.follows_path
        columns, places = np.nonzero(drift.shifts * drift.follows_path[:, None])
        is_shift[columns, span.start + drift.shifts[columns, places]] = True
    # A measured input has noise, and so shows as a column with several shifts.
    has_steps = is_shift.sum(axis=1) > 1
    pairings = [(work.is_input, moves), (has_steps, moves & ~is_shift.any(axis=1))]
    is_driven, resids = np.zeros(len(work.values), dtype=bool), dict[int, np.ndarray]()
    for is_cause, is_effect in pairings:
        if is_cause.any():
            found = driven_levels(work.fit, np.flatnonzero(is_cause), np.flatnonzero(is_effect), scores)
            for effect, causes, resid in found:
                resids.setdefault(effect, resid)
                is_driven[[effect, *causes]] = True
    if is_shift.any():
        is_shift[work.is_input] = onsets(events.input_events(work.values[work.is_input]))
        rises = np.diff(work.values, prepend=np.nan) > 0
        is_driven |= events.recurring(is_shift, rises, work.is_input).any(axis=1)
    is_driven &= moves
    work.keeps_level |= is_driven
    work.note("driven level", np.flatnonzero(is_driven))
    if not resids:
        return False
    # Beside its response, a column may still have a trend.
    resid, columns = np.array(list(resids.values())), np.array(list(resids))
    lines = panels.run_paths(resid, work.grid, with_slopes=True)
    gains = Autoregression(resid, work.order).gain(Autoregression(resid - lines, work.order).ssr)
    is_most = 2 * sum_of_squares(resid - lines) < sum_of_squares(resid)  # or it may be the fit's own error
    has_line = is_most & (gains > 2 * LINE_PENALTY * len(work.grid.starts))
    work.values[columns[has_line]] -= lines[has_line]
    return work.did("line", columns[has_line])


def _keep_cointegrated_levels(work: Workspace, wanders: np.ndarray, scores: np.ndarray) -> None:
    changes = np.diff(work.values[wanders], prepend=np.nan)
    has_drift = panels.have_drift(changes, work.grid, work.fit.n_obs[wanders])
    is_trending = has_drift.any() or (scores > LINE_PENALTY).any()
    # Lines, levels of runs and a jump at a shared shock would each pass for a common wandering level.
    detrended = work.values - panels.run_paths(work.values, work.grid, with_slopes=True)
    levels = detrended if is_trending or work.has_runs else work.values
    if work.shocks:
        jumps = np.arange(work.grid.length) >= np.array([0, *work.shocks[:MOST_JUMPS]])[:, None]
        levels = levels - coefficients(levels, jumps.astype(float)) @ jumps
    fit = work.fit if levels is work.values else Autoregression(levels, work.order)
    is_effect = ~work.is_input & ~work.keeps_level
    is_cointegrated = cointegrated(fit, np.flatnonzero(wanders), is_effect, scores - work.fit.gain(fit.ssr))
    tied = np.flatnonzero(is_cointegrated & work.is_process)
    work.keeps_level[tied], work.is_cointegrated_walk[tied] = True, wanders[tied]
    work.note("cointegrated", tied)
    if is_trending:  # all lose their line or none does, so that their relation stays as it is
        work.values[tied] = detrended[tied]
        work.did("line", tied)


def is_response(work: Workspace, columns: np.ndarray) -> bool:
    """Whether the inputs explain the drift of any of these columns."""
    if len(columns) == 0 or not work.is_input.any():
        return False
    drift = explain_drift(work.fit, np.isin(np.arange(len(work.values)), columns), work.n_tests)
    return drift is not None and any(
        driven_levels(work.fit, np.flatnonzero(work.is_input), columns, drift.score)
    )
