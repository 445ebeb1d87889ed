"""Pairwise deletion: keeps one column's gaps from costing the other pairs their rows, for every method.

A method that conditions on all variables can use only the windows in which all are present. Where that would
cost a pair too many of its own windows, the method runs on several groups of columns with like gaps instead.
An effect's likely drivers stay in its groups all the same, since leaving one out could make a false link.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, reduce
from itertools import groupby
from operator import and_

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.numerics.screening import strongest_drivers
from causaltoolkit.options import Options

# The share of its own windows that each pair keeps: the first of these that needs no more than MAX_GROUPS.
SHARES, MAX_GROUPS = (0.8, 0.5, 0.25), 64
# A likely driver stays while the effect keeps this share of its windows, or this many.
DRIVER_SHARE, DRIVER_WINDOWS = 0.25, 100
MAX_DRIVERS, USUAL_ORDER = 4, 3


@dataclass(frozen=True, eq=False)
class Group:
    """Columns to analyse together, and the `pairs` among them, ``[cause, effect]``, that this answers."""

    columns: np.ndarray
    pairs: np.ndarray


def cost_little(series: TimeSeries, options: Options, min_windows: int) -> bool:
    """Whether the gaps of all columns together leave most windows, and at least `min_windows`."""
    if not np.isnan(series.values).any():
        return True
    order = _orders(options)[-1]
    left = np.count_nonzero(series.depth() >= order)
    return bool(left >= max(min_windows, SHARES[0] * np.count_nonzero(series.reach >= order)))


def shared_windows(series: TimeSeries, order: int) -> np.ndarray:
    """For each two columns, how many windows of `order` lags are complete in both."""
    complete = _complete(series, order).astype(np.float32)
    return complete @ complete.T


def groups_with_like_gaps(series: TimeSeries, pairs: np.ndarray, options: Options) -> list[Group]:
    """Groups that answer each of `pairs` once. Where gaps cost little, that is one group of all columns."""
    # Each column's windows as the bits of one integer.
    orders = _orders(options)
    bits = np.hstack([np.packbits(_complete(series, order), axis=1) for order in orders])
    windows = [int.from_bytes(row.tobytes()) for row in bits]
    fullest = sorted(range(len(windows)), key=lambda column: -windows[column].bit_count())
    if reduce(and_, windows).bit_count() >= SHARES[0] * windows[fullest[1]].bit_count():
        return [Group(np.arange(len(windows)), pairs)]

    drivers = strongest_drivers(series, orders[-1], MAX_DRIVERS) if options.conditional else None
    bases = {
        effect: _with_drivers(windows, effect, drivers[effect] if drivers else [], len(orders))
        for effect in np.flatnonzero(pairs.any(axis=0)).tolist()
    }

    @cache
    def present_in(common: int) -> tuple[int, ...]:
        """Every column that costs no window comes along, to be conditioned on."""
        return tuple(column for column, own in enumerate(windows) if own & common == common)

    for share in SHARES:
        answers: dict[tuple[int, ...], list[tuple[list[int], int]]] = {}
        for effect, base in bases.items():
            causes = np.compress(pairs[fullest, effect], fullest).tolist()
            for served, common in _pack(windows, base, effect, causes, share):
                answers.setdefault(present_in(common), []).append((served, effect))
            if len(answers) > MAX_GROUPS and share != SHARES[-1]:
                break
        else:
            break
    return [_group(np.array(columns), answered) for columns, answered in answers.items()]


def _orders(options: Options) -> list[int]:
    """The orders whose windows are counted. Where the method chooses, a low one and a usual one."""
    return [options.lag] if options.lag else [1, min(options.max_lag or USUAL_ORDER, USUAL_ORDER)]


def _complete(series: TimeSeries, order: int) -> np.ndarray:
    """``[column, row]``: whether a window of `order` lags ends there."""
    return np.array([series.depth([column]) >= order for column in range(series.n_variables)])


def _with_drivers(windows: list[int], effect: int, drivers: Iterable[int], n_orders: int) -> int:
    """The windows of `effect` in which those of its `drivers` that it can afford are present too."""
    base = windows[effect]
    least = min(DRIVER_SHARE * base.bit_count(), DRIVER_WINDOWS * n_orders)
    for driver in drivers:
        if (base & windows[driver]).bit_count() >= least:
            base &= windows[driver]
    return base


def _pack(
    windows: list[int], base: int, effect: int, causes: list[int], share: float
) -> list[tuple[list[int], int]]:
    """Split the `causes` into lists, each with the windows common to it, in which all keep their `share`."""
    packs: list[tuple[list[int], int]] = []
    needed = 0.0
    for theirs, alike in groupby(causes, windows.__getitem__):
        own, alone = base & theirs, windows[effect] & theirs
        if own.bit_count() < min(DRIVER_SHARE * alone.bit_count(), DRIVER_WINDOWS):
            own = alone  # it hardly overlaps with the drivers
        need = share * own.bit_count()
        if packs and (packs[-1][1] & own).bit_count() >= max(needed, need):
            packs[-1][0].extend(alike)
            packs[-1], needed = (packs[-1][0], packs[-1][1] & own), max(needed, need)
        else:
            packs.append((list(alike), own))
            needed = need
    return packs


def _group(columns: np.ndarray, answered: list[tuple[list[int], int]]) -> Group:
    pairs = np.zeros((len(columns), len(columns)), dtype=bool)
    for causes, effect in answered:
        pairs[np.searchsorted(columns, causes), np.searchsorted(columns, effect)] = True
    return Group(columns, pairs)
