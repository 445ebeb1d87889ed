"""A Result as text, as a table for a file, as a picture and as a page."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from causaltoolkit.options import DEFAULT_ALPHA
from causaltoolkit.report.summary import MAX_LINKS, notes_section, paragraphs, section
from causaltoolkit.text import counted, p_phrase, p_text, percent, probability_text

if TYPE_CHECKING:
    from causaltoolkit.report.canvas import Drawing
    from causaltoolkit.result import Result

Row = Mapping[str, Any]

MAX_SAME_STEP, MAX_SENTENCES = 8, 8
SIGNS = {1: "positive", -1: "negative"}
SECONDS = {"year": 31_557_600, "month": 2_629_800, "day": 86_400, "hour": 3600, "minute": 60, "second": 1}
HEADINGS = {"p_value": "p-value", "p_adjusted": "corrected", "effect_size": "explains"}
FORMATS: dict[str, Callable[[Any], str]] = {
    "score": "{:.3g}".format,
    "probability": probability_text,
    "sign": lambda sign: SIGNS.get(sign, ""),
    "effect_size": percent,
    "stability": percent,
    "p_value": p_text,
    "p_adjusted": p_text,
    "correlation": "{:.2f}".format,
}
CORRECTION_MEANS = {
    "fdr": "so that on average at most {level} of those reported are due to chance",
    "fdr_by": "so that on average at most {level} of those reported are due to chance",
    "holm": "so that the chance of reporting any false one is at most {level}",
    "bonferroni": "so that the chance of reporting any false one is at most {level}",
    "none": "at the {level} level each, with no correction for their number",
}


def headline(result: Result) -> str:
    found = counted(int(result.links.sum()), "link") if result.links.any() else "no links"
    return f"{result.method} found {found} among {len(result.names):,} variables ({result.record.size})."


def summary(result: Result) -> str:
    edges, same_step = _edges(result), result.same_step
    links = [_line(link) for link in _rows(edges, MAX_LINKS)]
    together = [
        f"{pair['first']} -- {pair['second']} (r = {pair['correlation']:.2f}, {p_phrase(pair['p_value'])})"
        for pair in _rows(same_step, MAX_SAME_STEP)
    ]
    return paragraphs(
        section(headline(result), links, len(edges), "edges") or [headline(result)],
        section("Same step, direction unknown:", together, len(same_step), "same_step"),
        notes_section(result.notes),
    )


def file_table(result: Result) -> pd.DataFrame:
    return result.edges


def drawing(result: Result, kind: str = "both") -> Drawing:
    from causaltoolkit.report.result_plots import links_drawing, series_drawing

    return series_drawing(result) if kind == "series" else links_drawing(result, kind)


def page(result: Result, for_notebook: bool = False) -> str:
    from causaltoolkit.report.pages import Table, fill, inline_svg, most_rows

    edges, same_step, most = _edges(result), result.same_step, most_rows(for_notebook)
    kinds = [] if for_notebook else ["graph", "heatmap"] + ["series"] * (result.series is not None)
    return fill(
        "result.html",
        for_notebook,
        headline=headline(result),
        sentences=[(link, _sentence(link)) for link in _rows(edges, MAX_SENTENCES)],
        links=Table(_cells(edges, most), len(edges)),
        same_step=Table(_cells(same_step, most // 4), len(same_step)),
        decision=_decision(result),
        time_step=_time_step(result),
        pictures={kind: inline_svg(drawing(result, kind)) for kind in kinds},
        side_by_side=len(result.names) <= 8,
        warnings=result.same_step_check.notes,
        notes=result.notes if for_notebook else result.data_notes,
        remarks=result.evidence.notes,
        record=result.record,
        call=result.record.call("run", result.method),
        versions=result.versions,
    )


def _edges(result: Result) -> pd.DataFrame:
    """The columns worth showing: none that is empty, and the score only where no p-value says it better."""
    edges = result.edges.dropna(axis="columns", how="all")
    if result.evidence.is_classifier:
        return edges.rename(columns={"score": "probability"})
    return edges.drop(columns="score") if "p_value" in edges else edges


def _rows(table: pd.DataFrame, most: int) -> list[Row]:
    """The first rows, each without its empty cells."""
    rows = table.head(most).to_dict("records")
    return [{str(name): cell for name, cell in row.items() if pd.notna(cell)} for row in rows]


def _cells(table: pd.DataFrame, most: int) -> list[list[str]]:
    return [[HEADINGS.get(name, name) for name in table.columns]] + [
        [FORMATS.get(name, str)(row[name]) if name in row else "" for name in table.columns]
        for row in _rows(table, most)
    ]


def _evidence(link: Row) -> str:
    if "probability" in link:
        return f"probability {probability_text(link['probability'])}"
    return p_phrase(link["p_value"]) if "p_value" in link else f"score {link['score']:.3g}"


def _line(link: Row) -> str:
    delay, form = f"lag {link['lag']}, " if "lag" in link else "", link.get("form", "")
    traits = [
        SIGNS.get(link.get("sign", 0)),
        {"linear": None, "variance": "on the variance"}.get(form, form),
        f"explains {percent(link['effect_size'])}" if link.get("effect_size") else None,
        f"in {percent(link['stability'])} of resamples" if "stability" in link else None,
    ]
    core = f"{link['cause']} -> {link['effect']} ({delay}{_evidence(link)})"
    return f"{core}  {', '.join(filter(None, traits))}".rstrip()


def _sentence(link: Row) -> str:
    cause, effect, form = link["cause"], link["effect"], link.get("form")
    later = f" {counted(link['lag'], 'step')} later" if "lag" in link else ""
    if form == "variance":
        finding = f"{cause} helps to predict how widely {effect} swings{later}"
    elif link.get("sign"):
        finding = (
            f"When {cause} is high, {effect} tends to be {'higher' if link['sign'] > 0 else 'lower'}{later}"
        )
    else:
        finding = (
            f"{cause} helps to predict {effect}{later}{', not in a straight line' * (form == 'nonlinear')}"
        )
    sentences = [f"{finding} ({_evidence(link)})."]
    if link.get("effect_size"):
        sentences.append(f"This explains {percent(link['effect_size'])} of what was otherwise unexplained.")
    if "stability" in link:
        sentences.append(f"It was found in {percent(link['stability'])} of the resamples.")
    return " ".join(sentences)


def _time_step(result: Result) -> str | None:
    """The usual time between rows, such as ``5 minutes``, if the data have dates."""
    series = result.series
    if series is None or not isinstance(series.times, pd.DatetimeIndex) or not series.reach.any():
        return None
    seconds = float(np.median((np.diff(series.times.values) / np.timedelta64(1, "s"))[series.reach[1:] > 0]))
    for unit, length in SECONDS.items():
        slack = 1.5 * SECONDS["day"] if unit in ("year", "month") else 0  # these vary in length
        if (count := round(seconds / length)) and abs(seconds - count * length) <= slack:
            return counted(count, unit)
    return f"{seconds:g} seconds"


def _decision(result: Result) -> str:
    """How the links were chosen from the pairs tested."""
    tested, settings = counted(int(result.pairs.sum()), "possible link"), result.record.settings
    if result.evidence.links is not None:
        return f"{result.method} judged {tested} by its own rule."
    level = f"{100 * (settings['alpha'] or DEFAULT_ALPHA):g}%"
    if result.evidence.is_classifier:
        return f"{result.method} judged {tested}, with a threshold set on simulations for alpha = {level}."
    return f"{result.method} tested {tested}, {CORRECTION_MEANS[settings['correction']].format(level=level)}."
