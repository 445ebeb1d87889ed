"""`auto`: weighs many kinds of evidence with a network trained on simulated systems.

series -> `evidence` -> `network` -> a probability for each pair -> `threshold`
"""

from collections.abc import Sequence
from importlib.util import find_spec
from itertools import combinations

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import ToolkitError
from causaltoolkit.evidence import Evidence
from causaltoolkit.hookspec import MethodInfo, hookimpl
from causaltoolkit.inference.decision import adjust
from causaltoolkit.learning.model_file import Model, shipped_model
from causaltoolkit.options import Options
from causaltoolkit.parallel import spread
from causaltoolkit_methods.auto import network, threshold
from causaltoolkit_methods.auto.evidence import examine
from causaltoolkit_methods.auto.evidence.timeline import MAX_CELLS
from causaltoolkit_methods.auto.second_opinion import heed_dominant_causes

Findings = dict[str, np.ndarray]


@hookimpl
def describe() -> MethodInfo:
    return MethodInfo(
        name="auto",
        summary="The default: linear, nonlinear, variance and delayed links, weighed by a trained network.",
        training_options={"systems": None, "steps": None},
        min_rows=15,
        max_variables=1200,
    )


def _weigh(series: TimeSeries, options: Options) -> Findings:
    """``[cause, effect]`` matrices for one system."""
    arrays = (options.model or shipped_model(__file__)).arrays
    dossier = examine(series, options)
    odds = network.log_odds(arrays, dossier.pairs, dossier.pair_changes, dossier.variables)
    odds = heed_dominant_causes(odds, dossier.character["effect_sizes"], dossier.n_rows)
    return {
        "scores": 1 / (1 + np.exp(-odds.clip(-36, 36))),
        "p_values": threshold.tail_areas(arrays["threshold"], odds, dossier.n_rows, options.level),
        "thinned": np.full(odds.shape, dossier.thinned),
        **{name: matrix for name, matrix in dossier.character.items() if name != "is_clear"},
    }


def _weigh_alone(shared: tuple[TimeSeries, Options], pair: tuple[int, int]) -> Findings:
    return _weigh(shared[0].select(pair), shared[1])


def _weigh_pair_by_pair(series: TimeSeries, options: Options, pairs: np.ndarray) -> Findings:
    tasks = [(a, b) for a, b in combinations(range(len(pairs)), 2) if pairs[a, b] or pairs[b, a]]
    findings: Findings = {}
    for pair, alone in zip(
        tasks, spread(_weigh_alone, (series, options), tasks, options, "auto"), strict=True
    ):
        for name, matrix in alone.items():
            findings.setdefault(name, np.zeros(pairs.shape, matrix.dtype))[np.ix_(pair, pair)] = matrix
    return findings


@hookimpl
def find_evidence(series: TimeSeries, options: Options, pairs: np.ndarray) -> Evidence:
    findings = _weigh(series, options) if options.conditional else _weigh_pair_by_pair(series, options, pairs)
    notes = []
    if findings.pop("thinned").any():
        notes.append(f"auto predicted an even sample of the rows, {MAX_CELLS:,} values in all.")
    within_step, p_values = findings.pop("within_step"), findings["p_values"]
    if (
        within_step.any()
        and (adjust(p_values, pairs, options.correction)[within_step] <= options.level).any()
    ):
        notes.append(
            "Some links show only within one time step. They are given lag 1, and their direction is "
            "less sure; more frequent sampling would settle it."
        )
    return Evidence(**findings, is_classifier=True, notes=notes)


@hookimpl
def train(examples: Sequence[tuple[TimeSeries, np.ndarray]] | None, options: Options) -> Model:
    if find_spec("jax") is None:
        raise ToolkitError('Training auto needs JAX. In the source folder, run: pip install ".[train]"')
    from causaltoolkit_methods.auto import training

    if examples is None:
        return training.from_simulations(options)
    return training.from_examples(shipped_model(__file__), examples, options)
