"""The three families of terms, and which columns each is offered to: seasons, levels and responses."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from causaltoolkit.data.cleaning.stationarize import panels, seasons, spectral_lines, trends
from causaltoolkit.data.cleaning.stationarize.autoregression import Autoregression
from causaltoolkit.data.cleaning.stationarize.columns import Columns
from causaltoolkit.data.cleaning.stationarize.smoothing import lagged
from causaltoolkit.data.cleaning.stationarize.terms import MARGIN, Candidate, Parts
from causaltoolkit.data.cleaning.stationarize.transfer_functions import Responses

LINES_PER_STEP = 0.125  # the cost of the search for a line, beyond what its penalty covers
SAME_LINE = 0.5  # two periods that slip by less than this share of a cycle over the length are one


class Families:
    """The candidates for some of the `data`'s columns, given the `parts` that they have so far.

    Attributes
    ----------
    slow_scores
        The best score that a trend or shifts have had in each column.
    """

    def __init__(self, data: Columns, parts: list[Parts]) -> None:
        self._data, self._parts, self.slow_scores = data, parts, np.zeros(len(parts))
        self._cycles, self._is_cause = list(data.calendar.cycles), data.is_input.copy()
        self._responses: Responses | None = None

    def seasons(self, fit: Autoregression) -> Iterator[Candidate]:
        is_input = self._data.is_input[fit.columns]
        for candidate in self._new_seasons(fit):
            # An input's season is its experiment. Alone it cannot fake a link.
            if np.count_nonzero(candidate.scores[is_input] > MARGIN) < 2:
                candidate.scores[is_input] = 0
            yield candidate
        for column in fit.columns[~is_input]:
            for term, wave in self._parts[column].items():
                if term.classes is not None:
                    yield from seasons.changes(fit.where(fit.columns == column), term, wave, self._data.grid)

    def _new_seasons(self, fit: Autoregression) -> Iterator[Candidate]:
        grid, calendar = self._data.grid, self._data.calendar
        yield from (seasons.season(fit, cycle) for cycle in self._cycles)
        if not self._data.keeps_levels:
            yield from panels.time_effects(fit, grid)
        taken = {term.period for parts in self._parts for term in parts if term.period}
        lines = spectral_lines.periods(fit, grid, taken, is_dated=bool(calendar.cycles))
        for period in () if self._data.has_programme else lines:
            cycle, n_tried = calendar.of_period(period), grid.run_length * LINES_PER_STEP
            slips = [abs(1 / period - 1 / other.period) * grid.run_length for other in self._cycles]
            if min(slips, default=1) > SAME_LINE:
                found = seasons.season(fit, cycle, n_tried=n_tried)
                self._cycles += [cycle] if found.scores.max() > MARGIN and cycle.has_dummies else []
                yield found
            if len(grid.starts) > 1:
                yield seasons.season_by_run(fit, cycle, grid, n_tried)

    def levels(self, fit: Autoregression, is_driven: np.ndarray) -> Iterator[Candidate]:
        """A column that `is_driven` by another has had its slow moves explained, but for a line."""
        data = self._data
        if data.keeps_levels:
            return
        yield from panels.run_effects(fit, data.grid)
        yield trends.unit_root(fit, (data.may_difference & ~is_driven)[fit.columns])
        is_moving = trends.moves(fit, len(data.names)) & data.is_process[fit.columns]
        if not is_moving.any():
            return
        fit = fit.where(is_moving)
        curve, steps = trends.trend(fit, is_driven[fit.columns]), trends.shifts(fit, degree=0)
        found = [curve, steps]
        if (curve.scores > 0).any():
            found.append(trends.shifts(fit.where(curve.scores > 0), degree=1))
        for candidate in found:
            candidate.scores[is_driven[candidate.columns] & (candidate is not curve)] = 0
            self.slow_scores[candidate.columns] = self.slow_scores[candidate.columns].clip(candidate.scores)
            yield candidate
        places = np.flatnonzero(steps.scores > curve.scores.clip(MARGIN)).tolist()
        shifts = {place: steps.terms(place)[0] for place in places}
        counts = Counter(step for shift in shifts.values() for step in shift.steps)
        for place, shift in shifts.items():
            # Between two measured columns, jumps in the same step are the mark of a shock from outside.
            if sum(counts[step] == 1 for step in shift.steps) > 1:
                self._is_cause[fit.columns[place]] |= trends.is_staircase(fit.values[place], shift)

    def responses(self, fit: Autoregression, is_chosen: np.ndarray) -> Iterator[Candidate]:
        data, causes = self._data, np.flatnonzero(self._is_cause)
        if len(causes) == 0 or not is_chosen.any():
            return
        if self._responses is None:
            inputs = np.where(data.is_input[causes, None], data.values[causes], lagged(data.values[causes]))
            self._responses = Responses(inputs, causes)
        if len(self._responses.causes):
            yield self._responses.candidate(fit.where(is_chosen))
