"""The links in each of many windows: a table of links with the window as a first axis."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from causaltoolkit.discovery.links import LinkTable
from causaltoolkit.results.answer import Answer
from causaltoolkit.results.provenance import Provenance
from causaltoolkit.results.tables import named_ends


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Rolling(Answer):
    """The links in each window. Print it, or read `spans` or `table`.

    Attributes
    ----------
    windows
        The `start`, `middle` and `end` of each window: time stamps, or row numbers if the data have none.
    borders
        Each window stands for the time nearest to its middle. These are the ends of those stretches.
    links
        Its matrices are ``[window, cause, effect]``.

    Examples
    --------
    >>> toolkit.rolling("gc_var", weather, window=300).windows["start"].tolist()
    [0, 75, 150, 225, 300]
    """

    method: str
    window: int
    step: int
    windows: pd.DataFrame
    borders: pd.Index
    links: LinkTable
    notes: list[str]
    provenance: Provenance

    @property
    def table(self) -> pd.DataFrame:
        """One row for each window and each pair tested in it: whether it is a `link`, and the evidence.

        Examples
        --------
        >>> table = toolkit.rolling("gc_var", weather, window=300).table
        >>> table.query("link")["lag"].tolist()
        [2, 2, 2, 2, 2]
        """
        links, cells = self.links, np.nonzero(self.links["tested"])
        columns = {"link": "adjacency", "score": "scores"}
        if links.has_p_values:
            columns["p_value"] = "p_values"
        columns |= {"lag": "lags", "sign": "signs", "effect_size": "effect_sizes"}
        table = self.windows.iloc[cells[0]].reset_index(drop=True).assign(**named_ends(links.names, cells))
        return table.assign(**{column: links[name][cells] for column, name in columns.items()})

    @property
    def spans(self) -> pd.DataFrame:
        """One row for each unbroken stretch of windows that hold a link, in order of time.

        Examples
        --------
        >>> toolkit.rolling("gc_var", weather, window=300).spans
          cause effect  start  end  windows
        0  rain  river      0  599        5
        """
        cause, effect, first, after = stretches(self.links["adjacency"])
        when = {"start": self.borders[first], "end": self.borders[after], "windows": after - first}
        spans = pd.DataFrame(named_ends(self.links.names, (cause, effect)) | when)
        return spans.sort_values("start", kind="stable", ignore_index=True)


def stretches(links: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each stretch's cause, effect, first window and the window after it. `links` has windows first."""
    change = np.diff(links.astype(np.int8), axis=0, prepend=0, append=0).transpose(1, 2, 0)
    return *np.nonzero(change == 1), np.nonzero(change == -1)[2]
