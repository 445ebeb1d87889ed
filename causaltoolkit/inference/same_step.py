"""Variables that still move together within one time step after the lags have had their say."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.evidence import Evidence
from causaltoolkit.inference.decision import adjust
from causaltoolkit.inference.residuals import ORDER, residuals
from causaltoolkit.options import Options
from causaltoolkit.text import listed

# A hidden driver is named only for an association that is large, and beyond doubt among all pairs tested.
DRIVER_CORRELATION, DRIVER_LEVEL = 0.15, 0.01
COLUMNS = {"first": str, "second": str, "correlation": float, "p_value": float, "p_adjusted": float}


@dataclass(frozen=True, eq=False)
class SameStep:
    """The associations found, strongest first, and what they suggest."""

    table: pd.DataFrame
    notes: tuple[str, ...]


def find_same_step(
    names: tuple[str, ...],
    prepared: TimeSeries,
    pairs: np.ndarray,
    evidence: Evidence,
    links: np.ndarray,
    options: Options,
) -> SameStep:
    """Test the correlation of the residuals of each pair that the user asked about, in either direction.

    The matrices cover all `names`, of which `prepared` may lack some.
    """
    position = {name: index for index, name in enumerate(names)}
    kept = np.ix_(*2 * [[position[name] for name in prepared.names]])
    links, tested = links[kept], np.triu(pairs[kept] | pairs[kept].T, 1)
    delays = links * (1 if evidence.lags is None else evidence.lags[kept].clip(1))
    correlation, p_values = correlate(*residuals(prepared, max(ORDER, options.lag or 0), delays))
    adjusted = adjust(p_values, tested, options.correction)

    found = np.nonzero(tested & (adjusted <= options.level))
    first, second = (index[np.argsort(-abs(correlation[found]), kind="stable")] for index in found)
    labels = np.array(prepared.names, dtype=object)
    table = pd.DataFrame(
        {
            "first": labels[first],
            "second": labels[second],
            "correlation": correlation[first, second],
            "p_value": p_values[first, second],
            "p_adjusted": adjusted[first, second],
        }
    ).astype(COLUMNS)
    is_sure = p_values * tested.sum() <= min(DRIVER_LEVEL, options.level)
    suspect = tested & is_sure & (abs(correlation) >= DRIVER_CORRELATION)
    return SameStep(table, _driver_note(labels, suspect | suspect.T, correlation, links))


def correlate(left: np.ndarray, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Correlations of the columns of `left` over the rows that both have, and their two-sided p-values.

    This is Pearson's t-test, less the `terms` fitted. Where two variables are large at the same times (shared
    volatility, one shared outlier) a few rows decide the correlation, so the degrees of freedom are divided
    by ``mean(a² b²) / (1 + 2 r²)``, which is 1 for a Gaussian pair.
    """
    from scipy.special import betainc

    present = (~np.isnan(left)).astype(float)
    left = np.nan_to_num(left)
    squares = left * left
    rows, spread = present.T @ present, squares.T @ present
    scale = (spread * spread.T).clip(1e-300)
    correlation = (left.T @ left / np.sqrt(scale)).clip(-1, 1)
    clumping = rows * (squares.T @ squares) / scale / (1 + 2 * correlation**2)
    freedom = (rows - np.maximum.outer(terms, terms) - 1) / clumping.clip(1)
    p_values, upper = np.ones_like(correlation), np.triu(freedom >= 1, 1)
    p_values[upper] = betainc(freedom[upper] / 2, 0.5, 1 - correlation[upper] ** 2)
    return correlation, np.minimum(p_values, p_values.T)


def _driver_note(
    names: np.ndarray, suspect: np.ndarray, correlation: np.ndarray, links: np.ndarray
) -> tuple[str, ...]:
    if not suspect.any():
        return ()
    strength = abs(correlation) * suspect
    involved = np.argsort(-strength.max(axis=1), kind="stable")[: suspect.any(axis=1).sum()]
    size = f"{'as strong as ' if len(involved) > 2 else ''}{correlation.flat[strength.argmax()]:.2f}"
    note = (
        f"A hidden common driver is plausible: {listed([repr(name) for name in names[involved]])} move "
        f"together within one time step in a way that their past does not explain (correlation {size}). "
        "A link that acts faster than one step looks the same."
    )
    if (links & suspect).any():
        note += (
            " A driver that reaches one of them sooner than another can also pass for a link between them."
        )
    return (note,)
