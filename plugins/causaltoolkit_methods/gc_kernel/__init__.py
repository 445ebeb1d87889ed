"""Kernel Granger causality (Marinazzo, Pellicoro & Stramaglia 2008)."""

from collections.abc import Iterator, Sequence

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import OptionError, unknown_name
from causaltoolkit.evidence import Evidence
from causaltoolkit.hookspec import MethodInfo, hookimpl
from causaltoolkit.options import Options
from causaltoolkit_methods._nonlinear.conditioning import Baseline, by_variable, lagged
from causaltoolkit_methods._nonlinear.pair_tests import Finding, LagSets, combine, number_option, run_on_pairs
from causaltoolkit_methods._nonlinear.projection import (
    NEGLIGIBLE,
    Fits,
    Projection,
    memory_inflation,
    sign_of,
)
from causaltoolkit_methods.gc_kernel.features import Gaussian, Kernel, Polynomial, leading_products, multiply

KERNELS = ("gaussian", "polynomial", "linear")
# Limits on the rank. Without them a short series would be fitted exactly.
ROWS_PER_FEATURE = 6
MOST_BASELINE_FEATURES = 60
FEATURES_PER_LAG = 10


@hookimpl
def describe() -> MethodInfo:
    return MethodInfo(
        name="gc_kernel",
        summary="Kernel Granger causality; finds curved links and interactions",
        options={"kernel": "gaussian", "width": 1.25, "degree": 2},
        min_rows=15,
        max_rows=1_000_000,
        max_variables=200,
    )


@hookimpl
def find_evidence(series: TimeSeries, options: Options, pairs: np.ndarray) -> Evidence:
    test = KernelTest(series.values, _kernel(options), options.level)
    return run_on_pairs(test, series, options, pairs, "gc_kernel")


def _kernel(options: Options) -> Kernel:
    width = number_option(options, "width", 0.1, 100)
    degree = int(number_option(options, "degree", 1, 5, whole=True))
    if (name := options.extra["kernel"]) not in KERNELS:
        raise OptionError(unknown_name("kernel", name, KERNELS))
    return Gaussian(width) if name == "gaussian" else Polynomial(1 if name == "linear" else degree)


class KernelTest:
    """Correlates what the baseline leaves of the effect with each direction that the cause adds."""

    def __init__(self, values: np.ndarray, kernel: Kernel, level: float) -> None:
        self._values = by_variable(values)
        self._factors = np.array([kernel.factors(column) for column in values.T])
        self._kernel = kernel
        self._level = level

    def __call__(self, baseline: Baseline, causes: Sequence[int], lags: LagSets) -> Iterator[Finding]:
        rows, kernel = baseline.rows, self._kernel
        room = max(1, len(rows) // ROWS_PER_FEATURE)
        given = list(lagged(self._factors, baseline.curved, rows))
        products = leading_products(kernel.degree, len(given), len(given), min(room, MOST_BASELINE_FEATURES))
        straight = lagged(self._values, baseline.straight, rows)
        model = Projection(straight, multiply(kernel, given, products))
        residual = model.residuals(self._values[baseline.effect, rows])
        for cause in causes:
            if residual @ residual < NEGLIGIBLE * len(rows) or model.freedom < 2:
                yield Finding()
                continue
            past = lagged(self._factors, lags.of(cause), rows)
            directions = []
            for chosen in lags.sets:
                factors = [past[lag - 1] for lag in chosen] + given
                most = max(len(chosen), min(room, FEATURES_PER_LAG * len(chosen)))
                products = leading_products(kernel.degree, len(factors), len(chosen), most)
                directions.append(Directions(model.residuals(multiply(kernel, factors, products)), residual))
            fits = Fits(*np.transpose([each.fit(model.freedom) for each in directions]))
            p_values = fits.p_values(memory_inflation(self._values, cause, baseline.effect, rows))
            # Among p-values that have underflowed to 0, the better fit wins.
            ranking = np.lexsort([fits.residuals, p_values])
            single = next(place for place in ranking if place < lags.order)
            best = next(place for place in ranking if lags.weights[place] > 0)
            index = directions[best].filtered_index(model.freedom, self._level)
            line = model.residuals(self._values[cause, rows - single - 1])
            share = directions[single].filtered_index(model.freedom, self._level)
            yield Finding(combine(p_values, lags.weights), single + 1, sign_of(residual, line, share), index)


class Directions:
    """The eigenvectors of the Gram matrix of `added`, the cause's features outside the baseline.

    `gains` holds the sum of squares of the `residual` that each explains.
    """

    def __init__(self, added: np.ndarray, residual: np.ndarray) -> None:
        n_rows, self._total = len(residual), residual @ residual
        spectrum, axes = np.linalg.eigh(added @ added.T)
        kept = spectrum > max(1e-6 * spectrum[-1], NEGLIGIBLE * n_rows)
        lengths = np.sqrt(spectrum[kept])
        terms = (axes[:, kept] / lengths).T @ added
        terms *= residual
        self.gains = terms.sum(axis=1) ** 2
        self._noise = np.vecdot(terms, terms) * (n_rows / self._total)
        self._weights = lengths / lengths.max(initial=NEGLIGIBLE)

    def fit(self, freedom: int) -> tuple[float, ...]:
        """The entries of `Fits`. All directions count, the more so the more the kernel favours them."""
        weights, gains = self._weights, self.gains
        sums = (
            weights @ gains,
            weights.sum(),
            weights @ weights,
            weights**2 @ weights,
            weights @ self._noise,
        )
        return *sums, self._total - gains.sum(), freedom - len(gains)

    def filtered_index(self, freedom: int, level: float) -> float:
        """The sum of the squared correlations that pass Bonferroni's rule, and at least the largest."""
        ones = np.ones_like(self.gains)
        alone = Fits(self.gains, ones, ones, ones, ones, self._total - self.gains, (freedom - 1) * ones)
        passed = self.gains[alone.p_values() * len(ones) <= level]
        return min(1.0, max(passed.sum(), self.gains.max(initial=0.0)) / self._total)
