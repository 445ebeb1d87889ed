"""The paper taken literally: the operator is learned anew inside each window of W observations.

Eleven pairs are too few to learn an operator from, so this reading is kept for comparison only.
"""

from math import ceil

import numpy as np

from causaltoolkit.numerics.kernels import draw_frequencies, median_heuristic
from causaltoolkit_methods._embedding.kalman import filter_weights
from causaltoolkit_methods._embedding.mmd import WINDOW, TooFewRows
from causaltoolkit_methods._pair_classifier.vectors import ROWS, Group, Halves, PairFeatures, fourier_names

N_FEATURES = 50
RIDGES = (0.003, 0.03, 0.3)
NOISE_RATIOS = (0.0, 1.0)
TUNING_WINDOWS = 24
WINDOWS_AT_ONCE = 1024


class LiteralFeatures(PairFeatures):
    """For each direction, the mean of 50 random Fourier features of the plug-in MMD² of each window."""

    names = (*fourier_names(N_FEATURES), ROWS)
    mixture = "paper"
    null_lengths = (20, 42, 100)

    @classmethod
    def draw_frequencies(cls, rng: np.random.Generator) -> np.ndarray:
        return draw_frequencies(1, np.geomspace(0.3, 300, N_FEATURES), rng)

    def halves(self, group: Group) -> Halves:
        if self.series.depth(group).max() < WINDOW:
            raise TooFewRows(f"The literal reading needs {WINDOW + 1} complete time steps in a row.")
        windows = self.series.windows(WINDOW, group)
        # (variables, windows, steps): W observations, and the next one to tune on.
        spans = np.dstack([windows.past[:, :, ::-1], windows.present]).transpose(1, 0, 2)
        on_x, on_y = window_mmds(spans)[..., None]
        x, y = group
        return {(y, x): self.plain_half(on_x), (x, y): self.plain_half(on_y)}


def window_mmds(spans: np.ndarray) -> np.ndarray:
    """For each of two variables and each window, ``‖μ_joint - μ_own‖²`` of the step after the window."""
    sample = spans[:, :: ceil(spans.shape[1] / TUNING_WINDOWS)]
    gammas = np.array([median_heuristic(distances) for distances in _distances(sample)])
    settings = [_tune(gram) for gram in _grams(sample, gammas)]
    sequences = []
    for start in range(0, spans.shape[1], WINDOWS_AT_ONCE):
        grams = _grams(spans[:, start : start + WINDOWS_AT_ONCE, :-1], gammas)
        weights = np.array([filter_weights(gram, *best) for gram, best in zip(grams, settings, strict=True)])
        gap = weights[2] - weights[:2]
        sequences.append(np.vecdot(gap, np.matvec(grams[:2, :, 1:, 1:], gap)))
    return np.concatenate(sequences, axis=1)


def _distances(spans: np.ndarray) -> np.ndarray:
    return (spans[..., :, None] - spans[..., None, :]) ** 2


def _grams(spans: np.ndarray, gammas: np.ndarray) -> np.ndarray:
    """Within each window: the kernel of x, that of y, and their product."""
    own = np.exp(-gammas[:, None, None, None] * _distances(spans))
    return np.stack([*own, own[0] * own[1]])


def _tune(gram: np.ndarray) -> tuple[float, float]:
    """The ridge and r/q with the least squared error in predicting each window's last observation."""

    def error(ridge: float, noise_ratio: float = 0.0) -> float:
        weights = filter_weights(gram[:, :-1, :-1], ridge, noise_ratio)
        return np.vdot(weights, np.matvec(gram[:, 1:-1, 1:-1], weights) - 2 * gram[:, 1:-1, -1])

    ridge = min(RIDGES, key=error)
    return ridge, min(NOISE_RATIOS, key=lambda ratio: error(ridge, ratio))
