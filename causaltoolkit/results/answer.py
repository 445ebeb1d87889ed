"""What all answers can do: print, draw and save themselves. `report/` does the work, and loads only then."""

from __future__ import annotations

from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from causaltoolkit.output import AnyPath
from causaltoolkit.results.provenance import Provenance

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Answer:
    provenance: Provenance

    def plot(self) -> Figure:
        """Draw the answer: a Comparison as a grid of links by methods, a Rolling as evidence against time.

        Examples
        --------
        >>> toolkit.compare(weather, "gc_var").plot().axes[0].get_title()
        'Links (dark: found)'
        """
        from causaltoolkit.report.canvas import show

        return show(self._view().drawing(self))

    def save(self, path: AnyPath) -> Path:
        """Write the kind of file that the suffix names, whole or not at all, and never over an input.

        Parameters
        ----------
        path : str or Path
            ``.csv`` for the main table; ``.html`` for a report; ``.png``, ``.svg`` or ``.pdf`` for a picture.
            A Result also writes ``.tex`` or ``.md`` for `tests`, ``.graphml`` for `graph`, and ``.json`` for
            `load_result`.

        Returns
        -------
        Path

        Examples
        --------
        >>> result.save("table.tex").name
        'table.tex'
        """
        from causaltoolkit.report.saving import save

        return save(self, path)

    def __repr__(self) -> str:
        return self._view().summary(self)

    def _repr_html_(self) -> str:
        return self._view().page(self, for_notebook=True)

    def _view(self) -> ModuleType:
        from causaltoolkit.report.views import view_of

        return view_of(self)
