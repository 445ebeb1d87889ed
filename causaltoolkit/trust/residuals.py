"""What is left of each variable once the past has predicted all that it can."""

import numpy as np

from causaltoolkit.data.series import TimeSeries

ORDER = 5
ROWS_PER_TERM = 6
MAX_PARENTS = 12
SCREENING_ROUNDS = 2
# Enough to see a correlation of 0.01 between two variables, or of 0.1 among a thousand.
MAX_ROWS, MAX_CELLS = 100_000, 4_000_000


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
    present = series.values.T
    budget = (series.depth([0]) >= order).sum() // ROWS_PER_TERM
    left, terms = np.empty(present.shape), np.zeros(series.n_variables, dtype=int)
    parents = [[effect] for effect in range(series.n_variables)]

    def fit(effect: int, *more: np.ndarray) -> None:
        design = np.vstack([*past[parents[effect]], *more])[: max(budget, order)]
        left[effect], terms[effect] = _regress(present[effect], design), len(design) + 1

    for effect in range(series.n_variables):
        fit(effect)
    surprises = _unit_rows(left)
    room = min(MAX_PARENTS, budget // order - 1)
    all_fit = series.n_variables - 1 <= room and not np.isnan(present).any()
    bar = 0.0 if all_fit else np.sqrt(2 * np.log(series.n_variables * order) + 2)
    for _ in range(1 if all_fit else SCREENING_ROUNDS):
        pull = _lagged_pull(surprises, _unit_rows(left), series.reach, order)
        for effect, chosen in enumerate(parents):
            pull[chosen, effect] = -1
            best = np.argsort(-pull[:, effect])[: max(room + 1 - len(chosen), 0)]
            if new := [cause for cause in best if pull[cause, effect] >= bar]:
                chosen += new
                fit(effect)
    for effect in np.flatnonzero(delays.any(axis=0)):
        causes = np.flatnonzero(delays[:, effect])[:MAX_PARENTS]
        fit(effect, *(_bent(series, cause, delays[cause, effect]) for cause in causes))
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


def _regress(target: np.ndarray, design: np.ndarray) -> np.ndarray:
    """Least-squares residuals of `target` on the rows of `design`; NaN where either has a gap."""
    left = np.full(len(target), np.nan)
    usable = ~np.isnan(target + design.sum(axis=0))
    if usable.sum() > len(design) + 3:
        x, y = design[:, usable], target[usable]
        x, y = x - x.mean(axis=1, keepdims=True), y - y.mean()
        # The tiny ridge is for terms that repeat each other, such as the lags of a pure sine wave.
        fitted = np.linalg.solve(x @ x.T + 1e-10 * len(y) * np.eye(len(x)), x @ y) @ x
        if np.var(y - fitted) > 1e-12:  # or else the past explains everything, and rounding error is left
            left[usable] = y - fitted
    return left


def _unit_rows(rows: np.ndarray) -> np.ndarray:
    """Each row at unit length, with zeros for gaps."""
    filled = np.nan_to_num(rows)
    return filled / np.linalg.norm(filled, axis=1, keepdims=True).clip(1e-300)


def _lagged_pull(causes: np.ndarray, effects: np.ndarray, reach: np.ndarray, order: int) -> np.ndarray:
    """``[cause, effect]``: the largest z-score of a lagged correlation between rows of unit length."""
    pull = np.zeros((len(causes), len(effects)))
    for lag in range(1, order + 1):
        pull = np.maximum(pull, abs((causes[:, :-lag] * (reach[lag:] >= lag)) @ effects[:, lag:].T))
    return pull * np.sqrt(np.count_nonzero(effects, axis=1))


def _bent(series: TimeSeries, cause: int, delay: int) -> np.ndarray:
    """A cause at its delay, as a line that may bend at three points."""
    earlier = series.select([cause]).shifted(delay).T
    return np.vstack([earlier, np.maximum(earlier - np.array([[0.0], [-1.0], [1.0]]), 0)])
