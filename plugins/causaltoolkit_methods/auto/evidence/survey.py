"""Fits the three models of each variable: its forecast, the size of its noise, its change within a step."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.options import Options
from causaltoolkit.parallel import spread
from causaltoolkit_methods.auto.evidence.flow import FlowModel
from causaltoolkit_methods.auto.evidence.mean import MeanModel
from causaltoolkit_methods.auto.evidence.pursuit import chunks
from causaltoolkit_methods.auto.evidence.summaries import Measures, gather
from causaltoolkit_methods.auto.evidence.timeline import Timeline
from causaltoolkit_methods.auto.evidence.variance import VarianceModel


@dataclass(frozen=True)
class Survey:
    """The measurements of one system. Matrices are ``[effect, cause]``."""

    timeline: Timeline
    mean: Measures
    variance: Measures
    flow: Measures


def _measure(model: MeanModel | VarianceModel | FlowModel, targets: np.ndarray) -> Measures:
    # The stacks of matrices fill the memory of a large system, and the network reads single precision anyway.
    measures = model.measure(targets).items()
    return {name: part.astype(np.float32) if part.ndim == 3 else part for name, part in measures}


def survey(series: TimeSeries, options: Options) -> Survey:
    def fit(model: MeanModel | VarianceModel | FlowModel, label: str) -> Measures:
        return gather(list(spread(_measure, model, chunks(model.dictionary), options, f"auto: {label}")))

    timeline = Timeline(series, options.lag or options.max_lag)
    mean = fit(MeanModel(timeline), "forecasts")
    variance = fit(VarianceModel(timeline, mean["residuals"]), "variances")
    return Survey(timeline, mean, variance, fit(FlowModel(timeline), "changes within a step"))
