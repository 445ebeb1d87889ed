"""Long-run multipliers: what a lasting rise of a cause does in the end, and how long that takes."""

from dataclasses import dataclass, fields

import numpy as np

from causaltoolkit.discovery.links import Cells
from causaltoolkit.effects.ardl import CELLS_AT_ONCE
from causaltoolkit.effects.equations import Equations, margin
from causaltoolkit.numerics.lags import batches
from causaltoolkit.numerics.least_squares import NEGLIGIBLE

CLEAR_Z = 3.0  # chance passes it in 0.3% of tries
STABLE_Z = 4.0  # about the 1% point of an error-correction test (Ericsson & MacKinnon 2002)
SETTLED_SHARE = 0.1  # a response has settled once it stays this near to its total
STEADY_SHARE = 0.75  # of its average slope so far: a response that keeps so much shows no sign of an end
FIRST_HORIZON, LONGEST_HORIZON, FAR_AHEAD = 32, 2048, 4


@dataclass(frozen=True, eq=False)
class Totals:
    """For each link, the response to a lasting rise of its cause, in standard deviations. NaN for unknown.

    Attributes
    ----------
    total, half
        Its size in the end, and half of the 95% interval.
    settles_after
        The steps until it stays near that size.
    horizon
        If the data show no end, the step at which the `total` was read instead.
    rate, rate_half
        If it then still grows about as fast as ever, its change in a step.
    """

    total: np.ndarray
    half: np.ndarray
    settles_after: np.ndarray
    horizon: np.ndarray
    rate: np.ndarray
    rate_half: np.ndarray

    def drop(self, links: np.ndarray | int) -> None:
        for column in vars(self).values():
            column[links] = np.nan


def find_totals(
    equations: Equations, causes: np.ndarray, effects: np.ndarray, sums: np.ndarray, wanders: np.ndarray
) -> Totals:
    """The totals of these links. `sums` is as in `Equations.direct`, and `wanders` marks the random walks."""
    totals = Totals(*np.full((len(fields(Totals)), len(causes)), np.nan))
    is_fitted = equations.terms(causes, effects)[:, 0] >= 0
    if not is_fitted.any():
        return totals
    memories = np.zeros(len(equations.df_resid), int)
    np.maximum.at(memories, equations.effects, equations.lags + equations.widths)
    horizons = np.maximum(2 * memories[effects], FIRST_HORIZON)

    totals.total[:], totals.half[:] = np.where(
        is_fitted & (sums == 0), _multipliers(equations, causes, effects), np.nan
    )
    waiting, steps = np.flatnonzero(~np.isnan(totals.total)), FIRST_HORIZON
    while len(waiting) and steps <= LONGEST_HORIZON:
        for part in _parts(waiting[horizons[waiting] <= steps], steps):
            moves = equations.direct(causes[part], effects[part], steps, sums[part])
            ends = totals.total[part], totals.half[part]
            totals.settles_after[part] = _settling_times(*moves, *ends, 2 * memories[effects[part]])
        waiting, steps = waiting[np.isnan(totals.settles_after[waiting])], FAR_AHEAD * steps

    # Without a ratio, the estimate may still come to rest far ahead. A walk's would, even by chance.
    for horizon in (horizons * np.where(wanders[effects], 1, FAR_AHEAD), horizons):
        rest = np.flatnonzero(is_fitted & np.isnan(totals.settles_after))
        for steps in np.unique(horizon[rest]).tolist():
            for part in _parts(rest[horizon[rest] == steps], steps):
                _read_at(steps, equations, (causes[part], effects[part]), sums[part], totals, part)
    return totals


def _parts(links: np.ndarray, steps: int) -> list[np.ndarray]:
    return [links[batch] for batch in batches(len(links), CELLS_AT_ONCE // steps)]


def _multipliers(equations: Equations, causes: np.ndarray, effects: np.ndarray) -> np.ndarray:
    """B(1) / A(1) and half of its interval; NaN unless A(1) is clearly above 0, as the ratio needs."""
    own, other = equations.terms(effects, effects), equations.terms(causes, effects)
    terms = np.hstack([own, other])
    widths, params = equations.widths[terms] * (terms >= 0), equations.params[terms]
    of_effect = widths * (np.arange(terms.shape[1]) < own.shape[1])
    cov = equations.blocks(equations.cov, terms)

    def error(gradient: np.ndarray) -> np.ndarray:
        return np.sqrt(np.maximum(np.vecdot(gradient, np.matvec(cov, gradient)), 0))

    pull = 1 - np.vecdot(of_effect, params)
    pull[pull <= STABLE_Z * error(of_effect) + NEGLIGIBLE] = np.nan
    total = np.vecdot(widths - of_effect, params) / pull
    half = margin(equations.df_resid[effects]) * error(widths + (total[:, None] - 1) * of_effect) / pull
    return np.array([total, half])


@np.errstate(all="ignore")  # an explosive equation may pass all bounds
def _read_at(
    steps: int, equations: Equations, ends: Cells, sums: np.ndarray, totals: Totals, links: np.ndarray
) -> None:
    """Fill in these `links` of the `totals` from so many `steps` of their responses."""
    moves, errors = equations.direct(ends[0], ends[1], steps, sums)
    total, error = (rows[:, -1] for rows in equations.direct(ends[0], ends[1], steps, sums + 1))
    factor, rate = margin(equations.df_resid[ends[1]]), moves[:, -1]
    times = _settling_times(moves, errors, total, np.zeros(len(links)), 0)
    is_steady = (abs(rate) > CLEAR_Z * errors[:, -1]) & (steps * rate / total > STEADY_SHARE)
    totals.total[links], totals.half[links], totals.settles_after[links] = total, factor * error, times
    totals.horizon[links] = np.where(np.isnan(times), steps, np.nan)
    totals.rate[links], totals.rate_half[links] = np.where(is_steady, [rate, factor * errors[:, -1]], np.nan)
    # If only the cause was differenced, the fit itself makes every response fade.
    totals.drop(links[~np.isfinite(total + error) | ((sums < 0) & np.isnan(times))])


@np.errstate(over="ignore", invalid="ignore")
def _settling_times(
    moves: np.ndarray, errors: np.ndarray, total: np.ndarray, half: np.ndarray, noisy_until: np.ndarray | int
) -> np.ndarray:
    """The steps until the sum of the `moves` stays near its `total`; NaN unless that is in their first half.

    Needless lags keep an estimate wandering for a while. If that is all that delays it, it has settled once
    it stays within the total's interval, and makes no more clear move.
    """
    left = abs(total[:, None] - moves.cumsum(axis=1))
    near, within = (_after_last(~(left <= bar[:, None])) for bar in (SETTLED_SHARE * abs(total), half))
    quiet = np.maximum(within, _after_last(abs(moves) > CLEAR_Z * errors) - 1)
    times = np.where(near <= noisy_until, np.minimum(near, quiet), near)
    return np.where(2 * times < moves.shape[1], times, np.nan)


def _after_last(is_true: np.ndarray) -> np.ndarray:
    """For each row, the place after its last True."""
    return (is_true * np.arange(1, is_true.shape[1] + 1)).max(axis=1)
