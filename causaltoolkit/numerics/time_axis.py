"""An evenly spaced time axis for a series with gaps and several runs. On it, a shift is a lag."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

if TYPE_CHECKING:
    from causaltoolkit.data.series import TimeSeries

MOST_PADDING = 8  # the length of the axis over the number of rows


class TimeAxis:
    """Missing time steps keep their places, and runs lie so far apart that no lag reaches into another.

    Parameters
    ----------
    longest
        The longest lag that will be taken.
    least
        If given, `longest` is halved towards this while the axis is `most_padding` times as long as the data.
    margin
        The number of empty places before the first row.

    Attributes
    ----------
    positions
        Each row's place.

    Examples
    --------
    >>> from causaltoolkit import TimeSeries
    >>> two_runs = TimeSeries.from_array(np.zeros((2, 2, 1)))
    >>> TimeAxis(two_runs, longest=3, margin=1).place(np.array([5, 6, 7, 8])).tolist()
    [0, 5, 6, 0, 0, 0, 7, 8]
    """

    def __init__(
        self,
        series: TimeSeries,
        longest: int,
        least: int | None = None,
        *,
        margin: int = 0,
        most_padding: int = MOST_PADDING,
    ) -> None:
        self.positions = np.arange(margin, margin + series.n_rows)
        if not series.is_unbroken:
            jumps = np.where(np.diff(series.runs) == 0, np.diff(series.steps), longest + 1)
            while (
                least and longest > least and jumps.clip(1, longest + 1).sum() >= most_padding * series.n_rows
            ):
                longest = max(longest // 2, least)
            self.positions[1:] = margin + np.cumsum(jumps.clip(1, longest + 1))
        self.longest, self.margin = longest, margin

    def place(self, values: np.ndarray) -> np.ndarray:
        """A value for each row, on the axis, with 0 in the empty places."""
        return on_axis(values, self.positions)

    def shifted(self, placed: np.ndarray) -> np.ndarray:
        """A view of `placed` values as ``[..., lag, time]``, for lags up to the margin and times after it."""
        return sliding_window_view(placed, placed.shape[-1] - self.margin, axis=-1)[..., ::-1, :]


def on_axis(values: np.ndarray, positions: np.ndarray, length: int | None = None) -> np.ndarray:
    """The `values` at these rising `positions`, with 0 elsewhere. By default the axis ends with the last.

    Examples
    --------
    >>> on_axis(np.array([5, 6, 7]), np.array([0, 1, 3])).tolist()
    [5, 6, 0, 7]
    """
    first, last = positions[0], positions[-1]
    length = length or last + 1
    if length == len(positions):
        return values
    placed = np.zeros((*values.shape[:-1], length), values.dtype)
    is_unbroken = last - first + 1 == len(positions)
    placed[..., slice(first, last + 1) if is_unbroken else positions] = values
    return placed
