"""Variable screening: what to condition on where there are too many variables to condition on all."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from causaltoolkit.numerics.lags import batches, by_variable, lagged_products
from causaltoolkit.numerics.selection import ForwardSelection

if TYPE_CHECKING:
    from causaltoolkit.data.series import TimeSeries

CELLS_AT_ONCE = 20_000_000
# A candidate that the chosen terms explain but for this share is taken to repeat them.
COLLINEAR = 1e-6


def strongest_drivers(series: TimeSeries, order: int, size: int) -> list[list[int]]:
    """For each variable, up to `size` others whose past predicts it best, strongest first.

    Test a cause given the effect's own past and these drivers, leaving the cause itself out of them.
    This is forward selection among lags 1 to `order`, given the effect's own lags. A missing value
    counts as the mean, so gaps cost no rows.

    Examples
    --------
    >>> from causaltoolkit import TimeSeries
    >>> values = np.random.default_rng(0).normal(size=(200, 3))
    >>> values[1:, 2] += values[:-1, 0]
    >>> strongest_drivers(TimeSeries.from_array(values), order=2, size=1)[2]
    [0]
    """
    lags, targets = LaggedCandidates(by_variable(series.values), order, series.reach), series.values.T
    own_lags = np.arange(series.n_variables * order).reshape(-1, order)
    allowed = np.ones((series.n_variables, series.n_variables), dtype=bool)
    most = np.full(series.n_variables, min(size, series.n_variables - 1))
    chosen = lags.select(targets, own_lags, most, allowed, one_lag_each=True)
    return [[term // order for term in terms] for terms in chosen]


class LaggedCandidates:
    """Lags 1 to `order` of the `features`, never copied. Lag k + 1 of feature f is term ``f * order + k``.

    Parameters
    ----------
    features
        (features, rows), of about unit variance, with 0 in the gaps.
    reach
        For each row, the longest lag that stays within its run. Longer ones count as 0.

    Examples
    --------
    >>> features = np.random.default_rng(0).normal(size=(2, 200))
    >>> target, first = np.roll(features[1:], 2), np.array([[0]])
    >>> LaggedCandidates(features, 3).select(target, first, np.array([1]), np.array([[True, True]]))
    [[4]]
    """

    def __init__(self, features: np.ndarray, order: int, reach: np.ndarray | None = None) -> None:
        self.features, self.order, self.n_rows = features, order, features.shape[1]
        self._reach = None if reach is None or reach[-1] == self.n_rows - 1 else reach

    def select(
        self,
        targets: np.ndarray,
        forced: np.ndarray,
        most: np.ndarray,
        allowed: np.ndarray,
        *,
        one_lag_each: bool = False,
        constant: bool = False,
    ) -> list[list[int]]:
        """For each target, the terms that predict it best, in the order of their choice.

        It stops where the best remaining term is no better than the best of so many would be by chance:
        conditioning on chance winners would shrink the residuals, and so make other causes look stronger.

        Parameters
        ----------
        targets
            (targets, rows), with NaN in the rows to leave out.
        forced, most
            For each target, the terms that enter first and are not returned, and how many may follow.
        allowed
            (targets, features): False keeps a feature from a target.
        one_lag_each
            A feature that has entered offers no further lag.
        constant
            Fit a constant too.
        """
        cells = (self.n_rows + len(self.features) * self.order) * (forced.shape[1] + most.max() + 1)
        chosen = []
        for part in batches(len(targets), CELLS_AT_ONCE // cells):
            chosen += self._select(
                targets[part], forced[part], most[part], allowed[part], one_lag_each, constant
            )
        return chosen

    def _select(
        self,
        targets: np.ndarray,
        forced: np.ndarray,
        most: np.ndarray,
        allowed: np.ndarray,
        one_lag_each: bool,
        constant: bool,
    ) -> list[list[int]]:
        observed = ~np.isnan(targets)
        masks = observed[:1] if (observed == observed[0]).all() else observed
        lengths = self._products(1.0 * masks, self.features**2)
        first = self._columns(forced.ravel()).reshape(*forced.shape, -1) * observed[:, None]
        if constant:
            first = np.hstack([first, observed[:, None]])
        products = partial(self._products, features=self.features)
        search = ForwardSelection(products, lengths, np.where(observed, targets, 0), first, most.max())

        is_open, floor = allowed.copy(), np.broadcast_to(COLLINEAR * lengths + 1e-9, search.lengths.shape)
        by_chance = 2 * np.log(self.order * allowed.sum(axis=1)) + 1
        df_resid = observed.sum(axis=1) - forced.shape[1] - 2
        active, entered = np.arange(len(targets)), forced
        chosen: list[list[int]] = [[] for _ in targets]
        for step in range(most.max()):
            if one_lag_each:
                is_open[active[:, None], entered // self.order] = False
            is_candidate = is_open[active].repeat(self.order, axis=1) & (
                search.lengths[active] > floor[active]
            )
            gains, resid = search.gains(active) * is_candidate, search.resid[active]
            share = (gains.max(axis=1) / (np.vecdot(resid, resid) + 1e-6)).clip(max=1 - 1e-12)
            likelihood_ratio = -(df_resid[active] - step) * np.log1p(-share)
            goes_on = (likelihood_ratio > by_chance[active]) & (step < most[active])
            if not goes_on.any():
                break
            active, terms = active[goes_on], gains.argmax(axis=1)[goes_on]
            search.add(active, self._columns(terms) * observed[active])
            entered = terms[:, None]
            for target, term in zip(active, terms.tolist(), strict=True):
                chosen[target].append(term)
        return chosen

    def _products(self, vectors: np.ndarray, features: np.ndarray) -> np.ndarray:
        return lagged_products(vectors, features, self.order, self._reach).reshape(len(vectors), -1)

    def _columns(self, terms: np.ndarray) -> np.ndarray:
        columns = np.zeros((len(terms), self.n_rows))
        for column, term in zip(columns, terms.tolist(), strict=True):
            feature, earlier = divmod(term, self.order)
            column[earlier + 1 :] = self.features[feature, : -earlier - 1]
        return columns if self._reach is None else columns * (self._reach > terms[:, None] % self.order)
