"""Dithering of band-limited series: white noise fills the frequencies that a filter has emptied.

A band-limited series has fewer independent values than rows. Its residuals are all but zero and never white,
so tests find links in them. With a little noise added, it is an ordinary series again.
"""

import numpy as np

from causaltoolkit.data.cleaning.stationarize.autoregression import Autoregression
from causaltoolkit.data.cleaning.stationarize.smoothing import centred

SMOOTH = 0.1  # the autoregression leaves a filtered column less than this share of its variance
FEWEST_ROWS = 100
# A filter's edge: the share of the power above a frequency falls from the first to the second while the
# frequency grows by no more than the third. That is 30 dB an octave; mechanical systems give 12 or 24.
PASSBAND, STOPBAND, STEEPNESS = 1e-2, 1e-5, 2.1
FEWEST_FREQUENCIES = 8  # in the pass band; a few slow swings are no filtered noise
HIGHEST_EDGE = 0.9  # of the Nyquist frequency
GUARD = 1.25  # the true rate leaves this much room above the pass band
FLOOR = 0.1  # the noise's standard deviation, as a share of the column's


def add_noise_floor(fit: Autoregression, is_eligible: np.ndarray) -> np.ndarray:
    """Add noise to the eligible columns that are band-limited, in place, and return them."""
    variances = fit.gram[:, -2, -2] - fit.gram[:, 0, -2] ** 2 / fit.n_obs.clip(1)
    columns = np.flatnonzero(is_eligible & (fit.ssr < SMOOTH * variances) & (fit.n_obs >= FEWEST_ROWS))
    if len(columns) == 0:
        return columns
    columns = columns[oversampling(fit.values[columns]) > 0]
    for column, deviations in zip(columns, centred(fit.values[columns]), strict=True):
        # Seeded by the data, so that neither the columns' order nor their units change the answer.
        ranking = np.argsort(-abs(deviations))[:32]
        noise = np.random.default_rng(ranking).standard_normal(len(deviations))
        fit.values[column] += FLOOR * deviations.std() * np.sign(deviations[ranking[0]]) * noise
    return columns


def oversampling(values: np.ndarray) -> np.ndarray:
    """For each band-limited column, how many of its steps hold one independent value; 0 for the others."""
    length, steps = values.shape[1], np.arange(values.shape[1])
    # Each unbroken stretch gets a taper of its own, or its ends would fill the empty bands.
    starts = np.maximum.accumulate(np.where(np.isnan(values), steps, -1), axis=1)
    stops = np.minimum.accumulate(np.where(np.isnan(values), steps, length)[:, ::-1], axis=1)[:, ::-1]
    spans = stops - starts
    taper = np.sin(np.pi * (steps - starts) / spans.clip(1)) ** 4 * (2 * spans > spans.mean(axis=1)[:, None])
    power = abs(np.fft.rfft(centred(values) * taper)) ** 2
    above = np.cumsum(power[:, ::-1], axis=1)
    edge, end = ((above > share * above[:, -1:]).mean(axis=1) for share in (PASSBAND, STOPBAND))
    is_filtered = (edge * spans.mean(axis=1) >= 2 * FEWEST_FREQUENCIES) & (end < STEEPNESS * edge)
    return (1 / (GUARD * edge + 1e-9)).astype(int).clip(1) * (is_filtered & (end < HIGHEST_EDGE))
