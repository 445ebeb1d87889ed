"""Stochastic gradient descent on the network's cross-entropy, with the Muon optimizer."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from numpy.random import Generator

from causaltoolkit.options import Options
from causaltoolkit.parallel import track
from causaltoolkit_methods.auto import network

# Each step sees one batch from each range of sizes: (fewest and most variables, cells in the batch, weight).
TIERS = ((2, 2, 512, 0.27), (3, 6, 800, 0.36), (7, 14, 700, 0.25), (15, np.inf, 400, 0.12))
OUTPUT_WEIGHTS = np.array([1, 0.4, 0.7], dtype=np.float32)
MATRIX_RATE, VECTOR_RATE, MOMENTUM, DECAY = 0.012, 0.003, 0.95, 0.3
JITTER = {"pair": 1.2, "variable": 2.5}  # the width of the noise on each feature, in standard deviations
Arrays = dict[str, Any]  # of JAX or NumPy, by the name of the weight


class TrainingExample(NamedTuple):
    """The evidence in one system, and its ``[cause, effect, output]`` labels; NaN where unknown."""

    pairs: np.ndarray
    pair_changes: np.ndarray
    variables: np.ndarray
    labels: np.ndarray
    n_rows: int


def initial_weights(examples: Sequence[TrainingExample], rng: Generator) -> dict[str, np.ndarray]:
    """Random weights that start from no opinion, and the scale of each feature."""
    pairs = np.array([one.pairs[0, 1] for one in examples], dtype=float)
    variables = np.array([one.variables[0] for one in examples], dtype=float)
    weights = {}
    for name, shape in network.shapes(pairs.shape[1], variables.shape[1]).items():
        starts_at_zero = len(shape) == 1 or name.startswith(("update", "verdict"))
        weights[name] = rng.normal(0, 0 if starts_at_zero else 0.5 / np.sqrt(shape[0]), shape)
    weights["trust_bias"] = np.linspace(-2, 1, network.WIDTH)
    for name, sample in (("pair", pairs), ("variable", variables)):
        weights[f"{name}_mean"], weights[f"{name}_spread"] = sample.mean(axis=0), sample.std(axis=0) + 0.02
    return {name: array.astype(np.float32) for name, array in weights.items()}


def _loss(learned: Arrays, scales: Arrays, *batch: np.ndarray) -> jax.Array:
    """The cross-entropy of each output, where its label is known."""
    pairs, changes, variables, labels = batch
    odds = network.forward(scales | learned, pairs, changes, variables, jnp)
    losses = (jnp.logaddexp(0, odds) - odds * jnp.nan_to_num(labels)) * ~jnp.isnan(labels)
    return jnp.mean(losses @ OUTPUT_WEIGHTS, where=~np.eye(labels.shape[1], dtype=bool))


@jax.jit
def _add_gradient(total: Arrays, share: float, learned: Arrays, scales: Arrays, *batch: np.ndarray) -> Arrays:
    gradient = jax.grad(_loss)(learned, scales, *batch)
    return {name: total[name] + share * gradient[name] for name in total}


def _orthogonalize(matrix: jax.Array) -> jax.Array:
    """Bring all singular values near 1, as the Muon optimizer does (Jordan et al. 2024)."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalize(matrix.T).T
    matrix = matrix / (jnp.linalg.norm(matrix) + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (-4.775 * gram + 2.0315 * gram @ gram) @ matrix
    return matrix


@jax.jit
def _update(weights: Arrays, velocity: Arrays, gradient: Arrays, rate: float) -> tuple[Arrays, Arrays]:
    velocity = {name: MOMENTUM * velocity[name] + gradient[name] for name in weights}
    updated = {}
    for name, array in weights.items():
        ahead = MOMENTUM * velocity[name] + gradient[name]
        if array.ndim == 2 and name != "verdict":
            updated[name] = array - rate * MATRIX_RATE * (_orthogonalize(ahead) + DECAY * array)
        else:
            updated[name] = array - rate * VECTOR_RATE * ahead / (jnp.sqrt(jnp.mean(ahead**2)) + 1e-12)
    return updated, velocity


def _batch(rng: Generator, groups: list[list[TrainingExample]], cells: int, scales: Arrays) -> tuple:
    """The stacked arrays of examples from one of these groups, each of which has one number of variables."""
    odds = np.array([len(group) * len(group[0].labels) for group in groups])
    group = groups[rng.choice(len(groups), p=odds / odds.sum())]
    chosen = [group[k] for k in rng.integers(len(group), size=max(1, cells // len(group[0].labels) ** 2))]
    pairs, changes, variables, labels, _ = (np.array(part, np.float32) for part in zip(*chosen, strict=True))
    # Jittered features keep the network from knowing a system by heart.
    for array, name in ((pairs, "pair"), (variables, "variable")):
        array += JITTER[name] * scales[f"{name}_spread"] * (rng.random(array.shape, np.float32) - 0.5)
    return pairs, changes, variables, labels


def descend(
    start: network.Weights, examples: Sequence[TrainingExample], steps: int, rate: float, options: Options
) -> network.Weights:
    """The weights after `steps` steps from `start`. `rate` scales the learning rates."""
    rng = np.random.default_rng(options.seed)
    learned: Arrays = {name: start[name] for name in network.shapes(0, 0)}
    scales = {name: start[name] for name in start if name.endswith(("_mean", "_spread"))}
    zeros = velocity = {name: jnp.zeros_like(start[name]) for name in learned}
    by_size: dict[int, list[TrainingExample]] = {}
    for one in examples:
        by_size.setdefault(len(one.labels), []).append(one)
    for step in track(range(steps), steps, options, "auto: fitting"):
        gradient = zeros
        for fewest, most, cells, share in TIERS:
            if groups := [by_size[n] for n in sorted(by_size) if fewest <= n <= most]:
                batch = _batch(rng, groups, cells, scales)
                gradient = _add_gradient(gradient, share, learned, scales, *batch)
        schedule = min((step + 1) / 50, 1 - step / steps)  # a short rise, then a steady fall
        # Waiting keeps batches from piling up in JAX's queue.
        learned, velocity = jax.block_until_ready(_update(learned, velocity, gradient, rate * schedule))
    return {name: np.asarray(array) for name, array in {**start, **learned}.items()}
