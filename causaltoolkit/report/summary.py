"""A Result as lines of text."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from causaltoolkit.report.text import counted, p_phrase, percent, plain, probability_text

if TYPE_CHECKING:
    from causaltoolkit.result import Result

MAX_LINKS, MAX_SAME_STEP, MAX_NOTES = 40, 8, 25


def headline(result: Result) -> str:
    found = counted(int(result.links.sum()), "link") if result.links.any() else "no links"
    return f"{result.method} found {found} among {len(result.names):,} variables ({result.record.size})."


def summary(result: Result) -> str:
    links = [_link_line(link, result.evidence.is_classifier) for link in records(result.edges, MAX_LINKS)]
    together = [
        f"{pair['first']} -- {pair['second']} (r = {pair['correlation']:.2f}, {p_phrase(pair['p_value'])})"
        for pair in records(result.same_step, MAX_SAME_STEP)
    ]
    return paragraphs(
        section(headline(result), links, len(result.edges), "edges") or [headline(result)],
        section("Same step, direction unknown:", together, len(result.same_step), "same_step"),
        notes_section(result.notes),
    )


def records(table: Any, most: int) -> list[dict[str, Any]]:
    """The first rows of a DataFrame, each without its empty cells."""
    return [row.dropna().to_dict() for _, row in table.head(most).iterrows()]


def section(title: str, lines: Sequence[str], total: int, attribute: str) -> list[str]:
    """A title over indented lines, and where to find those left out. Nothing if there are no lines."""
    more = [f"... and {total - len(lines):,} more in .{attribute}"] if total > len(lines) else []
    return [title, *(f"  {line}" for line in [*lines, *more])] if lines else []


def notes_section(notes: Sequence[str]) -> list[str]:
    # The last notes are the method's and the checks', which a long list of changes must not push out.
    shown = notes if len(notes) <= MAX_NOTES else [*notes[: MAX_NOTES - 5], *notes[-5:]]
    return section("Notes:", [f"- {note}" for note in shown], len(notes), "notes")


def paragraphs(*blocks: Iterable[str]) -> str:
    return "\n\n".join("\n".join(map(plain, block)) for block in blocks if block)


def evidence_phrase(link: Mapping[str, Any], is_classifier: bool) -> str:
    if is_classifier:
        return f"probability {probability_text(link['score'])}"
    return p_phrase(link["p_value"]) if "p_value" in link else f"score {link['score']:.3g}"


def _link_line(link: Mapping[str, Any], is_classifier: bool) -> str:
    delay = f"lag {link['lag']}, " if "lag" in link else ""
    traits = [
        {1: "positive", -1: "negative"}.get(link.get("sign", 0)),
        {"linear": None, "variance": "on the variance"}.get(link.get("form", ""), link.get("form")),
        f"explains {percent(link['effect_size'])}" if link.get("effect_size") else None,
        f"in {percent(link['stability'])} of resamples" if "stability" in link else None,
    ]
    core = f"{link['cause']} -> {link['effect']} ({delay}{evidence_phrase(link, is_classifier)})"
    return f"{core}  {', '.join(filter(None, traits))}".rstrip()
