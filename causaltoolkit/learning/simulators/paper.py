"""The training systems of Chikahara & Fujino (2018), as we reconstruct them from the paper's text.

    X_t = (1/P) Σ a_τ X_{t-τ} + noise
    Y_t = (1/P) Σ (c_τ g(X_{t-τ}) + d_τ Y_{t-τ}) + noise

with τ = 1..P, P from {1, 2, 3}, a and d from U(-1, 1), and c from {-1, 1}. g is the identity or the
standard sigmoid.
"""

from collections.abc import Callable

import numpy as np

from causaltoolkit.data.scale import standardize
from causaltoolkit.errors import OptionError, unknown_name

LABELS = ("->", "<-", "none")
BURN_IN = 100


def linear_pair(length: int, label: str, rng: np.random.Generator, noise_variance: float = 1.0) -> np.ndarray:
    """A standardized (length, 2) series in which g is the identity."""
    if label not in LABELS:
        raise OptionError(unknown_name("label", label, LABELS))
    links = np.array([[False, label != "none"], [False, False]])
    values = paper_system(lambda cause: cause, links, length, rng, noise_variance)
    return values[:, ::-1] if label == "<-" else values


def paper_system(
    shape: Callable[[np.ndarray], np.ndarray],
    links: np.ndarray,
    length: int,
    rng: np.random.Generator,
    noise_variance: float = 1.0,
) -> np.ndarray:
    """Standardized series with g = `shape`. `links` must run from earlier columns to later ones."""
    n_variables, order = len(links), rng.integers(1, 4)
    memories = rng.uniform(-1, 1, (n_variables, order)) / order
    weights = np.zeros((n_variables, n_variables, order))
    possible = np.triu_indices(n_variables, 1)
    weights[possible] = rng.choice([-1.0, 1.0], (len(possible[0]), order)) / order
    values = rng.normal(scale=np.sqrt(noise_variance), size=(n_variables, BURN_IN + length))
    for effect in range(n_variables):
        for cause in np.flatnonzero(links[:, effect]):
            values[effect] += delayed_sum(shape(values[cause]), weights[cause, effect])
        values[effect] = autoregress(values[effect], memories[effect])
    return standardize(values.T[BURN_IN:])


def autoregress(drive: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """The series ``s[t] = drive[t] + Σ coefficients[k] s[t-1-k]``, started from rest."""
    from scipy.signal import lfilter

    return lfilter([1.0], np.r_[1.0, -coefficients], drive)


def delayed_sum(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The series ``Σ weights[k] values[t-1-k]``."""
    return np.convolve(values, np.r_[0.0, weights])[: len(values)]
