"""SIGC, the supervised inference of Granger causality of Chikahara & Fujino (2018), as we reconstruct it.

series -> conditional embeddings -> MMD sequence -> random Fourier features -> forest -> label

References
----------
Chikahara, Y. & Fujino, A. (2018). Causal inference in time series via supervised learning. IJCAI, 2042-2048.

Examples
--------
>>> import causaltoolkit as toolkit
>>> x, y = np.random.default_rng(0).normal(size=(2, 300))
>>> y[1:] += np.abs(x[:-1])
>>> toolkit.run("sigc", {"x": x, "y": y}).direction("x", "y")
'->'
"""

from collections.abc import Mapping

import numpy as np

from causaltoolkit import MethodInfo, Options, TimeSeries, hookimpl
from causaltoolkit.ranges import Choice
from causaltoolkit_methods._embedding.mmd import Conditionals
from causaltoolkit_methods._pair_classifier.classify import OPTIONS, RANGES, SAMPLES, PairClassifier
from causaltoolkit_methods._pair_classifier.mmd_features import MMDFeatures
from causaltoolkit_methods._pair_classifier.vectors import PairFeatures
from causaltoolkit_methods.sigc.literal import LiteralFeatures

# Where the operator is fitted: on the whole series, or inside each window as the paper's text has it.
READINGS = {"series": MMDFeatures, "literal": LiteralFeatures}


def _features(recipe: Mapping[str, object]) -> type[PairFeatures]:
    return READINGS[Choice(*READINGS)("reading", recipe.get("reading"))]


def plug_in_mmd(values: np.ndarray) -> np.ndarray:
    """The plug-in MMD² at each step of a standardized (rows, 2) array, for x -> y and for y -> x.

    Examples
    --------
    >>> plug_in_mmd(np.random.default_rng(0).normal(size=(50, 2))).shape
    (47, 2)
    """
    terms = Conditionals(TimeSeries.from_array(values), Options()).sequences((0, 1))
    return np.column_stack([terms[0, 1][:, 0], terms[1, 0][:, 0]])


@hookimpl
def describe() -> MethodInfo:
    return MethodInfo(
        name="sigc",
        summary="The paper's method: a forest reads kernel distances between predictions, pair by pair.",
        options=OPTIONS,
        training_options={"pairs": 20_000, "reading": "series"},
        ranges={**RANGES, "pairs": SAMPLES, "reading": Choice(*READINGS)},
        min_rows=15,
        max_rows=1_000_000,
        max_variables=300,
        manages_gaps=True,
    )


_classifier = PairClassifier("sigc", __file__, _features, "pairs")
find_evidence, train = _classifier.find_evidence, _classifier.train
