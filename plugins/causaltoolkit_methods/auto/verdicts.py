"""Multinomial logit: from a link's log-odds against none and against a shared driver to the verdict on it."""

import numpy as np

# An arrow that a shared driver could explain is still worth showing, with a mark. So in deciding what to
# show, that rival has only this share of its weight.
DRIVER_WEIGHT = 0.2
FIRM = 2.0  # the log-odds against a shared driver below which a link is marked


def arrow_odds(against_none: np.ndarray, against_driver: np.ndarray) -> np.ndarray:
    """The log-odds on which the decision rests."""
    return -np.logaddexp(-against_none, np.log(DRIVER_WEIGHT) - against_driver)


def probabilities(
    against_none: np.ndarray, against_driver: np.ndarray, within_step: np.ndarray
) -> np.ndarray:
    """Of each link, against all its rivals. Of two arrows `within_step`, each is a rival of the other."""
    odds = np.exp(-np.logaddexp(-against_none, -against_driver).clip(-36, 36))
    return odds / (1 + odds + odds.T * (within_step & within_step.T))
