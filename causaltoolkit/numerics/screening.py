"""Picks what to condition on where there are too many variables to condition on all."""

import numpy as np

from causaltoolkit.data.series import TimeSeries

CELLS_AT_ONCE = 20_000_000


def strongest_drivers(series: TimeSeries, order: int, size: int) -> list[list[int]]:
    """For each variable, up to `size` others whose past predicts it best, strongest first.

    Test a cause given the effect's own past and these drivers, leaving the cause itself out of them.

    This is forward selection among lags 1 to `order`, given the effect's own lags. It stops where the
    best remaining lag is no better than the best of so many would be by chance: conditioning on
    chance winners would shrink the residuals, and so make every other cause look stronger.
    A missing value counts as the mean, so gaps cost no rows.
    """
    lags = np.stack([np.nan_to_num(series.shifted(lag)).T for lag in range(1, order + 1)], axis=1)
    batch = max(1, CELLS_AT_ONCE // (series.n_rows * (order + size + 1)))
    effects = np.arange(series.n_variables)
    return [
        drivers
        for start in range(0, len(effects), batch)
        for drivers in _select(series.values, lags, effects[start : start + batch], size)
    ]


def _select(values: np.ndarray, lags: np.ndarray, effects: np.ndarray, size: int) -> list[list[int]]:
    n_variables, order, n_rows = lags.shape
    candidates = lags.reshape(-1, n_rows)
    observed = ~np.isnan(values.T[effects])
    residuals = np.nan_to_num(values.T[effects])
    # For each effect, the squared length of each candidate that the chosen lags leave unexplained.
    lengths = observed @ (candidates * candidates).T
    floor = 1e-6 * lengths + 1e-12
    covariances = residuals @ candidates.T
    is_open = np.arange(n_variables).repeat(order) != effects[:, None]
    by_chance = 2 * np.log(n_variables * order) + 1
    drivers: list[list[int]] = [[] for _ in effects]
    active = np.arange(len(effects))
    basis = np.zeros((len(effects), 0, n_rows))

    for step in range(order + min(size, n_variables - 1)):
        if step < order:
            chosen = effects * order + step
        else:
            gains = np.where(is_open & (lengths > floor), covariances**2 / np.maximum(lengths, floor), 0)
            freedom = np.maximum(observed.sum(axis=1) - step - 2, 0)
            share = gains.max(axis=1) / ((residuals * residuals).sum(axis=1) + 1e-9)
            goes_on = -freedom * np.log1p(-share.clip(max=1 - 1e-12)) > by_chance
            if not goes_on.any():
                break
            chosen = gains.argmax(axis=1)[goes_on]
            active, basis, residuals, observed = (a[goes_on] for a in (active, basis, residuals, observed))
            lengths, floor, covariances, is_open = (
                a[goes_on] for a in (lengths, floor, covariances, is_open)
            )
            is_open &= np.arange(n_variables).repeat(order) != (chosen // order)[:, None]
            for position, driver in zip(active, chosen // order, strict=True):
                drivers[position].append(int(driver))
        direction = candidates[chosen] * observed
        direction -= ((basis @ direction[:, :, None]).mT @ basis)[:, 0]
        direction /= np.sqrt((direction * direction).sum(axis=1, keepdims=True) + 1e-9)
        basis = np.concatenate([basis, direction[:, None]], axis=1)
        weights = (direction * residuals).sum(axis=1, keepdims=True)
        overlaps = direction @ candidates.T
        residuals = residuals - weights * direction
        covariances -= weights * overlaps
        lengths -= overlaps * overlaps
    return drivers
