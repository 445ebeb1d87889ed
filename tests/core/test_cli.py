import os
import signal
import subprocess
import sys
from dataclasses import fields

import pandas as pd
import pytest

import causaltoolkit as toolkit
from causaltoolkit.cli import main
from causaltoolkit.cli.arguments import as_flag
from causaltoolkit.testing import linked_frame

COMMAND = [sys.executable, "-m", "causaltoolkit"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and pipes")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    linked_frame(bystanders=1).to_csv("data.csv", index=False)


@pytest.fixture
def cli(capsys):
    def run(line, *more):
        return main([*line.split(), *more]), *capsys.readouterr()

    return run


def modules_loaded_by(*words):
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); import causaltoolkit.cli as c"
    printed = subprocess.run(
        [sys.executable, "-c", f"{script}; sys.exit(c.main())", *words],
        capture_output=True,
        text=True,
        check=True,
    )
    return set(printed.stdout.splitlines()[-1].split())


def test_run_uses_auto_and_prints_what_the_library_does(cli):
    assert cli("run data.csv") == (0, f"{toolkit.run('auto', 'data.csv')}\n", "")


def test_an_example_needs_no_file(cli):
    assert "solar_radiation -> temperature" in cli("run --example radiation --method GC-VAR")[1]


def test_every_option_of_the_library_has_a_flag(capsys):
    with pytest.raises(SystemExit):
        main(["run", "--help"])
    names = {option.name for option in fields(toolkit.Options) + fields(toolkit.DataOptions)} - {"extra"}
    assert {as_flag(name) for name in names} <= set(capsys.readouterr().out.replace(",", " ").split())


def test_flags_reach_the_method(cli, method):
    calls = method(options={"depth": 1, "rate": 0.5, "shape": "flat", "robust": False, "limit": None})
    own = "--depth 3 --rate=2 --shape 7 --limit 9 --robust"
    assert cli(f"run -m probe --max-lag 4 data.csv --no-stationarize --seed 5 --forbidden y->x {own}")[0] == 0
    ((_, options, pairs),) = calls
    assert options.extra == {"depth": 3, "rate": 2.0, "shape": "7", "robust": True, "limit": 9}
    assert (options.max_lag, options.stationarize, options.seed, pairs.sum()) == (4, False, 5, 5)


@pytest.mark.parametrize(
    "words",
    [
        "data.csv --columns y,x",
        "--columns y,x data.csv",
        "--columns y x data.csv",
        "data.csv --columns y --columns x",
    ],
)
def test_lists_take_commas_or_spaces(cli, method, words):
    calls = method()
    cli(f"run --method probe {words}")
    assert calls[0][0].names == ("y", "x")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rum data.csv", "Did you mean 'run'"),
        ("data.csv", "causaltoolkit run data.csv"),
        ("run", "Give either a file or an example"),
        ("run absent.csv", "absent.csv"),
        ("run --example radiaton", "Did you mean 'radiation'"),
        ("run data.csv --method gc_vat", "Did you mean 'gc_var'"),
        ("run data.csv --maxlag 3", "Did you mean '--max-lag'"),
        ("run data.csv --lag two", "--lag"),
        ("run data.csv --alpha 5", "between 0 and 1"),
        ("run data.csv -m gc_kernel --degree high", "--degree must be a whole number"),
        ("run data.csv -m gc_kernel --degree", "--degree needs a value"),
        ("run data.csv --columns x,why", "why"),
        ("rolling data.csv", "--window"),
        ("train gc_var", "learns nothing"),
    ],
)
def test_a_mistake_gets_one_clear_line(cli, line, message):
    status, out, err = cli(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert err.startswith("Error: ") and message in err


@pytest.mark.parametrize("out", ["data.csv", "./data.csv", "links.docx", "absent/links.csv"])
def test_the_output_is_checked_before_the_work(cli, method, out):
    calls = method()
    assert cli(f"run data.csv -m probe --out {out}")[0] == 2
    assert not calls and list(pd.read_csv("data.csv")) == ["x", "y", "z0"]


def test_run_compare_and_rolling_save(cli):
    cli("run data.csv -m gc_var --out links.csv --out result.json")
    assert pd.read_csv("links.csv").iloc[0, :2].tolist() == ["x", "y"]
    assert toolkit.load_result("result.json").direction("x", "y") == "->"
    cli("compare data.csv --methods gc_var,gc_kernel --kernel polynomial --out agreed.csv")
    assert pd.read_csv("agreed.csv").iloc[0, :3].tolist() == ["x", "y", 2]
    cli("rolling data.csv -m gc_var --window 120 --step 60 --out windows.csv")
    assert pd.read_csv("windows.csv").query("cause == 'x' and effect == 'y'").link.tolist() == [True] * 3


def test_a_trained_model_is_used_and_not_replaced_unasked(cli):
    @toolkit.register
    class Learner:
        @toolkit.hookimpl
        def describe(self):
            return toolkit.MethodInfo("learner", "Says its size.", training_options={"size": 1})

        @toolkit.hookimpl
        def find_evidence(self, options, pairs):
            return toolkit.Evidence(links=pairs, notes=[f"Size {options.model.recipe['size']}."])

        @toolkit.hookimpl
        def train(self, options):
            return toolkit.Model("learner", {}, options.extra)

    assert cli("train learner --size 7")[0] == 0
    assert "learner.npz exists" in cli("train learner")[2]
    assert "Size 7." in cli("run data.csv -m learner --model learner.npz")[1]


def test_methods_lists_options_and_limits(cli, method):
    method(options={"tree_depth": 4}, max_variables=1500)
    out = cli("methods")[1]
    assert all(text in out for text in [*toolkit.methods(), "--tree-depth 4", "1,500 variables"])


def test_prior_knowledge_takes_lists_and_names_with_commas(cli, method):
    calls = method()
    linked_frame(bystanders=1).rename(columns={"x": "rain, mm"}).to_csv("commas.csv", index=False)
    cli("run commas.csv -m probe --effects y,z0 --forbidden y->z0,z0->y --causes y", "rain, mm")
    assert calls[0][2].tolist() == [[False, True, True], [False] * 3, [False] * 3]


def test_names_stay_text_in_the_terminal(cli):
    linked_frame().set_axis(["[bold]x[/bold]", "y\x1b[2J"], axis=1).to_csv("odd.csv", index=False)
    out, err = cli("run odd.csv -m gc_var")[1], cli("run odd.csv --causes absent")[2]
    assert "[bold]x[/bold] -> y" in out and "[bold]x[/bold]" in err
    assert "\x1b" not in out + err


def test_a_methods_crash_shows_a_traceback_only_when_asked(cli, method):
    method(answer=lambda *_: 1 / 0)
    assert "'probe' failed: ZeroDivisionError" in cli("run data.csv -m probe")[2]
    with pytest.raises(toolkit.PluginError):
        cli("run data.csv -m probe --traceback")


@pytest.mark.parametrize("words", [["--help"], ["run", "--help"], ["train", "--help"], ["--version"]])
def test_help_loads_no_numerical_library(words):
    assert not modules_loaded_by(*words) & {"numpy", "pandas", "scipy"}


def test_a_default_run_loads_no_slow_library():
    slow = {
        "statsmodels",
        "sklearn",
        "scipy.stats",
        "scipy.signal",
        "matplotlib",
        "networkx",
        "numba",
        "joblib",
    }
    assert not modules_loaded_by("run", "data.csv") & slow


@posix_only
def test_a_closed_pipe_is_silent_and_the_file_is_still_saved():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*COMMAND, "run", "data.csv", "-m", "gc_var", "-o", "links.csv"],
        stdout=writer,
        stderr=subprocess.PIPE,
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"Saved links.csv\n")


@posix_only
@pytest.mark.parametrize("n_jobs", ["1", "2"])
def test_long_work_shows_the_time_left_and_ctrl_c_stops_it_cleanly(tmp_path, n_jobs):
    words = ["run", "data.csv", "-m", "gc_var", "--bootstrap", "100000", "--progress", "--n-jobs", n_jobs]
    with subprocess.Popen(
        [*COMMAND, *words, "-o", "links.csv"],
        stderr=subprocess.PIPE,
        start_new_session=True,
        # A shell's background job ignores Ctrl-C, and would pass that on.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as job:
        shown = b""
        while b" left" not in shown and (more := job.stderr.read1()):
            shown += more
        os.killpg(job.pid, signal.SIGINT)  # as a terminal does
        shown += job.stderr.read()  # ends only when the workers have gone too
    assert job.returncode == 130 and shown.endswith(b"Stopped.\n")
    assert b"Resampling" in shown and b"Traceback" not in shown and b"Warning" not in shown
    assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]
