"""The order of the steps. Each can hide another, so some are taken again once the data have changed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from causaltoolkit.data.record import Record, one_event
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.data.stationarize import events, inputs, runs
from causaltoolkit.data.stationarize.autoregression import (
    ADF_CRITICAL,
    FEWEST_WINDOWS,
    Autoregression,
    centred,
    coefficients,
    order_for,
    sum_of_squares,
)
from causaltoolkit.data.stationarize.changing_seasons import follow_season
from causaltoolkit.data.stationarize.cointegration import cointegrated
from causaltoolkit.data.stationarize.cycles import DAILY, Calendar, Cycle
from causaltoolkit.data.stationarize.drift import LINE_PENALTY, Drift, explain_drift
from causaltoolkit.data.stationarize.grid import Grid
from causaltoolkit.data.stationarize.growth import growing_columns
from causaltoolkit.data.stationarize.noise_floor import add_noise_floor
from causaltoolkit.data.stationarize.responses import driven_levels
from causaltoolkit.data.stationarize.seasons import SeasonSearch
from causaltoolkit.data.stationarize.volatility import even_out
from causaltoolkit.notes import Note
from causaltoolkit.numerics.coincidences import onsets

MOST_MASKED_SHOCKS = 0.025  # of the rows; more would be the ordinary run of the data
MOST_MASKED_OUTLIERS = 0.01  # of the rows; beyond it they are replaced, since each mask costs several windows
MOST_JUMPS = 8  # of the shared shocks that the test for cointegration takes for level shifts
EMPTIED = 1e-8  # the share of its changes' variance below which nothing is left of a column
NEAR, MOST_EVENT_NOTES = 5, 3  # events this many steps apart are noted as one

Drifts = list[tuple[slice, Drift]]


@dataclass(frozen=True, eq=False)
class Policy:
    """What the caller knows and wants.

    Attributes
    ----------
    raw
        The same rows in the user's units, for logarithms.
    chosen
        The user's transformation for some columns. They get no other, and ``"none"`` gets no cleaning at all.
    keep_levels
        Remove only seasons.
    """

    raw: TimeSeries
    chosen: Mapping[str, str] = field(default_factory=dict)
    keep_levels: bool = False


class Cleaner:
    """The tracks of some `rows` of a series, changed in place step by step, and the record of it."""

    def __init__(self, series: TimeSeries, policy: Policy, rows: slice) -> None:
        self.policy, self._rows = policy, rows
        self.series = series if rows.stop - rows.start == series.n_rows else series.take(rows)
        self.grid, self.record = Grid(self.series), Record()
        self.tracks = self.grid.tracks(self.series.values)
        self.is_logged = np.zeros(series.n_variables, dtype=bool)
        self.is_tied_walk = np.zeros(series.n_variables, dtype=bool)
        self.differences = np.zeros(series.n_variables, dtype=int)
        self._calendar = Calendar(self.grid)
        self._has_runs = len(self.grid.starts) > 1
        self._order = order_for(self.tracks, self.series.n_rows // len(self.grid.starts))
        # The runs that are searched for seasons and drift one by one.
        self._spans = [
            slice(start, stop)
            for start, stop in zip(self.grid.starts.tolist(), self.grid.stops.tolist(), strict=True)
            if not self._has_runs or stop - start >= runs.SHORTEST_OWN_RUN
        ]
        self._n_tests = series.n_variables * max(len(self._spans), 1)

        self._may_transform = np.array([name not in policy.chosen for name in series.names])
        self._may_change = np.array([policy.chosen.get(name) != "none" for name in series.names])
        self._is_input = np.zeros(series.n_variables, dtype=bool)
        self._settles = runs.settles(self.tracks, self.grid)  # the course of these is their dynamics
        self._keeps_level = np.zeros(series.n_variables, dtype=bool)
        self._schedules: dict[int, int] = {}
        self._periods: list[float] = []  # of the seasons found
        self._waves: np.ndarray | None = None  # the seasons that have been subtracted
        self._responses = np.zeros(self.tracks.shape)  # those of them that an input explains
        self._maskable = max(FEWEST_WINDOWS, int(MOST_MASKED_SHOCKS * self.series.n_rows))
        self._shocks: list[int] = []  # where each began
        self._fit: Autoregression | None = None
        self._sizes: np.ndarray | None = None

    def clean(self, like: Self | None = None) -> Self:
        """Take every step. With `like`, the logarithms and differences are those of that cleaner."""
        self._find_inputs()
        if self.policy.keep_levels:
            self._remove_seasons()
            return self._finished()
        self._transform(like)
        self._align_runs()
        self._remove_seasons()
        if self._mask_events():
            self._mask_events()
            self._remove_seasons()
        if self._remove_drift():
            self._align_runs()
            self._remove_seasons()
            self._mask_events()
            self._remove_drift()
        for period in sorted({round(period) for period in self._periods}):
            for span in self._spans:
                self._did("changing season", follow_season(self._fit_of(span), period, self._is_plain))
        # A season that grows with the level may show only now.
        if self._did("volatility", even_out(self.fit, self.sizes, self._is_plain)) and self._waves is None:
            self._remove_seasons()
        self._did("noise floor", add_noise_floor(self.fit, self._is_process))
        return self._finished()

    def rows(self) -> np.ndarray:
        """The tracks at the rows of the series."""
        return self.tracks if self.grid.length == self.series.n_rows else self.tracks[:, self.grid.positions]

    def notes(self) -> list[Note]:
        """On each column whose only shift or outlier came just before or after another column's only one."""
        lone: dict[str, set[int]] = {}
        for kind in ("shift", "outlier"):
            for name, rows in self.record.steps.get((kind, ""), {}).items():
                lone.setdefault(name, set()).update(rows)
        if lone and self._is_input.any():
            starts = onsets(events.input_events(self.tracks))
            for column in np.flatnonzero(self._is_input):
                lone[self.series.names[column]] = set(
                    self.grid.rows_at(np.flatnonzero(starts[column])).tolist()
                )
        found = sorted((min(rows), name) for name, rows in lone.items() if len(rows) == 1)
        return [
            one_event(self.series, first, second, row, later - row)
            for (row, first), (later, second) in zip(found, found[1:], strict=False)
            if later - row <= NEAR and self.series.reach[later] >= later - row
        ][:MOST_EVENT_NOTES]

    @property
    def fit(self) -> Autoregression:
        if self._fit is None:
            self._fit = Autoregression(self.tracks, self._order)
        return self._fit

    @property
    def sizes(self) -> np.ndarray:
        if self._sizes is None:
            self._sizes = events.resid_sizes(self.fit)
            self._sizes[~self._is_process] = 0
            if self._has_runs:  # a run may start anywhere
                self._sizes[:, self.grid.step_in_run < self._order] = 0
        return self._sizes

    @property
    def _is_process(self) -> np.ndarray:
        return self._may_change & ~self._is_input

    @property
    def _is_plain(self) -> np.ndarray:
        """The processes that no input is known to drive. Only they are filtered or rescaled."""
        driven = self.record.names("driven season", "driven level")
        return self._is_process & self.fit.is_noisy & [name not in driven for name in self.series.names]

    def _fit_of(self, span: slice) -> Autoregression:
        return Autoregression(self.tracks[:, span], self._order) if self._has_runs else self.fit

    def _note(
        self, kind: str, columns: np.ndarray, detail: str = "", steps: np.ndarray | None = None
    ) -> None:
        rows = () if steps is None else self.grid.rows_at(steps).tolist()
        self.record.add(kind, [self.series.names[column] for column in columns], detail, rows)

    def _did(self, kind: str, columns: np.ndarray, detail: str = "", steps: np.ndarray | None = None) -> bool:
        """Note a step that changed these `columns`, and return whether there are any."""
        if len(columns):
            self._note(kind, columns, detail, steps)
            self._fit = self._sizes = None
        return len(columns) > 0

    def _find_inputs(self) -> None:
        kinds = inputs.input_kinds(self.tracks)
        self._schedules = inputs.schedules(self.fit, self._calendar.cycles, kinds)
        for column, kind in kinds.items():
            if column not in self._schedules and self._may_change[column]:
                self._note("input", np.array([column]), kind)
        self._note("schedule", np.array(list(self._schedules)))
        self._is_input[[*kinds, *self._schedules]] = True
        self._may_change[list(self._schedules)] = False

    def _transform(self, like: Self | None) -> None:
        raw, names = self.policy.raw, self.series.names
        values = raw.values if raw.names == names else raw.values[:, [*map(raw.names.index, names)]]
        if like is None:
            is_open = self._is_process & self._may_transform & ~self._settles
            logged = growing_columns(self.fit, values[self._rows], self.grid, is_open)
            logged = logged[~(values[:, logged] <= 0).any(axis=0)]
            if len(logged) and self._is_input.any() and self._is_response(logged):
                logged = logged[:0]
        else:
            logged = np.flatnonzero(like.is_logged)
        if self._did("logarithm", logged):
            self.tracks[logged] = np.log(self.grid.tracks(values[self._rows, logged]))
            self.tracks[logged] -= np.nanmean(np.log(values[: self.series.n_rows, logged]), axis=0)[:, None]
            self.is_logged[logged] = True
        if like is not None:
            for times in range(like.differences.max()):
                self._difference(np.flatnonzero(like.differences > times))
            self._may_transform[:], self._keeps_level = False, like._keeps_level.copy()

    def _is_response(self, columns: np.ndarray) -> bool:
        """Whether the inputs explain the rise of any of these columns, which is then no growth."""
        drift = explain_drift(self.fit, np.isin(np.arange(len(self.tracks)), columns), self._n_tests)
        return drift is not None and any(driven_levels(self.fit, np.flatnonzero(self._is_input), columns, drift.score))

    def _align_runs(self) -> None:
        if self._has_runs:
            is_open = self._may_change & ~self._settles
            self._did("scales", runs.equalize_scales(self.fit, self.grid, is_open & ~self._is_input))
            self._did("course", runs.remove_common_course(self.fit, self.grid, is_open))
            self._did("slopes", runs.remove_slopes(self.fit, self.grid, is_open & ~self._is_input))
            kind = "levels so far" if runs.has_short_runs(self.grid) else "levels"
            self._did(kind, runs.remove_levels(self.fit, self.grid, is_open))

    def _remove_seasons(self) -> None:
        """Search afresh each time: a shock or a drift can hide a season, bias it, or pass for one."""
        if self._waves is not None:
            self.tracks += self._waves
            self._fit = self._sizes = self._waves = None
            self._responses[:] = 0
            self.record.withdraw("season", "driven season")
        if self._settles.all():
            return
        before = self.tracks.copy()
        sines = np.array([column for column, period in self._schedules.items() if not period])
        searches = []
        for span in self._spans:
            own = (self._may_change, self._is_input, self._responses[:, span], self._n_tests)
            search = SeasonSearch(self._fit_of(span), *own)
            cycles = [cycle.within(span) for cycle in self._calendar.cycles]
            search.try_known(cycle for cycle in cycles if cycle.name == DAILY)  # or the week would hold it
            search.try_known(cycle for cycle in cycles if cycle.name != DAILY)
            search.try_schedules(set(self._schedules.values()) - {0})
            search.try_lines(sines, is_dated=self._calendar.seconds > 0)
            searches.append(search)
        # A run that shows none by itself may yet have the season of the others.
        if found := sorted(search.seasons[0].cycle.period for search in searches if search.seasons):
            for search in (search for search in searches if not search.seasons):
                search.try_known([Cycle.of_period(found[len(found) // 2], search.length)], is_certain=True)
            self._waves, self._fit, self._sizes = before - self.tracks, None, None
        seasons = [season for search in searches for season in search.seasons]
        self._periods = [season.cycle.period for season in seasons if season.cycle.has_harmonics]
        for season in seasons:
            self._note("season", season.columns, self._calendar.name(season.cycle))
            self._note("driven season", season.responses, self._calendar.name(season.cycle))

    def _mask_events(self) -> bool:
        sizes = self.sizes
        if sizes.max() > events.EVENT:
            is_evidence = events.recurring_leaps(self.fit, sizes, self._is_input)
            self._note("recurring", np.flatnonzero(is_evidence.any(axis=1) & self._is_process))
            sizes = sizes * ~is_evidence
        steps = events.shared_shocks(self.fit, sizes, self._maskable)
        if len(steps):
            self._maskable -= len(steps)
            self._shocks += steps[np.diff(steps, prepend=-2) > 1].tolist()
            self.tracks[np.ix_(self._is_process, steps)] = np.nan
            self._did("shock", np.flatnonzero(self._is_process), steps=steps)
            sizes = self.sizes * (sizes > 0)
        columns, wild = events.outliers(self.fit, sizes)
        are_few = len(set(wild.tolist())) <= 2 + MOST_MASKED_OUTLIERS * self.grid.length
        self.tracks[columns, wild] = np.nan if are_few else self.tracks[columns, wild - 1]
        for column in set(columns.tolist()):
            self._did("outlier" if are_few else "patched", np.array([column]), steps=wild[columns == column])
        return len(steps) > 0 or (are_few and len(columns) > 0)

    def _remove_drift(self) -> bool:
        """Subtract trends and shifts, or take changes. Every run of a variable is differenced, or none."""
        is_open = self._is_process & ~self._settles & ~self._keeps_level
        if not is_open.any():
            return False
        found = [(span, explain_drift(self._fit_of(span), is_open, self._n_tests)) for span in self._spans]
        drifts = [(span, drift) for span, drift in found if drift is not None]
        if not drifts and not self._has_runs:
            return False
        wanders = is_open & self._wanders(drifts)
        scores = sum((drift.score for _, drift in drifts), np.zeros(len(self.tracks)))
        changed = self._keep_driven_levels(wanders, scores, drifts)
        if (wanders := wanders & ~self._keeps_level).any():
            self._keep_cointegrated_levels(wanders, scores)
        is_open &= ~self._keeps_level
        for span, drift in drifts:
            steady = np.flatnonzero(is_open & ~wanders & drift.follows_path)
            self.tracks[steady, span] -= centred(drift.path[steady] + self.tracks[steady, span] * 0)
            changed |= self._did("line", steady[drift.degree[steady] == 1])
            changed |= self._did("curve", steady[drift.degree[steady] > 1])
            for column in steady[drift.shifts[steady].any(axis=1)]:
                shifts = drift.shifts[column]
                changed |= self._did("shift", np.array([column]), steps=span.start + shifts[shifts > 0])
        return self._difference(np.flatnonzero(wanders & is_open & self._may_transform)) or changed

    def _difference(self, columns: np.ndarray) -> bool:
        if len(columns) == 0:
            return False
        for array in (self.tracks, self._waves, self._responses):
            if array is not None:
                array[columns] = np.diff(array[columns], prepend=np.nan if array is self.tracks else 0)
        self.differences[columns] += 1
        self._did("difference", columns[self.differences[columns] == 1])
        self._did("second difference", columns[self.differences[columns] == 2])
        return True

    def _wanders(self, drifts: Drifts) -> np.ndarray:
        """By a vote of the runs, or, where they are short, by the autocorrelation of all together."""
        voters = sum(span.stop - span.start for span in self._spans)
        if self.series.n_rows < 3 * len(self.grid.starts):
            return np.zeros(len(self.tracks), dtype=bool)
        if voters < self.grid.length / 2:
            is_slow = self.fit.autocorrelation > 1 - 2 * len(self.grid.starts) / self.grid.length
            return self.fit.is_noisy & (self.fit.adf > ADF_CRITICAL) & is_slow
        votes = np.zeros(len(self.tracks))
        for span, drift in drifts:
            votes += drift.wanders * (span.stop - span.start)
        # Runs that cannot reject a walk one by one may do so together.
        is_rejected = self._has_runs & (self.fit.adf <= ADF_CRITICAL * np.sqrt(len(self._spans)))
        return (votes > voters / 2) & ~is_rejected

    def _keep_driven_levels(self, wanders: np.ndarray, scores: np.ndarray, drifts: Drifts) -> bool:
        """A drift is no nuisance if an input predicts it, or its shifts recur with another track's."""
        moves, is_shift = wanders.copy(), np.zeros(self.tracks.shape, dtype=bool)
        for span, drift in drifts:
            moves |= drift.follows_path
            columns, places = np.nonzero(drift.shifts * drift.follows_path[:, None])
            is_shift[columns, span.start + drift.shifts[columns, places]] = True
        # A measured input has noise, and so shows as a track with several shifts.
        has_steps = is_shift.sum(axis=1) > 1
        rivals = [(self._is_input, moves), (has_steps, moves & ~is_shift.any(axis=1))]
        is_driven, rests = np.zeros(len(self.tracks), dtype=bool), dict[int, np.ndarray]()
        for is_cause, is_effect in rivals:
            if is_cause.any():
                found = driven_levels(self.fit, np.flatnonzero(is_cause), np.flatnonzero(is_effect), scores)
                for effect, causes, rest in found:
                    rests.setdefault(effect, rest)
                    is_driven[[effect, *causes]] = True
        if is_shift.any():
            is_shift[self._is_input] = onsets(events.input_events(self.tracks[self._is_input]))
            rises = np.diff(self.tracks, prepend=np.nan) > 0
            is_driven |= events.recurring(is_shift, rises, self._is_input).any(axis=1)
        is_driven &= moves
        self._keeps_level |= is_driven
        self._note("driven level", np.flatnonzero(is_driven))
        if not rests:
            return False
        # Beside its response, a track may still have a trend.
        rest, columns = np.array(list(rests.values())), np.array(list(rests))
        lines = runs.run_paths(rest, self.grid, with_slopes=True)
        gains = Autoregression(rest, self._order).gain(Autoregression(rest - lines, self._order).ssr)
        is_most = 2 * sum_of_squares(rest - lines) < sum_of_squares(rest)  # or it may be the fit's own error
        has_line = is_most & (gains > 2 * LINE_PENALTY * len(self.grid.starts))
        self.tracks[columns[has_line]] -= lines[has_line]
        return self._did("line", columns[has_line])

    def _keep_cointegrated_levels(self, wanders: np.ndarray, scores: np.ndarray) -> None:
        changes = np.diff(self.tracks[wanders], prepend=np.nan)
        has_drift = runs.have_drift(changes, self.grid, self.fit.n_obs[wanders])
        is_trending = has_drift.any() or (scores > LINE_PENALTY).any()
        # Lines, levels of runs and a jump at a shared shock would each pass for a common wandering level.
        unlined = self.tracks - runs.run_paths(self.tracks, self.grid, with_slopes=True)
        levels = unlined if is_trending or self._has_runs else self.tracks
        if self._shocks:
            jumps = np.arange(self.grid.length) >= np.array([0, *self._shocks[:MOST_JUMPS]])[:, None]
            levels = levels - coefficients(levels, 1.0 * jumps) @ jumps
        fit = self.fit if levels is self.tracks else Autoregression(levels, self._order)
        is_effect = ~self._is_input & ~self._keeps_level
        is_tied = cointegrated(fit, np.flatnonzero(wanders), is_effect, scores - self.fit.gain(fit.ssr))
        tied = np.flatnonzero(is_tied & self._is_process)
        self._keeps_level[tied], self.is_tied_walk[tied] = True, wanders[tied]
        self._note("cointegrated", tied)
        if is_trending:  # all lose their line or none does, so that their relation stays as it is
            self.tracks[tied] = unlined[tied]
            self._did("line", tied)

    def _finished(self) -> Self:
        """Give back the inputs' responses, and every column that the steps have emptied."""
        if not self.record.changes_values:
            return self
        before = self.grid.tracks(self.series.values)
        changes = np.diff(self.tracks)
        is_thin = np.count_nonzero(~np.isnan(changes), axis=1) < min(FEWEST_WINDOWS, self.series.n_rows // 3)
        scales = sum_of_squares(np.diff(before)) * ~self.is_logged
        is_exact = ~is_thin & (sum_of_squares(self.tracks) < EMPTIED * scales + 1e-22)
        self.tracks += self._responses
        for column in np.flatnonzero((is_thin | is_exact) & self._may_change):
            self.tracks[column], self.is_logged[column], self.differences[column] = before[column], False, 0
            self.record.forget(self.series.names[column])
            if is_exact[column]:
                self._note("schedule", np.array([column]))
        return self
