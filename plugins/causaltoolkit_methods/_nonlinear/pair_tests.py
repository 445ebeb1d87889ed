"""Pairwise conditional Granger tests: runs a nonlinear test on every pair, and gathers the evidence."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from causaltoolkit import DataError, Evidence, Options, TimeSeries
from causaltoolkit.parallel import spread
from causaltoolkit.text import Note
from causaltoolkit_methods._nonlinear.conditioning import Baseline, Conditioning
from causaltoolkit_methods._nonlinear.lag_sets import SPARE_ROWS, LagSets, choose_lags, highest_order
from causaltoolkit_methods._nonlinear.long_delays import Copy, propose_copies, with_copies


class Finding(NamedTuple):
    """What a test says of one pair, under the names of `Evidence`. The default is no evidence."""

    p_values: float = 1.0
    scores: float = 0.0  # -log10 of the p-value, which still ranks those that are too small for a float
    lags: int = 0
    statistics: float = 0.0
    df: float = 0.0
    df_resid: float = 0.0
    n_obs: int = 0
    orders: int = 0


# Gives a finding for each of the causes that share a baseline, or none if the rows are too few.
PairTest = Callable[[Baseline, list[int], LagSets], dict[int, Finding]]


def run_on_pairs(
    name: str, make_test: Callable[..., PairTest], series: TimeSeries, options: Options, pairs: np.ndarray
) -> Evidence:
    """``make_test(series, options)`` builds the test, for the series together with its delayed copies."""
    lags = choose_lags(series, options)
    if 3 * lags.order + SPARE_ROWS > series.n_rows:
        raise _too_few_rows(name, options.lag or lags.order)
    if lags.order > highest_order(series.n_rows):
        raise DataError(
            f"{name} takes lags up to {highest_order(series.n_rows)} together on {series.n_rows:,} rows. "
            "Use a smaller lag, max_lag in its place, or gc_var."
        )
    copies, longest = propose_copies(series, lags.order, options, pairs)
    extended, wanted = with_copies(series, copies, pairs)
    conditioning = Conditioning(extended, lags.order, wanted, options.conditional)
    effects = np.flatnonzero(wanted.any(axis=0)).tolist()
    answers = spread(_test_effect, (make_test(extended, options), conditioning, lags), effects, options, name)
    matrices = gather(dict(zip(effects, answers, strict=True)), copies, len(pairs))
    if pairs.any() and not matrices["tested"].any():
        raise _too_few_rows(name, lags.order)

    notes, tried = [], lags_tried(name, lags.order, longest)
    if lags.order < (options.max_lag or 0):
        text = f"The data cannot carry every lag up to max_lag={options.max_lag}: {tried}"
        notes.append(Note(text, "lags"))
    elif options.lag is None and options.max_lag is None:
        notes.append(Note(tried, "lags"))
    if conditioning.is_screened:
        text = "With this many variables, each test allows only for those that predict its effect best."
        notes.append(Note(text, "screened"))
    if len(missed := np.argwhere(pairs & ~matrices["tested"])):
        example = " -> ".join(series.names[column] for column in missed[0])
        text = f"Too few complete rows to test {len(missed)} of the pairs, such as {example}."
        notes.append(Note(text, "untested", [series.names[column] for column in np.unique(missed)]))
    return Evidence(**matrices, notes=notes)


def _test_effect(shared: tuple[PairTest, Conditioning, LagSets], effect: int) -> dict[int, Finding]:
    test, conditioning, lags = shared
    findings: dict[int, Finding] = {}
    for baseline, causes in conditioning.baselines(effect):
        if len(baseline.rows) >= len(baseline.linear) + lags.order + 1 + SPARE_ROWS:
            findings |= test(baseline, causes, lags)
    return findings


def gather(answers: Mapping[int, Mapping[int, Finding | DataError]], copies: list[Copy], size: int) -> dict:
    """The matrices of `Evidence` for `size` variables, from ``answers[effect][cause]``.

    A delayed copy pays for the search that proposed it. If it is still the stronger, it speaks for its cause.
    """
    table = np.tile(np.array(Finding()), (size + len(copies), size, 1))
    tested = np.zeros(table.shape[:2], dtype=bool)
    for effect, causes in answers.items():
        for cause, answer in causes.items():
            if isinstance(answer, Finding):
                table[cause, effect], tested[cause, effect] = answer, True
    for column, copy in enumerate(copies, start=size):
        recent, late = Finding(*table[copy.cause, copy.effect]), Finding(*table[column, copy.effect])
        late = late._replace(p_values=late.p_values / copy.prior, scores=late.scores + np.log10(copy.prior))
        if (late.scores, late.statistics) > (recent.scores, recent.statistics):
            late = late._replace(lags=late.lags + copy.shift, orders=late.orders + copy.shift)
            table[copy.cause, copy.effect], tested[copy.cause, copy.effect] = late, True
    return dict(zip(Finding._fields, np.moveaxis(table[:size], -1, 0), strict=True), tested=tested[:size])


def lags_tried(name: str, order: int, longest: int) -> str:
    scanned = f", and single delays up to {longest:,} steps" if longest > order else ""
    return f"{name} tested lags up to {order}{scanned}."


def _too_few_rows(name: str, order: int) -> DataError:
    return DataError(
        f"{name} needs at least {2 * order + 1 + SPARE_ROWS} windows of {order + 1} complete time steps in a "
        "row, and no pair of columns has them. Use a smaller lag, or more data with fewer gaps."
    )
