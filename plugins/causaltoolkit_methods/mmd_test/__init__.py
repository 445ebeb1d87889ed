"""The paper's unsupervised variant: a one-sided test that the mean held-out MMD² is above 0."""

from functools import cache

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.evidence import Evidence
from causaltoolkit.hookspec import MethodInfo, hookimpl
from causaltoolkit.options import Options
from causaltoolkit.parallel import spread
from causaltoolkit_methods._embedding.mmd import Conditionals, TooFewRows, untested_notes
from causaltoolkit_methods.mmd_test.statistic import Finding, Tester

# A product kernel on more variables than this is too coarse to allow for any of them.
MOST_DRIVERS = 4
DRIVER_LEVEL = 0.2  # divided by the number of candidates


@hookimpl
def describe() -> MethodInfo:
    return MethodInfo(
        name="mmd_test",
        summary="Tests whether a cause's past moves the kernel embedding of the effect's next value.",
        min_rows=20,
        max_rows=1_000_000,
        max_variables=300,
    )


@hookimpl
def find_evidence(series: TimeSeries, options: Options, pairs: np.ndarray) -> Evidence:
    effects = np.flatnonzero(pairs.any(axis=0)).tolist()
    answers = spread(_test_causes, (Conditionals(series, options), pairs), effects, options, "mmd_test")
    log_p, lags, sizes = np.zeros((3, *pairs.shape))
    untested, refusals = np.zeros_like(pairs), []
    for effect, findings in zip(effects, answers, strict=True):
        for cause, found in findings.items():
            if isinstance(found, TooFewRows):
                untested[cause, effect] = True
                refusals.append(found)
            else:
                log_p[cause, effect], lags[cause, effect], sizes[cause, effect] = found
    return Evidence(
        p_values=np.exp(log_p),
        scores=np.abs(log_p) / np.log(10),
        lags=lags,
        effect_sizes=sizes,
        notes=untested_notes(series, pairs, untested, refusals),
    )


def _test_causes(shared: tuple[Conditionals, np.ndarray], effect: int) -> dict[int, Finding | TooFewRows]:
    """Each wanted cause of one effect, given the effect's other drivers."""
    conditionals, pairs = shared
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

    others = [column for column in range(len(pairs)) if column != effect]
    drivers: frozenset[int] = frozenset()
    if conditionals.options.conditional and len(others) == 2:
        drivers = frozenset(others)
    elif conditionals.options.conditional and len(others) > 2:
        # Forward selection by the test itself, which sees nonlinear drivers that a linear screen would miss.
        level = np.log(DRIVER_LEVEL / len(others))
        for candidate in sorted(others, key=log_p)[: 3 * MOST_DRIVERS]:
            if len(drivers) < MOST_DRIVERS and log_p(candidate, drivers) < level:
                drivers |= {candidate}
    return {cause: test(cause, drivers - {cause}) for cause in others if pairs[cause, effect]}
