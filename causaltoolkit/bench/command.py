"""The command line of the harness. A flag that is not given takes the default of `harness.run`."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from causaltoolkit.bench import suites
from causaltoolkit.cli.arguments import Parser, add_reading
from causaltoolkit.errors import ToolkitError
from causaltoolkit.options import DataOptions


def main(arguments: Sequence[str] | None = None, presets: Mapping[str, Any] | None = None) -> int:
    """Run the harness and return the exit status. `presets` gives methods, by name, default options."""
    try:
        _run({"presets": presets, **vars(_parser().parse_args(arguments))})
    except ToolkitError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Stopped. Give the same command, without --fresh, to go on from here.", file=sys.stderr)
        return 130
    return 0


def _parser() -> Parser:
    parser = Parser("python -m causaltoolkit.bench", "Score methods on series whose links are known.")
    add = parser.add_argument_group("what to score").add_argument
    add("--suite", metavar="NAME", help=f"one of: {', '.join(suites.NAMES)}")
    methods_help = "default: all that are registered; give options as in gc_var:max_lag=3:alpha=0.01"
    add("--methods", nargs="+", metavar="METHOD", help=methods_help)
    plugin_help = "a .py file or a module whose methods are not installed"
    add("--plugin", dest="plugins", action="extend", nargs="+", metavar="SOURCE", help=plugin_help)
    add("--only", nargs="+", metavar="TEXT", help="only data sets with these words in their name")
    add("--list", action="store_true", help="name the suite's data sets and stop")
    add("--download", action="store_true", help="fetch the public data sets that the suite needs")

    add = parser.add_argument_group("your own series, in place of --suite").add_argument
    add("--data", nargs="+", type=Path, metavar="FILE", help="the series, read as by `causaltoolkit run`")
    add("--truth", metavar="FILE", help="the true links: CSV with the columns cause, effect[, absent]")
    add_reading(parser)

    add = parser.add_argument_group("how much").add_argument
    add("--samples", type=int, metavar="N", help="simulated series in a cell, over all seeds")
    add("--seed", type=int, metavar="N", help="the first seed (default: 0)")
    add("--seeds", type=int, metavar="N", help="the number of seeds (default: 3)")
    add("--retrain", type=int, metavar="N", help="also score N newly trained models")

    add = parser.add_argument_group("how to run").add_argument
    add("--out", type=Path, default=Path("bench_results"), metavar="DIR", help="default: bench_results")
    add("--fresh", action="store_true", help="run these methods again, whatever is saved")
    add("--tables-only", action="store_true", help="run nothing; rebuild the tables from what is saved")
    add("--n-jobs", type=int, metavar="N", help="workers; -1 for all cores (default: 1)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler")
    return parser


def _run(options: dict[str, Any]) -> None:
    # Imported here, so that --help loads no numerical library.
    from causaltoolkit.bench import harness
    from causaltoolkit.parallel import cluster

    if "columns" in options:
        options["columns"] = ",".join(options["columns"]).split(",")
    if "list" in options:
        reading = {item.name: options[item.name] for item in fields(DataOptions) if item.name in options}
        suite = harness.choose_suite(options.get("suite"), options.get("data"), options.get("truth"), reading)
        for data in suite.data_sets(options.get("only", ()), options.get("samples")):
            print(f"{data.name} ({data.size})")
        return
    scheduler = options.pop("scheduler", None)
    if options.pop("tables_only", False):
        options["methods"], scheduler = [], None
    with cluster(scheduler):
        scoreboard = harness.run(**options)
    print(scoreboard)
    print(f"Saved in {options['out']} as {scoreboard.suite.name}.md, .csv and .json.", file=sys.stderr)
