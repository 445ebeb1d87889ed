"""The pictures of a Result: which variables they show, and at what size."""

from collections.abc import Callable

import numpy as np
from matplotlib.figure import Figure

from causaltoolkit.report.canvas import MUTED, Drawing, inches, shortened
from causaltoolkit.report.graph_plot import draw_graph
from causaltoolkit.report.grid_plots import draw_heatmap
from causaltoolkit.report.series_plot import draw_series
from causaltoolkit.results.result import Result

MAX_VARIABLES, MAX_SERIES = 100, 12
PANELS: dict[str, tuple[Callable[..., None], ...]] = {
    "both": (draw_graph, draw_heatmap),
    "graph": (draw_graph,),
    "heatmap": (draw_heatmap,),
}


def links_drawing(result: Result, kind: str, width: str) -> Drawing:
    shown = _prominent(result, MAX_VARIABLES)
    names = [result.names[column] for column in shown]
    side = float(np.interp(len(shown), [2, 4, 8, 30, 100], [4.4, 4.8, 5.6, 8, 12]))
    margin = inches(shortened(names), 9)
    widths: dict[Callable[..., None], float] = {
        draw_graph: side,
        draw_heatmap: (side if len(shown) > 3 else 3) + margin,
    }

    def paint(figure: Figure, labels: list[str]) -> None:
        ratios = [widths[draw] for draw in PANELS[kind]]
        panels = figure.subfigures(1, len(ratios), squeeze=False, width_ratios=ratios)[0]
        for panel, draw in zip(panels, PANELS[kind], strict=True):
            style = {"width": width} if draw is draw_graph else {}
            draw(panel.subplots(), result, shown, labels, side, **style)
        _say_what_is_left_out(figure, len(shown), result)

    height = 3.0 if len(shown) == 2 else side - 1 if len(shown) == 3 else side + 0.5
    if kind == "heatmap":
        height += 0.6 * margin
    return Drawing((sum(widths[draw] + 0.4 for draw in PANELS[kind]), height), names, paint)


def series_drawing(result: Result) -> Drawing:
    series, prepared = result.provenance.data("this plot")
    shown = _prominent(result, MAX_SERIES)

    def paint(figure: Figure, labels: list[str]) -> None:
        draw_series(figure, series, prepared, shown, labels)
        _say_what_is_left_out(figure, len(shown), result)

    return Drawing((10, 0.9 + 0.95 * len(shown)), [result.names[column] for column in shown], paint)


def _prominent(result: Result, most: int) -> np.ndarray:
    """The columns to show, in their own order: all, or the `most` with the strongest links."""
    links = result.description.links
    scores, found = np.where(links["tested"], links["scores"], -np.inf), links["adjacency"]
    best = np.maximum(scores, scores.T).max(axis=0)
    return np.sort(np.lexsort((-best, ~(found | found.T).any(axis=0)))[:most])


def _say_what_is_left_out(figure: Figure, shown: int, result: Result) -> None:
    if shown < len(result.names):
        caption = f"The {shown} of {len(result.names):,} variables with the strongest evidence."
        figure.supxlabel(caption, size=9, color=MUTED)
