"""The feature vectors of pairs and variables: a survey's measurements as the named numbers of the network."""

import numpy as np

from causaltoolkit_methods.auto.evidence import flow, mean, moments, ridge_var, variance
from causaltoolkit_methods.auto.evidence.distributed_lags import distributed_lags
from causaltoolkit_methods.auto.evidence.naming import Features, named
from causaltoolkit_methods.auto.evidence.scales import by_scale
from causaltoolkit_methods.auto.evidence.survey import Survey
from causaltoolkit_methods.auto.evidence.timeline import LONGEST_HORIZON

# The largest sizes in training. The network is told no more than these.
MOST_ROWS, MOST_VARIABLES = 20_000, 100
LAGS = ("lag 0", "lag 1", "lag 2", "lag 3")
SUMS = tuple(f"sums of {width}, lag {lag}" for width in (4, 16) for lag in (1, 2))
PARTIALS = ("values", "VAR(1) residuals", "VAR(3) residuals", "residuals")
FAR = (*named("far lag of", mean.FAR_KINDS), *named("far lag left of", mean.FAR_KINDS), "far lag chosen")
BRIEF = (*mean.BRIEF, *mean.PEAKS)


def features(found: Survey) -> tuple[Features, Features]:
    """The features of the pairs, as ``[effect, cause]``, and those of the variables."""
    timeline, innovations, resid = found.timeline, found.mean["innovations"], found.mean["residuals"]
    values = timeline.back(timeline.values, 0)
    first, transition, first_resid = ridge_var.z_scores(timeline, timeline.values, 1)
    third, _, third_resid = ridge_var.z_scores(timeline, timeline.values, 3)
    levels = moments.lead_lag(timeline, values, 2)
    shocks = moments.lead_lag(timeline, innovations, 3)
    loading, unshared = moments.common_factor(innovations)
    coarse = np.dstack([ridge_var.coarse_scores(timeline, width) for width in (4, 16)])
    shapes = moments.residual_shapes(np.array([values, innovations, third_resid]))
    partial = np.dstack([moments.same_step(rows) for rows in (values, first_resid, third_resid, resid)])

    # Signed evidence counts relative to the pair's correlation, so that no variable's sign matters.
    orientation = np.sign(levels[..., :1] + 3 * shocks[..., :1])
    signed = {
        named("signed forecast,", LAGS[1:]): found.mean["single"][..., :3],
        ("signed flow",): found.flow["slope"][..., None],
        ("signed VAR(1)",): first,
        named("signed VAR(3),", LAGS[1:]): third,
        ("signed drift",): ridge_var.continuous_scores(transition, first[..., 0])[..., None],
        ("signed VAR(1) of ranks",): ridge_var.z_scores(timeline, timeline.ranks, 1)[0],
        named("signed VAR of", SUMS): coarse,
        named("lead of values,", LAGS[1:3]): levels[..., 1:] - levels[..., 1:].swapaxes(0, 1),
        named("correlation of values,", LAGS[:2]): levels[..., :2],
        named("correlation of innovations,", LAGS): shocks,
        ("correlation without the common factor",): unshared[..., None],
        named("partial correlation of", PARTIALS): partial,
        ("correlation of VAR(3) residuals",): moments.lead_lag(timeline, third_resid, 0),
    }
    lag_pairs, lag_variables = distributed_lags(timeline)
    scale_pairs, scale_variables = by_scale(timeline, orientation)
    pairs = {
        **{names: part * orientation for names, part in signed.items()},
        **_forecast_features(found),
        ("VAR(1)",): np.abs(first),
        ("VAR(3)",): np.linalg.norm(third, axis=-1),
        ("VAR of sums of 4", "VAR of sums of 16"): np.hypot(coarse[..., ::2], coarse[..., 1::2]),
        ("VAR in reversed time",): ridge_var.backward_scores(timeline),
        named("variance,", variance.LEVELS): np.abs(found.variance["single"][..., :-3]),
        named("variance,", variance.SIZES): found.variance["single"][..., -3:],
        named("variance, adding", tuple(variance.SPANS)): found.variance["spans"],
        named("correlation of sizes,", LAGS[:3]): moments.lead_lag(timeline, np.sqrt(np.abs(innovations)), 2),
        named("flow,", flow.MEASURES): found.flow["pair"],
        named("asymmetry of values,", moments.ASYMMETRIES): moments.asymmetries(values),
        named("asymmetry of innovations,", moments.ASYMMETRIES): moments.asymmetries(innovations),
        named("line through values,", moments.RESIDUAL_SHAPES): shapes[0],
        named("line through innovations,", moments.RESIDUAL_SHAPES): shapes[1],
        named("line through VAR(3) residuals,", moments.RESIDUAL_SHAPES): shapes[2],
        **found.correlogram.features(orientation),
        **lag_pairs,
        **scale_pairs,
    }
    noise = np.column_stack([found.mean["noise"], found.flow["noise"]]).clip(1e-6)
    variables = {
        named("log variance left by", ("own lags", "own terms", "all terms", "the flow")): np.log(noise),
        named("log number of", ("own terms", "other terms")): np.log1p(found.mean["terms"]),
        ("volatility clustering",): np.arcsinh(found.variance["clustering"] * np.sqrt(len(timeline.rows))),
        ("loading on the common factor",): loading,
        moments.MEMORY: np.column_stack(moments.memory(timeline)),
        named("values,", moments.SHAPES): np.arcsinh(moments.shape(values)).T,
        named("residuals,", moments.SHAPES): np.arcsinh(moments.shape(resid)).T,
        **_system_features(found),
        **lag_variables,
        **scale_variables,
    }
    return pairs, variables


def _forecast_features(found: Survey) -> Features:
    measures = found.mean
    return {
        named("forecast,", mean.COLUMNS): np.abs(measures["single"]),
        named("forecast,", mean.PEAKS): mean.peaks(measures["single"]),
        named("forecast, adding", tuple(mean.SPANS)): measures["given"],
        named("forecast, same sign again at", LAGS[2:]): measures["turns"],
        ("forecast, chosen terms", "winsorized forecast, chosen terms"): measures["chosen"],
        named("winsorized forecast,", BRIEF): measures["winsorized"],
        named("pairwise forecast,", BRIEF): measures["pairwise"],
        named("product with", ("effect", "another")): measures["products"],
        FAR: measures["far"],
        ("far lag",): np.minimum(measures["far_lag"], LONGEST_HORIZON) / 10,
    }


def _system_features(found: Survey) -> Features:
    timeline = found.timeline
    n, n_rows = len(timeline.values), len(timeline.rows)
    system = {
        "log rows": np.log(min(n_rows, MOST_ROWS)),
        "log variables": np.log(min(n, MOST_VARIABLES)),
        "inverse variables": 1 / n,
        "log variables a row": np.log(min(n / n_rows, 2) + 0.001),
        "inverse root of rows": 1 / np.sqrt(n_rows),
        "has runs": timeline.run_length < n_rows / 2,
        "inverse root of run length": 1 / np.sqrt(timeline.run_length),
        "log horizon": np.log(timeline.horizon),
    }
    return {tuple(system): np.tile(list(system.values()), (n, 1))}
