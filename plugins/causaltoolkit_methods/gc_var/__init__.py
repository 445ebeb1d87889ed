"""Linear Granger causality: does a cause's past improve a vector autoregression of the effect?

References
----------
Granger, C. W. J. (1969). Investigating causal relations by econometric models and cross-spectral methods.
Econometrica 37, 424-438.

Examples
--------
>>> import causaltoolkit as toolkit
>>> from causaltoolkit.testing import linked_frame
>>> toolkit.run("gc_var", linked_frame(), lag=1, alpha=0.01).direction("x", "y")
'->'
"""

from dataclasses import replace

import numpy as np

from causaltoolkit import Evidence, MethodInfo, Options, TimeSeries, hookimpl
from causaltoolkit.ranges import Choice
from causaltoolkit.text import Note
from causaltoolkit_methods._blocks import block_pairs
from causaltoolkit_methods.gc_var.delay_search import FittedVar
from causaltoolkit_methods.gc_var.f_tests import merged_f_tests, with_joint_tests
from causaltoolkit_methods.gc_var.heteroskedasticity import variance_inflation
from causaltoolkit_methods.gc_var.plan import Plan, make_plan


@hookimpl
def describe() -> MethodInfo:
    return MethodInfo(
        "gc_var",
        "Linear Granger causality: F-tests in a vector autoregression.",
        options={"variance": None},
        ranges={"variance": Choice("classical", "robust")},
        max_variables=3000,
        tests_blocks=True,
        lags_are_hints=True,
    )


@hookimpl
def find_evidence(series: TimeSeries, options: Options, pairs: np.ndarray) -> Evidence:
    plan = make_plan(series, options)
    model = FittedVar(plan, options)
    variance = options.extra.get("variance") or ("classical" if options.lag else "robust")
    inflation: np.ndarray | float = 1.0
    if variance == "robust":
        df_resid, is_cleaned = int(model.fits.df_resid.max()), series.original is not None
        inflation = variance_inflation(model.resid, model.observed, plan.order, df_resid, is_cleaned)
    evidence = merged_f_tests(model, None if options.lag else plan.longest, inflation)
    if joint := block_pairs(series, pairs):
        evidence = with_joint_tests(evidence, joint, model, inflation, is_order_fixed=bool(options.lag))
    return replace(evidence, notes=_notes(plan, options, variance))


def _notes(plan: Plan, options: Options, variance: str) -> list[Note]:
    notes = []
    if not options.lag:
        scanned = f", and single delays up to {plan.longest:,} steps" if plan.longest > plan.order else ""
        text = f"gc_var tested lags up to order {plan.order}{scanned}, with the {variance} variance."
        notes.append(Note(text, "lags"))
    if plan.drivers is not None and options.conditional:
        text = (
            "There are too many variables to condition on all, so gc_var conditioned each effect on its own "
            f"past and its strongest drivers (at most {max(map(len, plan.drivers))})."
        )
        notes.append(Note(text, "screened"))
    return notes
