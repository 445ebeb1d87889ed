"""A cheap look at all pairs of a wide table at once, so that the costly evidence can go to the likely ones.

It is a score test: the features of each cause's past against what each effect's own past leaves of φ. Its
null law takes the two to be independent, which is good enough to rank pairs and to rule out the hopeless.
"""

import numpy as np
from scipy.special import chdtrc

from causaltoolkit.numerics.lags import by_variable
from causaltoolkit.numerics.p_values import SMALLEST_P, cauchy_combination
from causaltoolkit_methods._embedding.mmd import Conditionals, TooFewRows

# Past this correlation the effect's own past hides much of the cause's, and the test would be too cautious.
COLLINEAR = 0.5


def screen(conditionals: Conditionals) -> np.ndarray:
    """Rough ``[cause, effect]`` p-values; 0 for a pair that the screen cannot judge."""
    series = conditionals.series
    n_variables, n_rows = series.n_variables, series.n_rows
    errors, interactions = {}, {}
    observed = np.zeros((n_variables, n_rows), dtype=np.float32)
    for column in range(n_variables):
        try:
            frame = conditionals.frame([column])
        except TooFewRows:
            continue
        observed[column, frame.rows] = 1
        resid = conditionals.given([column], frame)[column].resid
        recent = conditionals.recent([column], frame).T
        errors[column] = _on_all_rows(resid, frame.rows, n_rows)
        # Padded, since a variable with many gaps may afford a single lag.
        both = np.pad(recent, ((0, 2 - len(recent)), (0, 0)))[:, None] * resid
        interactions[column] = _on_all_rows(both.reshape(-1, len(frame.rows)), frame.rows, n_rows)
    usable, p_values = list(errors), np.zeros((n_variables, n_variables))
    if len(usable) < 2:
        return p_values
    plain, crossed = _Targets(list(errors.values())), _Targets(list(interactions.values()))
    counts = observed.sum(axis=1, dtype=float)
    for cause in usable:
        frame = conditionals.frame([cause])
        smoothers = conditionals.smoothers(cause, frame)
        # What a sum over the shared rows has of the product of the two sums of squares.
        overlap = (observed @ observed[cause])[usable] / (counts[cause] * counts[usable])
        features = _on_all_rows(smoothers.features.T, frame.rows, n_rows)
        recent = _on_all_rows(conditionals.recent([cause], frame).T, frame.rows, n_rows)
        tests = [
            *plain.test(features, smoothers.parts, overlap),
            *crossed.test(recent, [slice(None)], overlap),
        ]
        p_values[cause, usable] = cauchy_combination(np.column_stack(tests))
    tracks = by_variable(series.values)
    return np.where(np.abs(tracks @ tracks.T) > COLLINEAR * n_rows, 0.0, p_values)


class _Targets:
    """The (effects, features, rows) that the causes' features are tested against."""

    def __init__(self, targets: list[np.ndarray]) -> None:
        self.values = np.stack(targets)
        gram = (self.values @ self.values.mT).astype(float)
        self.trace, self.norm = np.trace(gram, axis1=1, axis2=2), (gram**2).sum(axis=(1, 2))

    def test(self, features: np.ndarray, parts: list[slice], overlap: np.ndarray) -> list[np.ndarray]:
        """For each part of the features, the p-values of ``‖F E'‖²`` by Satterthwaite's approximation."""
        products = self.values.reshape(-1, features.shape[1]) @ features.T
        squares = (products.reshape(len(self.values), -1, len(features)).astype(float) ** 2).sum(axis=1)
        p_values = []
        for part in parts:
            gram = (features[part] @ features[part].T).astype(float)
            mean = overlap * np.trace(gram) * self.trace + SMALLEST_P
            df = np.maximum(
                (np.trace(gram) * self.trace) ** 2 / (np.vdot(gram, gram) * self.norm + SMALLEST_P), 1
            )
            p_values.append(chdtrc(df, df * squares[:, part].sum(axis=1) / mean))
        return p_values


def _on_all_rows(values: np.ndarray, rows: np.ndarray, n_rows: int) -> np.ndarray:
    whole = np.zeros((len(values), n_rows), dtype=np.float32)
    whole[:, rows] = values
    return whole
