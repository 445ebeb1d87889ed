"""The kernel Kalman filter of Zhu, Chen & Príncipe (2014), KKF-CEO, in two equivalent forms.

The state is the embedding of a series' recent past. It moves by a conditional embedding operator,
with process noise ``q I``, and is observed with noise ``r I``. Only the ratio r/q matters. At r = 0
the state is the last observation, and a prediction from it is kernel ridge regression.

`filter_weights` works on Gram matrices, and suits a few training pairs. `filter_states` works on
finite features, and its cost is linear in the length of the series.
"""

import numpy as np


def filter_weights(gram: np.ndarray, ridge: float, noise_ratio: float) -> np.ndarray:
    """Learn the operator from a window of observations, filter the window, and predict one step past it.

    `gram` is the kernel among the W observations; leading batch axes are allowed. The predicted
    embedding is the sum of the feature maps of all but the first, with the W - 1 weights returned.
    """
    size = gram.shape[-1] - 1
    before, after = gram[..., :-1, :-1], gram[..., 1:, 1:]
    inverse = np.linalg.inv(before + ridge * size * np.eye(size))
    direct = inverse @ gram[..., :-1, :]  # the prediction from each observation alone
    if noise_ratio == 0:
        return direct[..., -1]
    trust = noise_ratio / (1 + noise_ratio)
    advance, spread = direct[..., 1:], inverse @ before @ inverse
    weights, covariance = direct[..., :1], spread
    for step in range(1, size + 1):
        gain = np.linalg.solve((1 + noise_ratio) * np.eye(size) + covariance @ after, covariance)
        kept = trust * (weights + gain @ (gram[..., 1:, step, None] - after @ weights))
        weights = advance @ kept + (1 - trust) * direct[..., step, None]
        covariance = trust * (noise_ratio * advance @ gain @ advance.mT + spread)
    return weights[..., 0]


def filter_states(
    features: np.ndarray, transition: np.ndarray, noise_ratio: float, history: np.ndarray
) -> np.ndarray:
    """For each row, the state of a filter that was started ``history[row]`` rows before it.

    Parameters
    ----------
    features
        The observations in feature space, (rows, features).
    transition
        The operator: ``state @ transition`` predicts the next state.
    noise_ratio
        r/q, above 0. A filter starts from its first observation, with covariance ``q I``.
    history
        It may grow by one from a row to the next, and is 0 in the first row and after a gap.
    """
    identity = np.eye(features.shape[1])
    covariance = identity
    states, observed = features.copy(), features[1:]
    # The gains do not depend on the observations, so each step advances every row's filter at once.
    for step in range(1, history.max() + 1):
        predicted = transition.T @ covariance @ transition + identity
        trust = noise_ratio * np.linalg.inv(predicted + noise_ratio * identity)  # I minus the gain
        covariance = noise_ratio * (identity - trust)
        updated = (states[:-1] @ transition - observed) @ trust + observed
        np.copyto(states[1:], updated, where=history[1:, None] >= step)
    return states
