"""The terms of a column's regression, the candidates for them, and the one penalty that they all pay."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from causaltoolkit.data.cleaning.stationarize.autoregression import Autoregression

ALLOWANCE = 3.0  # beyond a χ²'s mean, in roots of its degrees of freedom
PERSISTENCE = 8.0  # the decay times for each slow term at which its penalty doubles
MARGIN = 6.0  # the score that puts a term beyond doubt, over and above the cost of searching for it


@dataclass(frozen=True, eq=False)
class Term:
    """One part of one column's mean.

    Attributes
    ----------
    kind, detail, steps
        For the log: a key of `treatment.WORDINGS`, its detail, and where the term jumps.
    shape
        Its regressors as (regressors, steps), or a smoother that finds it in the column's partial residuals.
    classes, period
        For a term that repeats, the class of each step, by which the noise may vary too, and its period.
    causes
        The columns that it is a response to. Such a term competes with the others, but stays in the data.
    """

    kind: str
    shape: np.ndarray | Callable[[np.ndarray], np.ndarray]
    detail: str = ""
    steps: Sequence[int] = ()
    classes: np.ndarray | None = None
    period: float = 0
    causes: Sequence[int] = ()


Parts = dict[Term, np.ndarray]  # a column's terms, with their fitted values


@dataclass(frozen=True, eq=False)
class Candidate:
    """A family's best offer to each of some `columns`.

    Attributes
    ----------
    name
        A column takes each name once.
    scores
        Each column's gain less its `penalty`.
    terms
        Gives them for a column, by its place in `columns`.
    n_tried
        The number of like offers, such as frequencies, that were searched to find this one.
    """

    name: str
    columns: np.ndarray
    scores: np.ndarray
    terms: Callable[[int], list[Term]]
    n_tried: float = 1


def penalty(df: np.ndarray | float, slowness: np.ndarray | float = 0) -> np.ndarray:
    """What `df` parameters seldom gain by chance, in the form of Birgé and Massart (2001).

    Any curve fits a random walk, so slow terms pay more the larger the column's `slowness` is.
    """
    return (df + ALLOWANCE * np.sqrt(df)) * (1 + slowness * df)


def score(
    before: np.ndarray, resid: np.ndarray, df: np.ndarray | float, persistence: float = 0
) -> np.ndarray:
    """Of terms that leave `resid`, over its complete windows. Without them the `squares` were `before`."""
    after = Autoregression(resid, order=resid.shape[1] - before.shape[1])
    left = after.ssr / (np.vecdot(before, after.terms[:, 0]) + 1e-300)
    return after.gain(left, df) - penalty(df, persistence / after.decays)


def smoothed(
    fit: Autoregression, term: Term, df: float, persistence: float = 0, n_tried: float = 1
) -> Candidate:
    """The same `term` for every column, where its smoother takes them all at once."""
    assert callable(term.shape)
    scores = score(fit.squares, fit.values - term.shape(fit.values), df, persistence)
    return Candidate(term.kind + term.detail, fit.columns, scores, lambda _: [term], n_tried)
