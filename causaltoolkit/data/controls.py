"""Conditions every column on the controls, so that any method can ignore them.

The columns are regressed on their own past and on the controls' present and past: a VARX model. What the
controls contribute, at once and through that past, is subtracted. The rest follows the same VAR without them.
"""

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import DataError
from causaltoolkit.numerics.lags import by_variable, lag_windows
from causaltoolkit.numerics.least_squares import cholesky, solve

HIGHEST_ORDER, LONGEST_DELAY = 4, 24
ROWS_A_REGRESSOR = 8
CELLS_AT_ONCE = 1_000_000
MOST_JOINT_TERMS = 200  # with more, each column is fitted on its own past only
AKAIKE_PENALTY = 2.0  # a lag too many costs a degree of freedom, and a lag too few makes a link
LEAST_CURVATURE = 12.0  # the likelihood ratio, for each term, that admits the controls' squares and cubes


def without_controls(series: TimeSeries, controls: np.ndarray, lag: int | None = None) -> np.ndarray:
    """The values of `series` less the contribution of the standardized `controls`, (rows, controls)."""
    tracks, inputs = by_variable(series.values), by_variable(controls)
    n_tracks, n_rows = tracks.shape
    if n_rows < 3 * len(inputs) + ROWS_A_REGRESSOR:
        raise DataError(f"{n_rows} rows are too few to condition on these controls. Name fewer.")
    budget = n_rows // ROWS_A_REGRESSOR
    run_length = n_rows // series.n_runs
    order = max(min(lag or HIGHEST_ORDER, budget // (2 * len(inputs) + 2), run_length // 4), 1)
    is_joint = n_tracks * order <= min(budget, MOST_JOINT_TERMS)
    groups = [np.arange(n_tracks)] if is_joint else np.arange(n_tracks)[:, None]
    longest = max(min(LONGEST_DELAY, budget // len(inputs) - 1, run_length // 2), order)

    is_unknown = np.isnan(controls).any(axis=1)
    rest = np.where(is_unknown[:, None], np.nan, series.values)
    for columns in groups:
        rows = np.flatnonzero((series.depth(columns) >= order) & ~is_unknown)
        if len(rows) > len(inputs) * (order + 1) + len(columns) * order:
            model = _Model(tracks[columns], series.reach, rows, order)
            rest[:, columns] -= model.contribution(inputs, longest).T
    return rest


class _Model:
    def __init__(self, tracks: np.ndarray, reach: np.ndarray, rows: np.ndarray, order: int) -> None:
        self.tracks, self.reach, self.rows, self.order = tracks, reach, rows, order
        self.n_own = 1 + len(tracks) * order

    def contribution(self, inputs: np.ndarray, longest: int) -> np.ndarray:
        """Of the `inputs` to each track, with the lags and the curvature that the data ask for."""
        gram = self._gram(inputs, longest)
        ssr = self._ssr(gram)[:, self.n_own + len(inputs) :: len(inputs)]
        aic = len(self.rows) * np.log(ssr) + AKAIKE_PENALTY * len(inputs) * np.arange(longest + 1)
        delay = max(int(aic.argmin(axis=1).max()), self.order)

        continuous = inputs[[len(np.unique(track[:1000])) > 3 for track in inputs]]
        curved = np.vstack([inputs, continuous**2, continuous**3])
        n_terms = (len(curved) - len(inputs)) * (delay + 1)
        if 0 < n_terms < len(self.rows) // ROWS_A_REGRESSOR:
            wider = self._gram(curved, delay)
            ratio = len(self.rows) * np.log(ssr[:, delay] / self._ssr(wider)[:, -1])
            if ratio.max() > AKAIKE_PENALTY * n_terms + LEAST_CURVATURE:
                inputs, gram = curved, wider

        size = self.n_own + len(inputs) * (delay + 1)
        params = solve(gram[:size, :size], gram[-len(self.tracks) :, :size])
        impulses = np.zeros(self.tracks.shape)
        for lag, weights in enumerate(np.split(params[:, self.n_own :], delay + 1, axis=1)):
            impulses += weights @ (np.roll(inputs, lag, axis=1) * (self.reach >= lag))
        return self._propagated(impulses, params[:, 1 : self.n_own])

    def _gram(self, inputs: np.ndarray, longest: int) -> np.ndarray:
        """Of a constant, the tracks' lags, the inputs at lags 0 to `longest`, and the tracks."""
        size = self.n_own + len(inputs) * (longest + 1) + len(self.tracks)
        gram = np.zeros((size, size))
        for rows in np.array_split(self.rows, 1 + size * len(self.rows) // CELLS_AT_ONCE):
            own = lag_windows(self.tracks, range(1, self.order + 1), rows).swapaxes(0, 1)
            outside = [
                inputs[:, (rows - lag).clip(0)] * (self.reach[rows] >= lag) for lag in range(longest + 1)
            ]
            terms = np.vstack([np.ones(len(rows)), *own, *outside, self.tracks[:, rows]])
            gram += terms @ terms.T
        return gram

    def _ssr(self, gram: np.ndarray) -> np.ndarray:
        """``[track, k]``: the sum of squared residuals with the first k regressors."""
        squares = cholesky(gram)[-len(self.tracks) :] ** 2
        return np.cumsum(squares[:, ::-1], axis=1)[:, ::-1][:, : len(gram) - len(self.tracks) + 1]

    def _propagated(self, impulses: np.ndarray, params: np.ndarray) -> np.ndarray:
        """The `impulses` passed through the VAR, by doubling the span that each step has summed."""
        n_tracks, length = impulses.shape
        transition = np.vstack([params, np.eye(params.shape[1])[:-n_tracks]])
        # A root that chance has put beyond 1 must not grow without bound.
        transition /= max(abs(np.linalg.eigvals(transition)).max(), 1)
        states = np.vstack([impulses, np.zeros((len(transition) - n_tracks, length))])
        span = 1
        while span <= self.reach.max() and abs(transition).max() > 1e-9:
            states[:, span:] += transition @ states[:, :-span] * (self.reach[span:] >= span)
            transition, span = transition @ transition, 2 * span
        return states[:n_tracks]
