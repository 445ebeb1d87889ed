"""SIGC, SIGC_tri and the MMD test written plainly, with whole Gram matrices. They cost rows³.

Each takes a (rows, variables) array without gaps, and tries the same settings as the package.
"""

from functools import cache
from itertools import permutations

import numpy as np
from scipy.spatial.distance import pdist, squareform
from scipy.stats import chi2

import causaltoolkit_methods.sigc
import causaltoolkit_methods.sigc_tri
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.learning.model_file import shipped_model
from causaltoolkit.options import Options
from causaltoolkit_methods._embedding import embedding, mmd
from causaltoolkit_methods._pair_classifier.forest import Forest
from causaltoolkit_methods._pair_classifier.mmd_features import MMDFeatures
from causaltoolkit_methods.mmd_test import statistic
from causaltoolkit_methods.sigc_tri.triples import TripleFeatures


def kalman_states(observations, transition, q, r):
    """The textbook Kalman filter: the state after each observation. ``transition @ state`` moves it."""
    identity = np.eye(len(transition))
    states, covariance = [observations[0]], q * identity
    for observation in observations[1:]:
        predicted = transition @ states[-1]
        covariance = transition @ covariance @ transition.T + q * identity
        gain = covariance @ np.linalg.inv(covariance + r * identity)
        states.append(predicted + gain @ (observation - predicted))
        covariance = (identity - gain) @ covariance
    return np.array(states)


def exact_features(points, gamma):
    """Rows whose inner products are the centred Gaussian kernel, to rounding."""
    gram = np.exp(-gamma * squareform(pdist(points, "sqeuclidean")))
    spectrum, axes = np.linalg.eigh(gram - gram.mean(axis=0) - gram.mean(axis=1)[:, None] + gram.mean())
    return axes[:, spectrum > 1e-9] * np.sqrt(spectrum[spectrum > 1e-9])


def phi(values):
    return exact_features(values[:, None], embedding.TARGET_BANDWIDTH / values.var())


class Exact:
    def __init__(self, values):
        values = (values - values.mean(axis=0)) / values.std(axis=0)
        self.orders = mmd.candidate_orders(np.arange(len(values)), Options())
        longest = self.orders[-1]
        self.present, self.n = values[longest:].T, len(values) - longest
        self.lags = [
            mmd.whiten(np.column_stack([column[longest - lag : -lag] for lag in range(1, longest + 1)]))
            for column in values.T
        ]
        self.targets = [phi(mmd.innovation(*both)) for both in zip(self.present, self.lags, strict=True)]
        self.spaces, self.errors = cache(self._spaces), cache(self._errors)

    def past(self, columns, order):
        return np.hstack([self.lags[column][:, :order] for column in columns])

    def _spaces(self, columns):
        found = []
        for order in self.orders:
            points = self.past(columns, order)
            for bandwidth in embedding.BANDWIDTHS[: 2 if order <= embedding.LONGEST_FLEXIBLE_ORDER else 1]:
                gamma = bandwidth / np.median(pdist(points, "sqeuclidean"))
                found.append((order, bandwidth, exact_features(points, gamma)))
        return found

    def tune(self, effect, columns):
        target, fits = self.targets[effect], []
        for order, bandwidth, features in self.spaces(columns):
            spectrum = (features**2).sum(axis=0)
            for ridge in bandwidth * embedding.RIDGES:
                df = 1 + np.sum(spectrum / (spectrum + ridge))
                resid = target - features @ (features.T @ target / (spectrum + ridge)[:, None])
                if df <= embedding.MOST_DF_SHARE * self.n:
                    fits.append((np.sum(resid**2) / (self.n - df) ** 2, order, features, ridge))
        return min(fits, key=lambda fit: fit[0])[1:]

    def _errors(self, effect, columns):
        """The held-out ``φ(y) - μ`` at each step."""
        target, (_, features, ridge) = self.targets[effect], self.tune(effect, columns)
        solved = features / ((features**2).sum(axis=0) + ridge)
        smoother = features @ solved.T + 1 / self.n
        best = held_out = (target - smoother @ target) / (1 - np.diag(smoother))[:, None]
        if np.sum(best**2) >= (1 - embedding.WORTH_FILTERING) * np.sum(target**2):
            return best
        transition, identity = features[1:].T @ solved[:-1], np.eye(features.shape[1])
        for ratio in embedding.NOISE_RATIOS:
            states, covariance = features.copy(), identity
            for step in range(1, mmd.WINDOW):
                covariance = transition @ covariance @ transition.T + identity
                gain = np.linalg.solve(covariance + ratio * identity, covariance)
                covariance = (identity - gain) @ covariance
                predicted = states[step - 1 : -1] @ transition.T
                states[step:] = predicted + (features[step:] - predicted) @ gain
            smoother = states @ solved.T + 1 / self.n
            errors = target - smoother @ target + np.diag(smoother)[:, None] * held_out
            if np.sum(errors**2) >= np.sum(best**2) * (1 - 1 / self.n):
                break
            best = errors
        return best

    def sequence(self, cause, effect, given=()):
        own = self.errors(effect, frozenset({effect, *given}))
        full = self.errors(effect, frozenset({cause, effect, *given}))
        terms = [((own - full) ** 2).sum(axis=1), (own**2 - full**2).sum(axis=1)]
        return np.column_stack(terms) / (own**2).sum(axis=1).mean()

    def p_value(self, cause, effect, given=()):
        columns = frozenset({effect, *given})
        order, features, ridge = self.tune(effect, columns)
        linear = self.past(columns, max(order, self.n // (6 * len(columns))))
        fitted = features[:, (features**2).sum(axis=0) > ridge / 4]
        design = np.hstack([np.ones((self.n, 1)), self.lags[effect], linear, fitted])
        leaves = np.eye(self.n) - design @ np.linalg.pinv(design, 1e-7)
        errors = leaves @ phi(leaves @ self.present[effect])
        products = errors @ errors.T

        smoothers = []
        for _, _, features in self.spaces(frozenset({cause})):
            spectrum = (features**2).sum(axis=0)
            smoothers.append(features / (spectrum + embedding.SMOOTHING * spectrum.max()) @ features.T)
        crossed = np.einsum("ti,tj->tij", np.tanh(self.past([cause], 2)), np.tanh(self.past(columns, 2)))
        crossed = crossed.reshape(self.n, -1) / np.linalg.norm(crossed, axis=0).ravel()
        smoothers.append(crossed @ crossed.T)

        block = max(1, int(self.n ** (1 / 3) / 2))
        starts, scale = np.arange(self.n // block) * block, np.diag(leaves).clip(0.05) ** -0.5
        p_values = []
        for smoother in smoothers:
            terms = leaves @ smoother @ leaves * products
            blocks = np.add.reduceat(np.add.reduceat(terms * np.outer(scale, scale), starts), starts, axis=1)
            value = terms.sum() - np.trace(blocks)
            np.fill_diagonal(blocks, 0)
            variance, third = 2 * np.sum(blocks**2), 8 * np.trace(blocks @ blocks @ blocks)
            df = 8 * variance**3 / third**2
            p_values.append(chi2.sf(df + value * np.sqrt(2 * df / variance), df))
        cauchy = np.mean(1 / np.tan(np.pi * np.clip(p_values, 1e-300, 0.98)))
        return (np.arctan2(1, cauchy) / np.pi) ** statistic.TEMPERING


def _probabilities(values, plugin, kind):
    """The package's summaries and forest, on the sequences of the exact kernels."""
    exact, model = Exact(values), shipped_model(plugin.__file__)
    standardized = TimeSeries.from_array((values - values.mean(axis=0)) / values.std(axis=0))
    features = kind(standardized, Options(), model.arrays["waves"])
    features.conditionals.sequences = lambda group: {
        link: exact.sequence(*link, {*group} - {*link}) for link in permutations(group, 2)
    }
    forest, read = Forest.from_arrays(model.arrays), kind.positions(model.features)
    scores, counts = np.zeros((2, values.shape[1], values.shape[1]))
    for group in features.groups(~np.eye(len(scores), dtype=bool)):
        halves = features.halves(group)
        for x, y in halves:
            orders = np.array([[*halves[x, y], *halves[y, x]], [*halves[y, x], *halves[x, y]]])
            plain, swapped = forest.probabilities(orders[:, read])
            scores[x, y] += (plain[0] + swapped[1]) / 2
            counts[x, y] += 1
    return scores / counts.clip(1)


def sigc(values):
    """The probability of each ``[cause, effect]``."""
    return _probabilities(values, causaltoolkit_methods.sigc, MMDFeatures)


def sigc_tri(values):
    """The probability of each ``[cause, effect]``, averaged over the third variables."""
    return _probabilities(values, causaltoolkit_methods.sigc_tri, TripleFeatures)


def mmd_test(values):
    """The p-value of each ``[cause, effect]``, given all the other variables."""
    exact, columns = Exact(values), range(values.shape[1])
    p_values = np.ones((len(columns),) * 2)
    for cause, effect in permutations(columns, 2):
        p_values[cause, effect] = exact.p_value(cause, effect, {*columns} - {cause, effect})
    return p_values
