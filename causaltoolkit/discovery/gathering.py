"""Asks a method for its evidence on prepared data, in as many calls as the gaps require."""

from dataclasses import replace

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.discovery.gaps import Group, cost_little, groups_with_like_gaps, shared_windows
from causaltoolkit.discovery.links import LinkTable
from causaltoolkit.discovery.validation import validate
from causaltoolkit.errors import DataError
from causaltoolkit.options import Options
from causaltoolkit.parallel import spread
from causaltoolkit.registry import Method
from causaltoolkit.text import Note, counted, listed

FEW_GROUPS = 8  # so few are uneven in size: the workers are better left to the method


def gather(method: Method, series: TimeSeries, pairs: np.ndarray, options: Options) -> LinkTable:
    """The method's validated evidence on those of the `pairs` that have rows enough to be tested."""
    groups = _plan(method, series, pairs, options)
    shared = (method, series, options)
    if len(groups) <= FEW_GROUPS:
        answers = [_ask(shared, group) for group in groups]
    else:
        answers = list(spread(_ask, shared, groups, options, method.info.name))
    parts = [answer for answer in answers if isinstance(answer, LinkTable)]
    if not parts:
        raise next(error for error in answers if isinstance(error, DataError))
    done = [group for group, answer in zip(groups, answers, strict=True) if isinstance(answer, LinkTable)]
    is_whole = len(parts) == 1 and parts[0].names == series.names
    links = parts[0] if is_whole else merge(parts, series.names, options)
    return replace(links, notes=(*_gap_notes(series, done, pairs, options), *links.notes))


def _plan(method: Method, series: TimeSeries, pairs: np.ndarray, options: Options) -> list[Group]:
    if cost_little(series, options, method.info.min_rows):
        return [Group(np.arange(series.n_variables), pairs)]
    order = options.lag or 1
    least = min(max(method.info.min_rows - order, 1), np.count_nonzero(series.reach >= order))
    testable = pairs & (shared_windows(series, order) >= least)
    if not testable.any():
        raise DataError(
            f"No pair has enough consecutive time steps in common: {_named_pairs(series, pairs)}. "
            "Check that the columns cover the same times at the same frequency, or use a smaller lag."
        )
    if method.info.manages_gaps:
        return [Group(np.arange(series.n_variables), testable)]
    return groups_with_like_gaps(series, testable, options)


def _ask(shared: tuple[Method, TimeSeries, Options], group: Group) -> LinkTable | DataError:
    method, series, options = shared
    if len(group.columns) < series.n_variables:
        series = series.select(group.columns)
    try:
        with method.blamed():
            answer = method.hook.find_evidence(series=series, options=options, pairs=group.pairs.copy())
    except DataError as error:  # a group that is too thin does not take the others with it
        return error
    return validate(answer, series.names, group.pairs, method.info.name)


def merge(parts: list[LinkTable], names: tuple[str, ...], options: Options) -> LinkTable:
    """One table from those of several calls, with each note once."""
    if any("links" in part for part in parts):
        parts = [part.with_matrices(links=part.decide(options)) for part in parts]
    # Of the notes of one kind that name no columns, that of the largest part stands for all.
    firsts: dict[str, Note] = {}
    for part in sorted(parts, key=lambda part: -part["tested"].sum()):
        for text in part.notes:
            note = text if isinstance(text, Note) else Note(text)
            firsts.setdefault(note if note.columns or not note.kind else note.kind, note)
    notes = []
    for note in firsts.values():
        is_whole_truth = note.columns or all(note in part.notes for part in parts)
        notes.append(note if is_whole_truth else Note(f"For some pairs: {note}", note.kind, times=note.times))
    return replace(LinkTable.joined(parts, names), notes=tuple(notes))


def _gap_notes(series: TimeSeries, groups: list[Group], pairs: np.ndarray, options: Options) -> list[str]:
    notes: list[str] = []
    if options.conditional and any(len(group.columns) < series.n_variables for group in groups):
        gaps = np.isnan(series.values).sum(axis=0)
        appearances = np.bincount(np.concatenate([group.columns for group in groups]), minlength=len(gaps))
        patchy = [column for column in np.argsort(-gaps, kind="stable") if appearances[column] < len(groups)]
        names = [series.names[column] for column in patchy]
        text = (
            f"Gaps in {listed([repr(name) for name in names])} would have cost other "
            "pairs too many rows, so some pairs were tested without allowing for them."
        )
        notes.append(Note(text, "gaps", names))
    untested = pairs.copy()
    for group in groups:
        untested[np.ix_(group.columns, group.columns)] &= ~group.pairs
    if untested.any():
        count = counted(int(untested.sum()), "pair")
        text = f"Too few shared time steps to test {count}: {_named_pairs(series, untested)}."
        notes.append(Note(text, "untested"))
    return notes


def _named_pairs(series: TimeSeries, pairs: np.ndarray) -> str:
    names = series.names
    return listed([f"{names[cause]!r} -> {names[effect]!r}" for cause, effect in np.argwhere(pairs)], most=4)
