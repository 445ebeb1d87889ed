"""Near-copies must neither hide a link nor make one."""

import numpy as np
import pandas as pd
import pytest

import causaltoolkit as toolkit


def gauges(seed, effect):
    """Two wandering levels, each logged as the first, the mean and the last value of every hour."""
    rng = np.random.default_rng(seed)
    moves = rng.normal(size=(2, 600, 12))
    moves[1, 1:] += effect * moves[0, :-1].mean(axis=1, keepdims=True)
    columns = {}
    for name, level in zip("xy", moves.reshape(2, -1).cumsum(axis=1).reshape(moves.shape), strict=True):
        columns |= {
            f"{name} first": level[:, 0],
            f"{name} mean": level.mean(axis=1),
            f"{name} last": level[:, -1],
        }
    return pd.DataFrame(columns)


def between_groups(result):
    return {(cause[0], effect[0]) for cause, effect in result.graph.edges if cause[0] != effect[0]}


@pytest.mark.parametrize("method", ["auto", "gc_var"])
def test_a_link_between_two_groups_is_found_and_none_is_made_up(method):
    linked, unlinked = (
        [between_groups(toolkit.run(method, gauges(seed, size))) for seed in range(10)] for size in (0.3, 0)
    )
    assert sum(("x", "y") in links for links in linked) >= 9
    assert sum(map(bool, unlinked)) <= 2


def test_a_hidden_link_is_reported_once_and_the_other_candidates_are_named():
    results = (toolkit.run("gc_var", gauges(seed, 0.2)) for seed in range(10))
    result = next(one for one in results if any("stands for" in note for note in one.notes))
    assert [pair for pair in result.graph.edges if pair[0][0] != pair[1][0]] == [("x last", "y last")]
    assert any(note.startswith("'x last' also stands for 'x first' and 'x mean'") for note in result.notes)


def test_series_that_only_share_a_wandering_level_are_no_near_copies():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(800, 1)).cumsum(axis=0) + 3 * rng.normal(size=(800, 3))
    assert toolkit.run("gc_var", values, lag=1).tests["df_resid"].nunique() == 1  # all given the third
