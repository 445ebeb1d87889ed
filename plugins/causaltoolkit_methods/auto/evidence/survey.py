"""Fits the three models of each variable: its forecast, the size of its noise, its change within a step."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.options import Options
from causaltoolkit.parallel import spread
from causaltoolkit_methods.auto.evidence.correlogram import Correlogram
from causaltoolkit_methods.auto.evidence.dictionary import chunks
from causaltoolkit_methods.auto.evidence.flow import FlowModel
from causaltoolkit_methods.auto.evidence.mean import MeanModel
from causaltoolkit_methods.auto.evidence.summaries import Measures, gather
from causaltoolkit_methods.auto.evidence.timeline import Timeline
from causaltoolkit_methods.auto.evidence.variance import VarianceModel


@dataclass(frozen=True)
class Survey:
    """The measurements of one system. Matrices are ``[effect, cause]``."""

    timeline: Timeline
    correlogram: Correlogram
    mean: Measures
    variance: Measures
    flow: Measures


def _measure(model: MeanModel | VarianceModel | FlowModel, targets: np.ndarray) -> Measures:
    return model.measure(targets)


def survey(series: TimeSeries, options: Options) -> Survey:
    def fit(model: MeanModel | VarianceModel | FlowModel, label: str) -> Measures:
        return gather(list(spread(_measure, model, chunks(model.dictionary), options, f"auto: {label}")))

    timeline = Timeline(series, options.lag or options.max_lag)
    correlogram = Correlogram(timeline)
    mean = fit(MeanModel(timeline, correlogram.distant), "forecasts")
    variance = fit(VarianceModel(timeline, mean["residuals"]), "variances")
    return Survey(timeline, correlogram, mean, variance, fit(FlowModel(timeline), "changes within a step"))
