"""Asks a method for its evidence on prepared data, in as many calls as the gaps require."""

import re
from dataclasses import replace

import numpy as np

from causaltoolkit.data.prepare import KEEP_AS_IS
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import DataError
from causaltoolkit.evidence import BLANKS, Evidence, validate
from causaltoolkit.inference.decision import decide
from causaltoolkit.inference.gaps import Group, cost_little, groups_with_like_gaps, shared_windows
from causaltoolkit.options import Options
from causaltoolkit.parallel import spread
from causaltoolkit.registry import Method
from causaltoolkit.text import counted, listed

FEW_GROUPS = 8  # so few are uneven in size: the workers are better left to the method


def gather(
    method: Method, series: TimeSeries, pairs: np.ndarray, options: Options
) -> tuple[Evidence, np.ndarray]:
    """The method's validated evidence, and those of the `pairs` that had rows enough to be tested."""
    groups = _plan(method, series, pairs, options)
    shared = (method, series, options)
    if len(groups) <= FEW_GROUPS:
        answers = [_ask(shared, group) for group in groups]
    else:
        answers = list(spread(_ask, shared, groups, options, method.info.name))
    done = [(group, one) for group, one in zip(groups, answers, strict=True) if isinstance(one, Evidence)]
    if not done:
        raise next(error for error in answers if isinstance(error, DataError))

    if len(done) == 1 and len(done[0][0].columns) == series.n_variables:
        evidence, tested = done[0][1], done[0][0].pairs
    else:
        evidence, tested = _merge(done, series.n_variables, options)
    notes = _gap_notes(series, [group for group, _ in done], pairs & ~tested, options)
    if evidence.tested is not None:
        tested = tested & evidence.tested
    return (replace(evidence, notes=[*notes, *evidence.notes]) if notes else evidence), tested


def _plan(method: Method, series: TimeSeries, pairs: np.ndarray, options: Options) -> list[Group]:
    if cost_little(series, options, method.info.min_rows):
        return [Group(np.arange(series.n_variables), pairs)]
    order = options.lag or 1
    least = min(max(method.info.min_rows - order, 1), np.count_nonzero(series.reach >= order))
    testable = pairs & (shared_windows(series, order) >= least)
    if not testable.any():
        if series.original is not None and not np.isnan(series.original).any():
            raise DataError(
                f"{method.info.name} needs {method.info.min_rows} rows, and stationarizing left too few. "
                f"{KEEP_AS_IS}"
            )
        raise DataError(
            f"No pair has enough consecutive time steps in common: {_named_pairs(series, pairs)}. "
            "Check that the columns cover the same times at the same frequency, or use a smaller lag."
        )
    if method.info.manages_gaps:
        return [Group(np.arange(series.n_variables), testable)]
    return groups_with_like_gaps(series, testable, options)


def _ask(shared: tuple[Method, TimeSeries, Options], group: Group) -> Evidence | DataError:
    method, series, options = shared
    if len(group.columns) < series.n_variables:
        series = series.select(group.columns)
    try:
        with method.blamed():
            answer = method.hook.find_evidence(series=series, options=options, pairs=group.pairs.copy())
    except DataError as error:  # a group that is too thin does not take the others with it
        return error
    return validate(answer, group.pairs, method.info.name)


def _merge(done: list[tuple[Group, Evidence]], size: int, options: Options) -> tuple[Evidence, np.ndarray]:
    if any(part.links is not None for _, part in done):
        done = [(group, replace(part, links=decide(part, group.pairs, options))) for group, part in done]
    arrays: dict = {}
    tested = np.zeros((size, size), dtype=bool)
    for group, part in done:
        causes, effects = group.columns[np.argwhere(group.pairs).T]
        tested[causes, effects] = True
        for name, blank in BLANKS.items():
            if (matrix := getattr(part, name)) is not None:
                if name not in arrays:
                    arrays[name] = np.full((size, size), blank, dtype=matrix.dtype)
                arrays[name][causes, effects] = matrix[group.pairs]
    notes = _merged_notes([part for _, part in sorted(done, key=lambda one: -one[0].pairs.sum())])
    return Evidence(**arrays, is_classifier=done[0][1].is_classifier, notes=notes), tested


def _merged_notes(parts: list[Evidence]) -> list[str]:
    """Each note once. Of those that differ only in their numbers, the first stands for all."""
    firsts: dict[str, str] = {}
    for note in (note for part in parts for note in part.notes):
        firsts.setdefault(re.sub(r"\d+", "", note), note)
    return [
        note if all(note in part.notes for part in parts) else f"For some pairs: {note}"
        for note in firsts.values()
    ]


def _gap_notes(series: TimeSeries, groups: list[Group], untested: np.ndarray, options: Options) -> list[str]:
    notes = []
    if options.conditional and any(len(group.columns) < series.n_variables for group in groups):
        gaps = np.isnan(series.values).sum(axis=0)
        appearances = np.bincount(np.concatenate([group.columns for group in groups]), minlength=len(gaps))
        patchy = [column for column in np.argsort(-gaps, kind="stable") if appearances[column] < len(groups)]
        notes.append(
            f"Gaps in {listed([repr(series.names[column]) for column in patchy])} would have cost other "
            "pairs too many rows, so some pairs were tested without allowing for them."
        )
    if untested.any():
        notes.append(
            f"Too few shared time steps to test {counted(int(untested.sum()), 'pair')}: "
            f"{_named_pairs(series, untested)}."
        )
    return notes


def _named_pairs(series: TimeSeries, pairs: np.ndarray) -> str:
    names = series.names
    return listed([f"{names[cause]!r} -> {names[effect]!r}" for cause, effect in np.argwhere(pairs)], most=4)
