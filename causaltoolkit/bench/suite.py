"""The design of a benchmark: which metric of which data set stands in which table."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

from causaltoolkit.bench import suites
from causaltoolkit.bench.data_sets import DataSet
from causaltoolkit.bench.metrics import Metric
from causaltoolkit.errors import DataError, OptionError, unknown_name
from causaltoolkit.output import check_target
from causaltoolkit.ranges import Whole

DEFAULT_SEEDS = range(3)


@dataclass(frozen=True)
class Column:
    """A metric, or the sum of several, averaged over one or more data sets.

    With `pooled` it is taken once over all their answers instead.
    """

    heading: str
    metrics: Sequence[Metric]
    data_sets: Sequence[DataSet]
    pooled: bool = False


@dataclass(frozen=True)
class ScoreTable:
    """One row for each method. `published` adds rows of others' figures, by column heading.

    `key` names the table in the CSV and JSON files.
    """

    key: str
    title: str
    columns: Sequence[Column]
    published: Mapping[str, Mapping[str, float]] = field(default_factory=dict)


@dataclass(frozen=True)
class Suite:
    """Tables, and the user's files that their data come from, which no output may replace."""

    name: str
    tables: Sequence[ScoreTable]
    inputs: tuple[Path, ...] = ()

    def data_sets(
        self, only: Sequence[str] = (), samples: int | None = None, seeds: range = DEFAULT_SEEDS
    ) -> list[DataSet]:
        """Those whose names hold one of the phrases in `only` as whole words; all if there is no phrase."""
        if samples is not None:
            Whole(1)("samples", samples)
        columns = [column for table in self.tables for column in table.columns]
        by_name = {data.name: data for column in columns for data in column.data_sets}
        chosen: set[str] = set()
        for phrase in only:
            pattern = re.compile(rf"(?<!\w){re.escape(phrase)}(?!\w)", re.IGNORECASE)
            if not any(map(pattern.search, by_name)):
                raise OptionError(unknown_name("data set", phrase, by_name))
            chosen.update(filter(pattern.search, by_name))
        return [data.drawn(seeds, samples) for name, data in by_name.items() if name in chosen or not only]

    def make_folder(self, out: Path) -> Path:
        """Create the folder of the cells, and make sure now that the tables can be written later."""
        folder = out / "cells" / self.name
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise DataError(f"Cannot write to the folder {out}: {error.strerror}.") from error
        for suffix in ("md", "csv", "json"):
            check_target(out / f"{self.name}.{suffix}", self.inputs)
        return folder


def load_suite(name: str) -> Suite:
    module = name.lower().replace("-", "_")
    if module not in suites.NAMES:
        raise OptionError(unknown_name("suite", name, suites.NAMES))
    return Suite(module, import_module(f"{suites.__name__}.{module}").tables())


def across(metric: Metric, data_sets: Mapping[str, DataSet], mean: bool = False) -> list[Column]:
    """A column for each data set, under its key, and perhaps one for their `mean`."""
    columns = [Column(heading, [metric], [data]) for heading, data in data_sets.items()]
    return [*columns, Column("mean", [metric], list(data_sets.values()))] if mean else columns


def by_metric(metrics: Mapping[str, Metric], *data_sets: DataSet, prefix: str = "") -> list[Column]:
    """A column for each metric, under its key, on the same data sets."""
    return [Column(prefix + heading, [metric], data_sets) for heading, metric in metrics.items()]
