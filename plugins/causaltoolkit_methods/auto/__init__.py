"""`auto`: weighs many kinds of evidence with a network trained on simulated systems.

series -> `evidence` -> `network` -> a probability for each pair -> `threshold`
"""

from collections.abc import Sequence
from importlib.util import find_spec

import numpy as np

from causaltoolkit import Evidence, MethodInfo, Model, Options, TimeSeries, ToolkitError, hookimpl
from causaltoolkit.learning.model_file import shipped_model
from causaltoolkit.ranges import Whole
from causaltoolkit.text import Note, counted
from causaltoolkit_methods.auto.prediction import predict

# Longer data are sampled in stretches, which bounds the memory near 1 GB.
MOST_ROWS, MOST_CELLS, ALWAYS_AFFORDABLE_ROWS, STRETCHES = 250_000, 3_000_000, 10_000, 10


@hookimpl
def describe() -> MethodInfo:
    return MethodInfo(
        name="auto",
        summary="The default: linear, nonlinear, variance and delayed links, weighed by a trained network.",
        training_options={"systems": None, "steps": None, "cache": None},
        ranges={"systems": Whole(200), "steps": Whole(1)},
        min_rows=15,
        max_variables=1200,
        lags_are_hints=True,
    )


@hookimpl
def find_evidence(series: TimeSeries, options: Options, pairs: np.ndarray) -> Evidence:
    notes = []
    affordable = int(np.clip(MOST_CELLS // series.n_variables, ALWAYS_AFFORDABLE_ROWS, MOST_ROWS))
    if series.n_rows > affordable:
        series = series.stretches(affordable, STRETCHES)
        text = f"auto read an even sample of the rows: {STRETCHES} stretches, {series.n_rows:,} rows in all."
        notes.append(Note(text, "sample"))
    found = predict(series, options.model or shipped_model(__file__), options, pairs)
    text = f"auto looked for delays of up to {counted(found.longest_delay, 'step')}."
    notes.append(Note(text, "longest delay"))
    matrices: dict = found.matrices
    return Evidence(**matrices, is_classifier=True, notes=notes)


@hookimpl
def train(examples: Sequence[tuple[TimeSeries, np.ndarray]] | None, options: Options) -> Model:
    if not (find_spec("jax") and find_spec("numba")):
        raise ToolkitError(
            'Training auto needs JAX and numba. In the source folder, run: pip install ".[train]"'
        )
    from causaltoolkit_methods.auto import training

    if examples is None:
        return training.from_simulations(options)
    return training.from_examples(shipped_model(__file__), examples, options)
