"""Finds the columns that others already hold: copies in other units, sums and differences.

Beside its parts, such a column makes each of them look needless, and so hides their links.
Correlations suggest relations; each is then tried on every row that its columns share.
"""

from collections.abc import Collection, Iterator

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.text import listed

# Shares of a column's variance left unexplained: below the first it is suspect, below the second it is exact.
SUSPECT, EXACT = 1e-4, 1e-9
SPARE_ROWS = 5  # with fewer rows than this beyond its terms, a relation could hold by chance
MAX_PRODUCTS = 2e10  # past this many multiplications, the correlations use a sample of the rows


def redundant_columns(series: TimeSeries, favoured: Collection[str] = ()) -> dict[int, str]:
    """For each such column of a standardized `series`, what it repeats, in words that can follow its name.

    Of two copies, a `favoured` one stays, else the one with fewer gaps, else the first.
    """
    values, names = series.values, series.names
    sample = values[:: 1 + int(values.size * len(names) / MAX_PRODUCTS)]
    is_complete = ~np.isnan(sample @ np.ones(len(names)))
    complete = sample if is_complete.all() else sample.compress(is_complete, axis=0)
    if 2 * len(complete) > len(sample) and _clearly_independent(_covariances(complete)):
        return {}

    gaps = np.isnan(values).sum(axis=0)
    kept = sorted(range(len(names)), key=lambda column: (names[column] not in favoured, gaps[column]))
    found: dict[int, str] = {}
    for first, second in np.argwhere(np.triu(_unexplained_by_one(sample[:, kept]) < SUSPECT, 1)):
        source, copy = kept[first], kept[second]
        if source not in found and copy not in found and _holds(values, copy, [source]):
            found[copy] = f"is a copy of {names[source]!r}, up to its units"

    rest = sorted((column for column in kept if column not in found), key=lambda column: gaps[column])
    for total, parts in _suspected_sums(sample, rest, np.array([name in favoured for name in names])):
        if _holds(values, total, parts):
            found[total] = f"is a weighted sum of {listed([repr(names[part]) for part in sorted(parts)])}"
    return found


def _covariances(rows: np.ndarray) -> np.ndarray:
    means = np.ones(len(rows)) @ rows / len(rows)
    return rows.T @ rows / len(rows) - means * means[:, None]


def _clearly_independent(covariances: np.ndarray) -> bool:
    try:
        return bool(np.linalg.cholesky(covariances).diagonal().min() ** 2 > SUSPECT)
    except np.linalg.LinAlgError:
        return False


def _unexplained_by_one(values: np.ndarray) -> np.ndarray:
    """One minus the squared correlation of each two columns, over the rows that both have."""
    present, filled = 1.0 * ~np.isnan(values), np.nan_to_num(values)
    counts = (present.T @ present).clip(1)
    sums = filled.T @ present
    spreads = (filled * filled).T @ present - sums * sums / counts
    covariances = filled.T @ filled - sums * sums.T / counts
    return np.where(counts > SPARE_ROWS, 1 - covariances**2 / (spreads * spreads.T).clip(1e-12), 1.0)


def _suspected_sums(
    values: np.ndarray, fullest_first: list[int], is_favoured: np.ndarray
) -> Iterator[tuple[int, list[int]]]:
    """Each column that seems to be a sum, with its parts."""
    complete = np.logical_and.accumulate(~np.isnan(values[:, fullest_first]), axis=1)
    enough = complete.sum(axis=0) > np.arange(1, len(fullest_first) + 1) + SPARE_ROWS
    columns = np.array(fullest_first)[enough]
    if len(columns) < 3 or len(values) <= len(fullest_first) + SPARE_ROWS:
        return  # with more variables than rows, every column is a sum of the others
    covariances = _covariances(values[np.ix_(complete[:, len(columns) - 1], columns)])
    if _clearly_independent(covariances):
        return

    spreads, directions = np.linalg.eigh(covariances)
    relations = directions[:, spreads < SUSPECT].T
    totals = []
    for number, relation in enumerate(relations):
        # The largest weight marks the total rather than a part, in whatever order the columns come.
        sizes = abs(relation) * np.where(is_favoured[columns], 0.1, 1)
        total = len(columns) - 1 - int(sizes.round(9)[::-1].argmax())
        pivot = relation / relation[total]
        relations -= np.outer(relations[:, total], pivot)  # each total stays in its own relation only
        relations[number] = pivot
        totals.append(total)
    for relation, total in zip(relations, totals, strict=True):
        is_part = abs(relation) > 3 * np.sqrt(abs(relation @ covariances @ relation)) + 1e-7
        is_part[total] = False
        if is_part.any():
            yield int(columns[total]), columns[is_part].tolist()


def _holds(values: np.ndarray, total: int, parts: list[int]) -> bool:
    """Whether `total` is a weighted sum of the `parts`, exactly or up to the rounding of their digits."""
    table = values[:, [total, *parts]]
    table = table[~np.isnan(table).any(axis=1)]
    if len(table) <= len(parts) + SPARE_ROWS:
        return False
    centred = table - table.mean(axis=0)
    weights = np.r_[1, -np.linalg.lstsq(centred[:, 1:], centred[:, 0])[0]]
    misfit = centred @ weights
    # A shared trend or outlier can dwarf all else. What it leaves is as large as the column's own bends.
    bends = abs(np.diff(centred[:, 0], 2))
    bends = bends[bends > 0]
    if len(bends) and np.median(abs(misfit - np.median(misfit))) > 0.2 * np.median(bends) + 1e-14:
        return False
    last_digits = np.array([np.diff(np.unique(column)).min(initial=1.0) for column in table.T])
    rounding = min(SUSPECT, ((weights * last_digits) ** 2).sum() / 4)
    return bool(misfit.var() < max(EXACT, rounding) * centred[:, 0].var())
