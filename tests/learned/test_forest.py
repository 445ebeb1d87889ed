import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier

from causaltoolkit.options import Options
from causaltoolkit_methods._pair_classifier import forest
from causaltoolkit_methods._pair_classifier.calibration import calibrate, tail_areas


def tail_area(arrays, probability, length):
    return tail_areas(arrays, np.array([probability]), np.array([length])).item()


@settings(max_examples=10)
@given(st.integers(0, 1000))
def test_the_arrays_predict_as_scikit_learn_does(seed):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(200, 5)).astype(np.float32)
    rows[:, 0] = 1 + 2.0**-23 * rng.integers(0, 9, 200)  # neighbours in single precision
    labels = np.digitize(rows[:, 1] + rng.normal(size=200) + 2.0**21 * (rows[:, 0] - 1), [0, 2])
    fitted = RandomForestClassifier(8, max_leaf_nodes=20, random_state=seed).fit(rows, labels)
    ours = forest.from_scikit_learn(fitted).probabilities(rows)
    np.testing.assert_allclose(ours, fitted.predict_proba(rows), atol=1.5 / 255)


def test_cross_validation_stops_at_the_size_past_which_trees_do_not_help(monkeypatch):
    monkeypatch.setattr(forest, "BATCH", 2)
    monkeypatch.setattr(forest, "SIZES", (2, 10, 12, 14, 400))
    monkeypatch.setattr(forest, "LEAST_GAIN", 0.05)
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(300, 6))
    labels = (rows[:, 0] + rng.normal(size=300) > 0).astype(int)
    grown, record = forest.grow(rows, labels, np.arange(300), Options())
    assert record["trees"] == len(grown.feature) == 10
    assert list(record["cross_validation"]) == ["2", "10", "12"]


def test_twin_rows_stay_in_one_fold(monkeypatch):
    monkeypatch.setattr(forest, "BATCH", 10)
    monkeypatch.setattr(forest, "SIZES", (10,))
    rng = np.random.default_rng(0)
    twins = np.arange(100).repeat(4)
    _, record = forest.grow(
        rng.normal(size=(100, 3))[twins], rng.integers(2, size=100)[twins], twins, Options()
    )
    assert record["cross_validation"]["10"]["accuracy"] < 0.65


@pytest.mark.parametrize("area", [0.5, 0.05, 1e-3, 1e-4])
def test_tail_areas_of_uniform_probabilities_are_known(area):
    rng = np.random.default_rng(0)
    arrays = calibrate([50, 500], rng.random((2, 50_000)))
    assert tail_area(arrays, 1 - area, 200) == pytest.approx(area, rel=0.4 if area < 0.01 else 0.05)


def test_the_threshold_follows_the_length_and_passes_over_ties():
    uniform = np.linspace(0, 1, 1000)
    arrays = calibrate([50, 500], [uniform, np.maximum(uniform / 2, 0.3)])
    assert tail_area(arrays, 0.45, 500) < tail_area(arrays, 0.45, 150) < tail_area(arrays, 0.45, 50)
    assert tail_area(arrays, 0.3, 5000) == 1
