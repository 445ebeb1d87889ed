"""Correlations, asymmetries and the character of each series: evidence that needs no fitted model."""

import numpy as np

from causaltoolkit_methods.auto.evidence.dictionary import unit
from causaltoolkit_methods.auto.evidence.ridge_var import precision_matrix
from causaltoolkit_methods.auto.evidence.timeline import Timeline


def fisher(correlations: np.ndarray, n_rows: int) -> np.ndarray:
    return np.arctanh(correlations.clip(-0.99999, 0.99999)) * np.sqrt(n_rows)


def lead_lag(timeline: Timeline, by_row: np.ndarray, last: int) -> np.ndarray:
    """Z-scores of the correlations at lags 0 to `last`, as (effects, causes, lags)."""
    columns = unit(by_row)
    correlations = timeline.cross_products(timeline.spread(columns), columns, 0, last)
    correlations[timeline.horizon + 1 :] = 0
    return fisher(correlations, by_row.shape[1]).transpose(1, 2, 0)


def same_step(by_row: np.ndarray) -> np.ndarray:
    """Z-scores of the partial correlations."""
    precision = precision_matrix(unit(by_row))
    scale = np.sqrt(precision.diagonal())
    return fisher(-precision / scale / scale[:, None], by_row.shape[1])


ASYMMETRIES = ("pooled skew", "own skew", "unsigned skew", "tails")


def asymmetries(by_row: np.ndarray) -> np.ndarray:
    """Hints of direction within one step: an effect is closer to Gaussian than its cause.

    After Hyvärinen and Smith (2013), with the sign of a skew taken from the variable's neighbours too.
    """
    n_rows = by_row.shape[1]
    values = (unit(by_row) * np.sqrt(n_rows)).clip(-5, 5)
    correlation = values @ values.T / n_rows
    orientation = np.sign(correlation)
    even = np.sqrt(1 + values**2)  # a square that outliers cannot dominate
    coskewness = values @ (even - even.mean(axis=1, keepdims=True)).T / n_rows
    skew = coskewness.diagonal()
    pooled = np.tanh((correlation * np.sqrt(np.abs(correlation))) @ skew * np.sqrt(n_rows))
    error = np.sqrt((1 - correlation**2).clip(1e-3) / n_rows)
    # What the cause's size says about the effect, beyond what a line through the cause would.
    excess = (coskewness - correlation * skew) / error * orientation
    odd = values @ np.tanh(values).T / n_rows
    tails = (odd - correlation * odd.diagonal()) / error * orientation
    own = np.tanh(2 * skew * np.sqrt(n_rows))
    return 4 * np.dstack([excess * pooled, excess * own, np.abs(excess), tails])


SHAPES = ("skewness", "log kurtosis", "mean size")


def shape(by_row: np.ndarray) -> list[np.ndarray]:
    """Each variable's skewness, kurtosis and a sturdier measure of its tails."""
    values = unit(by_row) * np.sqrt(by_row.shape[1])
    squares = values * values
    return [
        np.abs((squares * values).mean(axis=1)),
        np.log((squares * squares).mean(axis=1) + 0.1),
        np.abs(values).mean(axis=1),
    ]


MEMORY = (
    *(f"autocorrelation at lag {lag}" for lag in (1, 2, 3, 6)),
    "log distance from a unit root",
    "partial autocorrelation at lag 2",
    "share of ties",
)


def memory(timeline: Timeline) -> list[np.ndarray]:
    """Each variable's autocorrelations, and its share of ties."""
    now = unit(timeline.back(timeline.values, 0))
    acf = [np.vecdot(now, unit(timeline.back(timeline.values, lag))) for lag in (1, 2, 3, 6)]
    ordered = np.sort(timeline.back(timeline.ranks, 0), axis=1)
    return [
        *acf,
        np.log(1.001 - acf[0]),
        (acf[1] - acf[0] ** 2) / (1.001 - acf[0] ** 2),
        (np.diff(ordered, axis=1) == 0).mean(axis=1),
    ]


def common_factor(by_row: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each variable's loading on the first principal component, and the correlations that it leaves."""
    columns = unit(by_row)
    correlation = columns @ columns.T
    variances, vectors = np.linalg.eigh(correlation)
    # Less the variance that chance alone would give the first component.
    loading = vectors[:, -1] * np.sqrt(max(variances[-1] - variances[:-1].mean(), 0))
    return np.abs(loading), fisher(correlation - np.outer(loading, loading), by_row.shape[1])


RESIDUAL_SHAPES = ("size against cause", "size against size", "skew", "kurtosis", "curvature")


def residual_shapes(by_row: np.ndarray) -> np.ndarray:
    """Z-scores of how far the residual of a line through the cause is from independent Gaussian noise.

    It is independent of the cause in the true direction alone (Shimizu et al. 2011; Hoyer et al. 2009).
    All are polynomials in the moments of winsorized values, as (..., effects, causes, `RESIDUAL_SHAPES`).
    """
    n_rows = by_row.shape[-1]
    x = unit((unit(by_row) * np.sqrt(n_rows)).clip(-4, 4)) * np.sqrt(n_rows)
    squares = x * x
    # m21[e, c] is the mean of effect² × cause, and so on.
    r, m21, m31, m22 = (
        a @ b.mT / n_rows for a, b in ((x, x), (squares, x), (squares * x, x), (squares, squares))
    )
    m12, m13 = m21.mT, m31.mT
    third, fourth = (np.diagonal(moment, axis1=-2, axis2=-1)[..., None, :] for moment in (m21, m22))
    variance = (1 - r * r).clip(1e-4)
    shapes = [
        np.abs(m21 - 2 * r * m12 + r * r * third) / variance,
        (m22 - 2 * r * m13 + r * r * fourth) / variance - 1,
        np.abs(third.mT - 3 * r * m21 + 3 * r * r * m12 - r**3 * third) / variance**1.5,
        ((fourth.mT - 4 * r * m31 + 6 * r * r * m22 - 4 * r**3 * m13 + r**4 * fourth) / variance**2 - 3) / 2,
        np.abs(m12 - r * third) / np.sqrt(variance),
    ]
    return np.stack(shapes, axis=-1) * np.sqrt(n_rows / 2)
