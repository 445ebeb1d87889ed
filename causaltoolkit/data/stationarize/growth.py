"""Chooses the columns to log: those whose swings grow with their level, as in sales, prices and output.

Their trends and seasons multiply, so subtracting them would leave a part that other such columns share.
"""

import numpy as np

from causaltoolkit.data.stationarize.autoregression import Autoregression, centred
from causaltoolkit.data.stationarize.grid import Grid

STRETCHES = 8  # or the runs, if there are more
FEWEST_ROWS = 48
LEAST_SLOW_SHARE = 0.6  # of the variance lies between stretches; a skewed but steady column has less
LEAST_RATIO = 1.5  # of the highest stretch's level to the lowest; below it a logarithm is nearly a line
LEAST_GAIN = 20.0  # twice the log likelihood ratio that one column needs, or all together
LIKE_GAIN = -10.0  # any other growing column follows, unless it does worse than this


def growing_columns(fit: Autoregression, raw: np.ndarray, grid: Grid, is_open: np.ndarray) -> np.ndarray:
    """The open tracks to log. `raw` holds them in the user's units, as (rows, columns)."""
    columns = np.flatnonzero(is_open & (fit.autocorrelation > LEAST_SLOW_SHARE) & (fit.n_obs >= FEWEST_ROWS))
    if len(columns):
        columns = columns[np.fmin.reduce(raw[:, columns], axis=0) > 0]
    if len(columns) == 0:
        return columns
    logs = np.log(grid.tracks(raw[:, columns]))
    starts = grid.starts if len(grid.starts) > STRETCHES else np.arange(STRETCHES) * grid.length // STRETCHES
    deviations = centred(logs)
    counts = np.add.reduceat(~np.isnan(logs), starts, axis=1, dtype=float)
    levels = np.add.reduceat(deviations, starts, axis=1) / np.maximum(counts, 1)
    is_slow = (counts * levels**2).sum(axis=1) > LEAST_SLOW_SHARE * np.vecdot(deviations, deviations)
    grows = is_slow & (np.ptp(levels, axis=1) > np.log(LEAST_RATIO))
    columns, logs = columns[grows], (deviations + 0 * logs)[grows]
    if len(columns) == 0:
        return columns
    # In units of the geometric mean, as Box and Cox (1964) have it, so that the two fits can be compared.
    gains = Autoregression(np.exp(logs.clip(max=100)), fit.order).gain(Autoregression(logs, fit.order).ssr)
    is_like = gains > LIKE_GAIN
    return columns[is_like] if max(gains.max(), gains[is_like].sum()) > LEAST_GAIN else columns[:0]
