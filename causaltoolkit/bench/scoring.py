"""Averages the metrics over data sets, seeds and retrained models, into the figures of the tables."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import product
from statistics import fmean, median, stdev
from typing import NamedTuple

import numpy as np

from causaltoolkit.bench.cells import Cell
from causaltoolkit.bench.entrants import BASELINE
from causaltoolkit.bench.metrics import calibration_error
from causaltoolkit.bench.suite import Column, ScoreTable


class Score(NamedTuple):
    """One figure in one table.

    Attributes
    ----------
    value
        None if the method skipped every sample.
    spread
        The standard deviation over retrained models or, for a single model, over the seeds.
    samples, failed
        How many samples stand behind the value, and how many of them got no answer and count as wrong.
    seconds
        The median processor time for one sample, averaged over the column's data sets.
    reason
        The most common reason for getting no answer.
    """

    table: str
    column: str
    method: str
    metric: str
    value: float | None
    spread: float | None
    samples: int
    failed: int
    seconds: float
    reason: str


def score_tables(tables: Iterable[ScoreTable], cells: Iterable[Cell]) -> list[Score]:
    """Every figure that these cells suffice for: table by table, method by method, the baseline last."""
    by_label: dict[str, dict[int, dict[str, Cell]]] = defaultdict(lambda: defaultdict(dict))
    for cell in cells:
        by_label[cell.label][cell.replica][cell.data_set] = cell
    scores = []
    for table, label in product(tables, sorted(by_label, key=lambda label: (label == BASELINE, label))):
        for column in table.columns:
            names = [data.name for data in column.data_sets]
            complete = [saved for saved in by_label[label].values() if saved.keys() >= set(names)]
            if complete:
                scores.append(_score(table, column, [[saved[name] for name in names] for saved in complete]))
    return [score for score in scores if score]


def _score(table: ScoreTable, column: Column, replicas: Sequence[Sequence[Cell]]) -> Score | None:
    """From each model's cells, one for each of the column's data sets. None if the figure is undefined."""
    answers = [cell.answers for cells in replicas for cell in cells]
    if calibration_error in column.metrics and not any(part.is_classifier for part in answers):
        return None  # other methods' scores are no probabilities
    values = [_value(column, [cell.answers.pairs for cell in cells]) for cells in replicas]
    if np.isnan(values).any():
        return None
    repeats = values if len(replicas) > 1 else _by_seed(column, replicas[0])
    reasons = Counter(reason for part in answers for reason in part.failures)
    skipped = all(part.n_skipped == len(part) for part in answers)
    return Score(
        table=table.key,
        column=column.heading,
        method=replicas[0][0].label,
        metric=" + ".join(metric.__name__ for metric in column.metrics),
        value=None if skipped else fmean(values),
        spread=stdev(repeats) if len(repeats) > 1 and not skipped else None,
        samples=sum(map(len, answers)),
        failed=reasons.total(),
        seconds=fmean(median(part.seconds) for part in answers),
        reason=reasons.most_common(1)[0][0] if reasons else "",
    )


def _by_seed(column: Column, cells: Sequence[Cell]) -> list[float]:
    n_seeds = min(cell.n_seeds for cell in cells)
    if n_seeds == 1:
        return []
    parts = [cell.answers.pairs for cell in cells]
    by_seed = ([pairs[pairs["sample"] % n_seeds == seed] for pairs in parts] for seed in range(n_seeds))
    return _defined(_value(column, parts_of_seed) for parts_of_seed in by_seed)


def _value(column: Column, parts: Sequence[np.ndarray]) -> float:
    """The column's figure. A data set on which a metric is undefined, as AUROC without links, is left out."""
    families = defaultdict(list)
    for data, pairs in zip(column.data_sets, parts, strict=True):
        families[data.family or data.name].append(pairs)
    groups = [[np.concatenate(parts)]] if column.pooled else families.values()
    terms = _defined(_average(_average(map(metric, group)) for group in groups) for metric in column.metrics)
    return sum(terms) if terms else np.nan


def _average(values: Iterable[float]) -> float:
    return fmean(_defined(values) or [np.nan])


def _defined(values: Iterable[float]) -> list[float]:
    return [value for value in values if not np.isnan(value)]
