"""``result.tests`` as a table for a paper, in LaTeX and in Markdown. Names stay text in both."""

import re
from pathlib import Path

import pandas as pd

from causaltoolkit.report.result_view import decision
from causaltoolkit.results.result import Result
from causaltoolkit.text import aligned, plain, probability_text

SMALLEST_SHOWN = 0.001
ROWS_ON_A_PAGE = 40
LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row, these two would be read as part of the line break before it.
    "[": "{[}",
    "*": "{*}",
}
MARKDOWN = re.compile(r"([\\`*_{}\[\]<>|&$~!#@^:])")


def write_latex(result: Result, path: Path) -> None:
    """A floating table that needs no package, or a ``longtable`` if it would not fit on a page."""
    escapes = str.maketrans(LATEX)
    cells = [[cell.translate(escapes) for cell in row] for row in _cells(result)]
    heading, *rows = aligned(cells, " & ")
    head, body = [r"\hline", rf"{heading} \\", r"\hline"], [*(rf"{row} \\" for row in rows), r"\hline"]
    columns = "{ll" + "r" * (len(cells[0]) - 2) + "}"
    caption = rf"\caption{{{_caption(result).translate(escapes)}}}"
    if len(rows) <= ROWS_ON_A_PAGE:
        opening = [r"\begin{table}[htbp]", r"\centering", caption, r"\begin{tabular}" + columns]
        lines = [*opening, *head, *body, r"\end{tabular}", r"\end{table}"]
    else:
        opening = [r"% Needs \usepackage{longtable}", r"\begin{longtable}" + columns, rf"{caption} \\"]
        lines = [*opening, *head, r"\endfirsthead", *head, r"\endhead", *body, r"\end{longtable}"]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def write_markdown(result: Result, path: Path) -> None:
    heading, *rows = ([MARKDOWN.sub(r"\\\1", cell) for cell in row] for row in _cells(result))
    rule = [":--"] * 2 + ["--:"] * (len(heading) - 2)
    table = aligned([["", *row, ""] for row in (heading, rule, *rows)], " | ")
    lines = [*map(str.strip, table), "", MARKDOWN.sub(r"\\\1", _caption(result))]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _caption(result: Result) -> str:
    return plain(f"Granger causality, {result.provenance.size}. {decision(result)}")


def _cells(result: Result) -> list[list[str]]:
    """The headings and the rows, without the columns that the method leaves empty."""
    tests, is_classifier = result.tests, result.description.links.is_classifier
    columns = {
        "Cause": tests["cause"].map(plain),
        "Effect": tests["effect"].map(plain),
        "Lags": _formatted(tests["lags"], "{:.0f}"),
        "N": _formatted(tests["n"], "{:,.0f}"),
        "Statistic": _formatted(tests["statistic"], "{:.2f}"),
        "df": _formatted(tests["df"], "{:.4g}") + _formatted(tests["df_resid"], ", {:.0f}"),
        "p": tests["p_value"].map(_p_value),
        "Adjusted p": tests["p_adjusted"].map(_p_value),
    }
    if not result.description.links.has_p_values:
        scores = tests["score"].map(probability_text if is_classifier else "{:.3g}".format)
        columns["Probability" if is_classifier else "Score"] = scores
    links = result.description.links
    is_marked = links["possibly_confounded"][links["tested"]] & tests["link"]
    columns["Link"] = tests["link"].map({True: "yes", False: "no"}).mask(is_marked, "or shared driver")
    shown = {name: cells for name, cells in columns.items() if len(tests) == 0 or cells.ne("").any()}
    return [list(shown), *map(list, zip(*shown.values(), strict=True))]


def _formatted(numbers: pd.Series, pattern: str) -> pd.Series:
    return pd.Series(["" if pd.isna(number) else pattern.format(number) for number in numbers], dtype=object)


def _p_value(p_value: float) -> str:
    return "" if pd.isna(p_value) else f"< {SMALLEST_SHOWN}" if p_value < SMALLEST_SHOWN else f"{p_value:.3f}"
