"""The F-test of a cause's nonlinear features, given a baseline, that `gc_gam` and `gc_kernel` share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from causaltoolkit.numerics.lags import at_lag, by_variable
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


class Moments(NamedTuple):
    """Of features that the baseline is projected out of, with the leading axes (causes, sets).

    `covariances` are their products with the residuals. `meat` is their Gram matrix with each row weighted
    by its squared residual over the mean one, as in White's sandwich.
    """

    gram: np.ndarray
    covariances: np.ndarray
    meat: np.ndarray


class Fits(NamedTuple):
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

    def __init__(self, values: np.ndarray, expansions: np.ndarray, level: float) -> None:
        self.values, self.expansions = by_variable(values), expansions
        self._exact_below = max(level, DEFAULT_ALPHA)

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
    def fit(self, moments: Moments, ssr: float, df_resid: int) -> Fits:
        """The unrestricted models, given the restricted one's `ssr` and `df_resid`."""

    def __call__(self, baseline: Baseline, causes: Sequence[int], lags: LagSets) -> list[Finding] | None:
        model = self.restrict(baseline)
        if model.df_resid < 2:
            return None
        resid = model.resid(self.values[baseline.effect, baseline.rows])
        if resid @ resid < NEGLIGIBLE * len(resid):  # nothing is left for a cause to explain
            return [Finding(n_obs=len(resid))] * len(causes)
        batch = max(CELLS_AT_ONCE // (FEATURES_PER_LAG * lags.order) ** 2, 1)
        findings: dict[int, Finding] = {}
        for start in range(0, len(causes), batch):
            some = list(causes[start : start + batch])
            if len(self.values) >= MANY_VARIABLES and len(some) > 1 and lags.order <= HIGHEST_QUICK_ORDER:
                fits, is_trusted = self._quick_fits(baseline, model, resid, some, lags)
                findings.update(zip(some, self._findings(fits, baseline, some, lags), strict=True))
                is_settled = is_trusted & [findings[cause].p_values > self._exact_below for cause in some]
                some = np.compress(~is_settled, some).tolist()
            if some:
                fits = self.fits(baseline, model, resid, some, lags)
                findings.update(zip(some, self._findings(fits, baseline, some, lags), strict=True))
        return [findings[cause] for cause in causes]

    def fits(
        self, baseline: Baseline, model: Projection, resid: np.ndarray, causes: list[int], lags: LagSets
    ) -> Fits:
        """All models of the `causes`, given the restricted `model` and its residuals."""
        features = self.features(baseline, self.expansions)
        parts = []
        for stack in _stacks(lags, resid):
            each = [_moments(features(cause, stack), model, resid) for cause in causes]
            parts.append(
                self.fit(Moments(*map(np.array, zip(*each, strict=True))), resid @ resid, model.df_resid)
            )
        return Fits(*np.concatenate(parts, axis=2))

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

    def _quick_fits(
        self, baseline: Baseline, model: Projection, resid: np.ndarray, causes: list[int], lags: LagSets
    ) -> tuple[Fits, np.ndarray]:
        """The same without forming the features' residuals, and whether it can be trusted for each cause."""
        basis, is_trusted = (
            np.vstack([model.basis, resid], dtype=np.float32),
            np.ones(len(causes), dtype=bool),
        )
        parts = []
        for raw, overlaps in self.raw_products(baseline, causes, _stacks(lags, resid), basis):
            gram = (
                raw * (1 + QUICK_RIDGE * np.eye(raw.shape[-1])) - overlaps[..., :-1] @ overlaps[..., :-1].mT
            )
            is_trusted &= (gram >= TRUSTED_SHARE * raw).diagonal(axis1=-2, axis2=-1).all(axis=(1, 2))
            parts.append(self.fit(Moments(gram, overlaps[..., -1], gram), resid @ resid, model.df_resid))
        return Fits(*np.concatenate(parts, axis=2)), is_trusted

    def _findings(self, fits: Fits, baseline: Baseline, causes: list[int], lags: LagSets) -> list[Finding]:
        memory = _autocorrelation(self.values[[baseline.effect, *causes]], baseline.rows)
        inflation = memory_inflation(memory[0] * memory[1:], len(baseline.rows))
        f_values, df, p_values, ssr, df_resid = (
            array.reshape(len(causes), -1)
            for array in (*fits.f_test(inflation[:, None, None]), fits.ssr, fits.df_resid)
        )
        weights, n_forms = np.outer(lags.weights, self.form_weights).ravel(), len(self.form_weights)
        combined = cauchy_combination(p_values, weights * (p_values < 1))
        # Among p-values that have underflowed to 0, the better fit wins.
        ranks = np.lexsort([ssr / df_resid.clip(1), p_values]).argsort()
        single = ranks[:, : lags.order * n_forms].argmin(axis=1) // n_forms + 1
        best = np.where(weights > 0, ranks, len(weights)).argmin(axis=1)
        orders = np.array([chosen[-1] for chosen in lags.sets])[best // n_forms]
        cells = (np.arange(len(causes)), best)
        n_obs = np.full(len(causes), len(baseline.rows))
        columns = (combined, single, f_values[cells], df[cells], df_resid[cells].clip(0), n_obs, orders)
        return [Finding(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]


def _moments(features: np.ndarray, model: Projection, resid: np.ndarray) -> Moments:
    added = model.resid(features.reshape(-1, len(resid))).reshape(features.shape).swapaxes(0, 1)
    gram, covariances = added @ added.mT, added @ resid
    added *= resid * np.sqrt(len(resid) / (resid @ resid))
    return Moments(gram, covariances, added @ added.mT)


def _stacks(lags: LagSets, resid: np.ndarray) -> list[np.ndarray]:
    return lags.stacks(max(CELLS_AT_ONCE // (FEATURES_PER_LAG * len(resid)), 1))


def _autocorrelation(tracks: np.ndarray, rows: np.ndarray) -> np.ndarray:
    earlier = at_lag(tracks, 1, rows)
    return np.vecdot(at_lag(tracks, 0, rows), earlier) / (np.vecdot(earlier, earlier) + NEGLIGIBLE)
