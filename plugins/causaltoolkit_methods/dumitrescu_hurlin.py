"""The Dumitrescu-Hurlin test: Granger causality in a panel whose units may each have their own effect.

References
----------
Dumitrescu, E.-I. & Hurlin, C. (2012). Testing for Granger non-causality in heterogeneous panels. Economic
Modelling 29, 1450-1460.

Examples
--------
>>> import causaltoolkit as toolkit
>>> from causaltoolkit.testing import linked_frame
>>> units = [linked_frame(rows=30, seed=unit) * [1, (-1) ** unit] for unit in range(10)]
>>> toolkit.run("dumitrescu_hurlin", units, lag=1, alpha=0.01).direction("x", "y")
'->'
"""

from dataclasses import replace

import numpy as np
from scipy.special import chdtrc, log_ndtr, ndtr

from causaltoolkit import DataError, Evidence, MethodInfo, Options, TimeSeries, hookimpl
from causaltoolkit.numerics.least_squares import NEGLIGIBLE
from causaltoolkit.numerics.p_values import SMALLEST_P, memory_inflation
from causaltoolkit.text import Note, counted, listed
from causaltoolkit_methods._levels.augmented_var import FEWEST_DF_RESID, OPTIONS, RANGES, AugmentedVar
from causaltoolkit_methods._levels.unit_roots import persistence

FEWEST_UNITS_FOR_NORMAL = 5  # with fewer, the normal limit is too far off to be worth reproducing
NOTABLE_DEPENDENCE = 1.5  # a design effect that about doubles the rate of false links


@hookimpl
def describe() -> MethodInfo:
    return MethodInfo(
        "dumitrescu_hurlin",
        "Panel test that averages each run's Wald statistic; finds effects that differ between runs",
        options=OPTIONS,
        ranges=RANGES,
        min_rows=15,
        max_rows=1_000_000,
        max_variables=50,
        models_levels=True,
        statistic="Z-tilde",
    )


@hookimpl
def find_evidence(series: TimeSeries, options: Options) -> Evidence:
    """With a fixed lag, the test as published. Otherwise it is made safe where its assumptions fail."""
    is_published = options.lag is not None
    found = [persistence(series, column) for column in range(series.n_variables)]
    extra, has_trend = options.extra["integration"], options.extra["trend"]
    if extra is None:
        extra = int(not is_published and any(each.integration for each in found))
    if has_trend is None:
        has_trend = not is_published and any(each.has_trend for each in found)
    units = np.split(np.arange(series.n_rows), np.flatnonzero(np.diff(series.runs)) + 1)
    settings = replace(options, conditional=False) if is_published else options
    model = AugmentedVar.specify(series, settings, units, extra, has_trend)
    wald, mean, variance, n_obs, n_units = _sums_over_units(model, units)
    if not (tested := n_units > 0).any():
        raise DataError(
            "dumitrescu_hurlin fits each run by itself, and needs runs of at least "
            f"{3 * (model.order + extra) + 1 + has_trend + FEWEST_DF_RESID} complete time steps in which the "
            "columns vary. Use a smaller lag, or gc_var, which pools the runs."
        )

    mean, variance = np.where(tested, [mean, variance], 1)
    z_tilde, design_effect = (wald - mean) / np.sqrt(variance), _design_effect(series, model, n_units)
    if is_published and n_units.max() >= FEWEST_UNITS_FOR_NORMAL:
        p_values = np.minimum(2 * ndtr(-z_tilde), 1)
    else:
        if not is_published:
            own = [each.memory for each in found]
            memory = np.outer(own, own).clip(0, 1)
            # An extra lag takes out the part of the bias that grows without bound near a unit root.
            memory = memory / (1 + memory) if extra else memory
            # A fitted trend about doubles it, as half the rows would.
            wald = wald / memory_inflation(memory, n_obs.max() / n_units.max() / (1 + has_trend))
        # Satterthwaite's scaled chi-square has the skew that the normal limit lacks.
        scale = design_effect * variance / (2 * mean)
        p_values = chdtrc(mean / scale, wald / scale)

    notes = model.notes("dumitrescu_hurlin", settings)
    if fewer := len(units) - int(n_units[tested].min()):
        text = f"Up to {counted(fewer, 'run')} of {len(units):,} were too short or constant."
        notes.append(Note(text, "runs left out"))
    if is_published:
        drifting = [
            name for name, each in zip(series.names, found, strict=True) if each.integration or each.has_trend
        ]
        is_bivariate = options.conditional and series.n_variables > 2
        notes += _assumption_notes([] if extra or has_trend else drifting, design_effect.max(), is_bivariate)
    return Evidence(
        p_values=p_values,
        # Past the smallest p-value that a float holds, the statistic keeps the ranking.
        scores=abs(np.where(p_values > SMALLEST_P, np.log10(p_values.clip(SMALLEST_P)), log_ndtr(-z_tilde))),
        tested=tested,
        statistics=z_tilde,
        n_obs=n_obs,
        orders=np.full(wald.shape, model.order),
        notes=notes,
    )


def _assumption_notes(drifting: list[str], design_effect: float, is_bivariate: bool) -> list[Note]:
    risks = []
    if drifting:
        risks.append(f"a possible unit root or trend in {listed(list(map(repr, drifting)))}")
    if design_effect > NOTABLE_DEPENDENCE:
        risks.append("shocks that the runs share")
    if is_bivariate:
        risks.append("the other variables")
    text = (
        f"With lag=, this is the test as published. It ignores {'; '.join(risks)}. That can fake a link; "
        "max_lag= in its place guards against it."
    )
    return [Note(text, "assumptions", drifting)] if risks else []


def _sums_over_units(model: AugmentedVar, units: list[np.ndarray]) -> np.ndarray:
    """For each pair: the Wald statistics, their means and variances without a link, the rows, the units."""
    sums, order = np.zeros((5, len(model.values), len(model.values))), model.order
    for unit in units:
        if (equations := model.fit(unit)) is None:
            continue
        # A unit's statistic is `order` times an F statistic.
        rows, df_resid = model.rows(unit), equations.df_resid
        mean = order * df_resid / (df_resid - 2)
        variance = 2 * mean**2 * (order + df_resid - 2) / (order * (df_resid - 4))
        as_cause, as_effect = (np.ptp(model.values[:, rows - lag], axis=1) > NEGLIGIBLE for lag in (1, 0))
        varies = np.outer(as_cause, as_effect) & ~np.eye(len(as_cause), dtype=bool)
        sums[0] += varies * model.by_pair(equations.wald(model.lag_terms))
        sums[1:] += np.multiply.outer([mean, variance, len(rows), 1], varies)
    return sums


def _design_effect(series: TimeSeries, model: AugmentedVar, n_units: np.ndarray) -> np.ndarray:
    """By how much shocks that the units share raise the variance of each pair's sum.

    Two units' statistics correlate like the square of the product of their causes' and their effects'
    correlations. Each variable's mean correlation between units is read from its changes.
    """
    rows = np.flatnonzero(model.depth >= 1)
    runs, (_, steps) = series.runs[rows], np.unique(series.steps[rows], return_inverse=True)
    lengths, present = np.bincount(runs).clip(1), np.bincount(steps)
    correlations = []
    for variable in model.values:
        changes = variable[rows] - variable[rows - 1]
        changes -= (np.bincount(runs, changes) / lengths)[runs]
        changes /= np.sqrt(np.bincount(runs, changes**2) / lengths + NEGLIGIBLE**2)[runs]
        between = np.square(np.bincount(steps, changes)).sum() - changes @ changes
        correlations.append(between / max(present @ (present - 1), 1))
    return 1 + (n_units - 1).clip(0) * np.outer(correlations, correlations) ** 2
