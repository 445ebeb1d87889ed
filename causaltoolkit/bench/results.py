"""A suite's results as Markdown, CSV and JSON."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from pathlib import Path

import pandas as pd

from causaltoolkit.bench.cells import Cell
from causaltoolkit.bench.data_sets import Sampling
from causaltoolkit.bench.markdown import plain, render
from causaltoolkit.bench.scoring import Score, score_suite
from causaltoolkit.bench.suite import Suite
from causaltoolkit.output import whole_file
from causaltoolkit.report.saving import write_csv

FORMAT_VERSION = 1
LEGEND = (
    "± is the standard deviation over the seeds, or over the models of a retrained row. "
    "`samples` is the number of series in a cell, `ms` the processor time for one."
)


@dataclass(frozen=True)
class Results:
    """The cells of a suite, and the names of the data sets whose files are missing."""

    suite: Suite
    sampling: Sampling
    cells: Sequence[Cell]
    not_run: Sequence[str] = ()

    @cached_property
    def scores(self) -> list[Score]:
        return score_suite(self.suite, self.cells)

    @property
    def seeds(self) -> list[int]:
        return list(range(self.sampling.seed, self.sampling.seed + self.sampling.n_seeds))

    @cached_property
    def versions(self) -> dict[str, str]:
        """For each library, every version that some cell was run with."""
        used: dict[str, set[str]] = {}
        for cell in self.cells:
            for library, number in cell.settings["versions"].items():
                used.setdefault(library, set()).add(number)
        return {library: " and ".join(sorted(numbers)) for library, numbers in used.items()}

    def __str__(self) -> str:
        return self.markdown()

    def markdown(self) -> str:
        """All tables that hold a figure, with the seeds and the libraries' versions."""
        parts = [f"# Suite {self.suite.name}", *(render(table, self.scores) for table in self.suite.tables)]
        if self.not_run:
            parts.append(
                f"Not run, for want of their files: {plain(', '.join(self.not_run))}. Get them with "
                f"`python -m causaltoolkit.bench --suite {self.suite.name} --download`, "
                "or name a folder that holds them in `CAUSALTOOLKIT_DATA`."
            )
        if self.cells:
            parts += [LEGEND, self.provenance()]
        return "\n\n".join(filter(None, parts)) + "\n"

    def provenance(self) -> str:
        return f"Seeds: {', '.join(map(str, self.seeds))}. Versions: {self._version_line()}."

    def save(self, folder: Path) -> None:
        """Write ``SUITE.md``, ``SUITE.csv`` and ``SUITE.json``."""
        page, table, document = files(self.suite, folder)
        for path, text in ((page, self.markdown()), (document, self._json())):
            with whole_file(path, self.suite.inputs) as draft:
                draft.write_text(text, encoding="utf-8")
        with whole_file(table, self.suite.inputs) as draft:
            write_csv(self.to_frame(), draft)

    def _version_line(self) -> str:
        return ", ".join(f"{library} {number}" for library, number in self.versions.items())

    def to_frame(self) -> pd.DataFrame:
        """A row for each figure, with its table, column, method, value, spread and samples."""
        frame = pd.DataFrame(map(asdict, self.scores), columns=[item.name for item in fields(Score)])
        return frame.assign(seeds=" ".join(map(str, self.seeds)), versions=self._version_line())

    def _json(self) -> str:
        described = ("method", "summary", "options")
        document = {
            "format_version": FORMAT_VERSION,
            "suite": self.suite.name,
            "seeds": self.seeds,
            "versions": self.versions,
            "methods": {cell.label: {key: cell.settings[key] for key in described} for cell in self.cells},
            "tables": {t.key: {"title": t.title, "published": t.published} for t in self.suite.tables},
            "scores": [asdict(score) for score in self.scores],
            "not_run": list(self.not_run),
        }
        return json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def files(suite: Suite, folder: Path) -> list[Path]:
    """Where the suite's results go."""
    return [folder / f"{suite.name}{suffix}" for suffix in (".md", ".csv", ".json")]
