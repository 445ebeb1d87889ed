"""Transfer entropy by nearest neighbours, tested against surrogates.

References
----------
Schreiber, T. (2000). Measuring information transfer. Physical Review Letters 85, 461-464.

Examples
--------
>>> import causaltoolkit as toolkit
>>> from causaltoolkit.testing import linked_frame
>>> toolkit.run("transfer_entropy", linked_frame(), alpha=0.01).direction("x", "y")
'->'
"""

from functools import partial
from itertools import combinations

import numpy as np
from scipy.special import ndtri

from causaltoolkit import Evidence, MethodInfo, Options, TimeSeries, hookimpl
from causaltoolkit.numerics.lags import lag_windows, lagged
from causaltoolkit.numerics.least_squares import NEGLIGIBLE, Projection
from causaltoolkit.numerics.p_values import SMALLEST_P
from causaltoolkit.numerics.ranks import normal_scores
from causaltoolkit.numerics.surrogates import BlockShifts, StoppingRule, surrogate_test
from causaltoolkit.options import DEFAULT_ALPHA
from causaltoolkit.ranges import Whole
from causaltoolkit_methods._nonlinear.conditioning import Baseline
from causaltoolkit_methods._nonlinear.lag_sets import LagSets
from causaltoolkit_methods._nonlinear.pair_tests import Finding, run_on_pairs
from causaltoolkit_methods.transfer_entropy.lag_choice import LagChooser
from causaltoolkit_methods.transfer_entropy.neighbours import NeighbourEstimator, to_grid

# Neighbours lose their meaning in many dimensions, so only the strongest conditions are coordinates.
MOST_COORDINATES = 3
# Regression has taken out most of what they explain, so they get less of the resolution than the pair.
CONDITION_SCALE = 0.6
# Tied conditions would put many neighbours at exactly the k-th distance.
JITTER = 0.03
# Tied values are scattered over this much of their ranks, so that different values stay apart.
TIE_SPAN = 0.8
ROWS_PER_KNOT, MOST_KNOTS = 30, 11
# After a correction for this many pairs only small p-values matter, so the large ones may be coarse.
MANY_PAIRS, FEW_WINS = 40, 2
BONFERRONI_MARGIN = 0.05  # a p-value this far below Bonferroni's level needs no further surrogates


@hookimpl
def describe() -> MethodInfo:
    return MethodInfo(
        name="transfer_entropy",
        summary="Nearest-neighbour transfer entropy against surrogates; finds links of any shape",
        options={"neighbours": None, "surrogates": None},
        ranges={"neighbours": Whole(1, 100), "surrogates": Whole(19, 100_000)},
        min_rows=20,
        max_rows=1_000_000,
        max_variables=100,
        lags_are_hints=True,
    )


@hookimpl
def find_evidence(series: TimeSeries, options: Options, pairs: np.ndarray) -> Evidence:
    rule = StoppingRule(options.extra["surrogates"])
    if options.correction != "none" and pairs.sum() >= MANY_PAIRS:
        overwhelming = BONFERRONI_MARGIN * min(options.level, DEFAULT_ALPHA) / pairs.sum()
        rule = StoppingRule(rule.count, FEW_WINS, overwhelming)
    return run_on_pairs("transfer_entropy", partial(EntropyTest, rule=rule), series, options, pairs)


class EntropyTest:
    """Estimates I(effect; cause's past | baseline), and the same with the cause's past shifted out of step.

    Subtracting a function of the conditions from either side leaves that information as it is. So both
    sides are replaced by their residuals: this removes most of the estimator's bias, and lets a surrogate
    keep the cause's relation to the conditions.
    """

    def __init__(self, series: TimeSeries, options: Options, rule: StoppingRule) -> None:
        values = np.ascontiguousarray(series.values.T)
        # Random numbers belong to a role, not to a column, so that the columns' order does not matter.
        rng = np.random.default_rng([options.seed, 0])
        as_cause, as_effect = 0.5 + TIE_SPAN * (rng.random((2, series.n_rows)) - 0.5)
        self._jitter = rng.uniform(-JITTER, JITTER, (MOST_COORDINATES, series.n_rows))
        self._causes, self._effects = normal_scores(values, as_cause), normal_scores(values, as_effect)
        self._conditions = normal_scores(values)
        self._runs, self._seed, self._rule = series.runs, options.seed, rule
        self._neighbours = options.extra["neighbours"]

    def __call__(self, baseline: Baseline, causes: list[int], lags: LagSets) -> dict[int, Finding]:
        rows = baseline.rows
        given = lagged(self._conditions, baseline.nonlinear, rows)
        model = Projection(lagged(self._conditions, baseline.linear, rows), *_bends(given))
        if model.df_resid <= lags.order:
            return {}
        effect = _unit_variance(model.resid(self._effects[baseline.effect, rows]))
        if not effect.any():  # nothing is left for a cause to explain
            return dict.fromkeys(causes, Finding(n_obs=len(rows)))
        coordinates = CONDITION_SCALE * given[:MOST_COORDINATES] + self._jitter[: len(given), rows]
        estimator = NeighbourEstimator(to_grid(effect), to_grid(coordinates), self._neighbours)
        shifts, unshifted = BlockShifts(self._runs[rows]), np.arange(len(rows))[None]

        def information(past: np.ndarray, chooser: LagChooser, shuffles: np.ndarray) -> np.ndarray:
            # A surrogate chooses its own lags and is made a residual again, just as the data were, so
            # neither step needs a correction.
            sets = chooser.best_sets(shuffles)
            chosen = [past[best].take(shuffle, axis=1) for best, shuffle in zip(sets, shuffles, strict=True)]
            points = to_grid(_unit_variance(model.resid(np.vstack(chosen))))
            return estimator(np.split(points, np.cumsum([len(best) for best in sets])[:-1]))

        def test(cause: int) -> Finding:
            windows = lag_windows(self._causes[cause], range(1, lags.order + 1), rows)
            past = _unit_variance(model.resid(windows))
            chooser, rng = LagChooser(past, effect, lags), np.random.default_rng([self._seed, 1])
            estimate = partial(information, past, chooser)
            observed = estimate(unshifted)[0]
            p_value, null = surrogate_test(observed, lambda n: estimate(shifts.draw(n, rng)), self._rule)
            score = abs(np.log10(max(p_value, SMALLEST_P)))
            lag, order = chooser.strengths(unshifted).argmax() + 1, chooser.best_sets(unshifted)[0][-1] + 1
            return Finding(p_value, score, int(lag), observed - null.mean(), n_obs=len(rows), orders=order)

        return {cause: test(cause) for cause in causes}


def _bends(given: np.ndarray) -> list[np.ndarray]:
    """Regressors that let each of the normal scores `given` bend, and the first few interact."""
    n_rows = given.shape[1]
    n_knots = min(1 + n_rows // ROWS_PER_KNOT, MOST_KNOTS)
    knots = 1.3 * ndtri(np.arange(1, n_knots + 1) / (n_knots + 1))  # quantiles, stretched into the tails
    hinges = [np.abs(given - knot) for knot in knots]
    return hinges + [first * second for first, second in combinations(given[:MOST_COORDINATES], 2)]


def _unit_variance(resid: np.ndarray) -> np.ndarray:
    """Rounding error is not blown up: it becomes 0."""
    variance = np.vecdot(resid, resid)[..., None] / resid.shape[-1]
    return resid * np.where(variance > NEGLIGIBLE, (variance + NEGLIGIBLE) ** -0.5, 0.0)
