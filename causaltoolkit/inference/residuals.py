"""What is left of each variable once the past has predicted all that it can."""

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.numerics.screening import strongest_drivers

ORDER = 5
ROWS_PER_TERM = 6
MAX_PARENTS = 12
# Enough to see a correlation of 0.01 between two variables, or of 0.1 among a thousand.
MAX_ROWS, MAX_CELLS = 100_000, 2_000_000
MANY_VARIABLES = 200


def residuals(series: TimeSeries, order: int, delays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Regress each variable on its own past and on that of its likely parents.

    Parameters
    ----------
    order
        The number of lags, lowered where short runs or gaps would leave too few rows.
    delays
        ``[cause, effect]``: the delay of each link that the method found, 0 where it found none. These
        causes enter with a bend, so that a nonlinear link is taken out as well.

    Returns
    -------
    The residuals, NaN where there is none, and the number of terms in each variable's regression.
    """
    series = _thinned(series)
    order = _affordable_order(series, order)
    past = np.stack([series.shifted(lag).T for lag in range(1, order + 1)], axis=1)  # variable, lag, row
    left, terms = np.empty(series.values.T.shape), np.empty(series.n_variables, dtype=int)
    # The search costs its order squared, so among many variables later lags are left to the method's links.
    searched = order if series.n_variables <= MANY_VARIABLES else 1
    for effect, drivers in enumerate(strongest_drivers(series, searched, MAX_PARENTS)):
        causes = np.flatnonzero(delays[:, effect])[:MAX_PARENTS]
        linked = [_link_terms(series.select([cause]), delays[cause, effect], order) for cause in causes]
        left[effect], terms[effect] = _regress(
            series.values[:, effect], past[effect], [*past[drivers], *linked]
        )
    return left.T, terms


def _thinned(series: TimeSeries) -> TimeSeries:
    """At most `MAX_ROWS` and `MAX_CELLS`, in evenly spread blocks."""
    rows = min(MAX_ROWS, MAX_CELLS // series.n_variables)
    if series.n_rows <= rows:
        return series
    length = rows // 10
    starts = np.linspace(0, series.n_rows - length, 10).astype(int)
    return series.take((starts[:, None] + np.arange(length)).ravel())


def _affordable_order(series: TimeSeries, order: int) -> int:
    """The highest order that keeps most of a typical variable's rows, and leaves room for a parent."""
    typical = int(np.argsort(np.isnan(series.values).sum(axis=0))[series.n_variables // 2])
    depth = series.depth([typical])
    while order > 1:
        rows = (depth >= order).sum()
        if rows >= 0.7 * (depth >= 1).sum() and rows >= 3 * order * ROWS_PER_TERM:
            break
        order -= 1
    return order


def _regress(target: np.ndarray, own: np.ndarray, others: list[np.ndarray]) -> tuple[np.ndarray, int]:
    """Residuals of `target` on its `own` lags and on as many blocks of `others` as the rows can carry."""
    blocks, usable = [own], ~np.isnan(target + own.sum(axis=0))
    for block in others:
        remaining = usable & ~np.isnan(block.sum(axis=0))
        if remaining.sum() >= ROWS_PER_TERM / 2 * (sum(map(len, blocks)) + len(block)):
            blocks, usable = [*blocks, block], remaining
    left, x, y = np.full(len(target), np.nan), np.vstack(blocks)[:, usable], target[usable]
    if len(y) > len(x) + 3:
        x, y = x - x.mean(axis=1, keepdims=True), y - y.mean()
        # The tiny ridge is for terms that repeat each other, such as the lags of a pure sine wave.
        fitted = np.linalg.solve(x @ x.T + 1e-10 * len(y) * np.eye(len(x)), x @ y) @ x
        if np.var(y - fitted) > 1e-12:  # or else the past explains everything, and rounding error is left
            left[usable] = y - fitted
    return left, len(x) + 1


def _link_terms(cause: TimeSeries, delay: int, order: int) -> np.ndarray:
    """A cause at its delay, as a line that may bend at three points, and the lags next to a long delay."""
    earlier = cause.shifted(delay).T
    near = [
        cause.shifted(lag).T for lag in (delay - 1, delay + 1, delay + 2) if lag > order and delay >= order
    ]
    return np.vstack([earlier, np.maximum(earlier - np.array([[-1.0], [0.0], [1.0]]), 0), *near])
