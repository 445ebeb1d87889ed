import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import causaltoolkit as toolkit
from causaltoolkit.report.latex import NATIVE


def test_every_tested_pair_has_a_row_whose_statistic_gives_its_p_value(weather):
    result = toolkit.run("gc_var", weather, lag=2, forbidden="wind->rain")
    tests = result.tests
    assert len(tests) == 5 and tests["link"].sum() == 1
    assert (set(tests["n"]), set(tests["lags"]), set(tests["df"])) == ({398}, {2}, {2})
    np.testing.assert_allclose(tests["p_value"], stats.f.sf(tests["statistic"], 2, tests["df_resid"]))
    np.testing.assert_allclose(tests["p_adjusted"], stats.false_discovery_control(tests["p_value"]))


def test_both_formats_hold_the_numbers(weather, tmp_path):
    result = toolkit.run("gc_var", weather, lag=2)
    statistic = f"{result.tests['statistic'][0]:.2f}"
    latex, markdown = (
        re.sub(" +", " ", result.save(tmp_path / name).read_text()) for name in ("t.tex", "t.md")
    )
    assert rf"rain & river & 2 & 398 & {statistic} & 2, 391 & \textless{{}} 0.001 &" in latex
    assert rf"| rain | river | 2 | 398 | {statistic} | 2, 391 | \< 0.001 |" in markdown
    assert latex.count(r"\\") == 7 and r"{llrrrrrrr}" in latex and r"5\%" in latex


@pytest.mark.parametrize("extra", [0, 6], ids=["one page", "longtable"])
def test_names_stay_text(chain, tmp_path, extra):
    names = [r"\input{x}", "a_b & 5% #1 $~^", "[a](b)|<i>", "*line\nbreak", *map(str, range(extra))]
    result = chain(names)
    latex, markdown = (result.save(tmp_path / name).read_text() for name in ("t.tex", "t.md"))
    assert r"\textbackslash{}input\{x\}" in latex and r"a\_b \& 5\% \#1 \$\textasciitilde{}" in latex
    assert not re.search(r"^[\[*]", latex, re.MULTILINE) and ("longtable" in latex) == bool(extra)
    rows = [line for line in markdown.splitlines() if line.startswith("|")]
    assert len(rows) == len(result.tests) + 2 and r"\[a\](b)\|\<i\>" in markdown
    assert len({len(re.findall(r"(?<!\\)\|", row)) for row in rows}) == 1


def test_a_classifier_gives_probabilities_and_its_threshold(chain, tmp_path):
    given = {"is_classifier": True, "scores": [[0, 0.9], [0.2, 0]]}
    text = chain(["a", "b"], threshold=0.62, **given).save(tmp_path / "t.md").read_text()
    assert "Probability" in text and "Adjusted" not in text and "a probability above 0.62." in text
    assert (
        "between the probabilities 0.2 and 0.9"
        in chain(["a", "b"], **given).save(tmp_path / "r.html").read_text()
    )


def test_the_statistic_and_the_dates_are_named_and_a_foreign_p_value_is_marked(weather, tmp_path):
    exact, searched = (
        toolkit.run("gc_var", weather, **options).save(tmp_path / "t.md").read_text("utf-8")
        for options in ({"lag": 2}, {"max_lag": 4})
    )
    assert "| F " in exact and "2020-01-01 to 2021-02-03" in exact and "ᵃ" not in exact
    assert "ᵃ |" in re.sub(" +", " ", searched) and "ᵃThis p is not the tail area" in searched
    assert "| χ² " in toolkit.run("toda_yamamoto", weather).save(tmp_path / "t.md").read_text("utf-8")


@pytest.mark.skipif(shutil.which("pdflatex") is None, reason="needs TeX Live")
@pytest.mark.parametrize(
    "names",
    [
        ["a", "b", "c"],
        ["Δ GDP", "CO₂", "flow (m³/s)", "Łódź µg °C", "α‰ – ½"],  # noqa: RUF001
        ["降水量", "осадки", "مطر", "ąþđ🌧", r"\input{x}_&%[*"],
        ["Consumer price index for all urban consumers", "WWWWMMMM_SEASONALLY_ADJUSTED_2017_DOLLARS", "x"],
        [f"a rather long name, number {number}" for number in range(9)],
        [NATIVE, "".join(map(chr, range(0xC0, 0x180, 2))), "".join(map(chr, range(0x391, 0x3CA, 2)))],
    ],
    ids=["short", "science", "scripts", "long", "many", "alphabets"],
)
def test_the_table_compiles_and_fits(names, tmp_path):
    values = np.random.default_rng(0).normal(size=(12_000, len(names)))
    values[1:, 1] += 0.9 * values[:-1, 0] + 0.9 * values[1:, 0]
    toolkit.run("gc_var", pd.DataFrame(values, columns=names)).save(tmp_path / "table.tex")
    package = r"\usepackage{longtable}" * ("longtable" in (tmp_path / "table.tex").read_text("utf-8"))
    paper = rf"\documentclass{{article}}{package}\begin{{document}}\input{{table}}\end{{document}}"
    (tmp_path / "paper.tex").write_text(paper)
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
    log = done.stdout.decode(errors="replace")
    assert done.returncode == 0 and "Overfull" not in log and "Float too large" not in log, log[-900:]


def test_a_result_with_no_pair_tested_has_a_table(tmp_path):
    x, y = np.random.default_rng(0).dirichlet([3, 3, 3], 200).T[:2]
    result = toolkit.run("gc_var", {"a": x, "b": y, "c": 1 - x - y})
    assert result.tests.empty and "Cause" in result.save(tmp_path / "t.tex").read_text()
