"""Runs a nonlinear test on every pair: chooses the lags and the baselines, and gathers the evidence."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import DataError
from causaltoolkit.evidence import Evidence
from causaltoolkit.options import Options
from causaltoolkit.parallel import spread
from causaltoolkit.text import Note
from causaltoolkit_methods._nonlinear.conditioning import Baseline, Conditioning
from causaltoolkit_methods._nonlinear.lag_sets import SPARE_ROWS, LagSets, choose_lags, highest_order
from causaltoolkit_methods._nonlinear.long_delays import propose_copies, with_copies


class Finding(NamedTuple):
    """What a test says of one pair, under the names of `Evidence`. The default is no evidence."""

    p_values: float = 1.0
    lags: int = 0
    statistics: float = 0.0
    df: float = 0.0
    df_resid: float = 0.0
    n_obs: int = 0
    orders: int = 0


# Gives a finding for each of the causes that share a baseline; None if the rows are too few.
PairTest = Callable[[Baseline, Sequence[int], LagSets], Iterable[Finding] | None]


def run_on_pairs(
    make_test: Callable[[TimeSeries], PairTest],
    series: TimeSeries,
    options: Options,
    pairs: np.ndarray,
    name: str,
) -> Evidence:
    """The evidence of the test that `make_test` builds for the series and its delayed copies."""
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
    answers = spread(_test_effect, (make_test(extended), conditioning, lags), effects, options, name)
    findings = dict(zip(effects, answers, strict=True))
    for column, copy in enumerate(copies, start=series.n_variables):
        causes = findings[copy.effect]
        if late := causes.pop(column, None):
            p_value, recent = late.p_values / copy.prior, causes.get(copy.cause, Finding())
            if (p_value, -late.statistics) < (recent.p_values, -recent.statistics):
                causes[copy.cause] = late._replace(
                    p_values=p_value, lags=late.lags + copy.shift, orders=late.orders + copy.shift
                )

    table = np.tile(np.array(Finding()), (*pairs.shape, 1))
    tested = np.zeros_like(pairs)
    for effect, causes in findings.items():
        for cause, finding in causes.items():
            table[cause, effect], tested[cause, effect] = finding, True
    if pairs.any() and not tested.any():
        raise _too_few_rows(name, lags.order)
    notes = _notes(name, lags.order, longest, conditioning.is_screened, options)
    if len(missed := np.argwhere(pairs & ~tested)):
        example = " -> ".join(series.names[column] for column in missed[0])
        text = f"Too few complete rows to test {len(missed)} of the pairs, such as {example}."
        notes.append(Note(text, "untested", [series.names[column] for column in np.unique(missed)]))
    arrays: dict = dict(zip(Finding._fields, np.moveaxis(table, -1, 0), strict=True))
    return Evidence(**arrays, tested=tested, notes=notes)


def _test_effect(shared: tuple[PairTest, Conditioning, LagSets], effect: int) -> dict[int, Finding]:
    test, conditioning, lags = shared
    findings: dict[int, Finding] = {}
    for baseline, causes in conditioning.baselines(effect):
        has_room = len(baseline.rows) >= len(baseline.linear) + lags.order + 1 + SPARE_ROWS
        if has_room and (answers := test(baseline, causes, lags)) is not None:
            findings.update(zip(causes, answers, strict=True))
    return findings


def _notes(name: str, order: int, longest: int, is_screened: bool, options: Options) -> list[Note]:
    notes = []
    scanned = f", and single delays up to {longest:,} steps" if longest > order else ""
    tried = f"{name} tested lags up to {order}{scanned}."
    if order < (options.max_lag or 0):
        notes.append(
            Note(f"The data cannot carry every lag up to max_lag={options.max_lag}: {tried}", "lags")
        )
    elif options.lag is None and options.max_lag is None:
        notes.append(Note(tried, "lags"))
    if is_screened:
        text = "With this many variables, each test allows only for those that predict its effect best."
        notes.append(Note(text, "screened"))
    return notes


def _too_few_rows(name: str, order: int) -> DataError:
    return DataError(
        f"{name} needs at least {2 * order + 1 + SPARE_ROWS} windows of {order + 1} complete time steps in a "
        "row, and no pair of columns has them. Use a smaller lag, or more data with fewer gaps."
    )
