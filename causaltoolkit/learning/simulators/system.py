"""A simulated data set with its ground-truth graph."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from causaltoolkit.data.series import TimeSeries


@dataclass(frozen=True, eq=False)
class System:
    """Values as (rows, variables) or (runs, rows, variables), and their ``[cause, effect]`` links.

    `within_step`, for all links or for each, is 1 if it acts within one time step, 0 if it acts later, and
    NaN if the simulation does not settle that. `shares_driver` marks the pairs that a family has given a
    hidden driver in order to teach what that looks like.
    """

    values: np.ndarray
    links: np.ndarray
    within_step: np.ndarray | float = 0.0
    times: pd.Index | None = None
    shares_driver: np.ndarray | bool = False

    @property
    def series(self) -> TimeSeries:
        return replace(TimeSeries.from_array(self.values), times=self.times)

    def select(self, columns: np.ndarray) -> "System":
        """These variables, and the direct links among them. `within_step` is NaN where there is no link."""
        cells = np.ix_(columns, columns)
        within_step = np.where(self.links, self.within_step, np.nan)[cells]
        shares_driver = np.broadcast_to(self.shares_driver, self.links.shape)[cells]
        return System(self.values[..., columns], self.links[cells], within_step, self.times, shares_driver)

    def observe(self, seen: np.ndarray) -> "System":
        """The system as it looks if all other variables are hidden."""
        return replace(self.select(seen), links=observed_links(self.links, seen))


def observed_links(links: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """The links among the variables `seen`. A path through hidden variables alone counts as a link."""
    for hidden in set(range(len(links))).difference(seen):
        links = links | np.outer(links[:, hidden], links[hidden])
    return links[np.ix_(seen, seen)] & ~np.eye(len(seen), dtype=bool)


def no_links(n: int) -> np.ndarray:
    return np.zeros((n, n), dtype=bool)


Dynamics = Callable[[np.random.Generator, np.ndarray, int], System]  # from the links and the length
