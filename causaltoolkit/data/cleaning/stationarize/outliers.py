"""Values that are no measurements: additive outliers, and outages that a logger wrote as a number.

Heavy tails are left alone, and so are events that another column shares again and again at one delay:
those are the best evidence of a link that there is.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from causaltoolkit.data.cleaning.stationarize.autoregression import Autoregression
from causaltoolkit.data.cleaning.stationarize.columns import Columns
from causaltoolkit.data.cleaning.stationarize.input_detection import input_kinds

FAR = 5.0  # in standard deviations of a column's ordinary changes
TAIL_GAP = 2.8  # outliers are this many times as far out as the farthest ordinary value
SHARED = 0.55  # the share of both that will do for one brief shock in several columns
LONGEST_PATCH = 3  # outliers in a row
MOST_MASKED = 0.01  # of the rows; more outliers are replaced, since each gap costs several windows
MOST_OUTAGES = 0.3  # of the rows; a value that is more common is a state
LONGEST_DELAY, MOST_EVENTS, LEVEL = 250, 50, 0.01  # of the test for recurrence


def mask_outages(data: Columns) -> None:
    """Leave out a column's lowest or highest value, where it repeats and lies far from all the others."""
    values, is_out = data.values, np.zeros(data.values.shape, dtype=bool)
    for end in (np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)):
        counts = np.count_nonzero(values == end[:, None], axis=1)
        is_repeated = (counts > 2) & (counts < MOST_OUTAGES * values.shape[1])
        for column in np.flatnonzero(data.is_process & is_repeated).tolist():
            rest = np.where(values[column] == end[column], np.nan, values[column])
            changes, gap = np.diff(rest)[~np.isnan(np.diff(rest))], np.fmin.reduce(abs(rest - end[column]))
            if len(changes) and gap > FAR * changes.std() and not input_kinds(rest[None]):
                is_out[column] |= values[column] == end[column]
    if is_out.any():
        resid = Autoregression(np.where(is_out, np.nan, values), data.order).resid
        for column in np.flatnonzero(is_out.any(axis=1)).tolist():
            # A machine that is switched off shows in other columns too.
            is_out[column] &= not recurs(data, column, np.diff(1.0 * is_out[column], prepend=0), resid)
        data.replace("outage", is_out)


def mask_outliers(data: Columns, fit: Autoregression) -> bool:
    """Leave out what lies far beyond the tail of a column's residuals, if it comes straight back."""
    changes = np.sort(abs(np.nan_to_num(np.diff(fit.values))), axis=1)
    scales = changes[:, int(0.7 * changes.shape[1])]  # about their standard deviation
    has_leap = changes[:, -1] > (1 + math.sqrt(2 * math.log(changes.shape[1]))) * scales
    is_chosen = has_leap & (scales > 0) & fit.is_noisy & data.is_process
    if not is_chosen.any():
        return False
    excess, distances = np.zeros((2, *fit.values.shape))
    excess[is_chosen] = np.nan_to_num(fit.values[is_chosen] - _running_medians(fit.values[is_chosen]))
    distances[is_chosen] = abs(excess[is_chosen]) / scales[is_chosen, None]

    is_brief = _beyond_tail(distances, SHARED, LONGEST_PATCH)
    is_out = _beyond_tail(distances, 1, LONGEST_PATCH + distances.shape[1] // 30)
    is_out |= is_brief & (is_brief.sum(axis=0) > 1)
    for column in np.flatnonzero(is_out.any(axis=1)).tolist():
        is_first = is_out[column] & ~np.roll(is_out[column], 1)
        if recurs(data, column, excess[column] * is_first, fit.resid):
            is_out[column] = False
            data.note("recurring", [column])
    if np.count_nonzero(is_out.any(axis=0)) <= LONGEST_PATCH + MOST_MASKED * data.grid.length:
        return data.replace("outlier", is_out)
    return data.replace("patched", is_out, data.values - excess)


def _running_medians(values: np.ndarray) -> np.ndarray:
    padded = np.pad(values, [(0, 0), (LONGEST_PATCH, LONGEST_PATCH)], constant_values=np.nan)
    windows = np.sort(sliding_window_view(padded, 2 * LONGEST_PATCH + 1, axis=1))  # the gaps go last
    counts = np.count_nonzero(~np.isnan(windows), axis=-1, keepdims=True)
    return np.take_along_axis(windows, np.dstack([(counts - 1) // 2, counts // 2]), axis=-1).mean(axis=-1)


def _beyond_tail(distances: np.ndarray, strictness: float, most: int) -> np.ndarray:
    """Up to `most` cells in each column, which a wide gap parts from all the others."""
    largest = -np.sort(-distances, axis=1)[:, : most + 1]
    is_above_gap = largest[:, :-1] > strictness * np.maximum(FAR, TAIL_GAP * largest[:, 1:])
    return distances >= np.where(is_above_gap, largest[:, :-1], np.inf).min(axis=1, keepdims=True)


def recurs(data: Columns, column: int, jumps: np.ndarray, resid: np.ndarray) -> bool:
    """Superposed epoch analysis: whether another column's `resid` moves with these `jumps`, at one delay."""
    steps, length = np.flatnonzero(jumps)[:MOST_EVENTS], len(jumps)
    if len(steps) < 2:
        return False
    longest = min(LONGEST_DELAY, length // 10)
    delays = np.arange(-longest, longest + 1)
    epochs = resid[:, (steps[:, None] + delays) % length] * np.sign(jumps[steps])[:, None]
    # The strongest epoch does not count: one coincidence is no evidence.
    sums = epochs.sum(axis=1)
    z = np.maximum(sums - epochs.max(axis=1), epochs.min(axis=1) - sums) / math.sqrt(len(steps) - 1)
    # A delay of 0 counts only for an input. Otherwise it is the mark of a shock from outside.
    z[(z.argmax(axis=1) == longest) & ~data.is_input] = z[column] = 0
    # Short delays are likelier, so they get more of the level.
    return bool((z > np.sqrt(2 * np.log(len(resid) * (abs(delays) + 1) / LEVEL))).any())
