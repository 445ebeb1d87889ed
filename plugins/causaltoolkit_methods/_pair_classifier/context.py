"""Nested F-tests, a delay scan and moments: what the forest reads beside an MMD sequence's mean embedding.

That embedding says how large the distances are. It cannot say whether they come from one coincidence, or
whether the series are of a kind whose distances are large by chance, and so it links unrelated real series.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from causaltoolkit.numerics.delays import delay_axis, longest_delay, scan_delays
from causaltoolkit.numerics.least_squares import NEGLIGIBLE, nested_ssr
from causaltoolkit.numerics.p_values import wilson_hilferty
from causaltoolkit.numerics.time_axis import on_axis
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
    "products of lags, best z",
    "products of lags, log variance ratio",
    "lags and products, best z",
    "on the spread, best z",
)
COINCIDENCE = (
    "scan, log evidence",
    "scan, log delay",
    "scan, correlation",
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
    "cause: an input",
    "cause: exogenous",
)
STRETCHES = 12
# Moving means of these widths stand for the long lags that a slow response needs.
SLOW_WIDTHS, ROWS_PER_WIDTH = np.array([8, 24, 72, 216]), 6
ROWS_FOR_PRODUCTS = (30, 90)  # from these, the products of two and of three lags are affordable
LARGEST_SIZE = 2.5  # standard deviations; a few huge shocks must not decide a link on the spread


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
class _Terms:
    """One variable on a frame's rows.

    `linear` are its lags and then its slow means, and `products` those of its last lags, both centred and
    as (terms, rows). `shocks` are its standardized innovations, `sizes` their centred absolute values, and
    `timed` the shocks on the time axis.
    """

    linear: np.ndarray
    products: np.ndarray
    shocks: np.ndarray
    sizes: np.ndarray
    timed: np.ndarray
    character: list[float]


class Context:
    """The features of one series that need no kernel."""

    def __init__(self, conditionals: Conditionals) -> None:
        self.conditionals, self.series = conditionals, conditionals.series
        series, options = conditionals.series, conditionals.options
        wanted = options.lag or options.max_lag or longest_delay(series.n_rows, series.n_runs, n_pairs=2)
        # No feature looks further back than `longest`.
        axis = delay_axis(series, wanted, least=1)
        self.positions, self.longest = axis.positions, axis.longest

    def regression(self, cause: int, effect: int, frame: Frame, given: Sequence[int] = ()) -> list[float]:
        """The `REGRESSION` features: nested least-squares tests of the cause, given the others' past."""
        source, target = self._terms(cause, frame), self._terms(effect, frame)
        others = [target, *(self._terms(column, frame) for column in given)]
        blocks = [
            np.vstack([other.linear for other in others]),
            np.vstack([other.products for other in others]),
            source.linear,
            source.products,
            *np.array([source.shocks, target.shocks, target.sizes])[:, None],
        ]
        terms, order, n_rows = np.vstack(blocks), frame.orders[-1], len(frame.rows)
        known, known_products, linear, products, same_step, shocks, sizes = np.split(
            np.arange(len(terms)), np.cumsum([len(block) for block in blocks[:-1]])
        )
        gram = terms @ terms.T

        def gains(given: list[np.ndarray], added: list[np.ndarray], explained: np.ndarray) -> np.ndarray:
            """Log variance ratios for the first 0, 1, 2, ... of the `added` terms."""
            chosen = np.concatenate([*given, *added, explained])
            ssr = nested_ssr(gram[chosen][:, chosen])[0, sum(map(len, given)) :] + NEGLIGIBLE * n_rows
            return np.log(ssr[0] / ssr)

        n_linear, every_known = len(linear), [known, known_products]
        df_resid = max(n_rows - 1 - len(known) - n_linear / 2, 1)
        lagged = df_resid * gains([known], [linear, same_step], shocks)  # likelihood ratios
        beyond_same_step = df_resid * gains([known, same_step], [linear], shocks)[-1]
        curved = gains([*every_known, linear[:3]], [products], shocks)
        both = gains(every_known, [linear[:2], products], shocks)
        spread = gains(every_known, [linear[:1], products[:1], linear[1:3], products[1:]], sizes)
        df_left = max(df_resid - len(known_products) - len(products) / 2, 1)
        return [
            *(_normal_score(lagged[lags], lags) for lags in (1, min(3, order), order)),
            np.max(lagged[1:-1] - np.log(n_rows) * np.arange(1, n_linear + 1)) / 2,
            _normal_score(lagged[n_linear] - lagged[order], n_linear - order) if n_linear > order else 0,
            lagged[n_linear] / df_resid,
            _normal_score(beyond_same_step, n_linear),
            np.sqrt(-np.expm1((lagged[-2] - lagged[-1]) / df_resid)),
            np.sqrt(lagged[-1] - lagged[-2]),
            _best_score(df_left * curved),
            curved[-1],
            _best_score(df_left * both),
            _best_score(df_left * spread),
        ]

    def coincidence(self, cause: int, effect: int, frame: Frame) -> list[float]:
        """The `COINCIDENCE` features: how the innovations of the two line up."""
        source, target = self._terms(cause, frame), self._terms(effect, frame)
        timed = source.timed[None], target.timed[None]
        longest = min(self.longest, len(source.timed) - 1)
        scan = scan_delays(*timed, 1, longest, observed=self._observed(frame), jackknife=True)
        x, y = source.shocks, target.shocks
        sign, root = np.sign(x @ y), np.sqrt(len(x))
        skews = np.sign([x * x @ x, y * y @ y])
        return [
            np.log(scan.evidence.item()),
            np.log(scan.lags.item()),
            abs(scan.correlations.item()),
            # Within a step, only a departure from normality shows the direction (Hyvärinen & Smith 2013).
            sign * (skews[0] * (x * x @ y) - skews[1] * (y * y @ x)) / root,
            sign * (x @ np.tanh(y) - np.tanh(x) @ y) / root,
        ]

    def character(self, column: int, frame: Frame) -> list[float]:
        """The `CHARACTER` features: what kind of series this is."""
        return self._terms(column, frame).character

    def _observed(self, frame: Frame) -> np.ndarray:
        places = self.positions[frame.rows]
        return on_axis(np.ones(len(places), dtype=bool), places - places[0])

    def _terms(self, column: int, frame: Frame) -> _Terms:
        return self.conditionals.keep(("terms", column, frame.gappy), lambda: self._build(column, frame))

    def _build(self, column: int, frame: Frame) -> _Terms:
        variable, places = self.conditionals.variable(column, frame), self.positions[frame.rows]
        values = np.nan_to_num(self.series.values[:, column])
        totals = np.r_[0, np.cumsum(on_axis(values, self.positions))]
        longest = min(self.longest, len(frame.rows) // ROWS_PER_WIDTH)
        widths = SLOW_WIDTHS[(frame.orders[-1] < SLOW_WIDTHS) & (longest >= SLOW_WIDTHS), None]
        means = (totals[places] - totals[np.maximum(places - widths, 0)]) / widths
        bounded = np.tanh(variable.lags[:, : 1 + sum(len(places) >= n for n in ROWS_FOR_PRODUCTS)].T)
        products = np.array([bounded[i] * bounded[j] for i in range(len(bounded)) for j in range(i + 1)])
        variance = variable.innovation.var() + NEGLIGIBLE
        shocks = variable.innovation / np.sqrt(variance)
        sizes = _centred(np.abs(shocks).clip(max=LARGEST_SIZE))
        changes, name = values[frame.rows] - values[frame.rows - 1], self.series.names[column]
        rises, falls = np.mean(changes > NEGLIGIBLE), np.mean(changes < -NEGLIGIBLE)
        character = [
            np.log(variance),
            np.log(changes.var() + NEGLIGIBLE),
            np.log((shocks * shocks).var() + 1),
            abs(shocks * shocks @ shocks) / len(shocks),
            np.mean([sizes[lag:] @ sizes[:-lag] for lag in (1, 2, 3, 4)]) / (sizes @ sizes + NEGLIGIBLE),
            1 - rises - falls,
            abs(rises - falls),
            self.series.units[name].differences if name in self.series.units else 0,
            name in self.series.inputs,
            name in self.series.exogenous,
        ]
        linear, timed = np.vstack([variable.lags.T, _centred(means)]), on_axis(shocks, places - places[0])
        return _Terms(linear, _centred(products), shocks, sizes, timed, character)


def _centred(terms: np.ndarray) -> np.ndarray:
    return terms - terms.mean(axis=-1, keepdims=True)


def _normal_score(chi_squared: Any, df: Any) -> Any:
    return wilson_hilferty(chi_squared / df, df)


def _best_score(nested: np.ndarray) -> float:
    """The highest `_normal_score` among the likelihood ratios of 0, 1, 2, ... terms."""
    return _normal_score(nested[1:], np.arange(1, len(nested))).max()
