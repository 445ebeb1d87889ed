"""Finds seasons, on the calendar or as sharp lines in the spectrum, and subtracts them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from causaltoolkit.data.cleaning.stationarize.autoregression import (
    Autoregression,
    centred,
    moving_mean,
    moving_sum,
)
from causaltoolkit.data.cleaning.stationarize.changing_seasons import swell
from causaltoolkit.data.cleaning.stationarize.cycles import Cycle
from causaltoolkit.data.cleaning.stationarize.drift import SHORT
from causaltoolkit.numerics.least_squares import cholesky, solve, whitener

# Cycles that the data must hold: of the calendar, for a free value in each class, and of any other period.
FEWEST_KNOWN_CYCLES, FEWEST_DUMMY_CYCLES, FEWEST_CYCLES = 1.9, 2.9, 2.9
MOST_SEASONS, MOST_HARMONICS, ROWS_A_HARMONIC = 12, 26, 6
# In fewer years, only the dates that stand out by this z-score lose their mean. The others' is mostly noise.
FEWEST_SURE_CYCLES, SPECIAL_DAY = 20, 3.0
DUMMIES = 0  # in place of a number of harmonics
# Gains are twice a log likelihood ratio, so a sine and a cosine gain 2 by chance.
HARMONIC_PENALTY = 4.5
KNOWN_GAIN = 15.0  # for the first column, where the period needs no search
SEARCH_GAIN = 8.0  # beyond twice the logarithm of the number of periods and columns searched
FOLLOWER_GAIN = 7.0  # for the other columns, once one has the season beyond doubt
WHOLE_BONUS = 5.0  # a whole period is likelier than its neighbours
WHOLE_SLIP = 0.2  # it is tried if it slips by less than this share of a cycle over the whole length
HOPEFUL = 0.65  # a line is refined further if it has this share of the gain that it needs
FEWEST_NEIGHBOURS, MOST_NEIGHBOURS = 24, 400  # the frequencies to either side that give a line's background
LINE_MARGIN = 3.0  # a line is tried if it stands this far above the highest that noise would make
# A line must stand this far above the spectrum right beside it. A stochastic oscillation is a broad hill.
SHARPNESS, SHARPNESS_ON_A_HILL, HILL = 6.0, 20.0, 2.5
# With fewer cycles the hill of a business cycle is only a few frequencies wide, so the bar rises. Where
# there are dates, the calendar's seasons have had their turn, and any other is less likely.
MANY_CYCLES = {False: 12, True: 100}
FEWEST_INPUT_CYCLES = 10  # before two inputs lose a season that they share
# An input explains a season if the cycle holds this share of its variance, and its delayed and smoothed
# profile leaves no more than that share of the season's changes.
REGULAR_SHARE, MISMATCH = 0.5, 0.1
SWING_SHARE = 0.15  # of an input's variance in one sine: an operator who switches at about even intervals
LONGEST_DELAY_SHARE = 0.25  # of the cycle; later, the column could as well be early


@dataclass(frozen=True, eq=False)
class Season:
    """A cycle, the tracks that it was subtracted from, and those in which it is an input's response."""

    cycle: Cycle
    columns: np.ndarray
    responses: np.ndarray


class SeasonSearch:
    """Subtracts the seasons from ``fit.tracks``, in place.

    Parameters
    ----------
    is_open, is_input
        The tracks that may lose a season, and the inputs. An input that is also open loses a season only if
        another has it too: alone it cannot fake a link.
    responses
        Gains the seasons that an input explains, for the caller to add back.
    n_tests
        How many tracks are searched in all.
    """

    def __init__(
        self,
        fit: Autoregression,
        is_open: np.ndarray,
        is_input: np.ndarray,
        responses: np.ndarray,
        n_tests: int,
    ) -> None:
        self.fit, self.length = fit, fit.tracks.shape[1]
        self._is_open, self._is_input = is_open & fit.is_noisy, is_input
        self._responses, self._n_tests = responses, n_tests
        self._own_periods: set[int] = set()
        self.seasons: list[Season] = []
        self._harmonics: list[np.ndarray] = []

    def try_known(self, cycles: Iterable[Cycle], is_certain: bool = False) -> None:
        """Subtract those of the `cycles` that the tracks have. They overlap, so the clearest goes first."""
        needed = FOLLOWER_GAIN if is_certain else KNOWN_GAIN + 2 * math.log(self._n_tests)
        left = [cycle for cycle in cycles if self.length >= FEWEST_KNOWN_CYCLES * cycle.period]
        while left and self._is_open.any():
            weighed = [(cycle, *_weigh(self.fit, cycle)) for cycle in left]
            leads = np.array([self._eligible(gains, cycle).max() for cycle, gains, _ in weighed])
            if leads.max() < needed:
                return
            self._subtract(*weighed[leads.argmax()])
            left.pop(leads.argmax())

    def try_schedules(self, periods: set[int]) -> None:
        """The same for the periods of schedules. One that no clock keeps must be the schedule's own."""
        self._own_periods = periods
        self.try_known(Cycle.of_period(period, self.length) for period in sorted(periods))

    def try_lines(self, sources: np.ndarray, is_dated: bool) -> None:
        """Subtract seasons of any period, except at the frequencies of the tracks `sources`."""
        by_chance = math.log(self.length * self._n_tests)
        margin = LINE_MARGIN if self.length > SHORT else LINE_MARGIN / 3
        heights, refused, misses = self._heights(sources), list[float](), 0
        bins = 2 * (heights.shape[1] - 1)
        reach = 2 * bins / self.length
        while len(self.seasons) < MOST_SEASONS and misses < 3 + len(self.seasons):
            for frequency in refused:
                heights[:, max(round(bins * frequency - reach), 0) : round(bins * frequency + reach)] = 0
            lead, peak = divmod(int(heights.argmax()), heights.shape[1])
            if heights[lead, peak] < by_chance + margin:
                break
            alone = self.fit.of(np.array([lead]))
            cycle = _confirm(alone, peak / bins, heights[lead, peak], 2 * by_chance + SEARCH_GAIN, is_dated)
            refused.append(peak / bins)
            if cycle and not self._is_an_inputs(cycle) and self._subtract(cycle, *_weigh(self.fit, cycle)):
                heights = self._heights(sources)
                continue
            misses += 1
            # A season that changes over time leaves a hill around each of its harmonics.
            for season in self.seasons:
                refused += [k / season.cycle.period for k in range(1, 5)]
        # The later seasons had leaked into the fits of the earlier ones.
        for season, harmonics in zip(self.seasons[:-1], self._harmonics, strict=False):
            columns = np.union1d(season.columns, season.responses)
            own = self.fit.tracks[columns]
            self.fit.tracks[columns] -= _profiles(own, season.cycle, harmonics)[:, season.cycle.classes]

    def _is_an_inputs(self, cycle: Cycle) -> bool:
        """Whether an input swings at this period too, and that cannot be put down to a clock."""
        is_common = cycle.is_customary and self.length >= FEWEST_INPUT_CYCLES * cycle.period
        if is_common or not self._is_input.any():
            return False
        inputs = centred(self.fit.tracks[self._is_input])
        power = ((cycle.totals(inputs) @ cycle.harmonics(1).T) ** 2).sum(axis=1) * 2 / self.length
        return bool((power > SWING_SHARE * np.vecdot(inputs, inputs)).any())

    def _eligible(self, gains: np.ndarray, cycle: Cycle) -> np.ndarray:
        gains = gains * self._is_open
        is_shared = np.count_nonzero(gains[self._is_input] > KNOWN_GAIN) > 1
        return (
            gains
            if is_shared and self.length >= FEWEST_INPUT_CYCLES * cycle.period
            else gains * ~self._is_input
        )

    def _heights(self, sources: np.ndarray) -> np.ndarray:
        heights = _line_heights(self.fit)
        if self._is_open.all() and not self._is_input.any():
            return heights
        if len(sources):
            is_theirs = (heights[sources] > math.log(self.length) + LINE_MARGIN).any(axis=0)
            heights *= moving_sum(is_theirs, 2) == 0
        has_partner = np.count_nonzero(self._is_open & self._is_input) > 1
        heights[~self._is_open | (self._is_input & ~has_partner)] = 0
        return heights

    def _subtract(self, cycle: Cycle, gains: np.ndarray, harmonics: np.ndarray) -> bool:
        columns = np.flatnonzero(self._eligible(gains, cycle) > FOLLOWER_GAIN)
        if len(columns) == 0:
            return False
        tracks = self.fit.tracks
        own = tracks[columns]
        waves = _profiles(own, cycle, harmonics[columns])[:, cycle.classes]
        is_response = np.zeros(len(columns), dtype=bool)
        if cycle.period in self._own_periods and not cycle.is_customary:
            is_response = ~self._is_input[columns]
        elif cycle.has_dummies and self._is_input.any():
            is_response = _explained(own, tracks[self._is_input], cycle) & ~self._is_input[columns]
        waves += swell(own - waves, waves, self.length / cycle.period)
        tracks[columns] = own - waves
        self._responses[columns[is_response]] += waves[is_response]
        self.seasons.append(Season(cycle, columns[~is_response], columns[is_response]))
        self._harmonics.append(harmonics[columns])
        self.fit = Autoregression(tracks, self.fit.order)
        return True


def _weigh(fit: Autoregression, cycle: Cycle, most: int = MOST_HARMONICS) -> tuple[np.ndarray, np.ndarray]:
    """Each track's gain from a season less its penalty, and its best number of harmonics, or `DUMMIES`."""
    length = fit.tracks.shape[1]
    totals = cycle.totals(fit.terms)
    counts = totals[:, 0] if fit.has_gaps else totals[:1, 0]
    scores = np.zeros((len(totals), 1))
    if cycle.has_dummies and length >= FEWEST_DUMMY_CYCLES * cycle.period:
        between = (totals / np.maximum(counts, 1)[:, None]) @ totals.mT
        within = (fit.gram * (1 + 1e-9 * np.eye(len(between[0]))) - between)[:, 1:, 1:]
        df = np.maximum(np.count_nonzero(counts, axis=1) - 1, 1)
        gain = (fit.df_resid - df / 2) * np.log(fit.ssr / cholesky(within)[:, -1, -1] ** 2)
        # What chance gains and three standard deviations more; and few cycles make a noisy profile.
        scores[:, 0] = gain - df - 3 * np.sqrt(2 * df) - 4 * df * df / fit.n_obs.clip(1) + HARMONIC_PENALTY
        scores[fit.n_obs < FEWEST_KNOWN_CYCLES * df] = 0
    if cycle.has_harmonics:
        count = max(
            1, min(most, int(min(cycle.period, len(cycle.phases)) / 2 + 0.01), length // ROWS_A_HARMONIC)
        )
        basis = cycle.harmonics(count)
        gains = fit.gains_from_products(totals @ basis.T, (basis * counts[:, None]) @ basis.T)
        scores = np.hstack([scores, gains[:, 1::2] - HARMONIC_PENALTY * np.arange(count)])
    return scores.max(axis=1), scores.argmax(axis=1)


def _profiles(tracks: np.ndarray, cycle: Cycle, harmonics: np.ndarray) -> np.ndarray:
    """Each track's season in each class, by classical decomposition around a moving mean."""
    observed = ~np.isnan(tracks)
    counts = cycle.totals(1.0 * (observed[:1] if observed.all() else observed))
    basis = np.vstack([np.ones(len(cycle.phases)), cycle.harmonics(max(harmonics.max(), 1))])
    is_used = np.arange(len(basis)) <= 2 * harmonics[:, None]
    gram = (basis * counts[:, None]) @ basis.T * is_used[:, None] * is_used[:, :, None]
    root = whitener(gram + 1e-9 * tracks.shape[1] * np.eye(len(basis)))
    rest, profiles = tracks, np.zeros(0)
    for sweep in range(3):
        if sweep:
            rest = tracks - moving_mean(tracks - profiles[:, cycle.classes], max(round(cycle.period), 10))
        totals = cycle.totals(centred(rest))
        smooth = np.matvec(root.mT, np.matvec(root, totals @ basis.T * is_used)) @ basis
        profiles = np.where(harmonics[:, None] == DUMMIES, totals / np.maximum(counts, 1), smooth)
    if not cycle.has_harmonics and tracks.shape[1] < FEWEST_SURE_CYCLES * cycle.period:
        variances = (centred(rest - profiles[:, cycle.classes]) ** 2).mean(axis=1, keepdims=True)
        profiles *= counts * profiles**2 > SPECIAL_DAY**2 * variances
    return profiles


def _explained(tracks: np.ndarray, inputs: np.ndarray, cycle: Cycle) -> np.ndarray:
    """Which `tracks` have a season in the shape of an input's, delayed and smoothed."""
    both = np.vstack([tracks, inputs])
    profiles = _profiles(both, cycle, np.full(len(both), DUMMIES))
    rest = both - profiles[:, cycle.classes]
    is_seen = cycle.totals(1.0 * ~np.isnan(tracks[0])) > 0
    changes = np.diff(profiles[:, is_seen], append=profiles[:, is_seen][:, :1])
    size = changes.shape[1]
    is_regular = (centred(rest) ** 2).sum(axis=1) < (1 - REGULAR_SHARE) * (centred(both) ** 2).sum(axis=1)
    causes = changes[len(tracks) :][is_regular[len(tracks) :]]
    if len(causes) == 0 or size < 2:
        return np.zeros(len(tracks), dtype=bool)

    memories = np.r_[0, np.exp(-1 / np.geomspace(0.5, size / 2, 12))]
    lags = np.exp(-2j * np.pi * np.fft.rfftfreq(size))
    shapes = (np.fft.rfft(causes)[:, None] / (1 - memories[:, None] * lags)).reshape(-1, len(lags))
    lengths = (np.fft.irfft(shapes, size) ** 2).sum(axis=1)[:, None] + 1e-100
    longest = max(int(LONGEST_DELAY_SHARE * size), min(3, size - 1))
    is_explained = np.zeros(len(tracks), dtype=bool)
    for row, own in enumerate(changes[: len(tracks)]):
        products = np.fft.irfft(np.fft.rfft(own) * shapes.conj(), size)[:, : longest + 1]
        noise = (centred(np.diff(rest[row : row + 1])) ** 2).mean() * size * size / rest.shape[1]
        left = own @ own - (products**2 / lengths).max()
        signal = own @ own - noise
        is_explained[row] = signal > noise and left - noise * (1 + 2 / math.sqrt(size)) < MISMATCH * signal
    return is_explained


def _prewhitened(fit: Autoregression) -> np.ndarray:
    """Each track less what its last value predicts, which flattens a trend or a random walk."""
    return centred(fit.tracks[:, 1:] - fit.autocorrelation[:, None] * fit.tracks[:, :-1])


def _line_heights(fit: Autoregression) -> np.ndarray:
    """The periodogram over its local geometric mean, which a line hardly raises. Noise has mean 1."""
    length, flat = fit.tracks.shape[1], _prewhitened(fit)
    unit = 1 << max(length.bit_length() - 3, 1)  # round up to a length that the FFT likes
    bins = -(-2 * length // unit) * unit
    # Single precision is twice as fast, and enough to propose a period.
    flat /= np.sqrt(np.vecdot(flat, flat))[:, None] + 1e-100
    spectrum = np.fft.rfft(flat.astype(np.float32), bins)
    power = spectrum.real**2 + spectrum.imag**2 + 1e-15
    power[:, 0] = power[:, 1]
    reach = min(max(FEWEST_NEIGHBOURS, length // 12), MOST_NEIGHBOURS)
    position = np.arange(power.shape[1])
    width = np.minimum(position, reach) + np.minimum(position[::-1], reach) + 1
    background = (moving_sum(np.log(power), reach) / width).astype(np.float32)
    heights = power * np.exp(-np.euler_gamma - background)
    heights[:, : math.ceil(FEWEST_CYCLES * bins / length)] = 0
    return heights


def _confirm(
    fit: Autoregression, frequency: float, height: float, threshold: float, is_dated: bool
) -> Cycle | None:
    """The cycle at about this frequency, if the one track of `fit` has it beyond doubt."""
    length, flat = fit.tracks.shape[1], _prewhitened(fit)[0]
    line, harmonics = _refine(flat, frequency, 1), 1
    for most in (4, MOST_HARMONICS):
        gain, found = _weigh(fit, Cycle.of_period(1 / line, length), most)
        if gain[0] < HOPEFUL * threshold or line * length < FEWEST_CYCLES:
            return None
        harmonics = max(int(found[0]), 1)
        line = _refine(flat, line, harmonics)
    cycle = Cycle.of_period(1 / line, length)

    # The line may also be a whole period's second or third harmonic.
    for multiple in (1, 2, 3):
        period = round(multiple / line)
        if math.gcd(period, multiple) == 1 and abs(multiple / period - line) * length < WHOLE_SLIP:
            whole = Cycle.of_period(period, length)
            whole_gain = _weigh(fit, whole)[0]
            if whole_gain[0] > gain[0] - WHOLE_BONUS * (multiple == 1):
                cycle, line, gain = whole, multiple / period, whole_gain
                break
    sharpness = _sharpness(flat, line)
    needed = SHARPNESS_ON_A_HILL if height > HILL * sharpness else SHARPNESS
    scarcity = max(MANY_CYCLES[is_dated] * cycle.period / length, 1)
    return (
        cycle if gain[0] > threshold + 2 * math.log(scarcity) and sharpness > needed * scarcity**0.5 else None
    )


def _refine(flat: np.ndarray, frequency: float, harmonics: int) -> float:
    """One Gauss-Newton step towards the frequency that fits best."""
    length = len(flat)
    cycle = Cycle.of_period(1 / frequency, length)
    basis = cycle.harmonics(harmonics)
    totals, counts = cycle.totals(np.stack([flat, flat != 0]))
    weights = solve((basis * counts) @ basis.T + 1e-9 * length * np.eye(len(basis)), basis @ totals)
    number = np.arange(1, harmonics + 1)
    slope = (number * weights[1::2]) @ basis[::2] - (number * weights[::2]) @ basis[1::2]
    slope = slope[cycle.classes] * np.linspace(-1, 1, length) * (flat != 0)
    step = slope @ (flat - (weights @ basis)[cycle.classes]) / (slope @ slope + 1e-300) / np.pi
    return min(frequency + min(max(step, -0.3), 0.3) / length, 0.5)


def _sharpness(flat: np.ndarray, line: float) -> float:
    """The power at `line` over the mean power at the six Fourier frequencies beside it."""
    steps = np.arange(len(flat))
    wave = np.exp(2j * np.pi * line * steps) * (flat != 0)
    basis = np.stack([wave.real, wave.imag])
    fitted = solve(basis @ basis.T + 1e-9 * len(flat) * np.eye(2), basis @ flat) @ basis
    rest, turn = (flat - fitted) * wave, np.exp(2j * np.pi / len(flat) * steps)
    beside = np.array([(rest @ shift, rest @ shift.conj()) for shift in (turn, turn**2, turn**2 * turn)])
    return abs(fitted @ wave) ** 2 / (np.mean(abs(beside) ** 2) + 1e-300)
