"""Linear splines for links that are no straight line: of the effect, or of its spread, on the cause."""

from dataclasses import dataclass

import numpy as np

from causaltoolkit.effects.ardl import CELLS_AT_ONCE, SPARE_ROWS, ArdlSystem
from causaltoolkit.effects.equations import margin
from causaltoolkit.effects.responses import Curve
from causaltoolkit.numerics.lags import batches
from causaltoolkit.numerics.least_squares import NEGLIGIBLE, RobustFit

ROWS_PER_KNOT, MOST_KNOTS = 30, 7
SHOWN_RANGE, GRID = (0.02, 0.98), 25  # the cause's quantiles between which a curve is drawn, and its points
# A bend counts if it adds this share of what the line explains, and passes the test at this level.
BEND_SHARE, BEND_LEVEL = 0.25, 1e-4
BEND_CHI2 = 15.0  # the same level, for the one term of the quick check
MONOTONE_SHARE = 0.6  # of a curve's ups and downs must add up to its whole rise, for it to have a sign
MEAN_ABS_TO_SD = np.sqrt(np.pi / 2)


@dataclass(frozen=True, eq=False)
class Bend:
    """A `curve` in standard deviations, the sum of squares that it adds to the line, and its residuals.

    `sign` is 0 if it turns back.
    """

    curve: Curve
    gain: float
    is_significant: bool
    sign: int
    resid: np.ndarray


def may_bend(
    system: ArdlSystem, causes: np.ndarray, effects: np.ndarray, lags: np.ndarray, explained: np.ndarray
) -> np.ndarray:
    """A quick check of many links: whether the size of the cause at its lag predicts the residuals."""
    folded = abs(system.at(np.arange(system.size), 0))
    folded -= folded.mean(axis=1, keepdims=True)
    gain = np.empty(len(causes))
    for part in batches(len(causes), CELLS_AT_ONCE // folded.shape[1]):
        cause, effect = causes[part], effects[part]
        scales = system.scales[effect]
        products = np.vecdot(abs(system.at(cause, lags[part])) / scales, system.resid[effect])
        gain[part] = products**2 / (np.square(folded[cause] / scales).sum(axis=1) + NEGLIGIBLE)
    is_significant = gain * system.df_resid[effects] > BEND_CHI2 * system.ssr[effects]
    return is_significant & (gain > BEND_SHARE / 2 * explained)


def fit_bend(system: ArdlSystem, cause: int, effect: int, is_spread: bool, lag: int | None) -> Bend | None:
    """The spline at `lag`, or at the lag that suits it best. None if the cause has too few values."""
    from scipy.special import chdtrc

    design, variables, lags = system.design(effect)
    is_used = system.is_used[effect]
    terms = np.flatnonzero((variables == cause) & (lags <= system.longest))  # no bins
    resid, scales = system.resid[effect, is_used], system.scales[effect, is_used]
    n_knots = min(max(len(resid) // ROWS_PER_KNOT, 1), MOST_KNOTS, system.df_resid[effect] - SPARE_ROWS)
    if len(terms) == 0 or n_knots < 1:
        return None
    ordered = np.sort(design[terms[0]])
    ends = ordered[(np.array(SHOWN_RANGE) * len(ordered)).astype(int)]
    low, high = ends if ends[0] < ends[1] else ordered[[0, -1]]
    # Knots are quantiles of the values inside the range, so that a cause that is mostly 0 gets them too.
    inner = ordered[(ordered > low) & (ordered < high)]
    places = np.arange(1, n_knots + 1) * len(inner) // (n_knots + 1)
    knots = np.unique(inner[places]) if len(inner) else inner
    if len(knots) == 0 and not is_spread:
        return None

    if is_spread:
        target = MEAN_ABS_TO_SD * abs(resid) * scales
    else:  # what the other variables leave, so that a lag is credited with its line as well as its bend
        target = resid * scales + system.params_of(effect)[terms, None] * design[terms]
    at_lag, borders = terms[lags[terms] == lag], knots if len(knots) else ends[:1]
    term = (
        at_lag[0] if len(at_lag) else terms[_binned_gains(design[terms], target / scales, borders).argmax()]
    )
    hinges = np.maximum(design[term] - knots[:, None], 0)
    line = 0 if is_spread else term
    rows = [design[term], design[-2], hinges, target] if is_spread else [design[:-1], hinges, design[-1]]
    fit = RobustFit(np.vstack(rows), None if is_spread else scales**-2)
    spline = np.append(line, np.arange(-len(knots), 0))
    params, cov = fit.params[0, spline], fit.cov()[np.ix_(spline, spline)]

    grid = np.linspace(low, high, GRID)
    basis = np.vstack([grid, np.maximum(grid - knots[:, None], 0)])
    basis -= np.append(design[term].mean(), hinges.mean(axis=1))[:, None]
    estimate = params @ basis + (target.mean() if is_spread else 0)
    half = margin(system.df_resid[effect]) * np.sqrt(np.maximum(((cov @ basis) * basis).sum(axis=0), 0))
    wald = params[1:] @ np.linalg.solve(cov[1:, 1:] + NEGLIGIBLE**2 * np.eye(len(knots)), params[1:])
    slopes = np.diff(estimate)
    return Bend(
        Curve(int(lags[term]), grid, estimate, estimate - half, estimate + half, is_spread),
        gain=0.0 if is_spread else max(system.ssr[effect] - fit.ssr * (1 + len(knots) / len(resid)), 0),
        is_significant=bool(chdtrc(len(knots), wald) < BEND_LEVEL),
        sign=int(np.sign(slopes.sum())) if abs(slopes.sum()) > MONOTONE_SHARE * abs(slopes).sum() else 0,
        resid=resid if is_spread else fit.resid,
    )


def _binned_gains(causes: np.ndarray, targets: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """For each row of `causes`, the sum of squares that the target's means between the knots explain."""
    size = len(knots) + 1
    bins = ((causes > knots[:, None, None]).sum(axis=0) + size * np.arange(len(causes))[:, None]).ravel()
    centred = np.broadcast_to(targets - targets.mean(axis=-1, keepdims=True), causes.shape).ravel()
    sums, counts = (np.bincount(bins, weights, size * len(causes)) for weights in (centred, None))
    return (sums**2 / np.maximum(counts, 1)).reshape(-1, size).sum(axis=1)
