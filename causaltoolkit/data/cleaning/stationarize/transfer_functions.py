"""Transfer function models: an input's response competes with a column's trend, shifts or unit root."""

import math
from collections.abc import Iterator

import numpy as np

from causaltoolkit.data.cleaning.stationarize.autoregression import (
    Autoregression,
    centred,
    coefficients,
    gram_of,
    moving_mean,
    polynomials,
    sum_of_squares,
)

MOST_CAUSES, MOST_TERMS, MOST_CELLS = 40, 6, 10_000_000
SECOND_STEP = 0.2  # an input whose second largest change is under this share of its largest has only one
# A response is a sum of the input's last values and of its first- and second-order lags.
SINGLE_LAGS = 3
SLOWEST_SHARE, TIME_RATIO = 0.25, 2.5  # the longest time constant, of the length; and each one to the next
# Penalties are in twice the log likelihood. A slow term gains about 3 by chance, and the search for it more.
RESPONSE_PENALTY, TERM_PENALTY = 6.0, 3.0
RIVAL_SHARE = 0.75  # of its rival's score is enough: a free curve can always follow the data a little closer
LEAST_EXPLAINED = 0.5  # of the slow variance of a column that is to keep its level
SLOW_SHARE = 1 / 40  # of the length: the reach of the moving mean that defines "slow"


def driven_levels(
    fit: Autoregression, causes: np.ndarray, effects: np.ndarray, rival_scores: np.ndarray
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """The `effects` that the `causes` predict better than their own drift does.

    Each comes with its causes and with what is left of it beyond their response. An input that changed once
    explains nothing: one coincidence is no evidence.
    """
    length = fit.values.shape[1]
    changes = np.sort(np.nan_to_num(abs(np.diff(fit.values[causes]))), axis=1)
    causes = causes[changes[:, -2] > SECOND_STEP * changes[:, -1]][:MOST_CAUSES]
    if len(causes) == 0 or len(effects) == 0:
        return
    kernels = _kernels(length)
    causes = causes[: max(MOST_CELLS // kernels.size, 1)]
    line = polynomials(length, 1)
    basis = np.vstack([line[1], _filtered(fit.values[causes], kernels)])
    batch = max(MOST_CELLS // len(basis) ** 2, 1) if fit.has_gaps else len(effects)
    for start in range(0, len(effects), batch):
        columns = effects[start : start + batch]
        chosen, gains = _forward_selection(fit.of(columns), basis)
        penalty = TERM_PENALTY + 2 * math.log(len(basis))
        scores = gains[:, 1:] - gains[:, :1] - penalty * np.arange(1, gains.shape[1])
        needed = RIVAL_SHARE * np.maximum(rival_scores[columns] - gains[:, 0], 0) + RESPONSE_PENALTY
        for row in np.flatnonzero(scores.max(axis=1) > needed):
            terms, effect = chosen[row, 1 : scores[row].argmax() + 2], fit.values[columns[row]][None]
            model = np.vstack([line, basis[terms]])
            weights = coefficients(effect, model)
            resids = np.vstack([effect - weights @ model, effect - coefficients(effect, line) @ line])
            left, whole = sum_of_squares(moving_mean(resids, int(SLOW_SHARE * length) + 1))
            if left < (1 - LEAST_EXPLAINED) * whole:
                resid = (effect - weights[:, 2:] @ model[2:])[0]
                yield int(columns[row]), causes[(terms - 1) // len(kernels)], resid


def _kernels(length: int) -> np.ndarray:
    """The impulse responses that are tried, (kernels, lags)."""
    lags, slowest = np.arange(length), max(SLOWEST_SHARE * length, TIME_RATIO)
    times = slowest / TIME_RATIO ** np.arange(int(math.log(slowest, TIME_RATIO)))[:, None]
    decays = np.exp(np.maximum(-lags / times, -50))
    kernels = np.vstack([np.eye(SINGLE_LAGS, length), decays, lags * decays**2])
    return kernels / kernels.sum(axis=1, keepdims=True)


def _filtered(inputs: np.ndarray, kernels: np.ndarray) -> np.ndarray:
    """Each input through each kernel, from rest, (inputs * kernels, steps). A gap holds the last value."""
    length = inputs.shape[1]
    changes = np.nan_to_num(np.diff(inputs, prepend=np.nan))
    if np.isnan(inputs).any():
        last = np.maximum.accumulate(np.where(np.isnan(inputs), 0, np.arange(length)), axis=1)
        changes = np.nan_to_num(np.diff(np.take_along_axis(inputs, last, axis=1), prepend=np.nan))
    size = 1 << (2 * length).bit_length()
    spectra = np.fft.rfft(changes.cumsum(axis=1), size)[:, None] * np.fft.rfft(kernels, size)
    return centred(np.fft.irfft(spectra, size)[..., :length].reshape(-1, length))


def _forward_selection(fit: Autoregression, basis: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each column, row 0 of `basis` and then the rows that add most in turn, and the gain after each."""
    basis = basis[:, fit.order :]
    each = np.arange(len(fit.values))
    gram = gram_of(basis, fit.terms[:, 0] if fit.has_gaps else None)
    gram = np.broadcast_to(gram, (len(each), len(basis), len(basis)))
    overlaps = fit.whitener @ (fit.terms @ basis.T)
    taken, products = overlaps[:, :-1], overlaps[:, -1].copy()
    whole = gram.diagonal(axis1=1, axis2=2)
    squared_norms = whole - (taken * taken).sum(axis=1)
    chosen, explained = [], []
    for step in range(1 + MOST_TERMS):
        shares = products**2 / np.maximum(squared_norms, 1e-7 * whole + 1e-12)
        best = shares.argmax(axis=1) * (step > 0)
        norms = np.sqrt(np.maximum(squared_norms, 1e-7 * whole + 1e-12)[each, best])[:, None]
        direction = (gram[each, best] - np.vecmat(taken[each, :, best], taken)) / norms
        chosen.append(best)
        explained.append(shares[each, best])
        products -= direction * products[each, best, None] / norms
        squared_norms = squared_norms - direction**2
        taken = np.concatenate([taken, direction[:, None]], axis=1)
    left = np.maximum(1 - np.cumsum(explained, axis=0), 1e-12)
    return np.transpose(chosen), -(fit.df_resid * np.log(left)).T
