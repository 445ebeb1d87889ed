"""The trends and level shifts that the cleaning removed, as regressors of the equations.

The cleaning treats each column alone, so the drift of one may hold a part of a link. With every regressor's
drift in an equation, it is in effect taken from all of them alike (Frisch & Waugh 1933).
"""

from collections.abc import Iterable

import numpy as np

from causaltoolkit.data.cleaning.stationarize.grid import Grid
from causaltoolkit.data.cleaning.stationarize.smoothing import polynomials
from causaltoolkit.data.series import TimeSeries


class DriftTerms:
    """The drifts of a prepared `series`.

    Attributes
    ----------
    by_column
        Of the columns that have one.
    doubtful
        The columns that have lost a curve or a shift, which may as well be a slow response to a cause.
    """

    def __init__(self, series: TimeSeries) -> None:
        drifts = series.drifts
        self.by_column = {column: drifts[name] for column, name in enumerate(series.names) if name in drifts}
        self.doubtful = [
            column for column, drift in self.by_column.items() if drift.degree > 1 or drift.shifts
        ]
        self._polynomials = np.ones((1, series.n_rows))
        if self.by_column:
            grid, degree = Grid(series), max(drift.degree for drift in self.by_column.values())
            self._polynomials = grid.at_rows(polynomials(grid.length, max(degree, 1)))

    def of(self, columns: Iterable[int], least_degree: int) -> np.ndarray:
        """(regressors, rows) that span the drifts of these `columns`. The constant is the last."""
        drifts = [self.by_column[column] for column in columns if column in self.by_column]
        degree = max([least_degree, *(drift.degree for drift in drifts)])
        shifts = np.array(sorted({row for drift in drifts for row in drift.shifts}))
        return np.vstack(
            [np.arange(self._polynomials.shape[1]) >= shifts[:, None], self._polynomials[degree::-1]]
        )
