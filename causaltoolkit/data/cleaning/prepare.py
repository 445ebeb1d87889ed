"""The preprocessing pipeline: screening, transformation, cleaning and controls, in use and in training."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from causaltoolkit.data.cleaning.controls import without_controls
from causaltoolkit.data.cleaning.formulas import are_independent
from causaltoolkit.data.cleaning.redundant import Screening, twin_columns
from causaltoolkit.data.cleaning.stationarize import Policy, stationarize
from causaltoolkit.data.cleaning.transforms import transformed
from causaltoolkit.data.cleaning.treatment import TreatmentLog
from causaltoolkit.data.cleaning.unusable import unusable_columns
from causaltoolkit.data.scale import standardize, standardize_rows
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import DataError
from causaltoolkit.text import Note

ADD_ONE = "Add another column or file."
EXPLAINED = 1e-5  # the share of its standard deviation below which the controls leave nothing of a column


def prepare(
    series: TimeSeries,
    *,
    make_stationary: bool = True,
    favoured: Collection[str] = (),
    transform: Mapping[str, str] | None = None,
    controls: Collection[str] = (),
    keep_levels: bool = False,
) -> TimeSeries:
    """Set unusable columns aside, standardize the rest and, by default, clean them.

    Parameters
    ----------
    favoured
        Of columns that repeat one another, these stay.
    transform
        For some columns, one of `transforms.TRANSFORMS`. It replaces the automatic logarithm and differences.
    controls
        Columns whose contribution is taken out of the others, and that are then dropped.
    keep_levels
        Remove only seasons, for a method that models trends and unit roots itself.

    Returns
    -------
    TimeSeries
        With the same rows, and with `units`, `treatment`, `exogenous`, `original` and notes filled in.

    Raises
    ------
    DataError
        If fewer than two columns are usable as they came.

    Examples
    --------
    >>> walks = np.random.default_rng(0).normal(size=(500, 2)).cumsum(axis=0)
    >>> prepare(TimeSeries.from_array(walks)).treatment
    {'x0': ('differenced',), 'x1': ('differenced',)}
    """
    if series.n_variables < 2:
        found = f"only one variable, {series.names[0]!r}" if series.names else "no variables"
        raise DataError(" ".join([f"The data hold {found}, and links need two.", ADD_ONE, *series.notes[:3]]))
    record, transform = TreatmentLog(series.names), transform or {}
    series = _without_infinities(series, record)
    raw = transformed(series, transform, make_stationary and not keep_levels, record)
    usable = _without(raw, unusable_columns(raw), record, controls)
    series = _standardized(usable)
    free = [column for column, name in enumerate(series.names) if name not in controls]
    parts = (series.select(free), usable.values[:, free]) if controls else (series, usable.values)
    screen = Screening(*parts, favoured, record)
    series = _without(series, {free[at]: fault for at, fault in screen.faults.items()}, record, controls)
    inputs = series.values[:, [name in controls for name in series.names]]
    if make_stationary:
        chosen = {name: how for name, how in transform.items() if how != "rate"}
        series = stationarize(series, Policy(raw, chosen, keep_levels), record)
    if inputs.size:
        series = _conditioned(series, inputs, controls, record)
    is_cleared = screen.is_cleared and series.original is None and not inputs.size
    if make_stationary and not keep_levels and not (is_cleared or are_independent(series.values)):
        series = _without_twins(series, favoured, record)
    return record.written_into(series)


def reasons_for_setting_aside(series: TimeSeries) -> list[Note]:
    """The last few notes of `prepare` on the columns that `series` has lost."""
    return [note for note in series.notes if isinstance(note, Note) and note.kind == "set aside"][-5:]


def _standardized(series: TimeSeries) -> TimeSeries:
    values = np.array(series.values.T, dtype=float, order="C")
    return series.with_values(values, standardize_rows(values))


def _without_infinities(series: TimeSeries, record: TreatmentLog) -> TimeSeries:
    infinite = np.isinf(series.values)
    if not infinite.any():
        return series
    record.add("infinite", [series.names[column] for column in np.flatnonzero(infinite.any(axis=0))])
    return replace(series, values=np.where(infinite, np.nan, series.values))


def _without(
    series: TimeSeries, faults: Mapping[int, str], record: TreatmentLog, controls: Collection[str] = ()
) -> TimeSeries:
    """`series` less the columns with `faults`. Fewer than two left, controls apart, is an error."""
    for column, fault in sorted(faults.items()):
        record.add("set aside", [series.names[column]], fault)
    if faults:
        series = series.select([column for column in range(series.n_variables) if column not in faults])
    left = [name for name in series.names if name not in controls]
    if len(left) < 2:
        reasons = reasons_for_setting_aside(record.written_into(series))
        count = f"Links need two variables, and {f'only {left[0]!r}' if left else 'none'} is left."
        raise DataError(" ".join([*reasons, count, ADD_ONE]))
    return series


def _conditioned(
    series: TimeSeries, inputs: np.ndarray, controls: Collection[str], record: TreatmentLog
) -> TimeSeries:
    """`series` given its `controls`, whose values before any cleaning are the `inputs`."""
    is_control = np.array([name in controls for name in series.names])
    cleaned = series.unscaled[:, is_control]
    present = [name for name in series.names if name in controls]
    series = series.select(np.flatnonzero(~is_control))
    for name in present:
        record.forget(name)
    record.add("control", present)
    record.add("controlled", series.names, " and ".join(present))
    if series.original is not None:
        original = without_controls(replace(series, values=series.original, scales=None), inputs)
        series = replace(series, original=standardize(original))
        # A column may have lost a season that its control has kept, or the reverse. Both forms cover both.
        is_changed = ~np.isclose(cleaned, inputs).all(axis=0)
        inputs = np.hstack([inputs, np.nan_to_num(cleaned[:, is_changed])])
    values = np.array(without_controls(series, inputs).T, order="C")
    deviations = standardize_rows(values)
    faults = dict.fromkeys(np.flatnonzero(~(deviations > EXPLAINED)).tolist(), "is given by the controls")
    return _without(series.with_values(values, deviations), faults, record)


def _without_twins(series: TimeSeries, favoured: Collection[str], record: TreatmentLog) -> TimeSeries:
    """Cleaning can reveal that two columns measure one thing. It never leaves fewer than two."""
    faults = twin_columns(series, favoured)
    if series.n_variables - len(faults) >= 2:
        return _without(series, faults, record)
    twin, fault = faults.popitem()
    note = Note(f"No link was tested: {series.names[twin]!r} {fault}.", "twins", series.names)
    return replace(_without(series, faults, record), exogenous=frozenset(series.names)).with_notes(note)
