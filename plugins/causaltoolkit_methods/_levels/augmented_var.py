"""A vector autoregression in levels, with extra lags that are fitted but not tested."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from causaltoolkit import DataError, Options, TimeSeries
from causaltoolkit.numerics.lags import affordable_order, by_variable, lag_windows, window_counts
from causaltoolkit.numerics.least_squares import NEGLIGIBLE, LeastSquares, aic
from causaltoolkit.ranges import Range, Whole, switch
from causaltoolkit.text import Note

OPTIONS = {"integration": None, "trend": None}
RANGES: dict[str, Range] = {"integration": Whole(0, 2), "trend": switch}

HIGHEST_ORDER = 12  # unless max_lag is given
FEWEST_DF_RESID = 5  # with fewer, an F statistic has no variance
ROWS_A_REGRESSOR = 3  # for what the method adds by itself: further lags, and the other variables
EXACT_FIT = 1e-6  # of a variable's variance. Rounding error below this must not sway the choice of the order.
MOST_CELLS, MOST_TERMS = 100_000_000, 2000


@dataclass(frozen=True, eq=False)
class AugmentedVar:
    """The specification, to be fitted to any `sample` of the rows with an intercept for each run.

    Attributes
    ----------
    order, extra
        The numbers of tested and of untested lags.
    systems
        (systems, variables): one row of all columns, or a row for each pair of them.
    """

    values: np.ndarray
    depth: np.ndarray
    runs: np.ndarray
    steps: np.ndarray
    order: int
    extra: int
    has_trend: bool
    systems: np.ndarray

    @classmethod
    def specify(
        cls, series: TimeSeries, options: Options, samples: Sequence[np.ndarray], extra: int, has_trend: bool
    ) -> AugmentedVar:
        """The systems that a typical one of the `samples` has rows for, at the user's order or at AIC's."""
        depth, n_variables, least = series.depth(), series.n_variables, options.lag or 1
        limit = options.lag or min(options.max_lag or HIGHEST_ORDER, MOST_TERMS)
        counts = np.median([window_counts(depth[sample], limit + extra) for sample in samples], axis=0)
        counts = counts[extra:]  # by the number of tested lags
        spare_rows = series.n_runs // len(samples) + has_trend
        has_room = counts[least] >= ROWS_A_REGRESSOR * n_variables * (least + extra) + spare_rows
        size = n_variables if options.conditional and has_room else 2
        systems = np.array(list(combinations(range(n_variables), size)))
        by_cost = min(MOST_CELLS // max(map(len, samples)), MOST_TERMS) // n_variables - extra - 1
        if least > by_cost:
            raise DataError(f"At {least} lags this model is too large. Use a smaller lag, or fewer columns.")
        model = cls(_on_one_scale(series), depth, series.runs, series.steps, least, extra, has_trend, systems)
        if options.lag:
            return model
        limit = min(options.max_lag or max(round(counts[1] ** (1 / 3)), 1), by_cost)
        width = ROWS_A_REGRESSOR * size
        spare_rows += width * extra
        highest = affordable_order(counts[: limit + 1], share=0.5, rows_per_lag=width, spare_rows=spare_rows)
        if highest == 1:
            return model
        aicc = np.sum([model._aicc(sample, highest, 1) for sample in samples], axis=(0, 1))
        # A missing own lag lets other variables stand in for it, so each variable alone has a say too. The
        # highest of their many choices counts, which the penalty makes up for.
        alone = replace(model, systems=np.arange(n_variables)[:, None])
        own = np.sum([alone._aicc(sample, highest, 1 + np.log(n_variables)) for sample in samples], axis=0)
        return replace(model, order=int(max(aicc.argmin(), own.argmin(axis=1).max())) + 1)

    @property
    def lag_terms(self) -> np.ndarray:
        """For each variable of a system, the positions of its tested lags among the regressors."""
        return np.arange(self.order * self.systems.shape[1]).reshape(self.order, -1).T

    def rows(self, sample: np.ndarray) -> np.ndarray:
        return sample[self.depth[sample] >= self.order + self.extra]

    def fit(self, sample: np.ndarray) -> LeastSquares | None:
        """The equations of each system; None if the rows are too few.

        The levels are recast as differences and a few older terms. That spans the same regressors and
        leaves the Wald statistics as they are, but keeps the digits that levels would lose.
        """
        rows, size = self.rows(sample), self.systems.shape[1]
        n_regressors = size * (self.order + self.extra)
        df_resid = len(rows) - n_regressors - len(np.unique(self.runs[rows])) - self.has_trend
        if df_resid < FEWEST_DF_RESID:
            return None
        terms = [(self.extra, lag) for lag in range(1, self.order + 1)]
        terms += [(differences, self.order + 1) for differences in range(self.extra)]
        return LeastSquares(self._grams(rows, [*terms, (self.extra, 0)]), size, df_resid)

    def by_pair(self, matrices: np.ndarray) -> np.ndarray:
        """From (systems, causes, effects) to one matrix over all columns."""
        whole = np.zeros((len(self.values),) * 2, matrices.dtype)
        whole[self.systems[:, :, None], self.systems[:, None, :]] = matrices
        return whole

    def notes(self, name: str, options: Options) -> list[Note]:
        lags = "lag 1" if self.order == 1 else f"lags 1 to {self.order}"
        extra = ("no extra lag", "one extra lag", "two extra lags")[self.extra]
        trend = " and a linear trend" if self.has_trend else ""
        notes = [Note(f"{name} tested {lags} in levels, with {extra}{trend}.", "lags")]
        if options.conditional and len(self.systems) > 1:
            text = (
                f"The rows are too few to condition on all variables, so {name} tested each pair by itself."
            )
            notes.append(Note(text, "screened"))
        return notes

    def _aicc(self, sample: np.ndarray, highest: int, strictness: float) -> np.ndarray:
        """Hurvich and Tsai's AICc with its penalty times `strictness`, as (systems, orders from 1)."""
        rows, size = sample[self.depth[sample] >= highest], self.systems.shape[1]
        n_obs, n_params = len(rows) - len(np.unique(self.runs[rows])), size * np.arange(1, highest + 1)
        if n_obs <= n_params[-1] + size + 1:
            return np.zeros((len(self.systems), highest))
        gram = self._grams(rows, [(0, 1), *((1, lag) for lag in range(1, highest)), (1, 0)])
        log_dets = LeastSquares(gram, size).log_dets(n_params, EXACT_FIT)
        return aic(log_dets, n_obs, size * n_params, 2 * strictness, n_obs - n_params - size - 1)

    def _grams(self, rows: np.ndarray, terms: list[tuple[int, int]]) -> np.ndarray:
        """For each system, of its variables' (differences, lag) `terms`, less intercepts and any trend."""
        design = np.empty((len(terms) * len(self.values) + 1, len(rows)))
        for block, (differences, lag) in zip(np.split(design[:-1], len(terms)), terms, strict=True):
            levels = lag_windows(self.values, range(lag + differences, lag - 1, -1), rows)
            block[:] = np.diff(levels, differences, axis=1)[:, 0]
        design[-1] = self.steps[rows]
        _, starts, counts = np.unique(self.runs[rows], return_index=True, return_counts=True)
        design -= (np.add.reduceat(design, starts, axis=1) / counts).repeat(counts, axis=1)
        design, time = design[:-1], design[-1]
        if self.has_trend:
            design -= np.outer(design @ time / max(time @ time, 1), time)
        used = np.hstack([self.systems + len(self.values) * term for term in range(len(terms))])
        gram = design @ design.T
        # What the intercepts and the trend leave of a term that they explain is rounding error.
        gram[np.diag_indices(len(gram))] += NEGLIGIBLE**2 * len(rows)
        return gram[used[:, :, None], used[:, None]]


def _on_one_scale(series: TimeSeries) -> np.ndarray:
    """Each variable over the size of its changes in each run, or the largest run would decide for all."""
    values = by_variable(series.values)
    for variable, changes in zip(values, (series.values - series.shifted(1)).T, strict=True):
        is_known = ~np.isnan(changes)
        squares = np.bincount(series.runs, np.where(is_known, changes, 0) ** 2)
        scales = np.sqrt(squares / np.bincount(series.runs, is_known).clip(1))
        variable /= np.where(scales > NEGLIGIBLE, scales, 1)[series.runs]
    return values
