"""Surrogate data tests: circular block shifts, and sequential Monte Carlo p-values with a fitted tail."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from causaltoolkit.numerics.p_values import exponential_tail

BLOCK_LENGTH = 50
FEWEST_BLOCKS = 6
BATCH, MOST_SURROGATES = 10, 200
ENOUGH_WINS = 10  # once this many surrogates have beaten the data, more would change little
TAIL_SHARE = 0.15
NORMAL_EXCESS = 0.5  # the mean excess in that tail of a normal law, in standard deviations
FEWEST_FOR_TAIL = 60  # surrogates, before a fitted p-value may end the drawing


class BlockShifts:
    """Permutations of rows that shift each block of about `BLOCK_LENGTH` rows circularly.

    Neighbours stay neighbours, so a series keeps its memory. Rows stay in their block, so it also keeps
    what changes slowly: a run's level, or a turbulent spell that it shares with other series. `runs` names
    each row's run; a block spans several only if they are short.

    Every shift is as likely as any other, small ones too: without those, the data would stand out from
    their surrogates by chance. With several blocks, a link hardly ever survives in all of them.

    Examples
    --------
    >>> BlockShifts(np.zeros(300)).draw(2, np.random.default_rng(0)).shape
    (2, 300)
    """

    def __init__(self, runs: np.ndarray) -> None:
        wanted = min(BLOCK_LENGTH, max(len(runs) / FEWEST_BLOCKS, 2))
        borders = [0]
        for end in [*(np.flatnonzero(np.diff(runs)) + 1).tolist(), len(runs)]:
            if count := round((end - borders[-1]) / wanted):
                borders += np.linspace(borders[-1], end, count + 1)[1:].round().astype(int).tolist()
        borders = [*(borders[:-1] or [0]), len(runs)]  # a short remainder joins the last block
        self._lengths = np.diff(borders)
        self._block = np.repeat(np.arange(len(self._lengths)), self._lengths)
        self._start = np.array(borders)[self._block]

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """`count` permutations of the rows. Half of the blocks also run backwards: that keeps memory too."""
        size = (count, len(self._lengths))
        shifts = rng.integers(self._lengths, size=size)
        ways = 2 * rng.integers(2, size=size) - 1
        places = ways[:, self._block] * (np.arange(len(self._block)) - self._start) + shifts[:, self._block]
        return self._start + places % self._lengths[self._block]


@dataclass(frozen=True)
class StoppingRule:
    """How many surrogates to draw: exactly `count`, or else only as many as it takes to see the answer.

    Drawing stops once `wins` surrogates have beaten the data (Besag & Clifford 1991), or once the fitted
    tail gives a p-value below `overwhelming`, which no correction can undo.
    """

    count: int | None = None
    wins: int = ENOUGH_WINS
    overwhelming: float = 1e-9


def surrogate_test(
    observed: float, simulate: Callable[[int], np.ndarray], rule: StoppingRule | None = None
) -> tuple[float, np.ndarray]:
    """The p-value of a large `observed` statistic, and the surrogates' statistics behind it.

    ``simulate(n)`` gives n statistics. Where few or none beat the data, the p-value comes from their fitted
    tail, so it can be small enough to survive any correction.

    Examples
    --------
    >>> p_value, null = surrogate_test(-9.0, np.random.default_rng(0).standard_normal)
    >>> float(p_value), len(null)
    (1.0, 10)
    """
    rule, null = rule or StoppingRule(), np.empty(0)
    most = rule.count or MOST_SURROGATES
    while len(null) < most:
        batch = BATCH if rule.count else min(max(rule.wins, len(null) // 3), BATCH)
        null = np.append(null, simulate(min(batch, most - len(null))))
        if rule.count is None:
            if len(winners := np.flatnonzero(null >= observed)) >= rule.wins:
                return rule.wins / (winners[rule.wins - 1] + 1), null
            if len(null) >= FEWEST_FOR_TAIL and tail_area(observed, null) < rule.overwhelming:
                break
    return tail_area(observed, null), null


def tail_area(observed: float, null: np.ndarray) -> float:
    """The chance that one more draw like `null` reaches `observed`.

    It is counted where that is possible. Further out, the m largest draws are taken to exceed the next
    one by exponential amounts, of sum S. A new excess is then above x with chance ``(1 + x / S)^-m``,
    which allows for the error in the fitted scale, and errs on the safe side for lighter tails.

    Examples
    --------
    >>> float(tail_area(50.0, np.arange(99.0)))
    0.5
    """
    wins = np.count_nonzero(null >= observed)
    size = int(TAIL_SHARE * len(null))
    threshold, *largest = np.sort(null)[-size - 1 :]
    # A short series has few distinct surrogates, whose largest may all be alike.
    spread = max(sum(largest) - size * threshold, size * NORMAL_EXCESS * null.std())
    if wins >= min(ENOUGH_WINS, size) or spread <= 0:
        return (wins + 1) / (len(null) + 1)
    return float(exponential_tail(observed - threshold, (size + 1) / (len(null) + 1), spread / size, size))
