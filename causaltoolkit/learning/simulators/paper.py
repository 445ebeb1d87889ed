"""The training systems of Chikahara & Fujino (2018), as we reconstruct them from the paper's text.

    X_t = (1/P) Σ a_τ X_{t-τ} + noise
    Y_t = (1/P) Σ (c_τ g(X_{t-τ}) + d_τ Y_{t-τ}) + noise

with τ = 1..P, P from {1, 2, 3}, a and d from U(-1, 1), and c from {-1, 1}.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from causaltoolkit.data.scale import standardize
from causaltoolkit.errors import OptionError, unknown_name

LABELS = ("->", "<-", "none")
BURN_IN = 100


def linear_pair(length: int, label: str, rng: np.random.Generator, noise_variance: float = 1.0) -> np.ndarray:
    """A standardized (length, 2) series in which g is the identity."""
    return _pair(lambda cause: cause, length, label, rng, noise_variance)


def sigmoid_pair(
    length: int, label: str, rng: np.random.Generator, noise_variance: float = 1.0
) -> np.ndarray:
    """A standardized (length, 2) series in which g is the standard sigmoid."""
    return _pair(expit, length, label, rng, noise_variance)


def autoregress(drive: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """The series ``s[t] = drive[t] + Σ coefficients[k] s[t-1-k]``, started from rest."""
    from scipy.signal import lfilter

    return lfilter([1.0], np.r_[1.0, -coefficients], drive)


def delayed_sum(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The series ``Σ weights[k] values[t-1-k]``."""
    return np.convolve(values, np.r_[0.0, weights])[: len(values)]


def _pair(
    shape: Callable[[np.ndarray], np.ndarray],
    length: int,
    label: str,
    rng: np.random.Generator,
    noise_variance: float,
) -> np.ndarray:
    if label not in LABELS:
        raise OptionError(unknown_name("label", label, LABELS))
    order = rng.integers(1, 4)
    memory_x, memory_y = rng.uniform(-1, 1, (2, order)) / order
    link = rng.choice([-1.0, 1.0], order) / order
    noise_x, noise_y = rng.normal(scale=np.sqrt(noise_variance), size=(2, BURN_IN + length))

    x = autoregress(noise_x, memory_x)
    y = autoregress(noise_y if label == "none" else noise_y + delayed_sum(shape(x), link), memory_y)
    return standardize(np.column_stack((y, x) if label == "<-" else (x, y))[BURN_IN:])
