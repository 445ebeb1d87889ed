"""A Comparison as text, as a table for a file, as a picture and as a page."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from causaltoolkit.report.summary import MAX_LINKS, links_found, more_rows, notes_section, paragraphs, section
from causaltoolkit.results.comparison import Comparison
from causaltoolkit.text import aligned, counted, link_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from causaltoolkit.report.canvas import Drawing


def headline(comparison: Comparison) -> str:
    agreement, answered = comparison.table["agreement"], len(comparison.results)
    found = links_found(len(agreement))
    most = f", {(agreement > 0.5).sum():,} of them by a majority" if len(agreement) and answered > 1 else ""
    data = f"{len(comparison.first.names):,} variables ({comparison.provenance.size})"
    return f"{counted(answered, 'method')} found {found} among {data}{most}."


def summary(comparison: Comparison) -> str:
    rows, total = _rows(comparison, MAX_LINKS, "->"), len(comparison.table)
    failures = [f"{name}: {reason}" for name, reason in comparison.failures.items()]
    return paragraphs(
        [headline(comparison)],
        [*aligned(rows), *more_rows(total - len(rows) + 1, "table")] if total else [],
        section("No answer from:", failures, len(failures), "failures"),
        notes_section(comparison.notes),
    )


def file_table(comparison: Comparison) -> pd.DataFrame:
    return comparison.table.assign(**dict.fromkeys(comparison.failures, "failed"))


def drawing(comparison: Comparison) -> Drawing:
    from causaltoolkit.report.canvas import Drawing, inches
    from causaltoolkit.report.grid_plots import SHADES, link_labels

    table, methods = comparison.table.head(MAX_LINKS), list(comparison.methods)
    ends = [*table["cause"], *table["effect"]]

    def paint(figure: Figure, labels: list[str]) -> None:
        axes = figure.subplots()
        found = table[methods].to_numpy(float, na_value=np.nan) if len(table) else np.zeros((1, len(methods)))
        axes.pcolormesh(0.85 * found, cmap=SHADES, vmin=0, vmax=1, edgecolor="white", linewidth=2)
        titles = [f"{name}\n(failed)" if name in comparison.failures else name for name in methods]
        axes.set_xticks(np.arange(len(methods)) + 0.5, titles, size=9, rotation=35, ha="right")
        axes.set_yticks(np.arange(len(table)) + 0.5, link_labels(labels))
        shown = "Links" if len(table) == len(comparison.table) else f"The {len(table)} most agreed links"
        axes.set_title(f"{shown} (dark: found)" if len(table) else "No links found")
        axes.invert_yaxis()
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)

    width = 2.5 + 0.55 * len(methods) + 2 * min(inches(ends, 10), 2)
    return Drawing((width, 1.7 + 0.3 * len(table)), ends, paint)


def page(comparison: Comparison, for_notebook: bool = False) -> str:
    from causaltoolkit.report.pages import Excerpt, fill, most_rows

    return fill(
        "comparison.html",
        for_notebook,
        headline=headline(comparison),
        links=Excerpt(_rows(comparison, most_rows(for_notebook), "→"), len(comparison.table)),
        failures=comparison.failures,
        notes=comparison.notes,
        provenance=comparison.provenance,
        call=comparison.provenance.call("compare", methods=list(comparison.methods)),
    )


def _rows(comparison: Comparison, most: int, arrow: str) -> list[list[str]]:
    rows = [["link", "found by", *comparison.methods]]
    for link in comparison.table.head(most).to_dict("records"):
        marks = [_verdict(comparison, name, link["cause"], link["effect"]) for name in comparison.methods]
        name = link_text(link["cause"], link["effect"], arrow)
        rows.append([name, f"{link['found_by']} of {len(comparison.results)}", *marks])
    return rows


def _verdict(comparison: Comparison, method: str, cause: str, effect: str) -> str:
    if method in comparison.failures:
        return "failed"
    link = comparison.results[method].description.link(cause, effect)
    return "-" if not link["adjacency"] else "or shared driver" if link["possibly_confounded"] else "yes"
