"""A stationarity pretest from the periodogram, which spares long series the full search."""

import math

import numpy as np

from causaltoolkit.data.series import TimeSeries

FEWEST_ROWS = 10_000  # from here on, whatever these looks miss is too faint to make a link
MOST_AUTOCORRELATION = 0.97
LARGEST_RESID = 6.5  # in standard deviations
BAND, BLOCK = 256, 100  # frequencies and rows that are averaged
LINE_MARGIN = 4.0  # over the logarithm of the number of frequencies searched, which noise reaches
WIDEST_RANGE = 1000.0  # between the bands of a spectrum that no filter has emptied
MOST_VOLATILITY = 0.15  # the standard deviation of the blocks' scales over their mean; noise has 0.075


def is_plainly_stationary(series: TimeSeries) -> bool:
    """Whether no column has an outlier, changing volatility, a spectral line, a drift or an empty band."""
    if series.n_rows < FEWEST_ROWS or not series.is_unbroken:
        return False
    highest = math.log(series.values.size) + LINE_MARGIN
    return all(_is_plain(column.astype(np.float32), highest) for column in series.values.T)


def _is_plain(values: np.ndarray, highest: float) -> bool:
    autocorrelation = values[1:] @ values[:-1] / len(values)
    if not abs(autocorrelation) < MOST_AUTOCORRELATION:  # also where there are gaps
        return False
    resid = values[1:] - autocorrelation * values[:-1]
    sizes = abs(resid)
    scales = sizes[: len(sizes) // BLOCK * BLOCK].reshape(-1, BLOCK).sum(axis=1)
    if sizes.max() ** 2 > LARGEST_RESID**2 * (1 - autocorrelation**2):
        return False
    if scales.std() > MOST_VOLATILITY * scales.mean():
        return False
    unit = 1 << (len(resid).bit_length() - 4)  # round up to a length that the FFT likes
    spectrum = np.fft.rfft(resid, -(-len(resid) // unit) * unit)[:-1]
    power = (spectrum.real**2 + spectrum.imag**2).reshape(-1, BAND)
    bands = power.mean(axis=1)
    # A trend or a shift is a line at the lowest frequencies.
    return bool((power.max(axis=1) < highest * bands).all() and bands.max() < WIDEST_RANGE * bands.min())
