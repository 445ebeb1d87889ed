"""Estimates one variable from the nearest neighbours among another's states."""

import numpy as np
from scipy.spatial import KDTree

from causaltoolkit import TimeSeries

MAX_STATES = 5000


class CrossMap:
    """The states of one `column`: each is the `dimension` consecutive values that end in one of `rows`."""

    def __init__(self, series: TimeSeries, column: int, dimension: int) -> None:
        windows = series.windows(dimension - 1, [column])
        kept = slice(None, None, 1 + len(windows) // MAX_STATES)
        self.rows = windows.rows[kept]
        self._states = series.values[self.rows[:, None] - np.arange(dimension), column]
        self._neighbours: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def skill(self, targets: np.ndarray, library: int | None = None) -> np.ndarray:
        """For each column of `targets` (a row for each state), its correlation with its estimate.

        The neighbours come from an evenly spaced `library` of so many states; by default, from all.
        """
        size = library or len(self._states)
        if size not in self._neighbours:
            self._neighbours[size] = self._find_neighbours(size)
        neighbours, weights = self._neighbours[size]
        known, targets = ~np.isnan(targets), np.nan_to_num(targets)  # a missing neighbour counts as the mean
        estimates = np.einsum("sn,snc->sc", weights, targets[neighbours])
        a, b = (
            known * (v - (known * v).sum(axis=0) / known.sum(axis=0).clip(1)) for v in (targets, estimates)
        )
        return (a * b).sum(axis=0) / np.sqrt((a * a).sum(axis=0) * (b * b).sum(axis=0)).clip(1e-12)

    def _find_neighbours(self, size: int) -> tuple[np.ndarray, np.ndarray]:
        n_states, dimension = self._states.shape
        library = np.linspace(0, n_states - 1, size).astype(int)
        # States that overlap in time are alike for that reason alone, so they are no neighbours.
        distances, nearest = KDTree(self._states[library]).query(self._states, min(size, 3 * dimension + 2))
        nearest = library[nearest]
        overlaps = abs(self.rows[nearest] - self.rows[:, None]) <= dimension
        chosen = np.argsort(overlaps, axis=1, kind="stable")[:, : dimension + 1]
        distances, nearest = (np.take_along_axis(table, chosen, axis=1) for table in (distances, nearest))
        weights = np.exp(-distances / distances[:, :1].clip(1e-9))
        return nearest, weights / weights.sum(axis=1, keepdims=True)


def values_at(series: TimeSeries, rows: np.ndarray, offset: int) -> np.ndarray:
    """All variables `offset` steps after each of `rows`; NaN across a gap in time or the border of a run."""
    moved = (rows + offset).clip(0, series.n_rows - 1)
    is_reached = (moved == rows + offset) & (series.reach[np.maximum(rows, moved)] >= abs(offset))
    return np.where(is_reached[:, None], series.values[moved], np.nan)
