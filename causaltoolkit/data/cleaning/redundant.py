"""Screening for collinearity: copies in other units, weighted sums, and second sensors.

Beside its parts, such a column makes each of them look needless, and so hides their links.
Correlations suggest relations; each is then tried on every row that its columns share.
"""

from collections.abc import Callable, Collection, Iterator

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.numerics.least_squares import solve
from causaltoolkit.text import listed

# Shares of a column's variance that the others leave unexplained.
SUSPECT = 0.05  # below this, a link of ordinary strength no longer shows which of two columns it comes from
FINE = 3e-5  # rounding or noise below this does not tell two copies apart
EXACT = 1e-9
SPARE_ROWS = 5  # with fewer rows than this beyond its terms, a relation could hold by chance
MAX_PRODUCTS = 2e10  # past this many multiplications, the correlations use a sample of the rows
MOST_ROWS = 20_000  # and a relation's screening never needs more rows than this
COARSEST_DIGIT = 0.4  # in standard deviations. Values further apart are states or counts, and not rounded
BEND_SHARE = 0.2  # what is left of an exact relation is far smaller than the column's second differences
CHANCE = 3.5  # a correlation within this many standard errors of 0 is none
FEWEST_TWIN_ROWS = 30
SENSOR_AUTOCORRELATION = 0.5  # the most autocorrelation that still passes for a sensor's noise


def redundant_columns(series: TimeSeries, favoured: Collection[str] = ()) -> dict[int, str]:
    """For each such column of a standardized `series`, what it repeats, in words that can follow its name.

    Of two copies, a `favoured` one stays, else the one with fewer gaps, else the finer, else the first.
    """
    values, names, sample = series.values, series.names, _sample(series.values)
    digits = _last_digits(values[:MOST_ROWS])
    found = {
        copy: f"is a copy of {names[source]!r}, up to its units"
        for copy, source in _copies(series, favoured, digits, lambda a, b: _holds(values, a, [b], digits))
    }
    gaps = np.isnan(sample).sum(axis=0)
    rest = sorted((column for column in range(len(names)) if column not in found), key=gaps.__getitem__)
    for total, parts in _suspected_sums(sample, rest, digits, np.array([name in favoured for name in names])):
        if _holds(values, total, parts, digits):
            found[total] = f"is a weighted sum of {listed([repr(names[part]) for part in sorted(parts)])}"
    return found


def twin_columns(series: TimeSeries, favoured: Collection[str]) -> dict[int, str]:
    """The same for the columns of a cleaned `series` that differ from another only by a sensor's noise.

    Inputs are no sensors: a column that follows one closely is its effect.
    """
    if series.n_rows < FEWEST_TWIN_ROWS:
        return {}

    def are_twins(*pair: int) -> bool:
        return not any(series.names[column] in series.inputs for column in pair) and _are_twins(series, pair)

    return {
        twin: f"measures the same as {series.names[source]!r}, up to a little noise"
        for twin, source in _copies(series, favoured, np.zeros(series.n_variables), are_twins)
    }


def _sample(values: np.ndarray) -> np.ndarray:
    return values[:: 1 + int(max(values.size * values.shape[1] / MAX_PRODUCTS, len(values) / MOST_ROWS))]


def _covariances(rows: np.ndarray) -> np.ndarray:
    means = np.ones(len(rows)) @ rows / len(rows)
    return rows.T @ rows / len(rows) - means * means[:, None]


def are_independent(series: TimeSeries) -> bool:
    """A quick look that clears ordinary data: no column is nearly a sum of others."""
    sample = _sample(series.values)
    is_complete = ~np.isnan(sample @ np.ones(sample.shape[1]))
    complete = sample if is_complete.all() else sample.compress(is_complete, axis=0)
    if 2 * len(complete) <= len(sample):
        return False
    try:
        return bool(np.linalg.cholesky(_covariances(complete)).diagonal().min() ** 2 > SUSPECT)
    except np.linalg.LinAlgError:
        return False


def _last_digits(values: np.ndarray) -> np.ndarray:
    """The step to which each column is rounded, or a tiny number."""
    steps = abs(np.vstack([np.diff(np.sort(values, axis=0), axis=0), np.diff(values, 2, axis=0)]))
    digits = np.where(steps > 1e-12, steps, np.inf).min(axis=0, initial=np.inf)
    return np.where(digits < COARSEST_DIGIT, digits, 0)


def _copies(
    series: TimeSeries, favoured: Collection[str], digits: np.ndarray, repeats: Callable[[int, int], bool]
) -> Iterator[tuple[int, int]]:
    """Each column that `repeats` the one most like it among those that stay, with that one."""
    gaps = np.isnan(series.values).sum(axis=0)
    coarseness = np.where(digits**2 / 12 > FINE, digits.round(6), 0)
    ranking = np.lexsort([coarseness, gaps, np.array([name not in favoured for name in series.names])])
    unexplained = _unexplained_by_one(_sample(series.values)[:, ranking])
    unexplained[np.triu_indices(len(ranking))] = 1
    for copy in np.flatnonzero(unexplained.min(axis=1) < SUSPECT):
        source = unexplained[copy].argmin()
        if unexplained[copy, source] < SUSPECT and repeats(int(ranking[copy]), int(ranking[source])):
            unexplained[:, copy] = 1
            yield int(ranking[copy]), int(ranking[source])


def _unexplained_by_one(values: np.ndarray) -> np.ndarray:
    """One minus the squared correlation of each two columns, over the rows that both have."""
    if not np.isnan(values).any():
        covariances = _covariances(values)
        scales = np.outer(covariances.diagonal(), covariances.diagonal()).clip(1e-12)
        return np.where(len(values) > SPARE_ROWS, 1 - covariances**2 / scales, 1.0)
    present, filled = (~np.isnan(values)).astype(float), np.nan_to_num(values)
    counts = (present.T @ present).clip(1)
    sums = filled.T @ present
    squares = (filled * filled).T @ present - sums * sums / counts
    products = filled.T @ filled - sums * sums.T / counts
    return np.where(counts > SPARE_ROWS, 1 - products**2 / (squares * squares.T).clip(1e-12), 1.0)


def _suspected_sums(
    values: np.ndarray, fullest_first: list[int], digits: np.ndarray, is_favoured: np.ndarray
) -> Iterator[tuple[int, list[int]]]:
    """Each column that seems to be a sum, with its parts."""
    complete = np.logical_and.accumulate(~np.isnan(values[:, fullest_first]), axis=1)
    enough = complete.sum(axis=0) > np.arange(1, len(fullest_first) + 1) + SPARE_ROWS
    columns = np.sort(np.array(fullest_first)[enough])
    if len(columns) < 3 or len(values) <= len(fullest_first) + SPARE_ROWS:
        return  # with more variables than rows, every column is a sum of the others
    covariances = _covariances(values[np.ix_(complete[:, len(columns) - 1], columns)])

    # In units of each column's rounding error, a relation that holds up to rounding has a variance near 1.
    precision = np.sqrt(np.maximum(digits[columns] ** 2 / 12, EXACT))
    variances, directions = np.linalg.eigh(covariances / np.outer(precision, precision))
    relations = directions[:, variances < 3].T / precision
    totals = []
    for number, relation in enumerate(relations):
        # The largest weight marks the total rather than a part, in whatever order the columns come.
        sizes = abs(relation) / abs(relation).max() * np.where(is_favoured[columns], 0.1, 1)
        total = len(columns) - 1 - int(sizes.round(9)[::-1].argmax())
        pivot = relation / relation[total]
        relations -= np.outer(relations[:, total], pivot)  # each total stays in its own relation only
        relations[number] = pivot
        totals.append(total)
    for relation, total in zip(relations, totals, strict=True):
        is_part = abs(relation) > np.sqrt(abs(relation @ covariances @ relation)) + 1e-7
        is_part[total] = False
        if is_part.any():
            yield int(columns[total]), columns[is_part].tolist()


def _holds(values: np.ndarray, total: int, parts: list[int], digits: np.ndarray) -> bool:
    """Whether `total` is a weighted sum of the `parts`, exactly or up to the rounding of their digits."""
    table = values[:, [total, *parts]]
    table = table[~np.isnan(table).any(axis=1)]
    if len(table) <= len(parts) + SPARE_ROWS:
        return False
    table -= table.mean(axis=0)
    weights = np.r_[1, -solve(table[:, 1:].T @ table[:, 1:], table[:, 0] @ table[:, 1:])]
    resid = table @ weights
    unexplained = resid.var() / (table[:, 0].var() + 1e-300)
    errors = abs(weights) * digits[[total, *parts]]
    if unexplained < SUSPECT and abs(resid).max() < 0.75 * errors.sum() and resid.var() < errors @ errors / 8:
        return True
    if unexplained > EXACT:
        return False
    # A shared trend or outlier can dwarf all else. What it leaves is as large as the column's own bends.
    bends = abs(np.diff(table[:, 0], 2))
    bends = bends[bends > 0]
    return len(bends) == 0 or _mad(resid) <= BEND_SHARE * np.median(bends) + 1e-11


def _are_twins(series: TimeSeries, pair: tuple[int, ...]) -> bool:
    """Whether the two columns differ by noise alone: it is nearly white, and neither column leads."""
    values = series.values[: 5 * MOST_ROWS, pair]
    rows = np.flatnonzero(series.depth(pair)[: len(values)] >= 2)
    if len(rows) < FEWEST_TWIN_ROWS:
        return False
    signs = np.array([1, np.sign(np.vecdot(*values[rows].T))]) / (values[rows].std(axis=0) + 1e-300)
    mean, difference = values @ signs / 2, values @ (signs * [1, -1])
    if _mad(difference[rows]) ** 2 > 2 * SUSPECT * _mad(mean[rows]) ** 2:  # they share only a few peaks
        return False
    if difference[rows].var() < FINE:  # all that parted them was a trend or a season
        return bool(_mad(difference[rows]) < BEND_SHARE * _mad(mean[rows] - mean[rows - 1]))
    now, before, slope = difference[rows - 1], difference[rows - 2], mean[rows] - mean[rows - 2]
    autocorrelation, lead = np.corrcoef([now, before, slope])[0, 1:]
    return bool(abs(autocorrelation) < SENSOR_AUTOCORRELATION and abs(lead) * np.sqrt(len(rows)) < CHANCE)


def _mad(values: np.ndarray) -> float:
    """The median absolute deviation."""
    return float(np.median(abs(values - np.median(values))))
