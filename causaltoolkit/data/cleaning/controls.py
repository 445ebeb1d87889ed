"""Conditions every column on the controls, so that any method can ignore them.

The columns are regressed on their own past and on the controls' present and past: a VARX model. What the
controls contribute, at once and through that past, is subtracted. The rest follows the same VAR without them.
"""

import math

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import DataError
from causaltoolkit.numerics.lags import by_variable, lag_windows
from causaltoolkit.numerics.least_squares import nested_ssr, solve, whitener

HIGHEST_ORDER, LONGEST_DELAY = 4, 24
ROWS_A_REGRESSOR = 8
CELLS_AT_ONCE, GLANCE_ROWS = 1_000_000, 1000
SLOW = 0.9  # the autocorrelation from which a control is taken to have held its first value
MOST_JOINT_TERMS = 200  # with more, each column is fitted on its own past only
LINK_Z = 3.0  # standard deviations of a Wald statistic, for a column's lags to stay in another's equation
AKAIKE_PENALTY = 2.0  # a lag too many costs a degree of freedom, and a lag too few makes a link
LEAST_CURVATURE = 12.0  # the likelihood ratio, beyond AIC's, that admits the controls' squares and cubes


def without_controls(series: TimeSeries, controls: np.ndarray, *, are_inputs: bool = False) -> np.ndarray:
    """The values of `series` less the contribution of the standardized `controls`, (rows, controls).

    Controls that `are_inputs` depend on no column. Each column then gets its own fit, with all their lags.
    """
    tracks, inputs = by_variable(series.values), by_variable(controls)
    n_tracks, n_rows = tracks.shape
    if n_rows < 3 * len(inputs) + ROWS_A_REGRESSOR:
        raise DataError(f"{n_rows} rows are too few to condition on these controls. Name fewer.")
    budget = n_rows // ROWS_A_REGRESSOR
    run_length = n_rows // series.n_runs
    order = max(min(HIGHEST_ORDER, budget // (2 * len(inputs) + 2), run_length // 4), 1)
    is_joint = not are_inputs and n_tracks * order <= min(budget, MOST_JOINT_TERMS)
    groups = [np.arange(n_tracks)] if is_joint else np.arange(n_tracks)[:, None]
    longest = max(min(LONGEST_DELAY, budget // len(inputs) - 1, run_length // 2), order)

    is_unknown = np.isnan(controls).any(axis=1)
    rest = np.where(is_unknown[:, None], np.nan, series.values)
    for columns in groups:
        rows = np.flatnonzero((series.depth(columns) >= order) & ~is_unknown)
        if len(rows) > len(inputs) * (order + 1) + len(columns) * order:
            model = _Model(tracks[columns], series.reach, rows, order)
            rest[:, columns] -= model.contribution(inputs, longest if are_inputs else order, longest).T
    return rest


class _Model:
    def __init__(self, tracks: np.ndarray, reach: np.ndarray, rows: np.ndarray, order: int) -> None:
        self.tracks, self.reach, self.rows, self.order = tracks, reach, rows, order
        self.n_own = 1 + len(tracks) * order

    def contribution(self, inputs: np.ndarray, shortest: int, longest: int) -> np.ndarray:
        """Of the `inputs` to each track, with the lags and the curvature that the data ask for."""
        gram = self._gram(inputs, longest)
        ssr = self._ssr(gram)[:, self.n_own + len(inputs) :: len(inputs)]
        aic = len(self.rows) * np.log(ssr) + AKAIKE_PENALTY * len(inputs) * np.arange(longest + 1)
        delay = max(int(aic.argmin(axis=1).max()), shortest)

        continuous = inputs[[len(np.unique(track[:GLANCE_ROWS])) > 3 for track in inputs]]
        curved = np.vstack([inputs, continuous**2, continuous**3])
        n_terms = (len(curved) - len(inputs)) * (delay + 1)
        if 0 < n_terms < len(self.rows) // ROWS_A_REGRESSOR:
            wider = self._gram(curved, delay)
            ratio = len(self.rows) * np.log(ssr[:, delay] / self._ssr(wider)[:, -1])
            if ratio.max() > AKAIKE_PENALTY * n_terms + LEAST_CURVATURE:
                inputs, gram = curved, wider

        size = self.n_own + len(inputs) * (delay + 1)
        params = self._params(gram, size)
        impulses = np.zeros(self.tracks.shape)
        for lag, weights in enumerate(np.split(params[:, self.n_own :], delay + 1, axis=1)):
            impulses += weights @ self._lagged(inputs, lag, np.arange(inputs.shape[1]))
        total = params[:, self.n_own :].reshape(len(params), delay + 1, -1).sum(axis=1)
        before = total @ self._lagged(inputs, inputs.shape[1], np.flatnonzero(self.reach == 0))
        return self._propagated(impulses, before, params[:, 1 : self.n_own])

    def _params(self, gram: np.ndarray, size: int) -> np.ndarray:
        """Each track's coefficients on the first `size` terms, with 0 for other tracks that add nothing.

        A control that is itself an effect makes their coefficients noisy, and a method would take that noise
        for a link, since it no longer sees the control.
        """
        n_tracks = len(self.tracks)
        regressors, moments = gram[:size, :size], gram[-n_tracks:, :size]
        params = solve(regressors, moments)
        if n_tracks == 1:
            return params
        root = whitener(regressors)
        variances = self._ssr(gram)[:, size] / max(len(self.rows) - size, 1)
        needed = self.order + LINK_Z * math.sqrt(2 * self.order) + 2 * math.log(n_tracks - 1)
        is_used = np.ones(params.shape, dtype=bool)
        for cause in range(n_tracks):
            terms = np.arange(1 + cause, self.n_own, n_tracks)
            wald = np.vecdot(params[:, terms], solve(root[:, terms].T @ root[:, terms], params[:, terms]))
            is_used[:, terms] = ((wald > needed * variances) | (np.arange(n_tracks) == cause))[:, None]
        for own, used, products in zip(params, is_used, moments, strict=True):
            own[:] = 0
            own[used] = solve(regressors[np.ix_(used, used)], products[used])
        return params

    def _lagged(self, inputs: np.ndarray, lag: int, rows: np.ndarray) -> np.ndarray:
        """Before a run's start, a slow input counts as its first value and a quick one as its mean."""
        reach = self.reach[rows]
        earlier = inputs[:, rows - np.minimum(reach, lag)]
        head = inputs[:, :GLANCE_ROWS]
        is_slow = np.vecdot(head[:, 1:], head[:, :-1]) > SLOW * np.vecdot(head, head)
        return earlier * ((reach >= lag) | is_slow[:, None])

    def _gram(self, inputs: np.ndarray, longest: int) -> np.ndarray:
        """Of a constant, the tracks' lags, the inputs at lags 0 to `longest`, and the tracks."""
        size = self.n_own + len(inputs) * (longest + 1) + len(self.tracks)
        gram = np.zeros((size, size))
        for rows in np.array_split(self.rows, 1 + size * len(self.rows) // CELLS_AT_ONCE):
            own = lag_windows(self.tracks, range(1, self.order + 1), rows).swapaxes(0, 1)
            outside = [self._lagged(inputs, lag, rows) for lag in range(longest + 1)]
            terms = np.vstack([np.ones(len(rows)), *own, *outside, self.tracks[:, rows]])
            gram += terms @ terms.T
        return gram

    def _ssr(self, gram: np.ndarray) -> np.ndarray:
        """``[track, k]``: the sum of squared residuals with the first k regressors."""
        return nested_ssr(gram, len(self.tracks))

    def _propagated(self, impulses: np.ndarray, before: np.ndarray, params: np.ndarray) -> np.ndarray:
        """The `impulses` passed through the VAR, by doubling the span that each step has summed.

        Each unbroken stretch starts in the steady state of the impulse `before` it.
        """
        n_tracks, length = impulses.shape
        transition = np.vstack([params, np.eye(params.shape[1])[:-n_tracks]])
        # A root that chance has put beyond 1 must not grow without bound.
        transition /= max(abs(np.linalg.eigvals(transition)).max(), 1)
        padding = ((0, len(transition) - n_tracks), (0, 0))
        states = np.pad(impulses, padding)
        steady = np.linalg.solve(
            np.eye(len(transition)) - (1 - 1 / length) * transition, np.pad(before, padding)
        )
        states[:, self.reach == 0] += transition @ steady
        span = 1
        while span <= self.reach.max() and abs(transition).max() > 1e-9:
            states[:, span:] += transition @ states[:, :-span] * (self.reach[span:] >= span)
            transition, span = transition @ transition, 2 * span
        return states[:n_tracks]
