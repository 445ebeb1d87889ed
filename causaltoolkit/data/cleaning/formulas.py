"""Finds formulas among columns. A cheap look suggests one, which must then hold up to rounding in most rows.

A formula is a linear relation among values or their logarithms, or a monotone function of a filter of one
column: its value, a lag, a change or a moving average. A view is (2, rows, ...): the values or their
logarithms, and the steps to which these are rounded.
"""

from collections.abc import Iterator
from functools import cache
from itertools import product

import numpy as np

from causaltoolkit.data.cleaning.unusable import PRETEST_ROWS
from causaltoolkit.data.scale import standardize
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.numerics.least_squares import NEGLIGIBLE, cholesky, solve, whitener
from causaltoolkit.numerics.ranks import TIE_DISTANCE
from causaltoolkit.text import counted

SUSPECT = 0.05  # with less of its variance to itself, a column's links cannot be told from those of others
MOST_ROWS = 20_000  # a screening never needs more
FEW_ROWS = 5  # so many may break a formula, and so many beyond its terms may fit one by chance
LONGEST_WINDOW = 30
AGREEMENT = 0.8  # Somers' D between the steps of a column and those of its formula, which rounding lowers
COARSEST_DIGIT = 0.4  # in standard deviations. Values further apart are states or counts, and not rounded
BEND_SHARE = 0.2  # what is left of an exact relation is far smaller than the column's second differences

# Words with a place for the source's name, whether it is logged, and the weight at each lag.
Filter = tuple[str, bool, dict[int, float]]


def logs(raw: np.ndarray) -> np.ndarray:
    """The logarithms of the absolute values, with gaps for zeros."""
    return np.log(abs(np.where(raw == 0, np.nan, raw)))


@cache
def _filters(longest: int) -> tuple[list[Filter], np.ndarray]:
    """The filters, simplest first, and their weights on a window of values that one of logarithms follows."""
    filters: list[Filter] = [("{}", False, {0: 1})]
    for span in range(1, longest + 1):
        steps = counted(span, "step")
        filters.append((f"{{}} {steps} earlier", False, {span: 1}))
        filters.append((f"the change of {{}} over {steps}", False, {0: 1, span: -1}))
        filters.append((f"the relative change of {{}} over {steps}", True, {0: 1, span: -1}))
        for first in (0, 1, -(span // 2)):  # trailing, delayed and centred
            mean = dict.fromkeys(range(first, first + span + 1), 1 / (span + 1))
            filters.append((f"a moving average of {{}} over {span + 1} steps", False, mean))
    matrix = np.zeros((len(filters), 2, 2 * longest + 2), dtype=np.float32)
    for row, (_, is_log, weights) in zip(matrix, filters, strict=True):
        row[int(is_log), np.array(list(weights)) + longest] = list(weights.values())
    return filters, matrix.reshape(len(filters), -1)


def suggested_filters(raw: np.ndarray) -> Iterator[tuple[int, int, Filter]]:
    """Each column that rises and falls with a filter of another in a few rows: it, the other, the filter."""
    width = raw.shape[1]
    # Wide data afford only short windows.
    longest = max(1, min(LONGEST_WINDOW, LONGEST_WINDOW**2 // width, len(raw) // 6))
    filters, matrix = _filters(longest)
    # Each column's first moves will do. Only those of a flag take a longer search.
    head = raw[: 2 * (longest + PRETEST_ROWS)]
    if ((head[1:] > head[:-1]).sum(axis=0) < PRETEST_ROWS / 3).any():
        head = raw[:MOST_ROWS]
    steps = np.diff([standardize(head), logs(head)], axis=1).astype(np.float32)
    steps[np.isnan(steps)] = 0
    moves = np.sign(steps[0, longest:])  # a filter of the steps gives the steps of the filter
    turns = np.where(moves == 0, np.inf, abs(moves).cumsum(axis=0)).min(axis=1, initial=np.inf)
    rows = np.argsort(turns, kind="stable")[: min(np.sum(turns <= PRETEST_ROWS), FEW_ROWS * PRETEST_ROWS)]
    windows = steps.take(rows - np.arange(-2 * longest, 2)[:, None], axis=1, mode="clip").swapaxes(2, 3)
    filtered = (matrix @ windows.reshape(matrix.shape[1], -1)).reshape(len(filters) * width, len(rows))
    signs = (filtered > 0).view(np.int8) - (filtered < 0).view(np.int8)  # several times faster than np.sign
    agreement = abs(moves[rows].T @ signs.T.astype(np.float32))
    agreement.reshape(width, -1, width)[range(width), :, range(width)] = 0
    needed = AGREEMENT * abs(moves[rows]).sum(axis=0).clip(2 * FEW_ROWS)
    for column in np.flatnonzero(agreement.max(axis=1) > needed).tolist():
        # On a smooth stretch many filters agree, and then the sizes of the steps decide.
        near = np.flatnonzero(agreement[column] > needed[column])
        fits = abs(filtered[near] @ steps[0, longest + rows, column]) / np.linalg.norm(filtered[near], axis=1)
        for best in near[np.lexsort([-fits.round(4), -agreement[column, near]])[:FEW_ROWS]].tolist():
            yield column, best % width, filters[best // width]


def is_monotone(series: TimeSeries, column: int, view: np.ndarray, weights: dict[int, float]) -> bool:
    """Whether `column` only rises, or only falls, with a filter of the `view` of one other column."""
    lags, sizes = np.array(list(weights)), np.array(list(weights.values()))
    rows = np.flatnonzero(series.reach[:MOST_ROWS] >= lags.max() - min(*lags, 0)) + min(*lags, 0)
    values, errors = view[:, rows - lags[:, None]]
    table = np.array([series.values[rows, column], sizes @ values, abs(sizes) @ errors])
    table = table[:, ~np.isnan(table).any(axis=0)]
    turns = min(np.sum(np.diff(table[0]) > 0), np.sum(np.diff(table[0]) < 0))  # any two trends are monotone
    breaks = []
    for signs in product([1, -1], [1, -1], [1]):  # rising or falling, and read from either end
        result, filtered, slack = (table.T * signs)[np.argsort(signs[1] * table[1])].T
        # No row may lie under one whose filter is surely no greater.
        below = np.searchsorted(filtered, filtered - 0.99 * slack + TIE_DISTANCE)
        breaks.append(np.sum(np.maximum.accumulate(np.r_[-np.inf, result])[below] > result + TIE_DISTANCE))
    return bool(turns >= FEW_ROWS and min(breaks) <= min(FEW_ROWS, SUSPECT * turns))


def last_digits(values: np.ndarray) -> np.ndarray:
    """The step to which each standardized column is rounded: a tiny number if it is not, and 0 for states."""
    steps = abs(np.vstack([np.diff(np.sort(values, axis=0), axis=0), np.diff(values, 2, axis=0)]))
    digits = np.where(steps > 1e-12, steps, np.inf).min(axis=0, initial=np.inf)
    return np.where(digits < COARSEST_DIGIT, digits, 0)


def are_independent(values: np.ndarray) -> bool:
    """A quick look that clears ordinary data: no column is nearly a sum of others."""
    sample = values[:: 1 + len(values) // MOST_ROWS]
    is_complete = ~np.isnan(sample @ np.ones(sample.shape[1]))
    if 2 * is_complete.sum() <= len(sample):
        return False
    covariances = _covariances(sample if is_complete.all() else sample[is_complete])
    return bool((cholesky(covariances).diagonal() ** 2 > SUSPECT * covariances.diagonal()).all())


def _covariances(rows: np.ndarray) -> np.ndarray:
    centred = rows - np.ones(len(rows)) @ rows / len(rows)
    return centred.T @ centred / len(rows)


def squared_correlations(values: np.ndarray) -> np.ndarray:
    """Of each two columns, over the rows that both have."""
    present, filled = (~np.isnan(values)).astype(float), np.nan_to_num(values)
    counts, sums = (present.T @ present).clip(1), filled.T @ present
    squares = (filled * filled).T @ present - sums * sums / counts
    products = filled.T @ filled - sums * sums.T / counts
    return np.where(counts > FEW_ROWS, products**2 / (squares * squares.T).clip(1e-12), 0)


def linear_relations(view: np.ndarray, fewest: int) -> Iterator[tuple[list[int], str]]:
    """The columns of each relation among at least `fewest`, and words to add if a few rows break it.

    The column whose steps weigh most comes first. It is the total rather than a part, in any column order.
    """
    for members in _suspected_relations(*view[:, :: 1 + view.shape[1] // MOST_ROWS]):
        usual = view[..., members][:, _usual_rows(view[0][:, members])]
        size = len(members)
        while size > 1 and holds(usual[..., :size]):  # rounding lends small weights to bystanders
            size -= 1
        if fewest <= size + 1 <= len(members):
            yield members[: size + 1], "" if holds(view[..., members[: size + 1]]) else " in nearly all rows"


def _usual_rows(table: np.ndarray) -> np.ndarray:
    """The complete rows, less the few of most leverage. Those that break a relation are among these."""
    rows = np.flatnonzero(~np.isnan(table).any(axis=1))
    centred = table[rows] - table[rows].mean(axis=0)
    leverage = np.square(centred @ whitener(centred.T @ centred).T).sum(axis=1)
    moves = np.count_nonzero(np.diff(centred, axis=0), axis=0).min()
    return np.sort(rows[np.argsort(-leverage)[min(FEW_ROWS, int(SUSPECT * moves)) :]])


def _suspected_relations(values: np.ndarray, errors: np.ndarray) -> Iterator[list[int]]:
    varying = np.flatnonzero(np.fmax.reduce(values) > np.fmin.reduce(values))
    fullest_first = varying[np.argsort(np.isnan(values[:, varying]).sum(axis=0), kind="stable")]
    complete = np.logical_and.accumulate(~np.isnan(values[:, fullest_first]), axis=1)
    columns = np.sort(fullest_first[complete.sum(axis=0) > np.arange(1, len(varying) + 1) + FEW_ROWS])
    if len(columns) < 3 or len(values) <= len(varying) + FEW_ROWS:
        return  # with more variables than rows, every column is a sum of the others
    cells, scales = np.ix_(_usual_rows(values[:, columns]), columns), np.nanstd(values[:, columns], axis=0)
    covariances, steps = (
        _covariances(values[cells] / scales),
        np.diff(values[cells] / scales, axis=0).std(axis=0),
    )

    # In units of each column's rounding error, a relation that holds up to rounding has a variance near 1.
    precision = np.sqrt(np.mean((errors[cells] / scales) ** 2, axis=0) / 12 + 10 * NEGLIGIBLE)
    variances, directions = np.linalg.eigh(covariances / np.outer(precision, precision))
    relations = directions[:, variances < 3].T / precision
    for number, relation in enumerate(relations):
        largest = abs(relation).argmax()
        pivot = relation / relation[largest]
        relations -= np.outer(relations[:, largest], pivot)  # that column stays in this relation only
        relations[number] = pivot
    for relation in relations:
        order = abs(relation * steps).round(9).argsort(kind="stable")[::-1]
        is_member = abs(relation[order]) > np.sqrt(abs(relation @ covariances @ relation)) + 1e-7
        if is_member.any():
            yield columns[order[is_member]].tolist()


def holds(view: np.ndarray) -> bool:
    """Whether the first column is a weighted sum of the others, exactly or up to their rounding."""
    table, errors = view[:, ~np.isnan(view[0]).any(axis=1)]
    if len(table) < table.shape[1] + FEW_ROWS:
        return False
    precision = 1 / (np.square(errors).sum(axis=1) + NEGLIGIBLE)  # logarithms of small values are coarse
    table = table - precision @ table / precision.sum()
    gram = table.T * precision @ table
    weights = np.r_[1, -solve(gram[1:, 1:], gram[0, 1:])]
    resid, errors = table @ weights, abs(weights) * errors
    unexplained = resid.var() / (table[:, 0].var() + 1e-300)
    if (abs(resid) < 0.75 * errors.sum(axis=1)).all() and precision @ (
        resid**2 - np.sum(errors**2, 1) / 8
    ) < 0:
        return bool(unexplained < SUSPECT)
    # A shared trend or outlier can dwarf all else. What it leaves is as large as the column's own bends.
    bends = abs(np.diff(table[:, 0], 2))
    typical = np.median(bends[bends > 0]) if bends.any() else np.inf
    return bool(unexplained < 10 * NEGLIGIBLE and mad(resid) <= BEND_SHARE * typical + 1e-11)


def mad(values: np.ndarray) -> float:
    """The median absolute deviation."""
    return float(np.median(abs(values - np.median(values))))
