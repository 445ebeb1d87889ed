"""Sensitivity analyses: a link that an artefact could explain is tested again without that artefact.

The method judges both times and the weaker answer stands, so a link of any form that rests on the rest stays.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from causaltoolkit.data.cleaning.controls import without_controls
from causaltoolkit.data.cleaning.stationarize.grid import Grid
from causaltoolkit.data.cleaning.stationarize.noise_floor import oversampling
from causaltoolkit.data.cleaning.treatment import one_event
from causaltoolkit.data.scale import standardize
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.discovery.gathering import gather
from causaltoolkit.discovery.influence import chance_meetings
from causaltoolkit.discovery.links import LinkTable, Pair
from causaltoolkit.discovery.rates import slow_options
from causaltoolkit.errors import DataError
from causaltoolkit.options import Options
from causaltoolkit.registry import Method
from causaltoolkit.text import Note, link_text, listed

WEAKER = {"p_values": np.maximum, "scores": np.minimum, "links": np.minimum}
MOST_MASKED = 0.05  # of the rows
MOST_EVENT_NOTES = 3
MOST_INPUTS = 8


class Retest:
    """The `links` that `method` found in the prepared `series`, weakened by each analysis in turn."""

    def __init__(self, links: LinkTable, method: Method, series: TimeSeries, options: Options) -> None:
        self.links, self._method, self._series, self._options = links, method, series, options
        self._found = links.decide(options)
        self._without_chance_meetings()
        self._above_empty_bands()
        if series.inputs and options.conditional:
            self._given_common_inputs()

    def _without_chance_meetings(self) -> None:
        """Two rare events that happen to lie a few steps apart can carry a link all by themselves."""
        series, meetings = self._series, chance_meetings(self._series, self.links, self._found)
        if not meetings:
            return
        is_masked, suspects = np.zeros(series.n_rows, dtype=bool), np.zeros_like(self._found)
        for (cause, effect), (rows, _) in meetings.items():
            if np.count_nonzero(is_masked) <= MOST_MASKED * series.n_rows:
                is_masked[rows] = suspects[series.names.index(cause), series.names.index(effect)] = True
        mask = np.where(is_masked[:, None], np.nan, 0)
        original = None if series.original is None else series.original + mask
        lost = self._ask(replace(series, values=series.values + mask, original=original), suspects)

        lone = [pair for pair in lost if len(meetings[pair][1]) == 1][:MOST_EVENT_NOTES]
        for pair in lone:
            row, delay = (int(part[0]) for part in meetings[pair])
            self.links = self.links.with_notes(one_event(series, *pair, max(row - delay, 0), delay))
        reason = "the evidence is a few rare events, which met no more often than chance would have them"
        self._explain([pair for pair in lost if pair not in lone], reason)

    def _above_empty_bands(self) -> None:
        """Of band-limited columns, all rows tell the direction and lag best, but overstate the evidence."""
        series = self._series
        notes = [note for note in series.notes if isinstance(note, Note) and note.kind == "noise floor"]
        is_filtered = np.isin(series.names, notes[-1].columns if notes else ())
        suspects = self._found & np.outer(is_filtered, is_filtered)
        if not suspects.any() or series.original is None:
            return
        involved = series.original[:, suspects.any(axis=0) | suspects.any(axis=1)]
        interval = int(np.median(oversampling(Grid(series).lay_out(involved))))
        if interval > 1:
            slow = series.take(np.flatnonzero(series.steps % interval == 0))
            lost = self._ask(replace(slow, steps=slow.steps // interval), suspects, interval)
            self._explain(lost, "a filter has left too few independent values to show it")

    def _given_common_inputs(self) -> None:
        """A link between two effects of one input must survive conditioning on that input's whole past.

        A slow response remembers more of its input than a method's few lags hold. So it helps to predict any
        other response to that input, and looks like its cause.
        """
        series = self._series
        is_input = np.array([name in series.inputs for name in series.names])
        drives = self._found[is_input] & ~is_input
        suspects = self._found & (1.0 * drives.T @ drives > 0)
        if not suspects.any():
            return
        shares = (drives @ (1.0 * suspects) * drives).sum(axis=1)
        inputs = np.flatnonzero(is_input)[np.argsort(-shares)[: min(np.count_nonzero(shares), MOST_INPUTS)]]
        others = np.setdiff1d(np.arange(series.n_variables), inputs)
        rest = series.select(others)
        with suppress(DataError):  # too few rows to tell
            values = standardize(without_controls(rest, series.values[:, inputs], are_inputs=True))
            lost = self._ask(replace(rest, values=values, original=None), suspects[np.ix_(others, others)])
            self._explain(lost, "an input that drives both explains it")

    def _ask(self, series: TimeSeries, suspects: np.ndarray, interval: int = 1) -> list[Pair]:
        """Weaken the `suspects` by a `series` of one row in `interval`. Return those that then fail."""
        try:
            again = gather(self._method, series, suspects, slow_options(self._options, interval))
        except DataError:  # too few rows to tell
            return []
        links, tested, cells = self.links, again["tested"], again.tested_among(self.links.names)
        shared = [name for name in WEAKER if name in links and name in again]
        weaker = {name: WEAKER[name](links[name][cells], again[name][tested]) for name in shared}
        self.links = links.with_cells(cells, weaker)
        lost = np.argwhere(tested & ~again.decide(Options(correction="none")))
        return [(again.names[cause], again.names[effect]) for cause, effect in lost]

    def _explain(self, lost: list[Pair], reason: str) -> None:
        if lost:
            text = f"Did not count {listed([link_text(*pair) for pair in lost])}: {reason}."
            names = dict.fromkeys(name for pair in lost for name in pair)
            self.links = self.links.with_notes(Note(text, "not counted", names))
