"""Detection of inputs: step, pulse and dummy variables, and deterministic schedules.

A price list, a set-point or a flag has no trend, shift or outlier: its changes are the experiment.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from causaltoolkit.data.cleaning.stationarize.autoregression import Autoregression
from causaltoolkit.data.cleaning.stationarize.cycles import Cycle

FEW_VALUES = 3
USUAL_VALUE_SHARE = 0.6  # rain is zero more often than this; sunlight, a process with a season, less often
STILL_SHARE = 0.75  # of the steps of a piecewise constant column bring no change
LEAST_STILL_SHARE = 0.3  # any of the three kinds repeats its last value at least this often
CREEP_SHARE, FEWEST_CREEPS = 0.7, 20  # of a coarse sensor's changes are of one digit
FEWEST_REPEATS = 3
TOLERANCE = 1e-9  # in standard deviations
SMOOTH = 0.2  # a few sines leave the autoregression less than this share of their changes' variance
LAST_DIGITS, CLIFF = 1e-11, 1e-5  # a singular value against the largest, and against the one before
RECURRENCE_LAGS = 24  # enough for eleven sines


def input_kinds(values: np.ndarray) -> dict[int, str]:
    """For each column that is an input, why."""
    still = (values[:, 1:] == values[:, :-1]).sum(axis=1)
    if not still.any():
        return {}
    steps = np.count_nonzero(~np.isnan(values[:, 1:] - values[:, :-1]), axis=1)
    kinds = {}
    for column in np.flatnonzero(still > LEAST_STILL_SHARE * steps).tolist():
        observed = values[column][~np.isnan(values[column])]
        levels, counts = np.unique(observed, return_counts=True)
        if len(levels) <= FEW_VALUES:
            kinds[column] = "few values"
        elif _is_quantized(observed, levels):
            continue
        elif still[column] >= STILL_SHARE * steps[column]:
            kinds[column] = "piecewise constant"
        elif counts.max() >= USUAL_VALUE_SHARE * len(observed):
            kinds[column] = "mostly one value"
    return kinds


def _is_quantized(values: np.ndarray, levels: np.ndarray) -> bool:
    """A slow process behind a coarse sensor also stands still, but then creeps by one digit, many times."""
    changes = abs(np.diff(values))
    creeps = np.count_nonzero((changes > 0) & (changes < 1.5 * np.diff(levels).min()))
    usual = max(np.count_nonzero(values == levels[0]), np.count_nonzero(values == levels[-1]))
    is_creeping = creeps > max(CREEP_SHARE * np.count_nonzero(changes), FEWEST_CREEPS)
    return bool(is_creeping and usual < USUAL_VALUE_SHARE * len(values))


def schedules(fit: Autoregression, calendar: list[Cycle]) -> dict[int, int]:
    """The columns that their own past or the calendar predicts exactly, each with its whole period or 0."""
    peaks = fit.values > np.fmax.reduce(fit.values, axis=1, keepdims=True) - TOLERANCE
    is_repeated = peaks.sum(axis=1) >= FEWEST_REPEATS
    is_smooth = fit.ssr < SMOOTH * fit.gram[:, -1, -1] + 1e-24

    found = {}
    for column in np.flatnonzero(is_repeated | is_smooth).tolist():
        own = fit.values[column]
        period = _period(own, peaks[column])
        is_dated = is_repeated[column] and any(_follows(own, cycle) for cycle in calendar)
        if period or is_dated or (is_smooth[column] and _has_recurrence(own)):
            found[column] = period
    return found


def _period(values: np.ndarray, is_peak: np.ndarray) -> int:
    """The shortest shift that leaves the column as it is; 0 if there is none."""
    starts = np.flatnonzero(is_peak[1:] & ~is_peak[:-1])
    shifts = starts[1:] - starts[:1]
    shifts = shifts[(shifts > 1) & (FEWEST_REPEATS * shifts <= len(values))]
    # Each refuted shift shows a step at which the others can be tried cheaply.
    while len(shifts):
        errors = abs(values[shifts[0] :] - values[: -shifts[0]])
        step = int(np.argmax(errors > TOLERANCE))
        if not errors[step] > TOLERANCE:
            return int(shifts[0]) if 2 * np.count_nonzero(errors <= TOLERANCE) > len(errors) else 0
        for at in (step, *starts[:8], *(starts[:8] + 1)):
            shifts = shifts[~(abs(values[np.minimum(at + shifts, len(values) - 1)] - values[at]) > TOLERANCE)]
    return 0


def _follows(values: np.ndarray, cycle: Cycle) -> bool:
    """Whether the column has one value in each class of the cycle, and each class was seen several times."""
    observed = ~np.isnan(values)
    counts = cycle.totals(observed)
    means = cycle.totals(np.where(observed, values, 0)) / np.maximum(counts, 1)
    is_exact = not (abs(values - means[cycle.classes]) > TOLERANCE).any()
    return is_exact and len(values) >= FEWEST_REPEATS * cycle.period


def _has_recurrence(values: np.ndarray) -> bool:
    """Whether a linear recurrence holds to the last digits, as for polynomials and sums of sines.

    The singular values of the lag windows then fall off a cliff. Those of a smooth process fade gradually.
    """
    width = min(RECURRENCE_LAGS, len(values) // 4)
    windows = sliding_window_view(values, width)
    sample = windows[:: max(len(windows) // (3 * width), 1)]
    sample = sample[~np.isnan(sample).any(axis=1)]
    if len(sample) < 2 * width:
        return False
    singular = np.linalg.svd(sample, compute_uv=False)
    rank = np.count_nonzero(singular > LAST_DIGITS * singular[0])
    if not 0 < rank < width or singular[rank] > CLIFF * singular[rank - 1]:
        return False
    return not (abs(np.correlate(values, np.linalg.svd(sample)[2][-1])) > TOLERANCE).any()
