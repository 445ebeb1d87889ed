"""Takes the logarithm of a column whose swings grow with its level, as in sales, prices and output.

Its trend and season multiply, so subtracting them would leave a part that other such columns share.
"""

import numpy as np

from causaltoolkit.data.stationarize.autoregression import Autoregression, centred

STRETCHES = 8
FEWEST_ROWS = 48
LEAST_SLOW_SHARE = 0.6  # of the variance lies between stretches; a skewed but steady column has less
LEAST_SWELL = 1.7  # the swings at the highest level are this many times those at the lowest
LEAST_GAIN = 20.0
# The floor is estimated, since the answer must not depend on the column's zero. In ranges below the minimum:
DEPTHS = np.geomspace(0.002, 1.5, 14)


def take_logarithms(fit: Autoregression) -> np.ndarray:
    """Replace such tracks by the logarithm of their distance from a floor, and return their numbers."""
    taken = []
    for column, sign in zip(*_suspects(fit), strict=True):
        height = sign * fit.tracks[column]
        height = (height - np.nanmin(height)) / (np.nanmax(height) - np.nanmin(height))
        logs = np.log(height + DEPTHS[:, None])
        # Scaled by the geometric mean, as Box and Cox (1964) do, so that the misfits can be compared.
        scaled = logs * np.exp(np.nanmean(logs, axis=1, keepdims=True))
        trial = Autoregression(np.vstack([height, scaled]), fit.order)
        gains = trial.freedom[0] * np.log(trial.misfit[0] / trial.misfit[1:])
        if gains.max() > LEAST_GAIN:
            best = logs[gains.argmax()]
            fit.tracks[column] = sign * (best - np.nanmean(best)) / np.nanstd(best)
            taken.append(column)
    return np.array(taken, dtype=int)


def _suspects(fit: Autoregression) -> tuple[np.ndarray, np.ndarray]:
    """The tracks whose changes keep in proportion to a slow level, and the sign of that proportion."""
    length = fit.tracks.shape[1]
    columns = np.flatnonzero(fit.is_noisy & (fit.memory > LEAST_SLOW_SHARE) & (fit.count >= FEWEST_ROWS))
    if len(columns) == 0:
        return columns, columns
    shape = (len(columns), STRETCHES, (length - 1) // STRETCHES)
    tracks = fit.tracks[columns, : 1 + shape[1] * shape[2]]
    changes = np.diff(tracks).reshape(shape)
    counts = np.isfinite(changes).sum(axis=2)
    values = centred(tracks[:, 1:] + 0 * changes.reshape(len(columns), -1)).reshape(shape)
    levels = values.sum(axis=2) / counts.clip(1)
    sizes = np.nansum(abs(changes), axis=2) / counts.clip(1)

    between = (counts * levels**2).sum(axis=1) + 1e-300
    usual = (counts * sizes).sum(axis=1) / counts.sum(axis=1)
    slope = (counts * levels * sizes).sum(axis=1) / between
    lowest, highest = usual + slope * levels.min(axis=1), usual + slope * levels.max(axis=1)
    is_suspect = (
        (between > LEAST_SLOW_SHARE * (values**2).sum(axis=(1, 2)))
        & (np.maximum(lowest, highest) > LEAST_SWELL * np.minimum(lowest, highest))
        & (slope**2 * between > 0.7 * (counts * (sizes - usual[:, None]) ** 2).sum(axis=1))
    )
    return columns[is_suspect], np.sign(slope[is_suspect])
