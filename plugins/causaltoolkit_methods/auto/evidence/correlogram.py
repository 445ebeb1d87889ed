"""The cross-correlations of the pre-whitened series (Box & Jenkins), at every lag that the data allow.

The distant lags serve twice. They show long delays; and where there is none, they show how large a
correlation these two series reach by chance, whatever their tails, cycles or volatility.
"""

from functools import cached_property

import numpy as np

from causaltoolkit.numerics.delays import cross_products, scan_delays
from causaltoolkit.numerics.least_squares import solve
from causaltoolkit_methods.auto.evidence.dictionary import unit
from causaltoolkit_methods.auto.evidence.naming import Features, named
from causaltoolkit_methods.auto.evidence.timeline import LONGEST_HORIZON, NEAR, Timeline

BAND_STARTS = np.array([0, 1, 2, 3, 5, 9, 17, 33])
BANDS = ("lag 0", "lag 1", "lag 2", "lags 3-4", "lags 5-8", "lags 9-16", "lags 17-32", "lags 33-60")
FIRST_LAGS = BANDS[:3] + ("lag 3",)
CHANCE_LAGS = 300  # enough to measure the spread to a few percent
DISTANT_LEVEL = 0.01  # the chance that a system without a long delay is offered one


def prewhiten(timeline: Timeline) -> np.ndarray:
    """The residuals of each variable's own autoregression, as unit rows."""
    past = unit(timeline.past(timeline.values, timeline.order))
    present = unit(timeline.back(timeline.values, 0))
    return unit(present - np.vecmat(solve(past @ past.mT, np.matvec(past, present)), past))


class Correlogram:
    """Each variable's `innovations` by row, and their z-scores `z` as (effects, causes, lags from 0)."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.innovations = prewhiten(timeline)
        n_rows = len(timeline.rows)
        self._axis = timeline.spread(np.sqrt(n_rows) * self.innovations)
        self._is_row = timeline.spread(np.ones(n_rows, dtype=bool))
        last = max(timeline.longest_delay, min(n_rows // 3, int(timeline.run_length / 2), CHANCE_LAGS), NEAR)
        # The last series counts the rows that each lag pairs.
        placed = np.vstack([self._axis, self._is_row])
        sums = cross_products(placed, placed, last)
        self.z = sums[:-1, :-1].swapaxes(0, 1) / np.sqrt(sums[-1, -1].clip(n_rows / 4))

    @cached_property
    def distant(self) -> tuple[np.ndarray, np.ndarray]:
        """``[effect, cause]``: the z-score and lag of a certain delay past the horizon, else 0."""
        n, first, last = len(self.z), self.timeline.horizon + 1, self.timeline.longest_delay
        needed = 2 * np.log(n * n * last / DISTANT_LEVEL) - 4
        is_suspect = np.square(self.z[..., first : last + 1]).max(axis=-1, initial=0) > needed
        if not is_suspect[~np.eye(n, dtype=bool)].any():
            return np.zeros((n, n)), np.zeros((n, n), dtype=int)
        found = scan_delays(self._axis, self._axis, first, last, self._is_row)
        is_sure = (needed < found.z.T**2) & ~np.eye(n, dtype=bool)
        return found.z.T * is_sure, found.lags.T * is_sure

    def features(self, orientation: np.ndarray) -> Features:
        """Signed evidence is multiplied by the pairs' `orientation`."""
        timeline, n = self.timeline, len(self.z)
        near = np.zeros((n, n, LONGEST_HORIZON + 1), np.float32)
        near[..., : timeline.horizon + 1] = self.z[..., : timeline.horizon + 1]
        widths = np.add.reduceat(np.arange(LONGEST_HORIZON + 1) <= timeline.horizon, BAND_STARTS, dtype=int)
        sums = np.add.reduceat(near, BAND_STARTS, axis=-1) / np.sqrt(widths.clip(1))
        energies = np.add.reduceat(near * near, BAND_STARTS, axis=-1)[..., 3:] / widths[3:].clip(1)

        # By chance: the later two thirds of the lags, in both directions.
        late = np.square(self.z[..., min(self.z.shape[-1], CHANCE_LAGS) // 3 : CHANCE_LAGS + 1])
        spread, highest = late.mean(axis=-1), late.max(axis=-1)
        spread = np.sqrt((spread + spread.T) / 2) + 0.05
        highest = np.sqrt(np.minimum(highest, highest.T)) + 0.05
        peak = np.abs(near[..., 1:]).max(axis=-1)

        # Self-normalised sums count coincidences: k of them give at most the root of k.
        innovations = np.sqrt(len(timeline.rows)) * self.innovations
        squares = innovations * innovations
        bounded = unit(np.tanh(innovations / (np.abs(innovations).mean(axis=1, keepdims=True) + 1e-9)))
        variances, robust = (
            timeline.cross_products(timeline.spread(rows), rows, 0, 3).transpose(1, 2, 0)
            for rows in (squares, bounded)
        )
        robust = np.sqrt(len(timeline.rows)) * robust * (np.arange(4) <= timeline.horizon)
        normalised = near[..., :4] / np.sqrt(variances / len(timeline.rows) + 0.05)
        return {
            named("correlogram, sum at", BANDS): sums * orientation,
            named("correlogram, root mean square at", BANDS[3:]): 3 * np.sqrt(energies),
            ("correlogram, spread by chance",): 6 * np.log(spread),
            ("correlogram, highest by chance",): highest,
            ("correlogram, peak over spread",): peak / spread,
            ("correlogram, peak over highest",): 3 * peak / highest,
            ("correlogram, lag 0 over highest",): 3 * np.abs(near[..., 0]) / highest,
            ("correlogram, distant delay",): np.abs(self.distant[0]),
            named("correlogram, self-normalised at", FIRST_LAGS): normalised * orientation,
            named("correlogram, bounded at", FIRST_LAGS): robust * orientation,
        }
