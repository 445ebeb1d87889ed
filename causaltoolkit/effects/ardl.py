"""Autoregressive distributed-lag (ARDL) equations: each variable on its own past and on its causes."""

from collections.abc import Collection
from copy import copy
from functools import cached_property

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.effects.drift import DriftTerms
from causaltoolkit.effects.equations import Equations
from causaltoolkit.numerics.lags import batches, by_variable
from causaltoolkit.numerics.least_squares import RobustFit
from causaltoolkit.numerics.time_axis import TimeAxis

# Distant lags share one coefficient in each of these bins, as in a MIDAS regression with step functions
# (Forsberg & Ghysels 2007). A bin runs from one border up to the next, and is half as long again as the last.
BORDERS = np.array([2, 3, 4, 5, 7, 10, 15, 22, 33, 49, 73, 109, 163, 244, 365])
MOST_PADDING = 2  # the bins give way where runs and gaps would stretch the time axis by more
ROWS_PER_TERM = 5
SPARE_ROWS = 3  # an equation with fewer degrees of freedom is not fitted
CELLS_AT_ONCE = 100_000  # about what the cache holds


class ArdlSystem:
    """The equations of a series while they are being built. Each can be fitted anew with other terms.

    A term is one number, a `key` that sorts by effect, regressor and slot. The slots are the single lags up
    to `longest`, and then the bins that end within the `memory`. The equations hold among the unscaled
    values, and are fitted by weighted least squares.

    Attributes
    ----------
    starts, widths
        For each slot, its first lag and its number of lags.
    drift, keeps_drift
        What the cleaning removed, and whether a variable has its curve and shifts back in its own equation.
    scales
        (variables, time): the local noise scales. A row's weight is 1 over the square of its effect's.
    resid, is_used
        (variables, time): the residuals over their `scales`, 0 where there is none, and where there is one.
    ssr, df_resid, orders
        For each variable's equation. Every regressor has at least the lags up to its order.
    """

    def __init__(self, series: TimeSeries, longest: int, memory: int) -> None:
        self.series, self.size, self.longest, self.memory = series, series.n_variables, longest, memory
        reach = max(longest, min(memory, BORDERS[-1] - 1))
        axis = TimeAxis(series, reach, longest, margin=reach + 1, most_padding=MOST_PADDING)
        borders = BORDERS[: np.searchsorted(BORDERS, min(memory, axis.longest) + 1, "right")]
        self.starts = np.append(np.arange(longest + 1), borders[:-1])
        self.widths = np.append(np.ones(longest + 1, int), np.diff(borders))
        self.drift, self.keeps_drift = DriftTerms(series), np.zeros(self.size, bool)
        unscaled = series.unscaled.T
        with_drift = [
            unscaled[column] + self.drift.by_column[column].values for column in self.drift.doubtful
        ]
        rows = np.vstack([unscaled, np.ones(series.n_rows), *with_drift])
        values, is_observed = axis.place(by_variable(rows.T)), axis.place(~np.isnan(rows))
        self._axis, self._placed = axis, (values, is_observed)
        # Both are indexed [variable, lag, time]. The constant and those `with_drift` follow the variables.
        self._shifted, self._observed = axis.shifted(values), axis.shifted(is_observed)
        length = self._shifted.shape[-1]
        self.scales: np.ndarray = np.ones((self.size, length))
        if series.scales is not None:
            self.scales[:, axis.positions - axis.margin] = series.scales.T
        self.resid, self.is_used = np.zeros((self.size, length)), np.zeros((self.size, length), bool)
        self.ssr, self.df_resid = np.zeros(self.size), np.zeros(self.size, int)
        self.orders = np.ones(self.size, int)
        self._parts = [(np.zeros(0, int), np.zeros(0), np.zeros(0), np.zeros(0))] * self.size
        self._joined: tuple[Equations, np.ndarray] | None = None

    def key(self, variables: np.ndarray, effects: np.ndarray | int, slots: np.ndarray | int) -> np.ndarray:
        return (effects * self.size + variables) * len(self.starts) + slots

    def decoded(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The effects, the regressors and the slots."""
        pairs, slots = np.divmod(keys, len(self.starts))
        return *np.divmod(pairs, self.size), slots

    def keys(
        self, variables: np.ndarray, effects: np.ndarray, first: np.ndarray, last: np.ndarray
    ) -> np.ndarray:
        """The terms of each of the `variables` in the equation of its effect, from lag `first` to `last`."""
        counts = np.maximum(np.minimum(last, self.longest) - first + 1, 0)
        starts = self.key(variables, effects, first)
        return np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())

    def keys_of(self, effects: Collection[int]) -> np.ndarray:
        """The terms that these equations have now."""
        return np.concatenate([self._parts[effect][0] for effect in effects])

    def params_of(self, effect: int) -> np.ndarray:
        return self._parts[effect][1]

    def at(self, variables: np.ndarray | int, lags: np.ndarray | int) -> np.ndarray:
        """The values of the `variables`, so many steps before each time; 0 in a gap."""
        return self._shifted[variables, lags]

    def columns(self, variables: np.ndarray, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The regressors in these `slots`, and where they are known. A bin's mean stands in for its gaps."""
        starts, is_bin = self.starts[slots], self.widths[slots] > 1
        values, is_known = self._shifted[variables, starts], self._observed[variables, starts]
        if is_bin.any():
            binned, first, widths = variables[is_bin], starts[is_bin], self.widths[slots][is_bin]
            sums, counts = (part[binned, first] - part[binned, first + widths] for part in self._running_sums)
            values[is_bin] = sums * (widths[:, None] / np.maximum(counts, 1))
            is_known[is_bin] = 2 * counts >= widths[:, None]
        return values, is_known

    def regression(
        self, effect: int, variables: np.ndarray, slots: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """These terms, the drift, the constant and the target; and where terms and target are known."""
        variables, keeps_drift = np.append(variables, effect), bool(self.keeps_drift[effect])
        if keeps_drift:
            variables[variables == effect] = self.size + 1 + self.drift.doubtful.index(effect)
        values, is_known = self.columns(variables, np.append(slots, 0))
        slow = self._axis.place(self.drift.of(set(variables.tolist()), least_degree=int(keeps_drift)))
        return np.vstack([values[:-1], slow[:, self._axis.margin :], values[-1]]), is_known

    def design(self, effect: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """An equation's `regression` on the rows used, and its terms' variables and slots."""
        _, variables, slots = self.decoded(self._parts[effect][0])
        values, _ = self.regression(effect, variables, slots)
        return values.compress(self.is_used[effect], axis=1), variables, slots

    def fit(self, keys: np.ndarray, effects: np.ndarray) -> None:
        """Fit the equations of these `effects` with these terms. One with too few rows stays as it was."""
        keys = np.sort(keys)
        keys = keys[np.diff(keys, prepend=-1) > 0]
        counts = np.bincount(self.decoded(keys)[0], minlength=self.size)
        starts = np.cumsum(counts) - counts
        for count in {count for count in counts[effects].tolist() if count < self.series.n_rows}:
            alike = effects[counts[effects] == count]
            size = 1 if self.drift.by_column else CELLS_AT_ONCE // ((count + 2) * self.resid.shape[1])
            for part in batches(len(alike), size):
                self._fit_batch(alike[part], keys[starts[alike[part], None] + np.arange(count)])

    def extend(self, keys: np.ndarray) -> None:
        """Add these terms to their equations."""
        if len(keys):
            effects = np.flatnonzero(np.bincount(self.decoded(keys)[0]))
            self.fit(np.concatenate([keys, self.keys_of(effects)]), effects)

    def copy(self) -> "ArdlSystem":
        """One whose equations can change while these stay."""
        twin = copy(self)
        for name in ("resid", "is_used", "ssr", "df_resid", "_parts"):
            setattr(twin, name, getattr(self, name).copy())
        return twin

    def equations(self) -> tuple[Equations, np.ndarray]:
        """The fit so far, and the inverse Gram matrices, laid out as its covariances."""
        if self._joined is None:
            keys, params, cov, inverse = map(np.concatenate, zip(*self._parts, strict=True))
            effects, variables, slots = self.decoded(keys)
            lags, widths = self.starts[slots], self.widths[slots]
            equations = Equations(effects, variables, lags, widths, params, cov, self.df_resid.copy())
            self._joined = equations, inverse
        return self._joined

    @cached_property
    def _running_sums(self) -> list[np.ndarray]:
        return [self._axis.shifted(placed.cumsum(axis=1)) for placed in self._placed]

    def _fit_batch(self, effects: np.ndarray, keys: np.ndarray) -> None:
        count, self._joined = keys.shape[1], None
        variables, slots = np.zeros((2, len(effects), count + 2), int)
        _, variables[:, :count], slots[:, :count] = self.decoded(keys)
        variables[:, -2], variables[:, -1] = self.size, effects
        if self.drift.by_column:  # then the batch is one equation
            values, is_known = self.regression(effects[0], variables[0, :count], slots[0, :count])
            values, is_known = values[None], is_known[None]
        else:
            values, is_known = self.columns(variables, slots)
        is_used = np.asarray(is_known.all(axis=1))
        fit = RobustFit(values, is_used / self.scales[effects] ** 2)
        params = fit.params[:, 0, :count]
        cov, inverse = fit.cov()[:, :count, :count], fit.inverse[:, :count, :count]
        for row in np.flatnonzero(fit.n_obs >= fit.size + SPARE_ROWS).tolist():
            effect = effects[row]
            self._parts[effect] = keys[row], params[row], cov[row].ravel(), inverse[row].ravel()
            self.resid[effect], self.is_used[effect] = fit.resid[row], is_used[row]
            self.ssr[effect], self.df_resid[effect] = fit.ssr[row], fit.n_obs[row] - fit.size
