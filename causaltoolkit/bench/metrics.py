"""Accuracy metrics. Each turns one method's answers on one data set into a number, NaN where it has none.

Answers are an array of `PAIR` records: one for each unordered pair of variables in each sample. The two
places of a field are the two directions. A failed sample counts as wrong.
"""

from collections.abc import Callable

import numpy as np
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score

PAIR = np.dtype(
    [
        ("sample", "i4"),
        ("truth", "?", 2),
        ("link", "?", 2),
        ("score", "f8", 2),
        ("failed", "?"),
        ("unknown", "?", 2),  # neither a known link nor known to be absent, and so not scored
        ("true_lag_0", "?", 2),
        ("given_lag_0", "?", 2),
    ]
)
Metric = Callable[[np.ndarray], float]

# What a cell of a truth matrix may hold. A boolean matrix has only ABSENT and LINK.
UNKNOWN, ABSENT, LINK, LINK_AT_LAG_0 = -1, 0, 1, 2
FORWARD, BACKWARD, BOTH = 1, 2, 3  # the labels of a pair; 0 is no causation


def answered(
    sample: int, truth: np.ndarray, links: np.ndarray, scores: np.ndarray, lag_0: np.ndarray | None = None
) -> np.ndarray:
    """The records of one sample, from ``[cause, effect]`` matrices."""
    first, second = np.triu_indices(len(truth), 1)
    directions = np.column_stack([first, second]), np.column_stack([second, first])
    pairs, known = np.zeros(len(first), PAIR), truth[directions]
    pairs["sample"] = sample
    pairs["truth"] = known >= LINK
    pairs["unknown"] = known == UNKNOWN
    pairs["true_lag_0"] = known == LINK_AT_LAG_0
    pairs["link"] = links[directions]
    pairs["score"] = scores[directions]
    pairs["given_lag_0"] = False if lag_0 is None else lag_0[directions]
    return pairs


def failed(sample: int, truth: np.ndarray) -> np.ndarray:
    """The records of a sample that got no answer: every decision is wrong, and nothing is ranked."""
    pairs = answered(sample, truth, truth == ABSENT, np.zeros(truth.shape))
    pairs["failed"] = True
    return pairs


def accuracy(pairs: np.ndarray) -> float:
    """The share of pairs with the right one of three labels: ->, <- or no causation."""
    true, given = _labels(pairs)
    return float(accuracy_score(true, given)) if len(true) else np.nan


def micro_f1(pairs: np.ndarray) -> float:
    """F1 pooled over the three labels. With one label for each pair, that is the accuracy."""
    return accuracy(pairs)


def macro_f1(pairs: np.ndarray) -> float:
    """The mean of the F1 of the three labels, leaving out one that is neither true nor given."""
    true, given = _labels(pairs)
    present = np.setdiff1d(np.r_[true, given], [BOTH])
    return float(f1_score(true, given, labels=present, average="macro")) if len(true) else np.nan


def forced_accuracy(pairs: np.ndarray) -> float:
    """The share of one-way links whose true direction has the higher score. A tie counts half."""
    pairs = _one_way(pairs)
    lead = pairs["score"][pairs["truth"]] - pairs["score"][~pairs["truth"]]
    return _mean(np.where(pairs["failed"], 0, (np.sign(lead) + 1) / 2))


def reverse_rate(pairs: np.ndarray) -> float:
    """The share of one-way links that are reported backwards, alone or as well as forwards."""
    return false_rate(_one_way(pairs))


def found(pairs: np.ndarray) -> float:
    """The share of true links that are reported."""
    return _mean(pairs["link"][pairs["truth"]])


def missed(pairs: np.ndarray) -> float:
    """The share of true links that are not reported."""
    return 1 - found(pairs)


def false_rate(pairs: np.ndarray) -> float:
    """The share of absent links that are reported."""
    return _mean(pairs["link"][_absent(pairs)])


def false_links(pairs: np.ndarray) -> float:
    """The mean number of false links in a sample."""
    return _mean(_count(pairs, pairs["link"] & _absent(pairs)))


def any_false_link(pairs: np.ndarray) -> float:
    """The share of samples with at least one false link."""
    return _mean(_count(pairs, pairs["link"] & _absent(pairs)) > 0)


def found_within_step(pairs: np.ndarray) -> float:
    """The share of the links that act within one step that are reported, at whatever lag."""
    return _mean(pairs["link"][pairs["true_lag_0"]])


def given_lag_0(pairs: np.ndarray) -> float:
    """Of the links that act within one step and are reported, the share that are given lag 0."""
    return _mean(pairs["given_lag_0"][pairs["true_lag_0"] & pairs["link"]])


def link_f1(pairs: np.ndarray) -> float:
    """F1 of the directed links, averaged over the samples. Reporting none where there are none scores 1."""
    true, given = pairs["truth"], pairs["link"] & ~pairs["unknown"]
    hits, total = _count(pairs, true & given), _count(pairs, true) + _count(pairs, given)
    return _mean(np.divide(2 * hits, total, out=np.ones(len(total)), where=total > 0))


def auroc(pairs: np.ndarray) -> float:
    """The chance that a true link outscores an absent one, averaged over the samples that have both."""
    areas = [
        roc_auc_score(sample["truth"][~sample["unknown"]], sample["score"][~sample["unknown"]])
        for sample in np.split(pairs, np.flatnonzero(np.diff(pairs["sample"])) + 1)
        if sample["truth"].any() and _absent(sample).any()
    ]
    return _mean(np.array(areas))


def calibration_error(pairs: np.ndarray) -> float:
    """The expected calibration error of the probabilities above 0.1, in bins of width 0.1."""
    kept = (pairs["score"] > 0.1) & ~pairs["unknown"]
    if not kept.any():
        return np.nan
    probability, truth = pairs["score"][kept], pairs["truth"][kept]
    bins = np.ceil(10 * probability).astype(int)
    return float(np.abs(np.bincount(bins, probability - truth)).sum() / len(probability))


# Metrics that stand side by side in several suites, by their headings.
LABEL_F1 = {"macro-F1": macro_f1, "micro-F1": micro_f1}
WHOLE_GRAPH = {"AUROC": auroc, "link F1": link_f1}
FOUND_AND_FALSE = {"true links found": found, "false links in a sample": false_links}


def _labels(pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """True and given labels of the pairs that have one of the three. Each pair counts in both orders."""
    pairs = pairs[~pairs["truth"].all(axis=1) & ~pairs["unknown"].any(axis=1)]
    truth, link, score = (np.r_[pairs[field], pairs[field][:, ::-1]] for field in ("truth", "link", "score"))
    link = link & ~(link.all(axis=1, keepdims=True) & (score < score[:, ::-1]))  # the higher score wins
    given = np.where(np.tile(pairs["failed"], 2), BOTH, link @ [FORWARD, BACKWARD])
    return truth @ [FORWARD, BACKWARD], given


def _absent(pairs: np.ndarray) -> np.ndarray:
    return ~pairs["truth"] & ~pairs["unknown"]


def _one_way(pairs: np.ndarray) -> np.ndarray:
    return pairs[pairs["truth"].any(axis=1) & _absent(pairs).any(axis=1)]


def _count(pairs: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """For each sample, how many of its directed pairs are `chosen`."""
    position = np.unique(pairs["sample"], return_inverse=True)[1]
    return np.bincount(position, chosen.sum(axis=1))


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else np.nan
