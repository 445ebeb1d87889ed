"""The command line of the harness."""

from __future__ import annotations

import sys
from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from causaltoolkit.arguments import Parser, add_reading
from causaltoolkit.bench import suites
from causaltoolkit.errors import OptionError, ToolkitError
from causaltoolkit.options import DataOptions, Options

if TYPE_CHECKING:
    from causaltoolkit.bench.entrants import Entrant
    from causaltoolkit.bench.suite import Suite

Presets = Mapping[str, Mapping[str, Any]]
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
    add("--only", nargs="+", default=[], metavar="TEXT", help="only data sets with these words in their name")
    add("--list", action="store_true", help="name the suite's data sets and stop")
    add("--download", action="store_true", help="fetch the public data sets that the suite needs")

    add = parser.add_argument_group("your own series, in place of --suite").add_argument
    add("--data", nargs="+", type=Path, metavar="FILE", help="the series, read as by `causaltoolkit run`")
    add("--truth", type=Path, metavar="FILE", help="a CSV file of the true links: columns cause and effect")
    add_reading(parser)

    add = parser.add_argument_group("how much").add_argument
    add("--samples", type=_at_least(1), metavar="N", help="simulated series in a cell, over all seeds")
    add("--seed", type=_at_least(0), default=0, metavar="N", help="the first seed (default: 0)")
    add("--seeds", type=_at_least(1), default=3, metavar="N", help="the number of seeds (default: 3)")
    add("--retrain", type=_at_least(0), default=0, metavar="N", help="also score N newly trained models")

    add = parser.add_argument_group("how to run").add_argument
    add("--out", type=Path, default=Path("bench_results"), metavar="DIR", help="default: bench_results")
    add("--fresh", action="store_true", help="run these methods again, whatever is saved")
    add("--tables-only", action="store_true", help="run nothing; rebuild the tables from what is saved")
    add("--n-jobs", type=int, default=1, metavar="N", help="workers; -1 for all cores (default: 1)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler")
    return parser


def _at_least(least: int) -> Callable[[str], int]:
    def count(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise ArgumentTypeError(f"must be a whole number of at least {least}, not {text!r}")
        return int(text)

    return count


def _run(asked: Namespace, presets: Presets) -> None:
    # Imported here, so that --help loads no numerical library.
    from causaltoolkit.bench import downloads, harness
    from causaltoolkit.bench.data_sets import Sampling
    from causaltoolkit.parallel import cluster

    suite, out = _suite(asked), asked.out.expanduser()
    sampling = Sampling(asked.seed, asked.seeds, asked.samples)
    data_sets = harness.select(suite, asked.only)
    if asked.list:
        print("\n".join(f"{data.name} ({data.n_samples(sampling)})" for data in data_sets))
        return
    if asked.download:
        downloads.download(name for data in data_sets for name in data.files)
    if not asked.tables_only:
        options = Options(seed=asked.seed, n_jobs=asked.n_jobs)
        with cluster(asked.scheduler):
            harness.measure(suite, _entrants(asked, presets), data_sets, sampling, out, options, asked.fresh)

    results = harness.collect(suite, sampling, out)
    results.save(out)
    if suite.name == "synthetic":
        from causaltoolkit.bench import figures

        figures.draw_all(results, out)
    print(results.markdown())
    print(f"Saved in {out} as {suite.name}.md, .csv and .json.", file=sys.stderr)


def _suite(asked: Namespace) -> Suite:
    reading = {item.name: getattr(asked, item.name) for item in fields(DataOptions) if item.name in asked}
    if "columns" in reading:
        reading["columns"] = ",".join(reading["columns"]).split(",")
    if asked.suite and not (asked.data or asked.truth or reading):
        return suites.get(asked.suite)
    if asked.data and asked.truth and not asked.suite:
        from causaltoolkit.bench.suites import own

        return own.build(asked.data, asked.truth, reading)
    raise OptionError(f"Give either --suite ({', '.join(suites.NAMES)}), or --data and --truth.")


def _entrants(asked: Namespace, presets: Presets) -> list[Entrant]:
    from causaltoolkit import registry
    from causaltoolkit.bench.entrants import parse

    words = asked.methods or registry.methods()
    texts = [text for word in words for text in ([word] if ":" in word else word.split(",")) if text]
    entrants = [parse(text, presets) for text in texts]
    return entrants + [replica for entrant in entrants for replica in entrant.retrained(asked.retrain)]
