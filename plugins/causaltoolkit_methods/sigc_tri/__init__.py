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

from causaltoolkit import MethodInfo, hookimpl
from causaltoolkit_methods._pair_classifier.classify import OPTIONS, RANGES, SAMPLES, PairClassifier
from causaltoolkit_methods.sigc_tri.triples import TripleFeatures


@hookimpl
def describe() -> MethodInfo:
    return MethodInfo(
        name="sigc_tri",
        summary="The paper's method for three or more variables: conditions on one other at a time.",
        options=OPTIONS,
        training_options={"triples": 6000},
        ranges={**RANGES, "triples": SAMPLES},
        min_rows=15,
        max_rows=1_000_000,
        max_variables=150,
        manages_gaps=True,
    )


_classifier = PairClassifier("sigc_tri", __file__, lambda recipe: TripleFeatures, "triples")
find_evidence, train = _classifier.find_evidence, _classifier.train
