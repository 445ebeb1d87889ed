"""Lag selection for the ARDL equations: a few lags for all, late ones and a long memory where needed."""

from dataclasses import dataclass

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.effects.ardl import CELLS_AT_ONCE, ROWS_PER_TERM, ArdlSystem
from causaltoolkit.effects.equations import Equations
from causaltoolkit.numerics.lags import affordable_order, batches, window_counts
from causaltoolkit.numerics.least_squares import NEGLIGIBLE, aic, nested_ssr
from causaltoolkit.options import Options

# The order is set beforehand and generously, since intervals after a choice by AIC or BIC are too narrow.
ORDER = 6
MOST_TERMS = 36  # before any long delay is added; the work grows with their square
KEPT_SHARE = 0.6  # of the rows, where longer windows would meet gaps or the borders of runs
# Later lags join where the residuals call for them. The threshold lets chance through for 1% of links.
LONGEST_SCAN, SCAN_Z, SCAN_ROUNDS, SCAN_ROWS = 60, 3.75, 3, 16_384
BEFORE, AFTER = 2, 3  # the neighbours that join with a late lag
BIN_PENALTY = 4.0  # twice AIC's, since a bin that chance has picked takes the total with it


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
    run_length = series.n_rows // series.n_runs
    scanned = min(options.max_lag or LONGEST_SCAN, min(run_length, int(series.reach.max())) // 4)
    longest = options.lag or max(ORDER, scanned + AFTER, int(hints.max()) + AFTER)
    memory = 0 if options.lag else min(options.max_lag or run_length, run_length // 4)
    system = ArdlSystem(series, min(longest, options.max_lag or longest), memory)
    system.orders = _orders(series, options, regressors)
    variables, targets = np.nonzero(regressors)
    first, orders, seen = 1 - at_once[variables, targets], system.orders[targets], hints[variables, targets]
    keys = system.keys(variables, targets, first, orders)
    if options.lag:
        system.fit(keys, effects)
        return system
    late = seen > orders
    system.fit(np.append(keys, _keys_around(system, variables[late], targets[late], seen[late])), effects)
    if len(starved := effects[system.df_resid[effects] == 0]):
        system.fit(system.keys(variables, targets, first, np.ones_like(first)), starved)

    causes, targets = variables[seen > 0], targets[seen > 0]
    for _ in range(SCAN_ROUNDS):
        has_room = system.df_resid[targets] >= ROWS_PER_TERM * (BEFORE + AFTER + 1)
        found, lags = _late_lags(system, causes[has_room], targets[has_room], scanned)
        if len(found) == 0:
            break
        found_causes, found_targets = causes[has_room][found], targets[has_room][found]
        system.extend(_keys_around(system, found_causes, found_targets, lags))
        is_changed = np.isin(targets, found_targets)
        causes, targets = causes[is_changed], targets[is_changed]
    return system


def add_memory(system: ArdlSystem, effects: np.ndarray) -> None:
    """Give the equations of these `effects` the bins of distant lags that they need."""
    keys, changed = [], []
    for effect in effects[system.df_resid[effects] > 0].tolist():
        bins, criterion = _bins(system, effect)
        if effect in system.drift.doubtful:  # what looked like a drift may be its causes' doing
            system.keeps_drift[effect] = True
            other_bins, other_criterion = _bins(system, effect)
            system.keeps_drift[effect] = other_criterion < criterion
            bins = other_bins if system.keeps_drift[effect] else bins
        if len(bins) or system.keeps_drift[effect]:
            keys += [bins, system.keys_of([effect])]
            changed.append(effect)
    if changed:
        system.fit(np.concatenate(keys), np.array(changed))


@dataclass(frozen=True, eq=False)
class Refit:
    """Fits an equation again with one more cause. It keeps only what that takes, and not the whole system."""

    series: TimeSeries
    reach: tuple[int, int]
    keys: np.ndarray
    orders: np.ndarray
    keeps_drift: np.ndarray

    @classmethod
    def of(cls, system: ArdlSystem) -> "Refit":
        keys = system.keys_of(range(system.size))
        return cls(system.series, (system.longest, system.memory), keys, system.orders, system.keeps_drift)

    def __call__(self, cause: int, effect: int) -> Equations | None:
        system, effects = ArdlSystem(self.series, *self.reach), np.array([effect, effect])
        system.keeps_drift = self.keeps_drift
        added = system.keys(np.array([cause, effect]), effects, np.ones(2, int), self.orders[effects])
        system.fit(np.append(added, self.keys[system.decoded(self.keys)[0] == effect]), effects[:1])
        return system.equations()[0] if system.df_resid[effect] else None


def _keys_around(
    system: ArdlSystem, variables: np.ndarray, effects: np.ndarray, lags: np.ndarray
) -> np.ndarray:
    """The terms for these late `lags` and their neighbours, which are fewer where rows are scarce."""
    room = system.orders[effects] - 1
    first = np.maximum(lags - np.minimum(BEFORE, room), 1)
    return system.keys(variables, effects, first, lags + np.minimum(AFTER, room))


def _bins(system: ArdlSystem, effect: int) -> tuple[np.ndarray, float]:
    """The terms of an equation's long memory: all bins up to the one that the criterion picks, and one more.

    Many small coefficients can hold half of a total although none of them is significant. And behind a noisy
    sensor, an effect's own past needs many lags to average the noise out.
    """
    _, variables, lags = system.decoded(system.keys_of([effect]))
    regressors, bins = np.unique(variables), np.arange(system.longest + 1, len(system.starts))
    has_lag = np.zeros((len(regressors), (system.starts + system.widths).max() + 1), int)
    has_lag[regressors.searchsorted(variables), lags + 1] = 1
    before, starts, widths = has_lag.cumsum(axis=1), system.starts[bins], system.widths[bins]
    levels, places = np.nonzero((before[:, starts + widths] - before[:, starts] < widths).T)
    added, slots = regressors[places], bins[levels]
    design, is_known = system.regression(effect, np.append(variables, added), np.append(lags, slots))
    n_terms = len(is_known) - 1

    # All candidates are judged on the same rows, so one that would cost too many is none.
    sizes = len(lags) + np.append(0, np.flatnonzero(np.diff(levels, append=len(bins))) + 1)
    is_used = np.array([is_known[:size].all(axis=0) for size in sizes]) & is_known[-1]
    n_obs = np.count_nonzero(is_used, axis=1)
    last = np.count_nonzero(((n_obs >= KEPT_SHARE * n_obs[0]) & (n_obs > ROWS_PER_TERM * sizes))[1:])
    design *= is_used[last] / system.scales[effect]
    order = np.r_[n_terms : len(design) - 1, : sizes[last], -1]  # the drift and the constant are in all
    counts = len(design) - 1 - n_terms + sizes[: last + 1]
    ssr = nested_ssr((design @ design.T)[np.ix_(order, order)])[0, counts] + NEGLIGIBLE * n_obs[last]
    criteria = aic(np.log(ssr), n_obs[last], counts, BIN_PENALTY)
    count = sizes[min(criteria.argmin() + 1, last)] - sizes[0] if criteria.argmin() else 0
    return system.key(added[:count], effect, slots[:count]), criteria.min()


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


def _late_lags(
    system: ArdlSystem, causes: np.ndarray, effects: np.ndarray, scanned: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each equation, the link whose cause's innovations best predict its residuals, and the lag.

    Only correlations beyond chance are returned. Lags that an equation has leave no correlation.
    """
    if len(causes) == 0 or scanned <= system.orders.min():
        return causes[:0], causes[:0]
    from scipy.fft import irfft, next_fast_len, rfft

    resid = system.resid[:, :SCAN_ROWS].astype(np.float32)
    size, n_obs = next_fast_len(resid.shape[1], True), system.is_used[:, :SCAN_ROWS].sum(axis=1)
    resid /= np.sqrt(np.vecdot(resid, resid) + NEGLIGIBLE * resid.shape[1])[:, None]
    spectra, z = rfft(resid, size), np.empty((len(causes), scanned))
    for part in batches(len(causes), CELLS_AT_ONCE // size):  # a few products wrap around, to unrelated times
        z[part] = irfft(spectra[causes[part]].conj() * spectra[effects[part]], size)[:, 1 : scanned + 1]
    z = abs(z) * np.sqrt(n_obs[effects, None])
    best = z.max(axis=1)
    found = np.flatnonzero(best > SCAN_Z)
    found = found[np.argsort(-best[found])]
    found = found[np.unique(effects[found], return_index=True)[1]]
    return found, z[found].argmax(axis=1) + 1
