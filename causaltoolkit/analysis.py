"""One method on one loaded TimeSeries: prepare, gather evidence, decide, build the Result."""

import numpy as np

from causaltoolkit.data.prepare import prepare
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.decision import decide
from causaltoolkit.evidence import validate
from causaltoolkit.options import Options
from causaltoolkit.registry import Method
from causaltoolkit.result import Result


def analyse(method: Method, series: TimeSeries, options: Options) -> Result:
    prepared = prepare(series, make_stationary=options.stationarize)
    pairs = ~np.eye(prepared.n_variables, dtype=bool)
    answer = method.hook.find_evidence(series=prepared, options=options, pairs=pairs)
    evidence = validate(answer, pairs, method.info.name)
    return Result.build(
        method=method.info.name,
        options=options,
        series=series,
        prepared=prepared,
        pairs=pairs,
        evidence=evidence,
        links=decide(evidence, pairs, options),
    )
