"""Tells inputs from noisy processes, and finds the columns whose level an input explains.

A price list, a set-point or a flag has no trend, shift or outlier: its changes are the experiment.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from causaltoolkit.data.stationarize.autoregression import (
    Autoregression,
    centred,
    coefficients,
    moving_mean,
    polynomials,
    sum_of_squares,
)
from causaltoolkit.data.stationarize.cycles import Cycle

FEW_VALUES = 3
USUAL_VALUE_SHARE = 0.6  # rain is zero more often than this; sunlight, a process with a season, less often
STILL_SHARE = 0.75  # of the steps of a piecewise constant column bring no change
LEAST_STILL_SHARE = 0.3  # any of the three kinds repeats its last value at least this often
FEWEST_REPEATS = 3
TOLERANCE = 1e-9  # in standard deviations
SMOOTH = 0.2  # a few sines leave the autoregression less than this share of their changes' variance
RECURRENCE_LAGS = 24  # enough for eleven sines

MOST_INPUTS, MOST_JOINT_INPUTS = 40, 6
# The response to an input is a step function of the lag, with steps that double in width (Corsi 2009).
SINGLE_LAGS, LONGEST_LAG_SHARE = 3, 1 / 6
RESPONSE_PENALTY, LAG_PENALTY = 8.0, 5.0  # for the search, and for each term: slow terms also gain by chance
SECOND_STEP = 0.2  # an input whose second largest change is under this share of its largest has only one
LEAST_EXPLAINED = 0.5  # of the slow variance of a column that is to keep its level
SLOW_SHARE = 1 / 40  # of the length: the reach of the moving mean that defines "slow"


def input_kinds(tracks: np.ndarray) -> dict[int, str]:
    """For each track that is an input, why."""
    still = np.count_nonzero(tracks[:, 1:] == tracks[:, :-1], axis=1)
    if not still.any():
        return {}
    steps = np.count_nonzero(~np.isnan(tracks[:, 1:] - tracks[:, :-1]), axis=1)
    kinds = {}
    for column in np.flatnonzero(still > LEAST_STILL_SHARE * steps).tolist():
        values = tracks[column][~np.isnan(tracks[column])]
        levels, counts = np.unique(values, return_counts=True)
        if len(levels) <= FEW_VALUES:
            kinds[column] = "few values"
        elif _is_quantized(values, levels):
            continue
        elif still[column] >= STILL_SHARE * steps[column]:
            kinds[column] = "piecewise constant"
        elif counts.max() >= USUAL_VALUE_SHARE * len(values):
            kinds[column] = "mostly one value"
    return kinds


def _is_quantized(values: np.ndarray, levels: np.ndarray) -> bool:
    """A slow process behind a coarse sensor also stands still, but then creeps by one digit, many times."""
    changes = abs(np.diff(values))
    creeps = np.count_nonzero((changes > 0) & (changes < 1.5 * np.diff(levels).min()))
    is_at_floor = (
        np.mean(values == levels[0]) >= USUAL_VALUE_SHARE
        or np.mean(values == levels[-1]) >= USUAL_VALUE_SHARE
    )
    return creeps > max(0.7 * np.count_nonzero(changes), 20) and not is_at_floor


def schedules(fit: Autoregression, calendar: list[Cycle], inputs: dict[int, str]) -> dict[int, int]:
    """The tracks that their own past or the calendar predicts exactly, each with its whole period or 0."""
    tracks, found = fit.tracks, {}
    peaks = tracks > np.fmax.reduce(tracks, axis=1, keepdims=True) - TOLERANCE
    is_smooth = fit.ssr < SMOOTH * fit.gram[:, -1, -1] + 1e-24
    for column in np.flatnonzero((np.count_nonzero(peaks, axis=1) >= FEWEST_REPEATS) | is_smooth).tolist():
        track = tracks[column]
        if period := _period(track, peaks[column]):
            found[column] = period
        elif column in inputs:
            if any(_follows(track, cycle) for cycle in calendar):
                found[column] = 0
        elif is_smooth[column] and _has_recurrence(track):
            found[column] = 0
    return found


def _period(track: np.ndarray, is_peak: np.ndarray) -> int:
    """The shortest shift that leaves the track as it is; 0 if there is none."""
    starts = np.flatnonzero(is_peak[1:] & ~is_peak[:-1])
    shifts = starts[1:] - starts[:1]
    shifts = shifts[(shifts > 1) & (FEWEST_REPEATS * shifts <= len(track))]
    # Each refuted shift shows a step at which the others can be tried cheaply.
    while len(shifts):
        errors = abs(track[shifts[0] :] - track[: -shifts[0]])
        step = int(np.argmax(errors > TOLERANCE))
        if not errors[step] > TOLERANCE:
            return int(shifts[0]) if 2 * np.count_nonzero(errors <= TOLERANCE) > len(errors) else 0
        for at in (step, *starts[:8], *(starts[:8] + 1)):
            shifts = shifts[~(abs(track[np.minimum(at + shifts, len(track) - 1)] - track[at]) > TOLERANCE)]
    return 0


def _follows(track: np.ndarray, cycle: Cycle) -> bool:
    """Whether the track has one value in each class of the cycle, and each class was seen several times."""
    observed = ~np.isnan(track)
    counts = cycle.totals(1.0 * observed)
    means = cycle.totals(np.where(observed, track, 0)) / np.maximum(counts, 1)
    is_exact = not (abs(track - means[cycle.classes]) > TOLERANCE).any()
    return is_exact and len(track) >= FEWEST_REPEATS * cycle.period


def _has_recurrence(track: np.ndarray) -> bool:
    """Whether a linear recurrence holds to the last digits, as for polynomials and sums of sines.

    The singular values of the lag windows then fall off a cliff. Those of a smooth process fade gradually.
    """
    width = min(RECURRENCE_LAGS, len(track) // 4)
    windows = sliding_window_view(track, width)
    sample = windows[:: max(len(windows) // (3 * width), 1)]
    sample = sample[~np.isnan(sample).any(axis=1)]
    if len(sample) < 2 * width:
        return False
    values = np.linalg.svd(sample, compute_uv=False)
    rank = np.count_nonzero(values > 1e-11 * values[0])
    if not 0 < rank < width or values[rank] > 1e-5 * values[rank - 1]:
        return False
    return not (abs(np.correlate(track, np.linalg.svd(sample)[2][-1])) > TOLERANCE).any()


def driven_levels(
    fit: Autoregression, inputs: np.ndarray, columns: np.ndarray, rival_scores: np.ndarray
) -> dict[int, np.ndarray]:
    """Those `columns` that the `inputs`' present and past predict better than their trends or shifts do.

    Each comes with what is left of it beyond that response. An input that changed once explains nothing:
    one coincidence is no evidence.
    """
    length = fit.tracks.shape[1]
    changes = np.sort(np.nan_to_num(abs(np.diff(fit.tracks[inputs]))), axis=1)
    inputs = inputs[changes[:, -2] > SECOND_STEP * changes[:, -1]][:MOST_INPUTS]
    if len(inputs) == 0 or len(columns) == 0:
        return {}
    terms = _distributed_lags(fit.tracks[inputs])
    bases = [(own, 1) for own in terms]
    if 1 < len(inputs) <= MOST_JOINT_INPUTS:
        bases.append((terms.swapaxes(0, 1).reshape(-1, length), len(inputs)))
    line, fit = polynomials(length, 1), fit.of(columns)
    needed = rival_scores[columns] + RESPONSE_PENALTY + 2 * np.log(len(inputs))
    rests = {}
    for basis, width in bases:
        basis = np.vstack([line, basis])
        gains = fit.nested_gains(basis[1:])[:, width::width]
        scores = gains - LAG_PENALTY * width * np.arange(1, gains.shape[1] + 1)
        for row in np.flatnonzero(scores.max(axis=1) > needed):
            # The line stays in the rest, which is judged like any column. All lags serve to find it.
            track = fit.tracks[row : row + 1]
            weights = coefficients(track, basis)
            before = track - coefficients(track, line) @ line
            slow = moving_mean(np.vstack([track - weights @ basis, before]), int(SLOW_SHARE * length) + 1)
            left, whole = sum_of_squares(slow)
            if left < (1 - LEAST_EXPLAINED) * whole:
                rests[int(columns[row])] = (track - weights[:, 2:] @ basis[2:])[0]
                needed[row] = scores[row].max()
    return rests


def _distributed_lags(inputs: np.ndarray) -> np.ndarray:
    """(inputs, terms, steps): the mean of each input over lag 0, 1, 2, 3 to 4, 5 to 8, and so on."""
    length = inputs.shape[1]
    edges = list(range(SINGLE_LAGS + 1))
    while edges[-1] < LONGEST_LAG_SHARE * length:
        edges.append(2 * edges[-1] - 1)
    padded = np.pad(centred(inputs), ((0, 0), (edges[-1], 0)), mode="edge")
    totals = np.cumsum(padded, axis=1)
    until = np.stack([totals[:, edges[-1] - edge :][:, :length] for edge in edges], axis=1)
    return -np.diff(until, axis=1) / np.diff(edges)[:, None]
