"""A suite's results as Markdown, CSV and JSON."""

import json
from pathlib import Path

import pandas as pd

from causaltoolkit.bench import downloads
from causaltoolkit.bench.cells import load_cell
from causaltoolkit.bench.markdown import escape, render
from causaltoolkit.bench.scoring import Score, score_tables
from causaltoolkit.bench.suite import DEFAULT_SEEDS, Suite
from causaltoolkit.output import whole_file
from causaltoolkit.report.saving import write_csv

FORMAT_VERSION = 1
LEGEND = (
    "± is the standard deviation over the seeds, or over the models of a retrained row. "
    "`samples` is the number of series in a cell, `ms` the processor time for one."
)


class Scoreboard:
    """The scores of every method that has been run into the folder `out` on the very same data.

    Attributes
    ----------
    not_run
        The names of the data sets whose files are missing.
    versions
        For each library, every version that some cell was run with.
    """

    def __init__(self, suite: Suite, out: Path, seeds: range = DEFAULT_SEEDS) -> None:
        paths = sorted(suite.make_folder(out).glob("[!.]*.npz"))  # names that start with a dot are drafts
        saved, data_sets = [load_cell(path) for path in paths], suite.data_sets(seeds=seeds)
        missing = [data.name for data in data_sets if downloads.absent(data.files)]
        scored = {cell.data_set for cell in saved}.difference(missing)
        current = {data.name: data.fingerprint() for data in data_sets if data.name in scored}
        self.suite = suite
        self.seeds = list(seeds)
        self.cells = [cell for cell in saved if cell.data_fingerprint == current.get(cell.data_set)]
        self.scores = score_tables(suite.tables, self.cells)
        self.not_run = list(dict.fromkeys(name.partition(",")[0] for name in missing))  # "NetSim, 7": NetSim
        used = pd.DataFrame(cell.settings["versions"] for cell in self.cells)
        self.versions = {name: " and ".join(sorted(set(numbers.dropna()))) for name, numbers in used.items()}

    def __str__(self) -> str:
        """All tables that hold a figure, as Markdown, with the seeds and the libraries' versions."""
        parts = [f"# Suite {self.suite.name}", *(render(table, self.scores) for table in self.suite.tables)]
        if self.not_run:
            parts.append(
                f"Not run, for want of their files: {escape(', '.join(self.not_run))}. Get them with "
                f"`python -m causaltoolkit.bench --suite {self.suite.name} --download`, "
                "or name a folder that holds them in `CAUSALTOOLKIT_DATA`."
            )
        if self.cells:
            parts += [LEGEND, self.provenance()]
        return "\n\n".join(filter(None, parts)) + "\n"

    def provenance(self) -> str:
        return f"Seeds: {', '.join(map(str, self.seeds))}. Versions: {self._version_line()}."

    def to_frame(self) -> pd.DataFrame:
        """A row for each figure, with its table, column, method, value, spread and samples."""
        frame = pd.DataFrame(self.scores, columns=Score._fields)
        return frame.assign(seeds=" ".join(map(str, self.seeds)), versions=self._version_line())

    def save(self, folder: Path) -> None:
        """Write ``SUITE.md``, ``SUITE.json`` and ``SUITE.csv``."""
        for suffix, text in (("md", str(self)), ("json", self._json())):
            with whole_file(folder / f"{self.suite.name}.{suffix}", self.suite.inputs) as draft:
                draft.write_text(text, encoding="utf-8")
        with whole_file(folder / f"{self.suite.name}.csv", self.suite.inputs) as draft:
            write_csv(self.to_frame(), draft)

    def _version_line(self) -> str:
        return ", ".join(f"{library} {number}" for library, number in self.versions.items())

    def _json(self) -> str:
        described = ("method", "summary", "options")
        document = {
            "format_version": FORMAT_VERSION,
            "suite": self.suite.name,
            "seeds": self.seeds,
            "versions": self.versions,
            "methods": {cell.label: {key: cell.settings[key] for key in described} for cell in self.cells},
            "tables": {t.key: {"title": t.title, "published": t.published} for t in self.suite.tables},
            "scores": [score._asdict() for score in self.scores],
            "not_run": self.not_run,
        }
        return json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False) + "\n"
