"""Matches a stored model's weights to today's features by name, so that these can grow or move."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from causaltoolkit import DataError, Model
from causaltoolkit_methods.auto.network import OUTPUTS, Weights

# Files of format 1 do not name their features. They all read these, in this order.
FORMAT_1_FEATURES = Path(__file__).with_name("format_1_features.txt")
# The log-odds of each output in a model that did not learn it: no link is within the step, or in doubt.
UNLEARNED = np.array([0, -30, 60], dtype=np.float32)


@lru_cache(maxsize=4)
def weights_for(model: Model, names: tuple[str, ...]) -> Weights:
    """The weights for features of these `names`, the pairs' first. One that the model never saw gets 0."""
    known = model.features or tuple(FORMAT_1_FEATURES.read_text(encoding="utf-8").splitlines())
    if unknown := sorted(set(known) - set(names)):
        raise DataError(f"That model reads {unknown[0]!r}, which this release lacks. Upgrade causaltoolkit.")
    weights = dict(model.arrays)
    n_pair_features = len(weights["pair"])
    for kind, own in (("pair", known[:n_pair_features]), ("variable", known[n_pair_features:])):
        wanted = [name for name in names if name.startswith(f"{kind}: ")]
        places = [wanted.index(name) for name in own]
        for array, blank in ((kind, 0), (f"{kind}_mean", 0), (f"{kind}_spread", 1)):
            weights[array] = np.full((len(wanted), *weights[array].shape[1:]), blank, np.float32)
            weights[array][places] = model.arrays[array]
    n_learned = len(weights["verdict_bias"])
    weights["verdict"] = np.pad(weights["verdict"], ((0, 0), (0, len(OUTPUTS) - n_learned)))
    weights["verdict_bias"] = np.append(weights["verdict_bias"], UNLEARNED[n_learned:])
    return weights
