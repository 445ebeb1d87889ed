"""The models of gc_gam, each fitted by pygam.LinearGAM."""

from functools import reduce
from operator import add

import numpy as np
from pygam import LinearGAM, l, s
from scipy import stats

from causaltoolkit.data.scale import standardize
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.numerics.p_values import cauchy_combination
from causaltoolkit.options import Options
from causaltoolkit_methods._nonlinear.conditioning import Conditioning
from causaltoolkit_methods._nonlinear.lag_sets import choose_lags
from causaltoolkit_methods.gc_gam import default_splines, edge_knots


def fit(values, baseline, smooths=(), lines=(), smoothing=0.6):
    """The baseline plus these (variable, lag) terms: the squares left, with the penalty, and the edof."""
    straight = [term for term in baseline.linear if term not in baseline.nonlinear] + list(lines)
    curved = [(term, 0.0) for term in baseline.nonlinear] + [(term, smoothing) for term in smooths]
    splines = default_splines(len(values))
    terms = [
        s(place, n_splines=splines, lam=lam, edge_knots=edge_knots(values[:, variable]))
        for place, ((variable, _), lam) in enumerate(curved)
    ] + [l(len(curved) + place, lam=0.0) for place in range(len(straight))]
    every = [term for term, _ in curved] + straight
    past = np.column_stack([values[baseline.rows - lag, variable] for variable, lag in every])
    present = values[baseline.rows, baseline.effect]
    model = LinearGAM(reduce(add, terms)).fit(past, present)
    errors = present - model.predict(past)
    return errors @ errors, errors @ present, model.statistics_["edof"]


def gc_gam(values):
    """P-values, [cause, effect], from the textbook F-test on the same lags and conditions as gc_gam's."""
    values = standardize(values)
    series = TimeSeries.from_array(values)
    lags = choose_lags(series, Options())
    conditioning = Conditioning(series, lags.order, ~np.eye(series.n_variables, dtype=bool))
    p_values = np.ones((series.n_variables, series.n_variables))
    for effect in range(series.n_variables):
        for baseline, causes in conditioning.baselines(effect):
            without, _, used = fit(values, baseline)
            for cause in causes:
                sets = [[(cause, lag) for lag in chosen] for chosen in lags.sets]
                fits = [
                    fit(values, baseline, **{form: terms}) for form in ("smooths", "lines") for terms in sets
                ]
                left, penalized, spent = np.transpose(fits)
                added, df_resid = spent - used, len(baseline.rows) - spent
                tails = stats.f.sf((without - penalized) / added / (left / df_resid), added, df_resid)
                p_values[cause, effect] = cauchy_combination(tails, np.tile(lags.weights, 2))
    return p_values
