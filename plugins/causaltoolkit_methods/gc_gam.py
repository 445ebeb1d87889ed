"""Granger causality in a generalized additive model: one smooth for each lag of the cause."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.evidence import Evidence
from causaltoolkit.hookspec import MethodInfo, hookimpl
from causaltoolkit.options import Options
from causaltoolkit_methods._nonlinear.conditioning import Baseline, by_variable, lagged
from causaltoolkit_methods._nonlinear.pair_tests import (
    Finding,
    LagSets,
    combine,
    count_option,
    number_option,
    run_on_pairs,
)
from causaltoolkit_methods._nonlinear.projection import (
    NEGLIGIBLE,
    Fits,
    Projection,
    memory_inflation,
    sign_of,
)

# The part of the level that is spent on straight lines, the limit of infinite smoothing.
STRAIGHT_WEIGHT = 0.5
ROWS_AT_ONCE = 2048  # what fits into the processor's cache


@hookimpl
def describe() -> MethodInfo:
    return MethodInfo(
        name="gc_gam",
        summary="Granger F-test in an additive model of splines; finds curved links",
        options={"splines": None, "smoothing": 0.6},
        min_rows=15,
        max_rows=1_000_000,
        max_variables=300,
    )


@hookimpl
def find_evidence(series: TimeSeries, options: Options, pairs: np.ndarray) -> Evidence:
    splines = count_option(options, "splines", 4, 30) or default_splines(series.n_rows)
    test = AdditiveTest(series.values, splines, number_option(options, "smoothing", 1e-6, 1e9))
    return run_on_pairs(test, series, options, pairs, "gc_gam")


def default_splines(n_rows: int) -> int:
    return min(8, 4 + n_rows // 40)


def edge_knots(column: np.ndarray) -> np.ndarray:
    """The span of the splines. It leaves out the extremes, where a smooth goes on as a straight line."""
    edges = np.nanquantile(column, [0.01, 0.99])
    return edges if edges[1] - edges[0] > 0.1 else np.array([np.nanmin(column), np.nanmax(column)])


def smooth_basis(column: np.ndarray, splines: int) -> np.ndarray:
    """pygam's smooth as (splines - 1, rows): the line, then curves whose penalty is their squared weights."""
    from pygam.utils import b_spline_basis

    filled = np.nan_to_num(column)
    basis = b_spline_basis(filled, edge_knots(column), splines, sparse=False, periodic=False, verbose=False)
    return np.vstack([filled, _curves(splines) @ basis.T])


@cache
def _curves(splines: int) -> np.ndarray:
    from pygam.penalties import derivative

    roughness, axes = np.linalg.eigh(derivative(splines, None).toarray())
    return (axes[:, 2:] / np.sqrt(roughness[2:])).T  # the first two, a constant and a line, are not penalized


class AdditiveTest:
    """Adds penalized smooths of the cause to a baseline of unpenalized ones.

    The baseline is undersmoothed on purpose: any curve that it missed, the cause could take credit for.
    """

    def __init__(self, values: np.ndarray, splines: int, smoothing: float) -> None:
        self._values = by_variable(values)
        self._bases = np.array([smooth_basis(column, splines) for column in values.T])
        self._penalty = np.r_[0.0, np.full(splines - 2, smoothing)]

    def __call__(self, baseline: Baseline, causes: Sequence[int], lags: LagSets) -> Iterator[Finding]:
        rows = baseline.rows
        model, residual = self.restrict(baseline)
        total = residual @ residual
        weights = np.r_[(1 - STRAIGHT_WEIGHT) * lags.weights, STRAIGHT_WEIGHT * lags.weights]
        for cause in causes:
            if total < NEGLIGIBLE * len(rows) or model.freedom < 2:
                yield Finding()
                continue
            added = self.added(model, cause, lags, rows)
            fits = self.fit(added, residual, model.freedom, lags)
            p_values = fits.p_values(memory_inflation(self._values, cause, baseline.effect, rows))
            shares = 1 - (fits.residuals / fits.freedoms.clip(1)) / (total / model.freedom)
            # Among p-values that have underflowed to 0, the better fit wins.
            ranking = np.lexsort([-shares, p_values])
            single = next(place for place in ranking if place % len(lags.sets) < lags.order)
            lag = single % len(lags.sets) + 1
            share = max(0.0, shares[next(place for place in ranking if weights[place] > 0)])
            sign = sign_of(residual, added[(lag - 1) * len(self._penalty)], shares[single])
            yield Finding(combine(p_values, weights), lag, sign, share)

    def restrict(self, baseline: Baseline) -> tuple[Projection, np.ndarray]:
        """The model without the cause, and what it leaves of the effect."""
        rows = baseline.rows
        curves = lagged(self._bases[:, 1:], baseline.curved, rows).reshape(-1, len(rows))
        model = Projection(lagged(self._values, baseline.straight, rows), curves)
        return model, model.residuals(self._values[baseline.effect, rows])

    def added(self, model: Projection, cause: int, lags: LagSets, rows: np.ndarray) -> np.ndarray:
        """What that model leaves of the cause's basis at every lag."""
        return model.residuals(lagged(self._bases, lags.of(cause), rows).reshape(-1, len(rows)))

    def fit(self, added: np.ndarray, residual: np.ndarray, freedom: int, lags: LagSets) -> Fits:
        """Fit each set of lags with smooths, then each with lines. All share one pass over the rows."""
        n_rows, total = len(residual), residual @ residual
        gram, noise_gram = np.zeros((2, len(added), len(added)))
        for start in range(0, n_rows, ROWS_AT_ONCE):
            part = added[:, start : start + ROWS_AT_ONCE]
            weighted = part * residual[start : start + ROWS_AT_ONCE]
            gram += part @ part.T
            noise_gram += weighted @ weighted.T * (n_rows / total)
        covariances = added @ residual
        penalty = np.tile(self._penalty, lags.order) + NEGLIGIBLE * n_rows
        penalized = gram + np.diag(penalty)

        parts = []
        for columns in _column_batches(lags.sets, len(self._penalty)):
            block = (columns[:, :, None], columns[:, None, :])
            inverse = np.linalg.inv(penalized[block])
            shrinkage = inverse @ gram[block]
            weights = np.matvec(inverse, covariances[columns])
            gain = np.vecdot(weights, covariances[columns])
            parts.append(
                [
                    gain,
                    total - gain - np.vecdot(weights, penalty[columns] * weights),
                    np.einsum("sii->s", shrinkage),
                    np.einsum("sij,sji->s", shrinkage, shrinkage),
                    np.einsum("sij,sji->s", shrinkage @ shrinkage, shrinkage),
                    np.einsum("sij,sij->s", inverse, noise_gram[block]),
                ]
            )
        gain, left, trace, square_trace, cube_trace, noise_trace = np.concatenate(parts, axis=1)
        return Fits(
            gain, trace, square_trace, cube_trace, noise_trace, left, freedom - 2 * trace + square_trace
        )


@cache
def _column_batches(sets: tuple[tuple[int, ...], ...], width: int) -> list[np.ndarray]:
    """The columns of each model, smooths first; models of one size are stacked to be solved together."""
    stacks = [np.array(list(alike)) - 1 for _, alike in groupby(sets, len)]
    return [
        (width * stack[:, :, None] + np.arange(used)).reshape(len(stack), -1)
        for used in (width, 1)
        for stack in stacks
    ]
