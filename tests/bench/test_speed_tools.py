"""The tools of the speed benchmark. Nothing here asserts how fast anything is."""

import time

import numpy as np
import pytest

import causaltoolkit as toolkit
from benchmarks.digest import Figures
from benchmarks.refresh_docs import DOCS, MARKED, fill
from benchmarks.speed import timing
from benchmarks.speed.parts import PARTS
from benchmarks.speed.rivals import TARGETS
from benchmarks.speed.timing import Timing, fastest, ratio, time_call, time_python
from benchmarks.speed.workload import Size, files, series
from causaltoolkit.bench.suites.own import read_truth


@pytest.fixture(autouse=True)
def few_repeats(monkeypatch):
    monkeypatch.setattr(timing, "REPEAT_FOR", 1e-9)


def test_work_past_its_cap_is_stopped_and_gives_no_ratio():
    slow = time_call(lambda: time.sleep(60), cap=0.1)
    assert (str(slow), ratio(slow, Timing(0.002))) == ("> 0.1 s", "")
    assert time_python(["-c", "import time; time.sleep(60)"], cap=0.1).stopped
    assert ratio(slow, slow) == ""


def test_a_failure_is_never_the_fastest():
    failures = {"call": time_call(lambda: 1 / 0, cap=60), "command": time_python(["-c", "1 / 0"], cap=60)}
    assert [str(failure) for failure in failures.values()] == ["failed", "failed"]
    assert fastest({**failures, "slow": Timing(9.0)})[0] == "slow"


def test_memory_is_what_the_work_adds():
    assert time_call(lambda: np.ones(100 * 2**17), cap=60).megabytes == pytest.approx(100, abs=20)


def test_the_workload_holds_the_links_of_its_truth_file(tmp_path):
    data, truth = files(Size(5, 1000), tmp_path)
    result = toolkit.run("gc_var", data, alpha=0.001)
    np.testing.assert_array_equal(result.adjacency, read_truth(truth, list(result.adjacency)))


@pytest.mark.parametrize(
    "rival", [rival for target in TARGETS[:2] for rival in target.rivals], ids=lambda r: r.name
)
def test_a_linear_rival_answers_every_pair(rival):
    pytest.importorskip(rival.library)
    assert len(rival.run(series(Size(2, 200)))) == 2


def test_refreshing_replaces_only_tables_that_have_results():
    page = "a\n<!-- table: s one -->\nold\n<!-- end -->\nb\n<!-- table: s two -->\nkept\n<!-- end -->\n"
    assert fill(page, {"s one": r"new \1"}) == page.replace("old", "\nnew \\1\n")


def test_every_table_in_the_docs_can_be_refreshed():
    known = {f"speed {part}" for part in (*PARTS, "machine")}
    known |= {f"accuracy {name}" for name in ("versions", *Figures({}).pages())}
    pages = ((DOCS / name).read_text("utf-8") for name in ("benchmarks.md", "speed.md", "../README.md"))
    shown = {match["name"] for page in pages for match in MARKED.finditer(page)}
    assert shown
    assert shown <= known
