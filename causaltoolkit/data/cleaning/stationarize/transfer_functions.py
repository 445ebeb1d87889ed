"""Transfer functions: the response to an input, which competes with a column's trend, shifts and seasons."""

import math

import numpy as np

from causaltoolkit.data.cleaning.stationarize.autoregression import Autoregression
from causaltoolkit.data.cleaning.stationarize.smoothing import centred, held, left_by, polynomials
from causaltoolkit.data.cleaning.stationarize.terms import Candidate, Term, penalty
from causaltoolkit.numerics.selection import ForwardSelection

MOST_TERMS, MOST_CELLS = 6, 5_000_000
SECOND_STEP = 0.2  # an input whose second largest change is under this share of its largest has only one
# A response is a sum of the input's last values and of its first- and second-order lags.
SINGLE_LAGS, TIME_RATIO = 4, 2.5
# A free curve or season can always follow the data a little closer, so a response that leaves less than this
# share of the variance has its score multiplied. Any other has nothing to protect.
MOST_LEFT, PRECEDENCE = 0.5, 2.0


class Responses:
    """The shapes in which a column may answer the `inputs`, which are the columns `causes`."""

    def __init__(self, inputs: np.ndarray, causes: np.ndarray) -> None:
        length = inputs.shape[1]
        inputs = held(inputs)
        second, largest = np.sort(abs(np.diff(inputs)), axis=1)[:, -2:].T
        kernels, size = _kernels(length), 1 << (2 * length).bit_length()
        # An input that changed once explains nothing: one coincidence is no evidence.
        used = np.flatnonzero(second > SECOND_STEP * largest)[: max(MOST_CELLS // kernels.size, 1)]
        spectra = np.fft.rfft(inputs[used] - inputs[used, :1], size)[:, None] * np.fft.rfft(kernels, size)
        self.shapes = centred(np.fft.irfft(spectra, size)[..., :length].reshape(-1, length))
        self.causes = np.repeat(causes[used], len(kernels))

    def candidate(self, fit: Autoregression) -> Candidate:
        """The response to those causes whose shapes add most to a column's own lags and a line."""
        line = polynomials(self.shapes.shape[1], 1)
        cost = penalty(1) + 2 * math.log(len(self.shapes))
        chosen, scores = select(fit, self.shapes, self.causes, cost * np.arange(1, MOST_TERMS + 1), line[1:])
        terms = {}
        for place in np.flatnonzero(scores > 0).tolist():
            causes, column = np.unique(self.causes[chosen[place]]), fit.values[place]
            terms[place] = [
                Term("response", self.shapes[np.isin(self.causes, causes)], causes=causes.tolist())
            ]
            left = np.nanvar(left_by(np.vstack([line, self.shapes[chosen[place]]]), column))
            scores[place] *= PRECEDENCE if left < MOST_LEFT * np.nanvar(left_by(line, column)) else 0
        return Candidate("response", fit.columns, scores, terms.__getitem__)


def select(
    fit: Autoregression, regressors: np.ndarray, owners: np.ndarray, costs: np.ndarray, forced: np.ndarray
) -> tuple[list[np.ndarray], np.ndarray]:
    """Each column's best `regressors` beyond its lags and the `forced` ones, and their gain less their cost.

    They come from the columns `owners`, and no column takes its own. `costs` are those of 1, 2, ... of them.
    """
    regressors, is_window, every = regressors[:, fit.order :], fit.terms[:, 0], np.arange(len(fit.terms))
    base = np.concatenate([fit.terms[:, :-1], forced[:, fit.order :] * is_window[:, None]], axis=1)
    lengths, is_other = is_window @ (regressors * regressors).T, owners != fit.columns[:, None]
    selection = ForwardSelection(
        lambda rows: rows @ regressors.T, lengths, fit.terms[:, -1], base, len(costs)
    )
    ssr, chosen, scores = np.vecdot(selection.resid, selection.resid) + 1e-300, [], []
    for count, cost in enumerate(costs, 1):
        chosen.append((selection.gains(every) * is_other).argmax(axis=1))
        selection.add(every, regressors[chosen[-1]] * is_window * is_other[every, chosen[-1], None])
        scores.append(fit.gain(np.vecdot(selection.resid, selection.resid) / ssr, count) - cost)
    counts = np.argmax(scores, axis=0) + 1
    return [rows[:count] for rows, count in zip(np.transpose(chosen), counts, strict=True)], np.max(
        scores, axis=0
    )


def _kernels(length: int) -> np.ndarray:
    """The impulse responses that are tried, (kernels, lags). The slowest takes a quarter of the length."""
    lags, slowest = np.arange(length), max(length / 4, TIME_RATIO)
    times = slowest / TIME_RATIO ** np.arange(int(math.log(slowest, TIME_RATIO)))[:, None]
    decays = np.exp(np.maximum(-lags / times, -50))
    kernels = np.vstack([np.eye(SINGLE_LAGS, length), decays, lags * decays**2])
    return kernels / kernels.sum(axis=1, keepdims=True)
