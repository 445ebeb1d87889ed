"""Each link's onset, by forward selection among its lags, and the peak of its direct impulse response."""

import numpy as np

from causaltoolkit.effects.ardl import ArdlSystem
from causaltoolkit.effects.equations import Equations, margin
from causaltoolkit.numerics.lags import batches
from causaltoolkit.numerics.least_squares import NEGLIGIBLE, whitener
from causaltoolkit.numerics.selection import partial_out

TAIL = 24  # a response is followed at least so many steps past its last coefficient
# An earlier lag counts as the onset if it adds this much chi-square: by chance, in 0.3% of tries.
ONSET_CHI2 = 9.0
# The share of the peak that makes a response of the other sign worth a word. A rebound is less of a surprise.
EARLIER_SHARE, LATER_SHARE = 0.25, 0.5
CELLS_AT_ONCE = 40_000
NAMES = ("lag", "peak_lag", "estimate", "half", "z", "opposite", "opposite_lag", "explained")


def find_peaks(
    system: ArdlSystem, causes: np.ndarray, effects: np.ndarray, sums: np.ndarray
) -> dict[str, np.ndarray]:
    """An array for each of `NAMES`, in standard deviations; NaN for a link that could not be fitted.

    `sums` is as in `Equations.direct`. `half` is half of the estimate's interval, `z` the response's
    highest ratio to its standard error, and `explained` what the cause explains beyond chance.
    """
    peaks = dict(zip(NAMES, np.full((len(NAMES), len(causes)), np.nan), strict=True))
    equations, inverse = system.equations()
    if len(equations.lags) == 0:
        return peaks
    terms = equations.terms(causes, effects)
    last = ((equations.lags + equations.widths - 1)[terms] * (terms >= 0)).max(axis=1)
    horizons = np.where(terms[:, 0] >= 0, 2 ** np.ceil(np.log2(last + TAIL)).astype(int), 0)
    for horizon in set(horizons.tolist()) - {0}:
        alike = np.flatnonzero(horizons == horizon)
        for batch in batches(len(alike), CELLS_AT_ONCE // horizon + 1):
            part = alike[batch]
            cause, effect = causes[part], effects[part]
            variance = system.ssr[effect] / system.df_resid[effect] + NEGLIGIBLE
            onset, explained = _onsets(equations, inverse, terms[part], variance)
            found = _peaks(equations, cause, effect, onset, horizon, sums[part])
            for name, values in zip(NAMES, (onset, *found, explained), strict=True):
                peaks[name][part] = values
    return peaks


def _onsets(
    equations: Equations, inverse: np.ndarray, terms: np.ndarray, variance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The earliest lag that forward selection picks among a cause's terms, and what all of them explain.

    The first significant coefficient would not do: the lags of a smooth cause share its credit.
    """
    is_real, links = terms >= 0, np.arange(len(terms))
    block, lags = equations.blocks(inverse, terms), equations.lags[terms]
    params = equations.params[terms] * is_real
    # The robust variances over the classical ones, on average, guard against shared volatility.
    robust = np.einsum("lkk->lk", equations.blocks(equations.cov, terms))
    noise = np.maximum(robust.sum(axis=1) / np.einsum("lkk->l", block), variance)
    whitening = whitener(block + np.eye(terms.shape[1]) * ~is_real[:, None])
    gram = whitening.mT @ whitening  # of the cause's terms, given all others
    moments = np.matvec(gram, params)
    explained = np.maximum(np.vecdot(moments, params) - is_real.sum(axis=1) * variance, 0)

    onset, floor = np.full(len(terms), lags.max()), 1e3 * NEGLIGIBLE * np.einsum("lkk->lk", gram)
    penalty = np.where(is_real, np.log1p(lags), np.inf)  # of two equal lags the shorter is likelier
    forced = _openers(gram, moments / np.sqrt(noise[:, None]), penalty)
    grams = np.dstack([gram, moments])
    for step in range(terms.shape[1]):
        lengths = np.einsum("lkk->lk", grams[..., :-1])
        gains = (grams[..., -1] ** 2 / np.maximum(lengths, floor) / noise[:, None]) * (lengths > floor)
        best = (gains - penalty).argmax(axis=1)
        leap = np.maximum(onset - lags[links, best], 1)  # it is the best of so many earlier lags
        is_taken = gains[links, best] > ONSET_CHI2 + 2 * np.log(leap)
        if step < len(forced):
            is_forced = forced[step] >= 0
            best, is_taken = np.where(is_forced, forced[step], best), is_taken | is_forced
        if not is_taken.any():
            break
        onset = np.where(is_taken, np.minimum(onset, lags[links, best]), onset)
        partial_out(grams, best, is_taken, floor[links, best])
    return onset, explained


def _openers(gram: np.ndarray, moments: np.ndarray, penalty: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The best term and -1, or the best two neighbours if they do much better.

    Where a wandering cause acts through its changes, two lags cancel, and neither shows by itself.
    """
    lengths = np.sqrt(np.einsum("lkk->lk", gram))
    z, overlap = moments / lengths, gram.diagonal(1, 1, 2) / (lengths[:, 1:] * lengths[:, :-1])
    unshared = np.maximum(1 - overlap**2, 1e3 * NEGLIGIBLE)
    both = z[:, :-1] ** 2 + (z[:, 1:] - overlap * z[:, :-1]) ** 2 / unshared
    gains = np.hstack([z**2 - penalty, both - penalty[:, 1:] - ONSET_CHI2])
    is_pair, first = np.divmod(gains.argmax(axis=1), z.shape[1])
    return first, np.where(is_pair, first + 1, -1)


def _peaks(
    equations: Equations,
    causes: np.ndarray,
    effects: np.ndarray,
    onset: np.ndarray,
    steps: int,
    sums: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """The largest response from the `onset` on, and the surest one of the other sign."""
    response, error = equations.direct(causes, effects, steps, sums)
    is_bounded = np.isfinite(response) & np.isfinite(error)
    response, error = np.where(is_bounded, [response, error], 0)
    half = margin(equations.df_resid[effects])[:, None] * error
    size, links = abs(response), np.arange(len(causes))
    is_open = np.arange(steps + 1) >= onset[:, None]
    if (sums < 0).any():
        # A pulse in a differenced cause is a rise and then a fall. The peak is that of the rise.
        lasting = response.cumsum(axis=1)
        way = lasting[links, (abs(lasting) * is_open).argmax(axis=1)]
        is_open &= (sums >= 0)[:, None] | (response * way[:, None] > 0)
    z = size / (error + NEGLIGIBLE) * is_open
    peak = np.where(is_open.any(axis=1), (size * is_open).argmax(axis=1), onset)
    estimate = response[links, peak]
    against = (size - half) * (response * estimate[:, None] < 0) * (z * z > ONSET_CHI2)
    other = against.argmax(axis=1)
    least = np.where(other < peak, EARLIER_SHARE, LATER_SHARE) * abs(estimate)
    has_other = (against[links, other] > 0) & (size[links, other] > least)
    opposite, opposite_lag = np.where(has_other, [response[links, other], other], np.nan)
    return peak, estimate, half[links, peak], z.max(axis=1), opposite, opposite_lag
