"""The blocks of a series as positions of columns, for the methods that treat a block as a whole."""

from itertools import permutations

import numpy as np

from causaltoolkit import TimeSeries


def block_leaders(series: TimeSeries) -> np.ndarray:
    """For each column, the first column of its block; itself if it is in none."""
    leaders = np.arange(series.n_variables)
    for members in series.blocks.values():
        if columns := [place for place, name in enumerate(series.names) if name in members]:
            leaders[columns] = columns[0]
    return leaders


def block_pairs(series: TimeSeries, pairs: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """The (causes, effects) of each of the wanted `pairs` of variables that holds more than two columns."""
    if not series.blocks:
        return []
    leaders = block_leaders(series)
    variables = [np.flatnonzero(leaders == leader) for leader in np.unique(leaders)]
    return [
        (causes, effects)
        for causes, effects in permutations(variables, 2)
        if len(causes) + len(effects) > 2 and pairs[np.ix_(causes, effects)].any()
    ]
