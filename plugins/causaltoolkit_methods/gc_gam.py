"""Granger causality in a generalized additive model: one smooth for each lag of the cause.

References
----------
Hastie, T. & Tibshirani, R. (1990). Generalized Additive Models. Chapman & Hall.

Examples
--------
>>> import causaltoolkit as toolkit
>>> from causaltoolkit.testing import linked_frame
>>> toolkit.run("gc_gam", linked_frame(), alpha=0.01).direction("x", "y")
'->'
"""

from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec

import numpy as np

from causaltoolkit import Evidence, MethodInfo, Options, PluginError, TimeSeries, hookimpl
from causaltoolkit.numerics.lags import at_lag, lag_windows, lagged
from causaltoolkit.numerics.least_squares import NEGLIGIBLE, Projection
from causaltoolkit.ranges import Number, Whole
from causaltoolkit_methods._nonlinear.conditioning import Baseline
from causaltoolkit_methods._nonlinear.f_test import AddedFits, Features, FeatureTest
from causaltoolkit_methods._nonlinear.pair_tests import run_on_pairs

SPLINE_SPAN = (0.01, 0.99)  # quantiles; beyond them a smooth goes on as a straight line
NARROWEST_SPAN = 0.1  # in standard deviations; a column of rare events gets its whole range instead


@hookimpl
def describe() -> MethodInfo:
    return MethodInfo(
        name="gc_gam",
        summary="Granger F-test in an additive model of splines; finds curved links",
        options={"splines": None, "smoothing": 0.6},
        ranges={"splines": Whole(4, 30), "smoothing": Number(1e-6, 1e9)},
        min_rows=15,
        max_rows=1_000_000,
        max_variables=300,
        lags_are_hints=True,
    )


@hookimpl
def find_evidence(series: TimeSeries, options: Options, pairs: np.ndarray) -> Evidence:
    if find_spec("pygam") is None:
        raise PluginError(
            "gc_gam needs the package pygam, which is not installed; it does not support Python 3.15 or "
            "later. Use gc_kernel, which finds curved links too, or install pygam under an earlier Python."
        )
    return run_on_pairs("gc_gam", AdditiveTest, series, options, pairs)


def default_splines(n_rows: int) -> int:
    return min(8, 4 + n_rows // 40)


def edge_knots(column: np.ndarray) -> np.ndarray:
    """The span of the splines."""
    edges = np.nanquantile(column, SPLINE_SPAN)
    return edges if edges[1] - edges[0] > NARROWEST_SPAN else np.array([np.nanmin(column), np.nanmax(column)])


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


class AdditiveTest(FeatureTest):
    """Adds penalized smooths of the cause to a baseline of unpenalized ones.

    The baseline is undersmoothed on purpose: any curve that it missed, the cause could take credit for.
    """

    # Smooths, and straight lines: the limit of infinite smoothing, so that linear links lose little power.
    form_weights = np.array([0.5, 0.5])

    def __init__(self, series: TimeSeries, options: Options) -> None:
        splines = options.extra["splines"] or default_splines(series.n_rows)
        bases = np.array([smooth_basis(column, splines) for column in series.values.T])
        super().__init__(series, options, bases)
        self._grams: dict[bytes, dict[int, list[np.ndarray]]] = {}
        self._penalty = np.append(0.0, np.full(splines - 2, options.extra["smoothing"]))

    def restrict(self, baseline: Baseline) -> Projection:
        curves = lagged(self.expansions[:, 1:], baseline.nonlinear, baseline.rows)
        return Projection(lagged(self.values, baseline.linear, baseline.rows), *curves)

    def features(self, baseline: Baseline, expansions: np.ndarray) -> Features:
        def smooths(cause: int, sets: np.ndarray) -> np.ndarray:
            bases = [lag_windows(expansions[cause], lags, baseline.rows) for lags in sets.T.tolist()]
            return np.concatenate(bases) if len(bases) > 1 else bases[0]

        return smooths

    def raw_products(
        self, baseline: Baseline, causes: list[int], stacks: list[np.ndarray], basis: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Smooths do not depend on the baseline, so effects with the same rows share their Gram matrices."""
        key, smooths = baseline.rows.tobytes(), self.features(baseline, self.single)
        grams = self._grams.get(key, {})
        self._grams = {key: grams}
        for cause in set(causes) - grams.keys():
            added = (smooths(cause, stack).swapaxes(0, 1) for stack in stacks)
            grams[cause] = [features @ features.mT for features in added]
        bases, order = self.single[causes].reshape(-1, self.single.shape[-1]), max(map(np.max, stacks))
        products = [at_lag(bases, lag, baseline.rows) @ basis.T for lag in range(1, order + 1)]
        by_lag = np.array(products, float).reshape(order, len(causes), -1, len(basis)).swapaxes(0, 1)
        for place, stack in enumerate(stacks):
            overlaps = by_lag[:, stack - 1].reshape(len(causes), len(stack), -1, len(basis))
            yield np.array([grams[cause][place] for cause in causes], float), overlaps

    def fit(self, gram: np.ndarray, xy: np.ndarray, meat: np.ndarray, ssr: float, df_resid: int) -> AddedFits:
        """Ridge regressions on all functions of each smooth, and then on its first, the line."""
        width, forms = len(self._penalty), []
        penalty = np.tile(self._penalty, gram.shape[-1] // width) + NEGLIGIBLE * df_resid
        for used in (slice(None), slice(None, None, width)):
            inverse = np.linalg.inv(gram[..., used, used] + np.diag(penalty[used]))
            smoother, params = inverse @ gram[..., used, used], np.matvec(inverse, xy[..., used])
            explained, square = np.vecdot(params, xy[..., used]), smoother @ smoother
            trace, square_trace = np.linalg.trace(smoother), np.linalg.trace(square)
            cube_trace = (square * smoother.mT).sum(axis=(-2, -1))
            robust_trace = (inverse * meat[..., used, used]).sum(axis=(-2, -1))
            ssr_left = ssr - explained - np.vecdot(params, penalty[used] * params)
            df_left = df_resid - 2 * trace + square_trace
            forms.append((explained, trace, square_trace, cube_trace, robust_trace, ssr_left, df_left))
        return AddedFits(*np.stack(forms, axis=-1))
