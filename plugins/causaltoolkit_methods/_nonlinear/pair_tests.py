"""Runs a nonlinear test on every pair: chooses the lags and the baselines, and gathers the evidence."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import DataError, OptionError
from causaltoolkit.evidence import Evidence
from causaltoolkit.options import Options
from causaltoolkit.parallel import spread
from causaltoolkit_methods._nonlinear.conditioning import Baseline, Conditioning

LONGEST_DEFAULT_LAG = 8
LONGEST_JOINT_ORDER = 3
SPARE_ROWS = 4
# Memory grows with rows times lags, and with the square of the lags.
LONGEST_LAG, MOST_LAGGED_VALUES = 400, 20_000_000


class Finding(NamedTuple):
    """What a test says of one pair. The default says nothing."""

    p_value: float = 1.0
    lag: int = 0
    sign: int = 0
    effect_size: float = 0.0


@dataclass(frozen=True, eq=False)
class LagSets:
    """The sets of a cause's lags that are tried, with weights that sum to 1.

    The first `order` sets are the single lags. They name a link's delay, even where they have no weight.
    """

    order: int
    sets: tuple[tuple[int, ...], ...]
    weights: np.ndarray

    @classmethod
    def up_to(cls, order: int, *, exactly: bool = False) -> "LagSets":
        """Each lag alone and the first few together, short ones weighing more; or `exactly` all together."""
        every = tuple(range(1, order + 1))
        lengths = {order} if exactly else range(1, min(order, LONGEST_JOINT_ORDER) + 1)
        sets = tuple((lag,) for lag in every) + tuple(every[:length] for length in lengths if length > 1)
        weights = np.array([float(lags == every) if exactly else 1 / lags[-1] for lags in sets])
        return cls(order, sets, weights / weights.sum())

    def of(self, variable: int) -> list[tuple[int, int]]:
        """Every lag of a variable, as terms."""
        return [(variable, lag) for lag in range(1, self.order + 1)]


PairTest = Callable[[Baseline, Sequence[int], LagSets], Iterator[Finding]]


def number_option(options: Options, name: str, least: float, most: float, *, whole: bool = False) -> float:
    """One of a method's own options, checked."""
    value = options.extra[name]
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral if whole else Real)
        or not least <= float(value) <= most
    ):
        kind = "a whole number" if whole else "a number"
        raise OptionError(f"{name} must be {kind} from {least:g} to {most:g}, not {value!r}.")
    return float(value)


def count_option(options: Options, name: str, least: int, most: int) -> int | None:
    """The same for a whole number that the method chooses if it is None."""
    return None if options.extra[name] is None else int(number_option(options, name, least, most, whole=True))


def combine(p_values: np.ndarray, weights: np.ndarray) -> float:
    """One p-value for several dependent tries of one hypothesis, by the Cauchy rule (Liu & Xie 2020).

    A try with p = 1 could test nothing and is left out; none may cancel strong evidence from the others.
    """
    if not (counts := (weights > 0) & (p_values < 1)).any():
        return 1.0
    variates = 1 / np.tan(np.pi * p_values[counts].clip(1e-300, 0.995))
    return float(np.arctan2(weights[counts].sum(), weights[counts] @ variates) / np.pi)


def choose_lags(series: TimeSeries, options: Options) -> LagSets:
    """The user's order, or the longest that a typical column's complete windows can carry."""
    if options.lag is not None:
        return LagSets.up_to(min(options.lag, series.n_rows), exactly=True)
    depths = np.sort([series.depth([column]) for column in range(series.n_variables)], axis=1)
    orders = np.arange(1, min(options.max_lag or LONGEST_DEFAULT_LAG, series.n_rows) + 1)
    rows = np.median([series.n_rows - np.searchsorted(depth, orders) for depth in depths], axis=0)
    if options.max_lag is None:
        fits = (rows >= np.maximum(12 * orders, orders**3)) & (rows >= 0.7 * rows[0])
    else:
        fits = rows >= 4 * orders + SPARE_ROWS
    return LagSets.up_to(max(1, int(fits.sum())))


def run_on_pairs(
    test: PairTest, series: TimeSeries, options: Options, pairs: np.ndarray, name: str
) -> Evidence:
    """The evidence of `test`, which yields a finding for each of the causes that share a baseline."""
    lags = choose_lags(series, options)
    if 3 * lags.order + SPARE_ROWS > series.n_rows:
        raise _too_few_rows(name, options.lag or lags.order)
    if lags.order > (longest := min(LONGEST_LAG, MOST_LAGGED_VALUES // series.n_rows)):
        raise DataError(
            f"{name} takes lags up to {longest} on {series.n_rows:,} rows. "
            "Use a smaller lag, coarser time steps, or gc_var."
        )
    conditioning = Conditioning(series, lags.order, options.conditional)
    effects = np.flatnonzero(pairs.any(axis=0)).tolist()
    tasks = [(effect, np.flatnonzero(pairs[:, effect]).tolist()) for effect in effects]
    table = np.tile(np.array(Finding()), (*pairs.shape, 1))
    tested = np.zeros_like(pairs)
    answers = spread(_test_effect, (test, conditioning, lags), tasks, options, name)
    for effect, findings in zip(effects, answers, strict=True):
        for cause, finding in findings.items():
            table[cause, effect], tested[cause, effect] = finding, True
    if pairs.any() and not tested.any():
        raise _too_few_rows(name, lags.order)

    notes = []
    if lags.order < (options.max_lag or 0):
        notes.append(
            f"The data are too short for max_lag={options.max_lag}: lags up to {lags.order} were tried."
        )
    elif options.lag is None and options.max_lag is None:
        notes.append(f"Lags up to {lags.order} were tried; set max_lag to look for longer delays.")
    if conditioning.is_screened:
        notes.append(
            "With this many variables, each test allows only for those that predict its effect best."
        )
    if len(missed := np.argwhere(pairs & ~tested)):
        example = " -> ".join(series.names[column] for column in missed[0])
        notes.append(f"Too few complete rows to test {len(missed)} of the pairs, such as {example}.")
    p_values, delays, signs, effect_sizes = np.moveaxis(table, -1, 0)
    return Evidence(p_values=p_values, lags=delays, signs=signs, effect_sizes=effect_sizes, notes=notes)


def _test_effect(
    shared: tuple[PairTest, Conditioning, LagSets], task: tuple[int, list[int]]
) -> dict[int, Finding]:
    test, conditioning, lags = shared
    findings: dict[int, Finding] = {}
    for baseline, causes in conditioning.baselines(*task):
        if len(baseline.rows) >= len(baseline.straight) + lags.order + 1 + SPARE_ROWS:
            findings.update(zip(causes, test(baseline, causes, lags), strict=True))
    return findings


def _too_few_rows(name: str, order: int) -> DataError:
    return DataError(
        f"{name} needs at least {2 * order + 1 + SPARE_ROWS} windows of {order + 1} complete time steps in a "
        "row, and no pair of columns has them. Use a smaller lag, or more data with fewer gaps."
    )
