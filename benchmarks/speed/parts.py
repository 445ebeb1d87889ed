"""The parts of the speed benchmark. Each yields titled tables."""

import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stdout, suppress
from io import StringIO
from pathlib import Path
from tempfile import mkdtemp

import causaltoolkit as toolkit
from benchmarks.speed.rivals import RIVALS, TARGETS, Rival
from benchmarks.speed.timing import Timing, fastest, ratio, time_call, time_python
from benchmarks.speed.workload import Size, files, series
from causaltoolkit import registry

Titled = tuple[str, list[list[str]]]

SMALL, MEDIUM, WIDE, LONG = Size(2, 200), Size(10, 1000), Size(100, 5000), Size(2, 100_000)
SIZES = (SMALL, MEDIUM, WIDE, LONG)
SHORT, HUGE = Size(2, 10_000), Size(1000, 2000)
NUMERICAL = ("numpy", "scipy", "pandas", "sklearn", "statsmodels", "numba", "matplotlib")
THREE_LINES = """import sys, pandas, statsmodels.tsa.stattools as stats
frame = pandas.read_csv(sys.argv[1])
print(stats.grangercausalitytests(frame, 5))"""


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
            lambda values: toolkit.run(method, values, **options),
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


def sizes(watch: Stopwatch) -> Iterator[Titled]:
    rows = [["method", "variables × rows", "ours", "MB", "fastest peer", "its time", "its MB", "ratio"]]
    for method in watch.methods:
        for size in SIZES:
            ours = watch.library(method, size)
            row = [method, str(size), str(ours), _megabytes(ours)]
            if method in RIVALS and not ours.fault:
                name, theirs = fastest({rival.name: watch.rival(rival, size) for rival in RIVALS[method]})
                row += [name, str(theirs), _megabytes(theirs), ratio(theirs, ours)]
            rows.append(row + [""] * (len(rows[0]) - len(row)))
    yield "`toolkit.run` at four sizes", rows


def routes(watch: Stopwatch, chosen: Sequence[Size] = (SMALL, MEDIUM)) -> Iterator[Titled]:
    rows = [["method", "variables × rows", "library", "command line", "harness"]]
    for method in watch.methods:
        for size in chosen:
            data, truth = files(size, watch.folder)
            command = ["-m", "causaltoolkit", "run", data, "--method", method]
            harness = ["-m", "causaltoolkit.bench", "--data", data, "--truth", truth, "--methods", method]
            ours = watch.library(method, size)
            whole = [
                time_python(arguments, 2 * watch.cap) if ours.finished else ours
                for arguments in (command, [*harness, "--out", mkdtemp(dir=watch.folder)])
            ]
            rows.append([method, str(size), *map(str, (ours, *whole))])
    yield "Library, command line and harness; the last two from the start of Python to its exit", rows


def large_routes(watch: Stopwatch) -> Iterator[Titled]:
    return routes(watch, (WIDE, LONG))


def scaling(watch: Stopwatch) -> Iterator[Titled]:
    rows = [["method", str(SHORT), str(LONG), "ratio", "MB", "MB at ten times"]]
    for method in watch.methods:
        short, long = watch.library(method, SHORT), watch.library(method, LONG)
        growth = (
            f"{long.seconds / short.seconds:.1f}×" if long.finished and short.finished else ratio(long, short)
        )
        rows.append([method, str(short), str(long), growth, _megabytes(short), _megabytes(long)])
    yield "Ten times the rows", rows

    rows = [["method", "time", "MB"]]
    for method in ("auto", "gc_var"):
        if method in watch.methods:
            timing = watch.library(method, HUGE, cap=40 * watch.cap)
            rows.append([method, str(timing), _megabytes(timing)])
    yield f"{HUGE.variables:,} variables × {HUGE.rows:,} rows", rows


def startup(watch: Stopwatch) -> Iterator[Titled]:
    def best_of_three(*arguments: object) -> Timing:
        return min((time_python(arguments, 60) for _ in range(3)), key=lambda timing: timing.seconds)

    data = files(SMALL, watch.folder)[0]
    run, empty = ("-m", "causaltoolkit", "run", data), mkdtemp(dir=watch.folder)
    script = best_of_three("-c", THREE_LINES, data)
    timings = {
        "three lines of pandas and statsmodels": script,
        "`causaltoolkit run`": best_of_three(*run),
        "the same with empty caches, as after install": time_python(
            run, 60, dict.fromkeys(("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "MPLCONFIGDIR"), empty)
        ),
        "`causaltoolkit run --method gc_var`": best_of_three(*run, "--method", "gc_var"),
        f"`causaltoolkit --help` (numerical libraries: {_loaded_by_help() or 'none'})": best_of_three(
            "-m", "causaltoolkit", "--help"
        ),
    }
    rows = [[name, str(timing), ratio(script, timing)] for name, timing in timings.items()]
    yield f"Start-up on a file of {SMALL}", [["command", "time", "faster than the script"], *rows]


def jobs(watch: Stopwatch) -> Iterator[Titled]:
    def run(method: str, size: Size) -> tuple[str, str, list[object]]:
        data = files(size, watch.folder)[0]
        return method, f"run {method}, {size}", ["-m", "causaltoolkit", "run", data, "--method", method]

    train = ["-m", "causaltoolkit", "train", "sigc", "--pairs", 900, "--out", watch.folder / "sigc.npz"]
    cells = ["-m", "causaltoolkit.bench", "--suite", "false_links", "--only", "planted", "--fresh"]
    cells += ["--methods", "sigc", "--samples", "300", "--out", str(watch.folder)]
    rows = [["work", "n_jobs=1", "n_jobs=2", "speed-up"]]
    for method, name, arguments in (
        run("transfer_entropy", Size(20, 1000)),
        run("gc_gam", Size(100, 5000)),
        ("sigc", "train sigc, 900 pairs", train),
        ("sigc", "harness, sigc on planted pairs", cells),
    ):
        if method in watch.methods:
            one, two = (time_python([*arguments, "--n-jobs", n], 10 * watch.cap) for n in (1, 2))
            rows.append([name, str(one), str(two), ratio(one, two)])
    yield "Two workers, from the start of Python to its exit", rows


def _megabytes(timing: Timing) -> str:
    return "" if timing.megabytes is None else f"{timing.megabytes:.0f}"


def _loaded_by_help() -> str:
    command = [sys.executable, "-X", "importtime", "-m", "causaltoolkit", "--help"]
    log = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    return ", ".join(name for name in NUMERICAL if f" {name}\n" in log)


PARTS = {part.__name__: part for part in (targets, sizes, routes, scaling, startup, jobs, large_routes)}
