"""``result.tests`` as a table for a paper, in LaTeX and in Markdown. Names stay text in both."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from causaltoolkit.report.latex import latex, printed_length
from causaltoolkit.report.result_view import decision
from causaltoolkit.results.result import Result
from causaltoolkit.text import aligned, plain, probability_text

SMALLEST_SHOWN = 0.001
LINES_ON_A_PAGE = 41
# The line of LaTeX's article, and in the table's type a digit, a wide letter and the gap between two columns.
LINE_POINTS, DIGIT_POINTS, LETTER_POINTS, GAP_POINTS = 345, 4.4, 6.5, 6
MARKDOWN = re.compile(r"([\\`*_{}\[\]<>|&$~!#@^:])")
LINK_REMARKS = {
    "possibly_confounded": ("ᵇ", "A link, or shared driver."),
    "required": ("ᶜ", "Required, whatever the test says."),
    "oriented": (
        "ᵈ",
        "Not from this test: the two move together within a step, and the reverse was ruled out.",
    ),
}
FOREIGN_P = (
    "ᵃThis p is not the tail area of the statistic shown: it also pays for a search among lags, "
    "or comes from a more robust test."
)


def write_latex(result: Result, path: Path) -> None:
    """A floating table that needs no package, or a ``longtable`` if it would not fit on a page."""
    cells, caption = _table(result)
    columns, rows, n_lines = _fitted(cells)
    heading, *rows = (rf"{row} \\" for row in rows)
    head, body = [r"\hline", heading, r"\hline"], [*rows, r"\hline"]
    caption, small = rf"\caption{{{latex(caption)}}}", r"\footnotesize\setlength{\tabcolsep}{3pt}"
    if n_lines <= LINES_ON_A_PAGE:
        opening = [
            r"\begin{table}[htbp]",
            r"\centering",
            caption,
            r"\smallskip" + small,
            r"\begin{tabular}" + columns,
        ]
        lines = [*opening, *head, *body, r"\end{tabular}", r"\end{table}"]
    else:
        opening = [
            r"% Needs \usepackage{longtable}",
            rf"{{{small}\begin{{longtable}}{columns}",
            rf"{caption} \\",
        ]
        lines = [*opening, *head, r"\endfirsthead", *head, r"\endhead", *body, r"\end{longtable}}"]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _fitted(cells: list[list[str]]) -> tuple[str, list[str], int]:
    """LaTeX's columns and rows, and about how many lines they take. Long names are wrapped."""
    lengths = np.array([[*map(printed_length, row)] for row in cells])
    taken = DIGIT_POINTS * lengths[:, 2:].max(axis=0).sum() + GAP_POINTS * lengths.shape[1]
    room, numbers = (LINE_POINTS - taken) / LETTER_POINTS, "r" * (lengths.shape[1] - 2)
    if lengths[:, :2].max(axis=0).sum() <= room:
        return f"{{ll{numbers}}}", aligned([[*map(latex, row)] for row in cells], " & "), len(cells)
    rows = [
        [*(rf"\raggedright {latex(name, True)}" for name in row[:2]), *map(latex, row[2:])] for row in cells
    ]
    wrapped = rf"p{{\dimexpr(\linewidth-{taken:.0f}pt)/2}}"
    n_lines = np.ceil(lengths[:, :2].max(axis=1) / max(room / 2, 1)).sum()
    return f"{{{2 * wrapped}{numbers}}}", [" & ".join(row) for row in rows], int(n_lines)


def write_markdown(result: Result, path: Path) -> None:
    cells, caption = _table(result)
    heading, *rows = ([MARKDOWN.sub(r"\\\1", cell) for cell in row] for row in cells)
    rule = [":--"] * 2 + ["--:"] * (len(heading) - 2)
    table = aligned([["", *row, ""] for row in (heading, rule, *rows)], " | ")
    lines = [*map(str.strip, table), "", MARKDOWN.sub(r"\\\1", caption)]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _table(result: Result) -> tuple[list[list[str]], str]:
    """The headings and the rows, without the columns that the method leaves empty, and the caption."""
    tests, links, provenance = result.tests, result.description.links, result.provenance
    statistic, about_statistic = _statistic(tests, provenance.statistic)
    is_foreign = _has_foreign_p(tests, is_normal=statistic.startswith("Z"))
    columns = {
        "Cause": tests["cause"].map(plain),
        "Effect": tests["effect"].map(plain),
        "Lags": _formatted(tests["lags"], "{:.0f}"),
        "N": _formatted(tests["n"], "{:,.0f}"),
        statistic: _formatted(tests["statistic"], "{:.2f}"),
        "df": _formatted(tests["df"], "{:.4g}") + _formatted(tests["df_resid"], ", {:.0f}"),
        "p": tests["p_value"].map(_p_value).mask(is_foreign, lambda cells: cells.astype(str) + "ᵃ"),
        "Adj. p": tests["p_adjusted"].map(_p_value),
    }
    if not links.has_p_values:
        scores = tests["score"].map(probability_text if links.is_classifier else "{:.3g}".format)
        columns["Probability" if links.is_classifier else "Score"] = scores
    columns["Link"] = tests["link"].map({True: "yes", False: "no"})
    sample = ", ".join(filter(None, [provenance.size, provenance.period]))
    remarks = [f"Granger causality, {sample}.", decision(result), about_statistic]
    remarks += [FOREIGN_P] if is_foreign.any() else []
    for name, (letter, remark) in LINK_REMARKS.items():
        if (is_meant := links[name][links["tested"]] & tests["link"]).any():
            columns["Link"] += np.where(is_meant, letter, "")
            remarks.append(letter + remark)
    shown = {name: cells for name, cells in columns.items() if len(tests) == 0 or cells.ne("").any()}
    return [list(shown), *map(list, zip(*shown.values(), strict=True))], plain(
        " ".join(filter(None, remarks))
    )


def _statistic(tests: pd.DataFrame, name: str) -> tuple[str, str]:
    """Its heading, and a sentence where that is not enough."""
    is_f, is_chi2 = tests["df_resid"].notna(), tests["df"].notna() & tests["df_resid"].isna()
    if is_f.any() and is_chi2.any() and not name:
        return "F or χ²", "A statistic with two numbers under df is an F, and with one a χ²."
    return name or ("F" if is_f.any() else "χ²" if is_chi2.any() else "Statistic"), ""


def _has_foreign_p(tests: pd.DataFrame, is_normal: bool) -> np.ndarray:
    """Where the p-value is not what a reader would look up for the statistic and its degrees of freedom."""
    from scipy.special import chdtrc, fdtrc, ndtr

    statistic, df, df_resid, p_value = tests[["statistic", "df", "df_resid", "p_value"]].to_numpy(float).T
    by_df = np.where(np.isnan(df_resid), chdtrc(df, statistic), fdtrc(df, df_resid, statistic))
    own = 2 * ndtr(-abs(statistic)) if is_normal else by_df
    return ~np.isnan(own + p_value) & np.not_equal([*map(_p_value, own)], [*map(_p_value, p_value)])


def _formatted(numbers: pd.Series, pattern: str) -> pd.Series:
    return pd.Series(["" if pd.isna(number) else pattern.format(number) for number in numbers], dtype=object)


def _p_value(p_value: float) -> str:
    return "" if pd.isna(p_value) else f"< {SMALLEST_SHOWN}" if p_value < SMALLEST_SHOWN else f"{p_value:.3f}"
