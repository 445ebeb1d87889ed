import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree
from scipy.special import digamma

import causaltoolkit as toolkit
from causaltoolkit_methods.transfer_entropy.neighbours import NeighbourEstimator, to_grid


def by_search_tree(x, y, z, neighbours):
    """Frenzel & Pompe's estimate, on integer coordinates."""
    joint = np.vstack([x, y, z]).T
    radius = KDTree(joint).query(joint, neighbours + 1, p=np.inf)[0][:, -1] - 0.5

    def inside(*parts):
        points = np.vstack(parts).T
        return digamma(KDTree(points).query_ball_point(points, radius, p=np.inf, return_length=True))

    return digamma(neighbours) + np.mean(inside(z) - inside(x, z) - inside(y, z))


@given(st.integers(20, 255), st.integers(1, 3), st.integers(1, 3), st.integers(1, 15))
def test_one_cell_equals_a_search_tree(rows, x_size, z_size, neighbours):
    points = to_grid(
        np.random.default_rng(rows).standard_normal((x_size + z_size + 1, rows)).cumsum(axis=0) / 2
    )
    x, y, z = points[:x_size], points[x_size], points[x_size + 1 :]
    assert NeighbourEstimator(y, z, neighbours)([x])[0] == pytest.approx(by_search_tree(x, y, z, neighbours))


@pytest.mark.parametrize("strength", [0.0, 0.5, 1.0])
def test_equals_the_gaussian_closed_form(driven, strength):
    values = driven(lambda cause: strength * cause, rows=5000)
    result = toolkit.run("transfer_entropy", values, lag=1, neighbours=5, surrogates=19, stationarize=False)
    nats = result.description.links["statistics"]
    assert nats[0, 1] == pytest.approx(0.5 * np.log1p(strength**2), abs=0.025)
    assert nats[1, 0] == pytest.approx(0, abs=0.025)


def test_conditional_information_equals_the_gaussian_closed_form():
    z, x, y = np.random.default_rng(0).standard_normal((3, 5000))
    estimator = NeighbourEstimator(to_grid((y + x + z) / 3**0.5), to_grid(z[None]), 5)
    assert estimator([to_grid((x + z)[None] / 2**0.5)])[0] == pytest.approx(0.5 * np.log(2), abs=0.03)


def test_finds_a_link_on_the_variance_alone():
    cause, noise = np.random.default_rng(0).standard_normal((2, 400))
    result = toolkit.run(
        "transfer_entropy", np.column_stack([cause, noise * np.exp(0.7 * np.roll(cause, 1))])
    )
    assert result.direction("x0", "x1") == "->"


def test_its_p_values_survive_the_correction_for_thousands_of_pairs(driven):
    assert (
        toolkit.run("transfer_entropy", driven(lambda cause: cause)).p_values.to_numpy()[0, 1] < 0.05 / 2450
    )


def test_runs_that_differ_in_spread_make_no_link():
    rng = np.random.default_rng(0)
    runs = [scale * rng.standard_normal((80, 2)) for scale in (0.2, 1, 5, 0.5, 3, 10)]
    assert toolkit.run("transfer_entropy", runs, stationarize=False).p_values.to_numpy().min() > 0.01
