import json
import pickle

import numpy as np
import pandas as pd
import pytest

import causaltoolkit as toolkit
from causaltoolkit.errors import OptionError
from causaltoolkit.learning import model_file
from causaltoolkit.learning.labelled import truth_matrix
from causaltoolkit.testing import linked_frame
from causaltoolkit_methods._pair_classifier import forest
from causaltoolkit_methods._pair_classifier.vectors import PairFeatures


@pytest.fixture(autouse=True)
def small_forests(monkeypatch):
    monkeypatch.setattr(forest, "BATCH", 8)
    monkeypatch.setattr(forest, "SIZES", (8,))
    monkeypatch.setattr(PairFeatures, "null_lengths", (30,))


def noise_frame(seed):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(50, 2)), columns=["x", "y"])


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("sigc", {"pairs": 60}),
        ("sigc_tri", {"triples": 40}),
        ("rcc", {"pairs": 40}),
        ("sigc", {"pairs": 40, "reading": "literal"}),
    ],
)
def test_a_saved_model_answers_as_the_one_in_memory(method, options, tmp_path):
    model = toolkit.train(method, out=tmp_path / "model.npz", **options)
    assert options.items() <= toolkit.Model.load(tmp_path / "model.npz").recipe.items()
    saved, held, shipped = (
        toolkit.run(method, linked_frame(), model=given).scores
        for given in (tmp_path / "model.npz", model, None)
    )
    assert saved.equals(held)
    assert not saved.equals(shipped)


def test_the_seed_decides_the_model():
    first, again, other = (toolkit.train("rcc", pairs=40, seed=seed).arrays for seed in (1, 1, 2))
    assert all(np.array_equal(first[name], again[name]) for name in first)
    assert not np.array_equal(first["threshold"], other["threshold"])


def test_it_learns_what_the_users_labels_say_even_when_they_are_backwards():
    examples = [(linked_frame(50, seed=seed), "<-") for seed in range(10)]
    examples += [(noise_frame(seed), "none") for seed in range(10)]
    model = toolkit.train("sigc", examples, pairs=40)
    assert toolkit.run("sigc", linked_frame(50, seed=99), model=model).direction("x", "y") == "<-"


def test_a_list_of_files_trains_and_none_of_them_is_written_over(tmp_path):
    lines = ["File,Cause,Effect"]
    for seed in range(6):
        linked_frame(50, seed=seed).to_csv(tmp_path / f"linked{seed}.csv", index=False)
        noise_frame(seed).to_csv(tmp_path / f"noise{seed}.csv", index=False)
        lines += [f"linked{seed}.csv, x, y", f"noise{seed}.csv,,"]
    (tmp_path / "list.csv").write_text("\n".join(lines))
    model = toolkit.train("sigc", tmp_path / "list.csv", pairs=40)
    assert toolkit.run("sigc", linked_frame(50, seed=99), model=model).direction("x", "y") == "->"
    for name in ("list.csv", "noise3.csv"):
        with pytest.raises(toolkit.DataError, match="one of the input files"):
            toolkit.train("sigc", tmp_path / "list.csv", out=tmp_path / name)


@pytest.mark.parametrize(
    "truth",
    [
        "->",
        1,
        [("a", "b")],
        {("a", "b")},
        ("a", "b"),
        [[0, 1], [0, 0]],
        np.array([[True, True], [False, True]]),
        pd.DataFrame([[0, 0], [1, 0]], index=["b", "a"], columns=["b", "a"]),
        pd.DataFrame({"effect": ["b"], "lag": [2], "cause": ["a"]}),
    ],
)
def test_every_way_to_state_a_link_gives_the_same_truth(truth):
    assert truth_matrix(truth, ("a", "b")).tolist() == [[False, True], [False, False]]


@pytest.mark.parametrize(
    ("examples", "message"),
    [
        ([], "no examples"),
        (3, "list of"),
        ([noise_frame(0)], "Example 1 is not"),
        ([(noise_frame(0), "=>")], "Example 1: Unknown label"),
        ([(noise_frame(0), [("x", "z")])], "Unknown variable 'z'"),
        ([(noise_frame(0), np.zeros((3, 3)))], "2 x 2 matrix"),
        ([(noise_frame(0), None)], "2 x 2 matrix"),
        ([(linked_frame(50, bystanders=1), "->")], "needs two variables"),
        ([(linked_frame(50), "->")] * 6, "have 6 and 0"),
        ("missing.csv", "Cannot open"),
    ],
)
def test_bad_examples_are_named(examples, message):
    with pytest.raises(toolkit.DataError, match=message):
        toolkit.train("sigc", examples)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("gc_var", {}, "learns nothing"),
        ("sigc", {"pairs": 3}, "pairs must be"),
        ("sigc", {"pair": 300}, "Did you mean 'pairs'"),
        ("sigc", {"reading": "litteral"}, "Did you mean 'literal'"),
        ("sigc", {"alpha": 0.1}, "training option 'alpha'"),
    ],
)
def test_bad_options_are_refused_before_the_work(method, options, message):
    with pytest.raises(OptionError, match=message):
        toolkit.train(method, **options)


def test_files_that_are_not_models_are_refused(tmp_path, monkeypatch):
    path = tmp_path / "model.npz"

    def refused(message):
        with pytest.raises(toolkit.DataError, match=message):
            toolkit.run("sigc", linked_frame(), model=path)

    refused("Cannot open")
    for content in (b"", b"x,y\n1,2\n", pickle.dumps({"forest": 1})):
        path.write_bytes(content)
        refused("not a causaltoolkit model")
    np.savez(path, header=json.dumps({"format_version": 99}))
    refused("Upgrade")
    toolkit.Model("sigc", {"waves": np.zeros(999)}, {"reading": "series"}).save(path)
    refused("damaged")
    monkeypatch.setattr(model_file, "MAX_BYTES", 999)
    refused("not a causaltoolkit model")
