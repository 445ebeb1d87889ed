"""Autoregressive distributed-lag (ARDL) equations: each variable on its own past and on its causes."""

from collections.abc import Collection

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.effects.responses import Equations
from causaltoolkit.numerics.lags import affordable_order, batches, by_variable, window_counts
from causaltoolkit.numerics.least_squares import NEGLIGIBLE, RobustFit
from causaltoolkit.numerics.time_axis import TimeAxis
from causaltoolkit.options import Options

# The order is set beforehand and generously, since intervals after a choice by AIC or BIC are too narrow.
ORDER = 6
ROWS_PER_TERM = 5
MOST_TERMS = 36  # before any long delay is added; the work grows with their square
KEPT_SHARE = 0.6  # of the rows, where longer windows would meet gaps or the borders of runs
SPARE_ROWS = 3  # an equation with fewer degrees of freedom is not fitted
# Later lags join where the residuals call for them. The threshold lets chance through for 1% of links.
LONGEST_SCAN, SCAN_Z, SCAN_ROUNDS, SCAN_ROWS = 60, 3.75, 3, 16_384
BEFORE, AFTER = 2, 3  # the neighbours that join with a late lag
CELLS_AT_ONCE = 100_000  # about what the cache holds


class ArdlSystem:
    """The equations of a series while they are being built. Each can be fitted anew with other terms.

    A term is one number, a `key` that sorts by effect, regressor and lag. The equations hold among the
    unscaled values, and are fitted by weighted least squares.

    Attributes
    ----------
    longest
        No term has a longer lag.
    scales
        (variables, time): the local noise scales. A row's weight is 1 over the square of its effect's.
    resid, is_used
        (variables, time): the residuals over their `scales`, 0 where there is none, and where there is one.
    ssr, df_resid, orders
        For each variable's equation. Every regressor has at least the lags up to its order.
    """

    def __init__(self, series: TimeSeries, options: Options, longest_hint: int) -> None:
        self.series, self.options, self.size = series, options, series.n_variables
        stretch = min(series.n_rows // series.n_runs, int(series.reach.max()))
        self.scanned = min(options.max_lag or LONGEST_SCAN, stretch // 4)
        self.longest = options.lag or max(ORDER, self.scanned + AFTER, longest_hint + AFTER)
        self.longest = min(self.longest, options.max_lag or self.longest)
        axis, constant = TimeAxis(series, self.longest, margin=self.longest), np.ones(series.n_rows)
        # Both are indexed [variable, lag, time]. The last variable is the constant.
        self._shifted = axis.shifted(axis.place(np.vstack([by_variable(series.unscaled), constant])))
        self._observed = axis.shifted(axis.place(np.vstack([~np.isnan(series.values.T), constant > 0])))
        length = self._shifted.shape[-1]
        self.scales: np.ndarray = np.ones((self.size, length))
        if series.scales is not None:
            self.scales[:, axis.positions - axis.margin] = series.scales.T
        self.resid, self.is_used = np.zeros((self.size, length)), np.zeros((self.size, length), bool)
        self.ssr, self.df_resid = np.zeros(self.size), np.zeros(self.size, int)
        self.orders = np.ones(self.size, int)
        self._parts = [(np.zeros(0, int), np.zeros(0), np.zeros(0), np.zeros(0))] * self.size
        self._joined: tuple[Equations, np.ndarray] | None = None

    def keys(
        self, variables: np.ndarray, effects: np.ndarray, first: np.ndarray, last: np.ndarray
    ) -> np.ndarray:
        """The terms of each of the `variables` in the equation of its effect, from lag `first` to `last`."""
        counts = np.maximum(np.minimum(last, self.longest) - first + 1, 0)
        starts = (effects * self.size + variables) * (self.longest + 1) + first
        return np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())

    def keys_around(self, variables: np.ndarray, effects: np.ndarray, lags: np.ndarray) -> np.ndarray:
        """The terms for these late `lags` and their neighbours, which are fewer where rows are scarce."""
        room = self.orders[effects] - 1
        first = np.maximum(lags - np.minimum(BEFORE, room), 1)
        return self.keys(variables, effects, first, lags + np.minimum(AFTER, room))

    def keys_of(self, effects: Collection[int]) -> np.ndarray:
        """The terms that these equations have now."""
        return np.concatenate([self._parts[effect][0] for effect in effects])

    def params_of(self, effect: int) -> np.ndarray:
        return self._parts[effect][1]

    def at(self, variables: np.ndarray | int, lags: np.ndarray | int) -> np.ndarray:
        """The values of the `variables`, so many steps before each time; 0 in a gap."""
        return self._shifted[variables, lags]

    def design(self, effect: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """An equation's terms, its constant and its target on the rows used, and their variables and lags."""
        _, variables, lags = self._decoded(self._parts[effect][0])
        variables, lags = np.append(variables, [self.size, effect]), np.append(lags, [0, 0])
        return self.at(variables, lags).compress(self.is_used[effect], axis=1), variables, lags

    def fit(self, keys: np.ndarray, effects: np.ndarray) -> None:
        """Fit the equations of these `effects` with these terms. One with too few rows stays as it was."""
        keys = np.sort(keys)
        keys = keys[np.diff(keys, prepend=-1) > 0]
        counts = np.bincount(self._decoded(keys)[0], minlength=self.size)
        starts = np.cumsum(counts) - counts
        for count in {count for count in counts[effects].tolist() if count < self.series.n_rows}:
            alike = effects[counts[effects] == count]
            for part in batches(len(alike), CELLS_AT_ONCE // ((count + 2) * self.resid.shape[1])):
                self._fit_batch(alike[part], keys[starts[alike[part], None] + np.arange(count)])

    def extend(self, keys: np.ndarray) -> None:
        """Add these terms to their equations."""
        if len(keys):
            effects = np.flatnonzero(np.bincount(self._decoded(keys)[0]))
            self.fit(np.concatenate([keys, self.keys_of(effects)]), effects)

    def equations(self) -> tuple[Equations, np.ndarray]:
        """The fit so far, and the inverse Gram matrices, laid out as its covariances."""
        if self._joined is None:
            keys, params, cov, inverse = map(np.concatenate, zip(*self._parts, strict=True))
            self._joined = Equations(*self._decoded(keys), params, cov, self.df_resid.copy()), inverse
        return self._joined

    def _decoded(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        pairs, lags = np.divmod(keys, self.longest + 1)
        return *np.divmod(pairs, self.size), lags

    def _fit_batch(self, effects: np.ndarray, keys: np.ndarray) -> None:
        count, self._joined = keys.shape[1], None
        variables, lags = np.zeros((2, len(effects), count + 2), int)
        _, variables[:, :count], lags[:, :count] = self._decoded(keys)
        variables[:, -2], variables[:, -1] = self.size, effects
        is_used = self._observed[variables, lags].all(axis=1)
        fit = RobustFit(self.at(variables, lags), is_used / self.scales[effects] ** 2)
        cov, inverse = fit.cov()[:, :-1, :-1], fit.inverse[:, :-1, :-1]
        for row in np.flatnonzero(fit.n_obs > count + SPARE_ROWS).tolist():
            effect = effects[row]
            self._parts[effect] = (keys[row], fit.params[row, 0, :-1], cov[row].ravel(), inverse[row].ravel())
            self.resid[effect], self.is_used[effect] = fit.resid[row], is_used[row]
            self.ssr[effect], self.df_resid[effect] = fit.ssr[row], fit.n_obs[row] - count - 1


def fit_equations(
    series: TimeSeries,
    options: Options,
    regressors: np.ndarray,
    at_once: np.ndarray,
    hints: np.ndarray,
    effects: np.ndarray,
) -> ArdlSystem:
    """Fit the equations of these `effects`.

    Parameters
    ----------
    regressors, at_once, hints
        ``[variable, effect]``: whether the variable's past is in the equation, whether its present is too,
        and for each link the lag at which the method saw it (1 if it gave none); 0 for no link.
    """
    system = ArdlSystem(series, options, int(hints.max()))
    system.orders = _orders(series, options, regressors)
    variables, targets = np.nonzero(regressors)
    first, orders, seen = 1 - at_once[variables, targets], system.orders[targets], hints[variables, targets]
    keys = system.keys(variables, targets, first, orders)
    if options.lag:
        system.fit(keys, effects)
        return system
    late = seen > orders
    system.fit(np.append(keys, system.keys_around(variables[late], targets[late], seen[late])), effects)
    if len(starved := effects[system.df_resid[effects] == 0]):
        system.fit(system.keys(variables, targets, first, np.ones_like(first)), starved)

    causes, targets = variables[seen > 0], targets[seen > 0]
    for _ in range(SCAN_ROUNDS):
        has_room = system.df_resid[targets] >= ROWS_PER_TERM * (BEFORE + AFTER + 1)
        found, lags = _late_lags(system, causes[has_room], targets[has_room])
        if len(found) == 0:
            break
        found_causes, found_targets = causes[has_room][found], targets[has_room][found]
        system.extend(system.keys_around(found_causes, found_targets, lags))
        is_changed = np.isin(targets, found_targets)
        causes, targets = causes[is_changed], targets[is_changed]
    return system


def _orders(series: TimeSeries, options: Options, regressors: np.ndarray) -> np.ndarray:
    """For each equation, as many lags of each regressor as its rows and its gaps allow."""
    if options.lag:
        return np.full(series.n_variables, options.lag)
    counts = window_counts(series.reach, min(options.max_lag or ORDER, ORDER))
    highest = affordable_order(counts, share=KEPT_SHARE)
    orders = np.full(series.n_variables, float(highest))
    rows = np.full(series.n_variables, counts[highest])
    if (missing := np.isnan(series.values)).any():
        # Each further lag loses a row for each gap in any regressor.
        present = np.maximum(series.n_rows - missing.sum(axis=0), 1)
        loss = ((missing[1:] & ~missing[:-1]).sum(axis=0) / present) @ regressors
        orders = np.minimum(orders, 1 - np.log(KEPT_SHARE) / np.maximum(loss, NEGLIGIBLE))
        rows = rows * np.where(regressors, present[:, None] / series.n_rows, 1).min(axis=0)
    affordable = np.minimum(rows / ROWS_PER_TERM, MOST_TERMS) / np.maximum(regressors.sum(axis=0), 1)
    return np.maximum(np.minimum(orders, affordable).astype(int), 1)


def _late_lags(system: ArdlSystem, causes: np.ndarray, effects: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each equation, the link whose cause's innovations best predict its residuals, and the lag.

    Only correlations beyond chance are returned. Lags that an equation has leave no correlation.
    """
    if len(causes) == 0 or system.scanned <= system.orders.min():
        return causes[:0], causes[:0]
    from scipy.fft import irfft, next_fast_len, rfft

    resid = system.resid[:, :SCAN_ROWS].astype(np.float32)
    size, n_obs = next_fast_len(resid.shape[1], True), system.is_used[:, :SCAN_ROWS].sum(axis=1)
    resid /= np.sqrt(np.vecdot(resid, resid) + NEGLIGIBLE * resid.shape[1])[:, None]
    spectra, z = rfft(resid, size), np.empty((len(causes), system.scanned))
    for part in batches(len(causes), CELLS_AT_ONCE // size):  # a few products wrap around, to unrelated times
        z[part] = irfft(spectra[causes[part]].conj() * spectra[effects[part]], size)[
            :, 1 : system.scanned + 1
        ]
    z = abs(z) * np.sqrt(n_obs[effects, None])
    best = z.max(axis=1)
    found = np.flatnonzero(best > SCAN_Z)
    found = found[np.argsort(-best[found])]
    found = found[np.unique(effects[found], return_index=True)[1]]
    return found, z[found].argmax(axis=1) + 1
