"""A few numbers that change whenever the preparation of data does. A model stores those of its training."""

import numpy as np

from causaltoolkit.data.cleaning.prepare import prepare
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.learning.simulators import nuisance

ROWS = 240


def preparation_fingerprint() -> list[float]:
    """One random projection of a prepared pair of each awkward kind.

    Examples
    --------
    >>> len(preparation_fingerprint()) == len(nuisance.KINDS)
    True
    """
    fingerprint = []
    for seed, kind in enumerate(nuisance.KINDS):
        rng = np.random.default_rng(seed)
        values = prepare(TimeSeries.from_array(nuisance.unlinked(kind, ROWS, rng))).values
        fingerprint.append(round(float(np.nansum(values * rng.standard_normal(values.shape))) / ROWS**0.5, 4))
    return fingerprint
