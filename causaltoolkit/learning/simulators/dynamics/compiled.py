"""Just-in-time compilation of the simulators' inner loops."""

from collections.abc import Callable
from functools import cache
from typing import Any


@cache
def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """The machine code is kept on disk where some folder can be written, and made anew where none can."""
    from numba import njit  # optional: the pair classifiers draw on no family that needs it

    try:
        return njit(cache=True)(function)
    except RuntimeError:
        return njit(function)
