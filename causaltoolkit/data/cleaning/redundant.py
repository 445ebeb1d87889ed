"""Screening for columns that add nothing: those that others give by a formula, and second sensors.

Beside its sources, such a column makes each of them look needless, and its formula passes for a link.
`formulas` finds the relations. This module decides which column of each goes.
"""

from collections.abc import Callable, Collection, Iterator

import numpy as np

from causaltoolkit.data.cleaning import formulas
from causaltoolkit.data.cleaning.formulas import FEW_ROWS, MOST_ROWS, SUSPECT, are_independent, logs, mad
from causaltoolkit.data.cleaning.treatment import TreatmentLog
from causaltoolkit.data.cleaning.unusable import PRETEST_ROWS
from causaltoolkit.data.scale import standardize
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.numerics.lags import by_variable
from causaltoolkit.numerics.least_squares import NEGLIGIBLE, nested_ssr
from causaltoolkit.text import listed

CHANCE = 3.5  # a correlation within this many standard errors of 0 is none
FEWEST_ROWS = 30  # to tell which of two columns leads
SENSOR_AUTOCORRELATION = 0.5  # the most autocorrelation that still passes for a sensor's noise


class Screening:
    """Finds the `faults` of the computed columns of `series`, which is `raw` standardized.

    A fault is in words that can follow the column's name. Columns that stay, but that arithmetic ties
    together, go into the `record`.
    """

    def __init__(self, series: TimeSeries, raw: np.ndarray, favoured: Collection[str], record: TreatmentLog):
        self.series, self.raw, self.record = series, raw, record
        self.faults: dict[int, str] = {}
        self.sources: dict[int, list[int]] = {}
        filters, values = list(formulas.suggested_filters(raw)), series.values
        self.is_cleared, head = are_independent(values), raw[: 2 * (series.n_variables + PRETEST_ROWS)]
        if not filters and self.is_cleared and are_independent(logs(head)):
            return
        self.delayed = [column for column, _, (_, _, weights) in filters if min(weights) > 0]
        self.is_favoured = np.array([name in favoured for name in series.names])
        self.scales = np.array([series.units[name].scale for name in series.names])
        self.digits = formulas.last_digits(values[:MOST_ROWS])
        plain = np.array(np.broadcast_arrays(values, self.digits))
        self.views = plain, np.array([logs(raw), self.digits * self.scales / np.exp(logs(raw))])
        for copy, source in _copies(series, favoured, self.digits, lambda at: formulas.holds(plain[..., at])):
            self._add(copy, "is a copy of {}, up to its units", [source])
        # Of two functions of each other, the one with fewer values goes, else the narrower, like a logarithm.
        levels = (np.diff(np.sort(values, axis=0), axis=0) > NEGLIGIBLE).sum(axis=0)
        for column, source, form in sorted(filters, key=lambda at: (levels[at[0]], self.scales[at[0]])):
            self._try_filter(column, source, *form)
        for members, rest in formulas.linear_relations(plain, fewest=2):
            self._add_sum(members, f"is a weighted sum of {{}}{rest}")
        for members, rest in formulas.linear_relations(self.views[1], fewest=3):
            self._add_sum(members, f"is a product or ratio of {{}}{rest}")

    def _add(self, column: int, words: str, sources: list[int]) -> None:
        self.sources[column], names = sources, self.series.names
        self.faults[column] = words.format(listed([repr(names[source]) for source in sorted(sources)]))

    def _is_free(self, column: int, others: list[int]) -> bool:
        """Whether `column` is still there, and none of the `others` was set aside for coming from it."""
        sources = [source for other in others for source in self.sources.get(other, ())]
        return column not in (*self.sources, *sources) and (not sources or self._is_free(column, sources))

    def _try_filter(
        self, column: int, source: int, words: str, is_log: bool, weights: dict[int, float]
    ) -> None:
        series, is_state, is_wanted = self.series, not self.digits[column], self.is_favoured[column]
        view = self.views[is_log][..., source]
        if not self._is_free(column, [source]) or not formulas.is_monotone(series, column, view, weights):
            return
        if is_state and (is_wanted or not self.digits[source] or _drives(series.select([column, source]))):
            return  # a switch that acts on its source, or that follows another switch, is part of the system
        if min(weights) > 0 and (
            is_wanted or source in self.delayed or self._ties([source, *self.delayed])[0] < CHANCE
        ):
            return  # a delayed effect looks the same, so it stays unless it could hide other links
        rest = abs(self.raw[: FEW_ROWS**2, column].cumsum() - self.raw[: FEW_ROWS**2, source])
        is_total = weights == {0: 1, 1: -1} and rest.max() <= FEW_ROWS * view[1, 0] * self.scales[source]
        if len(self.sources) + 2 >= series.n_variables and source not in self.sources:
            self.record.add("tied", [series.names[column], series.names[source]])  # too few would be left
        elif (is_total or is_wanted) and not self.is_favoured[source] and source not in self.sources:
            self._add(source, "is the running total of {}" if is_total else "gives {} by a formula", [column])
        else:
            self._add(column, f"is a function of {words}", [source])

    def _add_sum(self, members: list[int], words: str) -> None:
        """Set aside the first of the `members` that can go."""
        parts = self.raw[:, members][~np.isnan(self.raw[:, members]).any(axis=1)]
        is_whole = (
            parts.min() >= 0 and 2 * mad(parts.sum(axis=1)) <= self.digits[members] @ self.scales[members]
        )
        if is_whole and self.digits[members].any():
            self.record.add("shares", [self.series.names[member] for member in members], str(members))
            members = [members[at] for at in self._ties(members).argsort()]  # the one with least to say goes
        if free := [member for member in members if self._is_free(member, members)]:
            total = min(free, key=self.is_favoured.__getitem__)
            self._add(total, words, [member for member in members if member != total])

    def _ties(self, columns: list[int]) -> np.ndarray:
        """For each of the `columns`, the largest z-score of its steps with an outsider's, at nearby lags."""
        steps = by_variable(standardize(np.diff(self.series.values[:MOST_ROWS], axis=0)))
        others = np.delete(steps, [*columns, *self.sources], axis=0)
        products = [np.roll(steps[columns], lag, axis=1) @ others.T for lag in range(-FEW_ROWS, FEW_ROWS + 1)]
        # The steps of white noise are autocorrelated, which makes the variance half as large again.
        return abs(np.hstack(products)).max(axis=1, initial=0) / np.sqrt(1.5 * steps.shape[1])


def _drives(pair: TimeSeries) -> bool:
    """Whether a switch foretells its source far better than the source's own past, as a thermostat does."""
    if np.sum(pair.depth() >= FEW_ROWS) < FEWEST_ROWS:
        return False
    windows = pair.windows(FEW_ROWS)
    switch, past = windows.past[:, 0, 0], windows.past[:, 1]
    if len(set(switch)) == 2 and np.corrcoef(switch, past[:, 0])[0, 1] ** 2 > 1 - 2 * SUSPECT:
        return True  # no threshold would part the source's values so widely
    terms = standardize(np.c_[past, np.tanh(past[:, 0]), past[:, 0] ** 2, switch, windows.present[:, 1]])
    without, within = nested_ssr(terms.T @ terms)[0, -2:]
    return bool(without - within > without * max(SUSPECT, CHANCE**2 / len(terms)))


def twin_columns(series: TimeSeries, favoured: Collection[str]) -> dict[int, str]:
    """The faults of the columns of a cleaned `series` that differ from another only by a sensor's noise."""
    twins = _copies(series, favoured, np.zeros(series.n_variables), lambda pair: _are_twins(series, pair))
    return {
        at: f"measures the same as {series.names[source]!r}, up to a little noise" for at, source in twins
    }


def _copies(
    series: TimeSeries, favoured: Collection[str], digits: np.ndarray, repeats: Callable[[list[int]], bool]
) -> Iterator[list[int]]:
    """Each column that `repeats` the one most like it among those that stay, with that one.

    A `favoured` one stays, else the one with fewer gaps, else the finer, else the first.
    """
    gaps = np.isnan(series.values).sum(axis=0)
    ranking = np.lexsort([digits.round(2), gaps, np.array([name not in favoured for name in series.names])])
    explained = np.tril(formulas.squared_correlations(series.values[:MOST_ROWS, ranking]), -1)
    for copy in np.flatnonzero(explained.max(axis=1) > 1 - SUSPECT):
        pair = ranking[[copy, explained[copy].argmax()]].tolist()
        if explained[copy].max() > 1 - SUSPECT and repeats(pair):
            explained[:, copy] = 0
            yield pair


def _are_twins(series: TimeSeries, pair: list[int]) -> bool:
    """Whether the two columns differ by noise alone: it is nearly white, and neither column leads.

    Inputs are no sensors: a column that follows one closely is its effect.
    """
    values = series.values[: 5 * MOST_ROWS, pair]
    rows = np.flatnonzero(series.depth(pair)[: len(values)] >= 2)
    if len(rows) < FEWEST_ROWS or any(series.names[column] in series.inputs for column in pair):
        return False
    signs = np.array([1, np.sign(np.vecdot(*values[rows].T))]) / (values[rows].std(axis=0) + 1e-300)
    mean, difference = values @ signs / 2, values @ (signs * [1, -1])
    if mad(difference[rows]) ** 2 > 2 * SUSPECT * mad(mean[rows]) ** 2:  # they share only a few peaks
        return False
    if difference[rows].var() < NEGLIGIBLE:  # all that parted them was a trend or a season
        return mad(difference[rows]) < formulas.BEND_SHARE * mad(mean[rows] - mean[rows - 1])
    now, before, slope = difference[rows - 1], difference[rows - 2], mean[rows] - mean[rows - 2]
    autocorrelation, lead = np.corrcoef([now, before, slope])[0, 1:]
    return bool(abs(autocorrelation) < SENSOR_AUTOCORRELATION and abs(lead) * np.sqrt(len(rows)) < CHANCE)
