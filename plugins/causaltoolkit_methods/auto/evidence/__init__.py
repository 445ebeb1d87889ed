"""Everything that `auto` measures in a system before its network weighs it.

Stationarizing removes false links, but from a slow or regular system it can remove a true one too. So the
data are viewed both ways, and the network learns which view to believe.
"""

from dataclasses import dataclass, replace
from functools import cache
from itertools import chain

import numpy as np

from causaltoolkit import Options, TimeSeries
from causaltoolkit_methods.auto.evidence.character import CLEAR, characterize
from causaltoolkit_methods.auto.evidence.features import features
from causaltoolkit_methods.auto.evidence.naming import Names
from causaltoolkit_methods.auto.evidence.survey import Survey

CLEANING = ("change by cleaning", "root of the share masked")


@dataclass(frozen=True)
class Measurements:
    """The evidence on one system.

    Attributes
    ----------
    pairs, pair_changes
        ``[cause, effect, feature]`` for the stationarized data, and how the raw data differ from that.
    variables
        ``[variable, feature]``, for both views.
    names
        The features' names: those of the pairs, and then those of the variables.
    character
        What each pair's link would be like, as ``[cause, effect]`` matrices.
    n_rows, longest_delay
        The number of rows predicted, and the longest lag that was scanned.
    """

    pairs: np.ndarray
    pair_changes: np.ndarray
    variables: np.ndarray
    names: tuple[str, ...]
    character: dict[str, np.ndarray]
    n_rows: int
    longest_delay: int


def measure(series: TimeSeries, options: Options) -> Measurements:
    """The evidence in a prepared series."""
    cleaned = _view(series, options)
    if series.original is None:
        unchanged = np.zeros((series.n_variables, cleaned.variables.shape[1] + len(CLEANING)), np.float32)
        return replace(cleaned, variables=np.hstack([cleaned.variables, unchanged]))
    raw = _view(replace(series, values=series.original, original=None), options)
    likeness = np.nanmean(series.values * series.original, axis=0)
    masked = np.mean(np.isnan(series.values) & ~np.isnan(series.original), axis=0)
    variables = [cleaned.variables, raw.variables - cleaned.variables, 1 - likeness, np.sqrt(masked)]
    only_raw = (raw.character["lagged_chi2"] > CLEAR) & (cleaned.character["lagged_chi2"] <= CLEAR)
    character = {
        name: np.where(only_raw, raw.character[name], own) for name, own in cleaned.character.items()
    }
    changes = np.subtract(raw.pairs, cleaned.pairs, out=raw.pairs)
    both_views = np.column_stack(variables).astype(np.float32)
    return replace(cleaned, pair_changes=changes, variables=both_views, character=character)


def _view(series: TimeSeries, options: Options) -> Measurements:
    found, n = Survey(series, options), series.n_variables
    of_pairs, of_variables = features(found)
    parts = [part.reshape(n, n, len(names)).swapaxes(0, 1) for names, part in of_pairs.items()]
    pairs = np.concatenate(parts, axis=-1, dtype=np.float32)
    # Z-scores matter by their size when small and by their ratios when large.
    pairs /= 3
    np.arcsinh(pairs, out=pairs)
    pairs[np.arange(n), np.arange(n)] = 0
    columns = [part.reshape(n, len(names)) for names, part in of_variables.items()]
    return Measurements(
        pairs,
        np.broadcast_to(np.float32(0), pairs.shape),
        np.concatenate(columns, axis=-1, dtype=np.float32),
        _names(tuple(of_pairs), tuple(of_variables)),
        characterize(found),
        len(found.timeline.rows),
        found.timeline.longest_delay,
    )


@cache
def _names(of_pairs: tuple[Names, ...], of_variables: tuple[Names, ...]) -> Names:
    own = [*chain(*of_variables)]
    both_views = [*own, *(f"{name}, raw less cleaned" for name in own), *CLEANING]
    return (*(f"pair: {name}" for name in chain(*of_pairs)), *(f"variable: {name}" for name in both_views))
