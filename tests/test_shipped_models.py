"""Whether the shipped models were trained through today's preparation, by a fingerprint that can fail."""

from importlib import import_module

import numpy as np
import pytest

from causaltoolkit.data.cleaning.prepare import prepare
from causaltoolkit.data.cleaning.stationarize import panels
from causaltoolkit.data.cleaning.stationarize.terms import Candidate
from causaltoolkit.data.cleaning.treatment import WORDINGS, TreatmentLog
from causaltoolkit.learning import fingerprint
from causaltoolkit.learning.model_file import shipped_model

TOLERANCE = 0.005
NO_COLUMNS = np.zeros(0, dtype=int)


def returning(answer):
    return lambda *_, **__: answer


def unchanged(first, *_):
    return first


def no_offer(fit, *_, **__):
    return Candidate("none", fit.columns, np.zeros(len(fit.columns)), list)


# For each rule: a name under data.cleaning, and the stand-in or the threshold that switches the rule off.
BEFORE_AND_AFTER = {
    "infinities": ("prepare._without_infinities", unchanged),
    "counters": ("transforms._counters", returning([])),
    "constant columns": ("prepare.unusable_columns", returning({})),
    "standardization": ("prepare._standardized", lambda s: s.with_values(s.values.T, np.ones(len(s.names)))),
    "copies": ("redundant._copies", returning([])),
    "sums": ("formulas.linear_relations", returning([])),
    "functions": ("formulas.suggested_filters", returning([])),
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
    "outages": ("cleaner.mask_outages", returning(None)),
    "logarithm": ("cleaner.growing_columns", returning(NO_COLUMNS)),
    "scales by class": ("volatility.scales_by_class", returning(np.ones((1, 1)))),
    "scales over time": ("volatility.scales_over_time", returning(np.ones((1, 1)))),
    "time effects": ("panels.time_effects", returning([])),
    "effects of runs": ("panels.run_effects", returning([])),
    "curves of runs": ("panels.PATHS", panels.PATHS[:2]),
    "levels so far": ("panels._recursive_means", no_offer),
    "settling runs": ("panels.settle", returning(False)),
    "calendar": ("cycles.Calendar._add_cycles", returning(None)),
    "spectral lines": ("spectral_lines.periods", returning([])),
    "a hill is no line": ("spectral_lines.SHARPNESS", (0, 0)),
    "a programme's lines": ("columns.is_customary", returning(True)),
    "seasons of runs": ("seasons.season_by_run", no_offer),
    "changing seasons": ("seasons.changes", returning([])),
    "weekdays": ("seasons.WEEKDAYS", 10**6),
    "outliers": ("cleaner.mask_outliers", returning(False)),
    "shared shocks": ("outliers.SHARED", 1),
    "many outliers are replaced": ("outliers.MOST_MASKED", np.inf),
    "recurring events": ("outliers.recurs", returning(False)),
    "recurring shifts": ("cleaner.recurs", returning(False)),
    "trends": ("trends.trend", no_offer),
    "curved trends": ("trends.HIGHEST_DEGREE", 1),
    "level shifts": ("trends.MOST_SHIFTS", 0),
    "measured inputs": ("trends.is_staircase", returning(False)),
    "differences": ("trends.unit_root", no_offer),
    "responses": ("families.Families.responses", returning([])),
    "cointegration": ("cleaner.cointegrated", returning(False)),
    "changes are no cointegration": ("cointegration._prefers_levels", returning(True)),
    "noise floor": ("cleaner.add_noise_floor", returning(NO_COLUMNS)),
    "emptied columns come back": ("cleaner.EXACT", -1),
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
