"""Metrics. Each turns the answers of one method on one data set into a number, NaN where it has none.

Answers are an array of `PAIR` records: one for each unordered pair of variables in each sample. The two
places of ``truth``, ``link`` and ``score`` are the two directions. A failed sample counts as wrong.
"""

from collections.abc import Callable

import numpy as np

PAIR = np.dtype([("sample", "i4"), ("truth", "?", 2), ("link", "?", 2), ("score", "f8", 2), ("failed", "?")])
Metric = Callable[[np.ndarray], float]

NONE, FORWARD, BACKWARD, BOTH = range(4)


def answered(sample: int, truth: np.ndarray, links: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The records of one sample, from ``[cause, effect]`` matrices."""
    first, second = np.triu_indices(len(truth), 1)
    pairs = np.zeros(len(first), PAIR)
    pairs["sample"] = sample
    for field, matrix in (("truth", truth), ("link", links), ("score", scores)):
        pairs[field] = np.column_stack([matrix[first, second], matrix[second, first]])
    return pairs


def failed(sample: int, truth: np.ndarray) -> np.ndarray:
    """The records of a sample that got no answer: every decision is wrong, and nothing is ranked."""
    pairs = answered(sample, truth, ~truth, np.zeros(truth.shape))
    pairs["failed"] = True
    return pairs


def accuracy(pairs: np.ndarray) -> float:
    """The share of pairs with the right one of three labels: ->, <- or no causation."""
    true, given = _labels(pairs)
    return _mean(true == given)


def micro_f1(pairs: np.ndarray) -> float:
    """F1 pooled over the three labels. With one label for each pair, that is the accuracy."""
    return accuracy(pairs)


def macro_f1(pairs: np.ndarray) -> float:
    """The mean of the F1 of the three labels, leaving out one that is neither true nor given."""
    true, given = _labels(pairs)
    present = [label for label in (NONE, FORWARD, BACKWARD) if label in true or label in given]
    return _mean(np.array([_f1(true == label, given == label) for label in present]))


def forced_accuracy(pairs: np.ndarray) -> float:
    """The share of one-way links whose true direction has the higher score. A tie counts half."""
    pairs = _one_way(pairs)
    lead = pairs["score"][pairs["truth"]] - pairs["score"][~pairs["truth"]]
    return _mean(np.where(pairs["failed"], 0, (np.sign(lead) + 1) / 2))


def reverse_rate(pairs: np.ndarray) -> float:
    """The share of one-way links that are reported backwards, alone or as well as forwards."""
    pairs = _one_way(pairs)
    return _mean(pairs["link"][~pairs["truth"]])


def found(pairs: np.ndarray) -> float:
    """The share of true links that are reported."""
    return _mean(pairs["link"][pairs["truth"]])


def false_links(pairs: np.ndarray) -> float:
    """The mean number of false links in a sample."""
    return _mean(_false_links_by_sample(pairs))


def any_false_link(pairs: np.ndarray) -> float:
    """The share of samples with at least one false link."""
    return _mean(_false_links_by_sample(pairs) > 0)


def link_f1(pairs: np.ndarray) -> float:
    """F1 of the directed links, averaged over the samples. Reporting none where there are none scores 1."""
    return _mean(np.array([_f1(sample["truth"], sample["link"]) for sample in _samples(pairs)]))


def auroc(pairs: np.ndarray) -> float:
    """The chance that a true link outscores an absent one, averaged over the samples that have both."""
    areas = []
    for sample in _samples(pairs):
        linked, absent = sample["score"][sample["truth"]], np.sort(sample["score"][~sample["truth"]])
        if len(linked) and len(absent):
            beaten = np.searchsorted(absent, linked, "left") + np.searchsorted(absent, linked, "right")
            areas.append(beaten.mean() / 2 / len(absent))
    return _mean(np.array(areas))


def calibration_error(pairs: np.ndarray) -> float:
    """The expected calibration error of the probabilities above 0.1, in bins of width 0.1."""
    kept = pairs["score"] > 0.1
    if not kept.any():
        return np.nan
    probability, truth = pairs["score"][kept], pairs["truth"][kept]
    bins = np.ceil(10 * probability).astype(int)
    return float(np.abs(np.bincount(bins, probability - truth)).sum() / len(probability))


def _labels(pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """True and given labels of the pairs that are not linked both ways. Each pair counts in both orders."""
    pairs = pairs[~pairs["truth"].all(axis=1)]
    truth, link, score = (np.r_[pairs[field], pairs[field][:, ::-1]] for field in ("truth", "link", "score"))
    link = link & ~(link.all(axis=1, keepdims=True) & (score < score[:, ::-1]))  # the higher score wins
    given = np.where(np.tile(pairs["failed"], 2), BOTH, link @ [FORWARD, BACKWARD])
    return truth @ [FORWARD, BACKWARD], given


def _one_way(pairs: np.ndarray) -> np.ndarray:
    return pairs[pairs["truth"].sum(axis=1) == 1]


def _samples(pairs: np.ndarray) -> list[np.ndarray]:
    return np.split(pairs, np.flatnonzero(np.diff(pairs["sample"])) + 1) if len(pairs) else []


def _false_links_by_sample(pairs: np.ndarray) -> np.ndarray:
    position = np.unique(pairs["sample"], return_inverse=True)[1]
    return np.bincount(position, (pairs["link"] & ~pairs["truth"]).sum(axis=1))


def _f1(true: np.ndarray, given: np.ndarray) -> float:
    total = true.sum() + given.sum()
    return float(2 * (true & given).sum() / total) if total else 1.0


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else np.nan
