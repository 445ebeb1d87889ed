import itertools
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.patches import FancyArrowPatch

import causaltoolkit as toolkit
from causaltoolkit.report.canvas import shortened, wrapped
from causaltoolkit.report.series_plot import MAX_POINTS, outline
from causaltoolkit.text import link_text


def arrows(axes):
    lines = [child for child in axes.get_children() if isinstance(child, FancyArrowPatch)]
    return [line for line in lines if line.get_linestyle() == "solid"]


def test_the_arrow_runs_from_cause_to_effect_and_shows_the_lag(result):
    axes = result.plot("graph").axes[0]
    place = {text.get_text(): text.get_position() for text in axes.texts}
    (arrow,) = arrows(axes)
    np.testing.assert_allclose(arrow._posA_posB, [place["rain"], place["river"]])
    assert "lag 2" in place


def test_more_evidence_is_a_wider_arrow(chain):
    strong, weak = arrows(chain(list("abc")).plot("graph").axes[0])
    assert strong.get_linewidth() > weak.get_linewidth()


def test_the_heat_map_has_causes_in_rows(result):
    axes = result.plot("heatmap").axes[0]
    cells = axes.images[0].get_array()
    assert np.unravel_index(cells.argmax(), cells.shape) == (0, 1)
    assert cells.mask.diagonal().all()
    assert (axes.get_ylabel(), axes.get_yticklabels()[0].get_text()) == ("cause", "rain")


@pytest.mark.parametrize("size", [2, 8, 9, 100])
def test_boxes_never_overlap(chain, size):
    figure = chain([f"temperature {i}" for i in range(size)]).plot("graph")
    figure.draw_without_rendering()
    names = [text for text in figure.axes[0].texts if text.get_text().startswith("temperature")]
    boxes = [text.get_bbox_patch().get_window_extent() for text in names]
    assert len(boxes) == size
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_past_a_hundred_variables_the_strongest_are_shown(chain):
    figure = chain([f"v{i}" for i in range(130)]).plot("heatmap")
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()][::99] == ["v30", "v129"]
    assert "100 of 130" in figure.get_supxlabel()


def test_names_stay_text_whatever_the_users_settings(chain, awkward_names, tmp_path):
    with matplotlib.rc_context({"text.usetex": True}):
        path = chain([r"$\frac$", *awkward_names[:-1]]).save(tmp_path / "links.svg")
    texts = {element.text for element in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")}
    assert {r"$\frac$", "<b>x</b>", "$a_b$", "=1+1", "降水量", r"bell\x07\x1b[31m\n"} <= texts


@pytest.mark.filterwarnings("error")
def test_a_character_that_no_font_has_is_spelt_out(chain):
    figure = chain([r"$\frac$", "\U0010fffd"]).plot()
    figure.draw_without_rendering()
    assert r"\U0010fffd" in [text.get_text() for text in figure.axes[0].texts]


@pytest.mark.parametrize(("suffix", "magic"), [(".png", b"\x89PNG"), (".pdf", b"%PDF")])
def test_saving_a_picture_opens_no_figure(weather, tmp_path, suffix, magic):
    result = toolkit.run("gc_var", weather[["rain", "wind"]])
    assert result.save(tmp_path / f"links{suffix}").read_bytes().startswith(magic)
    assert pyplot.get_fignums() == []


def test_the_line_breaks_between_runs(weather):
    result = toolkit.run("gc_var", weather.to_numpy().reshape(4, 100, 3))
    assert np.isnan(result.plot("series").axes[0].lines[0].get_ydata()).sum() == 3


def test_a_long_series_keeps_its_spikes():
    values = np.zeros(1_000_003)
    values[[17, 999_999]], values[500_000:600_000] = [9, -9], np.nan
    rows = outline(values)
    assert len(rows) <= MAX_POINTS
    assert {17, 999_999} <= set(rows)
    assert np.isnan(values[rows]).any()


def test_long_labels_stay_distinct_and_break_at_separators():
    assert len(set(shortened([f"{'a' * 30}{i}{'z' * 30}" for i in range(3)]))) == 3
    assert wrapped(["data_kempten.Mittelwert"], 20) == ["data_kempten.\nMittelwert"]


def test_an_arrow_between_right_to_left_names_is_pinned():
    assert link_text("rain", "river") == "rain → river"
    assert "\N{LEFT-TO-RIGHT MARK} → " in link_text("مطر", "نهر")


def test_an_unknown_kind_names_the_nearest(result):
    with pytest.raises(toolkit.OptionError, match="Did you mean 'heatmap'"):
        result.plot("heat map")


def test_the_response_plot_shows_the_response_in_the_columns_units(weather):
    result = toolkit.run("gc_var", weather.set_axis(["rain (mm)", "river (cm)", "wind"], axis=1))
    (axes,) = result.plot("response", 0, 1, steps=5, cumulative=True).axes
    expected = result.response(0, 1, 5, cumulative=True, direct=True)["estimate"]
    np.testing.assert_allclose(axes.lines[1].get_ydata(), expected)
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("lag (steps of 1 day)", "cumulative (cm per mm)")


@pytest.mark.parametrize(("kind", "options"), [("graph", {"cause": 0}), ("response", {"step": 3})])
def test_an_option_that_a_plot_lacks_is_refused(result, kind, options):
    with pytest.raises(toolkit.OptionError):
        result.plot(kind, **options)
    assert pyplot.get_fignums() == []


def test_the_graph_can_be_drawn_by_size_of_effect():
    a, b, c, d = np.random.default_rng(0).normal(size=(4, 3000))
    frame = pd.DataFrame({"a": a, "b": 1000 * (b + 0.3 * np.roll(a, 1)), "c": c, "d": d + 2 * np.roll(c, 1)})
    result = toolkit.run("gc_var", frame)
    axes = result.plot("graph", width="effect").axes[0]
    strong, weak = (arrow.get_linewidth() for arrow in axes.patches)
    assert strong > 1.7 * weak and "size of effect" in axes.get_title()
    with pytest.raises(toolkit.OptionError, match="width"):
        result.plot("graph", width="size")


def test_the_plot_of_lags_shows_each_link_at_its_lag(result, weather):
    axes = result.plot("lags").axes[0]
    assert axes.images[0].get_array().argmax(axis=1).tolist() == [2]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["rain → river"]
    assert (
        toolkit.run("gc_var", weather[["rain", "wind"]]).plot("lags").axes[0].get_title() == "No links found"
    )
