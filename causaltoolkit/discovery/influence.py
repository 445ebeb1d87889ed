"""Influential observations: the coincidences of rare events that could carry a link all by themselves.

They count only where they are no more than chance would supply.
"""

import math

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.discovery.links import LinkTable, Pair
from causaltoolkit.numerics.coincidences import by_chance, onsets

RARE = 3.0  # in standard deviations of a column's innovations
INFLUENCE = 0.75  # what one pair of values must add to the z-score of a correlation
LEAST_PRODUCT = 16.0  # in a short series, smaller pairs are the ordinary tail of the data and no events
USUAL_LAGS = 12  # these are searched, and those around the link's own lag
CLEAR_Z = 6.0  # a link with this z-score in the other rows needs no second look
LEVEL = 0.05  # over all pairs

Meeting = tuple[np.ndarray, np.ndarray]  # the effect's rows in a link's coincidences, and the delay of each


def chance_meetings(series: TimeSeries, links: LinkTable, found: np.ndarray) -> dict[Pair, Meeting]:
    """Those of each of the `found` links that has any."""
    columns = np.flatnonzero(found.any(axis=0) | found.any(axis=1))
    if len(columns) == 0:
        return {}
    resid = _innovations(series, columns)
    largest = np.maximum(resid.max(axis=1), -resid.min(axis=1))
    largest[largest < RARE] = 0
    could_meet = found[np.ix_(columns, columns)] & (np.outer(largest, largest) > _bar(series.n_rows))
    seen_at = links["lags"] if "lags" in links else np.ones(found.shape, int)
    within_step, n_pairs, meetings = links["within_step"], found.size - len(found), {}
    for a, b in np.argwhere(could_meet).tolist():
        cause, effect = columns[a], columns[b]
        lag = seen_at[cause, effect]
        first = 0 if lag == 0 or within_step[cause, effect] else 1
        lags = np.union1d(np.arange(first, USUAL_LAGS + 1), np.arange(max(lag - 1, first), lag + 2))
        if meeting := _meeting(resid[a], resid[b], lags[lags < series.n_rows], series.reach, n_pairs):
            meetings[series.names[cause], series.names[effect]] = meeting
    return meetings


def _bar(n_rows: int) -> float:
    return max(INFLUENCE * math.sqrt(n_rows), LEAST_PRODUCT)


def _innovations(series: TimeSeries, columns: np.ndarray) -> np.ndarray:
    """Each column less what its last value predicts, with variance 1; 0 where that is unknown."""
    resid = np.zeros((len(columns), series.n_rows), dtype=np.float32)
    for own, column in zip(resid, columns, strict=True):
        values = series.values[:, column].astype(np.float32)
        is_known = series.reach[1:] > 0
        if (missing := np.isnan(values)).any():
            values[missing], is_known = 0, is_known & ~missing[1:] & ~missing[:-1]
        slope = values[1:] @ values[:-1] / (values @ values + 1e-30)
        own[1:] = (values[1:] - slope * values[:-1]) * is_known
        own /= np.sqrt(own @ own / len(own)) + 1e-30
    return resid


def _meeting(
    cause: np.ndarray, effect: np.ndarray, lags: np.ndarray, reach: np.ndarray, n_pairs: int
) -> Meeting | None:
    n_rows = len(cause)
    bar = _bar(n_rows)
    rows = np.flatnonzero(abs(effect) > RARE)
    earlier = cause[(rows - lags[:, None]).clip(0)] * (reach[rows] >= lags[:, None])
    products = earlier * effect[rows] * (abs(earlier) > RARE)
    meets = abs(products) > bar
    if not meets.any():
        return None

    # More coincidences at one delay than chance supplies are evidence. So is a clear correlation elsewhere.
    events = [np.sort(abs(values)[onsets(abs(values) > RARE)]) for values in (cause, effect)]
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
