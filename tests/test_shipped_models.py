"""The shipped models were trained through today's preparation, and the fingerprint that says so can fail."""

from importlib import import_module

import numpy as np
import pytest

from causaltoolkit.data.cleaning.prepare import prepare
from causaltoolkit.data.cleaning.treatment import WORDINGS, TreatmentLog
from causaltoolkit.learning import fingerprint
from causaltoolkit.learning.model_file import shipped_model

TOLERANCE = 0.005
NO_COLUMNS = np.zeros(0, dtype=int)


def returning(answer):
    return lambda *_, **__: answer


def unchanged(first, *_):
    return first


def nothing_like(first, *_):
    return np.zeros(first.shape, dtype=bool)


# For each rule: a name under data.cleaning, and the stand-in or the threshold that switches the rule off.
BEFORE_AND_AFTER = {
    "infinities": ("prepare._without_infinities", unchanged),
    "counters": ("transforms._counters", returning([])),
    "constant columns": ("prepare.unusable_columns", returning({})),
    "standardization": ("prepare._standardized", lambda s: s.with_values(s.values.T, np.ones(len(s.names)))),
    "copies": ("redundant._holds", lambda values, total, parts, digits: len(parts) > 1),
    "sums": ("redundant._suspected_sums", returning([])),
    "twin sensors": ("prepare._without_twins", unchanged),
}
STATIONARIZE = {
    "pretest": ("pretest.FEWEST_ROWS", np.inf),
    "inputs of few values": ("input_detection.FEW_VALUES", 0),
    "piecewise constant inputs": ("input_detection.STILL_SHARE", np.inf),
    "inputs of mostly one value": ("input_detection.USUAL_VALUE_SHARE", np.inf),
    "a coarse sensor is no input": ("input_detection._is_quantized", returning(False)),
    "periodic schedules": ("input_detection._period", returning(0)),
    "calendar schedules": ("input_detection._follows", returning(False)),
    "sums of sines": ("input_detection._has_recurrence", returning(False)),
    "logarithm": ("cleaner.growing_columns", returning(NO_COLUMNS)),
    "a response is not logged": ("cleaner.is_response", returning(False)),
    "scales of runs": ("panels.equalize_scales", returning(NO_COLUMNS)),
    "time effects": ("panels.remove_time_effects", returning(NO_COLUMNS)),
    "slopes of runs": ("panels.remove_slopes", returning(NO_COLUMNS)),
    "levels of runs": ("panels.remove_levels", returning(NO_COLUMNS)),
    "levels so far": ("panels.has_short_runs", returning(False)),
    "settling runs": ("panels.settles", lambda values, _: np.zeros(len(values), dtype=bool)),
    "calendar seasons": ("seasons.SeasonSearch.try_known", returning(None)),
    "periods of schedules": ("seasons.SeasonSearch.try_schedules", returning(None)),
    "spectral lines": ("seasons.SeasonSearch.try_lines", returning(None)),
    "an input's swings are no season": ("seasons.SeasonSearch._is_an_inputs", returning(False)),
    "response to a schedule": ("seasons._explained", lambda values, *_: np.zeros(len(values), dtype=bool)),
    "modulated seasons": ("seasons.modulation", returning(0)),
    "seasonal forecast": ("cleaner.subtract_seasonal_forecast", returning(NO_COLUMNS)),
    "shared shocks": ("events.shared_shocks", returning(NO_COLUMNS)),
    "outliers": ("events.OUTLIER", np.inf),
    "many outliers are replaced": ("cleaner.MOST_MASKED_OUTLIERS", np.inf),
    "recurring peaks": ("events.recurring_extremes", lambda fit, sizes, _: nothing_like(sizes)),
    "trends": ("drift._try_trends", returning(None)),
    "curved trends": ("drift.HIGHEST_DEGREE", 1),
    "level shifts": ("drift._try_shifts", returning(None)),
    "differences": ("workspace.Workspace.difference", returning(False)),
    "response to steps": ("levels.driven_levels", returning([])),
    "recurring shifts": ("levels.onsets", nothing_like),
    "cointegration": ("levels._keep_cointegrated_levels", returning(None)),
    "joint cointegration": ("cointegration.JOINT_MARGIN", np.inf),
    "clearer in levels": ("cointegration._clearer_in_levels", returning(False)),
    "a level acts on the variance": ("cointegration.VARIANCE_MARGIN", np.inf),
    "a level acts through its square": ("cointegration.SQUARE_MARGIN", np.inf),
    "volatility": ("cleaner.devolatilize", returning(NO_COLUMNS)),
    "noise floor": ("cleaner.add_noise_floor", returning(NO_COLUMNS)),
    "emptied columns come back": ("cleaner.EMPTIED", -1),
}
SWITCHES = BEFORE_AND_AFTER | {
    rule: (f"stationarize.{name}", off) for rule, (name, off) in STATIONARIZE.items()
}


@pytest.fixture(scope="module")
def today():
    return np.array(fingerprint.preparation_fingerprint())


@pytest.mark.parametrize("method", ["auto", "sigc", "sigc_tri", "rcc"])
def test_the_model_was_trained_through_todays_preparation(method, today):
    model = shipped_model(import_module(f"causaltoolkit_methods.{method}").__file__)
    message = f"The preparation has changed. Retrain with: causaltoolkit train {method}"
    np.testing.assert_allclose(model.recipe["preparation"], today, atol=TOLERANCE, err_msg=message)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # from infinities that are left in
@pytest.mark.parametrize("rule", SWITCHES)
def test_the_fingerprint_moves_without_any_one_rule(rule, today, monkeypatch):
    name, off = SWITCHES[rule]
    monkeypatch.setattr(f"causaltoolkit.data.cleaning.{name}", off)
    assert abs(fingerprint.preparation_fingerprint() - today).max() > 2 * TOLERANCE


def test_every_automatic_step_has_a_probe(monkeypatch):
    taken, written_into = set(), TreatmentLog.written_into

    def watched(log, series):
        taken.update(kind for kind, _ in log.steps)
        return written_into(log, series)

    monkeypatch.setattr(TreatmentLog, "written_into", watched)
    for series in fingerprint.probes().values():
        prepare(series)
    assert WORDINGS.keys() - taken == {"transform", "as asked", "control", "controlled"}
