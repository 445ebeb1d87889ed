"""Lays a survey's measurements out as the numbers that the network reads."""

import numpy as np

from causaltoolkit_methods.auto.evidence import moments
from causaltoolkit_methods.auto.evidence.dense import (
    backward_scores,
    coarse_scores,
    continuous_scores,
    ridge_var,
)
from causaltoolkit_methods.auto.evidence.mean import peaks
from causaltoolkit_methods.auto.evidence.survey import Survey

# The largest sizes in training. The network is told no more than these.
MOST_ROWS, MOST_VARIABLES = 20_000, 100


def features(found: Survey) -> tuple[np.ndarray, np.ndarray]:
    """The network's input: ``[cause, effect, feature]`` for the pairs and ``[variable, feature]``."""
    timeline, mean, variance, flow = found.timeline, found.mean, found.variance, found.flow
    n, n_rows = mean["residuals"].shape
    values = timeline.back(timeline.values, 0)
    first, transition, first_residuals = ridge_var(timeline, timeline.values, 1)
    third, _, third_residuals = ridge_var(timeline, timeline.values, 3)
    levels = moments.lead_lag(timeline, values, 2)
    surprises = moments.lead_lag(timeline, mean["innovations"], 3)
    sizes = moments.lead_lag(timeline, np.sqrt(np.abs(mean["innovations"])), 2)
    loading, unshared = moments.common_factor(mean["innovations"])
    coarse = np.dstack([coarse_scores(timeline, width) for width in (4, 16)])

    # Signed evidence counts relative to the pair's correlation, so that no variable's sign matters.
    signed = np.dstack([
        mean["single"][..., :3],
        flow["slope"],
        first,
        third,
        continuous_scores(transition, first[..., 0]),
        ridge_var(timeline, timeline.ranks, 1)[0],
        coarse,
        levels[..., 1:] - levels[..., 1:].swapaxes(0, 1),
        levels[..., :2],
        surprises,
        unshared,
        moments.same_step(values),
        moments.same_step(first_residuals),
        moments.same_step(third_residuals),
        moments.same_step(mean["residuals"]),
    ])  # fmt: skip
    pair = [
        signed * np.sign(levels[..., :1] + 3 * surprises[..., :1]),
        np.abs(mean["single"]),
        peaks(mean["single"]),
        *(mean[name] for name in ("given", "turns", "chosen", "calmed", "pairwise", "products", "far")),
        mean["far_lag"] / 10,
        np.abs(first),
        np.linalg.norm(third, axis=-1),
        np.hypot(coarse[..., ::2], coarse[..., 1::2]),
        backward_scores(timeline),
        np.abs(variance["single"][..., :-3]),
        variance["single"][..., -3:],
        variance["spans"],
        sizes,
        flow["pair"],
        *moments.asymmetries(values),
        *moments.asymmetries(mean["innovations"]),
    ]
    # Z-scores matter by their size when small and by their ratios when large.
    pairs = np.concatenate(
        [part.reshape(n, n, -1).swapaxes(0, 1) for part in pair], axis=-1, dtype=np.float32
    )
    pairs /= 3
    np.arcsinh(pairs, out=pairs)
    pairs[np.arange(n), np.arange(n)] = 0

    system = [
        np.log(min(n_rows, MOST_ROWS)),
        np.log(min(n, MOST_VARIABLES)),
        1 / n,
        np.log(min(n / n_rows, 2) + 0.001),
        1 / np.sqrt(n_rows),
        timeline.run_length < n_rows / 2,
        1 / np.sqrt(timeline.run_length),
        np.log(min(timeline.horizon, 100)),
    ]
    variables = np.column_stack([
        np.log(np.column_stack([mean["noise"], flow["noise"]]).clip(1e-6)),
        np.log1p(mean["terms"]),
        np.arcsinh(variance["clustering"] * np.sqrt(n_rows)),
        loading,
        *moments.memory(timeline),
        *np.arcsinh(moments.shape(values) + moments.shape(mean["residuals"])),
        np.tile(system, (n, 1)),
    ])  # fmt: skip
    return pairs, variables.astype(np.float32)
