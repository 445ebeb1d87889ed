"""What a method hands back to the core."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from causaltoolkit.errors import PluginError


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
    >>> validate(evidence, ~np.eye(2, dtype=bool), "mine").scores.round(1).tolist()
    [[0.0, 6.0], [0.4, 0.0]]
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


# What each array holds for a pair that was not tested. `tested` comes first, since it blanks the others.
BLANKS = {
    "tested": False,
    "p_values": 1.0,
    "links": False,
    "scores": 0.0,
    "lags": 0,
    "signs": 0,
    "effect_sizes": 0.0,
    "forms": "",
    "within_step": False,
    "statistics": 0.0,
    "df": 0.0,
    "df_resid": 0.0,
    "n_obs": 0,
    "orders": 0,
}


def matrices_of(evidence: Evidence) -> dict[str, np.ndarray]:
    """The arrays that `evidence` holds, by name."""
    return {name: matrix for name in BLANKS if (matrix := getattr(evidence, name)) is not None}


def blank_matrix(name: str, size: int) -> np.ndarray:
    """The array of this `name` for `size` variables, with no pair tested."""
    return np.full((size, size), BLANKS[name], object if name == "forms" else None)


def validate(evidence: object, pairs: np.ndarray, method: str) -> Evidence:
    """Check a method's answer; return it with scores filled in and the pairs not asked for blank."""

    def malformed(fault: str) -> PluginError:
        return PluginError(f"Method {method!r} returned malformed evidence: {fault}.")

    if not isinstance(evidence, Evidence):
        raise malformed(f"expected an Evidence, got {type(evidence).__name__}")
    if evidence.p_values is None and evidence.links is None:
        raise malformed("it needs p_values or links")
    if evidence.is_classifier and evidence.scores is None:
        raise malformed("a classifier needs its probabilities as scores")
    if not isinstance(evidence.notes, list | tuple) or not all(isinstance(n, str) for n in evidence.notes):
        raise malformed("notes must be a list of sentences")

    if evidence.threshold is not None and not (
        isinstance(evidence.threshold, Real) and 0 <= evidence.threshold <= 1
    ):
        raise malformed("threshold must be a probability")

    arrays: dict = {}
    for name, blank in BLANKS.items():
        if (given := getattr(evidence, name)) is None:
            continue
        try:
            array = np.asarray(given, dtype=object if name == "forms" else float)
        except (TypeError, ValueError):
            raise malformed(f"{name} is not an array of numbers") from None
        if array.shape != pairs.shape:
            raise malformed(f"{name} has shape {array.shape}, not {pairs.shape}")
        array = np.where(pairs, array, blank)  # type: ignore[call-overload]
        if name != "forms" and not np.isfinite(array).all():
            raise malformed(f"{name} holds NaN or infinity")
        is_probability = name == "p_values" or (name == "scores" and evidence.is_classifier)
        if is_probability and (array.min() < 0 or array.max() > 1):
            raise malformed(f"{name} must lie between 0 and 1")
        if name == "links" and not ((array == 0) | (array == 1)).all():
            raise malformed("links must be True or False")
        if name == "lags" and array.min() < 0:
            raise malformed("lags must not be negative")
        arrays[name] = array if name == "forms" else array.astype(type(blank))
        if name == "tested":
            pairs = arrays[name]

    if "scores" not in arrays:
        p_values = arrays.get("p_values")
        arrays["scores"] = 1.0 * arrays["links"] if p_values is None else abs(np.log10(p_values.clip(1e-300)))
    return replace(evidence, **arrays)
