"""The metrics against scikit-learn and against cases worked out in full."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score

from causaltoolkit.bench import metrics
from causaltoolkit.bench.systems import pair_truth

quick = settings(max_examples=20, deadline=None, derandomize=True)
seeds = st.integers(0, 10_000)
WHOLE_GRAPH = (metrics.accuracy, metrics.macro_f1, metrics.auroc, metrics.link_f1, metrics.forced_accuracy)


def random_graph(seed, n=7):
    rng = np.random.default_rng(seed)
    return rng.random((n, n)) < 0.3, rng.random((n, n)) < 0.4, rng.random((n, n))


def pair(sample, label, links, scores):
    links, scores = (np.array([[0, both[0]], [both[1], 0]]) for both in (links, scores))
    return metrics.answered(sample, pair_truth(label), links, scores)


@quick
@given(seeds)
def test_link_metrics_match_scikit_learn(seed):
    truth, links, scores = random_graph(seed)
    scores = scores.round(1)  # with ties
    off = ~np.eye(len(truth), dtype=bool)
    pairs = metrics.answered(0, truth, links, scores)
    assert metrics.auroc(pairs) == pytest.approx(roc_auc_score(truth[off], scores[off]))
    assert metrics.link_f1(pairs) == pytest.approx(f1_score(truth[off], links[off]))
    assert metrics.found(pairs) == pytest.approx(links[truth & off].mean())
    assert metrics.false_links(pairs) == links[~truth & off].sum()


@quick
@given(seeds)
def test_three_labels_match_scikit_learn(seed):
    truth, links, scores = random_graph(seed)
    true, answered = [], []
    for a, b in np.argwhere(~np.eye(len(truth), dtype=bool) & ~(truth & truth.T)):
        true.append(int(truth[a, b]) - int(truth[b, a]))
        both = links[a, b] and links[b, a]
        answered.append(np.sign(scores[a, b] - scores[b, a]) if both else int(links[a, b]) - int(links[b, a]))
    pairs = metrics.answered(0, truth, links, scores)
    assert metrics.accuracy(pairs) == pytest.approx(accuracy_score(true, answered))
    assert metrics.micro_f1(pairs) == pytest.approx(f1_score(true, answered, average="micro"))
    assert metrics.macro_f1(pairs) == pytest.approx(f1_score(true, answered, average="macro"))


@quick
@given(seeds, st.permutations(range(7)))
def test_the_order_of_the_variables_does_not_matter(seed, order):
    matrices = random_graph(seed)
    shuffled = [matrix[np.ix_(order, order)] for matrix in matrices]
    for metric in WHOLE_GRAPH:
        assert metric(metrics.answered(0, *shuffled)) == pytest.approx(metric(metrics.answered(0, *matrices)))


def test_the_higher_score_wins_but_the_reverse_link_is_counted():
    both_found = pair(0, "->", (1, 1), (9, 2))
    assert (metrics.accuracy(both_found), metrics.reverse_rate(both_found)) == (1, 1)


def test_a_tie_names_no_direction():
    tied = pair(0, "->", (1, 1), (3, 3))
    assert (metrics.accuracy(tied), metrics.forced_accuracy(tied)) == (0, 0.5)


def test_forcing_a_direction_looks_at_the_scores_alone():
    nothing_found = pair(0, "<-", (0, 0), (0.1, 0.2))
    assert (metrics.accuracy(nothing_found), metrics.forced_accuracy(nothing_found)) == (0, 1)


def test_false_links_are_counted_by_sample():
    pairs = np.concatenate([pair(n, "none", links, (0, 0)) for n, links in ((0, (1, 1)), (3, (0, 0)))])
    assert (metrics.any_false_link(pairs), metrics.false_links(pairs)) == (0.5, 1)
    assert np.isnan(metrics.auroc(pairs))


def test_a_failure_is_wrong_by_every_measure():
    linked, unlinked = metrics.failed(0, pair_truth("->")), metrics.failed(0, pair_truth("none"))
    for metric in (metrics.accuracy, metrics.macro_f1, metrics.link_f1):
        assert metric(linked) == metric(unlinked) == 0
    assert metrics.found(linked) == metrics.forced_accuracy(linked) == 0
    assert metrics.any_false_link(unlinked) == 1
    assert metrics.auroc(linked) == 0.5


def test_calibration_error_weighs_bins_and_ignores_low_scores():
    pairs = np.concatenate([pair(0, "->", (1, 0), (0.85, 0.05)), pair(1, "->", (1, 0), (0.25, 0.25))])
    assert metrics.calibration_error(pairs) == pytest.approx((0.15 + 2 * 0.25) / 3)


def test_unknown_pairs_are_not_scored():
    truth = np.array([[0, 1, -1], [0, 0, -1], [-1, 0, 0]])
    links, scores = np.array([[0, 1, 1], [0, 0, 1], [1, 0, 0]]), np.array([[0, 5, 9], [1, 0, 9], [9, 2, 0]])
    pairs = metrics.answered(0, truth, links, scores)
    assert [metric(pairs) for metric in WHOLE_GRAPH] == [1] * len(WHOLE_GRAPH)
    assert metrics.false_links(pairs) == metrics.false_rate(pairs) == metrics.missed(pairs) == 0


def test_lag_0_is_counted_among_the_same_step_links_that_were_found():
    truth, links = np.array([[0, 2, 2, 2], [0, 0, 1, 0], [0] * 4, [0] * 4]), np.ones((4, 4), dtype=bool)
    links[0, 3], lag_0 = False, np.eye(4, k=1, dtype=bool)
    pairs = metrics.answered(0, truth, links, links, lag_0)
    assert (metrics.found_within_step(pairs), metrics.given_lag_0(pairs)) == pytest.approx((2 / 3, 1 / 2))
