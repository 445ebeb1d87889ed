"""A link, a link or a shared driver, or no direction: how the core decides, and how each is shown."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import causaltoolkit as toolkit


def ar(rng, rows, memory=0.5):
    return lfilter([1], [1, -memory], rng.normal(size=rows))


def link_and_followers(seed, sensor_noise=1.0):
    """x drives y a step later. A hidden series reaches a and b, whose sensors are noisy."""
    rng = np.random.default_rng(seed)
    x, hidden, noise = ar(rng, 1500), ar(rng, 1500, 0.9), sensor_noise * rng.normal(size=(2, 1500))
    columns = {
        "x": x,
        "y": 0.5 * np.roll(x, 1) + ar(rng, 1500),
        "a": hidden + noise[0],
        "b": hidden + noise[1],
    }
    return pd.DataFrame(columns)


@pytest.fixture(scope="module")
def result():
    return toolkit.run("gc_var", link_and_followers(0))


@pytest.mark.parametrize("sensor_noise", [0.4, 1, 4])
@pytest.mark.parametrize("method", ["gc_var", "toda_yamamoto", "gc_kernel"])
def test_a_tests_links_between_followers_are_marked_and_a_true_one_is_not(method, sensor_noise):
    edges = pd.concat(toolkit.run(method, link_and_followers(seed, sensor_noise)).edges for seed in range(4))
    marks = edges.groupby(edges["cause"] + edges["effect"])["possibly_confounded"].mean()
    assert marks["xy"] == 0
    assert marks.filter(["ab", "ba"]).min() == 1


def test_print_sets_marked_links_apart_and_does_not_say_that_they_act(result):
    firm, marked = str(result).split("\n\n")[:2]
    assert "A shared driver could explain 2 of them." in firm
    assert "x raises y" in firm and "a -> b" not in firm
    assert marked.startswith("A link, or a driver that both share:")
    assert marked.count("goes with a rise") == 2 and "raises" not in marked


def test_a_marked_sentence_names_an_effect_that_is_called_it():
    assert ") in it" in str(toolkit.run("gc_var", link_and_followers(0).rename(columns={"b": "it"})))


def test_every_export_holds_the_mark(result, tmp_path):
    marks = {("x", "y"): False, ("a", "b"): True, ("b", "a"): True}
    tables = (
        pd.read_csv(result.save(tmp_path / "r.csv")),
        toolkit.load_result(result.save(tmp_path / "r.json")).edges,
    )
    for table in tables:
        assert table.set_index(["cause", "effect"])["possibly_confounded"].to_dict() == marks
    graph = nx.read_graphml(result.save(tmp_path / "r.graphml"))
    assert nx.get_edge_attributes(graph, "possibly_confounded") == marks
    for suffix, mark in (("md", "ᵇ"), ("tex", r"\textsuperscript{b}")):
        text = result.save(tmp_path / f"r.{suffix}").read_text("utf-8")
        assert text.count(f"yes{mark}") == 2 and f"{mark}A link, or shared driver." in text
    findings = result.save(tmp_path / "r.html").read_text("utf-8").split("<figure")[0]
    firm, marked = findings.split('id="marked"')
    assert (firm.count("<li>"), marked.count("<li>")) == (1, 2)
    assert str(toolkit.compare(link_and_followers(0), "gc_var")).count("or shared driver") == 2


def test_every_plot_shows_the_mark(result):
    arrows = [one for one in result.plot("graph").axes[0].patches if one.get_arrowstyle().arrow == "-|>"]
    assert sorted(arrow.get_alpha() is None for arrow in arrows) == [False, False, True]
    assert [text.get_text()[-1] for text in result.plot("heatmap").axes[0].texts].count("?") == 2
    corners = [text.get_text() for axes in result.plot("response").axes for text in axes.texts]
    assert corners.count("or a shared driver") == 2


def test_a_result_that_was_saved_without_marks_claims_none(result, tmp_path):
    path = result.save(tmp_path / "r.json")
    content = json.loads(path.read_text("utf-8"))
    del content["matrices"]["possibly_confounded"]
    path.write_text(json.dumps(content | {"format_version": 2}))
    assert "possibly_confounded" not in toolkit.load_result(path).edges


def run_with(evidence, **options):
    class Fixed:
        @toolkit.hookimpl
        def describe(self):
            return toolkit.MethodInfo("fixed", "For tests")

        @toolkit.hookimpl
        def find_evidence(self):
            return toolkit.Evidence(**{name: np.array(cells) for name, cells in evidence.items()})

    toolkit.register(Fixed)
    x, noise = np.random.default_rng(0).normal(size=(2, 300))
    return toolkit.run("fixed", {"x": x, "y": x + noise}, **options)


AT_ONCE = {"p_values": [[1, 0], [1, 1]], "within_step": [[0, 1], [1, 0]]}


@pytest.mark.parametrize(("own", "marked"), [({}, True), ({"possibly_confounded": np.zeros((2, 2))}, False)])
def test_a_link_within_the_step_is_marked_unless_the_method_vouches_for_it(own, marked):
    assert run_with(AT_ONCE | own).edges["possibly_confounded"].tolist() == [marked]


@pytest.mark.parametrize(("changes", "options"), [({}, {"min_lag": 1}), ({"p_values": np.eye(2)}, {})])
def test_with_min_lag_or_two_arrows_within_the_step_the_pair_only_moves_together(changes, options):
    result = run_with(AT_ONCE | changes, **options)
    assert result.edges.empty
    assert result.same_step[["first", "second"]].to_numpy().tolist() == [["x", "y"]]
