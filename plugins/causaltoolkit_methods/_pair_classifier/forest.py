"""A random forest as plain arrays: scikit-learn grows it, and NumPy alone reads it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from causaltoolkit import Options
from causaltoolkit.parallel import spread

SIZES = (100, 200, 500, 1000, 2000)  # the paper's choices
FOLDS = 5
LEAST_GAIN = 0.005  # a larger forest must lower the cross-validated Brier score by this share
BATCH = 100  # trees in one task
LEAVES = 800  # about 0.5 MB for each 100 trees
# The trees that only choose the size get fewer rows: there are ten times as many of them.
ROWS_PER_TREE, ROWS_PER_TRIAL_TREE = 24_000, 2500


class Forest(NamedTuple):
    """Arrays of (trees, nodes, ...). A leaf is its own child; `shares` are the classes' shares, of 255."""

    feature: np.ndarray
    threshold: np.ndarray
    children: np.ndarray
    shares: np.ndarray

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Forest":
        """Raises KeyError or ValueError if they are not a forest's."""
        forest = cls(*(arrays[name] for name in cls._fields))
        nodes = forest.feature.shape
        expected = [nodes, nodes, (*nodes, 2), nodes + forest.shares.shape[-1:]]
        if len(nodes) != 2 or [array.shape for array in forest] != expected:
            raise ValueError("its trees do not fit together")
        return forest

    def probabilities(self, rows: np.ndarray) -> np.ndarray:
        """The classes' probabilities for each row of features."""
        n_trees, n_nodes = self.feature.shape
        roots, row = np.arange(n_trees) * n_nodes, np.arange(len(rows))[:, None]
        feature, threshold, children = self.feature.ravel(), self.threshold.ravel(), self.children.ravel()
        rows = rows.astype(np.float32)  # as scikit-learn saw them
        nodes = np.tile(roots, (len(rows), 1))
        for _ in range(n_nodes):
            following = roots + children[2 * nodes + (rows[row, feature[nodes]] > threshold[nodes])]
            if np.array_equal(following, nodes):
                break
            nodes = following
        votes = self.shares.reshape(n_trees * n_nodes, -1)[nodes].sum(axis=1)
        return votes / votes.sum(axis=1, keepdims=True)


class _TrainingSet(NamedTuple):
    rows: np.ndarray
    labels: np.ndarray
    folds: np.ndarray
    seed: int


def grow(
    rows: np.ndarray, labels: np.ndarray, groups: np.ndarray, options: Options
) -> tuple[Forest, dict[str, Any]]:
    """A forest whose size is chosen by cross-validation, and the scores that chose it, as JSON values.

    `labels` count from 0, and rows of one of the `groups` stay in one fold.
    """
    group_numbers = np.unique(groups, return_inverse=True)[1]
    folds = np.random.default_rng(options.seed).permutation(group_numbers.max() + 1)[group_numbers] % FOLDS
    data = _TrainingSet(rows.astype(np.float32), labels, folds, options.seed)
    size, scores = _choose_size(data, options)
    batches = spread(_final_batch, data, range(size // BATCH), options, "growing the forest")
    forest = Forest(*map(np.concatenate, zip(*batches, strict=True)))
    return forest, {"trees": size, "cross_validation": scores}


def _choose_size(data: _TrainingSet, options: Options) -> tuple[int, dict[str, dict[str, float]]]:
    """Each size adds trees to the last. Gains shrink as 1/size, so the first small one ends the search."""
    truth = np.eye(data.labels.max() + 1)[data.labels]
    votes, scores = np.zeros_like(truth), {}
    chosen, lowest = 0, np.inf
    for size in SIZES:
        tasks = [(fold, n) for fold in np.unique(data.folds) for n in range(chosen // BATCH, size // BATCH)]
        answers = spread(_held_out_batch, data, tasks, options, f"cross-validating {size} trees")
        for (fold, _), probabilities in zip(tasks, answers, strict=True):
            votes[data.folds == fold] += probabilities
        brier = float(((votes * BATCH / size - truth) ** 2).sum(axis=1).mean())
        scores[str(size)] = {"brier": brier, "accuracy": float(np.mean(votes.argmax(axis=1) == data.labels))}
        if brier >= lowest * (1 - LEAST_GAIN):
            break
        chosen, lowest = size, brier
    return chosen, scores


def _fit(data: _TrainingSet, used: np.ndarray, stream: Sequence[int], most_rows: int) -> Any:
    from sklearn.ensemble import RandomForestClassifier

    n_rows = int(used.sum())
    return RandomForestClassifier(
        BATCH,
        criterion="entropy",  # keeps splitting where nearly sure, which the threshold for many pairs needs
        max_leaf_nodes=LEAVES,
        min_samples_leaf=min(1 + n_rows // 200, 5),
        max_samples=min(n_rows, most_rows),
        random_state=np.random.default_rng([data.seed, *stream]).integers(2**31),
    ).fit(data.rows[used], data.labels[used])


def _held_out_batch(data: _TrainingSet, task: tuple[int, int]) -> np.ndarray:
    held_out = data.folds == task[0]
    fitted = _fit(data, ~held_out, task, ROWS_PER_TRIAL_TREE)
    return fitted.predict_proba(data.rows[held_out]) @ np.eye(data.labels.max() + 1)[fitted.classes_]


def _final_batch(data: _TrainingSet, number: int) -> Forest:
    every_row = np.ones(len(data.rows), dtype=bool)
    return from_scikit_learn(_fit(data, every_row, (FOLDS, number), ROWS_PER_TREE))


def from_scikit_learn(fitted: Any) -> Forest:
    """The arrays of a fitted ``RandomForestClassifier`` whose ``max_leaf_nodes`` is set."""
    shape = (len(fitted.estimators_), 2 * fitted.max_leaf_nodes - 1)
    forest = Forest(
        np.zeros(shape, np.uint16),
        np.zeros(shape, np.float32),
        np.zeros((*shape, 2), np.uint16),
        np.zeros((*shape, fitted.classes_.max() + 1), np.uint8),
    )
    for number, tree in enumerate(estimator.tree_ for estimator in fitted.estimators_):
        splits, leaves = np.flatnonzero(tree.children_left >= 0), np.flatnonzero(tree.children_left < 0)
        rounded = tree.threshold.astype(np.float32)
        # Rounding down leaves every single-precision value on the side where it was.
        rounded = np.where(rounded > tree.threshold, np.nextafter(rounded, np.float32(-np.inf)), rounded)
        forest.feature[number, splits] = tree.feature[splits]
        forest.threshold[number, splits] = rounded[splits]
        forest.children[number, splits] = np.column_stack([tree.children_left, tree.children_right])[splits]
        forest.children[number, leaves] = leaves[:, None]
        forest.shares[number, leaves[:, None], fitted.classes_] = np.rint(255 * tree.value[leaves, 0])
    return forest
