"""Finds seasons of any period as sharp lines in the spectrum, and subtracts them with their harmonics."""

import math
from dataclasses import dataclass

import numpy as np

from causaltoolkit.data.stationarize.autoregression import (
    Autoregression,
    centred,
    coefficients,
    moving_sum,
    polynomials,
)

FEWEST_CYCLES = 1.9
MOST_SEASONS = 12
MOST_HARMONICS = 26
BASIS_CELLS = 10_000_000  # on a long series, further harmonics are found as seasons of their own
TREND_TERMS = 3  # a parabola is fitted beside each season, so that a trend does not leak into it
HARMONIC_PENALTY = 4.5
HIGHEST_SWELL, SWELL_PENALTY = 8, 4.0  # the degree of a season's change over time, and the price of each term
# A line must stand this far above the spectrum right beside it. A stochastic oscillation is a broad hill.
SHARPNESS = 6.0
SHARPNESS_ON_A_HILL = 20.0


@dataclass(frozen=True, eq=False)
class Season:
    """A frequency in cycles a step, the tracks that have it, and the number of harmonics in each."""

    frequency: float
    columns: np.ndarray
    harmonics: np.ndarray

    def subtract(self, tracks: np.ndarray) -> None:
        """Fit the season and take it out of `tracks`, with any slow change in its size or timing."""
        own = tracks[self.columns]
        basis = _basis(self.frequency, self.harmonics.max(), tracks.shape[1])
        weights = coefficients(own, basis, TREND_TERMS + 2 * self.harmonics)
        wave = weights[:, TREND_TERMS:] @ basis[TREND_TERMS:]
        tracks[self.columns] = own - wave - _swell(own - weights @ basis, wave, self.frequency * own.shape[1])


def _swell(rest: np.ndarray, wave: np.ndarray, cycles: float) -> np.ndarray:
    """The part of `rest` that is a slow change in the `wave`'s size or timing, as far as that is clear."""
    n_tracks, length = rest.shape
    degree = max(1, min(HIGHEST_SWELL, int(cycles / 3), BASIS_CELLS // (2 * rest.size)))
    shapes = np.stack([wave, np.gradient(wave, axis=1)], axis=1)
    terms = (polynomials(length, degree)[1:, None] * shapes[:, None]).reshape(n_tracks, -1, length)
    # In changes, so that a drift does not count as noise.
    changes = np.diff(rest)
    term_changes, changes = np.diff(terms) * ~np.isnan(changes)[:, None], centred(changes)
    gram = term_changes @ term_changes.mT
    gram += (1e-6 * gram[:, :1, :1] + 1e-100) * np.eye(2 * degree)
    whitener = np.linalg.inv(np.linalg.cholesky(gram))
    overlaps = (whitener @ (term_changes @ changes[:, :, None]))[:, :, 0]
    explained = np.cumsum(overlaps**2, axis=1) / (np.vecdot(changes, changes)[:, None] + 1e-300)
    gains = -length * np.log1p(-explained.clip(max=1 - 1e-12)) - SWELL_PENALTY * np.arange(3, 2 * degree + 3)
    is_used = (np.arange(2 * degree) <= gains.argmax(axis=1)[:, None]) & (gains.max(axis=1) > 0)[:, None]
    return ((overlaps * is_used)[:, None] @ whitener @ terms)[:, 0]


def remove_seasons(fit: Autoregression, n_tests: int) -> list[Season]:
    """Take the seasons out of ``fit.tracks``, in place. `n_tests` is how many tracks are searched in all."""
    tracks, length = fit.tracks, fit.tracks.shape[1]
    by_chance = math.log(length * n_tests)
    seasons: list[Season] = []
    refused: list[float] = []
    misses = 0
    heights = _line_heights(fit)
    bins = 2 * (heights.shape[1] - 1)
    while len(seasons) < MOST_SEASONS and misses < 3 + len(seasons):
        for frequency in refused:
            heights[
                :, max(round(bins * (frequency - 2 / length)), 0) : round(bins * (frequency + 2 / length))
            ] = 0
        lead, peak = divmod(int(heights.argmax()), heights.shape[1])
        if heights[lead, peak] < by_chance + (3 if length > 100 else 1):
            break
        season = _confirm(fit, lead, peak / bins, heights[:, peak], 2 * by_chance + 8)
        if season is None:
            refused.append(peak / bins)
            misses += 1
            # A season that changes over time leaves a hill around each of its harmonics.
            refused += [k * found.frequency for found in seasons for k in range(1, found.harmonics.max() + 1)]
            continue
        season.subtract(tracks)
        seasons.append(season)
        fit = Autoregression(tracks, fit.order)
        heights = _line_heights(fit)
    for season in seasons[:-1]:  # the later ones had leaked into their fits
        season.subtract(tracks)
    return seasons


def _line_heights(fit: Autoregression) -> np.ndarray:
    """The periodogram over its local geometric mean, which a line hardly raises. Noise has mean 1."""
    tracks, length = fit.tracks, fit.tracks.shape[1]
    flattened = centred(tracks[:, 1:] - fit.memory[:, None] * tracks[:, :-1])
    unit = 1 << max(length.bit_length() - 3, 1)  # round up to a length that the FFT likes
    bins = -(-2 * length // unit) * unit
    # Single precision is twice as fast, and enough to propose a period.
    flattened /= np.sqrt(np.vecdot(flattened, flattened))[:, None] + 1e-100
    spectrum = np.fft.rfft(flattened.astype(np.float32), bins)
    power = spectrum.real**2 + spectrum.imag**2 + 1e-15
    power[:, 0] = power[:, 1]
    reach = min(max(24, length // 12), 400)
    position = np.arange(power.shape[1])
    width = np.minimum(position, reach) + np.minimum(position[::-1], reach) + 1
    background = (moving_sum(np.log(power), reach) / width).astype(np.float32)
    heights = power * np.exp(-np.euler_gamma - background)
    heights[:, : math.ceil(FEWEST_CYCLES * bins / length)] = 0
    heights[~fit.is_noisy] = 0
    return heights


def _confirm(
    fit: Autoregression, lead: int, frequency: float, heights: np.ndarray, threshold: float
) -> Season | None:
    """The season at about this frequency, if track `lead` has it beyond doubt."""
    track, length = fit.tracks[lead : lead + 1], fit.tracks.shape[1]
    frequency = _refine(track, frequency, 1)
    if frequency * length < FEWEST_CYCLES:
        return None
    if frequency * length < 5:  # a random walk often makes a few swings
        threshold += 6
    alone = Autoregression(track, fit.order)
    gain, harmonics = _weigh(alone, frequency, 4)
    if gain[0] < 0.65 * threshold:
        return None
    for _ in range(2):
        frequency = _refine(track, frequency, harmonics[0])
        gain, harmonics = _weigh(alone, frequency, MOST_HARMONICS)
    frequency = _refine(track, frequency, harmonics[0])
    if frequency * length < FEWEST_CYCLES:
        return None

    # A whole period is likelier than its neighbours, and may show here by one of its harmonics.
    for multiple in (1, 2, 3):
        period = round(multiple / frequency)
        if math.gcd(period, multiple) == 1 and abs(multiple / period - frequency) * length < 0.2:
            whole_gain, whole_harmonics = _weigh(alone, 1 / period, MOST_HARMONICS)
            if whole_gain[0] > gain[0] - (5 if multiple == 1 else 0):
                line, frequency, gain, harmonics = multiple / period, 1 / period, whole_gain, whole_harmonics
                break
    else:
        line = frequency
    if gain[0] < threshold:
        return None
    sharpness = _sharpness(track, frequency, harmonics[0], line)
    if sharpness < (SHARPNESS_ON_A_HILL if heights[lead] > 2.5 * sharpness else SHARPNESS):
        return None
    return known_season(fit, frequency, np.flatnonzero(heights > 2))


def known_season(fit: Autoregression, frequency: float, columns: np.ndarray) -> Season | None:
    """The season in those of `columns` that have it. Since the period is known, little evidence will do."""
    gains, harmonics = _weigh(Autoregression(fit.tracks[columns], fit.order), frequency, MOST_HARMONICS)
    has_it = (gains > 7) & fit.is_noisy[columns]
    return Season(frequency, columns[has_it], harmonics[has_it]) if has_it.any() else None


def _weigh(fit: Autoregression, frequency: float, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Each track's gain from a season, less a penalty for each overtone, and its best number of harmonics."""
    length = fit.tracks.shape[1]
    most = max(1, min(most, int(0.5 / frequency + 0.01), length // 6, BASIS_CELLS // (2 * length)))
    gains = fit.nested_gains(_basis(frequency, most, length)[1:])
    gains = gains[:, TREND_TERMS::2] - gains[:, TREND_TERMS - 2, None] - HARMONIC_PENALTY * np.arange(most)
    return gains.max(axis=1), gains.argmax(axis=1) + 1


def _refine(track: np.ndarray, frequency: float, harmonics: int) -> float:
    """One Gauss-Newton step towards the frequency that fits best."""
    length = track.shape[1]
    basis = _basis(frequency, harmonics, length)
    weights = coefficients(track, basis)[0]
    cosines, sines = basis[TREND_TERMS::2], basis[TREND_TERMS + 1 :: 2]
    number = np.arange(1, harmonics + 1)
    slope = (number * weights[TREND_TERMS + 1 :: 2]) @ cosines - (number * weights[TREND_TERMS::2]) @ sines
    slope = centred(track * 0 + slope * basis[1])[0]
    step = slope @ centred(track - weights @ basis)[0] / (slope @ slope + 1e-300) / np.pi
    return min(frequency + min(max(step, -0.3), 0.3) / length, 0.5)


def _sharpness(track: np.ndarray, frequency: float, harmonics: int, line: float) -> float:
    """The power at `line` over the mean power that the season leaves at the six frequencies beside it."""
    length = track.shape[1]
    basis = _basis(frequency, harmonics, length)
    weights = coefficients(track, basis)[0]
    both = np.vstack([weights[TREND_TERMS:] @ basis[TREND_TERMS:] + track * 0, track - weights @ basis])
    # Changes, so that what is left of a trend or a random walk does not tilt the spectrum.
    both = centred(np.diff(both)) * np.exp(2j * np.pi * line * np.arange(length - 1))
    turn = np.exp(2j * np.pi / length * np.arange(length - 1))
    beside = np.array([(both[1] @ wave, both[1] @ wave.conj()) for wave in (turn, turn**2, turn**2 * turn)])
    return abs(both[0].sum()) ** 2 / (np.mean(abs(beside) ** 2) + 1e-300)


def _basis(frequency: float, harmonics: int, length: int) -> np.ndarray:
    """The terms of a trend, then a cosine and a sine for each harmonic."""
    basis = np.empty((TREND_TERMS + 2 * harmonics, length))
    basis[:TREND_TERMS] = polynomials(length, TREND_TERMS - 1)
    wave = first = np.exp(2j * np.pi * frequency * np.arange(length))
    for row in range(TREND_TERMS, len(basis), 2):
        basis[row], basis[row + 1] = wave.real, wave.imag
        wave = wave * first
    return basis
