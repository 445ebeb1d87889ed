"""Seasonal adjustment by harmonic regression or dummies, at calendar periods and at spectral lines."""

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
from causaltoolkit.data.cleaning.stationarize.changing_seasons import modulation
from causaltoolkit.data.cleaning.stationarize.cycles import Cycle
from causaltoolkit.data.cleaning.stationarize.drift import SHORT
from causaltoolkit.numerics.least_squares import cholesky, solve, whitener

# Cycles that the data must hold: of the calendar, for a free value in each class, and of any other period.
FEWEST_KNOWN_CYCLES, FEWEST_DUMMY_CYCLES, FEWEST_CYCLES = 1.9, 2.9, 2.9
MOST_SEASONS, MOST_HARMONICS, ROWS_PER_HARMONIC = 12, 26, 6
# In fewer years, only the dates that stand out by this z-score lose their mean. The others' is mostly noise.
FEWEST_SURE_CYCLES, SPECIAL_DAY = 20, 3.0
DUMMIES = 0  # in place of a number of harmonics
# Gains are twice a log likelihood ratio, so a sine and a cosine gain 2 by chance.
HARMONIC_PENALTY = 4.5
KNOWN_GAIN = 15.0  # for the first column, where the period needs no search
SEARCH_GAIN = 8.0  # beyond twice the logarithm of the number of periods and columns searched
FOLLOWER_GAIN = 7.0  # for the other columns, once the season is significant in one
WHOLE_PERIOD_MARGIN = 5.0  # a whole period is likelier than its neighbours
WHOLE_SLIP = 0.2  # it is tried if it slips by less than this share of a cycle over the whole length
REFINING_SHARE = 0.65  # a line is refined further if it has this share of the gain that it needs
FEWEST_NEIGHBOURS, MOST_NEIGHBOURS = 24, 400  # the frequencies to either side that give a line's background
LINE_MARGIN = 3.0  # a line is tried if it stands this far above the highest that noise would make
# A line must stand this far above the spectrum right beside it. A stochastic oscillation is a broad peak.
SHARPNESS, SHARPNESS_ON_BROAD_PEAK, BROAD_PEAK = 6.0, 20.0, 2.5
# With fewer cycles the peak of a business cycle is only a few frequencies wide, so more is needed. Where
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
    """A cycle, the columns that it was subtracted from, and those in which it is an input's response."""

    cycle: Cycle
    columns: np.ndarray
    responses: np.ndarray


class SeasonSearch:
    """Subtracts the seasons from ``fit.values``, in place.

    Parameters
    ----------
    is_open, is_input
        The columns that may lose a season, and the inputs. An eligible input loses a season only if
        another has it too: alone it cannot fake a link.
    responses
        Gains the seasons that an input explains, for the caller to add back.
    n_tests
        How many columns are searched in all.
    """

    def __init__(
        self,
        fit: Autoregression,
        is_eligible: np.ndarray,
        is_input: np.ndarray,
        responses: np.ndarray,
        n_tests: int,
    ) -> None:
        self.fit, self.length = fit, fit.values.shape[1]
        self._is_eligible, self._is_input = is_eligible & fit.is_noisy, is_input
        self._responses, self._n_tests = responses, n_tests
        self._own_periods: set[int] = set()
        self.seasons: list[Season] = []
        self._harmonics: list[np.ndarray] = []

    def try_known(self, cycles: Iterable[Cycle], is_certain: bool = False) -> None:
        """Subtract those of the `cycles` that the columns have. They overlap, so the clearest goes first."""
        needed = FOLLOWER_GAIN if is_certain else KNOWN_GAIN + 2 * math.log(self._n_tests)
        left = [cycle for cycle in cycles if self.length >= FEWEST_KNOWN_CYCLES * cycle.period]
        while left and self._is_eligible.any():
            scored = [(cycle, *_scores(self.fit, cycle)) for cycle in left]
            leads = np.array([self._eligible_gains(gains, cycle).max() for cycle, gains, _ in scored])
            if leads.max() < needed:
                return
            self._subtract(*scored[leads.argmax()])
            left.pop(leads.argmax())

    def try_schedules(self, periods: set[int]) -> None:
        """The same for the periods of schedules. One that no clock keeps must be the schedule's own."""
        self._own_periods = periods
        self.try_known(Cycle.of_period(period, self.length) for period in sorted(periods))

    def try_lines(self, sources: np.ndarray, is_dated: bool) -> None:
        """Subtract seasons of any period, except at the frequencies of the columns `sources`."""
        by_chance = math.log(self.length * self._n_tests)
        margin = LINE_MARGIN if self.length > SHORT else LINE_MARGIN / 3
        heights, refused, misses = self._heights(sources), list[float](), 0
        bins = 2 * (heights.shape[1] - 1)
        width = 2 * bins / self.length
        while len(self.seasons) < MOST_SEASONS and misses < 3 + len(self.seasons):
            for frequency in refused:
                heights[:, max(round(bins * frequency - width), 0) : round(bins * frequency + width)] = 0
            lead, peak = divmod(int(heights.argmax()), heights.shape[1])
            if heights[lead, peak] < by_chance + margin:
                break
            alone = self.fit.of(np.array([lead]))
            cycle = _confirm(alone, peak / bins, heights[lead, peak], 2 * by_chance + SEARCH_GAIN, is_dated)
            refused.append(peak / bins)
            if cycle and not self._is_an_inputs(cycle) and self._subtract(cycle, *_scores(self.fit, cycle)):
                heights = self._heights(sources)
                continue
            misses += 1
            # A season that changes over time leaves side bands around each of its harmonics.
            for season in self.seasons:
                refused += [k / season.cycle.period for k in range(1, 5)]
        # The later seasons had leaked into the fits of the earlier ones.
        for season, harmonics in zip(self.seasons[:-1], self._harmonics, strict=False):
            columns = np.union1d(season.columns, season.responses)
            own = self.fit.values[columns]
            self.fit.values[columns] -= _profiles(own, season.cycle, harmonics)[:, season.cycle.classes]

    def _is_an_inputs(self, cycle: Cycle) -> bool:
        """Whether an input swings at this period too, and that cannot be put down to a clock."""
        is_common = cycle.is_customary and self.length >= FEWEST_INPUT_CYCLES * cycle.period
        if is_common or not self._is_input.any():
            return False
        inputs = centred(self.fit.values[self._is_input])
        power = ((cycle.totals(inputs) @ cycle.harmonics(1).T) ** 2).sum(axis=1) * 2 / self.length
        return bool((power > SWING_SHARE * np.vecdot(inputs, inputs)).any())

    def _eligible_gains(self, gains: np.ndarray, cycle: Cycle) -> np.ndarray:
        gains = gains * self._is_eligible
        is_shared = np.count_nonzero(gains[self._is_input] > KNOWN_GAIN) > 1
        if is_shared and self.length >= FEWEST_INPUT_CYCLES * cycle.period:
            return gains
        return gains * ~self._is_input

    def _heights(self, sources: np.ndarray) -> np.ndarray:
        heights = _line_heights(self.fit)
        if self._is_eligible.all() and not self._is_input.any():
            return heights
        if len(sources):
            is_theirs = (heights[sources] > math.log(self.length) + LINE_MARGIN).any(axis=0)
            heights *= moving_sum(is_theirs, 2) == 0
        has_partner = np.count_nonzero(self._is_eligible & self._is_input) > 1
        heights[~self._is_eligible | (self._is_input & ~has_partner)] = 0
        return heights

    def _subtract(self, cycle: Cycle, gains: np.ndarray, harmonics: np.ndarray) -> bool:
        columns = np.flatnonzero(self._eligible_gains(gains, cycle) > FOLLOWER_GAIN)
        if len(columns) == 0:
            return False
        values = self.fit.values
        own = values[columns]
        waves = _profiles(own, cycle, harmonics[columns])[:, cycle.classes]
        is_response = np.zeros(len(columns), dtype=bool)
        if cycle.period in self._own_periods and not cycle.is_customary:
            is_response = ~self._is_input[columns]
        elif cycle.has_dummies and self._is_input.any():
            is_response = _explained(own, values[self._is_input], cycle) & ~self._is_input[columns]
        waves += modulation(own - waves, waves, self.length / cycle.period)
        values[columns] = own - waves
        self._responses[columns[is_response]] += waves[is_response]
        self.seasons.append(Season(cycle, columns[~is_response], columns[is_response]))
        self._harmonics.append(harmonics[columns])
        self.fit = Autoregression(values, self.fit.order)
        return True


def _scores(fit: Autoregression, cycle: Cycle, most: int = MOST_HARMONICS) -> tuple[np.ndarray, np.ndarray]:
    """Each column's gain from a season less its penalty, and its best number of harmonics, or `DUMMIES`."""
    length = fit.values.shape[1]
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
        nyquist = int(min(cycle.period, len(cycle.phases)) / 2 + 0.01)
        count = max(1, min(most, nyquist, length // ROWS_PER_HARMONIC))
        basis = cycle.harmonics(count)
        gains = fit.gains_from_products(totals @ basis.T, (basis * counts[:, None]) @ basis.T)
        scores = np.hstack([scores, gains[:, 1::2] - HARMONIC_PENALTY * np.arange(count)])
    return scores.max(axis=1), scores.argmax(axis=1)


def _profiles(values: np.ndarray, cycle: Cycle, harmonics: np.ndarray) -> np.ndarray:
    """Each column's season in each class, by classical decomposition around a moving mean."""
    observed = ~np.isnan(values)
    counts = cycle.totals(observed[:1] if observed.all() else observed)
    basis = np.vstack([np.ones(len(cycle.phases)), cycle.harmonics(max(harmonics.max(), 1))])
    is_used = np.arange(len(basis)) <= 2 * harmonics[:, None]
    gram = (basis * counts[:, None]) @ basis.T * is_used[:, None] * is_used[:, :, None]
    root = whitener(gram + 1e-9 * values.shape[1] * np.eye(len(basis)))
    resid, profiles = values, np.zeros(0)
    for sweep in range(3):
        if sweep:
            resid = values - moving_mean(values - profiles[:, cycle.classes], max(round(cycle.period), 10))
        totals = cycle.totals(centred(resid))
        smooth = np.matvec(root.mT, np.matvec(root, totals @ basis.T * is_used)) @ basis
        profiles = np.where(harmonics[:, None] == DUMMIES, totals / np.maximum(counts, 1), smooth)
    if not cycle.has_harmonics and values.shape[1] < FEWEST_SURE_CYCLES * cycle.period:
        variances = (centred(resid - profiles[:, cycle.classes]) ** 2).mean(axis=1, keepdims=True)
        profiles *= counts * profiles**2 > SPECIAL_DAY**2 * variances
    return profiles


def _explained(values: np.ndarray, inputs: np.ndarray, cycle: Cycle) -> np.ndarray:
    """Which `values` have a season in the shape of an input's, delayed and smoothed."""
    both = np.vstack([values, inputs])
    profiles = _profiles(both, cycle, np.full(len(both), DUMMIES))
    resid = both - profiles[:, cycle.classes]
    is_seen = cycle.totals(~np.isnan(values[0])) > 0
    changes = np.diff(profiles[:, is_seen], append=profiles[:, is_seen][:, :1])
    size = changes.shape[1]
    is_regular = (centred(resid) ** 2).sum(axis=1) < (1 - REGULAR_SHARE) * (centred(both) ** 2).sum(axis=1)
    causes = changes[len(values) :][is_regular[len(values) :]]
    if len(causes) == 0 or size < 2:
        return np.zeros(len(values), dtype=bool)

    decays = np.r_[0, np.exp(-1 / np.geomspace(0.5, size / 2, 12))]
    lags = np.exp(-2j * np.pi * np.fft.rfftfreq(size))
    shapes = (np.fft.rfft(causes)[:, None] / (1 - decays[:, None] * lags)).reshape(-1, len(lags))
    lengths = (np.fft.irfft(shapes, size) ** 2).sum(axis=1)[:, None] + 1e-100
    longest = max(int(LONGEST_DELAY_SHARE * size), min(3, size - 1))
    is_explained = np.zeros(len(values), dtype=bool)
    for row, own in enumerate(changes[: len(values)]):
        products = np.fft.irfft(np.fft.rfft(own) * shapes.conj(), size)[:, : longest + 1]
        noise = (centred(np.diff(resid[row : row + 1])) ** 2).mean() * size * size / resid.shape[1]
        left = own @ own - (products**2 / lengths).max()
        signal = own @ own - noise
        is_explained[row] = signal > noise and left - noise * (1 + 2 / math.sqrt(size)) < MISMATCH * signal
    return is_explained


def _prewhitened(fit: Autoregression) -> np.ndarray:
    """Each column less what its last value predicts, which flattens a trend or a random walk."""
    return centred(fit.values[:, 1:] - fit.autocorrelation[:, None] * fit.values[:, :-1])


def _line_heights(fit: Autoregression) -> np.ndarray:
    """The periodogram over its local geometric mean, which a line hardly raises. Noise has mean 1."""
    length, whitened = fit.values.shape[1], _prewhitened(fit)
    unit = 1 << max(length.bit_length() - 3, 1)  # round up to a length that the FFT likes
    bins = -(-2 * length // unit) * unit
    # Single precision is twice as fast, and enough to propose a period.
    whitened /= np.sqrt(np.vecdot(whitened, whitened))[:, None] + 1e-100
    spectrum = np.fft.rfft(whitened.astype(np.float32), bins)
    power = spectrum.real**2 + spectrum.imag**2 + 1e-15
    power[:, 0] = power[:, 1]
    half_width = min(max(FEWEST_NEIGHBOURS, length // 12), MOST_NEIGHBOURS)
    position = np.arange(power.shape[1])
    width = np.minimum(position, half_width) + np.minimum(position[::-1], half_width) + 1
    background = (moving_sum(np.log(power), half_width) / width).astype(np.float32)
    heights = power * np.exp(-np.euler_gamma - background)
    heights[:, : math.ceil(FEWEST_CYCLES * bins / length)] = 0
    return heights


def _confirm(
    fit: Autoregression, frequency: float, height: float, threshold: float, is_dated: bool
) -> Cycle | None:
    """The cycle at about this frequency, if it is significant in the one column of `fit`."""
    length, whitened = fit.values.shape[1], _prewhitened(fit)[0]
    line, harmonics = _refine(whitened, frequency, 1), 1
    for most in (4, MOST_HARMONICS):
        gain, found = _scores(fit, Cycle.of_period(1 / line, length), most)
        if gain[0] < REFINING_SHARE * threshold or line * length < FEWEST_CYCLES:
            return None
        harmonics = max(int(found[0]), 1)
        line = _refine(whitened, line, harmonics)
    cycle = Cycle.of_period(1 / line, length)

    # The line may also be a whole period's second or third harmonic.
    for multiple in (1, 2, 3):
        period = round(multiple / line)
        if math.gcd(period, multiple) == 1 and abs(multiple / period - line) * length < WHOLE_SLIP:
            whole = Cycle.of_period(period, length)
            whole_gain = _scores(fit, whole)[0]
            if whole_gain[0] > gain[0] - WHOLE_PERIOD_MARGIN * (multiple == 1):
                cycle, line, gain = whole, multiple / period, whole_gain
                break
    sharpness = _sharpness(whitened, line)
    needed = SHARPNESS_ON_BROAD_PEAK if height > BROAD_PEAK * sharpness else SHARPNESS
    scarcity = max(MANY_CYCLES[is_dated] * cycle.period / length, 1)
    is_significant = gain[0] > threshold + 2 * math.log(scarcity)
    return cycle if is_significant and sharpness > needed * scarcity**0.5 else None


def _refine(whitened: np.ndarray, frequency: float, harmonics: int) -> float:
    """One Gauss-Newton step towards the frequency that fits best."""
    length = len(whitened)
    cycle = Cycle.of_period(1 / frequency, length)
    basis = cycle.harmonics(harmonics)
    totals, counts = cycle.totals(np.stack([whitened, whitened != 0]))
    weights = solve((basis * counts) @ basis.T + 1e-9 * length * np.eye(len(basis)), basis @ totals)
    number = np.arange(1, harmonics + 1)
    slope = (number * weights[1::2]) @ basis[::2] - (number * weights[::2]) @ basis[1::2]
    slope = slope[cycle.classes] * np.linspace(-1, 1, length) * (whitened != 0)
    step = slope @ (whitened - (weights @ basis)[cycle.classes]) / (slope @ slope + 1e-300) / np.pi
    return min(frequency + min(max(step, -0.3), 0.3) / length, 0.5)


def _sharpness(whitened: np.ndarray, line: float) -> float:
    """The power at `line` over the mean power at the six Fourier frequencies beside it."""
    steps = np.arange(len(whitened))
    wave = np.exp(2j * np.pi * line * steps) * (whitened != 0)
    basis = np.stack([wave.real, wave.imag])
    fitted = solve(basis @ basis.T + 1e-9 * len(whitened) * np.eye(2), basis @ whitened) @ basis
    resid, turn = (whitened - fitted) * wave, np.exp(2j * np.pi / len(whitened) * steps)
    beside = np.array([(resid @ shift, resid @ shift.conj()) for shift in (turn, turn**2, turn**2 * turn)])
    return abs(fitted @ wave) ** 2 / (np.mean(abs(beside) ** 2) + 1e-300)
