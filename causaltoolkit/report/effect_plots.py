"""Small panels, one for each link: its response by lag or its curve, and its spectrum."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from causaltoolkit.discovery.prior import position
from causaltoolkit.effects.responses import Curve
from causaltoolkit.errors import OptionError, unknown_name
from causaltoolkit.report.canvas import BLUE, MUTED, ORANGE, PLAIN_LEGEND, Drawing, shortened
from causaltoolkit.report.sentences import Quantity
from causaltoolkit.results.result import Result
from causaltoolkit.text import link_text

MAX_PANELS, PANELS_IN_A_ROW = 9, 3
LONGEST_TITLE = 40  # characters on one line
DISTINCT_SHARE = 0.1  # of the peak: the response through all paths is drawn if it departs by more
INTERVAL: dict[str, Any] = {"color": BLUE, "alpha": 0.18, "linewidth": 0, "label": "95% interval"}
CORNER: dict[str, Any] = {"ha": "right", "va": "top", "size": 8, "color": MUTED}
RESPONSE_OPTIONS = ("steps", "cumulative", "direct", "imposed")

Variable = str | int | None


def response_drawing(result: Result, cause: Variable, effect: Variable, **options: Any) -> Drawing:
    for name in options.keys() - RESPONSE_OPTIONS:
        raise OptionError(unknown_name("option", name, RESPONSE_OPTIONS))
    described, effects = result.description, result.description.fitted()
    if cause is not None and effect is not None:
        pairs, links = [(described.column_of(cause), described.column_of(effect))], links_by_columns(result)
    else:
        links = links_by_columns(result, cause, effect)
        pairs = [pair for pair in links if effects.equations.df_resid[pair[1]]]
    # All numbers are ready before the painting, so that a wrong option leaves no empty figure behind.
    contents = [_content(result, pair, links.get(pair), options) for pair in pairs[:MAX_PANELS]]
    words = [
        (Quantity.of(effects, first), Quantity.of(effects, second)) for first, second in pairs[:MAX_PANELS]
    ]

    def draw(axes: Axes, panel: int, labels: list[str]) -> None:
        content, cause_unit, effect_unit = contents[panel], *labels[2:]
        if links.get(pairs[panel], {}).get("possibly_confounded"):
            axes.text(0.99, 0.98, "or a shared driver", transform=axes.transAxes, **CORNER)
        if isinstance(content, Curve):
            _draw_curve(axes, result, content, words[panel][0], cause_unit, effect_unit)
        else:
            _draw_response(axes, result, *content)
            link, is_direct = links.get(pairs[panel], {}), options.get("direct", "imposed" not in options)
            if options.get("cumulative") and is_direct and link.get("settles_after", -1) >= 0:
                axes.axhline(link["total"], linestyle="--", color=MUTED, linewidth=1, label="total")
            units = (
                f"{effect_unit or 'units'} per {cause_unit or 'unit'}" if cause_unit or effect_unit else ""
            )
            axes.set_ylabel(
                _with_unit("cumulative" if options.get("cumulative") else "response", units), size=9
            )

    return _panels([[a.name, b.name, a.symbol, b.symbol] for a, b in words], len(pairs), draw)


def _content(
    result: Result, pair: tuple[int, int], link: dict[str, Any] | None, options: dict[str, Any]
) -> Curve | tuple[pd.DataFrame, pd.DataFrame | None]:
    """A pair of columns' curve, or its response and, for a link by default, that through all paths."""
    effects = result.description.fitted()
    names = effects.columns[pair[0]], effects.columns[pair[1]]
    if link is None:
        return result.response(*names, **options), None
    has_slope = not np.isnan([link["estimate"], link.get("total", np.nan)]).all()
    if pair in effects.curves and not has_slope and options.keys() <= {"cumulative"}:
        return effects.curves[pair]
    steps = steps_to_peak(link)
    if options.get("cumulative"):
        end = np.nan_to_num([1.5 * link.get("settles_after", 0), link.get("horizon", 0)]).max()
        steps = max(steps, int(end))
    chosen: dict = {"direct": "imposed" not in options, "steps": steps} | options
    response = result.response(*names, **chosen)
    if options.keys() & {"direct", "imposed"} or not effects.has_detour(*pair):
        return response, None
    return response, result.response(*names, **chosen | {"direct": False, "imposed": True})


def steps_to_peak(link: dict[str, Any]) -> int:
    """Enough lags to show a link's peak and what follows."""
    return max(12, int(1.5 * np.nan_to_num(link["peak_lag"])) + 6)


def lag_label(result: Result) -> str:
    return _with_unit(
        "lag", f"steps of {result.provenance.time(1)}" if result.provenance.step_seconds else ""
    )


def spectrum_drawing(result: Result, cause: Variable, effect: Variable) -> Drawing:
    if cause is not None and effect is not None:
        pairs = [[end if isinstance(end, str) else _name(result, end) for end in (cause, effect)]]
    else:
        pairs = _links(result, cause, effect)
    spectra = [result.spectrum(*pair) for pair in pairs[:MAX_PANELS]]

    def draw(axes: Axes, panel: int, labels: list[str]) -> None:
        spectrum, unit = spectra[panel], spectra[panel].attrs["unit"]
        axes.plot(spectrum["causality"], color=BLUE)
        axes.plot(spectrum["threshold"], "--", color=ORANGE, linewidth=1, label="threshold")
        step = f" of {result.provenance.time(1)}" if unit != "Hz" and result.provenance.step_seconds else ""
        axes.set_xlabel(f"frequency ({unit}{step})", size=9)
        axes.set_ylabel("Granger causality", size=9)
        axes.set(xlim=(0, spectrum.index[-1]), ylim=(0, 1.1 * spectrum.to_numpy().max()))

    return _panels(pairs[:MAX_PANELS], len(pairs), draw)


def _name(result: Result, variable: str | int) -> str:
    return result.names[position(result.names, variable)]


def _links(result: Result, cause: Variable, effect: Variable) -> list[list[str]]:
    """The ends of the links from `cause` or to `effect`, or of all, strongest first."""
    edges = result.edges
    for end, variable in (("cause", cause), ("effect", effect)):
        if variable is not None:
            edges = edges[edges[end] == _name(result, variable)]
    return edges[["cause", "effect"]].to_numpy().tolist()


def links_by_columns(
    result: Result, cause: Variable = None, effect: Variable = None
) -> dict[tuple[int, int], dict]:
    links = [result.description.link(*ends) for ends in _links(result, cause, effect)]
    return {(link["cause_column"], link["effect_column"]): link for link in links}


def _with_unit(label: str, unit: str) -> str:
    return f"{label} ({unit})" if unit else label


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
            figure.legend(key.values(), key, loc="outside lower center", ncols=3, **PLAIN_LEGEND)
        if total > len(texts):
            figure.suptitle(f"The {len(texts)} strongest of {total:,} links", size=9, color=MUTED)

    size = (5.6, 3.6) if len(texts) <= 1 else (3.4 * columns + 0.4, 2.6 * rows + 0.4)
    return Drawing(size, [text for own in texts for text in own], paint)


def _draw_response(axes: Axes, result: Result, response: pd.DataFrame, wider: pd.DataFrame | None) -> None:
    lags, estimate = response.index, response["estimate"]
    axes.axhline(0, color=MUTED, linewidth=0.6)
    axes.fill_between(lags, response["low"], response["high"], **INTERVAL)
    marker, label = "o" if len(lags) <= 30 else "", None if wider is None else "direct response"
    axes.plot(estimate, color=BLUE, marker=marker, markersize=3, label=label)
    departure = 0 if wider is None else (wider["estimate"] - estimate).abs().max()
    if wider is not None and departure > DISTINCT_SHARE * estimate.abs().max():
        label = "with the paths through other variables"
        axes.plot(wider["estimate"], ":", color=ORANGE, linewidth=1.2, label=label)
    axes.xaxis.set_major_locator(MaxNLocator(7, integer=True))
    axes.set_xlabel(lag_label(result), size=9)
    axes.margins(x=0.02)


def _draw_curve(
    axes: Axes, result: Result, curve: Curve, cause: Quantity, cause_unit: str, effect_unit: str
) -> None:
    axes.fill_between(curve.values, curve.low, curve.high, **INTERVAL)
    axes.plot(curve.values, curve.estimate, color=BLUE)
    what = "cause from its mean" if cause.unit.is_log or cause.unit.is_rate else "cause"
    what = "change in the cause" if cause.unit.differences else what
    when = f"{result.provenance.time(curve.lag)} before" if curve.lag else "at the same step"
    axes.set_xlabel(f"{_with_unit(what, cause_unit)}, {when}", size=9)
    height = "standard deviation" if curve.is_spread else "effect, from its mean"
    axes.set_ylabel(_with_unit(height, effect_unit), size=9)
