"""Rolling windows as text, as a table for a file, as a picture and as a page."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from causaltoolkit.data.reading.wording import moment
from causaltoolkit.report.summary import MAX_LINKS, links_found, more_rows, notes_section, paragraphs
from causaltoolkit.results.rolling_windows import Rolling
from causaltoolkit.text import aligned, counted, link_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from causaltoolkit.report.canvas import Drawing

MAX_BANDS, FEW_PAIRS = 30, 6


def headline(rolling: Rolling) -> str:
    found = links_found(int(rolling.links["adjacency"].any(axis=0).sum()))
    windows = f"{counted(len(rolling.windows), 'window')} of {rolling.window:,} steps, {rolling.step:,} apart"
    return f"{rolling.method} found {found} among {len(rolling.links.names):,} variables in {windows}."


def summary(rolling: Rolling) -> str:
    rows, total = _rows(rolling, MAX_LINKS, "->"), len(rolling.spans)
    spans = [*aligned(rows), *more_rows(total - len(rows) + 1, "spans")] if total else []
    return paragraphs([headline(rolling)], spans, notes_section(rolling.notes))


def file_table(rolling: Rolling) -> pd.DataFrame:
    return rolling.table


def drawing(rolling: Rolling) -> Drawing:
    from causaltoolkit.report.canvas import ORANGE, Drawing
    from causaltoolkit.report.grid_plots import SHADES, Strength, add_colour_bar, link_labels
    from causaltoolkit.report.series_plot import plottable

    strength, is_link = Strength.of(rolling.links), rolling.links["adjacency"]
    cause, effect = _bands(rolling, strength.values)
    borders = plottable(rolling.borders)

    def paint(figure: Figure, labels: list[str]) -> None:
        axes = figure.subplots()
        values = np.where(rolling.links["tested"], strength.values, np.nan)[:, cause, effect].T
        bands = np.arange(len(cause) + 1)
        mesh = axes.pcolormesh(borders, bands, values, cmap=SHADES, vmin=0, vmax=1, rasterized=True)
        axes.hlines(bands, borders[0], borders[-1], color="white", linewidth=3)
        band, window = np.nonzero(np.diff(is_link[:, cause, effect].T, prepend=False, append=False))
        axes.hlines(band[::2] + 0.5, borders[window[::2]], borders[window[1::2]], color=ORANGE, linewidth=3)
        axes.set_yticks(bands[:-1] + 0.5, link_labels(labels))
        found = int(is_link.any(axis=0).sum())
        which = f"; the {len(cause)} most lasting of {found:,}" if found > len(cause) else ""
        axes.set_title(f"Evidence over time ({'line: a link' if found else 'no links found'}{which})")
        axes.set(xlabel=f"middle of each window of {rolling.window:,} steps", ylim=(len(cause), 0))
        axes.tick_params(axis="y", length=0)
        axes.spines[["top", "right", "left"]].set_visible(False)
        add_colour_bar(axes, mesh, strength)

    names = [rolling.links.names[column] for column in (*cause, *effect)]
    return Drawing((10, 1.9 + 0.3 * len(cause)), names, paint)


def page(rolling: Rolling, for_notebook: bool = False) -> str:
    from causaltoolkit.report.pages import Excerpt, fill, inline_svg, most_rows

    return fill(
        "rolling.html",
        for_notebook,
        headline=headline(rolling),
        links=Excerpt(_rows(rolling, most_rows(for_notebook), "→"), len(rolling.spans)),
        picture=None if for_notebook else inline_svg(drawing(rolling)),
        notes=rolling.notes,
        provenance=rolling.provenance,
        call=rolling.provenance.call("rolling", rolling.method, window=rolling.window, step=rolling.step),
    )


def _bands(rolling: Rolling, strength: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs to draw: the most lasting links, made up to a few with the strongest other pairs."""
    cause, effect = np.nonzero(rolling.links["tested"].any(axis=0))
    lasting = rolling.links["adjacency"].sum(axis=0)[cause, effect]
    count = np.clip(np.count_nonzero(lasting), FEW_PAIRS, MAX_BANDS)
    chosen = np.lexsort((-strength.max(axis=0)[cause, effect], -lasting))[:count]
    return cause[chosen], effect[chosen]


def _rows(rolling: Rolling, most: int, arrow: str) -> list[list[str]]:
    spans = rolling.spans.nlargest(most, "windows").sort_index()
    return [["link", "from", "to", "windows"]] + [
        [link_text(cause, effect, arrow), moment(start), moment(end), f"{windows:,}"]
        for cause, effect, start, end, windows in spans.itertuples(index=False)
    ]
