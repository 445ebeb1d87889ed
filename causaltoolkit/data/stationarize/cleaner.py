"""The order of the steps. Each can hide another, so some are taken again once the data have changed."""

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.data.stationarize import runs
from causaltoolkit.data.stationarize.autoregression import (
    WALK_PULL,
    Autoregression,
    centred,
    coefficients,
    energy,
    order_for,
)
from causaltoolkit.data.stationarize.changing_seasons import follow_season
from causaltoolkit.data.stationarize.cointegration import tied_by_level
from causaltoolkit.data.stationarize.drift import LINE_PENALTY, Drift, explain_drift
from causaltoolkit.data.stationarize.grid import Grid
from causaltoolkit.data.stationarize.growth import take_logarithms
from causaltoolkit.data.stationarize.record import Record
from causaltoolkit.data.stationarize.seasons import known_season, remove_seasons
from causaltoolkit.data.stationarize.shocks import shared_shocks, surprise_sizes, wild_values
from causaltoolkit.data.stationarize.volatility import even_out

MOST_MASKED_SHOCKS = 0.025  # of the rows; more would be the ordinary run of the data
MOST_MASKED_OUTLIERS = 0.01  # of the rows; beyond it they are replaced, since each mask costs several windows


class Cleaner:
    """One series' tracks, changed in place step by step, and the record of it."""

    def __init__(self, series: TimeSeries) -> None:
        self.grid = Grid(series)
        self.tracks = self.grid.tracks()
        self.record = Record(self.grid)
        spans = [
            slice(*ends) for ends in zip(self.grid.starts.tolist(), self.grid.stops.tolist(), strict=True)
        ]
        self._has_runs = len(spans) > 1
        self._order = order_for(self.tracks, series.n_rows // len(spans))
        self._is_open = ~runs.settles(self.tracks, self.grid)  # the others keep their drift
        # The runs that are searched for seasons and drift one by one.
        self._spans = [
            span
            for span in spans
            if not self._has_runs or (span.stop - span.start >= runs.SHORTEST_OWN_RUN and self._is_open.any())
        ]
        self._n_tests = series.n_variables * max(len(self._spans), 1)
        self._waves: np.ndarray | None = None  # the seasons that have been subtracted
        self._periods: set[int] = set()  # theirs, to the nearest step
        self._is_tied = np.zeros(series.n_variables, dtype=bool)
        self._is_differenced = np.zeros(series.n_variables, dtype=bool)
        self._maskable = max(12, int(MOST_MASKED_SHOCKS * series.n_rows))
        self._shocks: list[int] = []  # where each began
        self._fit: Autoregression | None = None
        self._sizes: np.ndarray | None = None

    def clean(self) -> None:
        if not self._has_runs:
            self._did("logarithm", take_logarithms(self.fit))
        self._align_runs()
        self._remove_seasons()
        if self._mask_shocks():
            self._mask_shocks()
            self._remove_seasons()
        if self._remove_drift():
            self._align_runs()
            self._remove_seasons()
            self._mask_shocks()
            self._remove_drift()
        for period in sorted(self._periods):
            for span in self._spans:
                self._did("changing season", follow_season(self._fit_of(span), period))
        # A season that grows with the level may show only now.
        if self._did("volatility", even_out(self.fit, self.sizes)) and self._waves is None:
            self._remove_seasons()
        if self.record:
            self._clear_emptied()

    @property
    def fit(self) -> Autoregression:
        if self._fit is None:
            self._fit = Autoregression(self.tracks, self._order)
        return self._fit

    @property
    def sizes(self) -> np.ndarray:
        if self._sizes is None:
            self._sizes = surprise_sizes(self.fit)
            if self._has_runs:  # a run may start anywhere
                self._sizes[:, self.grid.step_in_run < self._order] = 0
        return self._sizes

    def _fit_of(self, span: slice) -> Autoregression:
        return Autoregression(self.tracks[:, span], self._order) if self._has_runs else self.fit

    def _did(self, kind: str, columns: np.ndarray, details: np.ndarray | None = None) -> bool:
        if changed := self.record.add(kind, columns, () if details is None else details.tolist()):
            self._fit = self._sizes = None
        return changed

    def _align_runs(self) -> None:
        if self._has_runs:
            self._did("course", runs.remove_common_course(self.fit, self.grid, self._is_open))
            self._did("slopes", runs.remove_slopes(self.fit, self.grid, self._is_open))
            kind = "levels so far" if runs.has_short_runs(self.grid) else "levels"
            self._did(kind, runs.remove_levels(self.fit, self.grid, self._is_open))

    def _remove_seasons(self) -> None:
        """Search afresh each time: a shock or a drift can hide a season, bias it, or pass for one."""
        if self._waves is not None:
            self.tracks += self._waves
            self._fit = self._sizes = self._waves = None
            self.record.withdraw("season")
        before = self.tracks.copy()
        found = [remove_seasons(self._fit_of(span), self._n_tests) for span in self._spans]
        seasons = [season for own in found for season in own]
        self._periods = {round(1 / season.frequency) for season in seasons}
        if not seasons:
            return
        # A run that shows none by itself may yet have the season of the others.
        frequencies = sorted(own[0].frequency for own in found if own)
        for span in (span for span, own in zip(self._spans, found, strict=True) if not own):
            columns = np.arange(len(self.tracks))
            if season := known_season(self._fit_of(span), frequencies[len(frequencies) // 2], columns):
                season.subtract(self.tracks[:, span])
                seasons.append(season)
        for season in seasons:
            self._did("season", season.columns, np.array([1 / season.frequency]))
        self._waves = before - self.tracks

    def _mask_shocks(self) -> bool:
        steps = shared_shocks(self.fit, self.sizes, self._maskable)
        if len(steps):
            self._maskable -= len(steps)
            self._shocks += steps[np.diff(steps, prepend=-2) > 1].tolist()
            self.tracks[:, steps] = np.nan
            self._did("shock", np.arange(len(self.tracks)), steps)
        columns, wild = wild_values(self.fit, self.sizes)
        if len(set(wild.tolist())) <= 2 + MOST_MASKED_OUTLIERS * self.grid.length:
            self.tracks[columns, wild] = np.nan
            return self._did("outlier", columns, wild) or len(steps) > 0
        self.tracks[columns, wild] = self.tracks[columns, wild - 1]
        return self._did("patched", columns, wild)

    def _remove_drift(self) -> bool:
        """Subtract trends and shifts, or take changes. Every run of a variable is differenced, or none."""
        found = [(span, explain_drift(self._fit_of(span), self._n_tests)) for span in self._spans]
        drifts = [(span, drift) for span, drift in found if drift is not None]
        if not drifts and not self._has_runs:
            return False
        is_open = self._is_open & ~self._is_tied
        wanders = is_open & self._wanders(drifts)
        if wanders.any():
            self._keep_tied_levels(wanders, drifts)
            is_open &= ~self._is_tied
        changed = False
        for span, drift in drifts:
            steady = np.flatnonzero(is_open & ~wanders & drift.follows_path)
            self.tracks[steady, span] -= centred(drift.path[steady] + self.tracks[steady, span] * 0)
            shifts, degree = drift.shifts[steady], drift.degree[steady]
            changed |= self._did("line", steady[degree == 1])
            changed |= self._did("curve", steady[degree > 1])
            changed |= self._did("shift", steady[shifts.any(axis=1)], span.start + shifts[shifts > 0])
        walks = np.flatnonzero(wanders & is_open)
        self.tracks[walks] = np.diff(self.tracks[walks], prepend=np.nan)
        if self._waves is not None:
            self._waves[walks] = np.diff(self._waves[walks], prepend=np.nan)
        self._did("walk", walks[~self._is_differenced[walks]])
        self._did("second walk", walks[self._is_differenced[walks]])
        self._is_differenced[walks] = True
        return changed or len(walks) > 0

    def _wanders(self, drifts: list[tuple[slice, Drift]]) -> np.ndarray:
        """By a vote of the runs, or, where they are short, by the memory of all together."""
        voters = sum(span.stop - span.start for span in self._spans)
        if self.grid.series.n_rows < 3 * len(self.grid.starts):
            return np.zeros(len(self.tracks), dtype=bool)
        if voters < self.grid.length / 2:
            run_length = self.grid.length / len(self.grid.starts)
            return self.fit.is_noisy & (self.fit.pull > WALK_PULL) & (self.fit.memory > 1 - 2 / run_length)
        votes = np.zeros(len(self.tracks))
        for span, drift in drifts:
            votes += drift.wanders * (span.stop - span.start)
        # Runs that cannot reject a walk one by one may do so together.
        is_pulled = self._has_runs & (self.fit.pull <= WALK_PULL * np.sqrt(len(self._spans)))
        return (votes > voters / 2) & ~is_pulled

    def _keep_tied_levels(self, wanders: np.ndarray, drifts: list[tuple[slice, Drift]]) -> None:
        rival_scores = sum((drift.score for _, drift in drifts), np.zeros(len(self.tracks)))
        changes = np.diff(self.tracks[wanders], prepend=np.nan)
        has_drift = runs.have_drift(changes, self.grid, self.fit.count[wanders])
        is_trending = has_drift.any() or (rival_scores > LINE_PENALTY).any()
        # Lines, levels of runs and a jump at a shared shock would each pass for a common wandering level.
        unlined = self.tracks - runs.run_paths(self.tracks, self.grid, with_slopes=True)
        levels = unlined if is_trending or self._has_runs else self.tracks
        if self._shocks:
            jumps = np.arange(self.grid.length) >= np.array([0, *self._shocks[:8]])[:, None]
            levels = levels - coefficients(levels, 1.0 * jumps) @ jumps
        fit = Autoregression(levels, self._order)
        needed = rival_scores - self.fit.gain(fit.misfit)
        tied = np.flatnonzero(tied_by_level(fit, np.flatnonzero(wanders), needed))
        self._is_tied[tied] = True
        self.record.add("tied", tied)
        if is_trending:  # all lose their line or none does, so that their relation stays as it is
            self.tracks[tied] = unlined[tied]
            self._did("line", tied)

    def _clear_emptied(self) -> None:
        """A calendar column is all season. What is left of it is rounding error, not to be scaled up."""
        emptied = energy(self.tracks) < 1e-10 * energy(np.diff(self.grid.tracks())) + 1e-22
        self.tracks[emptied] *= 0
