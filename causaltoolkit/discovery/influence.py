"""Influential observations: the one stretch of rows that could carry a link all by itself.

An *episode* is a stretch, of any length and shape, in which a column changes far more than it usually does.
Where episodes of a cause and its effect meet, their sizes bound what they can add to a correlation.
"""

import math
from statistics import NormalDist

import numpy as np

from causaltoolkit.data.cleaning.stationarize.smoothing import centred, moving_mean, moving_sum
from causaltoolkit.data.series import TimeSeries

# An episode peaks above the first and lasts while it is above the second, in usual changes.
PEAK, FLANK = 3.5, 2.0
# A usual change comes from this quantile, since an episode may fill most of the rows. It is at least this
# share of the standard deviation, or all activity in a column that mostly rests would be one episode.
QUIET_SHARE, LEAST_USUAL = 0.3, 1 / 3
SWEEP = 4  # changes are also summed over this many steps to either side, in which a smooth episode shows
LULL = 2  # an episode goes on through twice this many ordinary steps
ORDINARY = 1.5  # only what a square has beyond this many variances adds to an episode's size
TAIL = 0.2  # of its length: it is taken to begin and end that much further out, below the noise
# What a meeting must be able to add to the z-score of a correlation, and in a short series to its sum.
INFLUENCE, LEAST_PRODUCT = 0.75, 16.0
USUAL_LAGS = 12  # episodes meet within so many steps, or at the link's own lag
REPLICATION_Z = 3.0  # in the other rows, which spares the method a second run
LEAST_MEAN_SIZE = 0.75  # of a calm column's changes, in standard deviations; a normal has 0.8


def is_calm(series: TimeSeries, column: int) -> bool:
    """A quick look that clears most columns: their changes have normal tails, and do not pile up."""
    for view in (series.values, series.original):
        if view is not None:
            changes = np.diff(view[:, column])
            changes = centred(changes[~np.isnan(changes)])
            sizes = abs(np.stack([changes, moving_sum(changes, SWEEP)]))
            variances = np.vecdot(sizes, sizes) / len(changes)
            has_peak = sizes.max(axis=1) ** 2 > _least_product(len(changes)) * variances
            is_uneven = sizes.mean(axis=1) < LEAST_MEAN_SIZE * np.sqrt(variances)
            if (has_peak | is_uneven).any() or variances[1] > (2 * SWEEP + 1) * 2 * variances[0]:
                return False
    return True


def _least_product(n_rows: int) -> float:
    return max(INFLUENCE * math.sqrt(n_rows), LEAST_PRODUCT)


def largest_jump(column: np.ndarray) -> int | None:
    """Its row, if it is beyond doubt."""
    sizes = abs(centred(np.diff(column, prepend=np.nan)))
    return int(sizes.argmax()) if sizes.max() ** 2 > PEAK**2 * np.mean(sizes**2) else None


class Episodes:
    """Those of one column, in the cleaned data and in the data as they came.

    Attributes
    ----------
    starts, stops
        The rows of each.
    sizes
        The root of what each adds to the sum of squares, in variances.
    innovations
        In each of the two views, the column less what its last value predicts.
    """

    def __init__(self, series: TimeSeries, column: int) -> None:
        views = series.values[None, :, column]
        if series.original is not None:
            original = series.original[:, column] - np.nanmedian(series.original[:, column])
            scales = 1 if series.scales is None else series.scales[:, column]
            views = np.vstack([views, original / scales])
        levels, earlier = centred(views), np.where(series.reach > 0, np.roll(views, 1, axis=1), np.nan)
        slopes = np.vecdot(levels[:, 1:], levels[:, :-1]) / (np.vecdot(levels, levels) + 1e-300)
        self.innovations = centred(views - slopes[:, None] * earlier)

        is_known = ~np.isnan(views - earlier).any(axis=0)
        changes = _robust_z(centred(views - earlier), is_known)
        # Single jumps are left out of the sums, or a series of steps would merge into one episode.
        signals = np.vstack([changes, _robust_z(moving_sum(changes.clip(-PEAK, PEAK), SWEEP), is_known)])
        is_inside, is_peak = moving_sum(abs(signals).max(axis=0) > FLANK, LULL) > 0, abs(signals) > PEAK
        bounds = np.flatnonzero(np.diff(is_inside, prepend=False, append=False))
        excess = np.square(signals) / (signals[:, is_known].var(axis=1, keepdims=True) + 1e-300) - ORDINARY
        excess[len(views) :] /= SWEEP
        totals = np.cumsum(np.pad([is_peak, excess], [(0, 0), (0, 0), (1, 0)]), axis=-1)
        n_peaks, sums = totals[..., bounds[1::2]] - totals[..., bounds[::2]]
        is_episode = n_peaks.any(axis=0)
        self.starts, self.stops = bounds[::2][is_episode], bounds[1::2][is_episode]
        self.sizes = np.sqrt(np.where(n_peaks > 0, sums, 0).max(axis=0).clip(0))[is_episode]


def _robust_z(signals: np.ndarray, is_known: np.ndarray) -> np.ndarray:
    known = signals[:, is_known]
    centre = np.median(known, axis=1, keepdims=True)
    usual = np.quantile(abs(known - centre), QUIET_SHARE, axis=1) / NormalDist().inv_cdf(
        0.5 + QUIET_SHARE / 2
    )
    return (
        is_known * (signals - centre) / np.maximum(usual, LEAST_USUAL * known.std(axis=1) + 1e-300)[:, None]
    )


def influential_rows(cause: Episodes, effect: Episodes, lag: int, n_pairs: int) -> np.ndarray:
    """Those of the two episodes that could add most to a link at this `lag`; none if it stands anyway."""
    is_inside = np.zeros(cause.innovations.shape[1], dtype=bool)
    least = _least_product(len(is_inside))
    large = np.flatnonzero(cause.sizes * effect.sizes.max(initial=0) > least)[:, None]
    waits, overlaps = effect.starts - cause.stops[large], effect.stops - cause.starts[large]
    meets = ((waits < USUAL_LAGS) & (overlaps > 0)) | ((waits < lag) & (overlaps > lag))
    products = cause.sizes[large] * effect.sizes * meets
    if products.max(initial=0) <= least:
        return is_inside
    place, second = divmod(int(products.argmax()), len(effect.sizes))
    for episodes, number in ((cause, large[place, 0]), (effect, second)):
        start, stop = episodes.starts[number], episodes.stops[number]
        tail = int(TAIL * (stop - start))
        is_inside[max(start - tail, 0) : stop + tail] = True
    z = _replication_z(cause.innovations, effect.innovations, is_inside, lag)
    return is_inside & (z < math.sqrt(REPLICATION_Z**2 + 2 * math.log(n_pairs / 2)))


def _replication_z(cause: np.ndarray, effect: np.ndarray, is_inside: np.ndarray, lag: int) -> float:
    """How clearly the other rows repeat the cross-correlations of those inside, in the less clear view."""
    rest = np.where(is_inside, np.nan, [cause, effect])
    # A slow drift repeats nothing.
    cause_rest, effect_rest = np.nan_to_num(rest - moving_mean(rest, USUAL_LAGS))
    by_pattern = np.zeros(cause.shape)
    for step in {lag, *range(1, USUAL_LAGS)}:
        weights = np.vecdot(np.roll(cause, step, axis=1)[:, is_inside], effect[:, is_inside])
        by_pattern += weights[:, None] * np.roll(cause_rest, step, axis=1)
    terms = np.stack([by_pattern, np.roll(cause_rest, lag, axis=1)]) * effect_rest
    of_pattern, at_lag = terms.sum(axis=-1) / np.sqrt(np.vecdot(terms, terms) + 1e-300)
    return float(max(of_pattern.min(), abs(at_lag).min()))
