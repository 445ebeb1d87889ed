"""The path from a loaded TimeSeries to the one that a method sees, in use and in training alike."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from causaltoolkit.data.redundant import redundant_columns
from causaltoolkit.data.scale import standardize
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.data.stationarize import stationarize
from causaltoolkit.data.unusable import unusable_columns
from causaltoolkit.errors import DataError
from causaltoolkit.text import listed

SET_ASIDE, STATIONARY = "Set aside", "once made stationary, "
ADD_ONE = "Add another column or file."
KEEP_AS_IS = "To test the data as they are, pass stationarize=False (--no-stationarize)."


def prepare(
    series: TimeSeries, *, make_stationary: bool = True, favoured: Collection[str] = ()
) -> TimeSeries:
    """Set unusable columns aside, standardize the rest and, by default, stationarize them.

    Of columns that repeat one another, the `favoured` names stay. Fewer than two left is a DataError.
    """
    if series.n_variables < 2:
        found = f"only one variable, {series.names[0]!r}" if series.names else "no variables"
        raise DataError(" ".join([f"The data hold {found}, and links need two.", ADD_ONE, *series.notes[:3]]))
    series = _without_infinities(series)
    series = _without(series, unusable_columns(series))
    series = replace(series, values=standardize(series.values))
    series = _without(series, redundant_columns(series, favoured))
    if not make_stationary:
        return series
    series = stationarize(series)
    if series.original is None:
        return series
    series = _without(series, unusable_columns(series), STATIONARY)
    return _without(series, redundant_columns(series, favoured), STATIONARY)


def reasons_for_setting_aside(series: TimeSeries) -> list[str]:
    """The last few notes of `prepare` on the columns that `series` has lost."""
    return [note for note in series.notes if note.startswith(SET_ASIDE)][-5:]


def _without(series: TimeSeries, faults: Mapping[int, str], when: str = "") -> TimeSeries:
    if not faults:
        return series
    kept = [column for column in range(series.n_variables) if column not in faults]
    rest = series.select(kept).with_notes(*_notes(series.names, faults, when))
    if len(kept) < 2:
        left = f"Links need two variables, and {f'only {rest.names[0]!r}' if kept else 'none'} is left."
        raise DataError(" ".join([*reasons_for_setting_aside(rest), left, KEEP_AS_IS if when else ADD_ONE]))
    return rest


def _without_infinities(series: TimeSeries) -> TimeSeries:
    infinite = np.isinf(series.values)
    if not infinite.any():
        return series
    names = listed([repr(series.names[column]) for column in np.flatnonzero(infinite.any(axis=0))])
    series = replace(series, values=np.where(infinite, np.nan, series.values))
    return series.with_notes(f"Infinite values in {names} count as missing.")


def _notes(names: tuple[str, ...], faults: Mapping[int, str], when: str) -> list[str]:
    """One sentence for each fault, naming every column that has it."""
    by_fault: dict[str, list[str]] = {}
    for column, fault in sorted(faults.items()):
        by_fault.setdefault(fault, []).append(repr(names[column]))
    return [
        f"{SET_ASIDE} {listed(named, most=30)}: {when}{'it' if len(named) == 1 else 'each'} {fault}."
        for fault, named in by_fault.items()
    ]
