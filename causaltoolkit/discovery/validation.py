"""Checks a method's evidence, and turns it into a table of links."""

from numbers import Real

import numpy as np

from causaltoolkit.discovery.links import EVIDENCE, LinkTable
from causaltoolkit.errors import PluginError
from causaltoolkit.hookspec import Evidence


def validate(evidence: object, names: tuple[str, ...], pairs: np.ndarray, method: str) -> LinkTable:
    """The table of a `method`'s answer on the wanted `pairs`. It has scores, and other pairs are blank."""
    try:
        return _table(evidence, names, pairs)
    except PluginError as fault:
        raise PluginError(f"Method {method!r} returned malformed evidence: {fault}.") from None


def _table(evidence: object, names: tuple[str, ...], pairs: np.ndarray) -> LinkTable:
    if not isinstance(evidence, Evidence):
        raise PluginError(f"expected an Evidence, got {type(evidence).__name__}")
    if evidence.p_values is None and evidence.links is None:
        raise PluginError("it needs p_values or links")
    if evidence.is_classifier and evidence.scores is None:
        raise PluginError("a classifier needs its probabilities as scores")
    notes, threshold = evidence.notes, evidence.threshold
    if not isinstance(notes, list | tuple) or not all(isinstance(note, str) for note in notes):
        raise PluginError("notes must be a list of sentences")
    if threshold is not None and not (isinstance(threshold, Real) and 0 <= threshold <= 1):
        raise PluginError("threshold must be a probability")

    matrices = {"tested": pairs}
    for name in EVIDENCE:  # `tested` comes first, since it blanks the others
        if (given := getattr(evidence, name)) is not None:
            matrices[name] = _matrix(name, given, matrices["tested"], evidence.is_classifier)
    if "scores" not in matrices and "p_values" in matrices:
        matrices["scores"] = abs(np.log10(matrices["p_values"].clip(1e-300)))
    elif "scores" not in matrices:
        matrices["scores"] = matrices["links"].astype(float)
    return LinkTable(names, matrices, tuple(notes), bool(evidence.is_classifier), threshold)


def _matrix(name: str, given: object, pairs: np.ndarray, is_classifier: bool) -> np.ndarray:
    try:
        array = np.asarray(given, dtype=object if name == "forms" else float)
    except (TypeError, ValueError):
        raise PluginError(f"{name} is not an array of numbers") from None
    if array.shape != pairs.shape:
        raise PluginError(f"{name} has shape {array.shape}, not {pairs.shape}")
    array = np.where(pairs, array, np.array(EVIDENCE[name]))
    if name == "forms":
        return array
    if not np.isfinite(array).all():
        raise PluginError(f"{name} holds NaN or infinity")
    is_probability = name == "p_values" or (name == "scores" and is_classifier)
    if is_probability and (array.min() < 0 or array.max() > 1):
        raise PluginError(f"{name} must lie between 0 and 1")
    if name == "links" and not ((array == 0) | (array == 1)).all():
        raise PluginError("links must be True or False")
    if name == "lags" and array.min() < 0:
        raise PluginError("lags must not be negative")
    return array.astype(type(EVIDENCE[name]), copy=False)
