"""The layout of what is printed: titled sections, cut short with a pointer to the rest."""

from collections.abc import Sequence

from causaltoolkit.text import counted, plain

MAX_LINKS, MAX_NOTES = 40, 25


def links_found(count: int) -> str:
    return counted(count, "link") if count else "no links"


def paragraphs(*blocks: Sequence[str]) -> str:
    """Blocks of lines with a blank line between them, and nothing in them that could act on a terminal."""
    return "\n\n".join("\n".join(map(plain, block)) for block in blocks if block)


def section(title: str, lines: Sequence[str], total: int, attribute: str) -> list[str]:
    """A title over the first indented lines of `total`. Nothing if there are no lines."""
    lines = [*lines, *more_rows(total - len(lines), attribute)]
    return [title, *(f"  {line}" for line in lines)] if lines else []


def more_rows(left_out: int, attribute: str) -> list[str]:
    return [f"... and {left_out:,} more in .{attribute}"] if left_out else []


def notes_section(notes: Sequence[str]) -> list[str]:
    # The last notes are the method's and the checks', which a long list of changes must not push out.
    shown = notes if len(notes) <= MAX_NOTES else [*notes[: MAX_NOTES - 5], *notes[-5:]]
    return section("Notes:", [f"- {note}" for note in shown], len(notes), "notes")
