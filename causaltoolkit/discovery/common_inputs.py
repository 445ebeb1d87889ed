"""Confounding by an input: a link between two of its effects must survive conditioning on its whole past.

A slow response remembers more of its input than a method's few lags hold. So it helps to predict any other
response to that input, and looks like its cause.
"""

from dataclasses import replace

import numpy as np

from causaltoolkit.data.cleaning.controls import without_controls
from causaltoolkit.data.scale import standardize
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.discovery.links import LinkTable
from causaltoolkit.discovery.retest import retest, with_reason
from causaltoolkit.errors import DataError
from causaltoolkit.options import Options
from causaltoolkit.registry import Method

MOST_INPUTS = 8


def given_common_inputs(links: LinkTable, method: Method, series: TimeSeries, options: Options) -> LinkTable:
    """The `links`, as far as the method still finds them given the inputs."""
    found = links["adjacency"]
    is_input = np.array([name in series.inputs for name in series.names])
    drives = found[is_input] & ~is_input
    suspects = found & (1.0 * drives.T @ drives > 0)
    if not suspects.any():
        return links
    shares = (drives @ (1.0 * suspects) * drives).sum(axis=1)
    inputs = np.flatnonzero(is_input)[np.argsort(-shares)[: min(np.count_nonzero(shares), MOST_INPUTS)]]
    others = np.setdiff1d(np.arange(series.n_variables), inputs)
    cells, rest = np.ix_(others, others), series.select(others)
    try:
        values = standardize(without_controls(rest, series.values[:, inputs], are_inputs=True))
    except DataError:  # too few rows to tell
        return links
    links, lost = retest(links, method, replace(rest, values=values, original=None), suspects[cells], options)
    return with_reason(links, lost, "an input that drives both explains it")
