"""A simulated recording together with the truth about it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from causaltoolkit.data.series import TimeSeries


@dataclass(frozen=True, eq=False)
class System:
    """A recording and its ``[cause, effect]`` links.

    `within_step` is 1 where a link acts within one time step, 0 where it acts later, and NaN where the
    simulation does not settle that.
    """

    series: TimeSeries
    links: np.ndarray
    within_step: np.ndarray

    @classmethod
    def of(
        cls,
        data: TimeSeries | np.ndarray,
        links: np.ndarray | None = None,
        within_step: np.ndarray | float = 0.0,
    ) -> System:
        """From a series or its values. By default there is no link, and links act after a step or more."""
        series = data if isinstance(data, TimeSeries) else TimeSeries.from_array(data)
        links = np.zeros((series.n_variables,) * 2, dtype=bool) if links is None else links
        return cls(series, links, np.where(links, within_step, np.nan))


def observed_links(links: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """The links among the variables `seen`. A path through hidden variables alone counts as a link."""
    for hidden in np.setdiff1d(np.arange(len(links)), seen):
        links = links | np.outer(links[:, hidden], links[hidden])
    return links[np.ix_(seen, seen)] & ~np.eye(len(seen), dtype=bool)
