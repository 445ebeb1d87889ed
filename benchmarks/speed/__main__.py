"""Times every method beside its peers, all in one run and on one thread."""

import logging
import os
import platform
from argparse import ArgumentParser
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from tempfile import TemporaryDirectory

THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")
LIBRARIES = ("causaltoolkit", "numpy", "scipy", "statsmodels", "pygam", "pyMVGC", "tigramite", "infomeasure")


def main() -> None:
    os.environ.update(dict.fromkeys(THREAD_LIMITS, "1"))  # NumPy reads these once, when it is imported
    logging.disable(logging.INFO)  # infomeasure switches on numba's log
    from benchmarks.speed.parts import PARTS, Stopwatch
    from causaltoolkit import ToolkitError, methods, registry
    from causaltoolkit.bench.markdown import grid

    parser = ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", default=list(PARTS), help=f"any of {', '.join(PARTS)}; default: all")
    add("--methods", nargs="+", default=methods(), help="default: all")
    add("--cap", type=float, default=90, help="seconds after which a call is stopped (default: 90)")
    add("--peer-cap", type=float, default=5, help="the same for peers in `sizes` (default: 5)")
    add("--out", type=Path, default=Path("bench_results"), help="the folder for speed_PART.md")
    asked = parser.parse_args()
    if unknown := set(asked.parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()!r}; choose from {', '.join(PARTS)}")
    try:
        chosen = [registry.get(name).info.name for name in asked.methods]
    except ToolkitError as error:
        parser.error(str(error))

    asked.out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as folder:
        watch = Stopwatch(chosen, asked.cap, asked.peer_cap, Path(folder))
        for name in asked.parts:
            tables = [f"**{title}**\n\n{grid(rows)}" for title, rows in PARTS[name](watch)]
            _publish("\n\n".join(tables), asked.out / f"speed_{name}.md")
    _publish(_machine(), asked.out / "speed_machine.md")


def _publish(text: str, path: Path) -> None:
    from causaltoolkit.output import whole_file

    print(text, end="\n\n", flush=True)
    with whole_file(path) as draft:
        draft.write_text(text + "\n", encoding="utf-8")


def _machine() -> str:
    versions = [f"Python {platform.python_version()}"]
    for name in LIBRARIES:
        try:
            versions.append(f"{name} {version(name)}")
        except PackageNotFoundError:
            continue
    return f"{platform.system()} on {platform.machine()}, {os.cpu_count()} cores; {', '.join(versions)}."


if __name__ == "__main__":
    main()
