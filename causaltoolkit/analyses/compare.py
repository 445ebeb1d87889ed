"""Several methods on the same data, and one table of where they agree."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from causaltoolkit import registry
from causaltoolkit.analyses.run import analyse
from causaltoolkit.data.reading.load import load
from causaltoolkit.errors import OptionError, PluginError, ToolkitError
from causaltoolkit.options import split_options
from causaltoolkit.parallel import track
from causaltoolkit.report import comparison_view
from causaltoolkit.results.provenance import Record
from causaltoolkit.results.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from causaltoolkit.output import AnyPath


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What several methods found in the same data. Print it, or read `table`.

    Attributes
    ----------
    methods
        The methods' names, in the order asked for.
    results, failures
        By name: the Result of each method that answered, and the reason of each that did not.

    Examples
    --------
    >>> comparison = toolkit.compare(weather, ["gc_var", "gc_kernel"])
    >>> comparison.results["gc_var"].direction("rain", "river"), comparison.failures
    ('->', {})
    """

    methods: tuple[str, ...]
    results: dict[str, Result]
    failures: dict[str, str]
    record: Record

    @property
    def table(self) -> pd.DataFrame:
        """One row for each link that any method found, the most agreed first.

        `found_by` counts the methods that found it, and `agreement` is their share of those that answered.
        Each method has a column of True and False, which is empty if the method failed.

        Examples
        --------
        >>> comparison = toolkit.compare(weather, ["gc_var", "gc_kernel"])
        >>> comparison.table.loc[:0, ["cause", "effect", "found_by"]]
          cause effect  found_by
        0  rain  river         2
        """
        votes = np.sum([result.links for result in self.results.values()], axis=0)
        found = np.nonzero(votes)
        # Scores of different methods share no scale, but their ranks do.
        ranks = sum(pd.Series(result.scores.to_numpy()[found]).rank() for result in self.results.values())
        order = np.lexsort((-np.asarray(ranks), -votes[found]))
        cause, effect = found[0][order], found[1][order]
        names, count = np.array(self.first.names, dtype=object), votes[cause, effect]
        table = pd.DataFrame({"cause": names[cause], "effect": names[effect]}, dtype=str)
        table = table.assign(found_by=count, agreement=count / len(self.results))
        for name in self.methods:
            answers = self.results[name].links[cause, effect] if name in self.results else [None] * len(table)
            table[name] = pd.Series(answers, dtype="boolean")
        return table

    @property
    def first(self) -> Result:
        """The Result of the first method that answered.

        Examples
        --------
        >>> toolkit.compare(weather, "gc_var").first.method
        'gc_var'
        """
        return next(iter(self.results.values()))

    @property
    def notes(self) -> list[str]:
        """What was done to the data, each method's remarks, and a warning of a hidden common driver.

        Examples
        --------
        >>> toolkit.compare(weather.assign(sun=1.0), "gc_var").notes[0]
        "Set aside 'sun': it is constant."
        """
        authors: dict[str, list[str]] = {}
        for name, result in self.results.items():
            for note in result.evidence.notes:
                authors.setdefault(note, []).append(name)
        remarks = [
            note if note.startswith(f"{names[0]} ") else f"{', '.join(names)}: {note}"
            for note, names in authors.items()
        ]
        return [*self.first.data_notes, *remarks, *self.first.same_step_check.notes]

    def plot(self) -> Figure:
        """Draw a grid of links by methods.

        Examples
        --------
        >>> toolkit.compare(weather, "gc_var").plot().axes[0].get_title()
        'Links (dark: found)'
        """
        from causaltoolkit.report.canvas import show

        return show(comparison_view.drawing(self))

    def save(self, path: AnyPath) -> Path:
        """Write the kind of file that the suffix names: .csv .html .png .svg or .pdf.

        Examples
        --------
        >>> toolkit.compare(weather, "gc_var").save("agreed.csv").name
        'agreed.csv'
        """
        from causaltoolkit.report.saving import save_view

        return save_view(comparison_view, self, path, self.first.inputs)

    def __repr__(self) -> str:
        return comparison_view.summary(self)

    def _repr_html_(self) -> str:
        return comparison_view.page(self, for_notebook=True)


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
    return Comparison(tuple(plugins), results, failures, Record.of(series, shared, data_options, *plugins))
