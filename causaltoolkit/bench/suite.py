"""A suite says which metric of which data set stands in which table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from causaltoolkit.bench.data_sets import DataSet
from causaltoolkit.bench.metrics import Metric


@dataclass(frozen=True)
class Column:
    """A metric, averaged over one or more data sets.

    With `pooled` it is taken once over all their answers instead. A metric that `needs_probabilities` is
    left blank for methods that are no classifiers. The average of the metric `plus` is added.
    """

    heading: str
    metric: Metric
    data_sets: Sequence[DataSet]
    pooled: bool = False
    needs_probabilities: bool = False
    plus: Metric | None = None

    @property
    def terms(self) -> list[Metric]:
        return [self.metric, self.plus] if self.plus else [self.metric]


@dataclass(frozen=True)
class Table:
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
    tables: Sequence[Table]
    inputs: tuple[Path, ...] = ()

    @property
    def data_sets(self) -> list[DataSet]:
        columns = (column for table in self.tables for column in table.columns)
        return list({data.name: data for column in columns for data in column.data_sets}.values())


def across(metric: Metric, data_sets: Mapping[str, DataSet], mean: str | None = None) -> list[Column]:
    """A column for each data set, under its key, and then one headed `mean` for them all."""
    columns = [Column(heading, metric, [data]) for heading, data in data_sets.items()]
    return [*columns, Column(mean, metric, list(data_sets.values()))] if mean else columns


def by_metric(metrics: Mapping[str, Metric], data_sets: Sequence[DataSet]) -> list[Column]:
    """A column for each metric, under its key, on the same data sets."""
    return [Column(heading, metric, data_sets) for heading, metric in metrics.items()]
