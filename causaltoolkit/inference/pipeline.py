"""One method on one loaded TimeSeries, from its links to the Result."""

from causaltoolkit import registry
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.inference.detection import detect
from causaltoolkit.options import DataOptions, Options
from causaltoolkit.registry import Method
from causaltoolkit.result import Result


def analyse(
    method: Method, series: TimeSeries, options: Options, data_options: DataOptions | None = None
) -> Result:
    """The links that `method` finds in `series`. `data_options` only go on record."""
    found = detect(method, series, options)
    return Result.build(
        method=method.info.name,
        options=options,
        series=series,
        prepared=found.prepared.with_notes(*registry.namesakes(method.info.name)),
        pairs=found.tested,
        evidence=found.evidence,
        links=found.links,
        stability=found.stability,
        data_options=data_options,
    )
