"""Models that users trained with earlier releases keep their answers, and models say what they read."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import causaltoolkit as toolkit
import causaltoolkit_methods
from causaltoolkit.testing import linked_frame

FORMATS = ("format_1", "format_2")  # folders of small models and their answers, from the release of each
NAMES = ("sigc", "sigc_literal", "sigc_tri", "rcc")


def shipped(method):
    return toolkit.Model.load(Path(causaltoolkit_methods.__file__).with_name(method) / "model.npz")


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("version", FORMATS)
def test_a_model_of_each_format_gives_its_stored_scores(version, name):
    folder = Path(__file__).with_name(version)
    stored = json.loads((folder / "answers.json").read_text("utf-8"))
    method, model = name.removesuffix("_literal"), folder / f"{name}.npz"
    result = toolkit.run(method, np.array(stored["values"]), model=model, stationarize=False)
    np.testing.assert_allclose(result.scores.to_numpy(), stored["scores"][name], atol=0.02)


@pytest.mark.parametrize("method", ["sigc", "sigc_tri", "rcc"])
def test_features_are_found_by_name_and_not_by_position(method):
    model, data = shipped(method), linked_frame(40)
    last = len(model.features) - 1
    assert len(set(model.features)) == last + 1 > model.arrays["feature"].max()
    arrays = {**model.arrays, "feature": last - model.arrays["feature"]}
    reordered = replace(model, arrays=arrays, features=model.features[::-1])
    assert toolkit.run(method, data, model=reordered).scores.equals(toolkit.run(method, data).scores)


def test_a_feature_that_this_release_lacks_is_named():
    model = replace(shipped("sigc"), features=("x -> y: phase of the moon",))
    with pytest.raises(toolkit.DataError, match="phase of the moon"):
        toolkit.run("sigc", linked_frame(), model=model)
