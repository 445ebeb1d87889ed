"""Each kind of nuisance, with and without a link. The false_links suite measures the same at full size."""

import numpy as np
import pytest

import causaltoolkit as toolkit
from causaltoolkit.bench.systems import lagged_pair
from causaltoolkit.learning.simulators.nuisance import KINDS, overlay, unlinked


def links(draw, count, **options):
    rng = np.random.default_rng(0)
    return np.array([toolkit.run("gc_var", draw(rng), **options).adjacency.to_numpy() for _ in range(count)])


@pytest.mark.parametrize("kind", KINDS)
def test_unlinked_pairs_stay_unlinked(kind):
    assert links(lambda rng: unlinked(kind, 200, rng), 80).any(axis=(1, 2)).mean() <= 0.125


@pytest.mark.parametrize("kind", KINDS)
def test_a_link_survives(kind):
    assert links(lambda rng: overlay(kind, lagged_pair(200, rng), rng), 50)[:, 0, 1].mean() >= 0.8


@pytest.mark.parametrize("kind", ["trend", "season", "level_shift", "shock"])
def test_the_textbook_test_is_fooled(kind):
    found = links(lambda rng: unlinked(kind, 200, rng), 30, stationarize=False, variance="classical")
    assert found.any(axis=(1, 2)).mean() >= 0.25


def test_slow_pairs_have_their_stated_memory():
    values = unlinked("ar95", 20_000, np.random.default_rng(0))
    assert np.corrcoef(values[1:, 0], values[:-1, 0])[0, 1] == pytest.approx(0.95, abs=0.01)


def test_an_unknown_kind_is_named():
    with pytest.raises(ValueError, match="'tide'"):
        unlinked("tide", 50, np.random.default_rng(0))
