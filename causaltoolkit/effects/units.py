"""The fitted equations and curves in the user's units: all that a response needs, and that a file keeps."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from causaltoolkit.data.series import Unit
from causaltoolkit.effects.curves import Curve
from causaltoolkit.effects.responses import Equations, margin

PERCENT = 100  # a change of a natural logarithm, as a percentage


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
