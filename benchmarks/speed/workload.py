"""The data that everything is timed on."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter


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
    values[2:, 1::2] += 0.4 * lfilter([1], [1, -0.5], values[:-2, : 2 * n_links : 2], axis=0)
    return lfilter([1], [1, -0.5], values, axis=0)


def untidy(size: Size) -> pd.DataFrame:
    """The series as users bring it: hourly, in two runs, with a daily cycle, a trend and gaps."""
    rng, hours = np.random.default_rng(size), np.arange(size.rows)
    cycles = np.sin(2 * np.pi * hours[:, None] / 24 + rng.uniform(0, 7, size.variables))
    values = series(size) + 2 * cycles + rng.normal(size=size.variables) * hours[:, None] / size.rows
    for column in range(0, size.variables, 5):
        values[rng.integers(size.rows) :, column][:10] = np.nan
    frame = pd.DataFrame(values).add_prefix("x")
    frame.insert(0, "time", pd.Timestamp("2020-01-01") + pd.to_timedelta(hours % (size.rows // 2), "h"))
    frame.insert(0, "run", hours // (size.rows // 2))
    return frame


def files(size: Size, folder: Path, is_untidy: bool = False) -> tuple[Path, Path]:
    """The series as a CSV file, and its truth file."""
    kinds = ("untidy" if is_untidy else "series", "truth")
    data, truth = (folder / f"{kind}_{size.variables}_{size.rows}.csv" for kind in kinds)
    if not data.exists():
        names = [f"x{column}" for column in range(size.variables)]
        (untidy(size) if is_untidy else pd.DataFrame(series(size), columns=names)).to_csv(data, index=False)
        links = zip(names[::2], names[1::2], strict=False)
        pd.DataFrame(links, columns=["cause", "effect"]).to_csv(truth, index=False)
    return data, truth
