"""What a method hands back to the core."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Evidence:
    """Square arrays in the order of ``series.names``: row = cause, column = effect.

    Give `p_values` or `links`; all else is optional. The diagonal is ignored.

    Attributes
    ----------
    p_values
        Uncorrected. The core corrects them and decides at the user's ``alpha``.
    links
        The method's own yes or no, for a decision that is no test. It overrides `p_values`.
    scores
        Higher is more evidence. The default is ``-log10(p_values)``.
    is_classifier
        The scores are probabilities. Any `p_values` are then tail areas among unlinked simulations: they
        set the threshold, and users do not see them.
    lags, signs, effect_sizes, forms
        The delay in steps; +1, -1 or 0 for no single sign; the share of the effect's unexplained variance
        that the cause explains; and ``"linear"``, ``"nonlinear"`` or ``"variance"``. The core measures
        those that a method leaves out.
    notes
        Sentences for ``result.notes``.
    tested
        False for a pair that the method could not test. It is then no link and no part of the correction,
        and its other cells are ignored, so they may hold NaN.
    within_step
        True where the cause acts within one time step. The link's lag is then 0.
    statistics, df, df_resid, n_obs, orders
        For ``result.tests``: the test statistic, its degrees of freedom (`df_resid` is the second of an F
        statistic), the rows used and the number of lags. 0 stands for none.
    threshold
        For a classifier, the probability that a pair had to pass. The report states it.

    Examples
    --------
    The first of two variables drives the second, two steps later:

    >>> evidence = Evidence(p_values=np.array([[1, 1e-6], [0.4, 1]]), lags=np.array([[0, 2], [0, 0]]))
    >>> evidence.links is None  # so the core decides
    True
    """

    p_values: np.ndarray | None = None
    links: np.ndarray | None = None
    scores: np.ndarray | None = None
    is_classifier: bool = False
    lags: np.ndarray | None = None
    signs: np.ndarray | None = None
    effect_sizes: np.ndarray | None = None
    forms: np.ndarray | None = None
    notes: Sequence[str] = ()
    tested: np.ndarray | None = None
    within_step: np.ndarray | None = None
    statistics: np.ndarray | None = None
    df: np.ndarray | None = None
    df_resid: np.ndarray | None = None
    n_obs: np.ndarray | None = None
    orders: np.ndarray | None = None
    threshold: float | None = None
