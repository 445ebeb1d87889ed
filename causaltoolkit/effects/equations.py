"""Impulse responses of distributed-lag equations, with errors by the delta method.

References
----------
Lütkepohl (2005), New Introduction to Multiple Time Series Analysis, sections 3.7 and 10.6.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


@dataclass(frozen=True, eq=False)
class Equations:
    """A regression of each variable on lags of itself and of some others, as one table of terms.

    Attributes
    ----------
    effects, variables, lags, widths, params
        For each term, sorted by the first two: the variable predicted, the regressor, its first lag, the
        number of lags that share the coefficient, and the coefficient.
    cov
        The covariance matrices of the equations' coefficients, flattened, one after another.
    df_resid
        For each variable's equation; 0 where the rows were too few to fit it.
    """

    effects: np.ndarray
    variables: np.ndarray
    lags: np.ndarray
    widths: np.ndarray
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

    def spliced(self, effect: int, other: Equations) -> Equations:
        """With the `other`'s equation for this `effect`."""
        (first, after), (start, stop) = self._bounds(effect), other._bounds(effect)
        parts = {}
        for name in ("effects", "variables", "lags", "widths", "params", "cov", "df_resid"):
            own, new, kind = getattr(self, name), getattr(other, name), {"cov": 1, "df_resid": 2}.get(name, 0)
            parts[name] = np.concatenate(
                [own[: first[kind]], new[start[kind] : stop[kind]], own[after[kind] :]]
            )
        return Equations(**parts)

    def _bounds(self, effect: int) -> np.ndarray:
        """Where an equation starts and where it stops: among the terms, in `cov`, and in `df_resid`."""
        sizes = np.bincount(self.effects, minlength=len(self.df_resid))
        lengths = np.array([sizes, sizes**2, np.ones_like(sizes)])
        return np.array([lengths[:, :effect].sum(axis=1), lengths[:, : effect + 1].sum(axis=1)])

    def has_path(self, cause: int, effect: int, is_path: np.ndarray) -> bool:
        """Whether the terms that `is_path` lead from `cause` to `effect`."""
        is_reached = np.arange(len(self.df_resid)) == cause
        while len(new := self.effects[is_path & is_reached[self.variables] & ~is_reached[self.effects]]):
            is_reached[new] = True
        return bool(is_reached[effect])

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
        params, starts, widths = (
            column[terms] * (terms >= 0) for column in (self.params, self.lags, self.widths)
        )
        n_own, ends = own.shape[1], starts + widths
        longest, lags = ends.max(), np.arange(max(ends[:, :n_own].max(), 1))
        is_covered = (starts[:, :n_own, None] <= lags) & (lags < ends[:, :n_own, None])
        memory = np.vecmat(params[:, :n_own], is_covered)

        def by_term(inputs: np.ndarray, part: slice) -> np.ndarray:
            """The `inputs` divided by A, and then delayed by and summed over each term's lags."""
            running = np.zeros((len(causes), longest + steps + 1))
            running[:, longest:] = _recursion(memory, inputs).cumsum(axis=1)
            delayed = sliding_window_view(running, steps + 1, axis=1)[:, ::-1]
            return delayed[links, starts[:, part]] - delayed[links, ends[:, part]]

        # The response's derivative by a coefficient of the cause is 1 / A, and by an own one B / A².
        pulse = np.zeros((len(causes), steps + 1))
        pulse[:, 0] = 1
        by_cause = by_term(summed(pulse, sums), slice(n_own, None))
        response = np.vecmat(params[:, n_own:], by_cause)
        gradient = np.hstack([by_term(response, slice(n_own)), by_cause])
        variance = ((self.blocks(self.cov, terms) @ gradient) * gradient).sum(axis=1)
        return response, np.sqrt(np.maximum(variance, 0))

    def through_paths(
        self, cause: int, effect: int, steps: int, sums: int, is_path: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The same for a shock to `cause` that travels along each term that `is_path`.

        The errors of different equations count as independent.
        """
        # A loop within the step cannot raise the cause beyond its one unit.
        is_path = is_path & ~((self.effects == cause) & (self.lags == 0))
        reached = self._spread(self.variables, self.effects, is_path, cause, steps)
        passed_on = summed(self._spread(self.effects, self.variables, is_path, effect, steps), np.array(sums))
        response, variance = summed(reached[effect], np.array(sums)), np.zeros(steps + 1)
        for equation in np.flatnonzero(passed_on.any(axis=1) & reached.any(axis=1)):
            terms = np.flatnonzero((self.effects == equation) & is_path)
            if len(terms) == 0:
                continue
            gradient = np.zeros((len(terms), steps + 1))
            for row, term in zip(gradient, terms, strict=True):
                lags = np.arange(self.lags[term] + self.widths[term]) >= self.lags[term]
                regressor = np.convolve(reached[self.variables[term]], lags)[: steps + 1]
                row[:] = np.convolve(passed_on[equation], regressor)[: steps + 1]
            variance += ((self.blocks(self.cov, terms[None])[0] @ gradient) * gradient).sum(axis=0)
        return response, np.sqrt(np.maximum(variance, 0))

    def _spread(
        self, sources: np.ndarray, targets: np.ndarray, is_path: np.ndarray, start: int, steps: int
    ) -> np.ndarray:
        """(variables, lags): a unit at `start`, passed on by each term from its source to its target."""
        terms = np.repeat(np.arange(len(is_path)), self.widths * is_path)  # once for each of its lags
        lags = self.lags[terms] + np.arange(len(terms)) - terms.searchsorted(terms)
        sources, targets, params = sources[terms], targets[terms], self.params[terms]
        size, longest = len(self.df_resid), lags.max(initial=0)
        values, now = np.zeros((longest + steps + 1, size)), np.flatnonzero(lags == 0)
        for time in range(longest, len(values)):
            arrived = np.bincount(targets, params * values[time - lags, sources], size).astype(float)
            arrived[start] += time == longest
            for _ in range(size):  # no path within the step is longer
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
