"""Asks a method for its evidence on prepared data, in as many calls as the gaps require."""

from dataclasses import replace

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.discovery.decision import decide
from causaltoolkit.discovery.gaps import Group, cost_little, groups_with_like_gaps, shared_windows
from causaltoolkit.errors import DataError
from causaltoolkit.evidence import BLANKS, Evidence, validate
from causaltoolkit.options import Options
from causaltoolkit.parallel import spread
from causaltoolkit.registry import Method
from causaltoolkit.text import Note, counted, listed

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
        evidence, tested = merge(done, series.n_variables, options)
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


def merge(done: list[tuple[Group, Evidence]], size: int, options: Options) -> tuple[Evidence, np.ndarray]:
    """One evidence over `size` columns from that on each group, and the pairs that it covers."""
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
    return replace(done[0][1], **arrays, notes=notes), tested


def _merged_notes(parts: list[Evidence]) -> list[str]:
    """Each note once. Of those of one kind that name no columns, the first stands for all."""
    firsts: dict[str, Note] = {}
    for text in (text for part in parts for text in part.notes):
        note = text if isinstance(text, Note) else Note(text)
        firsts.setdefault(note if note.columns or not note.kind else note.kind, note)
    return [
        note
        if note.columns or all(note in part.notes for part in parts)
        else Note(f"For some pairs: {note}", note.kind, note.columns, note.times)
        for note in firsts.values()
    ]


def _gap_notes(series: TimeSeries, groups: list[Group], untested: np.ndarray, options: Options) -> list[str]:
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
    if untested.any():
        count = counted(int(untested.sum()), "pair")
        text = f"Too few shared time steps to test {count}: {_named_pairs(series, untested)}."
        notes.append(Note(text, "untested"))
    return notes


def _named_pairs(series: TimeSeries, pairs: np.ndarray) -> str:
    names = series.names
    return listed([f"{names[cause]!r} -> {names[effect]!r}" for cause, effect in np.argwhere(pairs)], most=4)
