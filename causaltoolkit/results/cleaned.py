"""The analysed data in the user's units, and statsmodels' vector autoregression of them."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from causaltoolkit.data.cleaning.transforms import in_unit
from causaltoolkit.data.cleaning.treatment import moment
from causaltoolkit.data.series import TimeSeries, Unit
from causaltoolkit.errors import DataError

if TYPE_CHECKING:
    from statsmodels.tsa.vector_ar.var_model import VARResultsWrapper


def cleaned_frame(series: TimeSeries, prepared: TimeSeries) -> pd.DataFrame:
    """The `prepared` values, each column about the mean that it has in `series` on the same rows."""
    columns = {}
    for name, values in zip(prepared.names, prepared.unscaled.T, strict=True):
        unit = prepared.units.get(name, Unit())
        removed = in_unit(series.values[:, series.names.index(name)], unit, series) - unit.scale * values
        columns[name] = unit.scale * values + removed[np.isfinite(removed)].mean()
    index = pd.Index(series.steps) if series.times is None else series.times
    if series.n_runs > 1:
        runs = np.take(series.run_names, series.runs) if series.run_names else series.runs
        index = pd.MultiIndex.from_arrays([runs, index], names=["run", index.name or "time"])
    return pd.DataFrame(columns, index)


def fitted_var(series: TimeSeries, prepared: TimeSeries, settings: Mapping[str, Any]) -> VARResultsWrapper:
    """Incomplete rows at either end are left out. statsmodels would let a lag span any other break."""
    from statsmodels.tools.sm_exceptions import ValueWarning
    from statsmodels.tsa.api import VAR

    if prepared.n_runs > 1:
        raise DataError(
            f"statsmodels' VAR takes one unbroken series, and these data have {prepared.n_runs:,} runs. "
            "Analyse one run, or use `response`, which pools them."
        )
    rows = np.flatnonzero(prepared.depth() >= 0)
    if len(breaks := np.flatnonzero(np.diff(prepared.steps[rows]) > 1)):
        row = int(rows[breaks[0]])
        is_given = series.depth(prepared.positions_in(series.names))[row + 1] < 1
        cure = (
            "Fill it, or analyse a part without gaps." if is_given else "stationarize=False keeps that value."
        )
        raise DataError(
            f"statsmodels' VAR takes one unbroken series, and the {'' if is_given else 'cleaned '}data "
            f"have a gap after {moment(prepared, row)}. {cure}"
        )
    affordable = (len(rows) - prepared.n_variables - 1) // (prepared.n_variables + 1)
    if affordable < (settings["lag"] or 1):
        raise DataError(
            f"{len(rows):,} complete rows are too few for a VAR of all variables. Pick some with columns=."
        )
    frame = cleaned_frame(series, prepared).iloc[rows]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ValueWarning)  # about dates without a stated frequency
        model = VAR(frame if isinstance(frame.index, pd.DatetimeIndex) else frame.reset_index(drop=True))
    usual = round(12 * (len(rows) / 100) ** 0.25)  # Schwert's rule, which statsmodels uses too
    try:
        highest = min(settings["max_lag"] or usual, max(affordable // 2, 1))
        return model.fit(settings["lag"] or max(model.select_order(highest).aic, 1))
    except np.linalg.LinAlgError:
        raise DataError(
            "The past predicts a variable exactly, so no VAR can be chosen. Leave it out."
        ) from None
