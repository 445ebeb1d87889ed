"""Prior knowledge: from ``causes=``, ``effects=`` and ``forbidden=`` to the pairs worth testing."""

from collections.abc import Sequence

import numpy as np

from causaltoolkit.errors import OptionError, unknown_name
from causaltoolkit.options import Options


def wanted_pairs(names: Sequence[str], options: Options) -> np.ndarray:
    """``[cause, effect]``: True where the user wants an answer."""
    pairs = ~np.eye(len(names), dtype=bool)
    if options.causes is None and options.effects is None and not options.forbidden:
        return pairs
    positions = {name: position for position, name in enumerate(names)}

    def position(variable: str | int, role: str) -> int:
        if str(variable) in positions:
            return positions[str(variable)]
        if isinstance(variable, int | np.integer) and 0 <= variable < len(names):
            return int(variable)
        raise OptionError(unknown_name(role, variable, names))

    def chosen(variables: Sequence[str] | None, role: str) -> np.ndarray:
        is_chosen = np.full(len(names), variables is None)
        is_chosen[[position(variable, role) for variable in variables or ()]] = True
        return is_chosen

    pairs &= np.outer(chosen(options.causes, "cause"), chosen(options.effects, "effect"))
    for cause, effect in options.forbidden:
        pairs[position(cause, "forbidden cause"), position(effect, "forbidden effect")] = False
    if not pairs.any():
        raise OptionError("causes, effects and forbidden together leave no pair to test.")
    return pairs
