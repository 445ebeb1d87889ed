"""The parts of the speed benchmark. Each yields titled tables."""

import json
import os
import subprocess
import sys
import tarfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stdout, suppress
from functools import partial
from io import BytesIO, StringIO
from itertools import product
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np
import pandas as pd
from distributed import LocalCluster

import causaltoolkit as toolkit
from benchmarks.speed.rivals import RIVALS, TARGETS, Rival
from benchmarks.speed.timing import Timing, fastest, ratio, time_call, time_python
from benchmarks.speed.workload import Size, files, series, untidy
from causaltoolkit import registry

Titled = tuple[str, list[list[str]]]

SMALL, MEDIUM, WIDE, LONG = Size(2, 200), Size(10, 1000), Size(100, 5000), Size(2, 100_000)
SIZES = (SMALL, MEDIUM, WIDE, LONG)
HUGE = Size(1000, 2000)
ROUTED = ("auto", "gc_var")
ROOT, BASELINE = Path(__file__).parents[2], "a346868"
SPEED_UPS = (
    ("auto", Size(300, 2000), 3),
    ("auto", HUGE, 5),
    ("auto", SMALL, 2),
    *((method, Size(60, 3000), 3) for method in ("sigc", "gc_gam", "gc_kernel", "mmd_test")),
    ("transfer_entropy", MEDIUM, 3),
)
# Today's timer and workload, with whichever package is first on the path.
TIME_ONE_CALL = """import dataclasses, json, sys
folder, method, *size = sys.argv[1:]
sys.path.append(folder)
import causaltoolkit, timing, workload
causaltoolkit.run(method, workload.series(workload.Size(2, 100))).notes
values = workload.series(workload.Size(*map(int, size)))
timed = timing.time_call(lambda: causaltoolkit.run(method, values).notes, 900)
print(json.dumps(dataclasses.astuple(timed)))"""
NUMERICAL = ("numpy", "scipy", "pandas", "sklearn", "statsmodels", "numba", "matplotlib")
THREE_LINES = """import sys, pandas, statsmodels.tsa.stattools as stats
frame = pandas.read_csv(sys.argv[1])
print(stats.grangercausalitytests(frame, 5))"""


def full_run(method: str, data: object, **options: Any) -> toolkit.Result:
    """With the effects fitted, which a Result otherwise puts off until they are read."""
    result = toolkit.run(method, data, **options)
    _ = result.notes
    return result


class Stopwatch:
    """Times the chosen `methods` and their rivals, each piece of work once however many tables show it.

    A call to one of ours is stopped after `cap` seconds, and one to a rival after `rival_cap`.
    """

    def __init__(self, methods: Sequence[str], cap: float, rival_cap: float, folder: Path) -> None:
        self.methods, self.cap, self.rival_cap, self.folder = methods, cap, rival_cap, folder
        self._timings: dict[str, Timing] = {}
        self._warm: set[str] = set()

    def library(self, method: str, size: Size, cap: float | None = None, **options: object) -> Timing:
        info = registry.get(method).info
        if size.variables > (info.max_variables or size.variables) or size.rows > (
            info.max_rows or size.rows
        ):
            return Timing(fault="past its limit")
        return self._time(
            f"{method} {options}",
            lambda values: full_run(method, values, **options),
            size,
            cap or self.cap,
        )

    def rival(self, rival: Rival, size: Size, cap: float | None = None) -> Timing:
        if not rival.installed:
            return Timing(fault="not installed")
        return self._time(rival.name, rival.run, size, cap or self.rival_cap)

    def _time(self, name: str, run: Callable, size: Size, cap: float) -> Timing:
        if name not in self._warm:  # pay for imports and compilation here, once, for every later fork
            self._warm.add(name)
            with suppress(Exception), redirect_stdout(StringIO()):  # the timed call reports any error
                run(series(Size(2, 100)))
        key, values = f"{name} {size}", series(size)
        if key not in self._timings:
            self._timings[key] = time_call(lambda: run(values), cap)
        return self._timings[key]


def targets(watch: Stopwatch) -> Iterator[Titled]:
    rows = [["method", "work", "ours", "peer", "its time", "ratio", "target", "met"]]
    for target in TARGETS:
        if target.method in watch.methods:
            ours = watch.library(target.method, target.size, **target.options)
            theirs = {rival.name: watch.rival(rival, target.size, watch.cap) for rival in target.rivals}
            for name, timing in theirs.items():
                met = ours.finished and timing.seconds >= target.times * ours.seconds
                verdict = "yes" if met else "no" if timing.finished else "unknown"
                work = ", ".join([str(target.size), *(f"{k}={v}" for k, v in target.options.items())])
                times = [str(ours), name, str(timing), ratio(timing, ours)]
                rows.append([target.method, work, *times, f"{target.times}×", verdict])
    yield "Against the peers", rows


def baseline(watch: Stopwatch) -> Iterator[Titled]:
    """Against an earlier commit, both in processes of their own."""
    earlier = watch.folder / "baseline"
    archive = subprocess.run(["git", "-C", ROOT, "archive", BASELINE], capture_output=True, check=True).stdout
    with tarfile.open(fileobj=BytesIO(archive)) as tree:
        tree.extractall(earlier, filter="data")
    rows = [["method", "variables × rows", BASELINE, "now", "its MB", "ratio", "target", "met"]]
    for method, size, times in SPEED_UPS:
        if method in watch.methods:
            before, now = (_time_in(tree, method, size) for tree in (earlier, ROOT))
            met = "yes" if now.finished and before.seconds >= times * now.seconds else "no"
            rows.append(
                [
                    method,
                    str(size),
                    str(before),
                    str(now),
                    _megabytes(now),
                    ratio(before, now),
                    f"{times}×",
                    met,
                ]
            )
    yield f"Against commit {BASELINE}", rows


def _time_in(tree: Path, method: str, size: Size) -> Timing:
    paths = os.pathsep.join(map(str, (tree, tree / "plugins")))
    command = [sys.executable, "-c", TIME_ONE_CALL, str(Path(__file__).parent), method, *map(str, size)]
    done = subprocess.run(
        command, cwd=tree, env=os.environ | {"PYTHONPATH": paths}, stdout=subprocess.PIPE, check=True
    )
    return Timing(*json.loads(done.stdout))


def sizes(watch: Stopwatch) -> Iterator[Titled]:
    """Each cell has our time and memory, and the lead over the fastest peer where one finished."""
    rows = [["method", *map(str, SIZES)]]
    for method in watch.methods:
        rows.append([method])
        for size in SIZES:
            ours = watch.library(method, size)
            cell = f"{ours}, {_megabytes(ours)} MB" if ours.finished else str(ours)
            if method in RIVALS and ours.finished and size != WIDE:  # no peer finishes there
                lead = ratio(
                    fastest({rival.name: watch.rival(rival, size) for rival in RIVALS[method]})[1], ours
                )
                cell += f"; {lead}" if lead else ""
            rows[-1].append(cell)
    yield "`toolkit.run`: time, memory, and the lead over the fastest peer", rows


def routes(watch: Stopwatch) -> Iterator[Titled]:
    rows = [["method", "variables × rows", "library", "command line", "harness"]]
    for method, size in product(ROUTED, SIZES[1:]):
        if method in watch.methods:
            data, truth = files(size, watch.folder, is_untidy=True)
            command = ["-m", "causaltoolkit", "run", data, "--method", method]
            harness = ["-m", "causaltoolkit.bench", "--data", data, "--truth", truth, "--methods", method]
            harness += ["--out", mkdtemp(dir=watch.folder)]
            full_run(method, untidy(SMALL))  # pays for the imports
            timings = [time_call(partial(full_run, method, untidy(size)), watch.cap)]
            timings += [time_python(arguments, watch.cap) for arguments in (command, harness)]
            rows.append([method, str(size), *map(str, timings)])
    yield "Untidy data: the last two from the start of Python to its exit", rows


def features(watch: Stopwatch) -> Iterator[Titled]:
    page = watch.folder / "report.html"
    work: dict[str, Callable[[pd.DataFrame, toolkit.Result], object]] = {
        "`run`": lambda frame, _: full_run("gc_var", frame),
        "`run` with `controls`": lambda frame, _: full_run("gc_var", frame, controls=["x2"]),
        "`run` with `blocks`": lambda frame, _: full_run("gc_var", frame, blocks={"both": ["x0", "x2"]}),
        "`response`": lambda _, result: result.response("x0", "x1"),
        "`spectrum`": lambda _, result: result.spectrum("x0", "x1"),
        "`tests`": lambda _, result: result.tests,
        "the report": lambda _, result: result.save(page),
    }
    rows = [["with `gc_var`"], *([name] for name in work)]
    for size in (Size(4, 200), MEDIUM, WIDE, Size(4, 100_000)):
        frame = untidy(size)
        result = full_run("gc_var", frame)
        rows[0].append(str(size))
        for row, call in zip(rows[1:], work.values(), strict=True):
            if len(row) == 1:
                call(frame, result)  # pays for the imports
            row.append(str(time_call(partial(call, frame, result), watch.cap)))
    yield "Effects, tests and reports, on untidy data", rows


def longest(watch: Stopwatch) -> Iterator[Titled]:
    rows = [["method", "variables × rows", "time", "MB"]]
    for method, size in product(("auto", "gc_var"), (Size(3, 500_000), Size(3, 5_000_000))):
        if method in watch.methods:
            watch.library(method, SMALL)
            values = series(size) + 2 * np.sin(2 * np.pi * np.arange(size.rows)[:, None] / 24 + np.arange(3))
            timing = time_call(partial(full_run, method, values), watch.cap)
            rows.append([method, str(size), str(timing), _megabytes(timing)])
    yield "Ten times the rows, with a season", rows


def startup(watch: Stopwatch) -> Iterator[Titled]:
    def best_of_three(*arguments: object) -> Timing:
        return min((time_python(arguments, 60) for _ in range(3)), key=lambda timing: timing.seconds)

    data = files(SMALL, watch.folder)[0]
    run = ("-m", "causaltoolkit", "run", data)
    script = best_of_three("-c", THREE_LINES, data)
    timings = {
        "three lines of pandas and statsmodels": script,
        "`causaltoolkit run`": best_of_three(*run),
        "`causaltoolkit run --method gc_var`": best_of_three(*run, "--method", "gc_var"),
        f"`causaltoolkit --help` (numerical libraries: {_loaded_by_help() or 'none'})": best_of_three(
            "-m", "causaltoolkit", "--help"
        ),
    }
    rows = [[name, str(timing), ratio(script, timing)] for name, timing in timings.items()]
    yield f"Start-up on a file of {SMALL}", [["command", "time", "faster than the script"], *rows]


def jobs(watch: Stopwatch) -> Iterator[Titled]:
    rows = [["method", "variables × rows", "one core", "`n_jobs=2`", "two Dask workers"]]
    for method, size in (("auto", HUGE), ("gc_kernel", WIDE)):
        if method in watch.methods:
            run = ["-m", "causaltoolkit", "run", files(size, watch.folder)[0], "--method", method]
            one, two = (time_python([*run, "--n-jobs", n], 5 * watch.cap) for n in (1, 2))
            with LocalCluster(
                n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
            ) as cluster:
                spread = time_python([*run, "--scheduler", cluster.scheduler_address], 5 * watch.cap)
            rows.append([method, str(size), str(one), *(f"{t}; {ratio(one, t)}" for t in (two, spread))])
    yield "Two workers, from the start of Python to its exit", rows


def _megabytes(timing: Timing) -> str:
    return "" if timing.megabytes is None else f"{timing.megabytes:.0f}"


def _loaded_by_help() -> str:
    command = [sys.executable, "-X", "importtime", "-m", "causaltoolkit", "--help"]
    log = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    return ", ".join(name for name in NUMERICAL if f" {name}\n" in log)


PARTS = {part.__name__: part for part in (targets, baseline, sizes, longest, routes, features, startup, jobs)}
