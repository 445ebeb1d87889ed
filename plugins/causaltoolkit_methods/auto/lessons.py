"""What `auto` learns from: the evidence in many systems, each with its true links."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from causaltoolkit.data.prepare import prepare
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import DataError
from causaltoolkit.learning.simulators import world
from causaltoolkit.learning.simulators.draws import between, pick
from causaltoolkit.options import Options
from causaltoolkit.parallel import spread
from causaltoolkit_methods.auto.evidence import examine

# Systems of each number of variables in a thousand. A large one costs more, and teaches more pairs.
SIZES = {2: 330, 3: 140, 4: 100, 5: 130, 6: 70, 8: 70, 10: 85, 14: 40, 20: 22, 30: 8, 50: 4, 100: 1.5}
SYSTEMS_IN_TASK = 50
AWKWARD_SHARE = 0.4  # of the extra pairs


class Subject(IntEnum):
    """What is simulated. The number names its random stream."""

    SYSTEMS = 0
    UNLINKED = 1  # to set the threshold
    PAIRS = 2  # short ones: they are cheap, users bring many, and each teaches only two links
    TEXTBOOK = 3  # short and linear: few rows leave little to spend on doubting the commonest form
    STRUCTURAL = 4  # with links within one step, whose direction shows only in the paths through them
    CURVED = 5  # short nonlinear pairs, or the textbook ones would teach it to doubt every curve


OWN_SIZES: dict[Subject, dict[int, float]] = {
    Subject.TEXTBOOK: {2: 75, 3: 10, 5: 10, 8: 5},
    Subject.STRUCTURAL: {2: 10, 3: 25, 4: 25, 5: 20, 6: 8, 8: 7, 10: 5},
}


@dataclass(frozen=True)
class Lesson:
    pairs: np.ndarray
    pair_changes: np.ndarray
    variables: np.ndarray
    links: np.ndarray
    n_rows: int


def lesson(series: TimeSeries, links: np.ndarray, max_lag: int | None = None) -> Lesson:
    dossier = examine(series, Options(max_lag=max_lag, progress=False))
    pairs, changes = dossier.pairs.astype(np.float16), dossier.pair_changes.astype(np.float16)
    return Lesson(pairs, changes, dossier.variables, links, dossier.n_rows)


def _length(rng: np.random.Generator, n: int) -> int:
    if n < 20 and rng.random() < 0.025:
        return int(between(rng, 2500, 20_000))
    typical = 200 if n == 2 else 300 if n < 20 else 400
    return int(np.clip(rng.lognormal(np.log(typical), 1.05), 20, 4000))


def simulated_lesson(rng: np.random.Generator, subject: Subject) -> Lesson:
    """One random system, put through the same preparation as a user's data."""
    n = 2 if subject in (Subject.PAIRS, Subject.CURVED) else pick(rng, OWN_SIZES.get(subject, SIZES))
    family = "structural" if subject == Subject.STRUCTURAL else world.any_family(rng)
    is_empty = subject == Subject.UNLINKED or rng.random() < 0.06 + 0.5 / n
    is_awkward = subject == Subject.PAIRS and rng.random() < AWKWARD_SHARE
    while True:
        length = _length(rng, n)
        if subject == Subject.PAIRS:
            length = int(np.clip(length // 2, 20, 1500))
        if subject == Subject.TEXTBOOK:
            series, links = world.textbook_system(rng, n, int(between(rng, 10 + 7 * n, 100 * n)), is_empty)
        elif subject == Subject.CURVED:
            series, links = world.curved_system(rng, int(between(rng, 24, 120)), is_empty)
        elif is_awkward:
            series, links = world.awkward_pair(rng, length)
        elif is_empty:
            series, links = world.unlinked_system(rng, family, n, length), np.zeros((n, n), dtype=bool)
        else:
            series, links = world.linked_system(rng, family, n, length)
        try:
            series = prepare(series, make_stationary=rng.random() > 0.03)
            max_lag = int(between(rng, 1, 30)) if rng.random() < 0.06 else None
            if series.n_variables == n and np.count_nonzero(series.depth() >= 1) >= 12:
                return lesson(series, links, max_lag)
        except DataError:
            continue  # the toolkit would refuse these data, so `auto` will never meet their like


def _simulate(recipe: tuple[int, Subject], numbers: Iterable[int]) -> list[Lesson]:
    seed, subject = recipe
    return [simulated_lesson(np.random.default_rng([seed, subject, k]), subject) for k in numbers]


def simulate(subject: Subject, count: int, options: Options) -> list[Lesson]:
    tasks = [range(k, min(k + SYSTEMS_IN_TASK, count)) for k in range(0, count, SYSTEMS_IN_TASK)]
    batches = spread(_simulate, (options.seed, subject), tasks, options, f"auto: {subject.name.lower()}")
    return [one for batch in batches for one in batch]
