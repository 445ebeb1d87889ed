"""Tables as Markdown, padded so that they read well in a terminal too."""

import re
from collections.abc import Sequence
from statistics import fmean

from causaltoolkit.bench.entrants import BASELINE
from causaltoolkit.bench.scoring import Score
from causaltoolkit.bench.suite import ScoreTable


def grid(rows: Sequence[Sequence[str]]) -> str:
    """A table whose first row is the header. All columns but the first are set to the right."""
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rule = [":" + "-" * (widths[0] - 1), *("-" * (width - 1) + ":" for width in widths[1:])]
    lines = []
    for first, *rest in (rows[0], rule, *rows[1:]):
        lines.append(" | ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]))
    return "\n".join(f"| {line} |" for line in lines)


def escape(text: str) -> str:
    """The text on one line, with nothing that Markdown would take for markup."""
    return re.sub(r"([\\`*\[\]<|$&~]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(text.split()))


def render(table: ScoreTable, scores: Sequence[Score]) -> str:
    """The table with its title and footnotes; empty if nothing in it has been measured."""
    mine = {(score.method, score.column): score for score in scores if score.table == table.key}
    measured = {heading for _, heading in mine}
    columns = [column for column in table.columns if column.heading in measured]
    if not columns:
        return ""
    footnotes: list[str] = []
    rows = [["method", *(escape(column.heading) for column in columns), "samples", "ms"]]
    for method in dict.fromkeys(method for method, _ in mine):
        row = [mine.get((method, column.heading)) for column in columns]
        # A mean over columns that are shown as well would count their samples and times twice.
        narrowest = min(len(column.data_sets) for column, score in zip(columns, row, strict=True) if score)
        counted = [s for c, s in zip(columns, row, strict=True) if s and len(c.data_sets) == narrowest]
        rows.append([escape(method), *(_entry(score, footnotes) for score in row), *_effort(counted)])
    for source, figures in table.published.items():
        entries = [f"{figures[c.heading]:.3f}" if c.heading in figures else "" for c in columns]
        if any(entries):
            rows.append([f"*{source}*", *entries, "", ""])
    notes = "\n".join(f"- ({number}) {escape(note)}" for number, note in enumerate(footnotes, 1))
    return "\n\n".join(filter(None, [f"**{escape(table.title)}**", grid(rows), notes]))


def _entry(score: Score | None, footnotes: list[str]) -> str:
    if score is None:
        return ""
    if score.value is None:
        text, note = "skipped", score.reason
    else:
        text, note = f"{score.value:.3f}", f"Counted as wrong: {score.reason}"
        if score.spread is not None and score.method != BASELINE:
            text += f" ±{score.spread:.2f}"
        if score.failed:
            text = "failed" if score.failed == score.samples else f"{text}, {score.failed} failed"
    if not score.failed:
        return text
    if note not in footnotes:
        footnotes.append(note)
    return f"{text} ({footnotes.index(note) + 1})"


def _effort(scores: Sequence[Score]) -> tuple[str, str]:
    """The samples in a cell, and the milliseconds for one of them."""
    fewest, most = min(score.samples for score in scores), max(score.samples for score in scores)
    samples = str(most) if fewest == most else f"{fewest}-{most}"
    times = [score.seconds for score in scores if score.value is not None and score.method != BASELINE]
    if not times:
        return samples, ""
    milliseconds = 1000 * fmean(times)
    return samples, f"{milliseconds:.1f}" if milliseconds < 10 else f"{milliseconds:.0f}"
