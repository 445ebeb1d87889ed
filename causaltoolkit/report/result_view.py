"""A Result as text, as a table for a file, as a picture and as a page."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from causaltoolkit.discovery.links import LinkTable
from causaltoolkit.errors import OptionError, unknown_name
from causaltoolkit.options import DEFAULT_ALPHA
from causaltoolkit.ranges import Choice
from causaltoolkit.report.sentences import has_total, sentence
from causaltoolkit.report.summary import MAX_LINKS, links_found, notes_section, paragraphs, section
from causaltoolkit.results.result import Result
from causaltoolkit.text import counted, p_phrase, p_text, percent, probability_text, with_interval

if TYPE_CHECKING:
    from causaltoolkit.report.canvas import Drawing

Row = Mapping[str, Any]

MAX_SAME_STEP, MAX_SENTENCES, LEAST_MARKED = 8, 9, 10
NOTABLE_CORRELATION = 0.1  # long data prove smaller ones, which are no findings
MARKED = "A link, or a driver that both share"
SIGNS = {1: "positive", -1: "negative"}
HEADINGS = {"p_value": "p-value", "p_adjusted": "corrected", "effect_size": "explains", "peak_lag": "peak"}
HEADINGS |= {"settles_after": "settles after"}
INTERVALS = {
    "estimate": ("low", "high"),
    "total": ("total_low", "total_high"),
    "rate": ("rate_low", "rate_high"),
}
FORMATS: dict[str, Callable[[Any], str]] = {
    "score": "{:.3g}".format,
    "probability": probability_text,
    "sign": lambda sign: SIGNS.get(sign, ""),
    "effect_size": percent,
    "stability": percent,
    "p_value": p_text,
    "p_adjusted": p_text,
    "correlation": "{:.2f}".format,
} | dict.fromkeys(["required", "oriented"], lambda is_so: "yes" if is_so else "")
CORRECTION_MEANS = {
    "fdr": "so that on average at most {level} of those reported are due to chance",
    "fdr_by": "so that on average at most {level} of those reported are due to chance",
    "holm": "so that the chance of reporting any false one is at most {level}",
    "bonferroni": "so that the chance of reporting any false one is at most {level}",
    "none": "at the {level} level each, with no correction for their number",
}


def headline(result: Result) -> str:
    links = result.description.links
    marks = links["possibly_confounded"][links["adjacency"]]
    count, n_marked = len(marks), int(marks.sum())
    data = f"{len(result.names):,} variables ({result.provenance.size})"
    which = "it" if count == 1 else "each" if n_marked == count else f"{n_marked:,} of them"
    doubt = f" A shared driver could explain {which}." if n_marked else ""
    n_given = int((links["required"] | links["oriented"]).sum())
    if n_given:
        more = f"{count - n_given:,}" if count > n_given else "no"
        known = f"Prior knowledge gives {links_found(n_given)} among {data}"
        return f"{known}, and {result.method} found {more} more.{doubt}"
    return f"{result.method} found {links_found(count)} among {data}.{doubt}"


def summary(result: Result) -> str:
    (firm, marked), same_step = _firm_and_marked(result), notable_same_step(result)
    together = [_same_step_line(pair) for pair in _rows(same_step, MAX_SAME_STEP)]
    n_firm = min(len(firm), MAX_LINKS - min(len(marked), LEAST_MARKED))
    return paragraphs(
        _links_section(result, headline(result), firm, n_firm, MAX_SENTENCES) or [headline(result)],
        _links_section(result, f"{MARKED}:", marked, MAX_LINKS - n_firm, max(MAX_SENTENCES - n_firm, 1)),
        section("Same step, direction unknown:", together, len(same_step), "same_step"),
        notes_section(result.notes),
    )


def _links_section(result: Result, title: str, edges: pd.DataFrame, most: int, in_words: int) -> list[str]:
    lines = []
    for rank, row in enumerate(_rows(edges, most)):
        lines.append(_line(row))
        if rank < in_words and ("estimate" in row or has_total(result, row)):
            lines.append(f"    {sentence(result, row)}")
    return section(title, lines, len(lines) + max(len(edges) - most, 0), "edges")


def file_table(result: Result) -> pd.DataFrame:
    edges, provenance = result.edges, result.provenance
    if provenance.step_seconds:
        edges["delay"] = [
            "" if pd.isna(lag) else provenance.time(lag) if lag else "0" for lag in edges["lag"]
        ]
    return edges


def drawing(
    result: Result,
    kind: str = "both",
    cause: str | int | None = None,
    effect: str | int | None = None,
    **options: Any,
) -> Drawing:
    from causaltoolkit.report.effect_plots import response_drawing, spectrum_drawing
    from causaltoolkit.report.lag_plot import lags_drawing
    from causaltoolkit.report.result_plots import PANELS, links_drawing, series_drawing

    if kind not in (kinds := (*PANELS, "lags", "series", "response", "spectrum")):
        raise OptionError(unknown_name("plot", kind, kinds))
    if kind == "response":
        return response_drawing(result, cause, effect, **options)
    width = (
        Choice("evidence", "effect")("width", options.pop("width", "evidence"))
        if kind in ("graph", "both")
        else ""
    )
    if options or (kind != "spectrum" and (cause, effect) != (None, None)):
        raise OptionError(f"The plot {kind!r} does not take {next(iter(options), 'a cause or an effect')}.")
    if kind == "spectrum":
        return spectrum_drawing(result, cause, effect)
    if kind == "lags":
        return lags_drawing(result)
    return series_drawing(result) if kind == "series" else links_drawing(result, kind, width)


def page(result: Result, for_notebook: bool = False) -> str:
    from causaltoolkit.report.pages import Excerpt, fill, inline_svg, most_rows

    firm, marked = _firm_and_marked(result)
    same_step, most = notable_same_step(result), most_rows(for_notebook)
    described, provenance = result.description, result.provenance
    drawings = {kind: partial(drawing, result, kind) for kind in ("graph", "heatmap")}
    if provenance.series is not None:
        drawings["series"] = partial(drawing, result, "series")
    if described.effects is not None and described.links["adjacency"].any():
        drawings["response"] = partial(drawing, result, "response")
    if not np.isnan(described.links["total"]).all():
        drawings["total"] = partial(drawing, result, "response", cumulative=True)
    steps = [[name, "; ".join(done)] for name, done in (provenance.treatment or {}).items() if done]
    return fill(
        "result.html",
        for_notebook,
        headline=headline(result),
        sentences=_sentences(result, firm),
        links=Excerpt(_cells(firm, most), len(firm)),
        marked_title=MARKED,
        marked_sentences=_sentences(result, marked),
        marked_links=Excerpt(_cells(marked, most), len(marked)),
        has_lag_0=(result.edges["lag"] == 0).any(),
        same_step=Excerpt(_cells(same_step, most // 4), len(same_step)),
        slight=len(described.same_step) - len(same_step),
        notable=NOTABLE_CORRELATION,
        treatment=Excerpt([["column", "steps"], *steps[:most]], len(steps)),
        decision=decision(result),
        time_step=provenance.step_seconds and provenance.time(1),
        pictures={} if for_notebook else {kind: inline_svg(draw()) for kind, draw in drawings.items()},
        side_by_side=len(result.names) <= 8,
        warnings=described.warnings,
        notes=result.notes if for_notebook else described.data_notes,
        remarks=described.links.notes,
        provenance=provenance,
        call=provenance.call("run", result.method),
    )


def _sentences(result: Result, edges: pd.DataFrame) -> list[tuple[Row, str, str]]:
    return [(row, sentence(result, row), _support(row)) for row in _rows(edges, MAX_SENTENCES)]


def _firm_and_marked(result: Result) -> tuple[pd.DataFrame, pd.DataFrame]:
    edges = _edges(result)
    is_marked = edges.get("possibly_confounded", pd.Series(False, edges.index))
    return edges[~is_marked], edges[is_marked]


def _edges(result: Result) -> pd.DataFrame:
    """The columns worth showing: none that is empty, and the score only where no p-value says it better."""
    edges = result.edges.drop(columns="delay").dropna(axis="columns", how="all")
    if result.description.links.is_classifier:
        return edges.rename(columns={"score": "probability"})
    return edges.drop(columns="score") if "p_value" in edges else edges


def notable_same_step(result: Result) -> pd.DataFrame:
    table = result.same_step
    table = table[table["correlation"].abs() >= NOTABLE_CORRELATION]
    return table if (table["form"] != "linear").any() else table.drop(columns="form")


def _rows(table: pd.DataFrame, most: int) -> list[Row]:
    """The first rows, each without its empty cells."""
    rows = table.head(most).to_dict("records")
    return [{str(name): cell for name, cell in row.items() if pd.notna(cell)} for row in rows]


def _cells(table: pd.DataFrame, most: int) -> list[list[str]]:
    def cell(row: Row, name: str) -> str:
        if name in INTERVALS:
            return "{} ({} to {})".format(*with_interval(row[name], *(row[end] for end in INTERVALS[name])))
        return FORMATS.get(name, str)(row[name])

    hidden = {"possibly_confounded"}.union(*INTERVALS.values())
    names = [name for name in table.columns if name not in hidden]
    rows = [[cell(row, name) if name in row else "" for name in names] for row in _rows(table, most)]
    return [[HEADINGS.get(name, name) for name in names], *rows]


def _evidence(link: Row) -> str:
    if link.get("required") or link.get("oriented"):
        return "required" if link.get("required") else "in the only direction allowed"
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


def _same_step_line(pair: Row) -> str:
    line = f"{pair['first']} -- {pair['second']} (r = {pair['correlation']:.2f}, {p_phrase(pair['p_value'])})"
    return f"{line}  nonlinear" if pair.get("form") == "nonlinear" else line


def _support(link: Row) -> str:
    parts = [_evidence(link)]
    if link.get("effect_size"):
        parts.append(f"explains {percent(link['effect_size'])} of what was otherwise unexplained")
    if "stability" in link:
        parts.append(f"found in {percent(link['stability'])} of the resamples")
    return "; ".join(parts)


def decision(result: Result) -> str:
    """How the links were chosen from the pairs tested."""
    links, settings = result.description.links, result.provenance.settings
    tested = counted(int(links["tested"].sum()), "possible link")
    level = f"{100 * (settings['alpha'] or DEFAULT_ALPHA):g}%"
    threshold = _threshold(links) if links.is_classifier else ""
    if "links" in links:
        return f"{result.method} judged {tested} by its own rule.{threshold}"
    if links.is_classifier:
        rule = f"with a threshold set on simulations for alpha = {level}"
        return f"{result.method} judged {tested}, {rule}.{threshold}"
    return f"{result.method} tested {tested}, {CORRECTION_MEANS[settings['correction']].format(level=level)}."


def _threshold(links: LinkTable) -> str:
    """A classifier's threshold as it gave it, or else what the links and the other pairs show of it."""
    if links.threshold is not None:
        return f" A link needed a probability above {links.threshold:.3g}."
    lowest = links["scores"][links["adjacency"] & ~(links["required"] | links["oriented"])].min(initial=1)
    highest = links["scores"][links["tested"] & ~links["adjacency"]].max(initial=0)
    if highest >= lowest:
        return ""
    return f" The threshold lay between the probabilities {highest:.3g} and {lowest:.3g}."
