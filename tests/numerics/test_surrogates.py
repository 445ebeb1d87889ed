import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from causaltoolkit.numerics.surrogates import (
    MOST_SURROGATES,
    BlockShifts,
    StoppingRule,
    surrogate_test,
    tail_area,
)


@given(st.lists(st.integers(5, 150), min_size=1, max_size=6))
def test_shifts_are_permutations_that_keep_most_neighbours(lengths):
    runs = np.repeat(np.arange(len(lengths)), lengths)
    for order in BlockShifts(runs).draw(3, np.random.default_rng(0)):
        assert np.array_equal(np.sort(order), np.arange(len(runs)))
        assert np.count_nonzero(np.abs(np.diff(order)) != 1) <= 2 * max(12, len(runs) / 25)


def test_rows_stay_in_their_run_but_not_in_their_place():
    runs = np.repeat([0, 1, 2], [40, 130, 75])
    orders = BlockShifts(runs).draw(50, np.random.default_rng(0))
    assert (runs[orders] == runs).all()
    assert np.mean(orders == np.arange(len(runs))) < 0.04


@pytest.mark.parametrize("law", ["standard_normal", "standard_exponential"])
@pytest.mark.parametrize("wins", [2, 10])
def test_p_values_are_uniform_and_cheap_under_the_null(law, wins):
    draw = getattr(np.random.default_rng(0), law)
    p_values, nulls = zip(
        *(surrogate_test(draw(), draw, StoppingRule(wins=wins)) for _ in range(3000)), strict=True
    )
    for level in (0.01, 0.05, 0.2, 0.5):
        assert np.mean(np.array(p_values) <= level) == pytest.approx(level, abs=3 * (level / 3000) ** 0.5)
    assert np.mean([len(null) for null in nulls]) < MOST_SURROGATES / 4


def test_the_fitted_tail_is_right_far_beyond_the_surrogates():
    rng = np.random.default_rng(0)
    # The exact chance that an exponential draw gets a p-value below 1e-4, given the surrogates.
    grid = np.linspace(5, 25, 81)
    chances = []
    for null in rng.standard_exponential((150, 200)):
        chances.append(np.exp(-next(point for point in grid if tail_area(point, null) < 1e-4)))
    assert 0.4e-4 < np.mean(chances) < 2e-4


def test_a_count_is_drawn_exactly():
    rng = np.random.default_rng(0)
    assert [
        len(surrogate_test(observed, rng.standard_normal, StoppingRule(37))[1]) for observed in (-9, 1e9)
    ] == [37, 37]


def test_equal_surrogates_give_no_evidence():
    assert surrogate_test(0.0, np.zeros)[0] == 1
