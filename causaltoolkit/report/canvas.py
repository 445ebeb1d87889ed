"""The matplotlib set-up that all pictures share: style, fonts, and names that stay text."""

from __future__ import annotations

import io
import re
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font

from causaltoolkit.text import plain, width

INK, MUTED, FAINT, BLUE, ORANGE = "#1f2933", "#6b7280", "#e5e7eb", "#1d63b5", "#d2601a"
FONT = "DejaVu Sans"  # ships with matplotlib
STYLE: dict[Any, Any] = {
    "figure.facecolor": "white",
    "font.size": 10,
    "text.usetex": False,
    "text.parse_math": False,  # or a column named $a_b$ would be typeset
    "text.color": INK,
    "axes.formatter.use_mathtext": False,
    "axes.edgecolor": MUTED,
    "axes.grid": False,
    "axes.titlesize": 11,
    "date.converter": "concise",
    "svg.fonttype": "none",  # text stays text, and the viewer finds fonts for it
    "svg.hashsalt": "causaltoolkit",  # the same picture gives the same bytes
    "pdf.fonttype": 42,
}
PLAIN_LEGEND: dict[str, Any] = {"frameon": False, "fontsize": 9}
NO_METADATA = {"svg": dict.fromkeys(["Creator", "Date", "Format", "Type"]), "pdf": {"CreationDate": None}}
_STYLE_LOCK = threading.RLock()


@dataclass(frozen=True)
class Drawing:
    """A picture yet to be drawn: ``paint(figure, labels)`` gets a label for each of the users' `names`."""

    size: tuple[float, float]
    names: Sequence[str]
    paint: Callable[[Figure, list[str]], None]


class ShownOnce(Figure):
    """A notebook shows a cell's last value, and then every open figure. So being shown closes this one."""

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        from matplotlib import pyplot

        if "inline" in matplotlib.get_backend():
            pyplot.close(self)
        return {}  # the usual formats are added to these


def show(drawing: Drawing) -> Figure:
    """The drawing as a pyplot figure, which notebooks display and ``pyplot.show()`` opens."""
    from matplotlib import pyplot

    with _painted(drawing, partial(pyplot.figure, FigureClass=ShownOnce), viewer_has_fonts=False) as figure:
        return figure


def render(drawing: Drawing, kind: str) -> bytes:
    """The drawing as a ``png``, ``svg`` or ``pdf`` file. It needs no screen and leaves pyplot alone."""
    file = io.BytesIO()
    with _painted(drawing, Figure, viewer_has_fonts=kind == "svg") as figure, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(file, format=kind, dpi=150, metadata=NO_METADATA.get(kind), bbox_inches="tight")
    return file.getvalue()


def shortened(labels: Sequence[str], most: int = 28) -> list[str]:
    """Labels cut to `most` characters, in the middle, and numbered if that would make two alike."""
    head = most // 2
    cut = [text if len(text) <= most else f"{text[:head]}…{text[head + 1 - most :]}" for text in labels]
    return [text if cut.count(text) == 1 else f"{text} #{number}" for number, text in enumerate(cut, 1)]


def wrapped(labels: Sequence[str], line: int) -> list[str]:
    """Labels on about three lines, broken after a space or a separator where there is one."""
    lines = re.compile(rf".{{1,{line}}}$|.{{1,{line}}}[ ._/:-]|.{{1,{line + 4}}}")
    return ["\n".join(map(str.strip, lines.findall(text))) for text in shortened(labels, 3 * line - 3)]


def inches(labels: Sequence[str], points: float) -> float:
    """About how long the longest label is."""
    return max(map(width, labels), default=0) * 0.62 * points / 72


@contextmanager
def _painted(drawing: Drawing, new_figure: Callable[..., Figure], viewer_has_fonts: bool) -> Iterator[Figure]:
    labels = [plain(name) for name in drawing.names]
    fonts, lacking = ([FONT], set()) if viewer_has_fonts else _fonts_for(frozenset("".join(labels)))
    # A code point tells two names apart where a row of empty boxes would not.
    labels = ["".join(ascii(c)[1:-1] if c in lacking else c for c in label) for label in labels]
    with _styled(STYLE | {"font.family": [*fonts, "sans-serif"]}):
        figure = new_figure(figsize=drawing.size, layout="constrained")
        drawing.paint(figure, labels)
        yield figure


@contextmanager
def _styled(style: dict[Any, Any]) -> Iterator[None]:
    """Set matplotlib's global settings for one thread at a time, and put back only those.

    `rc_context` puts back all. That undoes the set-up of a notebook, which happens at its first figure.
    """
    with _STYLE_LOCK:
        before = {name: matplotlib.rcParams[name] for name in style}
        try:
            matplotlib.rcParams.update(style)
            yield
        finally:
            matplotlib.rcParams.update(before)


@cache
def _fonts_for(characters: frozenset[str]) -> tuple[list[str], set[str]]:
    """Installed fonts that together can draw `characters`, and the characters that none can."""
    fonts = [FONT]
    lacking = set(characters) - _drawn_by(font_manager.findfont(FONT), characters)
    for font in font_manager.fontManager.ttflist:
        is_usable = font.style == "normal" and not font.name.startswith(("Last Resort", "STIX", "cm"))
        if lacking and is_usable and (drawn := _drawn_by(font.fname, frozenset(lacking))):
            fonts.append(font.name)
            lacking -= drawn
    return fonts, lacking


def _drawn_by(font_file: str, characters: frozenset[str]) -> set[str]:
    try:
        font = FT2Font(font_file)
    except (OSError, RuntimeError):  # removed since matplotlib listed it
        return set()
    return {character for character in characters if font.get_char_index(ord(character))}
