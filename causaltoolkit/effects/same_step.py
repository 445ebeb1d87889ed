"""Instantaneous causality: partial correlations of the innovations, given the other variables at that step.

A cheap screen of all pairs comes first. The few that pass are then conditioned on their neighbours, in the
manner of the PC algorithm (Spirtes, Glymour & Scheines 2000), so that a chain a-b-c does not list a-c.
"""

from collections.abc import Sequence

import numpy as np

from causaltoolkit.discovery.links import Cells, LinkTable
from causaltoolkit.effects.ardl import CELLS_AT_ONCE, ROWS_PER_TERM, ArdlSystem
from causaltoolkit.effects.simultaneity import Correlations, standardized
from causaltoolkit.numerics.lags import batches
from causaltoolkit.numerics.least_squares import NEGLIGIBLE
from causaltoolkit.numerics.p_values import adjust
from causaltoolkit.numerics.selection import partial_out
from causaltoolkit.options import Options
from causaltoolkit.text import listed

# The shares of the error rate for a line, and for a curve in each of the two directions.
LINE_SHARE, CURVE_SHARE = 0.9, 0.05
MOST_PARTNERS = 20  # of each variable's associations, the strongest so many are followed up
NEIGHBOURS, MOST_CONDITIONS = 6, 6  # for each end of a pair, and for the pair
NEIGHBOUR_Z = 3.0
# If the neighbours explain most of a correlation, the rest may be their misfit. Its p-value is multiplied.
LEFTOVER_SHARE, LEFTOVER_PENALTY = 1 / 3, 20
PAST_LAGS, PAST_Z = 5, 3.5  # where to look for a common cause that the method missed
LARGEST_SQUARE = 16.0  # so that one outlier is no curve
COMMON_SHARE = 0.8  # if the variables have so many of their rows in common, only those are used
# A hidden driver is named only for an association that is large, and beyond doubt among all pairs tested.
DRIVER_CORRELATION, DRIVER_LEVEL = 0.2, 0.01
# Many followers of one driver stand in for it, so each pair keeps only a trace. The traces then add up.
MANY_PAIRS, TRACE_Z = 10, 1.0
TRACE_SHARE = 0.5  # of a link's own partial correlation: a same-step one beyond this puts it in doubt

COLUMNS = {
    "first": str,
    "second": str,
    "correlation": float,
    "p_value": float,
    "p_adjusted": float,
    "form": str,
}


def find_same_step(
    system: ArdlSystem, resid: np.ndarray, links: LinkTable, names: Sequence[str], options: Options
) -> tuple[list[tuple], list[str]]:
    """The associations among the tested pairs, as rows of `COLUMNS`, and any warning of a hidden driver.

    A pair with a link within the step is not listed, since it has a direction. A hidden driver would give
    it the same link, so it still counts for the warning if the link is marked. `resid` are the
    innovations. The columns of a block share one of the `names`.
    """
    found = links["adjacency"]
    at_once = (found & links["within_step"]) | (found & links["within_step"]).T
    tested = np.triu(links["tested"] | links["tested"].T, 1)
    screened = _screen(resid, system.is_used)
    is_candidate = tested & (adjust(screened, tested, options.correction) <= options.level)
    if not is_candidate.any():
        return [], []

    both_ways = np.minimum(screened, screened.T)
    if is_candidate.sum() > MOST_PARTNERS:
        strength = abs(resid @ resid.T) * (is_candidate | is_candidate.T) - both_ways
        is_close = strength >= np.sort(strength, axis=1)[:, -min(MOST_PARTNERS, len(names)), None]
        is_candidate &= is_close | is_close.T
    first, second = np.nonzero(is_candidate)
    marginal, partial, p_values, z, is_curved = _confirm(
        system, resid, first, second, both_ways < DRIVER_LEVEL
    )
    final = np.ones_like(screened)
    final[first, second] = p_values
    adjusted = adjust(final, tested, options.correction)[first, second]

    rows: dict[frozenset[str], tuple] = {}
    for pair in np.argsort(-abs(partial), kind="stable").tolist():
        if adjusted[pair] <= options.level and not at_once[first[pair], second[pair]]:
            ends, numbers = (names[first[pair]], names[second[pair]]), (partial, p_values, adjusted)
            form = "nonlinear" if is_curved[pair] else "linear"
            rows.setdefault(frozenset(ends), (*ends, *(float(column[pair]) for column in numbers), form))

    in_doubt = found & links["within_step"] & links["possibly_confounded"]
    is_explained = (found | found.T) & ~(in_doubt | in_doubt.T)
    is_suspect = ~is_explained[first, second] & (abs(marginal) >= DRIVER_CORRELATION) & ~is_curved
    if is_suspect.sum() < MANY_PAIRS or np.median(z[is_suspect]) < TRACE_Z:
        is_suspect &= p_values * tested.sum() <= min(DRIVER_LEVEL, options.level)
        is_suspect &= abs(partial) >= LEFTOVER_SHARE * abs(marginal)
    suspects = np.flatnonzero(is_suspect)[np.argsort(-abs(marginal[is_suspect]), kind="stable")]
    involved = dict.fromkeys(names[end[pair]] for pair in suspects for end in (first, second))
    return [*rows.values()], [_driver_note([*involved], marginal[suspects[0]])] if involved else []


def possibly_confounded(same_step: Correlations, cells: Cells, shares: np.ndarray) -> np.ndarray:
    """For the links between the `cells`' columns, which explain these `shares`: could a shared driver?

    Two noisy views of one driver predict each other, but they move together within the step at least as
    closely. A link that acts only later leaves no such trace.
    """
    correlation = abs(same_step.correlation[cells])
    is_clear = correlation_test(correlation, same_step.n_obs[cells] - 2) < DRIVER_LEVEL
    return is_clear & (correlation > TRACE_SHARE * np.sqrt(shares))


def _beyond_line(feature: np.ndarray, resid: np.ndarray, is_used: np.ndarray) -> np.ndarray:
    """A function of each variable's residuals, less its mean and its regression on them."""
    n_obs = np.maximum(np.count_nonzero(is_used, axis=1), 1).astype(np.float32)[:, None]
    feature = (feature - feature.sum(axis=1, keepdims=True) / n_obs) * is_used
    return standardized(feature - np.vecdot(feature, resid)[:, None] / n_obs * resid, is_used)


def _screen(resid: np.ndarray, is_used: np.ndarray) -> np.ndarray:
    """A rough p-value for each pair, on the bold side."""
    from scipy.special import erfc

    present = is_used.astype(np.float32)
    scale = np.sqrt(2 * np.maximum(present @ present.T, 1), dtype=float)
    curved = abs(_beyond_line(abs(resid), resid, is_used) @ resid.T)
    by_line, by_curve = erfc(abs(resid @ resid.T) / scale), erfc(np.maximum(curved, curved.T) / scale)
    return np.minimum(np.minimum(by_line / LINE_SHARE, by_curve / CURVE_SHARE), 1)


def _confirm(
    system: ArdlSystem, resid: np.ndarray, first: np.ndarray, second: np.ndarray, is_near: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Each pair's correlation, its partial one, the p-value and z of that, and whether it is curved."""
    ends = np.append(first, second)
    involved = np.union1d(ends, np.flatnonzero(is_near[ends].any(axis=0)))
    size, is_used = len(involved), system.is_used[involved]
    n_terms = np.count_nonzero(system.is_used, axis=1) - system.df_resid
    if (common := is_used.all(axis=0)).sum() >= COMMON_SHARE * is_used.sum(axis=1).max():
        is_used = np.broadcast_to(common, is_used.shape)
    lines = _without_common_past(resid, involved, is_used)
    folds = abs(lines), np.minimum(lines * lines, LARGEST_SQUARE)
    curves = [_beyond_line(fold, lines, is_used) for fold in folds]
    features, present = np.vstack([lines, *curves]), is_used.astype(np.float32)
    n_obs = np.maximum(present @ present.T, 1)
    correlation = (features @ features.T / np.tile(n_obs, (3, 3))).clip(-1, 1)

    # Each pair is tried as a line, and as a curve in its stronger direction.
    a, b = involved.searchsorted([first, second])
    is_of_a = abs(correlation[size + a, b]) >= abs(correlation[a, size + b])
    left, right = np.append(a, a + size * is_of_a), np.append(b, b + size * ~is_of_a)
    partial, n_given = _least_partial(correlation, n_obs, left, right)
    rows = np.tile(n_obs[a, b], 2)
    df = rows - np.tile(np.maximum(n_terms[first], n_terms[second]), 2) - 1 - n_given
    df /= _kurtosis_correction(features, left, right, rows, correlation)
    p_values = (correlation_test(partial, df).reshape(2, -1) / [[LINE_SHARE], [CURVE_SHARE]]).clip(max=1)
    is_curved = (p_values[1] <= p_values[0]) & (abs(partial[len(a) :]) > abs(partial[: len(a)]))
    best = np.arange(len(a)) + len(a) * is_curved
    marginal = correlation[left, right][best]
    z = partial[best] * np.sign(marginal) * np.sqrt(df[best].clip(0))
    penalty = np.where(abs(partial[best]) < LEFTOVER_SHARE * abs(marginal), LEFTOVER_PENALTY, 1)
    return marginal, partial[best], np.minimum(penalty * p_values.ravel()[best], 1), z, is_curved


def correlation_test(correlation: np.ndarray, df: np.ndarray) -> np.ndarray:
    """The two-sided p-value of Pearson's t-test.

    Examples
    --------
    >>> correlation_test(np.array([0.5]), np.array([18])).round(3).tolist()
    [0.025]
    """
    from scipy.special import betainc

    p_values = betainc(np.maximum(df, 1) / 2, 0.5, 1 - np.square(correlation, dtype=float))
    return np.where(df >= 1, p_values, 1.0)


def _without_common_past(resid: np.ndarray, involved: np.ndarray, is_used: np.ndarray) -> np.ndarray:
    """The residuals of the `involved`, less any earlier innovations that predict two or more of them."""
    lines, length = resid[involved] * is_used, resid.shape[1]
    bar = PAST_Z * np.sqrt(np.count_nonzero(is_used, axis=1))
    common = []
    for lag in range(1, min(PAST_LAGS, length - 1) + 1):
        shared = resid[(abs(resid[:, :-lag] @ lines[:, lag:].T) > bar).sum(axis=1) >= 2, :-lag]
        if len(shared):
            common.append(np.pad(shared, ((0, 0), (lag, 0))))
    if common:
        affordable = is_used.sum(axis=1).min() // (2 * ROWS_PER_TERM)
        past = np.vstack(common, dtype=float)[:affordable] * is_used.any(axis=0)
        params = np.linalg.solve(past @ past.T + NEGLIGIBLE * length * np.eye(len(past)), past @ lines.T)
        lines = (lines - params.T @ past) * is_used
    return standardized(lines, is_used)


def _least_partial(
    correlation: np.ndarray, n_obs: np.ndarray, left: np.ndarray, right: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The partial correlations of pairs of features, and the number of others that each is conditioned on.

    Neighbours join one by one for as long as they weaken the pair. A common effect would strengthen it.
    """
    size = len(n_obs)
    partial, n_given = correlation[left, right].astype(float), np.zeros(len(left))
    if size == 2:
        return partial, n_given
    z = abs(correlation[:size]) * np.sqrt(np.tile(n_obs, 3)) * np.tile(1 - np.eye(size), 3)
    count = min(NEIGHBOURS + 1, 3 * size - 3)  # one more, since the pair's other end is among them
    nearest = np.argpartition(-z, count - 1, axis=1)[:, :count]
    is_neighbour = np.take_along_axis(z, nearest, axis=1) > NEIGHBOUR_Z
    for part in batches(len(left), CELLS_AT_ONCE // (2 * count + 2) ** 2):
        a, b = left[part] % size, right[part] % size
        given, pairs = np.hstack([nearest[a], nearest[b]]), np.arange(len(a))
        is_open = np.hstack([is_neighbour[a], is_neighbour[b]])
        is_open &= (given % size != a[:, None]) & (given % size != b[:, None])
        nodes = np.hstack([left[part, None], right[part, None], given])
        cov = correlation[nodes[:, :, None], nodes[:, None]].astype(float)
        for _ in range(MOST_CONDITIONS):
            variance = np.einsum("pkk->pk", cov)
            is_open &= variance[:, 2:] > 1e-3  # or else it repeats one that has joined
            loads = cov[:, :2, 2:] / np.sqrt(np.maximum(variance[:, None, 2:], 1e-3))
            left_over = np.maximum(variance[:, :2, None] - loads**2, 1e-6).prod(axis=1)
            trials = (cov[:, 0, 1, None] - loads.prod(axis=1)) / np.sqrt(left_over)
            best = np.where(is_open, abs(trials), np.inf).argmin(axis=1)
            is_weaker = is_open[pairs, best] & (abs(trials[pairs, best]) < abs(partial[part]))
            if not is_weaker.any():
                break
            partial[part] = np.where(is_weaker, trials[pairs, best], partial[part])
            n_given[part] += is_weaker
            partial_out(cov, 2 + best, is_weaker, 1e-3)
    return partial, n_given


def _kurtosis_correction(
    features: np.ndarray, left: np.ndarray, right: np.ndarray, rows: np.ndarray, correlation: np.ndarray
) -> np.ndarray:
    """``mean(a² b²) / (1 + 2 r²)``, which is 1 for a Gaussian pair, and divides the degrees of freedom.

    Where two variables are large at the same times (shared volatility, one shared outlier), a few rows
    decide their correlation.
    """
    squares, products = features * features, np.empty(len(left))
    for part in batches(len(left), CELLS_AT_ONCE // features.shape[1]):
        products[part] = np.vecdot(squares[left[part]], squares[right[part]])
    return np.maximum(products / rows / (1 + 2 * correlation[left, right] ** 2), 1)


def _driver_note(names: Sequence[str], correlation: float) -> str:
    size = f"{'as strong as ' if len(names) > 2 else ''}{correlation:.2f}"
    return (
        f"A hidden common driver is plausible: {listed([repr(name) for name in names])} move together within "
        f"one time step (correlation {size}), and neither their past nor another variable explains it. "
        "A link that acts faster than one step looks the same."
    )
