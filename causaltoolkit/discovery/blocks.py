"""Block Granger causality: which columns count as one variable, and one answer for each pair of variables."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.discovery.links import LinkTable
from causaltoolkit.errors import OptionError, unknown_name
from causaltoolkit.options import Options

# What describes one pair of columns, and would be misread as a test of the whole blocks.
PAIR_STATISTICS = ("statistics", "df", "df_resid")


@dataclass(frozen=True, eq=False)
class Blocks:
    """The variables of an analysis: each block, and each column outside the blocks.

    Attributes
    ----------
    names
        Of the variables. A block stands where its first column does.
    members
        Each block's columns.
    owners
        For each column, the position of its variable among `names`.

    Examples
    --------
    >>> series = TimeSeries.from_array(np.zeros((5, 3)), ["m1", "gdp", "rate"])
    >>> Blocks.of(series, Options(blocks={"monetary": ["m1", "rate"]})).names
    ('monetary', 'gdp')
    """

    names: tuple[str, ...]
    members: Mapping[str, tuple[str, ...]]
    owners: np.ndarray

    @classmethod
    def of(cls, series: TimeSeries, options: Options) -> Blocks:
        """From the columns of categories in `series`, and the user's ``blocks=``, which may hold those."""
        members = _members(series, options.blocks or {})
        block_of = {column: block for block, columns in members.items() for column in columns}
        for block in members:
            if block in series.names and block not in block_of:
                raise OptionError(f"The block {block!r} has the name of a column outside it. Rename it.")
        positions: dict[str, int] = {}
        owners = [positions.setdefault(block_of.get(name, name), len(positions)) for name in series.names]
        if members and len(positions) == 1:
            raise OptionError(
                f"All columns belong to {next(iter(members))!r}, and links need two variables. Add a column."
            )
        return cls(tuple(positions), members, np.array(owners, dtype=int))

    def expand(self, matrix: np.ndarray) -> np.ndarray:
        """A matrix over the variables as one over the columns."""
        return matrix[np.ix_(self.owners, self.owners)] if self.members else matrix

    def pool(self, links: LinkTable, is_joint: bool) -> LinkTable:
        """The table over the variables, from that over the columns.

        A block drives another if any of its columns drives any of the other's. So the p-values of those
        pairs are merged by Simes's rule, which returns a method's joint test (`is_joint`) as it is. All else
        comes from the strongest pair.
        """
        if not self.members:
            return links
        tested, size = links["tested"], len(self.names)
        pair, p_values = (self.owners[:, None] * size + self.owners)[tested], links["p_values"][tested]
        rising = np.lexsort([p_values, pair])
        pairs, starts, counts = np.unique(pair[rising], return_index=True, return_counts=True)
        strongest = np.lexsort([-links["scores"][tested], p_values, ~links["links"][tested], pair])[starts]
        pooled = {name: matrix[tested][strongest] for name, matrix in links.matrices.items()}
        if "p_values" in pooled:
            ranks = np.arange(1, len(pair) + 1) - starts.repeat(counts)
            pooled["p_values"] = np.minimum.reduceat(
                p_values[rising] * (counts.repeat(counts) / ranks), starts
            )
        for name in pooled.keys() & (() if is_joint else PAIR_STATISTICS):
            pooled[name][counts > 1] = 0
        return replace(links, names=self.names, matrices={}).with_cells(np.divmod(pairs, size), pooled)


def _members(series: TimeSeries, asked: Mapping) -> dict[str, tuple[str, ...]]:
    categories = {
        name: present
        for name, columns in series.blocks.items()
        if (present := tuple(column for column in columns if column in series.names))
    }
    members: dict[str, tuple[str, ...]] = {}
    for block, names in asked.items():
        for name in names:
            if name not in series.names and name not in categories:
                raise OptionError(unknown_name(f"column in block {block!r}:", name, series.names))
        members[block] = tuple(column for name in names for column in categories.get(name, (name,)))
    taken = {column for columns in members.values() for column in columns}
    for name, columns in categories.items():
        if rest := tuple(column for column in columns if column not in taken):
            if name in members:
                raise OptionError(f"The block {name!r} has the name of a column outside it. Rename it.")
            members[name] = rest
    return members
