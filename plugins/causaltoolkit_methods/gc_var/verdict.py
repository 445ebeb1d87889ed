"""From the fits and the scan to one p-value, lag, sign and effect size for each pair.

Each order and each single delay is a test of its own. The smallest of their p-values would flag far too
many pairs, so they are merged by a weighted harmonic mean (Wilson 2019), with weights fixed beforehand.
"""

import numpy as np
from scipy.special import fdtrc, ndtr

from causaltoolkit.evidence import Evidence
from causaltoolkit_methods.gc_var.delays import Scan
from causaltoolkit_methods.gc_var.fits import Fits

LIKELY_LAGS = 2.7  # up to here the prior is flat; then it falls with the square of the lag
SMALLEST_P = 1e-300
# Without a link the harmonic mean is a little too small: like the least of about this many p-values.
# Both numbers are fitted to simulated noise.
EXCESS, EXCESS_SLOPE = 1.1, 0.3
# If the rest of the model leaves less than this share of an effect's variance, it predicts it exactly.
EXACT = 1e-9


def lag_priors(longest: int) -> np.ndarray:
    """The share of the error rate that lags 1 to `longest` get. Short delays are likelier than long ones."""
    priors = np.minimum(LIKELY_LAGS / np.arange(1, longest + 1), 1) ** 2
    return priors / priors.sum()


def delay_evidence(scan: Scan, priors: np.ndarray) -> np.ndarray:
    """The prior of each pair's scanned delay over its p-value; 0 where there is none."""
    return (scan.lags > 0) * priors[scan.lags - 1] / np.maximum(2 * ndtr(-abs(scan.z)), SMALLEST_P)


def weigh(fits: Fits, scan: Scan, priors: np.ndarray | None, inflation: np.ndarray | float) -> Evidence:
    """With no `priors`, the F-test of all the model's lags. `inflation` divides what each lag gains."""
    order = fits.steps.shape[-1]
    sizes = np.arange(1, order + 1)
    gains = fits.steps**2
    explained = np.cumsum(gains, axis=-1)
    without = fits.misfit[..., None] + explained[..., -1:]
    left = fits.misfit[..., None] + (explained[..., -1:] - explained)
    freedom = fits.freedom[..., None] + order - sizes
    statistics = (
        np.cumsum(gains / inflation, axis=-1) / sizes / (left / freedom) * (without > EXACT * freedom)
    )

    if priors is None:
        p_values = fdtrc(order, freedom[..., -1], statistics[..., -1])
        chosen = np.full(p_values.shape, order - 1)
    else:
        merits = priors[:order] / np.maximum(fdtrc(sizes, freedom, statistics), SMALLEST_P)
        chosen = merits.argmax(axis=-1)
        # Where p-values are too small to tell apart, the order is the one that BIC would choose.
        is_tied = merits.max(axis=-1) > 1e250
        if is_tied.any():
            costs = freedom[..., :1] * np.log(left) + np.log(freedom[..., :1]) * sizes
            chosen[is_tied] = costs[is_tied].argmin(axis=-1)

    lags, signs = _strongest_lag(fits, chosen)
    effect_sizes = np.take_along_axis(explained / without, chosen[..., None], axis=-1)[..., 0]
    if priors is not None:
        nested, delayed = merits.sum(axis=-1), delay_evidence(scan, priors)
        is_delayed = delayed > nested
        lags = np.where(is_delayed, scan.lags, lags)
        signs = np.where(is_delayed, np.sign(scan.z), signs)
        effect_sizes = np.where(is_delayed, scan.correlations**2, effect_sizes)
        p_values = 1 / np.maximum(nested + delayed, 1 + 1e-12)
        if len(priors) > 1:
            p_values = -np.expm1((EXCESS + EXCESS_SLOPE * p_values) * np.log1p(-p_values))

    # Past the smallest p-value that a float holds, the effect size keeps the ranking.
    scores = -np.log10(np.maximum(p_values, 1e-280)) * (1 + effect_sizes * (p_values < 1e-280))
    return Evidence(p_values=p_values, scores=abs(scores), lags=lags, signs=signs, effect_sizes=effect_sizes)


def credible_inflation(inflation: np.ndarray, n_rows: int) -> np.ndarray:
    """The inflation of each lag's variance, drawn towards 1 as far as chance could explain it.

    Without it a turbulent spell that two variables share, or two spikes that happen to be a step apart,
    would make the F-test too bold. The constants are fitted to simulated pairs.
    """

    def excess(estimate: np.ndarray, doubt: float) -> np.ndarray:
        above = np.maximum(estimate - 1, 0)
        return above**3 / (above**2 + doubt / n_rows)

    # Volatility inflates all lags and both directions alike. A short series shows only part of it.
    mean = inflation.mean(axis=-1, keepdims=True)
    together = excess((mean + mean.swapaxes(0, 1)) / 2, 8 / inflation.shape[-1]) * (1 + 160 / n_rows)
    return 1 + np.maximum(together, excess(inflation, 48))


def _strongest_lag(fits: Fits, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lag with the largest t statistic among those up to the `chosen` one, and its sign."""
    is_used = np.arange(fits.steps.shape[-1]) <= chosen[..., None]
    coefficients = np.matvec(fits.unmixing, fits.steps * is_used)
    variances = np.matvec(fits.unmixing**2, 1.0 * is_used)
    strongest = (coefficients**2 / (variances + 1e-300)).argmax(axis=-1)
    return strongest + 1, np.sign(np.take_along_axis(coefficients, strongest[..., None], axis=-1)[..., 0])
