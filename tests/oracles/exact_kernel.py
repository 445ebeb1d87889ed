"""Kernel Granger causality from whole Gram matrices, as its authors write it."""

import numpy as np
from scipy import stats
from scipy.linalg import eigh, orth

from causaltoolkit.data.scale import standardize
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.numerics.p_values import cauchy_combination
from causaltoolkit.options import Options
from causaltoolkit_methods._nonlinear.conditioning import Conditioning
from causaltoolkit_methods._nonlinear.lag_sets import choose_lags
from causaltoolkit_methods.gc_kernel import FEATURES_PER_LAG, MOST_BASELINE_FEATURES, ROWS_PER_FEATURE


def gaussian(points, width=1.25):
    """The product over the columns of 1 + the centred Gaussian kernel over its mean."""
    gram = 1.0
    for column in points.T:
        one = np.exp(-0.5 * ((column[:, None] - column) / width) ** 2)
        gram = gram * (1 + centred(one) / one.mean())
    return gram


def quadratic(points):
    return (1 + points @ points.T) ** 2


def centred(gram):
    return gram - gram.mean(axis=0) - gram.mean(axis=1)[:, None] + gram.mean()


def leading(gram, most):
    """The eigenvalues that are not 0, up to `most` of them, and their eigenvectors."""
    spectrum, vectors = eigh(gram, subset_by_index=[len(gram) - most, len(gram) - 1])
    kept = spectrum > 1e-6 * spectrum[-1]
    return spectrum[kept], vectors[:, kept]


def added_directions(values, baseline, cause, sets, kernel=gaussian):
    """For each set of lags: the eigenvalues, the squared correlations and the baseline's df_resid."""
    rows = baseline.rows

    def past(terms):
        return np.column_stack([values[rows - lag, variable] for variable, lag in terms])

    room = len(rows) // ROWS_PER_FEATURE
    without = kernel(past(baseline.nonlinear))
    _, curves = leading(centred(without), min(room, MOST_BASELINE_FEATURES))
    basis = orth(np.column_stack([np.ones(len(rows)), past(baseline.linear), curves]), rcond=1e-7)
    present = values[rows, baseline.effect]
    residual = present - basis @ (basis.T @ present)
    for chosen in sets:
        gram = kernel(past([*baseline.nonlinear, *((cause, lag) for lag in chosen)])) - without
        gram -= basis @ (basis.T @ gram)
        gram -= (gram @ basis) @ basis.T
        spectrum, vectors = leading(gram, min(room, FEATURES_PER_LAG * len(chosen)))
        yield spectrum, (residual @ vectors) ** 2 / (residual @ residual), len(rows) - basis.shape[1]


def p_value(spectrum, squares, df_resid):
    weights = np.sqrt(spectrum)
    left = df_resid - len(weights)
    ratio = (weights @ squares / weights.sum()) / ((1 - squares.sum()) / left)
    return stats.f.sf(ratio, weights.sum() ** 2 / spectrum.sum(), left)


def gc_kernel(values):
    """P-values, [cause, effect], on the same lags and conditions as gc_kernel's."""
    values = standardize(values)
    series = TimeSeries.from_array(values)
    lags = choose_lags(series, Options())
    conditioning = Conditioning(series, lags.order, ~np.eye(series.n_variables, dtype=bool))
    p_values = np.ones((series.n_variables, series.n_variables))
    for effect in range(series.n_variables):
        for baseline, causes in conditioning.baselines(effect):
            for cause in causes:
                tails = [p_value(*each) for each in added_directions(values, baseline, cause, lags.sets)]
                p_values[cause, effect] = cauchy_combination(np.array(tails), lags.weights)
    return p_values
