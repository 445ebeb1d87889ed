"""Prior knowledge: from ``causes=``, ``effects=`` and ``forbidden=`` to the pairs worth testing."""

from collections.abc import Sequence

import numpy as np

from causaltoolkit.errors import OptionError, unknown_name
from causaltoolkit.options import Options


def wanted_pairs(names: Sequence[str], options: Options) -> np.ndarray:
    """``[cause, effect]``: True where the user wants an answer."""
    pairs = ~np.eye(len(names), dtype=bool)
    for axis, role, variables in ((pairs, "cause", options.causes), (pairs.T, "effect", options.effects)):
        if variables is not None:
            axis[np.setdiff1d(range(len(names)), _positions(names, variables, role))] = False
    for cause, effect in options.forbidden:
        pairs[_position(names, cause, "forbidden cause"), _position(names, effect, "forbidden effect")] = (
            False
        )
    if len(names) > 1 and not pairs.any():
        raise OptionError("causes, effects and forbidden together leave no pair to test.")
    return pairs


def named_variables(names: Sequence[str], options: Options) -> set[str]:
    """The variables that the user has singled out as causes or effects."""
    named = [*(options.causes or ()), *(options.effects or ())]
    return {names[position] for position in _positions(names, named, "variable")}


def _positions(names: Sequence[str], variables: Sequence[str | int], role: str) -> list[int]:
    """A string that is no variable's name may hold several, with commas between them."""
    single: list[str | int] = []
    for variable in variables:
        if isinstance(variable, str) and variable not in names:
            single += [name.strip() for name in variable.split(",")]
        else:
            single.append(variable)
    return [_position(names, variable, role) for variable in single]


def _position(names: Sequence[str], variable: str | int, role: str) -> int:
    if str(variable) in names:
        return names.index(str(variable))
    if isinstance(variable, int | np.integer) and 0 <= variable < len(names):
        return int(variable)
    raise OptionError(unknown_name(role, variable, names))
