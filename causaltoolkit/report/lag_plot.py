"""The links lag by lag: a row for each, coloured by its direct response."""

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from causaltoolkit.effects.responses import user_scale
from causaltoolkit.report.canvas import BLUE, INK, MUTED, ORANGE, Drawing
from causaltoolkit.report.effect_plots import lag_label, links_by_columns, steps_to_peak
from causaltoolkit.report.grid_plots import link_labels
from causaltoolkit.results.result import Result

MAX_ROWS = 40
SIGNED = LinearSegmentedColormap.from_list("signed", [ORANGE, "white", BLUE])


def lags_drawing(result: Result) -> Drawing:
    effects, links = result.description.fitted(), links_by_columns(result)
    pairs = [pair for pair in links if effects.equations.df_resid[pair[1]]][:MAX_ROWS]
    steps = max((steps_to_peak(links[pair]) for pair in pairs), default=0)
    rows = np.zeros((3, len(pairs), steps + 1))
    for row, (cause, effect) in enumerate(pairs):
        response = result.response(effects.columns[cause], effects.columns[effect], steps, direct=True)
        rows[:, row] = (
            response.to_numpy().T * user_scale(effects.units[cause]) / user_scale(effects.units[effect])
        )
    estimate, low, high = rows

    def paint(figure: Figure, labels: list[str]) -> None:
        if not pairs:
            figure.add_subplot(title="No links found").set_axis_off()
            return
        axes, limit = figure.add_subplot(), np.nanmax(abs(estimate))
        image = axes.imshow(
            estimate, cmap=SIGNED, vmin=-limit, vmax=limit, aspect="auto", interpolation="none"
        )
        places, lags = np.nonzero(low * high > 0)
        axes.scatter(lags, places, s=5, color=INK)
        marks = [" ?" if links[pair].get("possibly_confounded") else "" for pair in pairs]
        ticks = [label + mark for label, mark in zip(link_labels(labels), marks, strict=True)]
        axes.set_yticks(range(len(pairs)), ticks, size=9)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        doubt = "; ?: or a shared driver" if any(marks) else ""
        axes.set_title(f"Direct responses (dot: the 95% interval excludes 0{doubt})", size=10)
        axes.set_xlabel(lag_label(result), size=9)
        figure.colorbar(image, label="standard deviations")
        if len(links) > len(pairs):
            figure.supxlabel(f"The {len(pairs)} strongest of {len(links):,} links.", size=9, color=MUTED)

    names = [effects.columns[pair[end]] for end in (0, 1) for pair in pairs]
    return Drawing((8.5, 1.9 + 0.26 * len(pairs)), names, paint)
