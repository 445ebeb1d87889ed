"""Fills the frequency bands that a filter has emptied.

A band-limited series has fewer independent values than rows. Its residuals are all but zero and never white,
so tests find links in them. With a little noise added, it is an ordinary series again.
"""

import numpy as np

from causaltoolkit.data.stationarize.autoregression import Autoregression, centred

SMOOTH = 0.1  # the autoregression leaves a filtered track less than this share of its variance
FEWEST_ROWS = 100
# A filter's edge: the share of the power above a frequency falls from the first to the second while the
# frequency grows by no more than the third. That is 30 dB an octave; mechanical systems give 12 or 24.
PASSBAND, STOPBAND, STEEPNESS = 1e-2, 1e-5, 2.1
FEWEST_FREQUENCIES = 12  # in the pass band; a few slow swings are no filtered noise
HIGHEST_EDGE = 0.9  # of the Nyquist frequency
FLOOR = 0.1  # the noise's standard deviation, as a share of the track's


def add_noise_floor(fit: Autoregression, is_open: np.ndarray) -> np.ndarray:
    """Add noise to the open tracks that are band-limited, in place, and return their numbers."""
    variances = fit.gram[:, -2, -2] - fit.gram[:, 0, -2] ** 2 / fit.n_obs.clip(1)
    columns = np.flatnonzero(is_open & (fit.ssr < SMOOTH * variances) & (fit.n_obs >= FEWEST_ROWS))
    if len(columns) == 0:
        return columns
    tracks = centred(fit.tracks[columns])
    power = abs(np.fft.rfft(tracks * np.blackman(tracks.shape[1]))) ** 2
    above = np.cumsum(power[:, ::-1], axis=1)
    edge, end = (np.count_nonzero(above > share * above[:, -1:], axis=1) for share in (PASSBAND, STOPBAND))
    is_filtered = (edge >= FEWEST_FREQUENCIES) & (
        end < np.minimum(STEEPNESS * edge, HIGHEST_EDGE * power.shape[1])
    )
    for column, track in zip(columns[is_filtered], tracks[is_filtered], strict=True):
        # Seeded by the data, so that neither the columns' order nor their units change the answer.
        ranking = np.argsort(-abs(track))[:32]
        noise = np.random.default_rng(ranking).standard_normal(len(track)) * np.sign(track[ranking[0]])
        fit.tracks[column] += FLOOR * track.std() * noise
    return columns[is_filtered]
