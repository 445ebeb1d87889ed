"""Each public check catches a method that breaks its promise."""

import warnings
from dataclasses import replace

import numpy as np
import pytest

from causaltoolkit import Evidence, testing


def honest(series, options, pairs):
    windows = series.windows(1)
    z = windows.past[:, :, 0].T @ windows.present / np.sqrt(len(windows))
    return Evidence(links=abs(z) > 5, scores=abs(z))


def backwards(series, options, pairs):
    found = honest(series, options, pairs)
    return Evidence(links=found.links.T, scores=found.scores.T)


def favours_the_first(series, options, pairs):
    found = honest(series, options, pairs)
    return replace(found, scores=found.scores + np.tri(len(pairs)))


def unseeded(series, options, pairs):
    return Evidence(links=pairs, scores=np.random.default_rng().random(pairs.shape))


def writes(series, options, pairs):
    series.values.base[:] *= 2
    return honest(series, options, pairs)


def gives_up_if(is_hard):
    return lambda series, options, pairs: (
        Evidence(links=~pairs) if is_hard(series, pairs) else honest(series, options, pairs)
    )


def also(side_effect):
    return lambda *given: (side_effect(), honest(*given))[1]


def test_an_honest_method_passes(method):
    calls = method(answer=honest)
    testing.check_method("probe")
    assert len(calls) > len(testing.CHECKS)


@pytest.mark.parametrize(
    ("check", "answer"),
    [
        (testing.check_finds_an_obvious_link, backwards),
        (testing.check_finds_a_link_among_several_variables, gives_up_if(lambda s, _: s.n_variables > 2)),
        (testing.check_finds_few_links_in_noise, unseeded),
        (testing.check_steps_around_gaps, gives_up_if(lambda s, _: np.isnan(s.values).any())),
        (testing.check_pools_several_runs, gives_up_if(lambda s, _: s.n_runs > 1)),
        (testing.check_answers_the_pairs_asked_for, gives_up_if(lambda _, pairs: pairs.sum() == 1)),
        (testing.check_ignores_column_order, favours_the_first),
        (testing.check_ignores_shifts_and_scales, unseeded),
        (testing.check_repeats_under_a_seed, unseeded),
        (testing.check_repeats_under_a_seed, also(np.random.random)),  # noqa: NPY002
        (testing.check_leaves_its_input_untouched, writes),
        (testing.check_prints_nothing, also(lambda: print("fitting"))),
        (testing.check_prints_nothing, also(lambda: warnings.warn("careful", stacklevel=1))),
    ],
)
def test_a_broken_promise_is_caught(method, check, answer):
    method(answer=answer)
    with pytest.raises(AssertionError, match="probe"):
        check("probe")


def test_a_method_blind_to_time_need_not_find_delayed_links(method):
    method("blind", answer=backwards, uses_time_order=False)
    testing.check_method("blind")
    method("sighted", answer=backwards)
    with pytest.raises(AssertionError, match="check_finds_an_obvious_link"):
        testing.check_method("sighted")
