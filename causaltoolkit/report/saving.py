"""Writes results as files, each whole or not at all."""

from pathlib import Path

import pandas as pd

from causaltoolkit.output import AnyPath, whole_file
from causaltoolkit.report.formats import PICTURE_SUFFIXES, SUFFIXES, TABLE_SUFFIXES, check_suffix
from causaltoolkit.report.paper_table import write_latex, write_markdown
from causaltoolkit.report.result_file import write_json
from causaltoolkit.report.views import view_of
from causaltoolkit.results.answer import Answer
from causaltoolkit.results.result import Result
from causaltoolkit.text import plain, spreadsheet_text


def save(answer: Answer, path: AnyPath) -> Path:
    """Write the table, the picture, the page or the export that the suffix of `path` asks for."""
    suffix, view = (
        check_suffix(path, SUFFIXES if isinstance(answer, Result) else TABLE_SUFFIXES),
        view_of(answer),
    )
    with whole_file(path, inputs=answer.provenance.inputs) as draft:
        if suffix in PICTURE_SUFFIXES:
            from causaltoolkit.report.canvas import render

            draft.write_bytes(render(view.drawing(answer), suffix[1:]))
        elif suffix == ".html":
            draft.write_text(view.page(answer), encoding="utf-8")
        elif suffix == ".csv":
            write_csv(view.file_table(answer), draft)
        elif isinstance(answer, Result):
            EXPORTS[suffix](answer, draft)
    return Path(path)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write `table` without its index, so that no header or text cell becomes a formula in a spreadsheet."""
    table = table.rename(columns=spreadsheet_text)
    texts = list(table.columns)
    for name in table.select_dtypes(["object", "string", "category"]):
        safe = {cell: spreadsheet_text(cell) for cell in table[name].unique() if isinstance(cell, str)}
        changed = {old: new for old, new in safe.items() if old != new}
        table[name] = table[name].astype(object).replace(changed)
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


EXPORTS = {".json": write_json, ".graphml": write_graphml, ".tex": write_latex, ".md": write_markdown}
