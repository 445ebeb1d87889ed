"""The answer to "which series drives which"."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import OptionError, unknown_name
from causaltoolkit.evidence import Evidence
from causaltoolkit.inference.decision import adjust
from causaltoolkit.inference.same_step import SameStep, find_same_step
from causaltoolkit.options import DataOptions, Options
from causaltoolkit.report import result_view
from causaltoolkit.report.record import Record, input_files, installed_versions

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure

    from causaltoolkit.output import AnyPath


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """The links that one method found. Print it, or read `edges`; in every matrix, row = cause.

    Tables are made on demand, and each is a copy that is yours to change.

    Attributes
    ----------
    method, names
        The method's name and the variables'.
    pairs, evidence, links, survival
        The plain arrays behind `tested`, `scores` and `p_values`, `adjacency` and `stability`.
    record
        The settings and the size of the data.
    series, prepared
        The data as they were read and as the method saw them; None in a result loaded from a file.
    """

    method: str
    names: tuple[str, ...]
    pairs: np.ndarray
    evidence: Evidence
    links: np.ndarray
    survival: np.ndarray | None
    record: Record
    series: TimeSeries | None
    prepared: TimeSeries | None
    inputs: tuple[Path, ...]
    data_notes: tuple[str, ...]
    # These two cost more than a small analysis does, so they wait until someone asks.
    find_same_step: Callable[[], SameStep]
    find_versions: Callable[[], Mapping[str, str]]

    @classmethod
    def build(
        cls,
        *,
        method: str,
        options: Options,
        series: TimeSeries,
        prepared: TimeSeries,
        pairs: np.ndarray,
        evidence: Evidence,
        links: np.ndarray,
        stability: np.ndarray | None = None,
        data_options: DataOptions | None = None,
    ) -> Result:
        """The matrices cover every column of `series`; `prepared` may have fewer."""
        return cls(
            method=method,
            names=series.names,
            pairs=pairs,
            evidence=evidence,
            links=links,
            survival=stability,
            record=Record.of(series, options, data_options),
            series=series,
            prepared=prepared,
            inputs=input_files(series, options),
            data_notes=prepared.notes,
            find_same_step=partial(find_same_step, series.names, prepared, pairs, evidence, links, options),
            find_versions=partial(installed_versions, method),
        )

    @property
    def edges(self) -> pd.DataFrame:
        """One row for each link found, strongest first.

        `cause`, `effect`, `lag`, `score`, `sign` and `effect_size` are always there, empty where the method
        gives none. `form`, `p_value`, `p_adjusted` and `stability` are there when they are known.
        """
        return self._edges.copy()

    @property
    def scores(self) -> pd.DataFrame:
        """Higher is more evidence: a probability for a classifier, and for most tests ``-log10(p)``."""
        return self._frame(self.evidence.scores)

    @property
    def adjacency(self) -> pd.DataFrame:
        """The decision: True where the row drives the column."""
        return self._frame(self.links)

    @property
    def tested(self) -> pd.DataFrame:
        """False for the diagonal, for columns set aside and for pairs ruled out by prior knowledge."""
        return self._frame(self.pairs)

    @property
    def p_values(self) -> pd.DataFrame | None:
        """Uncorrected, and 1 where not `tested`. None for a classifier, whose scores are probabilities."""
        return None if self._p_values is None else self._frame(self._p_values)

    @property
    def stability(self) -> pd.DataFrame | None:
        """The share of the ``bootstrap=N`` resamples in which each pair was a link, or None."""
        return None if self.survival is None else self._frame(self.survival)

    @property
    def same_step(self) -> pd.DataFrame:
        """Pairs that move together within one step after allowing for the lags. They have no direction."""
        return self.same_step_check.table.copy()

    @cached_property
    def same_step_check(self) -> SameStep:
        return self.find_same_step()

    @property
    def notes(self) -> list[str]:
        """Every change made to the data, the method's remarks, and a warning of a hidden common driver."""
        return [*self.data_notes, *self.evidence.notes, *self.same_step_check.notes]

    @property
    def settings(self) -> dict[str, Any]:
        """Every option that shapes the answer, defaults included."""
        return dict(self.record.settings)

    @property
    def versions(self) -> dict[str, str]:
        """The versions of the software that gave the answer."""
        return dict(self.find_versions())

    @property
    def graph(self) -> nx.DiGraph:
        """Every variable as a node, and every link as an edge with the columns of `edges` as attributes."""
        import networkx as nx

        graph = nx.DiGraph(method=self.method)
        graph.add_nodes_from(self.names)
        for link in self._edges.to_dict("records"):
            known = {str(name): value for name, value in link.items() if pd.notna(value)}
            graph.add_edge(known.pop("cause"), known.pop("effect"), **known)
        return graph

    def direction(self, first: str | int, second: str | int) -> str:
        """``"->"``, ``"<-"``, ``"<->"`` or ``"none"``, for two variables given by name or position."""
        a, b = self._position(first), self._position(second)
        return ("none", "->", "<-", "<->")[int(self.links[a, b]) + 2 * int(self.links[b, a])]

    def plot(self, kind: str = "both") -> Figure:
        """Draw the ``"graph"``, the ``"heatmap"``, ``"both"``, or the ``"series"``."""
        from causaltoolkit.report.canvas import show

        return show(result_view.drawing(self, kind))

    def save(self, path: AnyPath) -> Path:
        """Write the kind of file that the suffix names: .csv .json .graphml .html .png .svg or .pdf."""
        from causaltoolkit.report.saving import save_result

        return save_result(self, path)

    def __repr__(self) -> str:
        return result_view.summary(self)

    def _repr_html_(self) -> str:
        return result_view.page(self, for_notebook=True)

    @property
    def _p_values(self) -> np.ndarray | None:
        return None if self.evidence.is_classifier else self.evidence.p_values

    @cached_property
    def _edges(self) -> pd.DataFrame:
        evidence, found = self.evidence, np.nonzero(self.links)
        names = np.array(self.names, dtype=object)

        def column(matrix: np.ndarray | None, kind: Any) -> pd.Series:
            return pd.Series([None] * len(found[0]) if matrix is None else matrix[found], dtype=kind)

        table = pd.DataFrame(
            {
                "cause": pd.Series(names[found[0]], dtype=str),
                "effect": pd.Series(names[found[1]], dtype=str),
                "lag": column(evidence.lags, "Int64").replace(0, pd.NA),
                "score": column(evidence.scores, float),
                "sign": column(evidence.signs, "Int64"),
                "effect_size": column(evidence.effect_sizes, float),
            }
        )
        if evidence.forms is not None:
            table["form"] = column(evidence.forms, str)
        if self._p_values is not None:
            table["p_value"] = self._p_values[found]
            table["p_adjusted"] = adjust(self._p_values, self.pairs, self.record.settings["correction"])[
                found
            ]
        if self.survival is not None:
            table["stability"] = self.survival[found]
        return table.sort_values(["score", "effect_size"], ascending=False, kind="stable", ignore_index=True)

    def _frame(self, matrix: np.ndarray | None) -> pd.DataFrame:
        causes = pd.Index(self.names, name="cause")
        return pd.DataFrame(matrix, causes, causes.rename("effect"), copy=True)

    def _position(self, variable: str | int) -> int:
        if str(variable) in self.names:
            return self.names.index(str(variable))
        if isinstance(variable, int | np.integer) and 0 <= variable < len(self.names):
            return int(variable)
        raise OptionError(unknown_name("variable", variable, self.names))
