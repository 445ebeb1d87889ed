"""Tests held, interpolated and filtered columns at the rate at which they hold new values."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from causaltoolkit.data.cleaning.held import Clock, clocks
from causaltoolkit.data.cleaning.stationarize.grid import Grid
from causaltoolkit.data.cleaning.stationarize.noise_floor import oversampling
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.discovery.influence import Ask, weaker, with_reason
from causaltoolkit.errors import DataError
from causaltoolkit.evidence import Evidence
from causaltoolkit.options import Options
from causaltoolkit.text import Note, listed

MOST_CLOCKS = 12  # each costs a run of the method


def slow_pairs(series: TimeSeries, wanted: np.ndarray) -> Iterator[tuple[Clock, np.ndarray]]:
    """Each clock, with the `wanted` pairs that are to be tested on it.

    Two held columns change in the same few rows, which tests take for many. They go by the effect's clock.
    An interpolated value holds the next measurement, so any pair with one goes by that column's clock.
    """
    found = clocks(series)
    if not found:
        return
    is_held = np.array([column in found for column in range(series.n_variables)])
    left, groups = wanted.copy(), dict[bytes, tuple[Clock, np.ndarray]]()
    # The clocks' own rows break ties, so that the order of the columns plays no part.
    for column, clock in sorted(
        found.items(), key=lambda one: (not one[1].is_interpolated, -one[1].interval, one[1].rows.tolist())
    ):
        pairs = np.zeros(wanted.shape, dtype=bool)
        pairs[:, column] = is_held | clock.is_interpolated
        pairs[column] |= clock.is_interpolated
        # Columns on one clock differ only in the few updates that repeat a value.
        key = np.array(
            [clock.interval, np.bincount(clock.rows % clock.interval).argmax(), clock.is_interpolated]
        )
        groups.setdefault(key.tobytes(), (clock, np.zeros(wanted.shape, dtype=bool)))[1][pairs & left] = True
        left &= ~pairs
    yield from [(clock, pairs) for clock, pairs in groups.values() if pairs.any()][:MOST_CLOCKS]


def slow_options(options: Options, interval: int) -> Options:
    """With `lag` and `max_lag` in steps of `interval` rows."""
    lags: dict = {name: -(-lag // interval) for name in ("lag", "max_lag") if (lag := getattr(options, name))}
    return replace(options, **lags)


def in_rows(evidence: Evidence, clock: Clock, series: TimeSeries, pairs: np.ndarray) -> Evidence:
    """Evidence from the clock's steps, with its lags in those of `series`, and a note in place of its own."""
    names = [series.names[column] for column in np.unique(np.nonzero(pairs))]
    text = (
        f"Tested links among {listed(names)} on one row in {clock.interval}: the rows between hold "
        f"{'interpolated' if clock.is_interpolated else 'repeated'} values."
    )
    lags = None if evidence.lags is None else evidence.lags * clock.interval
    return replace(evidence, lags=lags, notes=[Note(text, f"one row in {clock.interval}", names)])


def above_empty_bands(ask: Ask, series: TimeSeries, evidence: Evidence, links: np.ndarray) -> Evidence:
    """The `evidence`, weakened for `links` between band-limited columns that are weaker at their true rate.

    All rows tell the direction and the lag best, but overstate the evidence.
    """
    filtered = [
        note.columns for note in series.notes if isinstance(note, Note) and note.kind == "noise floor"
    ]
    is_filtered = np.isin(series.names, filtered[-1] if filtered else ())
    suspects = links & np.outer(is_filtered, is_filtered)
    if not suspects.any() or series.original is None:
        return evidence
    intervals = oversampling(
        Grid(series).lay_out(series.original[:, suspects.any(axis=0) | suspects.any(axis=1)])
    )
    if (interval := int(np.median(intervals))) < 2:
        return evidence
    slow = series.take(np.flatnonzero(series.steps % interval == 0))
    try:
        again = ask(replace(slow, steps=slow.steps // interval), suspects, interval)
    except DataError:  # too few rows to tell
        return evidence
    evidence, lost = weaker(evidence, again, suspects, np.arange(series.n_variables))
    return with_reason(evidence, series, lost, "a filter has left too few independent values to show it")
