"""Which links a method finds in one series: check, prepare, gather evidence, decide."""

import os
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from causaltoolkit import registry
from causaltoolkit.data.prepare import prepare, reasons_for_setting_aside
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import DataError, OptionError
from causaltoolkit.evidence import BLANKS, Evidence
from causaltoolkit.hookspec import MethodInfo
from causaltoolkit.inference.bootstrap import stability
from causaltoolkit.inference.decision import decide
from causaltoolkit.inference.gathering import gather
from causaltoolkit.inference.prior import named_variables, wanted_pairs
from causaltoolkit.learning.model_file import Model
from causaltoolkit.options import Options
from causaltoolkit.parallel import blas_threads_for
from causaltoolkit.registry import Method
from causaltoolkit.text import counted, listed


@dataclass(frozen=True, eq=False)
class Detection:
    """The data as the method saw them, and ``[cause, effect]`` matrices over all columns as they came."""

    prepared: TimeSeries
    evidence: Evidence
    tested: np.ndarray
    links: np.ndarray
    stability: np.ndarray | None


def detect(method: Method, series: TimeSeries, options: Options) -> Detection:
    _check_size(method.info, series, options)
    wanted = wanted_pairs(series.names, options)
    favoured = named_variables(series.names, options)
    settings = options if options.model is None else replace(options, model=_model(method, options.model))

    with blas_threads_for(series.values.size):
        prepared = prepare(series, make_stationary=options.stationarize, favoured=favoured)
        evidence, tested = _evidence(method, series.names, wanted, prepared, settings)
        survival = None
        if options.bootstrap:
            kept = _positions(series.names, prepared)
            find_links = partial(_links_in_resample, method, tested[np.ix_(kept, kept)])
            survival = _widen(stability(find_links, prepared, settings), kept, series.n_variables)

    return Detection(prepared, evidence, tested, decide(evidence, tested, options), survival)


def _check_size(info: MethodInfo, series: TimeSeries, options: Options) -> None:
    if misfit := _misfit(info, series):
        others = [other.info for other in registry.survey()[0] if other.info.uses_time_order]
        fitting = [other.name for other in others if not _misfit(other, series)]
        cure = f"These methods will do: {', '.join(fitting)}." if fitting else "No installed method will do."
        raise DataError(f"{info.name} {misfit}. {cure}")
    longest = int(series.reach.max(initial=0)) + 1
    if longest == 1:
        raise DataError(
            "No two rows are consecutive time steps of one run. Check the time and group columns."
        )
    if options.lag is not None and options.lag >= longest:
        raise DataError(f"lag={options.lag} is too long: the data hold at most {longest:,} steps in a row.")


def _misfit(info: MethodInfo, series: TimeSeries) -> str | None:
    if series.n_rows < info.min_rows:
        return f"needs at least {info.min_rows:,} rows, and the data have {series.n_rows:,}"
    if info.max_rows is not None and series.n_rows > info.max_rows:
        return f"takes at most {info.max_rows:,} rows, and the data have {series.n_rows:,}"
    if info.max_variables is not None and series.n_variables > info.max_variables:
        most = counted(info.max_variables, "variable")
        return f"takes at most {most}, and the data have {series.n_variables:,} (columns= picks some)"
    return None


def _model(method: Method, given: object) -> Model:
    name = method.info.name
    if not method.learns:
        raise OptionError(f"{name} is not a learned method, so it takes no model.")
    model = Model.load(given) if isinstance(given, str | os.PathLike) else given
    if not isinstance(model, Model):
        raise OptionError(f"model must be the path of a file that `train` saved, not {type(given).__name__}.")
    if model.method != name:
        raise OptionError(f"That model was trained for {model.method!r}, not for {name!r}.")
    return model


def _evidence(
    method: Method, names: tuple[str, ...], wanted: np.ndarray, prepared: TimeSeries, options: Options
) -> tuple[Evidence, np.ndarray]:
    """The evidence and the pairs tested, over all `names`, of which `prepared` may lack some."""
    if prepared.n_variables == len(names):
        return gather(method, prepared, wanted, options)
    kept = _positions(names, prepared)
    pairs = wanted[np.ix_(kept, kept)]
    if not pairs.any():
        lost = listed([repr(name) for name in names if name not in prepared.names])
        reasons = reasons_for_setting_aside(prepared)
        raise DataError(" ".join([f"Without {lost}, no pair that you asked for is left.", *reasons]))
    evidence, tested = gather(method, prepared, pairs, options)
    arrays: dict = {
        name: _widen(matrix, kept, len(names), blank)
        for name, blank in BLANKS.items()
        if (matrix := getattr(evidence, name)) is not None
    }
    return replace(evidence, **arrays), _widen(tested, kept, len(names))


def _links_in_resample(
    method: Method, pairs: np.ndarray, resample: TimeSeries, options: Options
) -> np.ndarray:
    prepared = prepare(resample, make_stationary=False)  # fewer rows can leave a column constant
    return decide(*_evidence(method, resample.names, pairs, prepared, options), options)


def _positions(names: tuple[str, ...], prepared: TimeSeries) -> np.ndarray:
    kept = set(prepared.names)
    return np.flatnonzero([name in kept for name in names])


def _widen(matrix: np.ndarray, columns: np.ndarray, size: int, blank: object = 0) -> np.ndarray:
    """A `size` by `size` matrix that holds `matrix` at these `columns`, and `blank` elsewhere."""
    wide = np.full((size, size), blank, dtype=matrix.dtype)
    wide[np.ix_(columns, columns)] = matrix
    return wide
