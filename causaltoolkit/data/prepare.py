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
from causaltoolkit.report.text import listed

MAX_REASONS = 5
TOO_FEW = "Links need two usable variables."


def prepare(
    series: TimeSeries, *, make_stationary: bool = True, favoured: Collection[str] = ()
) -> TimeSeries:
    """Set unusable columns aside, standardize the rest and, by default, stationarize them.

    Of columns that repeat one another, the `favoured` names stay. Fewer than two left is a DataError.
    """
    if series.n_variables < 2:
        found = f"only one variable, {series.names[0]!r}" if series.names else "no variables"
        raise DataError(
            " ".join([f"The data hold {found}. {TOO_FEW} Add a column or a file.", *series.notes[:3]])
        )
    n_earlier_notes = len(series.notes)

    def without(series: TimeSeries, faults: Mapping[int, str], when: str = "") -> TimeSeries:
        if not faults:
            return series
        kept = [column for column in range(series.n_variables) if column not in faults]
        notes = _notes(series.names, faults, when)
        if len(kept) < 2:
            reasons = [*series.notes[n_earlier_notes:], *notes][-MAX_REASONS:]
            cure = (
                "To test them as they are, pass stationarize=False (--no-stationarize)."
                if when
                else "Add another column."
            )
            left = f"only {series.names[kept[0]]!r} is left" if kept else "none is left"
            raise DataError(" ".join([*reasons, f"{TOO_FEW[:-1]}, and {left}.", cure]))
        return series.select(kept).with_notes(*notes)

    series = _without_infinities(series)
    series = without(series, unusable_columns(series))
    series = replace(series, values=standardize(series.values))
    series = without(series, redundant_columns(series, favoured))
    if not make_stationary:
        return series
    stationary = stationarize(series)
    if stationary.values is series.values or stationary.original is None:
        return stationary
    when = "once made stationary, "
    stationary = without(stationary, unusable_columns(stationary), when)
    return without(stationary, redundant_columns(stationary, favoured), when)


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
        f"Set aside {listed(named, most=30)}: {when}{'it' if len(named) == 1 else 'each'} {fault}."
        for fault, named in by_fault.items()
    ]
