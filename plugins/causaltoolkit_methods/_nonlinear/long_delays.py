"""Long delays for the nonlinear tests: a scan proposes them, and each becomes a delayed copy of its cause.

The copy is one more column, whose recent lags lie around the delay. So the method's own test judges it,
and the tests of other pairs condition on it.
"""

from dataclasses import dataclass, replace

import numpy as np

from causaltoolkit import Options, TimeSeries
from causaltoolkit.numerics.delays import delay_axis, delay_priors, longest_delay, scan_delays
from causaltoolkit.numerics.lag_regression import LagRegression
from causaltoolkit.numerics.lags import by_variable
from causaltoolkit.numerics.time_axis import TimeAxis
from causaltoolkit_methods._blocks import block_leaders
from causaltoolkit_methods._nonlinear.conditioning import shapes

SCAN_LEVEL = 0.05  # over all pairs
MOST_PER_EFFECT = 3
SCANNED_SHAPES = 2  # linear and quadratic
WHITENING_ORDER = 8


@dataclass(frozen=True)
class Copy:
    """`cause`, `shift` steps earlier, as a candidate for `effect`. `prior` is its share of the error rate."""

    cause: int
    effect: int
    shift: int
    prior: float


def propose_copies(
    series: TimeSeries, order: int, options: Options, pairs: np.ndarray
) -> tuple[list[Copy], int]:
    """The clear delays beyond `order`, and how far the scan went."""
    n_variables, effects = series.n_variables, np.flatnonzero(pairs.any(axis=0))
    by_default = longest_delay(series.n_rows, series.n_runs, SCANNED_SHAPES * n_variables**2)
    axis = delay_axis(series, options.lag or options.max_lag or by_default, order)
    positions, longest = axis.positions, axis.longest
    if longest <= order:
        return [], order
    features = shapes(by_variable(series.values))[:, :SCANNED_SHAPES]
    resid = np.zeros((n_variables, SCANNED_SHAPES, positions[-1] + 1), np.float32)
    for column in range(n_variables):
        rows = np.flatnonzero(series.depth([column]) >= min(order, WHITENING_ORDER))
        for shape in range(SCANNED_SHAPES if len(rows) > 2 * WHITENING_ORDER else 0):
            own_past = LagRegression(features[column, shape, None], rows, min(order, WHITENING_ORDER))
            resid[column, shape, positions[rows]] = own_past.resid(own_past.fit().params)
    observed = axis.place(series.reach >= min(order, WHITENING_ORDER))
    found = scan_delays(resid.reshape(-1, len(observed)), resid[effects, 0], order + 1, longest, observed)

    # The linear and the quadratic scan of a cause are neighbouring rows.
    evidence = found.evidence.reshape(n_variables, SCANNED_SHAPES, -1)
    lags = found.lags.reshape(evidence.shape)
    lags = np.take_along_axis(lags, evidence.argmax(axis=1, keepdims=True), axis=1)[:, 0]
    is_open = np.arange(n_variables)[:, None] != effects if options.conditional else pairs[:, effects]
    evidence = evidence.max(axis=1) / SCANNED_SHAPES * is_open
    priors, lead = delay_priors(longest) / SCANNED_SHAPES, min(order, 2)  # the delay is the copy's lag `lead`
    return [
        Copy(cause, effect, int(lags[cause, place]) - lead, priors[lags[cause, place] - 1])
        for place, effect in enumerate(effects.tolist())
        for cause in np.argsort(-evidence[:, place])[:MOST_PER_EFFECT].tolist()
        if evidence[cause, place] > n_variables * (n_variables - 1) / SCAN_LEVEL
    ], longest


def with_copies(series: TimeSeries, copies: list[Copy], pairs: np.ndarray) -> tuple[TimeSeries, np.ndarray]:
    """The series with a column for each copy, in its cause's block, and the pairs to test among them all."""
    if not copies:
        return series, pairs
    positions = TimeAxis(series, max(copy.shift for copy in copies)).positions
    columns, wanted = [], np.pad(pairs, (0, len(copies)))
    for place, copy in enumerate(copies, start=series.n_variables):
        earlier = np.searchsorted(positions, positions - copy.shift)
        exists = positions[earlier] == positions - copy.shift
        columns.append(np.where(exists, series.values[earlier, copy.cause], np.nan))
        wanted[place, copy.effect] = pairs[copy.cause, copy.effect]
    leaders = block_leaders(series)
    leaders = np.append(leaders, leaders[[copy.cause for copy in copies]])
    names = tuple(map(str, range(len(leaders))))
    blocks = {str(leader): tuple(map(str, np.flatnonzero(leaders == leader))) for leader in leaders}
    values = np.column_stack([series.values, *columns])
    return replace(series, values=values, names=names, original=None, scales=None, blocks=blocks), wanted
