"""Multicollinearity: near-copies each make the others look needless, so their links are sought again.

A share's open, high, low and close are near-copies, and so are an input and its smooth response. In the
second search one column stands for each such group.
"""

from collections.abc import Callable

import numpy as np

from causaltoolkit.data.cleaning.stationarize.smoothing import centred, moving_sum
from causaltoolkit.data.series import TimeSeries, Unit
from causaltoolkit.discovery.links import LinkTable
from causaltoolkit.numerics.least_squares import unit_variance
from causaltoolkit.options import Options
from causaltoolkit.text import Note, listed

# The correlation of two near-copies' changes over about ten steps, which a small delay hardly lowers.
ALIKE = 0.9
HALF_WIDTH, FEWEST_ROWS, MOST_ROWS = 5, 100, 2000

Search = Callable[[TimeSeries, np.ndarray], LinkTable]  # among some columns, for these pairs


def with_hidden_links(links: LinkTable, series: TimeSeries, search: Search, options: Options) -> LinkTable:
    """The `links` in the prepared `series`, and those that `search` finds between groups that had none."""
    found = links.decide(options)
    leaders = _with_responses(_leaders(series), series, found)
    kept, groups, sizes = np.unique(leaders, return_inverse=True, return_counts=True)
    if len(kept) in (1, series.n_variables):
        return links
    is_linked = np.zeros((len(kept), len(kept)), dtype=bool)
    is_linked[tuple(groups[ends] for ends in np.nonzero(found))] = True
    is_group = sizes > 1
    pairs = links["tested"][np.ix_(kept, kept)] & ~(is_linked | is_linked.T) & (is_group | is_group[:, None])
    if not pairs.any():
        return links
    again = search(series.select(kept), pairs)
    links = LinkTable.joined([links, again], links.names)
    is_new = links.decide(options)[np.ix_(kept, kept)] & pairs
    for leader in kept[is_group & (is_new | is_new.T).any(axis=0)]:
        name = series.names[leader]
        others = [other for other in np.compress(leaders == leader, series.names).tolist() if other != name]
        text = (
            f"{name!r} also stands for {listed([repr(other) for other in others])}: "
            "they move together, so the data cannot tell which of them an outside link belongs to."
        )
        links = links.with_notes(Note(text, "near-copies", [name, *others]))
    return links


def _with_responses(leaders: np.ndarray, series: TimeSeries, found: np.ndarray) -> np.ndarray:
    """A response to one input alone is a smoothed copy of that input, and joins its group."""
    is_input = np.isin(series.names, list(series.inputs))
    is_alone = np.bincount(leaders)[leaders] == 1
    joins = is_alone & ~is_input & (found.sum(axis=0) == 1) & found[is_input].any(axis=0)
    return np.where(joins, leaders[found.argmax(axis=0)], leaders)


def _leaders(series: TimeSeries) -> np.ndarray:
    """For each column, that of its group whose changes best foretell the others'."""
    leaders = np.arange(series.n_variables)
    if series.n_variables < 3 or series.n_rows < FEWEST_ROWS or series.blocks:
        return leaders
    values = centred(series.values[:MOST_ROWS].T)
    is_change = np.array([[series.units.get(name, Unit()).differences > 0] for name in series.names])
    changes = unit_variance(np.where(is_change, values[:, 1:], np.diff(values)), 1)
    sums = unit_variance(moving_sum(changes, HALF_WIDTH), 1)
    is_alike = abs(sums @ sums.T) > ALIKE
    if is_alike.sum() <= len(values):
        return leaders
    from scipy.sparse.csgraph import connected_components

    groups = connected_components(is_alike)[1]
    is_mate = (groups == groups[:, None]) & (leaders != leaders[:, None])
    lead = (is_mate * (changes[:, :-1] @ changes[:, 1:].T) ** 2).sum(axis=1)
    return np.where(groups == groups[:, None], lead, -1).argmax(axis=1)
