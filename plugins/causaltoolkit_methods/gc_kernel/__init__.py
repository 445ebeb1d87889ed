"""Kernel Granger causality: a linear Granger test in the feature space of a kernel.

References
----------
Marinazzo, D., Pellicoro, M. & Stramaglia, S. (2008). Kernel method for nonlinear Granger causality.
Physical Review Letters 100, 144103.

Examples
--------
>>> import causaltoolkit as toolkit
>>> from causaltoolkit.testing import linked_frame
>>> toolkit.run("gc_kernel", linked_frame(), kernel="polynomial", alpha=0.01).direction("x", "y")
'->'
"""

import numpy as np

from causaltoolkit import Evidence, MethodInfo, Options, TimeSeries, hookimpl
from causaltoolkit.numerics.lags import lag_windows, lagged
from causaltoolkit.numerics.least_squares import NEGLIGIBLE, Projection
from causaltoolkit.ranges import Choice, Number, Whole
from causaltoolkit_methods._nonlinear.conditioning import Baseline
from causaltoolkit_methods._nonlinear.f_test import FEATURES_PER_LAG, AddedFits, Features, FeatureTest
from causaltoolkit_methods._nonlinear.pair_tests import run_on_pairs
from causaltoolkit_methods.gc_kernel.feature_maps import Gaussian, Polynomial, product_features

# Limits on the rank. Without them a short series would be fitted exactly.
ROWS_PER_FEATURE = 6
MOST_BASELINE_FEATURES = 60
SMALLEST_EIGENVALUE = 1e-6  # as a share of the largest


@hookimpl
def describe() -> MethodInfo:
    return MethodInfo(
        name="gc_kernel",
        summary="Kernel Granger causality; finds curved links and interactions",
        options={"kernel": "gaussian", "width": 1.25, "degree": 2},
        ranges={
            "kernel": Choice("gaussian", "polynomial", "linear"),
            "width": Number(0.1, 100),
            "degree": Whole(1, 5),
        },
        min_rows=15,
        max_rows=1_000_000,
        max_variables=200,
        lags_are_hints=True,
    )


@hookimpl
def find_evidence(series: TimeSeries, options: Options, pairs: np.ndarray) -> Evidence:
    return run_on_pairs("gc_kernel", KernelTest, series, options, pairs)


class KernelTest(FeatureTest):
    """Correlates the baseline's residuals with each direction that the cause adds to the feature space."""

    def __init__(self, series: TimeSeries, options: Options) -> None:
        name, width, degree = (options.extra[option] for option in ("kernel", "width", "degree"))
        kernel = Gaussian(width) if name == "gaussian" else Polynomial(1 if name == "linear" else degree)
        super().__init__(series, options, np.array([kernel.factors(column) for column in series.values.T]))
        self._kernel = kernel

    def restrict(self, baseline: Baseline) -> Projection:
        given = list(lagged(self.expansions, baseline.nonlinear, baseline.rows))
        curves = product_features(self._kernel, given, [], min(_room(baseline), MOST_BASELINE_FEATURES))
        return Projection(lagged(self.values, baseline.linear, baseline.rows), curves)

    def features(self, baseline: Baseline, expansions: np.ndarray) -> Features:
        given = list(lagged(expansions, baseline.nonlinear, baseline.rows))

        def with_the_cause(cause: int, sets: np.ndarray) -> np.ndarray:
            past = [lag_windows(expansions[cause], lags, baseline.rows) for lags in sets.T.tolist()]
            most = max(len(past), min(_room(baseline), FEATURES_PER_LAG * len(past)))
            return product_features(self._kernel, past, given, most)

        return with_the_cause

    def fit(self, gram: np.ndarray, xy: np.ndarray, meat: np.ndarray, ssr: float, df_resid: int) -> AddedFits:
        """Along the eigenvectors of the Gram matrix, each weighted by the root of its eigenvalue."""
        spectrum, axes = np.linalg.eigh(gram)
        largest = spectrum[..., -1:].clip(NEGLIGIBLE)
        is_kept = spectrum > np.maximum(SMALLEST_EIGENVALUE * largest, NEGLIGIBLE * df_resid)
        axes *= (np.where(is_kept, spectrum, np.inf) ** -0.5)[..., None, :]
        squares, weights = np.vecmat(xy, axes) ** 2, np.sqrt(is_kept * spectrum / largest)
        noise = (meat @ axes * axes).sum(axis=-2)
        summands = (weights * squares, weights, weights**2, weights**3, weights * noise, squares, is_kept)
        *traces, explained, rank = np.sum(summands, axis=-1, keepdims=True)
        return AddedFits._make([*traces, ssr - explained, df_resid - rank])


def _room(baseline: Baseline) -> int:
    return max(1, len(baseline.rows) // ROWS_PER_FEATURE)
