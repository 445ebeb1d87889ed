"""The maximum mean discrepancy (MMD) between a variable's conditional laws with and without a cause."""

from collections.abc import Callable, Hashable, Sequence
from itertools import permutations
from typing import Any, NamedTuple, TypeVar

import numpy as np

from causaltoolkit import DataError, Options, TimeSeries
from causaltoolkit.numerics.lags import affordable_order, lag_windows, window_counts
from causaltoolkit.numerics.least_squares import aic, whitener
from causaltoolkit.text import Note, listed
from causaltoolkit_methods._embedding import embedding
from causaltoolkit_methods._embedding.embedding import embed, mean_squared_error, target_features, tune
from causaltoolkit_methods._nonlinear.long_delays import Copy, propose_copies

WINDOW = 12  # the paper's W: the filter reads this many observations
ORDERS = (1, 2, 3, 6, 12, 24, 48)
DEFAULT_MAX_LAG = 12
LONGEST_LAG = 200
MIN_WINDOWS = 10
TOO_COARSE = 1.3  # the joint error over the restricted one, past which the joint kernel has failed
NOISE_FLOOR = 1e-4  # a variance added before whitening, which would otherwise magnify rounding
CACHE_ROWS = 2_000_000  # summed over the fits that are kept

Kept = TypeVar("Kept")


def candidate_orders(depth: np.ndarray, options: Options) -> list[int]:
    """The orders to choose from: those that the user allows and windows of this `depth` can afford."""
    if options.lag is not None:
        return [options.lag]
    longest = options.max_lag or DEFAULT_MAX_LAG
    counts = window_counts(depth, longest)
    wanted = affordable_order(counts, share=0.5, rows_per_lag=4)
    # Long orders that nobody asked for must be cheap in rows.
    cheap = affordable_order(counts, share=0.8, rows_per_lag=15)
    highest = wanted if options.max_lag else max(min(wanted, embedding.LONGEST_FLEXIBLE_ORDER), cheap)
    orders = [order for order in ORDERS if order < longest] + [longest]
    return [order for order in orders if order <= highest]


def whiten(lags: np.ndarray) -> np.ndarray:
    """Each column less what the columns before it explain, at about unit variance.

    The lags of a slow series are nearly equal, and a kernel on them could not see its changes.
    """
    centred = lags - lags.mean(axis=0)
    return centred @ whitener(centred.T @ centred / len(lags) + NOISE_FLOOR * np.eye(lags.shape[1])).T


def innovation(present: np.ndarray, white_lags: np.ndarray) -> np.ndarray:
    """The present less its linear prediction from as many of the whitened lags as BIC wants.

    Both laws under comparison know these lags, so they differ after this shift exactly if they did
    before. It spares the kernel regression the plain memory, which would drown the rest.
    """
    n_rows = len(present)
    centred = present - present.mean()
    basis = white_lags @ whitener(white_lags.T @ white_lags).T  # no floor: without noise, nothing is left
    weights = centred @ basis
    mse = np.maximum((centred @ centred - np.cumsum(np.append(0, weights**2))) / n_rows, 1e-14)
    order = aic(np.log(mse), n_rows, np.arange(len(mse)), penalty=np.log(n_rows)).argmin()
    return centred - basis[:, :order] @ weights[:order]


def mmd_terms(restricted: np.ndarray, full: np.ndarray) -> np.ndarray:
    """Two estimates of MMD² at each step, as (rows, 2), in units of the restricted model's mean error.

    The arguments are the errors of the two embeddings. The plug-in ``‖μ_full - μ_own‖²`` is biased upwards.
    The held-out ``‖φ(y) - μ_own‖² - ‖φ(y) - μ_full‖²`` is biased downwards.
    """
    gap = restricted - full
    plug_in = (gap * gap).sum(axis=0)
    held_out = (gap * (restricted + full)).sum(axis=0)
    return np.column_stack([plug_in, held_out]) / max(mean_squared_error(restricted), 1e-12)


class TooFewRows(DataError):
    """Some variables are observed together too rarely to be compared."""


def untested_notes(series: TimeSeries, pairs: np.ndarray, tested: np.ndarray, answers: list) -> list[Note]:
    """The note on the `pairs` not `tested`. If none was, the first refusal among `answers` is raised."""
    untested = pairs & ~tested
    if not untested.any():
        return []
    if np.array_equal(untested, pairs):
        raise next(answer for answer in answers if isinstance(answer, TooFewRows))
    cells = np.argwhere(np.triu(untested | untested.T))
    named = listed([f"{series.names[x]!r} with {series.names[y]!r}" for x, y in cells])
    text = f"These pairs share too few complete rows and were not tested: {named}."
    return [Note(text, "untested", [series.names[column] for column in np.unique(cells)])]


class Frame(NamedTuple):
    """The rows that some variables share, and for each how many rows before it the filter may read."""

    gappy: tuple[int, ...]  # the variables with gaps, which alone decide the rows
    orders: list[int]
    rows: np.ndarray
    history: np.ndarray


class Variable(NamedTuple):
    """On a frame's rows: the whitened (rows, lags), the `innovation`, and its φ as (features, rows)."""

    lags: np.ndarray
    innovation: np.ndarray
    target: np.ndarray


class Conditionals:
    """The embeddings of one series. A subset of variables is fitted once and kept, as memory allows."""

    def __init__(self, series: TimeSeries, options: Options) -> None:
        if max(options.lag or 0, options.max_lag or 0) > LONGEST_LAG:
            raise DataError(f"The kernel embeddings take up to {LONGEST_LAG} lags. For more, use gc_var.")
        self.series, self.options = series, options
        self._has_gaps = np.isnan(series.values).any(axis=0)
        self._kept: dict[Hashable, Any] = {}

    def long_delays(self, pairs: np.ndarray) -> tuple[list[Copy], int, int]:
        """The clear delays beyond the longest order, that order, and how far the scan for them went."""
        order = candidate_orders(self.series.reach, self.options)[-1]
        copies, longest = propose_copies(self.series, order, self.options, pairs)
        return copies, order, longest

    def sequences(self, columns: Sequence[int]) -> dict[tuple[int, int], np.ndarray]:
        """For each ``(cause, effect)`` among the columns, its `mmd_terms` given the rest of them."""
        frame = self.frame(columns)
        full = self.given(columns, frame)
        terms = {}
        for cause, effect in permutations(columns, 2):
            restricted, joint = self.given(list({*columns} - {cause}), frame)[effect], full[effect]
            if mean_squared_error(joint) > TOO_COARSE * mean_squared_error(restricted):
                # Nearly deterministic dynamics, which the joint kernel resolves far worse than the restricted
                # one. So the restricted embedding stays, and its errors are fitted to the cause's past.
                [joint] = self._embed([restricted - restricted.mean(axis=1, keepdims=True)], [cause], frame)
            terms[cause, effect] = mmd_terms(restricted, joint)
        return terms

    def frame(self, columns: Sequence[int]) -> Frame:
        """The rows on which these columns can be compared. Gaps in other columns cost none."""
        gappy = tuple(sorted(column for column in columns if self._has_gaps[column]))

        def build() -> Frame:
            depth = self.series.depth(list(gappy))
            orders = candidate_orders(depth, self.options)
            rows = np.flatnonzero(depth >= orders[-1])
            if len(rows) < max(MIN_WINDOWS, 2 * orders[-1]):
                names = " and ".join(repr(self.series.names[column]) for column in columns)
                raise TooFewRows(
                    f"{names} share only {len(rows)} complete windows of {orders[-1] + 1} steps, which is "
                    "too few. Use more rows or a smaller lag, or leave out the columns with the most gaps."
                )
            return Frame(gappy, orders, rows, np.minimum(depth[rows] - orders[-1], WINDOW - 1))

        return self.keep(gappy, build)

    def variable(self, column: int, frame: Frame) -> Variable:
        def build() -> Variable:
            values = self.series.values[:, column]
            lags = whiten(lag_windows(values, range(1, frame.orders[-1] + 1), frame.rows).T)
            innovations = innovation(values[frame.rows], lags)
            return Variable(lags, innovations, target_features(innovations))

        return self.keep(("variable", column, frame.gappy), build)

    def past(self, columns: Sequence[int], frame: Frame) -> np.ndarray:
        """The whitened lags of these columns, as (rows, lags, variables)."""
        lags = [self.variable(column, frame).lags for column in columns]
        # Ordered by their values, so that not even the rounding depends on the order of the columns.
        return np.stack(sorted(lags, key=lambda variable: variable[:32].tobytes()), axis=-1)

    def recent(self, columns: Sequence[int], frame: Frame) -> np.ndarray:
        """The last two lags of these columns, bounded by tanh, as (rows, terms) in single precision."""
        lags = [self.variable(column, frame).lags[:, :2] for column in columns]
        return np.tanh(np.hstack(lags, dtype=np.float32))

    def smoothers(self, column: int, frame: Frame) -> tuple[np.ndarray, list[tuple[int, slice]]]:
        """The `embedding.smoothers` on one variable's past."""
        key = "smoothers", column, frame.gappy
        return self.keep(key, lambda: embedding.smoothers(self.past([column], frame), frame.orders))

    def given(self, columns: Sequence[int], frame: Frame) -> dict[int, np.ndarray]:
        """For each of these variables, the errors of its embedding given the past of them all."""

        def build() -> dict[int, np.ndarray]:
            targets = [self.variable(column, frame).target for column in columns]
            return dict(zip(columns, self._embed(targets, columns, frame), strict=True))

        # A subset of three is needed by no larger one.
        return self.keep((frozenset(columns), frame.gappy), build) if len(columns) < 3 else build()

    def _embed(self, targets: list[np.ndarray], columns: Sequence[int], frame: Frame) -> list[np.ndarray]:
        settings = tune(self.past(columns, frame), frame.orders, np.stack(targets))
        return [embed(*best, target, frame.history) for best, target in zip(settings, targets, strict=True)]

    def keep(self, key: Hashable, build: Callable[[], Kept]) -> Kept:
        """What `build` returns, from memory if this `key` was asked for lately."""
        if (found := self._kept.get(key)) is None:
            if len(self._kept) > max(16, CACHE_ROWS // self.series.n_rows):
                self._kept.clear()
            found = self._kept[key] = build()
        return found
