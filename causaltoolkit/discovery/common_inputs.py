"""A link between two effects of one input must survive conditioning on that input's whole past.

A slow response remembers more of its input than a method's few lags hold. So it helps to predict any other
response to that input, and looks like its cause.
"""

from dataclasses import replace

import numpy as np

from causaltoolkit.data.cleaning.controls import without_controls
from causaltoolkit.data.scale import standardize
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.discovery.influence import Ask, weaker, with_reason
from causaltoolkit.errors import DataError
from causaltoolkit.evidence import Evidence

MOST_INPUTS = 8


def given_common_inputs(ask: Ask, series: TimeSeries, evidence: Evidence, links: np.ndarray) -> Evidence:
    """The `evidence`, weakened for such `links` as far as `ask` finds them weaker given the inputs."""
    is_input = np.array([name in series.inputs for name in series.names])
    drives = links[is_input] & ~is_input
    suspects = links & (1.0 * drives.T @ drives > 0)
    if not suspects.any():
        return evidence
    shares = (drives @ (1.0 * suspects) * drives).sum(axis=1)
    inputs = np.flatnonzero(is_input)[np.argsort(-shares)[: min(np.count_nonzero(shares), MOST_INPUTS)]]
    others = np.setdiff1d(np.arange(series.n_variables), inputs)
    cells, rest = np.ix_(others, others), series.select(others)
    try:
        values = standardize(without_controls(rest, series.values[:, inputs], are_inputs=True))
        again = ask(replace(rest, values=values, original=None), suspects[cells])
    except DataError:  # too few rows to tell
        return evidence
    evidence, lost = weaker(evidence, again, suspects[cells], others)
    return with_reason(evidence, series, lost, "an input that drives both explains it")
