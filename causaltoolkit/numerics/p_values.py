"""Rules that merge p-values, correct them for short samples, and extend them beyond the simulations."""

import numpy as np

SMALLEST_P = 1e-300
# A p-value near 1 has a hugely negative Cauchy variate, which would cancel strong evidence from the others.
CAUCHY_CEILING = 0.995
# Below this log p-value the Cauchy rule equals the harmonic mean to ten digits.
HARMONIC_LIMIT = -25.0
# See `memory_inflation`. ``python -m benchmarks.corrections`` derives it from unlinked AR(1) pairs.
MEMORY_FACTOR = 5.0


def cauchy_combination(
    p_values: np.ndarray, weights: np.ndarray | float = 1.0, ceiling: float = CAUCHY_CEILING
) -> np.ndarray:
    """One p-value for several dependent tests of one hypothesis, along the last axis.

    A test of weight 0 is left out. If all are, the answer is 1. P-values above `ceiling` count as that.

    References
    ----------
    Liu, Y. & Xie, J. (2020). Cauchy combination test. JASA 115, 393-402.

    Examples
    --------
    >>> round(float(cauchy_combination(np.array([0.001, 0.5]))), 4)
    0.002
    """
    weights = np.broadcast_to(weights, p_values.shape)
    total = weights.sum(axis=-1)
    variates = 1 / np.tan(np.pi * p_values.clip(SMALLEST_P, ceiling))
    return np.where(total > 0, np.arctan2(total, np.vecdot(weights, variates)) / np.pi, 1.0)


def log_cauchy_combination(log_p: np.ndarray, ceiling: float = CAUCHY_CEILING) -> np.ndarray:
    """The `cauchy_combination` of equal weights in logarithms, for p-values too small for a float.

    Examples
    --------
    >>> round(float(log_cauchy_combination(np.array([-2000.0, -1.0]))), 1)
    -1999.3
    """
    harmonic = np.log(log_p.shape[-1]) - np.logaddexp.reduce(-log_p, axis=-1)
    cauchy = np.log(cauchy_combination(np.exp(log_p), ceiling=ceiling))
    return np.where(log_p.min(axis=-1) < HARMONIC_LIMIT, harmonic, cauchy)


def memory_inflation(memory: np.ndarray, n_obs: np.ndarray | int) -> np.ndarray:
    """How much more than an F-test expects a cause explains by chance, if both series have a long memory.

    A short sample understates the effect's memory, and leaves slow swings in its residuals that any slow
    series can fit. `memory` is the product of the two lag-one autocorrelations.

    Examples
    --------
    >>> memory_inflation(np.array([0.0, 0.5]), 50).tolist()
    [1.0, 1.1]
    """
    memory = np.clip(memory, 0, 1 - 2 / n_obs)
    return 1 + MEMORY_FACTOR * memory / (1 - memory) / n_obs


def exponential_tail(
    excess: np.ndarray | float, area: np.ndarray | float, scale: float, n_excesses: int | None = None
) -> np.ndarray:
    """The chance of passing a threshold by `excess`, if `area` lies beyond it in an exponential tail.

    Parameters
    ----------
    excess, area
        A negative excess extends the same curve below the threshold, up to a chance of 1.
    scale
        The mean excess.
    n_excesses
        The number of excesses that `scale` is the mean of. The answer then includes the error of that
        estimate: ``area * (1 + excess / (n * scale)) ** -n``.

    Examples
    --------
    >>> round(float(exponential_tail(np.log(10), area=0.05, scale=1.0)), 6)
    0.005
    """
    decay = np.divide(excess, scale)
    if n_excesses is not None:
        decay = n_excesses * np.log1p(np.maximum(decay / n_excesses, -1 + 1e-12))
    return np.exp(np.minimum(np.log(area) - decay, 0))


def adjust(p_values: np.ndarray, pairs: np.ndarray, correction: str) -> np.ndarray:
    """P-values corrected for the number of `pairs` tested; 1 for the others.

    Examples
    --------
    >>> adjust(np.array([0.01, 0.04, 0.5]), np.array([True, True, False]), "fdr").tolist()
    [0.02, 0.04, 1.0]
    """
    adjusted = np.where(pairs, p_values, 1.0)
    if correction == "fdr":
        adjusted[pairs] = _benjamini_hochberg(p_values[pairs])
    elif correction != "none" and pairs.any():
        from statsmodels.stats.multitest import multipletests

        adjusted[pairs] = multipletests(p_values[pairs], method=correction)[1]
    return adjusted


def _benjamini_hochberg(p_values: np.ndarray) -> np.ndarray:
    # Written out because it is the default, and importing statsmodels takes longer than most analyses.
    descending = np.argsort(p_values)[::-1]
    ranks = np.arange(len(p_values), 0, -1)
    adjusted = np.empty(len(p_values))
    adjusted[descending] = np.minimum.accumulate(p_values[descending] * (len(p_values) / ranks))
    return adjusted


def wilson_hilferty(ratio: np.ndarray, df: np.ndarray | int) -> np.ndarray:
    """The approximate z-score of a χ² that is given as its `ratio` to its degrees of freedom.

    Examples
    --------
    >>> round(float(wilson_hilferty(np.array(18.31 / 10), 10)), 2)
    1.65
    """
    return (np.cbrt(ratio) - 1 + 2 / (9 * df)) * np.sqrt(4.5 * df)
