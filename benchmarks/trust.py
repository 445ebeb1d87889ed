"""How often the checks on a result are right: the same-step test, the hidden-driver note, rolling windows.

Run ``python -m benchmarks.trust [METHOD [SAMPLES [SEED]]]``. docs/results.md holds the figures.
"""

import sys
from collections.abc import Callable

import numpy as np
from scipy.signal import lfilter

import causaltoolkit as toolkit
from causaltoolkit.learning.simulators import nuisance

Rng = np.random.Generator
WINDOW, LENGTH = 200, 2000


def with_memory(shocks: np.ndarray) -> np.ndarray:
    return lfilter([1], [1, -0.5], shocks, axis=0)


def unlinked(rng: Rng) -> np.ndarray:
    return nuisance.unlinked(rng.choice(list(nuisance.KINDS)), 200, rng)


def observed_driver(rng: Rng) -> np.ndarray:
    values, delay = with_memory(rng.normal(size=(300, 5))), rng.integers(1, 4)
    values[delay:, 1:3] += 0.7 * values[:-delay, :1]
    return values


def hidden_driver(rng: Rng) -> np.ndarray:
    """The driver gives each of two variables a third of its variance."""
    return with_memory(rng.normal(size=(200, 2)) + np.sqrt(0.5) * rng.normal(size=(200, 1)))


def chain(rng: Rng) -> np.ndarray:
    """Each of three variables adds to the next within the step."""
    return with_memory(rng.normal(size=(300, 3)).cumsum(axis=1))


def flip(rng: Rng) -> np.ndarray:
    values = rng.normal(size=(LENGTH, 2))
    for t in range(1, LENGTH):
        cause = int(t >= LENGTH // 2)
        values[t] += 0.5 * values[t - 1]
        values[t, 1 - cause] += 0.4 * values[t - 1, cause]
    return values


def same_step_and_note(method: str, values: np.ndarray) -> list[bool]:
    result = toolkit.run(method, values)
    return [len(result.same_step) > 0, len(result.description.warnings) > 0]


def neighbours_and_ends(method: str, values: np.ndarray) -> list[bool]:
    result = toolkit.run(method, values)
    pairs = {*zip(result.same_step["first"], result.same_step["second"], strict=True)}
    return [pairs >= {("x0", "x1"), ("x1", "x2")}, ("x0", "x2") in pairs]


def any_link_in_windows(method: str, values: np.ndarray) -> list[bool]:
    return [not toolkit.rolling(method, values, window=WINDOW).spans.empty]


def flip_is_located(method: str, values: np.ndarray) -> list[bool]:
    """The first link is last seen, and the second first seen, within one window of the middle."""
    spans = toolkit.rolling(method, values, window=WINDOW).spans
    ends = [spans["end"][spans["cause"] == "x0"].max(), spans["start"][spans["cause"] == "x1"].min()]
    return [all(abs(end - LENGTH / 2) <= WINDOW for end in ends)]


CASES: dict[str, tuple[Callable[[Rng], np.ndarray], Callable[[str, np.ndarray], list[bool]], int]] = {
    "unlinked pairs of every kind: association, note": (unlinked, same_step_and_note, 10),
    "an observed driver: association, note": (observed_driver, same_step_and_note, 4),
    "a hidden driver: association, note": (hidden_driver, same_step_and_note, 4),
    "a chain within the step: both neighbours, the two ends": (chain, neighbours_and_ends, 4),
    "rolling, no link: any link": (
        lambda rng: with_memory(rng.normal(size=(LENGTH, 2))),
        any_link_in_windows,
        1,
    ),
    "rolling, a flip: located": (flip, flip_is_located, 1),
}


def main(method: str = "gc_var", samples: str = "100", seed: str = "2") -> None:
    for number, (title, (simulate, judge, times)) in enumerate(CASES.items()):
        rng = np.random.default_rng([int(seed), number])
        outcomes = [judge(method, simulate(rng)) for _ in range(times * int(samples))]
        print(f"{title} ({len(outcomes)} samples):", *(f"{rate:.1%}" for rate in np.mean(outcomes, axis=0)))


if __name__ == "__main__":
    main(*sys.argv[1:])
