"""Sensitivity analyses: a link that an artefact could explain is tested again without that artefact.

The method judges both times and the weaker answer stands, so a link of any form that rests on the rest stays.
"""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise

import numpy as np

from causaltoolkit.data.cleaning.controls import without_controls
from causaltoolkit.data.cleaning.stationarize.grid import Grid
from causaltoolkit.data.cleaning.stationarize.noise_floor import oversampling
from causaltoolkit.data.cleaning.treatment import one_event
from causaltoolkit.data.scale import standardize
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.discovery.gathering import gather
from causaltoolkit.discovery.influence import Episodes, influential_rows, is_calm, largest_jump
from causaltoolkit.discovery.links import LinkTable, Pair
from causaltoolkit.discovery.rates import slow_options
from causaltoolkit.errors import DataError
from causaltoolkit.options import Options
from causaltoolkit.registry import Method
from causaltoolkit.text import Note, link_text, listed

WEAKER = {"p_values": np.maximum, "scores": np.minimum, "links": np.minimum}
MOST_INPUTS = 8
LENIENCE = 2  # a classifier is stricter than its alpha, which would count twice
FEW_ROWS = 0.1  # as a share of all
NEAR = 5  # events this many steps apart are noted as one

Part = Callable[[Collection[str], np.ndarray], TimeSeries]  # prepares some columns again, on some rows


class Retest:
    """The `links` that `method` found in the prepared `series`, weakened by each analysis in turn."""

    def __init__(
        self, links: LinkTable, method: Method, series: TimeSeries, options: Options, prepare_part: Part
    ) -> None:
        self._prepare_part = prepare_part
        self.links, self._method, self._series, self._options = links, method, series, options
        self._found = links.decide(options)
        self._without_influential_stretches()
        self._above_empty_bands()
        self._in_own_scales()
        if series.inputs and options.conditional:
            self._given_common_inputs()
        self._note_single_events()

    def _without_influential_stretches(self) -> None:
        """Two waves, shifts or blows that happen to meet can carry a link all by themselves."""
        lost = []
        for left_out, suspects in self._influential_stretches():
            lost += self._ask(partial(self._without, left_out, self._equations(suspects)), suspects)
        self._explain(lost, "too little is left without the largest episode, and one event proves nothing")

    def _influential_stretches(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Rows to leave out, each with the links that may rest on them. Nearly equal stretches are merged."""
        series, lags, groups = self._series, self.links["lags"], list[tuple[np.ndarray, np.ndarray]]()
        calm, episodes = cache(partial(is_calm, series)), cache(partial(Episodes, series))
        n_pairs = series.n_variables * (series.n_variables - 1)
        for cause, effect in np.argwhere(self._found).tolist():
            if calm(cause) and calm(effect):
                continue
            rows = influential_rows(episodes(cause), episodes(effect), lags[cause, effect], n_pairs)
            if rows.any():
                alike = [group for group in groups if np.mean(group[0] ^ rows) <= FEW_ROWS]
                if not alike:
                    groups.append((rows, np.zeros_like(self._found)))
                left_out, suspects = (alike or groups[-1:])[0]
                left_out[rows] = suspects[cause, effect] = True
        return groups

    def _without(self, left_out: np.ndarray, part: TimeSeries) -> TimeSeries:
        # A long episode has bent the cleaning too.
        return (
            self._prepare_part(part.names, ~left_out) if left_out.mean() > FEW_ROWS else part.take(~left_out)
        )

    def _note_single_events(self) -> None:
        """Where the cleaning took out an event that two unlinked columns share, say which moved first."""
        series, had_event = self._series, self._had("shift") | self._had("outlier")
        if series.original is None or not had_event.any() or series.n_variables > MOST_INPUTS:
            return
        is_linked = self.links.decide(self._options)
        jumps = enumerate(map(largest_jump, series.original.T))
        largest = sorted((row, column) for column, row in jumps if row is not None)
        for (row, first), (later, second) in pairwise(largest):
            is_free = not (is_linked[first, second] or is_linked[second, first])
            if is_free and had_event[[first, second]].any() and 0 < later - row <= NEAR:
                note = one_event(series, series.names[first], series.names[second], row, later - row)
                self.links = self.links.with_notes(note)

    def _above_empty_bands(self) -> None:
        """Of band-limited columns, all rows tell the direction and lag best, but overstate the evidence."""
        series, is_filtered = self._series, self._had("noise floor")
        suspects = self._found & np.outer(is_filtered, is_filtered)
        if not suspects.any() or series.original is None:
            return
        involved = series.original[:, suspects.any(axis=0) | suspects.any(axis=1)]
        interval = int(np.median(oversampling(Grid(series).lay_out(involved))))
        if interval > 1:
            slow = series.take(np.flatnonzero(series.steps % interval == 0))
            lost = self._ask(lambda: replace(slow, steps=slow.steps // interval), suspects, interval)
            self._explain(lost, "a filter has left too few independent values to show it")

    def _in_own_scales(self) -> None:
        """Rescaling bends a column against those left as they were, and magnifies a cycle's quiet hours."""
        is_rescaled = self._had("seasonal volatility")
        if not self._had("volatility").all():
            is_rescaled |= self._had("volatility")
        suspects = self._found & (is_rescaled | self._found[is_rescaled].any(axis=0))
        if suspects.any():
            part = self._equations(suspects)
            unscaled = replace(part, values=standardize(part.unscaled), scales=None)
            self._explain(self._ask(lambda: unscaled, suspects), "it shows only in the rescaled values")

    def _equations(self, suspects: np.ndarray) -> TimeSeries:
        """The effects of the `suspects`, with all the causes that were found for them."""
        is_effect = suspects.any(axis=0)
        return self._series.select(np.flatnonzero(is_effect | self._found[:, is_effect].any(axis=1)))

    def _had(self, kind: str) -> np.ndarray:
        """Which columns have a note of this kind."""
        notes = [note for note in self._series.notes if isinstance(note, Note) and note.kind == kind]
        return np.isin(self._series.names, [name for note in notes for name in note.columns])

    def _given_common_inputs(self) -> None:
        """A link from an effect of an input must survive conditioning on that input's whole past.

        A slow response remembers more of its input than a method's few lags hold. So it helps to predict any
        other response to that input, and looks like its cause.
        """
        series = self._series
        is_input = np.array([name in series.inputs for name in series.names])
        drives = self._found[is_input] & ~is_input
        suspects = self._found & drives.any(axis=0)[:, None] & ~is_input
        if not suspects.any():
            return
        shares = (drives @ (1.0 * suspects)).sum(axis=1)
        inputs = np.flatnonzero(is_input)[np.argsort(-shares)[: min(np.count_nonzero(shares), MOST_INPUTS)]]
        others = np.setdiff1d(np.arange(series.n_variables), inputs)
        rest = series.select(others)
        with suppress(DataError):  # too few rows to tell
            values = standardize(without_controls(rest, series.values[:, inputs], are_inputs=True))
            lost = self._ask(lambda: replace(rest, values=values, original=None), suspects)
            self._explain(lost, "the past of an input explains it as well")

    def _ask(self, data: Callable[[], TimeSeries], suspects: np.ndarray, interval: int = 1) -> list[Pair]:
        """Weaken the `suspects` by other `data`, of one row in `interval`. Return those that then fail."""
        links = self.links
        options = replace(slow_options(self._options, interval), correction="none")
        if links.is_classifier:
            options = replace(options, alpha=min(LENIENCE * options.level, 0.5))
        again = LinkTable.blank(links.names)  # a link that too little is left to show is not shown
        with suppress(DataError):
            series = data()
            places = series.positions_in(links.names)
            varies = np.count_nonzero(abs(series.values - series.shifted(1)) > 0, axis=0) > 0
            pairs = suspects[np.ix_(places, places)] & varies & varies[:, None]
            if pairs.any() and series.n_rows >= self._method.info.min_rows:
                answer = gather(self._method, series, pairs, options)
                again = LinkTable.joined([answer], links.names)
        if links.is_classifier:  # its scores from other data are not on the same scale
            suspects = suspects & ~again.decide(options)
        cells = np.nonzero(suspects)
        shared = [name for name in WEAKER if name in links]
        weaker = {name: WEAKER[name](links[name][cells], again[name][cells]) for name in shared}
        self.links = links.with_cells(cells, weaker)
        lost = np.argwhere(suspects & ~self.links.decide(self._options))
        return [(links.names[cause], links.names[effect]) for cause, effect in lost]

    def _explain(self, lost: list[Pair], reason: str) -> None:
        if lost:
            text = f"Did not count {listed([link_text(*pair) for pair in lost])}: {reason}."
            names = dict.fromkeys(name for pair in lost for name in pair)
            self.links = self.links.with_notes(Note(text, "not counted", names))
