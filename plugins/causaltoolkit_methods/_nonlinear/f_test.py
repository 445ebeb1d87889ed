"""The F-test of a cause's nonlinear features, given a baseline, that `gc_gam` and `gc_kernel` share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from causaltoolkit import Options, TimeSeries
from causaltoolkit.numerics.lags import at_lag, batches, by_variable
from causaltoolkit.numerics.least_squares import NEGLIGIBLE, Projection
from causaltoolkit.numerics.p_values import cauchy_combination, memory_inflation
from causaltoolkit.options import DEFAULT_ALPHA
from causaltoolkit_methods._nonlinear.conditioning import Baseline
from causaltoolkit_methods._nonlinear.lag_sets import LagSets
from causaltoolkit_methods._nonlinear.pair_tests import Finding

# From this many variables on, a quick pass in single precision and with the classical variance comes first.
# The robust variance can only raise a p-value, so only those that could be links need the exact pass.
MANY_VARIABLES = 12
HIGHEST_QUICK_ORDER = 50  # bounds what the quick pass keeps in memory
# Where the baseline leaves less than this share of a feature, single precision cannot be trusted.
TRUSTED_SHARE = 0.01
QUICK_RIDGE = 1e-5  # as a share of the diagonal; above the rounding error of single precision
FEATURES_PER_LAG = 10  # at most, by default
CELLS_AT_ONCE = 2_000_000

# For a cause and (sets, lags) of its lags, the (features, sets, rows).
Features = Callable[[int, np.ndarray], np.ndarray]


class AddedFits(NamedTuple):
    """Models that each add some features to one baseline, as (causes, sets, forms) arrays.

    Attributes
    ----------
    explained
        The weighted sum of the squares that the added directions explain.
    trace, square_trace, cube_trace
        The sum of those weights, which are the smoother's eigenvalues, of their squares and of their cubes.
    robust_trace
        The sum of the weights, each times the noise variance where its direction lies over the mean one.
    ssr, df_resid
        The sum of squares and the degrees of freedom that are left.
    """

    explained: np.ndarray
    trace: np.ndarray
    square_trace: np.ndarray
    cube_trace: np.ndarray
    robust_trace: np.ndarray
    ssr: np.ndarray
    df_resid: np.ndarray

    def f_test(self, inflation: np.ndarray | float = 1.0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """F, its effective degrees of freedom and its p-value; 1 if the terms add nothing or leave nothing.

        By chance `explained` is a weighted sum of chi-squares. One shifted chi-square with the same first
        three moments stands in for it. The robust trace keeps a spike or a turbulent spell in both series
        from passing for a link. It is an estimate, so it is never allowed to strengthen the evidence.
        """
        is_testable = (self.trace > 0.01) & (self.df_resid >= 1)
        explained, trace, squares, cubes, robust_trace, ssr, df_resid = np.where(is_testable, self, 1.0)
        scale = inflation * np.maximum(robust_trace / trace, 1) * ssr.clip(NEGLIGIBLE) / df_resid
        f_values, df = (1 + (explained / scale - trace) * cubes / squares**2).clip(0), squares**3 / cubes**2
        p_values = fdtrc(df, df_resid, f_values).clip(max=1 - 1e-9)
        return f_values * is_testable, df, np.where(is_testable, p_values, 1.0)


class FeatureTest(ABC):
    """A `PairTest` on `expansions` of each variable, which are (variables, functions, rows).

    Each set of lags may be fitted in several forms, whose shares of the error rate are `form_weights`.
    """

    form_weights = np.ones(1)

    def __init__(self, series: TimeSeries, options: Options, expansions: np.ndarray) -> None:
        self.values, self.expansions = by_variable(series.values), expansions
        self._exact_below = max(options.level, DEFAULT_ALPHA)

    @cached_property
    def single(self) -> np.ndarray:
        """The `expansions` in single precision."""
        return self.expansions.astype(np.float32)

    @abstractmethod
    def restrict(self, baseline: Baseline) -> Projection:
        """The model without the cause."""

    @abstractmethod
    def features(self, baseline: Baseline, expansions: np.ndarray) -> Features:
        """What a cause adds to that model, in the precision of `expansions`."""

    @abstractmethod
    def fit(self, gram: np.ndarray, xy: np.ndarray, meat: np.ndarray, ssr: float, df_resid: int) -> AddedFits:
        """The unrestricted models, given the restricted one's `ssr` and `df_resid`.

        The arrays describe features that the baseline is projected out of, and have the leading axes
        (causes, sets). `xy` are their products with the residuals. `meat` is their `gram` matrix with each
        row weighted by its squared residual over the mean one, as in White's sandwich.
        """

    def __call__(self, baseline: Baseline, causes: list[int], lags: LagSets) -> dict[int, Finding]:
        model = self.restrict(baseline)
        if model.df_resid < 2:
            return {}
        resid = model.resid(self.values[baseline.effect, baseline.rows])
        if resid @ resid < NEGLIGIBLE * len(resid):  # nothing is left for a cause to explain
            return dict.fromkeys(causes, Finding(n_obs=len(resid)))
        findings: dict[int, Finding] = {}
        for batch in batches(len(causes), CELLS_AT_ONCE // (FEATURES_PER_LAG * lags.order) ** 2):
            some = causes[batch]
            if len(self.values) >= MANY_VARIABLES and len(some) > 1 and lags.order <= HIGHEST_QUICK_ORDER:
                findings |= self._quick_pass(baseline, model, resid, some, lags)
            if rest := [cause for cause in some if cause not in findings]:
                fits = self.fits(baseline, model, resid, rest, lags)
                findings |= self._findings(fits, baseline, rest, lags)
        return findings

    def fits(
        self, baseline: Baseline, model: Projection, resid: np.ndarray, causes: list[int], lags: LagSets
    ) -> AddedFits:
        """All models of the `causes`, given the restricted `model` and its residuals."""
        features, parts = self.features(baseline, self.expansions), []
        for stack in _stacks(lags, resid):
            moments = [_moments(features(cause, stack), model, resid) for cause in causes]
            gram, xy, meat = map(np.array, zip(*moments, strict=True))
            parts.append(self.fit(gram, xy, meat, resid @ resid, model.df_resid))
        return AddedFits(*np.concatenate(parts, axis=2))

    def raw_products(
        self, baseline: Baseline, causes: list[int], stacks: list[np.ndarray], basis: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each stack, in single precision, the features' Gram matrices and products with `basis`."""
        features = self.features(baseline, self.single)
        for stack in stacks:
            grams, overlaps = [], []
            for cause in causes:
                added = features(cause, stack)
                overlaps.append((added.reshape(-1, basis.shape[1]) @ basis.T).reshape(*added.shape[:2], -1))
                grams.append(added.swapaxes(0, 1) @ added.transpose(1, 2, 0))
            yield np.array(grams, float), np.array(overlaps, float).swapaxes(1, 2)

    def _quick_pass(
        self, baseline: Baseline, model: Projection, resid: np.ndarray, causes: list[int], lags: LagSets
    ) -> dict[int, Finding]:
        """The findings of those causes that are clearly no link, without forming the features' residuals."""
        basis = np.vstack([model.basis, resid], dtype=np.float32)
        is_trusted, parts = np.ones(len(causes), dtype=bool), []
        for raw, overlaps in self.raw_products(baseline, causes, _stacks(lags, resid), basis):
            with_baseline, xy = overlaps[..., :-1], overlaps[..., -1]
            gram = raw * (1 + QUICK_RIDGE * np.eye(raw.shape[-1])) - with_baseline @ with_baseline.mT
            is_trusted &= (gram >= TRUSTED_SHARE * raw).diagonal(axis1=-2, axis2=-1).all(axis=(1, 2))
            parts.append(self.fit(gram, xy, gram, resid @ resid, model.df_resid))
        findings = self._findings(AddedFits(*np.concatenate(parts, axis=2)), baseline, causes, lags)
        trusted = np.compress(is_trusted, causes).tolist()
        return {cause: findings[cause] for cause in trusted if findings[cause].p_values > self._exact_below}

    def _findings(self, fits: AddedFits, baseline: Baseline, causes: list[int], lags: LagSets) -> dict:
        """Each cause's `Finding`: the p-value of all its models together, and the F of the best."""
        n_obs, n_forms = len(baseline.rows), len(self.form_weights)
        memory = _autocorrelation(self.values[[baseline.effect, *causes]], baseline.rows)
        inflation = memory_inflation(memory[0] * memory[1:], n_obs)
        fits = AddedFits(*np.reshape(fits, (len(fits), len(causes), -1)))
        f_values, df, p_values = fits.f_test(inflation[:, None])
        weights = np.outer(lags.weights, self.form_weights).ravel()
        combined = cauchy_combination(p_values, weights * (p_values < 1))
        # Among p-values that have underflowed to 0, the better fit wins.
        ranks = np.lexsort([fits.ssr / fits.df_resid.clip(1), p_values]).argsort()
        single = ranks[:, : lags.order * n_forms].argmin(axis=1) // n_forms + 1
        best = np.where(weights > 0, ranks, len(weights)).argmin(axis=1)
        cells = (np.arange(len(causes)), best)
        orders = np.array([chosen[-1] for chosen in lags.sets])[best // n_forms]
        tests = (f_values[cells], df[cells], fits.df_resid[cells].clip(0), np.full(len(causes), n_obs))
        table = np.column_stack([combined, np.abs(np.log10(combined)), single, *tests, orders])
        return dict(zip(causes, map(Finding._make, table.tolist()), strict=True))


def _moments(features: np.ndarray, model: Projection, resid: np.ndarray) -> tuple[np.ndarray, ...]:
    """The arrays that `FeatureTest.fit` takes, for one cause."""
    added = model.resid(features.reshape(-1, len(resid))).reshape(features.shape).swapaxes(0, 1)
    gram, xy = added @ added.mT, added @ resid
    added *= resid * np.sqrt(len(resid) / (resid @ resid))
    return gram, xy, added @ added.mT


def _stacks(lags: LagSets, resid: np.ndarray) -> list[np.ndarray]:
    return lags.stacks(CELLS_AT_ONCE // (FEATURES_PER_LAG * len(resid)))


def _autocorrelation(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    earlier = at_lag(values, 1, rows)
    return np.vecdot(at_lag(values, 0, rows), earlier) / (np.vecdot(earlier, earlier) + NEGLIGIBLE)
