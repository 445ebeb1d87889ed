"""Several columns as one variable: which they are, and one answer for each pair of such variables."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.discovery.decision import decide
from causaltoolkit.errors import OptionError, unknown_name
from causaltoolkit.evidence import BLANKS, Evidence, matrices_of
from causaltoolkit.options import Options

# What describes one pair of columns, and would be misread as a test of the whole blocks.
PAIR_STATISTICS = ("statistics", "df", "df_resid")


@dataclass(frozen=True, eq=False)
class Blocks:
    """The variables of an analysis: each block, and each column outside the blocks. False without a block.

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

    def __bool__(self) -> bool:
        return bool(self.members)

    def expand(self, matrix: np.ndarray) -> np.ndarray:
        """A matrix over the variables as one over the columns."""
        return matrix[np.ix_(self.owners, self.owners)] if self else matrix

    def collapse(self, matrix: np.ndarray) -> np.ndarray:
        """The reverse of `expand`."""
        if not self:
            return matrix
        firsts = np.unique(self.owners, return_index=True)[1]
        return matrix[np.ix_(firsts, firsts)]

    def collapse_evidence(self, evidence: Evidence) -> Evidence:
        """Evidence that `pool` gave, over the variables."""
        arrays: dict = {name: self.collapse(matrix) for name, matrix in matrices_of(evidence).items()}
        return replace(evidence, **arrays)

    def pool(self, evidence: Evidence, tested: np.ndarray, is_joint: bool) -> tuple[Evidence, np.ndarray]:
        """Write one answer into all cells of each pair of variables; return that and the cells tested.

        A block drives another if any of its columns drives any of the other's. So the p-values of those
        pairs are merged by Simes's rule, which returns a method's joint test (`is_joint`) as it is. All else
        comes from the strongest pair.
        """
        if not self or not tested.any():
            return evidence, tested
        matrices, size = matrices_of(evidence), len(self.names)
        cells = {name: matrix[tested] for name, matrix in matrices.items()}
        pair = (self.owners[:, None] * size + self.owners)[tested]
        p_values = cells.get("p_values", np.ones(len(pair)))

        rising = np.lexsort([p_values, pair])
        pairs, starts, counts = np.unique(pair[rising], return_index=True, return_counts=True)
        ranks = np.arange(1, len(pair) + 1) - starts.repeat(counts)
        simes = np.minimum.reduceat(p_values[rising] * (counts.repeat(counts) / ranks), starts)
        is_link = cells.get("links", np.zeros(len(pair), dtype=bool))
        strongest = np.lexsort([-cells["scores"], p_values, ~is_link, pair])[starts]
        pooled = {name: values[strongest] for name, values in cells.items()}
        if "p_values" in pooled:
            pooled["p_values"] = simes
        for name in pooled.keys() & (() if is_joint else PAIR_STATISTICS):
            pooled[name][counts > 1] = BLANKS[name]

        def everywhere(values: np.ndarray, blank: object) -> np.ndarray:
            matrix = np.full((size, size), blank, dtype=values.dtype)
            matrix.flat[pairs] = values
            return self.expand(matrix)

        arrays: dict = {name: everywhere(values, BLANKS[name]) for name, values in pooled.items()}
        return replace(evidence, **arrays), everywhere(counts > 0, False)

    def decide(self, evidence: Evidence, tested: np.ndarray, options: Options) -> np.ndarray:
        """The links among the columns, from what `pool` gave. The correction counts two blocks once."""
        return self.expand(decide(self.collapse_evidence(evidence), self.collapse(tested), options))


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
