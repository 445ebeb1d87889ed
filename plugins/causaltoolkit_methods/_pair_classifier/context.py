"""What the forest reads beside the mean embedding of an MMD sequence.

That embedding says how large the distances are. It cannot say whether they come from one coincidence, or
whether the series are of a kind whose distances are large by chance, and so it links unrelated real series.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from causaltoolkit.numerics.delays import longest_delay, scan_delays
from causaltoolkit.numerics.lags import axis_positions, on_axis
from causaltoolkit.numerics.least_squares import NEGLIGIBLE, cholesky
from causaltoolkit_methods._embedding.mmd import Conditionals, Frame

SEQUENCE = (
    "held-out MMD",
    "held-out MMD times rows",
    "plug-in MMD times rows",
    "adjusted MMD, z over steps",
    "adjusted MMD, z over stretches",
    "adjusted MMD without its best stretch",
    "share of the MMD in its largest step",
)
REGRESSION = (
    "lag 1, z",
    "lags 1 to 3, z",
    "all lags, z",
    "best order, log Bayes factor",
    "slow means, z",
    "all lags and means, log variance ratio",
    "lags and means given the same step, z",
    "same step, partial correlation",
    "same step, z",
)
COINCIDENCE = (
    "scan, log evidence",
    "scan, log delay",
    "scan, correlation",
    "sizes, z",
    "same step, skewness towards the effect",
    "same step, tails towards the effect",
)
CHARACTER = (
    "cause: log innovation variance",
    "cause: log variance of changes",
    "cause: log kurtosis",
    "cause: skewness",
    "cause: volatility clustering",
    "cause: share of unchanged steps",
    "cause: share of falls less rises",
    "cause: differences taken",
    "cause: exogenous",
)
STRETCHES = 12
# Moving means of these widths stand for the long lags that a slow response needs.
SLOW_WIDTHS, ROWS_PER_WIDTH = (8, 24, 72, 216), 6
LONGEST_SCAN = 500


def sequence_summary(terms: np.ndarray) -> list[float]:
    """The `SEQUENCE` features of (rows, 2) plug-in and held-out terms. Their sum is Clark and West's."""
    n_rows, (plug_in, held_out) = len(terms), terms.T
    adjusted = plug_in + held_out
    stretches = np.add.reduceat(adjusted, np.linspace(0, n_rows, min(STRETCHES, n_rows), False).astype(int))
    spread = np.sqrt(adjusted @ adjusted) + NEGLIGIBLE
    return [
        held_out.mean(),
        held_out.sum(),
        plug_in.sum(),
        adjusted.sum() / spread,
        stretches.sum() / (np.sqrt(stretches @ stretches) + NEGLIGIBLE),
        adjusted.sum() - stretches.max(),
        plug_in.max() / (plug_in.sum() + NEGLIGIBLE),
    ]


@dataclass(frozen=True, eq=False)
class _Track:
    """One variable on a frame's rows.

    `regressors` are its lags and then its slow means, centred, as (terms, rows). `shocks` are its
    standardized innovations, and `timed` holds them and their sizes on the time axis.
    """

    regressors: np.ndarray
    shocks: np.ndarray
    timed: np.ndarray
    character: list[float]


class Context:
    """The features of one series that need no kernel."""

    def __init__(self, conditionals: Conditionals) -> None:
        self.conditionals, self.series = conditionals, conditionals.series
        options = conditionals.options
        self.reach = options.lag or options.max_lag or LONGEST_SCAN  # no feature looks further back
        self.positions = axis_positions(
            self.series.runs, self.series.steps, min(self.reach, self._run_length)
        )

    @property
    def _run_length(self) -> int:
        return self.series.n_rows // self.series.n_runs

    def regression(self, cause: int, effect: int, frame: Frame, given: Sequence[int] = ()) -> list[float]:
        """The `REGRESSION` features: nested linear tests of the cause, given the past of the others."""
        source, target = self._track(cause, frame), self._track(effect, frame)
        known = [target.regressors, *(self._track(column, frame).regressors for column in given)]
        terms = np.vstack([*known, source.regressors, source.shocks, target.shocks])
        gram, n_rows, order = terms @ terms.T, terms.shape[1], frame.orders[-1]
        n_known, n_added = sum(map(len, known)), len(source.regressors)
        # Sums of squared residuals as the terms enter one by one, the cause's same step last or first.
        last = _nested_ssr(gram, n_rows)[n_known:]
        reordered = np.r_[:n_known, len(gram) - 2, n_known : len(gram) - 2, len(gram) - 1]
        first = _nested_ssr(gram[np.ix_(reordered, reordered)], n_rows)[n_known:]
        df_resid = max(n_rows - 1 - n_known - n_added / 2, 1)
        ratios = df_resid * np.log(last[0] / last)  # likelihood ratios, by the number of terms added
        return [
            *(_normal_score(ratios[lags], lags) for lags in (1, min(3, order), order)),
            np.max(ratios[1:-1] - np.log(n_rows) * np.arange(1, n_added + 1)) / 2,
            _normal_score(ratios[n_added] - ratios[order], n_added - order),
            ratios[n_added] / df_resid,
            _normal_score(df_resid * np.log(first[1] / first[-1]), n_added),
            np.sqrt(1 - last[-1] / last[-2]),
            np.sqrt(ratios[-1] - ratios[-2]),
        ]

    def coincidence(self, cause: int, effect: int, frame: Frame) -> list[float]:
        """The `COINCIDENCE` features: how the innovations of the two line up."""
        source, target = self._track(cause, frame), self._track(effect, frame)
        longest = min(longest_delay(len(frame.rows), self.series.n_runs, 2), self.reach)
        scan = scan_delays(source.timed[:1], target.timed[:1], 1, longest)
        x, y = source.shocks, target.shocks
        sign, root = np.sign(x @ y), np.sqrt(len(x))
        skews = np.sign([x * x @ x, y * y @ y])
        return [
            np.log(scan.evidence.item()),
            np.log(scan.lags.item()),
            abs(scan.correlations.item()),
            source.timed[1, :-1] @ target.timed[1, 1:] / root,
            # Within a step, only a departure from normality shows the direction (Hyvärinen & Smith 2013).
            sign * (skews[0] * (x * x @ y) - skews[1] * (y * y @ x)) / root,
            sign * (x @ np.tanh(y) - np.tanh(x) @ y) / root,
        ]

    def character(self, column: int, frame: Frame) -> list[float]:
        """The `CHARACTER` features: what kind of series this is."""
        return self._track(column, frame).character

    def _track(self, column: int, frame: Frame) -> _Track:
        return self.conditionals.keep(("track", column, frame.gappy), lambda: self._build(column, frame))

    def _build(self, column: int, frame: Frame) -> _Track:
        variable, places = self.conditionals.variable(column, frame), self.positions[frame.rows]
        values = np.nan_to_num(self.series.values[:, column])
        totals = np.r_[0, np.cumsum(on_axis(values, self.positions))]
        longest = min(self.reach, min(len(frame.rows), self._run_length) // ROWS_PER_WIDTH)
        widths = np.array([width for width in SLOW_WIDTHS if frame.orders[-1] < width <= longest], int)[
            :, None
        ]
        means = (totals[places] - totals[np.maximum(places - widths, 0)]) / widths
        regressors = np.vstack([variable.lags.T, means - means.mean(axis=1, keepdims=True)])
        variance = variable.innovation.var() + NEGLIGIBLE
        shocks = variable.innovation / np.sqrt(variance)
        sizes = np.abs(shocks) - np.abs(shocks).mean()
        timed = on_axis(np.stack([shocks, sizes / (sizes.std() + NEGLIGIBLE)]), places - places[0])
        changes, name = values[frame.rows] - values[frame.rows - 1], self.series.names[column]
        rises, falls = np.mean(changes > NEGLIGIBLE), np.mean(changes < -NEGLIGIBLE)
        character = [
            np.log(variance),
            np.log(changes.var() + NEGLIGIBLE),
            np.log((shocks * shocks).var() + 1),
            abs(shocks * shocks @ shocks) / len(shocks),
            sum(timed[1, lag:] @ timed[1, :-lag] for lag in (1, 2, 3, 4)) / (4 * len(shocks)),
            1 - rises - falls,
            abs(rises - falls),
            self.series.units[name].differences if name in self.series.units else 0,
            name in self.series.exogenous,
        ]
        return _Track(regressors, shocks, timed, character)


def _nested_ssr(gram: np.ndarray, n_rows: int) -> np.ndarray:
    """What the first 0, 1, 2, ... terms leave of the last one."""
    return np.cumsum(cholesky(gram)[-1, ::-1] ** 2)[::-1] + NEGLIGIBLE * n_rows


def _normal_score(chi_squared: float, df: int) -> float:
    """By the approximation of Wilson and Hilferty; 0 if nothing was tested."""
    return (np.cbrt(chi_squared / df) - 1 + 2 / (9 * df)) / np.sqrt(2 / (9 * df)) if df else 0.0
