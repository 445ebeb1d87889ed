"""SIGC_tri: SIGC that also reads the MMDs given a third variable, averaged over third variables.

References
----------
Chikahara, Y. & Fujino, A. (2018). Causal inference in time series via supervised learning. IJCAI, 2042-2048.

Examples
--------
>>> import causaltoolkit as toolkit
>>> x, y, z = np.random.default_rng(0).normal(size=(3, 300))
>>> y[1:] += x[:-1]
>>> z[2:] += x[:-2]
>>> toolkit.run("sigc_tri", {"x": x, "y": y, "z": z}).direction("y", "z")
'none'
"""

from collections.abc import Sequence

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.evidence import Evidence
from causaltoolkit.hookspec import MethodInfo, hookimpl
from causaltoolkit.learning.model_file import Model, shipped_model
from causaltoolkit.options import Options
from causaltoolkit_methods import _pair_classifier as pair_classifier
from causaltoolkit_methods.sigc_tri.triples import TripleFeatures


@hookimpl
def describe() -> MethodInfo:
    return MethodInfo(
        name="sigc_tri",
        summary="The paper's method for three or more variables: conditions on one other at a time.",
        options=pair_classifier.OPTIONS,
        training_options={"triples": 6000},
        ranges={**pair_classifier.RANGES, "triples": pair_classifier.SAMPLES},
        min_rows=15,
        max_rows=1_000_000,
        max_variables=150,
        manages_gaps=True,
    )


@hookimpl
def find_evidence(series: TimeSeries, options: Options, pairs: np.ndarray) -> Evidence:
    model = options.model or shipped_model(__file__)
    return pair_classifier.classify(TripleFeatures, model, series, options, pairs)


@hookimpl
def train(examples: Sequence[tuple[TimeSeries, np.ndarray]] | None, options: Options) -> Model:
    return pair_classifier.train("sigc_tri", TripleFeatures, examples, options, "triples")
