"""Impulse responses of distributed-lag equations with delta-method errors, and the way to the user's units.

References
----------
Lütkepohl (2005), New Introduction to Multiple Time Series Analysis, sections 3.7 and 10.6.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causaltoolkit.data.series import Unit

PERCENT = 100  # a change of a natural logarithm, as a percentage


@dataclass(frozen=True, eq=False)
class Equations:
    """A regression of each variable on lags of itself and of some others, as one table of terms.

    Attributes
    ----------
    effects, variables, lags, params
        For each term, sorted in this order: the variable predicted, the regressor, its lag, its coefficient.
    cov
        The covariance matrices of the equations' coefficients, flattened, one after another.
    df_resid
        For each variable's equation; 0 where the rows were too few to fit it.
    """

    effects: np.ndarray
    variables: np.ndarray
    lags: np.ndarray
    params: np.ndarray
    cov: np.ndarray
    df_resid: np.ndarray

    @cached_property
    def _rows(self) -> tuple[np.ndarray, np.ndarray]:
        """For each term, where its row of `cov` starts, and its place in its equation."""
        sizes = np.bincount(self.effects, minlength=len(self.df_resid))
        widths = sizes[self.effects]
        return np.cumsum(widths) - widths, np.arange(len(widths)) - (np.cumsum(sizes) - sizes)[self.effects]

    def terms(self, variables: np.ndarray, effects: np.ndarray) -> np.ndarray:
        """The terms of each of the `variables` in the equation of its effect, as rows padded with -1."""
        size = len(self.df_resid)
        pairs, wanted = self.effects * size + self.variables, effects * size + variables
        first, after = pairs.searchsorted(wanted), pairs.searchsorted(wanted, "right")
        terms = first[:, None] + np.arange((after - first).max(initial=1))
        return np.where(terms < after[:, None], terms, -1)

    def blocks(self, matrices: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """From `matrices` laid out as `cov`, the block of each row of `terms`, with 0 for the padding."""
        starts, places = self._rows
        is_real = (terms >= 0)[:, :, None] & (terms >= 0)[:, None]
        return matrices[(starts[terms][:, :, None] + places[terms][:, None]) * is_real] * is_real

    @np.errstate(over="ignore", invalid="ignore")  # an explosive equation may pass all bounds
    def direct(
        self, causes: np.ndarray, effects: np.ndarray, steps: int, sums: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each link's response at lags 0 to `steps`, with all else held fixed, and its standard error.

        It is B(L) / A(L), for the cause's and the effect's own lag polynomials, added up `sums` times.
        A negative number of sums takes differences.
        """
        own, other = self.terms(effects, effects), self.terms(causes, effects)
        terms, links = np.hstack([own, other]), np.arange(len(causes))[:, None]
        params, lags = self.params[terms] * (terms >= 0), self.lags[terms] * (terms >= 0)
        n_own, longest = own.shape[1], max(lags.max(), 1)
        memory = np.zeros((len(causes), lags[:, :n_own].max() + 1))
        memory[links, lags[:, :n_own]] = params[:, :n_own]

        # The response's derivative by a coefficient of the cause is 1 / A, and by an own one B / A².
        pulse = np.zeros((len(causes), steps + 1))
        pulse[:, 0] = 1
        derivatives = np.zeros((len(causes), 2, longest + steps + 1))
        derivatives[:, 1, longest:] = _recursion(memory, summed(pulse, sums))
        when = longest + np.arange(steps + 1) - lags[:, :, None]
        by_cause = derivatives[links[:, :, None], 1, when[:, n_own:]]
        response = (params[:, None, n_own:] @ by_cause)[:, 0]
        derivatives[:, 0, longest:] = _recursion(memory, response)
        gradient = np.hstack([derivatives[links[:, :, None], 0, when[:, :n_own]], by_cause])
        variance = ((self.blocks(self.cov, terms) @ gradient) * gradient).sum(axis=1)
        return response, np.sqrt(np.maximum(variance, 0))

    def total(
        self, cause: int, effect: int, steps: int, sums: int, is_path: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The same for a shock to `cause` that travels along each term that `is_path`.

        The errors of different equations count as independent.
        """
        longest = self.lags.max(initial=0)
        reached = self._spread(self.variables, self.effects, is_path, cause, steps)
        passed_on = summed(self._spread(self.effects, self.variables, is_path, effect, steps), np.array(sums))
        response, variance = summed(reached[effect], np.array(sums)), np.zeros(steps + 1)
        for equation in np.flatnonzero(passed_on.any(axis=1) & reached.any(axis=1)):
            terms = np.flatnonzero((self.effects == equation) & is_path)
            if len(terms) == 0:
                continue
            gradient = np.zeros((len(terms), longest + steps + 1))
            for row, variable, lag in zip(gradient, self.variables[terms], self.lags[terms], strict=True):
                row[lag : lag + steps + 1] = np.convolve(passed_on[equation], reached[variable])[: steps + 1]
            gradient = gradient[:, : steps + 1]
            variance += ((self.blocks(self.cov, terms[None])[0] @ gradient) * gradient).sum(axis=0)
        return response, np.sqrt(np.maximum(variance, 0))

    def _spread(
        self, sources: np.ndarray, targets: np.ndarray, is_path: np.ndarray, start: int, steps: int
    ) -> np.ndarray:
        """(variables, lags): a unit at `start`, passed on by each term from its source to its target."""
        size, longest, params = len(self.df_resid), self.lags.max(initial=0), self.params * is_path
        values, now = np.zeros((longest + steps + 1, size)), np.flatnonzero(self.lags == 0)
        for time in range(longest, len(values)):
            arrived = np.bincount(targets, params * values[time - self.lags, sources], size).astype(float)
            arrived[start] += time == longest
            for _ in range(size):  # the terms at lag 0 form no cycle, so nothing travels further than this
                values[time] += arrived
                arrived = np.bincount(targets[now], params[now] * arrived[sources[now]], size)
                if not arrived.any():
                    break
        return values[longest:].T


def margin(df_resid: np.ndarray) -> np.ndarray:
    """Half of a 95% interval in standard errors, from Student's t.

    Examples
    --------
    >>> margin(np.array([10, 10_000])).round(2).tolist()
    [2.23, 1.96]
    """
    from scipy.special import stdtrit

    return stdtrit(np.maximum(df_resid, 1), 0.975)


def summed(values: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Cumulative sums along the last axis, so many `times` for each series; differences if negative.

    Examples
    --------
    >>> summed(np.array([[1.0, 2, 4], [1, 2, 4]]), np.array([1, -1])).tolist()
    [[1.0, 3.0, 7.0], [1.0, 1.0, 2.0]]
    """
    for done in range(abs(times).max()):
        values = np.where(times[..., None] > done, values.cumsum(axis=-1), values)
        values = np.where(-times[..., None] > done, np.diff(values, prepend=0), values)
    return values


def _recursion(memory: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """``y[t] = inputs[t] + memory[1] y[t - 1] + ...``, for each row."""
    order = memory.shape[1] - 1
    weights, values = memory[:, :0:-1].copy(), np.hstack([np.zeros((len(inputs), order)), inputs])
    for time in range(inputs.shape[1]):
        values[:, order + time] += np.vecdot(weights, values[:, time : time + order])
    return values[:, order:]


@dataclass(frozen=True, eq=False)
class Curve:
    """An effect against its cause's value `lag` steps before.

    Attributes
    ----------
    values, estimate, low, high
        The cause's values, and at each the effect's departure from its mean, with a 95% interval.
    is_spread
        The curve is of the effect's standard deviation instead.
    """

    lag: int
    values: np.ndarray
    estimate: np.ndarray
    low: np.ndarray
    high: np.ndarray
    is_spread: bool


@dataclass(frozen=True, eq=False)
class Effects:
    """The fit behind every response.

    Attributes
    ----------
    columns, units
        The prepared columns, which `equations` numbers, and the way back to the user's units.
    members
        For each block, its columns.
    equations, is_path
        The fit, in standard deviations, and which of its terms belong to a link or to a variable's own past.
    curves
        In the user's units, by the numbers of the cause's column and the effect's.
    """

    columns: tuple[str, ...]
    units: tuple[Unit, ...]
    members: Mapping[str, tuple[str, ...]]
    equations: Equations
    is_path: np.ndarray
    curves: Mapping[tuple[int, int], Curve]

    def response(self, cause: int, effect: int, steps: int, cumulative: bool, direct: bool) -> np.ndarray:
        """The estimate and the ends of its 95% interval, as three rows over the lags 0 to `steps`."""
        fit = self.equations
        sums = self.units[effect].differences - self.units[cause].differences + cumulative
        is_linked = (self.is_path & (fit.variables == cause) & (fit.effects == effect)).any()
        if not direct:
            # A shock to a random walk would last for ever, and the cause is to be higher for one step.
            estimate, error = fit.total(cause, effect, steps, sums - self.units[cause].wanders, self.is_path)
        elif is_linked:
            (estimate,), (error,) = fit.direct(np.array([cause]), np.array([effect]), steps, np.array([sums]))
        else:
            estimate = error = np.zeros(steps + 1)
        half = margin(fit.df_resid[effect]) * error
        factor = user_scale(self.units[effect]) / user_scale(self.units[cause])
        return factor * np.array([estimate, estimate - half, estimate + half])


def user_scale(unit: Unit) -> float:
    """One standard deviation of a prepared column in the user's units: percent, after a logarithm."""
    return unit.scale * (PERCENT if unit.is_log else 1)


def unit_name(unit: Unit) -> str:
    """In what a column's effects are measured."""
    name = "percent" if unit.is_log else "its own"
    return f"{name} (of its increase per step)" if unit.is_rate else name
