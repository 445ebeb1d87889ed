"""Tests of monotonicity and even spacing, which tell a count of rows or time from a measurement."""

import numpy as np

_REGULAR_SHARE = 0.75
STEADY_SHARE = 0.6  # trading days, with their weekends and holidays, still pass


def is_counter(column: np.ndarray) -> bool:
    """Whether the values go up or down in exactly equal steps, but for some jumps and fresh starts."""
    head = column[:6].tolist()
    if len(head) < 5 or not any(
        abs(a - b - b + c) < 1e-5 * abs(b - a) for a, b, c in zip(head, head[1:], head[2:], strict=False)
    ):
        return False  # nearly every variable leaves here
    if not np.isfinite(column).all() or (step := np.median(changes := np.diff(column))) == 0:
        return False
    starts_again = column[1:][changes * step <= 0] == column[0]
    return starts_again.all() and np.isclose(changes, step, rtol=1e-5, atol=0).mean() >= _REGULAR_SHARE


def is_monotonic(column: np.ndarray) -> bool:
    """Whether every value is above the one before it, or every value below, in too many rows for chance."""
    glance = column[:: len(column) // 8 + 1].tolist()
    if len(column) < 8 or sorted(glance, reverse=glance[0] > glance[-1]) != glance:
        return False
    return bool((column[1:] > column[:-1]).all() or (column[1:] < column[:-1]).all())


def runs_like_time(column: np.ndarray) -> bool:
    """Tell a time from a variable with a time's name, such as a reaction time or a temperature T."""
    known = column[np.isfinite(column)]
    if 2 * len(known) <= len(column) or known.min() == known.max():
        return False
    if abs(drift(known)) >= 0.96:  # all one way, but for a few fresh starts
        return True
    distinct, counts = np.unique(known, return_counts=True)
    is_shuffled = counts.min() == counts.max() and share_of_usual_step(distinct) > _REGULAR_SHARE
    return is_shuffled or share_of_usual_step(known) >= _REGULAR_SHARE


def nests(coarse: np.ndarray, fine: np.ndarray) -> bool:
    """Whether `fine` runs one way while `coarse` stands, and jumps back as it moves on, like hour and day."""
    moves, ticks = np.diff(coarse), np.diff(fine)
    within, at_moves = np.sign(ticks[(moves == 0) & (ticks != 0)]), (moves * ticks)[moves != 0]
    return bool(len(within) > 2 and len(at_moves) and abs(within.mean()) > 0.9 and np.median(at_moves) < 0)


def drift(column: np.ndarray) -> float:
    """1 if every change is a rise, -1 if every change is a fall, and near 0 for noise."""
    rises, falls = np.count_nonzero(column[1:] > column[:-1]), np.count_nonzero(column[1:] < column[:-1])
    return float(rises - falls) / max(1, int(rises + falls))


def share_of_usual_step(column: np.ndarray) -> float:
    changes = np.diff(column[np.isfinite(column)])
    changes = changes[changes != 0]
    return float(np.isclose(changes, np.median(changes), rtol=0.1, atol=0).mean()) if len(changes) else 0.0
