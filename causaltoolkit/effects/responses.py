"""What a result keeps of its fit, and the way from there to responses in the user's units."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from causaltoolkit.data.series import Unit
from causaltoolkit.effects.equations import Equations, margin

PERCENT = 100  # a change of a natural logarithm, as a percentage
ROUND = np.array([1, 2, 5, 10])
LARGEST_PERCENT = 10.0  # beyond it, a percentage is far from a change of the logarithm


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
    changes
        For each column, a round change of about its usual size, in the user's units.
    with_link
        From a cause and an effect to equations of which the effect's has that cause too; None if unknown.
        Results of the formats before 4 lack it, and their response is 0 where they have no link.
    """

    columns: tuple[str, ...]
    units: tuple[Unit, ...]
    members: Mapping[str, tuple[str, ...]]
    equations: Equations
    is_path: np.ndarray
    curves: Mapping[tuple[int, int], Curve]
    changes: tuple[float, ...]
    with_link: Callable[[int, int], Equations | None] | None

    def response(
        self, cause: int, effect: int, steps: int, cumulative: bool, direct: bool, imposed: bool
    ) -> np.ndarray:
        """The estimate and the ends of its 95% interval, as three rows over the lags 0 to `steps`."""
        fit, is_path = self.equations, self.is_path
        is_linked = self.is_linked(cause, effect)
        if cause != effect and self.with_link and not is_linked:
            if (wider := self.with_link(cause, effect)) is None:
                return np.full((3, steps + 1), np.nan)
            sources = [cause, effect, *fit.variables[is_path & (fit.effects == effect)]]
            others, fit = is_path[fit.effects != effect], fit.spliced(effect, wider)
            is_path = np.isin(fit.variables, sources)
            is_path[fit.effects != effect] = others
        elif direct and not is_linked:
            return np.zeros((3, steps + 1))
        sums = self.units[effect].differences - self.units[cause].differences + cumulative
        if direct:
            (estimate,), (error,) = fit.direct(np.array([cause]), np.array([effect]), steps, np.array([sums]))
        elif imposed:
            estimate, error = fit.through_paths(cause, effect, steps, sums, is_path & (fit.effects != cause))
        else:  # a shock to a random walk would last for ever, and the cause is to be higher for one step
            estimate, error = fit.through_paths(
                cause, effect, steps, sums - self.units[cause].wanders, is_path
            )
        half = margin(fit.df_resid[effect]) * error
        factor = user_scale(self.units[effect]) / user_scale(self.units[cause])
        return factor * np.array([estimate, estimate - half, estimate + half])

    def has_detour(self, cause: int, effect: int) -> bool:
        """Whether a path of links leads from `cause` to `effect` through another variable."""
        fit = self.equations
        return fit.has_path(
            cause, effect, self.is_path & ((fit.variables != cause) | (fit.effects != effect))
        )

    def is_linked(self, cause: int, effect: int) -> bool:
        fit = self.equations
        return bool((self.is_path & (fit.variables == cause) & (fit.effects == effect)).any())


def user_scale(unit: Unit) -> float:
    """One standard deviation of a prepared column in the user's units: percent, after a logarithm."""
    return unit.scale * (PERCENT if unit.is_log else 1)


def usual_change(raw: np.ndarray, unit: Unit) -> float:
    """A round number near a column's standard deviation as analysed. A switch goes from off to on.

    Examples
    --------
    >>> usual_change(np.array([3.1, 4.7, 5.2]), Unit(0.037)), usual_change(np.array([0, 0, 80]), Unit(30))
    (0.05, 80.0)
    """
    raw = raw[np.isfinite(raw)]
    change = float(ROUND[abs(np.log10(ROUND) - np.log10(user_scale(unit)) % 1).argmin()])
    change = float(f"{change}e{math.floor(math.log10(user_scale(unit)))}")
    if unit.is_log:
        return min(change, LARGEST_PERCENT)
    if unit.is_rate or len(raw) == 0:
        return change
    if ((raw == raw.min()) | (raw == raw.max())).all():
        return float(f"{np.ptp(raw):.3g}") or change
    return max(change, 1.0) if (raw == raw.round()).all() else change


def unit_name(unit: Unit) -> str:
    """In what a column's effects are measured."""
    name = "percent" if unit.is_log else "its own"
    return f"{name} (of its increase per step)" if unit.is_rate else name
