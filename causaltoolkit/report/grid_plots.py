"""Heat maps (cause by effect, link by window, link by method), and the scale of evidence that they share."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap

from causaltoolkit.discovery.links import LinkTable
from causaltoolkit.report.canvas import FAINT, INK, shortened
from causaltoolkit.results.result import Result
from causaltoolkit.results.tables import known_lags
from causaltoolkit.text import link_text

FULL_AT_DECADES = 8
SHADES = ListedColormap(colormaps["Blues"](np.linspace(0, 0.9, 256))).with_extremes(bad=FAINT)
MAX_WITH_LAGS = 30


@dataclass(frozen=True, eq=False)
class Strength:
    """Evidence as `values` from 0 to 1, and the title and ticks of their colour bar."""

    values: np.ndarray
    title: str
    ticks: dict[float, str]

    @classmethod
    def of(cls, links: LinkTable) -> Strength:
        scores = links["scores"]
        if links.is_classifier:
            return cls(scores, "probability of a link", {0: "0", 0.5: "0.5", 1: "1"})
        if links.has_p_values:
            decades = -np.log10(links["p_values"].clip(10.0**-FULL_AT_DECADES))
            ticks = {0: "1", 0.25: "0.01", 0.5: "1e-4", 0.75: "1e-6", 1: "≤ 1e-8"}
            return cls(decades / FULL_AT_DECADES, "p-value", ticks)
        low, high = np.nanmin(scores), np.nanmax(scores)
        return cls((scores - low) / (high - low or 1), "score", {0: f"{low:.3g}", 1: f"{high:.3g}"})


def draw_heatmap(axes: Axes, result: Result, shown: np.ndarray, labels: list[str], side: float) -> None:
    """The evidence for each pair of the `shown` columns, with a mark on each link. Grey was not tested."""
    links, grid = result.description.links, np.ix_(shown, shown)
    strength, lags, found = Strength.of(links), known_lags(links), links["adjacency"]
    values = np.where(links["tested"], strength.values, np.nan)[grid]
    image = axes.imshow(values, cmap=SHADES, vmin=0, vmax=1, interpolation="none")
    size = min(10, 0.62 * 72 * side / len(shown))
    labels, places = shortened(labels), range(len(shown))
    lie_flat = len(shown) * max(map(len, labels)) <= 5 * side
    slant: dict[str, Any] = {"rotation": 45 if len(shown) <= MAX_WITH_LAGS else 90}
    slant |= {"ha": "right", "va": "center", "rotation_mode": "anchor"}
    axes.set_xticks(places, labels, size=size, **({} if lie_flat else slant))
    axes.set_yticks(places, labels, size=size)
    axes.tick_params(length=0)
    causes, effects = np.nonzero(found[grid])
    colours = np.where(values[causes, effects] > 0.65, "white", INK)
    is_marked = links["possibly_confounded"][grid][causes, effects]
    with_lags = (lags[found] >= 0).any() and len(shown) <= MAX_WITH_LAGS
    if with_lags:
        for cause, effect, colour, in_doubt in zip(causes, effects, colours, is_marked, strict=True):
            lag = lags[shown[cause], shown[effect]]
            mark = ("●" if np.isnan(lag) else str(int(lag))) + ("?" if in_doubt else "")
            axes.text(
                int(effect),
                int(cause),
                mark,
                ha="center",
                va="center",
                color=colour,
                size=size,
                in_layout=False,
            )
    else:
        inside = np.where(is_marked, "none", colours).tolist()
        axes.scatter(effects, causes, (0.45 * size) ** 2, inside, edgecolors=colours.tolist(), linewidths=0.5)
    doubt = f";\n{'?' if with_lags else 'ring'}: or a shared driver" if is_marked.any() else ""
    marks = f" ({'number: lag of a link' if with_lags else 'dot: link'}{doubt})" if len(causes) else ""
    axes.set(xlabel="effect", ylabel="cause", title=f"Evidence{marks}")
    add_colour_bar(axes, image, strength)


def link_labels(ends: list[str]) -> list[str]:
    """``cause → effect`` from a list of the causes followed by the effects."""
    distinct = list(dict.fromkeys(ends))
    short, count = dict(zip(distinct, shortened(distinct), strict=True)), len(ends) // 2
    labels = [short[end] for end in ends]
    return [link_text(*pair) for pair in zip(labels[:count], labels[count:], strict=True)]


def add_colour_bar(axes: Axes, image: ScalarMappable, strength: Strength) -> None:
    bar = axes.figure.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.025, 1)), label=strength.title)
    bar.set_ticks(list(strength.ticks), labels=list(strength.ticks.values()), size=9)
    bar.outline.set_visible(False)
