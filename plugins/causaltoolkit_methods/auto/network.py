"""A permutation-equivariant graph neural network, from the evidence on all pairs to each link's log-odds.

Every pair holds a vector. In each round it hears from its reverse, from the pairs that share its cause or its
effect, from the triangles it closes, and from the whole system. So no variable's position matters.
"""

from collections.abc import Mapping
from types import ModuleType

import numpy as np

Weights = Mapping[str, np.ndarray]
WIDTH, POOLED, TRIANGLES, ROUNDS = 96, 24, 12, 4
OUTPUTS = (
    "a link rather than none",
    "it acts within the step, if it is one",
    "a link rather than a shared driver",
)


def shapes(n_pair_features: int, n_variable_features: int) -> dict[str, tuple[int, ...]]:
    """The shape of each learned array."""
    square = (WIDTH, WIDTH)
    each_round = {
        "pool": (WIDTH, POOLED),
        "first_side": (WIDTH, TRIANGLES),
        "second_side": (WIDTH, TRIANGLES),
        "own": square,
        "reverse": square,
        "cause": (4 * POOLED, WIDTH),
        "effect": (4 * POOLED, WIDTH),
        "system": (4 * POOLED, WIDTH),
        "triangle": (TRIANGLES, WIDTH),
        "bias": (WIDTH,),
        "update": square,
    }
    return {
        "variable": (n_variable_features, WIDTH),
        "variable_bias": (WIDTH,),
        "cause": square,
        "effect": square,
        "trust": square,
        "trust_bias": (WIDTH,),
        "pair": (n_pair_features, WIDTH),
        **{f"{name}_{k}": shape for k in range(ROUNDS) for name, shape in each_round.items()},
        "verdict": (WIDTH, len(OUTPUTS)),
        "verdict_bias": (len(OUTPUTS),),
    }


def forward(
    weights: Weights, pairs: np.ndarray, changes: np.ndarray, variables: np.ndarray, xp: ModuleType = np
) -> np.ndarray:
    """Log-odds as (systems, causes, effects, `OUTPUTS`), from `Measurements` with a leading axis of systems.

    Training passes a differentiable NumPy as `xp`.
    """
    n = pairs.shape[1]
    off_diagonal = 1 - np.eye(n, dtype=np.float32)[..., None]

    def dense(x: np.ndarray, name: str) -> np.ndarray:
        return (x.reshape(-1, x.shape[-1]) @ weights[name]).reshape(*x.shape[:-1], -1)

    def relu(x: np.ndarray) -> np.ndarray:
        return xp.maximum(x, 0)

    def by_channel(x: np.ndarray) -> np.ndarray:
        return (relu(x) * off_diagonal).transpose(0, 3, 1, 2)

    def on_pairs(as_cause: np.ndarray, as_effect: np.ndarray) -> np.ndarray:
        return as_cause[:, :, None] + as_effect[:, None]

    variables = (variables - weights["variable_mean"]) / weights["variable_spread"]
    character = relu(dense(variables, "variable") + weights["variable_bias"])
    # Each channel reads the stationarized view (0), the raw one (1) or a blend, as the two variables suggest.
    trust = dense(character, "trust")
    trust = 0.5 + 0.5 * xp.tanh(on_pairs(trust, trust) + weights["trust_bias"])
    state = (
        dense((pairs - weights["pair_mean"]) / weights["pair_spread"], "pair")
        + dense(changes / weights["pair_spread"], "pair") * trust
        + on_pairs(dense(character, "cause"), dense(character, "effect"))
    )
    for k in range(ROUNDS):
        votes = relu(dense(state, f"pool_{k}")) * off_diagonal
        sums = xp.concatenate([votes.sum(axis=1), votes.sum(axis=2)], axis=-1)
        summary = xp.concatenate([sums / (n - 1), 0.5 * xp.log1p(sums)], axis=-1)  # shares, and counts
        system = dense(summary.sum(axis=1, keepdims=True) / n, f"system_{k}") + weights[f"bias_{k}"]
        paths = by_channel(dense(state, f"first_side_{k}")) @ by_channel(dense(state, f"second_side_{k}"))
        heard = (
            dense(state, f"own_{k}")
            + dense(state, f"reverse_{k}").swapaxes(1, 2)
            + on_pairs(dense(summary, f"cause_{k}") + system, dense(summary, f"effect_{k}"))
            + dense(0.5 * xp.log1p(paths.transpose(0, 2, 3, 1)), f"triangle_{k}")
        )
        state = state + dense(relu(heard), f"update_{k}")
    return dense(state, "verdict") + weights["verdict_bias"]


def log_odds(weights: Weights, pairs: np.ndarray, changes: np.ndarray, variables: np.ndarray) -> np.ndarray:
    """The ``[output, cause, effect]`` log-odds of one system."""
    return forward(weights, pairs[None], changes[None], variables[None])[0].transpose(2, 0, 1).astype(float)
