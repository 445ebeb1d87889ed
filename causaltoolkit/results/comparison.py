"""The answers of several methods on the same data, and one table of where they agree."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from causaltoolkit.results.answer import Answer
from causaltoolkit.results.provenance import Provenance
from causaltoolkit.results.result import Result
from causaltoolkit.results.tables import named_ends


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Answer):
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
    provenance: Provenance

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
        tables = {name: result._links for name, result in self.results.items()}
        votes = np.sum([links["adjacency"] for links in tables.values()], axis=0)
        found = np.nonzero(votes)
        # Scores of different methods share no scale, but their ranks do.
        ranks = sum(pd.Series(links["scores"][found]).rank() for links in tables.values())
        order = np.lexsort((-np.asarray(ranks), -votes[found]))
        cells = found[0][order], found[1][order]
        columns = named_ends(self.first.names, cells)
        columns |= {"found_by": votes[cells], "agreement": votes[cells] / len(tables)}
        for name in self.methods:
            answers = tables[name]["adjacency"][cells] if name in tables else [None] * len(order)
            columns[name] = pd.Series(answers, dtype="boolean")
        return pd.DataFrame(columns)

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
            for note in result._links.notes:
                authors.setdefault(note, []).append(name)
        remarks = [
            note if note.startswith(f"{names[0]} ") else f"{', '.join(names)}: {note}"
            for note, names in authors.items()
        ]
        return [*self.first.description.data_notes, *remarks, *self.first.description.warnings]
