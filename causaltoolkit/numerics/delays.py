"""A scan for long delays among many pairs, by the fast Fourier transform.

An information criterion misses one long delay, since it would have to pay for all the empty lags before it.
The scan correlates each effect with each cause at every single lag instead. Give it residuals, so that the
correlations are nearly independent, on one `TimeAxis` with 0 in the gaps.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from causaltoolkit.numerics.lags import batches, lagged_products
from causaltoolkit.numerics.least_squares import NEGLIGIBLE, unit_variance
from causaltoolkit.numerics.p_values import SMALLEST_P
from causaltoolkit.numerics.time_axis import TimeAxis

if TYPE_CHECKING:
    from causaltoolkit.data.series import TimeSeries

LIKELY_LAGS = 2.7  # up to here the prior is flat; then it falls with the square of the lag
# The default scan costs at most this many pairs times lags, about a third of a second.
MOST_CORRELATIONS = 30_000_000
# However many pairs there are it may go this far, and however few, no further than that.
ALWAYS_AFFORDABLE, LONGEST_DEFAULT = 50, 10_000
# The first rows do not lengthen the scan: on a short series all the power is needed for short lags.
RESERVED_ROWS = 60
# A delay whose prior over its p-value is below this has no say, so its variance is not worth estimating.
NOTABLE = 0.1
ONE_EVENT = 0.8  # a row with this leverage leaves only its own echoes in the centring and the whitening
DECISIVE = 1000  # the prior over the p-value from which the jackknife is worth its cost
FEW_LAGS = 8  # up to here plain products beat the transform
CELLS_AT_ONCE = 500_000


def longest_delay(n_rows: int, n_runs: int, n_pairs: int) -> int:
    """How far to scan by default: about a third of the rows, less for short runs or very many pairs.

    Examples
    --------
    >>> longest_delay(5000, 1, 2), longest_delay(100, 1, 2), longest_delay(5000, 1, 1_000_000)
    (1646, 13, 50)
    """
    by_rows = max(n_rows // 10, (n_rows - RESERVED_ROWS) // 3)
    by_cost = max(MOST_CORRELATIONS // n_pairs, ALWAYS_AFFORDABLE)
    return max(min(by_rows, 3 * n_rows // (4 * n_runs), by_cost, LONGEST_DEFAULT), 1)


def delay_axis(series: TimeSeries, longest: int, least: int) -> TimeAxis:
    """The axis for a scan up to `longest`, or as far as the runs and the gaps allow; `least` at least."""
    longest_run = series.n_rows if series.is_unbroken else int(np.bincount(series.runs).max())
    return TimeAxis(series, max(min(longest, longest_run - least), least), least)


def delay_priors(longest: int) -> np.ndarray:
    """The share of the error rate that lags 1 to `longest` get. Short delays are likelier than long ones.

    Examples
    --------
    >>> delay_priors(4).round(2).tolist()
    [0.31, 0.31, 0.25, 0.14]
    """
    priors = np.minimum(LIKELY_LAGS / np.arange(1, longest + 1), 1) ** 2
    return priors / priors.sum()


@dataclass(frozen=True, eq=False)
class Delays:
    """Each pair's likeliest delay, as arrays over ``[cause, effect]``.

    Attributes
    ----------
    lags, correlations
        The delay, 0 if none was scanned, and the correlation there.
    z
        The sum of the products over their own root sum of squares. Unlike the correlation, it is not
        inflated by heavy tails or shared volatility: k coincidences give at most the root of k.
    evidence
        The delay's prior over the p-value of `z`. Its inverse is a p-value for the whole scan.
    """

    lags: np.ndarray
    correlations: np.ndarray
    z: np.ndarray
    evidence: np.ndarray


def scan_delays(
    causes: np.ndarray,
    effects: np.ndarray,
    first: int,
    last: int,
    observed: np.ndarray | None = None,
    *,
    jackknife: bool = False,
) -> Delays:
    """Find each pair's likeliest delay from `first` to `last`, given the `delay_priors`.

    Parameters
    ----------
    causes, effects
        (series, time), centred, in units in which the data have about unit variance.
    first, last
        The shortest and the longest lag.
    observed
        The places on the time axis that hold values; all by default.
    jackknife
        Let a few events in proportion count for more than the root of their number: `z` is then at least
        the jackknife's t statistic, up to the classical one. A single coincidence still counts for nothing.

    Examples
    --------
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 1, 2000))
    >>> scan_delays(x, np.roll(x, 300) + noise, first=1, last=600).lags.tolist()
    [[300]]
    """
    from scipy.special import ndtr

    shape, length = (len(causes), len(effects)), causes.shape[1]
    found = Delays(np.zeros(shape, dtype=int), *np.zeros((3, *shape)))
    if first > last:
        return found
    if observed is None or observed.all():
        n_obs, counts = length, np.maximum(length - np.arange(last + 1.0), 1)
    else:
        n_obs = int(observed.sum())
        counts = cross_products(observed[None], observed[None], last)[0, 0].round().clip(1)
    causes, effects = (unit_variance(values, n_obs) for values in (causes, effects))
    priors = delay_priors(last)
    log_prior, precision = np.array([2 * np.log(priors[first - 1 :]), 1 / counts[first:]], np.float32)
    for part, sums in _lagged_sums(causes, effects, last):
        log_posterior = np.square(sums[..., first - 1 :])
        log_posterior *= precision
        log_posterior += log_prior
        found.lags[part] = log_posterior.argmax(axis=-1) + first
        found.z[part] = np.take_along_axis(sums, found.lags[part, :, None] - 1, axis=-1)[..., 0]

    counts, priors = counts[found.lags], priors[found.lags - 1]
    found.correlations[:] = (found.z / counts).clip(-1, 1)
    found.z[:] /= np.sqrt(counts)
    notable = np.nonzero(priors > NOTABLE * 2 * ndtr(-abs(found.z)))
    squares = _squared_products(causes, effects, notable[0], notable[1], found.lags[notable])
    classical = found.z.copy()
    found.z[notable] /= np.sqrt(np.maximum(squares / counts[notable], 0.5))
    if jackknife:
        is_held_back = (priors > 2 * DECISIVE * ndtr(-abs(classical))) & (abs(found.z) < abs(classical))
        for pair in map(tuple, np.argwhere(is_held_back)):
            lag, most = found.lags[pair], abs(classical[pair])
            t_value = _jackknife_t(causes[pair[0], :-lag], effects[pair[1], lag:])
            found.z[pair] = np.copysign(np.clip(t_value, abs(found.z[pair]), most), classical[pair])
    found.evidence[:] = priors / np.maximum(2 * ndtr(-abs(found.z)), SMALLEST_P)
    return found


def cross_products(causes: np.ndarray, effects: np.ndarray, last: int) -> np.ndarray:
    """The sums over t of ``causes[c, t - lag] * effects[e, t]``, as [c, e, lag] for lags 0 to `last`.

    They have single precision.

    Examples
    --------
    >>> cross_products(np.array([[1, 2, 3]]), np.array([[1, 1, 1]]), last=2).round(3).tolist()
    [[[6.0, 3.0, 1.0]]]
    """
    return np.concatenate([sums for _, sums in _cross_products(causes, effects, last)])


def _lagged_sums(causes: np.ndarray, effects: np.ndarray, last: int) -> Iterable[tuple[slice, np.ndarray]]:
    """The `cross_products` from lag 1 on, for some causes at a time."""
    if last <= FEW_LAGS:
        return [(slice(None), lagged_products(effects, causes, last).swapaxes(0, 1))]
    return ((part, sums[..., 1:]) for part, sums in _cross_products(causes, effects, last))


def _cross_products(causes: np.ndarray, effects: np.ndarray, last: int) -> Iterator[tuple[slice, np.ndarray]]:
    """For a few causes at a time. Time is cut into blocks, so a pair costs one short inverse transform."""
    from scipy.fft import irfft, next_fast_len, rfft

    length = causes.shape[1]
    # Long blocks spare forward transforms, which count where the pairs are few; short ones the inverse.
    has_few_pairs = min(len(causes), len(effects)) * last < length
    block = max(3 * last, 256) if has_few_pairs else max(last // 2, 16)
    size = next_fast_len(last + min(block, length), True)
    step = size - last
    n_blocks = -(-length // step)

    def padded(values: np.ndarray, after: int) -> np.ndarray:
        whole = np.zeros((len(values), n_blocks * step + after), np.float32)
        whole[:, :length] = values
        return whole

    later = rfft(sliding_window_view(padded(effects, last), size, axis=1)[:, ::step])
    later = np.ascontiguousarray(later.transpose(2, 1, 0))  # frequency, block, effect
    for part in batches(len(causes), max(CELLS_AT_ONCE // (size * len(effects)), 4)):
        earlier = rfft(padded(causes[part], 0).reshape(-1, n_blocks, step), size)
        spectra = np.conjugate(earlier.transpose(2, 0, 1), order="C") @ later
        yield part, irfft(spectra.transpose(1, 2, 0), size)[..., : last + 1]


def _jackknife_t(cause: np.ndarray, effect: np.ndarray) -> float:
    """The size of the slope's t statistic with the HC3 variance, which leaves out each row in turn."""
    cause, effect = cause.astype(float), effect.astype(float)
    total, products = cause @ cause, cause @ effect
    leverage = cause * cause / (total + NEGLIGIBLE)
    if not 0 < leverage.max() < ONE_EVENT:
        return 0.0
    left_out = (effect - products / total * cause) / (1 - leverage)
    return abs(products) / np.sqrt(np.square(cause * left_out).sum() + NEGLIGIBLE)


def _squared_products(
    causes: np.ndarray, effects: np.ndarray, cause: np.ndarray, effect: np.ndarray, lags: np.ndarray
) -> np.ndarray:
    """The sum of the squared products for each (`cause`, `effect`, lag)."""
    if len(lags) == 0:
        return np.zeros(0)
    causes, effects = causes * causes, effects * effects
    if lags.max() <= FEW_LAGS:
        return lagged_products(effects, causes, lags.max())[effect, cause, lags - 1]
    longest, sums = lags.max(), np.empty(len(lags))
    earlier = sliding_window_view(np.pad(causes, ((0, 0), (longest, 0))), causes.shape[1], axis=1)
    by_effect = np.argsort(effect, kind="stable")
    for pairs in np.split(by_effect, np.flatnonzero(np.diff(effect[by_effect])) + 1):
        sums[pairs] = earlier[cause[pairs], longest - lags[pairs]] @ effects[effect[pairs[0]]]
    return sums
