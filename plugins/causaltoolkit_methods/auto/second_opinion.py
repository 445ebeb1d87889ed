"""Keeps the network from dismissing overwhelming evidence in a system unlike those it was trained on."""

import numpy as np

# In the training world, 93% of the pairs with evidence like this are linked.
LEAST_SHARE, MOST_REVERSE_SHARE, FEWEST_ROWS, LINKED = 0.5, 0.05, 100, 0.93


def heed_dominant_causes(odds: np.ndarray, effect_sizes: np.ndarray, n_rows: int) -> np.ndarray:
    """Where one cause explains most of what all else leaves, move lower log-odds halfway to the usual."""
    is_dominant = (
        (effect_sizes > LEAST_SHARE) & (effect_sizes.T < MOST_REVERSE_SHARE) & (n_rows >= FEWEST_ROWS)
    )
    return odds + is_dominant * (np.log(LINKED / (1 - LINKED)) - odds).clip(0) / 2
