"""Three stepwise regressions of each variable: of its mean, its variance, and its change within a step."""

from collections.abc import Callable

import numpy as np

from causaltoolkit import Options, TimeSeries
from causaltoolkit.parallel import spread
from causaltoolkit_methods.auto.evidence.correlogram import Correlogram
from causaltoolkit_methods.auto.evidence.dictionary import chunks
from causaltoolkit_methods.auto.evidence.flow import FlowModel
from causaltoolkit_methods.auto.evidence.mean import MeanModel
from causaltoolkit_methods.auto.evidence.naming import Measures
from causaltoolkit_methods.auto.evidence.timeline import Timeline
from causaltoolkit_methods.auto.evidence.variance import VarianceModel


class Survey:
    """The measurements of one system. Matrices are ``[effect, cause]``."""

    def __init__(self, series: TimeSeries, options: Options) -> None:
        self.timeline = timeline = Timeline(series, options.lag or options.max_lag)
        self.correlogram = Correlogram(timeline)
        self.mean = _fit(MeanModel(timeline, self.correlogram.distant), options, "forecasts")
        self.variance = _fit(VarianceModel(timeline, self.mean["residuals"]), options, "variances")
        self.flow = _fit(FlowModel(timeline), options, "changes within a step")


def _fit(model: MeanModel | VarianceModel | FlowModel, options: Options, label: str) -> Measures:
    measure: Callable = type(model).measure
    parts = list(spread(measure, model, chunks(model.dictionary), options, f"auto: {label}"))
    if len(parts) == 1:
        return parts[0]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
