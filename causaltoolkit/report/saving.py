"""Writes results as files, each whole or not at all."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import pandas as pd

from causaltoolkit.output import AnyPath, whole_file
from causaltoolkit.report import result_view
from causaltoolkit.report.formats import PICTURE_SUFFIXES, TABLE_SUFFIXES, check_suffix
from causaltoolkit.report.paper_table import write_latex, write_markdown
from causaltoolkit.report.result_file import write_json
from causaltoolkit.text import plain, spreadsheet_text

if TYPE_CHECKING:
    from causaltoolkit.report.canvas import Drawing
    from causaltoolkit.results.result import Result


class View(Protocol):
    """A module that shows one kind of answer: `result_view`, `comparison_view` or `rolling_view`."""

    def file_table(self, answer: Any, /) -> pd.DataFrame: ...
    def drawing(self, answer: Any, /) -> Drawing: ...
    def page(self, answer: Any, /) -> str: ...


def save_result(result: Result, path: AnyPath) -> Path:
    writers = {".json": write_json, ".graphml": write_graphml, ".tex": write_latex, ".md": write_markdown}
    write = writers.get(check_suffix(path))
    if write is None:
        return save_view(result_view, result, path, result.inputs)
    with whole_file(path, inputs=result.inputs) as draft:
        write(result, draft)
    return Path(path)


def save_view(view: View, answer: object, path: AnyPath, inputs: Iterable[Path]) -> Path:
    """Write the table, the picture or the page, whichever the suffix of `path` asks for."""
    suffix = check_suffix(path, TABLE_SUFFIXES)
    with whole_file(path, inputs=inputs) as draft:
        if suffix in PICTURE_SUFFIXES:
            from causaltoolkit.report.canvas import render

            draft.write_bytes(render(view.drawing(answer), suffix[1:]))
        elif suffix == ".html":
            draft.write_text(view.page(answer), encoding="utf-8")
        else:
            write_csv(view.file_table(answer), draft)
    return Path(path)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write `table` without its index, so that no header or text cell becomes a formula in a spreadsheet."""
    table = table.rename(columns=spreadsheet_text)
    texts = list(table.columns)
    for name in table.select_dtypes(["object", "string", "category"]):
        safe = {cell: spreadsheet_text(cell) for cell in table[name].unique() if isinstance(cell, str)}
        table[name] = (
            table[name].astype(object).replace({old: new for old, new in safe.items() if old != new})
        )
        texts += safe.values()
    # Excel reads UTF-8 only after a byte-order mark; plain ASCII is better off without one.
    table.to_csv(path, index=False, encoding="utf-8" if "".join(texts).isascii() else "utf-8-sig")


def write_graphml(result: Result, path: Path) -> None:
    import networkx as nx

    graph = result.graph
    for *_, link in graph.edges(data=True):
        if "delay" in link:  # GraphML has no durations
            link["delay"] = link["delay"].total_seconds()
    if unwritable := {name: plain(name) for name in graph if plain(name) != name}:
        graph = nx.relabel_nodes(graph, unwritable)
    nx.write_graphml(graph, path, named_key_ids=True)
