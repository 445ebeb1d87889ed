"""Hidden periodicities: lines in the periodogram, pooled over the runs.

A stochastic oscillation, such as a business cycle or a brain rhythm, makes a hill and no line.
"""

import math

import numpy as np

from causaltoolkit.data.cleaning.stationarize.autoregression import Autoregression
from causaltoolkit.data.cleaning.stationarize.grid import Grid
from causaltoolkit.data.cleaning.stationarize.smoothing import centred, moving_sum

FEWEST_CYCLES, MOST_LINES = 2.9, 3
MOST_DECAYS = 60  # the prewhitening spares periods that fit into the length about ten times or fewer
NEIGHBOURS = (24, 400)  # the fewest and the most frequencies to either side that give a line's background
# A line stands this far above the six Fourier frequencies beside it: by a share of its height, within limits.
# The peaks of a hill, such as a filter's pass band, are all high but not sharp.
SHARPNESS, SHARP_SHARE = (6.0, 20.0), 0.55
# With fewer cycles a hill is only a few frequencies wide, so a line must be sharper. Where there are dates,
# the calendar's seasons have their own turn, and any other is less likely.
MANY_CYCLES = {False: 12, True: 100}
WHOLE_SLIP = 0.2  # a whole period is taken if it slips by less than this share of a cycle over the length


def periods(fit: Autoregression, grid: Grid, known: set[float], is_dated: bool) -> list[float]:
    """Those of the clearest lines in any column, but for the side bands of the `known` periods."""
    lengths = grid.stops - grid.starts
    length = int(np.median(lengths))
    if length < 4 * FEWEST_CYCLES:
        return []
    # Less what its last value predicts, a trend or a random walk has a flat spectrum.
    slopes = np.minimum(fit.autocorrelation, max(1 - MOST_DECAYS / length, 0.8))
    runs = centred(fit.values[:, 1:] - slopes[:, None] * fit.values[:, :-1])[:, None]
    if len(lengths) > 1:
        runs = runs[:, 0, grid.starts[lengths >= length, None] + np.arange(length - 1)]
    heights, found = _heights(runs), list[float]()
    bins = 2 * (heights.shape[1] - 1)
    by_chance = math.log(length * len(runs)) + (2 if length > 100 else 0)
    width, frequencies = 2 * bins // length, np.arange(heights.shape[1]) / bins
    for period in known:
        harmonic = np.clip(np.round(frequencies * period), 1, 4)
        heights[:, abs(frequencies - harmonic / period) * bins < 2 * width] = 0
    for _ in range(MOST_LINES):
        column, peak = divmod(int(heights.argmax()), heights.shape[1])
        if heights[column, peak] < 1 + by_chance / math.sqrt(runs.shape[1]):
            break
        needed = np.clip(SHARP_SHARE * heights[column, peak], *SHARPNESS)
        heights[:, max(peak - width, 0) : peak + width] = 0
        found += _confirmed(runs[column], peak / bins, needed, MANY_CYCLES[is_dated])
    return found


def _heights(runs: np.ndarray) -> np.ndarray:
    """The periodogram over its local geometric mean, which a line hardly raises. Noise has about mean 1."""
    n_runs, length = runs.shape[1:]
    unit = 1 << max(length.bit_length() - 3, 1)  # round up to a length that the FFT likes
    bins = -(-2 * length // unit) * unit
    # Single precision is twice as fast, and enough to propose a period.
    spectrum = np.fft.rfft(runs.astype(np.float32), bins)
    power = (spectrum.real**2 + spectrum.imag**2).sum(axis=1) + 1e-30
    power[:, 0] = power[:, 1]
    half_width = int(np.clip(length // 12, *NEIGHBOURS))
    background = moving_sum(np.log(power), half_width) / moving_sum(np.ones(power.shape[1]), half_width)
    heights = power * np.exp(-np.euler_gamma / n_runs - background.astype(np.float32))
    heights[:, : math.ceil(FEWEST_CYCLES * bins / length)] = 0
    return heights


def _confirmed(runs: np.ndarray, frequency: float, needed: float, many_cycles: int) -> list[float]:
    """The periods that a peak near this frequency may have: none without the `needed` sharpness."""
    length = runs.shape[1]
    turns = 2j * np.pi * np.arange(length)
    beside = np.exp(turns / length * np.arange(-3, 4)[:, None])

    def power(weights: np.ndarray, waves: np.ndarray) -> np.ndarray:
        return (abs((weights * np.exp(turns * frequency)) @ waves.T) ** 2).sum(axis=0) + 1e-300

    # With a taper the peak is nearly Gaussian, so a parabola through its logarithm finds the top.
    tapered = runs * np.sin(np.pi * (np.arange(length) + 0.5) / length)
    low, middle, high = np.log(power(tapered, np.exp(turns / length * np.array([[-0.3], [0], [0.3]]))))
    step = 0.3 * (high - low) / 2 / max(2 * middle - low - high, 1e-9)
    frequency = min(frequency + min(max(step, -0.5), 0.5) / length, 0.5)

    heights = power(runs, beside)
    sharpness = 6 * heights[3] / (np.delete(heights, 3).sum())
    if sharpness < needed * max(many_cycles / (frequency * length), 1) ** 0.5:
        return []
    # The line may also be a whole period's second or third harmonic.
    for multiple in (1, 2, 3):
        period = round(multiple / frequency)
        if abs(multiple / period - frequency) * length < WHOLE_SLIP:
            return [period, 1 / frequency]
    return [1 / frequency]
