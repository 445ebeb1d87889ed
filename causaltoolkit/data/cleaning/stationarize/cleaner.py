"""The sequence of cleaning steps. Each can mask another, so some are repeated once the data have changed."""

from itertools import pairwise
from typing import Self

import numpy as np

from causaltoolkit.data.cleaning.stationarize import events, input_detection, panels
from causaltoolkit.data.cleaning.stationarize.autoregression import FEWEST_WINDOWS, sum_of_squares
from causaltoolkit.data.cleaning.stationarize.changing_seasons import subtract_seasonal_forecast
from causaltoolkit.data.cleaning.stationarize.cycles import DAILY, Calendar, Cycle
from causaltoolkit.data.cleaning.stationarize.growth import growing_columns
from causaltoolkit.data.cleaning.stationarize.levels import is_response, remove_drift
from causaltoolkit.data.cleaning.stationarize.noise_floor import add_noise_floor
from causaltoolkit.data.cleaning.stationarize.seasons import MOST_SEASONS, SeasonSearch
from causaltoolkit.data.cleaning.stationarize.volatility import devolatilize
from causaltoolkit.data.cleaning.stationarize.workspace import Policy, Workspace
from causaltoolkit.data.cleaning.treatment import one_event
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.numerics.coincidences import onsets
from causaltoolkit.text import Note

MOST_MASKED_SHOCKS = 0.025  # of the rows; more would be the ordinary run of the data
MOST_MASKED_OUTLIERS = 0.01  # of the rows; beyond it they are replaced, since each mask costs several windows
EMPTIED = 1e-8  # the share of its changes' variance below which nothing is left of a column
NEAR, MOST_EVENT_NOTES = 5, 3  # events this many steps apart are noted as one


class Cleaner(Workspace):
    """Cleans some `rows` of a standardized series."""

    def __init__(self, series: TimeSeries, policy: Policy, rows: slice) -> None:
        is_whole = rows.stop - rows.start == series.n_rows
        super().__init__(series if is_whole else series.take(rows), policy.chosen)
        self.policy, self._rows, self._calendar = policy, rows, Calendar(self.grid)
        self._schedules: dict[int, int] = {}
        self._periods: list[float] = []  # of the seasons found
        self._maskable = max(FEWEST_WINDOWS, int(MOST_MASKED_SHOCKS * self.series.n_rows))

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
        if remove_drift(self):
            self._align_runs()
            self._remove_seasons()
            self._mask_events()
            remove_drift(self)
        # A filter or a scale of its own would bend a column's response to an input.
        is_free = self.is_process & ~self.had("driven season", "driven level")
        for period in sorted({round(period) for period in self._periods}):
            for span in self.spans:
                changed = subtract_seasonal_forecast(self.fit_of(span), period, is_free & self.fit.is_noisy)
                self.did("changing season", changed)
        # A season that grows with the level may show only now.
        if self.did("volatility", devolatilize(self.fit, self.sizes, is_free)) and self.seasons is None:
            self._remove_seasons()
        self.did("noise floor", add_noise_floor(self.fit, self.is_process))
        return self._finished()

    def notes(self) -> list[Note]:
        """On each column whose only shift or outlier came just before or after another column's only one."""
        lone: dict[str, set[int]] = {}
        for kind in ("shift", "outlier"):
            for name, rows in self.record.steps.get((kind, ""), {}).items():
                lone.setdefault(name, set()).update(rows)
        for column in np.flatnonzero(self.is_input) if lone else ():
            starts = np.flatnonzero(onsets(events.input_events(self.values[column : column + 1])))
            lone[self.series.names[column]] = set(self.grid.rows_at(starts).tolist())
        found = sorted((min(rows), name) for name, rows in lone.items() if len(rows) == 1)
        return [
            one_event(self.series, first, second, row, later - row)
            for (row, first), (later, second) in pairwise(found)
            if later - row <= NEAR and self.series.reach[later] >= later - row
        ][:MOST_EVENT_NOTES]

    def _find_inputs(self) -> None:
        kinds = input_detection.input_kinds(self.values)
        self._schedules = input_detection.schedules(self.fit, self._calendar.cycles, kinds)
        for column, kind in kinds.items():
            if column not in self._schedules and self.may_change[column]:
                self.note("input", [column], kind)
        self.note("schedule", self._schedules)
        for column in (*kinds, *self._schedules):
            self.is_input[column] = True
            self.may_change[column] &= column not in self._schedules

    def _transform(self, like: Self | None) -> None:
        raw, names = self.policy.raw, self.series.names
        unscaled = raw.values if raw.names == names else raw.values[:, [*map(raw.names.index, names)]]
        if like is None:
            is_eligible = self.is_process & self.may_transform & ~self.settles
            logged = growing_columns(self.fit, unscaled[self._rows], self.grid, is_eligible)
            if len(logged):
                is_positive = ~(unscaled[:, logged] <= 0).any(axis=0)
                logged = logged[:0] if is_response(self, logged) else logged[is_positive]
        else:
            logged = np.flatnonzero(like.is_logged)
        if self.did("logarithm", logged):
            self.values[logged] = np.log(self.grid.lay_out(unscaled[self._rows, logged]))
            self.values[logged] -= np.nanmean(np.log(unscaled[: self.series.n_rows, logged]), axis=0)[:, None]
            self.is_logged[logged] = True
        if like is not None:
            for times in range(like.differences.max()):
                self.difference(np.flatnonzero(like.differences > times))
            self.may_transform[:], self.keeps_level[:] = False, like.keeps_level
            trending = np.flatnonzero(like.keeps_level & like.had("line"))
            if self.did("line", trending):
                self.values[trending] -= panels.run_paths(self.values[trending], self.grid, with_slopes=True)

    def _align_runs(self) -> None:
        if self.has_runs:
            is_eligible = self.may_change & ~self.settles
            self.did("scales", panels.equalize_scales(self.fit, self.grid, is_eligible & ~self.is_input))
            self.did("time effects", panels.remove_time_effects(self.fit, self.grid, is_eligible))
            self.did("slopes", panels.remove_slopes(self.fit, self.grid, is_eligible & ~self.is_input))
            kind = "levels so far" if panels.has_short_runs(self.grid) else "levels"
            self.did(kind, panels.remove_levels(self.fit, self.grid, is_eligible))

    def _remove_seasons(self) -> None:
        """Search afresh each time: a shock or a drift can hide a season, bias it, or pass for one."""
        if self.seasons is not None:
            self.values += self.seasons
            self.seasons = None
            self.refit()
            self.responses[:] = 0
            self.record.withdraw("season", "driven season")
        if self.settles.all():
            return
        before = self.values.copy()
        sines = np.array([column for column, period in self._schedules.items() if not period])
        searches = []
        for span in self.spans:
            own = (self.may_change, self.is_input, self.responses[:, span], self.n_tests)
            search = SeasonSearch(self.fit_of(span), *own)
            if cycles := [cycle.within(span) for cycle in self._calendar.cycles]:
                # The day goes first, or the week would absorb it.
                search.try_known(cycle for cycle in cycles if cycle.name == DAILY)
                search.try_known(cycle for cycle in cycles if cycle.name != DAILY)
            if self._schedules:
                search.try_schedules(set(self._schedules.values()) - {0})
            search.try_lines(sines, is_dated=self._calendar.seconds > 0)
            searches.append(search)
        # A run that shows none by itself may yet have the season of the others.
        if found := sorted(search.seasons[0].cycle.period for search in searches if search.seasons):
            for search in (search for search in searches if not search.seasons):
                search.try_known([Cycle.of_period(found[len(found) // 2], search.length)], is_certain=True)
            self.seasons = before - self.values
            self.refit()
        seasons = [season for search in searches for season in search.seasons]
        self._periods = [season.cycle.period for season in seasons if season.cycle.has_harmonics]
        for season in seasons:
            name = self._calendar.name(season.cycle, [other.cycle for other in seasons[:MOST_SEASONS]])
            self.note("season", season.columns, name)
            self.note("driven season", season.responses, name)

    def _mask_events(self) -> bool:
        sizes = self.sizes
        if sizes.max() > events.EVENT:
            is_evidence = events.recurring_extremes(self.fit, sizes, self.is_input)
            self.note("recurring", np.flatnonzero(is_evidence.any(axis=1) & self.is_process))
            sizes = sizes * ~is_evidence
        steps = events.shared_shocks(self.fit, sizes, self._maskable)
        if len(steps):
            self._maskable -= len(steps)
            self.shocks += steps[np.diff(steps, prepend=-2) > 1].tolist()
            self.values[np.ix_(self.is_process, steps)] = np.nan
            self.did("shock", np.flatnonzero(self.is_process), steps=steps)
            sizes = self.sizes * (sizes > 0)
        columns, wild = events.outliers(self.fit, sizes)
        are_few = len(set(wild.tolist())) <= 2 + MOST_MASKED_OUTLIERS * self.grid.length
        self.values[columns, wild] = np.nan if are_few else self.values[columns, wild - 1]
        for column in set(columns.tolist()):
            self.did("outlier" if are_few else "patched", np.array([column]), steps=wild[columns == column])
        return len(steps) > 0 or (are_few and len(columns) > 0)

    def _finished(self) -> Self:
        """Give back the inputs' responses, and every column that the steps have emptied."""
        if not self.record.changes_values:
            return self
        before = self.grid.lay_out(self.series.values)
        changes = np.diff(self.values)
        is_thin = np.count_nonzero(~np.isnan(changes), axis=1) < min(FEWEST_WINDOWS, self.series.n_rows // 3)
        scales = sum_of_squares(np.diff(before)) * ~self.is_logged
        is_exact = ~is_thin & (sum_of_squares(self.values) < EMPTIED * scales + 1e-22)
        self.values += self.responses
        for column in np.flatnonzero((is_thin | is_exact) & self.may_change).tolist():
            self.values[column], self.is_logged[column], self.differences[column] = before[column], False, 0
            self.record.forget(self.series.names[column])
            if is_exact[column]:
                self.note("schedule", [column])
        return self
