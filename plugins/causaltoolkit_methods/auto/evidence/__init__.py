"""Everything that `auto` measures in a system before its network weighs it.

Stationarizing removes false links, but from a slow or regular system it can remove a true one too. So the
data are viewed both ways, and the network learns which view to believe.
"""

from dataclasses import dataclass, replace

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.options import Options
from causaltoolkit_methods.auto.evidence.character import characterize
from causaltoolkit_methods.auto.evidence.features import features
from causaltoolkit_methods.auto.evidence.survey import survey


@dataclass(frozen=True)
class Dossier:
    """The evidence on one system.

    Attributes
    ----------
    pairs, pair_changes
        ``[cause, effect, feature]`` for the stationarized data, and how the raw data differ from that.
    variables
        ``[variable, feature]``, for both views.
    character
        What each pair's link would be like, as ``[cause, effect]`` matrices.
    n_rows, thinned
        The number of rows predicted, and whether they are only a sample.
    """

    pairs: np.ndarray
    pair_changes: np.ndarray
    variables: np.ndarray
    character: dict[str, np.ndarray]
    n_rows: int
    thinned: bool


def _view(series: TimeSeries, options: Options) -> Dossier:
    found = survey(series, options)
    pairs, variables = features(found)
    no_change = np.broadcast_to(np.float32(0), pairs.shape)
    timeline = found.timeline
    return Dossier(pairs, no_change, variables, characterize(found), len(timeline.rows), timeline.thinned)


def examine(series: TimeSeries, options: Options) -> Dossier:
    treated = _view(series, options)
    if series.original is None:
        return replace(
            treated, variables=np.pad(treated.variables, ((0, 0), (0, treated.variables.shape[1] + 2)))
        )
    raw = _view(replace(series, values=series.original, original=None), options)
    changes = np.subtract(raw.pairs, treated.pairs, out=raw.pairs)
    likeness = np.nanmean(series.values * series.original, axis=0)
    masked = np.mean(np.isnan(series.values) & ~np.isnan(series.original), axis=0)
    variables = [treated.variables, raw.variables - treated.variables, 1 - likeness, np.sqrt(masked)]
    only_raw = raw.character["is_clear"] & ~treated.character["is_clear"]
    return replace(
        treated,
        pair_changes=changes,
        variables=np.column_stack(variables).astype(np.float32),
        character={
            name: np.where(only_raw, raw.character[name], own) for name, own in treated.character.items()
        },
    )
