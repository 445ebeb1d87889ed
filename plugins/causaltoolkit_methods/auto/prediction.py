"""From a prepared series to each pair's log-odds: as one system, pair by pair, or in groups."""

from dataclasses import dataclass

import numpy as np

from causaltoolkit import Model, Options, TimeSeries
from causaltoolkit.parallel import spread
from causaltoolkit_methods.auto import network, verdicts, wide
from causaltoolkit_methods.auto.evidence import measure
from causaltoolkit_methods.auto.evidence.character import PLAIN
from causaltoolkit_methods.auto.evidence.features import MOST_VARIABLES
from causaltoolkit_methods.auto.stored_weights import weights_for
from causaltoolkit_methods.auto.threshold import NullTail

SCREENING_ORDER = 3
BLANKS = {"scores": 0.0, "p_values": 1.0, "within_step": False, "lags": 0, "forms": np.array("", object)}


@dataclass(frozen=True)
class Prediction:
    """``[cause, effect]`` matrices named as in `Evidence`, and the longest lag that was scanned.

    One system alone also has the `plain_p_values` of each pair's strongest term.
    """

    matrices: dict[str, np.ndarray]
    longest_delay: int
    plain_p_values: np.ndarray | float = 0.0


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
        is_slow = wide.slow_suspects(series)
        groups = wide.groups(series, screened, is_slow, np.flatnonzero(pairs.any(axis=0)), order)
        matrices["scores"] = wide.screening_scores(screened)
    else:
        groups, longest_delay = [(pair, pair) for pair in np.argwhere(np.triu(pairs | pairs.T)).tolist()], 0
    parts = spread(_part, (series, model, options), [columns for columns, _ in groups], options, "auto")
    for (columns, effects), part in zip(groups, parts, strict=True):
        answered = [columns.index(effect) for effect in effects]
        if options.conditional:
            # The network does not know that a scan picked these pairs from very many. The plain p-values do.
            least = part.plain_p_values * ~is_slow[np.ix_(columns, columns)]
            part.matrices["p_values"] = np.maximum(part.matrices["p_values"], least)
        for name, matrix in part.matrices.items():
            whole = matrices.setdefault(name, np.zeros((size, size), matrix.dtype))
            whole[np.ix_(columns, effects)] = matrix[:, answered]
        if not options.conditional:
            longest_delay = max(longest_delay, part.longest_delay)
    return Prediction(matrices, longest_delay)


def _part(shared: tuple[TimeSeries, Model, Options], columns: list[int]) -> Prediction:
    series, model, options = shared
    share = len(columns) / series.n_variables if options.conditional else 1
    return _as_one_system(series.select(columns), model, options, share)


def _as_one_system(series: TimeSeries, model: Model, options: Options, share: float = 1) -> Prediction:
    """`share` is that of a wide table's variables from which screening has picked these."""
    found = measure(series, options)
    weights, character = weights_for(model, found.names), found.character
    against_none, timing, against_driver = network.log_odds(
        weights, found.pairs, found.pair_changes, found.variables
    )
    tail = NullTail.of(weights["threshold"], series.n_variables, found.n_rows)
    p_values = tail.areas(verdicts.arrow_odds(against_none, against_driver), options.level)
    against_none = against_none + np.log(share)
    within_step = (timing > 0) | character["within_step"]
    if options.min_lag:  # a link that begins within the step may plainly go on after it
        within_step &= character["lagged_chi2"] < PLAIN
    # The lags say nothing of the form of a link that shows best within the step. The core's fit will.
    is_unseen = within_step & (character["same_step_chi2"] > character["lagged_chi2"])
    weighs_drivers = bool(weights["verdict"][:, -1].any())  # a model of format 1 or 2 does not
    matrices = {
        "scores": verdicts.probabilities(against_none, against_driver, within_step & weighs_drivers),
        "p_values": p_values,
        "within_step": within_step,
        "lags": character["lags"],
        "forms": np.where(is_unseen, "", character["forms"]),
    }
    if weighs_drivers:
        matrices["possibly_confounded"] = against_driver < verdicts.FIRM
    chi2 = np.maximum(character["lagged_chi2"], character["same_step_chi2"])
    return Prediction(matrices, found.longest_delay, np.exp(-chi2 / 2))
