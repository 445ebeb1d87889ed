"""Tests some links again on other data, and keeps the weaker of the two answers."""

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.discovery.gathering import gather
from causaltoolkit.discovery.links import LinkTable
from causaltoolkit.errors import DataError
from causaltoolkit.options import Options
from causaltoolkit.registry import Method
from causaltoolkit.text import Note, link_text, listed

Pair = tuple[str, str]
WEAKER = {"p_values": np.maximum, "scores": np.minimum, "links": np.minimum}


def retest(
    links: LinkTable, method: Method, series: TimeSeries, suspects: np.ndarray, options: Options
) -> tuple[LinkTable, list[Pair]]:
    """The weakened `links`, and those of the `suspects` that are no links in `series`, even uncorrected."""
    try:
        again = gather(method, series, suspects, options)
    except DataError:  # too few rows to tell
        return links, []
    tested, cells = again["tested"], again.tested_among(links.names)
    shared = WEAKER.keys() & links.matrices.keys() & again.matrices.keys()
    weaker = {name: WEAKER[name](links[name][cells], again[name][tested]) for name in shared}
    lost = np.argwhere(tested & ~again.decide(Options(correction="none")))
    return links.with_cells(cells, weaker), [
        (again.names[cause], again.names[effect]) for cause, effect in lost
    ]


def with_reason(links: LinkTable, lost: list[Pair], reason: str) -> LinkTable:
    """With a note on why the `lost` links do not count."""
    if not lost:
        return links
    text = f"Did not count {listed([link_text(*pair) for pair in lost])}: {reason}."
    return links.with_notes(Note(text, "not counted", dict.fromkeys(name for pair in lost for name in pair)))
