"""Fills the HTML templates. Everything is escaped but the pictures, which matplotlib has escaped."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import jinja2
from markupsafe import Markup

from causaltoolkit.report.summary import MAX_LINKS
from causaltoolkit.text import plain

if TYPE_CHECKING:
    from causaltoolkit.report.canvas import Drawing

MAX_PAGE_ROWS = 200


@dataclass(frozen=True)
class Excerpt:
    """A row of headings and the first rows of `total`."""

    rows: list[list[str]]
    total: int


def most_rows(for_notebook: bool) -> int:
    return MAX_LINKS if for_notebook else MAX_PAGE_ROWS


def fill(template: str, for_notebook: bool, **values: Any) -> str:
    """A whole page, or only its findings for a notebook's cell."""
    return _templates().get_template(template).render(for_notebook=for_notebook, **values)


def inline_svg(drawing: Drawing) -> Markup:
    from causaltoolkit.report.canvas import render

    svg = render(drawing, "svg").decode()
    # A page needs neither the XML prologue nor the namespaces' addresses.
    opening, rest = svg[svg.index("<svg") :].split(">", 1)
    return Markup(re.sub(r' xmlns\S*="[^"]*"', "", opening) + ">" + rest)


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("causaltoolkit.report"),
        autoescape=True,
        finalize=lambda value: plain(value) if type(value) is str else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
