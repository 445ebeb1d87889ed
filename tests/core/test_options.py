import io
import sys

import numpy as np
import pytest

import causaltoolkit as toolkit
from causaltoolkit.cli import main
from causaltoolkit.cli.arguments import parse_options
from causaltoolkit.ranges import Choice, Number, Whole
from causaltoolkit.testing import linked_frame


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lag": True}, "lag must be a whole number of at least 1, not True"),
        ({"sampling_rate": 0}, "sampling_rate must be a number above 0"),
        ({"sampling_rate": np.inf}, "sampling_rate must be a number"),
        ({"alpha": np.nan}, "between 0 and 1"),
        ({"conditional": np.ones(2)}, "True or False"),
        ({"transform": {"gdp": "logdiff"}}, "Did you mean 'log_diff'"),
        ({"transform": "log"}, "takes a dict"),
        ({"blocks": {"a": []}}, "at least one column"),
        ({"blocks": {"a": ["x", "y"], "b": ["y"]}}, "'y' is in two blocks"),
        ({"blocks": 3}, "takes a dict"),
    ],
)
def test_a_value_out_of_range_is_named(options, message):
    with pytest.raises(toolkit.OptionError, match=message):
        toolkit.Options(**options)


def test_flags_mean_what_the_keywords_do():
    words = (
        "--transform a=log,b=rate c,d=none --blocks money=m1,rate --controls holiday --sampling-rate 250 -"
    )
    given = parse_options("run", [*words.split()], dict)
    assert given.pop("files") == ["-"]
    assert toolkit.Options(**given) == toolkit.Options(
        transform={"a": "log", "b": "rate", "c,d": "none"},
        blocks={"money": ["m1", "rate"]},
        controls="holiday",
        sampling_rate=250,
    )


@pytest.mark.parametrize("words", ["-", "--columns x y -"])
def test_a_dash_is_standard_input(monkeypatch, capsys, words):
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO(linked_frame().to_csv(index=False).encode()))
    )
    assert main(["run", "-m", "gc_var", *words.split()]) == 0
    assert "x -> y" in capsys.readouterr().out


@pytest.mark.parametrize("wrong", [{"depth": 9}, {"rate": "fast"}, {"shape": "round"}])
def test_the_core_checks_a_methods_own_options(method, wrong):
    ranges = {"depth": Whole(1, 8), "rate": Number(0), "shape": Choice("flat", "steep")}
    calls = method(options={"depth": None, "rate": 0.5, "shape": "flat"}, ranges=ranges)
    toolkit.run("probe", linked_frame(), rate=np.int64(2))
    with pytest.raises(toolkit.OptionError, match=next(iter(wrong))):
        toolkit.run("probe", linked_frame(), **wrong)
    assert [options.extra for _, options, _ in calls] == [{"depth": None, "rate": 2.0, "shape": "flat"}]


def test_an_untested_pair_is_no_link_and_no_part_of_the_correction(method):
    p_values, tested = np.full((3, 3), np.nan), np.zeros((3, 3), bool)
    p_values[0, 1], p_values[1, 0], tested[0, 1] = 0.04, 0.0, True
    method(answer=lambda *_: toolkit.Evidence(p_values=p_values, tested=tested))
    result = toolkit.run("probe", linked_frame(bystanders=1))
    assert result.tested.to_numpy().tolist() == result.adjacency.to_numpy().tolist() == tested.tolist()
    assert result.tests["p_adjusted"].tolist() == [0.04] and result.p_values.loc["y", "x"] == 1
