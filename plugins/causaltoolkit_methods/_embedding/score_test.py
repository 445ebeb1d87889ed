"""A score test of all pairs of a wide table at once, so that the costly evidence can go to the likely ones.

It tests the features of each cause's past against what each effect's own past leaves of φ. Its null law
takes the two to be independent, which is good enough to rank pairs and to rule out the hopeless.
"""

from contextlib import suppress

import numpy as np
from scipy.special import chdtrc

from causaltoolkit.numerics.lags import by_variable
from causaltoolkit.numerics.p_values import SMALLEST_P, cauchy_combination
from causaltoolkit.numerics.time_axis import on_axis
from causaltoolkit_methods._embedding.embedding import TARGET_RANK
from causaltoolkit_methods._embedding.mmd import Conditionals, TooFewRows

# Past this correlation the effect's own past hides much of the cause's, and the test would be too cautious.
COLLINEAR = 0.5


def screen(conditionals: Conditionals) -> np.ndarray:
    """Rough ``[cause, effect]`` p-values; 0 for a pair that the screen cannot judge."""
    values, frames = by_variable(conditionals.series.values), {}
    n_variables, n_rows = values.shape
    observed = np.zeros((n_variables, n_rows), np.float32)
    resid = np.zeros((n_variables, TARGET_RANK, n_rows), np.float32)
    recent = np.zeros((n_variables, 2, n_rows), np.float32)
    for column in range(n_variables):
        with suppress(TooFewRows):
            frames[column] = conditionals.frame([column])
    for column, frame in frames.items():
        observed[column, frame.rows] = 1
        resid[column][:, frame.rows] = conditionals.given([column], frame)[column]
        lags = conditionals.recent([column], frame).T  # a variable with many gaps may afford only one
        recent[column][: len(lags), frame.rows] = lags
    plain = _Targets(resid)
    crossed = _Targets((recent[:, :, None] * resid[:, None]).reshape(n_variables, -1, n_rows))
    counts, p_values = observed.sum(axis=1, dtype=float), np.zeros((n_variables, n_variables))
    for cause, frame in frames.items():
        features, parts = conditionals.smoothers(cause, frame)
        # What a sum over the shared rows has of the product of the two sums of squares.
        overlap = observed @ observed[cause] / (counts[cause] * counts.clip(1))
        tests = plain.test(on_axis(features.T, frame.rows, n_rows), [part for _, part in parts], overlap)
        tests += crossed.test(recent[cause], [slice(None)], overlap)
        p_values[cause] = cauchy_combination(np.column_stack(tests))
    return np.where((np.abs(values @ values.T) > COLLINEAR * n_rows) | (counts == 0), 0.0, p_values)


class _Targets:
    """The (effects, features, rows) that the causes' features are tested against."""

    def __init__(self, values: np.ndarray) -> None:
        gram = (values @ values.mT).astype(float)
        self.values, self.trace, self.norm = values, np.linalg.trace(gram), (gram**2).sum(axis=(1, 2))

    def test(self, features: np.ndarray, parts: list[slice], overlap: np.ndarray) -> list[np.ndarray]:
        """For each part of the features, the p-values of ``‖F E'‖²`` by Satterthwaite's approximation."""
        products = self.values.reshape(-1, features.shape[1]) @ features.T
        squares = (products.reshape(len(self.values), -1, len(features)).astype(float) ** 2).sum(axis=1)
        p_values = []
        for part in parts:
            gram = (features[part] @ features[part].T).astype(float)
            traces = np.trace(gram) * self.trace
            df = np.maximum(traces**2 / (np.vdot(gram, gram) * self.norm + SMALLEST_P), 1)
            p_values.append(chdtrc(df, df * squares[:, part].sum(axis=1) / (overlap * traces + SMALLEST_P)))
        return p_values
