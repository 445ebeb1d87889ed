"""The Box-Cox choice between level and logarithm, for columns whose swings grow with their level.

Their trends and seasons multiply, so subtracting them would leave a part that other such columns share.
"""

import numpy as np

from causaltoolkit.data.cleaning.stationarize.autoregression import Autoregression
from causaltoolkit.data.cleaning.stationarize.columns import Columns
from causaltoolkit.data.cleaning.stationarize.smoothing import centred

STRETCHES = 8  # or the runs, if there are more
FEWEST_ROWS = 48
LEAST_SLOW_SHARE = 0.6  # of the variance lies between stretches; a skewed but steady column has less
LEAST_TREND = 0.7  # the correlation of the stretches' levels with time; one flood or wave is no growth
LEAST_RATIO = 1.5  # of the highest stretch's level to the lowest; below it a logarithm is nearly a line
# Gains are twice the log likelihood ratio of the logarithm against the level.
LEAST_GAIN = 5.0  # of all the growing columns together
FOLLOWER_GAIN = -10.0  # a growing column goes with the others unless it does worse than this


def growing_columns(data: Columns, raw: np.ndarray) -> np.ndarray:
    """The eligible columns to log: most of those that grow, or none. `raw` holds them in the user's units."""
    columns, grid = np.flatnonzero(data.may_difference), data.grid
    is_positive = np.fmin.reduce(raw[columns], axis=1) > 0
    if not is_positive.any() or grid.series.n_rows < FEWEST_ROWS:
        return columns[:0]
    # The logarithm where there is one, in units of the geometric mean, as Box and Cox (1964) have it.
    values = raw[columns]
    np.log(values, out=values, where=is_positive[:, None])
    deviations = centred(values)
    is_panel = len(grid.starts) > STRETCHES
    starts = grid.starts if is_panel else np.arange(STRETCHES) * grid.length // STRETCHES
    counts = np.add.reduceat(~np.isnan(values), starts, axis=1, dtype=float)
    levels = np.add.reduceat(deviations, starts, axis=1) / np.maximum(counts, 1)
    grows = (counts * levels**2).sum(axis=1) > LEAST_SLOW_SHARE * np.vecdot(deviations, deviations)
    grows &= ~is_positive | (np.ptp(levels, axis=1) > np.log(LEAST_RATIO))
    time = starts - starts.mean()
    is_steady = is_panel | ((levels @ time) ** 2 > LEAST_TREND**2 * np.vecdot(levels, levels) * (time @ time))
    if not (grows & is_steady & is_positive).any():
        return columns[:0]

    logs = np.where(np.isnan(values), np.nan, deviations)[grows & is_positive]
    in_levels = Autoregression(np.exp(logs.clip(max=100)), data.order)
    gains = in_levels.gain(Autoregression(logs, data.order).ssr / in_levels.ssr, 0)
    is_follower = gains > FOLLOWER_GAIN
    is_most = 2 * np.count_nonzero(is_follower) > np.count_nonzero(grows & (is_steady | is_positive))
    if is_most and gains[is_follower].sum() > LEAST_GAIN:
        return columns[grows & is_positive][is_follower]
    return columns[:0]
