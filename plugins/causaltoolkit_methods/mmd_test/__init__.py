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

from causaltoolkit import Evidence, MethodInfo, Options, TimeSeries, hookimpl
from causaltoolkit.parallel import spread
from causaltoolkit.text import Note
from causaltoolkit_methods._embedding.mmd import Conditionals, TooFewRows, untested_notes
from causaltoolkit_methods._embedding.score_test import screen
from causaltoolkit_methods._nonlinear.long_delays import Copy, with_copies
from causaltoolkit_methods._nonlinear.pair_tests import Finding, gather, lags_tried
from causaltoolkit_methods.mmd_test.statistic import Tester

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
    copies, order, longest = Conditionals(series, options).long_delays(pairs)
    extended, wanted = with_copies(series, copies, pairs)
    conditionals, effects = Conditionals(extended, options), np.flatnonzero(pairs.any(axis=0)).tolist()
    is_screened = options.conditional and series.n_variables >= SCREENED_FROM
    rough = screen(conditionals) if is_screened else np.zeros(wanted.shape)
    answers = list(spread(_test_causes, (conditionals, wanted, copies, rough), effects, options, "mmd_test"))
    matrices = gather(dict(zip(effects, answers, strict=True)), copies, len(pairs))
    del matrices["df"], matrices["df_resid"]  # the statistic has none
    outcomes = [outcome for causes in answers for outcome in causes.values()]
    notes = untested_notes(series, pairs, matrices["tested"], outcomes)
    if options.lag is None and longest > order:
        notes.append(Note(lags_tried("mmd_test", order, longest), "lags"))
    return Evidence(**matrices, notes=notes)


def _test_causes(shared: tuple[Conditionals, np.ndarray, list[Copy], np.ndarray], effect: int) -> dict:
    """The `Finding` or the refusal for each wanted cause of one effect, given the effect's other drivers."""
    conditionals, wanted, copies, rough = shared
    tester = Tester(conditionals, effect)

    @cache
    def test(cause: int, given: frozenset[int]) -> Finding | TooFewRows:
        try:
            return tester.test(cause, given)
        except TooFewRows as refusal:
            return refusal

    def score(cause: int, given: frozenset[int] = frozenset()) -> float:
        outcome = test(cause, given)
        return outcome.scores if isinstance(outcome, Finding) else 0.0

    # A long delay is one more column, a delayed copy of its cause.
    n_variables = len(wanted) - len(copies)
    others = [column for column in range(n_variables) if column != effect]
    others += [column for column, copy in enumerate(copies, n_variables) if copy.effect == effect]
    drivers: frozenset[int] = frozenset()
    if conditionals.options.conditional and len(others) == 2:
        drivers = frozenset(others)
    elif conditionals.options.conditional and len(others) > 2:
        level = DRIVER_LEVEL / len(others)
        cut = max(level, np.sort(rough[others, effect])[:SHORTLIST][-1])
        candidates = [column for column in others if rough[column, effect] <= cut]
        # Forward selection by the test itself, which sees nonlinear drivers that least squares would miss.
        for candidate in sorted(candidates, key=score, reverse=True)[:SHORTLIST]:
            if len(drivers) < MOST_DRIVERS and score(candidate, drivers) > -np.log10(level):
                drivers |= {candidate}
    # The drivers come last: each needs a fit of its own, and all the others share one.
    causes = sorted(np.flatnonzero(wanted[:, effect]).tolist(), key=lambda cause: cause in drivers)
    return {cause: test(cause, drivers - {cause}) for cause in causes}
