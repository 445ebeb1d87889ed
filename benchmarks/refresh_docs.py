"""Rewrites the tables in the docs from saved results: ``python -m benchmarks.refresh_docs [FOLDER ...]``.

A table stands between ``<!-- table: SOURCE NAME -->`` and ``<!-- end -->``. SOURCE is ``accuracy``, for a
name in `digest`, or ``speed``. A table for which the folders hold no results is left as it is.
"""

import re
from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from pathlib import Path

from benchmarks.digest import Figures
from causaltoolkit.bench import paper_figures, suites
from causaltoolkit.bench.scoreboard import Scoreboard
from causaltoolkit.bench.suite import load_suite
from causaltoolkit.output import whole_file

DOCS = Path(__file__).parents[1] / "docs"
MARKED = re.compile(r"(?P<start><!-- table: (?P<name>\w+ \w+) -->\n).*?(?P<end><!-- end -->)", re.DOTALL)


def saved_tables(folders: Sequence[Path]) -> dict[str, str]:
    """The Markdown of every table that has results. Redraws the paper's figures on the way."""
    tables, results = {}, {}
    for folder in folders:
        for path in folder.glob("speed_*.md"):
            tables[path.stem.replace("_", " ", 1)] = path.read_text("utf-8").strip()
        for name in suites.NAMES:
            if (folder / "cells" / name).is_dir():
                results[name] = Scoreboard(load_suite(name), folder)
    tables |= {f"accuracy {name}": table for name, table in Figures(results).pages().items()}
    if "synthetic" in results:
        paper_figures.draw_all(results["synthetic"], DOCS / "images")
        tables["accuracy versions"] = results["synthetic"].provenance()
    return {name: table for name, table in tables.items() if table}


def fill(page: str, tables: Mapping[str, str]) -> str:
    def filled(match: re.Match[str]) -> str:
        if match["name"] not in tables:
            return match[0]
        return f"{match['start']}\n{tables[match['name']]}\n\n{match['end']}"

    return MARKED.sub(filled, page)


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.refresh_docs", description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, default=[Path("bench_results")])
    tables = saved_tables(parser.parse_args().folders)
    for path in (DOCS.parent / "README.md", DOCS / "benchmarks.md", DOCS / "speed.md"):
        page = path.read_text("utf-8")
        with whole_file(path) as draft:
            draft.write_text(fill(page, tables), encoding="utf-8")
        if kept := [match["name"] for match in MARKED.finditer(page) if match["name"] not in tables]:
            print(f"{path.name}: no results for {', '.join(kept)}.")


if __name__ == "__main__":
    main()
