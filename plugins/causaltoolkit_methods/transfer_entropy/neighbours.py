"""The Kraskov-Stögbauer-Grassberger estimate of I(X; Y | Z), for many X at once (Frenzel & Pompe 2007).

Conditional information is an average over the values of Z, so the rows can be cut into cells of similar Z
and estimated cell by cell. Inside a cell, whole distance matrices beat any search tree, and those of Y and
Z serve every surrogate of X.
"""

from collections.abc import Sequence
from math import ceil

import numpy as np
from scipy.special import digamma

CELL_ROWS = 255  # so that a count of neighbours fits into a byte
# Coordinates are 16-bit integers, for speed. The step is far below any distance to a k-th neighbour.
STEPS_PER_UNIT, LARGEST = 2000, 16_000
MOST_KEPT_CELLS = 100  # whose distances in Y and Z stay in memory, at 260 kB each
DIGAMMA = digamma(np.arange(CELL_ROWS + 1).clip(1))


def to_grid(values: np.ndarray) -> np.ndarray:
    """Standardized values as the integers that `NeighbourEstimator` takes."""
    return np.rint(STEPS_PER_UNIT * values).clip(-LARGEST, LARGEST).astype(np.int16)


class NeighbourEstimator:
    """For one `y`, and one `z` as (coordinates, rows). By default `neighbours` is 1/16 of a cell."""

    def __init__(self, y: np.ndarray, z: np.ndarray, neighbours: int | None = None) -> None:
        self._y, self._z = y, z
        self._cells = _cells(z, np.arange(len(y)))
        smallest = min(map(len, self._cells))
        self.neighbours = min(neighbours or max(4, smallest // 16), smallest - 1)
        self._kept = [self._fixed_part(cell) for cell in self._cells[:MOST_KEPT_CELLS]]

    def __call__(self, sources: Sequence[np.ndarray]) -> np.ndarray:
        """The information in nats for each of the `sources`, which are X as (coordinates, rows)."""
        totals = np.zeros(len(sources))
        for number, cell in enumerate(self._cells):
            in_z, in_yz = self._kept[number] if number < len(self._kept) else self._fixed_part(cell)
            # NumPy has a vectorized sort for 32 bits on most processors, but for 16 bits on few.
            joint = np.empty(in_z.shape, np.int32)
            counts = np.empty((len(sources), 3, len(cell)), np.uint8)
            for x, its_counts in zip(sources, counts, strict=True):
                in_xz = _distances(x.take(cell, axis=1))
                np.maximum(in_xz, in_z, out=in_xz)
                joint[:] = np.maximum(in_xz, in_yz)
                joint.sort()
                radius = joint[:, self.neighbours].astype(np.int16)
                # The points strictly inside each point's radius, itself included.
                for distances, count in zip((in_z, in_xz, in_yz), its_counts, strict=True):
                    np.add.reduce((distances < radius).view(np.uint8), axis=0, out=count)
            totals += DIGAMMA.take(counts).sum(axis=2) @ [1, -1, -1]
        return DIGAMMA[self.neighbours] + totals / len(self._y)

    def _fixed_part(self, cell: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The cell's distances in Z, and in Y and Z together."""
        in_z = _distances(self._z[:, cell])
        return in_z, np.maximum(in_z, _distances(self._y[None, cell]))


def _cells(z: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    """Cut the rows along the widest coordinate, again and again, into the fewest cells of equal size."""
    count = ceil(len(rows) / CELL_ROWS)
    if count == 1:
        return [rows]
    inside = z[:, rows]
    # Earlier coordinates matter more, and win where the spreads are alike.
    widest = np.argmax(inside.std(axis=1) * 0.9 ** np.arange(len(z)))
    ordered = rows[np.argsort(inside[widest], kind="stable")]
    cut = len(rows) * (count // 2) // count
    return _cells(z, ordered[:cut]) + _cells(z, ordered[cut:])


def _distances(points: np.ndarray) -> np.ndarray:
    """In the maximum norm."""
    first, *rest = np.ascontiguousarray(points)
    distances = first[:, None] - first
    np.abs(distances, out=distances)
    for coordinate in rest:
        np.maximum(distances, np.abs(coordinate[:, None] - coordinate), out=distances)
    return distances
