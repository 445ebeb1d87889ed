"""The data that everything is timed on."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd


class Size(NamedTuple):
    variables: int
    rows: int

    def __str__(self) -> str:
        return f"{self.variables:,} × {self.rows:,}"


@lru_cache
def series(size: Size) -> np.ndarray:
    """A stationary VAR(2) in which every second variable drives the next, two steps later."""
    values = np.random.default_rng(size).standard_normal((size.rows, size.variables))
    n_links = size.variables // 2
    for row in range(2, size.rows):
        values[row] += 0.5 * values[row - 1]
        values[row, 1::2] += 0.4 * values[row - 2, : 2 * n_links : 2]
    return values


def files(size: Size, folder: Path) -> tuple[Path, Path]:
    """The series as a CSV file, and its truth file."""
    data, truth = (folder / f"{kind}_{size.variables}_{size.rows}.csv" for kind in ("series", "truth"))
    if not data.exists():
        names = [f"x{column}" for column in range(size.variables)]
        pd.DataFrame(series(size), columns=names).to_csv(data, index=False)
        links = zip(names[::2], names[1::2], strict=False)
        pd.DataFrame(links, columns=["cause", "effect"]).to_csv(truth, index=False)
    return data, truth
