"""Fits the network's weights to lessons by gradient descent."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from causaltoolkit_methods.auto import network
from causaltoolkit_methods.auto.lessons import Lesson

# Each step sees one batch from each range of sizes: (most variables, cells in the batch, weight in the loss).
TIERS = ((2, 512, 0.27), (6, 800, 0.36), (14, 700, 0.25), (np.inf, 400, 0.12))
OUTPUT_WEIGHTS = np.array([1, 0.4], dtype=np.float32)
MATRIX_RATE, VECTOR_RATE, MOMENTUM, DECAY = 0.012, 0.003, 0.95, 0.3
PAIR_BLUR, VARIABLE_BLUR = 1.2, 2.5
Arrays = dict[str, Any]  # of JAX or NumPy, by the name of the weight


def initial_weights(lessons: Sequence[Lesson], rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Random weights that start from no opinion, and the scale of each feature."""
    pairs = np.array([one.pairs[0, 1] for one in lessons], dtype=float)
    variables = np.array([one.variables[0] for one in lessons], dtype=float)
    weights = {}
    for name, shape in network.shapes(pairs.shape[1], variables.shape[1]).items():
        starts_at_zero = len(shape) == 1 or name.startswith(("update", "verdict"))
        weights[name] = rng.normal(0, 0 if starts_at_zero else 0.5 / np.sqrt(shape[0]), shape)
    weights["trust_bias"] = np.linspace(-2, 1, network.WIDTH)
    for name, sample in (("pair", pairs), ("variable", variables)):
        weights[f"{name}_mean"], weights[f"{name}_spread"] = sample.mean(axis=0), sample.std(axis=0) + 0.02
    return {name: array.astype(np.float32) for name, array in weights.items()}


def _loss(learned: Arrays, scales: Arrays, *batch: np.ndarray) -> jax.Array:
    """The cross-entropy of the links, and of their timing where that is known."""
    pairs, changes, variables, labels = batch
    odds = network.forward(scales | learned, pairs, changes, variables, jnp)
    losses = (jnp.logaddexp(0, odds) - odds * jnp.nan_to_num(labels)) * ~jnp.isnan(labels)
    return jnp.mean(losses @ OUTPUT_WEIGHTS, where=~np.eye(labels.shape[1], dtype=bool))


@jax.jit
def _add_gradient(
    total: Arrays, share: float, learned: Arrays, scales: Arrays, *batch: np.ndarray
) -> tuple[jax.Array, Arrays]:
    loss, gradient = jax.value_and_grad(_loss)(learned, scales, *batch)
    return share * loss, {name: total[name] + share * gradient[name] for name in total}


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
def _update(weights: Arrays, velocity: Arrays, gradient: Arrays, pace: float) -> tuple[Arrays, Arrays]:
    velocity = {name: MOMENTUM * velocity[name] + gradient[name] for name in weights}
    updated = {}
    for name, array in weights.items():
        ahead = MOMENTUM * velocity[name] + gradient[name]
        if array.ndim == 2 and name != "verdict":
            updated[name] = array - pace * MATRIX_RATE * (_orthogonalize(ahead) + DECAY * array)
        else:
            updated[name] = array - pace * VECTOR_RATE * ahead / (jnp.sqrt(jnp.mean(ahead**2)) + 1e-12)
    return updated, velocity


class Descent:
    """`steps` steps of descent from the weights `start`. `pace` scales the learning rates."""

    def __init__(
        self, start: network.Weights, lessons: Sequence[Lesson], steps: int, pace: float, seed: int
    ) -> None:
        self.start, self.steps, self.pace, self.rng = start, steps, pace, np.random.default_rng(seed)
        self.learned: Arrays = {name: start[name] for name in network.shapes(0, 0)}
        self.scales = {name: start[name] for name in start if name.endswith(("_mean", "_spread"))}
        self.zeros = self.velocity = {name: jnp.zeros_like(start[name]) for name in self.learned}
        self.by_size: dict[int, list[Lesson]] = {}
        for one in lessons:
            self.by_size.setdefault(len(one.labels), []).append(one)

    @property
    def weights(self) -> network.Weights:
        return {name: np.asarray(array) for name, array in {**self.start, **self.learned}.items()}

    def _batch(self, sizes: list[int], cells: int) -> tuple[np.ndarray, ...]:
        odds = np.array([len(self.by_size[n]) * n for n in sizes])
        n = int(self.rng.choice(sizes, p=odds / odds.sum()))
        batch = [
            self.by_size[n][k] for k in self.rng.integers(len(self.by_size[n]), size=max(1, cells // n**2))
        ]
        pairs, changes, variables, labels = (
            np.array([getattr(one, name) for one in batch], dtype=np.float32)
            for name in ("pairs", "pair_changes", "variables", "labels")
        )
        # Blurred features keep the network from knowing a system by heart.
        for array, name, blur in ((pairs, "pair", PAIR_BLUR), (variables, "variable", VARIABLE_BLUR)):
            array += blur * self.start[f"{name}_spread"] * (self.rng.random(array.shape, np.float32) - 0.5)
        return pairs, changes, variables, labels

    def step(self, number: int) -> float:
        """Take step `number`, counted from 0, and return the loss before it."""
        total, fewest, gradient = 0.0, 0.0, self.zeros
        for most, cells, share in TIERS:
            if sizes := sorted(n for n in self.by_size if fewest < n <= most):
                loss, gradient = _add_gradient(
                    gradient, share, self.learned, self.scales, *self._batch(sizes, cells)
                )
                total += float(loss)
            fewest = most
        pace = self.pace * min((number + 1) / 50, 1 - number / self.steps)
        self.learned, self.velocity = _update(self.learned, self.velocity, gradient, pace)
        return total
