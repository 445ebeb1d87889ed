"""`compare`: several methods on the same data."""

from collections.abc import Sequence
from typing import Any

from causaltoolkit import registry
from causaltoolkit.analyses.run import analyse
from causaltoolkit.data.reading.load import load
from causaltoolkit.errors import OptionError, PluginError, ToolkitError
from causaltoolkit.options import split_options
from causaltoolkit.parallel import track
from causaltoolkit.results.comparison import Comparison
from causaltoolkit.results.provenance import Provenance
from causaltoolkit.results.result import Result


def compare(data: Any, methods: Sequence[str] | str | None = None, **options: Any) -> Comparison:
    """Run several methods on the same data, which are read once.

    Parameters
    ----------
    data : DataFrame, array, path, or a list of these
        As for `run`.
    methods : list of str, optional
        Their names; the default is every registered method. One that fails, or cannot take data of this
        size, is marked with its reason. If none answers, the first one's error is raised.
    **options
        As for `run`. A method's own option goes to the methods that have it.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> compare(weather, ["gc_var", "gc_kernel"], max_lag=3).table.loc[0, "agreement"].item()
    1.0
    """
    asked = registry.methods() if methods is None else [methods] if isinstance(methods, str) else methods
    if len(asked) == 0:
        raise OptionError("Name at least one method to compare, or leave out methods to use them all.")
    plugins: dict[str, registry.Method | PluginError] = {}
    for name in asked:
        try:
            method = registry.get(name)
            plugins[method.info.name] = method
        except PluginError as error:
            plugins[name] = error
    working = {name: plugin for name, plugin in plugins.items() if isinstance(plugin, registry.Method)}
    own = {option: None for method in working.values() for option in method.info.options}
    data_options, shared = split_options(options, own)
    series = load(data, data_options)

    results: dict[str, Result] = {}
    errors: dict[str, ToolkitError] = {n: p for n, p in plugins.items() if isinstance(p, PluginError)}
    for name, method in track(working.items(), len(working), shared, "Comparing"):
        given = {key: value for key, value in options.items() if key in method.info.options or key not in own}
        try:
            settings = split_options(given, method.info.options, method.info.ranges)[1]
            results[name] = analyse(method, series, settings, data_options)
        except ToolkitError as error:
            errors[name] = error
    if not results:
        raise errors[next(iter(working or plugins))]
    failures = {name: str(errors[name]) for name in plugins if name in errors}
    return Comparison(
        tuple(plugins), results, failures, Provenance.of(series, shared, data_options, *plugins)
    )
