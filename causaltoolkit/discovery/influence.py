"""A link must survive the loss of its most influential stretches.

Two rare events that happen to lie a few steps apart can carry a link all by themselves. Where a link has such
coincidences, and no more of them than chance would supply, the method is asked again without them. The method
judges both times, so a link of any form that rests on the other rows stays.
"""

import math
from dataclasses import replace
from typing import Protocol

import numpy as np

from causaltoolkit.data.cleaning.treatment import one_event
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.discovery.decision import decide
from causaltoolkit.errors import DataError
from causaltoolkit.evidence import Evidence
from causaltoolkit.numerics.coincidences import by_chance, onsets
from causaltoolkit.options import Options
from causaltoolkit.text import Note, link_text, listed

RARE = 3.0  # in standard deviations of a column's innovations
INFLUENCE = 0.75  # what one pair of values must add to the z-score of a correlation
LEAST_PRODUCT = 16.0  # in a short series, smaller pairs are the ordinary tail of the data and no events
USUAL_LAGS = 12  # these are searched, and those around the link's own lag
CLEAR_Z = 6.0  # a link with this z-score in the other rows needs no second look
LEVEL = 0.05  # over all pairs
MOST_MASKED = 0.05  # of the rows
MOST_EVENT_NOTES = 3

Pair = tuple[int, int]


class Ask(Protocol):
    """A method's evidence on these `pairs` of a `series` that holds one row in `interval`."""

    def __call__(self, series: TimeSeries, pairs: np.ndarray, interval: int = 1) -> Evidence: ...


def without_chance_meetings(
    ask: Ask,
    series: TimeSeries,
    evidence: Evidence,
    links: np.ndarray,
) -> Evidence:
    """The `evidence`, weakened for the `links` that `ask(series, pairs)` finds weaker without such events."""
    meetings = _chance_meetings(series, evidence, links)
    if not meetings:
        return evidence
    is_masked, suspects = np.zeros(series.n_rows, dtype=bool), np.zeros(links.shape, dtype=bool)
    for pair, (rows, _) in meetings.items():
        if np.count_nonzero(is_masked) <= MOST_MASKED * series.n_rows:
            is_masked[rows], suspects[pair] = True, True
    mask = np.where(is_masked[:, None], np.nan, 0)
    original = None if series.original is None else series.original + mask
    try:
        again = ask(replace(series, values=series.values + mask, original=original), suspects)
    except DataError:  # too few rows are left to tell
        return evidence

    evidence, lost = weaker(evidence, again, suspects, np.arange(series.n_variables))
    lone = [pair for pair in lost if len(meetings[pair][1]) == 1][:MOST_EVENT_NOTES]
    notes = []
    for cause, effect in lone:
        (row, *_), (delay,) = (part.tolist() for part in meetings[cause, effect])
        notes.append(one_event(series, series.names[cause], series.names[effect], max(row - delay, 0), delay))
    reason = "the evidence is a few rare events, which met no more often than chance would have them"
    evidence = replace(evidence, notes=[*evidence.notes, *notes])
    return with_reason(evidence, series, [pair for pair in lost if pair not in lone], reason)


def weaker(
    evidence: Evidence, again: Evidence, pairs: np.ndarray, columns: np.ndarray
) -> tuple[Evidence, list[Pair]]:
    """For the `pairs` among these `columns`, the weaker of the `evidence` and a second one on them alone.

    The pairs that are then no links, even without a correction, are returned too.
    """
    pairs = pairs if again.tested is None else pairs & again.tested
    cells = tuple(columns[np.argwhere(pairs).T])
    changes: dict = {}
    for name, choose in (("p_values", np.maximum), ("scores", np.minimum), ("links", np.minimum)):
        if (first := getattr(evidence, name)) is not None and (second := getattr(again, name)) is not None:
            changes[name] = first.copy()
            changes[name][cells] = choose(first[cells], second[pairs])
    lost = columns[np.argwhere(pairs & ~decide(again, pairs, Options(correction="none")))]
    return replace(evidence, **changes), [(cause, effect) for cause, effect in lost.tolist()]


def with_reason(evidence: Evidence, series: TimeSeries, lost: list[Pair], reason: str) -> Evidence:
    """With a note on why the `lost` links do not count."""
    if not lost:
        return evidence
    named = [(series.names[cause], series.names[effect]) for cause, effect in lost]
    text = f"Did not count {listed([link_text(*pair) for pair in named])}: {reason}."
    note = Note(text, "not counted", dict.fromkeys(name for pair in named for name in pair))
    return replace(evidence, notes=[*evidence.notes, note])


def _chance_meetings(
    series: TimeSeries, evidence: Evidence, links: np.ndarray
) -> dict[Pair, tuple[np.ndarray, np.ndarray]]:
    """For each link that has such coincidences: the effect's rows in them, and the delay of each."""
    columns = np.flatnonzero(links.any(axis=0) | links.any(axis=1))
    if len(columns) == 0:
        return {}
    resid = _innovations(series, columns)
    largest = np.maximum(resid.max(axis=1), -resid.min(axis=1))
    bar = _bar(series.n_rows)
    largest[largest < RARE] = 0
    n_pairs, found = links.size - len(links), {}
    for a, b in np.argwhere(links[np.ix_(columns, columns)] & (np.outer(largest, largest) > bar)).tolist():
        pair = int(columns[a]), int(columns[b])
        lag = 1 if evidence.lags is None else int(evidence.lags[pair])
        first = 0 if lag == 0 or (evidence.within_step is not None and evidence.within_step[pair]) else 1
        lags = np.union1d(np.arange(first, USUAL_LAGS + 1), np.arange(max(lag - 1, first), lag + 2))
        if meeting := _meeting(resid[a], resid[b], lags[lags < series.n_rows], series.reach, n_pairs):
            found[pair] = meeting
    return found


def _bar(n_rows: int) -> float:
    return max(INFLUENCE * math.sqrt(n_rows), LEAST_PRODUCT)


def _innovations(series: TimeSeries, columns: np.ndarray) -> np.ndarray:
    """Each column less what its last value predicts, with variance 1; 0 where that is unknown."""
    resid = np.zeros((len(columns), series.n_rows), dtype=np.float32)
    for own, column in zip(resid, columns, strict=True):
        track = series.values[:, column].astype(np.float32)
        is_known = series.reach[1:] > 0
        if (missing := np.isnan(track)).any():
            track[missing], is_known = 0, is_known & ~missing[1:] & ~missing[:-1]
        slope = track[1:] @ track[:-1] / (track @ track + 1e-30)
        own[1:] = (track[1:] - slope * track[:-1]) * is_known
        own /= np.sqrt(own @ own / len(own)) + 1e-30
    return resid


def _meeting(
    cause: np.ndarray, effect: np.ndarray, lags: np.ndarray, reach: np.ndarray, n_pairs: int
) -> tuple[np.ndarray, np.ndarray] | None:
    n_rows = len(cause)
    bar = _bar(n_rows)
    rows = np.flatnonzero(abs(effect) > RARE)
    earlier = cause[(rows - lags[:, None]).clip(0)] * (reach[rows] >= lags[:, None])
    products = earlier * effect[rows] * (abs(earlier) > RARE)
    meets = abs(products) > bar
    if not meets.any():
        return None

    # More coincidences at one delay than chance supplies are evidence. So is a clear correlation elsewhere.
    events = [np.sort(abs(track)[onsets(abs(track) > RARE)]) for track in (cause, effect)]
    expected = (len(events[0]) - np.searchsorted(events[0], bar / events[1])).sum() / n_rows
    event = np.cumsum(onsets(abs(effect) > RARE))[rows]
    counts = np.array([len(set(event[row].tolist())) for row in meets])
    levels = LEVEL / (n_pairs * (lags + 1) * np.log(len(lags) + 2))
    if (counts > by_chance(np.full(len(lags), expected), levels)).any():
        return None
    is_met = np.isin(event, event[meets.any(axis=0)])
    rest = effect.copy()
    rest[rows[is_met]] = 0
    for lag in lags.tolist():
        terms = cause[: n_rows - lag] * rest[lag:]
        if abs(terms.sum()) > CLEAR_Z * np.sqrt(terms @ terms):
            return None
    delays = lags[abs(products).argmax(axis=0)]
    return rows[is_met], delays[is_met & np.r_[True, np.diff(event) > 0]]
