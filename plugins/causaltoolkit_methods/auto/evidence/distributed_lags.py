"""Regressions on means over ever longer windows of the past and of the future, for slow responses.

A few such means stand for any smooth lag distribution (Corsi 2009), and average sensor noise away. An input
that nothing feeds back into shows in Sims's (1972) test: its future adds nothing to its past and present.
"""

from functools import cache

import numpy as np

from causaltoolkit.numerics.least_squares import nested_ssr
from causaltoolkit.numerics.selection import RIDGE
from causaltoolkit_methods.auto.evidence.dictionary import unit
from causaltoolkit_methods.auto.evidence.naming import Features, named
from causaltoolkit_methods.auto.evidence.ridge_var import precision_matrix, ridge_fit
from causaltoolkit_methods.auto.evidence.timeline import Timeline

# The first and last lag of each window. Negative lags lie in the future.
WINDOWS = np.array(
    [(0, 0), (1, 1), (2, 2), (3, 4), (5, 9), (10, 24), (25, 80), (-1, -1), (-4, -2), (-24, -5)]
)
NOW, PAST, FUTURE = [0], [1, 2, 3, 4, 5, 6], [7, 8, 9]
SCALES = ("values", "ranks")
STEPS = ("lags 1-2", "lags 3-9", "lags 10-80")
FROM_PRESENT = ("present", "lag 1", "lags 2-4", "lags 5-80")


def distributed_lags(timeline: Timeline) -> tuple[Features, Features]:
    """The features of the pairs as ``[effect, cause]``, and those of the variables.

    All are measured on the values and on their ranks, which tame a skewed amount.
    """
    means = _window_means(timeline)
    n, width, n_rows = means.shape[1:]
    flat = means.reshape(len(SCALES), -1, n_rows)
    gram = (flat @ flat.mT).reshape(-1, n, width, n, width).transpose(1, 3, 0, 2, 4)
    own = gram[np.arange(n), np.arange(n)]
    # For each pair and scale, the Gram matrix of the effect's windows and then the cause's.
    joint = np.empty((n, n, len(SCALES), 2 * width, 2 * width))
    joint[..., :width, :width], joint[..., width:, width:] = own[:, None], own
    joint[..., :width, width:], joint[..., width:, :width] = gram, gram.mT
    joint += RIDGE * np.eye(2 * width)

    def with_cause(effect: list[int], cause: list[int]) -> np.ndarray:
        return _log_ssr(joint, [*effect, *(width + window for window in cause)])[..., len(effect) :]

    granger, given_present = with_cause(PAST, PAST + NOW + FUTURE), with_cause(PAST, NOW + PAST)
    output_error, future_first = with_cause([], NOW + PAST + FUTURE), with_cause([], NOW + FUTURE + PAST)
    df_resid = max(n_rows - 12, n_rows / 2)
    granger_z = np.sqrt(df_resid * _gains(granger, [0, 2, 4, 6, 7, 8, 10]))
    given_present_z = np.sqrt(df_resid * _gains(given_present, [0, 1, 2, 4, 7]))
    without_own = 20 * _gains(output_error, [0, 1, 3, 5, 7, 10])
    given_all = np.dstack([_given_all(scale) for scale in means])
    pairs = {
        _on_both("distributed lags", (*STEPS, "present", "next step", "later")): granger_z,
        _on_both("distributed lags after the present", FROM_PRESENT): given_present_z,
        _on_both("log gain of distributed lags", ("past", "present")): 20 * _gains(granger, [0, 6, 7]),
        _on_both("log gain without own lags", ("present", *STEPS, "future")): without_own,
        _on_both("log gain with the future first", ("future", "past")): 20 * _gains(future_first, [1, 4, 10]),
        _on_both("distributed lags given all", ("pasts", "pasts and presents", "present")): given_all,
    }
    own_gains = _gains(_log_ssr(own + RIDGE * np.eye(width), PAST), [0, 2, 4, 6])
    return pairs, {_on_both("log gain of own lags", STEPS): np.arcsinh(20 * own_gains)}


def _gains(log_ssr: np.ndarray, borders: list[int]) -> np.ndarray:
    """The log variance ratio of the terms between each two `borders`."""
    return np.maximum(log_ssr[..., borders[:-1]] - log_ssr[..., borders[1:]], 0)


@cache
def _on_both(kind: str, members: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for scale in SCALES for name in named(f"{kind}, {scale},", members))


def _log_ssr(gram: np.ndarray, terms: list[int]) -> np.ndarray:
    """Of column 0, before any of the `terms` is fitted and after each."""
    order = np.array([*terms, 0])
    return np.log(nested_ssr(gram[..., order[:, None], order])[..., 0, :])


def _window_means(timeline: Timeline) -> np.ndarray:
    """Unit columns as (scales, variables, windows, rows). A window with no value repeats the nearer one."""
    n, length = timeline.values.shape
    # No window may reach into another run, and short data cannot afford the long ones.
    longest = min(timeline.longest_delay, max(len(timeline.rows) // 5, 2), WINDOWS.max())
    totals = np.zeros((3, n, length + 2 * longest + 1))
    totals[..., longest + 1 : -longest] = timeline.values, timeline.ranks, timeline.observed
    np.cumsum(totals, axis=-1, out=totals)
    means = np.zeros((len(SCALES), n, len(WINDOWS), len(timeline.rows)))
    for place, (first, last) in enumerate(WINDOWS.tolist()):
        first, last = max(first, -longest), min(last, longest)
        if first <= last:
            sums = timeline.back(totals, first - 1 - longest) - timeline.back(totals, last - longest)
            means[:, :, place] = means[:, :, 0 if first == -1 else place - 1]
            np.divide(sums[:2], sums[2], out=means[:, :, place], where=sums[2] > 0.5)
    return unit(means)


def _given_all(means: np.ndarray) -> np.ndarray:
    """Root Wald statistics of each cause's past given all pasts, and all presents too; and of its present."""
    n, _, n_rows = means.shape
    # Fewer, wider windows where the rows are few for the variables.
    windows = means[:, PAST[: int(np.clip(n_rows // (6 * n), 1, len(PAST)))]]
    width = windows.shape[1]
    past, present = windows.reshape(-1, n_rows), means[:, 0]
    fit, resid = ridge_fit(past, present)
    covariance = resid @ resid.T + RIDGE * np.eye(n)
    precision = precision_matrix(unit(resid)) / np.sqrt(
        np.outer(covariance.diagonal(), covariance.diagonal())
    )
    blocks = np.linalg.inv(fit.inverse.reshape(n, width, n, width)[np.arange(n), :, np.arange(n)])
    params, df_resid = fit.params, fit.df_resid

    def wald(weights: np.ndarray, ssr: np.ndarray) -> np.ndarray:
        weights = weights.reshape(n, n, width)
        return np.sqrt(df_resid * np.vecdot(weights, np.matvec(blocks, weights)).clip(0) / ssr[:, None])

    diagonal = precision.diagonal()
    present = np.sqrt(df_resid) * np.abs(precision) / np.sqrt(np.outer(diagonal, diagonal))
    structural = precision @ params / diagonal[:, None]
    return np.dstack([wald(params, covariance.diagonal()), wald(structural, 1 / diagonal), present])
