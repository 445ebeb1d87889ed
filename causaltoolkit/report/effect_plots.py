"""Small panels, one for each link: its response by lag or its curve, and its spectrum."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from causaltoolkit.effects.findings import Curve
from causaltoolkit.errors import OptionError, unknown_name
from causaltoolkit.report.canvas import BLUE, MUTED, ORANGE, Drawing, shortened
from causaltoolkit.report.sentences import Quantity
from causaltoolkit.text import link_text

if TYPE_CHECKING:
    from causaltoolkit.results.result import Result

MAX_PANELS, PANELS_IN_A_ROW = 9, 3
LONGEST_TITLE = 40  # characters on one line
DISTINCT_SHARE = 0.1  # of the peak: the response through all paths is drawn if it departs by more
RESPONSE_OPTIONS = ("steps", "cumulative", "direct")

Variable = str | int | None


def response_drawing(result: Result, cause: Variable, effect: Variable, **options: Any) -> Drawing:
    for name in options.keys() - RESPONSE_OPTIONS:
        raise OptionError(unknown_name("option", name, RESPONSE_OPTIONS))
    effects = result._fitted("responses")
    places = {
        (a, b): link
        for link, (a, b) in enumerate(zip(effects.links["cause"], effects.links["effect"], strict=True))
    }
    if cause is not None and effect is not None:
        pairs, total = [(result._one_column(cause), result._one_column(effect))], 1
    else:
        links = [
            link
            for link in _links(result, cause, effect).index
            if effects.equations.df_resid[effects.links["effect"][link]]
        ]
        pairs, total = [list(places)[link] for link in links[:MAX_PANELS]], len(links)

    # All numbers are ready before the painting, so that a wrong option leaves no empty figure behind.
    contents: list[Curve | tuple[pd.DataFrame, pd.DataFrame | None]] = []
    for pair in pairs:
        names, link = (effects.columns[pair[0]], effects.columns[pair[1]]), places.get(pair)
        if (
            link is not None
            and link in effects.curves
            and not options
            and np.isnan(effects.links["estimate"][link])
        ):
            contents.append(effects.curves[link])
            continue
        chosen = {"direct": link is not None} | options
        if link is not None and "steps" not in options:
            chosen["steps"] = max(12, int(1.5 * np.nan_to_num(effects.links["peak_lag"][link])) + 6)
        wider = (
            result.response(*names, **chosen | {"direct": False})
            if link is not None and "direct" not in options
            else None
        )
        contents.append((result.response(*names, **chosen), wider))
    words = [Quantity.of(effects.columns[column], effects.units[column]) for pair in pairs for column in pair]

    def draw(axes: Axes, panel: int, labels: list[str]) -> None:
        content, cause_unit, effect_unit = contents[panel], *labels[2:]
        if isinstance(content, Curve):
            _draw_curve(axes, result, content, words[2 * panel], cause_unit, effect_unit)
        else:
            _draw_response(axes, result, *content)
            kind = "cumulative" if options.get("cumulative") else "response"
            units = (
                f" ({effect_unit or 'units'} per {cause_unit or 'unit'})" if cause_unit or effect_unit else ""
            )
            axes.set_ylabel(kind + units, size=9)

    texts = [[a.name, b.name, a.symbol, b.symbol] for a, b in zip(words[::2], words[1::2], strict=True)]
    return _panels(texts, total, draw)


def spectrum_drawing(result: Result, cause: Variable, effect: Variable) -> Drawing:
    if cause is not None and effect is not None:
        pairs = [(cause, effect)]
    else:
        pairs = list(_links(result, cause, effect)[["cause", "effect"]].itertuples(index=False, name=None))
    spectra = [result.spectrum(*pair) for pair in pairs[:MAX_PANELS]]

    def draw(axes: Axes, panel: int, labels: list[str]) -> None:
        spectrum = spectra[panel]
        axes.plot(spectrum.index, spectrum["causality"], color=BLUE)
        axes.plot(
            spectrum.index,
            spectrum["threshold"],
            color=ORANGE,
            linestyle="--",
            linewidth=1,
            label="threshold",
        )
        unit = spectrum.attrs["unit"]
        step = f" of {result.record.time(1)}" if unit != "Hz" and result.record.step_seconds else ""
        axes.set_xlabel(f"frequency ({unit}{step})", size=9)
        axes.set_ylabel("Granger causality", size=9)
        axes.set(xlim=(0, spectrum.index[-1]), ylim=(0, 1.1 * spectrum.to_numpy().max()))

    texts = [
        [end if isinstance(end, str) else result.names[result._position(end)] for end in pair]
        for pair in pairs[:MAX_PANELS]
    ]
    return _panels(texts, len(pairs), draw)


def _links(result: Result, cause: Variable, effect: Variable) -> pd.DataFrame:
    """The links from `cause` or to `effect`, or all of them, strongest first."""
    edges = result._edges
    for end, variable in (("cause", cause), ("effect", effect)):
        if variable is not None:
            edges = edges[edges[end] == result.names[result._position(variable)]]
    return edges


def _panels(texts: list[list[str]], total: int, draw: Callable[[Axes, int, list[str]], None]) -> Drawing:
    """A grid of panels. Each has its `texts`, which start with its cause and its effect."""
    columns = 2 if len(texts) == 4 else min(max(len(texts), 1), PANELS_IN_A_ROW)
    rows = max(-(-len(texts) // columns), 1)

    def paint(figure: Figure, labels: list[str]) -> None:
        if not texts:
            figure.add_subplot(title="No links found").set_axis_off()
        figure.set_layout_engine("constrained", hspace=0.08, wspace=0.06)
        key: dict[str, Any] = {}
        for panel, own in enumerate(texts):
            axes, mine = figure.add_subplot(rows, columns, panel + 1), labels[panel * len(own) :][: len(own)]
            title = link_text(*shortened(mine[:2], LONGEST_TITLE - 6))
            axes.set_title(title if len(title) <= LONGEST_TITLE else title.replace(" → ", "\n→ "), size=10)
            axes.spines[["top", "right"]].set_visible(False)
            axes.tick_params(labelsize=8)
            draw(axes, panel, mine)
            key |= {label: handle for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)}
        if key:
            look: dict[str, Any] = {
                "loc": "outside lower center",
                "ncols": 3,
                "frameon": False,
                "fontsize": 9,
            }
            figure.legend(key.values(), key, **look)
        if total > len(texts):
            figure.suptitle(f"The {len(texts)} strongest of {total:,} links", size=9, color=MUTED)

    size = (5.6, 3.6) if len(texts) <= 1 else (3.4 * columns + 0.4, 2.6 * rows + 0.4)
    return Drawing(size, [text for own in texts for text in own], paint)


def _draw_response(axes: Axes, result: Result, response: pd.DataFrame, wider: pd.DataFrame | None) -> None:
    lags, estimate = response.index, response["estimate"]
    axes.axhline(0, color=MUTED, linewidth=0.6)
    axes.fill_between(
        lags, response["low"], response["high"], color=BLUE, alpha=0.18, linewidth=0, label="95% interval"
    )
    axes.plot(
        lags,
        estimate,
        color=BLUE,
        marker="o" * (len(lags) <= 30),
        markersize=3,
        label=None if wider is None else "direct response",
    )
    if (
        wider is not None
        and (wider["estimate"] - estimate).abs().max() > DISTINCT_SHARE * estimate.abs().max()
    ):
        axes.plot(
            lags,
            wider["estimate"],
            color=ORANGE,
            linestyle="--",
            linewidth=1.2,
            label="through all paths, as the cause lingers",
        )
    axes.xaxis.set_major_locator(MaxNLocator(7, integer=True))
    axes.set_xlabel(
        "lag" + (f" (steps of {result.record.time(1)})" if result.record.step_seconds else ""), size=9
    )
    axes.margins(x=0.02)


def _draw_curve(
    axes: Axes, result: Result, curve: Curve, cause: Quantity, cause_unit: str, effect_unit: str
) -> None:
    axes.fill_between(
        curve.values, curve.low, curve.high, color=BLUE, alpha=0.18, linewidth=0, label="95% interval"
    )
    axes.plot(curve.values, curve.estimate, color=BLUE)
    what = "change in the cause" if cause.unit.differences else "cause"
    what += " from its mean" * (not cause.unit.differences and (cause.unit.is_log or cause.unit.is_rate))
    when = f"{result.record.time(curve.lag)} before" if curve.lag else "at the same step"
    axes.set_xlabel(f"{what}{f' ({cause_unit})' * bool(cause_unit)}, {when}", size=9)
    height = "standard deviation" if curve.is_spread else "effect, from its mean"
    axes.set_ylabel(height + f" ({effect_unit})" * bool(effect_unit), size=9)
