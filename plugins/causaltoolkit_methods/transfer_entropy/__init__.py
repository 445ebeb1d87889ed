"""Transfer entropy by nearest neighbours, tested against surrogates."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations

import numpy as np
from scipy.special import ndtri

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.evidence import Evidence
from causaltoolkit.hookspec import MethodInfo, hookimpl
from causaltoolkit.numerics.surrogates import BlockShifts
from causaltoolkit.options import Options
from causaltoolkit_methods._nonlinear.conditioning import Baseline, lagged
from causaltoolkit_methods._nonlinear.pair_tests import Finding, LagSets, count_option, run_on_pairs
from causaltoolkit_methods._nonlinear.projection import NEGLIGIBLE, Projection, sign_of
from causaltoolkit_methods.transfer_entropy.lag_choice import LagChooser
from causaltoolkit_methods.transfer_entropy.neighbours import NeighbourEstimator, to_grid

# Neighbours lose their meaning in many dimensions, so only the most telling conditions are coordinates.
MOST_COORDINATES = 3
# Regression has taken out most of what they explain, so they get less of the resolution than the pair.
CONDITION_SCALE = 0.6
# Tied conditions would put many neighbours at exactly the k-th distance.
JITTER = 0.03
# Tied values are scattered over this much of their ranks, so that different values stay apart.
TIE_SPAN = 0.8
ROWS_PER_KNOT, MOST_KNOTS = 30, 11


@hookimpl
def describe() -> MethodInfo:
    return MethodInfo(
        name="transfer_entropy",
        summary="Nearest-neighbour transfer entropy against surrogates; finds links of any shape",
        options={"neighbours": None, "surrogates": None},
        min_rows=20,
        max_rows=1_000_000,
        max_variables=50,
    )


@hookimpl
def find_evidence(series: TimeSeries, options: Options, pairs: np.ndarray) -> Evidence:
    neighbours = count_option(options, "neighbours", 1, 100)
    surrogates = count_option(options, "surrogates", 19, 100_000)
    test = EntropyTest(series, neighbours, surrogates, options.seed)
    return run_on_pairs(test, series, options, pairs, "transfer_entropy")


def normal_scores(column: np.ndarray, tie_breaker: np.ndarray | float = 0.5) -> np.ndarray:
    """The normal quantiles of the ranks; 0 where a value is missing.

    Tied values share a span of ranks. `tie_breaker`, between 0 and 1, says where in it each one falls.
    """
    observed = ~np.isnan(column)
    order = np.argsort(column)[: observed.sum()]
    level = np.r_[0, np.cumsum(np.diff(column[order]) > 1e-9)]
    counts = np.bincount(level)
    within = np.broadcast_to(tie_breaker, column.shape)[order] * (counts[level] - 1) + 0.5
    scores = np.zeros(len(column))
    scores[order] = ndtri(((counts.cumsum() - counts)[level] + within) / len(order))
    return scores


class EntropyTest:
    """Estimates I(effect; cause's past | baseline), and the same with the cause's past turned out of step.

    Subtracting a function of the conditions from either side leaves that information as it is. So both
    sides are replaced by their residuals: this removes most of the estimator's bias, and lets a surrogate
    keep the cause's relation to the conditions.
    """

    def __init__(self, series: TimeSeries, neighbours: int | None, surrogates: int | None, seed: int) -> None:
        columns = series.values.T
        # Random numbers belong to a role, not to a column, so that the columns' order does not matter.
        rng = np.random.default_rng([seed, 0])
        as_cause, as_effect = 0.5 + TIE_SPAN * (rng.random((2, series.n_rows)) - 0.5)
        self._jitter = rng.uniform(-JITTER, JITTER, (MOST_COORDINATES, series.n_rows))
        self._causes = np.array([normal_scores(column, as_cause) for column in columns])
        self._effects = np.array([normal_scores(column, as_effect) for column in columns])
        self._conditions = np.array([normal_scores(column) for column in columns])
        self._runs = series.runs
        self._neighbours, self._surrogates, self._seed = neighbours, surrogates, seed

    def __call__(self, baseline: Baseline, causes: Sequence[int], lags: LagSets) -> Iterator[Finding]:
        rows = baseline.rows
        given = lagged(self._conditions, baseline.curved, rows)
        model = Projection(lagged(self._conditions, baseline.straight, rows), *_bends(given))
        effect = _unit_variance(model.residuals(self._effects[baseline.effect, rows]))
        coordinates = CONDITION_SCALE * given[:MOST_COORDINATES] + self._jitter[: len(given), rows]
        estimator = NeighbourEstimator(to_grid(effect), to_grid(coordinates), self._neighbours)
        shifts = BlockShifts(self._runs[rows])
        for cause in causes:
            if not effect.any() or model.freedom <= lags.order:
                yield Finding()
                continue
            past = _unit_variance(model.residuals(lagged(self._causes, lags.of(cause), rows)))
            chooser = LagChooser(past, effect, lags)
            information = partial(_information, past, chooser, model, estimator)
            rng = np.random.default_rng([self._seed, 1])
            observed, p_value, null = shifts.test(information, rng, self._surrogates)
            # For Gaussian data this is the share of the unexplained variance that the cause explains.
            share = -np.expm1(-2 * max(0.0, observed - null.mean()))
            lag = int(chooser.strengths(np.arange(len(rows))).argmax()) + 1
            yield Finding(p_value, lag, sign_of(effect, past[lag - 1], share), share)


def _information(
    past: np.ndarray,
    chooser: LagChooser,
    model: Projection,
    estimator: NeighbourEstimator,
    orders: np.ndarray,
) -> np.ndarray:
    """The estimate for each of the `orders` of the past's rows.

    A surrogate chooses its own lags and is made a residual again, just as the data were, so neither step
    needs a correction.
    """
    chosen = [past[chooser.best_set(order)].take(order, axis=1) for order in orders]
    points = to_grid(_unit_variance(model.residuals(np.vstack(chosen))))
    ends = np.cumsum([len(source) for source in chosen])
    return estimator(np.split(points, ends[:-1]))


def _bends(given: np.ndarray) -> list[np.ndarray]:
    """Regressors that let each of the normal scores `given` bend, and the first few interact."""
    n_rows = given.shape[1]
    n_knots = min(1 + n_rows // ROWS_PER_KNOT, MOST_KNOTS)
    knots = 1.3 * ndtri(np.arange(1, n_knots + 1) / (n_knots + 1))  # quantiles, stretched into the tails
    hinges = [np.abs(given - knot) for knot in knots]
    return hinges + [first * second for first, second in combinations(given[:MOST_COORDINATES], 2)]


def _unit_variance(residuals: np.ndarray) -> np.ndarray:
    """Rounding error is not blown up: it becomes 0."""
    variance = (residuals * residuals).mean(axis=-1, keepdims=True)
    return residuals * np.where(variance > NEGLIGIBLE, (variance + NEGLIGIBLE) ** -0.5, 0.0)
