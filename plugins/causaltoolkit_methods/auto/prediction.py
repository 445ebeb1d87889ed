"""From a prepared series to each pair's log-odds: as one system, pair by pair, or in groups."""

from dataclasses import dataclass

import numpy as np

from causaltoolkit import Model, Options, TimeSeries
from causaltoolkit.parallel import spread
from causaltoolkit_methods.auto import network, wide
from causaltoolkit_methods.auto.evidence import measure
from causaltoolkit_methods.auto.evidence.features import MOST_VARIABLES
from causaltoolkit_methods.auto.stored_weights import weights_for
from causaltoolkit_methods.auto.threshold import NullTail

SCREENING_ORDER = 3
BLANKS = {"scores": 0.0, "p_values": 1.0, "within_step": False, "lags": 0, "forms": np.array("", object)}


@dataclass(frozen=True)
class Prediction:
    """``[cause, effect]`` matrices named as in `Evidence`, and the longest lag that was scanned.

    One system alone also has the `tail` behind its p-values.
    """

    matrices: dict[str, np.ndarray]
    longest_delay: int
    tail: NullTail | None = None


def predict(series: TimeSeries, model: Model, options: Options, pairs: np.ndarray) -> Prediction:
    """The prediction for at least the wanted `pairs`."""
    size = series.n_variables
    if options.conditional and size <= MOST_VARIABLES:
        return _as_one_system(series, model, options)
    matrices = {name: np.full((size, size), blank) for name, blank in BLANKS.items()}
    if options.conditional:
        max_lag = options.lag or options.max_lag
        screened, longest_delay = wide.screen(series, max_lag)
        order = min(max_lag or SCREENING_ORDER, SCREENING_ORDER)
        groups = wide.groups(series, screened, np.flatnonzero(pairs.any(axis=0)), order)
        matrices["scores"] = wide.screening_scores(screened)
    else:
        groups, longest_delay = [(pair, pair) for pair in np.argwhere(np.triu(pairs | pairs.T)).tolist()], 0
    parts = spread(_part, (series, model, options), [columns for columns, _ in groups], options, "auto")
    for (columns, effects), part in zip(groups, parts, strict=True):
        answered = [columns.index(effect) for effect in effects]
        for name, matrix in part.matrices.items():
            matrices[name][np.ix_(columns, effects)] = matrix[:, answered]
        if not options.conditional:
            longest_delay = max(longest_delay, part.longest_delay)
    return Prediction(matrices, longest_delay)


def _part(shared: tuple[TimeSeries, Model, Options], columns: list[int]) -> Prediction:
    series, model, options = shared
    share = len(columns) / series.n_variables if options.conditional else None
    return _as_one_system(series.select(columns), model, options, share)


def _as_one_system(
    series: TimeSeries, model: Model, options: Options, share: float | None = None
) -> Prediction:
    """`share` is that of a wide table's variables from which screening has picked these."""
    found = measure(series, options)
    weights, character = weights_for(model, found.names), found.character
    odds, timing = network.log_odds(weights, found.pairs, found.pair_changes, found.variables)
    tail = NullTail.of(weights["threshold"], series.n_variables, found.n_rows)
    p_values, odds = tail.areas(odds, options.level), odds.clip(-36, 36)
    if share is not None:
        # The network does not know that these pairs are the pick of very many. The plain p-values do.
        chi2 = np.maximum(character["lagged_chi2"], character["same_step_chi2"])
        p_values, odds = np.maximum(p_values, np.exp(-chi2 / 2)), odds + np.log(share)
    within_step = (timing > 0) | character["within_step"]
    # The lags say nothing of the form of a link that shows best within the step. The core's fit will.
    is_unseen = within_step & (character["same_step_chi2"] > character["lagged_chi2"])
    matrices = {
        "scores": 1 / (1 + np.exp(-odds)),
        "p_values": p_values,
        "within_step": within_step,
        "lags": character["lags"],
        "forms": np.where(is_unseen, "", character["forms"]),
    }
    return Prediction(matrices, found.longest_delay, tail)
