"""The path from a loaded TimeSeries to the one that a method sees, in use and in training alike."""

from dataclasses import replace

from causaltoolkit.data.scale import standardize
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.data.stationarize import stationarize


def prepare(series: TimeSeries, *, make_stationary: bool = True) -> TimeSeries:
    """Set unusable columns aside, standardize the rest and, by default, stationarize them."""
    series = replace(series, values=standardize(series.values))
    return stationarize(series) if make_stationary else series
