"""Forward selection: what to condition on where there are too many variables to condition on all."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from causaltoolkit.numerics.lags import by_variable, lagged_products

CELLS_AT_ONCE = 20_000_000
# A candidate that the chosen terms explain but for this share is taken to repeat them.
COLLINEAR = 1e-6


class Series(Protocol):
    """What `strongest_drivers` reads of a `TimeSeries`."""

    @property
    def values(self) -> np.ndarray: ...

    @property
    def reach(self) -> np.ndarray: ...


def strongest_drivers(series: Series, order: int, size: int) -> list[list[int]]:
    """For each variable, up to `size` others whose past predicts it best, strongest first.

    Test a cause given the effect's own past and these drivers, leaving the cause itself out of them.
    This is `forward_selection` among lags 1 to `order`, given the effect's own lags. A missing value
    counts as the mean, so gaps cost no rows.

    Examples
    --------
    >>> from causaltoolkit import TimeSeries
    >>> values = np.random.default_rng(0).normal(size=(200, 3))
    >>> values[1:, 2] += values[:-1, 0]
    >>> strongest_drivers(TimeSeries.from_array(values), order=2, size=1)[2]
    [0]
    """
    n_variables = series.values.shape[1]
    own_lags = np.arange(n_variables * order).reshape(n_variables, order)
    chosen = forward_selection(
        by_variable(series.values),
        order,
        series.values.T,
        own_lags,
        min(size, n_variables - 1),
        reach=series.reach,
        one_lag_each=True,
    )
    return [[term // order for term in terms] for terms in chosen]


def forward_selection(
    features: np.ndarray,
    order: int,
    targets: np.ndarray,
    forced: np.ndarray,
    most: int | np.ndarray,
    *,
    allowed: np.ndarray | None = None,
    reach: np.ndarray | None = None,
    one_lag_each: bool = False,
    constant: bool = False,
) -> list[list[int]]:
    """For each target, the lagged features that predict it best, in the order of their choice.

    It stops where the best remaining term is no better than the best of so many would be by chance:
    conditioning on chance winners would shrink the residuals, and so make every other cause look stronger.
    Lag k + 1 of feature f is term ``f * order + k``. The lags are never copied.

    Parameters
    ----------
    features
        (features, rows), of about unit variance, with 0 in the gaps. Its precision is that of the search.
    order
        The longest lag.
    targets
        (targets, rows), with NaN in the rows to leave out.
    forced
        (targets, terms) that enter first, and are not returned.
    most
        The number of terms that may follow, for all targets or for each.
    allowed
        (targets, features): False keeps a feature from a target.
    reach
        For each row, the longest lag that stays within its run. Longer ones count as 0.
    one_lag_each
        A feature that has entered offers no further lag.
    constant
        Fit a constant too.

    Examples
    --------
    >>> features = np.random.default_rng(0).normal(size=(2, 200))
    >>> forward_selection(features, 3, np.roll(features[1:], 2), forced=np.array([[0]]), most=1)
    [[4]]
    """
    limits = np.broadcast_to(most, len(targets))
    if allowed is None:
        allowed = np.ones((len(targets), len(features)), dtype=bool)
    candidates = _Candidates(features, order, reach)
    batch = max(1, CELLS_AT_ONCE // (features.shape[1] * (forced.shape[1] + int(limits.max()) + 1)))
    parts = [slice(start, start + batch) for start in range(0, len(targets), batch)]
    return [
        terms
        for part in parts
        for terms in _select(
            candidates, targets[part], forced[part], limits[part], allowed[part], one_lag_each, constant
        )
    ]


class _Candidates:
    """Lags 1 to `order` of the `features`."""

    def __init__(self, features: np.ndarray, order: int, reach: np.ndarray | None) -> None:
        self.features, self.order, self.n_rows = features, order, features.shape[1]
        self._reach = None if reach is None or reach[-1] == self.n_rows - 1 else reach

    def products(self, weights: np.ndarray, *, squared: bool = False) -> np.ndarray:
        """Of each of the (targets, rows) `weights` with each term, or with its square."""
        features = self.features * self.features if squared else self.features
        return lagged_products(weights, features, self.order, self._reach).reshape(len(weights), -1)

    def columns(self, terms: np.ndarray) -> np.ndarray:
        columns = np.zeros((len(terms), self.n_rows), self.features.dtype)
        for column, term in zip(columns, terms.tolist(), strict=True):
            feature, earlier = divmod(term, self.order)
            column[earlier + 1 :] = self.features[feature, : -earlier - 1]
        return columns if self._reach is None else columns * (self._reach > terms[:, None] % self.order)


def _select(
    candidates: _Candidates,
    targets: np.ndarray,
    forced: np.ndarray,
    limits: np.ndarray,
    allowed: np.ndarray,
    one_lag_each: bool,
    constant: bool,
) -> list[list[int]]:
    order, n_forced, precision = candidates.order, forced.shape[1], candidates.features.dtype
    observed = ~np.isnan(targets)
    resid, n_obs = np.where(observed, targets, 0).astype(precision), observed.sum(axis=1)
    is_open = allowed.repeat(order, axis=1)
    by_chance = 2 * np.log(is_open.sum(axis=1)) + 1
    # For each target, the squared length of each candidate that the chosen terms leave unexplained.
    masks = observed[:1] if (observed == observed[0]).all() else observed
    lengths = candidates.products(masks.astype(precision), squared=True) * np.ones((len(targets), 1))
    floor = max(COLLINEAR, 100 * np.finfo(precision).eps) * lengths + 1e-9
    covariances = candidates.products(resid)
    basis = np.zeros((len(targets), 0, candidates.n_rows), precision)
    active = np.arange(len(targets))
    chosen: list[list[int]] = [[] for _ in targets]

    for step in range(-constant, n_forced + limits.max()):
        if step >= n_forced:
            gains = np.where(is_open & (lengths > floor), covariances**2 / np.maximum(lengths, floor), 0)
            share = (gains.max(axis=1) / (np.vecdot(resid, resid) + 1e-6)).clip(max=1 - 1e-12)
            likelihood_ratio = -(n_obs[active] - step - 2) * np.log1p(-share)
            goes_on = (likelihood_ratio > by_chance[active]) & (step - n_forced < limits[active])
            if not goes_on.any():
                break
            terms = gains.argmax(axis=1)[goes_on]
            active, basis, resid, lengths, floor, covariances, is_open = (
                array[goes_on] for array in (active, basis, resid, lengths, floor, covariances, is_open)
            )
            for target, term in zip(active, terms.tolist(), strict=True):
                chosen[target].append(term)
        elif step >= 0:
            terms = forced[:, step]
        direction = observed[active].astype(precision)
        if step >= 0:
            direction *= candidates.columns(terms)
            if one_lag_each:
                is_open &= np.arange(is_open.shape[1]) // order != terms[:, None] // order
        direction -= np.vecmat(np.matvec(basis, direction), basis)
        direction /= np.sqrt(np.vecdot(direction, direction) + 1e-9)[:, None]
        basis = np.concatenate([basis, direction[:, None]], axis=1)
        weights, overlaps = np.vecdot(direction, resid)[:, None], candidates.products(direction)
        resid -= weights * direction
        covariances -= weights * overlaps
        lengths -= overlaps * overlaps
    return chosen
