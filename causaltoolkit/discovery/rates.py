"""Mixed frequencies: held and interpolated columns are tested at the rate of their new values."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from causaltoolkit.data.cleaning.held import Clock, clocks
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.discovery.links import LinkTable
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
    left, groups = wanted.copy(), dict[tuple, tuple[Clock, np.ndarray]]()
    for column in sorted(found, key=lambda column: _precedence(found[column])):
        clock = found[column]
        pairs = np.zeros(wanted.shape, dtype=bool)
        pairs[:, column] = is_held | clock.is_interpolated
        pairs[column] |= clock.is_interpolated
        # Columns on one clock differ only in the few updates that repeat a value.
        key = (clock.interval, int(np.bincount(clock.rows % clock.interval).argmax()), clock.is_interpolated)
        _, on_clock = groups.setdefault(key, (clock, np.zeros_like(pairs)))
        on_clock |= pairs & left
        left &= ~pairs
    yield from [(clock, pairs) for clock, pairs in groups.values() if pairs.any()][:MOST_CLOCKS]


def _precedence(clock: Clock) -> tuple:
    # The clock's own rows break ties, so that the order of the columns plays no part.
    return not clock.is_interpolated, -clock.interval, clock.rows.tolist()


def slow_options(options: Options, interval: int) -> Options:
    """With `lag` and `max_lag` in steps of `interval` rows."""
    lags: dict = {name: -(-lag // interval) for name in ("lag", "max_lag") if (lag := getattr(options, name))}
    return replace(options, **lags)


def in_rows(links: LinkTable, clock: Clock, pairs: np.ndarray) -> LinkTable:
    """Links from the clock's steps, with their lags in rows, and a note on the `pairs` in place of theirs."""
    names = [links.names[column] for column in np.unique(np.nonzero(pairs))]
    text = (
        f"Tested links among {listed(names)} on one row in {clock.interval}: the rows between hold "
        f"{'interpolated' if clock.is_interpolated else 'repeated'} values."
    )
    if "lags" in links:
        links = links.with_matrices(lags=links["lags"] * clock.interval)
    return replace(links, notes=(Note(text, f"one row in {clock.interval}", names),))
