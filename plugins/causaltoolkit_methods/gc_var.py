"""Linear Granger causality in a vector autoregression."""

import numpy as np
from scipy.special import fdtrc

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.evidence import Evidence
from causaltoolkit.hookspec import MethodInfo, hookimpl
from causaltoolkit.options import Options


@hookimpl
def describe() -> MethodInfo:
    return MethodInfo("gc_var", "Linear Granger causality: F-tests in a vector autoregression.")


@hookimpl
def find_evidence(series: TimeSeries, options: Options) -> Evidence:
    n = series.n_variables
    best = None
    for order in [options.lag] if options.lag else range(1, (options.max_lag or 5) + 1):
        windows = series.windows(order)
        past = windows.past.reshape(len(windows), -1)
        past, present = past - past.mean(axis=0), windows.present - windows.present.mean(axis=0)
        inverse = np.linalg.inv(past.T @ past + 1e-10 * np.eye(n * order))
        weights = inverse @ (past.T @ present)
        left = ((present - past @ weights) ** 2).sum(axis=0) + 1e-10
        freedom = max(len(past) - n * order - 1, 1)
        cost = np.log(left / freedom).sum() + 2 * n * n * order / len(past)
        if best is None or (cost < best[0] and freedom > 10):
            best = cost, order, inverse, weights.reshape(n, order, n), left, freedom
    assert best is not None
    _, order, inverse, weights, left, freedom = best
    blocks = inverse.reshape(n, order, n, order)[np.arange(n), :, np.arange(n)]
    gain = (weights * np.linalg.solve(blocks, weights)).sum(axis=1).clip(0)
    strongest = abs(weights).argmax(axis=1)
    return Evidence(
        p_values=fdtrc(order, freedom, gain / order / (left / freedom)),
        lags=strongest + 1,
        signs=np.sign(np.take_along_axis(weights, strongest[:, None], axis=1)[:, 0]),
        effect_sizes=gain / (gain + left),
    )
