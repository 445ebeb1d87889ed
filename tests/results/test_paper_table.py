import re

import numpy as np
import pytest
from scipy import stats

import causaltoolkit as toolkit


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
