"""Tells numbers that count rows or time from numbers that were measured."""

from itertools import pairwise

import numpy as np

_REGULAR_SHARE = 0.75


def is_counter(column: np.ndarray) -> bool:
    """Whether the values go up or down in exactly equal steps, but for some jumps and fresh starts."""
    first_steps = [later - earlier for earlier, later in pairwise(column[:6].tolist())]
    if len(first_steps) < 4 or not any(abs(a - b) < 1e-5 * abs(a) for a, b in pairwise(first_steps)):
        return False  # nearly every variable leaves here
    if not np.isfinite(column).all():
        return False
    changes = np.diff(column)
    step = np.median(changes)
    starts_again = column[1:][changes * step <= 0] == column[0]
    is_regular = np.isclose(changes, step, rtol=1e-5, atol=0).mean() >= _REGULAR_SHARE
    return bool(step != 0 and is_regular and starts_again.all())


def runs_like_time(column: np.ndarray) -> bool:
    """Tell a time from a variable with a time's name, such as a reaction time or a temperature T."""
    known = column[np.isfinite(column)]
    if 2 * len(known) <= len(column) or known.min() == known.max():
        return False
    changes = np.diff(known)
    if not 0.02 < (changes[changes != 0] > 0).mean() < 0.98:  # all one way, but for a few fresh starts
        return True
    distinct, counts = np.unique(known, return_counts=True)
    is_shuffled = counts.min() == counts.max() and share_of_usual_step(distinct) > _REGULAR_SHARE
    return is_shuffled or share_of_usual_step(known) >= _REGULAR_SHARE


def share_of_usual_step(column: np.ndarray) -> float:
    changes = np.diff(column[np.isfinite(column)])
    changes = changes[changes != 0]
    return float(np.isclose(changes, np.median(changes), rtol=0.1, atol=0).mean()) if len(changes) else 0.0
