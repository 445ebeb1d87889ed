"""Named features. None changes when a variable's sign does."""

from functools import cache

import numpy as np

Names = tuple[str, ...]
# Measurements as [effect, cause] matrices, or with a third axis for several of a kind.
Measures = dict[str, np.ndarray]
# The same for the network: the key has a name for each entry along the last axis.
Features = dict[Names, np.ndarray]


@cache
def named(kind: str, members: Names) -> Names:
    return tuple(f"{kind} {member}" for member in members)
