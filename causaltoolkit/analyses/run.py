"""`run`: one method on one table, from the user's data to a Result."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from causaltoolkit import registry
from causaltoolkit.data.reading.load import load
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.discovery.detection import detect
from causaltoolkit.effects.description import describe
from causaltoolkit.effects.orientation import with_prior_knowledge
from causaltoolkit.learning.model_file import Model
from causaltoolkit.options import SHARED_OPTIONS, DataOptions, Options, split_options
from causaltoolkit.output import AnyPath
from causaltoolkit.ranges import documented
from causaltoolkit.results.provenance import Provenance
from causaltoolkit.results.result import Result

if TYPE_CHECKING:
    import networkx as nx

Variables = str | int | Sequence[str | int]  # names or positions
Words = str | Sequence[str]  # as on the command line


@documented(Options, DataOptions)
def run(
    method: str,
    data: Any,
    *,
    lag: int | None = None,
    max_lag: int | None = None,
    min_lag: int = 0,
    alpha: float | None = None,
    correction: str | None = "fdr",
    conditional: bool = True,
    stationarize: bool = True,
    transform: Mapping[str, str | None] | Words | None = None,
    controls: Variables | None = None,
    blocks: Mapping[str, Words] | Words | None = None,
    sampling_rate: float | None = None,
    causes: Variables | None = None,
    effects: Variables | None = None,
    forbidden: str | Sequence[Variables] | None = (),
    required: str | Sequence[Variables] | nx.DiGraph | None = (),
    bootstrap: int = 0,
    model: Model | AnyPath | None = None,
    seed: int = 0,
    n_jobs: int = 1,
    progress: bool | None = None,
    columns: Variables | None = None,
    time: Words | None = None,
    group: Words | None = None,
    combine: str | None = None,
    resample: str | float | None = None,
    layout: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
    missing: float | Sequence[float] | str | None = None,
    **method_options: Any,
) -> Result:
    """Find which series in `data` drives which, by how much, and after how long.

    Parameters
    ----------
    method : str
        One of `methods()`. ``"auto"`` suits most data.
    data : DataFrame, array, path, or a list of these
        Rows are time steps. An array of three dimensions is (runs, time steps, variables).
    {options}
    **method_options
        The method's own, which ``causaltoolkit methods`` lists.

    Returns
    -------
    Result
        Print it, or read its `edges`.

    Raises
    ------
    DataError, OptionError, PluginError
        Each with a message that names the cause and the cure.

    See Also
    --------
    compare : Several methods on the same data.
    rolling : Links that change over time.

    Examples
    --------
    >>> import causaltoolkit as toolkit
    >>> result = toolkit.run("gc_var", toolkit.example("radiation"), max_lag=4)
    >>> result.adjacency.loc["solar_radiation", "temperature"].item()
    True
    """
    arguments = locals()
    shared = {name: arguments[name] for name in SHARED_OPTIONS}
    found = registry.get(method)
    data_options, options = split_options(shared | method_options, found.info.options, found.info.ranges)
    return analyse(found, load(data, data_options), options, data_options)


def analyse(
    method: registry.Method, series: TimeSeries, options: Options, data_options: DataOptions
) -> Result:
    """The links that `method` finds in `series`. `data_options` only go on record."""
    links, prepared = detect(method, series, options)
    links = with_prior_knowledge(method.info, links, series, prepared, options)
    name = method.info.name
    prepared = prepared.with_notes(*registry.namesakes(name))
    treatment = {column: prepared.treatment.get(column, ()) for column in series.names}
    provenance = Provenance.of(series, options, data_options, name)
    provenance = replace(
        provenance, statistic=method.info.statistic, treatment=treatment, series=series, prepared=prepared
    )
    return Result(name, links, provenance, partial(describe, method.info, links, series, prepared, options))
