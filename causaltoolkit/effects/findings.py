"""What the core measured once the links were decided, as plain data that a Result holds and a file keeps."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from causaltoolkit.data.series import Unit
from causaltoolkit.numerics.responses import Equations, margin

PERCENT = 100  # a change of a natural logarithm, as a percentage
LINK_COLUMNS = ("cause", "effect", "peak_lag", "estimate", "low", "high", "opposite", "opposite_lag")
SAME_STEP_COLUMNS = {
    "first": str,
    "second": str,
    "correlation": float,
    "p_value": float,
    "p_adjusted": float,
    "form": str,
}


@dataclass(frozen=True, eq=False)
class SameStep:
    """Associations within one time step, strongest first, and what they suggest.

    Attributes
    ----------
    columns
        A list for each of `SAME_STEP_COLUMNS`.
    notes
        The warning of a hidden common driver, if there is one.
    """

    columns: Mapping[str, list]
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Curve:
    """An effect against its cause's value `lag` steps before, in the user's units.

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
    """The fit behind every response, and each link's description.

    Attributes
    ----------
    columns, units
        The prepared columns, which `equations` numbers, and the way back to the user's units.
    members
        For each block, its columns.
    equations, is_path
        The fit, in standard deviations, and which of its terms belong to a link or to a variable's own past.
    links
        Arrays with an entry for each link, row by row of the adjacency matrix. `cause` and `effect` number
        the columns that describe it. `estimate`, `low`, `high` and `peak_lag` are those of ``result.edges``.
        `opposite` and `opposite_lag` give a large response of the other sign. NaN stands for none.
    curves
        By a link's place in `links`.
    """

    columns: tuple[str, ...]
    units: tuple[Unit, ...]
    members: Mapping[str, tuple[str, ...]]
    equations: Equations
    is_path: np.ndarray
    links: Mapping[str, np.ndarray]
    curves: Mapping[int, Curve]

    def response(self, cause: int, effect: int, steps: int, cumulative: bool, direct: bool) -> np.ndarray:
        """The estimate and the ends of its 95% interval, as three rows over the lags 0 to `steps`."""
        fit, sums = (
            self.equations,
            self.units[effect].differences - self.units[cause].differences + cumulative,
        )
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
    return ("percent" if unit.is_log else "its own") + " (of its increase per step)" * unit.is_rate
