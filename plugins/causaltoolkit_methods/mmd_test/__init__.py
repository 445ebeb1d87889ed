"""The paper's unsupervised variant: a one-sided test that the mean held-out MMD² is above 0.

References
----------
Chikahara, Y. & Fujino, A. (2018). Causal inference in time series via supervised learning. IJCAI, 2042-2048.

Clark, T. E. & West, K. D. (2007). Approximately normal tests for equal predictive accuracy in nested
models. Journal of Econometrics 138, 291-311.

Examples
--------
>>> import causaltoolkit as toolkit
>>> x, y = np.random.default_rng(0).normal(size=(2, 400))
>>> y[2:] += np.abs(x[:-2])
>>> toolkit.run("mmd_test", {"x": x, "y": y}).direction("x", "y")
'->'
"""

from functools import cache

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.evidence import Evidence
from causaltoolkit.hookspec import MethodInfo, hookimpl
from causaltoolkit.options import Options
from causaltoolkit.parallel import spread
from causaltoolkit.text import Note
from causaltoolkit_methods._embedding.mmd import Conditionals, TooFewRows, untested_notes
from causaltoolkit_methods._embedding.score_test import screen
from causaltoolkit_methods._nonlinear.long_delays import Copy, with_copies
from causaltoolkit_methods.mmd_test.statistic import Finding, Tester

MOST_DRIVERS = 4  # a product kernel on more variables is too coarse to condition on any of them
DRIVER_LEVEL = 0.2  # divided by the number of candidates
SHORTLIST = 3 * MOST_DRIVERS  # the candidates that are tried as drivers
SCREENED_FROM = 20  # variables; from here the cheap screen names the shortlist


@hookimpl
def describe() -> MethodInfo:
    return MethodInfo(
        name="mmd_test",
        summary="Tests whether a cause's past moves the kernel embedding of the effect's next value.",
        min_rows=20,
        max_rows=1_000_000,
        max_variables=300,
        lags_are_hints=True,
    )


@hookimpl
def find_evidence(series: TimeSeries, options: Options, pairs: np.ndarray) -> Evidence:
    conditionals, effects = Conditionals(series, options), np.flatnonzero(pairs.any(axis=0)).tolist()
    copies, order, longest = conditionals.long_delays(pairs)
    if copies:
        conditionals = Conditionals(with_copies(series, copies, pairs)[0], options)
    rough = screen(conditionals) if options.conditional and series.n_variables >= SCREENED_FROM else None
    answers = spread(_test_causes, (conditionals, pairs, copies, rough), effects, options, "mmd_test")
    table = np.zeros((len(Finding._fields), *pairs.shape))
    tested, refusals = np.zeros_like(pairs), []
    for effect, findings in zip(effects, answers, strict=True):
        for cause, found in findings.items():
            if isinstance(found, TooFewRows):
                refusals.append(found)
            else:
                table[:, cause, effect], tested[cause, effect] = found, True
    log_p, statistics, orders, lags, n_obs = table
    notes = untested_notes(series, pairs, tested, refusals)
    if options.lag is None and longest > order:
        notes.append(
            Note(f"mmd_test tested lags up to {order}, and single delays up to {longest:,} steps.", "lags")
        )
    return Evidence(
        p_values=np.exp(log_p),
        scores=np.abs(log_p) / np.log(10),
        lags=lags,
        tested=tested,
        statistics=statistics,
        n_obs=n_obs,
        orders=orders,
        notes=notes,
    )


def _test_causes(
    shared: tuple[Conditionals, np.ndarray, list[Copy], np.ndarray | None], effect: int
) -> dict[int, Finding | TooFewRows]:
    """Each wanted cause of one effect, given the effect's other drivers."""
    conditionals, pairs, copies, rough = shared
    tester = Tester(conditionals, effect)

    @cache
    def test(cause: int, given: frozenset[int]) -> Finding | TooFewRows:
        try:
            return tester.test(cause, given)
        except TooFewRows as refusal:
            return refusal

    def log_p(cause: int, given: frozenset[int] = frozenset()) -> float:
        found = test(cause, given)
        return 0.0 if isinstance(found, TooFewRows) else found.log_p

    # A long delay is one more column, a delayed copy of its cause.
    delayed = {column: copy for column, copy in enumerate(copies, len(pairs)) if copy.effect == effect}
    others = [column for column in (*range(len(pairs)), *delayed) if column != effect]
    drivers: frozenset[int] = frozenset()
    if conditionals.options.conditional and len(others) == 2:
        drivers = frozenset(others)
    elif conditionals.options.conditional and len(others) > 2:
        candidates = others
        if rough is not None:
            cut = np.sort(rough[others, effect])[SHORTLIST - 1]
            candidates = [
                column for column in others if rough[column, effect] <= max(cut, DRIVER_LEVEL / len(others))
            ]
        # Forward selection by the test itself, which sees nonlinear drivers that least squares would miss.
        level = np.log(DRIVER_LEVEL / len(others))
        for candidate in sorted(candidates, key=log_p)[:SHORTLIST]:
            if len(drivers) < MOST_DRIVERS and log_p(candidate, drivers) < level:
                drivers |= {candidate}
    # The drivers come last: each needs a fit of its own, and all the others share one.
    wanted = sorted(np.flatnonzero(pairs[:, effect]).tolist(), key=drivers.__contains__)
    findings = {cause: test(cause, drivers - {cause}) for cause in wanted}
    for column, copy in delayed.items():
        if copy.cause in findings and isinstance(late := test(column, drivers - {column}), Finding):
            late = late._replace(
                log_p=late.log_p - np.log(copy.prior),
                order=late.order + copy.shift,
                lag=late.lag + copy.shift,
            )
            if late.log_p < log_p(copy.cause, drivers - {copy.cause}):
                findings[copy.cause] = late
    return findings
