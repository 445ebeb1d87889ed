"""Phrases that the notes and messages about data share."""

import shlex
from collections.abc import Iterable

import numpy as np
import pandas as pd

from causaltoolkit import text


def option(name: str, value: str) -> str:
    """An option as it is typed in Python and on the command line."""
    return f'{name}="{value}" (--{name.replace("_", "-")} {shlex.quote(value)})'


def quoted(names: Iterable[object], most: int = 6) -> str:
    return text.listed([repr(str(name)) for name in names], most)


def counted(count: int | np.integer, noun: str) -> str:
    return text.counted(int(count), noun)


def moment(stamp: float | pd.Timestamp) -> str:
    return str(stamp).removesuffix(" 00:00:00") if isinstance(stamp, pd.Timestamp) else f"{stamp:.12g}"


EACH_ROW_A_STEP = f"count each row as one step with {option('time', 'none')}"
