"""Removes what makes unlinked series look linked, and leaves stationary series as they are."""

from dataclasses import replace

from causaltoolkit.data.scale import standardize
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.data.stationarize.autoregression import FEWEST_WINDOWS
from causaltoolkit.data.stationarize.cleaner import Cleaner


def stationarize(series: TimeSeries) -> TimeSeries:
    """Standardized series in, standardized series of the same shape out.

    Handles different levels between runs, proportional growth, seasons, shared shocks, outliers, trends,
    level shifts, unit roots and changing volatility. Cells may become NaN, and a column that is nothing but
    season or shifts becomes 0. If anything changes, the answer's ``original`` holds the values as they came,
    and its ``notes`` gain a sentence for each step.
    """
    if series.n_rows < FEWEST_WINDOWS + 2:
        return series
    cleaner = Cleaner(series)
    cleaner.clean()
    if not cleaner.record:
        return series
    return replace(
        series,
        values=standardize(cleaner.grid.values(cleaner.tracks)),
        original=series.values,
        notes=(*series.notes, *cleaner.record.sentences()),
    )
