"""The harness as a user runs it, with small methods of the test's own."""

import json
import subprocess
import sys
import textwrap
from importlib.metadata import EntryPoint

import numpy as np
import pandas as pd
import pytest
from numpy.lib.recfunctions import repack_fields

import causaltoolkit as toolkit
from benchmarks.digest import DIGESTS, Figures
from causaltoolkit import registry
from causaltoolkit.bench import harness, suites
from causaltoolkit.bench.command import main
from causaltoolkit.bench.entrants import BASELINE
from causaltoolkit.bench.suite import load_suite
from causaltoolkit.bench.systems import lagged_pair
from causaltoolkit.learning.model_file import Model


def correlation_method(name, before=lambda series, options: None, learns=False, **limits):
    """A plugin that links pairs whose lagged correlation passes a threshold. `before` sees every call."""

    class Plugin:
        @toolkit.hookimpl
        def describe(self):
            training = {"offset": 0.0} if learns else {}
            return toolkit.MethodInfo(name, "Lagged correlation", {"threshold": 0.2}, training, **limits)

        @toolkit.hookimpl
        def find_evidence(self, series, options):
            before(series, options)
            windows = series.windows(1)
            scores = np.abs(windows.past[:, :, 0].T @ windows.present) / len(windows)
            threshold = options.model.arrays["threshold"] if options.model else options.extra["threshold"]
            return toolkit.Evidence(links=scores > threshold, scores=scores)

    class Learner(Plugin):
        @toolkit.hookimpl
        def train(self, options):
            return Model(name, {"threshold": np.array(options.seed + options.extra["offset"])}, {})

    toolkit.register(Learner if learns else Plugin)


@pytest.fixture
def bench(tmp_path):
    """Runs the harness on clean planted pairs, and returns the share found by each method."""

    def run(*arguments, samples=6):
        chosen = ["--suite", "false_links", "--only", "clean", "--samples", str(samples)]
        assert main([*chosen, "--out", str(tmp_path), *arguments]) == 0
        return pd.read_csv(tmp_path / "false_links.csv").query("table == 'power'").set_index("method")

    return run


def test_a_registered_method_is_scored_beside_the_baseline(bench, tmp_path, capsys):
    correlation_method("corr")
    table = bench("--methods", "corr", "strict=corr:threshold=2")
    assert table["value"].to_dict() == {"corr": 1, "strict": 0, BASELINE: 0}
    assert set(table["samples"]) == {6}
    assert (tmp_path / "false_links.md").read_text("utf-8") in capsys.readouterr().out
    saved = json.loads((tmp_path / "false_links.json").read_text("utf-8"))
    assert saved["seeds"] == [0, 1, 2]
    assert saved["versions"]["numpy"] == np.__version__
    assert saved["methods"]["strict"]["options"] == {"threshold": "2"}


def test_methods_get_the_same_data_and_another_seed_gives_other_data(bench):
    first, second = [], []
    correlation_method("first", lambda series, options: first.append(series.values[9, 0]))
    correlation_method("second", lambda series, options: second.append(series.values[9, 0]))
    bench("--methods", "first,second")
    assert first == second
    table = bench("--methods", "first", "--seed", "50")
    assert len(set(first)) == 12
    assert "second" not in table.index  # it has not seen these data


def test_the_spread_is_over_the_seeds(bench):
    def fail_on_first_seed(series, options):
        assert options.seed > 0

    correlation_method("corr", fail_on_first_seed)
    assert bench("--methods", "corr").loc["corr", "spread"] == pytest.approx(np.std([0, 1, 1], ddof=1))


def test_an_interrupted_run_resumes(bench, tmp_path):
    calls = []

    def interrupt_once(series, options):
        calls.append(series.values[9, 0])
        if len(calls) == 35:
            raise KeyboardInterrupt

    correlation_method("corr", interrupt_once)
    arguments = ["--suite", "false_links", "--only", "clean", "--samples", "40", "--methods", "corr"]
    assert main([*arguments, "--out", str(tmp_path)]) == 130
    assert bench("--methods", "corr", samples=40).loc["corr", "samples"] == 40
    assert len(calls) == 45  # only the unfinished batch was run again
    assert len(set(calls)) == 40


def test_saved_answers_are_kept_until_something_changes(bench):
    calls = []
    correlation_method("corr", lambda series, options: calls.append(1))
    correlation_method("other")
    bench("--methods", "corr")
    assert "corr" in bench("--methods", "other").index
    bench("--methods", "corr")
    bench("--tables-only")
    assert len(calls) == 6
    bench("--methods", "corr", "--fresh")
    assert len(calls) == 12
    assert bench("--methods", "corr=corr:threshold=2").loc["corr", "value"] == 0


def test_a_failure_is_a_marked_cell_that_counts_as_wrong(bench, tmp_path):
    def fail_on_first_seed(series, options):
        if options.seed == 0:
            raise ZeroDivisionError("a | b <i>")

    correlation_method("shaky", fail_on_first_seed)
    correlation_method("corr")
    table = bench("--methods", "shaky", "corr")
    assert table.loc["shaky", ["value", "failed"]].tolist() == pytest.approx([4 / 6, 2])
    assert table.loc["corr", "value"] == 1
    page = (tmp_path / "false_links.md").read_text("utf-8")
    assert "2 failed (1)" in page
    assert r"a \| b \<i>" in page


def test_a_method_skips_data_past_its_stated_limit(bench, tmp_path):
    correlation_method("small", max_rows=100)
    row = bench("--methods", "small").loc["small"]
    assert np.isnan(row["value"])
    assert "limit of 100 rows" in row["reason"]
    assert "skipped (1)" in (tmp_path / "false_links.md").read_text("utf-8")


def test_retraining_adds_a_row_whose_spread_is_over_the_models(bench):
    correlation_method("learner", learns=True)
    correlation_method("corr")
    # The first model's threshold is 0 and the second's is 1.
    table = bench("--methods", "corr", "low=learner:offset=-1", "--retrain", "2")
    assert list(table.index) == ["corr", "low", "low (retrained)", BASELINE]
    assert table.loc["low (retrained)", ["value", "spread"]].tolist() == pytest.approx([0.5, 0.5**0.5])


def test_workers_give_the_serial_answers(bench):
    correlation_method("corr")
    arguments = ("--methods", "corr:threshold=0.35", "--fresh")
    serial = bench(*arguments, samples=63).drop(columns="seconds")
    assert 0 < serial["value"].max() < 1
    pd.testing.assert_frame_equal(
        bench(*arguments, "--n-jobs", "2", samples=63).drop(columns="seconds"), serial
    )


def test_the_synthetic_suite_shows_the_papers_figures(tmp_path, capsys):
    correlation_method("corr")
    assert main(["--suite", "synthetic", "--methods", "corr", "--samples", "9", "--out", str(tmp_path)]) == 0
    assert "0.966" in capsys.readouterr().out
    table = pd.read_csv(tmp_path / "synthetic.csv").query("table == 'nonlinear' and method == @BASELINE")
    assert table["value"].tolist() == pytest.approx([1 / 3] * 5)
    for name in ("figure2.png", "figure3.png"):
        assert (tmp_path / name).read_bytes().startswith(b"\x89PNG")


def test_real_world_runs_offline_and_says_how_to_get_the_rest(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("CAUSALTOOLKIT_DATA", str(tmp_path / "empty"))
    correlation_method("corr")
    chosen = ["--suite", "real_world", "--only", "internet", "yeast", "--methods", "corr"]
    assert main([*chosen, "--out", str(tmp_path)]) == 0
    page = capsys.readouterr().out
    assert "yeast, rivers" in page
    assert "--suite real_world --download" in page
    table = pd.read_csv(tmp_path / "real_world.csv").query("method == @BASELINE").set_index("table")
    assert table.loc["five_windows", ["samples", "value"]].tolist() == [60, 0]


@pytest.fixture
def own(tmp_path):
    """Scores a file in which rain drives river against a truth file with the given text."""
    values = lagged_pair(400, np.random.default_rng(0), strength=0.8)
    pd.DataFrame(values, columns=["rain", "river"]).to_csv(tmp_path / "series.csv", index=False)
    correlation_method("corr")

    def run(truth, name="truth.csv", method="corr"):
        (tmp_path / name).write_text(truth, "utf-8")
        files = ["--data", str(tmp_path / "series.csv"), "--truth", str(tmp_path / name)]
        return main([*files, "--methods", method, "--out", str(tmp_path)])

    return run


@pytest.mark.parametrize(
    ("truth", "auroc"),
    [
        ("cause,effect\nrain,river\n", 1),
        ("\ufeffEffect;Cause;lag\r\nriver; rain;1\r\n;;\r\n", 1),
        ("cause\teffect\nriver\train\n", 0),
    ],
)
def test_own_series_are_scored_against_their_truth(own, tmp_path, truth, auroc):
    assert own(truth) == 0
    table = pd.read_csv(tmp_path / "own.csv").set_index(["method", "column"])
    assert table.loc[("corr", "AUROC"), "value"] == auroc


@pytest.mark.parametrize(
    ("truth", "message"),
    [
        ("cause,effect\nrian,river\n", "Did you mean 'rain'"),
        ("rain,river\n", "cause,effect"),
        ("", "cause,effect"),
        ("cause,effect,absent\nrain,river,maybe\n", "yes or no"),
        ("cause,effect,absent\nrain,river,yes\nrain,river,no\n", "both as a link and as absent"),
    ],
)
def test_a_bad_truth_file_is_explained(own, capsys, truth, message):
    assert own(truth) == 2
    assert message in capsys.readouterr().err


def test_results_never_replace_an_input(own, tmp_path):
    assert own("cause,effect\nrain,river\n", name="own.csv") == 2
    assert (tmp_path / "own.csv").read_text() == "cause,effect\nrain,river\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--suite", "network"], "Did you mean 'networks'"),
        (["--suite", "networks", "--methods", "cor"], "Did you mean 'corr'"),
        (["--suite", "networks", "--methods", "corr:treshold=1"], "Did you mean 'threshold'"),
        (["--suite", "networks", "--methods", "corr:3"], "Write it like"),
        (["--suite", "networks", "--methods", "corr", "CORR"], "named twice"),
        (["--suite", "networks", "--only", "lorentz"], "Unknown data set"),
        (["--data", "series.csv"], "--data and --truth"),
    ],
)
def test_mistakes_are_named_before_anything_runs(arguments, message, tmp_path, capsys):
    correlation_method("corr")
    assert main([*arguments, "--out", str(tmp_path)]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.rglob("*.npz"))


def test_a_damaged_cell_is_named(bench, tmp_path, capsys):
    correlation_method("corr")
    bench("--methods", "corr")
    cell = next(tmp_path.rglob("corr*.npz"))
    cell.write_bytes(cell.read_bytes()[:100])
    assert main(["--suite", "false_links", "--tables-only", "--out", str(tmp_path)]) == 2
    assert cell.name in capsys.readouterr().err


def test_help_loads_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "causaltoolkit.bench", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--retrain" in done.stdout
    assert "numpy" not in done.stderr


def test_a_dask_scheduler_gives_the_serial_answers(bench):
    distributed = pytest.importorskip("distributed")
    correlation_method("corr")
    arguments = ("--methods", "corr:threshold=0.35", "--fresh")
    serial = bench(*arguments).drop(columns="seconds")
    local = {
        "host": "127.0.0.1",
        "protocol": "tcp://",
        "dashboard_address": "127.0.0.1:0",
        "processes": False,
    }
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster:
        spread = bench(*arguments, "--scheduler", cluster.scheduler_address).drop(columns="seconds")
        assert cluster.scheduler.n_tasks > 0
    pd.testing.assert_frame_equal(spread, serial)


def test_a_plugin_that_fails_to_load_is_a_marked_cell(bench, monkeypatch):
    broken = EntryPoint("broken", "no_such_module", registry.GROUP)
    monkeypatch.setattr(registry, "_announced", lambda: {"broken": [broken]})
    monkeypatch.setattr(registry, "_loaded", {})  # other modules' fixtures may have loaded methods
    correlation_method("corr")
    table = bench()
    assert table["value"].to_dict() == {"broken": 0, "corr": 1, BASELINE: 0}
    assert "no_such_module" in table.loc["broken", "reason"]


@pytest.mark.parametrize(
    ("name", "truth", "false_links"),
    [
        ("truth.csv", "cause,effect\n", 1),
        ("truth.csv", "cause,effect,absent\nriver,rain,yes\n", 0),
        ("truth.csv", "cause,effect,Absent\nriver,rain,\nrain,river,TRUE\n", 1),
        ("truth.json", '{"links": [], "absent": [["river", "rain"]]}', 0),
    ],
)
def test_where_absent_pairs_are_listed_the_others_are_not_scored(own, tmp_path, name, truth, false_links):
    assert own(truth, name, method="corr:threshold=0.6") == 0
    table = pd.read_csv(tmp_path / "own.csv").query("method != @BASELINE").set_index("column")
    assert table.loc["false links", "value"] == false_links


def test_real_world_has_f1_tables_without_a_download(tmp_path, monkeypatch):
    monkeypatch.setenv("CAUSALTOOLKIT_DATA", str(tmp_path))
    correlation_method("corr")
    page = str(harness.run("real_world", "corr:stationarize=False", only="whole"))
    assert "whole: macro-F1 | whole: micro-F1" in page


HOOKS = """
@hookimpl
def describe({self}):
    return MethodInfo("everything", "Links every pair")

@hookimpl
def find_evidence({self}pairs):
    return Evidence(links=pairs)
"""
IMPORTS = "from causaltoolkit import Evidence, MethodInfo, hookimpl, register\n"
AS_CLASS = "class Everything:" + textwrap.indent(HOOKS.format(self="self, "), "    ")


@pytest.mark.parametrize(
    ("source", "code", "n_jobs"),
    [
        ("mine.py", HOOKS.format(self=""), "2"),
        ("mine.py", AS_CLASS, "1"),
        ("mine.py", "@register\n" + AS_CLASS, "1"),
        ("module_not_installed", HOOKS.format(self=""), "1"),
    ],
    ids=["functions, on workers", "class", "registers itself", "module"],
)
def test_a_plugin_needs_no_install(bench, tmp_path, monkeypatch, source, code, n_jobs):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / source).with_suffix(".py").write_text(IMPORTS + code)
    table = bench("--plugin", source, "--methods", "everything", "--n-jobs", n_jobs)
    assert table.loc["everything", "value"] == 1


def test_a_changed_plugin_file_is_run_again(bench, tmp_path):
    for links, found in (("pairs", 1), ("pairs & False", 0)):
        (tmp_path / "mine.py").write_text(IMPORTS + AS_CLASS.replace("links=pairs", f"links={links}"))
        table = bench("--plugin", str(tmp_path / "mine.py"), "--methods", "everything")
        assert table.loc["everything", "value"] == found


@pytest.mark.parametrize(("code", "message"), [("x = 1", "holds no method"), ("1 / 0", "ZeroDivisionError")])
def test_a_file_that_is_no_plugin_is_explained(tmp_path, code, message):
    (tmp_path / "mine.py").write_text(code)
    with pytest.raises(toolkit.PluginError, match=message):
        harness.run("synthetic", plugins=tmp_path / "mine.py")


def test_python_scores_a_frame_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    correlation_method("corr")
    values = lagged_pair(400, np.random.default_rng(0), strength=0.8)
    table = harness.run(methods="corr", data=values, truth=[("x0", "x1")]).to_frame()
    assert table.set_index(["method", "column"]).loc[("corr", "AUROC"), "value"] == 1
    assert not list(tmp_path.iterdir())


def test_a_column_of_categories_is_scored_as_one_variable():
    rng = np.random.default_rng(0)
    mode = rng.choice(["heat", "cool", "off"], 200)
    frame = pd.DataFrame({"mode": mode, "room": np.roll(mode == "heat", 1) + 0.3 * rng.normal(size=200)})
    table = harness.run(methods="gc_var", data=frame, truth=[("mode", "room")]).to_frame()
    assert table.set_index(["method", "column"]).loc[("gc_var", "true links found"), "value"] == 1


def test_cells_of_format_1_give_the_same_tables(bench, tmp_path):
    correlation_method("corr")
    before = bench("--methods", "corr:threshold=0.35")
    for path in tmp_path.rglob("*.npz"):
        with np.load(path) as file:
            header, pairs = json.loads(file["header"].item()), file["pairs"]
        old = repack_fields(pairs[["sample", "truth", "link", "score", "failed"]])
        np.savez(path, header=json.dumps(header | {"format_version": 1}).encode(), pairs=old)
    pd.testing.assert_frame_equal(bench("--tables-only"), before)


def test_the_manuals_tables_hold_only_what_was_measured():
    def fail(series, options):
        raise ZeroDivisionError

    correlation_method("corr")
    correlation_method("broken", fail)
    results = harness.run("structural", ["corr", "broken"], only="15 variables", samples=1)
    pages = Figures({"structural": results}).pages()
    f1 = results.to_frame().query("table == 'obscured' and method == 'corr'")["value"]
    assert pages.pop("obscured").splitlines()[2].replace("|", " ").split() == [
        "`corr`",
        *map("{:.2f}".format, f1),
    ]
    assert not any(pages.values())


def test_every_figure_of_the_manual_is_a_column_of_a_suite():
    tables = {
        (name, t.key): t
        for name in set(suites.NAMES) - {"measured", "measured_networks"}
        for t in load_suite(name).tables
    }
    for figure in (figure for digest in DIGESTS.values() for figure in digest.figures.values()):
        if not figure.suite.startswith("measured"):
            assert figure.column in [
                "",
                *(column.heading for column in tables[figure.suite, figure.table].columns),
            ]
