"""The command line of the harness."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from causaltoolkit.bench import suites
from causaltoolkit.cli.arguments import Parser, add_reading
from causaltoolkit.errors import ToolkitError
from causaltoolkit.options import DataOptions

if TYPE_CHECKING:
    from causaltoolkit.bench.entrants import Presets

OPTIONAL = (
    "suite",
    "methods",
    "list",
    "download",
    "data",
    "truth",
    "samples",
    "fresh",
    "tables_only",
    "scheduler",
)
PASSED_ON = (
    "truth",
    "plugins",
    "only",
    "samples",
    "seed",
    "seeds",
    "retrain",
    "out",
    "fresh",
    "download",
    "n_jobs",
)


def main(arguments: Sequence[str] | None = None, presets: Presets | None = None) -> int:
    """Run the harness and return the exit status. `presets` gives methods, by name, default options."""
    try:
        _run(_parser().parse_args(arguments), presets or {})
    except ToolkitError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Stopped. Give the same command, without --fresh, to go on from here.", file=sys.stderr)
        return 130
    return 0


def _parser() -> Parser:
    parser = Parser("python -m causaltoolkit.bench", "Score methods on series whose links are known.")
    parser.set_defaults(**dict.fromkeys(OPTIONAL))
    add = parser.add_argument_group("what to score").add_argument
    add("--suite", metavar="NAME", help=f"one of: {', '.join(suites.NAMES)}")
    add(
        "--methods",
        nargs="+",
        metavar="METHOD",
        help="default: all that are registered; give options as in gc_var:max_lag=3:alpha=0.01",
    )
    add(
        "--plugin",
        dest="plugins",
        action="extend",
        nargs="+",
        default=[],
        metavar="SOURCE",
        help="a .py file or a module whose methods are not installed",
    )
    add("--only", nargs="+", default=[], metavar="TEXT", help="only data sets with these words in their name")
    add("--list", action="store_true", help="name the suite's data sets and stop")
    add("--download", action="store_true", help="fetch the public data sets that the suite needs")

    add = parser.add_argument_group("your own series, in place of --suite").add_argument
    add("--data", nargs="+", type=Path, metavar="FILE", help="the series, read as by `causaltoolkit run`")
    add(
        "--truth",
        type=Path,
        metavar="FILE",
        help="the true links: CSV with the columns cause, effect[, absent]",
    )
    add_reading(parser)

    add = parser.add_argument_group("how much").add_argument
    add("--samples", type=int, metavar="N", help="simulated series in a cell, over all seeds")
    add("--seed", type=int, default=0, metavar="N", help="the first seed (default: 0)")
    add("--seeds", type=int, default=3, metavar="N", help="the number of seeds (default: 3)")
    add("--retrain", type=int, default=0, metavar="N", help="also score N newly trained models")

    add = parser.add_argument_group("how to run").add_argument
    add("--out", type=Path, default=Path("bench_results"), metavar="DIR", help="default: bench_results")
    add("--fresh", action="store_true", help="run these methods again, whatever is saved")
    add("--tables-only", action="store_true", help="run nothing; rebuild the tables from what is saved")
    add("--n-jobs", type=int, default=1, metavar="N", help="workers; -1 for all cores (default: 1)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler")
    return parser


def _run(asked: Namespace, presets: Presets) -> None:
    # Imported here, so that --help loads no numerical library.
    from causaltoolkit.bench import harness
    from causaltoolkit.bench.data_sets import Sampling
    from causaltoolkit.parallel import cluster

    reading = {item.name: getattr(asked, item.name) for item in fields(DataOptions) if item.name in asked}
    if "columns" in reading:
        reading["columns"] = ",".join(reading["columns"]).split(",")
    data = asked.data[0] if asked.data and len(asked.data) == 1 else asked.data
    if asked.list:
        sampling = Sampling(samples=asked.samples)
        for data_set in harness.select(
            harness.choose_suite(asked.suite, data, asked.truth, reading), asked.only
        ):
            print(f"{data_set.name} ({data_set.n_samples(sampling)})")
        return
    methods = [] if asked.tables_only else asked.methods
    settings = {name: getattr(asked, name) for name in PASSED_ON}
    with cluster(None if asked.tables_only else asked.scheduler):
        results = harness.run(asked.suite, methods, data=data, presets=presets, **settings, **reading)
    print(results)
    print(f"Saved in {asked.out} as {results.suite.name}.md, .csv and .json.", file=sys.stderr)
