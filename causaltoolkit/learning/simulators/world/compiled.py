"""Compiles the simulators' inner loops."""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """The machine code is kept on disk where some folder can be written, and made anew where none can."""
    try:
        return njit(cache=True)(function)
    except RuntimeError:
        return njit(function)
