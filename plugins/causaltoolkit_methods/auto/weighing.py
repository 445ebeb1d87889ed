"""From a prepared series to each pair's log-odds: as one system, pair by pair, or in groups."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.learning.model_file import Model
from causaltoolkit.options import Options
from causaltoolkit.parallel import spread
from causaltoolkit_methods.auto import network, wide
from causaltoolkit_methods.auto.evidence import measure
from causaltoolkit_methods.auto.evidence.features import MOST_VARIABLES
from causaltoolkit_methods.auto.stored_weights import weights_for
from causaltoolkit_methods.auto.threshold import NullTail

SCREENING_ORDER = 3


@dataclass(frozen=True)
class Findings:
    """``[cause, effect]`` matrices named as in `Evidence`, and the longest lag that was scanned.

    One system alone also has the `tail` behind its p-values, and `least_p_values`, which come from the
    strongest single sign of each link.
    """

    matrices: dict[str, np.ndarray]
    longest_delay: int
    tail: NullTail | None = None
    least_p_values: np.ndarray | float = 0.0


def weigh(series: TimeSeries, model: Model, options: Options, pairs: np.ndarray) -> Findings:
    """The findings on at least the wanted `pairs`."""
    if not options.conditional:
        return _pair_by_pair(series, model, options, pairs)
    if series.n_variables > MOST_VARIABLES:
        return _in_groups(series, model, options, pairs)
    return _as_one_system(series, model, options)


def _as_one_system(series: TimeSeries, model: Model, options: Options) -> Findings:
    found = measure(series, options)
    weights, character = weights_for(model, found.names), found.character
    odds, timing = network.log_odds(weights, found.pairs, found.pair_changes, found.variables)
    tail = NullTail.of(weights["threshold"], series.n_variables, found.n_rows)
    within_step = (timing > 0) | character["within_step"]
    # The lags say nothing of the form of a link that shows best within the step. The core's fit will.
    is_unseen = within_step & (character["same_step_chi2"] > character["lagged_chi2"])
    matrices = {
        "scores": 1 / (1 + np.exp(-odds.clip(-36, 36))),
        "p_values": tail.areas(odds, options.level),
        "within_step": within_step,
        "lags": character["lags"],
        "forms": np.where(is_unseen, "", character["forms"]),
    }
    chi2 = np.maximum(character["lagged_chi2"], character["same_step_chi2"])
    return Findings(matrices, found.longest_delay, tail, np.exp(-chi2 / 2))


def _part(shared: tuple[TimeSeries, Model, Options], columns: list[int]) -> Findings:
    series, model, options = shared
    return _as_one_system(series.select(columns), model, options)


def _blank(n: int) -> dict[str, np.ndarray]:
    blanks = {"scores": 0.0, "p_values": 1.0, "within_step": False, "lags": 0, "forms": np.array("", object)}
    return {name: np.full((n, n), blank) for name, blank in blanks.items()}


def _pair_by_pair(series: TimeSeries, model: Model, options: Options, pairs: np.ndarray) -> Findings:
    tasks = [[a, b] for a, b in combinations(range(len(pairs)), 2) if pairs[a, b] or pairs[b, a]]
    matrices, longest_delay = _blank(len(pairs)), 0
    for pair, alone in zip(
        tasks, spread(_part, (series, model, options), tasks, options, "auto"), strict=True
    ):
        longest_delay = max(longest_delay, alone.longest_delay)
        for name, matrix in alone.matrices.items():
            matrices[name][np.ix_(pair, pair)] = matrix
    return Findings(matrices, longest_delay)


def _in_groups(series: TimeSeries, model: Model, options: Options, pairs: np.ndarray) -> Findings:
    max_lag = options.lag or options.max_lag
    screened, longest_delay = wide.screen(series, max_lag)
    groups = wide.groups(
        series, screened, np.flatnonzero(pairs.any(axis=0)), min(max_lag or SCREENING_ORDER, SCREENING_ORDER)
    )
    matrices = _blank(len(pairs)) | {"scores": wide.screening_scores(screened)}
    parts = spread(_part, (series, model, options), [columns for columns, _ in groups], options, "auto")
    for (columns, effects), part in zip(groups, parts, strict=True):
        # The network does not know that these pairs are the pick of very many. The plain p-values do.
        found = part.matrices | {"p_values": np.maximum(part.matrices["p_values"], part.least_p_values)}
        odds = found["scores"] / (1 - found["scores"] + 1e-16) * (len(columns) / len(pairs))
        found["scores"] = odds / (1 + odds)
        for name, matrix in found.items():
            matrices[name][np.ix_(columns, effects)] = matrix[
                :, [columns.index(effect) for effect in effects]
            ]
    return Findings(matrices, longest_delay)
